"""The rule that splits the cap. Each figure has a case for each request."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.portfolios.across import in_all, whole
from chinchilla_xl.core.portfolios.inputs import LAST_PRIORITY
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Allocation(NamedTuple):
    asked: Any
    approved: Any
    cut: Any


def typed_rule(available: Value, typed: Any) -> Rule:
    over = in_all(typed) - available
    message = "The typed approvals are {} over the cap, after contingency."
    return Rule(over > HALF_CENT, message, "approved", figures=(Figure(over, Unit.MONEY),))


def allocate(available: Value, asked: Any, priority: Any, typed: Any, in_use: Any) -> Allocation:
    """Typed approvals come first, then each priority in turn. The one that exhausts the money is cut in proportion."""
    left = step("Left after typed approvals", available - in_all(typed), Unit.MONEY)
    with section("The allocation", in_use):
        rank = step("Priority, or last", otherwise(priority, LAST_PRIORITY + 1.0), Unit.COUNT)
        waiting = whole(step("Asked, and left to the rule", where(np.isfinite(typed), 0.0, asked), Unit.MONEY))
        ahead = step("Asked at earlier priorities", total_between(whole(rank), 0, rank, waiting), Unit.MONEY)
        level = step("Asked at this priority", total_between(whole(rank), rank, rank + 1, waiting), Unit.MONEY)
        share = step("Share that is funded", where(level > 0, clipped((left - ahead) / level, 0, 1), 1.0), Unit.SHARE)
        approved = step("Approved", otherwise(typed, asked * share), Unit.MONEY)
        return Allocation(asked, approved, step("Cut", asked - approved, Unit.MONEY))
