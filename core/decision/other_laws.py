"""The plan's design, if another published scaling law is the true one."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.efficient import Bill, Limit, efficient
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.scaling import Design, tokens_for_loss
from chinchilla_xl.core.tracing.cases import largest, to_cents
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class OtherLaws(NamedTuple):
    """A case for each law: its best design for the same money, and what ours lacks under it."""

    params: Any
    tokens: Any
    loss: Any
    our_loss: Any
    # Of training our size until it matches, on demand. NaN if it never does.
    extra_cost: Any


def other_laws(design: Design, bill: Bill, a: Assumptions, laws: Law) -> OtherLaws:
    judge = quality(laws, a.unique_tokens, a.sparsity)
    best = efficient(bill, Limit(step("Our design's cost on demand", bill.cost(design), Unit.MONEY)), *judge)
    target, ours = (
        step(label, judge.loss(each), Unit.LOSS) for label, each in (("Its best loss", best), ("Our loss", design))
    )
    needed = tokens_for_loss(design.params, target, *judge)
    extra = largest(to_cents(bill.build_cost(Design(design.params, needed - design.tokens))), 0)
    return OtherLaws(*best, target, ours, where(ours - target < 1e-9, 0.0, where(needed > 0, extra, math.nan)))
