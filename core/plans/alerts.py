"""What a reader of a plan should know, though its arithmetic is sound."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.training import gpus_to_hold
from chinchilla_xl.core.decision.comparison import ROUNDING
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.finance.likely_mistakes import likely_mistakes
from chinchilla_xl.core.inputs.assumptions import API, Assumptions
from chinchilla_xl.core.inputs.defaults import whole_nodes
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Data, Design, extrapolation, marginal_worth
from chinchilla_xl.core.plans.sizing import APPROVAL, BUDGET, DEADLINE
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import DAYS_A_YEAR
from chinchilla_xl.core.tracing.formula import Constant, Value, always, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure, as_money
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MANY_EPOCHS = Constant(4, "many_epochs", "Alert above this many passes over the data")
LITTLE_WORTH = Constant(0.25, "little_worth", "Alert when more money buys this share of its usual gain")
MANY_EXPERTS = Constant(32, "many_experts", "Alert above this sparsity")
LITTLE_LEFT = Constant(0.001, "little_left", "Alert when a replica's size leaves this share of the budget")
MUCH_IDLE = Constant(0.1, "much_idle", "Alert when this share of the contract is idle")


def epochs(tokens: Value, data: Data) -> Value:
    passes: Value = largest(tokens / data.unique_tokens, 1)
    return passes


def extrapolation_alerts(design: Design, law: Law, applies: Any = True) -> list[Alert]:
    outside = step("Times outside the fitted runs", otherwise(extrapolation(*design, law), 0.0), Unit.TIMES)
    known = "The design is an extrapolation: {} times outside the experiments behind the scaling law."
    unknown = "The runs behind this law are not known, so the design may be an extrapolation."
    return [
        alert("Extrapolation", applies & (outside > 1), known, outside),
        alert("Unknown fitted range", applies & (outside == 0), unknown),
    ]


def overspend_alert(what: str, cash: Value, a: Assumptions) -> Alert:
    """Contingency is not there to be planned away. Rounding error is no overspend."""
    over = otherwise(cash - a.cap, 0.0)
    words = f"The {what} is over budget by {{}}, before any use of contingency."
    return alert(f"Costly {what}", over > otherwise(a.budget, 0.0) * ROUNDING, words, as_money(over))


def _limits(solution: Solution) -> list[Alert]:
    result, project = solution.result, solution.project
    a = project.basis.a
    slack = otherwise(a.budget, 0.0) * ROUNDING
    over, left = otherwise(result.budget_cash - a.budget, 0.0), otherwise(a.cap - result.budget_cash, 0.0)
    days = step("Days to train by the deadline", otherwise(a.deadline - a.start_date - a.launch_days, 0.0), Unit.DAYS)
    has_begun = project.progress.today > 0 if project.progress else False
    in_time = whole_nodes(a.gpus * project.drivers.training_end / largest(days, 1), a.gpus_per_node)
    return [
        alert(
            "Over budget",
            over > slack,
            "The plan is over budget by {}: its limit is {}, with any contingency.",
            as_money(over),
            as_money(a.budget),
            is_breach=True,
        ),
        alert(
            "Deadline",
            project.is_late,
            "The plan launches on {}, which misses its deadline.",
            Figure(result.launch_date, Unit.DATE),
            is_breach=True,
        ),
        alert(
            "GPUs for the deadline",
            project.is_late & (days > 0) & negated(has_begun),
            "Meeting the deadline takes {} GPUs.",
            Figure(in_time, Unit.GPUS),
        ),
        alert(
            "Contingency in use",
            (left < -slack) & (over <= slack),
            "The plan uses {} of its contingency.",
            as_money(-left),
        ),
        alert(
            "Time binds",
            solution.is_trained & (solution.sizing.limited_by == DEADLINE) & (left > slack),
            "Time limits the model, not money: the plan needs {} less than the budget.",
            as_money(a.budget - result.ask),
        ),
        alert(
            "Replica binds",
            solution.is_trained
            & (solution.sizing.limited_by == BUDGET)
            & (left > otherwise(a.budget, 0.0) * LITTLE_LEFT),
            "A larger model would need twice the GPUs for a replica, so the plan needs {} less than the budget.",
            as_money(a.budget - result.ask),
        ),
        alert(
            "Idle contract",
            result.idle_hours > MUCH_IDLE * (result.idle_hours + result.used_hours) + 1,
            "The contracts have {} idle GPU-hours, which cost {}.",
            Figure(result.idle_hours, Unit.HOURS),
            as_money(result.idle_cost),
        ),
        alert(
            "Lost demand",
            (a.served_tokens > 0) & (project.drivers.hosted_from > project.drivers.api_until + 1),
            "Demand starts {} days before launch. With no API prices, that demand is lost.",
            Figure(project.drivers.hosted_from - project.drivers.api_until, Unit.DAYS),
        ),
    ]


def _hardware(solution: Solution) -> list[Alert]:
    a, result, d, serving = solution.a, solution.result, solution.project.drivers, solution.capacity
    is_served = (a.served_tokens > 0) & (a.approach != API)
    to_hold = otherwise(gpus_to_hold(result.total_params, a.gpu), 0.0)
    is_estimated = is_served & (np.isnan(a.prefill_mfu) | np.isnan(a.decode_mfu))
    return [
        alert(
            "Training memory",
            (result.tokens > 0) & (to_hold > d.gpus),
            "The cluster's memory cannot hold the training run, which needs at least {} GPUs.",
            Figure(to_hold, Unit.GPUS),
        ),
        alert(
            "Too fast",
            is_served & (a.speed > otherwise(serving.top_speed, NO_LIMIT)),
            "This model tops out at about {} tokens a second on its serving chip, which is under the speed asked for.",
            Figure(serving.top_speed, Unit.SPEED),
        ),
        alert(
            "Thin demand",
            is_served & (smallest(d.fleet(d.hosted_from), d.fleet(d.demand_until)) < d.least_fleet),
            "At times, demand fills less than one {}-GPU replica, which is paid for in full.",
            Figure(d.least_fleet, Unit.GPUS),
        ),
        alert(
            "Unmeasured chip",
            is_estimated & np.isnan(a.serve_gpu.serve_factor),
            "Serving is unmeasured on this family of chips, so its estimate is borrowed from NVIDIA's.",
        ),
    ]


def _catalogue_prices(a: Assumptions, is_trained: Any) -> list[Alert]:
    has_own_price = (a.serve_gpu.name != a.gpu.name) | (negated(is_trained) & negated(a.is_typed("price")))
    return [
        alert(
            f"{use.capitalize()} price is not a quote",
            applies & negated(a.is_typed(name)),
            f"The {use} price is the catalogue's, dated {{}}: replace it with a quote.",
            Figure(chip.price_date, Unit.TEXT),
        )
        for use, name, chip, applies in (
            ("training", "price", a.gpu, is_trained),
            ("serving", "serve_price", a.serve_gpu, (a.served_tokens > 0) & (a.approach != API) & has_own_price),
        )
    ]


def _model(solution: Solution) -> list[Alert]:
    a, result, (law, data) = solution.a, solution.result, solution.quality
    passes, is_trained = epochs(result.tokens, data), solution.is_trained
    is_stale = False
    if not always(passes, 1):
        is_stale = where(is_trained & (passes > 1), marginal_worth(result.params, law, data) < LITTLE_WORTH, False)
    return [
        alert(
            "Data exhausted",
            is_stale,
            "More money buys almost nothing: the data is exhausted. Spend less, or find more data.",
        ),
        alert(
            "Many epochs",
            is_trained & (passes > MANY_EPOCHS),
            "The run passes over its data {} times, and each repeat is worth less.",
            passes,
        ),
        alert(
            "Many experts",
            is_trained & (a.sparsity > MANY_EXPERTS),
            "Few published models are this sparse, so the gain from experts is uncertain.",
        ),
        long_build(solution),
        *extrapolation_alerts(result.design, law, is_trained),
        alert(
            "No experiments",
            is_trained & (a.experiments == 0),
            "No experiments or failed runs are budgeted. Published projects spent 0.6 to 4.6 times the final run.",
        ),
    ]


def long_build(solution: Solution) -> Alert:
    d = solution.planned.drivers
    words = "Experiments and training take {} years on this cluster: add GPUs."
    return alert("Long build", d.training_end > DAYS_A_YEAR + 1 + INSTANT, words, d.training_end / DAYS_A_YEAR)


def doubtful_law(solution: Solution) -> Alert:
    doubts = solution.a.law.doubts
    words = "The scaling law is in doubt. {}"
    return alert("Doubtful law", solution.is_trained & (doubts != ""), words, Figure(doubts, Unit.TEXT))


def plan_alerts(solution: Solution, proposal_cash: Value = math.nan) -> list[Alert]:
    """Breaches come first, then doubts about the law, then likely mistakes, then caveats."""
    a, result, is_trained = solution.a, solution.result, solution.is_trained
    is_lopsided = is_trained & (solution.sizing.limited_by != APPROVAL) & (result.tokens < result.params)
    found = [
        doubtful_law(solution),
        alert(
            "Lopsided design",
            is_lopsided & (a.law.doubts == "") & np.isnan(a.unique_tokens),
            "The design has fewer tokens than parameters, which no lab does. Check the scaling law.",
        ),
        *likely_mistakes(a),
        *_limits(solution),
        overspend_alert("proposed design", proposal_cash, a),
        *_hardware(solution),
        *_catalogue_prices(a, result.tokens > 0),
        *_model(solution),
    ]
    return sorted(found, key=lambda each: not each.is_breach)
