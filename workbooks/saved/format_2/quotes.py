"""Five inputs priced three invented quotes. A quote that the user had a hand in stays, and the others go."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from openpyxl.cell import Cell

from chinchilla_xl.core.decision.quotes import MOST_QUOTES, Quote
from chinchilla_xl.core.errors import about, listed, quoted
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.plans.brief import Named
from chinchilla_xl.workbooks.saved.cases import Cases
from chinchilla_xl.workbooks.saved.formulas import references_in
from chinchilla_xl.workbooks.saved.inputs import addresses_of, is_at_default, with_catalogue
from chinchilla_xl.workbooks.saved.opened import address, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Catalogue

_TABLE = "quote_table"


class _Input(NamedTuple):
    quote: str
    field: str
    # Its default, which for any field but the months is a multiple of the plan's price.
    default: float


_INPUTS = {
    "committed_price": _Input("Commit", "price", 0.8),
    "commit_months": _Input("Commit", "months", 12),
    "running_price": _Input("Buy", "price", 0.15),
    "asset_months": _Input("Buy", "months", 48),
    "purchase_price": _Input("Buy", "upfront", 13_000),
}
# The names that each invented quote's formulas multiplied.
_INVENTED = {
    "Rent on demand": {"price": ["price"]},
    "Commit": {"price": ["committed_price"], "months": ["commit_months"]},
    "Buy": {"price": ["running_price"], "months": ["asset_months"], "upfront": ["gpus", "purchase_price"]},
}


def _is_untouched(name: str, cells: Mapping[str, Cell]) -> bool:
    written = {
        field: f'iferror({"*".join(each + IN_USE for each in names)},"")'
        for field, names in _INVENTED.get(name, {}).items()
    }
    held = {field: formula_of(cell).replace(" ", "").lower() for field, cell in cells.items() if cell.value is not None}
    return name in _INVENTED and held == {"name": "", **written}


def _uses_an_input(cell: Cell) -> bool:
    return any(each.name.lower().removesuffix(IN_USE) in _INPUTS for each in references_in(formula_of(cell)))


class OldQuotes:
    def __init__(self, values: Values, catalogue: Catalogue, a: Assumptions) -> None:
        """`a` is the plan's inputs, which have been read."""
        self.values, self.catalogue, self.a, saved = values, catalogue, a, values.saved
        cells = {name: saved.claim(saved.cell(name)) for name in _INPUTS}
        self._typed = {name: cell for name, cell in cells.items() if not is_at_default(saved, cell)}
        self._figures = {name: self._figure(name) for name in _INPUTS}
        values.current |= {at: figure for name, figure in self._figures.items() for at in addresses_of(saved, name)}
        has_table = _TABLE in saved.survey.record.names
        self._table = Cases(values, catalogue, _TABLE, "Quote", Quote.definitions) if has_table else None
        self._columns = self._table.named(values.of) if self._table else {}
        self._given: Named = {}

    def _figure(self, name: str) -> float:
        _, field, default = _INPUTS[name]
        if name not in self._typed:
            return float(default * (1 if field == "months" else self.a.price))
        with about(address(self._typed[name])):
            return float(
                read_amount(self.values.of(self._typed[name]), replace(Quote.definitions[field], name=name))[0]
            )

    def _from_inputs(self, quote: str) -> dict[str, Any]:
        fields = {each.field: self._figures[name] for name, each in _INPUTS.items() if each.quote == quote}
        # A purchase's price was for one GPU.
        return {field: figure * (self.a.gpus if field == "upfront" else 1) for field, figure in fields.items()}

    def read(self, given: Named) -> dict[str, dict[str, Any]]:
        saved, self._given = self.values.saved, given
        typed = list(dict.fromkeys(_INPUTS[name].quote for name in self._typed))
        found = self._table.read({}) if self._table else {}
        invented = [name for name, cells in self._columns.items() if _is_untouched(name, cells) and name not in typed]
        found = {name: fields for name, fields in found.items() if name not in invented}
        for name in [name for name in typed if name not in found]:
            if len(found.keys() | given.keys()) < MOST_QUOTES:
                found[name] = self._from_inputs(name)
            else:
                saved.losses.append(f"The plan has no room for a quote from what was typed for {quoted(name)}.")
                saved.notes += [(f"{name}, {field}", figure) for field, figure in self._from_inputs(name).items()]
        if made := [quoted(name) for name in typed if name in found]:
            saved.remarks.append(f"What was typed for {listed(made)} is now among the quotes on Sourcing.")
        if self.a.contracts and (older := [name for name in found if name not in given]):
            # An empty cell meant the whole cluster, and now means what the contracts leave of it.
            found |= {name: {"gpus": self.a.gpus, **found[name]} for name in older if "months" in found[name]}
            saved.remarks.append(
                "A quote stood in place of the plan's contract, and is now one more beside it:"
                f" check the GPUs of {listed([quoted(name) for name in older])}."
            )
        return found | {name: with_catalogue(fields, self.catalogue) for name, fields in given.items()}

    def claim(self, quotes: Named) -> None:
        """A formula that rested on the five inputs keeps only its value."""
        saved, places = self.values.saved, {name: place for place, name in enumerate(quotes, 1)}
        if self._table:
            self._table.claim(
                quotes, lambda name, field: name in self._given or _uses_an_input(self._columns[name][field])
            )
        for name, (quote, field, _) in _INPUTS.items():
            is_its_cell = quote not in self._columns or _is_untouched(quote, self._columns[quote])
            if quote in places and is_its_cell and field != "upfront":
                cell = saved.cell(name)
                is_kept = name in self._typed and quote not in self._given and not _uses_an_input(cell)
                saved.claim(cell, f"{_TABLE} {field} {places[quote]}", is_kept)
