"""The same model under other offers of GPUs. A quote takes the place of the plan's own cluster and contract."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.costing import Costing, Drift, costing, ranked
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.schedule import Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import GPU, PLAN_INPUTS, PRICES, Assumptions
from chinchilla_xl.core.inputs.defaults import catalogue_price
from chinchilla_xl.core.inputs.definition import NONE, Record, define
from chinchilla_xl.core.tracing.cases import either
from chinchilla_xl.core.tracing.dates import months_later
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import kept, section, step
from chinchilla_xl.core.tracing.units import Unit

MOST_QUOTES = 6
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
    gpus: Value = _like(PLAN_INPUTS["gpus"], label="GPUs", follows=None, default_rule="the plan's")
    months: Value = define(
        "Months of the term",
        Unit.COUNT,
        "Paid for from the start date, used or not.",
        1,
        120,
        default_rule="none: it is on demand",
    )
    upfront: Value = _like(PLAN_INPUTS["contract_upfront"], help="For all the GPUs, on the start date.")
    on_demand_price: Value = define(
        "On-demand price",
        Unit.PRICE,
        "For hours beyond the term or the GPUs.",
        *PRICES,
        default_rule="the plan's on the same chip, else the catalogue's, else the quote's own",
    )


class Quotes(NamedTuple):
    """A case for each quote, in the plan's currency."""

    gpu: Any
    gpus: Any
    # The up-front payment included.
    hourly_cost: Any
    on_demand_price: Any
    used_share: Any
    costs: Costing
    # Among those that are on time.
    rank: Any


def opening_quotes(a: Assumptions) -> dict[str, dict[str, Value]]:
    return {
        "Rent on demand": {"price": a.price},
        "Commit": {"price": a.committed_price, "months": a.commit_months},
        "Buy": {"price": a.running_price, "months": a.asset_months, "upfront": a.gpus * a.purchase_price},
    }


def quote_rules(quote: Quote, a: Assumptions) -> list[Rule]:
    is_foreign, rate = (quote.currency != "") & (quote.currency != a.currency), quote.exchange_rate
    return [
        Rule(np.isnan(quote.price), "price is needed."),
        Rule(is_foreign & np.isnan(rate), "exchange_rate is needed, because its currency is not the plan's."),
        Rule(
            negated(is_foreign) & (otherwise(rate, 1.0) != 1), "exchange_rate needs a currency other than the plan's."
        ),
        Rule(
            np.isnan(quote.months) & ((quote.upfront > 0) | (quote.price == 0)),
            "months is needed: the term that is paid for.",
        ),
    ]


def _under(quote: Quote, a: Assumptions) -> Assumptions:
    """Serving moves to the quote's chip if the plan serves on the chip that it trains on."""
    gpu, has_term = either(np.isnan(quote.gpu.bf16_tflops), a.gpu, quote.gpu), np.isfinite(quote.months)
    rate = step("Exchange rate", otherwise(quote.exchange_rate, 1.0))
    price = step("Price, in the plan's currency", quote.price * rate, Unit.PRICE)
    usual = where(gpu.name == a.gpu.name, a.price, otherwise(catalogue_price(gpu, a.currency), price))
    on_demand = step(
        "On-demand price", otherwise(quote.on_demand_price * rate, where(has_term, usual, price)), Unit.PRICE
    )
    gpus, moves = step("GPUs", otherwise(quote.gpus, a.gpus), Unit.GPUS), a.serve_gpu.name == a.gpu.name
    last_day = months_later(a.start_date, otherwise(quote.months, 0.0)) - 1
    return a.replace(
        gpu=gpu,
        price=on_demand,
        gpus=gpus,
        serve_gpu=either(moves, gpu, a.serve_gpu),
        serve_price=where(moves, a.serve_price * on_demand / a.price, a.serve_price),
        contract_gpus=where(has_term, gpus, math.nan),
        contract_price=price,
        contract_end=step("Last day of the term", last_day, Unit.DATE),
        contract_upfront=step("Paid up front", quote.upfront * rate, Unit.MONEY),
    )


def quotes(plan: Project, quote: Quote, is_given: Any, count: int, drift: Drift) -> Quotes:
    with section("The quotes", is_given):
        a = _under(quote, plan.basis.a)
        project = scheduled(plan.design, basis_of(a))
        contract, hours = project.basis.contract, Ledger(project)
        costs = kept("Under the quote", costing(project, drift))
        used = where(contract.gpus > 0, hours.used_hours / hours.contract_hours, math.nan)
    with section("Their order"):
        rank = ranked(costs.total_cost, where(is_given, negated(costs.is_late), False), count)
    return Quotes(a.gpu.name, a.gpus, contract.hourly_cost, a.price, used, costs, rank)
