"""What the reported months say: how far the run has come, and what in them is doubtful."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from chinchilla_xl.core.costs.training import hours_a_token
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.actuals import Actuals, Months
from chinchilla_xl.core.finance.approval import CASH_USES, MONTHS, Approval
from chinchilla_xl.core.finance.ledger import COMPUTE_USES
from chinchilla_xl.core.finance.schedule import NO_PAST, Past
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.tracing.cases import case, largest, smallest
from chinchilla_xl.core.tracing.columns import column, column_most, column_total, count_between, total_between
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

# A design is printed to three figures, so a run that reports this much of it is done.
_NEARLY_ALL = 0.995


class History(NamedTuple):
    past: Past
    # NaN unless a month reports both hours and tokens.
    achieved_mfu: Value = math.nan
    # The latest such month, or 0. A silent one says nothing of a run that is under way.
    missing_month: Value = 0.0
    silent_month: Value = 0.0
    # Of the budget to date for uses that have no entry at all, what the cash reported does not make up for.
    unreported: Value = 0.0
    # All the budget to date, and how far the cash is under it.
    budgeted: Value = 0.0
    underspend: Value = 0.0
    rules: Sequence[Rule] = ()


NO_HISTORY = History(NO_PAST)


class _Progress(NamedTuple):
    achieved_mfu: Value
    # As it was reported, and as it counts.
    reported_share: Value
    share: Value
    month: Value
    silent_month: Value


def _added(figure: Any) -> Any:
    return column_total(column(figure))


def _latest(label: str, months: Months, condition: Any) -> Value:
    return step(label, column_most(column(step(f"{label}, or 0", where(condition, months.start, 0)))), Unit.NUMBER)


def budget_to_date(past: Past, approval: Approval, use: str) -> Any:
    return total_between(past.months, 0, past.end, column(case(approval.budget[use], slice(MONTHS))))


def _progress(months: Months, a: Assumptions, has_tokens: Any) -> _Progress:
    """Hours with no tokens beside them count at the rate of the other months. A run that stops and serves is done."""
    at_peak = step(
        "GPU-hours a token, at peak",
        otherwise(hours_a_token(a.gpu, 1.0, a.context_length).at(a.approved_params), math.nan),
        Unit.SCIENTIFIC,
    )
    timed = _added(months.timed_tokens)
    achieved = where(timed > 0, otherwise(timed * at_peak / _added(months.timed_hours), math.nan), math.nan)
    achieved = step("Achieved efficiency", achieved, Unit.SHARE)
    reported = step("Share of the run reported", otherwise(_added(months.tokens) / a.approved_tokens, 0.0), Unit.SHARE)
    implied = _added(months.untimed_hours) * otherwise(achieved, a.mfu) / at_peak / a.approved_tokens
    share = step(
        "With the hours that have no tokens", reported + where(has_tokens, otherwise(implied, 0.0), 0.0), Unit.SHARE
    )
    month = _latest("Month of progress", months, (months.tokens > 0) | (has_tokens & (months.untimed_hours > 0)))
    served = _latest("Month of service", months, (months.actual["serve_cost"] > 0) | (months.actual["revenue"] > 0))
    is_done = (share >= _NEARLY_ALL) | ((share > 0) & (served > month))
    share = step("Share of the run that is done", where(is_done, 1.0, share), Unit.SHARE)
    is_running = (months.actual["train_cost"] > 0) | ((month > 0) & (months.start > month))
    silent = _latest("Silent month", months, months.is_silent & is_running & has_tokens & (share < 1))
    return _Progress(achieved, reported, share, month, silent)


def _rules(months: Months, run: _Progress, has_strays: Any) -> list[Rule]:
    def naming(month: Value, broken: Any, message: str) -> Rule:
        return Rule(broken, message, figures=(Figure(month, Unit.MONTH),))

    repeated = _latest("Repeated month", months, months.is_repeated)
    stray = f"Each row of the actuals needs a date in the {MONTHS} months from {{}}, and plain numbers such as 230000."
    return [
        naming(case(months.start, 0), has_strays, stray),
        naming(repeated, repeated > 0, "The actuals have {} twice: keep one row for each month."),
        naming(
            run.month,
            (run.month > 0) & (run.month >= months.end),
            "The actuals for {} have hours or tokens but no cash: enter it, or 0.",
        ),
        Rule(
            negated(PLAN_INPUTS["mfu"].allows(otherwise(run.achieved_mfu, 1.0))),
            "The actuals' hours and tokens come to a training efficiency of {}. Check their units.",
            figures=(Figure(run.achieved_mfu, Unit.FINE_SHARE),),
        ),
        Rule(
            (run.reported_share < 0) | (run.reported_share > 1.5),
            "The actuals' tokens are {} of the run. Enter each month's own, not running totals.",
            figures=(Figure(run.reported_share, Unit.SHARE),),
        ),
    ]


def history(months: Months, actuals: Actuals, approval: Approval, a: Assumptions) -> History:
    first, dates = case(months.start, 0), actuals.columns["month"]
    placed: dict[str, Any] = {
        name: step(f"Entries: {name}", count_between(dates, first, month_start(first, MONTHS), each), Unit.COUNT)
        for name, each in actuals.columns.items()
    }
    run, amounts = (
        _progress(months, a, placed["tokens"] > 0),
        {name: column(cells) for name, cells in months.counted.items()},
    )
    past = Past(
        months.end,
        column(months.start),
        amounts,
        step("Cash is split by use", sum(placed[use] for use in COMPUTE_USES) > 0, Unit.NONE),
        step("Revenue is reported", placed["revenue"] > 0, Unit.NONE),
        run.share,
        run.month,
        step("Tokens are reported", where(placed["tokens"] > 0, 1.0, 0.0), Unit.FLAG),
    )
    budgeted = {use: step("Budget to date", budget_to_date(past, approval, use), Unit.MONEY) for use in CASH_USES}
    needed = _added(approval.budget["experiments_cost"]) * a.experiments / approval.figures["experiments"]
    behind = (budgeted["experiments_cost"] - column_total(amounts["experiments_cost"])) / needed
    behind = step("Share of the experiments that is unspent", otherwise(behind, 0.0), Unit.SHARE)
    is_behind = (placed["experiments_cost"] > 0) & (behind > 1 - _NEARLY_ALL)
    behind = step("Share of them that is behind", where(is_behind, smallest(behind, 1), 0.0), Unit.SHARE)
    unentered = sum(where(placed[use] == 0, budgeted[use], 0.0) for use in CASH_USES)
    # Other may hold what is not split.
    in_other = largest(_added(months.actual["other_cost"]) - budgeted["other_cost"], 0)
    in_all = step("All the budget to date", sum(budgeted.values()), Unit.MONEY)
    return History(
        past._replace(experiments_behind=behind),
        run.achieved_mfu,
        _latest("Missing month", months, months.missing == 1),
        run.silent_month,
        step("Budgeted, and not reported", where(past.is_split, largest(unentered - in_other, 0), 0.0), Unit.MONEY),
        in_all,
        step("Cash under the budget to date", in_all - column_total(amounts["cash"]), Unit.MONEY),
        _rules(months, run, sum(placed.values()) != actuals.entries),
    )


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
