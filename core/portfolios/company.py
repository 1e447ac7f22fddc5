"""What the requests share: the cap, the calendar and the signed contracts."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.calendar import PART, Calendar, timeline_of
from chinchilla_xl.core.finance.contracts import Terms
from chinchilla_xl.core.finance.drivers import signed
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS, Assumptions
from chinchilla_xl.core.inputs.tables import Contract
from chinchilla_xl.core.portfolios.across import whole
from chinchilla_xl.core.portfolios.requests import Requests, dated
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.columns import column_least
from chinchilla_xl.core.tracing.formula import Formula, Value, negated, terms_of, where
from chinchilla_xl.core.tracing.periods import FIRST_MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# Any chip may be under contract here, since a request may come to use it.
_CONTRACT_RULES = {f"contract_{field}" for field in CONTRACT_FIELDS} - {"contract_gpu"}


class ChipPool(NamedTuple):
    """The contracts on one chip. Each contract has a pool, which is empty unless it is the first on its chip."""

    # The chip's name, or "none" if the pool is empty.
    chip: Any
    # Those of every contract, where `can_train` is 1 for the pool's own.
    terms: tuple[Terms, ...]
    # Of an hour, over all their hours from the start. It is 0 if there are none.
    mean_cost: Value


class Company(NamedTuple):
    # The portfolio's own inputs. Its `start_date` is the first day of its calendar, and its `cap` what can be split.
    a: Assumptions
    # With a case for each period.
    calendar: Calendar
    contracts: tuple[Contract, ...]
    terms: tuple[Terms, ...]
    pools: tuple[ChipPool, ...]

    def pool_of(self, chip: Any) -> Any:
        """The number of the pool for the chip of this name, counting from 1, or 0."""
        return sum(where(chip == each.chip, number, 0.0) for number, each in enumerate(self.pools, 1))


def company_inputs(common: Mapping[str, Any], requests: Requests) -> Assumptions:
    """Its calendar begins with the first request. Contracts are owed from the start date, if that is earlier."""
    with section("Each request's start", requests.in_use):
        starts = step("Start", where(requests.in_use, requests.a.start_date, np.nan), Unit.DATE)
    with section("The company"):
        given = dated(common)
        first = step("The first request starts", column_least(whole(starts)), Unit.DATE)
        is_signed = reduce(operator.or_, (np.isfinite(each.gpus) for each in given.contracts), np.False_)
        origin = step("The calendar starts", where(is_signed, smallest(first, given.start_date), first), Unit.DATE)
    return dated({**common, "start_date": origin})


def contract_rules(a: Assumptions) -> list[Rule]:
    with section("The contracts, with their defaults"):
        return [rule for rule in input_rules(a) if rule.name in _CONTRACT_RULES]


def _pool(number: int, contracts: tuple[Contract, ...], terms: tuple[Terms, ...]) -> ChipPool:
    name, label = contracts[number - 1].gpu.name, f"Pool {number}"
    alike = [(each.gpu.name == name) & (own.gpus > 0) for each, own in zip(contracts, terms, strict=True)]
    is_first = alike[number - 1] & negated(reduce(operator.or_, alike[: number - 1], np.False_))
    chip = step(f"{label}: its chip", where(is_first, name, "none"), Unit.NONE)
    flags = [
        step(f"{label} has contract {place}", where(each.gpu.name == chip, 1.0, 0.0), Unit.FLAG)
        for place, each in enumerate(contracts, 1)
    ]
    own = tuple(each._replace(can_train=flag, can_serve=flag) for each, flag in zip(terms, flags, strict=True))
    days = [each.can_train * each.gpus * (each.end - largest(each.start, 0)) for each in own]
    all_days = step(f"{label}: GPU-days", sum(days), Unit.COUNT)
    cost = sum(part * each.hourly_cost for part, each in zip(days, own, strict=True))
    return ChipPool(
        chip, own, step(f"{label}: mean cost of an hour", where(all_days > 0, cost / all_days, 0.0), Unit.PRICE)
    )


def company_of(a: Assumptions) -> Company:
    with section("The calendar"):
        numbers: Any = np.append(FIRST_MONTHS, PART)
        if isinstance(a.start_date, Formula):
            numbers = step("The period's first month, from 0", Formula(terms_of(numbers)), Unit.COUNT)
        calendar = timeline_of(a).laid_out(numbers)
    with section("The contracts, pooled by chip"):
        contracts = a.contracts
        terms = signed(a, contracts)
        pools = tuple(_pool(number, contracts, terms) for number in range(1, len(contracts) + 1))
    return Company(a, calendar, contracts, terms, pools)
