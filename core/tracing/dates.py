"""Dates as Excel counts them, so that the model can add and trace them like any number."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np

from chinchilla_xl.core.tracing.formula import Value, arithmetic, call, has_formula

DAYS_A_YEAR = 365
MONTHS_A_YEAR = 12
HOURS_A_DAY = 24
SECONDS_AN_HOUR = 3600

_EPOCH = date(1899, 12, 30)
_NUMPY_EPOCH, _NUMPY_YEAR = np.datetime64(_EPOCH), 1970


def serial(day: date) -> float:
    return float(day.toordinal() - _EPOCH.toordinal())


LAST_DATE = serial(date.max)


def calendar_date(number: float) -> date:
    return date.fromordinal(_EPOCH.toordinal() + int(number))


def months_in(days: Value) -> Value:
    return days * MONTHS_A_YEAR / DAYS_A_YEAR


def days_in(months: Value) -> Value:
    return months * DAYS_A_YEAR / MONTHS_A_YEAR


def _calendar_month(day: Any) -> Any:
    return (_NUMPY_EPOCH + np.floor(day).astype("timedelta64[D]")).astype("datetime64[M]")


def _first_day(day: Any, months: Any) -> Any:
    month = _calendar_month(day) + np.asarray(months, float).astype("timedelta64[M]")
    return (month - _NUMPY_EPOCH) / np.timedelta64(1, "D")


def _month_end(day: Any, months: Any) -> Any:
    return _first_day(day, months + 1) - 1


def _same_day(day: Any, months: Any) -> Any:
    return np.minimum(_first_day(day, months) + _day(day) - 1, _month_end(day, months))


def _day(day: Any) -> Any:
    return np.floor(day) - _first_day(day, 0) + 1


def _month(day: Any) -> Any:
    return _calendar_month(day).astype(float) % MONTHS_A_YEAR + 1


def _year(day: Any) -> Any:
    return _calendar_month(day).astype(float) // MONTHS_A_YEAR + _NUMPY_YEAR


def _traceable(name: str, compute: Callable[..., Any]) -> Callable[..., Value]:
    @lru_cache(maxsize=1024)
    def in_a_cell(day: float, *months: float) -> float:
        return float(compute(day, *months)) if 0 <= day <= LAST_DATE else math.nan

    def function(*operands: Value) -> Value:
        return call(name, arithmetic(in_a_cell), *operands) if has_formula(*operands) else compute(*operands)

    return function


# These two take a day and a number of months to add to it.
month_end = _traceable("EOMONTH", _month_end)
months_later = _traceable("EDATE", _same_day)
day_of = _traceable("DAY", _day)
month_of = _traceable("MONTH", _month)
year_of = _traceable("YEAR", _year)


def month_start(day: Value, months: Value) -> Value:
    return month_end(day, months - 1) + 1


def months_between(day: Value, later: Value) -> Value:
    """From the month of one to the month of the other."""
    return (year_of(later) - year_of(day)) * MONTHS_A_YEAR + month_of(later) - month_of(day)


def first_of_month(day: Any) -> float:
    """The first day of its month, for one plain date."""
    return float(_first_day(day, 0))
