"""The monthly model: the one source of every money figure. It reads down as the Model sheet does.

Each use takes the committed hours of its own days first, and buys the rest on demand. Everything broadcasts over
periods and over cases.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.calendar import Calendar, overlap
from chinchilla_xl.core.finance.contracts import PAYMENTS, Supply, Terms, supply
from chinchilla_xl.core.finance.drivers import Closed, Drivers
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, months_in
from chinchilla_xl.core.tracing.formula import Value, always
from chinchilla_xl.core.tracing.steps import detail, section, step
from chinchilla_xl.core.tracing.units import Unit

HOURS = {"used_hours": "Committed hours used", "idle_hours": "Committed hours idle", "bought_hours": "On-demand hours"}


class Days(NamedTuple):
    """Of each period."""

    experiments: Any
    run: Any
    post_training: Any
    fixed: Any
    on_api: Any
    in_service: Any


class Months(NamedTuple):
    """Every figure has a value for each period."""

    calendar: Calendar
    contracts: Supply
    days: Days
    # Of all the demand, what our own fleet serves and what the API does.
    served: Any
    on_api: Any
    serve_hours: Any
    # The on-demand hours of experiments, the final run and post-training.
    bought_to_build: Any
    # Each of LINES and HOURS, then revenue, total_cost and cash. A closed month has the journal's.
    figures: dict[str, Any]


def _times(row: Any, factor: Any) -> Any:
    """A plain zero spares a table's rows the work."""
    return 0.0 if always(factor, 0) else row * factor


def _days(d: Drivers, opens: Any, end: Any) -> Days:
    def between(first: Value, last: Value) -> Any:
        return 0.0 if always(last - first, 0) else overlap(opens, end, first, last)

    return Days(
        detail("Days of experiments", between(d.begins, d.experiments_end), Unit.DAYS),
        detail("Days of the final run", between(d.experiments_end, d.run_end), Unit.DAYS),
        detail("Days of post-training", between(d.run_end, d.training_end), Unit.DAYS),
        detail("Days before launch", between(0.0, d.fixed_end), Unit.DAYS),
        detail("Days on the API", between(d.demand_from, d.api_until), Unit.DAYS),
        step("Days in service", between(d.hosted_from, d.demand_until), Unit.DAYS),
    )


def _share_of_demand(d: Drivers, opens: Any, first: Value, days: Any, factor: Any) -> Any:
    if isinstance(days, float) and not days:
        return 0.0
    after = 0.0 if always(d.demand.rise, 0) else largest(opens, first) - d.demand_from
    return d.demand.paced(after, days) * (factor / d.demand.paced_days)


def monthly(d: Drivers, calendar: Calendar, terms: Sequence[Terms], closed: Closed | None = None) -> Months:
    _, opens, journal, part_cost = closed or Closed(1.0, calendar.start, {}, 0.0)

    def line(name: str, label: str, modelled: Any, unit: Unit = Unit.MONEY) -> Any:
        return detail(label, modelled + journal[name] if name in journal else modelled, unit)

    with section("Contracts"):
        contracts = supply(terms, calendar._replace(start=opens))
        if closed:
            payments = {
                name: line(name, f"{label}, in all", getattr(contracts, name)) for name, label in PAYMENTS.items()
            }
            contracts = contracts._replace(**payments)
    with section("Days and demand"):
        days = _days(d, opens, calendar.end)
        factor = calendar.demand_factor
        on_api = _share_of_demand(d, opens, d.demand_from, days.on_api, factor)
        on_api = detail("Share of demand on the API", on_api, Unit.FINE_SHARE)
        served = _share_of_demand(d, opens, d.hosted_from, days.in_service, factor)
        served = step("Share of demand that we serve", served, Unit.FINE_SHARE)

    with section("GPU-hours"):
        building = detail("Days of building", days.experiments + days.run + days.post_training, Unit.DAYS)
        needed = largest(served * d.serve_hours, days.in_service * (d.least_fleet * HOURS_A_DAY))
        serve_hours = step("Serving hours", needed, Unit.HOURS)
        cluster_hours: Any = d.gpus * HOURS_A_DAY
        daily_covered = serve_covered = 0.0
        if terms:
            daily_covered = smallest(cluster_hours, contracts.training.hours / calendar.days)
            daily_covered = detail("Committed hours in a day of building", daily_covered, Unit.DAILY_HOURS)
            serve_covered = smallest(serve_hours, contracts.serving.hours * days.in_service / calendar.days)
            serve_covered = detail("Committed hours that serve", serve_covered, Unit.HOURS)
        used = _times(building, daily_covered) + serve_covered
        hours = {
            "used_hours": used,
            "idle_hours": contracts.hours - used,
            "bought_hours": building * cluster_hours + serve_hours - used,
        }
        figures = {name: line(name, label, hours[name], Unit.HOURS) for name, label in HOURS.items()}

    with section("Costs"):
        daily_committed = daily_covered * contracts.training.hourly_cost
        daily_bought = (cluster_hours - daily_covered) * d.price * calendar.price_factor
        daily_cost = step("Cost of a day of building", daily_committed + daily_bought, Unit.DAILY_MONEY)
        serve_committed = serve_covered * contracts.serving.hourly_cost
        unused = contracts.cost - _times(building, daily_committed) - serve_committed
        support = _times(days.in_service, d.service_costs) + _times(days.on_api, d.api_service_costs)
        costs = {
            "train_cost": days.run * daily_cost,
            "experiments_cost": _times(daily_cost, days.experiments),
            "post_training_cost": _times(daily_cost, days.post_training),
            "serve_cost": serve_committed + (serve_hours - serve_covered) * (d.serve_price * calendar.price_factor),
            "api_cost": _times(on_api, d.demand.api_bill),
            "idle_cost": unused * (1 - d.idle_reused),
            "fixed_cost": _times(days.fixed, d.fixed_pace),
            "service_cost": months_in(support),
            "other_cost": _times(calendar.end - opens, calendar.other_costs),
        }
        figures |= {name: line(name, each.label, costs[name]) for name, each in LINES.items()}
        figures["total_cost"] = detail("Total cost", sum(figures[name] for name in LINES), Unit.MONEY)

    with section("Cash and revenue"):
        cash = figures["total_cost"] + part_cost - contracts.amortised + contracts.prepaid
        figures["cash"] = step("Cash spent", cash, Unit.MONEY)
        figures["revenue"] = line("revenue", "Revenue", _times(served + on_api, d.demand.revenue))
        served = line("served", "Share of demand served, in all", served, Unit.FINE_SHARE)
        on_api = line("on_api", "Share of demand on the API, in all", on_api, Unit.FINE_SHARE)
    bought_to_build = building * (cluster_hours - daily_covered)
    return Months(calendar, contracts, days, served, on_api, serve_hours, bought_to_build, figures)
