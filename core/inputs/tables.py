"""The inputs that come as tables: signed contracts, and figures that are typed by month."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.tracing.formula import Value, always, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MOST_CONTRACTS = 4
# Their keys among a plan's typed inputs.
MORE_CONTRACTS, BY_MONTH = "more_contracts", "by_month"


class Contract(NamedTuple):
    """Each field is the `contract_` input of that name. With NaN for its GPUs, there is no contract."""

    gpus: Value
    # Only its name counts.
    gpu: Chip
    price: Value
    start: Value
    end: Value
    upfront: Value
    paid: Value
    owned: Value

    @property
    def may_exist(self) -> bool:
        """A workbook cannot tell, since its cells may change."""
        terms = (self.gpus, self.price, self.start, self.end, self.paid)
        return not (all(always(np.isnan(term), True) for term in terms) and always(self.upfront, 0))

    def filled_in(self, training_chip: Chip, start_date: Value) -> Contract:
        name = step("Contract's chip", where(self.gpu.name == "", training_chip.name, self.gpu.name), Unit.NONE)
        start = step("Contract's first day", otherwise(self.start, start_date), Unit.DATE)
        paid = step("Contract's payment date", otherwise(self.paid, start), Unit.DATE)
        return self._replace(gpu=self.gpu._replace(name=name), start=start, paid=paid)


def gpus_in_force(contracts: tuple[Contract, ...], gpu: Chip, day: Value) -> Value:
    """Under the contracts for this chip."""
    return sum(
        where((each.gpu.name == gpu.name) & (each.start <= day) & (each.end >= day), otherwise(each.gpus, 0.0), 0.0)
        for each in contracts
    )


class ByMonth(NamedTuple):
    """Each is a column, with NaN where nothing is typed."""

    # Any day in the month.
    month: Any
    demand_factor: Any
    price_factor: Any
    other_costs: Any
