"""Rows of a table that hold no data: blanks, repeated headers and remarks."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError, quoted
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.workbooks.tables.choices import among
from chinchilla_xl.workbooks.tables.context import statements_in
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import NAME, read_heading
from chinchilla_xl.workbooks.tables.questions import Question, Unanswered, answer
from chinchilla_xl.workbooks.tables.table import ROW, Mask, Table
from chinchilla_xl.workbooks.tables.totals import MENTIONS_TOTAL, amounts_of

_REMARK = re.compile(r"\s*(\*|notes?\b|sources?:|(\S+ ){4})", re.IGNORECASE)
_BELOW_TABLE = InputError(f"It stands below the Excel table. Add --keep {ROW} if it is data, or --ignore {ROW}.")


class Remarks:
    def __init__(self, table: Table, ignored: Mask) -> None:
        self.table, self.none = table, np.zeros(len(table.rows), dtype=bool)
        self.blank = {name: blanks(column) for name, column in table.cells.items()}
        self.filled: Any = sum(~blank for blank in (*self.blank.values(), *map(blanks, table.carried.values())))
        self.doubted = np.any([self.none, *(doubted for doubted, _ in table.doubts)], axis=0)
        self.skipped: Mask = ((self.filled == 0) & ~self.doubted) | ignored

    def skip_repeated_headers(self) -> None:
        """The same header again is a page break. Another header starts a table whose rows would be misread."""
        table = self.table
        first = table.cells[next(iter(table.notations))]
        words = [
            (place, cell) for place, cell in enumerate(first.tolist()) if type(cell) is str and not cell[:1].isdigit()
        ]
        for place in (place for place, cell in words if read_heading(cell, table.schema) and not self.skipped[place]):
            found = {name: as_text(column[place]) for name, column in table.cells.items()}
            if all(tidy(text) == tidy(table.titles[name]) for name, text in found.items()):
                self.skipped[place] = True
            elif sum(bool(read_heading(text, table.schema)) for text in found.values()) > 1:
                sentence = f"Row {table.rows[place]} starts a second table with other columns."
                rest = f"{table.rows[place]}-{table.rows[-1]}"
                leave_out = answer("leaves it out. Or give it its own sheet", "ignore", rest)
                raise Unanswered(Question(sentence, [leave_out]))

    def _text(self, place: int) -> str:
        columns = (*self.table.cells.values(), *self.table.carried.values())
        return " ".join(filter(None, (as_text(column[place]) for column in columns)))

    def _below_excel_table(self, last_row: int) -> Mask:
        """One with an amount may be a row that the table never grew to take in."""
        table = self.table
        below = (table.rows > last_row) & ~self.skipped & ~among(table.rows, table.choices.kept)
        has_amount = self.none if not table.amount else np.isfinite(amounts_of(table, table.amount))
        table.doubts.append((below & has_amount, _BELOW_TABLE))
        return np.asarray(below & ~has_amount)

    def skip_remarks(self, last_row: int | None) -> list[str]:
        """Lone text below the table, and rows with neither a name nor an input. Returns their text."""
        table, is_open = self.table, ~self.skipped & ~self.doubted
        no_inputs = np.all([self.blank[name] for name in table.notations], axis=0)
        is_alone = is_open & (self.filled == 1) & (len(self.blank) + len(table.carried) > 1)
        texts = {place: self._text(place) for place in np.flatnonzero(is_alone).tolist()}
        texts = {
            place: text for place, text in texts.items() if no_inputs[place] or re.match(r"\W*[^\W\d]{2,}:? ", text)
        }
        is_data = ~self.skipped
        is_data[list(texts)] = False
        last = max(np.flatnonzero(is_data)[-1:], default=-1)
        # A name on its own may be a project that lacks its budget, unless a gap or a total comes first.
        set_off = last >= 0 and MENTIONS_TOTAL.search(self._text(last))
        remarks = self.blank.get(NAME, self.none) & no_inputs & is_open
        if last_row:
            remarks |= self._below_excel_table(last_row)
        for place, text in texts.items():
            states_unit = any(each.unit for each in statements_in(text, is_title=place < last))
            if place < last and states_unit and not remarks[place:].all():
                sentence = f"Row {table.rows[place]}, {quoted(text)}, sets a unit for part of the table. Use one unit."
                aside = answer("if it changes nothing", "ignore", table.rows[place])
                table.questions.append(Question(sentence, [aside]))
            set_off = set_off or (place > last and (states_unit or _REMARK.match(text) or self.skipped[place - 1]))
            remarks[place] |= bool(set_off) and place > last
        table.note_left_out(remarks, "remarks")
        self.skipped |= remarks
        return [self._text(place) for place in np.flatnonzero(remarks).tolist()]
