"""What has been reported, month by month, against an approval."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS, Approval
from chinchilla_xl.core.finance.ledger import COMPUTE_USES
from chinchilla_xl.core.inputs.assumptions import MOST_MONEY, PLAN_INPUTS, SERVED, Assumptions
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.columns import (
    at_place,
    column,
    column_most,
    count_between,
    place_between,
)
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

_CASH = Input("", Unit.MONEY, "That month's cash. A credit is negative.", -MOST_MONEY, MOST_MONEY)
ACTUAL_COLUMNS = named(
    month=replace(PLAN_INPUTS["deadline"], label="Month", help="Any day in the month.", required=True),
    **{use: replace(_CASH, label=label) for use, label in CASH_USES.items()},
    gpu_hours=Input("Final run: GPU-hours", Unit.NUMBER, "Billed in that month.", 0, 1e12),
    tokens=replace(SERVED, label="Final run: tokens", help="Trained on in that month."),
    revenue=replace(_CASH, label="Revenue", help="Earned in that month."),
)


class Actuals(NamedTuple):
    # Each of ACTUAL_COLUMNS, as a column.
    columns: Mapping[str, Any]
    # How many cells are filled in, with anything.
    entries: Value


class Months(NamedTuple):
    """A case for each of the approval's months."""

    start: Any
    is_reported: Any
    # 1 or 0.
    missing: Any
    is_repeated: Any
    # Each of CASH_USES, and revenue.
    actual: dict[str, Any]
    has_revenue: Any
    # Cash, revenue and each of the compute uses: the actual figure, or in a missing month the approved one.
    counted: dict[str, Any]
    tokens: Any
    # Of the months that report both.
    timed_hours: Any
    timed_tokens: Any
    # Of those that leave their tokens empty.
    untimed_hours: Any
    # It gives neither.
    is_silent: Any
    # The day after the last reported month, or 0.
    end: Value


def by_month(actuals: Actuals, approval: Approval, a: Assumptions) -> Months:
    columns, dates = actuals.columns, actuals.columns["month"]
    start = step(
        "Month",
        month_start(otherwise(approval.figures["start_date"], a.start_date), np.arange(float(MONTHS))),
        Unit.MONTH,
    )
    end = step("Next month", month_start(start, 1), Unit.MONTH)

    row = step("Row of the actuals", place_between(dates, start, end), Unit.COUNT)

    def entered(name: str) -> Value:
        spec = ACTUAL_COLUMNS[name]
        return step(spec.label, otherwise(at_place(columns[name], row), 0.0), spec.unit)

    def filled(name: str) -> Any:
        return np.isfinite(at_place(columns[name], row))

    def flag(label: str, condition: Any) -> Any:
        return step(label, where(condition, 1, 0), Unit.FLAG) == 1

    actual = {name: entered(name) for name in (*CASH_USES, "revenue")}
    is_reported = flag("Reported", reduce(operator.or_, map(filled, CASH_USES)))
    ends = step("Next month, if it is reported", where(is_reported, end, 0), Unit.NUMBER)
    reported_to = step("Reported to", column_most(column(ends)), Unit.NUMBER)
    is_past = start < reported_to
    approved = {name: case(amounts, slice(MONTHS)) for name, amounts in approval.budget.items()}
    has_revenue, hours, tokens = flag("Has revenue", filled("revenue")), entered("gpu_hours"), entered("tokens")
    has_tokens = flag("Has tokens", filled("tokens"))
    counted = {use: where(is_reported, actual[use], approved[use]) for use in CASH_USES}
    counted["cash"] = sum(counted[use] for use in COMPUTE_USES) + counted.pop("other_cost")
    counted["revenue"] = where(has_revenue, actual["revenue"], approved["revenue"])
    return Months(
        start,
        is_reported,
        step("Missing", where(is_past & negated(is_reported), 1, 0), Unit.FLAG),
        count_between(dates, start, end, dates) > 1,
        actual,
        has_revenue,
        {
            name: step(f"As it counts: {name}", where(is_past, amount, 0), Unit.MONEY)
            for name, amount in counted.items()
        },
        tokens,
        step("Hours that are timed", where(has_tokens, hours, 0), Unit.HOURS),
        step("Tokens that are timed", where(hours > 0, tokens, 0), Unit.TOKENS),
        step("Hours with no tokens", where(has_tokens, 0, hours), Unit.HOURS),
        is_reported & negated(has_tokens) & (hours == 0),
        reported_to,
    )


def variances(months: Months, approval: Approval) -> dict[str, tuple[Any, Any, Any]]:
    """Budget, actual and variance for all the cash, each use and revenue. What is not reported is NaN, never zero."""
    budget = {name: case(amounts, slice(MONTHS)) for name, amounts in approval.budget.items()}
    pairs = {"cash": tuple(sum(side[use] for use in CASH_USES) for side in (budget, months.actual))}
    pairs |= {name: (budget[name], actual) for name, actual in months.actual.items()}
    found = {}
    for name, (planned, actual) in pairs.items():
        known = where(months.has_revenue if name == "revenue" else months.is_reported, actual, math.nan)
        found[name] = planned, known, known - planned
    return found
