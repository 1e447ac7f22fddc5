"""From the approved cost to the forecast, by cause.

The causes are put back as they were approved, one at a time, and each takes the difference that this makes to every
month. In a closed month, causes count only as far as its variance bears them out, and the rest is spend to date. So a
price rise that was forecast for June is still a price rise once June is closed.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import contract_key
from chinchilla_xl.core.close.entries import COMPUTE_LINES
from chinchilla_xl.core.close.months import ClosedMonths
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.calendar import PART
from chinchilla_xl.core.finance.drivers import Progress, Project, basis_of, scheduled
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.totals import months_of
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.tables import Contract
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, largest, smallest
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import added_up
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

BRIDGE = {
    "price": "Price",
    "efficiency": "Efficiency",
    "demand": "Demand",
    "schedule": "Schedule",
    "other_inputs": "Other inputs",
    "spend_to_date": "Spend to date",
}
# In the order in which they are put back. Any input that is not here goes to other_inputs too.
_INPUTS = {
    "price": ("price", "serve_price", "api_price_in", "api_price_out"),
    "efficiency": ("mfu", "prefill_mfu", "decode_mfu", "utilisation"),
    "demand": (
        *("input_tokens", "output_tokens", "input_length", "output_length", "cached_share"),
        *("growth", "service_months", "demand_start"),
    ),
    "other_inputs": ("experiments", "post_training"),
    "schedule": ("gpus", "launch_days"),
}
_FACTORS = {"price": "price_factor", "demand": "demand_factor"}
# Each bears out its own causes, so that a late invoice for staff says nothing about the price of GPUs.
_OF_GPUS = (*COMPUTE_LINES, "api_cost")
_GROUPS = {"Compute and API": _OF_GPUS, "Staff and other costs": tuple(line for line in LINES if line not in _OF_GPUS)}


def _at_approved_prices(contracts: tuple[Contract, ...], standing: Standing) -> tuple[Contract, ...]:
    def put_back(number: int, contract: Contract) -> Contract:
        gpus, price, upfront = (
            standing.approval.figures[contract_key(number, field)] for field in ("gpus", "price", "upfront")
        )
        is_same = otherwise(contract.gpus, -1.0) == otherwise(gpus, 0.0)
        return contract._replace(
            price=step(f"Contract {number}: price", where(is_same, price, otherwise(contract.price, 0.0)), Unit.PRICE),
            upfront=step(f"Contract {number}: paid up front", where(is_same, upfront, contract.upfront), Unit.MONEY),
        )

    return tuple(put_back(number, contract) for number, contract in enumerate(contracts, 1))


def _at_approved_efficiency(project: Project, standing: Standing) -> Progress:
    """The days that a slower run has lost so far are given back. Unless it was measured, only those that it is late."""
    now, figures = standing.run.progress, standing.approval.figures
    extra = run_days(project.run_hours, project.drivers.gpus) * (1 - standing.run.mfu / figures["mfu"])
    extra = step("Days that efficiency adds to a whole run", extra, Unit.DAYS)
    lost = (now.run_done - figures["run_done"]) * extra
    late = step(
        "Days late so far", project.drivers.run_end - (1 - now.run_done) * extra - figures["run_end"], Unit.DAYS
    )
    is_measured = np.isfinite(standing.run.reports.achieved_mfu)
    lost = where(is_measured, lost, clipped(lost, smallest(late, 0), largest(late, 0)))
    lost = step("Days lost to efficiency", lost, Unit.DAYS)
    return now._replace(
        today=step("Days closed, less those", now.today - lost, Unit.DAYS),
        run_ended=step("The run's end, less those", otherwise(now.run_ended - lost, math.nan), Unit.DAYS),
        post_behind_on=step("Post-training's day, less those", now.post_behind_on - lost, Unit.DAYS),
    )


def _put_back(project: Project, standing: Standing, applies: Any) -> dict[str, Project]:
    """For each cause, the plan with that one and those before it as they were approved."""
    approval, a, timeline = standing.approval, project.basis.a, project.basis.timeline
    calendar, progress, contracts, found = standing.months.calendar, standing.run.progress, a.contracts, {}
    for cause, names in _INPUTS.items():
        with section(f"Bridge: {BRIDGE[cause].lower()} as approved", applies, Place.CASES):
            then = {name: otherwise(approval.figures[name], math.nan) for name in names}
            a = a.held(**{name: step(PLAN_INPUTS[name].label, then[name], PLAN_INPUTS[name].unit) for name in names})
            if factor := _FACTORS.get(cause):
                is_aligned = a.start_date == approval.figures["start_date"]
                row = where(is_aligned, approval.row(factor, calendar), getattr(calendar, factor))
                calendar = calendar._replace(**{factor: step("Its factor by month", row, Unit.TIMES)})
            if cause == "price":
                contracts = _at_approved_prices(contracts, standing)
            elif cause == "efficiency":
                progress = _at_approved_efficiency(project, standing)
            elif cause == "schedule":
                progress = approval.progress
            basis = basis_of(a, timeline._replace(calendar=calendar), contracts)
            found[cause] = scheduled(project.design, basis, project.pace_days, progress)
    return found


def _work_began(late: Project, standing: Standing) -> Value:
    """When the approved work would have had to begin, to end as `late` does. A delay then moves cost, and adds none."""
    a, then = late.basis.a, standing.approval.progress
    runs = 1 - then.run_done + largest(a.experiments - then.experiments_done, 0) + a.post_training
    day = late.drivers.training_end - runs * run_days(late.run_hours, a.gpus)
    return step("Day on which the work began", smallest(largest(day, then.today), standing.months.today), Unit.DAYS)


def _costs(title: str, project: Project, began: Value | None, applies: Any) -> dict[str, Any]:
    """Each of _GROUPS by month, with no month closed."""
    drivers = project.drivers
    if began is not None:
        drivers = drivers._replace(begins=began, experiments_end=began, run_end=began)
    with section(title, applies, Place.CASES):
        return _by_group(months_of(project._replace(drivers=drivers, closed=None)).figures)


def _by_group(figures: Mapping[str, Any]) -> dict[str, Any]:
    return {group: step(group, sum(figures[line] for line in lines), Unit.MONEY) for group, lines in _GROUPS.items()}


def _causes(costs: list[Any], budget: Any, actual: Any, since: Any, months: ClosedMonths) -> dict[str, Value]:
    """Of one group. `costs` are as the inputs now have them, and then with each more of _INPUTS put back."""
    effects = {cause: before - after for cause, (before, after) in zip(_INPUTS, pairwise(costs), strict=True)}
    effects["other_inputs"] = effects["other_inputs"] + (costs[-1] - budget)
    # A delay is known from the run's progress, so it needs no variance to bear it out.
    delay = step("Cost of the schedule", effects.pop("schedule") * since, Unit.MONEY)
    expected = step("Cost of the other causes", (costs[0] - budget) * since - delay, Unit.MONEY)
    variance = step("Variance, less that", actual - (budget + delay) * months.is_closed, Unit.MONEY)
    borne_out = where(np.abs(expected) > HALF_CENT, clipped(variance / expected, 0, 1), 1.0)
    weight = step("Share of them that counts", since * where(months.is_closed == 1, borne_out, 1.0), Unit.SHARE)
    found = {cause: added_up(effect, weight) for cause, effect in effects.items()}
    found |= {"schedule": added_up(delay), "spend_to_date": months.to_date(variance - expected * weight)}
    return {cause: step(label, found[cause], Unit.MONEY) for cause, label in BRIDGE.items()}


def bridge(project: Project, standing: Standing) -> dict[str, Value]:
    """Each of BRIDGE. They add up to the forecast less the approved cost."""
    months, approval = standing.months, standing.approval
    calendar, applies = months.calendar, approval.exists
    cases = _put_back(project, standing, applies)
    with section("Bridge: the work as it has gone", applies, Place.CASES):
        began = _work_began(cases["other_inputs"], standing)
        # What was closed when the plan was approved is part of the approval.
        is_since = (calendar.number != PART) & (calendar.end > smallest(approval.figures["today"], months.today))
        since = step("It is after the approval", where(is_since, 1.0, 0.0), Unit.FLAG)
        budget, actual = _by_group(months.budget), _by_group(months.closed.figures)
    costs = [_costs("Bridge: the months, as the inputs now have them", project, began, applies)]
    for cause, case in cases.items():
        title = f"Bridge: the months, with {BRIDGE[cause].lower()} as approved"
        costs.append(_costs(title, case, None if cause == "schedule" else began, applies))

    parts = []
    for group in _GROUPS:
        with section(f"Bridge: the causes. {group}", applies, Place.CASES):
            parts.append(_causes([each[group] for each in costs], budget[group], actual[group], since, months))
    with section("Bridge: the causes", applies, Place.CASES):
        found: dict[str, Any] = {cause: sum(part[cause] for part in parts) for cause in BRIDGE}
        # It is nothing unless the approval was edited, or the start has moved past some of its months.
        found["other_inputs"] = found["other_inputs"] + (added_up(months.budget_cost) - approval.figures["total_cost"])
        return {cause: step(label, found[cause], Unit.MONEY) for cause, label in BRIDGE.items()}
