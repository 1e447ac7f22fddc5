"""A saved portfolio of any format, read back into what it was made from."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchilla_xl.core.plans.brief import COVER, about
from chinchilla_xl.core.portfolios.inputs import COMMON_INPUTS
from chinchilla_xl.core.portfolios.whole import Portfolio
from chinchilla_xl.core.tracing.display import currency_sign, money
from chinchilla_xl.workbooks.saved import format_1, format_2
from chinchilla_xl.workbooks.saved.carry import Rebuilt, carried
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.inputs import note_stale_formulas, read_inputs
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.requests import TITLES, read_requests
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from chinchilla_xl.workbooks.templates.portfolio.projects import TABLE

FORMATS = {1: format_1.PORTFOLIO, 2: format_2.PORTFOLIO}


class SavedPortfolio:
    def __init__(self, path: Path) -> None:
        self.saved = Saved(path, "portfolio", FORMATS)
        self.values = Values(self.saved)
        # Formulas for entries, by their keys.
        self._formulas: dict[str, str] = {}
        with about(str(path)):
            self.catalogue = (self.saved.form.catalogue or read_catalogue)(self.values)

    def read(self, options: Mapping[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """The requests, and the inputs for all of them. The options override the latter."""
        saved = self.saved
        if saved.form.read:
            requests, common, self._formulas = saved.form.read(self.values, self.catalogue, options)
        else:
            saved.require([TABLE])
            common = read_inputs(self.values, [*COMMON_INPUTS, *COVER], self.catalogue, options)
            header, *rows = saved.rows(TABLE)
            requests = read_requests(self.values, self.catalogue, header, rows, TITLES)
        note_stale_formulas(self.values, options)
        saved.note_edits()
        return requests, common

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
        book = portfolio_workbook(made, self.catalogue)
        for key, formula in self._formulas.items():
            book.enter_formula(key, formula)
        return carried(self.saved, book)
