"""The Inputs sheet: one row for each input, with its default, the value in use, and its check."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from openpyxl.utils import get_column_letter

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.formula import Formula, Term, negated, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, is_formula, match, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Workings
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import (
    UNREAD,
    allowed,
    as_typed,
    help_of,
    is_allowed,
    understood,
    validate,
)

_LABEL, _VALUE, _UNIT, _IN_USE, _DEFAULT, _CHECK, _NOTE, _NAME, _ALLOWED = range(1, 10)
# Each column's title and its role.
_HEADERS = {
    "Input": "header label",
    "Value": "header",
    "Unit": "header note",
    **dict.fromkeys(("In use", "Default", "Check"), "header"),
    **dict.fromkeys(("Note", "Name", "Must be"), "header note"),
}
IN_USE = "_in_use"


class InputSheet:
    """Rows are laid out in the order of reading, and filled in the order of calculation."""

    def __init__(self, book: Book, reference: Reference, workings: Workings) -> None:
        purpose = (
            "Change only the blue cells on a pale fill. Type amounts in full, or as 20M and 8T."
            " An empty cell means its default."
        )
        self.sheet = book.sheet("Inputs", "Inputs", purpose, [28, 21, 19, 19, 20, 6, 52], landscape=True)
        self.sheet.widen([22, 40])
        self.sheet.hide_column(_NAME)
        self.reference, self.workings = reference, workings
        self._rows: dict[str, int] = {}
        self._cells: dict[int, dict[int, Term]] = {}

    def block(self, title: str, names: Iterable[str], note: str = "", is_open: bool | None = None) -> None:
        """With `is_open`, it is a group that folds away under its title."""
        sheet, first = self.sheet, self.sheet.row + 1
        sheet.heading(title, note)
        for column, (text, role) in enumerate(_HEADERS.items(), 1):
            sheet.put(sheet.row, column, text, role)
        self._rows |= {name: row for row, name in enumerate(names, sheet.row + 1)}
        sheet.row = max(self._rows.values()) + 1
        if is_open is not None:
            sheet.group(range(first, sheet.row), is_open)

    def _described(self, spec: Input, value: Any) -> Formula:
        """Returns the cell to type in."""
        sheet, row = self.sheet, self._rows[spec.name]
        cell = Formula([sheet.entry(spec.name, row, _VALUE, value, spec.unit)])
        placed = self._cells[row] = {_LABEL: sheet.put(row, _LABEL, spec.label, "label")}
        for column, text in ((_NOTE, help_of(spec)), (_NAME, spec.name)):
            placed[column] = sheet.put(row, column, text, "note")
        sheet.make_room(row, help_of(spec), _NOTE, 1, "note")
        return sheet.book.define(spec.name, cell)

    def add_label(self, spec: Input, value: Any) -> Formula:
        """Words for the cover, on which nothing depends."""
        for column in range(_UNIT, _NOTE):
            self.sheet.put(self._rows[spec.name], column, None)
        return self._described(spec, value)

    def add(self, spec: Input, value: Any, default: Any = None) -> tuple[Formula, Any]:
        """The value in use, and whether it was typed. With no `value`, the cell follows a live `default`."""
        sheet, row = self.sheet, self._rows[spec.name]
        is_live = isinstance(default, Formula)
        if is_live:
            shown: Any = if_error(default, "")
        else:
            shown = spec.default_rule if spec.default is None else as_typed(spec.default, spec)
        fallback = Formula([sheet.put(row, _DEFAULT, shown, "quiet", spec.unit)])
        follows = is_live and value is None
        cell = self._described(spec, fallback.terms[0] if follows else value)
        validate(sheet, f"{get_column_letter(_VALUE)}{row}", spec, self.reference)

        is_required = spec.required or not (is_live or spec.default_text) or (bool(spec.follows) and not is_live)
        blank = fallback if is_live or spec.default is not None else ""
        blank = spec.default if spec.choices and spec.default else blank
        in_use = if_error(where(cell == "", blank, understood(cell, spec, self.reference)), UNREAD)
        if spec.choices:
            in_use = self.workings.line(f"{spec.label}: its number", in_use, name=spec.name + IN_USE)
            sheet.put(row, _IN_USE, if_error(spec.by_name(in_use), UNREAD), "value")
        else:
            in_use = sheet.book.define(
                spec.name + IN_USE, Formula([sheet.put(row, _IN_USE, in_use, "value", spec.unit)])
            )
        is_typed = where(is_formula(cell, follows), cell != fallback, cell != "") if is_live else cell != ""
        is_bad = where(is_typed, negated(is_allowed(in_use, spec)), is_required)
        self._cells[row][_CHECK] = sheet.put(row, _CHECK, if_error(where(is_bad, 1, 0), 1), "value", Unit.CHECK)
        self._cells[row][_ALLOWED] = sheet.put(row, _ALLOWED, allowed(spec), "note")
        if spec.unit is Unit.CURRENCY:
            sheet.book.currency = in_use
            sheet.book.sign = self.workings.line("Currency sign", currency_sign(in_use), name="currency_sign")
        sheet.put(row, _UNIT, sheet.book.unit_name(spec.unit), "note")
        return in_use, is_typed

    def looked_up(self, spec: Input, in_use: Formula) -> Any:
        """A chip or a law with its figures, and anything else as it is."""
        if spec.unit is Unit.CHIP:
            return self.reference.chip(self.workings, spec.label, in_use)
        return self.reference.law(self.workings, in_use) if spec.unit is Unit.LAW else in_use

    def add_record(
        self, given: Assumptions, frozen: Mapping[str, Any] = {}, elsewhere: Callable[[], Mapping[str, Any]] = dict
    ) -> Assumptions:
        """The inputs that have a row, as cells. `elsewhere` lays out the others, once the currency is known."""
        typed: dict[str, Any] = {}
        record = Assumptions(typed, frozen)

        def fill_in(name: str) -> None:
            if name not in self._rows or name in vars(record):
                return
            spec = PLAN_INPUTS[name]
            for needed in spec.needs:
                fill_in(needed)
            is_live = bool(spec.needs) or name in frozen
            value = as_typed(getattr(given, name), spec) if not is_live or given.is_typed(name) else None
            in_use, is_typed = self.add(spec, value, spec.by_name(spec.default_for(record)) if is_live else None)
            found = vars(record)[name] = self.looked_up(spec, in_use)
            if is_live and spec.unit is not Unit.CHIP:
                found = step(f"{spec.label}, if it is typed", where(is_typed, in_use, ""), spec.unit)
            typed[name] = found

        self.workings.heading("Look-ups")
        fill_in("currency")
        typed |= elsewhere()
        for name in PLAN_INPUTS:
            fill_in(name)
        return record

    def first_problem(self) -> Rule:
        def column(number: int) -> Formula:
            rows = range(min(self._rows.values()), max(self._rows.values()) + 1)
            address = f"{self.sheet.name}!{get_column_letter(number)}{{}}"
            return Formula(self._cells.get(row, {}).get(number, Term(address.format(row), None)) for row in rows)

        self.sheet.warn(column(_CHECK), "{}=1")
        place = match(1, span(column(_CHECK)))
        parts = (Figure(index(span(column(number)), place), Unit.TEXT) for number in (_LABEL, _ALLOWED))
        return Rule(np.isfinite(place), "{} on the Inputs sheet must be {}.", figures=tuple(parts))
