"""The demand at which two approaches are worth the same, with their models' sizes held."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.approaches import APPROACH_LABELS, Comparison
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.totals import totals
from chinchilla_xl.core.inputs.assumptions import ADAPT, API, TRAIN, Assumptions
from chinchilla_xl.core.model.search import last_allowed
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import Constant, Value, always, where
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

PAIRS = ((TRAIN, ADAPT), (TRAIN, API), (ADAPT, API))
MOST_DEMAND = Constant(100, "most_demand", "Break-even demand is sought up to this many times the plan's")
_STEPS = 8
# The search has found it if the two differ by less than this share of the lead at its ends.
_FOUND = 1e-3


class BreakEven(NamedTuple):
    # Of the planned demand. NaN if the same one is worth more at any demand.
    multiple: Value
    # Of the two, the number of the approach that is worth more above it.
    better_above: Value


class _Probe(NamedTuple):
    place: Any
    excess: Any


def _worth_at(project: Project, multiple: Value) -> Value:
    d = project.drivers
    demand = d.demand._replace(api_bill=d.demand.api_bill * multiple, revenue=d.demand.revenue * multiple)
    scaled = d._replace(demand=demand, serve_hours=d.serve_hours * multiple)
    worth: Value = totals(project._replace(drivers=scaled), ("npv",))["npv"]
    return worth


class _Contest(NamedTuple):
    """Two approaches, as demand moves from the plan's to `far` times it."""

    first: Project
    second: Project
    # An API's worth is a straight line in demand, so its worth with none and as planned give all the rest.
    straight: tuple[Value, Value] | None
    scale: Value = 1.0
    far: Value = 0.0

    def lead(self, multiple: Value) -> Value:
        """The first's worth over the second's."""
        if self.straight:
            second = self.straight[0] + multiple * (self.straight[1] - self.straight[0])
        else:
            second = _worth_at(self.second, multiple)
        return step("The first's lead", _worth_at(self.first, multiple) - second, Unit.MONEY)

    def multiple(self, place: Value) -> Value:
        return step("Multiple of demand", 1 + place * (self.far - 1), Unit.TIMES)

    def probe_at(self, place: Value, last: _Probe) -> _Probe:
        return _Probe(place, step("Lead given up", self.lead(self.multiple(place)) / self.scale))


def _found(contest: _Contest, planned: Value, pair: tuple[float, float]) -> BreakEven:
    """`planned` is the first's lead at the planned demand."""
    at_none, at_most = contest.lead(0.0), contest.lead(MOST_DEMAND)
    sign = where(planned > 0, -1.0, 1.0)
    upwards = step("The lead is lost as demand rises", at_most * sign > 0, Unit.NONE)
    scale = step("The lead's scale", sign * largest(np.abs(planned), np.abs(at_none), 1.0), Unit.MONEY)
    far = step("The far end, as a multiple of demand", where(upwards, MOST_DEMAND, 0.0), Unit.TIMES)
    contest = contest._replace(scale=scale, far=far)
    ends = _Probe(0.0, planned / scale), _Probe(1.0, where(upwards, at_most, at_none) / scale)
    best = last_allowed(*ends, contest, _STEPS)
    crosses = (ends[1].excess > 0) & (np.abs(best.excess) < _FOUND)
    return BreakEven(
        step("Break-even, as a multiple of demand", where(crosses, contest.multiple(best.place), math.nan), Unit.TIMES),
        step("Better above it", where((planned > 0) != upwards, *pair), Unit.COUNT),
    )


def break_evens(comparison: Comparison, a: Assumptions) -> dict[tuple[float, float], BreakEven]:
    """For each of PAIRS that can be compared."""
    approaches, found = dict(zip(APPROACH_LABELS, comparison.approaches, strict=True)), {}
    for pair in PAIRS:
        first, second = (approaches[number] for number in pair)
        is_compared = first.is_given & second.is_given & (a.served_tokens > 0)
        if not (first.project and second.project) or always(is_compared, False):
            continue
        with section("Break-even: {} against {}".format(*map(APPROACH_LABELS.get, pair)), is_compared, Place.SOLVER):
            straight = (_worth_at(second.project, 0.0), second.costs["npv"]) if pair[1] == API else None
            planned = step("The first's lead, as planned", first.costs["npv"] - second.costs["npv"], Unit.MONEY)
            found[pair] = _found(_Contest(first.project, second.project, straight), planned, pair)
    return found
