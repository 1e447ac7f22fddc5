"""Money with no model. Every whole month has the same share of it, and a change falls on the months that are open."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from chinchilla_xl.core.finance.calendar import INSTANT, overlap
from chinchilla_xl.core.portfolios.approval import Frozen
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import LAST_DATE, MONTHS_A_YEAR, day_of, month_end, month_of, year_of
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def month_number(day: Value) -> Any:
    return year_of(day) * MONTHS_A_YEAR + month_of(day)


def in_months(day: Value) -> Any:
    """A date on a scale where each calendar month is 1 long."""
    day = step("The day", smallest(day, LAST_DATE), Unit.COUNT)
    part = (day_of(day) - 1) / day_of(month_end(day, 0))
    return step("That, in months", month_number(day) + part)


def reached(day: Value, terms: Mapping[str, Any]) -> Any:
    """The day in months, held within the time that a plain amount with these terms lasts."""
    return in_months(clipped(day, terms["start_date"], terms["start_date"] + terms["fixed_end"]))


def stretches(amount: Any, terms: Mapping[str, Any], frozen: Frozen) -> list[tuple[Any, Any, Any]]:
    """The plan before the last approval, and since: each one's amount a month, and its first and last `in_months`."""
    first, since, last = (reached(day, terms) for day in (0, otherwise(frozen["mark_3"], 0.0), LAST_DATE))
    before = clipped(otherwise(frozen["approved"] - frozen["monthly_amount"] * (last - since), 0.0), 0, amount)
    before = step("Before its last approval", where(since == first, 0.0, where(since == last, amount, before)))
    return [
        (step("A month of that stretch", money / largest(closes - opens, INSTANT), Unit.MONEY), opens, closes)
        for money, opens, closes in ((before, first, since), (amount - before, since, last))
    ]


def planned_between(plan: list[tuple[Any, Any, Any]], first: Value, last: Value) -> Any:
    return sum(monthly * overlap(first, last, opens, closes) for monthly, opens, closes in plan)


def months_left(open_from: Value, terms: Mapping[str, Any]) -> Any:
    return reached(LAST_DATE, terms) - reached(open_from, terms)


def still_open(money: Any, months: Any, frozen: Frozen) -> tuple[Any, Any]:
    """The amount for each open month, and for all of them."""
    shared = largest(money, 0) / largest(months, INSTANT)
    monthly = where(months > 0, shared, otherwise(frozen["monthly_amount"], 0.0))
    monthly = step("A plain amount, for each open month", monthly, Unit.MONEY)
    return monthly, monthly * months
