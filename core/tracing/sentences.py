"""Sentences with figures in them, worded alike in Python, in a batch and in a cell."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.tracing.display import (
    Text,
    currency_sign,
    date_text,
    fill,
    fixed,
    hourly,
    join,
    money,
    month_text,
    percent,
    short,
    unit_cost,
)
from chinchilla_xl.core.tracing.formula import always
from chinchilla_xl.core.tracing.units import Unit

_THREE_FIGURES = (Unit.NUMBER, Unit.COEFFICIENT, Unit.PARAMS, Unit.TOKENS, Unit.TIMES, Unit.HOURS, Unit.MONEY)
_PRICES = (Unit.PRICE, Unit.TOKEN_PRICE, Unit.SEAT_PRICE, Unit.UNIT_COST)
# What the last of three figures is worth, by the digits after the first. T is the last suffix, so every trillion shows.
_LAST_PLACES = 10 ** np.arange(-2.0, 13)
# A list of every possible key may be this many times as long as the rows.
_SPARSE = 16


class Figure(NamedTuple):
    value: Any
    unit: Unit = Unit.NUMBER


def as_money(amount: Any) -> Figure:
    return Figure(amount, Unit.MONEY)


def in_words(value: Any, unit: Unit, sign: Text = "") -> Text:
    if unit in _THREE_FIGURES:
        return money(value, sign) if unit is Unit.MONEY else short(value)
    if unit in _PRICES:
        return hourly(value, sign) if unit is Unit.PRICE else unit_cost(value, sign)
    shows: dict[Unit, Callable[[Any], Text]] = {
        Unit.TEXT: join,
        Unit.DATE: date_text,
        Unit.MONTH: month_text,
        Unit.LOSS: partial(fixed, decimals=4),
        Unit.SHARE: percent,
        Unit.FINE_SHARE: partial(percent, decimals=1),
    }
    return shows.get(unit, fixed)(value)


def worded(template: str, figures: Sequence[Figure], sign: Text = "") -> Text:
    """`template` has a {} for each figure."""
    return fill(template, *(in_words(*figure, sign) for figure in figures)) if figures else template


class Texts(NamedTuple):
    """The texts of some rows, and which of them each row has."""

    texts: NDArray[np.object_]
    places: Any


@cache
def _wording(unit: Unit) -> Callable[[Any], Any]:
    return lru_cache(maxsize=2**14)(partial(in_words, unit=unit))


def _kinds(keys: Any) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each different key, a row that has it; and which of them each row has."""
    if keys.dtype.kind == "f" and len(keys) and np.ptp(keys) <= _SPARSE * len(keys) and always(np.floor(keys), keys):
        # Whole numbers can be ticked off on a list, which is ten times as quick as sorting them.
        ticks = (keys - keys.min()).astype(np.intp)
        is_ticked = np.zeros(ticks.max() + 1, bool)
        is_ticked[ticks] = True
        ticked = np.flatnonzero(is_ticked)
        numbers = np.empty(len(is_ticked), np.intp)
        numbers[ticked] = np.arange(len(ticked))
        kinds = numbers[ticks]
    else:
        kinds = np.unique(keys, return_inverse=True)[1]
    examples = np.zeros(kinds.max(initial=-1) + 1, np.intp)
    examples[kinds] = np.arange(len(kinds))
    return examples, kinds


def _as_shown(values: Any, unit: Unit) -> tuple[Any, Any]:
    """Each value as it is rounded, and a key that is the same just where that is."""
    if unit in _THREE_FIGURES:
        digits = np.log10(np.clip(np.abs(values), 1, 5e14)).astype(int)
        last_place = _LAST_PLACES[digits]
        units = np.floor(values / last_place + 0.5)
        return units * last_place, units * len(_LAST_PLACES) + digits
    if unit is Unit.SHARE:
        values = np.floor(values * 100 + 0.5) / 100
    elif unit in (Unit.COUNT, Unit.GPUS, Unit.DAYS, Unit.SPEED):
        values = np.floor(values + 0.5)
    return values, values


def _texts(word: Callable[[Any], Any], values: Any, picked: NDArray[np.bool_], unit: Unit = Unit.TEXT) -> Texts | str:
    if not np.ndim(values):
        return str(word(np.asarray(values).item())) if picked.any() else ""
    rows, places = np.flatnonzero(picked), np.zeros(picked.size, np.intp)
    shown, keys = _as_shown(np.broadcast_to(values, picked.shape).reshape(-1)[rows], unit)
    examples, places[rows] = _kinds(keys)
    return Texts(np.fromiter(map(word, shown[examples].tolist()), object, len(examples)), places)


def _parts(template: str, figures: Sequence[Figure], currency: Any, picked: NDArray[np.bool_]) -> list[Texts | str]:
    """Of a sentence, for the picked rows. Each different figure is put into words once."""
    first, *pieces = template.split("{}")
    parts: list[Texts | str] = [first]
    for (value, unit), piece in zip(figures, pieces, strict=True):
        signs = [_texts(currency_sign, currency, picked)] if unit in (Unit.MONEY, *_PRICES) else []
        word = _wording(Unit.NUMBER if unit in _THREE_FIGURES else unit)
        parts += [*signs, _texts(word, value, picked, unit), piece]
    return parts


def _joined(parts: Sequence[Texts | str], rows: NDArray[np.intp]) -> Texts:
    """The parts of these rows, end to end. If few sets of them are possible, each is joined once."""
    varying = [part for part in parts if isinstance(part, Texts)]
    kinds: Any = slice(None)
    if math.prod(len(part.texts) for part in varying) <= _SPARSE * len(rows):
        keys = np.zeros(len(rows))
        for texts, places in varying:
            keys = keys * len(texts) + places[rows]
        examples, kinds = _kinds(keys)
        rows = rows[examples]
    columns: list[Iterable[str]] = []
    fixed_words = ""
    for part in parts:
        if isinstance(part, str):
            fixed_words += part
        else:
            columns += [repeat(fixed_words), part.texts[part.places[rows]].tolist()]
            fixed_words = ""
    wholes = map("".join, zip(*columns, repeat(fixed_words), strict=False))
    return Texts(np.fromiter(wholes, object, len(rows)), kinds)


def each_worded(template: str, figures: Sequence[Figure], currency: Any, picked: NDArray[np.bool_]) -> Texts:
    """The sentences of the picked rows, and which of them each such row has."""
    return _joined(_parts(template, figures, currency, picked), np.flatnonzero(picked))


def paragraphs(sentences: Sequence[tuple[str, Sequence[Figure], NDArray[np.bool_]]], currency: Any, count: int) -> Any:
    """Each row's sentences, with spaces between. A sentence is its template, its figures and the rows that have it."""
    found = np.full(count, np.array("", object))
    if not sentences:
        return found
    parts = [_parts(template, figures, currency, picked) for template, figures, picked in sentences]
    has = np.array([picked for *_, picked in sentences])
    # Rows with the same sentences are joined together.
    order = np.lexsort(has)
    for rows in np.split(order, np.flatnonzero(np.diff(has.take(order, 1)).any(axis=0)) + 1):
        if spaced := [part for each in compress(parts, has[:, rows[0]]) for part in (" ", *each)]:
            texts, places = _joined(spaced[1:], rows)
            found[rows] = texts[places]
    return found
