"""What signed contracts supply and cost in each period. What was paid or used before the start is outside the plan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.finance.calendar import FOREVER, Calendar, overlap
from chinchilla_xl.core.inputs.definition import YES
from chinchilla_xl.core.inputs.tables import Contract
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Value, always, otherwise, where
from chinchilla_xl.core.tracing.periods import once_if_same, plus, times
from chinchilla_xl.core.tracing.steps import detail, routine, step
from chinchilla_xl.core.tracing.units import Unit

# The fields of Supply that set cash apart from cost.
PAYMENTS = {
    "amortised": "Amortisation and depreciation",
    "prepaid": "Up-front payments and capex",
    "depreciation": "Depreciation",
    "capex": "Capex",
}


class Terms(NamedTuple):
    """One contract, in days from the start. All are zero if there is none."""

    gpus: Value
    start: Value
    end: Value
    # For one GPU for one hour: all of its cost, and the part of that which was paid up front.
    hourly_cost: Value
    amortisation: Value
    upfront: Value
    paid: Value
    # Each is 1 or 0.
    is_owned: Value
    can_train: Value
    can_serve: Value


class Pool(NamedTuple):
    """The contracts on one chip, by period."""

    # The part of the period from the first contract's start to the last one's end, in days from the plan's start.
    start: Any = 0.0
    end: Any = 0.0
    # Means over that part.
    daily_hours: Any = 0.0
    hourly_cost: Any = 0.0


class Supply(NamedTuple):
    """All the contracts, by period."""

    training: Pool = Pool()
    serving: Pool = Pool()
    hours: Any = 0.0
    cost: Any = 0.0
    # The part of that cost which was paid up front, and the up-front payments that are made.
    amortised: Any = 0.0
    prepaid: Any = 0.0
    # Of those two, the parts for GPUs that are owned.
    depreciation: Any = 0.0
    capex: Any = 0.0


@routine
def terms_of(contract: Contract, name: str, start_date: Value, gpu: Chip, serve_gpu: Chip) -> Terms:
    def term(label: str, figure: Any, unit: Unit) -> Value:
        return step(f"{name}: {label}", figure, unit)

    gpus = term("GPUs", otherwise(contract.gpus, 0.0), Unit.GPUS)
    start = term("days until it starts", contract.start - start_date, Unit.COUNT)
    end = term("days until it is over", where(gpus > 0, contract.end + 1 - start_date, 0.0), Unit.COUNT)
    spread = where(gpus > 0, contract.upfront / (gpus * HOURS_A_DAY * (end - start)), 0.0)
    amortisation = term("up-front payment for each hour", spread, Unit.PRICE)
    return Terms(
        gpus,
        start,
        end,
        term("cost of an hour", otherwise(contract.price, 0.0) + amortisation, Unit.PRICE),
        amortisation,
        contract.upfront,
        term("days until it is paid", contract.paid - start_date, Unit.COUNT),
        term("is owned", where(contract.owned == YES, 1.0, 0.0), Unit.FLAG),
        term("can train", where(contract.gpu.name == gpu.name, 1.0, 0.0), Unit.FLAG),
        term("can serve", where(contract.gpu.name == serve_gpu.name, 1.0, 0.0), Unit.FLAG),
    )


def paid_in(contract: Terms, calendar: Calendar) -> Any:
    """Its up-front payment, in the period that holds it."""
    return where((calendar.start <= contract.paid) & (contract.paid < calendar.end), contract.upfront, 0.0)


@routine
def supply(contracts: Sequence[Terms], calendar: Calendar) -> Supply:
    if not contracts:
        return Supply()
    start, end = calendar.start, calendar.end
    hours, payments = [], []
    for number, each in enumerate(contracts, 1):
        in_force = overlap(start, end, each.start, each.end)
        hours.append(step(f"Contract {number}: hours", in_force * (each.gpus * HOURS_A_DAY), Unit.HOURS))
        payments.append(detail(f"Contract {number}: up-front payment", paid_in(each, calendar), Unit.MONEY))

    def added(rows: list[Any], *fields: str) -> Any:
        """Each contract's row, times these of its terms."""
        factors = (math.prod((getattr(each, field) for field in fields), start=1.0) for each in contracts)
        return plus(*map(times, rows, factors))

    def pool(use: str, flag: str) -> Pool:
        is_on_chip = [each.gpus * getattr(each, flag) > 0 for each in contracts]
        terms = list(zip(is_on_chip, contracts, strict=True))
        first = smallest(FOREVER, *(where(counts, each.start, FOREVER) for counts, each in terms))
        last = largest(0.0, *(where(counts, each.end, 0.0) for counts, each in terms))
        first = step(f"Days until the {use} chip's contracts start", once_if_same(first), Unit.COUNT)
        last = step(f"Days until the {use} chip's contracts are over", once_if_same(last), Unit.COUNT)
        opens = step(f"Its {use} contracts run from day", largest(start, first), Unit.COUNT)
        closes = step(f"Its {use} contracts run until day", smallest(end, last), Unit.COUNT)
        if len(contracts) == 1:
            # It is its own mean, in every period.
            return Pool(opens, closes, contracts[0].gpus * HOURS_A_DAY, contracts[0].hourly_cost)
        on_chip = detail(f"Committed hours on the {use} chip", added(hours, flag), Unit.HOURS)
        mean = where(on_chip > 0, np.divide(added(hours, flag, "hourly_cost"), on_chip), 0.0)
        return Pool(
            opens,
            closes,
            step(f"Committed {use} hours a day", on_chip / largest(closes - opens, 1), Unit.DAILY_HOURS),
            step(f"Mean cost of a committed {use} hour", mean, Unit.PRICE),
        )

    training = pool("training", "can_train")
    is_one_pool = all(always(each.can_train - each.can_serve, 0) for each in contracts)
    return Supply(
        training,
        training if is_one_pool else pool("serving", "can_serve"),
        detail("Committed hours", added(hours), Unit.HOURS),
        step("Cost of the contracts", added(hours, "hourly_cost"), Unit.MONEY),
        step(PAYMENTS["amortised"], added(hours, "amortisation"), Unit.MONEY),
        step(PAYMENTS["prepaid"], added(payments), Unit.MONEY),
        detail(PAYMENTS["depreciation"], added(hours, "amortisation", "is_owned"), Unit.MONEY),
        detail(PAYMENTS["capex"], added(payments, "is_owned"), Unit.MONEY),
    )
