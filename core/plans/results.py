"""One definition of each result. It gives the JSON key, the batch column, and the workbook's line and name."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.training import HOURS_HIGH, HOURS_LOW
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.finance.outcome import Capacity
from chinchilla_xl.core.finance.totals import TOTALS, likely_serve_costs
from chinchilla_xl.core.inputs.assumptions import API, TRAIN
from chinchilla_xl.core.model.scaling import extrapolation
from chinchilla_xl.core.plans.advice import recommended
from chinchilla_xl.core.plans.alerts import epochs
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.formula import always, otherwise, where
from chinchilla_xl.core.tracing.units import Unit


class Result(NamedTuple):
    label: str
    unit: Unit
    help: str = ""


RESULTS = {
    "recommended": Result("Best approach", Unit.NONE, "By present value, of those that keep the limits; or none"),
    "ask": Result("The ask", Unit.MONEY, "What the plan needs, with its contingency"),
    "params": Result("Model size", Unit.PARAMS, "Active for each token"),
    "total_params": Result("Total parameters", Unit.PARAMS, "With all the experts"),
    "tokens": Result("Training tokens", Unit.TOKENS),
    "ratio": Result("Tokens a parameter", Unit.TIMES),
    "loss": Result("Predicted loss", Unit.LOSS),
    "epochs": Result("Passes over the data", Unit.TIMES),
    "extrapolation": Result("Outside the law's fitted runs", Unit.TIMES, "1 is inside them"),
    "limited_by": Result("Limited by", Unit.NONE, "budget, deadline or approval"),
    "flops": Result("Training FLOPs", Unit.FLOPS),
    "gpu_hours": Result("GPU-hours of the final run", Unit.HOURS),
    "gpu_hours_low": Result(
        "Likely hours, low end", Unit.HOURS, "Eight in ten published runs fell in this range of their estimate"
    ),
    "gpu_hours_high": Result("Likely hours, high end", Unit.HOURS, "Given only while the efficiency is estimated"),
    "days": Result("Days of the final run", Unit.DAYS),
    "finish_date": Result("Training finishes", Unit.DATE),
    "launch_date": Result("Launch", Unit.DATE),
    **{name: Result(label, Unit.MONEY) for name, label in LINE_LABELS.items()},
    "total_cost": Result("Total cost", Unit.MONEY, "Over the whole life"),
    "budget_cash": Result(TOTALS["budget_cash"], Unit.MONEY, "In cash"),
    "present_value": Result("Present value of the cost", Unit.MONEY),
    "idle_hours": Result(TOTALS["idle_hours"], Unit.HOURS),
    "revenue": Result("Revenue", Unit.MONEY),
    "gross_margin": Result("Gross margin, before idle capacity", Unit.SHARE, "After serving, API and service costs"),
    "gross_margin_after_idle": Result("Gross margin, after idle capacity", Unit.SHARE),
    "payback_date": Result("Pays back on", Unit.DATE, "When revenue has repaid all the cash"),
    "npv": Result("Net present value", Unit.MONEY, "Of revenue less cash"),
    "cost_per_million_input": Result("Serving a million input tokens", Unit.UNIT_COST),
    "cost_per_million_output": Result("Serving a million output tokens", Unit.UNIT_COST),
    "serve_cost_low": Result(
        "Likely serving cost, low end", Unit.MONEY, "Eight in ten measurements fell in this range of their estimate"
    ),
    "serve_cost_high": Result(
        "Likely serving cost, high end", Unit.MONEY, "Given only while an efficiency is estimated"
    ),
    "prefill_mfu": Result("Prompt efficiency", Unit.SHARE, "In force: the estimate, or your own"),
    "decode_mfu": Result("Generating efficiency", Unit.SHARE, "In force: the estimate, or your own"),
    "requests_an_hour": Result("Requests an hour for a GPU", Unit.COUNT, "While it is busy"),
    "tokens_a_second": Result("Output of a GPU", Unit.SPEED, "While it is busy, with prompts read too"),
    "replica_gpus": Result("GPUs for a replica", Unit.GPUS, "The fewest that hold the model and reach the speed"),
    "top_speed": Result("Top speed", Unit.SPEED, "For one user"),
    "launch_fleet": Result("Serving fleet at launch", Unit.GPUS),
    "final_fleet": Result("Serving fleet at the end", Unit.GPUS),
}
# What only some rows of a table have.
ROW_RESULTS = {
    "over_budget": Result("Over budget", Unit.MONEY),
    "optimal_params": Result("Optimal size", Unit.PARAMS),
    "optimal_tokens": Result("Optimal tokens", Unit.TOKENS),
    "optimal_loss": Result("Optimal loss", Unit.LOSS),
    "proposed_loss": Result("Proposal's loss", Unit.LOSS),
    "proposed_cost": Result("Proposal's cost", Unit.MONEY),
    "flops_budget": Result("FLOPs given", Unit.FLOPS),
    "basis": Result("Planned from", Unit.NONE),
}


# An API has no model, so these do not apply to it.
_OF_A_MODEL = (
    *("params", "total_params", "tokens", "flops", "gpu_hours", "days", "finish_date", "launch_fleet", "final_fleet"),
    *Capacity._fields,
)


def results(solution: Solution) -> dict[str, Any]:
    """Each of RESULTS, with NaN for what does not apply."""
    a, result, d, progress = solution.a, solution.result, solution.project.drivers, solution.project.progress
    has_begun = progress.run_done > 0 if progress else False
    hours = where(a.is_typed("mfu") | has_begun | (result.tokens == 0), math.nan, result.gpu_hours)
    is_estimated = (result.served > 0) & (a.served_tokens > 0) & (np.isnan(a.prefill_mfu) | np.isnan(a.decode_mfu))
    by_law = {
        "epochs": epochs(result.tokens, solution.quality.data),
        "extrapolation": otherwise(extrapolation(*result.design, solution.quality.law), math.nan),
    }
    found = {
        **vars(result),
        **solution.capacity._asdict(),
        **{name: where(a.approach == TRAIN, figure, math.nan) for name, figure in by_law.items()},
        "recommended": recommended(solution),
        "limited_by": where(a.approach == TRAIN, solution.sizing.limited_by, ""),
        "gpu_hours_low": otherwise(hours * HOURS_LOW, math.nan),
        "gpu_hours_high": otherwise(hours * HOURS_HIGH, math.nan),
        **likely_serve_costs(solution.project, is_estimated),
        "launch_fleet": np.ceil(largest(d.fleet(d.hosted_from), d.least_fleet)),
        "final_fleet": np.ceil(largest(d.fleet(d.demand_until), d.least_fleet)),
    }
    if not always(is_api := a.approach == API, False):
        found |= {name: where(is_api, math.nan, found[name]) for name in _OF_A_MODEL}
    return {name: found[name] for name in RESULTS}
