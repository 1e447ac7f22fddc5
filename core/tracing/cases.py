"""Several cases of one figure, such as each risk or each month: an array in Python, and a Formula in a workbook."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from chinchilla_xl.core.tracing.formula import Formula, Value, arithmetic, call, has_formula, terms_of, where

_Record = TypeVar("_Record")


# Picking out rows is worth its cost if it spares this share of a table, and this many rows.
_SHARE_SPARED, _ROWS_SPARED = 0.2, 200
# Less money than this is rounding error.
HALF_CENT = 0.005


def stack(*items: Any) -> Any:
    """The items as the cases of one figure, in order."""
    if has_formula(*items):
        return Formula([term for item in items for term in terms_of(item)])
    return np.hstack([np.asarray(item, object if isinstance(item, str) else None) for item in items])


def case(figure: Any, place: Any) -> Any:
    """One case or several, of a figure or of a record of them. What is the same in every case stays as it is."""
    if isinstance(figure, Formula):
        return figure[place] if len(figure.terms) > 1 else figure
    if hasattr(figure, "_fields"):
        return each_field(partial(case, place=place), figure)
    if hasattr(figure, "row"):
        return figure.row(place)
    if type(figure) is tuple:
        return tuple(case(each, place) for each in figure)
    if isinstance(figure, np.ndarray) and figure.ndim == 2:
        # A figure over periods has a column for each case.
        return figure if figure.shape[1] == 1 else figure[:, place].reshape(len(figure), -1)
    return figure[place] if isinstance(figure, np.ndarray) and figure.ndim else figure


def is_worth_picking(needed: Any) -> bool:
    """Whether this is a table in which enough rows do not need some work."""
    if not isinstance(needed, np.ndarray):
        return False
    return bool(needed.size - np.count_nonzero(needed) >= max(needed.size * _SHARE_SPARED, _ROWS_SPARED))


def for_some(needed: Any, compute: Callable[..., _Record], others: _Record, *records: Any) -> _Record:
    """`compute` of the records. The rows of a table that do not need it may be spared the work, and keep `others`."""
    if not is_worth_picking(needed):
        return compute(*records)
    if not len(rows := np.flatnonzero(needed)):
        return others

    def merged(other: Any, found: Any) -> Any:
        field = np.full(needed.shape, other, float)
        field[rows] = found
        return field

    return each_field(merged, others, compute(*(case(record, rows) for record in records)))


def each_field(change: Callable[..., Any], *records: _Record) -> _Record:
    """A named tuple like these, with `change` applied to their fields side by side."""
    rows: Any = records
    changed: _Record = rows[0]._make(map(change, *rows))
    return changed


def either(condition: Any, yes: _Record, no: _Record) -> _Record:
    """`where`, for named tuples."""
    if isinstance(condition, (bool, np.bool_)):
        return yes if condition else no
    return each_field(partial(where, condition), yes, no)


def _over_all(name: str, compute: Callable[..., float], ufunc: np.ufunc) -> Callable[..., Any]:
    in_cells = arithmetic(compute, lambda *rows: reduce(ufunc, rows))

    def function(*figures: Any) -> Any:
        if has_formula(*figures):
            return call(name, in_cells, *figures)
        # NumPy takes a microsecond even on single numbers.
        if all(isinstance(figure, float | int) and figure == figure for figure in figures):
            return np.float64(compute(*figures))
        return reduce(ufunc, figures)

    return function


# Of several figures, case by case.
smallest = _over_all("MIN", min, np.minimum)
largest = _over_all("MAX", max, np.maximum)


def clipped(value: Value, low: Value, high: Value) -> Value:
    within: Value = largest(smallest(value, high), low)
    return within


def to_cents(amount: Any) -> Any:
    """So that a difference which should be nothing is nothing."""
    if isinstance(amount, Formula):
        return call("ROUND", arithmetic(lambda value, _: round(value, 2) + 0.0), amount, 2)
    return np.round(amount, 2) + 0.0
