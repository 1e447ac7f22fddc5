"""The ledger, with reported months counted as they were reported. With no actuals, it is the ledger."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from chinchilla_xl.core.finance.ledger import COMPUTE_USES, USES, Ledger
from chinchilla_xl.core.finance.schedule import Project
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import smallest
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import Value, always, where
from chinchilla_xl.core.tracing.steps import lazy_step, step
from chinchilla_xl.core.tracing.units import Unit


class Account:
    """Up to a day, or else discounted over the whole life."""

    def __init__(self, project: Project, day: Value = NO_LIMIT, discount_rate: Value = 0.0) -> None:
        self.planned, self.past = Ledger(project, day, discount_rate), project.past

    def __getattr__(self, name: str) -> Any:
        """Hours, and the costs that actuals do not tell apart, are as planned."""
        return getattr(self.planned, name)

    @cached_property
    def _reported(self) -> Ledger:
        return Ledger(self.planned.project, self.planned.project.reported_days)

    @lazy_step("Actuals count until", Unit.NUMBER)
    def _end(self) -> Any:
        return self.past.end if always(self.day, NO_LIMIT) else smallest(self.past.end, self.a.start_date + self.day)

    @lazy_step("There are actuals", Unit.NONE)
    def _has_actuals(self) -> Any:
        return (self.past.end > 0) & (self.day > 0)

    def _up_to_today(self, amount: Callable[[Ledger], Value]) -> Value:
        so_far = step("For the days that are reported", amount(self._reported), Unit.MONEY)
        if always(self.day, NO_LIMIT):
            return so_far
        by_then: Value = where(self.day < self._reported.day, amount(self.planned), so_far)
        return by_then

    def _over_plan(self, name: str, planned: Callable[[Ledger], Value], applies: Any = True) -> Value:
        """It is discounted from the middle of the reported days."""
        if always(self.past.end, 0):
            return 0.0
        over = total_between(self.past.months, 0, self._end, self.past.amounts[name]) - self._up_to_today(planned)
        over = over if always(self.decay, 0) else over * np.exp(-self.decay * self._reported.day / 2)
        return step(f"Actual over planned: {name}", where(self._has_actuals & applies, over, 0.0), Unit.MONEY)

    @cached_property
    def _uses_over_plan(self) -> dict[str, Value]:
        """Cash that the user does not split keeps the plan's split."""
        return {use: self._over_plan(use, partial(Ledger.paid, use=use), self.past.is_split) for use in COMPUTE_USES}

    @cached_property
    def _cash_over_plan(self) -> Value:
        return self._over_plan("cash", lambda ledger: ledger.cash)

    @property
    def train_cost(self) -> Any:
        return self.planned.train_cost + self._uses_over_plan["train_cost"]

    @property
    def experiments_cost(self) -> Any:
        return self.planned.experiments_cost + self._uses_over_plan["experiments_cost"]

    @property
    def serve_cost(self) -> Any:
        return self.planned.serve_cost + self._uses_over_plan["serve_cost"]

    @lazy_step("Fixed costs, at the pace that was planned")
    def _fixed_over_plan(self) -> Any:
        """A launch that moves spreads them anew, but not over the days that are reported."""
        if always(self.past.end, 0):
            return 0.0
        before = self.planned.project._replace(training_end=self.past.planned_days)
        return self._up_to_today(lambda ledger: Ledger(before, ledger.day).fixed_cost - ledger.fixed_cost)

    @property
    def fixed_cost(self) -> Any:
        return self.planned.fixed_cost + self._fixed_over_plan

    @property
    def overspend(self) -> Any:
        """What was reported over plan, and is in none of those four."""
        return self._cash_over_plan - sum(self._uses_over_plan.values()) - self._fixed_over_plan

    @property
    def total_cost(self) -> Any:
        return self.planned.total_cost + self._cash_over_plan

    @property
    def cash(self) -> Any:
        return self.planned.cash + self._cash_over_plan

    @lazy_step("Revenue")
    def revenue(self) -> Any:
        return self.planned.revenue + self._over_plan("revenue", lambda ledger: ledger.revenue, self.past.has_revenue)

    @property
    def gross_profit(self) -> Any:
        return self.revenue - self.serve_cost - self.service_cost

    def cash_by_use(self) -> dict[str, Value]:
        """The up-front payment, idle hours, and fixed and service costs are other cash."""
        uses = {
            use: step(f"{USES[use]}, in cash", self.planned.paid(use) + self._uses_over_plan[use], Unit.MONEY)
            for use in COMPUTE_USES
        }
        return uses | {"other_cost": step("Other cash", self.cash - sum(uses.values()), Unit.MONEY)}


def budget_cash(project: Project) -> Value:
    return step("Cash that the budget covers", Account(project, project.basis.budget_days).cash, Unit.MONEY)
