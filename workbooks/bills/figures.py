"""The figures of a plain bill, each in the currency, the scale and the sign that the file gives it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.parsing import SHARED_SIGNS, Notation, one_currency
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.workbooks.bills.books import ADD, PROGRESS_LINES, SUBTRACT
from chinchilla_xl.workbooks.bills.columns import MONEY
from chinchilla_xl.workbooks.bills.units import as_credits, credits_in, units_in
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer
from chinchilla_xl.workbooks.tables.table import Table


def _signed(cell: Any) -> Any:
    """500.00 CR is a credit. Cr, as India writes crore, is not."""
    return (
        re.sub(r"(?<=\d) ?(CR|DR)$", lambda mark: "-" if mark[1] == "CR" else "", cell) if type(cell) is str else cell
    )


@cache
def _currency(*marks: str) -> str:
    """A sign that several currencies share stays a sign."""
    found = set(marks) - {""}
    return found.pop() if len(found) == 1 and found <= SHARED_SIGNS.keys() else one_currency(*found)


class Figures:
    """`texts` are the columns that nobody has explained. Those that give a unit or a sign are taken out of it."""

    def __init__(self, table: Table, texts: dict[str, list[str]]) -> None:
        self.table, self.texts, self.faults, self.count = table, texts, table.faults(), len(table.rows)
        self.is_ledger = "credit" in table.cells
        self.units: dict[str, list[Notation]] = {}
        for title in list(texts):
            if units := units_in(title, texts[title]):
                self.units[title] = [units[text] for text in texts.pop(title)]
                table.notes.append(f"Column {title} gives the amounts' unit.")

    def _ask_about_unit(self, cause: str) -> None:
        answers = [answer("if that column is not about the amounts", "ignore", title) for title in self.units]
        answers.append(answer("states the unit of every row, such as 'EUR k'", "unit", "amount", Blank("UNIT")))
        self.table.questions.append(Question(cause, answers))

    def _scales(self, name: str) -> Any:
        """Each row's power of ten. A --unit that gives only a currency leaves the scale open."""
        own = self.table.notations[name]
        if name in self.table.choices.units and (own.exponent or not own.currency):
            return np.full(self.count, own.exponent)
        columns = [[own] * self.count, *self.units.values()]
        stated = np.array([[unit.exponent for unit in column] for column in columns])
        scales = stated[np.abs(stated).argmax(axis=0), np.arange(self.count)]
        if ((stated != 0) & (stated != scales)).any():
            self._ask_about_unit("The bill gives a row two scales.")
        return scales

    def _read(self, cells: Any, title: str, like: str) -> tuple[Any, Any]:
        """The numbers and their currency marks, in the unit of the input `like`."""
        self.table.titles.setdefault(title, title)
        cells, scales = np.fromiter(map(_signed, cells), object, self.count), self._scales(like)
        values, marks = np.zeros(self.count), np.full(self.count, "", object)
        for scale in set(scales.tolist()):
            rows, notation = scales == scale, self.table.notations[like]._replace(exponent=scale)
            read = read_amounts(np.where(rows, cells, None), replace(MONEY, name=title), self.faults, notation)
            values, marks = np.where(rows, read.values, values), np.where(rows, read.marks, marks)
        return values, marks

    def _currencies(self, like: str, marks: list[Any]) -> list[str]:
        if like in self.table.choices.units and (stated := self.table.notations[like].currency):
            return [stated] * self.count
        above = as_text(self.table.settings.get("currency", ("",))[0]).strip()
        columns = [*self.units.values(), [(units_in("currency", [above]) or {}).get(above, Notation())] * self.count]
        try:
            return list(map(_currency, *marks, *([unit.currency for unit in column] for column in columns)))
        except InputError as error:
            self._ask_about_unit(str(error).replace(": use one.", ", in one row."))
            return [""] * self.count

    def column(self, name: str, like: str) -> tuple[Any, Any]:
        """A line's figures, or a month's, and their currencies."""
        table = self.table
        if name in PROGRESS_LINES:
            return read_amounts(table.cells[name], table.schema.inputs[name], self.faults, table.notations[name])
        values, marks = self._read(table.cells[name], table.titles[name], like)
        return values, self._currencies(like, [marks])

    def net_amounts(self, said: Mapping[str, str]) -> tuple[Any, list[str]]:
        """Less the credits, and with the columns that the user says to add or subtract."""
        table = self.table
        terms = [(ADD, self._read(table.cells["amount"], table.titles["amount"], "amount"))]
        if "credit" in table.cells:
            like = "credit" if table.notations["credit"].has_unit and "amount" not in table.choices.units else "amount"
            terms.append((SUBTRACT, self._read(table.cells["credit"], table.titles["credit"], like)))
        for title, way in said.items():
            if way in (ADD, SUBTRACT):
                terms.append((way, self._read(table.carried[title], title, "amount")))
        parts = [values if way == ADD else as_credits(values) for way, (values, _) in terms]
        amounts = np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))
        if not self.is_ledger:
            self._apply_sign_column(amounts)
        return amounts, self._currencies("amount", [marks for _, (_, marks) in terms])

    def _apply_sign_column(self, amounts: Any) -> None:
        places = np.flatnonzero(~np.isnan(amounts))
        for title, texts in self.texts.items():
            if (is_credit := credits_in(title, [texts[place] for place in places])) is not None:
                credits, debits = places[is_credit], places[~is_credit]
                # A bank's statement writes its debits with a minus.
                amounts[credits], amounts[debits] = as_credits(amounts[credits]), -as_credits(amounts[debits])
                self.is_ledger = True
                self.table.notes.append(f"Column {title} gives the amounts' sign: credits are taken off.")
                del self.texts[title]
                return
