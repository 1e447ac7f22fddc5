"""A bill's amounts in the plan's currency. Nothing is converted without a rate from the user."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from chinchilla_xl.core.errors import InputError, listed
from chinchilla_xl.core.inputs.parsing import SHARED_SIGNS
from chinchilla_xl.workbooks.bills.bill import in_money
from chinchilla_xl.workbooks.bills.books import PROGRESS_LINES
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer


def _code(mark: str, currency: str, rates: Mapping[str, float]) -> str:
    """A sign is the plan's currency if it can be, or else one that has a rate."""
    meanings = SHARED_SIGNS.get(mark, (mark.upper(),))
    return next((code for code in (currency, *rates) if code in meanings), meanings[0])


def convert(charges: pd.DataFrame, currency: str, stated: Mapping[str, float]) -> tuple[list[str], list[Question]]:
    """Changes the charges. Returns notes on the rates used, and questions for those that are missing."""
    is_money = ~charges["line"].isin(PROGRESS_LINES)
    codes = charges["currency"].map(lambda mark: _code(mark, currency, stated)).where(is_money, currency)
    foreign, rates = sorted(set(codes) - {currency, ""}), dict(stated)
    if "" in rates and len(foreign) == 1:
        rates.setdefault(foreign[0], rates.pop(""))
    elif "" in rates and foreign:
        del rates[""]
    if rates.keys() - (set(codes[is_money]) - {currency}):
        found = listed(sorted(set(codes[is_money]) - {""}) or [currency])
        raise InputError(f"The bill is in {found} and the plan in {currency}, so it takes no such --exchange-rate.")
    notes, questions = [], []
    for source in sorted(set(charges["source"][codes.isin(foreign)]) & set(charges["source"][codes == ""])):
        whole = answer("if all of it is in that currency", "unit", "amount", foreign[0])
        questions.append(Question(f"Some of {source} is in {foreign[0]}, and some has no currency.", [whole]))
    for code in sorted({*foreign, *rates}):
        rows = codes == code
        amount = in_money(charges[rows].assign(currency=code))
        if code in rates:
            notes.append(f"Converted {amount} at {rates[code]:g}.")
            charges.loc[rows, "amount"] *= rates[code]
        else:
            rate = answer(f"what one {code} costs in {currency}", "exchange-rate", code, Blank("RATE"))
            questions.append(Question(f"The bill has {amount}, and the plan is in {currency}.", [rate]))
    charges["currency"] = codes.where(codes.isin(foreign) & ~codes.isin(list(rates)), "")
    return notes, questions
