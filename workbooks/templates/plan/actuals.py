"""The Actuals sheet: where the plan stands, the close's two dates, and the journal.

To read it back: `closed_through` and `trained_on` are one cell each. `journal` runs from its header row to far below
the last entry, with the columns of JOURNAL_COLUMNS. A line is a label of JOURNAL_LINES, and a row with no amount is no
entry. No formula refers to one of its rows, so any of them can be inserted, deleted or sorted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry, Journal
from chinchilla_xl.core.close.records import CLOSE_INPUTS, MONTH, Records
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.tracing.formula import Formula, Term
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import filled, local_range, values_in
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import allowed, validate
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

# By the fields of Entry.
JOURNAL_COLUMNS = {
    "month": ("Month", Unit.MONTH),
    "line": ("Line", Unit.NONE),
    "amount": ("Amount", Unit.AMOUNT),
    "source": ("Source", Unit.NONE),
    "note": ("Note", Unit.NONE),
}
_PURPOSE = "Closed months take this journal, and open months take the model. No input changes a closed month."
_HOW = (
    "Enter the cost incurred, whenever it is paid: costs and revenue positive, a credit negative. Rows add up, in any"
    " order, and you can go on below the last. Enter 0 for a line that had no cost, or it is accrued at its budget."
)
# The lines that each paragraph above the journal may take.
_PARAGRAPHS = (2, 2, 2)
_SPARE_ROWS, _RANGE_ROWS = 80, 3000


def new_sheet(book: Book, records: Records, reference: Reference) -> tuple[Journal, dict[str, Formula], list[Rule]]:
    """It is written before the model, which depends on it. Returns the cells of the journal and of CLOSE_INPUTS."""
    sheet = book.sheet("Actuals", "Actuals", _PURPOSE, [12, 21, 21, 19, 36])
    sheet.row += len(_PARAGRAPHS)
    dates, rules = {}, []
    for name, spec in CLOSE_INPUTS.items():
        sheet.put(sheet.row, 1, spec.label, "label", width=2)
        cell = Formula([sheet.entry(name, sheet.row, 3, getattr(records, name), spec.unit)])
        sheet.put(sheet.row, 4, f"If empty: {spec.default_rule}.", "note", width=2)
        validate(sheet, local_range(cell), spec, reference)
        dates[name] = book.define(name, cell)
        is_unread = (filled(dates[name]) > 0) & np.isnan(dates[name])
        rules.append(Rule(is_unread, f"'{spec.label}', on the Actuals sheet, must be {allowed(spec)}."))
        sheet.row += 1
    return _journal(sheet, records.journal, reference), dates, rules


def _journal(sheet: Sheet, entries: Sequence[Entry], reference: Reference) -> Journal:
    sheet.heading("The journal", _HOW)
    top, bottom, columns = sheet.row, sheet.row + len(entries) + _RANGE_ROWS, {}
    rows: list[Any] = [entry._replace(line=JOURNAL_LINES.get(entry.line, entry.line)) for entry in entries]
    rows += [[None] * len(JOURNAL_COLUMNS)] * _SPARE_ROWS
    for column, (name, (label, unit)) in enumerate(JOURNAL_COLUMNS.items(), 1):
        side = "" if name == "amount" else " label"
        header = sheet.put(top, column, label, "header note" if name == "source" else f"header{side}")
        cells = [
            sheet.entry(f"journal {name} {place}", top + place, column, row[column - 1], unit, f"input{side}")
            for place, row in enumerate(rows, 1)
        ]
        if name in Journal._fields:
            whole = sheet.book.define(f"journal_{name}", Formula([header, _cell(sheet, bottom, column)]))
            columns[name] = Formula.of(whole.text, values_in(Formula([header, *cells])))
    sheet.book.define("journal", Formula([_cell(sheet, top, 1), _cell(sheet, bottom, len(JOURNAL_COLUMNS))]))
    validate(sheet, f"A{top + 1}:A{bottom}", MONTH, reference)
    lines = DataValidation("list", f'"{",".join(JOURNAL_LINES.values())}"', allow_blank=True, showErrorMessage=True)
    lines.error, lines.sqref = "Choose a line from the list.", f"B{top + 1}:B{bottom}"
    sheet.worksheet.add_data_validation(lines)
    sheet.worksheet.print_title_rows = f"{top}:{top}"
    sheet.row = top + len(rows) + 1
    return Journal(**columns, size=filled(columns["amount"]) - 1)


def _cell(sheet: Sheet, row: int, column: int) -> Term:
    return Term(f"{sheet.name}!{LETTERS[column]}{row}", None)


def write(model: Model) -> Findings:
    sheet, close = model.book["Actuals"], model.close
    sheet.gate = model.inputs_ok
    with sheet.back_at(STATUS_ROW + 1, STATUS_ROW + len(_PARAGRAPHS)):
        position = sheet.paragraph(close.position_or_prompt, "lead", _PARAGRAPHS[0])
        news = sheet.paragraph(close.news, lines=_PARAGRAPHS[1])
        sheet.paragraph(close.accruals, lines=_PARAGRAPHS[2])
    notes = [Note("Forecast", model.is_approved, position), Note("Change", model.is_approved & (news != ""), news)]
    return Findings(notes, alerts=close.review.alerts)
