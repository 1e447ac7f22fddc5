"""A project's headline figures."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.serving import efficiency, replica, token_seconds
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import COST_OF_REVENUE, LINES, lines_in
from chinchilla_xl.core.finance.monthly import Months
from chinchilla_xl.core.finance.rates import Quality, Rates
from chinchilla_xl.core.finance.totals import over_months, total_of
from chinchilla_xl.core.inputs.assumptions import TRAIN, Assumptions
from chinchilla_xl.core.inputs.defaults import MILLION
from chinchilla_xl.core.model.scaling import Design, training_flops
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import LAST_DATE, SECONDS_AN_HOUR
from chinchilla_xl.core.tracing.formula import Value, always, where
from chinchilla_xl.core.tracing.periods import added_up, peak, running_total
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

_ADDED_UP = (*LINES, "total_cost", "revenue", "idle_hours", "used_hours", "budget_cash", "present_value", "npv")


class Outcome(SimpleNamespace):
    """A design and what it takes, under the names that `plans.results` explains. NaN is what does not apply."""

    @property
    def design(self) -> Design:
        return Design(self.params, self.tokens)


class Capacity(NamedTuple):
    """What an ML lead will ask about serving. Throughput is that of a busy GPU."""

    # Shares of peak, while reading uncached prompts and while generating.
    prefill_mfu: Value
    decode_mfu: Value
    requests_an_hour: Value
    # Of output.
    tokens_a_second: Value
    replica_gpus: Value
    # Tokens a second for one user.
    top_speed: Value


def gross_profit(figures: Any) -> Any:
    """Before idle capacity."""
    return figures["revenue"] - sum(figures[name] for name in lines_in(COST_OF_REVENUE))


def share_of_revenue(amount: Any, revenue: Any) -> Any:
    return where(revenue > 0, amount / where(revenue > 0, revenue, 1.0), math.nan)


def margins(figures: Any) -> dict[str, Any]:
    profit, revenue = gross_profit(figures), figures["revenue"]
    return {
        "gross_margin": share_of_revenue(profit, revenue),
        "gross_margin_after_idle": share_of_revenue(profit - figures["idle_cost"], revenue),
    }


def ask_for(budget_cash: Value, contingency: Value) -> Value:
    return budget_cash / (1 - contingency)


def _payback_day(months: Months) -> Any:
    """When revenue has repaid all the cash for good, taking each month's to flow evenly. NaN if it never has."""
    if always(months.figures["revenue"], 0):
        return math.nan
    calendar, figures = months.calendar, months.figures
    flow = step("Net cash flow", figures["revenue"] - figures["cash"], Unit.MONEY)
    balance: Any = step("Net cash so far", running_total(flow), Unit.BALANCE)
    was_owing = (balance < flow) & (balance >= 0)
    repaid = where(was_owing, calendar.end - calendar.days * balance / where(was_owing, flow, 1.0), 0.0)
    day = peak(step("Day on which the cash is repaid", repaid, Unit.COUNT))
    return where((added_up(figures["revenue"]) > 0) & (added_up(flow) >= 0), day, math.nan)


def _summary(months: Months) -> dict[str, Any]:
    found = {name: total_of(months, name) for name in _ADDED_UP}
    found["served"] = step("Share of demand that we serve", added_up(months.served), Unit.SHARE)
    found["on_api"] = step("Share of demand on the API", added_up(months.on_api), Unit.SHARE)
    return found | {"payback_day": step("Days until it pays back", _payback_day(months), Unit.DAYS)}


def _unit_costs(project: Project, found: dict[str, Any]) -> dict[str, Any]:
    """Input and output share the serving cost by their GPU-seconds."""
    unit, params = project.basis.rates, project.design.params
    seconds = project.drivers.serve_hours * found["served"] * SECONDS_AN_HOUR * project.basis.a.utilisation
    seconds = step("GPU-seconds that are served", seconds)
    return {
        f"cost_per_million_{kind}": where(
            seconds > 0, found["serve_cost"] / seconds * curve.at(params) * MILLION, math.nan
        )
        for kind, curve in (("input", unit.reading), ("output", unit.writing))
    }


def outcome(project: Project, quality: Quality, summary: dict[str, Any] | None = None) -> Outcome:
    """`summary` is for a caller that has added up the months already."""
    a, design, d = project.basis.a, project.design, project.drivers
    found = dict(summary or over_months(project, _summary))
    day, is_trained = found.pop("payback_day"), (a.approach == TRAIN) & (design.tokens > 0)
    # A month's even flow would start before its revenue does.
    earns_from = where(d.api_until > d.demand_from, d.demand_from, d.hosted_from)
    with section("Predicted loss", place=Place.DESIGN):
        loss = step("Predicted loss", where(is_trained, quality.loss(design), math.nan), Unit.LOSS)
    return Outcome(
        **found,
        **margins(found),
        **_unit_costs(project, found),
        params=design.params,
        tokens=design.tokens,
        total_params=design.params * a.sparsity,
        ratio=where(a.approach == TRAIN, design.tokens / design.params, math.nan),
        loss=loss,
        flops=training_flops(*design),
        gpu_hours=project.run_hours,
        days=run_days(project.run_hours, d.gpus),
        finish_date=step("Training finishes", project.date_of(d.training_end), Unit.DATE),
        launch_date=step("Launch", project.date_of(d.launch), Unit.DATE),
        payback_date=where(
            np.isfinite(day), smallest(np.floor(a.start_date + largest(day, earns_from)), LAST_DATE), math.nan
        ),
        ask=ask_for(found["budget_cash"], a.contingency),
    )


def capacity(params: Value, a: Assumptions, unit: Rates) -> Capacity:
    service = a.service
    request = unit.reading.times(service.input_length).plus(unit.writing.times(service.output_length))
    seconds = step("GPU-seconds a request", request.at(params))
    uncached = unit.reading
    if not always(a.cached_share, 0):
        uncached, _ = token_seconds(service._replace(cached_share=0.0), a.prefill_mfu, a.decode_mfu)
    return Capacity(
        step("Prompt efficiency in force", efficiency(params, uncached, service), Unit.SHARE),
        step("Generating efficiency in force", efficiency(params, unit.writing, service), Unit.SHARE),
        SECONDS_AN_HOUR / seconds,
        service.output_length / seconds,
        *replica(params, service),
    )
