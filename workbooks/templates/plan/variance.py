"""The Variance sheet: budget against actual by line, the bridge to the forecast, and then each closed month."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.bridge import BRIDGE
from chinchilla_xl.core.close.forecast import HEADLINES, Use
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.finance.lines import LINE_LABELS, LINES
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import join, month_text
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.periods import FIRST_COLUMN, LAST_WHOLE_COLUMN, PART_COLUMN, PERIODS, whole_row
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span, total
from chinchilla_xl.workbooks.layout.charts import SIGNED_MONEY, Axis, bars
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.layout.sheet import FIRST_PERIOD_COLUMN, FIRST_VALUE_COLUMN, Sheet
from chinchilla_xl.workbooks.layout.styles import AMBER, AS_UNITS, FADED, WARNING
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

_PURPOSE = "Closed months against the approved budget. A positive variance is more cost, or more revenue."
_PROMPT = "Approve the plan, and enter its months on the Actuals sheet."
_PRINTED_MONTHS, _WIDTH = 12, 9.9
_TOTAL = "Total cost"
_SHARES = ("run_share", "achieved_mfu")
_SHOWN = ("contingency_left", "paid_to_date", "unpaid_to_date", *_SHARES)
# For each group of columns, their titles and the fields of Use.
_COLUMNS = {
    "month": {"Budget": "budget_in_month", "Actual": "actual_in_month", "Variance": "variance_in_month"},
    "To date": {
        "Budget": "budget_to_date",
        "Actual": "actual_to_date",
        "Variance": "variance_to_date",
        "Of actual, accrued": "accrued_to_date",
    },
    "The whole life": {"Approved": "approved", "Forecast": "forecast", "Variance": "forecast_variance"},
}


def write(model: Model) -> Findings:
    widths = [28, *[_WIDTH] * (FIRST_PERIOD_COLUMN - 2 + _PRINTED_MONTHS)]
    sheet = model.book.sheet("Variance", "Variance", _PURPOSE, widths, landscape=True)
    sheet.widen([_WIDTH] * (PERIODS - _PRINTED_MONTHS))
    sheet.gate, sheet.frozen = model.inputs_ok, f"B{sheet.row}"
    is_small = model.flag("variance_in_units", "Variances are shown in full", model.results["total_cost"] < 1e6)
    scale = model.cell("The variances' unit", join(model.a.currency, where(is_small, "", ", in thousands")), Unit.NONE)
    sheet.paragraph(where(model.is_approved, join(scale, ". Each cell holds the whole amount."), _PROMPT), "aside")
    sheet.gate = model.is_approved

    amounts, below = [_by_line(model, sheet)], sheet.row
    ends = _bridge(model, sheet, is_small, scale)
    _headlines(model, sheet)
    amounts += [f"B{below}:C{sheet.row - 1 - len(_SHARES)}", *_by_month(model, sheet)]
    for place in amounts:
        sheet.restyle(place, is_small.text, AS_UNITS)
    return Findings(balances=_balances(model, ends))


def _by_line(model: Model, sheet: Sheet) -> str:
    """Returns the range of its amounts."""
    found = model.close.review.forecast
    closed = otherwise(found.figures["closed_date"], 0.0)
    titles = {"month": where(closed > 0, month_text(closed), "No month is closed")}
    band, column = sheet.row, 2
    sheet.row += 1
    table = sheet.table(len(LINES), units=False)
    table.column("", list(LINE_LABELS.values()), Unit.TEXT)
    revenue: Use = found.uses["revenue"]
    sheet.put(sheet.row, 1, _TOTAL, "total label")
    sheet.put(sheet.row + 1, 1, BUDGET_LINES["revenue"], "label")
    for group, fields in _COLUMNS.items():
        sheet.put(band, column, sheet.gated(titles.get(group, group)), "tile label", width=len(fields))
        for title, field in fields.items():
            figures = to_cents(stack(*(getattr(found.uses[line], field) for line in LINES)))
            cells = table.column(title, figures, Unit.THOUSANDS)
            sheet.put(sheet.row, column, sheet.gated(total(span(cells))), "total", Unit.THOUSANDS)
            sheet.put(sheet.row + 1, column, sheet.gated(to_cents(getattr(revenue, field))), "value", Unit.THOUSANDS)
            column += 1
    sheet.row += 2
    return f"B{table.first_row}:{LETTERS[column]}{sheet.row}"


def _bridge(model: Model, sheet: Sheet, is_small: Formula, scale: Formula) -> Formula:
    """Returns where its steps lead."""
    review = model.close.review
    found, change = review.forecast, review.change
    sheet.heading("What has moved the forecast")
    table = sheet.table(len(BRIDGE) + 1, units=False)
    names = table.column("", ["The forecast then", *BRIDGE.values()], Unit.TEXT)
    steps = to_cents(stack(found.figures["approved_cost"], *found.bridge.values()))
    since = table.column("Since the approval", steps, Unit.THOUSANDS)
    before = found.figures["forecast_cost"] - change.moves["total_cost"]
    lately = otherwise(to_cents(stack(before, *change.causes.values())), "")
    table.column("Since the last close", where(change.has_causes, lately, ""), Unit.THOUSANDS)
    forecasts = {
        "Since the approval": total(span(since)),
        "Since the last close": where(change.has_causes, found.figures["forecast_cost"], ""),
    }
    ends = table.foot("The forecast now", forecasts)["Since the approval"]
    bottom, sheet.row = sheet.row, table.header_row
    changes = model.cell("The bridge's steps, as charted", otherwise(since[1:] / where(is_small, 1, 1000), 0.0))
    axis = Axis(scale, SIGNED_MONEY)
    chart = bars("Change since the approval", names[1:], {"Change": changes}, axis, sideways=True, colours=(AMBER,))
    sheet.chart(chart, len(BRIDGE) + len(_SHOWN) + 3, 5)
    sheet.row = bottom
    return ends


def _headlines(model: Model, sheet: Sheet) -> None:
    """Each gets its name. Those that the tables above show already need no line here."""
    figures = model.close.review.forecast.figures
    sheet.heading("Contingency, payments and progress")
    for name, (label, unit) in HEADLINES.items():
        figure = otherwise(to_cents(figures[name]), "") if unit is Unit.MONEY else figures[name]
        # A formula takes the look of the cell that it refers to, so the named one is not in thousands.
        with model.workings.section("The forecast, by name", model.is_approved):
            named = model.workings.line(label, figure, unit, name)
        if name in _SHOWN:
            sheet.put(sheet.row, 1, label, "label")
            sheet.put(sheet.row, 2, sheet.gated(named), "value", Unit.THOUSANDS if unit is Unit.MONEY else unit)
            sheet.row += 1


def _by_month(model: Model, sheet: Sheet) -> list[str]:
    """Returns the ranges of its amounts."""
    months, first, amounts = model.close.standing.months, sheet.row + 2, []
    is_closed, actual, sheet.shows_units = months.is_closed == 1, months.closed.figures, False

    def block(title: str, rows: Mapping[str, Any], new_page: bool = False) -> None:
        sheet.heading(title, new_page=new_page)
        sheet.over_periods("", where(is_closed, months.calendar.month, ""), Unit.MONTH, "header")
        for column, text in enumerate(("", "", "To date"), 1):
            sheet.put(sheet.row - 1, column, text, "header")
        top = sheet.row
        costs = {LINE_LABELS[line]: rows[line] for line in LINES}
        others = {BUDGET_LINES["revenue"]: rows["revenue"]} if "revenue" in rows else {}
        for label, row in (costs | {_TOTAL: sum(costs.values())} | others).items():
            role = "total" if label == _TOTAL else "value"
            cells = sheet.over_periods(label, where(is_closed, to_cents(row), ""), Unit.THOUSANDS, role)
            sheet.put(sheet.row - 1, FIRST_VALUE_COLUMN, sheet.gated(total(whole_row(cells))), role, Unit.THOUSANDS)
        amounts.append(f"C{top}:{LAST_WHOLE_COLUMN}{sheet.row - 1}")

    block("Variance, by month", {line: actual[line] - months.budget[line] for line in BUDGET_LINES}, new_page=True)
    is_doubted = sum(doubt.months for doubt in model.close.review.doubts) > 0
    sheet.over_periods("A problem, on the Checks sheet", where(is_doubted, "Yes", ""), Unit.NONE)
    sheet.restyle(_across(sheet.row - 1, sheet.row - 1), '{}="Yes"', WARNING)
    block("Actual, with accruals", actual)
    block(
        "Accrued, for lines with no entry",
        {line: row * months.accrues for line, row in months.unentered.items()},
        new_page=True,
    )
    block("Budget", months.budget)
    sheet.restyle(_across(first - 1, sheet.row), f'{FIRST_COLUMN}${first - 1}=""', FADED)
    return amounts


def _across(first_row: int, last_row: int) -> str:
    return f"{FIRST_COLUMN}{first_row}:{PART_COLUMN}{last_row}"


def _balances(model: Model, ends: Formula) -> list[Balance]:
    found = model.close.review.forecast
    figures = found.figures
    claims = {
        "The bridge leads from the approved cost to the forecast": (ends, figures["forecast_cost"]),
        "Closed months hold the journal's costs and the accruals": (
            sum(found.uses[line].actual_to_date for line in LINES),
            figures["spent_to_date"] + figures["accrued_to_date"],
        ),
    }
    return [
        Balance(claim, where(model.is_approved, reached, 0.0), where(model.is_approved, expected, 0.0), NO_CHANGE)
        for claim, (reached, expected) in claims.items()
    ]
