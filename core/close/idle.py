"""Idle capacity in a closed month that has no entry for it. Contracts are owed whatever is used."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import Approval, contract_key
from chinchilla_xl.core.close.entries import COMPUTE_LINES
from chinchilla_xl.core.finance.calendar import Calendar
from chinchilla_xl.core.inputs.tables import MOST_CONTRACTS
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import Constant, Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import running_total
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

IDLE = "idle_cost"
EVEN_BILLING = Constant(0.05, "even_billing", "A contract's even bill may be this much from its month's cost")


class Idle(NamedTuple):
    """Each has a figure for each period, but for `borne`."""

    # What the approved contracts cost.
    contract_cost: Any
    # Of any idle hours, the share that no other team pays for.
    borne: Value
    accrual: Any
    # The other compute is off its budget, and nothing says how much of it was under contract.
    is_unknown: Any


def in_use(costs: Mapping[str, Any]) -> Any:
    return sum(costs[line] for line in COMPUTE_LINES if line != IDLE)


def _is_one_chip(approval: Approval) -> Any:
    """Idle hours on one chip cannot take more work on another."""
    then = approval.figures
    is_alike = []
    for number in range(1, MOST_CONTRACTS + 1):
        gpus, gpu = (then[contract_key(number, name)] for name in ("gpus", "gpu"))
        is_alike.append(
            step(f"Contract {number} is on no other chip", np.isnan(gpus) | (gpu == then["gpu"]), Unit.NONE)
        )
    return step("Every contract is on the training chip", reduce(and_, is_alike), Unit.NONE)


def idle_beside(
    costs: Mapping[str, Any], budget: Mapping[str, Any], has_credit: Any, approval: Approval, calendar: Calendar
) -> Idle:
    """Until the plan buys its first hour on demand, it is what the other compute leaves. Otherwise it is its budget."""
    contract_cost = step("Approved cost of the contracts", approval.row("contract_cost", calendar), Unit.MONEY)
    borne = step("Share of idle hours that we bear", 1 - otherwise(approval.figures["idle_reused"], 0.0), Unit.SHARE)
    used = step("Compute in use", in_use(costs), Unit.MONEY)
    over = step("Compute in use, over its budget", used - in_use(budget), Unit.MONEY)
    margin = step("Margin for an even bill", largest(contract_cost, used - over) * EVEN_BILLING, Unit.MONEY)
    is_off: Any = (over < -margin) | ((over > margin) & (budget[IDLE] > 1))
    is_off = step("It moves idle capacity", is_off & (contract_cost > 1), Unit.NONE)

    bought = step("Approved on-demand hours", approval.row("bought_hours", calendar), Unit.HOURS)
    # A credit lowers the cost of hours that were used all the same.
    is_known: Any = (running_total(bought) < 1) & negated(has_credit) & _is_one_chip(approval)
    is_known = step("All of it is under contract", is_known, Unit.NONE)
    accrual = where(is_off & is_known, largest(contract_cost - used, 0) * borne, budget[IDLE])
    accrual = step("Idle capacity that is due", accrual, Unit.MONEY)
    return Idle(contract_cost, borne, accrual, is_off & negated(is_known))
