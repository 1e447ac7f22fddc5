"""From inputs to a design and what it takes: for one plan or many, in Python or in cells."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from chinchilla_xl.core.decision.approaches import Comparison, compared, design_of, pursued
from chinchilla_xl.core.decision.options import Frontier
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.calendar import Timeline, timeline_of
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.outcome import Capacity, Outcome, capacity, outcome
from chinchilla_xl.core.finance.rates import Quality, quality
from chinchilla_xl.core.inputs.assumptions import API, TRAIN, Assumptions
from chinchilla_xl.core.model.efficient import Bill, imbalance_of
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.model.uncertainty import CONFIDENCE, Covariance, interval, size_deviation
from chinchilla_xl.core.plans.sizing import Sizing, budget_rules, committed, design_rules, size
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.steps import Place, section

# It raises, or notes the failed rows, or empties the cells that follow.
Check = Callable[[list[Rule]], None]


class Solution(NamedTuple):
    # As they were given.
    inputs: Assumptions
    # These three are of training a model, whichever approach the plan takes.
    bill: Bill
    quality: Quality
    sizing: Sizing
    # The plan's approach from the start, and as it now stands. They differ only if months are closed.
    planned: Project
    project: Project
    result: Outcome
    capacity: Capacity
    comparison: Comparison

    @property
    def a(self) -> Assumptions:
        """The inputs as the plan's approach has them."""
        return self.planned.basis.a

    @property
    def is_trained(self) -> Any:
        """Whether the scaling law applies."""
        return (self.a.approach == TRAIN) & (self.planned.design.tokens > 0)

    @property
    def frontier(self) -> Frontier:
        return Frontier(self.planned, self.bill, self.quality, self.result.loss)


def solve(
    a: Assumptions,
    check: Check,
    restate: Callable[[Project], Project] | None = None,
    timeline: Timeline | None = None,
) -> Solution:
    """The inputs have passed `input_rules`. `restate` gives the plan as its closed months leave it."""
    timeline, trains = timeline or timeline_of(a), a.approach == TRAIN
    with section("The scaling law, for this sparsity and data", place=Place.DESIGN):
        judge = quality(a.law, a.unique_tokens, a.sparsity)
    with section("What training a model would cost", place=Place.SOLVER):
        basis = basis_of(pursued(a, TRAIN), timeline)
        bill, owed = basis.rates.bill(), committed(basis)
    check(budget_rules(basis, owed, trains))
    sizing = size(basis, owed, bill, judge)
    check(design_rules(sizing, trains))

    with section("The plan's approach", place=Place.DESIGN):
        view = pursued(a)
        design = design_of(view, sizing.design)
    # With months to close, the plan as it stands is the one that the Model sheet shows.
    with section("The plan from the start, before any actuals", place=Place.DESIGN if restate else Place.MODEL):
        planned = scheduled(design, basis_of(view, timeline))
    with section("Dates and drivers", place=Place.MODEL):
        project = restate(planned) if restate else planned
    with section("Totals", place=Place.MODEL):
        result = outcome(project, judge)
    with section("Serving capacity", view.approach != API, Place.DESIGN):
        serving = capacity(design.params, view, project.basis.rates)
    known = (planned, vars(result)) if project is planned else None
    comparison = compared(a, timeline, sizing.design, sizing.is_found, known)
    return Solution(a, bill, judge, sizing, planned, project, result, serving, comparison)


def size_interval(solution: Solution, covariance: Covariance, confidence: Value = CONFIDENCE) -> tuple[Value, Value]:
    """How far the best size for the same lifetime spend could be from the plan's."""
    design, judge = solution.sizing.design, solution.quality
    off = imbalance_of(design, solution.bill, *judge)
    return interval(design.params, size_deviation(off, *judge, covariance, solution.a.sparsity), confidence)


def proposal(solution: Solution) -> Outcome:
    """The team's own design, from the start, on the plan's cluster."""
    design = Design(solution.a.proposed_params, solution.a.proposed_tokens)
    return outcome(scheduled(design, solution.planned.basis), solution.quality)
