"""Train a model, adapt an open one, or pay an API. Each is costed from the start, and owes the signed contracts."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.comparison import Costing, costing, ranked, with_limits
from chinchilla_xl.core.finance.calendar import Timeline
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.totals import totals
from chinchilla_xl.core.inputs.assumptions import ADAPT, API, TRAIN, Assumptions
from chinchilla_xl.core.inputs.definition import NO, YES
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.formula import Constant, Value, always, choose, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

APPROACH_LABELS = {TRAIN: "Train our own", ADAPT: "Adapt an open model", API: "Pay an API"}
TUNED_SPARSITY = Constant(
    8, "tuned_sparsity", "From this sparsity, serving is shown on a tuned fleet and on a plain one"
)
# Unlike a plain 0, it can be divided by.
_NONE = np.float64(0)


def pursued(a: Assumptions, approach: Value | None = None) -> Assumptions:
    """The inputs as one approach has them. It is the plan's own, if left out."""
    approach = a.approach if approach is None else approach
    if always(approach, TRAIN):
        return a if approach is a.approach else a.varied(approach=approach)
    return a.varied(
        approach=approach,
        sparsity=step("The approach's sparsity", choose(approach, a.sparsity, a.open_sparsity, 1.0), Unit.TIMES),
        fixed_costs=step("Its fixed costs", choose(approach, a.fixed_costs, a.adapt_fixed_costs, 0.0), Unit.MONEY),
        launch_days=step("Its days to launch", choose(approach, a.launch_days, a.launch_days, 0.0), Unit.DAYS),
    )


def design_of(a: Assumptions, trained: Design) -> Design:
    """What the approach of `a` builds. An API is a model of no size."""
    if always(a.approach, TRAIN):
        return trained
    return Design(
        step("The model's size", choose(a.approach, trained.params, a.open_params, _NONE), Unit.PARAMS),
        step("The tokens that it trains on", choose(a.approach, trained.tokens, a.tuning_tokens, _NONE), Unit.TOKENS),
    )


class Approach(NamedTuple):
    # Whether the inputs describe it. If not, its other fields mean nothing.
    is_given: Any
    project: Project | None
    # Its present values and its limits.
    costs: Costing

    @property
    def keeps_limits(self) -> Any:
        if not self.project:
            return False
        return where(self.is_given, negated(self.costs["is_late"] | self.costs["is_over_cap"]), False)


class Comparison(NamedTuple):
    # In the order of APPROACH_LABELS.
    approaches: list[Approach]
    # Of each, by NPV among those that are given.
    ranks: list[Value]
    # The number of the best approach that keeps the limits, or 0.
    recommended: Value


def described(a: Assumptions, is_trained: Any) -> dict[float, Any]:
    """For each approach, whether the inputs say enough to cost it."""
    return {
        TRAIN: is_trained,
        ADAPT: np.isfinite(a.open_params) & (a.served_tokens + a.tuning_tokens > 0),
        API: np.isfinite(a.api_price_in) & (a.served_tokens > 0),
    }


def in_its_section(number: float, is_given: Any) -> Any:
    return section(APPROACH_LABELS[number], is_given, Place.CASES)


def compared(
    a: Assumptions, timeline: Timeline, trained: Design, is_trained: Any, known: tuple[Project, Costing] | None
) -> Comparison:
    """`known` is the plan's own approach, if that has been costed from the start already."""
    given = described(a, is_trained)
    approaches = []
    for number, is_given in given.items():
        if always(is_given, False):
            approaches.append(Approach(is_given, None, {"npv": math.nan}))
        elif known and always(a.approach, number):
            approaches.append(Approach(is_given, known[0], with_limits(*known)))
        else:
            with in_its_section(number, is_given):
                view = pursued(a, number)
                project = scheduled(design_of(view, trained), basis_of(view, timeline))
                approaches.append(Approach(is_given, project, costing(project, ("present_value", "npv"))))
    with section("The approaches in order", place=Place.CASES):
        worths = [each.costs["npv"] for each in approaches]
        keeps = [step("It keeps the limits", each.keeps_limits, Unit.NONE) for each in approaches]
        best = first_of(ranked(worths, keeps))
        return Comparison(approaches, ranked(worths, list(given.values())), step("The best of those", best, Unit.COUNT))


def on_the_other_fleet(project: Project) -> tuple[Any, Value]:
    """Whether a tuned fleet matters to a model this sparse, and its serving cost with that choice reversed."""
    a = project.basis.a
    matters = (a.sparsity >= TUNED_SPARSITY) & (a.served_tokens > 0) & np.isnan(a.decode_mfu)
    if always(matters, False):
        return matters, math.nan
    with section("Serving, with the fleet tuned or not", matters, Place.CASES):
        other = project.under(a.held(tuned_fleet=where(a.tuned_fleet == YES, NO, YES)))
        return matters, totals(other, ("serve_cost",))["serve_cost"]


def first_of(ranks: list[Value], rank: int = 1) -> Value:
    """The number of the approach that has this rank, or 0."""
    return sum(
        where(otherwise(own, 0.0) == rank, number, 0.0) for number, own in zip(APPROACH_LABELS, ranks, strict=True)
    )
