"""An entry of the journal, and the lines that it can be for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.lines import LINE_LABELS


class Entry(NamedTuple):
    # Any day in it, as Excel counts days.
    month: float
    # A key of JOURNAL_LINES. Anything else is an unknown line, which is kept and reported.
    line: str
    # The cost incurred, the revenue earned or the cash paid, or else hours or tokens. A credit is negative.
    amount: float
    # The file that it was imported from, if any.
    source: str = ""
    # Why the month is unusual.
    note: str = ""
    # In a portfolio, the name of the request that it belongs to, if any.
    request: str = ""


JOURNAL_LINES = {
    **LINE_LABELS,
    "revenue": "Revenue",
    "not_split": "Not split",
    "paid": "Paid",
    "gpu_hours": "Final run: GPU-hours",
    "tokens": "Final run: tokens",
}
COMPUTE_LINES = ("train_cost", "experiments_cost", "post_training_cost", "serve_cost", "idle_cost")
# The importer's own note. Nobody wrote it, so it explains no variance.
SHARED = "Shared as budgeted"


class Journal(NamedTuple):
    """The entries as columns: arrays in Python, and ranges in a workbook."""

    month: Any
    # By its label.
    line: Any
    amount: Any
    note: Any
    # How many amounts are filled in, with anything.
    size: Any


def journal_of(entries: Sequence[Entry]) -> Journal:
    return Journal(
        np.array([entry.month for entry in entries], float),
        [JOURNAL_LINES.get(entry.line, entry.line) for entry in entries],
        np.array([entry.amount for entry in entries], float),
        [entry.note for entry in entries],
        len(entries),
    )
