"""The monthly model, added up: for one plan, or for each row of a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.serving import SERVING_HIGH, SERVING_LOW
from chinchilla_xl.core.finance.blocks import Block, in_blocks
from chinchilla_xl.core.finance.calendar import FOREVER, Calendar, Timeline, periods_through
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import BUILD_LABEL, LINE_LABELS
from chinchilla_xl.core.finance.monthly import HOURS, Months, monthly
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.formula import Formula, Value, always, where
from chinchilla_xl.core.tracing.periods import added_up, is_row, months_long
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

TOTALS = {
    **LINE_LABELS,
    **HOURS,
    "build_cost": BUILD_LABEL,
    "total_cost": "Total cost",
    "revenue": "Revenue",
    "cash": "Cash spent",
    "budget_cash": "Spend in the budget period",
    "present_value": "Present value of the cost",
    "npv": "Net present value",
}


def total_of(months: Months, name: str) -> Value:
    """One of TOTALS."""
    figures, calendar, label = months.figures, months.calendar, TOTALS[name]
    if name == "npv":
        total = added_up(figures["revenue"], calendar.discount, "Revenue") - total_of(months, "present_value")
    elif name in ("budget_cash", "present_value"):
        cash = step(TOTALS["cash"], figures["cash"], Unit.MONEY)
        total = added_up(cash, calendar.in_budget if name == "budget_cash" else calendar.discount)
    elif name == "total_cost" and isinstance(figures[name], Formula) and not is_row(figures[name]):
        # A what-if has a row of cash already, and this spares it another.
        total = total_of(months, "cash") + added_up(months.contracts.amortised - months.contracts.prepaid)
    else:
        total = added_up(figures[name], label=label, unit=Unit.HOURS if name in HOURS else Unit.MONEY)
    return step(label, total, Unit.HOURS if name in HOURS else Unit.MONEY)


def last_day(project: Project) -> Any:
    """When the work, the demand and the contracts are all over."""
    d, a = project.drivers, project.basis.a
    is_running = a.served_tokens + a.service_costs + a.api_service_costs > 0
    ends = (where(each.upfront > 0, largest(each.end, each.paid + 1), each.end) for each in project.basis.contracts)
    return largest(d.fixed_end, d.launch, where(is_running, d.demand_until, 0.0), *ends)


def months_of(project: Project) -> Months:
    """Of one plan, or of a few."""
    calendar = project.basis.timeline.through(FOREVER)
    return monthly(project.drivers, calendar, project.basis.contracts, project.closed)


def over_months(
    project: Project, summarise: Callable[[Months], dict[str, Any]], until: Any = FOREVER
) -> dict[str, Any]:
    """What `summarise` makes of the months. It may see none after the day `until`."""
    d, timeline = project.drivers, project.basis.timeline
    if timeline.calendar:
        return summarise(months_of(project))

    def of_rows(rows: Block) -> dict[str, Any]:
        return summarise(monthly(rows.drivers, rows.timeline.through(np.max(rows.days)), rows.contracts))

    last = np.minimum(np.nan_to_num(last_day(project)), until)
    if not (whole := Block(d, timeline, project.basis.contracts, last)).is_table:
        return of_rows(whole)
    traits = timeline.budget_days < FOREVER, d.demand.revenue > 0, d.demand.rise != 0
    return in_blocks(of_rows, whole, periods_through(last), *traits)


def totals(project: Project, names: Iterable[str]) -> dict[str, Any]:
    """These of TOTALS."""
    return over_months(project, lambda months: {name: total_of(months, name) for name in names})


def _period_around(timeline: Timeline, day: Value) -> list[Any]:
    month = timeline.period_holding(day)
    bounds = {"begins": month, "ends": month + months_long(month)}
    return [step(f"Its period {word}", timeline.day_of_month(at), Unit.DAYS) for word, at in bounds.items()]


def in_stretches(project: Project, until: Any = FOREVER) -> list[Months]:
    """The model until that day, for a project with no contract, typed month or closed month.

    Its months add up alike on each side of the one in which demand crosses one replica. So three long periods are
    exact: before that month, that month, and after it. They spare a portfolio most of its cells.
    """
    d = project.drivers
    edges: list[Any] = [0.0, FOREVER]
    if not (always(d.demand.rise, 0) or always(d.least_fleet, 0)):
        day = step("Day on which demand fills one replica", d.day_of_fleet(d.least_fleet), Unit.DAYS)
        # Growth would overflow in a stretch that begins long after the demand has ended.
        bounds = _period_around(project.basis.timeline, day)
        edges[1:1] = [step("Or as demand ends", smallest(edge, d.demand_until), Unit.DAYS) for edge in bounds]
    if not always(until >= FOREVER, True):
        edges[1:] = [step("A stretch ends", smallest(edge, until), Unit.DAYS) for edge in edges[1:]]
    return [monthly(d, Calendar(None, None, None, start, end, None), ()) for start, end in pairwise(edges)]


def _turns(table: Block) -> Any:
    """For each row, the days on which the cost of serving changes its rule. 0 stands for no such day.

    With one contract at most, the months between them add up alike, as in `in_stretches`. Level demand has none.
    Other demand turns where it crosses one replica or the contract, and where the contract begins or ends.
    """
    d = table.drivers
    if always(d.demand.rise, 0):
        return np.zeros((1, 1))
    days = [d.day_of_fleet(d.least_fleet)]
    for each in table.contracts:
        filled = d.day_of_fleet(each.gpus)
        days += [each.start, each.end, where((each.start < filled) & (filled < each.end), filled, 0.0)]
    last = smallest(d.demand_until, table.timeline.budget_days)
    turns = (where((d.demand.rise != 0) & (d.hosted_from < day) & (day < last), day, 0.0) for day in days)
    return np.vstack(np.broadcast_arrays(*turns))


def _around_turns(figure: str, rows: Block) -> dict[str, Any]:
    """Each turn keeps its own month, and the months between them are joined."""
    until = smallest(rows.timeline.budget_days, FOREVER)
    edges = np.vstack(np.broadcast_arrays(0.0, until))
    if most := np.count_nonzero(rows.days, axis=0).max():
        begins, ends = _period_around(rows.timeline, np.sort(rows.days, axis=0)[-most:])
        edges = np.sort(np.minimum(np.vstack(np.broadcast_arrays(*edges, *begins, *ends)), until), axis=0)
    months = monthly(rows.drivers, Calendar(None, None, None, edges[:-1], edges[1:], None), rows.contracts)
    return {"": np.sum(months.figures[figure], axis=0)}


def _in_fewest_periods(project: Project, name: str) -> Value:
    """The budget period's cash, or a line of cost. It needs no period after those that it adds up."""
    basis, timeline = project.basis, project.basis.timeline
    figure, until = ("cash", timeline.budget_days) if name == "budget_cash" else (name, FOREVER)
    whole = Block(project.drivers, timeline._replace(budget_days=until), basis.contracts)
    if whole.is_table and len(basis.contracts) <= 1 and not project.closed:
        turns = _turns(whole)
        periods = 2 * np.count_nonzero(turns, axis=0) + 1
        found = in_blocks(partial(_around_turns, figure), whole._replace(days=turns), periods, periods > 1)
        return found[""]  # type: ignore[no-any-return]
    if basis.contracts or timeline.by_month or project.closed:
        return over_months(project, lambda months: {"": total_of(months, name)}, until)[""]  # type: ignore[no-any-return]
    stretches = (step(TOTALS[figure], each.figures[figure], Unit.MONEY) for each in in_stretches(project, until))
    return step(TOTALS[name], reduce(np.add, stretches), Unit.MONEY)


def budget_cash(project: Project) -> Value:
    return _in_fewest_periods(project, "budget_cash")


def likely_serve_costs(project: Project, is_estimated: Any) -> dict[str, Value]:
    """At each end of the range of hours that a token may take. NaN if its hours are not an estimate."""
    d, found = project.drivers, {}
    for name, factor in {"serve_cost_low": SERVING_LOW, "serve_cost_high": SERVING_HIGH}.items():
        cost: Value = math.nan
        if not always(is_estimated, False):
            with section("The likely cost of serving", place=Place.CASES):
                hours = step("GPU-hours to serve all demand", d.serve_hours * factor, Unit.HOURS)
                other = project._replace(drivers=d._replace(serve_hours=hours))
                cost = _in_fewest_periods(other, "serve_cost")
        found[name] = where(is_estimated, cost, math.nan)
    return found
