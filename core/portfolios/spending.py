"""What each request spends and uses in each period, by the monthly model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.calendar import Calendar
from chinchilla_xl.core.finance.drivers import Demand, Drivers
from chinchilla_xl.core.finance.monthly import monthly
from chinchilla_xl.core.inputs.assumptions import TRAIN
from chinchilla_xl.core.portfolios.across import for_each
from chinchilla_xl.core.portfolios.amounts import in_months, planned_between, stretches
from chinchilla_xl.core.portfolios.approval import AMOUNTS, DRIVERS, TERMS, Frozen, is_as_approved
from chinchilla_xl.core.portfolios.company import Company
from chinchilla_xl.core.portfolios.costing import added_up_to
from chinchilla_xl.core.portfolios.designs import Bought
from chinchilla_xl.core.portfolios.inputs import MODEL_KIND
from chinchilla_xl.core.portfolios.prices import Source
from chinchilla_xl.core.portfolios.requests import Requests
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, largest, to_cents
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, months_later
from chinchilla_xl.core.tracing.formula import Constant, otherwise, where
from chinchilla_xl.core.tracing.periods import PERIODS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

AMOUNT_MONTHS = Constant(12, "amount_months", "With no budget period, money with no model lasts this many months")


class Funded(NamedTuple):
    """Each request as far as its approval pays for it. Each figure has a value for each request."""

    # Each of TERMS.
    terms: dict[str, Any]
    # The `stretches` of a plain amount, which its terms leave out.
    plain: list[tuple[Any, Any, Any]]
    # Of its design's cost and hours. It is under 1 only if a fixed design does not fit.
    share: Any
    # What it is charged: over its whole life, in the budget period, and after that.
    charge: Any
    budget_charge: Any
    later_charge: Any
    # Over its whole life, and in the budget period.
    hours: Any
    budget_hours: Any


class Use(NamedTuple):
    """One period. Each figure has a value for each request."""

    # Its cost, at its own prices.
    charge: Any
    # The days and the GPU-hours of building, and then those of serving.
    work: tuple[tuple[Any, Any], tuple[Any, Any]]


def drivers_of(terms: Mapping[str, Any]) -> Drivers:
    demand = Demand(0.0, terms["rise"], terms["paced_days"], terms["api_bill"], 0.0)
    return Drivers(begins=0.0, launch=0.0, idle_reused=0.0, demand=demand, **{name: terms[name] for name in DRIVERS})


def _terms(requests: Requests, found: Bought, share: Any, sources: tuple[Source, Source]) -> dict[str, Any]:
    a, d = requests.a, found.solution.project.drivers
    days = otherwise(a.budget_end + 1, months_later(a.start_date, AMOUNT_MONTHS)) - a.start_date
    plain = {"start_date": a.start_date, "fixed_end": days, "paced_days": 1.0}
    prices = list(zip(sources, (d.price, d.serve_price), strict=True))
    figures = {
        "start_date": a.start_date,
        **{name: getattr(d, name) * (share if name in AMOUNTS else 1) for name in DRIVERS},
        "rise": d.demand.rise,
        "paced_days": d.demand.paced_days,
        "api_bill": d.demand.api_bill * share,
        "run_tokens": otherwise(found.solution.result.tokens, 0.0),
        "premium": largest(*(where(price > 0, each.most / price - 1, 0.0) for each, price in prices), 0),
        "discount": largest(*(where(price > 0, 1 - each.least / price, 0.0) for each, price in prices), 0),
    }
    return {
        name: step(label, where(found.has_model, figures[name], plain.get(name, 0.0)), unit)
        for name, (label, unit) in TERMS.items()
    }


def funded(requests: Requests, approved: Any, found: Bought, frozen: Frozen, sources: tuple[Source, Source]) -> Funded:
    """A model of our own that does not fit spends its approval at the pace of its plan. Other bills follow demand.

    Once it is approved, only more money moves that share, so a dearer plan or a cut shows as an overspend.
    """
    project, result, has_model = found.solution.project, found.solution.result, found.has_model
    with section("Its hours in the budget period", has_model):
        budget_hours = added_up_to(project, ("bought_hours",), project.basis.timeline.budget_days)["bought_hours"]
    with section("Each request, as far as it is funded", requests.in_use):
        can_stop = (requests.kind == MODEL_KIND) & (requests.a.approach == TRAIN)
        share = where(can_stop & (result.budget_cash > approved + HALF_CENT), approved / result.budget_cash, 1.0)
        before = where(otherwise(frozen["approved"], 0.0) > 0, otherwise(frozen["share"], share), share)
        share = where(is_as_approved(approved, frozen), before, largest(share, before))
        share = step("Share of its design that is funded", where(has_model, share, 1.0), Unit.SHARE)

        def its(label: str, figure: Any, plain: Any, unit: Unit) -> Any:
            return step(label, where(has_model, figure * share, plain), unit)

        charge = its("Its charges", result.total_cost, approved, Unit.MONEY)
        budget_charge = its("Its charges in the budget period", result.budget_cash, approved, Unit.MONEY)
        terms = _terms(requests, found, share, sources)
        return Funded(
            terms,
            stretches(step("Its plain amount", where(has_model, 0.0, approved), Unit.MONEY), terms, frozen),
            share,
            charge,
            budget_charge,
            step("Its later charges", to_cents(charge - budget_charge), Unit.MONEY),
            its("Its GPU-hours", result.bought_hours, 0.0, Unit.HOURS),
            its("Its GPU-hours in the budget period", budget_hours, 0.0, Unit.HOURS),
        )


def uses(requests: Requests, paid_for: Funded, company: Company) -> list[Use]:
    calendar, drivers, found = company.calendar, drivers_of(paid_for.terms), []
    with section("The periods, in months"):
        opens, closes = (in_months(company.a.start_date + day) for day in (calendar.start, calendar.end))
    with section("Each request in time", requests.in_use):
        delay = for_each(
            "Days until it starts", requests.a.start_date - company.a.start_date, Unit.COUNT, requests.in_use
        )
    for place in range(PERIODS):
        title = f"Period {place + 1}" if place < PERIODS - 1 else "The budget's last month, through its last day"
        with section(title, requests.in_use):
            start, end = (case(day, place) - delay for day in (calendar.start, calendar.end))
            months = monthly(drivers, Calendar(None, None, None, start, end, None), ())
            days = months.days
            building = step("Days of building", days.experiments + days.run + days.post_training, Unit.DAYS)
            hours = step("Building hours", building * drivers.gpus * HOURS_A_DAY, Unit.HOURS)
            plain = planned_between(paid_for.plain, case(opens, place), case(closes, place))
            charge = step("Its charge", months.figures["cash"] + plain, Unit.MONEY)
            found.append(Use(charge, ((building, hours), (days.in_service, months.serve_hours))))
    return found
