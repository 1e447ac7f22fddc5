"""Where a figure crosses its limit, in a fixed number of steps that always end on the allowed side."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from chinchilla_xl.core.tracing.cases import either, for_some, is_worth_picking
from chinchilla_xl.core.tracing.formula import Value, always, where
from chinchilla_xl.core.tracing.steps import kept, step
from chinchilla_xl.core.tracing.units import Unit

# A probe aims this far inside the limit, and is allowed this far past it, which is rounding error.
_AIM, TOLERANCE = 1e-11, 1e-12
# Its first two fields are `place`, and `excess` as a share of the limit.
_Probe = TypeVar("_Probe", bound=tuple[Any, ...])


class Problem(Protocol):
    """A named tuple, so that some of its cases can be picked out."""

    def probe_at(self, place: Value, last: Any) -> Any:
        """The last probe is a start."""


class _Point(NamedTuple):
    place: Any
    excess: Any


class _Search(NamedTuple):
    """The last place allowed, the last two that failed, and the last two of either kind."""

    best: Any
    over: _Point
    earlier: _Point
    latest: Any
    previous: _Point
    # The figure starts at its limit, so being there does not show that the search is over.
    is_level: Any
    # The last probe at least halved the gap to the limit, on its own side.
    is_closing: Any = True

    @property
    def is_open(self) -> Any:
        is_wide = self.over.place - self.best.place > 1e-10 * self.over.place
        return is_wide & (self.is_level | (self.best.excess < -2 * _AIM))

    def next_place(self) -> Value:
        """On the line through the last two probes.

        A contract makes cash level before it rises, so that line may leave the bracket. Then the line through the last
        two that failed is next. The midpoint is the last resort, and the only way towards a jump in the figure.
        """
        best, over = self.best.place, self.over.place
        place: Value = (best + over) / 2
        for label, pair in (
            ("By the last two that failed", (self.over, self.earlier)),
            ("By the last two", (self.latest, self.previous)),
        ):
            guess = step(label, _secant(*pair))
            place = where(self.is_closing & (guess > best * (1 + _AIM / 100)) & (guess < over), guess, place)
        return place

    def after(self, probed: Any) -> _Search:
        allowed = probed.excess <= TOLERANCE
        gap_before = where(allowed, -self.best.excess, self.over.excess)
        return self._replace(
            is_closing=step("It is closing in", np.abs(probed.excess) < gap_before / 2, Unit.NONE),
            best=kept("Last allowed", either(allowed & (probed.place > self.best.place), probed, self.best)),
            earlier=kept("Failed before", either(allowed, self.earlier, self.over)),
            over=kept("Last failed", either(allowed, self.over, _Point(*probed[:2]))),
            latest=probed,
            previous=_Point(*self.latest[:2]),
        )


def _secant(near: Any, far: Any) -> Any:
    """Where the line through two probes reaches the aim, or the first if the line is level."""
    run = (near.excess + _AIM) * (far.place - near.place) / (far.excess - near.excess)
    return where(np.abs(far.excess - near.excess) > 1e-15, near.place - run, near.place)


def _continued(search: _Search, problem: Problem, trials: range) -> Any:
    for done, number in enumerate(trials):
        if always(is_open := search.is_open, False):
            break
        # Most rows of a table end early, and the rest go on without them.
        if is_worth_picking(is_open):
            return for_some(is_open, _continued, search.best, search, problem, trials[done:])
        search = search.after(problem.probe_at(step(f"Trial {number}", search.next_place()), search.latest))
    return search.best


def last_allowed(low: _Probe, high: _Probe, problem: Problem, steps: int) -> _Probe:
    """`low` is allowed and `high` is not."""
    start = _Search(low, _Point(*high[:2]), _Point(*high[:2]), high, _Point(*low[:2]), low[1] >= -2 * _AIM)
    return cast(_Probe, _continued(start, problem, range(1, steps + 1)))
