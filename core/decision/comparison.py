"""What a what-if comes to, so that several can be set side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.totals import totals
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# Some of the monthly model's totals, and what `with_limits` adds to them.
Costing: TypeAlias = dict[str, Any]

EVERY_TOTAL = (*LINES, "build_cost", "total_cost", "revenue", "budget_cash", "present_value", "npv")
# Less of the budget than this is rounding error.
ROUNDING = 1e-9


def with_limits(project: Project, found: Costing) -> Costing:
    """`found` has the project's budget_cash. With no budget, nothing is over it."""
    a, cash = project.basis.a, found["budget_cash"]
    return found | {
        "finish_date": step("Training finishes", project.date_of(project.drivers.training_end), Unit.DATE),
        "launch_date": step("Launch", project.date_of(project.drivers.launch), Unit.DATE),
        "is_late": step("It misses the deadline", project.is_late, Unit.NONE),
        "is_over_cap": step(
            "It needs contingency, or more", cash > otherwise(a.cap, NO_LIMIT) * (1 + ROUNDING), Unit.NONE
        ),
        "over_budget": step("Over the whole budget", otherwise(to_cents(cash - a.budget), math.nan), Unit.MONEY),
    }


def costing(project: Project, names: Iterable[str] = EVERY_TOTAL) -> Costing:
    """A workbook asks only for the totals that it shows, since each may take a row of months."""
    return with_limits(project, totals(project, dict.fromkeys((*names, "budget_cash"))))


def side_by_side(costings: Sequence[Costing]) -> Costing:
    """Each figure, with a case for each costing."""
    return {name: stack(*(each[name] for each in costings)) for name in costings[0]}


def ranked(worths: Sequence[Value], competes: Sequence[Any]) -> list[Value]:
    """1 for the one that is worth most, and NaN for any that does not compete. A tie goes to the earlier."""
    keys = [
        step("Its worth, if it competes", where(is_in, to_cents(worth), -NO_LIMIT), Unit.SCIENTIFIC)
        for worth, is_in in zip(worths, competes, strict=True)
    ]
    ranks = []
    for place, (own, is_in) in enumerate(zip(keys, competes, strict=True)):
        ahead = [other >= own for other in keys[:place]] + [other > own for other in keys[place + 1 :]]
        ranks.append(step("Rank", where(is_in, 1 + sum(where(each, 1, 0) for each in ahead), math.nan), Unit.COUNT))
    return ranks
