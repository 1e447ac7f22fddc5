"""The Spend sheet: for each team, what is approved, spent, forecast and left, and its share of the idle hours."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.portfolios.forecast import Forecast
from chinchilla_xl.core.portfolios.wording import NO_REQUEST, NOT_RECOVERED, position
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import total
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.page import Page, RequestTable

_PURPOSE = (
    "In the budget period. Spent is the journal. The forecast adds the open months, building that is behind its plan,"
    " and lines with no entry. Idle hours are shared by approved hours, and are in no team's forecast."
)
_PROMPT = "No month is closed. Approve the portfolio, and enter or import its actuals."


def write(page: Page, outlook: Forecast) -> tuple[Formula, list[Balance]]:
    """Returns the cell that says where the company stands, which is empty until a month is closed."""
    found, is_closed = page.split, outlook.closing.open_from > 0
    words = position(outlook.closing.open_from, *outlook.company[:2], page.common["budget"], page.book.sign)
    stands = page.workings.line("Where the company stands", where(is_closed, words, ""))
    sheet = page.sheet("Spend", "Who has spent what", _PURPOSE, [32, *[13.5] * 7], landscape=True)
    sheet.paragraph(where(is_closed, stands, _PROMPT), "lead")
    table = RequestTable(page, sheet, under_header=4)
    top = table.first_row - 4
    sheet.frozen = f"B{table.first_row}"
    approved = table.column("Approved", found.each.approved)
    spent, forecast, left = map(table.column, ("Spent", "Forecast", "Left, after the forecast"), outlook.each)
    sheet.warn(table.cells, "AND(ISNUMBER({0}),{0}<-1)")
    table.column("Hours approved", outlook.hours, Unit.HOURS)
    table.column("Its share of idle hours", outlook.idle_hours, Unit.HOURS)
    table.column("Its share of their cost", outlook.idle_cost)

    def row(at: int, label: str, *figures: Any, role: str = "value") -> list[Formula]:
        sheet.put(at, 1, label, "total label" if role == "total" else "label")
        cells = enumerate((*figures, None, None, None), 2)
        return [Formula([sheet.put(at, column, sheet.gated(each), role, Unit.MONEY)]) for column, each in cells]

    others = row(top + 1, NO_REQUEST, None, outlook.unassigned, outlook.unassigned, -outlook.unassigned)
    coming = row(top + 2, NOT_RECOVERED, None, None, outlook.unrecovered, -outlook.unrecovered)
    sums = map(total, (approved, spent, forecast, left), others, coming)
    _, company_spent, company_forecast, *_ = row(top, "The company", *sums, role="total")
    page.book.define("spent_to_date", company_spent)
    page.book.define("forecast_cost", company_forecast)
    expected = where(is_closed, outlook.company.forecast, found.times.budget.total_cost)
    return stands, [
        Balance("The teams' spend and the rest add up to the journal", company_spent, outlook.company.spent, 0.01),
        Balance("The forecasts add up to the company's", company_forecast, expected, 0.03),
    ]
