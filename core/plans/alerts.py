"""What a reader of a plan should know, though its arithmetic is sound."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.training import gpus_to_hold
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.history import NO_HISTORY, History
from chinchilla_xl.core.finance.ledger import Ledger
from chinchilla_xl.core.finance.schedule import INSTANT
from chinchilla_xl.core.finance.likely_mistakes import slips
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.inputs.defaults import whole_nodes
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Data, Design, extrapolation, marginal_worth
from chinchilla_xl.core.plans.sizing import APPROVAL, DEADLINE
from chinchilla_xl.core.plans.solve import Solution
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.dates import DAYS_A_YEAR, HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Constant, Value, always, negated, otherwise
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

MANY_EPOCHS = Constant(4, "many_epochs", "Alert above this many passes over the data")
LITTLE_WORTH = Constant(0.25, "little_worth", "Alert when more money buys this share of its usual gain")
MANY_EXPERTS = Constant(32, "many_experts", "Alert above this sparsity")
MUCH_IDLE = Constant(0.1, "much_idle", "Alert when this share of the contract is idle")
MUCH_UNDER = Constant(0.05, "much_under", "Alert when cash to date is this share under its budget")


def _money(amount: Value) -> Figure:
    return Figure(amount, Unit.MONEY)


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
    return alert(f"Costly {what}", over > otherwise(a.budget, 0.0) / 1e9, words, _money(over))


def _limits(solution: Solution) -> list[Alert]:
    a, result, project, sizing = solution.a, solution.result, solution.project, solution.sizing
    slack = a.budget / 1e9
    over, left = result.budget_cash - a.budget, a.cap - result.budget_cash
    days = otherwise(a.deadline - a.start_date, 1.0)
    needed = whole_nodes(project.training_end * project.gpus / days, a.gpus_per_node)
    is_late, is_running = project.is_late, project.past.end > 0
    return [
        alert(
            "Over budget",
            over > slack,
            "The plan is over budget by {}, with any contingency spent.",
            _money(over),
            is_breach=True,
        ),
        alert(
            "Deadline",
            is_late & negated(is_running),
            "The plan misses its deadline. Meeting it takes {} GPUs.",
            Figure(needed, Unit.GPUS),
            is_breach=True,
        ),
        alert(
            "Late run",
            is_late & is_running,
            "The forecast is for a finish on {}, after the deadline.",
            Figure(result.finish_date, Unit.DATE),
            is_breach=True,
        ),
        alert(
            "Contingency in use",
            (left < -slack) & (over <= slack),
            "The plan uses {} of its contingency.",
            _money(-left),
        ),
        alert(
            "Time binds",
            (sizing.limited_by == DEADLINE) & (left > slack),
            "Time limits the model, not money: {} of the budget is left, which {} GPUs would use.",
            _money(left),
            Figure(sizing.gpus_to_spend, Unit.GPUS),
        ),
        alert(
            "Idle contract",
            result.idle_hours > MUCH_IDLE * Ledger(project).contract_hours,
            "The contract has {} idle GPU-hours, which cost {}.",
            Figure(result.idle_hours, Unit.HOURS),
            _money(result.idle_cost),
        ),
        alert(
            "No payback",
            (result.revenue > 0) & np.isnan(result.payback_date),
            "The plan never pays back: revenue falls {} short of its cost.",
            _money(result.total_cost - result.revenue),
        ),
    ]


def has_thin_demand(solution: Solution) -> Any:
    """At times it fills less than one replica, of which the plan pays only for the share that it uses."""
    project = solution.project
    least = smallest(project.fleet(0.0), project.fleet(project.basis.service_days))
    return (solution.a.served_tokens > 0) & (least < otherwise(solution.capacity.replica_gpus, 0.0))


def _hardware(solution: Solution) -> list[Alert]:
    a, result, project, serving = solution.a, solution.result, solution.project, solution.capacity
    is_served, to_hold = a.served_tokens > 0, otherwise(gpus_to_hold(result.total_params, a.gpu), 0.0)
    replica = otherwise(serving.replica_gpus, 0.0)
    always_up = replica * project.basis.service_days * HOURS_A_DAY * project.basis.rates.serve_price
    is_estimated = is_served & (np.isnan(a.prefill_mfu) | np.isnan(a.decode_mfu))
    return [
        alert(
            "Training memory",
            (result.tokens > 0) & (to_hold > project.gpus),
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
            has_thin_demand(solution),
            "At times, demand fills less than one {}-GPU replica. Keeping one up throughout would cost {}.",
            Figure(replica, Unit.GPUS),
            _money(always_up),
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
            ("serving", "serve_price", a.serve_gpu, (a.served_tokens > 0) & has_own_price),
        )
    ]


def _model(solution: Solution) -> list[Alert]:
    a, result, (law, data) = solution.a, solution.result, solution.quality
    passes, days, is_trained = epochs(result.tokens, data), solution.project.training_end, result.tokens > 0
    is_stale = False if always(passes, 1) else (passes > 1) & (marginal_worth(result.params, law, data) < LITTLE_WORTH)
    return [
        alert(
            "Data exhausted",
            is_stale,
            "More money buys almost nothing: the data is exhausted. Spend less, or find more data.",
        ),
        alert(
            "Many epochs",
            passes > MANY_EPOCHS,
            "The run passes over its data {} times, and each repeat is worth less.",
            passes,
        ),
        alert(
            "Many experts",
            a.sparsity > MANY_EXPERTS,
            "Few published models are this sparse, so the gain from experts is uncertain.",
        ),
        alert(
            "Long build",
            days > DAYS_A_YEAR + 1 + INSTANT,
            "Experiments and training take {} years on this cluster: add GPUs.",
            days / DAYS_A_YEAR,
        ),
        *extrapolation_alerts(result.design, law, is_trained),
        alert(
            "No serving", a.served_tokens == 0, "No serving is budgeted. With demand, a smaller model would be better."
        ),
        alert(
            "No experiments",
            is_trained & (a.experiments == 0),
            "No experiments or failed runs are budgeted. Published projects spent 0.6 to 4.6 times the final run.",
        ),
    ]


def plan_alerts(solution: Solution, proposal_cash: Value = math.nan, history: History = NO_HISTORY) -> list[Alert]:
    """Breaches come first, then doubts about the law, then likely slips, then caveats."""
    a = solution.a
    missing = "The actuals have no cash for {}, so its approved budget stands in. Enter it, or 0."
    is_lopsided = (solution.sizing.limited_by != APPROVAL) & (solution.result.tokens < solution.result.params)
    found = [
        alert("Doubtful law", a.law.doubts != "", "The scaling law is in doubt. {}", Figure(a.law.doubts, Unit.TEXT)),
        alert(
            "Lopsided design",
            is_lopsided & (a.law.doubts == "") & np.isnan(a.unique_tokens),
            "The design has fewer tokens than parameters, which no lab does. Check the scaling law.",
        ),
        alert(
            "Unreported use",
            history.unreported > 1,
            "{} was budgeted to date for uses that the actuals leave empty, and the forecast takes it as saved."
            " Enter them, or 0, and the run's tokens.",
            _money(history.unreported),
        ),
        alert(
            "Underspend",
            (history.underspend > MUCH_UNDER * history.budgeted + 1)
            & (history.unreported <= 1)
            & (history.past.has_tokens == 0),
            "Cash to date is {} under its budget, and the forecast takes that as saved."
            " Enter any cost that is missing or, if the run is late, its tokens.",
            _money(history.underspend),
        ),
        *slips(a),
        *_limits(solution),
        alert(
            "Missing month",
            history.missing_month > 0,
            missing,
            Figure(history.missing_month, Unit.MONTH),
            is_breach=True,
        ),
        alert(
            "Unreported progress",
            history.silent_month > 0,
            "The actuals for {} have neither the run's tokens nor its hours, so it counts as idle. Enter them, or 0.",
            Figure(history.silent_month, Unit.MONTH),
            is_breach=True,
        ),
        overspend_alert("proposed design", proposal_cash, a),
        *_hardware(solution),
        *_catalogue_prices(a, solution.result.tokens > 0),
        *_model(solution),
    ]
    return sorted(found, key=lambda each: not each.is_breach)
