"""The one source of every money figure: the amounts of a project up to a day, as planned.

At each moment, work fills the contract's GPUs first and buys the rest on demand. Every pace is constant or
exponential between a few known days, so each amount has a closed form, and broadcasts over days and over cases.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.finance.schedule import Project, growing_sum
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import DAYS_A_YEAR, HOURS_A_DAY, months_in
from chinchilla_xl.core.tracing.formula import Value, always, where
from chinchilla_xl.core.tracing.steps import lazy_step, step
from chinchilla_xl.core.tracing.units import Unit

USES = {
    "train_cost": "Final run",
    "experiments_cost": "Experiments",
    "serve_cost": "Serving",
    "idle_cost": "Idle capacity",
    "fixed_cost": "Fixed costs",
    "service_cost": "Service costs",
}

COMPUTE_USES = tuple(USES)[:3]


class Ledger:
    """With a yearly `discount_rate`, each amount is a present value on the start date."""

    def __init__(self, project: Project, day: Value = NO_LIMIT, discount_rate: Value = 0.0) -> None:
        self.project, self.day = project, day
        self.basis = project.basis
        self.a, self.rates, self.contract = self.basis.a, self.basis.rates, self.basis.contract
        self._has_contract = not always(self.contract.gpus, 0)
        self.decay = step("Daily discount", np.log(1 + discount_rate) / DAYS_A_YEAR, Unit.SCIENTIFIC)

    def until(self, *ends: Value) -> Value:
        limits = ends if always(self.day, NO_LIMIT) else (self.day, *ends)
        days: Value = smallest(*limits) if limits[1:] else limits[0]
        return days

    def _days(self, *ends: Value) -> Value:
        """From the start to the first of these ends, with each day discounted."""
        return growing_sum(-self.decay, self.until(*ends))

    def _service(self, rise: Value, days: Value) -> Value:
        """Over the first days of service, the sum of a pace that is 1 at launch."""
        at_launch = 1.0 if always(self.decay, 0) else np.exp(-self.decay * self.project.training_end)
        return at_launch * growing_sum(rise - self.decay, days)

    def _contract_hours(self, *ends: Value) -> Value:
        """What training takes from the contract, until these ends."""
        if not self._has_contract:
            return 0.0
        hours: Value = (
            smallest(self.project.gpus, self.contract.gpus) * HOURS_A_DAY * self._days(self.contract.days, *ends)
        )
        return hours

    def _charge(self, hours: Value, contracted: Value, price: Value) -> Value:
        return (hours - contracted) * price + contracted * self.contract.hourly_cost

    # Hours.

    @lazy_step("Days of building", Unit.DAYS)
    def _build_days(self) -> Any:
        return self._days(self.project.training_end)

    @property
    def build_hours(self) -> Any:
        return self.project.gpus * HOURS_A_DAY * self._build_days

    @lazy_step("Building hours under contract", Unit.HOURS)
    def build_contracted(self) -> Any:
        return self._contract_hours(self.project.training_end)

    @lazy_step("Experiment hours under contract", Unit.HOURS)
    def experiments_contracted(self) -> Any:
        return self._contract_hours(self.project.experiments_end)

    @lazy_step("Days in service", Unit.DAYS)
    def days_in_service(self) -> Any:
        if always(self.day, NO_LIMIT):
            return self.basis.service_days
        return clipped(self.day - self.project.training_end, 0, self.basis.service_days)

    @lazy_step("Share of demand served", Unit.SHARE)
    def served(self) -> Any:
        return self._service(self.basis.rise, self.days_in_service) / self.basis.demand_days

    @property
    def serve_hours(self) -> Any:
        return self.project.serve_hours * self.served

    @lazy_step("Serving hours under contract", Unit.HOURS)
    def serve_contracted(self) -> Any:
        """The need, less its excess over the contract. The need crosses the contract's size at most once."""
        if not self._has_contract:
            return 0.0
        rise, room = self.basis.rise, step("Contract hours a day", self.contract.serving_gpus * HOURS_A_DAY, Unit.HOURS)
        need = step("Serving hours a day, at launch", self.project.serve_hours / self.basis.demand_days, Unit.HOURS)
        days = clipped(self.contract.days - self.project.training_end, 0, self.days_in_service)
        days = step("Days of service under contract", days, Unit.DAYS)
        crosses = (rise != 0) & (need * room > 0)
        turn = step("Day that need meets the contract", where(crosses, clipped(np.log(room / need) / rise, 0, days), 0))
        needed = step("Serving hours in those days", need * self._service(rise, days), Unit.HOURS)
        before = step("Excess until then", need * self._service(rise, turn) - room * self._service(0.0, turn))
        return needed - largest(0, before, needed - room * self._service(0.0, days) - before)

    @lazy_step("Contract hours", Unit.HOURS)
    def contract_hours(self) -> Any:
        return self.contract.gpus * HOURS_A_DAY * self._days(self.contract.days)

    @property
    def used_hours(self) -> Any:
        return self.build_contracted + self.serve_contracted

    @property
    def idle_hours(self) -> Any:
        return largest(self.contract_hours - self.used_hours, 0)

    @property
    def bought_hours(self) -> Any:
        return self.build_hours + self.serve_hours - self.used_hours

    # Costs. An hour of the contract is charged to its use, with its share of the up-front payment.

    @lazy_step("Experiments")
    def experiments_cost(self) -> Any:
        hours = self.project.gpus * HOURS_A_DAY * self._days(self.project.experiments_end)
        return self._charge(hours, self.experiments_contracted, self.rates.price)

    @lazy_step("Final run")
    def train_cost(self) -> Any:
        return self._charge(self.build_hours, self.build_contracted, self.rates.price) - self.experiments_cost

    @lazy_step("Serving")
    def serve_cost(self) -> Any:
        bought = self.project.api_bill * self.served
        return self._charge(self.serve_hours, self.serve_contracted, self.rates.serve_price) + bought

    @lazy_step("Idle capacity")
    def idle_cost(self) -> Any:
        return self.idle_hours * self.contract.hourly_cost

    @lazy_step("Fixed costs")
    def fixed_cost(self) -> Any:
        """Evenly until training ends, or at once if there is none."""
        end = self.project.training_end
        return self.a.fixed_costs * where(end > 0, self._build_days / end, self._begun)

    @lazy_step("Service costs")
    def service_cost(self) -> Any:
        return self.a.service_costs * months_in(self._service(0.0, self.days_in_service))

    @lazy_step("Total cost")
    def total_cost(self) -> Any:
        return sum(getattr(self, use) for use in USES)

    # Cash, which is reached without the costs of use, so that the two can be reconciled.

    @property
    def _begun(self) -> Any:
        return where(self.day > 0, 1.0, 0.0)

    @property
    def prepaid(self) -> Any:
        return self.contract.upfront * self._begun

    @property
    def amortised(self) -> Any:
        return self.contract_hours * self.contract.amortisation

    @lazy_step("Cash")
    def cash(self) -> Any:
        building = (self.build_hours - self.build_contracted) * self.rates.price
        serving = (
            self.serve_hours - self.serve_contracted
        ) * self.rates.serve_price + self.project.api_bill * self.served
        contract = self.contract_hours * self.contract.price + self.prepaid
        return building + serving + contract + self.fixed_cost + self.service_cost

    @property
    def revenue(self) -> Any:
        return self.basis.revenue * self.served

    def paid(self, use: str) -> Any:
        """The cash for one of COMPUTE_USES. The up-front payment is left out, as cash of its own."""
        hours = {
            "train_cost": self.build_contracted - self.experiments_contracted,
            "experiments_cost": self.experiments_contracted,
            "serve_cost": self.serve_contracted,
        }
        return getattr(self, use) - hours[use] * self.contract.amortisation
