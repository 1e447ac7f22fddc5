"""Sentences with figures in them, worded alike in Python, in a batch and in a cell."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import repeat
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
from chinchilla_xl.core.tracing.units import Unit

_THREE_FIGURES = (Unit.NUMBER, Unit.COEFFICIENT, Unit.PARAMS, Unit.TOKENS, Unit.TIMES, Unit.HOURS, Unit.MONEY)
# Past this, a number for each combination of texts could overflow.
_MOST_KINDS = 2**40


class Figure(NamedTuple):
    value: Any
    unit: Unit = Unit.NUMBER


def as_money(amount: Any) -> Figure:
    return Figure(amount, Unit.MONEY)


def in_words(value: Any, unit: Unit, sign: Text = "") -> Text:
    if unit in _THREE_FIGURES:
        return money(value, sign) if unit is Unit.MONEY else short(value)
    if unit in (Unit.PRICE, Unit.TOKEN_PRICE, Unit.SEAT_PRICE, Unit.UNIT_COST):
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
    """The different texts of some rows, and which of them each row has."""

    texts: list[str]
    places: NDArray[np.intp]


@cache
def _wording(unit: Unit) -> Callable[[Any], Any]:
    return lru_cache(maxsize=2**14)(partial(in_words, unit=unit))


def _texts(word: Callable[[Any], Any], values: Any, picked: NDArray[np.bool_], unit: Unit = Unit.TEXT) -> Texts | str:
    if not np.ndim(values):
        return str(word(np.asarray(values).item())) if picked.any() else ""
    different, places = np.unique(_as_shown(np.broadcast_to(values, picked.shape)[picked], unit), return_inverse=True)
    return Texts(list(map(word, different.tolist())), places)


def _kinds(columns: Sequence[Texts], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each different set of texts, a row that has it; and which set each row has."""
    kinds, most = np.zeros(count, np.intp), 1
    for texts, places in columns:
        if most > _MOST_KINDS:
            kinds, most = np.unique(kinds, return_inverse=True)[1], count
        kinds, most = kinds * len(texts) + places, most * len(texts)
    kinds = np.unique(kinds, return_inverse=True)[1] if columns[1:] else kinds
    examples = np.zeros(kinds.max(initial=-1) + 1, np.intp)
    examples[kinds] = np.arange(count)
    return examples, kinds


def joined(parts: Sequence[Texts | str], count: int) -> Texts:
    """Each row's parts end to end. Each different set of them is joined once."""
    examples, kinds = _kinds([part for part in parts if isinstance(part, Texts)], count)
    columns = [
        repeat(part) if isinstance(part, str) else np.fromiter(part.texts, object)[part.places[examples]].tolist()
        for part in parts
    ]
    return Texts(list(map("".join, zip(repeat("", len(examples)), *columns, strict=False))), kinds)


def each_worded(template: str, figures: Sequence[Figure], currency: Any, picked: NDArray[np.bool_]) -> Texts:
    """The different sentences of the picked rows, each worded once, and which of them each such row has."""
    first, *pieces = template.split("{}")
    parts: list[Texts | str] = [first]
    for (value, unit), piece in zip(figures, pieces, strict=True):
        signs = [_texts(currency_sign, currency, picked)] if unit is Unit.MONEY else []
        parts += [*signs, _texts(_wording(unit), value, picked, unit), piece]
    return joined(parts, int(np.count_nonzero(picked)))


def _as_shown(values: Any, unit: Unit) -> Any:
    if unit in _THREE_FIGURES:
        # T is the last suffix, so every trillion shows.
        last_place = 10 ** np.floor(np.log10(np.clip(np.abs(values), 1, 5e14)) - 2)
        return np.asarray(np.floor(values / last_place + 0.5) * last_place)
    if unit is Unit.SHARE:
        return np.floor(values * 100 + 0.5) / 100
    return np.floor(values + 0.5) if unit in (Unit.COUNT, Unit.GPUS, Unit.DAYS, Unit.SPEED) else values
