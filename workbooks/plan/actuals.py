"""The Actuals sheet: the final run against a baseline that the user freezes."""

from __future__ import annotations

from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from chinchilla_xl.core.actuals import Work, at_completion, earned, efficiency_variance, price_variance
from chinchilla_xl.core.dates import month_start
from chinchilla_xl.core.display import Text, fill, percent
from chinchilla_xl.core.formula import Formula, where
from chinchilla_xl.workbooks.common.checks import Balance
from chinchilla_xl.workbooks.layout.excel import (
    count,
    date_text,
    filled,
    if_error,
    least,
    most,
    span,
    stack,
    to_cents,
    total,
)
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.plan.design import Chosen, safe_date
from chinchilla_xl.workbooks.plan.model import Model

MONTHS = 24
_FREEZE = "To freeze it, copy the live plan's five cells and use Paste Special, Values on the blue cells beside them."


def write(model: Model, chosen: Chosen, example: bool) -> Text:
    """Returns a sentence for the Summary."""
    purpose = "The final run against a frozen baseline, so that changing an input does not rewrite history."
    sheet = model.sheet("Actuals", "Are we on plan", purpose, [30, 15, 18, 23, 15, 15, 15, 8])
    sheet.one_page = True
    lead_row = sheet.row
    sheet.row += 1

    start = model.timing.start_date + chosen.ends.experiments
    live: dict[tuple[str, str], Any] = {
        ("Final run starts", "date"): safe_date(np.floor(start)),
        ("It takes", "days"): chosen.result.days,
        ("GPU-hours", "hours"): chosen.result.gpu_hours,
        ("Spend", "money"): chosen.result.train_cost,
        ("Training tokens", "tokens"): chosen.result.tokens,
    }
    sheet.heading("1. Freeze the baseline", _FREEZE)
    sheet.header("Live plan", "Frozen baseline")
    frozen = []
    for (label, unit), figure in live.items():
        sheet.line(label, figure, unit)
        frozen.append(Formula([sheet.put(sheet.row - 1, 4, figure.value if example else None, "input", unit)]))
    begin, days, *amounts = (
        model.book.define(f"baseline_{name}", cell)
        for name, cell in zip(("start", "days", *Work._fields), frozen, strict=True)
    )
    baseline, block = Work(*amounts), span(stack(*frozen))
    # History stands even while an input is being mended.
    sheet.gate = None
    is_frozen = sheet.line(
        "The baseline is frozen", if_error(where((count(block) == len(live)) & (least(block) > 0), 1, 0), 0), "flag"
    )

    typed = _example_months(begin, days, baseline) if example else [[], [], [], []]
    ends, done, faults = _months(sheet, begin, baseline, is_frozen == 1, typed)
    so_far = Work(*(total(span(cells)) for cells in done))
    sheet.heading(
        "3. Forecast",
        "The rest of the run is assumed to go like the part that is done. A positive variance is an overspend.",
    )
    ready = if_error(where((is_frozen == 1) & (total(span(faults)) == 0) & (so_far.tokens > 0), 1, 0), 0)
    ready = sheet.gate = sheet.line("There is enough to forecast", ready, "flag") == 1
    share = sheet.line("Run done", so_far.tokens / baseline.tokens, "share")
    spent = sheet.line("Spent so far", so_far.spend, "money")
    allowed = sheet.line("Baseline cost of that work", earned(so_far, baseline), "money")
    by_price = sheet.line("Price variance", price_variance(so_far, baseline), "money", "price_variance")
    by_efficiency = sheet.line(
        "Efficiency variance", efficiency_variance(so_far, baseline), "money", "efficiency_variance"
    )
    finished = share >= 1
    cost = where(finished, spent, at_completion(spent, so_far, baseline))
    cost = sheet.line("Cost at completion", cost, "money", "cost_at_completion", role="total")
    over = sheet.line("Over or (under) the baseline", to_cents(cost - baseline.spend), "money")
    elapsed = sheet.line("Time so far", most(span(ends)) - begin + 1, "days")
    length = sheet.line(
        "Time at completion", where(finished, elapsed, at_completion(elapsed, so_far, baseline)), "days"
    )
    finish = sheet.line("Date at completion", safe_date(begin + length), "date", "date_at_completion", role="total")
    sheet.line("Late or (early)", length - days, "days")
    variances = where(ready, allowed + by_price + by_efficiency, 0)
    model.balances.append(Balance("Baseline cost and variances add up to the spend", variances, where(ready, spent, 0)))

    forecast = fill(
        f"{'Example actuals: the' if example else 'The'} run is {{}} done,"
        " and heads for {} ({} {} baseline) on {}.",
        percent(share), model.money(cost), model.money(abs(over)), where(over > 0, "over", "under"),
        if_error(date_text(finish), finish),
    )  # fmt: skip
    waiting = where(
        is_frozen == 0,
        "No baseline is frozen yet. Freeze one on the Actuals sheet when the plan is approved.",
        where(
            total(span(faults)) > 0,
            "A month on the Actuals sheet needs a date in the run and three numbers.",
            "No actuals yet.",
        ),
    )
    bottom, sheet.row, sheet.gate = sheet.row, lead_row, None
    sentence = sheet.paragraph(where(ready, if_error(forecast, ""), waiting), "lead")
    sheet.row = bottom
    return sentence


def _example_months(begin: Formula, days: Formula, baseline: Any) -> list[list[float]]:
    """Two months that run 4% dear and 6% slow."""
    ends = [month_start(begin.value, months) - 1 for months in (1, 2)]
    shares = np.diff([begin.value - 1, *ends]) / days.value
    scaled = zip(baseline, (1, 1.04, 0.94), (-2, -2, -9), strict=True)
    return [ends, *(np.round(shares * cell.value * factor, digits).tolist() for cell, factor, digits in scaled)]


def _months(
    sheet: Sheet, begin: Formula, baseline: Work, frozen: Formula, typed: list[list[float]]
) -> tuple[Formula, list[Formula], Formula]:
    sheet.heading("2. Enter each month", "That month's own figures, not running totals. Type 500E9 for 500B tokens.")
    table = sheet.table(MONTHS)
    titles = {
        "Last day of the month's work": "date",
        "GPU-hours billed": "hours",
        "Spend": "money",
        "Tokens trained": "typed tokens",
    }
    ends, *done = (
        table.column(title, [*values, *[None] * (MONTHS - len(values))], unit, "input")
        for (title, unit), values in zip(titles.items(), typed, strict=True)
    )
    for cells in (ends, *done):
        sheet.numbers_only(cells)
    sound = (count(ends, *done) == len(titles)) & reduce(and_, (cells >= 0 for cells in done)) & (ends >= begin)
    table.gate = if_error(frozen & sound, False)
    month = Work(*done)
    table.column("Price variance", to_cents(price_variance(month, baseline)), "money")
    table.column("Efficiency variance", to_cents(efficiency_variance(month, baseline)), "money")
    table.column("Price paid", where(month.hours > 0, month.spend / month.hours, ""), "price")
    table.gate = None
    faults = table.column("Check", where(filled(ends, *done) == 0, "", if_error(where(sound, 0, 1), 1)), "check")
    sheet.warn(faults, "{}=1")
    return ends, done, faults
