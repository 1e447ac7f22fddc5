"""A bill that is a plain table of dates and amounts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.parsing import is_blank, one_currency, tidy
from chinchilla_xl.core.inputs.reading import Reading, read_amounts
from chinchilla_xl.core.plans.brief import as_month
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.workbooks.tables.bills import AMOUNT, CURRENCY, FOCUS_TITLES, MONTH, Bill
from chinchilla_xl.workbooks.tables.choices import Choices, among, option
from chinchilla_xl.workbooks.tables.files import read_table
from chinchilla_xl.workbooks.tables.filters import wanted_values
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import NAME, Schema
from chinchilla_xl.workbooks.tables.questions import ask
from chinchilla_xl.workbooks.tables.table import ROW, Table, matching

_LEDGER_WORDS = "due|balance|forward|payment|budget|forecast|ytd|to date"
_NO_CREDIT = re.compile(rf"\b({_LEDGER_WORDS})\b|^\s*plan\s*$", re.IGNORECASE)
_NO_CHARGE = re.compile(
    rf"{_NO_CREDIT.pattern}|\b(credit note|credit memo|refund)\b|^\s*(cr|credit)\s*$", re.IGNORECASE
)
_ADJUSTMENTS = re.compile(
    r"\b(credits?|refunds?|discounts?|savings|tax|vat)\b(?!.*\b(id|code|no|number|rate)\b)", re.IGNORECASE
)
_ALIASES = {
    AMOUNT: ("cost", "spend", "cash", "paid", "billed", "invoice amount", "actual", "actuals", "betrag"),
    MONTH: ("date", "period", "invoice date", "billing period", "billing month", "datum"),
    CURRENCY: PLAN_INPUTS[CURRENCY].aliases,
}
_COLUMNS = {
    **ACTUAL_COLUMNS,
    AMOUNT: replace(ACTUAL_COLUMNS["revenue"], label="Amount"),
    CURRENCY: PLAN_INPUTS[CURRENCY],
}
_FIGURES = tuple(name for name in (AMOUNT, *ACTUAL_COLUMNS) if name != MONTH)
BILLS = Schema(
    _COLUMNS
    | {
        name: replace(_COLUMNS[name], name=name, aliases=(*_ALIASES[name], FOCUS_TITLES[name])) for name in FOCUS_TITLES
    },
    _FIGURES,
)


def _ask_about(table: Table, read: Mapping[str, Reading], faults: Faults) -> None:
    """A ledger holds more than charges, and adding all of it up would give a plausible wrong total."""
    amounts = np.nansum([reading.values for reading in read.values()], axis=0)
    if (amounts <= 0).all() and (amounts < 0).any() and table.amount not in table.choices.units:
        flip, keep = (option("unit", table.amount, sign) for sign in (-1, 1))
        raise InputError(f"Every amount is negative. Add {flip} if they are payments, or {keep} if they are credits.")
    is_open = ~among(table.rows, table.choices.kept)
    is_named = NAME in table.cells and tidy(table.titles[NAME]) not in wanted_values(table.choices.where)
    names = {table.titles[NAME]: table.cells[NAME]} if is_named else {}
    for title, column in (names | table.unexplained).items():
        if (
            _ADJUSTMENTS.search(title)
            and matching(column, lambda cell: re.search("[1-9]", as_text(cell)), object).any()
        ):
            advice = (
                f"Add {option('column', 'other_cost', title)} and a --use to count it too,"
                f" or {option('ignore', title)}."
            )
            raise InputError(f"Column {title} may change the amounts. {advice}")
        advice = (
            f"Add --keep {ROW} if it is one, or --ignore {ROW}, or choose rows with {option('where', title, 'VALUE')}."
        )
        is_odd = np.where(amounts < 0, matching(column, _NO_CREDIT.search), matching(column, _NO_CHARGE.search))
        faults.add(
            is_odd & is_open & (amounts != 0),
            InputError(f"Its {title} suggests that it is no charge. {advice}"),
        )


def read_invoices(path: Path, choices: Choices) -> Bill:
    table = read_table(path, BILLS, choices._replace(stated=("gpu",))).part(slice(None))
    names = [name for name in _FIGURES if name in table.cells]
    for name in {MONTH} - table.cells.keys() | ({AMOUNT} if not names else set()):
        raise InputError(f"{path} has no column for the {name}: name it with {option('column', name, 'HEADER')}.")
    faults, count = table.faults(), len(table.rows)
    read = {name: read_amounts(table.cells[name], BILLS.inputs[name], faults, table.notations[name]) for name in names}
    dates = np.fromiter(map(cache(as_month), table.cells[MONTH]), object, count)
    months = read_amounts(dates, BILLS.inputs[MONTH], faults).values
    _ask_about(table, read, faults)
    ask([*table.questions, *table.unreadable(faults)])
    is_empty: Any = np.isnan([reading.values for reading in read.values()]).all(axis=0)
    table.note_left_out(is_empty, "having no amount")
    above = table.settings.get(CURRENCY, ("",))[0]
    marks = [table.cells.get(CURRENCY, above), *(reading.marks for reading in read.values())]
    currencies = list(map(cache(_currency), *(np.broadcast_to(np.asarray(each, object), count) for each in marks)))
    frame = pd.DataFrame(
        {MONTH: month_start(months, 0), CURRENCY: currencies, **{name: read[name].values for name in names}}
    )
    return Bill(frame.groupby([MONTH, CURRENCY]).sum(min_count=1), count, table.notes)


def _currency(stated: Any, *marks: str) -> str:
    """A sign that several currencies share stays a sign."""
    found = {str(mark).strip().upper() for mark in (stated, *marks) if not is_blank(mark)}
    return "".join(found) if len(found) < 2 else one_currency(*found)
