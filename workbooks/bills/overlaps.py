"""Files of an export that hold the same charges, as a month to date and the whole month do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.workbooks.bills.bill import Bill, in_money
from chinchilla_xl.workbooks.bills.books import ADD, REPLACE
from chinchilla_xl.workbooks.tables.questions import Question, answer


class Part(NamedTuple):
    name: str
    bill: Bill
    # As `export_bill` gives them.
    rows: pd.DataFrame
    # The same, with a column `identity` for the resource and the meter. It reads the file again.
    identified: Callable[[], pd.DataFrame]


def _may_overlap(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """A quick look, which most parts of one export pass."""
    sums = [rows.groupby("start")["amount"].sum().round(6) for rows in (first, second)]
    has_same_hour = ((sums[0] - sums[1] == 0) & (sums[0].reindex((sums[0] - sums[1]).index) != 0)).any()
    is_to_date = first["start"].min() == second["start"].min() and first["end"].max() != second["end"].max()
    return bool(has_same_hour or is_to_date)


def _overlap(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether most of one's money is for an account, a resource and an hour that the other has too."""
    keys = [key for key in ("start", "identity", "account", "billed_late") if key in first and key in second]
    sizes = [rows["amount"].abs().groupby([rows[key] for key in keys]).sum() for rows in (first, second)]
    common = sizes[0].index.intersection(sizes[1].index)
    return any(size.loc[common].sum() > size.sum() / 2 for size in sizes)


def settle_overlaps(parts: Sequence[Part], clash: str | None) -> None:
    """With REPLACE, the file that goes further into the month is kept, or else the one given later."""
    if clash == ADD:
        return
    identified = [cache(part.identified) for part in parts]

    def billed_in(rows: pd.DataFrame, month: float) -> pd.DataFrame:
        return rows[rows["billed_late"].where(rows["billed_late"] > 0, rows["month"]) == month]

    for pair in combinations(range(len(parts)), 2):
        for month in sorted(set(parts[pair[0]].rows["month"]) & set(parts[pair[1]].rows["month"])):
            rows = [billed_in(parts[place].rows, month) for place in pair]
            if not _may_overlap(*rows) or not _overlap(*(billed_in(identified[place](), month) for place in pair)):
                continue
            older, newer = (
                parts[place] for place in (pair if rows[0]["end"].max() <= rows[1]["end"].max() else pair[::-1])
            )
            repeated = billed_in(older.bill.charges, month)
            sentence = f"{older.name} and {newer.name} seem to hold the same charges for {month_text(month)}."
            if clash == REPLACE:
                newer.bill.notes.append(f"{sentence} Left out those of {older.name}: {in_money(repeated)}.")
            else:
                details = [f"{each.name}: {in_money(billed_in(each.bill.charges, month))}" for each in (older, newer)]
                answers = answer(f"takes only {newer.name}", "replace"), answer("counts both", "add")
                newer.bill.questions.append(Question(sentence, answers, details))
            older.bill.keep(~older.bill.charges.index.isin(repeated.index))
