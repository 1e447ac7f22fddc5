"""The monthly model: the one source of every money figure. It reads down as the Model sheet does.

Each use takes the committed hours of its own days first, and buys the rest on demand. Everything broadcasts over
periods and over cases.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.calendar import INSTANT, Calendar, overlap
from chinchilla_xl.core.finance.contracts import PAYMENTS, Pool, Supply, Terms, supply
from chinchilla_xl.core.finance.drivers import Closed, Drivers
from chinchilla_xl.core.finance.lines import BUILD_LABEL, BUILDING, LINE_LABELS, LINES
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, months_in
from chinchilla_xl.core.tracing.formula import Value, always
from chinchilla_xl.core.tracing.periods import minus, plus, times
from chinchilla_xl.core.tracing.steps import detail, section, step
from chinchilla_xl.core.tracing.units import Unit

HOURS = {"used_hours": "Committed hours used", "idle_hours": "Committed hours idle", "bought_hours": "On-demand hours"}


class Days(NamedTuple):
    """Of each period."""

    experiments: Any = 0.0
    run: Any = 0.0
    post_training: Any = 0.0
    in_service: Any = 0.0
    fixed: Any = 0.0
    on_api: Any = 0.0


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
    # Each of LINES and HOURS, then build_cost, revenue, total_cost and cash. A closed month has the journal's.
    figures: dict[str, Any]


def _days(d: Drivers, opens: Any, end: Any) -> Days:
    def between(first: Value, last: Value) -> Any:
        return 0.0 if always(last - first, 0) else overlap(opens, end, first, last)

    return Days(
        detail("Days of experiments", between(d.begins, d.experiments_end), Unit.DAYS),
        detail("Days of the final run", between(d.experiments_end, d.run_end), Unit.DAYS),
        detail("Days of post-training", between(d.run_end, d.training_end), Unit.DAYS),
        step("Days in service", between(d.hosted_from, d.demand_until), Unit.DAYS),
        detail("Days before launch", 0.0 if always(d.fixed_pace, 0) else between(0.0, d.fixed_end), Unit.DAYS),
        detail("Days on the API", between(d.demand_from, d.api_until), Unit.DAYS),
    )


def _covered_days(d: Drivers, contracts: Supply) -> Days:
    """Of each use's days, those on which its chip's contracts are running."""

    def between(use: str, pool: Pool, first: Value, last: Value) -> Any:
        days = 0.0 if always(last - first, 0) else overlap(pool.start, pool.end, first, last)
        return detail(f"Days {use}, under contract", days, Unit.DAYS)

    return Days(
        between("of experiments", contracts.training, d.begins, d.experiments_end),
        between("of the final run", contracts.training, d.experiments_end, d.run_end),
        between("of post-training", contracts.training, d.run_end, d.training_end),
        between("in service", contracts.serving, d.hosted_from, d.demand_until),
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
        on_api = step("Share of demand on the API", on_api, Unit.FINE_SHARE)
        served = _share_of_demand(d, opens, d.hosted_from, days.in_service, factor)
        served = step("Share of demand that we serve", served, Unit.FINE_SHARE)

    with section("GPU-hours"):
        building = detail("Days of building", plus(days.experiments, days.run, days.post_training), Unit.DAYS)
        needed = largest(served * d.serve_hours, days.in_service * (d.least_fleet * HOURS_A_DAY))
        serve_hours = step("Serving hours", needed, Unit.HOURS)
        cluster_hours: Any = d.gpus * HOURS_A_DAY
        covered = _covered_days(d, contracts) if terms else Days()
        daily_covered: Any = 0.0
        build_covered: Any = 0.0
        serve_covered: Any = 0.0
        if terms:
            daily_covered = smallest(cluster_hours, contracts.training.daily_hours)
            daily_covered = detail("Committed hours in a day of building", daily_covered, Unit.DAILY_HOURS)
            under_contract = overlap(contracts.training.start, contracts.training.end, d.begins, d.training_end)
            build_covered = detail("Committed hours that build", under_contract * daily_covered, Unit.HOURS)
            daily_serving = smallest(serve_hours / largest(days.in_service, INSTANT), contracts.serving.daily_hours)
            serve_covered = step("Committed hours that serve", covered.in_service * daily_serving, Unit.HOURS)
        build_hours, used = building * cluster_hours, build_covered + serve_covered
        hours = {
            "used_hours": used,
            "idle_hours": contracts.hours - used,
            "bought_hours": minus(build_hours + serve_hours, used),
        }
        figures = {name: line(name, label, hours[name], Unit.HOURS) for name, label in HOURS.items()}

    with section("Costs"):
        price = d.price * calendar.price_factor
        daily_cost = detail("A day of building, on demand", cluster_hours * price, Unit.DAILY_MONEY)
        saving = times(price - contracts.training.hourly_cost, daily_covered)
        saving = step("Less, for a day under contract", saving, Unit.DAILY_MONEY)
        serve_committed = serve_covered * contracts.serving.hourly_cost
        serve_bought = minus(serve_hours, serve_covered) * (d.serve_price * calendar.price_factor)
        unused = contracts.cost - times(contracts.training.hourly_cost, build_covered) - serve_committed
        support = times(days.in_service, d.service_costs) + times(days.on_api, d.api_service_costs)
        costs = {
            "train_cost": minus(days.run * daily_cost, times(saving, covered.run)),
            "experiments_cost": times(daily_cost, days.experiments) - times(saving, covered.experiments),
            "post_training_cost": times(daily_cost, days.post_training) - times(saving, covered.post_training),
            "serve_cost": plus(serve_committed, serve_bought),
            "api_cost": times(on_api, d.demand.api_bill),
            "idle_cost": times(unused, 1 - d.idle_reused),
            "fixed_cost": times(days.fixed, d.fixed_pace),
            "service_cost": months_in(support),
            "other_cost": times(calendar.end - opens, calendar.other_costs),
        }
        building_costs = {name: line(name, LINE_LABELS[name], costs[name]) for name in LINES if name in BUILDING}
        figures["build_cost"] = step(BUILD_LABEL, plus(*building_costs.values()), Unit.MONEY)
        others = {name: line(name, LINE_LABELS[name], costs[name]) for name in LINES if name not in BUILDING}
        total = detail("Total cost", plus(figures["build_cost"], *others.values()), Unit.MONEY)
        figures |= building_costs | others | {"total_cost": total}

    with section("Cash and revenue"):
        cash = plus(minus(plus(total, part_cost), contracts.amortised), contracts.prepaid)
        figures["cash"] = detail("Cash spent", cash, Unit.MONEY)
        figures["revenue"] = line("revenue", "Revenue", times(plus(served, on_api), d.demand.revenue))
        served = line("served", "Share of demand served, in all", served, Unit.FINE_SHARE)
        on_api = line("on_api", "Share of demand on the API, in all", on_api, Unit.FINE_SHARE)
    bought_to_build = minus(build_hours, build_covered)
    return Months(calendar, contracts, days, served, on_api, serve_hours, bought_to_build, figures)
