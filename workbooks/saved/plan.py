"""A saved plan, read back into what it was made from."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError, quoted
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS
from chinchilla_xl.core.finance.approval import APPROVED_INPUTS, APPROVED_RESULTS, FROZEN, MONTHS, Approval
from chinchilla_xl.core.finance.quotes import Quote, opening_quotes
from chinchilla_xl.core.finance.scenarios import SCENARIO_INPUTS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.plans.brief import COVER, Brief, Named, about, read_brief
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.saved import format_1, format_2
from chinchilla_xl.workbooks.saved.carry import Rebuilt, carried
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.inputs import note_stale_formulas, read_inputs, with_catalogue
from chinchilla_xl.workbooks.saved.opened import Saved, address, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.plan import plan_workbook, result_name
from chinchilla_xl.workbooks.templates.plan.actuals import NOTE
from chinchilla_xl.workbooks.templates.plan.approval import BUDGET_COLUMNS, PARTIAL
from chinchilla_xl.workbooks.templates.plan.cases import NAME
from chinchilla_xl.workbooks.templates.plan.sourcing import quote_entries

FORMATS = {1: format_1.PLAN, 2: format_2.PLAN}


def _number(value: Any) -> Any:
    return serial(value) if hasattr(value, "toordinal") else math.nan if is_blank(value) else value


class SavedPlan:
    def __init__(self, path: Path) -> None:
        self.saved = Saved(path, "plan", FORMATS)
        self.values = Values(self.saved)
        with about(str(path)):
            self.catalogue = (self.saved.form.catalogue or read_catalogue)(self.values)

    def brief(self, options: Mapping[str, Any], scenarios: Named, quotes: Named) -> Brief:
        """What is given here overrides what was saved."""
        saved, catalogue = self.saved, self.catalogue
        quotes = {name: with_catalogue(fields, catalogue) for name, fields in quotes.items()}
        if saved.form.read:
            brief: Brief = saved.form.read(self.values, catalogue, options, scenarios, quotes or None)
        else:
            approval = self._approval()
            inputs = read_inputs(
                self.values, [*PLAN_INPUTS, *COVER], catalogue, options, approval.frozen if approval else {}
            )
            stored = self._quotes()
            brief = read_brief(
                inputs,
                {**self._cases("scenario_table", "Scenario", SCENARIO_INPUTS), **scenarios},
                None if stored is None and not quotes else {**(stored or {}), **quotes},
                self._actuals(),
                approval,
            )
            self._forget_formulas("scenario_table", brief.scenarios, scenarios)
            self._forget_formulas("quote_table", brief.quotes or {}, quotes)
        note_stale_formulas(self.values, options)
        saved.note_edits()
        return brief

    def _forget_formulas(self, table: str, cases: Named, replaced: Named) -> None:
        places = [str(place) for place, name in enumerate(cases, 1) if name in replaced]
        self.forget(lambda key: key.startswith(table) and key.rpartition(" ")[2] in places)

    def forget(self, is_replaced: Callable[[str], bool]) -> None:
        """The user's formulas in these entries do not come back."""
        self.saved.entries = {key: cell for key, cell in self.saved.entries.items() if not is_replaced(key)}

    def after_import(self, brief: Brief, keys: Collection[str]) -> Brief:
        """A bill has filled these entries, so the formulas among the other actuals are worked out again."""
        rows, cells = [dict(row) for row in brief.actuals], {}
        for key, cell in self.saved.entries.items():
            if key.startswith("actuals") and (place := int(key.split()[2]) - 1) < len(rows):
                cells[key] = (rows[place], key.split()[1], cell)
        self.values.current = {
            **self.values.current,
            **{address(cell): row[name] for key, (row, name, cell) in cells.items() if key in keys},
        }
        self.forget(keys.__contains__)
        for key, (row, name, cell) in cells.items():
            if key not in keys and formula_of(cell) and isinstance(value := self.values.of(cell), float):
                row[name] = value
        return replace(brief, actuals=rows)

    def _approval(self) -> Approval | None:
        saved = self.saved
        saved.require(["approved", "approved_names"])
        cells = saved.rows("approved")
        if formula_of(cells[0][0]):
            raise InputError(PARTIAL)
        rows = [[_number(self.values.of(saved.claim(cell))) for cell in row] for row in cells]
        if not any(isinstance(value, int | float) and value == value for row in rows for value in row):
            return None
        stored = {name.value: row[0] for (name,), row in zip(saved.rows("approved_names"), rows, strict=False)}
        figures = {name: stored.get(name, math.nan) for name in APPROVED_RESULTS}
        figures |= {name: stored.get(name, spec.by_name(spec.blank)) for name, spec in APPROVED_INPUTS.items()}
        amounts = [row[2:] for row in rows[: MONTHS + 1]]
        needed = [*(figures[name] for name in (*APPROVED_RESULTS, *FROZEN, "start_date")), *chain(*amounts)]
        if not all(isinstance(value, int | float) and value == value for value in needed):
            raise InputError(PARTIAL)
        figures = {name: value if isinstance(value, str) else np.float64(value) for name, value in figures.items()}
        return Approval(figures, dict(zip(BUDGET_COLUMNS, np.array(amounts, float).T, strict=True)))

    def _cases(self, table: str, kind: str, fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        saved, found = self.saved, {}
        saved.require([table])
        rows = {str(row[-1].value): row[:-1] for row in saved.rows(table) if row[-1].value in (NAME, *fields)}
        for number, cells in enumerate(zip(*rows.values(), strict=True), 1):
            case = {name: self.values.of(cell) for name, cell in zip(rows, cells, strict=True)}
            name = str(case.pop(NAME, None) or f"{kind} {number}")
            if case := {field: value for field, value in case.items() if not is_blank(value)}:
                found[f"{name} ({number})" if name in found else name] = with_catalogue(case, self.catalogue)
                for field, cell in zip(rows, cells, strict=True):
                    saved.claim(cell, f"{table} {field} {len(found)}")
        return found

    def _quotes(self) -> Named | None:
        """None if they are still the opening quotes."""
        found = self._cases("quote_table", "Quote", Quote.definitions)
        held = {
            key: formula_of(cell).replace(" ", "").lower() or cell.value
            for key, cell in self.saved.entries.items()
            if key.startswith("quote_table") and cell.value is not None
        }
        a = Assumptions({}).replace(**{name: Formula.of(name + IN_USE) for name in PLAN_INPUTS})
        opening = {
            f"quote_table {field} {place}": value.text.lower() if isinstance(value, Formula) else value
            for place, quote in enumerate(quote_entries(opening_quotes(a)), 1)
            for field, value in quote.items()
        }
        if held == opening:
            self.forget(lambda key: key.startswith("quote_table"))
            return None
        return found

    def _actuals(self) -> list[dict[str, Any]]:
        saved, found = self.saved, []
        saved.require(["actuals_table"])
        names = (*ACTUAL_COLUMNS, NOTE)
        header, *rows = saved.rows("actuals_table")
        labels = {spec.label: name for name, spec in ACTUAL_COLUMNS.items()} | {"Note": NOTE}
        places = saved.columns(header, labels)
        if missing := [label for label, name in labels.items() if name not in places]:
            raise InputError(f"{saved.path} cannot be read, because Actuals has no column {quoted(missing[0])}.")
        for row in rows:
            cells = {name: row[places[name]] for name in names}
            if any(not is_blank(cells[name].value) for name in ACTUAL_COLUMNS):
                found.append({name: self.values.of(cell) for name, cell in cells.items()})
                for name, cell in cells.items():
                    saved.claim(cell, f"actuals {name} {len(found)}")
        return found

    def headline(self, name: str) -> Any:
        """A result as it was saved. NaN if it was not."""
        value = _number(self.saved.stored_result(result_name(name)))
        return value if isinstance(value, int | float) else math.nan

    def rebuilt(self, plan: Plan) -> Rebuilt:
        """The plan's workbook, with all that is the user's own. It can be called once."""
        return carried(self.saved, plan_workbook(plan, self.catalogue))
