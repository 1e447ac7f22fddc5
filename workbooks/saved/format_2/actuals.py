"""The actuals had a row for each month, and a column of cash for each use. They become entries of the journal."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry
from chinchilla_xl.core.close.records import read_journal
from chinchilla_xl.core.errors import about
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.workbooks.saved.approval import table_rows
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.records import Rows
from chinchilla_xl.workbooks.saved.values import Values

COMPUTE_USES = ("train_cost", "experiments_cost", "serve_cost")
CASH_USES = (*COMPUTE_USES, "not_split")
# The field under each title: the month, the note, or a line of the journal.
COLUMNS = {
    "Month": "month",
    **{JOURNAL_LINES[line]: line for line in (*COMPUTE_USES, "gpu_hours", "tokens", "revenue")},
    "Other": "not_split",
    "Note": "note",
}


def old_months(values: Values) -> list[dict[str, Cell]]:
    return list(table_rows(values, "actuals_table", COLUMNS))


def as_journal(values: Values, months: Iterable[Mapping[str, Cell]], currency: str) -> Rows:
    """A month's first entry takes its note. A row with no amount is no entry, and stays the user's own cells."""
    found: list[tuple[Entry, Mapping[str, Cell]]] = []
    for cells in months:
        amounts = {
            line: cell for line, cell in cells.items() if line in JOURNAL_LINES and not is_blank(values.of(cell))
        }
        shared = {field: cells[field] for field in ("month", "note")}
        for line in [line for line in JOURNAL_LINES if line in amounts]:
            own = {**shared, "amount": amounts[line]}
            row: dict[str, Any] = {field: values.of(values.saved.claim(cell)) for field, cell in own.items()}
            with about(f"Row {cells['month'].row} of {cells['month'].parent.title}"):
                entries = read_journal([{"month": values.of(cells["month"]), "line": line} | row], currency)
            found += [(entry, own) for entry in entries]
            shared = {}
    return found


def with_zeros(journal: Rows, approval: Approval) -> Rows:
    """For a use that the user tells apart, an empty cell was no cost. Without a 0, it would now take its budget."""
    entries: list[Entry] = [entry for entry, _ in journal]
    held, budget = {(first_of_month(entry.month), entry.line) for entry in entries}, approval.budget()
    days = {first_of_month(entry.month): entry.month for entry in entries if entry.line in CASH_USES}
    zeros: Rows = [
        (Entry(day, line, 0.0), {})
        for month, day in days.items()
        for line in COMPUTE_USES
        if any(entry.line == line for entry in entries)
        and (month, line) not in held
        and budget.get(month, {}).get(line, 0) > HALF_CENT
    ]
    return sorted([*journal, *zeros], key=lambda row: row[0].month)


def explain(saved: Saved, journal: Rows, approval: Approval) -> None:
    if not journal:
        return
    entries: list[Entry] = [entry for entry, _ in journal]
    saved.remarks.append(
        "The actuals are now a journal, in which Other is Not split. They were cash, and it takes the cost incurred:"
        " move any amount that was paid in another month than its own."
    )
    last = max(first_of_month(entry.month) for entry in entries)
    earned = {first_of_month(entry.month) for entry in entries if entry.line == "revenue"}
    budget = approval.budget()
    if any(month <= last and month not in earned and lines["revenue"] > HALF_CENT for month, lines in budget.items()):
        saved.remarks.append("A closed month with no revenue entered took its budget, and now has none: enter it.")
