"""What several cases of a plan come to, so that they can be set side by side."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.account import Account, budget_cash
from chinchilla_xl.core.finance.schedule import Project
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import case, stack, to_cents
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class Drift(NamedTuple):
    """How far actuals have moved a plan. Every choice that is costed from the start gets it, to tie to the plan."""

    total_cost: Value = 0.0
    budget_cash: Value = 0.0
    days: Value = 0.0


NO_DRIFT = Drift()


class Costing(NamedTuple):
    finish_date: Any
    is_late: Any
    # It would need contingency, or more.
    is_over_cap: Any
    # The final run and the experiments.
    build_cost: Any
    serve_cost: Any
    idle_cost: Any
    other_cost: Any
    total_cost: Any
    budget_cash: Any
    # Past the whole budget, contingency included.
    over_budget: Any
    revenue: Any


def costing(project: Project, drift: Drift = NO_DRIFT) -> Costing:
    ledger, dated = Account(project), project._replace(training_end=project.training_end + drift.days)
    cash = budget_cash(project) + drift.budget_cash
    return Costing(
        dated.finish_date,
        dated.is_late,
        cash > project.basis.a.cap * (1 + 1e-9),
        ledger.train_cost + ledger.experiments_cost,
        ledger.serve_cost,
        ledger.idle_cost,
        ledger.fixed_cost + ledger.service_cost + ledger.overspend + drift.total_cost,
        ledger.total_cost + drift.total_cost,
        cash,
        to_cents(cash - project.basis.a.budget),
        ledger.revenue,
    )


def ranked(costs: Any, competes: Any, count: int) -> Value:
    """1 for the cheapest of those that compete, and NaN for the rest. A tie goes to the earlier."""
    key = step("Cost, if it competes", where(competes, to_cents(costs), NO_LIMIT), Unit.SCIENTIFIC)
    keys = [case(key, place) for place in range(count)]
    ranks = (
        1
        + sum(where(other <= own if at < place else other < own, 1, 0) for at, other in enumerate(keys) if at != place)
        for place, own in enumerate(keys)
    )
    return step("Rank", where(competes, stack(*ranks), math.nan), Unit.COUNT)
