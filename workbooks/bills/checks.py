"""Rows of a plain bill that count, but that may be no charge, be there twice, or lack their date or sign."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import COST_LINES
from chinchilla_xl.workbooks.bills.columns import INVOICE
from chinchilla_xl.workbooks.bills.sections import SECTION
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.headers import in_words
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer, for_rows

# A statement of account has these beside its charges, in the column that describes them.
_BALANCE = re.compile(
    r"\W*((opening|closing|beginning|ending|previous|prior|account) balance|balance( (due|forward|b/?f|c/?f).*)?"
    r"|(balance )?(brought|carried) forward|amount due)\W*",
    re.IGNORECASE,
)
_PAYMENT = re.compile(r"\W*(\w+ )?payment\b", re.IGNORECASE)
_MOST_SHOWN = 10


def _about_rows(bill: Bill, rows: Any, sentence: str, if_kept: str, if_ignored: str) -> Iterator[Question]:
    if rows.any():
        charges = bill.charges[rows]
        details = [
            f"Row {charges['row'][at]}: "
            + ", ".join(filter(None, [charges["date"][at], *bill.labels.loc[at], in_money(charges.loc[[at]])]))
            for at in charges.index[:_MOST_SHOWN]
        ]
        names = charges["row"].unique()
        yield Question(sentence, [for_rows(if_kept, "keep", names), for_rows(if_ignored, "ignore", names)], details)


def _repeats(bill: Bill) -> Any:
    """The same invoice for the same amount or thing, or else a row that is the same in every column."""
    charges, labels = bill.charges, bill.labels
    same = [charges[name] for name in ("month", "line")] if not charges["date"].any() else [charges["line"]]

    def repeated(*keys: Any) -> Any:
        return pd.concat([*same, *keys], axis=1, ignore_index=True).duplicated()

    found = repeated(charges["date"], charges["amount"], *(labels[title] for title in labels))
    texts = [labels[title] for title in labels.columns if not labels[title].str.fullmatch(r"[\W\d]*").all()]
    is_charge = charges["amount"] > 0
    for title in labels.columns.difference(bill.ignored):
        if INVOICE.fullmatch(in_words(title)):
            numbers = labels[title]
            is_same = repeated(numbers, charges["amount"]) | (is_charge & repeated(numbers, is_charge, *texts))
            found |= is_same & (numbers != "")
    return found & (charges["amount"] != 0)


def _sums_of_others(bill: Bill) -> Any:
    """A row that says nothing of itself, where the others do, and that adds up those above it or its month's."""
    charges, is_bare = bill.charges, (bill.labels.drop(columns=SECTION, errors="ignore") == "").all(axis=1)
    others = charges["amount"].mask(is_bare, 0)
    found = pd.Series(False, charges.index)
    for keys in ([charges["source"]], [charges["source"], charges["month"]]):
        found |= np.isclose(others.groupby(keys).cumsum(), charges["amount"], rtol=1e-9)
    return found & is_bare & (charges["amount"] != 0)


def _signs(bill: Bill, typed: Choices) -> Iterator[Question]:
    """Turns the amounts round where the user, or a ledger's credit side, says so."""
    charges, units = bill.charges, bill.choices.units
    if units.get("sign") == "-1":
        charges["amount"] *= -1
    groups = {
        "sign": charges["line"].isin(["", *COST_LINES]),
        **{line: charges["line"] == line for line in ("revenue", "paid")},
    }
    for name, rows in groups.items():
        if (name != "sign" and units.get(name) == "-1") or (name == "revenue" and bill.is_ledger and name not in units):
            charges.loc[rows, "amount"] *= -1
        amounts = charges["amount"][rows]
        is_negative = (amounts <= 0).all() if name == "sign" else amounts.sum() < 0
        is_answered = name in typed.units or bill.is_ours or (bill.is_ledger and name != "paid")
        if is_negative and amounts.any() and not is_answered:
            turned = -1 if units.get(name) != "-1" else 1
            what = "Every amount" if name == "sign" else JOURNAL_LINES[name]
            answers = (
                answer("if the file writes it with a minus", "unit", name, turned),
                answer("if it is a credit or a refund", "unit", name, -turned),
            )
            yield Question(f"{what} is negative: {in_money(charges[rows])}.", answers)


def check_rows(bill: Bill, typed: Choices) -> None:
    if bill.charges.empty:
        return
    questions, charges, is_open = bill.questions, bill.charges, ~bill.charges["is_kept"]
    questions += _signs(bill, typed)
    if (undated := charges["month"].isna()).any():
        answers = (
            answer("gives the month", "month", Blank("YYYY-MM")),
            for_rows("only if it is no charge", "ignore", charges["row"][undated].unique()),
        )
        questions.append(Question(f"Some of the bill has no date: {in_money(charges[undated])}.", answers))
    if bill.is_ours:
        return
    is_no_charge = pd.Series(False, charges.index)
    for title in (title for title in bill.labels.columns if title not in (*bill.ignored, *bill.unknown)):
        texts = bill.labels[title]
        is_no_charge |= texts.map(_BALANCE.fullmatch).notna() | (
            texts.map(_PAYMENT.match).notna() & (charges["amount"] < 0)
        )
    is_no_charge &= is_open & charges["line"].isin(["", *COST_LINES]) & (charges["amount"] != 0)
    questions += _about_rows(
        bill, is_no_charge, "A balance or a payment is no cost.", "if it is a charge or a credit", "if it is one"
    )
    sums = _sums_of_others(bill) & is_open
    questions += _about_rows(bill, sums, "A row adds up those above it.", "if it is a charge", "if it is their total")
    repeats = _repeats(bill) & is_open
    questions += _about_rows(
        bill, repeats, "An invoice or a row is repeated.", "if each is a charge", "if it is there twice"
    )
