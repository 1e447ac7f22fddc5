"""The Approval sheet: the approved block, beside a live copy to approve; then the history, and the bills' answers.

In the block, `approval` runs from its header row to the last request that a paste can fill, with the columns of
APPROVAL_COLUMNS. Below it, each of COMPANY_ROWS lies across the page, and has a name that begins with `approved_`.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.portfolios.across import one_by_one
from chinchilla_xl.core.portfolios.approval import (
    APPROVAL_COLUMNS,
    COMPANY_FIGURES,
    COMPANY_MONTHS,
    HELD,
    HISTORY,
    Records,
)
from chinchilla_xl.core.portfolios.review import Review, to_approve
from chinchilla_xl.core.tracing.formula import Formula, Term, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import count, is_formula, least, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.templates.common.history import History
from chinchilla_xl.workbooks.templates.plan.approval import PARTIAL, answers_table
from chinchilla_xl.workbooks.templates.portfolio.page import Page

TABLE, COMPANY_ROWS = "approval", COMPANY_FIGURES | COMPANY_MONTHS
NEGATIVE = "An approval on the Approval sheet cannot be below zero."
_HOW = (
    "To approve: type to_approve in the Name Box and copy. Then type approved, and use Paste Special, Values. Clear a"
    " request's row to let the rule decide again. The columns to the right, and the company's rows, hold the budget"
    " for closed months."
)
_WIDTHS = [30, 15, 19, 21, 15, 15, 15]
_BLOCK_WIDTH = 1 + MONTHS
_LIVE = _BLOCK_WIDTH + 2


class ApprovalSheet:
    """It is written before the model, which depends on it."""

    def __init__(self, book: Book, records: Records, room: int) -> None:
        sheet = self._sheet = book.sheet("Approval", "Approval", _HOW, _WIDTHS, landscape=True)
        block = [*_WIDTHS, *[15] * (_BLOCK_WIDTH - len(_WIDTHS))]
        sheet.widen([*block[len(_WIDTHS) :], 3, *block])
        sheet.frozen = sheet.frozen.replace("A", "B")
        sheet.heading("As approved")
        rows = [*records.requests, *[{}] * (room - len(records.requests))]
        table = self._table = sheet.table(len(rows), units=False)
        # Each from its header, so that a row which is inserted first is inside it.
        self.requests = {}
        for name, (label, unit) in APPROVAL_COLUMNS.items():
            keys = [f"{TABLE} {name} {place}" for place in range(1, len(rows) + 1)]
            role = "input label" if unit is Unit.TEXT else "input"
            cells = table.column(label, [row.get(name) for row in rows], unit, role, keys=keys)
            self.requests[name] = span(Formula([table.headers[-1], *cells.terms]))
        sheet.grid.heights[table.header_row] = 42
        book.define(TABLE, Formula([table.headers[0], cells.terms[-1]]))

        self._company_row = sheet.row = sheet.row + 1
        figures = {name: self._row(name, [each], 1) for name, each in records.approval.figures.items()}
        months = {name: self._row(name, list(each), MONTHS) for name, each in records.approval.months.items()}
        self.company = Approval(figures, months)
        book.define("approved", self._corners(1))
        numbers, whole = count(*figures.values(), *months.values()), len(figures) - 1 + MONTHS * len(months)
        self.rules = [
            Rule(((numbers > 0) & (numbers < whole)) | is_formula(figures["total_cost"], False), PARTIAL),
            Rule(least(*(self.requests[name] for name in HELD)) < 0, NEGATIVE),
        ]
        self.history = History(sheet, HISTORY, records.history)
        answers_table(sheet, records.answers)

    def _corners(self, left: int) -> Formula:
        places = (left, self._table.first_row), (left + MONTHS, self._company_row + len(COMPANY_ROWS) - 1)
        return Formula(Term(f"Approval!{LETTERS[column]}{row}", None) for column, row in places)

    def _row(self, name: str, amounts: Sequence[Any], width: int) -> Formula:
        sheet, (label, unit) = self._sheet, COMPANY_ROWS[name]
        row = sheet.row = self._company_row + list(COMPANY_ROWS).index(name)
        sheet.entry(f"approved {name} label", row, 1, label, Unit.TEXT, "input label")
        placed = zip_longest(range(1, width + 1), amounts)
        cells = Formula(sheet.entry(f"approved {name} {at}", row, 1 + at, amount, unit) for at, amount in placed)
        sheet.row += 1
        return sheet.book.define(f"approved_{name}", cells)

    def write(self, page: Page, close: Review) -> None:
        sheet, table, shown = self._sheet, self._table, one_by_one(page.split.requests.in_use)
        with page.workings.section(""):
            held, company = to_approve(page.split, close)
        sheet.gate = page.inputs_ok
        sheet.put(table.header_row - 1, _LIVE, "As it stands, to copy", "heading")
        for column, (name, (label, unit)) in enumerate(APPROVAL_COLUMNS.items(), _LIVE):
            sheet.put(table.header_row, column, label, "small header")
            cells = where(shown, one_by_one(held[name]) if name in held else page.names, "")
            for row, entry in enumerate(sheet.gated(cells).terms, table.first_row):
                sheet.put(row, column, entry, "label" if unit is Unit.TEXT else "value", unit)
        for row, (name, (label, unit)) in enumerate(COMPANY_ROWS.items(), self._company_row):
            sheet.put(row, _LIVE, label, "label")
            for column, entry in enumerate(sheet.gated({**company.figures, **company.months}[name]).terms, _LIVE + 1):
                sheet.put(row, column, entry, "value", unit)
        page.book.define("to_approve", self._corners(_LIVE))
        sheet.gate = where(page.inputs_ok, self.company.exists, False)
        self.history.show(close.now)
