"""What each request spends and uses in each period, by the monthly model."""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.finance.calendar import Calendar
from chinchilla_xl.core.finance.drivers import Demand, Drivers
from chinchilla_xl.core.finance.monthly import monthly
from chinchilla_xl.core.portfolios.designs import Bought
from chinchilla_xl.core.portfolios.requests import Requests
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, days_in
from chinchilla_xl.core.tracing.formula import Constant, Value, otherwise, where
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

AMOUNT_MONTHS = Constant(12, "amount_months", "With no budget period, money with no model lasts this many months")
# The drivers that cost is in proportion to, and the others that the monthly model reads.
_AMOUNTS = {
    "gpus": "GPUs that build",
    "least_fleet": "Smallest fleet",
    "serve_hours": "GPU-hours to serve all demand",
    "fixed_pace": "Fixed costs a day",
    "service_costs": "Service costs a month",
    "api_service_costs": "API support costs a month",
}
_TERMS = {
    "experiments_end": "Days until experiments end",
    "run_end": "Days until the final run ends",
    "training_end": "Days until training ends",
    "fixed_end": "Days of fixed costs",
    "demand_from": "Days until demand starts",
    "api_until": "Days until the API stops",
    "hosted_from": "Days until we serve it",
    "demand_until": "Days until demand ends",
    "price": "Training price",
    "serve_price": "Serving price",
}


class Funded(NamedTuple):
    """Each request as far as its approval pays for it. Each figure has a value for each request."""

    drivers: Drivers
    # Of its design's cost and hours. It is under 1 only if a fixed design no longer fits.
    share: Any
    # Over the whole life.
    charge: Any
    hours: Any


class Use(NamedTuple):
    """One period. Each figure has a value for each request."""

    # Its cost, at its own prices.
    charge: Any
    build_days: Any
    build_hours: Any
    serve_days: Any
    serve_hours: Any


def funded(requests: Requests, approved: Any, found: Bought) -> Funded:
    """A design that no longer fits spends its approval at the pace of its plan, and money with no model evenly."""
    project, result = found.solution.project, found.solution.result
    d, a = project.drivers, requests.a
    with section("Each request, as far as it is funded", requests.in_use):
        has_model = step("It has a model", where(found.has_model, 1.0, 0.0), Unit.FLAG) == 1
        share = where(result.budget_cash > approved, approved / result.budget_cash, 1.0)
        share = step("Share of its design that is funded", where(has_model, share, 0.0), Unit.SHARE)
        days = otherwise(a.budget_end - a.start_date + 1, days_in(AMOUNT_MONTHS))
        days = step("Days that a plain amount lasts", days, Unit.DAYS)
        plain = {"fixed_end": days, "fixed_pace": approved / days}

        kept = {
            name: step(
                label, where(has_model, getattr(d, name) * (share if name in _AMOUNTS else 1), plain.get(name, 0))
            )
            for name, label in (_AMOUNTS | _TERMS).items()
        }
        demand = Demand(
            0.0,
            step("Daily rise in demand", where(has_model, d.demand.rise, 0.0), Unit.SCIENTIFIC),
            step("All demand, in days at its first pace", where(has_model, d.demand.paced_days, 1.0), Unit.DAYS),
            step("API bill for all demand", where(has_model, d.demand.api_bill * share, 0.0), Unit.MONEY),
            0.0,
        )
        drivers = d._replace(**kept, demand=demand)
        charge = step("Its charges", where(has_model, result.total_cost * share, approved), Unit.MONEY)
        return Funded(
            drivers, share, charge, step("Its GPU-hours", where(has_model, found.hours * share, 0.0), Unit.HOURS)
        )


def uses(requests: Requests, drivers: Drivers, calendar: Calendar, origin: Value) -> list[Use]:
    """`calendar` has a case for each period, in days from `origin`."""
    found = []
    with section("Each request in time", requests.in_use):
        delay = step("Days until it starts", requests.a.start_date - origin, Unit.COUNT)
        for place in range(PERIODS):
            with section(f"Period {place + 1}" if place < PERIODS - 1 else "The budget's last month, to its last day"):
                start, end = (case(day, place) - delay for day in (calendar.start, calendar.end))
                months = monthly(drivers, Calendar(None, None, None, start, end, None), ())
                days = months.days
                building = step("Days of building", days.experiments + days.run + days.post_training, Unit.DAYS)
                hours = step("Building hours", building * drivers.gpus * HOURS_A_DAY, Unit.HOURS)
                found.append(Use(months.figures["cash"], building, hours, days.in_service, months.serve_hours))
    return found
