"""A table as a file has it, and as the model needs it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.cells import distinct
from chinchilla_xl.core.inputs.parsing import TYPED, Notation, tidy
from chinchilla_xl.workbooks.tables.choices import Choices, option
from chinchilla_xl.workbooks.tables.headers import Schema

Mask: TypeAlias = NDArray[np.bool_]
_MOST_NOTED = 10
# In a doubt, it stands for the number of the row.
ROW = "{row}"


class Grid(NamedTuple):
    titles: list[Any]
    columns: list[NDArray[Any]]
    first_row: int = 1
    above: Sequence[Sequence[Any]] = ()
    decimal: str = TYPED.decimal
    # In delimited text, a cell past the last title means that a separator has split a value.
    delimited: bool = False
    hidden_rows: Collection[int] = ()
    # Of the Excel table that the header starts, if it starts one.
    last_row: int | None = None

    @property
    def is_frame(self) -> bool:
        """A DataFrame has no titles, remarks or merged cells."""
        return self.first_row == 1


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
    decimal: str = TYPED.decimal

    @property
    def amount(self) -> str | None:
        return next((name for name in self.schema.amounts if name in self.cells), None)

    @property
    def unexplained(self) -> dict[str, NDArray[Any]]:
        """The carried columns about which the user has said nothing."""
        filtered = [tidy(title) for title, _ in self.choices.where]
        return {
            title: column
            for title, column in self.carried.items()
            if not self.choices.ignores(title) and tidy(title) not in filtered
        }

    def part(self, rows: slice) -> Table:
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

    def faults(self) -> Faults:
        faults = Faults()
        for doubted, cause in self.doubts:
            faults.add(doubted, cause)
        return faults

    def refuse_any(self, faults: Faults) -> None:
        """For a table whose rows count together, so that one bad row spoils the whole."""
        if faults.causes is not None:
            first = int(np.argmax(faults.failed))
            words = self.describe(first, np.broadcast_to(faults.causes, len(self.rows))[first])
            raise InputError(
                words if "--ignore" in words else f"{words} To leave it out, add --ignore {self.rows[first]}."
            )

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
