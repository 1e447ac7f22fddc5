"""The monthly model, added up: for one plan, or for each row of a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from chinchilla_xl.core.finance.calendar import FOREVER, Calendar
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import BUILDING, LINE_LABELS
from chinchilla_xl.core.finance.monthly import HOURS, Months, monthly
from chinchilla_xl.core.tracing.cases import case, each_field, largest, smallest
from chinchilla_xl.core.tracing.formula import Formula, Value, always, where
from chinchilla_xl.core.tracing.periods import added_up, is_row, months_long
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

TOTALS = {
    **LINE_LABELS,
    **HOURS,
    "build_cost": "Experiments and training",
    "total_cost": "Total cost",
    "revenue": "Revenue",
    "cash": "Cash spent",
    "budget_cash": "Spend in the budget period",
    "present_value": "Present value of the cost",
    "npv": "Net present value",
}
# The months of this many rows stay in the processor's cache.
_ROWS_AT_ONCE = 1024


def total_of(months: Months, name: str) -> Value:
    """One of TOTALS."""
    figures, calendar, label = months.figures, months.calendar, TOTALS[name]
    if name == "npv":
        total = added_up(figures["revenue"], calendar.discount, "Revenue") - total_of(months, "present_value")
    elif name in ("budget_cash", "present_value"):
        total = added_up(figures["cash"], calendar.in_budget if name == "budget_cash" else calendar.discount)
    elif name == "total_cost" and isinstance(figures[name], Formula) and not is_row(figures[name]):
        # A what-if has a row of cash already, and this spares it another.
        total = total_of(months, "cash") + added_up(months.contracts.amortised - months.contracts.prepaid)
    else:
        row = sum(figures[line] for line in BUILDING) if name == "build_cost" else figures[name]
        total = added_up(row, label=label, unit=Unit.HOURS if name in HOURS else Unit.MONEY)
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


def _rows(record: Any) -> int:
    if isinstance(record, tuple):
        return max(map(_rows, record), default=0)
    return len(record) if isinstance(record, np.ndarray) and record.ndim == 1 else 0


def _once_if_same(column: Any) -> Any:
    return column[0] if np.size(column) > 1 and type(column) is np.ndarray and always(column, column[0]) else column


def _alike(project: Project, last: Any, count: int) -> Iterator[Any]:
    """The places of a table's rows, a few at a time. Rows that are alike skip the same months and the same work."""
    basis = project.basis
    kinds = last, *(each.gpus > 0 for each in basis.contracts), basis.timeline.budget_days < FOREVER
    order = np.lexsort([np.broadcast_to(kind, count) for kind in kinds])
    return (order[first : first + _ROWS_AT_ONCE] for first in range(0, count, _ROWS_AT_ONCE))


def over_months(
    project: Project, summarise: Callable[[Months], dict[str, Any]], until: Any = FOREVER
) -> dict[str, Any]:
    """What `summarise` makes of the months. It may see none after the day `until`."""
    timeline = project.basis.timeline
    if timeline.calendar:
        return summarise(months_of(project))
    last = np.minimum(np.nan_to_num(last_day(project)), until)
    parts = project.drivers, timeline, project.basis.contracts, last

    def of_rows(drivers: Any, timeline: Any, contracts: Any, last: Any) -> dict[str, Any]:
        signed = [each for each in contracts if not always(each.gpus, 0)]
        return summarise(monthly(drivers, each_field(_once_if_same, timeline).through(np.max(last)), signed))

    if (count := _rows(parts)) <= _ROWS_AT_ONCE:
        return of_rows(*parts)
    found: dict[str, Any] = {}
    for rows in _alike(project, last, count):
        for name, figure in of_rows(*case(parts, rows)).items():
            if name not in found:
                found[name] = np.empty(count)
            found[name][rows] = figure
    return found


def totals(project: Project, names: Iterable[str]) -> dict[str, Any]:
    """These of TOTALS."""
    return over_months(project, lambda months: {name: total_of(months, name) for name in names})


def in_stretches(project: Project, until: Any = FOREVER) -> list[Months]:
    """The model until that day, for a project with no contract, typed month or closed month.

    Its months add up alike on each side of the one in which demand crosses one replica. So three long periods are
    exact: before that month, that month, and after it. They spare a portfolio most of its cells.
    """
    d, timeline = project.drivers, project.basis.timeline
    edges: list[Any] = [0.0, FOREVER]
    if not (always(d.demand.rise, 0) or always(d.least_fleet, 0)):
        first_fleet = d.fleet(d.demand_from)
        crosses = (d.demand.rise != 0) & (first_fleet * d.least_fleet > 0)
        day = where(crosses, d.demand_from + np.log(d.least_fleet / first_fleet) / d.demand.rise, 0.0)
        month = timeline.period_holding(step("Day on which demand fills one replica", day, Unit.DAYS))
        bounds = {"begins": month, "ends": month + months_long(month)}
        edges[1:1] = [step(f"Its period {word}", timeline.day_of_month(at), Unit.DAYS) for word, at in bounds.items()]
    if not always(until >= FOREVER, True):
        edges[1:] = [step("A stretch ends", smallest(edge, until), Unit.DAYS) for edge in edges[1:]]
    return [monthly(d, Calendar(None, None, None, start, end, None), ()) for start, end in pairwise(edges)]


def budget_cash(project: Project) -> Value:
    basis, timeline = project.basis, project.basis.timeline
    if basis.contracts or timeline.by_month or project.closed:
        found = over_months(project, lambda months: {"": total_of(months, "budget_cash")}, timeline.budget_days)
        return found[""]  # type: ignore[no-any-return]
    stretches = (each.figures["cash"] for each in in_stretches(project, timeline.budget_days))
    return step(TOTALS["budget_cash"], reduce(np.add, stretches), Unit.MONEY)
