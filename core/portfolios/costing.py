"""A request as a plan of its own: on the company's calendar, at its own prices, and with no contract."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.decision.approaches import design_of, pursued
from chinchilla_xl.core.finance.calendar import FOREVER, timeline_of
from chinchilla_xl.core.finance.drivers import Basis, Project, basis_of, scheduled
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.monthly import HOURS
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.totals import TOTALS, budget_cash, in_stretches
from chinchilla_xl.core.inputs.assumptions import TRAIN, Assumptions
from chinchilla_xl.core.model.efficient import Bill
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.sizing import Sizing, committed, size
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class Trained(NamedTuple):
    """The model that a request's money would train, and what sized it."""

    bill: Bill
    sizing: Sizing


def _basis(a: Assumptions, origin: Value) -> Basis:
    return basis_of(a, timeline_of(a)._replace(origin=origin))


def trained(a: Assumptions, origin: Value) -> Trained:
    basis, judge = _basis(pursued(a, TRAIN), origin), quality(a.law, a.unique_tokens, a.sparsity)
    bill = basis.rates.bill()
    return Trained(bill, size(basis, committed(basis), bill, judge))


def project_of(a: Assumptions, design: Design, origin: Value, approach: Value | None = None) -> Project:
    """Under this approach, or else its own. `design` is what it would train."""
    view = pursued(a, approach)
    return scheduled(design_of(view, design), _basis(view, origin))


def added_up_to(project: Project, names: tuple[str, ...], until: Value = FOREVER) -> dict[str, Any]:
    """These of the monthly model's figures: over the whole life, or else until a day."""
    parts = in_stretches(project, until)
    figures = {name: sum(each.served if name == "served" else each.figures[name] for each in parts) for name in names}
    units = dict.fromkeys(HOURS, Unit.HOURS) | {"served": Unit.SHARE}
    labels = TOTALS | {"served": "Share of demand that we serve"}
    return {name: step(labels[name], figure, units.get(name, Unit.MONEY)) for name, figure in figures.items()}


def summary_of(project: Project) -> dict[str, Any]:
    """What `outcome` needs of the months. A request buys every hour, and earns no revenue."""
    found = added_up_to(project, (*LINES, "total_cost", "bought_hours", "served"))
    nothing = dict.fromkeys(("revenue", "idle_hours", "used_hours"), 0.0)
    return found | nothing | {"budget_cash": budget_cash(project), "payback_day": math.nan}
