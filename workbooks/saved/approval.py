"""The Approval sheet of a saved plan: the approval, its history, and the answers about bills."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import chain
from typing import Any

import numpy as np
from openpyxl.cell import Cell

from chinchilla_xl.core.close.approval import (
    APPROVED_FIGURES,
    APPROVED_INPUTS,
    APPROVED_MONTHS,
    ESSENTIAL_FIGURES,
    Approval,
    Heading,
)
from chinchilla_xl.core.close.history import HISTORY_COLUMNS, HistoryRow
from chinchilla_xl.core.errors import InputError, quoted
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.saved.opened import address, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan.approval import PARTIAL

HISTORY, ANSWERS = "history", "bill_answers"


def as_figure(value: Any) -> Any:
    """Text stays as it is, a date is Excel's number for it, and a blank is NaN."""
    if isinstance(value, date):
        return np.float64(serial(value))
    return math.nan if is_blank(value) else value if isinstance(value, str) else np.float64(value)


def is_number(figure: Any) -> bool:
    return isinstance(figure, float) and math.isfinite(figure)


def pasted_block(values: Values) -> list[list[Any]]:
    """The figures in each row of the approved block. There are no rows if it holds no number."""
    saved = values.saved
    saved.require(["approved", "approved_names"])
    cells = saved.rows("approved")
    if formula_of(cells[0][0]):
        raise InputError(PARTIAL)
    rows = [[as_figure(values.of(saved.claim(cell))) for cell in row] for row in cells]
    return rows if any(map(is_number, chain(*rows))) else []


def read_approval(values: Values) -> Approval | None:
    saved = values.saved
    if not (rows := pasted_block(values)):
        return None
    cells, names = saved.rows("approved"), [saved.stored(name) for (name,) in saved.rows("approved_names")]
    figures = dict.fromkeys(APPROVED_FIGURES, math.nan)
    # An input that is newer than the approval stood at its default.
    figures |= {name: spec.by_name(spec.blank) for name, spec in APPROVED_INPUTS.items()}
    for name, row, (cell, *_) in zip(names, rows, cells, strict=False):
        if name in figures:
            figures[name] = row[0]
            saved.claim(cell, f"approved {name}")
    # A row or a column that the user inserted among them is empty.
    periods = [at for at, row in enumerate(rows) if is_number(row[1])][: PERIODS - 1]
    columns = [at for at in range(1, len(rows[0])) if any(is_number(rows[period][at]) for period in periods)]
    amounts = [[rows[period][at] for period in periods] for at in columns]
    is_whole = (len(periods), len(columns)) == (PERIODS - 1, len(APPROVED_MONTHS))
    if not (is_whole and all(map(is_number, chain((figures[name] for name in ESSENTIAL_FIGURES), *amounts)))):
        raise InputError(PARTIAL)
    for name, at in zip(APPROVED_MONTHS, columns, strict=True):
        for place, period in enumerate(periods, 1):
            saved.claim(cells[period][at], f"approved {name} {place}")
    return Approval(figures, dict(zip(APPROVED_MONTHS, np.array(amounts, float), strict=True)))


def table_rows(values: Values, table: str, titles: Mapping[str, str]) -> Iterator[dict[str, Cell]]:
    """The cells of each row under a named table's header. `titles` has the field for each column's title."""
    saved = values.saved
    saved.require([table])
    header, *rows = saved.rows(table, in_use=True)
    places = saved.columns(header, titles)
    if missing := [title for title, field in titles.items() if field not in places]:
        sheet = header[0].parent.title
        raise InputError(f"{saved.path} cannot be read, because {sheet} has no column {quoted(missing[0])}.")
    return ({field: row[place] for field, place in places.items()} for row in rows)


def read_history(
    values: Values, headings: Mapping[str, Heading] = HISTORY_COLUMNS
) -> list[tuple[HistoryRow, Mapping[str, Cell]]]:
    return figure_rows(values, HISTORY, headings, "as_of_date")


def figure_rows(
    values: Values, table: str, headings: Mapping[str, Heading], key: str
) -> list[tuple[HistoryRow, Mapping[str, Cell]]]:
    """Each row that has a figure under `key`, with its cells."""
    found: list[tuple[HistoryRow, Mapping[str, Cell]]] = []
    for cells in table_rows(values, table, {label: name for name, (label, _) in headings.items()}):
        if is_blank(values.of(cells[key])):
            continue
        row = {name: as_figure(values.of(values.saved.claim(cell))) for name, cell in cells.items()}
        for name, figure in row.items():
            if isinstance(figure, str) and headings[name].unit is not Unit.TEXT:
                kind = "date" if headings[name].unit is Unit.DATE else "number"
                raise InputError(f"{address(cells[name])}, in the {table}, must be a {kind}, not {quoted(figure)}.")
        found.append((row, cells))
    return found


def read_answers(values: Values) -> list[tuple[Sequence[str], Mapping[str, Cell]]]:
    """Each key and its answer, with their cells."""
    found: list[tuple[Sequence[str], Mapping[str, Cell]]] = []
    for cells in table_rows(values, ANSWERS, {"Key": "Key", "Answer": "Answer"}):
        pair = [values.of(cells[title]) for title in ("Key", "Answer")]
        if not any(text in (None, "") for text in pair):
            found.append((tuple(map(str, pair)), {title: values.saved.claim(cell) for title, cell in cells.items()}))
    return found
