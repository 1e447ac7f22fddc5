"""The figures that are typed by month, at the top of a saved plan's Model sheet."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, cast

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import InputError, about, listed
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS
from chinchilla_xl.core.inputs.parsing import as_month, is_blank
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.inputs.tables import ByMonth
from chinchilla_xl.core.tracing.dates import calendar_date, first_of_month, month_start, months_between
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.workbooks.saved.opened import address
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan.months import TYPED_MONTHS

_MONTH, *_FIGURES = ByMonth._fields


def _first_day(month: object) -> float:
    return float(first_of_month(read_amount(as_month(month), BY_MONTH_COLUMNS[_MONTH])[0]))


class TypedMonths:
    def __init__(self, values: Values) -> None:
        """Make it before the inputs are read: a figure stays with its month, wherever an option moves the start."""
        self.values, saved = values, values.saved
        saved.require([TYPED_MONTHS, *_FIGURES])
        self._cells: list[tuple[float, str, Cell]] = []
        self._replaced: set[float] = set()
        headers = saved.rows(TYPED_MONTHS)[0]
        # The command writes them as dates once a figure is typed, where a specimen has formulas.
        for header in [header for header in headers if not saved.is_calculated(header)]:
            if isinstance(saved.stored(header), date):
                saved.claim(header)
        for name in _FIGURES:
            for cell in saved.rows(name)[0]:
                number = cell.column - headers[0].column
                if not is_blank(cell.value):
                    self._cells.append((self._month_of(headers[number:], number, cell), name, cell))

    def _month_of(self, headers: tuple[Cell, ...], number: int, cell: Cell) -> float:
        saved = self.values.saved
        month = saved.stored(saved.claim(headers[0])) if headers else None
        with about(f"The figure in {address(cell)}"):
            if month is None and headers and saved.is_calculated(headers[0]):
                return cast(float, month_start(_first_day(self.values.of(saved.cell("start_date"))), number))
            if month is None:
                raise InputError("It needs its month above it.")
            return _first_day(month)

    def read(self, given: Iterable[Mapping[str, object]]) -> list[Mapping[str, object]]:
        """A month that is `given` takes the place of all that was typed for it."""
        given, found = list(given), dict[float, dict[str, Any]]()
        months = {_first_day(row[_MONTH]): row for row in given}
        self._replaced = set(months)
        for month, name, cell in self._cells:
            if not is_blank(figure := self.values.of(cell)):
                if name in found.setdefault(month, {_MONTH: calendar_date(month)}):
                    raise InputError(f"{address(cell)} is under a month that is there twice: give it one column.")
                found[month][name] = figure
        for month, row in months.items():
            if dropped := [name for name in found.pop(month, ()) if name not in row]:
                words = month_text(month)
                self.values.saved.remarks.append(f"{words} is as you now give it, without its {listed(dropped)}.")
        return [*found.values(), *given]

    def claim(self, start_date: Any) -> None:
        for month, name, cell in self._cells:
            number = int(cast(float, months_between(start_date, month))) + 1
            self.values.saved.claim(cell, f"{name} {number}", keeps_formula=month not in self._replaced)
