"""What an import is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.workbooks.tables.choices import Choices

PROGRESS_LINES = ("gpu_hours", "tokens")
MONEY_LINES = tuple(line for line in JOURNAL_LINES if line not in PROGRESS_LINES)
COST_LINES = tuple(line for line in MONEY_LINES if line not in ("revenue", "paid"))
USES = {
    "run": "train_cost",
    "experiments": "experiments_cost",
    "post-training": "post_training_cost",
    "serving": "serve_cost",
    "api": "api_cost",
    "idle": "idle_cost",
    "fixed": "fixed_cost",
    "service": "service_cost",
    "other": "other_cost",
    "revenue": "revenue",
    "not-split": "not_split",
    "paid": "paid",
}
# What a map can say of a value, other than its line: its rows count, are left out, or are taken off.
TAKE, SKIP, CREDIT = "take", "skip", "credit"
# What it can say of a column of figures.
ADD, SUBTRACT = "add", "subtract"
REPLACE, MOVE = "replace", "move"
# In a map, it stands for every value that has no rule of its own.
OTHERS = "*"
# As a rule's request: the one whose name stands in the place of OTHERS in its value.
BY_NAME = "(by its name)"


class Books(NamedTuple):
    journal: Sequence[Entry]
    currency: str
    start_date: float
    # The approved budget, by the first day of each month and then by line.
    budget: Mapping[float, Mapping[str, float]]
    # The map and the earlier answers, in words that the workbook keeps.
    answers: Mapping[str, str]
    # A portfolio's, by name.
    requests: Sequence[str] = ()


class Imported(NamedTuple):
    journal: list[Entry]
    answers: dict[str, str]
    report: list[str]


class Rule(NamedTuple):
    """What becomes of the rows with this value under this header."""

    header: str
    value: str
    # A key of JOURNAL_LINES, or TAKE, SKIP or CREDIT.
    outcome: str


class ImportOptions(NamedTuple):
    """The files, and what the user says about them this time."""

    paths: Sequence[Path]
    choices: Choices = Choices()
    # The line of rows that no rule gives one.
    use: str | None = None
    rules: Sequence[Rule] = ()
    # For the header of a column of figures, ADD or SUBTRACT.
    figures: Mapping[str, str] = {}
    # By currency. That under "" is for the bill's one foreign currency, or for a bill that names none.
    rates: Mapping[str, float] = {}
    # ADD or REPLACE, where two sources may hold the same cost.
    clash: str | None = None
    # The first day of the month that rows with no date belong to.
    month: float | None = None
    # SKIP or MOVE, for amounts dated outside the plan.
    outside: str | None = None
    # Whether an export's months are whole, though its rows do not fill them.
    complete: bool = False
    # For a portfolio: rules whose outcome is a request's name, or BY_NAME.
    owners: Sequence[Rule] = ()


def line_named(text: str) -> str | None:
    """From its label, its key or its word in --use."""
    labels = {tidy(label): line for line, label in JOURNAL_LINES.items()}
    return (USES | labels | {line: line for line in JOURNAL_LINES}).get(tidy(text))
