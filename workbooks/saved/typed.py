"""A saved workbook's cells as its user sees them: dates, whole numbers, text and formulas."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.worksheet.worksheet import Worksheet

from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.workbooks.parts import MAIN, TRUE, WORKBOOK, Package
from chinchilla_xl.workbooks.saved.formulas import Spot
from chinchilla_xl.workbooks.saved.styles import date_styles
from chinchilla_xl.workbooks.saved.survey import INPUT, Page, Survey

# On a sheet with more cells than this, our formulas lead too far to follow, and stand for their stored values.
_MANY_CELLS = 3_000


def counts_from_1904(package: Package) -> bool:
    return any(each.get("date1904") in TRUE for each in package.xml(WORKBOOK).iterfind(f"{MAIN}workbookPr"))


class TypedCells:
    """Each is made when it is first wanted, from what the survey has read. Loading the file again would be slow."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._date_styles = survey, date_styles(survey.package)
        self._epoch = MAC_EPOCH if counts_from_1904(survey.package) else WINDOWS_EPOCH
        self.pages: Mapping[str, Page] = {page.title: page for page in survey.pages.values()}
        holder = Workbook(write_only=True)
        self._sheets = cache(lambda title: Worksheet(holder, title))
        self.at: Callable[[str, Spot], Cell] = cache(self._made)

    def stored(self, title: str, spot: Spot) -> Any:
        """What the cell showed when it was saved. None for a formula that a script saved."""
        found = self._survey.cells_of(title).get(spot)
        if found is None or (value := found.value) is None or value == "":
            return None
        if isinstance(value, str):
            kind = found.element.get("t")
            return value in TRUE if kind == "b" else from_ISO8601(value) if kind == "d" else value
        if found.style in self._date_styles and 0 <= value < LAST_DATE + 1:
            return from_excel(value, self._epoch)
        return int(value) if found.original is None and value.is_integer() and abs(value) < 2**53 else value

    def _is_far_reaching(self, title: str, spot: Spot) -> bool:
        ours = self.pages[title].ours if title in self.pages else {}
        return len(ours) > _MANY_CELLS and spot in ours and ours[spot].role != INPUT and ours[spot].cell.is_filled

    def _made(self, title: str, spot: Spot) -> Cell:
        cell, found = Cell(self._sheets(title), *spot), self._survey.cells_of(title).get(spot)
        if found is None or found.original is None:
            cell.value = self.stored(title, spot)
            # Text stays text, even if it starts with "=".
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        elif not self._is_far_reaching(title, spot):
            cell.value, cell.data_type = f"={found.formula}", "f"
        return cell
