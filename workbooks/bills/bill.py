"""A bill as its reader leaves it: charges, what else the file says of each, and what is still open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.workbooks.bills.books import PROGRESS_LINES
from chinchilla_xl.workbooks.tables.choices import Choices, title_among
from chinchilla_xl.workbooks.tables.filters import is_wanted
from chinchilla_xl.workbooks.tables.questions import Question

# The columns of a bill's charges, with what each holds where a reader gives none.
_CHARGES = {
    # Its first day.
    "month": np.nan,
    "amount": np.nan,
    # A code or a sign, or nothing if the file names none.
    "currency": "",
    # A key of JOURNAL_LINES, once it is known.
    "line": "",
    "source": "",
    # The vendor or the billing account.
    "issuer": "",
    "note": "",
    # In a portfolio, the name of the request that it belongs to.
    "request": "",
    # For a late row or a correction, the first day of the month in which it was billed.
    "billed_late": 0.0,
    # How many of the file's rows it adds up.
    "count": 1,
    # For a plain bill: its date as written and as read, and its row as --keep and --ignore name it.
    "date": "",
    "day": np.nan,
    "row": "",
    # Whether --keep names that row.
    "is_kept": False,
}


@dataclass
class Bill:
    # The name under which answers are remembered for files with these columns.
    layout: str
    # What the user says of it, now or earlier.
    choices: Choices
    charges: pd.DataFrame
    # The other columns as text, under their own headers, with the same rows.
    labels: pd.DataFrame
    is_export: bool = False
    # Those of the labels that need an answer if they vary.
    unknown: list[str] = field(default_factory=list)
    # Those that need one in any case, each with the reason.
    doubted: dict[str, str] = field(default_factory=dict)
    # Those that the user says change nothing.
    ignored: list[str] = field(default_factory=list)
    # Whether its amounts are debits less credits, so that revenue is negative.
    is_ledger: bool = False
    # Whether it is in our own layout, which gives each row its line.
    is_ours: bool = False
    # Months that it covers only in part, each with the days that it does cover.
    part_months: dict[float, str] = field(default_factory=dict)
    # Each source and month that it speaks for, whether or not its rows count, with their `billed_late`.
    covered: set[tuple[str, float, float]] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    def title(self, header: str) -> str | None:
        """Its own spelling of a header."""
        return title_among(self.labels.columns, header)

    def holding(self, title: str, *wanted: str) -> Any:
        """The rows that have one of these values or tags under that title."""
        values = self.labels[title]
        return values.isin([value for value in values.unique() if is_wanted(value, wanted)])

    def keep(self, kept: Any) -> None:
        self.charges, self.labels = self.charges[kept].copy(), self.labels[kept].copy()


def charges_of(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(_CHARGES | columns)


def together(bills: Sequence[Bill]) -> Bill:
    """Files of one layout. Two vendors' files may have one name, so a source with one issuer is named for it."""
    charges = pd.concat([bill.charges for bill in bills], ignore_index=True)
    is_sole = (charges.groupby("source")["issuer"].transform("nunique") == 1) & (charges["issuer"] != "")
    charges.loc[is_sole, "source"] += " (" + charges["issuer"][is_sole] + ")"
    return Bill(
        bills[0].layout,
        bills[0].choices,
        charges,
        pd.concat([bill.labels for bill in bills], ignore_index=True).fillna(""),
        is_export=bills[0].is_export,
        unknown=list(dict.fromkeys(title for bill in bills for title in bill.unknown)),
        doubted={title: reason for bill in bills for title, reason in bill.doubted.items()},
        is_ledger=any(bill.is_ledger for bill in bills),
        is_ours=all(bill.is_ours for bill in bills),
        notes=[note for bill in bills for note in bill.notes],
        questions=[question for bill in bills for question in bill.questions],
    )


def in_money(charges: pd.DataFrame) -> str:
    """Their total, in each currency."""
    sums = charges[~charges["line"].isin(PROGRESS_LINES)].groupby("currency")["amount"].sum()
    return " and ".join(f"{code} {round(amount, 2) + 0:,.2f}".strip() for code, amount in sums.items()) or "0.00"
