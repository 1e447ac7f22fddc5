"""What each request asks for, what it needs, and whether another approach would cost less."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.approaches import APPROACH_LABELS, described, first_of
from chinchilla_xl.core.decision.comparison import ranked
from chinchilla_xl.core.finance.totals import budget_cash
from chinchilla_xl.core.inputs.assumptions import TRAIN
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.row_rules import cluster_for
from chinchilla_xl.core.portfolios.costing import periods_of, present_value, project_of, timeline_from, trained
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.requests import Requests, can_hold
from chinchilla_xl.core.tracing.cases import largest, smallest, to_cents
from chinchilla_xl.core.tracing.formula import Value, choose, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Asks(NamedTuple):
    """Each figure has a value for each request."""

    # As typed, or else what it needs.
    asked: Any
    # The same, but no more than a fixed design needs.
    wanted: Any
    # The cluster, and the model that it would train. That is NaN if there is none.
    gpus: Any
    design: Design
    # The approach that costs least at present value, or NaN if it has only one; and what that saves, or 0.
    cheapest: Any
    saving: Any


def _design(requests: Requests, gpus: Any, origin: Value) -> Design:
    trains = requests.in_use & (requests.kind != AMOUNT) & (requests.a.approach == TRAIN)
    with section("What the ask would train", trains):
        sizing = trained(requests.a.replace(gpus=gpus), origin).sizing
        is_real = trains & sizing.is_found
        return Design(
            step("Size for the ask", where(is_real, sizing.design.params, math.nan), Unit.PARAMS),
            step("Tokens for the ask", where(is_real, sizing.design.tokens, math.nan), Unit.TOKENS),
        )


def asks(requests: Requests, origin: Value) -> Asks:
    """Training is compared only for a request that trains, since any budget can train some small model."""
    a, in_use = requests.a, requests.in_use
    with section("Each request's cluster", in_use):
        gpus = cluster_for(a, Design(a.approved_params, a.approved_tokens))
    design = _design(requests, gpus, origin)
    with section("The approaches that each request describes", in_use):
        given = described(a, np.isfinite(design.params))
        given = {
            key: step(APPROACH_LABELS[key], (requests.kind != AMOUNT) & it, Unit.NONE) for key, it in given.items()
        }
        has_choice: Any = step("It has a choice", sum(where(each, 1, 0) for each in given.values()) > 1, Unit.NONE)
        periods = periods_of(timeline_from(origin, a)) if can_hold(has_choice) else []
    worths, needs = [], []
    for number, is_given in given.items():
        applies = where(in_use, is_given, False)
        with section(APPROACH_LABELS[number], applies):
            project = project_of(a.replace(gpus=gpus), design, origin, number)
            need = budget_cash(project) / after_contingency(1.0, a.contingency)
            needs.append(step("What it needs", where(applies, need, math.nan), Unit.MONEY))
            with section("", has_choice):
                worths.append(-otherwise(present_value(project, periods), 0.0))
    with section("The asks", in_use):
        need = step("Needed for its approach", choose(a.approach, *needs), Unit.MONEY)
        asked = step("Asked", otherwise(a.budget, need), Unit.MONEY)
        wanted = step("Asked, and needed", where(requests.is_fixed, smallest(asked, need), asked), Unit.MONEY)
        best = step("The first in rank", largest(first_of(ranked(worths, list(given.values()))), TRAIN), Unit.COUNT)
        is_compared = has_choice & choose(a.approach, *given.values())
        gain = to_cents(choose(best, *worths) - choose(a.approach, *worths))
        saving = step("The cheapest approach saves", where(is_compared, gain, 0.0), Unit.MONEY)
        cheapest = where(is_compared, where(saving > 0, best, a.approach), math.nan)
        return Asks(asked, wanted, gpus, design, step("The cheapest approach", cheapest, Unit.COUNT), saving)
