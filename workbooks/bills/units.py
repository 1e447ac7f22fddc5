"""Columns that give each row of a plain bill its currency, its scale or its sign."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from chinchilla_xl.core.inputs.parsing import Notation, tidy
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.bills.columns import CURRENCY
from chinchilla_xl.workbooks.tables.context import statement_in
from chinchilla_xl.workbooks.tables.headers import in_words, read_unit

_LONGEST_UNIT = 40
_UNIT_HEADER = re.compile(r"(amount |cost )?(units?|scale|in|multiplier|einheit)")
_SIGN_HEADER = re.compile(r"s h|[dc] [dc]|dc|[dc]r [dc]r|drcr|shkzg|.*(debit|soll|sign|indicator|side).*")
_DEBITS, _CREDITS = {"debit", "dr", "soll", "d", "s", "+"}, {"credit", "cr", "haben", "c", "h", "-"}


def unit_in(text: str, words: str) -> Notation | None:
    """What a cell under the header `words` says of its row's amount, if it says nothing else."""
    if len(text) > _LONGEST_UNIT or re.search("[2-9]", text):
        return None
    if CURRENCY.fullmatch(words) and re.fullmatch("[A-Za-z]{3}", text) and not read_unit(text):
        return Notation(currency=text.upper())
    if (found := statement_in(text)) and found.subjects in ([], [Unit.MONEY]) and not (found.unit and found.unit.per):
        # An account 000 or a team MM is no scale, unless the header says so.
        is_bare = found.unit and not found.unit.currency and not re.search("[a-z]{4}", tidy(text))
        return None if is_bare and not _UNIT_HEADER.fullmatch(words) else found.unit
    is_scale = _UNIT_HEADER.fullmatch(words) and re.fullmatch(r"[KMBkmb]|1([,. ]?000)*", text)
    return (Notation() if text == "1" else read_unit(text)) if is_scale else None


def units_in(title: str, texts: Sequence[str]) -> dict[str, Notation] | None:
    """For each different text, its unit, if the column holds nothing else."""
    found, words = {"": Notation()}, in_words(title)
    for text in set(texts) - {""}:
        if not (unit := unit_in(text, words)):
            return None
        found[text] = unit
    return found if len(found) > 1 else None


def credits_in(title: str, texts: Sequence[str]) -> Any:
    """Which rows are credits, if each says debit or credit. One letter needs a header that explains it."""
    marks = [tidy(text).rstrip(".") for text in texts]
    kinds = set(marks)
    is_clear = min(map(len, kinds), default=0) > 1 or _SIGN_HEADER.fullmatch(in_words(title))
    return np.isin(marks, list(_CREDITS)) if kinds and kinds <= _DEBITS | _CREDITS and is_clear else None


def as_credits(amounts: Any) -> Any:
    """What credits take off. A file that writes them all with a minus has signed them already."""
    return amounts if (np.nan_to_num(amounts) <= 0).all() else -amounts
