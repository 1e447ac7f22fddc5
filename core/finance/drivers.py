"""A design laid out in time: the dates, hours and prices that drive the monthly model.

Experiments run first, then the final run, then post-training. Launch is `launch_days` later.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.api_prices import input_price
from chinchilla_xl.core.costs.serving import replica
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.calendar import FOREVER, INSTANT, Timeline
from chinchilla_xl.core.finance.contracts import Terms, terms_of
from chinchilla_xl.core.finance.rates import Rates, rates
from chinchilla_xl.core.inputs.assumptions import API, Assumptions
from chinchilla_xl.core.inputs.defaults import MILLION, months_of_demand
from chinchilla_xl.core.inputs.tables import Contract
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE, days_in, months_in
from chinchilla_xl.core.tracing.formula import Constant, Value, always, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

ON_PACE = Constant(0.9, "on_pace", "Post-training is behind if it has spent under this share of its budget so far")


class Demand(NamedTuple):
    # How long it lasts.
    days: Value
    # Its pace grows as e^(rise × days).
    rise: Value
    # All of it, in days at the pace with which it starts.
    paced_days: Value
    # For all of it: what the API would charge, and what it earns.
    api_bill: Value
    revenue: Value

    def paced(self, after: Value, days: Value) -> Value:
        """The demand of `days` that begin `after` days into it, in days at the pace with which it starts."""
        if always(self.rise, 0):
            return days
        growing = np.exp(self.rise * after) * (np.exp(self.rise * days) - 1) / self.rise
        paced: Value = where(self.rise == 0, days, growing)
        return paced


class Basis(NamedTuple):
    """What the inputs settle, whatever the design."""

    a: Assumptions
    timeline: Timeline
    contracts: tuple[Terms, ...]
    rates: Rates
    demand: Demand


class Progress(NamedTuple):
    """How far the work has come. Shares are multiples of the final run."""

    # The first day that is not closed.
    today: Value = 0.0
    experiments_done: Value = 0.0
    run_done: Value = 0.0
    # The day on which the run ended, or NaN.
    run_ended: Value = np.nan
    # The last day on which post-training was seen to be behind, and what was done of it by then.
    post_behind_on: Value = 0.0
    post_done: Value = 0.0


class Drivers(NamedTuple):
    """All that the monthly model takes of a design. Times are in days from the start."""

    begins: Value
    experiments_end: Value
    run_end: Value
    training_end: Value
    launch: Value
    # Fixed costs run from the start until this day, at this much a day.
    fixed_end: Value
    fixed_pace: Value
    # Demand goes to the API from the first to the second, and to our own fleet from the third to the fourth.
    demand_from: Value
    api_until: Value
    hosted_from: Value
    demand_until: Value
    demand: Demand
    # The cluster, and the fewest GPUs that a fleet can have.
    gpus: Value
    least_fleet: Value
    # To serve all the demand.
    serve_hours: Value
    # For an hour on demand.
    price: Value
    serve_price: Value
    # For a month.
    service_costs: Value
    api_service_costs: Value
    idle_reused: Value

    def fleet(self, day: Value) -> Value:
        """The GPUs that serve on this day, before any factor that is typed by month."""
        pace = np.exp(self.demand.rise * (day - self.demand_from)) / self.demand.paced_days
        gpus: Value = self.serve_hours * pace / HOURS_A_DAY
        return gpus

    def day_of_fleet(self, gpus: Value) -> Value:
        """When rising or falling demand fills this many GPUs, or 0."""
        first_fleet = self.fleet(self.demand_from)
        crosses = (self.demand.rise != 0) & (first_fleet * gpus > 0)
        day: Value = where(crosses, self.demand_from + np.log(gpus / first_fleet) / self.demand.rise, 0.0)
        return day


class Closed(NamedTuple):
    """The months that take the journal. The model has nothing in them."""

    # For each period: 1 or 0, and the day from which the model counts.
    is_open: Any
    opens: Any
    # For each period, by the monthly model's names. They are zero in an open one.
    figures: Mapping[str, Any]
    # The cost in the part of a closed month that the budget covers, in the period that stands apart for it.
    part_cost: Any


class Project(NamedTuple):
    basis: Basis
    design: Design
    run_hours: Value
    drivers: Drivers
    # Fixed costs go at the pace that spends them in this many days.
    pace_days: Value
    progress: Progress | None = None
    closed: Closed | None = None

    def under(self, a: Assumptions) -> Project:
        """The same design, budget, progress and closed months, with other inputs. A delay adds to the fixed costs."""
        basis = basis_of(a.held(budget=self.basis.a.budget), self.basis.timeline)
        other = scheduled(self.design, basis, self.pace_days, self.progress, past=self.drivers)
        return other._replace(closed=self.closed)

    def date_of(self, day: Value) -> Value:
        """Work that fills the budget's last day is done on that day."""
        timeline = self.basis.timeline
        fills_budget = np.abs(day - timeline.budget_days) < INSTANT
        date: Value = smallest(np.floor(timeline.start_date + day + where(fills_budget, -2, 1) * INSTANT), LAST_DATE)
        return date

    @property
    def is_late(self) -> Any:
        """At any hour of the deadline's own day, it is not."""
        return self.date_of(self.drivers.launch) > otherwise(self.basis.a.deadline, FOREVER)


def _token_bill(a: Assumptions, price_in: Value, price_out: Value) -> Value:
    """All the demand, at these prices for a million tokens. Nothing, if there are none."""
    bill: Value = where(
        np.isfinite(price_out), (a.input_tokens * price_in + a.output_tokens * price_out) / MILLION, 0.0
    )
    return bill


def _demand(a: Assumptions) -> Demand:
    days = step("Days of demand", days_in(a.service_months), Unit.DAYS)
    # Under this growth, a month's share of demand would be mostly rounding error.
    rise = where(np.abs(a.growth) < 1e-8, 0.0, months_in(np.log(1 + a.growth)))
    demand = Demand(days, step("Daily rise in demand", rise, Unit.SCIENTIFIC), 0.0, 0.0, 0.0)
    seats: Value = 0.0
    if not always(a.user_price, 0):
        months = step("All demand, in first months", months_of_demand(a.growth, a.service_months), Unit.MONTHS)
        seats = step(
            "Revenue from users", where(np.isfinite(a.users), a.users * a.user_price * months, 0.0), Unit.MONEY
        )
    api_bill = _token_bill(a, input_price(a.api_price_in, a.cached_share), a.api_price_out)
    return demand._replace(
        paced_days=step("All demand, in days at its first pace", demand.paced(0.0, days), Unit.DAYS),
        api_bill=step("API bill for all demand", api_bill, Unit.MONEY),
        revenue=step("Revenue from all demand", _token_bill(a, a.list_price_in, a.list_price_out) + seats, Unit.MONEY),
    )


def signed(a: Assumptions, contracts: tuple[Contract, ...]) -> tuple[Terms, ...]:
    numbered = enumerate(contracts, 1)
    return tuple(terms_of(each, f"Contract {number}", a.start_date, a.gpu, a.serve_gpu) for number, each in numbered)


def basis_of(a: Assumptions, timeline: Timeline, contracts: tuple[Contract, ...] | None = None) -> Basis:
    """`contracts` take the place of the inputs' own."""
    with section("Hours for a token", place=Place.DESIGN):
        unit = rates(a)
    return Basis(a, timeline, signed(a, a.contracts if contracts is None else contracts), unit, _demand(a))


def _unless_past(day: Value, was: Value | None, progress: Progress | None) -> Value:
    """A what-if cannot move a launch, say, that `was` in a closed month. Nor can it move one into a closed month."""
    if not progress or was is None:
        return day
    today = progress.today
    kept: Value = where((today > 0) & (was <= today), was, largest(day, today))
    return kept


def _build_dates(
    a: Assumptions, run: Value, progress: Progress | None, begins: Value, past: Drivers | None
) -> tuple[Value, Value, Value, Value]:
    """When experiments, the final run and post-training end, and the launch.

    What is not yet done follows the last closed month.
    """
    today, experiments_done, run_done, run_ended, post_behind_on, post_done = progress or Progress(begins)

    def ends(label: str, was: Value | None, day: Value) -> Value:
        return step(f"Days until {label}", _unless_past(day, was, progress), Unit.DAYS)

    experiments_left = largest(a.experiments - experiments_done, 0) if progress else a.experiments
    experiments_end = ends("experiments end", past and past.experiments_end, today + experiments_left * run)
    run_end = experiments_end + (1 - run_done) * run
    if progress:
        run_end = otherwise(run_ended, run_end)
        experiments_end = step("Days until they end, or the run does", smallest(experiments_end, run_end), Unit.DAYS)
    run_end = step("Days until the final run ends", run_end, Unit.DAYS)
    training_end = run_end + a.post_training * run
    if progress:
        caught_up = post_behind_on + (a.post_training - post_done) * run
        caught_up = where(post_done < a.post_training * ON_PACE, caught_up, 0.0)
        training_end = largest(training_end, step("Days until late post-training ends", caught_up, Unit.DAYS))
    training_end = ends("training ends", past and past.training_end, training_end)
    return experiments_end, run_end, training_end, ends("launch", past and past.launch, training_end + a.launch_days)


def _least_fleet(design: Design, a: Assumptions) -> Value:
    needs_one = (a.speed > 0) & (a.served_tokens > 0) & (design.params > 0)
    if always(needs_one, False):
        return 0.0
    gpus = where(needs_one, otherwise(replica(design.params, a.service).gpus, 0.0), 0.0)
    return step("Smallest fleet: one replica", gpus, Unit.GPUS)


def scheduled(
    design: Design,
    basis: Basis,
    pace_days: Value | None = None,
    progress: Progress | None = None,
    begins: Value = 0.0,
    past: Drivers | None = None,
) -> Project:
    """Fixed costs are spread over `pace_days`, and go on at that pace until launch. It is the launch, if left out."""
    a, unit, demand = basis.a, basis.rates, basis.demand
    with section("Hours for the design", place=Place.DESIGN):
        run_hours = step("GPU-hours of the final run", design.tokens * unit.run.at(design.params), Unit.HOURS)
        serve_hours = step("GPU-hours to serve all demand", unit.serving.at(design.params), Unit.HOURS)
        least_fleet = _least_fleet(design, a)
    run = step("Days of the final run", run_days(run_hours, a.gpus), Unit.DAYS)
    experiments_end, run_end, training_end, launch = _build_dates(a, run, progress, begins, past)
    pace_days = launch if pace_days is None else pace_days
    first = _unless_past(otherwise(a.demand_start - a.start_date, launch), past and past.demand_from, progress)
    first = step("Days until demand starts", first, Unit.DAYS)
    last = step("Days until demand ends", first + demand.days, Unit.DAYS)
    hosted = step("Days until we serve it", where(a.approach == API, last, clipped(launch, first, last)), Unit.DAYS)
    drivers = Drivers(
        begins,
        experiments_end,
        run_end,
        training_end,
        launch,
        # With nothing to build or wait for, they fall on the first day.
        step("Days of fixed costs", where(pace_days > 0, launch, 1.0), Unit.DAYS),
        step("Fixed costs a day", a.fixed_costs / where(pace_days > 0, pace_days, 1.0), Unit.DAILY_MONEY),
        first,
        step("Days until the API stops", where(np.isfinite(a.api_price_in), hosted, first), Unit.DAYS),
        hosted,
        last,
        demand,
        a.gpus,
        least_fleet,
        serve_hours,
        unit.price,
        unit.serve_price,
        a.service_costs,
        a.api_service_costs,
        a.idle_reused,
    )
    return Project(basis, design, run_hours, drivers, pace_days, progress)
