"""The history of approvals and closes, under the live row that is pasted into it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from chinchilla_xl.core.close.approval import Heading
from chinchilla_xl.core.close.history import HistoryRow
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span
from chinchilla_xl.workbooks.layout.sheet import Sheet

_HOW = (
    "After each approval and each close: copy the shaded row, which is named to_record. Then use Paste Special, Values,"
    " on the first empty row of the history."
)
_SPARE_ROWS, _PRINTED_ROWS = MONTHS + 12, 12


class History:
    def __init__(
        self, sheet: Sheet, headings: Mapping[str, Heading], rows: Sequence[HistoryRow], note: str = ""
    ) -> None:
        sheet.heading("History", _HOW + note, new_page=True)
        self._sheet, self._headings, self._live_row = sheet, headings, sheet.row
        sheet.row += 1
        table, self.columns = sheet.table(len(rows) + _SPARE_ROWS, units=False), dict[str, Formula]()
        for name, (label, unit) in headings.items():
            entries = [*(row.get(name) for row in rows), *[None] * _SPARE_ROWS]
            keys = [f"history {name} {place}" for place in range(1, table.rows + 1)]
            cells = table.column(label, entries, unit, "input label" if unit is Unit.TEXT else "input", keys=keys)
            # From the header, so that a row which is inserted first is inside it.
            self.columns[name] = span(Formula([table.headers[-1], *cells.terms]))
        sheet.book.define("history", Formula([table.headers[0], cells.terms[-1]]))
        sheet.printed_rows = table.first_row + max(len(rows), _PRINTED_ROWS)

    def show(self, now: HistoryRow) -> None:
        sheet = self._sheet
        cells = (
            sheet.put(
                self._live_row, column, sheet.gated(now[name]), "total label" if unit is Unit.TEXT else "total", unit
            )
            for column, (name, (_, unit)) in enumerate(self._headings.items(), 1)
        )
        sheet.book.define("to_record", Formula(cells))
