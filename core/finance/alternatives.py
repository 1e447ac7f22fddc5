"""Train, adapt an open model, or pay an API. Each owes the contract, the fixed costs and the service costs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.api_prices import input_price
from chinchilla_xl.core.finance.costing import Costing, Drift, costing, ranked
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.schedule import MILLION, Project, basis_of, scheduled, token_bill
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.model.search import last_allowed
from chinchilla_xl.core.tracing.cases import case, stack, to_cents
from chinchilla_xl.core.tracing.formula import Constant, Value, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

ALTERNATIVE_LABELS = {"train": "Train our own", "adapt": "Adapt an open model", "api": "Pay an API"}
# The places of the alternatives in each pair that is compared.
PAIRS = ((0, 1), (0, 2), (1, 2))
MOST_DEMAND = Constant(100, "most_demand", "Break-even demand is sought up to this many times the plan's")
_STEPS = 12


class Alternatives(NamedTuple):
    """A case for each of ALTERNATIVE_LABELS, but the last two fields, which have one for each of PAIRS."""

    is_given: Any
    params: Any
    tokens: Any
    costs: Costing
    present_value: Any
    cost_per_million_tokens: Any
    rank: Any
    # NaN if the same one is cheaper at any demand.
    break_even_tokens: Any
    first_is_cheaper: Any


class _Probe(NamedTuple):
    place: Any
    excess: Any


def _picked(project: Project, places: Sequence[int]) -> Project:
    names = ("run_hours", "serve_hours", "training_end", "api_bill")
    return project._replace(**{name: stack(*(case(getattr(project, name), at) for at in places)) for name in names})


class _Contest(NamedTuple):
    """Pairs of alternatives, as demand moves from the plan's to `far` times it."""

    firsts: Project
    seconds: Project
    # The plan's cost, which is negative where the second is cheaper as planned.
    scale: Value
    far: Value = 0.0

    def lead(self, multiple: Value) -> Value:
        """The cost of the one that is cheaper as planned over the other's, as a share of the plan's."""
        first, second = (
            Ledger(each._replace(serve_hours=each.serve_hours * multiple, api_bill=each.api_bill * multiple)).cash
            for each in (self.firsts, self.seconds)
        )
        return step("Lead given up", (first - second) / self.scale)

    def multiple(self, place: Value) -> Value:
        return step("Multiple of demand", 1 + place * (self.far - 1), Unit.TIMES)

    def probe_at(self, place: Value, last: _Probe) -> _Probe:
        return _Probe(place, self.lead(self.multiple(place)))


def _break_even(projects: Project, costs: Any, compared: Any) -> tuple[Value, Any]:
    """The multiple of demand at which a pair cost the same, and whether the first is cheaper as planned."""
    firsts, seconds = (_picked(projects, places) for places in zip(*PAIRS, strict=True))
    gap = stack(*(case(costs, first) - case(costs, second) for first, second in PAIRS))
    with section("Where two alternatives cost the same", compared):
        gap = step("The first's cost over the second's", to_cents(gap), Unit.MONEY)
        scale = step("The plan's cost, signed", where(gap < 0, 1, -1) * case(costs, 0), Unit.MONEY)
        contest = _Contest(firsts, seconds, scale)
        at_none, at_most = contest.lead(0.0), contest.lead(MOST_DEMAND)
        upwards = at_most > 0
        far = step("The far end, as a multiple of demand", where(upwards, MOST_DEMAND, 0.0), Unit.TIMES)
        contest = contest._replace(far=far)
        found = last_allowed(_Probe(0.0, gap / scale), _Probe(1.0, where(upwards, at_most, at_none)), contest, _STEPS)
        crosses = (upwards | (at_none > 0)) & (np.abs(found.excess) < 1e-4)
        multiple = where(crosses, contest.multiple(found.place), math.nan)
        multiple = step("Break-even, as a multiple of demand", multiple, Unit.TIMES)
        return multiple, step("The first is cheaper", gap < 0, Unit.NONE)


def alternatives(plan: Project, result: Outcome, drift: Drift) -> Alternatives:
    a = plan.basis.a
    is_served = a.served_tokens > 0
    is_given = step(
        "It is given", stack(True, np.isfinite(a.open_params), np.isfinite(a.api_price_in) & is_served), Unit.NONE
    )
    design = Design(
        step("Size", stack(plan.design.params, otherwise(a.open_params, 0.0), 0.0), Unit.PARAMS),
        step("Tokens", stack(plan.design.tokens, a.tuning_tokens, 0.0), Unit.TOKENS),
    )
    varied = a.replace(sparsity=step("Sparsity", stack(a.sparsity, a.open_sparsity, 1.0), Unit.TIMES), gpus=a.gpus)
    api_bill = step(
        "API bill",
        stack(0.0, 0.0, token_bill(a, input_price(a.api_price_in, a.cached_share), a.api_price_out)),
        Unit.MONEY,
    )
    projects = scheduled(design, basis_of(varied))._replace(api_bill=api_bill)
    costs = costing(projects, drift)
    worth = step("Present value", Ledger(projects, discount_rate=a.discount_rate).cash, Unit.MONEY)
    rank = ranked(costs.total_cost, is_given, len(ALTERNATIVE_LABELS))
    compared = stack(*(case(is_given, first) & case(is_given, second) & is_served for first, second in PAIRS))
    multiple, first_is_cheaper = _break_even(projects, costs.total_cost, compared)
    return Alternatives(
        is_given,
        *design,
        costs,
        worth + result.present_value - case(worth, 0),
        where(is_served, costs.total_cost / a.served_tokens * MILLION, math.nan),
        rank,
        where(compared, otherwise(multiple * a.served_tokens, math.nan), math.nan),
        first_is_cheaper,
    )
