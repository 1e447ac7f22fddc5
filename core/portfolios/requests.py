"""What each request is. Each figure has a case for each request."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.many import covering_budget
from chinchilla_xl.core.portfolios.inputs import AMOUNT, DEFAULT_INPUTS, SERVE, TRAIN
from chinchilla_xl.core.tracing.cases import HALF_CENT, either
from chinchilla_xl.core.tracing.formula import Formula, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Requests(NamedTuple):
    a: Assumptions
    in_use: Any
    priority: Any
    typed_approval: Any
    kind: Any
    is_fixed: Any
    rules: list[Rule]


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
        a.by_name()
        is_fixed = np.isfinite(design.params)
        rules = [
            Rule((kind == SERVE) & negated(is_fixed), "To only serve, it needs the model's size in params."),
            Rule(is_fixed != np.isfinite(design.tokens), "params and tokens go together: give both or neither."),
            Rule((kind == SERVE) & (a.served_tokens == 0), "It only serves, so it needs demand."),
            Rule(np.isnan(ask) & negated(is_fixed), "It needs the money asked for, or a design to cost."),
            *(rule._replace(broken=is_model & rule.broken) for rule in input_rules(a) if can_hold(rule.broken)),
        ]
    return Requests(a, in_use, priority, approval, kind, is_fixed, rules)


def can_hold(condition: Any) -> bool:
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
