"""The plan under other inputs, with the model's size held. Scenarios are alternatives, and are never added together."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from chinchilla_xl.core.decision.approaches import design_of, pursued
from chinchilla_xl.core.decision.comparison import Costing, costing
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.outcome import margins
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.defaults import api_request_price
from chinchilla_xl.core.tracing.formula import Value, always, otherwise
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MOST_SCENARIOS = 4
SCENARIO_INPUTS = {name: spec for name, spec in PLAN_INPUTS.items() if spec.varies}


def _request_price(a: Assumptions) -> Value:
    return api_request_price(a.input_length, a.output_length, a.api_price_in, a.api_price_out, a.cached_share)


def scenario_inputs(inputs: Assumptions, project: Project, changes: Mapping[str, Value]) -> Assumptions:
    """NaN leaves an input as it is. Defaults follow the changes, but the cluster stays unless it is one of them."""
    a = inputs.varied(mfu=project.basis.a.mfu).overridden(changes)
    if always(np.isnan(inputs.api_bill), True):
        return a
    # A dearer request raises the bill. It does not mean that there are fewer requests.
    repriced = otherwise(inputs.api_bill * _request_price(a) / _request_price(inputs), a.api_bill)
    bill = otherwise(changes.get("api_bill", np.nan), repriced)
    return a.replace(api_bill=step("API bill for the same requests", bill, Unit.MONEY))


def scenario(project: Project, a: Assumptions) -> Costing:
    """`a` is from `scenario_inputs`."""
    view = pursued(a)
    costs = costing(project._replace(design=design_of(view, project.design)).under(view))
    return {"served_tokens": a.served_tokens, **costs, **margins(costs)}
