"""The model that a request's money buys, as a plan would size and cost it. Each figure has a value for each request."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.decision.approaches import Comparison
from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.calendar import FOREVER, Timeline, timeline_of
from chinchilla_xl.core.finance.drivers import Project, basis_of, scheduled
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.outcome import capacity, outcome
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.totals import TOTALS, budget_cash, in_stretches
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import committed, size
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.portfolios.allocation import Allocation
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.requests import Requests, can_hold
from chinchilla_xl.core.tracing.formula import Formula, Value, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# A portfolio says these in its own way, or they would be said of nearly every row.
_UNSAID = ("Over budget", "Contingency in use", "No serving", "No experiments", "Costly proposed design")
# The results that a workbook shows for each row.
SHOWN = ("params", "tokens", "finish_date", "train_cost", "experiments_cost", "serve_cost", "total_cost")


class Bought(NamedTuple):
    """What the approvals buy."""

    # Where this is false, the figures of `solution` mean nothing.
    has_model: Any
    solution: Solution
    # For building and serving, over the whole life.
    hours: Any
    alerts: list[Alert]
    # The model that the ask would have bought, or NaN.
    asked: Design


def _timeline(a: Assumptions, origin: Value) -> Timeline:
    return timeline_of(a)._replace(origin=origin)


def _asked_design(requests: Requests, asked: Any, origin: Value) -> Design:
    with section("What the ask would have bought", requests.in_use & (requests.kind != AMOUNT)):
        a = requests.a.replace(budget=asked)
        a.by_name()
        basis = basis_of(a, _timeline(a, origin))
        sizing = size(basis, committed(basis), basis.rates.bill(), quality(a.law, a.unique_tokens, a.sparsity))
        is_real = sizing.is_found & (requests.kind != AMOUNT)
        return Design(
            step("Size for the ask", where(is_real, sizing.design.params, math.nan), Unit.PARAMS),
            step("Tokens for the ask", where(is_real, sizing.design.tokens, math.nan), Unit.TOKENS),
        )


def _summary(project: Project) -> dict[str, Any]:
    """What `outcome` needs of the months. A request has no contract of its own, and earns no revenue."""
    parts = in_stretches(project, FOREVER)
    found = {name: sum(each.figures[name] for each in parts) for name in (*LINES, "total_cost", "bought_hours")}
    found = {
        name: step(TOTALS[name], figure, Unit.HOURS if "hours" in name else Unit.MONEY)
        for name, figure in found.items()
    }
    found["served"] = step("Share of demand that we serve", sum(each.served for each in parts), Unit.SHARE)
    nothing = dict.fromkeys(("revenue", "idle_hours", "used_hours"), 0.0)
    return found | nothing | {"budget_cash": budget_cash(project), "payback_day": math.nan}


def bought(requests: Requests, money: Allocation, origin: Value) -> Bought:
    """A fixed design keeps the cluster of its ask. Money that is too little for any model is no error here."""
    asked = _asked_design(requests, money.asked, origin)
    is_funded = requests.in_use & (requests.kind != AMOUNT) & (money.approved > 0)
    with section("What the approval buys", is_funded):
        budget = step("Money to plan with", where(requests.is_fixed, money.asked, money.approved), Unit.MONEY)
        a = requests.a.replace(budget=budget)
        a.by_name()
        basis, judge = basis_of(a, _timeline(a, origin)), quality(a.law, a.unique_tokens, a.sparsity)
        bill = basis.rates.bill()
        sizing = size(basis, committed(basis), bill, judge)
        has_model = step("It has a model", where(is_funded & sizing.is_found, 1.0, 0.0), Unit.FLAG)
    has_model = otherwise(has_model, 0.0) == 1
    with section("What that model takes", has_model):
        project = scheduled(sizing.design, basis)
        result = outcome(project, judge, _summary(project))
        vars(result).update({name: step(RESULTS[name].label, vars(result)[name], RESULTS[name].unit) for name in SHOWN})
        serving = capacity(project.design.params, a, basis.rates)
        solution = Solution(a, bill, judge, sizing, project, project, result, serving, Comparison([], [], 0.0))
        said = (each for each in plan_alerts(solution) if each.topic not in _UNSAID and can_hold(each.raised))
        alerts = [_stepped(each) for each in said]
    alerts = [each._replace(raised=has_model & (otherwise(each.raised, 0.0) == 1)) for each in alerts]
    return Bought(has_model, solution, result.bought_hours, alerts, asked)


def _stepped(alert: Alert) -> Alert:
    raised: Any = step(f"Alert: {alert.topic}", where(alert.raised, 1.0, 0.0), Unit.FLAG)
    figures = (
        Figure(
            step("Its figure", where(raised == 1, value, math.nan) if isinstance(value, Formula) else value, unit), unit
        )
        for value, unit in alert.figures
    )
    return alert._replace(raised=raised, figures=tuple(figures))
