"""The same model under other offers of GPUs. A quote is one more contract, beside those that are signed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.costs.training import hourly_flops
from chinchilla_xl.core.decision.comparison import EVERY_TOTAL, ROUNDING, Costing, ranked, with_limits
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.monthly import HOURS
from chinchilla_xl.core.finance.totals import months_of, total_of
from chinchilla_xl.core.inputs.assumptions import GPU, PLAN_INPUTS, PRICES, Assumptions
from chinchilla_xl.core.inputs.defaults import catalogue_price
from chinchilla_xl.core.inputs.definition import NO, NONE, Record, define
from chinchilla_xl.core.inputs.tables import Contract, gpus_in_force
from chinchilla_xl.core.tracing.cases import either, largest
from chinchilla_xl.core.tracing.dates import months_later
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import added_up
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MOST_QUOTES = 6
LATE, UNPRICED = "It misses the deadline", "It needs extra hours, and has no on-demand price"
_like: Callable[..., Any] = replace


class Quote(Record):
    """Its amounts are in its own currency."""

    gpu: Chip = _like(GPU, label="Chip", default_rule="the plan's")
    price: Value = define(
        "Price", Unit.PRICE, "For one GPU for one hour. For a purchase, its running cost.", 0, PRICES[1]
    )
    currency: Any = define("Currency", Unit.CURRENCY, "Of this quote's amounts.", default="", default_rule="the plan's")
    exchange_rate: Value = define(
        "Exchange rate",
        Unit.NUMBER,
        "What one unit of that currency costs in the plan's.",
        1e-6,
        1e6,
        default_rule=NONE,
    )
    gpus: Value = _like(
        PLAN_INPUTS["gpus"],
        label="GPUs",
        follows=None,
        default_rule="enough, with the signed ones, to train as fast as the plan",
    )
    start: Value = _like(PLAN_INPUTS["contract_start"], label="Term starts")
    months: Value = define(
        "Months of the term", Unit.COUNT, "Paid for whether used or not.", 1, 120, default_rule="none: it is on demand"
    )
    upfront: Value = _like(PLAN_INPUTS["contract_upfront"], help="For all the GPUs, when the term starts.")
    on_demand_price: Value = define(
        "On-demand price",
        Unit.PRICE,
        "For hours beyond the term or the GPUs.",
        *PRICES,
        default_rule="the plan's on the same chip, else the catalogue's",
    )


def _chip(quote: Quote, a: Assumptions) -> Chip:
    return either(np.isnan(quote.gpu.bf16_tflops), a.gpu, quote.gpu)


def _only_serves(quote: Quote, a: Assumptions) -> Any:
    return (quote.gpu.name == a.serve_gpu.name) & (quote.gpu.name != a.gpu.name)


def _signed_gpus(quote: Quote, a: Assumptions) -> Value:
    return step("Signed GPUs of its chip", gpus_in_force(a.contracts, _chip(quote, a), a.start_date), Unit.GPUS)


def quote_rules(quote: Quote, a: Assumptions) -> list[Rule]:
    is_foreign, rate = (quote.currency != "") & (quote.currency != a.currency), quote.exchange_rate
    has_term = np.isfinite(quote.months)
    return [
        Rule(np.isnan(quote.price), "price is needed."),
        Rule(is_foreign & np.isnan(rate), "exchange_rate is needed, because its currency is not the plan's."),
        Rule(
            negated(is_foreign) & (otherwise(rate, 1.0) != 1), "exchange_rate needs a currency other than the plan's."
        ),
        Rule(
            negated(has_term) & ((quote.upfront > 0) | (quote.price == 0) | np.isfinite(quote.start)),
            "months is needed: the term that is paid for.",
        ),
        Rule(otherwise(quote.start, a.start_date) < a.start_date, "start must not be before start_date."),
        Rule(
            has_term & np.isnan(quote.gpus) & (_only_serves(quote, a) | (_signed_gpus(quote, a) >= a.gpus)),
            "gpus is needed: it is for the serving chip, or the signed contracts already cover the cluster.",
        ),
    ]


def _under(quote: Quote, plan: Project) -> Project:
    """A quote for the serving chip is for serving alone. Any other is trained on, and serving follows it if the plan
    serves on the chip that it trains on."""
    a = plan.basis.a
    gpu, has_term, signed = _chip(quote, a), np.isfinite(quote.months), _signed_gpus(quote, a)
    only_serves: Any = step("It is for serving alone", _only_serves(quote, a), Unit.NONE)
    rate = step("Exchange rate", otherwise(quote.exchange_rate, 1.0))
    price = step("Price, in the plan's currency", quote.price * rate, Unit.PRICE)
    known = where(gpu.name == a.gpu.name, a.price, where(only_serves, a.serve_price, catalogue_price(gpu, a.currency)))
    on_demand = otherwise(quote.on_demand_price * rate, where(has_term, known, price))
    on_demand = step("On-demand price", on_demand, Unit.PRICE)
    start = step("First day of the term", otherwise(quote.start, a.start_date), Unit.DATE)
    end = step("Last day of the term", months_later(start, otherwise(quote.months, 0.0)) - 1, Unit.DATE)
    upfront = step("Paid up front", quote.upfront * rate, Unit.MONEY)
    moves = a.serve_gpu.name == a.gpu.name
    in_step = otherwise(a.serve_price * on_demand / a.price, on_demand)
    offered = a.replace(
        gpu=either(only_serves, a.gpu, gpu),
        price=step("Training price", where(only_serves, a.price, on_demand), Unit.PRICE),
        serve_gpu=either(moves, gpu, a.serve_gpu),
        serve_price=step(
            "Serving price", where(moves, in_step, where(only_serves, on_demand, a.serve_price)), Unit.PRICE
        ),
    )
    # It trains no more slowly than the plan, or a quote could win by putting the launch and its costs off for years.
    in_time: Value = np.ceil(a.gpus * hourly_flops(a.gpu, a.mfu) / hourly_flops(offered.gpu, offered.mfu) - ROUNDING)
    in_time = step("GPUs that train as fast as the plan", in_time, Unit.GPUS)
    gpus = step("GPUs that are quoted", otherwise(quote.gpus, largest(in_time - signed, 0)), Unit.GPUS)
    contract = Contract(where(has_term, gpus, math.nan), gpu, price, start, end, upfront, start, NO)
    to_train = where(only_serves | (start > a.start_date), 0.0, signed + gpus)
    offered = offered.replace(gpus=step("Cluster", largest(in_time, to_train), Unit.GPUS))
    return scheduled(plan.design, basis_of(offered, plan.basis.timeline, (*a.contracts, contract)))


def quoted_plan(plan: Project, quote: Quote, names: Iterable[str] = (*EVERY_TOTAL, *HOURS)) -> Costing:
    """In the plan's currency. `unranked` is why it cannot be ranked, and its money is NaN if that is for a price."""
    project = _under(quote, plan)
    a, own, months = project.basis.a, project.basis.contracts[-1], months_of(project)
    on_its_chip = where(a.serve_gpu.name == a.gpu.name, months.figures["bought_hours"], months.bought_to_build)
    bought = added_up(on_its_chip, label="On-demand hours on its chip", unit=Unit.HOURS)
    is_priced = step("Its hours all have a price", np.isfinite(a.price) | (bought < 1), Unit.NONE)
    costs = with_limits(project, {name: total_of(months, name) for name in (*names, "budget_cash")})
    unknown = {name: where(is_priced, costs[name], math.nan) for name in costs.keys() & {*EVERY_TOTAL, "over_budget"}}
    if "used_hours" in costs:
        committed = costs["used_hours"] + costs["idle_hours"]
        costs["used_share"] = costs["used_hours"] / committed if committed else math.nan
    return {
        "gpu": _chip(quote, plan.basis.a).name,
        "gpus": a.gpus,
        "hourly_cost": own.hourly_cost,
        "on_demand_price": where(_only_serves(quote, plan.basis.a), a.serve_price, a.price),
        **costs,
        **unknown,
        "unranked": step(
            "Why it is not ranked", where(is_priced, where(costs["is_late"], LATE, ""), UNPRICED), Unit.NONE
        ),
    }


def quote_ranks(costings: Sequence[Costing], is_given: Sequence[Any]) -> list[Value]:
    competes = [where(given, each["unranked"] == "", False) for each, given in zip(costings, is_given, strict=True)]
    return ranked([each["npv"] for each in costings], competes)
