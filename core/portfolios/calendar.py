"""The company's spend, added up: in all, in the budget period, by fiscal quarter and by month."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.statements import QUARTER, period_starts, quarter_label
from chinchilla_xl.core.portfolios.across import in_all, whole
from chinchilla_xl.core.portfolios.company import Company
from chinchilla_xl.core.portfolios.pooling import SPEND_LABELS, Spend
from chinchilla_xl.core.portfolios.spending import Use
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, each_field, stack
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE, month_start
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.formula import Formula, Value, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

QUARTERS = MONTHS // QUARTER


class Periods(NamedTuple):
    """Each field has a case for each period."""

    label: Any
    start: Any
    # Whether any money is spent from then on.
    is_live: Any
    spend: Spend


class Times(NamedTuple):
    # Totals: over the whole life, through `budget_end`, and after the last quarter.
    life: Spend
    budget: Spend
    beyond: Spend
    quarters: Periods
    months: Periods
    # The hours that one GPU has in each month.
    month_hours: Any

    def gpus(self, name: str) -> Any:
        """A field of hours, as each month's average number of GPUs."""
        return getattr(self.months.spend, name) / self.month_hours


def whole_periods(row: Any) -> Any:
    return case(row, slice(-1))


def _labels(starts: Any, label: Callable[[Any], Any]) -> Any:
    return step("Label", label(starts), Unit.TEXT) if isinstance(starts, Formula) else stack(*map(label, starts))


def _totals(title: str, spend: Spend, add: Callable[[Any], Any]) -> Spend:
    units = (Unit.HOURS if name.endswith("hours") else Unit.MONEY for name in Spend._fields)
    with section(title):
        return Spend._make(map(step, SPEND_LABELS, map(add, spend), units))


def times(spend: Spend, company: Company) -> Times:
    calendar = company.calendar

    def between(row: Any, first: Value, last: Value) -> Any:
        return total_between(whole(whole_periods(calendar.month)), first, last, whole(whole_periods(row)))

    def is_live(start: Any) -> Any:
        return abs(between(spend.cash, start, LAST_DATE)) + between(spend.total_cost, start, LAST_DATE) > HALF_CENT

    life = _totals("Over the whole life", spend, lambda row: in_all(whole_periods(row)))
    budget = _totals("In the budget period", spend, lambda row: in_all(row, calendar.in_budget))
    with section("Months and quarters"):
        months, days = (case(row, slice(MONTHS)) for row in (calendar.month, calendar.days))
        edges = step("First day of each quarter", period_starts(company.a, QUARTER, QUARTERS + 1), Unit.DATE)
        starts, ends = case(edges, slice(-1)), case(edges, slice(1, None))
        by_month = each_field(lambda row: case(row, slice(MONTHS)), spend)
        by_quarter = each_field(lambda row: between(row, starts, ends), spend)
        return Times(
            life,
            budget,
            each_field(lambda row: between(row, case(edges, -1), LAST_DATE), spend),
            Periods(
                _labels(starts, lambda day: quarter_label(day, company.a)),
                starts,
                step("The quarter is live", is_live(starts), Unit.NONE),
                by_quarter,
            ),
            Periods(
                _labels(months, month_text), months, step("The month is live", is_live(months), Unit.NONE), by_month
            ),
            days * HOURS_A_DAY,
        )


def charges_by_quarter(uses: list[Use], quarters: Periods, company: Company, count: int) -> list[Any]:
    """Each request's, in the first `count` fiscal quarters. The calendar may start in any month of the first."""
    found = []
    for place in range(count):
        start, charge = case(quarters.start, place), 0.0
        for number in range(max(QUARTER * (place - 1) + 1, 0), QUARTER * (place + 1)):
            month = case(company.calendar.month, number)
            charge = charge + where((month >= start) & (month < month_start(start, QUARTER)), uses[number].charge, 0.0)
        found.append(step(f"Charged in quarter {place + 1}", charge, Unit.MONEY))
    return found
