"""What is doubtful in a closed month's entries. A note on the month answers most of it."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.entries import COMPUTE_LINES, SHARED
from chinchilla_xl.core.close.idle import EVEN_BILLING, IDLE, in_use
from chinchilla_xl.core.close.months import ClosedMonths, count_of
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.costs.training import run_days
from chinchilla_xl.core.finance.calendar import FOREVER, INSTANT, overlap
from chinchilla_xl.core.finance.drivers import ON_PACE, Project
from chinchilla_xl.core.tracing.cases import HALF_CENT, largest, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT, count_between
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY
from chinchilla_xl.core.tracing.display import fixed
from chinchilla_xl.core.tracing.formula import Constant, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import added_up, peak, running_total
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

FAR_FROM_BUDGET = Constant(2, "far_from_budget", "A closed month needs a note at this many times its budget, or under")
TINY_ENTRY = Constant(0.01, "tiny_entry", "An entry needs a note under this share of its line's budget")
TOO_FAST = Constant(1.5, "too_fast", "A month's tokens need a note at this many times the cluster's planned pace")
LARGE_ACCRUAL = Constant(0.05, "large_accrual", "An accrual is checked for double counting at this share of a month")
# Tokens that are typed in millions, or in anything larger, come to less than this share of a month's.
_FEW_TOKENS = 1e-5


class Doubt(NamedTuple):
    """About a closed month."""

    topic: str
    # With a {} for the month, and one for each of `figures`.
    template: str
    # For each period: its first day if it is in doubt, or else 0.
    months: Any
    figures: tuple[Figure, ...] = ()


def _doubt(topic: str, holds: Any, template: str, standing: Standing) -> Doubt:
    months = standing.months
    row = where(holds, months.calendar.month * months.is_closed, 0.0)
    return Doubt(topic, template, step(f"In doubt: {topic.lower()}", row, Unit.MONTH_OR_NONE))


def _is_unexplained(standing: Standing) -> Any:
    journal, calendar = standing.journal, standing.months.calendar
    written, automatic = (
        step(label, count_between(journal.month, calendar.month, calendar.next_month, journal.amount, test), Unit.COUNT)
        for label, test in (("Notes", (journal.note, ANY_TEXT)), ("The importer's notes", (journal.note, SHARED)))
    )
    return written == automatic


def _is_outsize(line: str, months: ClosedMonths) -> Any:
    """Against the line's largest month, since a delay moves its cost into months that had no budget for it."""
    most = step(f"Largest month's budget: {BUDGET_LINES[line]}", peak(months.budget[line]), Unit.MONEY)
    return (most > 1) & (months.entered[line] > most * FAR_FROM_BUDGET + 1)


def _is_counted_twice(months: ClosedMonths) -> Any:
    """One bill pays for all the compute. If it is put under one line, the others are accrued on top of it."""
    accrued = step(
        "Compute accrued", sum(months.unentered[line] for line in COMPUTE_LINES) * months.accrues, Unit.MONEY
    )
    over = sum(months.closed.figures[line] - months.budget[line] for line in COMPUTE_LINES)
    return (accrued > months.budget_cost * LARGE_ACCRUAL) & (
        step("Compute over budget", over, Unit.MONEY) > accrued / 2
    )


def _may_be_compute_alone(months: ClosedMonths) -> Any:
    """Not split takes the place of every accrual, so a bill for GPUs would leave staff and an API out."""
    others = sum(amount for line, amount in months.unentered.items() if line not in COMPUTE_LINES)
    others = step("No entry: all but compute", others, Unit.MONEY)
    compute = sum(months.unentered[line] for line in COMPUTE_LINES)
    is_near = step(
        "Not split is near the compute alone", abs(months.entered["not_split"] - compute) < others / 2, Unit.NONE
    )
    return (months.entered["not_split"] > 0) & (others > months.budget_cost * LARGE_ACCRUAL) & is_near


def _is_unreconciled(standing: Standing, is_unexplained: Any) -> Any:
    """With the contracts. Only an entry says what was idle, so no note answers this without one."""
    months, idle, costs = standing.months, standing.months.idle, standing.months.closed.figures
    owed = step("The contracts, at the lower cost", smallest(idle.contract_cost, months.contract_cost), Unit.MONEY)
    missing = step("Contracts that no line holds", (owed - in_use(costs)) * idle.borne - costs[IDLE], Unit.MONEY)
    is_short = (owed > 1) & (missing > owed * EVEN_BILLING)
    has_changed = abs(months.contract_cost - idle.contract_cost) > largest(owed, months.budget_cost) * EVEN_BILLING
    is_guessed: Any = step(
        "Its idle accrual is a guess", (months.accrues == 1) & (idle.is_unknown | has_changed), Unit.NONE
    )
    is_entered = count_of(IDLE, standing.journal, months.calendar) > 0
    return where(is_entered, is_short & is_unexplained, is_short | is_guessed)


def _of_amounts(standing: Standing, is_unexplained: Any) -> list[Doubt]:
    months = standing.months
    cost, budget = months.cost, months.budget_cost
    is_far = (cost < budget / FAR_FROM_BUDGET - 1) | (cost > budget * FAR_FROM_BUDGET + 1)
    # A month that was closed when the plan was approved is its own budget, even a negative one.
    is_far = is_far & (abs(cost - budget) > 1)
    is_tiny = reduce(
        operator.or_,
        (
            (abs(months.entered[line]) > HALF_CENT) & (months.entered[line] < abs(months.budget[line]) * TINY_ENTRY)
            for line in BUDGET_LINES
        ),
    )
    is_outsize = reduce(operator.or_, (_is_outsize(line, months) for line in BUDGET_LINES))
    is_empty = (months.activity == 0) & (cost > 1)
    return [
        _doubt(
            "Far from budget",
            is_unexplained & is_far,
            "The cost of {} is under half or over twice its budget. Correct it, or give one of its entries a note.",
            standing,
        ),
        _doubt(
            "Tiny or negative line",
            is_unexplained & step("A line is tiny or negative", is_tiny, Unit.NONE),
            "A line in {} is negative, or a tiny part of its budget. Check its sign and units, or give it a note.",
            standing,
        ),
        _doubt(
            "Outsize line",
            is_unexplained & negated(is_far) & step("A line is outsize", is_outsize, Unit.NONE),
            "A line in {} is over twice its budget for any month. Spread it if it is prepaid, or give it a note.",
            standing,
        ),
        _doubt(
            "Counted twice",
            is_unexplained & _is_counted_twice(months),
            "In {}, one line of compute is over budget and another is accrued, so a cost may be counted twice."
            " Enter the accrued line, or 0.",
            standing,
        ),
        _doubt(
            "Not split, or compute alone",
            is_unexplained & _may_be_compute_alone(months),
            "Not split in {} is about its budget for compute alone, but is taken to hold its other costs too."
            " Enter those, or 0, or give it a note.",
            standing,
        ),
        _doubt(
            "Not split, beside a short line",
            is_unexplained & (standing.run.bills.shortfall_covered > budget * LARGE_ACCRUAL),
            "Not split in {} goes only to the lines with no entry. It is over their budget, while experiments, the run"
            " or post-training is short. Enter it under the lines that it was for, or give it a note.",
            standing,
        ),
        _doubt(
            "Contracts not reconciled",
            _is_unreconciled(standing, is_unexplained),
            "Compute in {} does not reconcile with the signed contracts, which are owed whatever is used."
            " Enter its Idle capacity, or 0 with a note.",
            standing,
        ),
        _doubt(
            "No cost entered",
            is_unexplained & is_empty,
            "No cost is entered for {}, so its budget stands in. Enter its costs, or 0 with a note.",
            standing,
        ),
    ]


def _of_progress(planned: Project, standing: Standing, is_unexplained: Any) -> list[Doubt]:
    months, run, a = standing.months, standing.run, planned.basis.a
    calendar, reports, ended = months.calendar, run.reports, run.progress.run_ended
    # Once the run has ended, its share of a bill was for other work.
    cost = where(
        calendar.start < otherwise(ended, FOREVER), months.closed.figures["train_cost"], run.bills.own["train_cost"]
    )
    has_cost: Any = step("The run has a cost", cost > 1, Unit.NONE)
    tokens = months.entered["tokens"]
    hours = step("Hours of the run", where(planned.run_hours > 0, planned.run_hours, 1.0), Unit.HOURS)
    pace = step("Tokens a day, as planned", planned.design.tokens / hours * a.gpus * HOURS_A_DAY, Unit.TOKENS)
    is_odd = (tokens > calendar.days * pace * TOO_FAST) | ((tokens != 0) & (tokens < pace * _FEW_TOKENS))
    is_inferred = negated(reports.any_tokens) & np.isnan(standing.trained_on)
    is_inferred = step("The run's end is inferred", is_inferred, Unit.NONE)
    is_running: Any = step("The run is under way", (run.progress.run_done > 0) & np.isnan(ended), Unit.NONE)
    is_early = is_unexplained & is_inferred & (run.tokens_so_far == 0) & (run.budget_hours == 0)
    is_latest = calendar.end == months.today
    is_still = is_latest & negated(has_cost) & (tokens == 0)
    is_due = step("The run was due to end", standing.approval.figures["run_end"] <= months.today + INSTANT, Unit.NONE)
    # A run that is late would have spent all of its last month's budget.
    is_short = is_latest & has_cost & (months.closed.figures["train_cost"] < months.budget["train_cost"] - 1)
    price_share = run.price_share
    is_cheaper = is_short & (months.closed.figures["train_cost"] > months.budget["train_cost"] * price_share * ON_PACE)
    return [
        _doubt(
            "No tokens",
            has_cost & (reports.has_tokens == 0) & (reports.any_tokens | is_early),
            "The final run has a cost in {} but no tokens, so it counts as having stood still. Enter them, or 0.",
            standing,
        ),
        _doubt(
            "No hours",
            is_inferred & reports.any_hours & has_cost & (reports.has_hours == 0),
            "The final run has a cost in {} but no hours, so it counts as having stood still. Enter them, or 0.",
            standing,
        ),
        _doubt(
            "Unlikely tokens",
            is_unexplained & is_odd,
            "The tokens of {} are far from what the cluster trains in a month."
            " Enter the month's own in full, not a running total, or give them a note.",
            standing,
        ),
        _doubt(
            "Cost after the run",
            is_inferred & has_cost & (calendar.start >= otherwise(ended, months.today)),
            "The final run has a cost in {}, after it had spent its budget. Enter its tokens, or the day it ended.",
            standing,
        ),
        _doubt(
            "Run stopped",
            is_unexplained & is_running & is_still,
            "The final run is unfinished, and did nothing in {}. Enter the day it ended, or a note if it is paused.",
            standing,
        ),
        _doubt(
            "Post-training before the run's end",
            is_unexplained & is_running & (run.bills.named["post_training_cost"] > 1),
            "Post-training has a cost in {}, but the final run is unfinished, so both are still forecast."
            " Enter the day that the run ended, or a note if they overlap.",
            standing,
        ),
        _doubt(
            "Run under budget",
            is_unexplained & is_running & is_inferred & is_due & is_short,
            "The final run was due to end in {} and is under budget, so it counts as late."
            " Enter the day it ended, or its tokens.",
            standing,
        ),
        _doubt(
            "Cheaper or late",
            is_unexplained
            & is_running
            & is_inferred
            & negated(reports.any_hours | is_due)
            & (price_share < 1)
            & is_cheaper,
            "The final run is under budget in {}, and the price is under the approved one. It counts as late:"
            " enter its hours or tokens, or a note if it is.",
            standing,
        ),
    ]


def _of_experiments(standing: Standing, is_unexplained: Any) -> Doubt:
    """The run's first tokens or hours end them, and a trial of the run looks the same."""
    months, costs = standing.months, standing.months.closed.figures
    is_short = standing.run.experiments_spent < added_up(months.budget["experiments_cost"]) * ON_PACE - 1
    is_short = step("Experiments are under their whole budget", is_short, Unit.NONE)
    has_run = where(months.entered["tokens"] + months.entered["gpu_hours"] > 0, months.is_closed, 0.0)
    has_run = step("It has tokens or hours", has_run, Unit.FLAG)
    is_first = (has_run == 1) & (running_total(has_run) == 1)
    is_latest = months.calendar.end == months.today
    is_early = is_latest & (months.today <= otherwise(standing.approval.figures["run_start"], 0.0))
    bills = standing.run.bills
    # While an unfinished run reports nothing, a shared bill is not for it.
    is_waiting = (has_run == 0) & np.isnan(standing.run.progress.run_ended)
    if_waiting = bills.amount + bills.own["experiments_cost"] - bills.own["train_cost"]
    lead = where(is_latest, where(is_waiting, if_waiting, costs["experiments_cost"] - costs["train_cost"]), 0.0)
    lead = step("Experiments over the run, in the last closed month", lead, Unit.MONEY)
    go_on = step("Experiments go on", added_up(lead) > 0, Unit.NONE)
    template = (
        "The final run has begun in {}, so the unspent budget for experiments counts as saved."
        " If it was a trial, clear its tokens and hours, and enter it under Experiments. If not, give the month a note."
    )
    is_doubted = is_unexplained & is_short & is_first & (is_early | go_on)
    return _doubt("Experiments cut short", is_doubted, template, standing)


def _of_post_training(project: Project, standing: Standing, is_unexplained: Any) -> Doubt:
    months, progress, d = standing.months, standing.run.progress, project.drivers
    days = project.basis.a.post_training * run_days(project.run_hours, d.gpus)
    is_overdue: Any = (d.run_end + days <= months.today) & (d.training_end > months.today + INSTANT)
    is_overdue = step("Post-training is overdue", is_overdue, Unit.NONE)
    template = (
        "Post-training was due to end by the close of {} and is under budget, so it counts as late."
        " If it has ended, lower post-training on the inputs to {}. If not, give the month a note."
    )
    is_latest: Any = (months.calendar.end == progress.today) & (months.calendar.end == progress.post_behind_on)
    is_latest = is_latest & (progress.today > standing.approval.figures["today"])
    doubt = _doubt("Post-training under budget", is_unexplained & is_overdue & is_latest, template, standing)
    return doubt._replace(figures=(Figure(fixed(progress.post_done, 3), Unit.TEXT),))


def _of_launch(project: Project, standing: Standing, is_unexplained: Any) -> Doubt:
    """A launch that is held, or a part of a month, would otherwise pass for a saving."""
    months, d = standing.months, project.drivers
    calendar = months.calendar
    in_service = overlap(calendar.start, calendar.end, d.hosted_from, d.demand_until) / calendar.days
    due = step("Budget for serving, on the days in service", months.budget["serve_cost"] * in_service, Unit.MONEY)
    is_unserved = (due > 1) & (months.closed.figures["serve_cost"] < due / FAR_FROM_BUDGET - 1)
    template = (
        "The forecast has launched by {}, which has under half of its budget for serving."
        " Enter the whole month, raise the days to launch, or give it a note."
    )
    return _doubt("Launch held", is_unexplained & is_unserved, template, standing)


def _of_early_serving(project: Project, standing: Standing) -> Doubt:
    """The forecast would serve that demand again, so no note answers it."""
    months = standing.months
    budget, is_before = months.budget["serve_cost"], months.calendar.end <= project.drivers.hosted_from
    template = (
        "{} has most of its serving cost, but the forecast has not launched by then. Enter the day that the final run"
        " ended, or correct post-training, the days to launch or the start of demand."
    )
    is_served = (budget > 1) & (standing.run.bills.named["serve_cost"] > budget / FAR_FROM_BUDGET)
    return _doubt("Serving before launch", is_before & is_served, template, standing)


def doubts(planned: Project, project: Project, standing: Standing) -> list[Doubt]:
    is_unexplained = _is_unexplained(standing)
    return [
        *_of_amounts(standing, is_unexplained),
        *_of_progress(planned, standing, is_unexplained),
        _of_experiments(standing, is_unexplained),
        _of_post_training(project, standing, is_unexplained),
        _of_launch(project, standing, is_unexplained),
        _of_early_serving(project, standing),
    ]
