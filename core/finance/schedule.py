"""A design laid out in time. Experiments run first, then the final run, then service.

Time is in days from the start, and dates are Excel's serial numbers.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.rates import Rates, rates
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.inputs.defaults import days_through
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE, days_in, month_end
from chinchilla_xl.core.tracing.formula import Value, always, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MILLION = 1e6
# Less than this of a day is rounding error.
INSTANT = 1e-6


class Contract(NamedTuple):
    """All zero if there is none."""

    gpus: Value
    # Serving can use the GPUs only if it is on the same chip.
    serving_gpus: Value
    days: Value
    price: Value
    upfront: Value
    # Of the up-front payment, for one GPU for one hour.
    amortisation: Value

    @property
    def hourly_cost(self) -> Value:
        return self.price + self.amortisation


class Basis(NamedTuple):
    """What the inputs settle, whatever the design."""

    a: Assumptions
    rates: Rates
    contract: Contract
    budget_days: Value
    service_days: Value
    # The pace of demand grows as e^(rise × days).
    rise: Value
    # Lifetime demand, in days at the pace of launch.
    demand_days: Value
    revenue: Value

    @property
    def hourly_cost(self) -> Value:
        """Of the contract's GPUs, with any up-front payment, or else on demand."""
        cost: Value = where(self.contract.gpus > 0, self.contract.hourly_cost, self.rates.price)
        return cost


class Past(NamedTuple):
    """What has been reported. `months` and `amounts` are columns."""

    # The day after the last reported month, or 0.
    end: Value = 0.0
    months: Any = None
    # Cash, revenue and each of the compute uses, by month.
    amounts: Mapping[str, Any] = {}
    is_split: Any = False
    has_revenue: Any = False
    run_share: Value = 0.0
    # The first day of the last month in which the run reported tokens.
    run_month: Value = 0.0
    # 1 if the run's tokens are reported, even as none.
    has_tokens: Value = 0.0
    # The share of them by which their cash is behind its budget.
    experiments_behind: Value = 0.0
    # How long training would have taken from the start: as planned, and at the efficiency achieved.
    planned_days: Value = 0.0
    paced_days: Value = 0.0


NO_PAST = Past()


class Project(NamedTuple):
    basis: Basis
    design: Design
    gpus: Value
    run_hours: Value
    serve_hours: Value
    experiments_end: Value
    training_end: Value
    past: Past = NO_PAST
    # For tokens that are bought, not served.
    api_bill: Value = 0.0

    @property
    def service_end(self) -> Value:
        return self.training_end + self.basis.service_days

    @property
    def reported_days(self) -> Value:
        return step("Days that are reported", largest(self.past.end - self.basis.a.start_date, 0), Unit.DAYS)

    @property
    def finish_date(self) -> Value:
        """A run that fills the budget's last day is done on that day."""
        fills_budget = np.abs(self.training_end - self.basis.budget_days) < INSTANT
        day = np.floor(self.basis.a.start_date + self.training_end + where(fills_budget, -2 * INSTANT, INSTANT))
        return step("Training finishes", smallest(day, LAST_DATE), Unit.DATE)

    @property
    def is_late(self) -> Any:
        a = self.basis.a
        return np.isfinite(a.deadline) & (self.training_end > otherwise(a.deadline - a.start_date, 0.0) + INSTANT)

    def fleet(self, days_in_service: Value) -> Value:
        """The GPUs that serving takes on that day, unrounded."""
        gpus: Value = (
            self.serve_hours / self.basis.demand_days / HOURS_A_DAY * np.exp(self.basis.rise * days_in_service)
        )
        return gpus


def growing_sum(rate: Value, days: Value) -> Value:
    """The integral of e^(rate t) over these days."""
    if always(rate, 0):
        return days
    # Under this rate, the difference would be mostly rounding error.
    area: Value = where(np.abs(rate) < 1e-10, days, (np.exp(rate * days) - 1) / rate)
    return area


def token_bill(a: Assumptions, price_in: Value, price_out: Value) -> Value:
    """All the demand, at these prices for a million tokens. Nothing, if there are none."""
    return otherwise((a.input_tokens * price_in + a.output_tokens * price_out) / MILLION, 0.0)


def contract_of(a: Assumptions) -> Contract:
    gpus = step("Contract GPUs, or none", otherwise(a.contract_gpus, 0.0), Unit.GPUS)
    days = step("Days of the contract", where(gpus > 0, days_through(a.contract_end, a.start_date), 0.0), Unit.DAYS)
    amortisation = where(gpus > 0, a.contract_upfront / (gpus * days * HOURS_A_DAY), 0.0)
    return Contract(
        gpus,
        step("Contract GPUs that can serve", where(a.serve_gpu.name == a.gpu.name, gpus, 0.0), Unit.GPUS),
        days,
        step("Contract price, or nothing", otherwise(a.contract_price, 0.0), Unit.PRICE),
        a.contract_upfront,
        step("Up-front payment, for each hour", amortisation, Unit.PRICE),
    )


def basis_of(a: Assumptions) -> Basis:
    service_days = step("Days of service", days_in(a.service_months), Unit.DAYS)
    rise = step("Daily rise in demand", np.log(1 + a.growth) / days_in(1.0), Unit.SCIENTIFIC)
    return Basis(
        a,
        rates(a),
        contract_of(a),
        step("Days that the budget covers", days_through(a.budget_end, a.start_date)),
        service_days,
        rise,
        step("Demand, in days at the pace of launch", growing_sum(rise, service_days)),
        step("Lifetime revenue", token_bill(a, a.list_price_in, a.list_price_out), Unit.MONEY),
    )


def _from_progress(
    experiments_end: Value, training_end: Value, run: Value, past: Past, start: Value
) -> tuple[Value, Value]:
    """Once the run has begun, experiments are over, and the rest of it follows the last reported month.

    One that reports no tokens when it should have begun is all still to go, after what is left of the experiments.
    """
    today, has_begun = past.end - start, past.run_share > 0
    begins = largest(today, experiments_end) + past.experiments_behind * experiments_end
    begins = step("Days until the run can begin", begins, Unit.DAYS)
    is_waiting = past.has_tokens == 1
    done = clipped(past.paced_days, past.run_month - start, month_end(past.run_month, 0) - start)
    running = where(past.run_share < 1, today + (1 - past.run_share) * run, done)
    end = where(has_begun, running, where(is_waiting, begins + run, training_end))
    end = step("Days until it is trained, from its progress", end, Unit.DAYS)
    return where(has_begun, smallest(experiments_end, today, end), where(is_waiting, begins, experiments_end)), end


def scheduled(design: Design, basis: Basis, past: Past = NO_PAST, within_days: Value = NO_LIMIT) -> Project:
    """`within_days` adds GPUs to the cluster, if it needs them to finish in that time."""
    a, unit = basis.a, basis.rates
    run_hours = step("GPU-hours of the final run", design.tokens * unit.run.at(design.params), Unit.HOURS)
    serve_hours = step("GPU-hours of serving", unit.serving.at(design.params), Unit.HOURS)
    build_hours, gpus = run_hours * (1 + unit.experiments), a.gpus
    if not always(within_days, NO_LIMIT):
        gpus = step("Cluster", largest(gpus, build_hours / HOURS_A_DAY / within_days), Unit.GPUS)
    training_end = step("Days until the model is trained", run_days(build_hours, gpus), Unit.DAYS)
    experiments_end = run_days(run_hours, gpus) * unit.experiments
    if not always(past.has_tokens, 0):
        run = step("Days of the final run", run_days(run_hours, gpus), Unit.DAYS)
        experiments_end, training_end = _from_progress(experiments_end, training_end, run, past, a.start_date)
    experiments_end = step("Days until experiments end", experiments_end, Unit.DAYS)
    return Project(basis, design, gpus, run_hours, serve_hours, experiments_end, training_end, past)
