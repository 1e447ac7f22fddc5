"""Sums and counts over a column: an array in Python, where NaN is a blank, and a range of cells in a workbook."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.display import Text, fixed, join
from chinchilla_xl.core.tracing.formula import SUM, Array, Formula, Term, Value, bracketed, cases, is_number, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, least, match, most, so_far, span, total

_ANY_NUMBER = ">-1E+99"


def column(figure: Any) -> Any:
    """The cases of a step, as a column."""
    return span(figure) if isinstance(figure, Formula) else np.asarray(figure, float)


def column_total(cells: Any) -> Any:
    return total(cells) if isinstance(cells, Formula) else np.nansum(cells)


def column_most(cells: Any) -> Any:
    return most(cells) if isinstance(cells, Formula) else np.nanmax(cells, initial=0)


@lru_cache(maxsize=64)
def _numbers(cells: tuple[Any, ...]) -> Array:
    return np.array([cell if is_number(cell) else math.nan for cell in cells], float)


def _between(keys: Array, low: Any, high: Any) -> Any:
    return (keys >= np.asarray(low)[..., None]) & (keys < np.asarray(high)[..., None])


def _total_between(keys: Array, low: Any, high: Any, amounts: Array) -> Any:
    return _between(keys, low, high) @ np.nan_to_num(amounts)


def _count_between(keys: Array, low: Any, high: Any, amounts: Array) -> Any:
    return _between(keys, low, high) @ np.isfinite(amounts).astype(float)


def _traced(compute: Callable[..., Any], text: str, keys: Formula, low: Any, high: Any, amounts: Formula) -> Formula:
    limits = list(cases(low, high))
    lows, highs = (_numbers(tuple(term.value for term in side)) for side in zip(*limits, strict=True))
    values = compute(_numbers(keys.value), lows, highs, _numbers(amounts.value)).tolist()
    tests = (f'{keys.text},">="&{bracketed(a, SUM)},{keys.text},"<"&{bracketed(b, SUM)}' for a, b in limits)
    return Formula(Term(text.format(test), value) for test, value in zip(tests, values, strict=True))


def total_between(keys: Any, low: Value, high: Value, amounts: Any) -> Any:
    """The amounts whose key is at least `low` and under `high`. Whole limits keep Excel's text form of them exact."""
    if isinstance(keys, Formula):
        return _traced(_total_between, f"SUMIFS({amounts.text},{{}})", keys, low, high, amounts)
    return _total_between(keys, low, high, amounts)


def count_between(keys: Any, low: Value, high: Value, amounts: Any) -> Any:
    """How many of those amounts are numbers."""
    if isinstance(keys, Formula):
        return _traced(_count_between, f'COUNTIFS({{}},{amounts.text},"{_ANY_NUMBER}")', keys, low, high, amounts)
    return _count_between(keys, low, high, amounts)


def place_between(keys: Any, low: Value, high: Value) -> Any:
    """Where the one key in that range stands, counting from 1. NaN if there is none."""
    if isinstance(keys, Formula):
        return if_error(match(total_between(keys, low, high, keys), keys), "")
    within = _between(np.append(keys, math.nan), low, high)
    return np.where(within.any(axis=-1), within.argmax(axis=-1) + 1, math.nan)


def at_place(cells: Any, place: Any) -> Any:
    """No number, if the cell is blank or there is no such place."""
    if isinstance(cells, Formula):
        return index(cells, place)
    return np.append(math.nan, cells)[np.nan_to_num(place).astype(int)]


class Lookup(NamedTuple):
    """Figures by key, which a workbook holds in two named columns."""

    name: str
    figures: Mapping[str, float]

    def of(self, key: Any) -> Any:
        """NaN for a key that is not there."""
        if isinstance(key, Formula):
            keys = Formula.of(f"{self.name}_keys", tuple(self.figures))
            return if_error(index(Formula.of(self.name, tuple(self.figures.values())), match(key, keys)), "")
        found = np.frompyfunc(self.figures.get, 2, 1)(key, math.nan)
        return np.asarray(found, float)[()]


def column_least(cells: Any) -> Any:
    return least(cells) if isinstance(cells, Formula) else np.nanmin(cells)


class Flagged:
    """The cases for which a condition holds, in their order."""

    def __init__(self, label: str, condition: Any) -> None:
        flags: Any = step(label, where(condition, 1.0, 0.0), Unit.FLAG)
        self.count = column_total(column(flags))
        self._ranks: Any = (
            step(f"{label}, so far", total(so_far(flags)), Unit.COUNT)
            if isinstance(flags, Formula)
            else np.cumsum(flags)
        )

    def pick(self, figure: Any, number: int = 1) -> Any:
        """Of that flagged case. `figure` is a step, or the same in every case."""
        if not isinstance(self._ranks, Formula):
            return case(figure, int(np.argmax(self._ranks == number)))
        if not isinstance(figure, Formula) or len(figure.terms) == 1:
            return figure
        return if_error(index(span(figure), match(number, span(self._ranks))), "")

    def listed(self, names: Any, most: int, first: int = 1) -> Text:
        """Such as A, B and 3 more."""
        parts = []
        for number in range(first, most + 1):
            joint = where(self.count == number, " and ", ", ") if number > first else ""
            parts.append(where(self.count >= number, join(joint, self.pick(names, number)), ""))
        return join(*parts, where(self.count > most, join(" and ", fixed(self.count - most), " more"), ""))
