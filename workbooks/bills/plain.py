"""Any bill that is no cloud export: invoices, a ledger, months across the top, or our own layout."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.workbooks.bills import columns
from chinchilla_xl.workbooks.bills.bill import Bill, charges_of
from chinchilla_xl.workbooks.bills.figures import Figures
from chinchilla_xl.workbooks.bills.moments import is_moment, moment, month_of
from chinchilla_xl.workbooks.bills.series import add_series
from chinchilla_xl.workbooks.bills.units import unit_in
from chinchilla_xl.workbooks.tables.choices import Choices, among
from chinchilla_xl.workbooks.tables.dates import order_questions, order_shown
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import NAME, in_words
from chinchilla_xl.workbooks.tables.questions import Question, answer
from chinchilla_xl.workbooks.tables.table import Grid, Table

# The name that a bill with months across gives to the row above them, such as Actual and Forecast.
HEADING = "Heading"
_RUNNING_TOTALS = re.compile(r"\b(cumulative|running totals?)\b", re.IGNORECASE)
_OUR_LINES = {tidy(label): line for line, label in JOURNAL_LINES.items()}
_LONGEST_MONTH = 31
_UNTIL = re.compile(r" (?:-|–|to) ")
_SEVERAL_MONTHS = InputError("It is a charge for several months: give each month its own row.", "month")


def _days(table: Table, dates: list[str], faults: Faults) -> Any:
    """NaN for a blank, infinity for a date that cannot be read, and a period's first day."""
    ends = {text: _UNTIL.split(text, 1) for text in dates}
    written = [text for each in ends.values() for text in each]
    # The bill's own dates come before an answer that was given for another.
    if not (order := order_shown(written) or table.choices.dates):
        table.questions += order_questions(written)
    days = {}
    for text, each in ends.items():
        try:
            days[text], *last = (moment(end, order) for end in each)
            if last and last[0] - days[text] > _LONGEST_MONTH:
                raise _SEVERAL_MONTHS
        except InputError as error:
            days[text] = np.inf
            faults.add(np.array(dates) == text, error)
    return np.array([days[text] for text in dates])


def _months(table: Table, days: Any, has_amount: Any, stated: float | None) -> Any:
    """A row with no date, such as tax, is in the bill's one month if the bill's own total counts it."""
    months = month_of(np.where(np.isfinite(days), days, np.nan))
    is_undated, dated = np.isnan(days) & has_amount, set(months[np.isfinite(months) & has_amount].tolist())
    month = stated or (min(dated) if len(dated) == 1 and table.is_reconciled else None)
    if month and is_undated.any():
        table.notes.append(f"Put in {month_text(month)}, having no date: {table.listed_rows(is_undated)}.")
    return np.where(is_undated, month or np.nan, months)


def _charges(figures: Figures, days: Any, said: Mapping[str, str], month: float | None) -> Iterator[pd.DataFrame]:
    """Those of each column of figures."""
    table = figures.table
    for name, title in list(table.titles.items()):
        if name == "amount":
            amounts, currencies = figures.net_amounts(said)
        elif name in JOURNAL_LINES or columns.months_across([name]):
            amounts, currencies = figures.column(name, like=name if name in JOURNAL_LINES else "amount")
        else:
            continue
        is_across = "month" not in table.cells and columns.months_across([title])
        months = month_of(moment(title)) if is_across else _months(table, days, ~np.isnan(amounts), month)
        yield charges_of(month=months, amount=amounts, currency=currencies, line=name if name in JOURNAL_LINES else "")


def _doubt(title: str, texts: list[str], days: Any, table: Table) -> str | None:
    """Why a column needs an answer even if it is the same on every row."""
    words = in_words(title)
    if columns.CURRENCY.fullmatch(words) and any(texts) and "amount" not in table.choices.units:
        return f"Column {title} has a currency that is not known. Give its code, as in --unit amount=EUR."
    if any(unit_in(text, words) for text in set(texts) - {""}):
        return f"Column {title} gives a currency or a scale for some rows only, which is not applied."
    if columns.END_DATE.fullmatch(words) and _holds_dates(title, texts):
        order = order_shown(texts) or table.choices.dates
        if (np.array([moment(text, order) for text in texts]) - days > _LONGEST_MONTH).any():
            return f"Column {title} shows a charge for several months, all of which would count in its first."
    return None


def _holds_dates(title: str, texts: list[str]) -> bool:
    return columns.may_hold_dates(title) and all(map(is_moment, set(texts) - {""}))


def _headings(grid: Grid, table: Table) -> list[str]:
    """What stands over each month. A title in the first column is over none."""
    upper = [as_text(cell).strip() for cell in (grid.above[-1] if grid.above else ())]
    places = [place for name, place in table.places.items() if columns.months_across([table.titles[name]])]
    return [next(filter(None, reversed(upper[1 : place + 1])), "") for place in sorted(places)]


def _running_totals(grid: Grid, choices: Choices) -> Iterator[Question]:
    for number, row in enumerate(grid.above, 1):
        if _RUNNING_TOTALS.search(" ".join(map(as_text, row))) and not among(np.array(number), choices.ignored):
            sentence = f"Row {number} says that these are running totals, and each month's own cost is needed."
            yield Question(sentence, [answer("if they are not", "ignore", number)])


def _read_own_layout(bill: Bill, is_wide: bool) -> None:
    """The journal names each row's line and source. It and the wide table have notes."""
    if not is_wide and (title := bill.title("Line")):
        bill.charges["line"] = bill.labels[title].map(lambda text: _OUR_LINES.get(tidy(text), ""))
    bill.is_ours = is_wide or bool(bill.title("Line") and (bill.charges["line"] != "").any())
    if not bill.is_ours:
        return
    for name in ("source", "note"):
        if title := bill.title(name):
            bill.charges[name] = bill.labels[title].where(bill.labels[title] != "", bill.charges[name])
    bill.unknown = [title for title in bill.unknown if tidy(title) not in ("line", "source")]


def plain_bill(
    grid: Grid, layout: str, choices: Choices, said: Mapping[str, str], month: float | None, source: str, prefix: str
) -> Bill:
    """`said` is what the user says of whole columns, `month` is for rows with no date, and `prefix` names rows."""
    table = columns.bill_table(grid, choices, said, has_month=month is not None)
    table.notes = [note for note in table.notes if not note.startswith("Columns not used")]
    others = {table.titles[name]: table.cells[name] for name in (NAME, "currency") if name in table.cells}
    texts = {title: [as_text(cell).strip() for cell in cells] for title, cells in (others | table.carried).items()}
    figures = Figures(table, {title: column for title, column in texts.items() if title not in said})
    dates = [as_text(cell) for cell in table.cells.get("month", [""] * len(table.rows))]
    days = _days(table, dates, figures.faults)
    if "month" in table.cells and any(map(columns.may_hold_dates, texts)):
        table.notes.append(f"The month is that of {table.titles['month']}.")

    parts = list(_charges(figures, days, said, month))
    is_read = ~np.broadcast_to(figures.faults.failed, len(days))
    is_empty = np.isnan([part["amount"] for part in parts]).all(axis=0)
    table.note_left_out(is_empty & is_read & np.isfinite(days), "having no amount")
    # Two columns of one file are two sources.
    source += f" [{choices.columns['amount']}]" if "amount" in choices.columns else ""
    vendors = next((texts[title] for title in texts if columns.VENDOR.fullmatch(in_words(title))), "")
    of_rows = {"row": [f"{prefix}{row}" for row in table.rows], "date": dates, "day": days, "issuer": vendors}
    of_rows["is_kept"] = among(table.rows, choices.kept)
    bill = Bill(
        layout,
        choices,
        pd.concat([part.assign(source=source, **of_rows) for part in parts], ignore_index=True),
        pd.concat([pd.DataFrame(texts, range(len(days)))] * len(parts), ignore_index=True),
        is_ledger=figures.is_ledger,
        notes=table.notes,
        questions=[*table.questions, *table.unreadable(figures.faults), *_running_totals(grid, choices)],
    )
    has_parts = "month" not in table.cells or "amount" not in table.cells
    unexplained = {} if columns.is_googles_cost_table(grid.headers) else figures.texts
    for title, column in unexplained.items():
        if doubt := _doubt(title, column, days, table):
            bill.doubted[title] = doubt
        elif not (_holds_dates(title, column) or columns.is_harmless(title, has_parts)):
            bill.unknown.append(title)
    if "month" not in table.cells and any(headings := _headings(grid, table)):
        bill.labels[HEADING] = np.repeat(headings, len(days))
        bill.unknown.append(HEADING)
    _read_own_layout(bill, is_wide="amount" not in table.cells)
    bill.keep(bill.charges["amount"].notna() & np.tile(is_read, len(parts)))
    add_series(bill)
    return bill
