"""The Charges sheet: each request's budget by fiscal quarter, and its cheapest approach."""

from __future__ import annotations

import numpy as np

from chinchilla_xl.core.portfolios.calendar import charges_by_quarter
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.wording import APPROACH_WORDS
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.formula import choose, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.page import Page, RequestTable

_PURPOSE = (
    "What each request is charged, at its own prices. Approaches are compared by the present value of their cost,"
    " and not by their quality."
)
# A year that starts within a quarter touches five.
_QUARTERS = 5


def write(page: Page) -> list[Balance]:
    workings, found = page.workings, page.split
    quarters, paid_for, cheapest = found.times.quarters, found.funded, found.asks.cheapest
    with workings.section("Each request's charges", found.requests.in_use):
        by_quarter = charges_by_quarter(found.uses, quarters, found.company, _QUARTERS)
        later = workings.line("Charged in later quarters", to_cents(paid_for.charge - sum(by_quarter)), Unit.MONEY)
        own = choose(found.requests.a.approach, *APPROACH_WORDS)
        own = workings.line("Its approach", where(found.requests.kind == AMOUNT, "", own))
        best = workings.line("Its cheapest", where(np.isfinite(cheapest), choose(cheapest, *APPROACH_WORDS), ""))

    widths = [18, *[12.5] * (_QUARTERS + 4), 13, 13, 11]
    sheet = page.sheet("Charges", "Each request's budget", _PURPOSE, widths, landscape=True)
    table = RequestTable(page, sheet)
    for place, row in enumerate(by_quarter):
        table.column(quarters.label[place], row)
    table.column("Later quarters", later)
    whole_life = table.column("Whole life", paid_for.charge)
    table.column("In the budget period", paid_for.budget_charge)
    table.column("After it", paid_for.later_charge)
    table.column("Approach", own, Unit.NONE, "note")
    table.column("Cheapest approach", best, Unit.NONE, "note")
    table.column("It saves, at present value", found.asks.saving)
    return [Balance("The months have every request's charges", found.times.life.charges, whole_life, 0.01)]
