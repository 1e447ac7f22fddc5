"""The monthly model as an income statement and a cash flow, by month, fiscal quarter and fiscal year."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import RESEARCH, lines_in
from chinchilla_xl.core.finance.monthly import Months
from chinchilla_xl.core.finance.outcome import gross_profit
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, MONTHS_A_YEAR, month_of, month_start, year_of
from chinchilla_xl.core.tracing.display import Text, join
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.periods import PERIODS, in_period
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MONTH, QUARTER, YEAR = 1, 3, MONTHS_A_YEAR


def months_into_year(day: Value, a: Assumptions) -> Value:
    months = month_of(day) - a.fiscal_year_start
    into: Value = where(months < 0, months + MONTHS_A_YEAR, months)
    return into


def period_starts(a: Assumptions, length: int, count: int) -> Any:
    """The first days of `count` periods of `length` months, from the one that holds the start date."""
    into = months_into_year(a.start_date, a)
    earlier = 0 if length == MONTH else into - np.floor(into / length) * length
    return month_start(a.start_date, np.arange(count) * length - earlier)


def year_label(day: Value, a: Assumptions) -> Text:
    """FY2027, or FY2027/28 for a year that spans two."""
    year = year_of(day) - where(month_of(day) < a.fiscal_year_start, 1, 0)
    following = year + 1 - np.floor((year + 1) / 100) * 100
    return join("FY", year, where(a.fiscal_year_start == 1, "", join(where(following < 10, "/0", "/"), following)))


def quarter_label(day: Value, a: Assumptions) -> Text:
    return join("Q", np.floor(months_into_year(day, a) / QUARTER) + 1, " ", year_label(day, a))


def flows(project: Project, months: Months) -> dict[str, Any]:
    """Each row that can be added up over months."""
    calendar, cash = months.calendar, months.figures["cash"]
    in_part = where(calendar.start < project.basis.timeline.budget_days, in_period(cash, PERIODS), 0.0)
    covered = step("Spend in the budget period", where(calendar.in_budget == 1, cash, in_part), Unit.MONEY)
    payments = {name: getattr(months.contracts, name) for name in ("amortised", "prepaid", "depreciation", "capex")}
    return months.figures | payments | {"budget_cash": covered}


def subtotals(added: dict[str, Any]) -> dict[str, Any]:
    """Of `flows` that have been added up."""
    return {
        "gross_profit": gross_profit(added),
        "research_cost": sum(added[name] for name in lines_in(RESEARCH)),
        "operating_result": added["revenue"] - added["total_cost"],
        "net_cash": added["revenue"] - added["cash"],
    }


def fleet(project: Project, months: Months) -> Any:
    """The serving GPUs, on average over the days in service."""
    days = months.days.in_service
    gpus = where(days > INSTANT, np.ceil(months.serve_hours / where(days > INSTANT, days, 1.0) / HOURS_A_DAY - 1e-9), 0)
    return step("Serving fleet", gpus + (project.closed.figures["fleet"] if project.closed else 0.0), Unit.GPUS)
