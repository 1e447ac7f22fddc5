"""A table as a file has it, and as the model needs it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.cells import distinct
from chinchilla_xl.core.inputs.parsing import TYPED, Notation
from chinchilla_xl.workbooks.tables.choices import Choices, option, title_among
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import Schema
from chinchilla_xl.workbooks.tables.questions import Question, for_rows

Mask: TypeAlias = NDArray[np.bool_]
_MOST_NOTED = 10
# In a doubt, it stands for the number of the row.
ROW = "{row}"


class Grid(NamedTuple):
    titles: list[Any]
    columns: list[NDArray[Any]]
    # Where each row stands in its file. A DataFrame's count from 1.
    rows: NDArray[np.intp] | None = None
    above: Sequence[Sequence[Any]] = ()
    decimal: str = TYPED.decimal
    # In delimited text, a cell past the last title means that a separator has split a value.
    delimited: bool = False
    hidden_rows: Collection[int] = ()
    # Of the Excel table that the header starts, if it starts one.
    last_row: int | None = None
    sheet: str = ""
    # The row's number and the column's place, for each cell that is struck through.
    struck: Collection[tuple[int, int]] = ()

    @property
    def headers(self) -> list[str]:
        return [" ".join(as_text(title).split()) for title in self.titles]

    @property
    def is_frame(self) -> bool:
        """A DataFrame has no titles, remarks or merged cells."""
        return self.rows is None


@dataclass
class Table:
    # Where each row stands in its file.
    rows: NDArray[np.intp]
    schema: Schema
    choices: Choices
    # These four are by input name.
    cells: dict[str, NDArray[Any]] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    places: dict[str, int] = field(default_factory=dict)
    # Inputs that are set once above the table: the cell, and its label's unit.
    settings: dict[str, tuple[Any, Notation]] = field(default_factory=dict)
    carried: dict[str, NDArray[Any]] = field(default_factory=dict)
    # Those of the carried columns that stand before the first input, where a report puts its labels.
    labels: list[str] = field(default_factory=list)
    # Rows that fail whatever their cells hold.
    doubts: list[tuple[NDArray[np.bool_], InputError]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Whoever reads the table adds their own, and asks them all before using it.
    questions: list[Question] = field(default_factory=list)
    # Whether the rows add up to a total that the file states.
    is_reconciled: bool = False
    decimal: str = TYPED.decimal

    @property
    def amount(self) -> str | None:
        return next((name for name in self.schema.amounts if name in self.cells), None)

    @property
    def unexplained(self) -> dict[str, NDArray[Any]]:
        """The carried columns about which the user has said nothing."""
        explained = [*self.choices.ignored, *(header for header, _ in self.choices.where)]
        return {title: column for title, column in self.carried.items() if not title_among(explained, title)}

    def part(self, rows: slice | NDArray[np.intp]) -> Table:
        """Text that was packed to save memory is unpacked."""

        def cut(columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
            return {
                name: each[rows].astype(object) if each.dtype.kind == "T" else each[rows]
                for name, each in columns.items()
            }

        doubts = [(doubted[rows], cause) for doubted, cause in self.doubts]
        return replace(self, rows=self.rows[rows], cells=cut(self.cells), carried=cut(self.carried), doubts=doubts)

    def drop(self, dropped: NDArray[np.bool_]) -> None:
        if dropped.any():
            self.doubts = [(doubted[~dropped], cause) for doubted, cause in self.doubts]
            self.rows = self.rows[~dropped]
            for columns in (self.cells, self.carried):
                columns.update({name: column[~dropped] for name, column in columns.items()})

    def listed_rows(self, picked: Mask) -> str:
        rows = [str(row) for row in self.rows[picked]]
        more = f" and {len(rows) - _MOST_NOTED:,} more" if len(rows) > _MOST_NOTED else ""
        return f"row{'s' * (len(rows) > 1)} {', '.join(rows[:_MOST_NOTED])}{more}"

    def note_left_out(self, picked: Mask, what: str) -> None:
        if picked.any():
            self.notes.append(f"Left out as {what}: {self.listed_rows(picked)}.")

    def ask_whether_to_keep(self, picked: Mask, sentence: str) -> None:
        rows = self.rows[picked]
        answers = for_rows("to count them", "keep", rows), for_rows("to leave them out", "ignore", rows)
        self.questions.append(Question(sentence, answers))

    def faults(self) -> Faults:
        faults = Faults()
        for doubted, cause in self.doubts:
            faults.add(doubted, cause)
        return faults

    def unreadable(self, faults: Faults) -> list[Question]:
        """For a table whose rows count together, so that one bad row spoils the whole."""
        if faults.causes is None:
            return []
        failed, causes = (np.broadcast_to(each, len(self.rows)) for each in (faults.failed, faults.causes))
        details = [self.describe(place, causes[place]) for place in np.flatnonzero(failed)[:_MOST_NOTED].tolist()]
        sentence = f"The file cannot be read in {self.listed_rows(failed)}. Correct it, or answer below."
        answers = [for_rows("only if nothing there should count", "ignore", self.rows[failed])]
        if doubted := [
            row for row, cause in zip(self.rows[failed], causes[failed], strict=True) if "--keep" in str(cause)
        ]:
            answers.insert(0, for_rows("if it is no total, and counts", "keep", doubted))
        return [Question(sentence, answers, details)]

    def describe(self, place: int, cause: InputError) -> str:
        column = f", column {self.titles[cause.name]}" if cause.name in self.titles else ""
        words = str(cause).removeprefix(f"{cause.name}: " if column else "").replace(ROW, str(self.rows[place]))
        if column and "add its scale" in words:
            words += f" Or give the column's, as in {option('unit', cause.name, 'B')}."
        return f"Row {self.rows[place]}{column}: {words}"


def matching(column: NDArray[Any], test: Callable[[Any], object], kind: Any = str) -> Mask:
    if kind is not object and column.dtype.kind == "f":
        return np.zeros(len(column), bool)
    cells, places = distinct(column)
    return np.fromiter((isinstance(cell, kind) and bool(test(cell)) for cell in cells), bool, len(cells))[places]
