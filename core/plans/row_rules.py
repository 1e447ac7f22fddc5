"""What a row of a table must have, and the cluster that it gets. A batch and a portfolio share these."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.errors import UNREADABLE, Rule
from chinchilla_xl.core.finance.rates import rates
from chinchilla_xl.core.inputs.assumptions import TRAIN, Assumptions
from chinchilla_xl.core.inputs.defaults import after_contingency
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def row_rules(a: Assumptions, design: Design, flops: Any = None) -> list[Rule]:
    """`design` is NaN where a row gives none. Only a batch has `flops`, and its option --only-serves."""
    has_params, has_tokens, trains = np.isfinite(design.params), np.isfinite(design.tokens), a.approach == TRAIN
    has_design, or_flops, hint = has_params | has_tokens, "", "."
    if flops is not None:
        has_design, or_flops, hint = has_design | np.isfinite(flops), ", or flops", ": add --only-serves."
    return [
        Rule(
            negated(trains) & has_design,
            f"Only the approach train takes params{or_flops} or tokens. An open model has open_params and"
            " tuning_tokens.",
            "approach",
        ),
        Rule(
            has_params != has_tokens,
            f"params and tokens go together: give both or neither. If it only serves, tokens is 0{hint}",
            "params",
            UNREADABLE,
        ),
        Rule(
            trains & np.isnan(a.budget) & negated(has_design),
            f"It needs a budget{or_flops}, or params and tokens, or the approach adapt or api.",
            "budget",
            UNREADABLE,
        ),
        Rule(
            (otherwise(design.tokens, 1.0) == 0) & (a.served_tokens == 0),
            "With tokens of 0 it only serves, so it needs demand.",
            "tokens",
        ),
    ]


def covering_budget(a: Assumptions, design: Design) -> Value:
    """One that just pays for this design on demand."""
    cost = rates(a).bill().cost(design) + a.fixed_costs + a.service_costs * a.service_months
    return cost / after_contingency(1.0, a.contingency)


def cluster_for(a: Assumptions, design: Design) -> Value:
    """A design with no budget gets the default cluster of the budget that covers it."""
    budget = otherwise(a.budget, otherwise(covering_budget(a, design), np.nan))
    return a.replace(budget=step("Money that sets the cluster", budget, Unit.MONEY)).gpus
