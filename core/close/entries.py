"""An entry of the journal, and the lines that it can be for."""

from __future__ import annotations

from typing import NamedTuple


class Entry(NamedTuple):
    month: float  # any day in it, as Excel counts days
    line: str  # a key of JOURNAL_LINES
    amount: float
    source: str = ""
    note: str = ""


JOURNAL_LINES = {
    "train_cost": "Final run",
    "experiments_cost": "Experiments",
    "post_training_cost": "Post-training",
    "serve_cost": "Serving",
    "api_cost": "API",
    "idle_cost": "Idle capacity",
    "fixed_cost": "Fixed costs",
    "service_cost": "Service costs",
    "other_cost": "Other costs",
    "revenue": "Revenue",
    "not_split": "Not split",
    "paid": "Paid",
    "gpu_hours": "Final run: GPU-hours",
    "tokens": "Final run: tokens",
}
COMPUTE_LINES = ("train_cost", "experiments_cost", "post_training_cost", "serve_cost", "idle_cost")
