"""What is doubtful in a portfolio's approval and journal, or over its approval in the forecast."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from chinchilla_xl.core.close.problems import FAR_FROM_BUDGET, of_journal
from chinchilla_xl.core.close.standing import UNAPPROVED
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.portfolios.across import for_each, in_all, whole
from chinchilla_xl.core.portfolios.alerts import about_requests
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.approval import Frozen
from chinchilla_xl.core.portfolios.journal import ALL_LINES, Books, as_pattern, namesakes
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT, Flagged, count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.core.tracing.formula import Formula, Value, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_problem = partial(alert, is_breach=True)


def _unusual_months(books: Books, ledger: Ledger) -> Alert:
    """The journal may leave out what is accrued."""
    journal, cost, approved = books.journal, sum(ledger.entered.values()), ledger.approved["cost"]
    notes = count_between(journal.month, ledger.month, ledger.next_month, journal.month, (journal.note, ANY_TEXT))
    cost = step("Entered: all costs", cost, Unit.MONEY)
    accrued = ledger.accrued.values()
    least, most = (approved - sum(bound(row, 0) for row in accrued) for bound in (largest, smallest))
    is_far = (cost < least / FAR_FROM_BUDGET - 1) | (cost > most * FAR_FROM_BUDGET + 1)
    unusual = Flagged("The month is far from its plan", (ledger.month < ledger.open_from) & is_far & (notes == 0))
    return _problem(
        "Unusual month",
        unusual.count > 0,
        "The journal is far from the company's plan in {}. Check that it is whole, or give an entry a note.",
        Figure(unusual.pick(ledger.month), Unit.MONTH),
    )


def close_alerts(
    found: Split, books: Books, close: Review, frozen: Frozen, approvals: Value, names: Any
) -> list[Alert]:
    """`approvals` is how many rows the approval has."""
    journal, outlook, in_use = books.journal, close.forecast, found.requests.in_use
    is_closed = close.ledger.open_from > 0
    with section("Each request in the approval and the journal", in_use):
        pattern = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
        is_approved = for_each("It is approved", where(np.isfinite(frozen["approved"]), 1.0, 0.0), Unit.FLAG, in_use)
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
        of_company = [
            _problem("No approval", is_closed & (approvals == 0), UNAPPROVED),
            *of_journal(journal, close.ledger.start_date, ALL_LINES),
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
            _unusual_months(books, close.ledger),
            alert(
                "Price differences",
                abs(outlook.inferred) > WHOLE_UNIT,
                "{} of the teams' variances is taken as the price differences that were approved. If the journal has"
                " the teams at their own prices, enter the company's Price differences.",
                Figure(abs(outlook.inferred), Unit.MONEY),
            ),
            alert(
                "Accruals",
                abs(outlook.company.accrued) > WHOLE_UNIT,
                "{} is accrued as approved, for lines that have no entry. Enter each, or 0.",
                Figure(outlook.company.accrued, Unit.MONEY),
            ),
        ]
    is_followed = (approvals > 0) | is_closed
    of_requests = [
        _problem("Repeated name", is_followed & (twins > 1), "Another request has this name, so its spend is unknown."),
        _problem("Overspend", over > WHOLE_UNIT, "Its forecast is {} over its approval.", Figure(over, Unit.MONEY)),
        alert("Not approved", (approvals > 0) & (is_approved == 0), "It is not in the approval: approve again."),
    ]
    return [*of_company, *about_requests(of_requests, names, in_use)]
