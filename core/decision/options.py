"""Other models that could be trained: other sizes of the same loss, other budgets, and sizes for some demand."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.comparison import EVERY_TOTAL, Costing, costing, side_by_side
from chinchilla_xl.core.finance.drivers import Demand, Project, scheduled
from chinchilla_xl.core.finance.rates import Quality, rates
from chinchilla_xl.core.model.efficient import Bill, Limit, efficient
from chinchilla_xl.core.model.scaling import Design, tokens_for_loss
from chinchilla_xl.core.tracing.cases import case, stack
from chinchilla_xl.core.tracing.dates import months_in
from chinchilla_xl.core.tracing.formula import Constant, Value, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

BAND = Constant(0.03, "band_width", "Sizes that cost at most this share more than the plan's are in the band")
BUDGET_CHANGE = Constant(0.25, "budget_change", "The share of the budget by which Plan raises and cuts the compute")
MULTIPLES = [0.6, 0.7, 0.85, 1.0, 1.2, 1.4, 1.7, 2.0, 3.0]
# Tokens served, as multiples of the tokens that the plan trains on.
MODEST_DEMAND = Constant(1, "modest_demand", "A modest demand is this many times the plan's training tokens")
LARGE_DEMAND = Constant(10, "large_demand", "A large demand is this many times the plan's training tokens")

_WIDEST_BAND = math.log(32)
_HALVINGS = 12


class Sizes(NamedTuple):
    """A case for each multiple. Its tokens are zero if that size cannot reach the loss."""

    params: Any
    tokens: Any
    on_demand: Any
    costs: Costing
    # The demand at which it and the plan have cost the same on demand, and when service gets there.
    break_even_tokens: Any
    break_even_months: Any


class Budgets(NamedTuple):
    """Less compute, then more. Its parameters are zero if the money buys no model."""

    params: Any
    tokens: Any
    loss: Any
    loss_change: Any
    costs: Costing


def months_to_serve(share: Value, demand: Demand) -> Value:
    """How long service takes to meet this share of its lifetime demand."""
    days = share * demand.paced_days
    months: Value = months_in(where(demand.rise == 0, days, np.log(1 + days * demand.rise) / demand.rise))
    return months


class Frontier(NamedTuple):
    """The designs with the same loss as a plan's."""

    project: Project
    bill: Bill
    quality: Quality
    loss: Value
    # The totals that each option is costed in.
    names: Iterable[str] = EVERY_TOTAL

    def _costed(self, title: str, designs: Design, count: int) -> Costing:
        costings = []
        for place in range(count):
            with section(f"{title} {place + 1}", place=Place.CASES):
                costings.append(costing(scheduled(case(designs, place), self.project.basis), self.names))
        return side_by_side(costings)

    def _design(self, params: Value) -> Design:
        return Design(params, tokens_for_loss(params, self.loss, *self.quality))

    def loss_change(self, other_loss: Value) -> Value:
        """As a share of the plan's loss."""
        return other_loss / self.loss - 1

    def band_edges(self) -> Any:
        """By halving, the last size below and the last above the plan's whose cost on demand is within the band."""
        cost = step("The plan's cost on demand", self.bill.cost(self.project.design), Unit.MONEY)
        ceiling = step("Dearest compute in the band", cost + cost * BAND, Unit.MONEY)
        inside = self.project.design.params
        for number in range(1, _HALVINGS + 1):
            trial = inside * np.exp(np.array([-1, 1]) * _WIDEST_BAND / 2**number)
            design = self._design(step(f"Trial size, step {number}", trial, Unit.PARAMS))
            within = (design.tokens > 0) & (self.bill.cost(design) <= ceiling)
            inside = step(f"Last size within, step {number}", where(within, design.params, inside), Unit.PARAMS)
        return inside

    def sizes(self) -> Sizes:
        basis, ours, bill = self.project.basis, self.project.design, self.bill
        multiples = np.array(MULTIPLES)
        params, tokens = self._design(step("Size", ours.params * multiples, Unit.PARAMS))
        # Rounding must not make the plan differ from itself.
        design = Design(params, step("Tokens", where(multiples == 1, ours.tokens, tokens), Unit.TOKENS))
        dearer_serving = bill.serve.at(params) - bill.serve.at(ours.params)
        share = otherwise((bill.build_cost(ours) - bill.build_cost(design)) / dearer_serving, 0.0)
        share = step("Share of demand at which they cost the same", where(design.tokens > 0, share, 0.0))
        return Sizes(
            *design,
            step("Cost on demand", bill.cost(design), Unit.MONEY),
            self._costed("Size", design, len(MULTIPLES)),
            where(share > 0, share * basis.a.served_tokens, math.nan),
            where((share > 0) & (share <= 1), months_to_serve(share, basis.demand), math.nan),
        )

    def other_budgets(self) -> Budgets:
        """The efficient designs for a share of the budget less and more, spent on demand on the same cluster."""
        basis, cost = self.project.basis, self.bill.cost(self.project.design)
        money = step("Compute money", cost + basis.a.cap * BUDGET_CHANGE * np.array([-1, 1]), Unit.MONEY)
        # A stand-in keeps the solver clear of errors where there is no money.
        found = efficient(
            self.bill, Limit(step("Money to solve for", where(money > 0, money, cost), Unit.MONEY)), *self.quality
        )
        loss = step("Loss", self.quality.loss(found), Unit.LOSS)
        return Budgets(
            where(money > 0, found.params, 0.0),
            found.tokens,
            loss,
            self.loss_change(loss),
            self._costed("Budget", found, 2),
        )

    def for_demand(self) -> tuple[Value, Design]:
        """A modest and a large demand in tokens, and the design that the plan's compute money buys for each."""
        a, ours = self.project.basis.a, self.project.design
        served = step("Tokens served", stack(ours.tokens * MODEST_DEMAND, ours.tokens * LARGE_DEMAND), Unit.TOKENS)
        requests = served / (a.input_length + a.output_length)
        demand = a.held(input_tokens=requests * a.input_length, output_tokens=requests * a.output_length)
        money = step("The plan's cost on demand", self.bill.cost(ours), Unit.MONEY)
        return served, efficient(rates(demand).bill(), Limit(money), *self.quality)
