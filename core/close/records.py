"""All that a plan keeps from one close to the next, and how it is read from what people type."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry
from chinchilla_xl.core.close.history import HistoryRow
from chinchilla_xl.core.errors import InputError, about, nearest, quoted
from chinchilla_xl.core.inputs.assumptions import DATES, MOST_MONEY, MOST_TOKENS
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.inputs.parsing import as_month, is_blank, one_currency, tidy
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.tracing.units import Unit

CLOSE_INPUTS = named(
    closed_through=Input(
        "Last closed month",
        Unit.DATE,
        "Any day in it. Later months take the model.",
        *DATES,
        default_rule="the last month with a cost",
    ),
    trained_on=Input(
        "The final run ended on",
        Unit.DATE,
        "A day in a closed month.",
        *DATES,
        default_rule="when its tokens, hours or cost say",
    ),
)
MONTH = Input("Month", Unit.DATE, "Any day in the month.", *DATES, required=True, name="month")
_MONEY = Input("Amount", Unit.MONEY, "", -MOST_MONEY, MOST_MONEY)
_AMOUNTS = {
    "gpu_hours": replace(_MONEY, unit=Unit.NUMBER),
    "tokens": Input("Amount", Unit.TOKENS, "", -MOST_TOKENS, MOST_TOKENS),
}
_LINE_NAMED = {tidy(name): line for line, label in JOURNAL_LINES.items() for name in (line, label)}


class Records(NamedTuple):
    approval: Approval | None = None
    journal: Sequence[Entry] = ()
    # Each of CLOSE_INPUTS, as Excel counts days, or NaN.
    closed_through: float = math.nan
    trained_on: float = math.nan
    # The oldest first.
    history: Sequence[HistoryRow] = ()
    # The map and the answers that the importer of bills remembers.
    answers: Mapping[str, str] = {}

    @property
    def is_begun(self) -> bool:
        """Whether anything is said of what has happened."""
        return bool(self.journal) or math.isfinite(self.closed_through) or math.isfinite(self.trained_on)


NO_RECORDS = Records()


def read_dates(given: Mapping[str, object]) -> dict[str, float]:
    """Those of CLOSE_INPUTS that are given. A blank clears one."""
    dates = {name: given[name] for name in CLOSE_INPUTS if name in given}
    if "closed_through" in dates:
        dates["closed_through"] = as_month(dates["closed_through"])
    return {name: float(read_amount(cell, CLOSE_INPUTS[name])[0]) for name, cell in dates.items()}


def _amounts(row: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """A row has a line and an amount, or else an amount under each line's name, where other_cost is Not split."""
    is_entry = "line" in row or "amount" in row
    known = ("month", "source", "note", *(("line", "amount") if is_entry else JOURNAL_LINES))
    for name in row.keys() - known:
        raise InputError(f"{name} is not a column; the nearest is {nearest(name, known)}.")
    if is_entry:
        line = str(row.get("line") or "")
        yield _LINE_NAMED.get(tidy(line), line), row.get("amount")
    else:
        yield from (("not_split" if line == "other_cost" else line, row[line]) for line in JOURNAL_LINES if line in row)


def read_journal(rows: Iterable[Mapping[str, object]], currency: str) -> list[Entry]:
    entries = []
    for row in rows:
        if is_blank(month := row.get("month")):
            raise InputError("Each row of the actuals needs a date for its month.")
        source, note = ("" if is_blank(text := row.get(name)) else str(text) for name in ("source", "note"))
        with about(f"The actuals for {quoted(str(month).removesuffix(' 00:00:00'))}"):
            day, _ = read_amount(as_month(month), MONTH)
            for line, cell in _amounts(row):
                amount, mark = read_amount(cell, replace(_AMOUNTS.get(line, _MONEY), name=line or "amount"))
                one_currency(currency, mark)
                if math.isfinite(amount):
                    entries.append(Entry(day, line, float(amount), source, note))
    return entries
