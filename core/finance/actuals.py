"""What has been reported, month by month, against an approval."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.costs.training import hours_a_token
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS, Approval
from chinchilla_xl.core.finance.ledger import COMPUTE_USES
from chinchilla_xl.core.finance.schedule import NO_PAST, Past
from chinchilla_xl.core.inputs.assumptions import MOST_MONEY, PLAN_INPUTS, SERVED, Assumptions
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.tracing.cases import case, largest
from chinchilla_xl.core.tracing.columns import (
    at_place,
    column,
    column_most,
    column_total,
    count_between,
    place_between,
    total_between,
)
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

_CASH = Input("", Unit.MONEY, "That month's cash. A credit is negative.", -MOST_MONEY, MOST_MONEY)
ACTUAL_COLUMNS = named(
    month=replace(PLAN_INPUTS["deadline"], label="Month", help="Any day in the month.", required=True),
    **{use: replace(_CASH, label=label) for use, label in CASH_USES.items()},
    gpu_hours=Input("Final run: GPU-hours", Unit.NUMBER, "Billed in that month.", 0, 1e12),
    tokens=replace(SERVED, label="Final run: tokens", help="Trained on in that month."),
    revenue=replace(_CASH, label="Revenue", help="Earned in that month."),
)


class Actuals(NamedTuple):
    # Each of ACTUAL_COLUMNS, as a column.
    columns: Mapping[str, Any]
    # How many cells are filled in, with anything.
    entries: Value


class Months(NamedTuple):
    """A case for each of the approval's months."""

    start: Any
    is_reported: Any
    # 1 or 0.
    missing: Any
    is_repeated: Any
    # Each of CASH_USES, and revenue.
    actual: dict[str, Any]
    has_revenue: Any
    # Cash, revenue and each of the compute uses: the actual figure, or in a missing month the approved one.
    counted: dict[str, Any]
    tokens: Any
    # Of the months that report both.
    timed_hours: Any
    timed_tokens: Any
    # The day after the month, if it is reported.
    reported_to: Any


def by_month(actuals: Actuals, approval: Approval, a: Assumptions) -> Months:
    columns, dates = actuals.columns, actuals.columns["month"]
    start = step(
        "Month",
        month_start(otherwise(approval.figures["start_date"], a.start_date), np.arange(float(MONTHS))),
        Unit.MONTH,
    )
    end = step("Next month", month_start(start, 1), Unit.MONTH)

    row = step("Row of the actuals", place_between(dates, start, end), Unit.COUNT)

    def entered(name: str) -> Value:
        spec = ACTUAL_COLUMNS[name]
        return step(spec.label, otherwise(at_place(columns[name], row), 0.0), spec.unit)

    def filled(name: str) -> Any:
        return np.isfinite(at_place(columns[name], row))

    def flag(label: str, condition: Any) -> Any:
        return step(label, where(condition, 1, 0), Unit.FLAG) == 1

    actual = {name: entered(name) for name in (*CASH_USES, "revenue")}
    is_reported = flag("Reported", reduce(operator.or_, map(filled, CASH_USES)))
    reported_to = step("Reported to", where(is_reported, end, 0), Unit.NUMBER)
    is_past = start < step("Reported to", column_most(column(reported_to)), Unit.NUMBER)
    approved = {name: case(amounts, slice(MONTHS)) for name, amounts in approval.budget.items()}
    has_revenue, hours, tokens = flag("Has revenue", filled("revenue")), entered("gpu_hours"), entered("tokens")
    is_timed = flag("Has hours and tokens", (hours > 0) & filled("tokens"))
    counted = {use: where(is_reported, actual[use], approved[use]) for use in CASH_USES}
    counted["cash"] = sum(counted[use] for use in COMPUTE_USES) + counted.pop("other_cost")
    counted["revenue"] = where(has_revenue, actual["revenue"], approved["revenue"])
    return Months(
        start,
        is_reported,
        step("Missing", where(is_past & negated(is_reported), 1, 0), Unit.FLAG),
        count_between(dates, start, end, dates) > 1,
        actual,
        has_revenue,
        {
            name: step(f"As it counts: {name}", where(is_past, amount, 0), Unit.MONEY)
            for name, amount in counted.items()
        },
        tokens,
        step("Hours that are timed", where(is_timed, hours, 0), Unit.HOURS),
        step("Tokens that are timed", where(is_timed, tokens, 0), Unit.TOKENS),
        reported_to,
    )


class History(NamedTuple):
    past: Past
    # NaN unless a month reports both hours and tokens.
    achieved_mfu: Value
    # The latest such month, or 0.
    missing_month: Value
    # Of the budget to date for uses that have no entry at all, what the cash reported does not make up for.
    unreported: Value
    rules: list[Rule]


NO_HISTORY = History(NO_PAST, math.nan, 0.0, 0.0, [])


def budget_to_date(past: Past, approval: Approval, use: str) -> Any:
    return total_between(past.months, 0, past.end, column(case(approval.budget[use], slice(MONTHS))))


def history(months: Months, actuals: Actuals, approval: Approval, a: Assumptions) -> History:
    def latest(label: str, condition: Any) -> Value:
        return step(label, column_most(column(step(f"{label}, or 0", where(condition, months.start, 0)))), Unit.NUMBER)

    def added(figure: Any) -> Any:
        return column_total(column(figure))

    end = step("Reported to", column_most(column(months.reported_to)), Unit.NUMBER)
    share = step("Share of the run that is done", otherwise(added(months.tokens) / a.approved_tokens, 0.0), Unit.SHARE)
    at_peak = added(months.timed_tokens) * hours_a_token(a.gpu, 1.0, a.context_length).at(a.approved_params)
    achieved = step(
        "Achieved efficiency",
        where(added(months.timed_tokens) > 0, otherwise(at_peak / added(months.timed_hours), math.nan), math.nan),
        Unit.SHARE,
    )
    run_month, repeated = latest("Month with tokens", months.tokens > 0), latest("Repeated month", months.is_repeated)
    first, dates = case(months.start, 0), actuals.columns["month"]
    placed = {
        name: count_between(dates, first, month_start(first, MONTHS), each) for name, each in actuals.columns.items()
    }
    is_split = step("Cash is split by use", sum(placed[use] for use in COMPUTE_USES) > 0, Unit.NONE)
    amounts = {name: column(cells) for name, cells in months.counted.items()}
    past = Past(
        end,
        column(months.start),
        amounts,
        is_split,
        step("Revenue is reported", placed["revenue"] > 0, Unit.NONE),
        share,
        run_month,
        step("Tokens are reported", where(placed["tokens"] > 0, 1.0, 0.0), Unit.FLAG),
    )
    stray = f"Each row of the actuals needs a date in the {MONTHS} months from {{}}, and plain numbers such as 230000."
    odd_rate = "The actuals' hours and tokens come to a training efficiency of {}. Check their units."
    rules = [
        Rule(sum(placed.values()) != actuals.entries, stray, figures=(Figure(first, Unit.MONTH),)),
        Rule(
            repeated > 0,
            "The actuals have {} twice: keep one row for each month.",
            figures=(Figure(repeated, Unit.MONTH),),
        ),
        Rule(
            (run_month > 0) & (run_month >= end),
            "The actuals for {} have tokens but no cash: enter it, or 0.",
            figures=(Figure(run_month, Unit.MONTH),),
        ),
        Rule(
            negated(PLAN_INPUTS["mfu"].allows(otherwise(achieved, 1.0))),
            odd_rate,
            figures=(Figure(achieved, Unit.FINE_SHARE),),
        ),
        Rule(
            (share < 0) | (share > 1.5),
            "The actuals' tokens are {} of the run. Enter each month's own, not running totals.",
            figures=(Figure(share, Unit.SHARE),),
        ),
    ]
    budgeted = {use: step("Budget to date", budget_to_date(past, approval, use), Unit.MONEY) for use in CASH_USES}
    unentered = sum(where(placed[use] == 0, budgeted[use], 0.0) for use in CASH_USES)
    # Other may hold what is not split.
    in_other = largest(added(months.actual["other_cost"]) - budgeted["other_cost"], 0)
    unreported = step("Budgeted, and not reported", where(is_split, largest(unentered - in_other, 0), 0.0), Unit.MONEY)
    return History(past, achieved, latest("Missing month", months.missing == 1), unreported, rules)


def approval_rule(actuals: Actuals, is_approved: Any) -> Rule:
    return Rule(
        (actuals.entries > 0) & negated(is_approved),
        "Actuals need an approved plan to be measured against: approve it first.",
    )


def currency_rule(approval: Approval, a: Assumptions) -> Rule:
    message = (
        "currency cannot change once the plan is approved: its approval and actuals would be relabelled, not converted."
    )
    return Rule(approval.exists & (approval.figures["currency"] != a.currency), message, "currency")


def variances(months: Months, approval: Approval) -> dict[str, tuple[Any, Any, Any]]:
    """Budget, actual and variance for all the cash, each use and revenue. What is not reported is NaN, never zero."""
    budget = {name: case(amounts, slice(MONTHS)) for name, amounts in approval.budget.items()}
    pairs = {"cash": tuple(sum(side[use] for use in CASH_USES) for side in (budget, months.actual))}
    pairs |= {name: (budget[name], actual) for name, actual in months.actual.items()}
    found = {}
    for name, (planned, actual) in pairs.items():
        known = where(months.has_revenue if name == "revenue" else months.is_reported, actual, math.nan)
        found[name] = planned, known, known - planned
    return found
