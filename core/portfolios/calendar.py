"""All the projects together in time: cash by fiscal quarter, and GPUs by month."""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.finance.statements import MONTH, QUARTER, period_starts, quarter_label
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.portfolios.requests import Bought, Requests
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, largest, smallest, stack
from chinchilla_xl.core.tracing.columns import column, column_least, column_most, column_total
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, days_in
from chinchilla_xl.core.tracing.display import month_text
from chinchilla_xl.core.tracing.formula import Constant, Formula, Value, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import recording, section, step
from chinchilla_xl.core.tracing.units import Unit

AMOUNT_MONTHS = Constant(12, "amount_months", "Money with no model is spent evenly over this many months")
QUARTERS = MONTHS // QUARTER


class Periods(NamedTuple):
    """A case for each period."""

    label: Any
    start: Any
    figure: Any
    # Whether some project lives until then.
    is_live: Any


class Calendar(NamedTuple):
    quarters: Periods
    later_cash: Value
    # Each row's. It is under the approval if a design costs less, or time limits it.
    planned_cash: Any
    # The figure is the average number of GPUs at work.
    months: Periods


def calendar(requests: Requests, approved: Any, found: Bought, fiscal_year_start: Value) -> Calendar:
    """A design that no longer fits spends its approval at the pace of its plan."""
    project, cost, has_model = found.solution.project, found.solution.result.total_cost, found.has_model
    with section("Each project in time", requests.in_use):
        has_model = step("It has a model", where(has_model, 1.0, 0.0), Unit.FLAG) == 1
        start = step("Start", requests.a.start_date, Unit.DATE)
        days = step("Days that it lasts", where(has_model, project.service_end, days_in(AMOUNT_MONTHS)), Unit.DAYS)
        is_idle = has_model & (requests.a.served_tokens + requests.a.service_costs == 0)
        end = step("End", start + where(is_idle, project.training_end, days), Unit.DATE)
        planned = step("Cash that is planned", where(has_model, smallest(cost, approved), approved), Unit.MONEY)
    first = step("The first start", column_least(column(start)), Unit.DATE)
    last = step("The last end", column_most(column(end)), Unit.DATE)
    years = Assumptions({"start_date": first, "fiscal_year_start": fiscal_year_start})

    def cash(day: Value) -> Value:
        spent: Value = planned * where(has_model, Ledger(project, day).cash / cost, smallest(day / days, 1))
        return spent

    def hours(day: Value) -> Value:
        ledger = Ledger(project, day)
        worked: Value = where(has_model, ledger.build_hours + ledger.serve_hours, 0.0)
        return worked

    def before_each(label: str, length: int, count: int, amount: Any, unit: Unit) -> tuple[Any, Any]:
        starts = step("First day of each period", period_starts(years, length, count + 1), Unit.DATE)
        totals = [0.0]
        with section(label, requests.in_use):
            for place in range(1, count + 1):
                # One cell for each project and period, rather than a ledger of them.
                with recording(None):
                    so_far = amount(largest(case(starts, place) - start, 0))
                totals.append(column_total(column(step(f"Through period {place}", so_far, unit))))
        return starts, step("All projects, so far", stack(*totals), unit)

    quarters, spent = before_each("Cash through each quarter", QUARTER, QUARTERS, cash, Unit.MONEY)
    months, worked = before_each("GPU-hours through each month", MONTH, MONTHS, hours, Unit.HOURS)
    gpus = step("GPUs needed", changes(worked) / changes(months) / HOURS_A_DAY, Unit.GPUS)
    quarters, months = case(quarters, slice(-1)), case(months, slice(-1))
    whole = step("All the cash that is planned", column_total(column(planned)), Unit.MONEY)
    return Calendar(
        Periods(
            _labels(quarters, lambda day: quarter_label(day, years)),
            quarters,
            changes(spent),
            case(spent, slice(-1)) < whole - HALF_CENT,
        ),
        whole - case(spent, -1),
        planned,
        Periods(_labels(months, month_text), months, gpus, months < last),
    )


def _labels(starts: Any, label: Any) -> Any:
    return step("Label", label(starts), Unit.TEXT) if isinstance(starts, Formula) else stack(*map(label, starts))
