"""The requests' hours against the contracts, by period and chip, and so what the company spends.

As in a plan, a use can take only the committed hours of its own days. If the uses on a chip together could take
more than there are, each gets the same share, and the rest is bought on demand.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.calendar import INSTANT, Calendar, overlap
from chinchilla_xl.core.finance.contracts import Pool, supply
from chinchilla_xl.core.finance.drivers import Drivers
from chinchilla_xl.core.portfolios.across import for_each, in_all
from chinchilla_xl.core.portfolios.company import Company
from chinchilla_xl.core.portfolios.journal import COMPANY_LINES, DIFFERENCE, IDLE
from chinchilla_xl.core.portfolios.prices import Source
from chinchilla_xl.core.portfolios.requests import Requests
from chinchilla_xl.core.portfolios.spending import Use
from chinchilla_xl.core.tracing.cases import case, largest, smallest, stack
from chinchilla_xl.core.tracing.formula import choose, where
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_LAST_WHOLE_PERIOD = PERIODS - 2


class Spend(NamedTuple):
    """The company's. Each figure has a case for each period, or is their total."""

    # The contracts, less any idle hours that other teams pay for; the hours bought on top; and all that is no GPU's.
    contract_cost: Any
    on_demand_cost: Any
    other_costs: Any
    total_cost: Any
    # The same total again: what the requests are charged, the idle hours, and what used hours cost beyond charges.
    charges: Any
    idle_cost: Any
    price_difference: Any
    cash: Any
    # Those that the requests use, that the contracts supply, that are bought on top, and that are left over.
    hours: Any
    committed_hours: Any
    bought_hours: Any
    idle_hours: Any

    @property
    def unrecovered(self) -> Any:
        return self.idle_cost + self.price_difference


SPEND_LABELS = Spend(
    "Contracts",
    "On-demand hours",
    "API, staff and other costs",
    "The company's cost",
    "Charged to the teams",
    COMPANY_LINES[IDLE],
    COMPANY_LINES[DIFFERENCE],
    "Cash",
    "GPU-hours needed",
    "Committed hours",
    "On-demand hours bought",
    "Committed hours idle",
)


class Draw(NamedTuple):
    """What the requests could take of the contracts on one chip. Each figure has a case for each period."""

    pool: Pool
    hours: Any
    # What those hours would cost on demand.
    worth: Any

    def met(self) -> tuple[Any, Any]:
        """The hours that the contracts cover, and what is therefore not bought on demand."""
        supplied = self.pool.daily_hours * largest(self.pool.end - self.pool.start, 0)
        taken = as_row("Hours that it covers", smallest(self.hours, supplied), Unit.HOURS)
        return taken, as_row("Not bought on demand", where(self.hours > 0, self.worth * taken / self.hours, 0.0))


class Work(NamedTuple):
    """Building or serving. Each figure has a value for each request."""

    source: Source
    # For each period, the hours that its pool could cover.
    coverable: list[Any]
    # 1, or -1 if they are hours that will not be used after all.
    sign: Any = 1.0


def as_row(label: str, figure: Any, unit: Unit = Unit.MONEY) -> Any:
    """With no contract, a plain 0 stands for every period's."""
    return np.full(PERIODS, figure) if isinstance(figure, float) else step(label, figure, unit)


def _over_requests(label: str, works: Sequence[list[Any]], weights: Sequence[Any], unit: Unit) -> Any:
    """For each period, every kind of work together, each times its weight for each request."""
    return as_row(label, stack(*(sum(map(in_all, period, weights)) for period in zip(*works, strict=True))), unit)


def coverable(
    source: Source, span: tuple[Any, Any], daily_hours: Iterable[Any], pools: Sequence[Pool], calendar: Calendar
) -> list[Any]:
    """For each period, the hours that a request's pool could cover on its own days. `span` is in the company's."""
    number = source.pool + 1
    opens = choose(number, 0.0, *(case(each.start, 0) for each in pools))
    closes = choose(number, 0.0, *(case(each.end, _LAST_WHOLE_PERIOD) for each in pools))
    first = step("From day", largest(span[0], opens), Unit.DAYS)
    last = step("Until day", smallest(span[1], closes), Unit.DAYS)
    found = []
    for place, hours in enumerate(daily_hours):
        supplied = choose(number, 0.0, *(case(each.daily_hours, place) for each in pools))
        within = overlap(case(calendar.start, place), case(calendar.end, place), first, last)
        found.append(step(f"Period {place + 1}", within * smallest(hours, supplied), Unit.HOURS))
    return found


def draws_on(pools: Sequence[Pool], works: Sequence[Work], in_use: Any) -> list[Draw]:
    found, hours = [], [each.coverable for each in works]
    for number, pool in enumerate(pools, 1):
        with section(f"Who draws on pool {number}", in_use):
            flags = [
                for_each("It does", where(each.source.pool == number, each.sign, 0.0), Unit.COUNT, in_use)
                for each in works
            ]
            prices = [
                step("Its price on demand", flag * each.source.on_demand, Unit.PRICE)
                for flag, each in zip(flags, works, strict=True)
            ]
        with section(f"Pool {number}, by period"):
            wanted = _over_requests("Hours that it could cover", hours, flags, Unit.HOURS)
            found.append(Draw(pool, wanted, _over_requests("Their cost on demand", hours, prices, Unit.MONEY)))
    return found


def planned_draws(
    uses: list[Use], d: Drivers, sources: tuple[Source, Source], company: Company, requests: Requests
) -> list[Draw]:
    with section("The contracts on each chip, by period"):
        pools = [supply(each.terms, company.calendar).training for each in company.pools]
    spans = {"building": (0.0, d.training_end), "serving": (d.hosted_from, d.demand_until)}
    works, delay = [], requests.a.start_date - company.a.start_date
    for side, (work, (first, last)) in enumerate(spans.items()):
        with section(f"Hours of {work} that the contracts could cover", requests.in_use):
            daily = (hours / largest(days, INSTANT) for days, hours in (use.work[side] for use in uses))
            hours = coverable(sources[side], (first + delay, last + delay), daily, pools, company.calendar)
        works.append(Work(sources[side], hours))
    return draws_on(pools, works, requests.in_use)


def pooled(
    uses: list[Use], drivers: Drivers, sources: tuple[Source, Source], company: Company, draws: list[Draw]
) -> Spend:
    hours_of = [[use.work[side][1] for use in uses] for side in range(len(sources))]
    with section("The contracts, by period"):
        contracts = supply(company.terms, company.calendar)
    covered = covered_cost = not_bought = 0.0
    for number, draw in enumerate(draws, 1):
        with section(f"What pool {number} covers"):
            taken, saved = draw.met()
        covered, covered_cost = covered + taken, covered_cost + taken * draw.pool.hourly_cost
        not_bought = not_bought + saved

    with section("The company, by period"):
        labels = SPEND_LABELS
        charges = as_row(labels.charges, stack(*(in_all(use.charge) for use in uses)))
        hours = _over_requests(labels.hours, hours_of, (None, None), Unit.HOURS)
        for_hours = _over_requests("Charged for GPU-hours", hours_of, (drivers.price, drivers.serve_price), Unit.MONEY)
        on_demand = _over_requests("Every hour on demand", hours_of, [each.on_demand for each in sources], Unit.MONEY)
        covered, covered_cost = as_row("Committed hours used", covered, Unit.HOURS), as_row("Their cost", covered_cost)
        idle = as_row(labels.idle_cost, (contracts.cost - covered_cost) * (1 - company.a.idle_reused))
        parts = (
            as_row(labels.contract_cost, covered_cost + idle),
            as_row(labels.on_demand_cost, on_demand - not_bought),
            as_row(labels.other_costs, charges - for_hours),
        )
        total = as_row(labels.total_cost, sum(parts))
        return Spend(
            *parts,
            total,
            charges,
            idle,
            as_row(labels.price_difference, covered_cost + parts[1] - for_hours),
            as_row(labels.cash, total - contracts.amortised + contracts.prepaid),
            hours,
            as_row(labels.committed_hours, contracts.hours, Unit.HOURS),
            as_row(labels.bought_hours, hours - covered, Unit.HOURS),
            as_row(labels.idle_hours, contracts.hours - covered, Unit.HOURS),
        )
