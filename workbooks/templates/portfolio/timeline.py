"""The Timeline sheet: the company's cost, its cash by fiscal quarter, and its GPUs by month."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.portfolios.across import in_all
from chinchilla_xl.core.portfolios.alerts import is_over
from chinchilla_xl.core.portfolios.calendar import QUARTERS
from chinchilla_xl.core.portfolios.pooling import SPEND_LABELS
from chinchilla_xl.core.tracing.cases import largest, smallest, to_cents
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import so_far, span, total
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis, bars
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.page import Page

_PURPOSE = "Every request together, with the contracts that they share. It is the plan, without the journal."
_GPUS = "Each is the month's average, and all chips count alike. A contract covers only its own chip."
_SPARE_PERIODS = 1
# So that the quarters fit one page, and the months another.
_LOW_ROW = 12.5
_PAID_FOR, _BORNE_BY = ("contract_cost", "on_demand_cost", "other_costs"), ("charges", "idle_cost", "price_difference")
# The plan's totals over the whole life that have a defined name.
_NAMED = (*_BORNE_BY, "idle_hours")


def _charted(is_live: Any) -> int:
    """A chart cannot shrink, so it has the periods that are live now, and one more."""
    return min(sum(term.value is True for term in is_live.terms) + _SPARE_PERIODS, len(is_live.terms))


def _line(sheet: Sheet, label: str, *amounts: Any, role: str = "value", unit: Unit = Unit.MONEY) -> list[Formula]:
    sheet.put(sheet.row, 1, label, "total label" if role == "total" else "label")
    cells = [Formula([sheet.put(sheet.row, at, sheet.gated(each), role, unit)]) for at, each in enumerate(amounts, 2)]
    sheet.row += 1
    return cells


def _cost(page: Page, sheet: Sheet) -> list[Balance]:
    """What the company pays for, and then who bears it."""
    times = page.split.times
    sheet.heading("The company's cost")
    sheet.put(sheet.row, 1, sheet.gated(page.book.currency), "header label")
    for column, title in enumerate(("Budget period", "After it", "Whole life"), 2):
        sheet.put(sheet.row, column, title, "header")
    sheet.row += 1

    def line(name: str, unit: Unit = Unit.MONEY, role: str = "value") -> list[Formula]:
        budget, life = getattr(times.budget, name), getattr(times.life, name)
        return _line(
            sheet, getattr(SPEND_LABELS, name), *map(to_cents, (budget, life - budget, life)), role=role, unit=unit
        )

    balances = []
    for names, label, claim in (
        (_PAID_FOR, SPEND_LABELS.total_cost, "Contracts, hours on top and other costs are the company's cost"),
        (_BORNE_BY, "Charged, or not recovered", "Charges and what they do not recover are the company's cost"),
    ):
        rows = [line(name) for name in names]
        sums = _line(sheet, label, *(total(*column) for column in zip(*rows, strict=True)), role="total")
        balances.append(Balance(claim, sums[-1], times.life.total_cost, 0.03))
    line("cash", role="total")
    line("idle_hours", Unit.HOURS)
    return balances


def _quarters(page: Page, sheet: Sheet) -> tuple[Any, Balance]:
    found, quarters = page.split, page.split.times.quarters
    sheet.heading("From cash to the approvals, and then each fiscal quarter")
    rest = sheet.reserve(8)
    table = sheet.table(QUARTERS, quarters.is_live)
    labels = table.column("Quarter", quarters.label, Unit.TEXT)
    cash = table.column("Cash", quarters.spend.cash, Unit.MONEY)
    table.column("So far", total(so_far(cash)), Unit.MONEY)
    for name in (*_BORNE_BY, "total_cost"):
        table.column(getattr(SPEND_LABELS, name), to_cents(getattr(quarters.spend, name)), Unit.MONEY)
    sheet.grid.heights |= dict.fromkeys(range(table.first_row, sheet.row), _LOW_ROW)
    budget, life = found.times.budget, found.times.life
    spare = to_cents(found.totals.approved - in_all(found.funded.budget_charge))
    parts = {
        "In the quarters below": total(span(cash)),
        "Later": to_cents(found.times.beyond.cash),
        "After the budget period": to_cents(budget.cash - life.cash),
        "Not charged to the teams": to_cents(budget.charges - budget.cash),
        "Charged beyond the approvals": smallest(spare, 0),
        "Approved, with no use planned": largest(spare, 0),
    }
    with rest:
        cells = [_line(sheet, label, amount)[0] for label, amount in parts.items()]
        (approved,) = _line(sheet, "Approved", total(*cells), role="total")
    currency, count = (
        page.workings.line("Title of a chart's axis", join(page.book.currency, " ")),
        _charted(quarters.is_live),
    )
    chart = bars("The company's cash by fiscal quarter", labels[:count], {"Cash": cash[:count]}, Axis(currency, MONEY))
    chart.series[0].dLbls = None
    return chart, Balance("The quarters' cash adds up to the approvals", approved, found.totals.approved, 0.03)


def _months(page: Page, sheet: Sheet) -> None:
    times, cluster = page.split.times, page.common["cluster"]
    chart = sheet.reserve(11)
    sheet.heading("GPUs by month", _GPUS, new_page=True)
    table = sheet.table(MONTHS, times.months.is_live, units=False)
    labels = table.column("Month", times.months.label, Unit.TEXT)
    needed = table.column("GPUs needed", times.gpus("hours"), Unit.GPUS)
    table.column("The company's", cluster, Unit.GPUS)
    excess = where(is_over(needed, cluster), np.ceil(needed - otherwise(cluster, 0.0)), "")
    sheet.warn(table.column("Over by", excess, Unit.GPUS), '{}<>""')
    titles = {"committed_hours": "Under contract", "bought_hours": "On demand", "idle_hours": "Idle"}
    for name, title in titles.items():
        table.column(title, to_cents(times.gpus(name)), Unit.GPUS)
    sheet.grid.heights |= dict.fromkeys(range(table.first_row, sheet.row), _LOW_ROW)
    with chart:
        count = _charted(times.months.is_live)
        sheet.chart(bars("GPUs needed", labels[:count], {"GPUs": needed[:count]}, Axis("GPUs", "#,##0")), 11)


def write(page: Page) -> tuple[Any, list[Balance]]:
    """Returns the chart of cash too."""
    found = page.split
    sheet = page.sheet("Timeline", "The company's cost, cash and GPUs", _PURPOSE, [28, *[13.5] * 6])
    balances = _cost(page, sheet)
    chart, of_cash = _quarters(page, sheet)
    _months(page, sheet)
    for name in _NAMED:
        page.book.define(name, getattr(found.times.life, name))
    # One side is added up by month, and the other by design, so a use that the calendar drops would show.
    hours = Balance(
        "The months have every request's GPU-hours", found.times.life.hours, in_all(found.funded.hours), 0.01
    )
    return chart, [*balances, of_cash, hours]
