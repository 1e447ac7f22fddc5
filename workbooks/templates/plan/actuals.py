"""The Actuals sheet: the forecast, its bridge from the approval, and the months that are reported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from openpyxl.utils import get_column_letter

from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS, Actuals
from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS
from chinchilla_xl.core.finance.forecast import BRIDGE, Forecast, forecast
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import Text, fill, join, month_text, percent
from chinchilla_xl.core.tracing.formula import Formula, Term, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import filled, if_error, span, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import SIGNED_MONEY, bars
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet
from chinchilla_xl.workbooks.layout.styles import AMBER
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import validate
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

_PURPOSE = "Changing an input moves only what is still to go. Reported months stand as they were reported."
_HOW = (
    "One row for each month, with that month's own figures and not running totals."
    " Cash that you cannot split goes under"
    " Other. Rows can be in any order, and you can type below the last."
)
_ROWS_ABOVE, _RANGE_ROWS = 24, 1000
NOTE = "note"


def entry_table(book: Book, rows: Sequence[Mapping[str, Any]], reference: Reference) -> Actuals:
    """It is written first, because the plan depends on it.

    Its ranges run from the header to far below, and no formula refers to one row, so any edit of rows is safe.
    """
    sheet = book.sheet("Actuals", "Are we on plan", _PURPOSE, [27, *[15] * 5, 19, 13, 26], landscape=True)
    sheet.row += _ROWS_ABOVE
    sheet.heading("Enter each month", _HOW, new_page=True)
    top, rows = sheet.row, [*rows, *[{}] * max(MONTHS // 2 - len(rows), 6)]
    columns = {}
    for column, (name, spec) in enumerate((ACTUAL_COLUMNS | named(note=Input("Note", Unit.TEXT, ""))).items(), 1):
        unit, letter = (
            Unit.MONTH if name == "month" else Unit.COUNT if name == "gpu_hours" else spec.unit,
            get_column_letter(column),
        )
        is_text = name in ("month", NOTE)
        header = sheet.put(top, column, spec.label, "header label" if is_text else "header")
        cells = [
            sheet.entry(
                f"actuals {name} {place}",
                top + place,
                column,
                row.get(name),
                unit,
                "input label" if is_text else "input",
            )
            for place, row in enumerate(rows, 1)
        ]
        columns[name] = Formula.of(
            span(Formula([header, Term(f"Actuals!{letter}{top + _RANGE_ROWS}", None)])).text,
            tuple(cell.value for cell in (header, *cells)),
        )
        if name != NOTE:
            validate(sheet, f"{letter}{top + 1}:{letter}{top + _RANGE_ROWS}", spec, reference)
    sheet.make_room(top, "", 1, 1, "header", lines=2)
    sheet.row = top + len(rows)
    book.define(
        "actuals_table", Formula([Term(f"Actuals!A{top}", None), Term(f"Actuals!{letter}{top + _RANGE_ROWS}", None)])
    )
    del columns[NOTE]
    return Actuals(columns, filled(*columns.values()) - len(columns))


def write(model: Model) -> Findings:
    workings, solution, sheet = model.workings, model.solution, model.book["Actuals"]
    with workings.section("The forecast", model.approval.exists):
        found, is_approved = forecast(solution.project, solution.result, model.approval, model.reported), workings.gate
        figures: dict[str, Any] = {
            name: workings.line(label, getattr(found, name), Unit.MONEY, name) for name, label in _HEADLINES.items()
        }
        workings.line("Achieved efficiency", model.history.achieved_mfu, Unit.SHARE, "achieved_mfu")
    found = found._replace(**figures)

    bottom, sheet.row, sheet.gate = sheet.row, STATUS_ROW + 1, model.inputs_ok
    waiting = "Approve the plan on the Approval sheet. Then enter each month below, and the forecast appears here."
    sentence = sheet.paragraph(where(is_approved, _sentence(model, found), waiting), "lead", lines=2)
    sheet.gate = is_approved
    _by_use(sheet, found)
    ends = _bridge(model, sheet, found)
    assert sheet.row <= STATUS_ROW + 1 + _ROWS_ABOVE
    sheet.hide_dust(f"B{STATUS_ROW + 2}:G{sheet.row}")
    sheet.row = bottom
    by_use = sum(found.uses.forecast[at] for at in range(len(CASH_USES)))
    claims = {
        "The bridge leads from the approved cost to the forecast": ends,
        "The forecast's uses add up to it": by_use,
    }
    # Each step is rounded to the cent.
    balances = [
        Balance(claim, where(is_approved, figure, 0), where(is_approved, found.forecast_cost, 0), len(BRIDGE) / 100)
        for claim, figure in claims.items()
    ]
    return Findings([Note("Forecast", is_approved, sentence)], balances)


_HEADLINES = {
    "approved_cost": "Approved cost",
    "spent_to_date": "Spent to date",
    "forecast_cost": "Forecast cost",
    "contingency_left": "Contingency left",
}


def _sentence(model: Model, found: Forecast) -> Text:
    past, money = model.history.past, model.money
    gap = model.cell("Forecast over approved", if_error(to_cents(found.forecast_cost - found.approved_cost), ""))
    against = where(
        model.is_material(gap),
        fill("{} {} the approval", money(abs(gap)), where(gap > 0, "over", "under")),
        "as approved",
    )
    spent = where(
        model.has_actuals,
        fill("{} is spent to the end of {}. ", money(found.spent_to_date), month_text(past.end - 1)),
        "",
    )
    left = where(
        found.contingency_left < 0,
        fill(" The budget is short by {}.", money(-found.contingency_left)),
        fill(" {} of contingency is left.", money(found.contingency_left)),
    )
    rate = where(
        np.isfinite(model.history.achieved_mfu), fill(", at {} efficiency", percent(model.history.achieved_mfu, 1)), ""
    )
    progress = where(past.run_share > 0, fill(" The run is {} done{}.", percent(past.run_share), rate), "")
    return join(
        spent,
        fill("The forecast is {}, {}.", money(found.forecast_cost), against),
        where(model.a.reserve > 0, left, ""),
        progress,
    )


def _by_use(sheet: Sheet, found: Forecast) -> None:
    sheet.heading("Cash by use")
    uses, table = found.uses, sheet.table(len(CASH_USES))
    table.column("Use", list(CASH_USES.values()), Unit.TEXT)
    columns = {
        "Budget to date": uses.budget_to_date,
        "Actual to date": uses.actual_to_date,
        "Variance to date": uses.variance_to_date,
        "Approved": uses.approved,
        "Forecast": uses.forecast,
        "Over or (under)": uses.forecast_variance,
    }
    table.foot(
        "Total",
        {title: total(span(table.column(title, to_cents(cells), Unit.MONEY))) for title, cells in columns.items()},
    )


def _bridge(model: Model, sheet: Sheet, found: Forecast) -> Formula:
    """Returns where its steps lead."""
    sheet.heading("From approved to forecast")
    table = sheet.table(len(BRIDGE) + 1)
    names = table.column("Step", ["Approved", *BRIDGE.values()], Unit.TEXT)
    steps = table.column("Amount", to_cents(stack(found.approved_cost, *found.bridge.values())), Unit.MONEY)
    ends = table.foot("Forecast", {"Amount": total(span(steps))})["Amount"]
    sheet.row += 1
    sheet.put(sheet.row, 1, "Contingency left, or (short)", "total label")
    sheet.put(sheet.row, 2, sheet.gated(to_cents(found.contingency_left)), "total", Unit.MONEY)
    sheet.row = table.header_row
    cells = model.cell("The bridge's steps", sheet.gated(to_cents(steps[1:])))
    chart = bars(
        "What moved the forecast",
        names[1:],
        {"Change": cells},
        model.cost_axis._replace(number_format=SIGNED_MONEY),
        sideways=True,
        colours=(AMBER,),
    )
    sheet.chart(chart, 13, 4)
    return ends
