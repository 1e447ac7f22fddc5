"""The Variance sheet: budget, actual and variance, by month and use."""

from __future__ import annotations

from openpyxl.utils import get_column_letter

from chinchilla_xl.core.finance.actuals import variances
from chinchilla_xl.core.finance.approval import MONTHS
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error
from chinchilla_xl.workbooks.templates.plan.approval import BUDGET_COLUMNS
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

_PURPOSE = "The reported months against the approved budget. A positive variance is an overspend, or more revenue."


def write(model: Model) -> Findings:
    months = model.reported
    sheet = model.sheet(
        "Variance", "Month by month", _PURPOSE, [10, *[8.6] * 3 * (len(BUDGET_COLUMNS) + 1)], landscape=True
    )
    sheet.one_page = False
    waiting = "No month is reported yet. Enter them on the Actuals sheet."
    sheet.paragraph(where(model.has_actuals, join(model.a.currency, model.scale_in_words), waiting))
    found, titles = variances(months, model.approval), sheet.row
    sheet.row += 1
    table = sheet.table(MONTHS, months.start < model.history.past.end, units=False)
    sheet.frozen = f"B{table.first_row}"
    first = table.column("Month", months.start, Unit.MONTH, "label")
    sheet.gate, table.gate = None, first != ""
    for place, (name, figures) in enumerate(found.items()):
        sheet.put(titles, 2 + 3 * place, BUDGET_COLUMNS.get(name, "All cash"), "tile label", width=3)
        for title, cells in zip(("Budget", "Actual", "Variance"), figures, strict=True):
            table.column(title, if_error(to_cents(cells) / model.scale, "none"), Unit.MONEY, "small")
    sheet.fade(first)
    sheet.hide_dust(f"B{table.first_row}:{get_column_letter(len(sheet.widths))}{sheet.row}")
    return Findings()
