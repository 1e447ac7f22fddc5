"""A sheet's cells, as its XML holds them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from chinchilla_xl.workbooks.parts import MAIN, WORKBOOK, Element, Package
from chinchilla_xl.workbooks.saved.formulas import Spot, filled, shape_of, spot_of

FORMULA, VALUE, TEXT = f"{MAIN}f", f"{MAIN}v", f"{MAIN}t"


@dataclass(eq=False)
class Cell:
    element: Element
    # None for a constant. A shared formula is spelt out.
    formula: str | None
    # What it shows. None if it is empty, or if its formula has no stored value.
    value: str | float | None

    @property
    def style(self) -> int:
        return int(self.element.get("s", 0))

    @property
    def is_filled(self) -> bool:
        return self.formula is not None or self.value not in (None, "")

    @cached_property
    def shape(self) -> str:
        """What stays the same when rows are inserted, sheets are renamed, or another program saves it."""
        if self.formula is not None:
            return "=" + shape_of(self.formula)
        return self.shown and f"'{self.shown}"

    @property
    def shown(self) -> str:
        return f"{self.value:.10g}" if isinstance(self.value, float) else " ".join((self.value or "").split())


def _text(holder: Element) -> str:
    return "".join(each.text or "" for each in holder.iter(TEXT) if each.getparent().tag != f"{MAIN}rPh")


def shared_strings(package: Package) -> list[str]:
    tables = map(package.xml, package.related(WORKBOOK, "sharedStrings"))
    return [_text(each) for table in tables for each in table.iter(f"{MAIN}si")]


def read_cells(sheet: Element, strings: Sequence[str] = ()) -> dict[Spot, Cell]:
    """Row by row, from the left."""
    cells: dict[Spot, Cell] = {}
    masters: dict[str, tuple[str, Spot]] = {}
    row = 0
    for line in sheet.iterfind(f"{MAIN}sheetData/{MAIN}row"):
        row, column = int(line.get("r", row + 1)), 0
        for element in line.iterfind(f"{MAIN}c"):
            column = spot_of(element.get("r"))[1] if element.get("r") else column + 1
            formula, kind = None, element.get("t", "n")
            value: str | float | None = None
            for each in element:
                if each.tag == FORMULA:
                    formula = each.text or ""
                    if each.get("t") == "shared" and formula:
                        masters[each.get("si")] = formula, (row, column)
                    elif each.get("t") == "shared" and each.get("si") in masters:
                        text, (top, left) = masters[each.get("si")]
                        formula = filled(text, row - top, column - left)
                elif each.tag == f"{MAIN}is":
                    value = _text(each)
                elif each.tag == VALUE and (each.text or kind == "str"):
                    stored = each.text or ""
                    value = float(stored) if kind == "n" else strings[int(stored)] if kind == "s" else stored
            cells[row, column] = Cell(element, formula, value)
    return cells
