"""What is doubtful in a close. Each of these turns the status line red."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.entries import COMPUTE_LINES, JOURNAL_LINES, SHARED, Journal
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.close.months import ClosedMonths
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import ANY_TEXT, column_total, count_between
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE, month_start
from chinchilla_xl.core.tracing.display import fixed, join
from chinchilla_xl.core.tracing.formula import Constant, Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS, how_many, peak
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
    # With a {} for the month.
    template: str
    # For each period: its first day if it is in doubt, or else 0.
    months: Any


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
            "No cost entered",
            is_unexplained & is_empty,
            "No cost is entered for {}, so its budget stands in. Enter its costs, or 0 with a note.",
            standing,
        ),
    ]


def _of_progress(planned: Project, standing: Standing, is_unexplained: Any) -> list[Doubt]:
    months, run, a = standing.months, standing.run, planned.basis.a
    calendar, reports, ended = months.calendar, run.reports, run.progress.run_ended
    has_cost, tokens = months.closed.figures["train_cost"] > 1, months.entered["tokens"]
    hours = step("Hours of the run", where(planned.run_hours > 0, planned.run_hours, 1.0), Unit.HOURS)
    pace = step("Tokens a day, as planned", planned.design.tokens / hours * a.gpus * HOURS_A_DAY, Unit.TOKENS)
    is_odd = (tokens > calendar.days * pace * TOO_FAST) | ((tokens != 0) & (tokens < pace * _FEW_TOKENS))
    is_inferred = negated(reports.any_tokens) & np.isnan(standing.trained_on)
    is_inferred = step("The run's end is inferred", is_inferred, Unit.NONE)
    is_running = step("The run is under way", (run.progress.run_done > 0) & np.isnan(ended), Unit.NONE)
    is_early = is_unexplained & is_inferred & (run.tokens_so_far == 0) & (run.budget_hours == 0)
    is_latest = calendar.end == months.today
    is_still = is_latest & negated(has_cost) & (tokens == 0)
    is_due = step("The run was due to end", standing.approval.figures["run_end"] <= months.today + INSTANT, Unit.NONE)
    # A run that is late would have spent all of its last month's budget.
    is_short = is_latest & has_cost & (months.closed.figures["train_cost"] < months.budget["train_cost"] - 1)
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
            "Run under budget",
            is_unexplained & is_running & is_inferred & is_due & is_short,
            "The final run was due to end in {} and is under budget, so it counts as late."
            " Enter the day it ended, or its tokens.",
            standing,
        ),
    ]


def _of_launch(project: Project, standing: Standing, is_unexplained: Any) -> Doubt:
    """A launch that is held, or a part of a month, would otherwise pass for a saving."""
    months, d = standing.months, project.drivers
    is_in_service = (months.calendar.start >= d.hosted_from) & (months.calendar.end <= d.demand_until)
    is_unserved = months.closed.figures["serve_cost"] < months.budget["serve_cost"] / FAR_FROM_BUDGET - 1
    template = (
        "The forecast has launched by {}, which has under half of its budget for serving."
        " Enter the whole month, raise the days to launch, or give it a note."
    )
    return _doubt("Launch held", is_unexplained & is_in_service & is_unserved, template, standing)


def doubts(planned: Project, project: Project, standing: Standing) -> list[Doubt]:
    is_unexplained = _is_unexplained(standing)
    return [
        *_of_amounts(standing, is_unexplained),
        *_of_progress(planned, standing, is_unexplained),
        _of_launch(project, standing, is_unexplained),
    ]


def _problem(topic: str, raised: Any, template: str, *figures: Any) -> Alert:
    return alert(topic, raised, template, *figures, is_breach=True)


def _as_problem(doubt: Doubt) -> Alert:
    """It names the latest such month, and counts the others."""
    latest = step(f"{doubt.topic}: latest month", peak(doubt.months), Unit.MONTH_OR_NONE)
    others = step(f"{doubt.topic}: other months", how_many(doubt.months) - 1, Unit.COUNT)
    more = where(others > 0, join(" Earlier months like it: ", fixed(others), "."), "")
    return _problem(doubt.topic, latest > 0, doubt.template + "{}", Figure(latest, Unit.MONTH), Figure(more, Unit.TEXT))


def of_journal(journal: Journal, start_date: Value, lines: Mapping[str, str] = JOURNAL_LINES) -> list[Alert]:
    first = month_start(start_date, 0)

    def count(label: str, low: Value, high: Value, *tests: Any) -> Value:
        return step(label, count_between(journal.month, low, high, journal.amount, *tests), Unit.COUNT)

    known = sum(count(f"Entries: {label}", 0, LAST_DATE, (journal.line, label)) for label in lines.values())
    unknown = step("Entries with an unknown line", journal.size - known, Unit.COUNT)
    early, late = count("Early entries", 0, first), count("Late entries", month_start(first, MONTHS), LAST_DATE)
    return [
        _problem(
            "Unknown line",
            unknown > 0,
            "The journal has an unknown line in {} of its entries, which are left out. Give each a listed line.",
            Figure(unknown, Unit.COUNT),
        ),
        _problem(
            "Entry outside the plan",
            early + late > 0,
            f"The journal dates {{}} of its entries outside the plan's {MONTHS} months from {{}}, so their amounts are"
            " left out. Date each in the month that it is a cost of, or delete it.",
            Figure(early + late, Unit.COUNT),
            Figure(first, Unit.MONTH),
        ),
    ]


def _of_approval(standing: Standing) -> list[Alert]:
    approval, months = standing.approval, standing.months
    totals = {line: column_total(approval.months[line]) for line in BUDGET_LINES}
    cost = step("Cost in the approval's months", sum(totals[line] for line in LINES), Unit.MONEY)
    gap = abs(cost - approval.figures["total_cost"]) + abs(totals["revenue"] - approval.figures["revenue"])
    gap = step("Gap from the approval's totals", gap, Unit.MONEY)
    moved = sum(
        abs(months.to_date(months.payments[name] - months.closed.figures[name])) for name in ("prepaid", "amortised")
    )
    return [
        _problem(
            "Approval does not add up",
            gap > NO_CHANGE,
            "The approval's totals are {} from the sum of its months. Restore it, or approve again.",
            Figure(gap, Unit.MONEY),
        ),
        _problem(
            "Contract changed",
            step("Up-front payments that closed months lack", moved, Unit.MONEY) > NO_CHANGE,
            "A contract's up-front payment has changed in a closed month, whose cash still has the approved one."
            " Approve again to bring it up to date.",
        ),
        _problem(
            "Month reopened",
            months.today < approval.figures["today"],
            "A month that was closed when the plan was approved is open again. Close it, or approve again.",
        ),
    ]


def problems(planned: Project, standing: Standing, doubtful: list[Doubt]) -> list[Alert]:
    start_date, trained_on = planned.basis.a.start_date, standing.trained_on
    achieved = standing.run.reports.achieved_mfu
    return [
        *_of_approval(standing),
        *of_journal(standing.journal, start_date),
        *map(_as_problem, doubtful),
        _problem(
            "Impossible efficiency",
            negated(PLAN_INPUTS["mfu"].allows(otherwise(achieved, 1.0))),
            "The run's hours and tokens come to a training efficiency of {}. Check their units.",
            Figure(achieved, Unit.FINE_SHARE),
        ),
        _problem(
            "The run's end is not closed",
            np.isfinite(trained_on) & ((trained_on < start_date) | (trained_on >= standing.months.open_from)),
            "The day on which the final run ended, {}, is not in a closed month, so it is not used.",
            Figure(trained_on, Unit.DATE),
        ),
    ]
