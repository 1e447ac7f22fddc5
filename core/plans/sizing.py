"""The largest efficient design that keeps within the budget and the time."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.account import budget_cash
from chinchilla_xl.core.finance.rates import Quality
from chinchilla_xl.core.finance.rules import ALL_TAKEN, TOO_SMALL, is_absurd
from chinchilla_xl.core.finance.schedule import Basis, scheduled
from chinchilla_xl.core.inputs.defaults import days_to_train, whole_nodes
from chinchilla_xl.core.model.efficient import Bill, Limit, efficient, refined
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.model.search import TOLERANCE, last_allowed
from chinchilla_xl.core.tracing.cases import either, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Value, always, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import kept, section, step
from chinchilla_xl.core.tracing.units import Unit

_SEARCH_STEPS = 14
_NEWTON_STEPS = 3
# Unlike a plain 0, it can be divided by.
_NONE = np.float64(0)
BUDGET, DEADLINE, APPROVAL = "budget", "deadline", "approval"


class Sizing(NamedTuple):
    design: Design
    limited_by: Any
    # When time binds, the cluster that would use the rest of the budget.
    gpus_to_spend: Value = math.nan


class _Probe(NamedTuple):
    """An efficient design, by its lifetime cost on demand, and how far its cash is over the cap."""

    place: Any
    excess: Any
    params: Any
    tokens: Any


class _Spending(NamedTuple):
    basis: Basis
    bill: Bill
    quality: Quality
    days: Value

    def probe(self, design: Design) -> _Probe:
        """A design too large for the time gets more GPUs, so that one search also finds what would use the budget."""
        excess = budget_cash(scheduled(design, self.basis, within_days=self.days)) / self.basis.a.cap - 1
        place = step("Cost on demand", self.bill.cost(design), Unit.MONEY)
        return _Probe(place, step("Cash over the cap", excess), *design)

    def probe_at(self, place: Value, last: _Probe) -> _Probe:
        scale = step("Scale of the first guess", np.sqrt(place / last.place))
        guess = kept("First guess", Design(last.params * scale, last.tokens * scale))
        return self.probe(refined(guess, self.bill, Limit(place), *self.quality, _NEWTON_STEPS))


def committed(basis: Basis) -> Value:
    """The cash that the budget must cover, whatever is trained."""
    a, contract = basis.a, basis.contract
    hours = contract.gpus * HOURS_A_DAY * smallest(contract.days, basis.budget_days)
    service = where(np.isfinite(a.budget_end), 0.0, a.service_costs * a.service_months)
    return step(
        "Cash that is committed", hours * contract.price + contract.upfront + a.fixed_costs + service, Unit.MONEY
    )


def budget_rules(basis: Basis, owed: Value) -> list[Rule]:
    """`owed` is what is committed."""
    a, has_contract = basis.a, basis.contract.gpus > 0
    is_sized = np.isnan(a.approved_params)
    over = (
        "The contract and fixed costs alone take {}, of the {} that the budget allows."
        " Raise budget, or set budget_end if it covers only a period."
    )
    figures = (Figure(owed, Unit.MONEY), Figure(a.cap, Unit.MONEY))
    return [
        Rule(is_sized & has_contract & (owed > a.cap * (1 + TOLERANCE)), over, "budget", figures=figures),
        Rule(is_sized & negated(has_contract) & (owed >= a.cap), ALL_TAKEN, "fixed_costs"),
    ]


def _most_money(basis: Basis, owed: Value) -> Limit:
    """No affordable design costs more on demand. With no contract and no budget_end, the answer costs just this."""
    contract, unit = basis.contract, basis.rates
    worth = contract.gpus * contract.days * HOURS_A_DAY * largest(unit.price, unit.serve_price)
    # Serving may fall after the budget's end.
    counts_serving = step("Serving counts in full", where(np.isfinite(basis.a.budget_end), 0.0, 1.0), Unit.FLAG)
    return Limit(step("Most money, on demand", basis.a.cap - owed + worth, Unit.MONEY), counts_serving)


def _largest(basis: Basis, owed: Value, bill: Bill, quality: Quality) -> Sizing:
    a = basis.a
    money = _most_money(basis, owed)
    days = step("Days to train in", days_to_train(a.start_date, a.deadline, a.budget_end))
    with section("The design that the money allows"):
        richest = efficient(bill, money, *quality)
    if always(days, NO_LIMIT) and always(basis.contract.gpus, 0):
        return Sizing(richest, BUDGET)

    with section("The design that the time allows"):
        in_time = step("The cluster's time, in money", a.gpus * days * HOURS_A_DAY * basis.rates.price, Unit.SCIENTIFIC)
        hurried = efficient(bill, Limit(smallest(in_time, money.money), 0.0), *quality)

    def sized(time_binds: Any, affordable: Design) -> Sizing:
        hours = bill.build_cost(affordable) / basis.rates.price
        gpus = where(time_binds, whole_nodes(hours / HOURS_A_DAY / days, a.gpus_per_node), math.nan)
        return Sizing(
            either(time_binds, hurried, affordable),
            where(time_binds, DEADLINE, BUDGET),
            step("GPUs that would use the budget", gpus, Unit.GPUS),
        )

    if always(basis.contract.gpus, 0) and always(basis.budget_days, NO_LIMIT):
        # Cash is then the cost on demand, so there is nothing to search for.
        fits = (in_time < money.money) & (bill.cost(hurried) <= money.money + a.cap * TOLERANCE)
        return sized(step("Time binds", fits, Unit.NONE), richest)
    spending = _Spending(basis, bill, quality, days)
    with section("The ends of the search"):
        timely, rich, nothing = map(spending.probe, (hurried, richest, Design(_NONE, _NONE)))
        time_binds = step("Time binds", (in_time < money.money) & (timely.excess <= TOLERANCE), Unit.NONE)
        high = kept("Highest", either(time_binds | (rich.place <= timely.place), rich, timely))
        settled = high.excess <= TOLERANCE
        low = kept("Lowest", either(settled, high, either(time_binds, timely, nothing)))
    best = low
    if not always(settled, True):
        with section("The search on spend", negated(settled)):
            best = either(settled, high, last_allowed(low, high, spending, _SEARCH_STEPS))
    with section("The search's result"):
        return sized(time_binds, Design(*kept("Best", best)[2:]))


def size(basis: Basis, owed: Value, bill: Bill, quality: Quality) -> Sizing:
    """An approved design stays as it is. One of no parameters means that none is affordable."""
    a = basis.a
    approved = Design(a.approved_params, a.approved_tokens)
    is_approved = np.isfinite(approved.params)
    if always(is_approved, True):
        return Sizing(approved, APPROVAL)
    with section("Sizing the model", negated(is_approved)):
        found = _largest(basis, owed, bill, quality)
    with section("The design"):
        params, tokens = either(is_approved, approved, found.design)
        return Sizing(
            Design(
                step("Size", otherwise(params, _NONE), Unit.PARAMS),
                step("Tokens", otherwise(tokens, _NONE), Unit.TOKENS),
            ),
            step("Limited by", where(is_approved, APPROVAL, found.limited_by), Unit.NONE),
            found.gpus_to_spend,
        )


def design_rules(sizing: Sizing) -> list[Rule]:
    is_tiny = (sizing.limited_by != APPROVAL) & is_absurd(sizing.design)
    is_rushed = is_tiny & (sizing.limited_by == DEADLINE)
    return [
        Rule(is_rushed, "deadline leaves too little time to train any model on this cluster.", "deadline"),
        Rule(is_tiny, TOO_SMALL, "budget"),
    ]
