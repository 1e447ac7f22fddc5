"""A sheet's cells as the saved file holds them. A formula has its value beside it, for Protected View and pandas."""

from __future__ import annotations

import math
import operator
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from openpyxl.utils import get_column_letter

from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.workbooks.layout.saved_xml import storable

LETTERS = ("", *map(get_column_letter, range(1, 2000)))
_OPENINGS = [f'<c r="{letters}' for letters in LETTERS]
_LEAST_HEIGHT = 15


def escaped(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def constant_xml(style: int, value: Any, place: str = "") -> str:
    """Text stays text, even if it starts with "=". `place` is the address, which a full row can do without."""
    if value is None or value == "":
        return f'<c{place} s="{style}"/>'
    if isinstance(value, str):
        return (
            f'<c{place} s="{style}" t="inlineStr"><is><t xml:space="preserve">{escaped(storable(value))}</t></is></c>'
        )
    value = serial(value) if isinstance(value, date) else value
    return f'<c{place} s="{style}"><v>{repr(value).removesuffix(".0")}</v></c>'


def _stored(value: Any) -> tuple[str, str]:
    """A formula's value: its kind, and its text."""
    if isinstance(value, str):
        return "str", value and escaped(storable(value))
    if isinstance(value, bool):
        return "b", str(int(value))
    return ("n", repr(float(value))) if math.isfinite(value) else ("e", "#NUM!")


class Grid:
    def __init__(self) -> None:
        self._rows: dict[int, dict[int, str]] = defaultdict(dict)
        # Those that are set, and for other rows those that each text in them needs.
        self.heights: dict[int, float] = {}
        self.needs: dict[int, dict[tuple[int, int], float]] = defaultdict(dict)
        self._outline: dict[int, str] = {}
        # The cells that a row's formula is copied to: the first and the last column, and their XML.
        self._copies: dict[int, tuple[int, int, str | bytes]] = {}
        # The number by which each such row's copies know its formula.
        self._numbers: dict[int, int] = {}
        # Rows too many to keep: their count, and their XML a piece at a time. They follow the others.
        self.tail: tuple[int, Iterable[str]] = (0, ())

    def constant(self, row: int, column: int, style: int, value: Any) -> None:
        self._rows[row][column] = constant_xml(style, value, f' r="{LETTERS[column]}{row}"')

    def formula(self, row: int, column: int, style: int, text: str, value: Any, spills_over: str = "") -> Any:
        """Returns its value. A formula that gives an empty cell gives zero."""
        value = 0.0 if value is None else value
        kind, stored = _stored(value)
        opening = f' cm="1"><f t="array" ref="{spills_over}">' if spills_over else "><f>"
        content = f"{opening}{escaped(text)}</f><v>{stored}</v>"
        self._rows[row][column] = f'<c r="{LETTERS[column]}{row}" s="{style}" t="{kind}"{content}</c>'
        return value

    def copied_across(self, row: int, first: int, style: int, text: str, values: Sequence[Any]) -> None:
        """One formula, as its first cell has it. The file holds it once, as Excel itself would."""
        number, last = self._numbers.setdefault(row, len(self._numbers)), first + len(values) - 1
        formula = f'<f t="shared" ref="{LETTERS[first]}{row}:{LETTERS[last]}{row}" si="{number}">{escaped(text)}</f>'
        kind, stored = _stored(values[0])
        self._rows[row][first] = f'<c r="{LETTERS[first]}{row}" s="{style}" t="{kind}">{formula}<v>{stored}</v></c>'
        # Most rows have few different values, and this is all of a cell but its column.
        rests = {}
        for value in set(values):
            kind, stored = _stored(value)
            rests[value] = f'{row}" s="{style}" t="{kind}"><f t="shared" si="{number}"/><v>{stored}</v></c>'
        cells = map(operator.add, _OPENINGS[first + 1 : last + 1], map(rests.__getitem__, values[1:]))
        self._copies[row] = first + 1, last, "".join(cells)

    def pack(self, row: int) -> None:
        """Keep the row's copies compressed. A portfolio has a million."""
        first, last, cells = self._copies[row]
        self._copies[row] = first, last, zlib.compress(str(cells).encode(), 1)

    def group(self, rows: range, is_open: bool) -> None:
        """They fold away under the row above."""
        self._outline |= dict.fromkeys(rows, ' outlineLevel="1"' if is_open else ' hidden="1" outlineLevel="1"')

    def text(self) -> str:
        """All the cells' XML, in no order, but for the copies of formulas."""
        return "".join([cell for cells in self._rows.values() for cell in cells.values()])

    def within(self, xml: str, in_full: bool = True) -> Iterator[str]:
        """The XML of an empty sheet, with these cells put in. Only `in_full` has the copies and the tail."""
        head, foot = re.split(r"<sheetData\s*/>|<sheetData>.*</sheetData>", xml)
        heights = {row: max(_LEAST_HEIGHT, *needs.values()) for row, needs in self.needs.items()} | self.heights
        rows = sorted(self._rows.keys() | heights.keys())
        if self._outline:
            head = head.replace("<sheetFormatPr ", '<sheetFormatPr outlineLevelRow="1" ')
        width = max(*map(max, self._rows.values()), *(last for _, last, _ in self._copies.values()), 1)
        corner = f"{get_column_letter(width)}{rows[-1] + self.tail[0]}"
        yield re.sub(r'<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"', head) + "<sheetData>"
        yield from (self._row(row, heights.get(row), in_full) for row in rows)
        yield from self.tail[1] if in_full else ()
        yield "</sheetData>" + foot

    def _row(self, row: int, points: float | None, in_full: bool) -> str:
        cells = self._rows.get(row, {})
        if in_full and row in self._copies:
            first, _, copies = self._copies[row]
            cells = cells | {first: copies if isinstance(copies, str) else zlib.decompress(copies).decode()}
        height = f' ht="{points:g}" customHeight="1"' if points else ""
        outline = self._outline.get(row, "")
        return f'<row r="{row}"{height}{outline}>{"".join([cells[column] for column in sorted(cells)])}</row>'
