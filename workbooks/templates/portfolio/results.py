"""The Results sheet: what each request asked for, what it gets, and what that buys."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from chinchilla_xl.core.inputs.assumptions import API
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.portfolios.across import in_all
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.tracing.cases import largest, smallest, to_cents
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.page import Page, RequestTable

_PURPOSE = "Each project's best model for its own money. Losses of different projects cannot be compared or added."
_COSTS = ("train_cost", "experiments_cost", "serve_cost", "api_cost", "total_cost")


class Shown(NamedTuple):
    # For each request, in words.
    buys: Formula
    unallocated: Formula
    balances: list[Balance]


def write(page: Page) -> Shown:
    book, workings, found = page.book, page.workings, page.split
    result, effect, each = found.bought.solution.result, found.effect, found.each
    with workings.section("What each approval does", found.requests.in_use):
        buys = workings.line("In words", effect.in_words(book.sign))
        size = workings.line("Size, but not an API's", where(effect.approach == API, math.nan, effect.params))
        has_run = otherwise(effect.tokens, 0.0) > 0
        tokens = workings.line("Tokens, if any", where(has_run, effect.tokens, math.nan))
        finish = workings.line("Training finishes", where(has_run, result.finish_date, math.nan), Unit.DATE)
        sought = where(np.isfinite(found.settled), found.settled, found.asks.wanted)
        sought = in_all(workings.line("Needed, or else typed or frozen", sought, Unit.MONEY))
    left = largest(to_cents(found.available - found.totals.approved), 0)
    unallocated = workings.line("Not allocated", left, Unit.MONEY, "unallocated")

    widths = [24, 8, *[13.5] * 3, *[11.5] * 4, 12.5, 13.5]
    sheet = page.sheet("Results", "What each request gets", _PURPOSE, widths, landscape=True)
    sheet.widen([13.5] * len(_COSTS) + [60])
    table = RequestTable(page, sheet)
    table.column("Priority", found.requests.priority, Unit.COUNT)
    totals = {title: table.column(title, row) for title, row in zip(("Asked", "Approved", "Cut"), each, strict=True)}
    for whose, design in (("asked", found.asks.design), ("approved", (size, tokens))):
        table.column(f"Size, as {whose}", design[0], Unit.PARAMS)
        table.column(f"Tokens, as {whose}", design[1], Unit.TOKENS)
    table.column("Training finishes", finish, Unit.DATE)
    table.column("Design is short by", effect.shortfall)
    for name in _COSTS:
        table.column(RESULTS[name].label, getattr(result, name))
    table.column("What it buys", buys, Unit.TEXT, "note")
    for title, cell in totals.items():
        book.define(f"total_{title.lower()}", cell)
    balances = [
        Balance(
            "Approvals use the cap, or fund every ask",
            totals["Approved"],
            smallest(sought, found.available),
            WHOLE_UNIT,
        ),
        Balance("Approvals and cuts add up to the asks", totals["Approved"] + totals["Cut"], totals["Asked"]),
    ]
    return Shown(buys, unallocated, balances)
