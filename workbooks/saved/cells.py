"""A sheet's cells, as its XML holds them."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_uppercase, digits

from openpyxl.utils import column_index_from_string

from chinchilla_xl.workbooks.parts import MAIN, WORKBOOK, Element, Package
from chinchilla_xl.workbooks.saved.formulas import Spot, filled, shape_of

FORMULA, VALUE, TEXT = f"{MAIN}f", f"{MAIN}v", f"{MAIN}t"
_HERE = 0, 0
_WITHOUT_CAPITALS = str.maketrans("", "", ascii_uppercase)


class Cell:
    """Most of a plan's formulas are copies of another, and are spelt out only when they are wanted."""

    __slots__ = ("element", "is_filled", "offset", "original", "value")

    def __init__(self, element: Element, original: str | None, offset: Spot, value: str | float | None) -> None:
        self.element = element
        # The formula of which it is a copy, and how far down and across that was copied. None for a constant.
        self.original, self.offset = original, offset
        # What it shows. None if it is empty, or if its formula has no stored value.
        self.value = value
        self.is_filled = original is not None or value not in (None, "")

    @property
    def formula(self) -> str | None:
        return filled(self.original, *self.offset) if self.original and self.offset != _HERE else self.original

    @property
    def style(self) -> int:
        return int(self.element.get("s", 0))

    @property
    def shape(self) -> str:
        """What stays the same when rows are inserted, sheets are renamed, or another program saves it."""
        if self.original is not None:
            return "=" + shape_of(self.original)
        return (shown := self.shown) and f"'{shown}"

    @property
    def shown(self) -> str:
        return f"{self.value:.10g}" if isinstance(self.value, float) else " ".join((self.value or "").split())


def _text(holder: Element) -> str:
    return "".join(each.text or "" for each in holder.iter(TEXT) if each.getparent().tag != f"{MAIN}rPh")


def shared_strings(package: Package) -> list[str]:
    tables = map(package.xml, package.related(WORKBOOK, "sharedStrings"))
    return [_text(each) for table in tables for each in table.iter(f"{MAIN}si")]


def _copy_of(text: str, left: Cell | None) -> tuple[str, Spot]:
    """LibreOffice spells out a formula that is copied across."""
    if left and left.original:
        down, across = left.offset
        may_be = across or left.original.translate(_WITHOUT_CAPITALS) == text.translate(_WITHOUT_CAPITALS)
        if may_be and filled(left.original, down, across + 1) == text:
            return left.original, (down, across + 1)
    return text, _HERE


def read_cells(sheet: Element, strings: Sequence[str] = ()) -> dict[Spot, Cell]:
    """Row by row, from the left."""
    cells: dict[Spot, Cell] = {}
    masters: dict[str, tuple[str, int, int]] = {}
    row, cell_tag, inline_tag = 0, f"{MAIN}c", f"{MAIN}is"
    for line in sheet.iterfind(f"{MAIN}sheetData/{MAIN}row"):
        row, column = int(line.get("r", row + 1)), 0
        for element in line.iterchildren(cell_tag):
            address = element.get("r")
            column = column_index_from_string(address.rstrip(digits)) if address else column + 1
            original, offset = None, _HERE
            value: str | float | None = None
            for each in element:
                tag, text = each.tag, each.text or ""
                if tag == VALUE:
                    if (kind := element.get("t", "n")) == "str" or text:
                        value = float(text) if kind == "n" else strings[int(text)] if kind == "s" else text
                elif tag == FORMULA and text:
                    original, offset = _copy_of(text, cells.get((row, column - 1)))
                    if number := each.get("si"):
                        masters[number] = original, row - offset[0], column - offset[1]
                elif tag == FORMULA:
                    original, top, left = masters.get(each.get("si")) or ("", row, column)
                    offset = row - top, column - left
                elif tag == inline_tag:
                    value = _text(each)
            cells[row, column] = Cell(element, original, offset, value)
    return cells
