"""What a request's entries under Not split were for.

They pay for its work in order: the run, post-training, and serving. A request that builds nothing may have its API
there too. Other costs come from other books, so only what is beyond that budget can be for them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.doubts import FAR_FROM_BUDGET
from chinchilla_xl.core.portfolios.approval import POST_TRAINING, RUN, STAGES
from chinchilla_xl.core.portfolios.journal import NOT_HOURS
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, month_start
from chinchilla_xl.core.tracing.formula import Constant, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

NEAR_ITS_END = Constant(0.9, "near_its_end", "Not split may be for later work once a run has this share of its tokens")
_SERVING, _API = "serve_cost", "api_cost"


class LaterWork(NamedTuple):
    """How much of Not split can be for work after the run, by the months of its tokens."""

    least: Any
    most: Any


class NotSplit(NamedTuple):
    """Each figure has a value for each request."""

    is_entered: Any
    amount: Any
    later: LaterWork


class Unnamed(NamedTuple):
    """What a request has cost, until its last entry, with no entry under the line itself."""

    accrued: Any
    # Each of STAGES, whether it is accrued or under Not split.
    building: dict[str, Any]
    # Each of PARTS, if it alone is what Not split falls short on.
    least: dict[str, Any]
    # Not split is too small to be taken for the serving or API that has no entry.
    is_thin: Any
    # What it takes off the accrual of the other lines, and how far it is from the budget of every line.
    for_accrued: Any
    variance: Any


def _money(label: str, amount: Any) -> Any:
    return step(label, amount, Unit.MONEY)


def later_work(
    amount: Any, since: Callable[..., Any], trained_until: Any, held: Mapping[str, Any], tokens: Any, is_over: Any
) -> LaterWork:
    """`amount` is all of Not split, and `since` adds up a line from a day."""
    last = step("The last month with tokens", month_start(trained_until, -1), Unit.DATE)
    after = _money("Not split, after that month", since("not_split", trained_until))
    # One entry of all the tokens says only when the run ended.
    share = step("That month's share of the tokens", since("tokens", last) / largest(tokens, 1), Unit.SHARE)
    run = held["gpus"] * HOURS_A_DAY * held["price"] * (held["run_end"] - held["experiments_end"])
    unbilled = largest(where(share < 1, share * run, 0.0) - since("train_cost", last), 0)
    # A run that stops just short is followed by its later work. One that stalls sooner is not.
    if_unfinished = where(tokens > 0, where(tokens >= held["run_tokens"] * NEAR_ITS_END, after, 0.0), amount)
    return LaterWork(
        _money("The least of Not split for later work", where(is_over, after, 0.0)),
        _money("The most", where(is_over, since("not_split", last) - unbilled, if_unfinished)),
    )


def unnamed_costs(bills: NotSplit, open_budget: Mapping[str, Any], missing: Mapping[str, Any], builds: Any) -> Unnamed:
    """Each of PARTS has `open_budget` that is due beyond its own entries. Its budget is `missing` if it has none."""

    def if_entered(figure: Any, accrual: Any) -> Any:
        return where(bills.is_entered, figure, accrual)

    def serving_and_others(title: str, parts: Mapping[str, Any]) -> tuple[Any, Any]:
        served = _money(f"{title}: serving or API", parts[_SERVING] + where(builds, 0.0, parts[_API]))
        return served, _money("Other lines", sum(parts[part] for part in (_SERVING, *NOT_HOURS)) - served)

    serving, others = serving_and_others("Due, beyond its entries", open_budget)
    unbilled, others_unbilled = serving_and_others("With no entry", missing)
    spare = _money("Not split, over its budget", bills.amount - serving - sum(open_budget[stage] for stage in STAGES))
    for_others = _money("Not split: other lines", clipped(spare, 0, others))
    past_run = clipped(bills.amount - for_others - open_budget[RUN], bills.later.least - for_others, bills.later.most)
    past_run = _money("Not split, past its run", largest(past_run, 0))
    for_serving = _money("Serving or API", clipped(past_run - open_budget[POST_TRAINING], 0, serving))
    shares = {RUN: bills.amount - for_others - past_run, POST_TRAINING: past_run - for_serving}

    for_accrued = _money("Taken off their accrual", smallest(for_others, others_unbilled))
    accrued = others_unbilled - for_accrued + if_entered(0.0, unbilled + sum(missing[stage] for stage in STAGES))
    billed = {part: if_entered(largest(open_budget[part] + smallest(spare, 0), 0), missing[part]) for part in missing}
    least = billed | {part: missing[part] + largest(spare, 0) for part in NOT_HOURS}
    return Unnamed(
        _money("Accrued, until its last entry", accrued),
        {stage: if_entered(shares[stage], missing[stage]) for stage in STAGES},
        least | {_API: where(builds, least[_API], billed[_API])},
        bills.is_entered & (for_serving * FAR_FROM_BUDGET < unbilled),
        for_accrued,
        spare - others,
    )
