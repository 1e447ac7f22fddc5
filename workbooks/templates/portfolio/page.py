"""What the portfolio's sheets are drawn from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.portfolios.across import one_by_one
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.portfolio.workings import RequestWorkings

# Rows that come and go have no rules: LibreOffice saves a rule that a condition takes away as a black one.
UNRULED = {"value": "plain value", "label": "plain label", "note": "plain note"}


class Page(NamedTuple):
    book: Book
    workings: RequestWorkings
    inputs_ok: Formula
    # The cells of COMMON_INPUTS, and those of COVER.
    common: Mapping[str, Any]
    cover: Mapping[str, Formula]
    # With a case for each request.
    names: Formula
    split: Split

    def sheet(self, name: str, title: Any, purpose: Any, widths: Sequence[float], landscape: bool = False) -> Sheet:
        sheet = self.book.sheet(name, title, purpose, widths, landscape)
        sheet.gate, sheet.roles = self.inputs_ok, UNRULED
        return sheet


class RequestTable:
    """A request on each row. Totals stand above them, because spare rows follow."""

    def __init__(self, page: Page, sheet: Sheet, under_header: int = 1) -> None:
        """`under_header` rows are left free, and the last of them takes the totals."""
        self._sheet, self._columns = sheet, 1
        self._table = table = sheet.table(len(page.names.terms), one_by_one(page.split.requests.in_use))
        table.first_row += under_header
        sheet.row += under_header
        sheet.frozen, self._total_row = f"B{table.first_row}", table.first_row - 1
        # A label that is no formula would start a section, and part an older workbook's rows from their headers.
        sheet.put(self._total_row, 1, where(page.inputs_ok, "All requests", ""), "total label")
        sheet.worksheet.print_title_rows = f"{table.header_row}:{table.header_row + 1}"
        self.first_row = table.first_row
        # Those of the last column that was added.
        self.cells = table.column("Project", page.names, Unit.TEXT)

    def column(self, title: Any, row: Any, unit: Unit = Unit.MONEY, role: str = "") -> Formula:
        """`row` is a step with a value for each request. Returns the cell for its total."""
        cells = self.cells = self._table.column(title, one_by_one(row), unit, role)
        added = self._sheet.gated(total(span(cells))) if unit in (Unit.MONEY, Unit.HOURS) else None
        self._columns += 1
        return Formula([self._sheet.put(self._total_row, self._columns, added, "total", unit)])
