"""The design with the least loss for its money, when costs are curves in the size N.

With D tokens, building costs D build(N) and serving costs serve(N). A design is efficient where the gap of
`margins` is zero. Newton's method in ln N and ln D finds the one that meets a limit, in a fixed number of steps.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.model.curves import Curve
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.margins import Imbalance, Margin, returns
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import TRAINING, UNLIMITED, Data, Design, training_optimum
from chinchilla_xl.core.tracing.cases import for_some, is_worth_picking
from chinchilla_xl.core.tracing.formula import Formula, Value, always, where
from chinchilla_xl.core.tracing.steps import routine, step
from chinchilla_xl.core.tracing.units import Unit

# The first steps ignore a data limit. These counts converge for all but a few odd laws in a million.
_FIRST_STEPS, _SCALING_STEPS, _LAST_STEPS = 3, 2, 7
# Numbers can go on until they settle. Cells cannot, and have a check instead.
_MOST_STEPS = 30
# The longest move in ln D that is taken nearly whole: with no data limit, and with one.
_FREE_REACH, _LIMITED_REACH = 8, 1
# After a step this small, the next would be under rounding error.
_SETTLED = 1e-7


class Bill(NamedTuple):
    """Money for each training token, experiments included, and for a lifetime of serving."""

    build: Curve
    serve: Curve

    def build_cost(self, design: Design) -> Value:
        return design.tokens * self.build.at(design.params)

    def cost(self, design: Design) -> Value:
        return self.build_cost(design) + self.serve.at(design.params)


class Limit(NamedTuple):
    """Building, plus serving times `serving` (1 or 0), is to cost `money`."""

    money: Value
    serving: Value = 1.0


class _Local(NamedTuple):
    """The costs near a design. A slope is in ln N."""

    build: Value
    build_slope: Value
    serve: Value
    serve_slope: Value
    bend: Value

    def against(self, limit: Limit) -> tuple[Value, Value, Value]:
        """ln(cost / limit), and its slopes in ln N and in ln D."""
        cost = step("Cost that is limited", self.build + limit.serving * self.serve, Unit.MONEY)
        by_size = (self.build_slope + limit.serving * self.serve_slope) / cost
        return np.log(cost / limit.money), by_size, self.build / cost


def _near(design: Design, bill: Bill) -> _Local:
    params, tokens = design
    power = step("Size to the power 2/3", params ** (2 / 3))
    build, serve = bill.build.terms(params, power), bill.serve.terms(params, power)
    return _Local(
        step("Cost of building", tokens * build.total, Unit.MONEY),
        step("Its slope in ln size", tokens * build.slope, Unit.MONEY),
        serve.total,
        step("Serving's slope in ln size", serve.slope, Unit.MONEY),
        tokens * build.bend + serve.bend,
    )


def _gap(design: Design, near: _Local, law: Law, data: Data) -> tuple[Value, Value, Value, Margin, Margin]:
    """The gap, its slopes in ln N and in ln D, and the margins."""
    slope = near.build_slope + near.serve_slope
    gap, size, tokens = returns(design, near.build / slope, law, data)
    by_size = step("Residual's slope in ln size", near.build_slope / near.build - near.bend / slope - size.slope)
    return gap, by_size, near.serve_slope / slope + tokens.slope, size, tokens


def imbalance_of(design: Design, bill: Bill, law: Law, data: Data) -> Imbalance:
    near = _near(design, bill)
    gap, by_size, by_tokens, size, tokens = _gap(design, near, law, data)
    share = step("Size given up for more tokens", near.build / (near.build_slope + near.serve_slope))
    return Imbalance(gap, step("Slope of the residual", by_tokens - share * by_size), share, size, tokens)


@routine
def _newton(design: Design, bill: Bill, limit: Limit, law: Law, data: Data) -> Design:
    near = _near(design, bill)
    gap, gap_by_size, gap_by_tokens, _, _ = _gap(design, near, law, data)
    over, by_size, by_tokens = near.against(limit)
    by_size = step("Cost's slope in ln size", by_size)
    move = (over * gap_by_size - gap * by_size) / (gap_by_tokens * by_size - gap_by_size * by_tokens)
    # asinh leaves a small step as it is, and keeps a large one from overshooting.
    reach = _FREE_REACH if always(data.unique_tokens, NO_LIMIT) else _LIMITED_REACH
    move = step("Move in ln tokens", reach * np.arcsinh(move / reach))
    return Design(
        step("Size", design.params / np.exp((over + by_tokens * move) / by_size), Unit.PARAMS),
        step("Tokens", design.tokens * np.exp(move), Unit.TOKENS),
    )


def refined(design: Design, bill: Bill, limit: Limit, law: Law, data: Data, steps: int) -> Design:
    """From a design that is near the answer."""
    for left in reversed(range(steps)):
        last, design = design, _newton(design, bill, limit, law, data)
        moves: Any = (design.params / last.params - 1, design.tokens / last.tokens - 1)
        if not left or always(is_moving := abs(moves[0]) + abs(moves[1]) > _SETTLED, False):
            break
        if is_worth_picking(is_moving):
            return for_some(is_moving, refined, design, design, bill, limit, law, data, left)
    return design


@routine
def _limited_guess(free: Design, bill: Bill, limit: Limit, data: Data) -> Design:
    """Far past a data limit, tokens and parameters end up equally stale. Start from that ratio."""
    token_scale = data.tokens.fresh * data.tokens.decay
    ratio = step("Equally stale size over tokens", data.params.fresh * data.params.decay / token_scale, Unit.SCIENTIFIC)
    tokens = step("Equally stale tokens", np.sqrt(free.params * free.tokens / ratio), Unit.TOKENS)
    for _ in range(_SCALING_STEPS):
        over, by_size, by_tokens = _near(Design(tokens * ratio, tokens), bill).against(limit)
        tokens = step("Equally stale tokens", tokens / np.exp(over / (by_size + by_tokens)), Unit.TOKENS)
    guess = tokens + np.minimum(free.tokens, token_scale)
    binds = (free.tokens > data.unique_tokens) | (free.params > data.supported_params)
    return Design(
        step("Size, first guess", where(binds, ratio * tokens**2 / guess, free.params), Unit.PARAMS),
        step("Tokens, first guess", where(binds, guess, free.tokens), Unit.TOKENS),
    )


@routine
def efficient(bill: Bill, limit: Limit, law: Law, data: Data) -> Design:
    """It starts from the closed form for training alone."""
    start = training_optimum(TRAINING * limit.money / bill.build.linear, law)
    if all(always(part, 0) for part in (bill.build.low, *bill.serve)) and always(data.unique_tokens, NO_LIMIT):
        return start
    steps = _LAST_STEPS if isinstance(start.params, Formula) else _MOST_STEPS
    if always(data.unique_tokens, NO_LIMIT):
        return refined(start, bill, limit, law, data, _FIRST_STEPS + steps)
    rough = refined(start, bill, limit, law, UNLIMITED, _FIRST_STEPS)
    return refined(_limited_guess(rough, bill, limit, data), bill, limit, law, data, steps)
