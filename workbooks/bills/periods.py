"""Charges for months that the plan does not have, or that must stay open."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.workbooks.bills.bill import in_money
from chinchilla_xl.workbooks.bills.books import COST_LINES, MOVE, SKIP, Books
from chinchilla_xl.workbooks.bills.memory import Memory
from chinchilla_xl.workbooks.bills.moments import month_of
from chinchilla_xl.workbooks.tables.questions import Question, answer


def within_plan(
    charges: pd.DataFrame,
    books: Books,
    outside: str | None,
    memory: Memory,
    notes: list[str],
    questions: list[Question],
) -> pd.DataFrame:
    """The answer is remembered for that month's amount, so that a ledger for the year to date is asked once."""
    first = first_of_month(books.start_date)
    last = max([month_of(first, MONTHS - 1), *books.budget])
    charges, open_months = charges.copy(), []
    for month in sorted({month for month in charges["month"] if not first <= month <= last}):
        rows = charges["month"] == month
        found = f"{month_text(month)}: {in_money(charges[rows])}"
        key = f"Outside the plan: {month_text(month)}, {in_money(charges[rows])}"
        way = memory.settle(key, outside) if charges["amount"][rows].any() else SKIP
        if way == MOVE:
            nearest = first if month < first else last
            charges.loc[rows, ["month", "note"]] = nearest, f"Dated {month_text(month)}"
            notes.append(f"{found}, moved to {month_text(nearest)}.")
            continue
        charges = charges[~rows]
        if way == SKIP:
            notes.append(f"{found}, left out as outside the plan.")
        else:
            open_months.append(found)
    if open_months:
        answers = (
            answer("counts it in the plan's nearest month", "outside", MOVE),
            answer("if it is no cost of this plan", "outside", SKIP),
        )
        sentence = (
            f"Some of the bill is dated outside the plan, which runs from {month_text(first)} to {month_text(last)}."
        )
        questions.append(Question(sentence, answers, open_months))
    return charges


def in_closed_months(
    charges: pd.DataFrame, books: Books, part_months: Mapping[float, str], notes: list[str]
) -> pd.DataFrame:
    """Any cost in the journal closes its month, which a few days or a late row must not do."""
    for month, days in sorted(part_months.items()):
        if (rows := charges["month"] == month).any():
            notes.append(
                f"{month_text(month)} stays as it was: the bill covers only {days}."
                f" Left out {in_money(charges[rows])}. If that is the whole month's cost, add --complete."
            )
            charges = charges[~rows]
    held = [entry.month for entry in books.journal if entry.line in COST_LINES and entry.amount]
    last_closed = max([0, *held, *charges["month"][charges["billed_late"] == 0]])
    for month in sorted({month for month in charges["month"] if month > last_closed}):
        rows = charges["month"] == month
        notes.append(
            f"{month_text(month)} stays open: the export has only late rows for it. Left out {in_money(charges[rows])}."
            " Import this export again after that month's own."
        )
        charges = charges[~rows]
    return charges
