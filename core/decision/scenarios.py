"""The plan under other inputs, with its design frozen. Scenarios are alternatives, and are never added together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.account import Account
from chinchilla_xl.core.finance.costing import Costing, costing
from chinchilla_xl.core.finance.outcome import gross_margin
from chinchilla_xl.core.finance.schedule import Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.tracing.formula import Value

MOST_SCENARIOS = 4
SCENARIO_INPUTS = {name: spec for name, spec in PLAN_INPUTS.items() if spec.varies}


class Scenarios(NamedTuple):
    served_tokens: Any
    costs: Costing
    gross_margin: Any
    npv: Any


def scenario_inputs(project: Project, changes: Mapping[str, Value]) -> Assumptions:
    """NaN leaves an input as it is. Defaults follow the changes, but the cluster stays unless it is one of them."""
    a = project.basis.a
    return a.replace(gpus=a.gpus).overridden(changes)


def scenarios(project: Project, a: Assumptions) -> Scenarios:
    cases = scheduled(project.design, basis_of(a), project.past)
    today = Account(cases, discount_rate=a.discount_rate)
    return Scenarios(a.served_tokens, costing(cases), gross_margin(Account(cases)), today.revenue - today.cash)
