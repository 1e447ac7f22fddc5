"""The Financials sheet: the income statement and cash, by fiscal quarter and year."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from openpyxl.utils import get_column_letter

from chinchilla_xl.core.finance.periods import YEAR, year_label
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE
from chinchilla_xl.core.tracing.display import Text, fill, join, month_text, percent, unit_cost
from chinchilla_xl.core.tracing.formula import Formula, terms_of, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import LINE_BREAK, block, cell_of, if_error, substitute, total
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import FADED, SHADED, SUBHEADING, SUBTOTAL
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.plan.model import QUARTERS, Findings, Model, Periods

_YEARS = 4
_SLOTS = QUARTERS + _YEARS + 2
PLAIN, TOTAL, HEADING = range(3)


class _Row(NamedTuple):
    label: str
    # One of the ledger's flows, with a minus sign for a cost.
    flow: str = ""
    shown: Any = True
    kind: int = PLAIN


def _rows(model: Model) -> list[_Row]:
    a, results, has_revenue, has_contract = model.a, model.results, model.has_revenue, model.has_contract
    has_upfront, has_more = a.contract_upfront > 0, (a.experiments > 0) | (a.fixed_costs > 0)
    return [
        _Row("Revenue", "revenue", has_revenue),
        _Row("Serving", "-serve_cost", a.served_tokens > 0),
        _Row("Service costs", "-service_cost", results["service_cost"] > 0),
        _Row("Gross profit", "gross_profit", has_revenue, TOTAL),
        _Row("Gross margin", "gross_margin", has_revenue),
        _Row("Final run", "-train_cost"),
        _Row("Experiments", "-experiments_cost", a.experiments > 0),
        _Row("Fixed costs", "-fixed_cost", a.fixed_costs > 0),
        _Row("Research and development", "-research_cost", has_more, TOTAL),
        _Row("Idle capacity", "-idle_cost", has_contract),
        _Row("Other actuals over plan", "-overspend", model.has_actuals),
        _Row("Operating result", "operating_result", kind=TOTAL),
        _Row("Amortisation, not cash", "amortised", has_upfront),
        _Row("Up-front payment", "-prepaid", has_upfront),
        _Row("Net cash flow", "net_cash", has_upfront | has_revenue, TOTAL),
        _Row("Against the budget", kind=HEADING),
        _Row("Cash spent", "cash"),
        _Row("Covered by the budget", "budget_cash", model.has_period),
        _Row("Budget left", "budget_left", kind=TOTAL),
        _Row("GPU-hours", shown=has_contract, kind=HEADING),
        _Row("Contract, used", "used_hours", has_contract),
        _Row("Contract, idle", "idle_hours", has_contract),
        _Row("Bought on top", "bought_hours", has_contract),
    ]


def write(model: Model) -> Findings:
    a, workings = model.a, model.workings
    quarters, years, rows = model.quarters, model.periods(YEAR, _YEARS + 1, year_label), _rows(model)
    scale = model.scale

    # A year follows its last quarter.
    starts = stack(quarters.starts[:QUARTERS], years.starts[:_YEARS])
    order = stack(quarters.starts[:QUARTERS], years.starts[1:] - 0.5, LAST_DATE, LAST_DATE + 1)
    columns = Shortlist(
        workings, "The statement's columns", [starts < model.end_date, years.in_life[-1], True], _SLOTS, order
    )
    titles = columns.column(
        "Title",
        [
            substitute(quarters.labels[:QUARTERS], " FY20", join(LINE_BREAK, "FY")),
            years.labels[:_YEARS],
            "Later",
            "Total",
        ],
    )
    in_budget = stack(starts, years.starts[-1], a.start_date) - a.start_date < model.solution.project.basis.budget_days
    figures = [_figures(model, row, quarters, years, scale, in_budget) for row in rows]
    workings.heading("The statement, with every line and period")
    lines = [workings.line(row.label, cells, Unit.FIGURE) for row, cells in zip(rows, figures, strict=True)]
    listed = Shortlist(workings, "The statement's lines", [row.shown for row in rows])

    sheet = model.board_page("Financials", [23, *[7.7] * _SLOTS], landscape=True)
    sheet.paragraph(_lead(model), lines=2)
    _lay_out(sheet, titles, columns.places, listed, rows, block(lines))
    sheet.paragraph(
        (
            f"Costs are in brackets. The first {QUARTERS} quarters are shown, and Timeline has each month."
            " The budget includes its contingency."
        ),
        "aside",
    )
    return Findings(balances=_balances(model, quarters, years))


def _figures(model: Model, row: _Row, quarters: Periods, years: Periods, scale: Formula, in_budget: Any) -> Any:
    if not row.flow:
        return Formula(terms_of(np.full(_SLOTS, "", object)))
    name = row.flow.lstrip("-")
    whole = {"gross_margin": model.results["gross_margin"], "budget_left": years.flows[name][-1]}
    figures = stack(quarters.flows[name][:QUARTERS], years.flows[name], whole.get(name, _added(years, name)))
    if name == "gross_margin":
        return if_error(percent(model.cell("Gross margin, as a number", figures, Unit.SHARE)), "")
    figures = to_cents(figures if name == row.flow else -figures) / scale
    return where(in_budget, figures, "") if name == "budget_left" else figures


def _added(periods: Periods, name: str) -> Formula:
    return total(*(Formula([term]) for term in periods.flows[name].terms))


def _lead(model: Model) -> Text:
    result, sign = model.solution.result, model.book.sign
    costs = (unit_cost(cost, sign) for cost in (result.cost_per_million_input, result.cost_per_million_output))
    serving = fill(" Serving a million tokens costs {} in and {} out.", *costs)
    return join(
        model.a.currency,
        where(model.has_contract, " and GPU-hours", ""),
        model.scale_in_words,
        where(
            model.has_actuals,
            fill(" Actual to the end of {}, and forecast after.", month_text(model.history.past.end - 1)),
            "",
        ),
        where(model.a.served_tokens > 0, serving, ""),
    )


def _lay_out(
    sheet: Sheet, titles: Formula, columns: Formula, listed: Shortlist, rows: list[_Row], figures: Formula
) -> None:
    labels, kinds = (
        listed.column("Line", [row.label for row in rows]),
        listed.column("Kind", [row.kind for row in rows]),
    )
    top, last = sheet.row, get_column_letter(_SLOTS + 1)
    sheet.put(top, 1, "", "small header")
    for slot in range(_SLOTS):
        sheet.put(top, slot + 2, sheet.gated(titles[slot]), "small header")
    sheet.grid.heights[top], sheet.frozen = 27, f"B{top + 1}"
    for row, place in enumerate(listed.places.terms, top + 1):
        sheet.put(row, 1, sheet.gated(labels[row - top - 1]), "small label")
        for column, cell in enumerate(if_error(cell_of(figures, Formula([place]), columns), "").terms, 2):
            sheet.put(row, column, cell, "small", Unit.MONEY)
        # Past the printed page, for the formats below.
        sheet.put(row, _SLOTS + 2, sheet.gated(kinds[row - top - 1]), "small", Unit.HIDDEN)
    sheet.row = top + len(rows) + 1
    body, kind = f"A{top + 1}:{last}{sheet.row - 1}", f"${get_column_letter(_SLOTS + 2)}{top + 1}"
    sheet.hide_dust(f"B{top + 1}:{last}{sheet.row - 1}")
    in_use = f'OR(COLUMN()=1,A${top}<>"")'
    sheet.restyle(f"B{top}:{last}{top}", '{}=""', FADED)
    sheet.restyle(body, f"AND({kind}={TOTAL},{in_use})", SUBTOTAL)
    sheet.restyle(body, f"AND({kind}={HEADING},{in_use})", SUBHEADING)
    sheet.restyle(body, f'AND({kind}={PLAIN},{kind}<>"",A${top}<>"",LEFT(A${top})<>"Q")', SHADED)


def _balances(model: Model, quarters: Periods, years: Periods) -> list[Balance]:
    cost, contract = model.results["total_cost"], model.solution.project.basis.contract
    flow = {name: amounts[0] for name, amounts in years.flows.items()}
    hours = _added(years, "used_hours") + _added(years, "idle_hours")
    return [
        Balance("The quarters add up to the total cost", _added(quarters, "total_cost"), cost),
        Balance("The years' cash adds up to the total cost", _added(years, "cash"), cost),
        Balance(
            "The first year's cash reconciles to its cost",
            flow["total_cost"] - flow["amortised"] + flow["prepaid"],
            flow["cash"],
        ),
        Balance("Hours used and idle add up to the contract", hours, contract.gpus * contract.days * HOURS_A_DAY),
    ]
