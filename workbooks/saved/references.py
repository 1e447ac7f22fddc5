"""Point a user's formula at the cells of the rebuilt workbook."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from datetime import date

from openpyxl.cell import Cell
from openpyxl.utils import absolute_coordinate, get_column_letter, quote_sheetname

from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.formula import literal
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import escaped
from chinchilla_xl.workbooks.saved.opened import Saved, address
from chinchilla_xl.workbooks.saved.values import is_reference, tokens_of

# Format 1's names that later formats lack.
_RETIRED = re.compile(
    "case_reach|compute_budget|cost_per_million_tokens|payback_tokens|deadline_gpus|baseline_.*|price_variance"
    "|efficiency_variance|(cost|date)_at_completion|small_(budget|demand)"
)
_TABLES = ("Actuals", "Projects")


class References:
    def __init__(
        self, saved: Saved, book: Book, ours: Collection[str], titles: Mapping[str, str], renamed: Mapping[str, str]
    ) -> None:
        """`ours` are the old sheets that were rebuilt, and `titles` the user's that were renamed."""
        self.saved, self.book, self.ours, self.titles, self.renamed = saved, book, ours, titles, renamed
        self._new_names = {name.lower(): each.attr_text for name, each in book.workbook.defined_names.items()}
        self._old_names = {name.lower() for name in saved.names}
        self._places: dict[str, tuple[str, str]] = {}
        for name in saved.names:
            old, new = saved.locate(name), self._new_names.get(self.name_for(name).lower(), "")
            if old and ":" not in old[1] and "!" in new and not self.is_users(name):
                sheet, _, place = new.replace("$", "").partition("!")
                self._places["!".join(old)] = sheet, place
        # For the tables whose empty rows close up, the new place of each row that is filled in.
        self._rows: dict[str, dict[int, int]] = {}
        for key, cell in saved.entries.items():
            if entry := book.entries.get(key):
                if entry.sheet in _TABLES:
                    self._rows.setdefault(entry.sheet, {})[cell.row] = entry.row
                self._places[address(cell)] = entry.sheet, f"{get_column_letter(entry.column)}{entry.row}"

    def _is_retired(self, name: str) -> bool:
        return self.saved.format == 1 and bool(_RETIRED.fullmatch(name.lower()))

    def is_users(self, name: str) -> bool:
        """Ours lead to our sheets, and are in the new workbook too unless they were retired."""
        place, is_known = self.saved.locate(name), self.renamed.get(name, name).lower() in self._new_names
        is_constant = not place and self.saved.format > 1
        return not (self._is_retired(name) or (is_known and (is_constant or bool(place and place[0] in self.ours))))

    def name_for(self, name: str) -> str:
        if self.is_users(name):
            return f"my_{name}" if name.lower() in self._new_names else name
        return self.renamed.get(name, name)

    def _label(self, cell: Cell) -> Cell:
        label: Cell = self.saved.workbook[cell.parent.title].cell(cell.row, 1)
        return label

    def is_unmoved(self, cell: Cell) -> bool:
        """Whether its row is still the same row."""
        if not self.saved.is_current:
            return False
        label, now = self._label(cell), self.book[cell.parent.title].grid.at(cell.row, 1)
        return label is cell or label.data_type != "s" or f">{escaped(str(label.value))}<" in now or not now

    @property
    def _has_lost_requests(self) -> bool:
        return any(old != new for old, new in self._rows.get("Projects", {}).items())

    def _place_by_label(self, cell: Cell) -> tuple[str, str] | None:
        """The rows of results close up with the requests, so one is known by the name that it showed."""
        sheet, shown = self.book[cell.parent.title], self.saved.stored(self._label(cell))
        rows = [row for row in range(1, sheet.row) if shown and f">{escaped(str(shown))}<" in sheet.grid.at(row, 1)]
        is_spare = self.saved.has_values and not shown and "<v></v>" in sheet.grid.at(min(cell.row, sheet.row - 1), 1)
        rows = [cell.row] if is_spare else rows
        return (sheet.name, f"{cell.column_letter}{rows[0]}") if len(rows) == 1 and self.saved.is_current else None

    def new_place(self, cell: Cell) -> tuple[str, str] | None:
        title = cell.parent.title
        if place := self._places.get(address(cell)):
            return place
        if (row := self._rows.get(title, {}).get(cell.row)) and self.saved.is_current:
            return title, f"{cell.column_letter}{row}"
        if title != "Projects" and self._has_lost_requests and self._label(cell).data_type == "f":
            return self._place_by_label(cell)
        is_closed_up = any(new == cell.row for new in self._rows.get(title, {}).values())
        return (title, cell.coordinate) if self.is_unmoved(cell) and not is_closed_up else None

    def _ends(self, rows: list[tuple[Cell, ...]]) -> tuple[Cell, Cell]:
        """The corners of a range, without those of its empty rows that will now hold others."""
        moved = self._rows.get(rows[0][0].parent.title, {})
        if not (filled := [row for row in rows if row[0].row in moved]):
            return rows[0][0], rows[-1][-1]
        top = rows[0] if rows[0][0].row < min(moved.values()) else filled[0]
        bottom = rows[-1] if rows[-1][0].row > max(*moved, *moved.values()) else filled[-1]
        return top[0], bottom[-1]

    def _followed(self, reference: str, home: str) -> str | None:
        """None if it leads to something that is gone."""
        if reference.lower() in self._old_names:
            return None if self._is_retired(reference) else self.name_for(reference)
        sheet, _, place = reference.rpartition("!")
        sheet = sheet.strip("'") or home
        if sheet in self.titles:
            return f"{quote_sheetname(self.titles[sheet])}!{place}"
        if sheet not in self.ours:
            return reference
        if not (rows := self.saved.rows(reference, home)):
            is_local_name = place in self.saved.workbook[sheet].defined_names
            return reference if self.saved.is_current or is_local_name else None
        first, last = map(self.new_place, self._ends(rows))
        is_one = len(rows) == len(rows[0]) == 1
        if not (first and last and first[0] == last[0]) or not (is_one or self.saved.is_current or sheet in _TABLES):
            return None
        return f"{first[0]}!{absolute_coordinate(first[1] if is_one else f'{first[1]}:{last[1]}')}"

    def _frozen(self, reference: str, home: str) -> str:
        rows = [[self.saved.stored(cell) for cell in row] for row in self.saved.rows(reference, home)]
        if all(value is None for row in rows for value in row):
            return "#REF!"
        texts = [
            ",".join(literal(serial(value) if isinstance(value, date) else value or 0).text for value in row)
            for row in rows
        ]
        return f"({texts[0]})" if len(rows) == len(rows[0]) == 1 else "{" + ";".join(texts) + "}"

    def translated(self, formula: str, home: str, where: str) -> str:
        """`home` is the sheet of ours that the formula stood on, if it stood on one."""
        parts = []
        for token in tokens_of(formula):
            text = self._followed(token.value, home) if is_reference(token) else token.value
            if text is None:
                text = self._frozen(token.value, home)
                self.saved.losses.append(f"{where} referred to {token.value}, which is gone. It has its last value.")
            parts.append(text)
        return "".join(parts)
