"""The defaults that depend on other inputs. Each takes those inputs, by their names."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.api_prices import input_price
from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY, Chip
from chinchilla_xl.core.costs.training import gpu_hours, gpus_to_hold
from chinchilla_xl.core.inputs.tables import Contract, gpus_in_force
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import training_flops
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, days_in, month_start, serial
from chinchilla_xl.core.tracing.formula import Constant, Value, always, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

USUAL_DAYS = Constant(
    180, "usual_days", "With no deadline, the default cluster would spend the money in this many days"
)
TUNING_DAYS = Constant(
    30, "tuning_days", "With no budget, the default cluster would tune the open model in this many days"
)
MILLION = 1e6


def catalogue_price(gpu: Chip, currency: Any) -> Value:
    price: Value = where(currency == CATALOGUE_CURRENCY, gpu.price, math.nan)
    return price


def serving_price(gpu: Chip, serve_gpu: Chip, price: Value, currency: Any) -> Value:
    default: Value = where(serve_gpu.name == gpu.name, price, catalogue_price(serve_gpu, currency))
    return default


def flat_efficiency(share: Constant) -> Callable[[Chip], Value]:
    """None, so that it is estimated, unless the chip lacks the figures for an estimate."""
    return lambda serve_gpu: where(serve_gpu.is_bare, share, math.nan)


def first_of_next_month() -> Value:
    return month_start(serial(date.today()), 1)


def months_of_demand(growth: Value, service_months: Value) -> Value:
    """Lifetime demand over the first month's, where each month is (1 + growth) times the one before."""
    is_flat = np.abs(growth) < 1e-9
    months: Value = where(is_flat, service_months, ((1 + growth) ** service_months - 1) / where(is_flat, 1, growth))
    return months


def api_request_price(
    input_length: Value, output_length: Value, api_price_in: Value, api_price_out: Value, cached_share: Value
) -> Value:
    return (input_length * input_price(api_price_in, cached_share) + output_length * api_price_out) / MILLION


def lifetime_requests(
    users: Value, daily_requests: Value, api_bill: Value, api_request_price: Value, growth: Value, service_months: Value
) -> Value:
    """From the users, or else from the API bill, or else none."""
    first_month = otherwise(days_in(users * daily_requests), otherwise(api_bill / api_request_price, 0.0))
    return step("Requests over the whole life", first_month * months_of_demand(growth, service_months), Unit.COUNT)


def input_demand(lifetime_requests: Value, input_length: Value) -> Value:
    return lifetime_requests * input_length


def output_demand(lifetime_requests: Value, output_length: Value) -> Value:
    return lifetime_requests * output_length


def demand_start(api_bill: Value, start_date: Value) -> Value:
    """A company that has a bill goes on paying it while it builds."""
    day: Value = where(np.isfinite(api_bill), start_date, math.nan)
    return day


def after_contingency(budget: Value, contingency: Value) -> Value:
    return budget * (1 - contingency)


def days_through(last_day: Value, start_date: Value) -> Value:
    """From the start to the end of a day, or no limit if there is no such day."""
    days: Value = where(np.isfinite(last_day), last_day - start_date + 1, NO_LIMIT)
    return days


def days_to_train(
    start_date: Value, deadline: Value, launch_days: Value, budget_end: Value, otherwise_days: Value = NO_LIMIT
) -> Value:
    """Launch comes before the deadline's day begins, and training ends by the end of `budget_end`."""
    by_deadline = where(np.isfinite(deadline), deadline - start_date - launch_days, otherwise_days)
    days: Value = smallest(by_deadline, days_through(budget_end, start_date))
    return days


def whole_nodes(gpus: Value, gpus_per_node: Value) -> Value:
    # The margin keeps rounding error from adding a node.
    rounded: Value = np.ceil(largest(gpus / gpus_per_node - 1e-9, 1)) * gpus_per_node
    return rounded


def tuning_gpus(open_params: Value, open_sparsity: Value, tuning_tokens: Value, gpu: Chip) -> Value:
    """Enough to hold the open model, and to tune it in good time."""
    if always(np.isnan(open_params), True):
        return 1.0
    in_time = gpu_hours(training_flops(open_params, tuning_tokens), gpu, gpu.mfu) / HOURS_A_DAY / TUNING_DAYS
    return largest(otherwise(in_time, 1.0), otherwise(gpus_to_hold(open_params * open_sparsity, gpu), 1.0))  # type: ignore[no-any-return]


def cluster(
    contracts: tuple[Contract, ...],
    gpu: Chip,
    budget: Value,
    contingency: Value,
    fixed_costs: Value,
    price: Value,
    gpus_per_node: Value,
    start_date: Value,
    deadline: Value,
    launch_days: Value,
    budget_end: Value,
    tuning_gpus: Value,
) -> Value:
    """The GPUs under contract, or else the nodes that would use all the compute money in the time there is."""
    hours = (after_contingency(budget, contingency) - fixed_costs) / price
    days = largest(days_to_train(start_date, deadline, launch_days, budget_end, USUAL_DAYS), 1)
    to_spend = whole_nodes(otherwise(hours / HOURS_A_DAY / days, tuning_gpus), gpus_per_node)
    signed = step("GPUs under contract at the start", gpus_in_force(contracts, gpu, start_date), Unit.GPUS)
    gpus: Value = where(signed > 0, signed, to_spend)
    return gpus


_SHARED: tuple[Callable[..., Value], ...] = (api_request_price, lifetime_requests, tuning_gpus)
# A default can take one of these figures by its name, as it takes an input.
SHARED: dict[str, Callable[..., Value]] = {each.__name__: each for each in _SHARED}
