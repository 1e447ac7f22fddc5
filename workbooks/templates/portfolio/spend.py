"""The Spend sheet: for each team, what is approved, spent, forecast and left, and its share of the idle hours."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

from chinchilla_xl.core.portfolios.forecast import POSITION_LABELS, Position
from chinchilla_xl.core.portfolios.notices import COMPANY, NO_REQUEST, PREPAID, changes, position
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import total
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.page import Page, RequestTable

_PURPOSE = (
    "In the budget period. Spent is the journal. Accrued was approved for closed months, and has no entry. The row for"
    " no request has the contingency and any money that is not allocated. It pays for idle hours and price differences."
)
_PROMPT = "No month is closed. Approve the portfolio, and enter or import its actuals."
_COLUMNS = 10


def write(page: Page, close: Review) -> tuple[Formula, list[Balance]]:
    """Returns the cell that says where the company stands, and what has changed."""
    found, outlook, cap, sign = page.split, close.forecast.period, page.common["budget"], page.book.sign
    with page.workings.section("The close, in words"):
        stands, news = position(close, cap, sign), changes(close, sign)
    said = page.workings.line("Both together", join(stands, where(stands == "", "", " "), news))
    sheet = page.sheet("Spend", "Who has spent what", _PURPOSE, [27, *[13] * _COLUMNS], landscape=True)
    sheet.paragraph(where(stands == "", join(news, _PROMPT), said), "lead", lines=2)
    table = RequestTable(page, sheet, under_header=4)
    top = table.first_row - 4
    teams = [table.column("Approved", found.each.approved), *map(table.column, POSITION_LABELS, outlook.each)]
    sheet.warn(table.cells, "AND(ISNUMBER({0}),{0}<-1)")
    sheet.hide_dust(f"B{top}:H{sheet.row - 1}")
    table.column("Approved hours", close.forecast.hours, Unit.HOURS)
    table.column("Share of idle hours", close.forecast.idle_hours, Unit.HOURS)
    table.column("Their cost", close.forecast.idle_cost)

    def row(at: int, label: str, *figures: Any, role: str = "value") -> list[Formula]:
        sheet.put(at, 1, label, "total label" if role == "total" else "label")
        cells = zip_longest(range(2, 2 + _COLUMNS), figures)
        return [Formula([sheet.put(at, column, sheet.gated(each), role, Unit.MONEY)]) for column, each in cells]

    prepaid = Position(None, None, None, None, None, -outlook.prepaid)
    others = (
        row(top + 1, PREPAID, None, *prepaid),
        row(top + 2, NO_REQUEST, cap - found.totals.approved, *outlook.unassigned),
    )
    company = Position._make(row(top, COMPANY, *map(total, teams, *others), role="total")[1 : len(teams)])
    sheet.warn(company.left, "AND(ISNUMBER({0}),{0}<-1)")
    sheet.grid.heights[top - 2] = 44
    page.book.define("spent_to_date", company.spent)
    page.book.define("accrued_to_date", company.accrued)
    page.book.define("forecast_cost", company.forecast)
    for name in ("total_cost", "budget_cash"):
        page.book.define(name, close.figures[name])
    page.book.define("later_cost", close.forecast.company_later)
    # Until a month is closed, the forecast is the plan, which is added up another way.
    expected = where(close.ledger.open_from > 0, outlook.company.forecast, found.times.budget.total_cost)
    return said, [
        Balance("The teams' spend and the rest add up to the journal", company.spent, outlook.company.spent, 0.01),
        Balance("The forecasts add up to the company's", company.forecast, expected, 0.03),
    ]
