"""How far the work has come. Money that is not yet spent on the run is a delay, and never a saving."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import Journal
from chinchilla_xl.core.close.idle import in_use
from chinchilla_xl.core.close.months import ClosedMonths, count_of
from chinchilla_xl.core.close.shared import SharedBills, shared_bills
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.calendar import FOREVER, INSTANT, overlap
from chinchilla_xl.core.finance.drivers import ON_PACE, Progress, Project
from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.formula import Constant, Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS, added_up, in_period, peak, running_total
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# A design is printed to three figures, so a run that reports this much of it is done.
NEARLY_ALL = Constant(0.995, "nearly_all", "The final run is done at this share of its tokens")
_ROUNDING = 1e-9
_EXPERIMENTS, _RUN, _POST_TRAINING = BUILDING


class Reports(NamedTuple):
    """What the closed months say of the run."""

    # For each period: 1 if it is closed and has an entry of that kind.
    has_tokens: Any
    has_hours: Any
    # Whether any has.
    any_tokens: Any
    any_hours: Any
    # Over the months that have both, or NaN.
    achieved_mfu: Value


class Run(NamedTuple):
    reports: Reports
    # The efficiency of what is left: the achieved one if it is possible, or else the input.
    mfu: Value
    # For each period: the approved hours and experiments, and in a closed one the tokens trained so far.
    budget_hours: Any
    experiments_scheduled: Any
    tokens_so_far: Any
    progress: Progress
    # The on-demand price, over the approved one.
    price_share: Value
    bills: SharedBills
    # Their own cost, and all of the shared bills that could be for them.
    experiments_spent: Value


def _reports(months: ClosedMonths, journal: Journal, at_peak: Value) -> Reports:
    """`at_peak` is the GPU-hours that a token would take at full efficiency."""

    def has(label: str, line: str) -> Any:
        return step(label, where(count_of(line, journal, months.calendar) > 0, months.is_closed, 0.0), Unit.FLAG)

    tokens, hours = months.entered["tokens"], months.entered["gpu_hours"]
    has_tokens, has_hours = has("Tokens are entered", "tokens"), has("Hours are entered", "gpu_hours")
    is_timed = step("Its tokens are timed", where(hours > 0, has_tokens, 0.0), Unit.FLAG)
    timed = step("Tokens that are timed", added_up(tokens, is_timed), Unit.TOKENS)
    achieved = where(timed * at_peak > 0, timed * at_peak / added_up(hours, is_timed), math.nan)
    return Reports(
        has_tokens,
        has_hours,
        step("Progress goes by tokens", added_up(has_tokens) > 0, Unit.NONE),
        step("Some month has hours", added_up(has_hours) > 0, Unit.NONE),
        step("Achieved efficiency", achieved, Unit.SHARE),
    )


def _share_spent(spent: Any, budgeted: Any) -> Any:
    return where(budgeted > HALF_CENT, clipped(spent / budgeted, 0, 1), 1.0)


def _run_cost_so_far(months: ClosedMonths, bills: SharedBills) -> Any:
    """Its own, and what experiments leave of the shared bills."""
    unpaid = months.budget[_EXPERIMENTS] - bills.own[_EXPERIMENTS]
    unpaid = step("Budget for experiments, less their own cost", unpaid, Unit.MONEY)
    left = running_total(bills.amount) - largest(
        smallest(running_total(unpaid), running_total(bills.for_experiments)), 0
    )
    return running_total(bills.own[_RUN]) + largest(left, 0)


def _tokens_so_far(months: ClosedMonths, cost: Any, reports: Reports, scheduled: Any, budget_hours: Any) -> Any:
    """As entered. Without any, the schedule's, less the share of their hours or cost that is not yet spent."""
    spent = where(reports.any_hours, running_total(months.entered["gpu_hours"]), cost)
    spent = step("The run's hours so far, or else its cost", spent, Unit.FIGURE)
    budgeted = step("Their budget", where(reports.any_hours, budget_hours, months.budget[_RUN]), Unit.FIGURE)
    share = step("Share of it spent so far", _share_spent(spent, running_total(budgeted)), Unit.SHARE)
    tokens = where(reports.any_tokens, running_total(months.entered["tokens"]), scheduled * share)
    return step("Tokens trained so far", months.is_closed * tokens, Unit.TOKENS)


def _last_month(months: ClosedMonths, reports: Reports, so_far: Any, approved_end: Value) -> Value:
    """The first to reach the most tokens, counting from 1. Without tokens, a small late charge does not move it."""
    calendar, most = months.calendar, step("Most tokens so far", peak(so_far), Unit.TOKENS)
    is_lenient = negated(reports.any_tokens) & (calendar.end >= approved_end - INSTANT)
    enough = step("Tokens that end the run", most * where(is_lenient, NEARLY_ALL, 1 - _ROUNDING), Unit.TOKENS)
    left = where(so_far < enough, 0.0, (MONTHS - calendar.number) * months.is_closed)
    left = step("Months left, once it has them", left, Unit.COUNT)
    return step("The run's last month", MONTHS + 1 - peak(left), Unit.COUNT)


def _implied_end(
    months: ClosedMonths, reports: Reports, so_far: Any, hours_a_token: Value, gpus: Value, approval: Approval
) -> Value:
    """In its last month, after the days that the month's hours take."""
    calendar, run_start = months.calendar, otherwise(approval.figures["run_start"], 0.0)
    last = _last_month(months, reports, so_far, approval.figures["run_end"])
    before = step("Tokens before it", where(last > 1, in_period(so_far, largest(last - 1, 1)), 0.0), Unit.TOKENS)
    entered = in_period(months.entered["gpu_hours"], last)
    implied = (in_period(so_far, last) - before) * hours_a_token
    hours = step("Hours in that month", where(in_period(reports.has_hours, last) == 1, entered, implied), Unit.HOURS)
    days = step("Days that it ran in that month", largest(run_days(hours, gpus), 0), Unit.DAYS)
    start, end = in_period(calendar.start, last), in_period(calendar.end, last)
    # A run that fits in one month starts as it was approved to.
    began = step("Day from which it ran", where(before > 0, start, clipped(run_start, start, end - days)), Unit.DAYS)
    return step("Day on which those days end", smallest(began + days, end), Unit.DAYS)


def _typed_end(trained_on: Value, start_date: Value, today: Value, approved_end: Value) -> Value:
    """On the approved day, it keeps the approved hour. It counts only in a closed month."""
    day = step("Days until the typed end", otherwise(trained_on - start_date, -1.0), Unit.COUNT)
    day = where(np.isfinite(trained_on) & (day >= 0) & (day < today), day, math.nan)
    day = step("The same, if it is closed", day, Unit.COUNT)
    return step("The typed end", where(day == np.floor(approved_end), approved_end, day), Unit.DAYS)


def _experiments_done(months: ClosedMonths, spent: Value, scheduled: Any) -> Value:
    """What is unspent remains to do, until the run's own hours or tokens show that it has begun."""
    has_begun = months.to_date(months.entered["tokens"] + months.entered["gpu_hours"]) > 0
    has_begun = step("The run has begun", has_begun, Unit.NONE)
    budgeted = step("Their budget to date", months.to_date(months.budget[_EXPERIMENTS]), Unit.MONEY)
    to_date = peak(step("Experiments scheduled, if it is closed", scheduled * months.is_closed, Unit.TIMES))
    done = where(has_begun, peak(scheduled), to_date * _share_spent(spent, budgeted))
    return step("Experiments done", done, Unit.TIMES)


def _run_hourly(budget: Any, hours: Any) -> Any:
    """The month's own rate, which contracts and prices move. A month with no budget for the run takes its average."""
    average = step("An hour of the run, on average", added_up(budget) / largest(added_up(hours), 1), Unit.PRICE)
    return where(hours > 1, budget / largest(hours, 1), average)


def _post_training_charges(months: ClosedMonths, bills: SharedBills, run_ended: Value, daily_cost: Any) -> Any:
    """Its own cost, and what the run's days leave of a shared bill. A later month's credit undoes no work."""
    calendar, ended = months.calendar, otherwise(run_ended, FOREVER)
    left = bills.amount - largest(overlap(calendar.start, calendar.end, 0.0, ended) * daily_cost - bills.own[_RUN], 0)
    left = step("Shared bills, less the run's days", where(ended < calendar.end, largest(left, 0), 0.0), Unit.MONEY)
    return step("Charges for post-training", largest(bills.own[_POST_TRAINING], 0) + left, Unit.MONEY)


def _saved_on_price(line: str, months: ClosedMonths, approval: Approval, price_share: Value) -> Any:
    """What a lower price would take off its budget so far. Hours under contract cost what they did."""
    bought = approval.row("bought_hours", months.calendar) * otherwise(approval.figures["price"], 0.0)
    bought = step("Budget for hours on demand", bought, Unit.MONEY)
    share = step("Their share of compute", _share_spent(bought, in_use(months.budget)), Unit.SHARE)
    saving = step("Saving at a lower price", months.budget[line] * share * largest(1 - price_share, 0), Unit.MONEY)
    return step("That saving so far", running_total(saving), Unit.BALANCE)


def _post_training(
    months: ClosedMonths, charges: Any, approval: Approval, run_ended: Value, price_share: Value
) -> tuple[Value, Value]:
    """The end of the last month that left it behind, and what was done by then. It goes by its approved cost."""
    spent = step("Spent on post-training so far", running_total(charges), Unit.BALANCE)
    budgeted = step("Its budget so far", running_total(months.budget[_POST_TRAINING]), Unit.BALANCE)
    whole = step("Its whole budget", peak(budgeted), Unit.MONEY)
    is_early = otherwise(run_ended, FOREVER) < otherwise(approval.figures["run_end"], 0.0) - 1 - INSTANT
    due = where(step("The run ended early", is_early, Unit.NONE), whole, budgeted)
    is_behind = spent < (due - _saved_on_price(_POST_TRAINING, months, approval, price_share)) * ON_PACE - 1
    is_behind = step("Post-training is behind", where(is_behind, months.is_closed, 0.0), Unit.FLAG)
    # Days and charges only rise, so their peaks are their latest.
    day = step("Last day that it was", peak(step("Day, if it is", months.calendar.end * is_behind, Unit.COUNT)))
    by_then = peak(step("Spent, if it is", spent * is_behind, Unit.BALANCE))
    then = {name: otherwise(approval.figures[name], 0.0) for name in ("post_training", "post_behind_on", "post_done")}
    done = where(day > 0, then["post_training"] * by_then / whole, then["post_done"])
    return (
        step("Day on which post-training was behind", where(day > 0, day, then["post_behind_on"]), Unit.DAYS),
        step("Post-training done by then", done, Unit.TIMES),
    )


def run_so_far(months: ClosedMonths, journal: Journal, approval: Approval, trained_on: Value, planned: Project) -> Run:
    a, design, figures, today = planned.basis.a, planned.design, approval.figures, months.today
    has_run = design.tokens > 0
    at_peak = where(has_run, planned.run_hours * a.mfu / design.tokens, 0.0)
    at_peak = step("GPU-hours a token, at peak", at_peak, Unit.SCIENTIFIC)
    reports = _reports(months, journal, at_peak)
    is_possible = PLAN_INPUTS["mfu"].allows(otherwise(reports.achieved_mfu, 0.0))
    mfu = step("Training efficiency from here", where(is_possible, reports.achieved_mfu, a.mfu), Unit.SHARE)

    budget_hours = step("Budget: GPU-hours of the final run", approval.row("gpu_hours", months.calendar), Unit.HOURS)
    scheduled = months.is_closed * approval.row("tokens_so_far", months.calendar)
    scheduled = step("Tokens scheduled so far", scheduled, Unit.TOKENS)
    bills = shared_bills(months, journal, approval)
    so_far = _tokens_so_far(months, _run_cost_so_far(months, bills), reports, scheduled, budget_hours)
    share = step("Share of the run's tokens", where(has_run, peak(so_far) / design.tokens, 1.0), Unit.SHARE)

    # A run that is on schedule still has its last hours to go, however few.
    is_due = (figures["run_end"] <= today + INSTANT) | (peak(so_far) > peak(scheduled) * (1 + _ROUNDING))
    is_done = step("Its tokens are all trained", (share >= 1) | ((share >= NEARLY_ALL) & is_due), Unit.NONE)
    implied = _implied_end(months, reports, so_far, at_peak / mfu, a.gpus, approval)
    as_approved = otherwise(figures["run_ended"], today + 1)
    ended = where(as_approved <= today, as_approved, where(is_done, implied, math.nan))
    ended = step("Day on which the journal ends the run", where(has_run, ended, 0.0), Unit.DAYS)
    typed = _typed_end(trained_on, a.start_date, today, figures["run_end"])
    ended = step("Day on which the run ended", where(has_run, otherwise(typed, ended), ended), Unit.DAYS)

    experiments = step("Experiments scheduled so far", approval.row("experiments_so_far", months.calendar), Unit.TIMES)
    done = step("Share of the run that is done", where(np.isfinite(ended), 1.0, largest(share, 0)), Unit.SHARE)
    price_share = step("The price, over the approved one", otherwise(a.price / figures["price"], 1.0), Unit.SHARE)
    hourly = _run_hourly(months.budget[_RUN], budget_hours) * smallest(price_share, 1)
    daily_cost = step("A day of the run, as approved", hourly * a.gpus * HOURS_A_DAY, Unit.DAILY_MONEY)
    charges = _post_training_charges(months, bills, ended, daily_cost)
    post_training = _post_training(months, charges, approval, ended, price_share)
    spent = step(
        "Spent on experiments", added_up(bills.own[_EXPERIMENTS]) + added_up(bills.for_experiments), Unit.MONEY
    )
    progress = Progress(today, _experiments_done(months, spent, experiments), done, ended, *post_training)
    return Run(reports, mfu, budget_hours, experiments, so_far, progress, price_share, bills, spent)
