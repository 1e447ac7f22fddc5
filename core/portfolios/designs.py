"""What each approval buys, as a plan would size and cost it. Each figure has a value for each request."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.decision.approaches import Comparison
from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.outcome import capacity, outcome
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.inputs.assumptions import API, TRAIN, Assumptions
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.portfolios.approval import Frozen
from chinchilla_xl.core.portfolios.asks import Asks
from chinchilla_xl.core.portfolios.costing import project_of, summary_of, trained
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.requests import Requests, can_hold
from chinchilla_xl.core.tracing.formula import Formula, Value, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# A portfolio says these in its own way, or they would be said of nearly every row.
_UNSAID = ("Over budget", "Contingency in use", "No serving", "No experiments", "Costly proposed design")
# The results that a workbook shows for each row.
_SHOWN = ("params", "tokens", "finish_date", "train_cost", "experiments_cost", "serve_cost", "api_cost", "total_cost")


class Bought(NamedTuple):
    # It is approved something, or needs nothing in the budget period.
    is_funded: Any
    # Its own model, an open one or an API's. Where this is false, the figures of `solution` mean nothing.
    has_model: Any
    solution: Solution
    alerts: list[Alert]


def _inputs(requests: Requests, asks: Asks, approved: Any, frozen: Frozen) -> Assumptions:
    """A fixed design keeps the cluster of its ask. An approval holds what the request's row leaves empty."""
    given, is_sized = requests.a, requests.is_sized
    a = given.replace(budget=step("Money to plan with", where(is_sized, approved, given.budget), Unit.MONEY))
    usual = where(is_sized, a.gpus, asks.gpus)
    gpus = step("Its cluster", where(given.is_typed("gpus"), usual, otherwise(frozen["cluster"], usual)), Unit.GPUS)
    params = step("Size, if it is held", otherwise(given.approved_params, frozen["params"]), Unit.PARAMS)
    tokens = step("Tokens, if they are held", otherwise(given.approved_tokens, frozen["tokens"]), Unit.TOKENS)
    return a.replace(gpus=gpus, approved_params=params, approved_tokens=tokens)


def _stepped(alert: Alert) -> Alert:
    raised: Any = step(f"Alert: {alert.topic}", where(alert.raised, 1.0, 0.0), Unit.FLAG)
    figures = (
        Figure(
            step("Its figure", where(raised == 1, value, math.nan) if isinstance(value, Formula) else value, unit), unit
        )
        for value, unit in alert.figures
    )
    return alert._replace(raised=raised, figures=tuple(figures))


def bought(requests: Requests, asks: Asks, approved: Any, frozen: Frozen, origin: Value) -> Bought:
    """Money that is too little for any model is no error here."""
    in_use, trains = requests.in_use, requests.a.approach == TRAIN
    with section("What each approval has to plan with", in_use):
        is_funded: Any = step("It is funded", (approved > 0) | (asks.wanted == 0), Unit.NONE)
        a = _inputs(requests, asks, approved, frozen)
        is_planned: Any = step("It is planned", is_funded & (requests.kind != AMOUNT), Unit.NONE)
    with section("What the approval trains", where(in_use, is_planned & trains, False)):
        model = trained(a, origin)
        is_found = step("A model is found", where(model.sizing.is_found, 1.0, 0.0), Unit.FLAG)
    with section("Whether it has a model", in_use):
        has_model = step("It has a model", is_planned & where(trains, otherwise(is_found, 0.0) == 1, True), Unit.NONE)
    has_model = where(in_use, has_model, False)
    with section("What that model takes", has_model):
        project = project_of(a, model.sizing.design, origin)
        judge = quality(a.law, a.unique_tokens, a.sparsity)
        result = outcome(project, judge, summary_of(project))
        shown = {name: step(RESULTS[name].label, getattr(result, name), RESULTS[name].unit) for name in _SHOWN}
        vars(result).update(shown)
        with section("", a.approach != API):
            serving = capacity(project.design.params, project.basis.a, project.basis.rates)
        solution = Solution(
            a, model.bill, judge, model.sizing, project, project, result, serving, Comparison([], [], 0.0)
        )
        said = (each for each in plan_alerts(solution) if each.topic not in _UNSAID and can_hold(each.raised))
        alerts = [_stepped(each) for each in said]
    alerts = [each._replace(raised=has_model & (otherwise(each.raised, 0.0) == 1)) for each in alerts]
    return Bought(is_funded, has_model, solution, alerts)
