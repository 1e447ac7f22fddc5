"""What a saved plan keeps from one close to the next, and where each of its rows is in the new plan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from openpyxl.cell import Cell

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import Entry
from chinchilla_xl.core.close.history import HISTORY_COLUMNS, HistoryRow
from chinchilla_xl.core.close.records import Records, read_journal
from chinchilla_xl.core.errors import about
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.workbooks.saved.approval import ANSWERS, HISTORY, table_rows
from chinchilla_xl.workbooks.saved.opened import Saved, address, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan.actuals import JOURNAL_COLUMNS

JOURNAL = "journal"
# What each row of a table held, with its cells by field.
Rows: TypeAlias = Sequence[tuple[Any, Mapping[str, Cell]]]


def journal_rows(values: Values, currency: str) -> Rows:
    found = []
    for cells in table_rows(values, JOURNAL, {label: name for name, (label, _) in JOURNAL_COLUMNS.items()}):
        if not is_blank(values.of(cells["amount"])):
            row = {name: values.of(values.saved.claim(cell)) for name, cell in cells.items()}
            with about(f"Row {cells['amount'].row} of {cells['amount'].parent.title}"):
                found += [(entry, cells) for entry in read_journal([row], currency)]
    return found


def _matched(old: Rows, new: Sequence[Any], *identities: Callable[[Any], object]) -> Iterator[tuple[int, int, bool]]:
    """The places of an old row and of its new one, and whether the first of the `identities` matched them."""
    left, free = dict(enumerate(old)), dict(enumerate(new))
    for identity in identities:
        places = defaultdict(list)
        for place, row in reversed(free.items()):
            places[identity(row)].append(place)
        for at in list(left):
            if namesakes := places[identity(left[at][0])]:
                del left[at], free[namesakes[-1]]
                yield at, namesakes.pop(), identity is identities[0]


def _journal_places(old: Rows, new: Sequence[Entry]) -> Iterable[tuple[int, int, bool]]:
    """A bill's entry is the one that it replaced, if it is for the same month and line."""
    return _matched(old, new, tuple, lambda entry: (first_of_month(entry.month), entry.line))


def _history_row(row: HistoryRow) -> object:
    return tuple(str(row.get(name)) for name in HISTORY_COLUMNS)


class SavedRecords:
    def __init__(
        self, approval: Approval | None = None, journal: Rows = (), history: Rows = (), answers: Rows = ()
    ) -> None:
        self.journal, self.history, self.answers = journal, history, answers
        self.records = Records(
            approval,
            [entry for entry, _ in journal],
            history=[row for row, _ in history],
            answers=dict(pair for pair, _ in answers),
        )

    def after_import(self, values: Values, journal: Sequence[Entry]) -> list[Entry]:
        """A bill has replaced some entries, so the formulas among the others are worked out again."""
        found, places = list(journal), _journal_places(self.journal, journal)
        # An entry that an upgrade added has no cell yet.
        amounts = {old: cells["amount"] for old, (_, cells) in enumerate(self.journal) if cells}
        places = [each for each in places if each[0] in amounts]
        kept = {old: new for old, new, is_same in places if is_same}
        now = {address(cell): 0.0 for old, cell in amounts.items() if old not in kept}
        now |= {address(amounts[old]): found[new].amount for old, new, is_same in places if not is_same}
        values.current |= now
        for old, new in kept.items():
            if formula_of(amounts[old]) and isinstance(amount := values.of(amounts[old]), float):
                found[new] = found[new]._replace(amount=amount)
                self.journal = [*self.journal[:old], (found[new], self.journal[old][1]), *self.journal[old + 1 :]]
        return found

    def claim(self, saved: Saved, now: Records) -> None:
        """Give each cell the key of its row's new place. A row that has changed loses its formulas."""
        if now.approval is not self.records.approval:
            for key, cell in list(saved.entries.items()):
                if key.startswith("approved "):
                    saved.claim(cell, key, keeps_formula=False)
        answers = list(now.answers.items())
        tables = (
            (JOURNAL, self.journal, _journal_places(self.journal, now.journal)),
            (HISTORY, self.history, _matched(self.history, now.history, _history_row, lambda row: row["as_of_date"])),
            (ANSWERS, self.answers, _matched(self.answers, answers, tuple, lambda pair: pair[0])),
        )
        for table, rows, places in tables:
            for old, new, is_same in places:
                for field, cell in rows[old][1].items():
                    saved.claim(cell, f"{table} {field} {new + 1}", keeps_formula=is_same)
