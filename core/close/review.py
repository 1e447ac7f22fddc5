"""All that is said of an approved plan, put together once for Python and for cells."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.alerts import close_alerts
from chinchilla_xl.core.close.doubts import Doubt, doubts
from chinchilla_xl.core.close.forecast import Forecast, forecast
from chinchilla_xl.core.close.history import Change, HistoryRow, change_since, row_now
from chinchilla_xl.core.close.notices import accruals, news, position
from chinchilla_xl.core.close.problems import problems
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.steps import Place, section


class Review(NamedTuple):
    forecast: Forecast
    # The row that the history would get now, and the change from its last.
    now: HistoryRow
    change: Change
    doubts: list[Doubt]
    # The problems, and then the rest.
    alerts: list[Alert]
    # The parts of three short paragraphs: where the plan stands, what has changed, and what is accrued.
    position: list[Alert]
    news: list[Alert]
    accruals: list[Alert]


def review(
    planned: Project, project: Project, result: Outcome, standing: Standing, history: Mapping[str, Any]
) -> Review:
    """`history` has each of its columns."""
    is_approved, found = standing.approval.exists, forecast(project, result, standing)

    def if_approved(alerts: list[Alert]) -> list[Alert]:
        return [each._replace(raised=where(is_approved, each.raised, False)) for each in alerts]

    with section("Doubts about the close", is_approved, Place.CASES):
        doubtful = doubts(planned, project, standing)
        alerts = if_approved([*problems(planned, standing, doubtful), *close_alerts(planned, project, found, standing)])
    with section("Since the last close", is_approved, Place.CASES):
        now = row_now(result, found, standing, planned.basis.a.start_date)
        change = change_since(history, now)
        paragraphs = map(if_approved, (position(found), news(change), accruals(found)))
        return Review(found, now, change, doubtful, alerts, *paragraphs)
