"""A saved portfolio of any format, read back into what it was made from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, cast

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.inputs.reading import Reading
from chinchilla_xl.core.plans.brief import COVER, about
from chinchilla_xl.core.portfolios.inputs import COMMON_INPUTS
from chinchilla_xl.core.portfolios.whole import NAME, NOTE, Portfolio
from chinchilla_xl.core.tracing.display import currency_sign, money
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.saved import format_1
from chinchilla_xl.workbooks.saved.carry import Carrier
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.inputs import note_stale_formulas, read_inputs, with_catalogue
from chinchilla_xl.workbooks.saved.opened import Saved, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.portfolio import SHEET_NAMES, portfolio_workbook
from chinchilla_xl.workbooks.templates.portfolio.projects import COLUMNS, TABLE, TOTAL_ENDING, looks_like_total

_SHARE = "share"
_TITLES = {spec.label: name for name, spec in COLUMNS.items()}
_FORMAT_1_TITLES = _TITLES | {"Budget": "budget", "Or share, after contingency": _SHARE}
_FORMAT_1_INPUTS = ("currency", "budget", "contingency", "law", "prefill_mfu", "decode_mfu", "utilisation")
_FORMAT_1_SHEETS = ("Summary", "Inputs", "Projects", "Results", "Reference", "Workings", "Checks")


class SavedPortfolio:
    def __init__(self, path: Path) -> None:
        self.saved = Saved(path, "portfolio")
        self.values = Values(self.saved)
        self._shares: dict[str, float] = {}
        with about(str(path)):
            self.catalogue = read_catalogue(self.values)

    def read(self, options: Mapping[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """The requests, and the inputs for all of them. The options override the latter."""
        saved = self.saved
        if saved.format > 1:
            saved.require([TABLE])
            common = read_inputs(self.values, [*COMMON_INPUTS, *COVER], self.catalogue, options)
            requests = self._requests(*self._table(saved.rows(TABLE), _TITLES))
        else:
            common = format_1.DEFAULTS | read_inputs(self.values, _FORMAT_1_INPUTS, self.catalogue, options)
            places, rows = self._table(saved.below("Projects", "Project", whole=True), _FORMAT_1_TITLES)
            requests = self._requests(places, islice(rows, 1, None))
            self._migrate(requests, common, options)
        note_stale_formulas(self.values, options)
        return requests, common

    @staticmethod
    def _table(
        rows: Iterable[tuple[Cell, ...]], titles: Mapping[str, str]
    ) -> tuple[dict[str, int], list[tuple[Cell, ...]]]:
        header, *body = rows
        places = {titles[str(cell.value)]: place for place, cell in enumerate(header) if cell.value in titles}
        if not {NAME, "budget"} <= places.keys():
            raise InputError("The header of the table on the Projects sheet has been deleted or retyped.")
        return places, body

    def _requests(self, places: Mapping[str, int], rows: Iterable[tuple[Cell, ...]]) -> list[dict[str, Any]]:
        saved, found = self.saved, []
        lines = ({name: row[place] for name, place in places.items()} for row in rows)
        filled = [
            cells
            for cells in lines
            if not all(is_blank(cell.value) for name, cell in cells.items() if name not in (NAME, NOTE))
        ]
        requests = [
            {name: value for name, cell in cells.items() if not is_blank(value := self.values.of(cell))}
            for cells in filled
        ]
        asks = [ask if isinstance(ask := request.get("budget"), int | float) else 0 for request in requests]
        for cells, request, ask in zip(filled, requests, asks, strict=True):
            name, formula = str(request.get(NAME, "")).strip().lower(), formula_of(cells["budget"]).upper()
            is_total = looks_like_total(
                name, f" {name}"[-len(TOTAL_ENDING) :], formula, ask, sum(asks), sum(map(bool, asks))
            )
            if is_total:
                saved.remarks.append(f"Row {cells[NAME].row} of Projects is a total, and is left out.")
                saved.notes.append(
                    (f"Projects, row {cells[NAME].row}", f"{request.get(NAME, '')}: {ask:,.2f}, taken for a total")
                )
            else:
                found.append(with_catalogue(request, self.catalogue))
            for name, cell in cells.items():
                saved.claim(cell, "" if is_total else f"project {name} {len(found)}")
        return found

    def _migrate(self, requests: list[dict[str, Any]], common: dict[str, Any], options: Mapping[str, Any]) -> None:
        self.saved.remarks.append(format_1.ESTIMATES)
        cap = read_options({name: common.get(name) for name in ("budget", "contingency")})
        for number, request in enumerate(requests, 1):
            if "mfu" not in options:
                request.setdefault("mfu", format_1.usual_mfu(self.saved, request.get("gpu", common["gpu"])))
            if (share := request.pop(_SHARE, None)) and "budget" not in request and "budget" in cap:
                request["budget"] = share * after_contingency(
                    cap["budget"].values, cap.get("contingency", Reading(0.0)).values
                )
                self._shares[f"project budget {number}"] = share

    def moved(self, made: Portfolio) -> str:
        """In a sentence, if the total that is approved has moved since it was saved."""
        rows = self.saved.rows("total_approved" if self.saved.format > 1 else "total_cost")
        before, now = rows and self.saved.stored(rows[0][0]), made.split.totals.approved
        if not isinstance(before, int | float) or abs(before - now) < 0.5:
            return ""
        was, is_now = (money(amount, currency_sign(made.currency)) for amount in (before, now))
        why = (
            "the options, or rows that the workbook did not count"
            if self.saved.format > 1
            else "the cap, which now binds, or rows that format 1 miscounted"
        )
        return f"The total approved went from {was} to {is_now}, because of {why}."

    def rebuilt(self, made: Portfolio) -> Book:
        """Its workbook, with all that is the user's own. It can be called once."""
        carrier = Carrier(self.saved, SHEET_NAMES if self.saved.format > 1 else _FORMAT_1_SHEETS, SHEET_NAMES)
        book = carrier.into(portfolio_workbook(made, self.catalogue, carrier.base()))
        for key, share in self._shares.items():
            cap = after_contingency(*(Formula.of(name + IN_USE) for name in ("budget", "contingency")))
            book.enter_formula(key, cast(Formula, share * cap).text)
        return book
