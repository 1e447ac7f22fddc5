"""Building that will end later or sooner than its plan, and what that does to the contracts, which are owed anyway."""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.inputs.defaults import days_through
from chinchilla_xl.core.portfolios.across import in_all
from chinchilla_xl.core.portfolios.calendar import whole_periods
from chinchilla_xl.core.portfolios.pooling import Draw, Work, as_row, coverable, draws_on
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Delay(NamedTuple):
    """Both figures are negative for work that ends sooner."""

    # What each request is charged for it.
    charge: Any
    # What it adds to the company's idle capacity and price differences.
    unrecovered: Value


def _saved(draws: list[Draw], changes: list[Draw], idle_reused: Value) -> Any:
    """For each period, what the contracts cover of the change, less what other teams would have paid for it."""
    saved = 0.0
    for number, (draw, change) in enumerate(zip(draws, changes, strict=True), 1):
        with section(f"What pool {number} covers, with the delays"):
            hours = step("Hours that it could cover", draw.hours + change.hours, Unit.HOURS)
            taken, not_bought = Draw(draw.pool, hours, draw.worth + change.worth).met()
            planned, planned_not_bought = draw.met()
            saved = saved + not_bought - planned_not_bought - (taken - planned) * draw.pool.hourly_cost * idle_reused
    return saved


def delays(found: Split, behind: Any, daily: Any, open_from: Value) -> tuple[Delay, Delay]:
    """In the budget period, and over the whole life. `behind` is each request's building that is left, over its plan's.

    `daily` is its charge for a day. Work goes no faster than its cluster, so the end of its training moves.
    """
    live, company, in_use = found.funded.terms, found.company, found.requests.in_use
    calendar, pools, (source, _) = company.calendar, [each.pool for each in found.draws], found.sources
    with section("Each request's delay", in_use):
        hours = step("Hours in a day of building", live["gpus"] * HOURS_A_DAY, Unit.DAILY_HOURS)
        days = step("Days that it is behind", where(daily > 0, behind / daily, 0.0), Unit.DAYS)
        due = largest(live["start_date"] + live["training_end"], open_from) - company.a.start_date
        due = step("Day on which its plan ends", where(daily > 0, due, 0.0), Unit.DAYS)
        last = days_through(company.a.budget_end, company.a.start_date)
        in_period = step("Of those days, in the budget period", smallest(due + days, last) - smallest(due, last))
        premium = step("A day on demand, over its charge", hours * source.on_demand - daily, Unit.DAILY_MONEY)
        span = due + smallest(days, 0), due + largest(days, 0)
        moved = coverable(source, span, [hours] * PERIODS, pools, calendar)
    changes = draws_on(pools, [Work(source, moved, where(days < 0, -1.0, 1.0))], in_use)
    saved = _saved(found.draws, changes, company.a.idle_reused)
    with section("The company's cost of the delays"):
        saved = as_row("Covered by the contracts", saved)
        return (
            Delay(in_period * daily, in_all(in_period, premium) - in_all(saved, calendar.in_budget)),
            Delay(behind, in_all(days, premium) - in_all(whole_periods(saved))),
        )
