"""What a reader of a portfolio should know. A breach is a problem, and turns the status line red."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from chinchilla_xl.core.decision.comparison import ROUNDING
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.plans.alerts import MUCH_IDLE
from chinchilla_xl.core.portfolios.across import flagged, one_by_one, whole
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.calendar import Times
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.portfolios.wording import APPROACH_WORDS
from chinchilla_xl.core.tracing.cases import to_cents
from chinchilla_xl.core.tracing.columns import Flagged, column_most
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Constant, Value, choose, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_LITTLE_SPARE = Constant(0.05, "little_spare", "Alert when a fixed design leaves more than this share of its approval")
_MOST_NAMED, _MOST_MONTHS_NAMED = 4, 12


def _money(amount: Value) -> Figure:
    """A search ends a hair under its limit, which must not show as a lower figure."""
    return Figure(to_cents(amount), Unit.MONEY)


def is_over(gpus: Any, cluster: Value) -> Any:
    return gpus > otherwise(cluster, NO_LIMIT) + 1e-6


def _is_past(amount: Value, limit: Value) -> Any:
    """Rounding error is no overspend."""
    return amount > limit * (1 + ROUNDING) + WHOLE_UNIT


def _naming(each: Alert, names: Any, in_use: Any) -> Alert:
    """An alert about some rows, in the words of the first. A problem of money takes those of the largest."""
    raised, listed = where(in_use, each.raised, False), one_by_one(names)
    lead = others = flagged(each.topic, raised)
    if by_size := each.is_breach and [unit for _, unit in each.figures] == [Unit.MONEY]:
        amount = step(f"{each.topic}: its amount", where(raised, each.figures[0].value, 0.0), Unit.MONEY)
        most = step("The largest", column_most(whole(amount)), Unit.MONEY)
        lead = flagged(f"{each.topic}: it is the largest", raised & (amount == most))
        name = step("Its name", lead.pick(listed), Unit.NONE)
        others = flagged(f"{each.topic}: it is another", raised & (names != name))
    skipped = 0 if by_size else 1
    also = " Likewise, by less: " if by_size else " Likewise, with other figures: " if each.figures else " Likewise: "
    more = join(also, others.listed(listed, _MOST_NAMED - 1 + skipped, first=1 + skipped), ".")
    figures = (
        Figure(lead.pick(listed), Unit.TEXT),
        *(Figure(lead.pick(one_by_one(value)), unit) for value, unit in each.figures),
        Figure(where(others.count > skipped, more, ""), Unit.TEXT),
    )
    return Alert(each.topic, lead.count > 0, f"{{}}: {each.template}{{}}", figures, each.is_breach)


def about_requests(alerts: Iterable[Alert], names: Any, in_use: Any) -> list[Alert]:
    """Each of `alerts` has a value for each request."""
    with section("Who each alert is about"):
        return [_naming(each, names, in_use) for each in alerts]


def _of_company(times: Times, a: Assumptions, cluster: Value, cash: Value) -> list[Alert]:
    months = Flagged("Months that are over", is_over(times.gpus("hours"), cluster))
    return [
        alert(
            "Over the cap",
            _is_past(cash, a.budget),
            "The company's forecast for the budget period is {} in cash, which is {} over the cap.",
            *map(_money, (cash, cash - a.budget)),
            is_breach=True,
        ),
        alert(
            "Too few GPUs",
            months.count > 0,
            "The projects need more than the company's {} GPUs in {}.",
            Figure(cluster, Unit.GPUS),
            Figure(months.listed(times.months.label, _MOST_MONTHS_NAMED), Unit.TEXT),
            is_breach=True,
        ),
        alert(
            "Contingency in use",
            _is_past(cash, a.cap) & negated(_is_past(cash, a.budget)),
            "The company's forecast uses {} of its contingency.",
            _money(cash - a.cap),
        ),
        alert(
            "Idle contracts",
            times.life.idle_hours > MUCH_IDLE * times.life.committed_hours + 1,
            "Over their whole term, the contracts have {} idle GPU-hours, which cost {}.",
            Figure(times.life.idle_hours, Unit.HOURS),
            _money(times.life.idle_cost),
        ),
    ]


def _of_requests(found: Split, cluster: Value) -> list[Alert]:
    requests, bought, approved = found.requests, found.bought, found.each.approved
    drivers = bought.solution.project.drivers
    spare = where(bought.has_model & requests.is_fixed, approved - found.asks.wanted, 0.0)
    spare = step("Approved, and not needed", where(spare > approved * _LITTLE_SPARE, spare, 0.0), Unit.MONEY)
    gpus = where(bought.has_model, where(drivers.training_end > 0, drivers.gpus, 0.0), 0.0)
    gpus = step("GPUs that it trains on", gpus, Unit.GPUS)
    cheapest = step("Its cheapest approach", choose(otherwise(found.asks.cheapest, 1.0), *APPROACH_WORDS), Unit.NONE)
    return [
        alert(
            "Design does not fit",
            found.effect.shortfall > 0,
            "It needs {} more than is approved, and its cost cannot be cut to fit.",
            Figure(found.effect.shortfall, Unit.MONEY),
            is_breach=True,
        ),
        alert(
            "No model",
            (requests.kind != AMOUNT) & bought.is_funded & negated(bought.has_model),
            "What is approved is too little for any model, after its fixed costs and serving.",
            is_breach=True,
        ),
        alert(
            "Cheaper approach",
            found.asks.saving > 0,
            "{} would cost {} less, at present value. Quality is not compared.",
            Figure(cheapest, Unit.TEXT),
            Figure(found.asks.saving, Unit.MONEY),
        ),
        alert(
            "Large cluster",
            is_over(gpus, cluster),
            "It trains on {} GPUs, which is more than the company has.",
            Figure(gpus, Unit.GPUS),
        ),
        alert("Spare money", spare > 0, "It is approved {} more than its design costs.", Figure(spare, Unit.MONEY)),
        alert("Not funded", negated(bought.is_funded), "It gets nothing."),
    ]


def portfolio_alerts(found: Split, names: Any, cluster: Value, cash: Value) -> list[Alert]:
    """`cash` is the forecast for the budget period."""
    in_use = found.requests.in_use
    with section("The company's alerts"):
        of_company = _of_company(found.times, found.company.a, cluster, cash)
    with section("Each request's alerts", in_use):
        of_requests = _of_requests(found, cluster)
    return [*of_company, *about_requests([*of_requests, *found.bought.alerts], names, in_use)]
