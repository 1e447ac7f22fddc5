"""From a grid of cells to a Table, with the questions that its structure raises."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.cells import all_text
from chinchilla_xl.core.inputs.parsing import UNKNOWN, decimal_shown, tidy
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables import context
from chinchilla_xl.workbooks.tables.choices import Choices, among, option, title_among
from chinchilla_xl.workbooks.tables.columns import named_columns
from chinchilla_xl.workbooks.tables.dates import settle_dates
from chinchilla_xl.workbooks.tables.filters import is_wanted
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import Schema
from chinchilla_xl.workbooks.tables.questions import Question, answer
from chinchilla_xl.workbooks.tables.remarks import Remarks
from chinchilla_xl.workbooks.tables.sources import MOST_ROWS
from chinchilla_xl.workbooks.tables.table import Grid, Mask, Table, matching
from chinchilla_xl.workbooks.tables.totals import find_totals

_EITHER_WAY = re.compile(r"(?<![0-9.,])[0-9]{1,3}[.,][0-9]{3}(?![0-9.,])")
_NO_FIGURES = (Unit.LAW, Unit.CURRENCY, Unit.DATE, Unit.TEXT)
_ONE_DIGIT = str.maketrans("23456789", "1" * 8)


def make_table(grid: Grid, schema: Schema, choices: Choices) -> Table:
    table = named_columns(grid, schema, choices)
    if not table.notations:
        raise InputError(
            f"No column is an input, such as {listed(schema.amounts, 'or')}."
            f" Name one with {option('column', schema.amounts[0], 'HEADER')}."
        )
    ignored = among(table.rows, choices.ignored)
    remarks = Remarks(table, ignored)
    if not grid.is_frame:
        if not ignored[:1].any() and context.read_units_row(table):
            remarks.skipped[0] = True
        remarks.skip_repeated_headers()
        context.read_surroundings(table, grid, remarks.skip_remarks(grid.last_row))
    figures = (table.cells[name] for name in table.notations if schema.inputs[name].unit not in _NO_FIGURES)
    table.decimal = choices.decimal or decimal_evidence(figures) or grid.decimal
    table.notations = {name: notation._replace(decimal=table.decimal) for name, notation in table.notations.items()}
    hidden = _hidden(table, grid, remarks.skipped)
    totals = find_totals(table, ~remarks.skipped, ignored | hidden, remarks.blank)
    table.note_left_out(totals, "totals")
    table.note_left_out(ignored, "you asked")
    table.drop(remarks.skipped | totals | hidden)
    _filter(table)
    if not 0 < len(table.rows) <= MOST_ROWS:
        count = f"more than {MOST_ROWS:,} rows, which is the limit" if len(table.rows) else "no rows under its header"
        raise InputError(f"The table has {count}.")
    _ask_about_struck(table, grid)
    settle_dates(table)
    if table.carried:
        table.notes.insert(0, f"Columns not used: {', '.join(table.carried)}.")
    return table


def _hidden(table: Table, grid: Grid, skipped: Mask) -> Mask:
    """The rows to leave out."""
    hidden = np.isin(table.rows, list(grid.hidden_rows)) & ~skipped
    if hidden.any() and not table.choices.hidden:
        answers = answer("leaves out what is hidden", "hidden", "skip"), answer("counts it", "hidden", "keep")
        table.questions.append(Question(f"The sheet hides {table.listed_rows(hidden)}.", answers))
    hidden &= table.choices.hidden == "skip"
    table.note_left_out(hidden, "hidden")
    return np.asarray(hidden)


def _ask_about_struck(table: Table, grid: Grid) -> None:
    """A comment that is struck through says nothing about its row."""
    rows = [row for row, place in grid.struck if place in table.places.values()]
    if (struck := np.isin(table.rows, rows) & ~among(table.rows, table.choices.kept)).any():
        table.ask_whether_to_keep(struck, f"The sheet strikes through {table.listed_rows(struck)}.")


def _filter(table: Table) -> None:
    wanted: dict[str, set[str]] = {}
    titles = [*table.carried, *table.titles.values()]
    for header, value in table.choices.where:
        wanted.setdefault(title_among(titles, header) or header, set()).add(tidy(value))
    for title, values in wanted.items():
        columns = table.carried | {table.titles[name]: column for name, column in table.cells.items()}
        kept = matching(columns[title], partial(is_wanted, values=values), object)
        if not kept.any():
            held = list(dict.fromkeys(map(as_text, columns[title].tolist())))[:6]
            raise InputError(
                f"No row has {listed(sorted(values), 'or')} under {title}, which holds {listed(map(quoted, held))}."
            )
        if not kept.all():
            table.notes.append(f"Left out by {title}: {(~kept).sum():,} of {len(kept):,} rows.")
        table.drop(~kept)


def decimal_evidence(columns: Iterable[Any]) -> str:
    """The decimal mark that the numbers show; UNKNOWN if they disagree; "" if they show none, or it is moot."""
    shapes: set[str] = set()
    for text in map(all_text, columns):
        text = text.translate(_ONE_DIGIT) if "." in text or "," in text else ""
        # Cells that differ only in their digits show the same mark.
        shapes |= {shape for shape in set(text.split("\0")) if "." in shape or "," in shape}
    if not any(map(_EITHER_WAY.search, shapes)):
        return ""
    marks = set(map(decimal_shown, shapes)) - {""}
    return UNKNOWN if len(marks) > 1 else "".join(marks)
