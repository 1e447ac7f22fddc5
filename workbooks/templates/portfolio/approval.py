"""The Approval sheet: each request as approved, beside a live copy to approve; and the bills' answers.

`approval` runs from its header row to the last row that a paste can fill, with the columns of APPROVAL_COLUMNS.
"""

from __future__ import annotations

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.portfolios.across import one_by_one
from chinchilla_xl.core.portfolios.approval import APPROVAL_COLUMNS, Frozen
from chinchilla_xl.core.portfolios.records import Records
from chinchilla_xl.core.portfolios.split import to_approve
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import is_formula, least, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW
from chinchilla_xl.workbooks.templates.plan.approval import answers_table
from chinchilla_xl.workbooks.templates.portfolio.page import Page

TABLE = "approval"
_HOW = (
    "To approve: type to_approve in the Name Box and copy. Then type approved in the Name Box, and use Paste Special,"
    " Values. An approval holds each request's money, design and cluster. Clear its row to let the rule decide again."
)
_WIDTHS = [26, 15, 19, 21, 10, 13, 14]
_HEADER_ROW, _LIVE = STATUS_ROW + 2, len(APPROVAL_COLUMNS) + 2


def new_sheet(book: Book, records: Records, room: int) -> tuple[dict[str, Formula], Rule]:
    """It is written before the model, which depends on it. Returns each column's range, with its header."""
    sheet = book.sheet("Approval", "Approval", _HOW, _WIDTHS, landscape=True)
    sheet.widen([3, *_WIDTHS])
    sheet.heading("As approved")
    rows = [*records.approval, *[{}] * (room - len(records.approval))]
    table, columns = sheet.table(len(rows), units=False), {}
    for name, spec in APPROVAL_COLUMNS.items():
        keys = [f"{TABLE} {name} {place}" for place in range(1, len(rows) + 1)]
        role = "input label" if spec.unit is Unit.TEXT else "input"
        columns[name] = table.column(spec.label, [row.get(name) for row in rows], spec.unit, role, keys=keys)
    first, *figures, last = columns.values()
    book.define(TABLE, Formula([table.headers[0], last.terms[-1]]))
    book.define("approved", Formula([first.terms[0], last.terms[room - 1]]))
    answers_table(sheet, records.answers)
    # From the header, so that a row which is inserted first is inside it.
    ranges = {
        name: span(Formula([top, *columns[name].terms])) for name, top in zip(columns, table.headers, strict=True)
    }
    is_bad = (least(*map(span, (*figures, last))) < 0) | is_formula(columns["approved"][0], False)
    return ranges, Rule(is_bad, "The Approval sheet must hold pasted values, and none below zero.")


def write(page: Page) -> None:
    sheet, in_use = page.book["Approval"], page.split.requests.in_use
    with page.workings.section("What an approval would hold", in_use):
        now = to_approve(page.split)
    sheet.gate, shown = page.inputs_ok, one_by_one(in_use)
    sheet.put(_HEADER_ROW - 1, _LIVE, "As it stands, to copy", "heading")
    corners = []
    rows = (page.names, *(one_by_one(getattr(now, name)) for name in Frozen._fields))
    for column, (spec, row) in enumerate(zip(APPROVAL_COLUMNS.values(), rows, strict=True), _LIVE):
        side = "label" if spec.unit is Unit.TEXT else "value"
        sheet.put(_HEADER_ROW, column, spec.label, "small header")
        entries = enumerate(sheet.gated(where(shown, row, "")).terms, _HEADER_ROW + 1)
        corners += [sheet.put(at, column, entry, side, spec.unit) for at, entry in entries]
    page.book.define("to_approve", Formula([corners[0], corners[-1]]))
