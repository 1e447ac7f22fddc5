"""Rows that an export holds twice. Two honest rows may look alike, so only the file's own ids can tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import ADD, REPLACE
from chinchilla_xl.workbooks.bills.clouds import letters
from chinchilla_xl.workbooks.tables.questions import Question, answer

# What shows a row to be a repeat: the provider's id for the line, which proves it, or for the resource.
_BY_LINE, _BY_RESOURCE = "line", "resource"
_LINE = re.compile(r"(identity|x)?lineitemid")
_RESOURCE = re.compile(r"(lineitem)?(resource(id|name|globalname)|instanceid)")
# Columns that tell apart two charges for the same hour.
IDENTITY = re.compile(
    rf"{_RESOURCE.pattern}|(lineitem)?((sub|usage)accountid|subscription(id|guid)|projectid|skuid|meterid|usagetype)"
)
# One resource can have equal charges in one hour, but they seldom come to this share of the money.
_NOTABLE = 0.01


class Repeats:
    def __init__(self, titles: Sequence[str]) -> None:
        lines, resources, identity = (
            [title for title in titles if pattern.fullmatch(letters(title))] for pattern in (_LINE, _RESOURCE, IDENTITY)
        )
        self._ids, self._evidence = (lines, _BY_LINE) if lines else (resources, _BY_RESOURCE)
        # The columns that it needs.
        self.read = lines or (identity if resources else [])
        # A hash of each row so far, in order.
        self._seen = np.zeros(1, np.uint64)

    def of_piece(self, piece: pd.DataFrame) -> Any:
        """For each row that has an id and equals an earlier one, what kind of id. For any other, nothing."""
        is_repeat = np.zeros(len(piece), bool)
        if self._ids:
            hashes = pd.util.hash_pandas_object(piece, index=False)
            nearest = self._seen.take(self._seen.searchsorted(hashes), mode="clip")
            is_repeat = ((hashes.duplicated() | (hashes == nearest)) & piece[self._ids].notna().any(axis=1)).to_numpy()
            self._seen = np.sort(np.append(self._seen, np.sort(hashes)), kind="stable")
        return pd.Categorical.from_codes(is_repeat.astype(np.int8), pd.Index(["", self._evidence]))


def settle_repeats(name: str, bill: Bill, evidence: pd.Series[str], clash: str | None) -> None:
    """`evidence` is what `Repeats` said of each charge."""
    is_repeat, sizes = evidence != "", bill.charges["amount"].abs()
    is_proven = (evidence == _BY_LINE).any()
    if not (is_proven or (clash != ADD and sizes[is_repeat].sum() > sizes.sum() * _NOTABLE)):
        return
    repeated = bill.charges[is_repeat]
    found = f"{repeated['count'].sum():,} of the rows of {name}, for {in_money(repeated)},"
    if is_proven or clash == REPLACE:
        same = "line id" if is_proven else "resource"
        bill.notes.append(f"{found} repeat an earlier row's {same}, time and cost, and are left out.")
    else:
        answers = answer("if they are there twice, and count once", "replace"), answer("if each is a charge", "add")
        bill.questions.append(Question(f"{found} repeat an earlier row's resource, time and cost.", answers))
    bill.keep(~is_repeat)
