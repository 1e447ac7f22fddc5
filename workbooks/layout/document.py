"""What the sheets of a workbook share: its names, its cell styles and its currency."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.workbook.defined_name import DefinedName

from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY
from chinchilla_xl.core.tracing.display import Text, currency_sign, fill
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.core.tracing.later import Calculation
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, span
from chinchilla_xl.workbooks.layout.saved_xml import storable
from chinchilla_xl.workbooks.layout.styles import ROLES
from chinchilla_xl.workbooks.openpyxl_private import styled_like


class Entry(NamedTuple):
    sheet: str
    row: int
    column: int
    style: int
    value: Any


class Document:
    def __init__(self, title: str) -> None:
        self.workbook = Workbook()
        self._scratch = self.workbook.worksheets[0]
        self.workbook.remove(self._scratch)
        self.workbook.properties.creator = "chinchilla-xl"
        self.set_title(title)
        self.workbook.calculation.fullCalcOnLoad = True
        # Shown as the unit of money.
        self.currency: Text = CATALOGUE_CURRENCY
        self.sign: Text = currency_sign(self.currency)
        self.spills = False
        # Whether the file holds a record of its layout, as one that may be read back does.
        self.is_recorded = False
        # The cells to type in, by a key that holds from one format to the next.
        self.entries: dict[str, Entry] = {}
        # What waits for the entries that may be typed again. Most workbooks have none.
        self.calculation = Calculation({})
        self._unit_names: dict[tuple[Unit, int], Text] = {}
        self._roles: dict[str, Any] = {}
        self._styles: dict[tuple[str, Unit], int] = {}

    def set_title(self, title: str) -> None:
        self.workbook.properties.title = storable(title)

    def define(self, name: str, cells: Formula) -> Formula:
        """Name a cell, or adjoining cells, and return the name for formulas to use."""
        assert name not in self.workbook.defined_names, f"{name} is taken"
        target = anchored(cells) if len(cells.terms) == 1 else span(cells)
        self.workbook.defined_names[name] = DefinedName(name, attr_text=target.text)
        return Formula.of(name, target.value)

    def unit_name(self, unit: Unit) -> Text:
        if "{}" not in unit.label:
            return unit.label
        if (key := (unit, id(self.currency))) not in self._unit_names:
            self._unit_names[key] = fill(unit.label, self.currency)
        return self._unit_names[key]

    def style(self, role: str, unit: Unit) -> int:
        """Its number in the saved file. openpyxl is slow to make a style, so each is made once."""
        if (role, unit) not in self._styles:
            if role not in self._roles:
                self._roles[role] = Cell(self._scratch, 1, 1)
                for part, setting in ROLES[role].items():
                    setattr(self._roles[role], part, setting)
            cell = styled_like(self._roles[role])
            cell.number_format = unit.typed_format if role.startswith("input") else unit.number_format
            self._styles[role, unit] = cell.style_id
        return self._styles[role, unit]

    def styles_of(self, roles: Collection[str]) -> set[int]:
        return {style for (role, _), style in self._styles.items() if role in roles}
