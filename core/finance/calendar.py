"""The periods that a plan is costed over. Time is in days from its start, and dates are Excel's serial numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, Assumptions
from chinchilla_xl.core.inputs.defaults import days_through
from chinchilla_xl.core.inputs.tables import ByMonth
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.columns import count_between, total_between
from chinchilla_xl.core.tracing.dates import DAYS_A_YEAR
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.periods import (
    FIRST_MONTHS,
    LAST_OPENS,
    MONTHS,
    month_holding,
    month_opens,
    months_long,
    once_if_same,
)
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# Less than this of a day is rounding error.
INSTANT = 1e-6
# The day on which the last period ends.
FOREVER = 1e9
# In place of its first month, this marks the period that holds the budget's end, up to that day.
PART = -1.0


class Calendar(NamedTuple):
    """Each field has a figure for each period."""

    # Its first month, counting from 0, or PART.
    number: Any
    # The date of that month's first day, and of the next month's.
    month: Any
    next_month: Any
    start: Any
    end: Any
    # At least 1, so that it can be divided by.
    days: Any
    # As typed by month. Other costs are for each day.
    demand_factor: Any = 1.0
    price_factor: Any = 1.0
    other_costs: Any = 0.0
    # Weights: 1 if the budget covers it, and what money in its middle is worth at the start.
    in_budget: Any = 1.0
    discount: Any = 1.0


class Timeline(NamedTuple):
    """What a calendar is made from. A long table has too many to keep, so it makes them a few at a time."""

    start_date: Value
    # A day in the first month. It is the start date, except in a portfolio, whose projects share their months.
    origin: Value
    budget_days: Value
    discount_rate: Value
    by_month: ByMonth | None
    calendar: Calendar | None = None

    def day_of_month(self, number: Any) -> Any:
        """When the month with this number begins."""
        return where(number > LAST_OPENS, FOREVER, largest(month_opens(self.origin, number) - self.start_date, 0))

    def period_holding(self, day: Value) -> Any:
        """Its first month."""
        month = smallest(month_holding(self.origin, self.start_date + clipped(day, 0, LAST_OPENS * 32)), LAST_OPENS)
        month = step("Month that holds the day", month, Unit.COUNT)
        return step("First month of its period", np.floor(month / months_long(month)) * months_long(month), Unit.COUNT)

    def through(self, last_day: float) -> Calendar:
        """The calendar, which may leave out the periods after this day."""
        if self.calendar:
            return self.calendar
        return self.laid_out(np.append(FIRST_MONTHS[: periods_through(last_day)], PART)[:, None])

    def laid_out(self, number: Any) -> Calendar:
        """`number` has each period's first month, and then PART."""
        is_part = number == PART
        last_in_budget = once_if_same(self.period_holding(self.budget_days))
        first = step("Months from the start", where(is_part, last_in_budget, number), Unit.COUNT)
        month = step("First day", month_opens(self.origin, first), Unit.DATE)
        next_month = step(
            "First day of the next period", month_opens(self.origin, first + months_long(first)), Unit.DATE
        )
        start = step("Days from the start, as it begins", largest(month - self.start_date, 0), Unit.COUNT)
        end = where(first < LAST_OPENS, largest(next_month - self.start_date, 0), FOREVER)
        whole_days = step("Days in the whole period", largest(end - start, 1), Unit.COUNT)
        part_end = where(self.budget_days < FOREVER, self.budget_days, start)
        end = step("Days from the start, as it ends", where(is_part, part_end, end), Unit.COUNT)
        typed = _typed(self.by_month, month, next_month, first < MONTHS, whole_days) if self.by_month else {}
        decay = step("Daily discount", np.log(1 + self.discount_rate) / DAYS_A_YEAR, Unit.SCIENTIFIC)
        return Calendar(
            number,
            month,
            next_month,
            start,
            end,
            step("Days", largest(end - start, 1), Unit.COUNT),
            **typed,
            in_budget=step("The budget covers it", where(end <= self.budget_days, 1.0, 0.0), Unit.FLAG),
            discount=step("Discount factor", where(is_part, 0.0, np.exp(-decay * (start + end) / 2))),
        )

    def in_full(self) -> Timeline:
        """With its whole calendar made and kept."""
        return self._replace(calendar=self.laid_out(np.append(FIRST_MONTHS, PART)[:, None]))


def _typed(rows: ByMonth, month: Any, next_month: Any, is_month: Any, days: Any) -> dict[str, Any]:
    def in_force(name: str) -> Any:
        spec, within = BY_MONTH_COLUMNS[name], (rows.month, month, next_month, getattr(rows, name))
        is_typed = is_month & (count_between(*within) > 0)
        return step(f"{spec.label}, in force", where(is_typed, total_between(*within), spec.default), spec.unit)

    factors = {name: in_force(name) for name in ("demand_factor", "price_factor")}
    return factors | {"other_costs": step("Other costs a day", in_force("other_costs") / days, Unit.DAILY_MONEY)}


def periods_through(last_day: Any) -> Any:
    """How many periods are sure to reach this day, whatever the start date."""
    return np.searchsorted((FIRST_MONTHS - 1) * 30 - 2, last_day, "right")


def timeline_of(a: Assumptions) -> Timeline:
    budget_days = step("Days that the budget covers", days_through(a.budget_end, a.start_date), Unit.NUMBER)
    return Timeline(a.start_date, a.start_date, budget_days, a.discount_rate, a.by_month)


def overlap(start: Any, end: Any, first: Value, last: Value) -> Any:
    """The days of each period that lie from `first` to `last`."""
    return largest(smallest(end, last) - largest(start, first), 0)
