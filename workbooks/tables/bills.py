"""A bill, added up by month."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

AMOUNT, MONTH, CURRENCY = "amount", "month", "currency"
FOCUS_TITLES = {AMOUNT: "BilledCost", MONTH: "BillingPeriodStart", CURRENCY: "BillingCurrency"}


class Bill(NamedTuple):
    # By month and currency, the sum of each column of figures. An empty currency is not stated.
    sums: pd.DataFrame
    rows: int
    notes: list[str]


def together(bills: Sequence[Bill]) -> Bill:
    sums = pd.concat([bill.sums for bill in bills]).groupby([MONTH, CURRENCY]).sum(min_count=1)
    return Bill(sums, sum(bill.rows for bill in bills), [note for bill in bills for note in bill.notes])
