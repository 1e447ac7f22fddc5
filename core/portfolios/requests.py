"""What each request is, and what its money buys. Each figure has a case for each request."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from contextlib import ExitStack
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Alert, Rule
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.rules import input_rules, is_absurd
from chinchilla_xl.core.finance.drivers import basis_of
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.many import covering_budget
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import committed, size
from chinchilla_xl.core.plans.solve import Solution, solve
from chinchilla_xl.core.portfolios.allocation import Allocation
from chinchilla_xl.core.portfolios.inputs import AMOUNT, DEFAULT_INPUTS, SERVE, TRAIN
from chinchilla_xl.core.tracing.cases import HALF_CENT, either
from chinchilla_xl.core.tracing.formula import Formula, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# A portfolio says these in its own way, or they would be said of nearly every row.
_UNSAID = ("Over budget", "Contingency in use", "No serving", "No experiments", "Costly proposed design")
# The results that a workbook shows for each row.
SHOWN = ("params", "tokens", "loss", "finish_date", "train_cost", "experiments_cost", "serve_cost", "total_cost")


class Requests(NamedTuple):
    a: Assumptions
    in_use: Any
    priority: Any
    typed_approval: Any
    kind: Any
    is_fixed: Any
    rules: list[Rule]


class Bought(NamedTuple):
    """What the approvals buy. Where `has_model` is 0, the figures of `solution` mean nothing."""

    has_model: Any
    solution: Solution
    alerts: list[Alert]
    # The model that the ask would have bought.
    asked: Design


def _with_default(name: str, own: Any, common: Mapping[str, Any]) -> Any:
    spec = PLAN_INPUTS[name]
    default = common.get(name, spec.blank)
    if own is None:
        return default
    if spec.unit is Unit.CHIP:
        return either(np.isnan(own.bf16_tflops), default, own)
    return step(spec.label, otherwise(own, default), spec.unit)


def requests_of(own: Mapping[str, Any], common: Mapping[str, Any], in_use: Any) -> Requests:
    """`own` has the columns that there are, with NaN for an empty cell. `common` has the cap's inputs too."""
    params, tokens, ask, priority, approval, kind = (
        own[name] for name in ("params", "tokens", "budget", "priority", "approved", "kind")
    )
    with section("Each request, with its defaults", in_use):
        typed = {name: _with_default(name, own.get(name), common) for name in DEFAULT_INPUTS}
        typed |= {name: common[name] for name in ("currency", "law") if name in common}
        typed["contingency"] = _with_default("contingency", own.get("contingency"), {})
        is_sized, is_spent = np.isfinite(params), typed["fixed_costs"] >= otherwise(ask, NO_LIMIT)
        usual = where(
            otherwise(tokens, 1.0) == 0,
            where(is_sized, SERVE, AMOUNT),
            where(is_spent & negated(is_sized), AMOUNT, TRAIN),
        )
        kind = step("Kind", otherwise(kind, usual), Unit.COUNT)
        is_model = kind != AMOUNT
        design = Design(
            step("Fixed size", where(is_model, params, math.nan), Unit.PARAMS),
            step("Fixed tokens", where(kind == SERVE, 0.0, where(is_model, tokens, math.nan)), Unit.TOKENS),
        )
        a = Assumptions(typed | {"budget": ask, "approved_params": design.params, "approved_tokens": design.tokens})
        # Each default gets its cells here, where they hold for every row.
        for name in (name for name in DEFAULT_INPUTS if name != "gpus"):
            getattr(a, name)
    is_fixed = np.isfinite(design.params)
    rules = [
        Rule((kind == SERVE) & negated(is_fixed), "To only serve, it needs the model's size in params."),
        Rule(is_fixed != np.isfinite(design.tokens), "params and tokens go together: give both or neither."),
        Rule((kind == SERVE) & (a.served_tokens == 0), "It only serves, so it needs demand."),
        Rule(np.isnan(ask) & negated(is_fixed), "It needs the money asked for, or a design to cost."),
        *(rule._replace(broken=is_model & rule.broken) for rule in input_rules(a) if _can_hold(rule.broken)),
    ]
    return Requests(a, in_use, priority, approval, kind, is_fixed, rules)


def _can_hold(condition: Any) -> bool:
    return isinstance(condition, Formula) or bool(np.any(condition))


def asks(requests: Requests) -> Any:
    """A design with no ask asks for its cost."""
    a = requests.a
    with section("The cost of a design with no ask", requests.in_use & np.isnan(a.budget)):
        cost = step("Its cost", covering_budget(a, Design(a.approved_params, a.approved_tokens)), Unit.MONEY)
    with section("The asks", requests.in_use):
        return step("Asked", otherwise(a.budget, cost), Unit.MONEY)


def over_ask_rule(requests: Requests, asked: Any) -> Rule:
    return Rule(
        otherwise(requests.typed_approval, 0.0) > asked + HALF_CENT, "Its typed approval is more than it asks for."
    )


def _asked_design(requests: Requests, asked: Any) -> Design:
    a = requests.a.replace(budget=asked)
    with section("What the ask would have bought", requests.in_use & (requests.kind != AMOUNT)):
        basis, judge = basis_of(a), quality(a.law, a.unique_tokens, a.sparsity)
        bill, owed, _ = basis.rates.bill(), committed(basis), a.gpus
        is_open = requests.is_fixed | (owed < a.cap)
        with section("", is_open):
            design = size(basis, owed, bill, judge).design
            is_real = is_open & (requests.is_fixed | negated(is_absurd(design)))
            return Design(
                step("Size for the ask", where(is_real, design.params, math.nan), Unit.PARAMS),
                step("Tokens for the ask", where(is_real, design.tokens, math.nan), Unit.TOKENS),
            )


def bought(requests: Requests, money: Allocation) -> Bought:
    """A fixed design keeps the cluster of its ask."""
    asked = _asked_design(requests, money.asked)
    is_funded = requests.in_use & (requests.kind != AMOUNT) & (money.approved > 0)
    with ExitStack() as narrowed:
        narrowed.enter_context(section("What the approval buys", is_funded))
        budget = step("Money to plan with", where(requests.is_fixed, money.asked, money.approved), Unit.MONEY)
        a, conditions = requests.a.replace(budget=budget), [is_funded]
        _ = a.gpus

        def check(rules: list[Rule]) -> None:
            """Money that is too little for any model is no error here."""
            conditions.append(negated(reduce(operator.or_, (rule.broken for rule in rules))))
            narrowed.enter_context(section("", conditions[-1]))

        solution = solve(a, check)
        alerts = [
            _stepped(each) for each in plan_alerts(solution) if each.topic not in _UNSAID and _can_hold(each.raised)
        ]
        has_model = step("It has a model", where(reduce(operator.and_, conditions), 1.0, 0.0), Unit.FLAG)
        shown = {name: step(RESULTS[name].label, getattr(solution.result, name), RESULTS[name].unit) for name in SHOWN}
    has_model = otherwise(has_model, 0.0) == 1
    alerts = [each._replace(raised=has_model & (otherwise(each.raised, 0.0) == 1)) for each in alerts]
    return Bought(has_model, solution._replace(result=solution.result._replace(**shown)), alerts, asked)


def _stepped(alert: Alert) -> Alert:
    raised: Any = step(f"Alert: {alert.topic}", where(alert.raised, 1.0, 0.0), Unit.FLAG)
    figures = (
        Figure(
            step("Its figure", where(raised == 1, value, math.nan) if isinstance(value, Formula) else value, unit), unit
        )
        for value, unit in alert.figures
    )
    return alert._replace(raised=raised, figures=tuple(figures))
