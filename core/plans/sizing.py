"""The largest efficient design that keeps within the budget and the time."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.drivers import Basis, Demand, Drivers, Project, scheduled
from chinchilla_xl.core.finance.rates import Quality
from chinchilla_xl.core.finance.rules import ALL_TAKEN, TOO_SMALL, is_absurd
from chinchilla_xl.core.finance.totals import budget_cash
from chinchilla_xl.core.inputs.defaults import days_to_train
from chinchilla_xl.core.model.efficient import Bill, Limit, efficient, refined
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.model.search import TOLERANCE, last_allowed
from chinchilla_xl.core.tracing.cases import either, for_some, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Formula, Value, always, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import Place, kept, section, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import least

_SEARCH_STEPS = 14
_NEWTON_STEPS = 3
# Unlike a plain 0, it can be divided by.
_NONE = np.float64(0)
_NO_WORK = Drivers._make([0.0] * len(Drivers._fields))._replace(demand=Demand(0.0, 0.0, 1.0, 0.0, 0.0))
BUDGET, DEADLINE, APPROVAL = "budget", "deadline", "approval"
UNAFFORDABLE = f"{TOO_SMALL} Any demand takes at least one GPU, for all its months."


class Sizing(NamedTuple):
    # It has no parameters if there is no budget, or if nothing is affordable.
    design: Design
    limited_by: Any

    @property
    def is_found(self) -> Any:
        return (self.limited_by == APPROVAL) | negated(is_absurd(self.design))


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

    def probe(self, design: Design) -> _Probe:
        excess = budget_cash(scheduled(design, self.basis)) / self.basis.a.cap - 1
        place = step("Cost on demand", self.bill.cost(design), Unit.MONEY)
        return _Probe(place, step("Cash over the cap", excess), *design)

    def probe_at(self, place: Value, last: _Probe) -> _Probe:
        scale = step("Scale of the first guess", np.sqrt(place / last.place))
        guess = kept("First guess", Design(last.params * scale, last.tokens * scale))
        return self.probe(refined(guess, self.bill, Limit(place), *self.quality, _NEWTON_STEPS))


def _covers_service(basis: Basis) -> Any:
    """Whether the budget pays for every month of demand, however long the model takes to build."""
    return np.isnan(basis.a.budget_end) & np.isnan(basis.a.demand_start)


def committed(basis: Basis) -> Value:
    """The cash that the budget must cover, whatever is trained."""
    a, unavoidable = basis.a, 0.0
    if basis.contracts or basis.timeline.by_month:
        nothing = Project(basis, Design(_NONE, _NONE), 0.0, _NO_WORK._replace(idle_reused=a.idle_reused), 0.0)
        unavoidable = budget_cash(nothing)  # type: ignore[assignment]
    # A launch may wait until after the budget's end, and take some of the fixed costs with it.
    fixed = where(np.isfinite(a.budget_end) & (a.launch_days > 0), 0.0, a.fixed_costs)
    service = where(_covers_service(basis), a.service_costs * a.service_months, 0.0)
    return step("Cash that is committed", unavoidable + fixed + service, Unit.MONEY)


def budget_rules(basis: Basis, owed: Value, applies: Any = True) -> list[Rule]:
    """`owed` is what is committed."""
    a, has_contract = basis.a, sum(each.gpus for each in basis.contracts) > 0
    is_sized, cap = applies & np.isnan(a.approved_params), otherwise(a.cap, NO_LIMIT)
    over = (
        "The contract and fixed costs alone take {}, of the {} that the budget allows."
        " Raise budget, or set budget_end if it covers only a period."
    )
    figures = (Figure(owed, Unit.MONEY), Figure(cap, Unit.MONEY))
    return [
        Rule(is_sized & has_contract & (owed > cap * (1 + TOLERANCE)), over, "budget", figures=figures),
        Rule(is_sized & negated(has_contract) & (owed >= cap), ALL_TAKEN, "fixed_costs"),
    ]


def _least_factor(basis: Basis, name: str) -> Value:
    """Of those that are typed by month, or 1."""
    if not basis.timeline.by_month:
        return 1.0
    typed = getattr(basis.timeline.by_month, name)
    return least(1, typed) if isinstance(typed, Formula) else np.nanmin(typed, initial=1)


def _most_money(basis: Basis, owed: Value) -> Limit:
    """No affordable design costs more on demand. In the simplest plans, the answer costs just this."""
    unit = basis.rates
    hours = sum(each.gpus * HOURS_A_DAY * (each.end - largest(each.start, 0)) for each in basis.contracts)
    money = (basis.a.cap - owed) / _least_factor(basis, "price_factor") + hours * largest(unit.price, unit.serve_price)
    in_full = _covers_service(basis) & (_least_factor(basis, "demand_factor") == 1)
    return Limit(
        step("Most money, on demand", money, Unit.MONEY),
        step("Serving counts in full", where(in_full, 1.0, 0.0), Unit.FLAG),
    )


def _upper_bound(spending: _Spending, owed: Value) -> tuple[Design, Any]:
    """The smaller of the designs that the money and the time allow, and whether it is the second."""
    (basis, bill, quality), a = spending, spending.basis.a
    money = _most_money(basis, owed)
    richest = kept("By the money", efficient(bill, money, *quality))
    days = step("Days to train in", days_to_train(a.start_date, a.deadline, a.launch_days, a.budget_end))
    if always(days, NO_LIMIT):
        return richest, np.False_
    in_time = a.gpus * largest(days, TOLERANCE) * HOURS_A_DAY * basis.rates.price
    in_time = step("The cluster's time, in money", in_time, Unit.SCIENTIFIC)
    is_shorter = step("Time allows less than money", in_time < bill.build_cost(richest), Unit.NONE)
    time = Limit(smallest(in_time, money.money), 0.0)
    hurried = kept("By the time", for_some(is_shorter, efficient, richest, bill, time, *quality))
    return kept("The smaller", either(is_shorter, hurried, richest)), is_shorter


def _largest(spending: _Spending, owed: Value) -> Sizing:
    """The monthly model's cash confirms the upper bound, or else a search finds the design under it."""
    bound, is_hurried = _upper_bound(spending, owed)
    best = high = spending.probe(bound)
    is_settled = step("The upper bound is affordable", high.excess <= TOLERANCE, Unit.NONE)
    if not always(is_settled, True):
        with section("", negated(is_settled)):
            low = either(is_settled, high, _Probe(_NONE, owed / spending.basis.a.cap - 1, _NONE, _NONE))
            best = either(is_settled, high, last_allowed(kept("Lowest", low), high, spending, _SEARCH_STEPS))
    return Sizing(Design(best.params, best.tokens), where(is_settled & is_hurried, DEADLINE, BUDGET))


def size(basis: Basis, owed: Value, bill: Bill, quality: Quality) -> Sizing:
    """An approved design stays as it is."""
    a = basis.a
    approved = Design(a.approved_params, a.approved_tokens)
    is_approved = np.isfinite(approved.params)
    if always(is_approved, True):
        return Sizing(approved, APPROVAL)
    is_open = negated(is_approved) & (owed <= otherwise(a.cap, -1.0) * (1 + TOLERANCE)) & (basis.rates.price > 0)
    found = Sizing(Design(_NONE, _NONE), BUDGET)
    if not always(is_open, False):
        with section("Sizing the model", is_open, Place.SOLVER):
            searched = _largest(_Spending(basis, bill, quality), owed)
            found = Sizing(either(is_open, searched.design, found.design), where(is_open, searched.limited_by, BUDGET))
    with section("The model that the money trains", place=Place.DESIGN):
        params, tokens = either(is_approved, approved, found.design)
        return Sizing(
            Design(
                step("Size", otherwise(params, _NONE), Unit.PARAMS),
                step("Tokens", otherwise(tokens, _NONE), Unit.TOKENS),
            ),
            step("Limited by", where(is_approved, APPROVAL, found.limited_by), Unit.NONE),
        )


def design_rules(sizing: Sizing, applies: Any = True) -> list[Rule]:
    is_tiny = applies & negated(sizing.is_found)
    is_rushed = is_tiny & (sizing.limited_by == DEADLINE)
    return [
        Rule(is_rushed, "deadline leaves too little time to train any model on this cluster.", "deadline"),
        Rule(is_tiny, UNAFFORDABLE, "budget"),
    ]
