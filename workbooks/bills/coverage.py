"""Which months a bill covers only in part. They must stay open, or a few days would pass for the month."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import listed
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.display import date_text
from chinchilla_xl.workbooks.bills.moments import month_of

# With fewer days than this in a row, an export is a summary or a sample, and its first day says nothing.
_FEWEST_DAYS = 3
# With more days in a row than a working week has, a bill has every day, and one that it lacks is missing.
_WEEK = 7
# Some providers end a period at 23:59:59, and clocks change by an hour.
_SLACK = 1.5 / HOURS_A_DAY


def _running(rows: pd.DataFrame, month: float) -> pd.DataFrame:
    """The rows that show how far the month has got. Tax and fees are dated for all of it from its first day."""
    usage = rows[rows["is_usage"]] if rows["is_usage"].any() else rows
    daily = usage[usage["end"] - usage["start"] <= 1]
    return daily if np.floor(daily["start"]).nunique() > 1 and daily["start"].min() < month + 1 else usage


def _stretches(rows: pd.DataFrame) -> list[Any]:
    """The days that have rows, split wherever one is missing."""
    spans = rows[["start", "end"]].drop_duplicates().to_numpy()
    each = (range(int(start), int(np.ceil(min(max(end, int(start) + 1), start + 31)))) for start, end in spans)
    days = np.unique([day for span in each for day in span])
    return np.split(days, np.flatnonzero(np.diff(days) > 1) + 1)


def part_months(rows: pd.DataFrame, start_date: float) -> dict[float, str]:
    """From the `month`, `start`, `end` and `is_usage` of rows that were billed in their own month."""
    found, months = {}, set(rows["month"])
    for month in sorted(months):
        next_month = month_of(month, 1)
        running = _running(rows[rows["month"] == month], month)
        stretches, last = _stretches(running), running["end"].max()
        longest = max(map(len, stretches))
        # Rows in the month before or after show that the export went on, and that it was the use that stopped.
        ends_early = last + _SLACK < next_month and next_month not in months
        starts_late = month_of(month, -1) not in months and stretches[0][0] > max(month, start_date)
        has_gap = longest >= _WEEK if len(stretches) > 1 else starts_late and longest >= _FEWEST_DAYS
        if ends_early or has_gap:
            shown = stretches if has_gap else [np.concatenate(stretches)]
            found[month] = listed([f"{date_text(float(days[0]))} to {date_text(float(days[-1]))}" for days in shown])
    return found


def part_months_of_days(days: pd.Series[float], start_date: float) -> dict[float, str]:
    """A plain bill that has every day is a report of usage. One that has only some is a list of invoices."""
    start = np.unique(np.floor(days[np.isfinite(days)]))
    if len(start) < _WEEK or (np.diff(start) > 1).any():
        return {}
    rows = pd.DataFrame({"month": month_of(start), "start": start, "end": start + 1, "is_usage": True})
    return part_months(rows, start_date)
