"""Read a bill, and put its months into a plan's actuals."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from chinchilla_xl.core.errors import InputError, listed
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS
from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS
from chinchilla_xl.core.inputs.parsing import CURRENCY_MARKS, SHARED_SIGNS
from chinchilla_xl.core.plans.brief import Brief
from chinchilla_xl.core.tracing.dates import first_of_month, month_start
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.bills import AMOUNT, CURRENCY, MONTH, Bill
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.focus import focus_titles, read_focus
from chinchilla_xl.workbooks.tables.invoices import read_invoices


class Imported(NamedTuple):
    brief: Brief
    # The keys of the cells that it filled.
    keys: list[str]
    report: list[str]


def read_bill(path: Path, choices: Choices) -> Bill:
    titles = focus_titles(path)
    # Only the reader of plain tables takes these answers.
    is_plain = not titles or choices.units or choices.ignored or choices.dates
    return read_invoices(path, choices) if is_plain else read_focus(path, titles, choices)


def _in_plans_currency(bill: Bill, currency: str, rate: float | None) -> pd.DataFrame:
    codes = bill.sums.index.get_level_values(CURRENCY)
    is_plans = [
        not code or currency in SHARED_SIGNS.get(code, (CURRENCY_MARKS.get(code.lower(), code),)) for code in codes
    ]
    foreign = sorted({code for code, is_own in zip(codes, is_plans, strict=True) if not is_own})
    if len(foreign) > 1:
        raise InputError(f"The bill is in {listed(foreign)}. Import one at a time, with --where and --exchange-rate.")
    if foreign and not all(codes):
        raise InputError(f"Some of the bill is in {foreign[0]}, and some has no currency: give every row its own.")
    if foreign and not rate:
        raise InputError(
            f"The bill is in {foreign[0]}, and the plan in {currency}."
            f" Add --exchange-rate with what one {foreign[0]} costs in {currency}."
        )
    if rate and not foreign and all(codes):
        raise InputError(f"The bill is in {currency} already, so it takes no --exchange-rate.")
    sums = bill.sums.copy()
    money = [name for name in sums.columns if name == AMOUNT or ACTUAL_COLUMNS[name].unit is Unit.MONEY]
    rates = [1.0 if foreign and is_own else rate or 1.0 for is_own in is_plans]
    sums[money] = sums[money].mul(rates, axis=0)
    return sums.groupby(MONTH).sum(min_count=1).round(2)


def _in_words(figures: dict[str, Any]) -> str:
    return ", ".join(f"{ACTUAL_COLUMNS[name].label} {amount:,.2f}" for name, amount in figures.items())


def import_bill(brief: Brief, bill: Bill, use: str | None, rate: float | None) -> Imported:
    """It replaces what the months held for the same uses."""
    sums = _in_plans_currency(bill, brief.a.currency, rate)
    if use and AMOUNT not in sums:
        raise InputError("The table's columns say what each figure is for, so it takes no --use.")
    if AMOUNT in sums and (use or "other_cost") in sums:
        raise InputError("The table has both an amount and a column for its use: add --ignore for one of them.")
    if AMOUNT in sums and not use and sums.columns.intersection(list(CASH_USES)).size:
        raise InputError("The amount may be the total of the other columns: add --ignore for it, or give its --use.")
    is_unsplit, sums = AMOUNT in sums and not use, sums.rename(columns={AMOUNT: use or "other_cost"})
    first = month_start(brief.approval.figures["start_date"] if brief.approval else brief.a.start_date, 0)
    rows, keys = [dict(row) for row in brief.actuals], []
    places = {first_of_month(row[MONTH]): place for place, row in enumerate(rows)}
    report = [*bill.notes, f"Took {bill.rows:,} row{'s' * (bill.rows > 1)}, in {brief.a.currency}:"]
    for month, row in zip(sums.index, sums.to_dict("records"), strict=True):
        figures = {str(name): amount for name, amount in row.items() if amount == amount}
        line = f"  {month_text(month)}: {_in_words(figures)}"
        if not first <= month < month_start(first, MONTHS):
            report.append(f"{line}, left out as outside the plan's {MONTHS} months from {month_text(first)}")
            continue
        if (place := places.setdefault(month, len(rows))) == len(rows):
            rows.append({MONTH: month})
        held = rows[place]
        beside = {name: held[name] for name in CASH_USES if held.get(name) and name not in figures}
        if beside and is_unsplit:
            raise InputError(
                f"{month_text(month)} holds {_in_words(beside)}, which the bill may repeat: give its --use."
            )
        replaced = {name: held[name] for name in figures if name in held}
        line += f", in place of {_in_words(replaced)}" * bool(replaced) + f", beside {_in_words(beside)}" * bool(beside)
        report.append(line)
        held |= figures
        keys += [f"actuals {name} {place + 1}" for name in figures]
    if not keys:
        raise InputError("\n".join([*report, "No month of the bill is in the plan."]))
    return Imported(replace(brief, actuals=rows), keys, report)
