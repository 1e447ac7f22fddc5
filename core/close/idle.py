"""Idle capacity in a closed month. Contracts are owed whatever is used, so what the work did not take was idle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, largest
from chinchilla_xl.core.tracing.formula import Constant, Value, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

IDLE = "idle_cost"
EVEN_BILLING = Constant(0.05, "even_billing", "A contract's even bill may be this much from its month's cost")


class Commitment(NamedTuple):
    # For each period, what the contracts cost.
    cost: Any
    # Of any idle hours, the share that no other team pays for.
    borne: Value

    def left_by(self, costs: Mapping[str, Any]) -> Any:
        """The least that was idle beside these lines of cost: it is more if some of them were bought on demand."""
        return (self.cost - _in_use(costs)) * self.borne

    def idle_beside(self, costs: Mapping[str, Any], budget: Mapping[str, Any]) -> Any:
        """Its budget, moved by the contracted part of whatever building was under or over its own."""
        all_idle, budgeted = self.cost * self.borne, step("Budget: compute in use", _in_use(budget), Unit.MONEY)
        share = where(budgeted > HALF_CENT, (all_idle - budget[IDLE]) / budgeted, self.borne)
        share = step("Share of it that spares idle capacity", share, Unit.SHARE)
        unspent = step("Building under budget", sum(budget[line] - costs[line] for line in BUILDING), Unit.MONEY)
        least = step("Contracts, less the compute in use", self.left_by(costs), Unit.MONEY)
        idle = largest(budget[IDLE] + unspent * share, least)
        idle = step("Idle, by the work", clipped(idle, 0, all_idle), Unit.MONEY)
        is_near = np.abs(idle - budget[IDLE]) <= self.cost * EVEN_BILLING
        return where(is_near, budget[IDLE], idle)


def _in_use(costs: Mapping[str, Any]) -> Any:
    return sum(costs[line] for line in (*BUILDING, "serve_cost"))
