"""What a close warns of, short of a problem."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.forecast import Forecast
from chinchilla_xl.core.close.notices import matters, signed
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.calendar import PART
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.totals import months_of
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.columns import count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.core.tracing.formula import Constant, where
from chinchilla_xl.core.tracing.periods import added_up
from chinchilla_xl.core.tracing.sentences import Figure, as_money
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

TREND_BREAK = Constant(1.25, "trend_break", "The last closed month and the next are unlike at this multiple, by budget")
# The longest, in days.
_MONTH = 31


def _breaks_in_trend(project: Project, found: Forecast, standing: Standing) -> Iterator[Alert]:
    """The forecast follows the inputs, so it goes back to them however the last month went."""
    months, d, forecasts = standing.months, project.drivers, months_of(project).figures
    is_next = (months.calendar.month == months.open_from) & (months.calendar.number != PART)
    is_next = step("It is the first open month", where(is_next, 1.0, 0.0), Unit.FLAG)
    # A month in which something starts or stops is like no other.
    events = (d.demand_from, d.hosted_from, d.demand_until)
    is_steady: Any = reduce(
        and_, ((day <= largest(months.today - _MONTH, 0)) | (day >= months.today + _MONTH) for day in events)
    )
    is_steady = step("Demand is under way in both months", is_steady, Unit.NONE)
    for line in ("api_cost", "serve_cost", "revenue"):
        label, use = BUDGET_LINES[line], found.uses[line]
        budget = step(f"{label}: next month's budget", added_up(months.budget[line], is_next), Unit.MONEY)
        forecast = step(f"{label}: its forecast", added_up(forecasts[line], is_next), Unit.MONEY)
        is_known = is_steady & (budget > 1) & (use.budget_in_month > 1) & (use.actual_in_month > 1)
        last = step(f"{label}: last month", where(is_known, use.actual_in_month / use.budget_in_month, 0.0), Unit.SHARE)
        coming = step(f"{label}: next month", where(is_known, forecast / budget, 0.0), Unit.SHARE)
        yield alert(
            f"Break in the trend: {label}",
            largest(last, coming) > smallest(last, coming) * TREND_BREAK,
            f"{label} was at {{}} of its budget in {{}}, but is forecast at {{}} for the next month."
            " If that month was no exception, change the demand or the price.",
            Figure(last, Unit.SHARE),
            Figure(found.figures["closed_date"], Unit.MONTH),
            Figure(coming, Unit.SHARE),
        )


def close_alerts(planned: Project, project: Project, found: Forecast, standing: Standing) -> list[Alert]:
    typed_mfu, mfu = planned.basis.a.mfu, standing.run.mfu
    journal, revenue, accrued = standing.journal, found.uses["revenue"], found.figures["accrued_to_date"]
    waiting = count_between(journal.month, standing.months.open_from, LAST_DATE, journal.amount)
    waiting = step("Entries in open months", waiting, Unit.COUNT)
    return [
        *_breaks_in_trend(project, found, standing),
        alert(
            "Efficiency not used",
            (typed_mfu != standing.approval.figures["mfu"])
            & (typed_mfu != mfu)
            & np.isnan(standing.run.progress.run_ended),
            "The training efficiency of {} is not used: the run goes on at the {} that it has achieved."
            " Clear the hours of any month that was an exception.",
            Figure(typed_mfu, Unit.SHARE),
            Figure(mfu, Unit.SHARE),
        ),
        alert(
            "Revenue against budget",
            matters(revenue.variance_to_date),
            "Revenue to date is {}, which is {} {} its budget.",
            as_money(revenue.actual_to_date),
            *signed(revenue.variance_to_date, "over", "under"),
        ),
        alert(
            "Accruals",
            matters(accrued),
            "{} of the cost to date is accrued, for lines that have no entry. Enter each, or 0.",
            as_money(accrued),
        ),
        alert(
            "Entries in open months",
            waiting > 0,
            "Months that are still open hold {} of the journal's entries, which do not count until they are closed.",
            Figure(waiting, Unit.COUNT),
        ),
    ]
