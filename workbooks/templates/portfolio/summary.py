"""The portfolio's page for a board."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.portfolios.across import flagged, one_by_one, whole
from chinchilla_xl.core.tracing.cases import HALF_CENT, each_field, to_cents
from chinchilla_xl.core.tracing.display import fill, fixed, join, money, percent
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import count, span, total
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.checks import Alerts
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.common.summary import Tile, alert_lines, byline, tiles
from chinchilla_xl.workbooks.templates.portfolio.results import Page, Shown

_MOST_ROWS = 12


def write(page: Page, shown: Shown, cash_chart: Any, alerts: Alerts) -> None:
    book, found, sign = page.book, page.split, page.book.sign
    sheet = book.sheet("Summary", join(page.cover["title"], ""), byline(page.cover), [13.4] * 8)
    sheet.gate, sheet.one_page = page.inputs_ok, True
    (asked, approved, cut), cap = found.totals, page.common["budget"]
    with page.workings.section("The Summary"):
        is_cut = flagged("It is cut", otherwise(found.each.cut, 0.0) > HALF_CENT)
        requests = page.workings.line("Requests", count(whole(found.each.asked)), Unit.COUNT)
    who = fill(
        " {} {} cut, by {} in all.",
        is_cut.listed(page.names, 4),
        where(is_cut.count > 1, "are", "is"),
        money(cut, sign),
    )
    lead = fill("Approve {} of the {} asked for.", money(approved, sign), money(asked, sign))
    sheet.paragraph(join(lead, where(is_cut.count > 0, who, " Every request is funded in full.")), "lead", lines=2)
    tiles(
        sheet,
        Tile(
            "The cap",
            money(cap, sign),
            where(
                cap > found.available,
                fill("{} of it is held as contingency.", money(cap - found.available, sign)),
                "With no contingency.",
            ),
        ),
        Tile("Asked for", money(asked, sign), fill("In {} request{}.", fixed(requests), where(requests > 1, "s", ""))),
        Tile(
            "Approved",
            money(approved, sign),
            where(
                shown.unallocated > 0,
                fill("{} is not allocated.", money(shown.unallocated, sign)),
                "All that the cap allows.",
            ),
        ),
        Tile(
            "Cut",
            where(is_cut.count > 0, money(cut, sign), "None"),
            fill("{} of what was asked.", percent(cut / asked)),
        ),
    )
    _requests(page, sheet, shown, requests)
    sheet.chart(cash_chart, 13)
    alert_lines(sheet, alerts, 6)


def _requests(page: Page, sheet: Sheet, shown: Shown, requests: Any) -> None:
    each, in_use = each_field(one_by_one, page.split.each), one_by_one(page.split.requests.in_use)
    rows = min(_MOST_ROWS, len(page.names.terms))
    # Among equal cuts, the larger ask comes first.
    order = where(in_use, -to_cents(each.cut) - each.asked / page.split.totals.asked / 1000, 0)
    listed = Shortlist(page.workings, "The requests, by their cut", [in_use], rows, order)
    sheet.heading("The requests, with the deepest cuts first")
    table = sheet.table(rows)
    names = table.column("Project", listed.picked(page.names), Unit.TEXT, width=2)
    amounts = [
        table.column(title, listed.picked(cells), Unit.MONEY)
        for title, cells in zip(("Asked", "Approved", "Cut"), each, strict=True)
    ]
    table.column("What the approval buys", listed.picked(one_by_one(shown.buys)), Unit.TEXT, "note", width=3)
    sheet.fade(names, f'$A{table.first_row}=""', len(sheet.widths))
    others = [
        where(requests > rows, to_cents(amount - total(span(part))), "")
        for amount, part in zip(page.split.totals, amounts, strict=True)
    ]
    label = sheet.put(
        sheet.row,
        1,
        sheet.gated(where(requests > rows, fill("{} others", fixed(requests - rows)), "")),
        "label",
        width=2,
    )
    sheet.fade(Formula([label]), f'$A{sheet.row}=""', 5)
    # The total takes the row of units, because spare rows follow the others.
    top = table.first_row - 1
    sheet.put(top, 1, sheet.gated(join("All requests, ", page.book.currency)), "total label")
    sheet.put(top, 6, None, "total")
    for column, (amount, rest) in enumerate(zip(page.split.totals, others, strict=True), 3):
        sheet.put(top, column, sheet.gated(amount), "total", Unit.MONEY)
        sheet.put(sheet.row, column, sheet.gated(rest), "value", Unit.MONEY)
    sheet.row += 1
