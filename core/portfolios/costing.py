"""A request as a plan of its own: on the company's calendar, at its own prices, and with no contract."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.decision.approaches import design_of, pursued
from chinchilla_xl.core.finance.calendar import FOREVER, Calendar, Timeline, timeline_of
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.monthly import HOURS, monthly
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.totals import TOTALS, budget_cash, in_stretches
from chinchilla_xl.core.inputs.assumptions import TRAIN, Assumptions
from chinchilla_xl.core.model.efficient import Bill
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.sizing import Sizing, committed, size
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.periods import FIRST_MONTHS
from chinchilla_xl.core.tracing.steps import recording, step
from chinchilla_xl.core.tracing.units import Unit


class Trained(NamedTuple):
    """The model that a request's money would train, and what sized it."""

    bill: Bill
    sizing: Sizing


def timeline_from(origin: Value, a: Assumptions) -> Timeline:
    return timeline_of(a)._replace(origin=origin)


def trained(a: Assumptions, origin: Value) -> Trained:
    basis = basis_of(pursued(a, TRAIN), timeline_from(origin, a))
    judge = quality(a.law, a.unique_tokens, a.sparsity)
    bill = basis.rates.bill()
    return Trained(bill, size(basis, committed(basis), bill, judge))


def project_of(a: Assumptions, design: Design, origin: Value, approach: Value | None = None) -> Project:
    """Under this approach, or else its own. `design` is what it would train."""
    view = pursued(a, approach)
    return scheduled(design_of(view, design), basis_of(view, timeline_from(origin, a)))


def added_up_to(project: Project, names: tuple[str, ...], until: Value = FOREVER) -> dict[str, Any]:
    """These of the monthly model's figures: over the whole life, or else until a day."""
    parts = in_stretches(project, until)
    figures = {name: sum(each.served if name == "served" else each.figures[name] for each in parts) for name in names}
    units = dict.fromkeys(HOURS, Unit.HOURS) | {"served": Unit.SHARE}
    labels = TOTALS | {"served": "Share of demand that we serve"}
    return {name: step(labels[name], figure, units.get(name, Unit.MONEY)) for name, figure in figures.items()}


def periods_of(timeline: Timeline) -> list[Calendar]:
    """Each whole period, in each request's own days."""
    found: list[Calendar] = []
    for number in FIRST_MONTHS.tolist():
        with recording(None):
            period = timeline.laid_out(number)
        end = step(f"Days until period {len(found) + 1} ends", period.end, Unit.COUNT)
        found.append(period._replace(start=found[-1].end if found else 0.0, end=end))
    return found


def present_value(project: Project, periods: list[Calendar]) -> Value:
    """Of its cost. A row has a cell for every request, so each period is written out as one step."""
    so_far: Value = 0.0
    for place, period in enumerate(periods, 1):
        with recording(None):
            cash = monthly(project.drivers, period, ()).figures["cash"]
        so_far = step(f"Present value, through period {place}", so_far + cash * period.discount, Unit.MONEY)
    return so_far


def summary_of(project: Project) -> dict[str, Any]:
    """What `outcome` needs of the months. A request buys every hour, and earns no revenue."""
    found = added_up_to(project, (*LINES, "total_cost", "bought_hours", "served"))
    nothing = dict.fromkeys(("revenue", "idle_hours", "used_hours"), 0.0)
    return found | nothing | {"budget_cash": budget_cash(project), "payback_day": math.nan}
