"""The Timeline sheet: when the cash goes."""

from __future__ import annotations

from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS
from chinchilla_xl.core.finance.periods import MONTH
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import so_far, span, total
from chinchilla_xl.workbooks.layout.charts import bars
from chinchilla_xl.workbooks.layout.styles import UNSEEN
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

_PURPOSE = (
    "Cash in the month of use. Other is fixed and service costs, idle hours, any up-front payment,"
    " and actuals that are not split."
)


def write(model: Model) -> Findings:
    starts, approval, fleet = model.months
    sheet = model.sheet("Timeline", "When the cash goes", _PURPOSE, [11, *[13] * 8])
    sheet.one_page = False
    above = sheet.reserve(14)
    in_life = starts < model.end_date
    table = sheet.table(MONTHS + 1, in_life)
    labels = table.column("Month", stack(month_text(starts[:-1]), "Later"), Unit.TEXT)
    sheet.gate, table.gate = None, labels != ""
    uses = {label: table.column(label, approval.budget[use], Unit.MONEY) for use, label in CASH_USES.items()}
    cash = table.column("Cash", total(*uses.values()), Unit.MONEY)
    table.column("Cumulative", total(so_far(cash)), Unit.MONEY)
    table.column("Serving fleet", fleet, Unit.GPUS)
    last = table.column(
        where(model.has_revenue, "Revenue", ""), where(model.has_revenue, approval.budget["revenue"], ""), Unit.MONEY
    )
    sheet.fade(Formula([labels.terms[0], last.terms[-1]]))
    sheet.restyle(f"I{table.header_row}:I{table.header_row + 1}", f'$I${table.header_row}=""', UNSEEN)
    sheet.worksheet.print_title_rows = f"{table.header_row}:{table.header_row + 1}"
    sheet.gate = model.inputs_ok
    with above:
        names, series = model.charted(MONTH, labels, in_life, uses)
        sheet.chart(bars("Cash each month", names, series, model.cost_axis), 13)
    # Each cell is rounded to the cent.
    balance = Balance(
        "The months add up to the total cost",
        total(span(cash)),
        model.results["total_cost"],
        slack=len(uses) * MONTHS / 100,
    )
    return Findings(balances=[balance])
