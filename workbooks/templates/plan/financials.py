"""The Financials sheet: the income statement and cash, by fiscal year and quarter.

Each figure is a SUMIFS over a row of Model, or a sum of those. No row comes or goes with the inputs.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.lines import COST_OF_REVENUE, IDLE, LINE_LABELS, OTHER, RESEARCH, lines_in
from chinchilla_xl.core.finance.monthly import HOURS
from chinchilla_xl.core.finance.outcome import share_of_revenue
from chinchilla_xl.core.finance.statements import QUARTER, YEAR, period_starts, quarter_label, year_label
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.tracing.cases import largest, stack
from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.core.tracing.display import fill, join, month_text
from chinchilla_xl.core.tracing.formula import Formula, Term, where
from chinchilla_xl.core.tracing.periods import added_between
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import span, substitute, total
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import AS_MILLIONS, AS_UNITS, QUIET
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Model

YEARS, QUARTERS = 4, 12
# The columns are the years, all that is later, the whole life, and then the quarters.
WHOLE_LIFE = YEARS + 1
_COLUMNS = WHOLE_LIFE + 1 + QUARTERS


class Statements(NamedTuple):
    """Each has a case for each column."""

    labels: Formula
    starts: Formula
    # By the monthly model's names. Costs are negative.
    rows: Mapping[str, Formula]
    balances: list[Balance]


class _Page:
    def __init__(self, model: Model, sheet: Sheet) -> None:
        self.model, self.sheet, self.rows = model, sheet, dict[str, Formula]()
        a = model.a
        with model.workings.section("The statements' periods"):
            years = model.cell("First day of each fiscal year", period_starts(a, YEAR, YEARS + 1), Unit.DATE)
            quarters = model.cell(
                "First day of each fiscal quarter", period_starts(a, QUARTER, QUARTERS + 1), Unit.DATE
            )
            labels = stack(year_label(years[:-1], a), "Later", "Whole life", quarter_label(quarters[:-1], a))
            self.labels = model.cell("Period", substitute(labels, "FY20", "FY"), Unit.NONE)
        sheet.put(sheet.row, 1, "", "header label")
        sheet.grid.heights[sheet.row] = 28
        self._across(self.labels, "header")
        self.starts = self._edge("From", stack(years, years[0], quarters[:-1]))
        self.ends = self._edge("To", stack(years[1:] - 1, LAST_DATE, LAST_DATE, quarters[1:] - 1))
        sheet.frozen = f"B{sheet.row}"

    def _across(self, figures: Any, role: str, unit: Unit = Unit.NONE) -> Formula:
        sheet = self.sheet
        roles = ["shaded" if place == WHOLE_LIFE and role == "value" else role for place in range(_COLUMNS)]
        placed = enumerate(zip(sheet.gated(figures).terms, roles, strict=True), 2)
        cells = Formula(sheet.put(sheet.row, column, term, look, unit) for column, (term, look) in placed)
        sheet.row += 1
        return cells

    def _edge(self, label: str, days: Any) -> Formula:
        self.sheet.put(self.sheet.row, 1, label, "unit")
        cells = self._across(days, "header unit", Unit.PERIOD_EDGE)
        row = self.sheet.row - 1
        return Formula(Term(f"{term.text.removesuffix(str(row))}${row}", term.value) for term in cells.terms)

    def added(self, name: str, starts: Any = None) -> Any:
        return added_between(
            self.model.flows[name],
            self.model.months.calendar.month,
            self.starts if starts is None else starts,
            self.ends,
        )

    def line(
        self, label: str, figures: Any, role: str = "value", unit: Unit = Unit.THOUSANDS, name: str = ""
    ) -> Formula:
        self.sheet.put(self.sheet.row, 1, label, "total label" if role == "total" else "label")
        self.sheet.grid.heights[self.sheet.row] = 14
        cells = self.rows[name or label] = self._across(figures, role, unit)
        return cells

    def costs(self, *groups: str) -> Any:
        names = [name for group in groups for name in lines_in(group)]
        return sum(self.line(LINE_LABELS[name], -self.added(name), name=name) for name in names)


def write(model: Model) -> Statements:
    sheet = model.board_page("Financials", [29, *[7.7] * _COLUMNS], landscape=True)
    widest = largest(model.results["total_cost"], model.results["revenue"], model.results["idle_hours"])
    scale = model.book.define(
        "statement_unit",
        model.cell("The statements' unit", where(widest < 1e6, 1, where(widest < 999e6, 1e3, 1e6)), Unit.COUNT),
    )
    shown = where(scale == 1, "", where(scale == 1e3, ", in thousands", ", in millions"))
    closed = fill(" Actuals to {}, then forecast.", month_text(model.close.review.forecast.figures["closed_date"]))
    units = join(model.a.currency, " and GPU-hours", shown, ". Each cell holds the whole amount.")
    sheet.paragraph(join(units, where(model.has_actuals, closed, "")), "aside")
    page = _Page(model, sheet)
    first = sheet.row
    margins = _income_statement(page)
    _cash(page)
    _against_the_budget(page)
    sheet.heading(where(model.has_actuals, "GPU-hours (closed months as approved)", "GPU-hours"))
    for name, label in HOURS.items():
        page.line(label, page.added(name), name=name)

    for rows in (f"B{first}:S{margins - 1}", f"B{margins + 2}:S{sheet.row}"):
        sheet.hide_dust(rows)
        for unit, look in ((1, AS_UNITS), (1e6, AS_MILLIONS)):
            sheet.restyle(rows, f"{scale.text}={unit:.0f}", look)
    sheet.restyle(f"A{first}:A{sheet.row}", f"AND(ISNUMBER($G{first}),$G{first}=0)", QUIET)
    return Statements(page.labels, page.starts, page.rows, _balances(page))


def _income_statement(page: _Page) -> int:
    """Returns the row of the first margin."""
    revenue = page.line(TOTALS["revenue"], page.added("revenue"), name="revenue")
    before = page.line("Gross profit, before idle capacity", revenue + page.costs(COST_OF_REVENUE), "total")
    after = page.line("Gross profit, after idle capacity", before + page.costs(IDLE), "total")
    page.line("Operating result", after + page.costs(RESEARCH, OTHER), "total", name="operating_result")
    first = page.sheet.row
    for name, profit in (("gross_margin", before), ("gross_margin_after_idle", after)):
        page.line(RESULTS[name].label, share_of_revenue(profit, revenue), "quiet", Unit.WHOLE_SHARE)
    return first


def _cash(page: _Page) -> None:
    page.sheet.heading("From the operating result to cash")
    depreciation = page.line("Depreciation of owned GPUs", page.added("depreciation"))
    amortisation = page.line("Amortisation of prepayments", page.added("amortised") - depreciation)
    capex = page.line("Capex", -page.added("capex"))
    prepaid = page.line("Up-front payments", -page.added("prepaid") - capex)
    net = page.rows["operating_result"] + depreciation + amortisation + capex + prepaid
    page.line("Net cash flow", net, "total", name="net_cash")


def _against_the_budget(page: _Page) -> None:
    page.sheet.heading("Against the budget")
    page.line(TOTALS["cash"], page.added("cash"), name="cash")
    page.line(TOTALS["budget_cash"], page.added("budget_cash"), name="budget_cash")
    budget, since_start = page.model.solution.project.basis.a.budget, Formula([Term("0", 0.0)] * _COLUMNS)
    page.line("Budget left", where(np.isfinite(budget), budget - page.added("budget_cash", since_start), ""), "total")


def _balances(page: _Page) -> list[Balance]:
    model, rows = page.model, page.rows
    results, result, net = model.results, rows["operating_result"], rows["net_cash"]
    first, last = page.starts[WHOLE_LIFE + 1], page.ends[-1]
    flow = [added_between(model.flows[name], model.months.calendar.month, first, last) for name in ("revenue", "cash")]
    return [
        Balance(
            "The operating result is revenue less the total cost",
            result[WHOLE_LIFE],
            results["revenue"] - results["total_cost"],
            0.01,
        ),
        Balance(
            "The years' operating results add up to the whole life's",
            total(span(result[:WHOLE_LIFE])),
            result[WHOLE_LIFE],
            0.01,
        ),
        Balance(
            "The years' net cash is revenue less the cash spent",
            total(span(net[:WHOLE_LIFE])),
            rows["revenue"][WHOLE_LIFE] - rows["cash"][WHOLE_LIFE],
            0.01,
        ),
        Balance(
            "The quarters' net cash is that of Model's months",
            total(span(net[WHOLE_LIFE + 1 :])),
            flow[0] - flow[1],
            0.01,
        ),
        Balance("Spend in the budget period adds up", rows["budget_cash"][WHOLE_LIFE], results["budget_cash"], 0.01),
    ]
