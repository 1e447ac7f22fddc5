"""All the requests together in time: cash by fiscal quarter, and GPUs by month."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.calendar import PART, Calendar, Timeline
from chinchilla_xl.core.finance.statements import QUARTER, period_starts, quarter_label
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.inputs.defaults import days_through
from chinchilla_xl.core.portfolios.across import in_all
from chinchilla_xl.core.portfolios.spending import Use
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, stack
from chinchilla_xl.core.tracing.columns import column, column_total, total_between
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.formula import Formula, Value, terms_of
from chinchilla_xl.core.tracing.periods import FIRST_MONTHS, MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

QUARTERS = MONTHS // QUARTER


class Periods(NamedTuple):
    """A case for each period."""

    label: Any
    start: Any
    figure: Any
    # Whether any money is spent from then on.
    is_live: Any


class Times(NamedTuple):
    # The figure is cash.
    quarters: Periods
    # After the last quarter.
    later_cash: Value
    # The figure is the average number of GPUs at work.
    months: Periods
    # Over the whole life.
    cash: Value
    hours: Value


def calendar_from(origin: Value, budget_end: Value) -> Calendar:
    """The company's, with a case for each period."""
    with section("The calendar"):
        numbers: Any = np.append(FIRST_MONTHS, PART)
        if isinstance(origin, Formula):
            numbers = step("The period's first month, from 0", Formula(terms_of(numbers)), Unit.COUNT)
        budget_days = step("Days that the budget covers", days_through(budget_end, origin), Unit.NUMBER)
        return Timeline(origin, origin, budget_days, 0.0, None).laid_out(numbers)


def lifetime(row: Any) -> Any:
    """A row's whole periods, as a column."""
    return column(case(row, slice(-1)))


def _labels(starts: Any, label: Callable[[Any], Any]) -> Any:
    return step("Label", label(starts), Unit.TEXT) if isinstance(starts, Formula) else stack(*map(label, starts))


def times(uses: list[Use], calendar: Calendar, company: Assumptions) -> Times:
    with section("All requests, by period"):
        cash = step("Cash", stack(*(in_all(each.charge) for each in uses)), Unit.MONEY)
        hours = stack(*(in_all(each.build_hours) + in_all(each.serve_hours) for each in uses))
        hours = step("GPU-hours", hours, Unit.HOURS)
        gpus = step("GPUs needed", hours / calendar.days / HOURS_A_DAY, Unit.GPUS)

        def cash_between(first: Value, last: Value) -> Any:
            return total_between(lifetime(calendar.month), first, last, lifetime(cash))

        months = case(calendar.month, slice(MONTHS))
        edges = step("First day of each quarter", period_starts(company, QUARTER, QUARTERS + 1), Unit.DATE)
        quarters = case(edges, slice(-1))
        return Times(
            Periods(
                _labels(quarters, lambda day: quarter_label(day, company)),
                quarters,
                cash_between(quarters, case(edges, slice(1, None))),
                cash_between(quarters, LAST_DATE) > HALF_CENT,
            ),
            cash_between(case(edges, -1), LAST_DATE),
            Periods(
                _labels(months, month_text),
                months,
                case(gpus, slice(MONTHS)),
                cash_between(months, LAST_DATE) > HALF_CENT,
            ),
            column_total(lifetime(cash)),
            column_total(lifetime(hours)),
        )
