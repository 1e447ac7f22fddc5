"""Many plans in one vectorised pass.

A row with a budget is optimised in money, and one with flops in compute. One with a design is costed as it stands,
beside the optimum for its budget or, if it has none, for its own cost. A row that adapts an open model, or pays an
API, needs none of these.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import NO_NUMBER, UNREADABLE, Alert, Faults, Rule
from chinchilla_xl.core.finance.rates import quality
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.inputs.arguments import INPUTS
from chinchilla_xl.core.inputs.assumptions import FEWEST_PARAMS, FEWEST_TOKENS, PLAN_INPUTS, TRAIN, Assumptions
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.parsing import TYPED, Notation
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.model.efficient import Limit, efficient
from chinchilla_xl.core.model.scaling import Design, afforded_tokens, serving_flops, training_flops
from chinchilla_xl.core.model.solvers import optimum
from chinchilla_xl.core.plans.advice import advice
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.plans.row_rules import cluster_for, row_rules
from chinchilla_xl.core.plans.sizing import committed, size
from chinchilla_xl.core.plans.solve import Solution, proposal, solve
from chinchilla_xl.core.tracing.cases import either
from chinchilla_xl.core.tracing.formula import Value, otherwise, where

DESIGN_INPUTS = {name: INPUTS[name] for name in ("flops", "params", "tokens", "total_params", "epochs")}
DESIGN_INPUTS["tokens"] = replace(
    INPUTS["tokens"], may_be_zero=True, help="Tokens trained on. 0 is a row that only serves."
)
ROW_INPUTS = PLAN_INPUTS | DESIGN_INPUTS
# Published FLOPs and sparsities are rounded, and FLOPs may count attention too.
_ROUNDING = 0.1
# What a row is planned from.
_BASES = np.array(["budget", "flops", "design", "approach"], dtype=object)


class Plans(NamedTuple):
    assumptions: Assumptions
    solution: Solution
    # RESULTS, and those of ROW_RESULTS that the table can have, with NaN where they do not apply.
    results: dict[str, Any]
    advice: list[Alert]
    alerts: list[Alert]


class Rows(NamedTuple):
    """A table's inputs. Where a row gives no design, that is NaN."""

    a: Assumptions
    design: Design
    flops: Any
    has_flops: bool


def _with_experts(a: Assumptions, params: Any, total: Any, faults: Faults) -> Assumptions:
    sparsity, spec = total / params, PLAN_INPUTS["sparsity"]
    faults.apply(
        [
            Rule(
                np.isfinite(sparsity) & ~spec.allows(sparsity),
                f"total_params must be {spec.bounds} times the active parameters.",
                "total_params",
            ),
            Rule(
                (a.sparsity != 1) & (np.abs(sparsity / a.sparsity - 1) > _ROUNDING),
                "sparsity is not total_params over params: give one.",
                "sparsity",
            ),
        ]
    )
    return a if np.isnan(total).all() else a.replace(sparsity=otherwise(sparsity, a.sparsity))


@np.errstate(all="ignore")
def read_rows(
    a: Assumptions, cells: Mapping[str, Any], notations: Mapping[str, Notation], has_usual_budget: bool, faults: Faults
) -> Rows:
    flops, params, tokens, total, passes = (
        read_amounts(cells.get(name), spec, faults, notations.get(name, TYPED)).values
        for name, spec in DESIGN_INPUTS.items()
    )
    params = otherwise(params, total)
    a = _with_experts(a, params, total, faults)
    if has_usual_budget:
        a = a.replace(budget=where(np.isfinite(flops) & blanks(cells.get("budget")), np.nan, a.budget))
    repeats = (passes != 1) & np.isfinite(passes) & np.isfinite(tokens)
    if np.any(repeats):
        # Beside epochs, tokens are those of one pass.
        a = a.replace(unique_tokens=otherwise(a.unique_tokens, where(repeats & (passes > 1), tokens, np.nan)))
        tokens = where(repeats, tokens * passes, tokens)
    off_6nd = np.abs(flops / training_flops(params, tokens) - 1) > _ROUNDING
    tokens = otherwise(tokens, afforded_tokens(flops, params))
    is_design, has_budget = np.isfinite(params) & np.isfinite(tokens), np.isfinite(a.budget)
    by_flops = np.isfinite(flops) & ~is_design
    faults.apply(
        [
            *row_rules(a, Design(params, tokens), flops),
            Rule(by_flops & has_budget, "It has both a budget and flops: give one.", "flops", UNREADABLE),
            Rule(off_6nd, "flops is not 6 × params × tokens: leave it blank to cost the design.", "flops"),
            Rule((tokens > 0) & (tokens < FEWEST_TOKENS), "flops is too small for this size: check its unit.", "flops"),
            Rule(
                by_flops & (serving_flops(1, a.served_tokens) >= flops),
                "flops is too small to serve this demand.",
                "flops",
            ),
            Rule(
                (is_design | by_flops) & np.isfinite(a.approved_params),
                "It has approved_params as well as its own design: give one.",
                "approved_params",
            ),
            *input_rules(a),
        ]
    )
    return Rows(a, Design(params, tokens), where(by_flops, flops, np.nan), "flops" in cells)


def _best_beside(rows: Rows, solution: Solution) -> dict[str, Any]:
    a, bill, judge = rows.a, solution.bill, solution.quality
    best = efficient(bill, Limit(bill.cost(rows.design)), *judge)
    if np.isfinite(a.budget).any():
        basis = solution.planned.basis._replace(a=a)
        best = either(np.isfinite(a.budget), size(basis, committed(basis), bill, judge).design, best)
    figures = {"optimal_params": best.params, "optimal_tokens": best.tokens, "optimal_loss": judge.loss(best)}
    found = {
        name: np.where((rows.design.tokens > 0) & (best.params > 0), figure, np.nan) for name, figure in figures.items()
    }
    return found | {
        "over_budget": np.where(np.isfinite(rows.design.params), solution.result.budget_cash - a.cap, np.nan)
    }


@np.errstate(all="ignore")
def plan_rows(rows: Rows, faults: Faults) -> Plans:
    a, design = rows.a, rows.design
    is_design, by_flops = np.isfinite(design.params), np.isfinite(rows.flops)
    if np.any(by_flops):
        law, data = quality(a.law, a.unique_tokens, a.sparsity)
        design = either(by_flops, optimum(rows.flops, law, a.served_tokens, data), design)
        faults.apply(
            [
                Rule(
                    by_flops & (design.params < FEWEST_PARAMS),
                    "flops is too small for any model: check its unit.",
                    "flops",
                )
            ]
        )
    if np.any(is_design | by_flops):
        a = a.replace(
            gpus=cluster_for(a, design),
            approved_params=otherwise(design.params, a.approved_params),
            approved_tokens=otherwise(design.tokens, a.approved_tokens),
        )
    solution = solve(a, partial(faults.apply, currency=a.currency))
    faults.add(~np.isfinite(solution.result.total_cost), NO_NUMBER)

    found = results(solution)
    proposal_cash: Value = np.nan
    found["limited_by"] = where(is_design | by_flops, "", found["limited_by"])
    found["basis"] = _BASES[where(a.approach == TRAIN, by_flops + 2 * is_design, -1)]
    # By the table's columns and not its rows, so that every part of a table has the same results.
    if rows.has_flops:
        found["flops_budget"] = rows.flops
    if np.ndim(rows.design.params):
        found |= _best_beside(rows, solution)
    if np.ndim(a.proposed_params) or np.isfinite(a.proposed_params):
        proposed = proposal(solution)
        is_proposed = solution.is_trained & np.isfinite(a.proposed_params)
        found["proposed_loss"], found["proposed_cost"], proposal_cash = (
            where(is_proposed, figure, np.nan) for figure in (proposed.loss, proposed.total_cost, proposed.budget_cash)
        )
    return Plans(rows.a, solution, found, advice(solution), plan_alerts(solution, proposal_cash))
