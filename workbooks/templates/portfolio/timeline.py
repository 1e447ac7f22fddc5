"""The Timeline sheet: cash by fiscal quarter, and GPUs by month against the company's."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.portfolios.across import in_all
from chinchilla_xl.core.portfolios.calendar import QUARTERS
from chinchilla_xl.core.portfolios.split import is_over
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import so_far, span, total
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis, bars
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.portfolio.results import Page

_PURPOSE = "Every project together, from its start date. GPUs are the month's average, and all chips count alike."
_SPARE_PERIODS = 1
# So that all the months fit one page.
_LOW_ROW = 12.5


def _charted(is_live: Any) -> int:
    """A chart cannot shrink, so it has the periods that are live now, and one more."""
    return min(sum(term.value is True for term in is_live.terms) + _SPARE_PERIODS, len(is_live.terms))


def write(page: Page) -> tuple[Any, list[Balance]]:
    """Returns the chart of cash too."""
    book, times, cluster = page.book, page.split.calendar, page.common["cluster"]
    sheet = book.sheet("Timeline", "Cash and GPUs over time", _PURPOSE, [27, 17, 17, 17, 14])
    sheet.gate = page.inputs_ok
    sheet.heading("Cash by fiscal quarter")
    rest = sheet.reserve(5)
    table = sheet.table(QUARTERS, times.quarters.is_live)
    labels = table.column("Quarter", times.quarters.label, Unit.TEXT)
    cash = table.column("Cash", times.quarters.figure, Unit.MONEY)
    table.column("So far", total(so_far(cash)), Unit.MONEY)
    sheet.fade(labels, f'$A{table.first_row}=""', 3)
    planned = in_all(page.split.funded.charge)
    with rest:
        parts = {
            "In the quarters below": total(span(cash)),
            "Later": to_cents(times.later_cash),
            "Approved, with no use planned": to_cents(page.split.totals.approved - planned),
        }
        for label, amount in parts.items():
            sheet.put(sheet.row, 1, label, "label")
            parts[label] = Formula([sheet.put(sheet.row, 2, sheet.gated(amount), "value", Unit.MONEY)])
            sheet.row += 1
        sheet.put(sheet.row, 1, "Approved", "total label")
        approved = Formula([sheet.put(sheet.row, 2, sheet.gated(total(*parts.values())), "total", Unit.MONEY)])
        sheet.row += 1
    page.workings.line("Cash that is planned", planned, Unit.MONEY, "total_cost")
    currency = page.workings.line("Title of a chart's axis", join(book.currency, " "))
    count = _charted(times.quarters.is_live)
    cash_chart = bars("Cash by fiscal quarter", labels[:count], {"Cash": cash[:count]}, Axis(currency, MONEY))

    cash_chart.series[0].dLbls = None
    chart = sheet.reserve(15)
    sheet.heading("GPUs by month", new_page=True)
    table = sheet.table(MONTHS, times.months.is_live, units=False)
    labels = table.column("Month", times.months.label, Unit.TEXT)
    needed = table.column("GPUs needed", times.months.figure, Unit.GPUS)
    table.column("The company's", cluster, Unit.GPUS)
    over = table.column(
        "Over by", where(is_over(needed, cluster), np.ceil(needed - otherwise(cluster, 0.0)), ""), Unit.GPUS
    )
    sheet.warn(over, '{}<>""')
    sheet.fade(labels, f'$A{table.first_row}=""', 4)
    sheet.grid.heights |= dict.fromkeys(range(table.first_row, sheet.row), _LOW_ROW)
    with chart:
        count = _charted(times.months.is_live)
        sheet.chart(bars("GPUs needed", labels[:count], {"GPUs": needed[:count]}, Axis("GPUs", "#,##0")), 13)
    return cash_chart, [
        Balance("The quarters' cash adds up to the approvals", approved, page.split.totals.approved, 0.02),
        Balance("The months have every request's GPU-hours", times.hours, in_all(page.split.funded.hours), 0.01),
    ]
