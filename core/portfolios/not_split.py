"""What a request's entries under Not split were for.

As an imported bill is in a plan, they are all of its compute that has no entry of its own. Only what they have beyond
that budget can be for staff, whose costs come from other books.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.doubts import FAR_FROM_BUDGET
from chinchilla_xl.core.portfolios.approval import POST_TRAINING, RUN, STAGES
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

_SERVING, STAFF = ("serve_cost", "api_cost"), ("fixed_cost", "service_cost")
_COMPUTE = (*STAGES, *_SERVING)


class NotSplit(NamedTuple):
    """Each figure has a value for each request."""

    is_entered: Any
    amount: Any
    # The part that is dated after the month in which tokens ended the run, and the part that is not dated before it.
    after_run: Any
    since_run: Any


class Unnamed(NamedTuple):
    """What a request has cost, until its last entry, with no entry under the line itself."""

    accrued: Any
    # Each of STAGES, whether it is accrued or under Not split.
    building: dict[str, Any]
    # Each of PARTS, if it alone is what Not split falls short on.
    least: dict[str, Any]
    # Not split is too small to be taken for the serving and API that have no entry.
    is_thin: Any


def unnamed_costs(bills: NotSplit, open_budget: Mapping[str, Any], missing: Mapping[str, Any]) -> Unnamed:
    """Each of PARTS has `open_budget` beyond its own entries, which is `missing` if it has none.

    Serving is covered before building, and the run before post-training, so a shortfall is first a delay.
    """

    def money(label: str, amount: Any) -> Any:
        return step(label, amount, Unit.MONEY)

    spare = money("Not split, over the budget for compute", bills.amount - sum(open_budget[part] for part in _COMPUTE))
    staff = money("Staff with no entry", sum(missing[part] for part in STAFF))
    for_staff = money("Not split: staff", clipped(spare, 0, staff))
    for_serving = money("Not split: serving and API", clipped(bills.amount, 0, sum(open_budget[at] for at in _SERVING)))
    for_building = money("Not split: building", bills.amount - for_staff - for_serving)
    past_run = clipped(for_building - open_budget[RUN], bills.after_run - for_staff - for_serving, bills.since_run)
    past_run = money("Of that, post-training", largest(past_run, 0))
    shares = {RUN: for_building - past_run, POST_TRAINING: past_run}

    def if_entered(figure: Any, accrual: Any) -> Any:
        return where(bills.is_entered, figure, accrual)

    accrued = staff - for_staff + if_entered(0.0, sum(missing[part] for part in _COMPUTE))
    least = {part: if_entered(largest(open_budget[part] + smallest(spare, 0), 0), missing[part]) for part in _COMPUTE}
    least |= {part: missing[part] + largest(spare, 0) for part in STAFF}
    is_thin = bills.is_entered & (largest(bills.amount, 0) * FAR_FROM_BUDGET < sum(missing[part] for part in _SERVING))
    return Unnamed(
        money("Accrued, until its last entry", accrued),
        {stage: if_entered(shares[stage], missing[stage]) for stage in STAGES},
        least,
        is_thin,
    )
