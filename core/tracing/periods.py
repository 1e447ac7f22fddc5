"""Figures over periods: an array with a row for each period in Python, and one row of cells in a workbook.

The periods are calendar months, then years, then five years at a time, and then all that is left. One more stands
apart at the end, for the part of a month that a budget covers.
"""

from __future__ import annotations

import math
import re
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from chinchilla_xl.core.tracing.dates import month_start, months_between
from chinchilla_xl.core.tracing.formula import COLUMN, Formula, Term, Value, always, arithmetic, call, is_number, where
from chinchilla_xl.core.tracing.later import later
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import index, most, total

MONTHS = 60
_YEARS_UNTIL, LAST_OPENS = 120, 300
# From Excel's first date until 2200, which is long after the last period of any plan has opened.
_MONTHS_LISTED = 3600


def months_long(month: Value) -> Any:
    """The length of the period that holds this month, counting from 0."""
    return where(month < MONTHS, 1.0, where(month < _YEARS_UNTIL, 12.0, 60.0))


FIRST_MONTHS = np.array([month for month in range(LAST_OPENS + 1) if month % months_long(month) == 0], float)
PERIODS = len(FIRST_MONTHS) + 1
# Of the first period, the last month, the last whole period and the part that stands apart.
FIRST_COLUMN, LAST_MONTH_COLUMN, LAST_WHOLE_COLUMN, PART_COLUMN = "D", "BK", "BT", "BU"
_CELL = re.compile(COLUMN + r"\$(\d+)")
_ROW = re.compile(r"\w+!" + _CELL.pattern)
# Excel spreads arithmetic over ranges, but not its functions.
_FUNCTION = re.compile(r"[A-Z]\(")


@cache
def _month_tables() -> tuple[Any, Any]:
    """The first day of each month, and the month of each day. NumPy's own dates are twenty times as slow."""
    first_days: Any = month_start(0.0, np.arange(_MONTHS_LISTED, dtype=float))
    lengths = np.diff(np.maximum(first_days, 0)).astype(int)
    return first_days, np.repeat(np.arange(len(lengths)), lengths)


def _listed_month(day: Any) -> Any:
    """Only a row that has failed already has a day that is not listed."""
    return _month_tables()[1].take(np.fmax(day, 0).astype(int), mode="clip")


def month_opens(origin: Value, month: Any) -> Any:
    """The first day of a month, counting from the month of `origin`."""
    if isinstance(origin, Formula) or isinstance(month, Formula):
        return month_start(origin, month)
    return _month_tables()[0].take(_listed_month(origin) + np.fmax(month, 0).astype(int), mode="clip")


def month_holding(origin: Value, day: Value) -> Any:
    """Counting from the month of `origin`."""
    if isinstance(origin, Formula) or isinstance(day, Formula):
        return months_between(origin, day)
    return np.subtract(_listed_month(day), _listed_month(origin), dtype=float)


def once_if_same(column: Any) -> Any:
    """One number for a column that is the same throughout, so that what follows from it is worked out once."""
    is_column = type(column) is np.ndarray and column.ndim == 1 and len(column) > 1
    return column[0] if is_column and column[0] == column[-1] and always(column, column[0]) else column


def times(row: Any, factor: Any) -> Any:
    """A plain zero or one spares a table's rows the work."""
    if always(factor, 0):
        return 0.0
    return row if type(factor) in (float, np.float64) and factor == 1 else row * factor


def plus(*rows: Any) -> Any:
    """A plain zero spares a table's rows the work."""
    present = [row for row in rows if type(row) not in (float, np.float64) or row]
    return sum(present[1:], present[0]) if present else 0.0


def minus(row: Any, other: Any) -> Any:
    """A plain zero spares a table's rows the work."""
    return row if type(other) in (float, np.float64) and not other else row - other


def is_over_periods(figure: Any) -> bool:
    return COLUMN in figure.terms[0].text if isinstance(figure, Formula) else np.ndim(figure) == 2


def is_row(figure: Formula) -> bool:
    """Whether it is a row of cells, and not a formula for one."""
    return bool(_ROW.fullmatch(figure.terms[0].text))


def _first_values(value: Any, count: int) -> tuple[Any, ...]:
    return tuple(value[:count].tolist()) if isinstance(value, np.ndarray) else (value,) * count


def each_period(figure: Formula, count: int = PERIODS) -> Any:
    """The values of a traced row, for its first `count` periods."""
    return later(_first_values, figure.value, count)


def whole_row(row: Formula, last: str = LAST_WHOLE_COLUMN) -> Formula:
    """A row's cells as one range."""
    count = {LAST_MONTH_COLUMN: MONTHS, LAST_WHOLE_COLUMN: PERIODS - 1, PART_COLUMN: PERIODS}[last]
    return Formula.of(_CELL.sub(rf"${FIRST_COLUMN}$\1:${last}$\1", row.text), each_period(row, count))


def _as_cells(figure: Formula, label: str, unit: Unit) -> Formula:
    cells: Any = figure if is_row(figure) else step(label, figure, unit)
    return cells  # type: ignore[no-any-return]


def _single(totals: Any) -> Any:
    return totals[0] if len(totals) == 1 else totals


def _added(values: tuple[Any, ...]) -> float:
    return math.fsum(values) if all(map(is_number, values)) else math.nan


def added_up(figure: Any, weights: Any = None, label: str = "", unit: Unit = Unit.MONEY) -> Any:
    """Over the whole life, or else times the weight of each period. `label` is for a row that a workbook may need."""
    if not is_over_periods(figure):
        return figure
    if not isinstance(figure, Formula):
        return _single(figure[:-1].sum(axis=0) if weights is None else np.einsum("ij,ij->j", figure, weights))
    figure = _as_cells(figure, label, unit) if _FUNCTION.search(figure.text) else figure
    if weights is not None:
        return call("SUMPRODUCT", _added, whole_row(figure * weights, PART_COLUMN))
    return total(whole_row(figure)) if is_row(figure) else call("SUMPRODUCT", _added, whole_row(figure))


def peak(row: Any) -> Any:
    """The largest figure of any whole period."""
    return most(whole_row(row)) if isinstance(row, Formula) else _single(row[:-1].max(axis=0))


def how_many(row: Any) -> Any:
    """The whole periods whose figure is above 0."""
    if not isinstance(row, Formula):
        return _single((row[:-1] > 0).sum(axis=0, dtype=float))
    return call("COUNTIF", lambda cells, _: sum(is_number(cell) and cell > 0 for cell in cells), whole_row(row), ">0")


def running_total(row: Any) -> Any:
    if not isinstance(row, Formula):
        # Down a table's periods, cumsum is many times as slow.
        return np.cumsum(row, axis=0) if np.size(row) == len(row) else np.array([*accumulate(row)])
    so_far = later(lambda cells: np.cumsum([cell if is_number(cell) else 0.0 for cell in cells]), each_period(row))
    from_first = _CELL.sub(rf"${FIRST_COLUMN}$\1:\g<0>", row.text)
    return Formula([Term(f"SUM({from_first})", so_far)])


def in_period(row: Any, number: Any) -> Any:
    """The figure of the period with this number, counting from 1."""
    if not is_over_periods(row):
        return row
    if isinstance(row, Formula):
        return index(whole_row(row, PART_COLUMN), number)
    places = np.clip(np.nan_to_num(number).astype(int), 1, len(row)) - 1
    if row.shape[1] == 1:
        return row[places, 0]
    return np.take_along_axis(row, np.broadcast_to(places, (1, row.shape[1])), 0)[0]


def _numbers_side_by_side(*rows: tuple[Any, ...]) -> list[tuple[float, ...]]:
    return [cells for cells in zip(*rows, strict=True) if all(map(is_number, cells))]


def added_between(row: Formula, keys: Formula, low: Formula, high: Formula) -> Formula:
    """SUMIFS: the whole periods whose key is at least `low` and at most `high`, for each case of those."""
    amounts, days = whole_row(row), whole_row(keys)
    pairs = later(_numbers_side_by_side, days.value, amounts.value)
    add = arithmetic(lambda held, first, last: math.fsum(amount for day, amount in held if first <= day <= last))
    return Formula(
        Term(
            f'SUMIFS({amounts.text},{days.text},">="&{first.text},{days.text},"<="&{last.text})',
            later(add, pairs, first.value, last.value),
        )
        for first, last in zip(low.terms, high.terms, strict=True)
    )
