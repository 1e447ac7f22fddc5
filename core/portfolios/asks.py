"""What each request asks for, what it needs, and whether another approach would cost less."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.decision.approaches import APPROACH_LABELS
from chinchilla_xl.core.finance.totals import budget_cash
from chinchilla_xl.core.inputs.assumptions import ADAPT, API, TRAIN
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.row_rules import cluster_for
from chinchilla_xl.core.portfolios.costing import added_up_to, project_of, trained
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.portfolios.requests import Requests
from chinchilla_xl.core.tracing.cases import HALF_CENT, smallest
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
    # The approach that costs least over the whole life, or NaN if it has only one; and what that saves, or 0.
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
    given = {
        TRAIN: np.isfinite(design.params),
        ADAPT: np.isfinite(a.open_params),
        API: np.isfinite(a.api_price_in) & (a.served_tokens > 0),
    }
    costs, needs = [], []
    for number, is_given in given.items():
        applies = where(in_use, (requests.kind != AMOUNT) & is_given, False)
        with section(APPROACH_LABELS[number], applies):
            project = project_of(a.replace(gpus=gpus), design, origin, number)
            cost = added_up_to(project, ("total_cost",))["total_cost"]
            costs.append(step("Its cost", where(applies, cost, math.nan), Unit.MONEY))
            need = budget_cash(project) / after_contingency(1.0, a.contingency)
            needs.append(step("What it needs", where(applies, need, math.nan), Unit.MONEY))
    with section("The asks", in_use):
        need = step("Needed for its approach", choose(a.approach, *needs), Unit.MONEY)
        asked = step("Asked", otherwise(a.budget, need), Unit.MONEY)
        wanted = step("Asked, and needed", where(requests.is_fixed, smallest(asked, need), asked), Unit.MONEY)
        least = step("Least cost of any approach", smallest(*(otherwise(each, NO_LIMIT) for each in costs)), Unit.MONEY)
        gap = otherwise(choose(a.approach, *costs) - least, 0.0)
        saving = step("The cheapest approach saves", where(gap > HALF_CENT, gap, 0.0), Unit.MONEY)
        train, adapt, _ = (otherwise(each, NO_LIMIT) == least for each in costs)
        cheapest = where(saving > 0, where(train, TRAIN, where(adapt, ADAPT, API)), a.approach)
        has_choice = sum(where(np.isfinite(each), 1.0, 0.0) for each in costs) > 1
        cheapest = step("The cheapest approach", where(has_choice, cheapest, math.nan), Unit.COUNT)
    return Asks(asked, wanted, gpus, design, cheapest, saving)
