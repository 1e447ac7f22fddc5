"""The Workings and Solver sheets. A request has a column, and each step is one formula, copied across them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from chinchilla_xl.core.portfolios.across import FIRST_COLUMN, is_across
from chinchilla_xl.core.tracing.formula import COLUMN, Formula
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet

_LOOSE_CELL = re.compile(r"!([A-Z]+)(\d+)")
# In characters, with each reference's sheet.
_LONGEST_WITHOUT_A_ROW = 250


def _as_stored(value: Any) -> Any:
    """A formula gives 0 for an empty cell, and an error in place of infinity."""
    return 0.0 if value is None else math.nan if value in (math.inf, -math.inf) else value


class _RequestSheet(Sheet):
    def __init__(self, book: Book, name: str, purpose: str, columns: int) -> None:
        super().__init__(book, name, name, purpose, [48, *[15] * (columns + 1)], landscape=True)
        book.sheets.append(self)
        self.printed_columns, self.printed_rows, self.is_rough = 6, STATUS_ROW, True
        # Thousands of ruled cells are slow to open and save.
        self.roles = {"value": "small", "label": "small label", "unit": "small label"}

    def line(self, label: Any, content: Any, unit: Unit = Unit.NONE, *more: Any, **options: Any) -> Formula:
        if is_across(self.gated(content)):
            return self.over_periods(label, content, unit)
        return super().line(label, content, unit, *more, **options)

    def over_periods(self, label: str, formula: Formula, unit: Unit, role: str = "value") -> Formula:
        """Here it is the requests that lie across."""
        formula = self.gated(formula)
        values = list(map(_as_stored, formula.value.tolist()))
        text = _LOOSE_CELL.sub(r"!$\1$\2", formula.text).replace(self._prefix, "")
        self._labelled(label, unit, role)
        style = self.book.style(self.roles[role], unit)
        self.grid.copied_across(self.row, FIRST_COLUMN, style, text.replace(COLUMN, LETTERS[FIRST_COLUMN]), values)
        self.grid.pack(self.row)
        self.row += 1
        return Formula.of(
            f"{self._prefix}{COLUMN}${self.row - 1}", np.array(values, object if str in map(type, values) else None)
        )


class RequestWorkings(Places):
    def __init__(self, book: Book, requests: int) -> None:
        said = "Nothing here needs changing, and none of it is printed."
        steps = _RequestSheet(book, "Workings", f"The model's steps, in order. {said}", max(requests, PERIODS))
        search = _RequestSheet(book, "Solver", f"The search for each request's model. {said}", requests)
        super().__init__(book, dict.fromkeys(Place, steps) | {Place.SOLVER: search}, Place.PAGES)

    def step(self, label: str, formula: Formula, unit: Unit) -> Formula:
        """A row has a cell for every request, so the search writes its shorter steps out where they are used."""
        is_short = self.place is Place.SOLVER and len(formula.terms[0].text) < _LONGEST_WITHOUT_A_ROW
        return formula if is_short else super().step(label, formula, unit)

    @contextmanager
    def section(self, title: str, condition: Any = True, place: Place | None = None) -> Iterator[None]:
        """A titled section keeps its steps together, without the headings that a plan gives them."""
        is_outermost = bool(title) and self.place is Place.PAGES
        with super().section(title, condition, Place.CASES if is_outermost else place):
            yield

    def numbered(self, label: str, count: int) -> Formula:
        """A row that counts the requests from 1."""
        numbers = np.arange(1.0, count + 1)
        self.line(label, numbers, Unit.COUNT)
        return Formula.of(f"{self.sheet.name}!{COLUMN}${self.sheet.row - 1}", numbers)
