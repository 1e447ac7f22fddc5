"""What is doubtful in a portfolio's approval and journal, or over its limit in the forecast."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.close.problems import FAR_FROM_BUDGET, of_journal
from chinchilla_xl.core.close.standing import UNAPPROVED
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.portfolios.across import for_each, in_all, whole
from chinchilla_xl.core.portfolios.alerts import about_requests, is_past
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.approval import Frozen
from chinchilla_xl.core.portfolios.forecast import Forecast
from chinchilla_xl.core.portfolios.journal import Books, as_pattern, namesakes
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.columns import ANY_TEXT, Flagged, count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.core.tracing.formula import Formula, Value, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_MOST_MONTHS_NAMED = 3


def _problem(topic: str, raised: Any, template: str, *figures: Any) -> Alert:
    return alert(topic, raised, template, *figures, is_breach=True)


def _unusual_months(found: Split, books: Books, outlook: Forecast) -> Alert:
    journal, calendar, closing = books.journal, found.company.calendar, outlook.closing
    months, ends, planned = (
        case(row, slice(MONTHS)) for row in (calendar.month, calendar.next_month, found.spend.total_cost)
    )
    notes = count_between(journal.month, months, ends, journal.month, (journal.note, ANY_TEXT))
    is_far = (closing.entered < planned / FAR_FROM_BUDGET - 1) | (closing.entered > planned * FAR_FROM_BUDGET + 1)
    unusual = Flagged("The month is far from its plan", (months < closing.open_from) & is_far & (notes == 0))
    return _problem(
        "Unusual month",
        unusual.count > 0,
        "The journal is far from the company's plan in {}. Check that it is whole, or give an entry a note.",
        Figure(unusual.listed(found.times.months.label, _MOST_MONTHS_NAMED), Unit.TEXT),
    )


def close_alerts(
    found: Split, books: Books, outlook: Forecast, frozen: Frozen, approvals: Value, names: Any
) -> list[Alert]:
    """`approvals` is how many rows the approval has."""
    journal, a, in_use = books.journal, found.company.a, found.requests.in_use
    is_closed, budget = outlook.closing.open_from > 0, found.times.budget
    with section("Each request in the approval and the journal", in_use):
        pattern = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
        is_approved = for_each("It is approved", where(np.isfinite(frozen.approved), 1.0, 0.0), Unit.FLAG, in_use)
        twins = step(
            "Requests with its name",
            namesakes(pattern, whole(names) if isinstance(names, Formula) else names),
            Unit.COUNT,
        )
        entries = for_each("Its entries", namesakes(pattern, books.request) / twins, Unit.COUNT, in_use)
        over = step("Forecast over its approval", where(is_closed, -outlook.each.left, 0.0), Unit.MONEY)
    with section("The approval and the journal"):
        named = count_between(journal.month, 0, LAST_DATE, journal.month, (books.request, ANY_TEXT))
        strangers = step("Entries that name an unknown request", named - in_all(entries), Unit.COUNT)
        strays = step("Approvals that name an unknown request", approvals - in_all(is_approved), Unit.COUNT)
        cash = step("Forecast, in cash", outlook.company.forecast + budget.cash - budget.total_cost, Unit.MONEY)
        of_company = [
            _problem("No approval", is_closed & (approvals == 0), UNAPPROVED),
            *of_journal(journal, a.start_date),
            _problem(
                "Unknown request",
                strangers > 0.5,
                "The journal names an unknown request in {} of its entries, which count as no request's.",
                Figure(strangers, Unit.COUNT),
            ),
            _problem(
                "Approval of no request",
                strays > 0,
                "The approval names an unknown request in {} of its rows. Correct the name, or clear the row.",
                Figure(strays, Unit.COUNT),
            ),
            _unusual_months(found, books, outlook),
            _problem(
                "Forecast over the cap",
                is_closed & is_past(cash, a.budget),
                "The company's forecast for the budget period is {} over the cap.",
                Figure(cash - a.budget, Unit.MONEY),
            ),
        ]
    is_followed = (approvals > 0) | is_closed
    of_requests = [
        _problem("Repeated name", is_followed & (twins > 1), "Another request has this name, so its spend is unknown."),
        _problem("Overspend", over > WHOLE_UNIT, "Its forecast is {} over its approval.", Figure(over, Unit.MONEY)),
        alert("Not approved", (approvals > 0) & (is_approved == 0), "It is not in the approval: approve again."),
    ]
    return [*of_company, *about_requests(of_requests, names, in_use)]
