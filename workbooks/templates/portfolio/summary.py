"""The portfolio's page for a board."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.portfolios.across import flagged, in_all, one_by_one, whole
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.tracing.cases import each_field, to_cents
from chinchilla_xl.core.tracing.display import date_text, fill, fixed, join, money
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import count, span, total
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.checks import Alerts
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.common.summary import Tile, alert_lines, byline, tiles
from chinchilla_xl.workbooks.templates.portfolio.page import Page
from chinchilla_xl.workbooks.templates.portfolio.results import Shown

_MOST_ROWS, _ALERTS = 12, 5
_CHANGED = "Changed since the approval, and not yet approved again: "
_NOT_YET = "Do not approve yet: the red line above says why. The split gives "


def lead(page: Page, close: Review, is_approved: Any, is_red: Any) -> Any:
    found, sign = page.split, page.book.sign
    asked, approved, in_cuts = found.totals
    with page.workings.section("The Summary's lead", found.requests.in_use):
        cut = page.workings.line("Cut from what it needs", found.each.cut - found.effect.not_needed, Unit.MONEY)
    with page.workings.section("Who is cut"):
        is_cut = flagged("It is cut", otherwise(cut, 0.0) > WHOLE_UNIT)
        spare = step("Not needed", in_all(found.effect.not_needed), Unit.MONEY)
        changes = step("Requests that differ from the approval", in_all(close.is_changed), Unit.COUNT)
    who = fill(" {} {} cut", is_cut.listed(page.names, 4), where(is_cut.count > 1, "are", "is"))
    both = fill(". Of the {} that is not approved, {} is not needed.", money(in_cuts, sign), money(spare, sign))
    unneeded = where(spare > 0, fill(" Fixed designs need {} less than they ask for.", money(spare, sign)), "")
    return join(
        where(is_approved, where(changes > 0, _CHANGED, "Approved: "), where(is_red, _NOT_YET, "Approve ")),
        fill("{} of the {} asked for.", money(approved, sign), money(asked, sign)),
        where(
            is_cut.count > 0,
            join(who, where(spare > 0, both, fill(", by {} in all.", money(in_cuts, sign)))),
            join(" No request is cut.", unneeded),
        ),
    )


def _company(page: Page, close: Review) -> Any:
    """From the teams' charges to the company's cash, and what follows the budget period."""
    times, sign, end = page.split.times, page.book.sign, page.common["budget_end"]
    spend = times.budget
    figures = {
        "Charged": spend.charges,
        "Price differences": spend.price_difference,
        "Paid ahead of cost": spend.cash - spend.total_cost,
        "Cost after the budget period": close.forecast.company_later,
    }
    with page.workings.section("The Summary's sentence on the company"):
        charges, difference, ahead, later = (step(label, to_cents(each), Unit.MONEY) for label, each in figures.items())

    def unless_nothing(amount: Any, template: str, more: str = "", less: str = "") -> Any:
        words = [money(abs(amount), sign), *([where(amount > 0, more, less)] if more else [])]
        return where(abs(amount) > WHOLE_UNIT, fill(template, *words), "")

    return join(
        where(np.isfinite(end), fill("Through {}, the", date_text(end)), "The"),
        fill(" plan charges the teams {}.", money(charges, sign)),
        unless_nothing(spend.idle_cost, " Idle contract hours cost the company a further {}."),
        unless_nothing(difference, " The hours that they use cost {} {} than they are charged.", "more", "less"),
        unless_nothing(ahead, " Up-front payments make cash {} {} than cost.", "more", "less"),
        unless_nothing(later, " Another {} of cost follows the budget period."),
    )


def _tiles(page: Page, sheet: Sheet, shown: Shown, requests: Any, close: Review) -> None:
    found, sign, cap = page.split, page.book.sign, page.common["budget"]
    (asked, approved, _), cash = found.totals, page.workings.line("Cash", to_cents(close.figures["budget_cash"]))
    held = fill("{} of it is contingency.", money(cap - found.available, sign))
    left = fill("{} is not allocated.", money(shown.unallocated, sign))
    against_cap = fill("In cash: {} {} the cap.", money(abs(cap - cash), sign), where(cash > cap, "over", "under"))
    tiles(
        sheet,
        Tile("The cap", money(cap, sign), where(cap > found.available, held, "With no contingency.")),
        Tile("Asked for", money(asked, sign), fill("In {} request{}.", fixed(requests), where(requests > 1, "s", ""))),
        Tile("Approved", money(approved, sign), where(shown.unallocated > 0, left, "All that the cap allows.")),
        Tile(
            where(close.ledger.open_from > 0, "The company's forecast", "The company spends"),
            money(cash, sign),
            where(abs(cap - cash) > WHOLE_UNIT, against_cap, "In cash: all of the cap."),
        ),
    )


def write(
    page: Page, shown: Shown, cash_chart: Any, opening: Any, close: Review, stands: Formula, alerts: Alerts
) -> None:
    sheet = page.sheet("Summary", join(page.cover["title"], ""), byline(page.cover), [13.4] * 8)
    sheet.one_page = True
    requests = page.workings.line("Requests", count(whole(page.split.each.asked)), Unit.COUNT)
    sheet.paragraph(opening, "lead", lines=2)
    _tiles(page, sheet, shown, requests, close)
    sheet.paragraph(_company(page, close), lines=2)
    sheet.paragraph(stands, lines=3)
    _requests(page, sheet, shown, requests)
    sheet.chart(cash_chart, 11)
    alert_lines(sheet, alerts, _ALERTS)
    # An alert may grow to two lines, and no program fits a merged row to its text.
    for row in range(sheet.row - _ALERTS, sheet.row):
        sheet.make_room(row, "", 1, len(sheet.widths), "prose", lines=2)


def _requests(page: Page, sheet: Sheet, shown: Shown, requests: Any) -> None:
    each, in_use = each_field(one_by_one, page.split.each), one_by_one(page.split.requests.in_use)
    rows = min(_MOST_ROWS, len(page.names.terms))
    # Among equal cuts, the larger ask comes first.
    order = where(in_use, -to_cents(each.cut) - each.asked / (page.split.totals.asked + 1) / 1000, 0)
    listed = Shortlist(page.workings, "The requests, by their cut", [in_use], rows, order)
    sheet.heading("The requests, with the deepest cuts first")
    table = sheet.table(rows)
    table.column("Project", listed.picked(page.names), Unit.TEXT, width=2)
    amounts = [
        table.column(title, listed.picked(cells), Unit.MONEY)
        for title, cells in zip(("Asked", "Approved", "Cut"), each, strict=True)
    ]
    table.column("What the approval buys", listed.picked(one_by_one(shown.buys)), Unit.TEXT, "note", width=3)
    others = [
        where(requests > rows, to_cents(amount - total(span(part))), "")
        for amount, part in zip(page.split.totals, amounts, strict=True)
    ]
    sheet.put(
        sheet.row,
        1,
        sheet.gated(where(requests > rows, fill("{} others", fixed(requests - rows)), "")),
        "label",
        width=2,
    )
    # The total takes the row of units, because spare rows follow the others.
    top = table.first_row - 1
    sheet.put(top, 1, sheet.gated(join("All requests, ", page.book.currency)), "total label")
    sheet.put(top, 6, None, "total")
    for column, (amount, rest) in enumerate(zip(page.split.totals, others, strict=True), 3):
        sheet.put(top, column, sheet.gated(amount), "total", Unit.MONEY)
        sheet.put(sheet.row, column, sheet.gated(rest), "value", Unit.MONEY)
    sheet.row += 1
