"""Which months an export covers only in part. They must stay open, or a few days would pass for the month."""

from __future__ import annotations

import numpy as np
import pandas as pd

from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.display import date_text
from chinchilla_xl.workbooks.bills.moments import month_of

# With fewer days than this in a row, an export is a summary or a sample, and its first day says nothing.
_FEWEST_DAYS = 3
# Some providers end a period at 23:59:59.
_SLACK = 0.5 / HOURS_A_DAY


def _running(rows: pd.DataFrame, month: float) -> pd.DataFrame:
    """The rows that show how far the month has got. Tax and fees are dated for all of it from its first day."""
    usage = rows[rows["is_usage"]] if rows["is_usage"].any() else rows
    daily = usage[usage["end"] - usage["start"] <= 1]
    return daily if np.floor(daily["start"]).nunique() > 1 and daily["start"].min() < month + 1 else usage


def _starts_late(rows: pd.DataFrame, first_day: float) -> bool:
    spans = rows[["start", "end"]].drop_duplicates().to_numpy()
    days = {day for start, end in spans for day in range(int(start), int(np.ceil(min(end, start + 31))))}
    is_unbroken = len(days) >= _FEWEST_DAYS and len(days) == max(days) - min(days) + 1
    return is_unbroken and min(days) > first_day


def part_months(rows: pd.DataFrame, start_date: float) -> dict[float, str]:
    """From the `month`, `start`, `end` and `is_usage` of rows that were billed in their own month."""
    found, months = {}, set(rows["month"])
    for month in sorted(months):
        next_month = month_of(month, 1)
        running = _running(rows[rows["month"] == month], month)
        first, last = running["start"].min(), running["end"].max()
        # Rows in the month before or after show that the export went on, and that it was the use that stopped.
        ends_early = last + _SLACK < next_month and next_month not in months
        starts_late = month_of(month, -1) not in months and _starts_late(running, max(month, start_date))
        if ends_early or starts_late:
            found[month] = f"{date_text(np.floor(first))} to {date_text(max(np.ceil(last) - 1, np.floor(first)))}"
    return found
