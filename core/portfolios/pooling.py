"""The requests' hours against the contracts, by period and chip, and so what the company spends.

As in a plan, a use can take only the committed hours of its own days. If the uses on a chip together could take
more than there are, each gets the same share, and the rest is bought on demand.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.finance.calendar import INSTANT, overlap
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


def _coverable(
    uses: list[Use], d: Drivers, sources: tuple[Source, Source], pools: list[Pool], company: Company, requests: Requests
) -> list[list[Any]]:
    """For each period, the hours of building and of serving that their pool could cover, on their own days."""
    spans = {"building": (0.0, d.training_end), "serving": (d.hosted_from, d.demand_until)}
    found: list[list[Any]] = [[] for _ in uses]
    for side, (work, (first, last)) in enumerate(spans.items()):
        number, delay = sources[side].pool + 1, requests.a.start_date - company.a.start_date
        with section(f"Hours of {work} that the contracts could cover", requests.in_use):
            opens = choose(number, 0.0, *(case(each.start, 0) for each in pools))
            closes = choose(number, 0.0, *(case(each.end, _LAST_WHOLE_PERIOD) for each in pools))
            first = step("From day", largest(first + delay, opens), Unit.DAYS)
            last = step("Until day", smallest(last + delay, closes), Unit.DAYS)
            for place, use in enumerate(uses):
                days, hours = use.work[side]
                supplied = choose(number, 0.0, *(case(each.daily_hours, place) for each in pools))
                within = overlap(case(company.calendar.start, place), case(company.calendar.end, place), first, last)
                covered = within * smallest(hours / largest(days, INSTANT), supplied)
                found[place].append(step(f"Period {place + 1}", covered, Unit.HOURS))
    return found


def pooled(
    uses: list[Use], drivers: Drivers, sources: tuple[Source, Source], company: Company, requests: Requests
) -> Spend:
    in_use = requests.in_use
    calendar, hours_of = company.calendar, [[hours for _, hours in use.work] for use in uses]

    def row(label: str, figure: Any, unit: Unit = Unit.MONEY) -> Any:
        """With no contract, a plain 0 stands for every period's."""
        return np.full(len(uses), figure) if isinstance(figure, float) else step(label, figure, unit)

    def over_requests(label: str, periods: list[list[Any]], weights: Any, unit: Unit) -> Any:
        """Building and serving together, each times its weight for each request."""
        return row(label, stack(*(sum(map(in_all, both, weights)) for both in periods)), unit)

    with section("The contracts, by period"):
        contracts = supply(company.terms, calendar)
        pools = [supply(each.terms, calendar).training for each in company.pools]
    coverable = _coverable(uses, drivers, sources, pools, company, requests)
    covered = covered_cost = not_bought = 0.0
    for number, pool in enumerate(pools, 1):
        with section(f"Who draws on pool {number}", in_use):
            draws = [for_each("It does", where(each.pool == number, 1.0, 0.0), Unit.FLAG, in_use) for each in sources]
            prices = [
                step("Its price on demand", flag * each.on_demand, Unit.PRICE)
                for flag, each in zip(draws, sources, strict=True)
            ]
        with section(f"Pool {number}, by period"):
            wanted = over_requests("Hours that it could cover", coverable, draws, Unit.HOURS)
            worth = over_requests("Their cost on demand", coverable, prices, Unit.MONEY)
            taken = row(
                "Hours that it covers",
                smallest(wanted, pool.daily_hours * largest(pool.end - pool.start, 0)),
                Unit.HOURS,
            )
            covered, covered_cost = covered + taken, covered_cost + taken * pool.hourly_cost
            not_bought = not_bought + row("Not bought on demand", where(wanted > 0, worth * taken / wanted, 0.0))

    with section("The company, by period"):
        labels = SPEND_LABELS
        charges = row(labels.charges, stack(*(in_all(use.charge) for use in uses)))
        hours = over_requests(labels.hours, hours_of, (None, None), Unit.HOURS)
        for_hours = over_requests("Charged for GPU-hours", hours_of, (drivers.price, drivers.serve_price), Unit.MONEY)
        on_demand = over_requests("Every hour on demand", hours_of, [each.on_demand for each in sources], Unit.MONEY)
        covered, covered_cost = row("Committed hours used", covered, Unit.HOURS), row("Their cost", covered_cost)
        idle = row(labels.idle_cost, (contracts.cost - covered_cost) * (1 - company.a.idle_reused))
        parts = (
            row(labels.contract_cost, covered_cost + idle),
            row(labels.on_demand_cost, on_demand - not_bought),
            row(labels.other_costs, charges - for_hours),
        )
        total = row(labels.total_cost, sum(parts))
        return Spend(
            *parts,
            total,
            charges,
            idle,
            row(labels.price_difference, covered_cost + parts[1] - for_hours),
            row(labels.cash, total - contracts.amortised + contracts.prepaid),
            hours,
            row(labels.committed_hours, contracts.hours, Unit.HOURS),
            row(labels.bought_hours, hours - covered, Unit.HOURS),
            row(labels.idle_hours, contracts.hours - covered, Unit.HOURS),
        )
