"""What makes a plan's inputs unusable together."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY
from chinchilla_xl.core.errors import UNREADABLE, Rule, listed
from chinchilla_xl.core.inputs.assumptions import (
    ADAPT,
    API,
    FEWEST_PARAMS,
    FEWEST_TOKENS,
    MOST_TOKENS,
    PLAN_INPUTS,
    TRAIN,
    Assumptions,
)
from chinchilla_xl.core.inputs.tables import Contract
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.columns import count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.units import Unit

_PAIRS = (
    ("proposed_params", "proposed_tokens"),
    ("approved_params", "approved_tokens"),
    ("users", "daily_requests"),
    ("list_price_in", "list_price_out"),
    ("api_price_in", "api_price_out"),
)
ALL_TAKEN = "fixed_costs, service_costs and contingency take the whole budget: nothing is left for compute."
TOO_SMALL = "budget is too small to train and serve any model at this price and demand."


def missing_price(price: Value, name: str = "price", needed: Any = True) -> Rule:
    message = (
        f"{name} is needed: the catalogue has none for this chip in this currency"
        f" (its prices are {CATALOGUE_CURRENCY})."
    )
    return Rule(np.isnan(price) if needed is True else np.isnan(price) & needed, message, name, UNREADABLE)


def _pairs(a: Assumptions) -> Iterator[Rule]:
    for first, second in _PAIRS:
        half = np.isfinite(getattr(a, first)) != np.isfinite(getattr(a, second))
        yield Rule(half, f"{first} and {second} go together: give both or neither.", first)


def _contract(contract: Contract, number: int, a: Assumptions) -> Iterator[Rule]:
    """The first contract's terms go by the names of its inputs."""
    prefix, lead = ("contract_", "") if number == 1 else ("", f"Contract {number}: ")

    def rule(broken: Any, field: str, fault: str) -> Rule:
        return Rule(broken, f"{lead}{prefix}{field} {fault}.", f"contract_{field}")

    given = {field: np.isfinite(getattr(contract, field)) for field in ("gpus", "price", "end")}
    is_begun = reduce(operator.or_, given.values(), contract.upfront > 0)
    for field, is_given in given.items():
        needs = listed(prefix + each for each in given)
        yield rule(is_begun & negated(is_given), field, f"is missing: a contract needs {needs}")
    yield rule(is_begun & (contract.end < a.start_date), "end", "must not be before start_date")
    yield rule(is_begun & (contract.end < contract.start), "end", "is before the contract starts")
    is_unused = (contract.gpu.name != a.gpu.name) & (contract.gpu.name != a.serve_gpu.name)
    yield rule(
        is_begun & is_unused, "gpu", "is neither the training chip nor the serving chip, so nothing would use it"
    )


def _demand(a: Assumptions) -> Iterator[Rule]:
    has_users, has_bill = np.isfinite(a.users), np.isfinite(a.api_bill)
    yield Rule(has_users & has_bill, "users and api_bill both give the demand: give one.", "api_bill")
    has_price = otherwise(a.api_price_in + a.api_price_out, 0.0) > 0
    yield Rule(has_bill & negated(has_price), "api_bill needs api_price_in and api_price_out.", "api_bill")
    for name in ("input_tokens", "output_tokens"):
        driven = PLAN_INPUTS[name].default_for(a)
        differs = np.abs(getattr(a, name) - driven) > driven / 1e9
        both = f"and {name} both give the demand: give"
        yield Rule(has_users & differs, f"users {both} users and daily_requests, or token totals.", name)
        yield Rule(has_bill & differs, f"api_bill {both} one.", name)
    yield Rule((a.user_price > 0) & negated(has_users), "user_price needs users and daily_requests.", "user_price")
    message = "users, growth and service_months come to more tokens than anyone could serve. Is growth for each month?"
    yield Rule(largest(a.input_tokens, a.output_tokens) > MOST_TOKENS, message, "growth")


def _approach(a: Assumptions) -> Iterator[Rule]:
    has_open_model = np.isfinite(a.open_params)
    yield Rule(
        ((a.tuning_tokens > 0) | (a.approach == ADAPT)) & negated(has_open_model),
        "open_params is needed: the size of the open model to adapt.",
        "open_params",
    )
    yield Rule(
        (a.approach == ADAPT) & (a.served_tokens + a.tuning_tokens == 0),
        "An open model needs demand to serve, or tuning_tokens.",
        "tuning_tokens",
    )
    yield Rule(
        (a.approach == API) & (np.isnan(a.api_price_in) | (a.served_tokens == 0)),
        "Paying an API needs api_price_in, api_price_out and the demand, such as api_bill.",
        "api_price_in",
    )
    needs_gpus = (a.approach != API) | has_open_model
    yield missing_price(a.price, needed=needs_gpus)
    yield missing_price(a.serve_price, "serve_price", needs_gpus & (a.served_tokens > 0))


def _typed_months(a: Assumptions) -> Iterator[Rule]:
    if not (rows := a.by_month):
        return
    first = month_start(a.start_date, 0)

    def typed(low: Value, high: Value) -> Any:
        return sum(count_between(rows.month, low, high, column) for column in rows[1:])

    message = f"A figure is typed for a month outside the plan, whose {MONTHS} months begin with {{}}."
    outside = typed(0, LAST_DATE) > typed(first, month_start(first, MONTHS))
    yield Rule(outside, message, "by_month", figures=(Figure(first, Unit.MONTH),))


def input_rules(a: Assumptions) -> list[Rule]:
    """Those that hold for any design."""
    return [
        *(rule for number, each in enumerate(a.contracts, 1) for rule in _contract(each, number, a)),
        *_pairs(a),
        *_demand(a),
        Rule(np.isfinite(a.deadline) & (a.deadline <= a.start_date), "deadline must be after start_date.", "deadline"),
        *(
            Rule(np.isfinite(day) & (day < a.start_date), f"{name} must not be before start_date.", name)
            for name, day in (("budget_end", a.budget_end), ("demand_start", a.demand_start))
        ),
        *_approach(a),
        *_typed_months(a),
    ]


def budget_rule(a: Assumptions) -> Rule:
    message = "budget is needed to train a model, such as 20M. To train none, set approach to adapt or api."
    return Rule(np.isnan(a.budget) & (a.approach == TRAIN), message, "budget", UNREADABLE)


def is_absurd(design: Design) -> Any:
    return negated((design.params >= FEWEST_PARAMS) & (design.tokens >= FEWEST_TOKENS))
