"""The inputs of a split: typed on its page, and read on Workings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.laws import DEFAULT_LAW
from chinchilla_xl.core.plans.split import DAYS, SPLIT_INPUTS, with_days
from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import local_range
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import Entries, as_typed, validate

# The plan's inputs that the sums use, and that the page leaves at their defaults.
_HELD = ("input_length", "output_length", "speed", "utilisation", "gpus_per_node")
_VALUE, _UNIT, _NOTE = 2, 3, 4


class Inputs:
    def __init__(self, sheet: Sheet, workings: Places, reference: Reference, given: Mapping[str, Any]) -> None:
        self._sheet, self._workings, self._reference = sheet, workings, reference
        self._entries = Entries(workings, reference)
        sheet.heading("Your figures")
        rows = {name: row for row, name in enumerate(SPLIT_INPUTS, sheet.row)}
        sheet.row += len(rows)
        workings.heading("The inputs, as they are read")
        # The currency comes first, because amounts may be typed with its sign.
        names = sorted(rows, key=lambda name: name != "currency")
        typed: dict[str, Any] = {name: self._read(SPLIT_INPUTS[name], rows[name], given) for name in names}
        typed["gpu"] = reference.chip(workings, "Chip", typed["gpu"])
        typed["law"] = reference.law(workings, workings.line("Scaling law", DEFAULT_LAW.name))
        workings.heading("Assumptions that only the plan workbook changes")
        for spec in (PLAN_INPUTS[name] for name in _HELD):
            typed[spec.name] = workings.line(spec.label, spec.default, spec.unit)
        days = typed.pop(DAYS.name)
        self.a = with_days(typed, days)

    def _read(self, spec: Input, row: int, given: Mapping[str, Any]) -> Formula:
        sheet, book, default = self._sheet, self._sheet.book, as_typed(spec.default, spec)
        cell = Formula([sheet.entry(spec.name, row, _VALUE, given.get(spec.name, default), spec.unit)])
        validate(sheet, local_range(cell), spec, self._reference)
        value: Formula = self._entries.read(book.define(spec.name, cell), spec)
        if default is not None:
            value = self._workings.line(f"{spec.label}, or its default", where(value == "", default, value), spec.unit)
        if spec.unit is Unit.CURRENCY:
            book.currency, book.sign = value, self._workings.line("Currency sign", currency_sign(value))
        sheet.put(row, 1, spec.label, "label")
        # A share shows its own sign.
        sheet.put(row, _UNIT, "" if spec.unit is Unit.SHARE else book.unit_name(spec.unit), "note")
        width = len(sheet.widths) - _UNIT
        sheet.put(row, _NOTE, spec.help, "note", width=width)
        sheet.make_room(row, spec.help, _NOTE, width, "note")
        return value

    @property
    def problem(self) -> Formula:
        """The first, or empty text."""
        problem: Formula = self._entries.problem
        return problem

    def require(self, rules: Iterable[Rule]) -> None:
        """From here on, Workings is empty unless these rules hold too."""
        self._workings.gate = None
        self._entries.require(rule for rule in rules if isinstance(rule.broken, Formula))
        self._workings.gate = self._workings.line("The inputs so far can be used", self.problem == "")
