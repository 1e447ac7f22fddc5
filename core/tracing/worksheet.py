"""References to cells, and the worksheet functions that have no NumPy twin, each with the value that it gives now.

All are in Excel 2016 and LibreOffice, and none is volatile.
"""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import getitem
from typing import Any

from chinchilla_xl.core.tracing.formula import (
    ATOM,
    Constant,
    Formula,
    Term,
    call,
    is_number,
    literal,
    quick_term,
)
from chinchilla_xl.core.tracing.later import later

_REFERENCE = re.compile(r"\w+!\$?[A-Z]+\$?\d+|[a-z]\w*")
_ADDRESS = re.compile(r"(.*!)\$?([A-Z]+)\$?(\d+)")


def live(constant: Constant) -> Formula:
    """The constant's cell, for a formula that holds nothing else that is traced."""
    return Formula([literal(constant)])


def _parts(term: Term) -> tuple[str, ...]:
    address = _ADDRESS.fullmatch(term.text)
    assert address, f"{term.text} is not a cell"
    return address.groups()


def _anchored(term: Term) -> str:
    sheet, column, row = _parts(term)
    return f"{sheet}${column}${row}"


def anchored(cells: Formula) -> Formula:
    """The same cells, as references that stay put when a formula is copied."""
    return Formula([quick_term((_anchored(term), term.value, ATOM)) for term in cells.terms])


def _together(*values: Any) -> tuple[Any, ...]:
    return values


def values_in(cells: Formula) -> Any:
    """As a range holds them."""
    return later(_together, *[term.value for term in cells.terms])


def span(cells: Formula) -> Formula:
    """Adjoining cells as one range."""
    _, column, row = _parts(cells.terms[-1])
    return Formula.of(f"{_anchored(cells.terms[0])}:${column}${row}", values_in(cells))


def local_range(cells: Formula) -> str:
    """Such as C5:C9."""
    return ":".join(dict.fromkeys("".join(_parts(term)[1:]) for term in (cells.terms[0], cells.terms[-1])))


def so_far(cells: Formula) -> Formula:
    """For each cell, the range from the first to it."""
    first, values = _anchored(cells.terms[0]), values_in(cells)
    return Formula(
        Term(f"{first}:{''.join(_parts(term)[1:])}", later(getitem, values, slice(count)))
        for count, term in enumerate(cells.terms, 1)
    )


def _held(ranges: Iterable[Any]) -> list[Any]:
    return [value for cells in ranges for value in (cells if isinstance(cells, tuple) else (cells,))]


def _over_numbers(name: str, compute: Callable[[list[float]], float]) -> Callable[..., Formula]:
    def evaluate(*ranges: Any) -> float:
        numbers = [value for value in _held(ranges) if isinstance(value, (int, float)) and type(value) is not bool]
        if name == "COUNT":
            return compute(list(filter(is_number, numbers)))
        return math.nan if any(map(math.isnan, numbers)) else compute(numbers or [0.0])

    return lambda *ranges: call(name, evaluate, *ranges)


total = _over_numbers("SUM", math.fsum)
count = _over_numbers("COUNT", len)
least = _over_numbers("MIN", min)
most = _over_numbers("MAX", max)
median = _over_numbers("MEDIAN", statistics.median)


def filled(*ranges: Any) -> Formula:
    return call("COUNTA", lambda *cells: sum(value is not None for value in _held(cells)), *ranges)


def _equal(a: Any, b: Any) -> bool:
    return bool(a.lower() == b.lower() if isinstance(a, str) and isinstance(b, str) else a == b and a is not None)


def match(wanted: Any, within: Formula) -> Formula:
    def find(value: Any, values: Iterable[Any], _: float) -> float:
        return next((place for place, held in enumerate(values, 1) if _equal(held, value)), math.nan)

    return call("MATCH", find, wanted, within, 0)


def index(within: Formula, place: Any) -> Formula:
    return call("INDEX", lambda values, at: values[int(at) - 1] if is_number(at) else math.nan, within, place)


def count_equal(within: Formula, wanted: Any) -> Formula:
    return call("COUNTIF", lambda values, value: sum(_equal(held, value) for held in values), within, wanted)


def ranks(cells: Formula) -> Formula:
    """1 for the largest. Ties go in their order, so that every rank is used."""
    place = call("RANK", lambda value, values: 1 + sum(held > value for held in values), cells, span(cells))
    ranked: Formula = place + count_equal(so_far(cells), cells) - 1
    return ranked


def if_error(value: Any, instead: Any) -> Formula:
    return call("IFERROR", lambda held, other: other if held != held else held, value, instead)


def is_formula(cell: Formula, now: bool) -> Formula:
    return call("_xlfn.ISFORMULA", lambda _: now, cell)


def formula_text(cell: Formula) -> Formula:
    """Empty for a constant, which is all that we write in a cell to type in."""
    return if_error(call("_xlfn.FORMULATEXT", lambda _: math.nan, cell), "")


def contains(text: Any, part: str) -> Any:
    if isinstance(text, Formula):
        return call("ISNUMBER", is_number, text_function("FIND", lambda wanted, held: held.index(wanted))(part, text))
    return part in text


def is_reference(term: Term) -> bool:
    return term.binding == ATOM and bool(_REFERENCE.fullmatch(term.text))


def cell_of(block: Formula, row: Any, column: Any) -> Formula:
    """`block` is a range whose value is its rows."""

    def find(rows: Any, down: Any, across: Any) -> Any:
        return rows[int(down) - 1][int(across) - 1] if is_number(down) and is_number(across) else math.nan

    return call("INDEX", find, block, row, column)


def block(rows: Sequence[Formula]) -> Formula:
    """Adjoining rows as one range."""
    corners = Formula([rows[0].terms[0], rows[-1].terms[-1]])
    first, last = (int(_parts(term)[2]) for term in corners.terms)
    assert last - first + 1 == len(rows), "the rows do not adjoin"
    return Formula.of(span(corners).text, later(_together, *map(values_in, rows)))


def text_function(name: str, compute: Callable[..., Any]) -> Callable[..., Formula]:
    def evaluate(*values: Any) -> Any:
        try:
            return compute(*("" if value is None else value for value in values))
        except (AttributeError, TypeError, ValueError):
            return math.nan

    return partial(call, name, evaluate)


substitute = text_function("SUBSTITUTE", str.replace)
LINE_BREAK = Formula.of("CHAR(10)", "\n")
