"""What a plan costs if an assumption, or the law, is wrong.

The design and the cluster are frozen. Optimising again would always spend the budget exactly, and so hide the risk.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from chinchilla_xl.core.finance.account import Account, budget_cash
from chinchilla_xl.core.finance.outcome import Capacity, Outcome
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.schedule import NO_PAST, Project, basis_of, scheduled
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.model.efficient import Bill, Limit, efficient
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.scaling import Design, tokens_for_loss
from chinchilla_xl.core.tracing.cases import case, largest, smallest, stack, to_cents
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# For each risk, the inputs that it multiplies. The first stands for them in words.
RISKS = {
    "price": ("price", "serve_price"),
    "mfu": ("mfu",),
    "demand": ("input_tokens", "output_tokens"),
    "decode_mfu": ("decode_mfu",),
    "prefill_mfu": ("prefill_mfu",),
    "utilisation": ("utilisation",),
    "experiments": ("experiments",),
    "fixed_costs": ("fixed_costs",),
}
RISK_LABELS = [PLAN_INPUTS[f"{name}_low_factor"].label.partition(",")[0] for name in RISKS]


class Risks(NamedTuple):
    """A case for each of RISKS. The factors are multiples of the plan, and the rest are changes from it."""

    best_factor: Any
    worst_factor: Any
    # What the input turns out at, in its own unit.
    worst: Any
    saving: Any
    extra_cost: Any
    extra_budget_cash: Any
    # Not a change: the cash past the whole budget.
    over_budget: Any
    extra_revenue: Any
    delay: Any


def risk_unit(name: str) -> Unit:
    return PLAN_INPUTS[RISKS[name][0]].unit


def risks(project: Project, result: Outcome, serving: Capacity) -> Risks:
    """Each goes to its best end and then to its worst. For an efficiency, the low end is the worst."""
    a, count = project.basis.a, len(RISKS)
    planned = {
        "prefill_mfu": serving.prefill_mfu,
        "decode_mfu": serving.decode_mfu,
        "serve_price": project.basis.rates.serve_price,
    }
    ends, moved = {}, {}
    for risk, names in RISKS.items():
        is_share = risk_unit(risk) is Unit.SHARE
        ends[risk] = [getattr(a, f"{risk}_{side}_factor") for side in ("low", "high")][:: -1 if is_share else 1]
        factors = stack(*(end if other == risk else 1.0 for end in ends[risk] for other in RISKS))
        for name in names:
            spec, value = PLAN_INPUTS[name], planned.get(name, getattr(a, name))
            stressed = smallest(value * factors, 1) if is_share else value * factors
            moved[name] = step(spec.label, stressed, spec.unit)
    varied = a.replace(**moved, gpus=a.gpus)
    cases = scheduled(project.design, basis_of(varied), project.past)
    worst = slice(count, None)
    at_worst = case(cases._replace(past=NO_PAST), worst)._replace(past=project.past)
    extra = step("Extra cost", to_cents(Account(cases).total_cost - result.total_cost), Unit.MONEY)
    cash = budget_cash(at_worst)
    figures = [varied.served_tokens if risk == "demand" else moved[risk] for risk in RISKS]
    best_factors, worst_factors = (stack(*side) for side in zip(*ends.values(), strict=True))
    return Risks(
        best_factors,
        worst_factors,
        stack(*(case(figure, place) for place, figure in enumerate(figures, count))),
        -case(extra, slice(count)),
        case(extra, worst),
        to_cents(cash - result.budget_cash),
        to_cents(cash - a.budget),
        to_cents(Account(at_worst).revenue - result.revenue),
        at_worst.finish_date - result.finish_date,
    )


class OtherLaws(NamedTuple):
    """A case for each law: its best design for the same money, and what ours lacks under it."""

    params: Any
    tokens: Any
    loss: Any
    our_loss: Any
    # Of training our size until it matches, on demand. NaN if it never does.
    extra_cost: Any


def other_laws(design: Design, bill: Bill, a: Assumptions, laws: Law) -> OtherLaws:
    judge = quality(laws, a.unique_tokens, a.sparsity)
    best = efficient(bill, Limit(step("Our design's cost on demand", bill.cost(design), Unit.MONEY)), *judge)
    target, ours = (
        step(label, judge.loss(each), Unit.LOSS) for label, each in (("Its best loss", best), ("Our loss", design))
    )
    needed = tokens_for_loss(design.params, target, *judge)
    extra = largest(to_cents(bill.build_cost(Design(design.params, needed - design.tokens))), 0)
    return OtherLaws(*best, target, ours, where(ours - target < 1e-9, 0.0, where(needed > 0, extra, math.nan)))
