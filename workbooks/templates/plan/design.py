"""The Plan sheet: the model that the money buys, how sure that is, and the steps from it to GPU-hours."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.costs.serving import SERVING_HIGH, SERVING_LOW
from chinchilla_xl.core.costs.training import HOURS_HIGH, HOURS_LOW, SHORT_CONTEXT, hourly_flops
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.inputs.assumptions import API
from chinchilla_xl.core.model.efficient import imbalance_of
from chinchilla_xl.core.model.uncertainty import CONFIDENCE
from chinchilla_xl.core.plans.alerts import plan_alerts
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.plans.solve import proposal, size_interval
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import Text, fill, fixed, join, more_or_less, percent, short
from chinchilla_xl.core.tracing.formula import Constant, Formula, Value, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, count, if_error, live, span
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan import options
from chinchilla_xl.workbooks.templates.plan.model import NOT_APPLICABLE, Findings, Model, Note

_DESIGN = ("params", "total_params", "tokens", "gpu_hours", "days", "finish_date", "launch_date")
_MONEY = ("train_cost", "serve_cost", "total_cost", "budget_cash")
_SERVING = (
    *("prefill_mfu", "decode_mfu", "tokens_a_second", "requests_an_hour", "replica_gpus", "top_speed"),
    *("launch_fleet", "final_fleet", "serve_cost_low", "serve_cost_high"),
)
_BY_THE_LAW = ("limited_by", "ratio", "loss", "flops", "epochs", "extrapolation")
# These alerts are for an ML lead, and not for the Summary.
DETAILS = ("Extrapolation", "Unknown fitted range")
_PAGE_ROWS = 92


def new_sheet(book: Book) -> Sheet:
    purpose = (
        "The model, and what it takes to build and to serve. The steps from the inputs are below, and are not printed."
    )
    sheet = book.sheet("Plan", "The plan", purpose, [44, 17, *[14] * 6, 18], landscape=True)
    sheet.row += _PAGE_ROWS
    return sheet


def write(model: Model) -> Findings:
    a, workings, solution = model.a, model.workings, model.solution
    is_trained = model.flag("trains_a_model", "The plan trains a model", solution.is_trained)
    has_model = model.flag("has_a_model", "The plan has a model of its own", a.approach != API)
    is_proposed = is_trained & np.isfinite(a.proposed_params)
    with workings.section("The team's proposal", is_proposed, Place.CASES):
        proposed = proposal(solution)
    low, high, converged = _interval(model, is_trained)
    others = options.worked_out(model, is_trained)
    with workings.section("Figures for the alerts"):
        alerts = plan_alerts(solution, proposed.budget_cash)

    sure, sheet = _sure(model), model.page(model.book["Plan"])
    sheet.one_page = False
    with sheet.back_at(STATUS_ROW + 1, STATUS_ROW + _PAGE_ROWS):
        sheet.paragraph(
            where(has_model, sure, "This plan pays an API, so it has no model of its own."), "lead", lines=2
        )
        first, sheet.gate = sheet.row, has_model
        _design(model, sheet, proposed, is_proposed)
        _serving(model, sheet, has_model & (a.served_tokens > 0))
        sheet.fade_unless(first, has_model)
        first, sheet.gate = sheet.row, is_trained
        _by_the_law(model, sheet, low, high)
        demands = options.write(model, sheet, others)
        sheet.fade_unless(first, is_trained)
        sheet.printed_rows = (sheet.row if model.shape.is_trained else first) - 1

    throughput = solution.result.gpu_hours * hourly_flops(a.gpu, solution.project.basis.a.mfu)
    is_short = a.context_length <= SHORT_CONTEXT
    flops = Balance(
        "Hours × throughput equals 6ND", where(is_short, throughput, 1), where(is_short, solution.result.flops, 1)
    )
    notes = [
        Note("With demand", is_trained & (a.served_tokens == 0), demands),
        Note("How sure", has_model, sure),
        Note("Proposal", is_proposed, _proposal(model, proposed)),
    ]
    return Findings(notes, [converged, flops, options.balance(model, others, is_trained)], alerts)


def _result(model: Model, sheet: Sheet, name: str, shown: Any = True) -> None:
    (label, unit, note), figure = RESULTS[name], model.results[name]
    sheet.line(label, figure if unit is Unit.NONE else otherwise(figure, NOT_APPLICABLE), unit, note=note, shown=shown)


def _design(model: Model, sheet: Sheet, proposed: Outcome, is_proposed: Any) -> None:
    sheet.header("The plan", where(is_proposed, "The proposal", ""), note=" ")
    for name in (*_DESIGN, *_MONEY):
        figures = stack(model.results[name], where(is_proposed, getattr(proposed, name), ""))
        sheet.line(RESULTS[name].label, figures, RESULTS[name].unit, note=" ")
    note = "Of the dense BF16 peak, over billed hours"
    sheet.line("Training efficiency", model.solution.project.basis.a.mfu, Unit.SHARE, note=note)
    for name in ("gpu_hours_low", "gpu_hours_high"):
        _result(model, sheet, name)


def _serving(model: Model, sheet: Sheet, is_served: Any) -> None:
    sheet.heading(where(is_served, "Serving", ""))
    for name in _SERVING:
        _result(model, sheet, name, is_served)


def _by_the_law(model: Model, sheet: Sheet, low: Value, high: Value) -> None:
    sheet.heading("The scaling law", new_page=True)
    for name in _BY_THE_LAW:
        _result(model, sheet, name)
    note = fill("The {} interval from the law's own coefficients", percent(live(CONFIDENCE)))
    for side, bound in (("low", low), ("high", high)):
        sheet.line(f"Best size, {side} end", otherwise(bound, NOT_APPLICABLE), Unit.PARAMS, f"params_{side}", note)


def _interval(model: Model, is_trained: Formula) -> tuple[Value, Value, Balance]:
    workings, solution = model.workings, model.solution
    with workings.section("How sure the size is", is_trained & (solution.sizing.limited_by != APPROVAL), Place.SOLVER):
        rows = model.reference.covariance(workings, model.a.law.name)
        error = step(
            "Distance from the best size", imbalance_of(solution.sizing.design, solution.bill, *solution.quality).error
        )
        is_sized = workings.gate
        with workings.section("", count(*map(span, rows)) == len(rows) ** 2):
            covariance = [[anchored(row[place]) for place in range(len(rows))] for row in rows]
            ends = size_interval(solution, covariance, live(CONFIDENCE))
            low, high = (step("End of the interval", end, Unit.PARAMS) for end in ends)
    return low, high, Balance("The solver has converged", 1 + where(is_sized, error, 0), 1, 1e-6)


def _sure(model: Model) -> Any:
    """One plain line on how far the estimates may be out."""

    def likely(what: str, result: str, *ends: Constant) -> Any:
        words = fill(
            f"{what} could take {{}} to {{}} times its estimated hours. ", *(fixed(live(end), 1) for end in ends)
        )
        return where(np.isfinite(model.results[result]), words, "")

    run = likely("Training", "gpu_hours_low", HOURS_LOW, HOURS_HIGH)
    ranges = model.cell(
        "The likely ranges", join(run, likely("Serving", "serve_cost_low", SERVING_LOW, SERVING_HIGH)), Unit.NONE
    )
    return where(
        ranges == "",
        "The efficiencies are given, not estimated.",
        join(ranges, "Eight in ten published results were within that."),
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
