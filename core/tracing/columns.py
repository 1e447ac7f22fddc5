"""Sums and counts over a column: an array in Python, where NaN is a blank, and a range of cells in a workbook."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.display import Text, fixed, join
from chinchilla_xl.core.tracing.formula import (
    SUM,
    Array,
    Formula,
    Term,
    Value,
    bracketed,
    cases,
    is_number,
    literal,
    terms_of,
    where,
)
from chinchilla_xl.core.tracing.later import later
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, least, match, most, so_far, span, total

_ANY_NUMBER = ">-1E+99"
ANY_TEXT, BELOW_ZERO = "?*", "<0"
# A column, and what a row must have in it to count: those words, their start and *, ANY_TEXT, or BELOW_ZERO.
Test: TypeAlias = tuple[Any, str]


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


def _reads(cells: Any, wanted: str) -> Any:
    """As Excel matches a criterion: whatever the case."""
    if wanted == BELOW_ZERO:
        return _numbers(tuple(cells)) < 0
    texts = (cell.lower() if isinstance(cell, str) else "" for cell in cells)
    return np.array([fnmatchcase(text, wanted.lower()) for text in texts], bool)


def _limit(value: Any) -> Array:
    """One number, or one for each period."""
    is_row = isinstance(value, np.ndarray)
    numbers = _numbers(tuple(value.tolist()) if is_row else (value,))
    return numbers if is_row else numbers[0]


def _weighed(keys: tuple[Any, ...], low: Any, high: Any, weights: Array) -> Any:
    value = _between(_numbers(keys), _limit(low), _limit(high)) @ weights
    return value if value.ndim else float(value)


def _added_between(
    text: str, weigh: Callable[[Array], Array], keys: Any, low: Any, high: Any, amounts: Any, tests: Sequence[Test]
) -> Any:
    """`text` is the formula, with {} for its criteria, and `weigh` gives what each amount adds."""
    is_traced = isinstance(keys, Formula)
    weights = later(weigh, later(_numbers, amounts.value) if is_traced else amounts)
    for cells, wanted in tests:
        weights = later(np.multiply, weights, later(_reads, cells.value if is_traced else cells, wanted))
    if not is_traced:
        return _between(keys, low, high) @ weights
    more = "".join(f",{cells.text},{literal(wanted).text}" for cells, wanted in tests)
    terms = []
    for first, last in cases(low, high):
        criteria = f'{keys.text},">="&{bracketed(first, SUM)},{keys.text},"<"&{bracketed(last, SUM)}{more}'
        terms.append(Term(text.format(criteria), later(_weighed, keys.value, first.value, last.value, weights)))
    return Formula(terms)


def total_between(keys: Any, low: Value, high: Value, amounts: Any, *tests: Test) -> Any:
    """The amounts whose key is at least `low` and under `high`. Whole limits keep Excel's text form of them exact."""
    text = f"SUMIFS({amounts.text},{{}})" if isinstance(keys, Formula) else ""
    return _added_between(text, np.nan_to_num, keys, low, high, amounts, tests)


def count_between(keys: Any, low: Value, high: Value, amounts: Any, *tests: Test) -> Any:
    """How many of those amounts are numbers."""
    text = f'COUNTIFS({{}},{amounts.text},"{_ANY_NUMBER}")' if isinstance(keys, Formula) else ""
    return _added_between(text, lambda numbers: np.isfinite(numbers).astype(float), keys, low, high, amounts, tests)


def at_place(cells: Any, place: Any) -> Any:
    """No number, if the cell is blank or there is no such place."""
    if isinstance(cells, Formula):
        return index(cells, place)
    return np.append(math.nan, cells)[np.nan_to_num(place).astype(int)]


def last_unlike(columns: Sequence[tuple[Any, Value]], margin: float) -> Any:
    """The place of the last row in which some column is more than `margin` from the figure beside it, or 0.

    A row counts only if its first column has a number.
    """

    def last_place(*held: tuple[Array, Any]) -> float:
        differs = np.any([~(np.abs(cells - now) <= margin) for cells, now in held], axis=0) & np.isfinite(held[0][0])
        return float(np.flatnonzero(differs).max(initial=-1) + 1)

    def as_numbers(cells: tuple[Any, ...], now: Any) -> tuple[Array, Array]:
        return _numbers(cells), _limit(now)

    if not isinstance(columns[0][0], Formula):
        return last_place(*columns)
    place = later(last_place, *(later(as_numbers, cells.value, terms_of(now)[0].value) for cells, now in columns))
    first, tests = columns[0][0].text, []
    for cells, now in columns:
        figure = bracketed(terms_of(now)[0], SUM)
        tests.append(f"({cells.text}<{figure}-{margin})+({cells.text}>{figure}+{margin})")
    places = f"(ROW({first})-MIN(ROW({first}))+1)"
    return Formula.of(f"SUMPRODUCT(MAX(ISNUMBER({first})*({'+'.join(tests)}>0)*{places}))", place)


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
