"""Figures with a value for each request: an array in Python, and in a workbook one formula, copied across a row."""

from __future__ import annotations

import math
from functools import cache
from string import ascii_uppercase
from typing import Any

import numpy as np

from chinchilla_xl.core.tracing.columns import Flagged, column
from chinchilla_xl.core.tracing.formula import COLUMN, Formula, Term, call, is_number, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import total

# The first request's, after a label and a unit.
FIRST_COLUMN = 3


@cache
def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + ascii_uppercase[(number - 1) % 26] if number else ""


def is_across(figure: Any) -> bool:
    return isinstance(figure, Formula) and isinstance(figure.terms[0].value, np.ndarray)


def one_by_one(row: Any) -> Any:
    """A step's cells as cases, such as a table shows."""
    if not is_across(row):
        return row
    sheet, number = row.text.split(COLUMN + "$")
    cells = enumerate(row.value.tolist(), FIRST_COLUMN)
    return Formula(Term(f"{sheet}{_letters(place)}{number}", value) for place, value in cells)


def whole(row: Any) -> Any:
    """A step's cells as one range."""
    if not is_across(row):
        return column(row)
    sheet, number = row.text.split(COLUMN + "$")
    first, last = _letters(FIRST_COLUMN), _letters(FIRST_COLUMN + len(row.value) - 1)
    return Formula.of(f"{sheet}${first}${number}:${last}${number}", tuple(row.value.tolist()))


def for_each(label: str, figure: Any, unit: Unit, in_use: Any) -> Any:
    """A step with a value for each request, though it may be the same for all. A spare row has 0."""
    return step(label, where(in_use, figure, 0.0), unit)


def flagged(label: str, condition: Any) -> Flagged:
    """The requests for which it holds."""
    return Flagged(f"{label}, one by one", one_by_one(step(label, where(condition, 1.0, 0.0), Unit.FLAG)) == 1)


def _products(first: tuple[Any, ...], second: tuple[Any, ...]) -> float:
    if any(value != value for value in first + second):
        return math.nan
    return math.fsum(a * b for a, b in zip(first, second, strict=True) if is_number(a) and is_number(b))


def in_all(row: Any, weights: Any = None) -> Any:
    """The total of a step over its requests or its cases, or of its products with another."""
    if not isinstance(row, Formula):
        return np.nansum(row if weights is None else row * weights)
    return total(whole(row)) if weights is None else call("SUMPRODUCT", _products, whole(row), whole(weights))
