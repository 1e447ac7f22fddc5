"""A table of figures that are typed by month: a row for each month, with its factors and other costs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError, Rule, listed
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.parsing import as_month
from chinchilla_xl.core.inputs.reading import Formatted, read_amounts
from chinchilla_xl.core.tracing.dates import calendar_date
from chinchilla_xl.workbooks.tables.assembly import make_table
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.files import read_grid
from chinchilla_xl.workbooks.tables.headers import FREE_TEXT, Schema, in_words
from chinchilla_xl.workbooks.tables.questions import Blank, Question, Unanswered, answer, ask
from chinchilla_xl.workbooks.tables.table import Table, matching

_MONTH, *_FIGURES = BY_MONTH_COLUMNS
_ALIASES = {_MONTH: ("date", "period"), "other_costs": ("other cost",)}
_INPUTS = {name: replace(spec, aliases=_ALIASES.get(name, ())) for name, spec in BY_MONTH_COLUMNS.items()}
# The header is the row that names the month, but only the costs can add up to a total.
_HEADER, _ROWS = Schema(_INPUTS, (_MONTH,)), Schema(_INPUTS, ("other_costs",))


def _check_columns(table: Table) -> None:
    if _MONTH not in table.cells:
        named = answer("names it", "column", _MONTH, Blank("HEADER"))
        raise Unanswered(Question("No column gives the month.", [named]))
    if not table.cells.keys() & _FIGURES:
        sentence = f"No column gives {listed(_FIGURES, 'or')}. The table needs a row for each month."
        raise Unanswered(Question(sentence, [answer("names one", "column", Blank("NAME"), Blank("HEADER"))]))


def _column_questions(table: Table) -> Iterator[Question]:
    """Any column but a comment may be a cost, a currency or a status."""
    for title, column in table.unexplained.items():
        if not (FREE_TEXT.fullmatch(in_words(title)) or blanks(column).all()):
            uses = [answer("if it gives that", "column", name, title) for name in _FIGURES if name not in table.cells]
            yield Question(f"Column {title} is not used.", [*uses, answer("if it changes nothing", "ignore", title)])


def _change_rules(table: Table) -> Iterator[Rule]:
    """+10% would be read as a tenth."""
    for name in table.cells.keys() & {"demand_factor", "price_factor"}:
        is_change = matching(table.cells[name], re.compile(r"\s*\+").match)
        yield Rule(is_change, "It is a multiple, not a change: write +10% as 1.1.", name)


def _rows(table: Table) -> list[dict[str, Any]]:
    _check_columns(table)
    faults, names = table.faults(), [name for name in _FIGURES if name in table.cells]
    months = np.fromiter(map(as_month, table.cells[_MONTH]), object)
    days = read_amounts(months, _INPUTS[_MONTH], faults).values
    faults.apply(_change_rules(table))
    columns = {name: read_amounts(table.cells[name], _INPUTS[name], faults, table.notations[name]) for name in names}
    ask([*table.questions, *_column_questions(table)])
    ask(table.unreadable(faults))

    rows: list[dict[str, Any]] = [{_MONTH: calendar_date(day)} for day in days]
    for name, (figures, marks) in columns.items():
        currencies = np.broadcast_to(marks, len(rows))
        for place in np.flatnonzero(~blanks(table.cells[name])):
            rows[place][name] = Formatted(float(figures[place]), str(currencies[place]), final=True)
    if not (typed := [row for row in rows if len(row) > 1]):
        raise InputError("No month in the table has a figure.")
    return typed


def read_by_month(path: Path, choices: Choices) -> list[dict[str, Any]]:
    """Rows for `read_months`. Each amount keeps its currency, so that the plan can refuse another."""
    return _rows(make_table(read_grid(path, _HEADER, choices), _ROWS, choices).part(slice(None)))
