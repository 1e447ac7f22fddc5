"""The rule that splits the cap. Each figure has a value for each request."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.portfolios.across import in_all, whole
from chinchilla_xl.core.portfolios.inputs import LAST_PRIORITY
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, smallest
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# People type amounts as they are shown: to the whole unit, or to three figures.
WHOLE_UNIT, _THREE_FIGURES = 1.0, 0.005


class Allocation(NamedTuple):
    asked: Any
    approved: Any
    # The ask less the approval.
    cut: Any


def over_ask_rule(typed: Any, asked: Any) -> Rule:
    is_over = otherwise(typed, 0.0) > asked * (1 + _THREE_FIGURES) + WHOLE_UNIT
    return Rule(is_over, "Its typed approval is more than it asks for: raise the ask too.")


def within_ask(typed: Any, asked: Any) -> Any:
    """A typed approval that rounds the ask up is the ask. NaN if none is typed."""
    return step(
        "Typed approval, within the ask", where(np.isfinite(typed), smallest(typed, asked), math.nan), Unit.MONEY
    )


def typed_rule(available: Value, typed: Any) -> Rule:
    over = in_all(typed) - available
    message = "The approvals that are typed or frozen are {} over the cap, after contingency."
    return Rule(over > WHOLE_UNIT, message, "approved", figures=(Figure(over, Unit.MONEY),))


def allocate(available: Value, asked: Any, wanted: Any, priority: Any, typed: Any, in_use: Any) -> Allocation:
    """Typed approvals come first, then each priority in turn. The one that exhausts the money is cut in proportion."""
    left = step("Left after typed approvals", available - in_all(typed), Unit.MONEY)
    with section("The allocation", in_use):
        rank = step("Priority, or last", otherwise(priority, LAST_PRIORITY + 1.0), Unit.COUNT)
        waiting = whole(step("Needed, and left to the rule", where(np.isfinite(typed), 0.0, wanted), Unit.MONEY))
        ahead = step("Needed at earlier priorities", total_between(whole(rank), 0, rank, waiting), Unit.MONEY)
        level = step("Needed at this priority", total_between(whole(rank), rank, rank + 1, waiting), Unit.MONEY)
        share = step("Share that is funded", where(level > 0, clipped((left - ahead) / level, 0, 1), 1.0), Unit.SHARE)
        approved = step("Approved", otherwise(typed, wanted * share), Unit.MONEY)
        cut = where(asked - approved < HALF_CENT, 0.0, asked - approved)
        return Allocation(asked, approved, step("Cut", cut, Unit.MONEY))
