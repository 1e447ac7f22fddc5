"""The plan under other inputs, with the model's size held. Scenarios are alternatives, and are never added together."""

from __future__ import annotations

from collections.abc import Mapping

from chinchilla_xl.core.decision.approaches import design_of, pursued
from chinchilla_xl.core.decision.comparison import Costing, costing
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.outcome import margins
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.tracing.formula import Value

MOST_SCENARIOS = 4
SCENARIO_INPUTS = {name: spec for name, spec in PLAN_INPUTS.items() if spec.varies}


def scenario_inputs(inputs: Assumptions, project: Project, changes: Mapping[str, Value]) -> Assumptions:
    """NaN leaves an input as it is. Defaults follow the changes, but the cluster stays unless it is one of them."""
    # A dearer request raises an API bill. It does not mean that there are fewer requests.
    return inputs.freezing("api_request_price").varied(mfu=project.basis.a.mfu).overridden(changes)


def scenario(project: Project, a: Assumptions) -> Costing:
    """`a` is from `scenario_inputs`."""
    view = pursued(a)
    costs = costing(project._replace(design=design_of(view, project.design)).under(view))
    return {"served_tokens": a.served_tokens, **costs, **margins(costs)}
