"""The Results sheet: what each request asked for, what it gets, and what that buys."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.portfolios.across import in_all, one_by_one
from chinchilla_xl.core.portfolios.split import Split, effect
from chinchilla_xl.core.tracing.cases import largest, smallest, to_cents
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.workings import RequestWorkings

_PURPOSE = "Each project's best model for its own money. Losses of different projects cannot be compared or added."


class Page(NamedTuple):
    """What the portfolio's sheets are drawn from."""

    book: Book
    workings: RequestWorkings
    inputs_ok: Formula
    common: Mapping[str, Any]
    cover: Mapping[str, Formula]
    names: Formula
    split: Split


class Shown(NamedTuple):
    # For each request, in words.
    buys: Formula
    unallocated: Formula
    balances: list[Balance]


def write(page: Page) -> Shown:
    book, workings, found = page.book, page.workings, page.split
    result, asked, each, in_use = found.bought.solution.result, found.bought.asked, found.each, found.requests.in_use
    with workings.section("What each approval does", in_use):
        words = effect(found.requests.kind, asked, result.design, each.approved, found.shortfall, book.sign)
        buys = workings.line("In words", words)
        finish = workings.line("Training finishes", where(otherwise(result.tokens, 0.0) > 0, result.finish_date, ""))
        typed_cut = where(np.isfinite(found.requests.typed_approval), each.cut, 0)
        typed_cut = in_all(workings.line("Cut by a typed approval", typed_cut, Unit.MONEY))
    unallocated = workings.line(
        "Not allocated", largest(to_cents(found.available - found.totals.approved), 0), Unit.MONEY, "unallocated"
    )

    sheet = book.sheet(
        "Results", "What each request gets", _PURPOSE, [24, 8, *[13.5] * 3, *[11.5] * 4, 12.5, 13.5], landscape=True
    )
    sheet.widen([13.5] * 4 + [52])
    sheet.gate = page.inputs_ok
    above = sheet.reserve(1)
    table = sheet.table(len(page.names.terms), one_by_one(in_use))

    def column(title: str, row: Any, unit: Unit, role: str = "") -> Formula:
        return table.column(title, one_by_one(row), unit, role)

    sheet.frozen, sheet.worksheet.print_title_rows = f"B{table.first_row}", f"{table.header_row}:{table.header_row + 1}"
    names = table.column("Project", page.names, Unit.TEXT)
    column("Priority", found.requests.priority, Unit.COUNT)
    sums = {
        title: column(title, cells, Unit.MONEY) for title, cells in zip(("Asked", "Approved", "Cut"), each, strict=True)
    }
    for whose, design in (("asked", asked), ("approved", result.design)):
        column(f"Size, as {whose}", design.params, Unit.PARAMS)
        column(f"Tokens, as {whose}", design.tokens, Unit.TOKENS)
    column("Training finishes", finish, Unit.DATE)
    sums["Design is short by"] = column("Design is short by", found.shortfall, Unit.MONEY)
    for name in ("train_cost", "experiments_cost", "serve_cost", "total_cost"):
        column(RESULTS[name].label, getattr(result, name), Unit.MONEY)
    column("What it buys", buys, Unit.TEXT, "note")
    sheet.fade(names, f'$A{table.first_row}=""', len(sheet.widths) + 5)
    # Above the rows, because spare ones follow them.
    with above:
        totals = table.foot("All requests", {title: total(span(cells)) for title, cells in sums.items()})
    for title in ("Asked", "Approved", "Cut"):
        book.define(f"total_{title.lower()}", totals[title])
    return Shown(
        buys,
        unallocated,
        [
            Balance(
                "Approvals use the cap, or fund every ask",
                totals["Approved"],
                smallest(totals["Asked"] - typed_cut, found.available),
                0.01,
            ),
            Balance("Approvals and cuts add up to the asks", totals["Approved"] + totals["Cut"], totals["Asked"]),
        ],
    )
