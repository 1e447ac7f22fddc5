"""What each request is. Each figure has a value for each request."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, TRAIN, Assumptions
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.row_rules import row_rules
from chinchilla_xl.core.portfolios.inputs import AMOUNT, DEFAULT_INPUTS, MODEL_KIND, SERVE
from chinchilla_xl.core.tracing.cases import either
from chinchilla_xl.core.tracing.formula import Formula, negated, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Requests(NamedTuple):
    # As a plan's inputs. `budget` is the typed ask, and a fixed design is the approved one.
    a: Assumptions
    # False for a workbook's spare rows.
    in_use: Any
    # These two are NaN where they are left empty.
    priority: Any
    typed_approval: Any
    # The number of one of KINDS.
    kind: Any
    # Its model is sized to its money. It is fixed if its design is given, or if it adapts a model or pays an API.
    is_sized: Any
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


def dated(typed: Mapping[str, Any]) -> Assumptions:
    """A portfolio always has a start date, so no formula need fall back on the day that it was written."""
    return Assumptions(typed).replace(start_date=typed["start_date"])


def can_hold(condition: Any) -> bool:
    return isinstance(condition, Formula) or bool(np.any(condition))


def _kind(own: Mapping[str, Any], typed: Mapping[str, Any]) -> Any:
    has_size, is_spent = np.isfinite(own["params"]), typed["fixed_costs"] >= otherwise(own["budget"], NO_LIMIT)
    without_training = where(has_size, SERVE, AMOUNT)
    usual = where(
        otherwise(own["tokens"], 1.0) == 0, without_training, where(is_spent & negated(has_size), AMOUNT, MODEL_KIND)
    )
    return step("Kind", otherwise(own["kind"], where(typed["approach"] == TRAIN, usual, MODEL_KIND)), Unit.COUNT)


def requests_of(own: Mapping[str, Any], common: Mapping[str, Any], in_use: Any) -> Requests:
    """`own` has the columns that there are, with NaN for an empty cell. `common` has the cap's inputs too."""
    with section("Each request, with its defaults", in_use):
        typed = {name: _with_default(name, own.get(name), common) for name in DEFAULT_INPUTS}
        typed |= {name: common[name] for name in ("currency", "law", "budget_end", "discount_rate")}
        typed["contingency"] = _with_default("contingency", own.get("contingency"), {})
        kind = _kind(own, typed)
        is_model, trains = kind != AMOUNT, typed["approach"] == TRAIN
        tokens = where((kind == SERVE) & trains, 0.0, own["tokens"])
        design = Design(
            step("Fixed size", where(is_model, own["params"], math.nan), Unit.PARAMS),
            step("Fixed tokens", where(is_model, tokens, math.nan), Unit.TOKENS),
        )
        fixed = {"approved_params": design.params, "approved_tokens": design.tokens}
        a = dated(typed | fixed | {"budget": own["budget"]})
        is_sized = step("Its money sizes its model", is_model & trains & np.isnan(design.params), Unit.NONE)
        is_fixed = step("Its cost is fixed", is_model & negated(is_sized), Unit.NONE)
        of_models = (*row_rules(a, design), *input_rules(a))
        rules = [
            Rule((kind == SERVE) & is_sized, "To only serve, it needs the model's size."),
            Rule((kind == AMOUNT) & np.isnan(a.budget), "A plain amount needs the money asked for."),
            Rule(otherwise(a.budget_end, NO_LIMIT) < a.start_date, "It starts after the budget ends."),
            *(rule._replace(broken=is_model & rule.broken) for rule in of_models if can_hold(rule.broken)),
        ]
    return Requests(a, in_use, own["priority"], own["approved"], kind, is_sized, is_fixed, rules)
