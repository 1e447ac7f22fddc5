"""From inputs to a design and what it takes: for one plan or many, in Python or in cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.account import Account, budget_cash
from chinchilla_xl.core.finance.costing import NO_DRIFT, Drift
from chinchilla_xl.core.finance.frontier import Frontier
from chinchilla_xl.core.finance.history import NO_HISTORY, History
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.outcome import Capacity, Outcome, capacity, outcome
from chinchilla_xl.core.finance.rates import Quality, quality
from chinchilla_xl.core.finance.schedule import Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.efficient import Bill, imbalance_of
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.model.uncertainty import CONFIDENCE, Covariance, interval, size_deviation
from chinchilla_xl.core.plans.sizing import Sizing, budget_rules, committed, design_rules, size
from chinchilla_xl.core.tracing.formula import Value, always, otherwise
from chinchilla_xl.core.tracing.steps import kept, section, step
from chinchilla_xl.core.tracing.units import Unit

# It raises, or notes the failed rows, or empties the cells that follow.
Check = Callable[[list[Rule]], None]


class Solution(NamedTuple):
    a: Assumptions
    bill: Bill
    quality: Quality
    sizing: Sizing
    # From the start under the inputs, and as it now stands. They differ only if there are actuals.
    planned: Project
    project: Project
    drift: Drift
    result: Outcome
    capacity: Capacity

    @property
    def frontier(self) -> Frontier:
        return Frontier(self.planned, self.bill, self.quality, self.result.loss, self.drift)


def _as_it_stands(planned: Project, history: History) -> tuple[Project, Drift]:
    if always(history.past.end, 0):
        return planned._replace(past=history.past), NO_DRIFT
    with section("As the actuals leave it"):
        a = planned.basis.a
        a = a.replace(mfu=step("Training efficiency from here", otherwise(history.achieved_mfu, a.mfu), Unit.SHARE))
        basis = basis_of(a)
        paced_days = scheduled(planned.design, basis).training_end
        past = history.past._replace(planned_days=planned.training_end, paced_days=paced_days)
        project = scheduled(planned.design, basis, past)
        drift = Drift(
            Account(project).cash - Ledger(planned).cash,
            budget_cash(project) - budget_cash(planned),
            project.training_end - planned.training_end,
        )
        return project, kept("Drift", drift)


def solve(a: Assumptions, check: Check, history: History = NO_HISTORY) -> Solution:
    """The inputs have passed `input_rules`."""
    with section("Rates"):
        basis, judge = basis_of(a), quality(a.law, a.unique_tokens, a.sparsity)
        bill, owed = basis.rates.bill(), committed(basis)
    check(budget_rules(basis, owed))
    sizing = size(basis, owed, bill, judge)
    check(design_rules(sizing))
    with section("The plan in time"):
        planned = scheduled(sizing.design, basis)
    project, drift = _as_it_stands(planned, history)
    with section("The headline figures"):
        serving = capacity(sizing.design.params, a.service, basis.rates)
        return Solution(a, bill, judge, sizing, planned, project, drift, outcome(project, judge), serving)


def size_interval(solution: Solution, covariance: Covariance, confidence: Value = CONFIDENCE) -> tuple[Value, Value]:
    """How far the best size for the same lifetime spend could be from the plan's."""
    design, judge = solution.sizing.design, solution.quality
    off = imbalance_of(design, solution.bill, *judge)
    return interval(design.params, size_deviation(off, *judge, covariance, solution.a.sparsity), confidence)


def proposal(solution: Solution, finds_payback: bool = False) -> Outcome:
    """The team's own design, from the start, on the plan's cluster."""
    design = Design(solution.a.proposed_params, solution.a.proposed_tokens)
    return outcome(scheduled(design, solution.planned.basis), solution.quality, finds_payback)
