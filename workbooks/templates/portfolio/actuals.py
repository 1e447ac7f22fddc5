"""The Actuals sheet: the last closed month, and the journal, with a request on each line.

`journal` runs from its header row to far below the last entry, with the columns of COLUMNS. No formula refers to one
of its rows, so any of them can be inserted, deleted or sorted.
"""

from __future__ import annotations

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from chinchilla_xl.core.close.entries import Journal
from chinchilla_xl.core.close.records import MONTH
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.portfolios.approval import Records
from chinchilla_xl.core.portfolios.inputs import CLOSED_THROUGH
from chinchilla_xl.core.portfolios.journal import ALL_LINES, REQUEST, Books
from chinchilla_xl.core.tracing.formula import Formula, Term
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import filled, local_range
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import allowed, validate
from chinchilla_xl.workbooks.templates.plan.actuals import JOURNAL_COLUMNS

TABLE = "journal"
COLUMNS = {"month": JOURNAL_COLUMNS["month"], REQUEST: ("Project", Unit.NONE)} | JOURNAL_COLUMNS
_PURPOSE = "Closed months take this journal, and open months take the model. The Spend sheet has the result."
_HOW = (
    "Enter the cost incurred, whenever it is paid. Leave the project empty for spend that belongs to no request. Rows"
    " add up, in any order, and you can go on below the last. Enter 0 for a line that had no cost."
)
_SPARE_ROWS, _RANGE_ROWS = 24, 3000


def new_sheet(book: Book, records: Records, reference: Reference, names: Formula) -> tuple[Books, Rule]:
    """It is written before the model. `names` is the range of the requests' names."""
    sheet, spec = book.sheet("Actuals", "Actuals", _PURPOSE, [11, 22, 19, 16, 19, 24]), CLOSED_THROUGH
    sheet.put(sheet.row, 1, spec.label, "label", width=2)
    cell = Formula([sheet.entry(spec.name, sheet.row, 3, records.closed_through, spec.unit)])
    sheet.put(sheet.row, 4, f"If empty: {spec.default_rule}.", "note", width=3)
    validate(sheet, local_range(cell), spec, reference)
    closed = book.define(spec.name, cell)
    sheet.row += 1

    sheet.heading("The journal", _HOW)
    rows = [entry._asdict() | {"line": ALL_LINES.get(entry.line, entry.line)} for entry in records.journal]
    table, ranges = sheet.table(len(rows) + _SPARE_ROWS, units=False), {}
    bottom = table.first_row + len(rows) + _RANGE_ROWS
    for column, (name, (label, unit)) in enumerate(COLUMNS.items(), 1):
        keys = [f"{TABLE} {name} {place}" for place in range(1, table.rows + 1)]
        role = "input" if name == "amount" else "input label"
        cells = table.column(label, [*(row[name] for row in rows), *[None] * _SPARE_ROWS], unit, role, keys=keys)
        end = Term(f"{sheet.name}!{LETTERS[column]}{bottom}", None)
        whole = book.define(f"{TABLE}_{name}", Formula([table.headers[-1], end]))
        # The header is left out of the values, as a month's limits leave it out of every sum.
        ranges[name] = Formula.of(whole.text, (None, *(each.value for each in cells.terms)))
    # It follows a column of figures, and needs room on its left.
    sheet.put(table.header_row, list(COLUMNS).index("source") + 1, COLUMNS["source"][0], "header note")
    book.define(TABLE, Formula([table.headers[0], end]))
    validate(sheet, f"A{table.first_row}:A{bottom}", MONTH, reference)
    for letter, choices in (("B", names.text), ("C", f'"{",".join(ALL_LINES.values())}"')):
        rule = DataValidation("list", choices, allow_blank=True, showErrorMessage=True, error="Choose from the list.")
        rule.sqref = f"{letter}{table.first_row}:{letter}{bottom}"
        sheet.worksheet.add_data_validation(rule)
    sheet.worksheet.print_title_rows = f"{table.header_row}:{table.header_row}"
    size = Formula.of(f"(COUNTA({ranges['amount'].text})-1)", float(len(rows)))
    journal = Journal(**{name: ranges[name] for name in Journal._fields if name in ranges}, size=size)
    is_unread = (filled(closed) > 0) & np.isnan(closed)
    return Books(journal, ranges[REQUEST], closed), Rule(
        is_unread, f"'{spec.label}', on the Actuals sheet, must be {allowed(spec)}."
    )
