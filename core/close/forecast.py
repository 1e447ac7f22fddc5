"""Where an approved plan is heading, in all and by line."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES, Heading
from chinchilla_xl.core.close.bridge import bridge
from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.tracing.cases import smallest
from chinchilla_xl.core.tracing.columns import column_total, count_between
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import added_up
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

HEADLINES = {
    "approved_cost": Heading("Approved cost", Unit.MONEY),
    "forecast_cost": Heading("Forecast cost", Unit.MONEY),
    "spent_to_date": Heading("Cost entered to date", Unit.MONEY),
    "accrued_to_date": Heading("Accrued to date", Unit.MONEY),
    "contingency_left": Heading("Contingency left, or (short)", Unit.MONEY),
    "paid_to_date": Heading("Paid to date", Unit.MONEY),
    "unpaid_to_date": Heading("Unpaid, or (prepaid)", Unit.MONEY),
    "run_share": Heading("Share of the run that is done", Unit.SHARE),
    "achieved_mfu": Heading("Achieved efficiency", Unit.SHARE),
    "closed_date": Heading("Closed to", Unit.DATE),
}


class Use(NamedTuple):
    """One line. A positive variance is more cost, or more revenue."""

    # In the last closed month.
    budget_in_month: Value
    actual_in_month: Value
    variance_in_month: Value
    budget_to_date: Value
    # With its accruals, which are the next field.
    actual_to_date: Value
    accrued_to_date: Value
    variance_to_date: Value
    # Over the whole life.
    approved: Value
    forecast: Value
    forecast_variance: Value


class Forecast(NamedTuple):
    # Each of HEADLINES, with NaN for what does not apply.
    figures: dict[str, Any]
    # Each of BUDGET_LINES.
    uses: dict[str, Use]
    # Each of BRIDGE.
    bridge: dict[str, Value]


def _use(line: str, result: Outcome, standing: Standing, is_latest: Any) -> Use:
    def figure(what: str, amount: Any) -> Value:
        return step(f"{BUDGET_LINES[line]}: {what}", amount, Unit.MONEY)

    months, forecast = standing.months, getattr(result, line)
    budget = figure("budget to date", months.to_date(months.budget[line]))
    actual = figure("actual to date", added_up(months.closed.figures[line]))
    accrued = figure("accrued", added_up(months.unentered[line], months.accrues)) if line in LINES else 0.0
    approved = figure("approved", column_total(standing.approval.months[line]))
    due = figure("budget in the last closed month", added_up(months.budget[line], is_latest))
    booked = figure("actual in that month", added_up(months.closed.figures[line], is_latest))
    return Use(
        due, booked, booked - due, budget, actual, accrued, actual - budget, approved, forecast, forecast - approved
    )


def forecast(project: Project, result: Outcome, standing: Standing) -> Forecast:
    a, months, journal, closed = project.basis.a, standing.months, standing.journal, standing.months.closed.figures
    causes = bridge(project, standing)
    with section("The forecast", standing.approval.exists, Place.CASES):
        is_latest = where(months.calendar.next_month == months.open_from, months.is_closed, 0.0)
        is_latest = step("It is the last closed month", is_latest, Unit.FLAG)
        uses = {line: _use(line, result, standing, is_latest) for line in BUDGET_LINES}
        payments = count_between(
            journal.month, 0, months.open_from, journal.amount, (journal.line, JOURNAL_LINES["paid"])
        )
        paid = step("Paid", where(payments > 0, months.to_date(months.entered["paid"]), math.nan), Unit.MONEY)
        due = added_up(months.cost + closed["prepaid"] - closed["amortised"])
        figures = {
            "approved_cost": standing.approval.figures["total_cost"],
            "forecast_cost": result.total_cost,
            "spent_to_date": months.to_date(months.entered_cost),
            "accrued_to_date": sum(use.accrued_to_date for use in uses.values()),
            "paid_to_date": paid,
            "unpaid_to_date": otherwise(due - paid, math.nan),
            # An overspend first takes any money that the plan left over.
            "contingency_left": where(
                np.isfinite(a.budget), smallest(a.budget - result.budget_cash, a.reserve), math.nan
            ),
            "run_share": where(project.design.tokens > 0, standing.run.progress.run_done, math.nan),
            "achieved_mfu": standing.run.reports.achieved_mfu,
            "closed_date": where(months.open_from > 0, months.open_from - 1, math.nan),
        }
        return Forecast(
            {name: step(label, figures[name], unit) for name, (label, unit) in HEADLINES.items()}, uses, causes
        )
