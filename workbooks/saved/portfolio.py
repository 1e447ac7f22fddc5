"""A saved portfolio of any format, read back into what it was made from."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
from openpyxl.cell import Cell

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.records import Records as PlanRecords
from chinchilla_xl.core.errors import InputError, about
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.plans.brief import COVER, Named
from chinchilla_xl.core.portfolios.approval import (
    APPROVAL_COLUMNS,
    COMPANY_FIGURES,
    COMPANY_MONTHS,
    HELD,
    HISTORY,
    Records,
)
from chinchilla_xl.core.portfolios.inputs import CLOSED_THROUGH, COMMON_INPUTS
from chinchilla_xl.core.portfolios.journal import read_entries
from chinchilla_xl.core.portfolios.whole import NAME, Portfolio, portfolio
from chinchilla_xl.core.tracing.display import currency_sign, join, money
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.workbooks.saved import format_1, format_2
from chinchilla_xl.workbooks.saved.approval import (
    as_figure,
    figure_rows,
    is_number,
    read_answers,
    read_history,
    table_rows,
)
from chinchilla_xl.workbooks.saved.carry import Rebuilt, carried
from chinchilla_xl.workbooks.saved.cases import Cases
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.inputs import note_stale_formulas, read_inputs
from chinchilla_xl.workbooks.saved.migration import Format
from chinchilla_xl.workbooks.saved.opened import Saved, formula_of
from chinchilla_xl.workbooks.saved.records import SavedRecords
from chinchilla_xl.workbooks.saved.requests import TITLES, read_requests
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan.approval import PARTIAL
from chinchilla_xl.workbooks.templates.plan.contracts import TABLE as CONTRACTS
from chinchilla_xl.workbooks.templates.portfolio import actuals, approval, portfolio_workbook, projects

# Today's, and the older ones, whose modules say how they differ.
FORMATS = {1: format_1.PORTFOLIO, 2: format_2.PORTFOLIO, 3: Format(varying=("Workings", "Solver", "Checks"))}
_WORKINGS = ("Workings", "Solver")


def _opened(path: Path) -> Saved:
    """Its workings are read whole only if they have been rearranged."""
    saved = Saved(path, "portfolio", FORMATS, _WORKINGS)
    names = [name for name in _WORKINGS if name in saved.parts and name in saved.survey.record.sheets]
    is_sound = not saved.survey.is_exact or all(map(saved.survey.is_in_place, names))
    return saved if is_sound else Saved(path, "portfolio", FORMATS)


class SavedPortfolio:
    def __init__(self, path: Path) -> None:
        self.saved = _opened(path)
        self.values = Values(self.saved)
        # Formulas for entries, by their keys.
        self._formulas: dict[str, str] = {}
        # The journal and the answers, and the approval's rows, each with its cells.
        self._kept, self._approval = SavedRecords(), list[tuple[Mapping[str, Any], Mapping[str, Cell]]]()
        with about(str(path)):
            self.catalogue = (self.saved.form.catalogue or read_catalogue)(self.values)

    def _has(self, table: str) -> bool:
        """A table that is newer than the workbook is not in it."""
        return table in self.saved.survey.record.names

    def _requests(self, options: Mapping[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        saved = self.saved
        if saved.form.read:
            requests, common, self._formulas = saved.form.read(self.values, self.catalogue, options)
            return requests, common
        saved.require([projects.TABLE])
        common = read_inputs(self.values, [*COMMON_INPUTS, *COVER, CLOSED_THROUGH.name], self.catalogue, options)
        header, *rows = saved.rows(projects.TABLE)
        return read_requests(self.values, self.catalogue, header, rows, TITLES), common

    def _read_approval(self) -> Records:
        values, saved = self.values, self.saved
        self._approval = figure_rows(values, approval.TABLE, APPROVAL_COLUMNS, "approved")
        requests = [{**row, NAME: str(join(values.of(cells[NAME]) or ""))} for row, cells in self._approval]
        self._approval = [(row, cells) for row, (_, cells) in zip(requests, self._approval, strict=True)]
        if any(row[name] < 0 for row in requests for name in HELD):
            raise InputError(approval.NEGATIVE)
        saved.require([f"approved_{name}" for name in approval.COMPANY_ROWS])
        for name in approval.COMPANY_ROWS:
            saved.claim(cast(Cell, saved.cell(f"approved_{name}").offset(0, -1)), f"approved {name} label")
        rows = {
            name: [
                as_figure(values.of(saved.claim(cell, f"approved {name} {place}")))
                for place, cell in enumerate(saved.rows(f"approved_{name}")[0], 1)
            ]
            for name in approval.COMPANY_ROWS
        }
        numbers = [is_number(figure) for name, row in rows.items() if name != "currency" for figure in row]
        if not any(numbers):
            return Records(requests)
        is_whole = all(numbers) and all(len(rows[name]) == MONTHS for name in COMPANY_MONTHS)
        if not is_whole or formula_of(saved.cell("approved_total_cost")):
            raise InputError(PARTIAL)
        months = {name: np.array(rows[name], float) for name in COMPANY_MONTHS}
        return Records(requests, Approval({name: rows[name][0] for name in COMPANY_FIGURES}, months))

    def _read_journal(self, currency: str, company: Approval) -> None:
        values, found = self.values, []
        for cells in table_rows(values, actuals.TABLE, {label: name for name, (label, _) in actuals.COLUMNS.items()}):
            if not is_blank(values.of(cells["amount"])):
                row = {name: values.of(values.saved.claim(cell)) for name, cell in cells.items()}
                with about(f"Row {cells['amount'].row} of {cells['amount'].parent.title}"):
                    found += [(entry, cells) for entry in read_entries([row], currency)]
        self._kept = SavedRecords(company, found, read_history(values, HISTORY), read_answers(values))

    def read(self, options: Mapping[str, Any], contracts: Named) -> Portfolio:
        """The options override the inputs that were saved, and a contract takes the place of its namesake."""
        requests, common = self._requests(options)
        signed = self._has(CONTRACTS) and Cases(self.values, self.catalogue, CONTRACTS, "Contract", CONTRACT_FIELDS)
        records = self._read_approval() if self._has(approval.TABLE) else Records()
        made = portfolio(requests, contracts=signed.read(contracts) if signed else contracts, records=records, **common)
        if signed:
            signed.claim(made.contract_names, lambda name, _: name in contracts)
        if self._has(actuals.TABLE):
            self._read_journal(made.currency, records.approval)
        note_stale_formulas(self.values, options)
        self.saved.note_edits()
        kept = self._kept.records
        return made.with_records(journal=kept.journal, history=kept.history, answers=kept.answers)

    def after_import(self, made: Portfolio) -> Portfolio:
        """With the journal's formulas worked out again, now that a bill has replaced some entries."""
        return made.with_records(journal=self._kept.after_import(self.values, made.records.journal))

    def moved(self, made: Portfolio) -> str:
        """In a sentence, if the total that is approved has moved since it was saved."""
        before, now = self.saved.stored_result("total_approved"), made.split.totals.approved
        if not isinstance(before, int | float) or abs(before - now) < 0.5:
            return ""
        was, is_now = (money(amount, currency_sign(made.currency)) for amount in (before, now))
        why = self.saved.form.causes.get("", "the options, or rows that the workbook did not count")
        why = "what did not come along, or " * bool(self.saved.losses) + why
        return f"The total approved went from {was} to {is_now}, because of {why}."

    def rebuilt(self, made: Portfolio) -> Rebuilt:
        """Its workbook, with all that is the user's own. It can be called once."""
        now = made.records
        self._kept.claim(self.saved, PlanRecords(now.approval, now.journal, history=now.history, answers=now.answers))
        places = {row[NAME].lower(): (place, row) for place, row in enumerate(now.requests, 1)}
        for row, cells in (each for each in self._approval if each[0][NAME].lower() in places):
            place, new = places[row[NAME].lower()]
            for name, cell in cells.items():
                self.saved.claim(cell, f"{approval.TABLE} {name} {place}", keeps_formula=new is row)
        book = portfolio_workbook(made, self.catalogue)
        for key, formula in self._formulas.items():
            book.enter_formula(key, formula)
        return carried(self.saved, book)
