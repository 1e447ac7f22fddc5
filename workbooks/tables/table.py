"""From a grid of cells to named columns, without the rows that are not data."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from openpyxl.utils import get_column_letter

from chinchilla_xl.core.assumptions import blanks
from chinchilla_xl.core.errors import Faults, InputError, listed, nearest, quoted
from chinchilla_xl.core.inputs import INPUTS
from chinchilla_xl.core.parsing import TYPED, UNKNOWN, Kind, Notation, decimal_shown, is_blank, tidy
from chinchilla_xl.core.reading import Formatted, Unreadable, read_amounts
from chinchilla_xl.workbooks.tables.headers import NAME, read_heading, read_unit
from chinchilla_xl.workbooks.tables.sources import MOST_ROWS

_TOTAL_WORDS = r"(?:(?:grand|sub)[ -]?)?totals?|sum|summe|zwischensumme|gesamt(?:summe)?"
_ONLY_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORDS})\W*", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(rf"\b(?:{_TOTAL_WORDS})\b", re.IGNORECASE)
_EITHER_WAY = re.compile(r"(?<![0-9.,])[0-9]{1,3}[.,][0-9]{3}(?![0-9.,])")
_TITLE_UNIT = re.compile(r"\bin ([^,;()]+)|\(([^()]+)\)|([$€£] ?(?:'?000s?|[a-z]+))\b")
_AMOUNTS = ("budget", "flops", "params")
_MOST_NOTED = 10


class Grid(NamedTuple):
    titles: list[Any]
    columns: list[NDArray[Any]]
    first_row: int = 1
    above: Sequence[Sequence[Any]] = ()
    decimal: str = TYPED.decimal
    # In delimited text, a cell past the last title means that a separator has split a value.
    delimited: bool = False


@dataclass
class Table:
    # Where each row stands in its file.
    rows: NDArray[np.intp]
    cells: dict[str, NDArray[Any]] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    carried: dict[str, NDArray[Any]] = field(default_factory=dict)
    ragged: Any = np.False_
    notes: list[str] = field(default_factory=list)

    def drop(self, dropped: NDArray[np.bool_]) -> None:
        if dropped.any():
            self.ragged = np.broadcast_to(self.ragged, self.rows.shape)[~dropped]
            self.rows = self.rows[~dropped]
            for columns in (self.cells, self.carried):
                columns.update({name: column[~dropped] for name, column in columns.items()})

    def faults(self) -> Faults:
        faults = Faults()
        faults.add(
            self.ragged,
            InputError("It has more cells than the header: put quotes around a value with a comma."),
        )
        return faults

    def describe(self, place: int, cause: InputError) -> str:
        column = f", column {self.titles[cause.name]}" if cause.name in self.titles else ""
        return f"Row {self.rows[place]}{column}: {str(cause).removeprefix(f'{cause.name}: ' if column else '')}"


def as_text(cell: Any) -> str:
    if isinstance(cell, Formatted):
        return f"{cell.number * 100:.15g}%" if cell.final else as_text(cell.number)
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, Unreadable):
        return "#N/A"
    return "" if cell is None else repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def make_table(grid: Grid, wanted: Collection[str], decimal: str | None) -> Table:
    table = _named_columns(grid, wanted)
    if not table.cells.keys() - {NAME}:
        raise InputError(
            f"No column is an input, such as {listed([name for name in _AMOUNTS if name in wanted], 'or')}."
        )
    empty = {name: blanks(column) for name, column in table.cells.items()}
    filled = sum(~blank for blank in (*empty.values(), *map(blanks, table.carried.values())))
    skipped = (filled == 0) & ~table.ragged
    _units_row(table, skipped)
    _units_in_titles(table, grid.above)
    mark = decimal or _decimal_evidence(table) or grid.decimal
    table.notations = {name: notation._replace(decimal=mark) for name, notation in table.notations.items()}
    if grid.first_row > 1:
        skipped |= _repeated_headers(table, wanted)
    totals = _total_rows(table, empty, skipped)
    _note_rows(table, totals, "totals")
    if grid.first_row > 1:
        footnotes = _footnotes(table, empty, filled, skipped | totals)
        _note_rows(table, footnotes, "remarks")
        skipped |= footnotes
    table.drop(skipped | totals)
    if not 0 < len(table.rows) <= MOST_ROWS:
        count = f"more than {MOST_ROWS:,} rows, which is the limit" if len(table.rows) else "no rows under its header"
        raise InputError(f"The table has {count}.")
    return table


def _named_columns(grid: Grid, wanted: Collection[str]) -> Table:
    table = Table(np.arange(len(grid.columns[0]) if grid.columns else 0) + grid.first_row)
    for place, column in enumerate(grid.columns):
        title = " ".join(as_text(grid.titles[place]).split()) if place < len(grid.titles) else ""
        heading = read_heading(title, wanted)
        if not title and blanks(column).all():
            continue
        if grid.delimited and place >= len(grid.titles):
            table.ragged = table.ragged | ~blanks(column)
        elif not heading or (heading.name == NAME and NAME in table.cells):
            title = title or f"Column {get_column_letter(place + 1)}"
            table.carried[f"{title} ({place + 1})" if title in table.carried else title] = column
        elif heading.notation is None:
            raise InputError(
                f"The unit in column {quoted(title)} is not one for {heading.name}: convert the column, or rename it."
            )
        elif heading.name in table.cells:
            raise InputError(
                f"Columns {quoted(table.titles[heading.name])} and {quoted(title)} both give"
                f" {heading.name}: rename one."
            )
        else:
            table.cells[heading.name], table.titles[heading.name] = column, title
            if heading.name != NAME:
                table.notations[heading.name] = heading.notation
    if table.carried:
        missing = [name for name in wanted if name not in table.cells]
        guesses = (
            f"{title} ({guess}?)" if (guess := nearest(title, missing, only_close=True)) else title
            for title in table.carried
        )
        table.notes.append(f"Columns not used: {', '.join(guesses)}.")
    return table


def _note_rows(table: Table, picked: NDArray[np.bool_], what: str) -> None:
    if rows := [str(row) for row in table.rows[picked]]:
        more = f" and {len(rows) - _MOST_NOTED:,} more" if len(rows) > _MOST_NOTED else ""
        table.notes.append(f"Left out as {what}: row{'s' * (len(rows) > 1)} {', '.join(rows[:_MOST_NOTED])}{more}.")


def _units_row(table: Table, skipped: NDArray[np.bool_]) -> None:
    """A second header row, such as `$M` under `Budget`."""
    first = {name: cell for name in table.notations for cell in table.cells[name][:1] if not is_blank(cell)}
    headings = {name: read_heading(f"{name} ({cell})", [name]) for name, cell in first.items() if isinstance(cell, str)}
    units = {name: heading.notation for name, heading in headings.items() if heading and heading.notation}
    if len(units) == len(first) and any(unit != TYPED for unit in units.values()):
        table.notations |= {name: _with_unit(table.notations[name], unit) for name, unit in units.items()}
        table.notes.append(f"Row {table.rows[0]} was read as the columns' units.")
        skipped[0] = True


def _with_unit(own: Notation, unit: Notation) -> Notation:
    """What a header says comes first."""
    return Notation._make(mine if mine != plain else other for mine, other, plain in zip(own, unit, TYPED, strict=True))


def _units_in_titles(table: Table, above: Sequence[Sequence[Any]]) -> None:
    """A line such as `All amounts in EUR millions` holds for money columns that name no unit of their own."""
    for text in (cell for row in above for cell in row if isinstance(cell, str)):
        phrases = (phrase for found in _TITLE_UNIT.findall(tidy(text)) for phrase in found if phrase)
        unit = next((unit for unit in map(read_unit, phrases) if unit and (unit.exponent or unit.currency)), None)
        for name, own in table.notations.items():
            if unit and INPUTS[name].kind is Kind.MONEY:
                table.notations[name] = _with_unit(own, unit)
                if table.notations[name] != own:
                    table.notes.append(f"{table.titles[name]} was read in the unit of the title {quoted(text)}.")


def _decimal_evidence(table: Table) -> str:
    """The decimal mark that the table's numbers show; UNKNOWN if they disagree; "" if they show none, or it is moot."""
    numeric = (name for name in table.notations if INPUTS[name].kind not in (Kind.LAW, Kind.CURRENCY))
    texts = [
        cell
        for name in numeric
        for cell in table.cells[name].tolist()
        if isinstance(cell, str) and ("." in cell or "," in cell)
    ]
    if not _EITHER_WAY.search("\n".join(texts)):
        return ""
    # Cells that differ only in their digits show the same mark.
    shapes = {text.translate(_ONE_DIGIT) for text in texts}
    marks = set(map(decimal_shown, shapes)) - {""}
    return UNKNOWN if len(marks) > 1 else "".join(marks)


_ONE_DIGIT = str.maketrans("23456789", "1" * 8)


def _matching(column: NDArray[Any], test: Any) -> NDArray[np.bool_]:
    found = (isinstance(cell, str) and bool(test(cell)) for cell in column.tolist())
    matches: NDArray[np.bool_] = np.fromiter(found, bool, len(column))
    return matches


def _repeated_headers(table: Table, wanted: Collection[str]) -> NDArray[np.bool_]:
    """The same header again is a page break. Another header starts a table whose rows would be misread."""
    first = table.cells[next(iter(table.notations))]
    suspects = _matching(
        first,
        lambda cell: not cell[:1].isdigit() and read_heading(cell, wanted),
    )
    for place in np.flatnonzero(suspects):
        found = {name: as_text(column[place]) for name, column in table.cells.items()}
        if any(tidy(text) != tidy(table.titles[name]) for name, text in found.items()):
            if sum(bool(read_heading(text, wanted)) for text in found.values()) > 1:
                raise InputError(
                    f"Row {table.rows[place]} starts a second table with other columns: give it a sheet of its own."
                )
            suspects[place] = False
    return suspects


def _total_rows(table: Table, empty: dict[str, NDArray[np.bool_]], skipped: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rows that say Total and choose no chip, or that say so or have no name and do add up the rows above."""
    totals = np.zeros(len(table.rows), dtype=bool)
    labels = [column for column in (table.cells.get(NAME), *list(table.carried.values())[:2]) if column is not None]
    amount = next((name for name in _AMOUNTS if name in table.cells), None)
    if not amount:
        return totals
    no_chip = empty.get("gpu", ~totals)
    mentions = np.any([_matching(column, _MENTIONS_TOTAL.search) for column in labels] or [totals], axis=0)
    suspects = (mentions | (empty.get(NAME, totals) & no_chip & (not empty.get(NAME, totals).all()))) & ~skipped
    if not suspects.any():
        return totals
    # A total may be past the bounds of a single project.
    spec = INPUTS[amount].unbounded()
    amounts = np.nan_to_num(read_amounts(table.cells[amount], spec, Faults(), table.notations[amount]).values)
    before = np.concatenate([[0], np.cumsum(amounts)])
    counted = np.concatenate([[0], np.cumsum(amounts > 0)])
    group_start, in_totals = 0, 0.0
    for place in np.flatnonzero(suspects).tolist():
        sums = (before[place] - before[group_start], before[place] - in_totals)
        adds_up = amounts[place] > 0 and any(math.isclose(amounts[place], each, rel_tol=5e-3) for each in sums)
        only_total = any(_ONLY_TOTAL.fullmatch(as_text(column[place])) for column in labels)
        # "Total Recall" after one project of the same budget is a project.
        convincing = only_total or counted[place] - counted[group_start] != 1
        if (only_total and no_chip[place]) or (adds_up and convincing and (no_chip[place] or only_total)):
            totals[place], group_start, in_totals = True, place + 1, in_totals + amounts[place]
    return totals


def _footnotes(
    table: Table, empty: dict[str, NDArray[np.bool_]], filled: Any, skipped: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Lone pieces of text after the last project and a gap or a total, and rows with neither name nor input."""
    no_inputs = np.all([blank for name, blank in empty.items() if name != NAME], axis=0)
    first = np.where(filled == 1, next(iter(table.cells.values())), "")
    prose = _matching(first, lambda cell: re.match(r"\W*[^\W\d]{3}", cell) and " " in cell)
    lone: NDArray[np.bool_] = (filled == 1) & (no_inputs | prose) & ~skipped
    data = np.flatnonzero(~skipped & ~lone)
    gaps = np.flatnonzero(skipped[data[-1] :]) + data[-1] if len(data) else data
    lone[: gaps[0] if len(gaps) else len(lone)] = False
    if NAME in empty:
        lone |= empty[NAME] & no_inputs & (filled > 0) & ~skipped & ~table.ragged
    return lone
