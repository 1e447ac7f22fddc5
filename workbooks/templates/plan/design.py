"""The Plan sheet: how the money becomes a design, and what an ML lead will ask of it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.training import SHORT_CONTEXT, hourly_flops
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.model.efficient import imbalance_of
from chinchilla_xl.core.model.uncertainty import CONFIDENCE
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.plans.solve import proposal, size_interval
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import Text, fill, join, more_or_less, percent, short
from chinchilla_xl.core.tracing.formula import Formula, Value, otherwise, where
from chinchilla_xl.core.tracing.steps import kept, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, count, if_error, live, span
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model, Note

_DESIGN = ("params", "total_params", "tokens", "ratio", "loss", "flops", "gpu_hours", "days", "finish_date")
_MONEY = ("train_cost", "experiments_cost", "serve_cost")
_SERVING = (
    "prefill_mfu",
    "decode_mfu",
    "tokens_a_second",
    "requests_an_hour",
    "replica_gpus",
    "top_speed",
    "launch_fleet",
    "final_fleet",
    "serve_cost_low",
    "serve_cost_high",
)


def write(model: Model) -> Findings:
    a, workings, solution = model.a, model.workings, model.solution
    is_proposed = np.isfinite(a.proposed_params)
    with workings.section("The team's proposal", is_proposed):
        proposed = kept("Proposal", proposal(solution))
    low, high, converged = _interval(model)

    sheet = model.sheet(
        "Plan",
        "The plan",
        "How the budget becomes a model, and what it takes to train and serve.",
        [31, 14, 15, 15, 32],
    )
    sheet.heading("The design")
    sheet.header("The plan", where(is_proposed, "The proposal", ""), note=" ")

    def both(label: str, figure: Callable[[Outcome], Any], unit: Unit, role: str = "value") -> Formula:
        return sheet.line(
            label, stack(figure(solution.result), where(is_proposed, figure(proposed), "")), unit, role=role
        )

    for name in (*_DESIGN, *_MONEY):
        both(RESULTS[name].label, operator.attrgetter(name), RESULTS[name].unit)
    both(
        "All other costs",
        lambda each: to_cents(each.total_cost - sum(getattr(each, name) for name in _MONEY)),
        Unit.MONEY,
    )
    both("Total cost", lambda each: each.total_cost, Unit.MONEY, "total")

    sheet.heading("Against the budget")
    sheet.line("Budget", a.budget, Unit.MONEY)
    sheet.line("Contingency held back", -a.reserve, Unit.MONEY)
    both("Cash that it covers", lambda each: -each.budget_cash, Unit.MONEY)
    both("Spare, or (short)", lambda each: to_cents(a.cap - each.budget_cash), Unit.MONEY, "total")

    def result(name: str, shown: Any = True) -> None:
        label, unit, note = RESULTS[name]
        sheet.line(
            label,
            otherwise(model.results[name], "–") if unit is not Unit.NONE else model.results[name],
            unit,
            note=note,
            shown=shown,
        )

    sheet.heading("How sure it is")
    sheet.line(
        "Training efficiency",
        solution.project.basis.a.mfu,
        Unit.SHARE,
        note="Of the dense BF16 peak, over billed hours",
    )
    for name in ("limited_by", "gpu_hours_low", "gpu_hours_high", "epochs", "extrapolation"):
        result(name)
    note = fill("The {} interval from the law's own coefficients", percent(live(CONFIDENCE)))
    for side, bound in (("low", low), ("high", high)):
        sheet.line(
            f"Best size, {side} end",
            otherwise(bound, "–"),
            Unit.PARAMS,
            f"params_{side}",
            note if side == "low" else "",
        )
    is_served = a.served_tokens > 0
    sheet.heading(where(is_served, "Serving", ""))
    for name in _SERVING:
        result(name, is_served)

    throughput = model.results["gpu_hours"] * hourly_flops(a.gpu, solution.project.basis.a.mfu)
    is_short = a.context_length <= SHORT_CONTEXT
    balances = [
        converged,
        Balance(
            "Hours × throughput equals 6ND", where(is_short, throughput, 1), where(is_short, model.results["flops"], 1)
        ),
    ]
    with workings.section("What the alerts need"):
        alerts = plan_alerts(solution, proposed.budget_cash, model.history)
    return Findings(
        [Note("Likely range", True, _likely(model)), Note("Proposal", is_proposed, _proposal(model, proposed))],
        balances,
        alerts,
    )


def _interval(model: Model) -> tuple[Value, Value, Balance]:
    workings, solution = model.workings, model.solution
    is_sized = model.results["limited_by"] != APPROVAL
    with workings.section("How sure the size is"):
        rows = model.reference.covariance(workings, model.a.law.name)
        error = imbalance_of(solution.result.design, solution.bill, *solution.quality).error
    with workings.section("The delta method", is_sized & (count(*map(span, rows)) == len(rows) ** 2)):
        covariance = [[anchored(row[place]) for place in range(len(rows))] for row in rows]
        low, high = (
            step("End of the interval", end, Unit.PARAMS)
            for end in size_interval(solution, covariance, live(CONFIDENCE))
        )
    return low, high, Balance("The solver has converged", 1 + where(is_sized, error, 0), 1, 1e-6)


def _likely(model: Model) -> Text:
    results, a = model.results, model.a
    hours = fill(
        "The final run is likely to take {} to {} GPU-hours.",
        short(results["gpu_hours_low"]),
        short(results["gpu_hours_high"]),
    )
    own_hours = where(
        np.isfinite(model.history.achieved_mfu),
        "The rest of the run goes at the rate achieved.",
        "The training efficiency is your own.",
    )
    serving = fill(
        " Serving is likely to cost {} to {}.",
        model.money(results["serve_cost_low"]),
        model.money(results["serve_cost_high"]),
    )
    own_serving = where(
        a.is_typed("decode_mfu"),
        " The serving efficiencies are your own.",
        " Serving is at flat efficiencies, which are rough.",
    )
    return join(
        where(np.isfinite(results["gpu_hours_low"]), hours, own_hours),
        where(np.isfinite(results["serve_cost_low"]), serving, where(a.served_tokens > 0, own_serving, "")),
    )


def _proposal(model: Model, proposed: Outcome) -> Text:
    result = model.solution.result
    extra = model.cell("The proposal's extra cost", if_error(to_cents(proposed.total_cost - result.total_cost), ""))
    change: Any = model.solution.frontier.loss_change(proposed.loss)
    return fill(
        "{} on {} tokens costs {}, and its prediction error is {} {}.",
        short(proposed.params),
        short(proposed.tokens),
        more_or_less(extra, model.book.sign),
        percent(abs(change), 2),
        where(change < 0, "lower", "higher"),
    )
