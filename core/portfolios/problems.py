"""What is doubtful in a portfolio's approval and journal, or over its approval in the forecast."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from chinchilla_xl.core.close.doubts import FAR_FROM_BUDGET
from chinchilla_xl.core.close.idle import EVEN_BILLING
from chinchilla_xl.core.close.problems import of_journal
from chinchilla_xl.core.close.standing import UNAPPROVED
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.calendar import INSTANT
from chinchilla_xl.core.portfolios.across import for_each, in_all, whole
from chinchilla_xl.core.portfolios.alerts import about_requests
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.amounts import month_number, reached
from chinchilla_xl.core.portfolios.approval import PARTS, POST_TRAINING, RUN, STAGES, Frozen
from chinchilla_xl.core.portfolios.budgets import Budgets, ToDate, is_done, lines_that_show
from chinchilla_xl.core.portfolios.forecast import Idle
from chinchilla_xl.core.portfolios.journal import (
    ALL_LINES,
    DIFFERENCE,
    IDLE,
    Books,
    as_pattern,
    months_without,
    namesakes,
)
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT, Flagged, column_most, count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, days_in
from chinchilla_xl.core.tracing.formula import Formula, Value, negated, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_problem = partial(alert, is_breach=True)
# Bills that are typed in whole units or thousands differ from their budgets by up to this share.
_ROUNDED_BILLS = 1e-4
_CHANGED = "Its amount or its dates are not in the approval. Check what it has still to come, and approve again."
# A month's Not split does not show that these were billed.
_STAFF = ("fixed_cost", "service_cost")
_BY_THE_MONTH = ("api_cost", "service_cost")
# The terms between which each line has a budget. None is the request's start.
_SPANS = {
    RUN: (None, "run_end"),
    POST_TRAINING: ("run_end", "training_end"),
    "serve_cost": ("hosted_from", "demand_until"),
    "api_cost": ("demand_from", "api_until"),
    "fixed_cost": (None, "fixed_end"),
    "service_cost": ("demand_from", "demand_until"),
}


def _noise(so_far: ToDate) -> Any:
    return WHOLE_UNIT + abs(so_far.spent) * _ROUNDED_BILLS


def _skipped_bills(books: Books, names: Any, close: Review) -> Alert:
    """A line is accrued only if it has no entry, or since the request's last, so a gap would pass for a saving."""
    budgets, months = close.budgets, (whole(close.ledger.month), whole(close.ledger.next_month))
    held = budgets.held
    line: Any = ""
    count: Any = 0.0
    for part, (opens, closes) in _SPANS.items():
        label, start = PARTS[part], held["start_date"]
        first = step(f"{label}: from", start + held[opens] + INSTANT if opens else start, Unit.COUNT)
        until = step("Until", smallest(start + held[closes] - INSTANT, budgets.billed_until), Unit.COUNT)
        without = partial(months_without, books, names, months=months, span=(first, until))
        gaps = without((part,) if part in _STAFF else (*lines_that_show(part), "not_split"))
        if part == "fixed_cost":
            gaps = where(budgets.is_plain, without([ANY_TEXT]), gaps)
        if part == "api_cost":
            gaps = where(budgets.life.budget[RUN] > 0, without([part]), gaps)
        cost = where(budgets.is_plain, budgets.life.spent, budgets.life.entered[part])
        cost = cost + budgets.life.unnamed.least[part]
        gaps = step(
            "Months with no entry", where(budgets.billed[part] > largest(cost, 0) + WHOLE_UNIT, gaps, 0.0), Unit.COUNT
        )
        line, count = where(gaps > 0, label, line), where(gaps > 0, gaps, count)
    count = step("Months that a line skips", count, Unit.COUNT)
    return _problem(
        "Skipped bill",
        count > 0,
        "It is under its budget for {}, with no entry in {} of the months. Enter each month's cost, or 0.",
        Figure(step("That line", where(budgets.is_plain, "a plain amount", line), Unit.NONE), Unit.TEXT),
        Figure(count, Unit.COUNT),
    )


def _skipped_tokens(books: Books, names: Any, close: Review) -> Alert:
    """Tokens are the run's progress, so a gap would pass for a delay."""
    held, tokens = close.budgets.held, close.budgets.life.tokens
    months = whole(close.ledger.month), whole(close.ledger.next_month)
    first = step("Its final run: from", held["start_date"] + held["experiments_end"] + INSTANT, Unit.COUNT)
    gaps = months_without(books, names, ["tokens"], months, (first, close.budgets.billed_until))
    gaps = step("Months with no tokens", where((tokens > 0) & negated(is_done(tokens, held)), gaps, 0.0), Unit.COUNT)
    said = "Its run is unfinished, and has no tokens in {} of its months. Enter each month's own, or 0."
    return _problem("Skipped tokens", gaps > 0, said, Figure(gaps, Unit.COUNT))


def _cheaper_or_late(found: Split, close: Review, notes: Any) -> Alert:
    """Cost alone cannot tell work at a lower price from less work. Tokens settle it for the run."""
    so_far, held, ledger = close.budgets.life, close.budgets.held, close.ledger
    with section("Building that may be cheaper, and not late"):
        is_latest = step("It is the last closed month", where(ledger.next_month == ledger.until, 1.0, 0.0), Unit.FLAG)
        noted = step("Notes in that month", in_all(notes, is_latest), Unit.COUNT)
    with section("Each request's building, at a lower price", found.requests.in_use):
        cut = where(held["price"] > 0, largest(1 - found.funded.terms["price"] / held["price"], 0), 0.0)
        cut = step("Its price is lower by", cut, Unit.SHARE)
        run, post_training = (
            clipped(so_far.budget[stage] - close.forecast.building.paid[stage], 0, so_far.budget[stage] * cut)
            for stage in STAGES
        )
        amount = step("Unspent, that this explains", where(so_far.tokens > 0, 0.0, run) + post_training, Unit.MONEY)
    return _problem(
        "Cheaper or late",
        (noted == 0) & (amount > _noise(so_far)),
        "{} that it has not spent on building counts as late, but its lower price would explain it. Enter its run's"
        " tokens. Or check what it has still to come, and give the last closed month a note.",
        Figure(amount, Unit.MONEY),
    )


def _by_the_month(budgets: Budgets) -> tuple[Any, Any]:
    """How far even monthly bills would be over a budget that goes by days, and how much of that the entries show."""
    held, entered, until = budgets.held, budgets.life.entered, budgets.billed_until
    budget = sum(budgets.billed[line] for line in _BY_THE_MONTH)
    as_even = days_in(month_number(until) - reached(0, held)) / largest(until - held["start_date"], 1)
    drift = step("Even bills, over a budget by days", budget * (as_even - 1), Unit.MONEY)
    over = sum(entered[line] for line in (*_BY_THE_MONTH, "not_split")) - budget
    return drift, clipped(over, 0, largest(drift, 0))


def _not_split(so_far: ToDate, drift: Any) -> list[Alert]:
    """An overspend on compute looks like a bill for the other lines, unless that is just their budget."""
    unnamed = so_far.unnamed
    noise = _noise(so_far) + abs(drift)
    return [
        _problem(
            "Too little under Not split",
            unnamed.is_thin,
            "Its Not split leaves under half of its budget for serving or an API. Enter that line, or 0.",
        ),
        _problem(
            "Too much under Not split",
            smallest(unnamed.for_accrued, abs(unnamed.variance)) > noise,
            "{} of its Not split is taken for staff or an API, but may be an overspend. Enter those lines, or 0.",
            Figure(unnamed.for_accrued, Unit.MONEY),
        ),
    ]


def _price_differences(inferred: Any, ledger: Ledger, notes: Any) -> list[Alert]:
    """A real overspend looks the same, and must not use up an accrual unless someone has vouched for the month."""
    is_open = step(
        "Its price differences are in doubt",
        where((abs(ledger.accrued[DIFFERENCE]) > WHOLE_UNIT) & (notes == 0), 1.0, 0.0),
        Unit.FLAG,
    )
    is_moved, doubts = (
        abs(inferred) > WHOLE_UNIT + ledger.to_date("Approved", ledger.approved["cost"]) * _ROUNDED_BILLS,
        step("Closed months like that", in_all(is_open, ledger.counts), Unit.COUNT),
    )
    said, amount = (
        "{} of the teams' variances is taken as the price differences that were approved.",
        Figure(abs(inferred), Unit.MONEY),
    )
    advice = " It may be an overspend. Enter each month's Price differences, or 0 if the teams' bills hold them."
    return [
        _problem("Overspend or price differences", is_moved & (doubts > 0), said + advice, amount),
        alert("Price differences", is_moved & (doubts == 0), said, amount),
    ]


def _most_contracts(which: str, months: Any, ledger: Ledger) -> Value:
    """What the contracts cost in the dearest of these closed months."""
    cost = step(f"Contracts, in a closed month {which}", ledger.contract_cost * months * ledger.counts, Unit.MONEY)
    return step("The most in such a month", column_most(whole(cost)), Unit.MONEY)


def _unpriced(close: Review, unused: Any, in_use: Any) -> Value:
    """Charges and idle capacity that do not cancel are hours on demand. This is what no entry has of their price."""
    ledger, so_far = close.ledger, close.budgets.life
    with section("Each request's hours, at another price than its charge", in_use):
        spread = for_each("The most that they differ", largest(so_far.premium, so_far.discount), Unit.SHARE, in_use)
        exposed = for_each("Under their approval, if they do", where(spread > 0, unused, 0.0), Unit.MONEY, in_use)
    with section("Price differences that the approval did not foresee"):
        bought = step("On demand, over the approval", close.forecast.idle.over - in_all(exposed), Unit.MONEY)
        stated = ledger.to_date("Entered or accrued", ledger.entered[DIFFERENCE], ledger.accrued[DIFFERENCE])
        approved = ledger.to_date("Approved", ledger.approved[DIFFERENCE])
        most = step("The most that its price may differ", abs(bought) * column_most(whole(spread)), Unit.MONEY)
        # Hours that were not bought can undo only what was approved for them.
        missing = where(bought < 0, smallest(most, abs(approved)), most) - abs(stated - approved)
        missing = step("With no entry", missing, Unit.MONEY)
        is_large = missing > _most_contracts("of any kind", 1.0, ledger) * EVEN_BILLING + WHOLE_UNIT
        is_open = in_all(ledger.unentered[DIFFERENCE], ledger.counts) > 0
        return step("That, if it matters", where(is_large & is_open, missing, 0.0), Unit.MONEY)


def _idle_capacity(idle: Idle, unused: Value, unpriced: Value, ledger: Ledger) -> list[Alert]:
    """Only an entry can tell whether a contract stood idle, or fewer hours were bought on demand."""
    contracts = _most_contracts("with no entry for idle capacity", ledger.unentered[IDLE], ledger)
    gap: Any = step("Hours and idle capacity, under their approval", unused - idle.over, Unit.MONEY)
    is_accrued = idle.accrued > WHOLE_UNIT
    is_unnamed = is_accrued & (idle.unexplained > WHOLE_UNIT)
    is_far = (contracts > 0) & (abs(gap) > contracts * EVEN_BILLING)
    is_doubted: Any = step(
        "Idle capacity is in doubt", is_far & ((gap > 0) | (is_accrued & negated(is_unnamed))), Unit.NONE
    )
    return [
        _problem(
            "Idle capacity with no entry",
            is_doubted,
            "GPU charges and idle capacity are {} {} their approval, but contracts cost the same whatever is used."
            " Enter each closed month's Idle capacity, or 0.",
            Figure(abs(gap), Unit.MONEY),
            Figure(where(gap > 0, "under", "over"), Unit.TEXT),
        ),
        _problem(
            "Idle capacity or a further cost",
            is_unnamed,
            "{} with no request may be idle capacity that is accrued. Give it its request, or else enter it under"
            " Other costs, or as each month's Idle capacity.",
            Figure(idle.unexplained, Unit.MONEY),
        ),
        _problem(
            "Price differences with no entry",
            negated(is_doubted | is_unnamed) & (unpriced > 0),
            "More or fewer hours were bought on demand than was approved, which may move their cost by {}."
            " Enter each closed month's Price differences, or 0.",
            Figure(unpriced, Unit.MONEY),
        ),
    ]


def _unusual_months(ledger: Ledger, notes: Any) -> Alert:
    """The journal may leave out what is accrued."""
    cost, approved = sum(ledger.entered.values()), ledger.approved["cost"]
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
    ledger, is_closed = close.ledger, close.ledger.open_from > 0
    with section("Each request in the approval and the journal", in_use):
        pattern = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
        is_approved = for_each("It is approved", where(np.isfinite(frozen["approved"]), 1.0, 0.0), Unit.FLAG, in_use)
        twins = step(
            "Requests with its name",
            namesakes(pattern, whole(names) if isinstance(names, Formula) else names),
            Unit.COUNT,
        )
        entries = for_each("Its entries", namesakes(pattern, books.request) / twins, Unit.COUNT, in_use)
        over = step("Forecast over its approval", where(is_closed, -outlook.period.each.left, 0.0), Unit.MONEY)
        drift, given_back = _by_the_month(close.budgets)
        allowed = WHOLE_UNIT + where(outlook.period.each.to_come > WHOLE_UNIT, given_back, 0.0)
        is_over: Any = step("That is more than short months explain", over > allowed, Unit.NONE)
        slipped = step("Later cost, over its plan", outlook.later - found.funded.later_charge, Unit.MONEY)
        unused = step("Its hours, under their approval", outlook.idle.unused, Unit.MONEY)
        skipped = _skipped_bills(books, pattern, close), _skipped_tokens(books, pattern, close)
    unpriced = _unpriced(close, unused, in_use)
    with section("The approval and the journal"):
        named = count_between(journal.month, 0, LAST_DATE, journal.month, (books.request, ANY_TEXT))
        strangers = step("Entries that name an unknown request", named - in_all(entries), Unit.COUNT)
        strays = step("Approvals that name an unknown request", approvals - in_all(is_approved), Unit.COUNT)
        notes = count_between(journal.month, ledger.month, ledger.next_month, journal.month, (journal.note, ANY_TEXT))
        notes = step("Notes", notes, Unit.COUNT)
        of_company = [
            _problem("No approval", is_closed & (approvals == 0), UNAPPROVED),
            *of_journal(journal, ledger.start_date, ALL_LINES),
            _problem(
                "Unknown request",
                strangers > 0.5,
                "The journal names an unknown request in {} of its entries, which are added to the forecast.",
                Figure(strangers, Unit.COUNT),
            ),
            _problem(
                "Approval of no request",
                strays > 0,
                "The approval names an unknown request in {} of its rows. Correct the name, or clear the row.",
                Figure(strays, Unit.COUNT),
            ),
            _problem(
                "Bill with no request",
                outlook.unnamed > WHOLE_UNIT,
                "{} with no request is taken to be bills that the teams have accrued. Give it its request, or else"
                " enter it under Idle capacity or Other costs.",
                Figure(outlook.unnamed, Unit.MONEY),
            ),
            _unusual_months(ledger, notes),
            *_idle_capacity(outlook.idle, in_all(unused), unpriced, ledger),
            *_price_differences(outlook.inferred, ledger, notes),
            alert(
                "Accruals",
                abs(outlook.life.company.accrued) > WHOLE_UNIT,
                "{} is accrued as approved, for lines that have no entry. Enter each, or 0.",
                Figure(outlook.life.company.accrued, Unit.MONEY),
            ),
        ]
    is_followed = (approvals > 0) | is_closed
    of_requests = [
        _problem("Repeated name", is_followed & (twins > 1), "Another request has this name, so its spend is unknown."),
        *skipped,
        _cheaper_or_late(found, close, notes),
        *_not_split(close.budgets.life, drift),
        _problem("Changed since the approval", is_closed & (close.is_changed == 1), _CHANGED),
        _problem("Overspend", is_over, "Its forecast is {} over its approval.", Figure(over, Unit.MONEY)),
        alert(
            "Later cost",
            slipped > WHOLE_UNIT,
            "Its forecast after the budget period is {}, which is {} over its plan.",
            Figure(outlook.later, Unit.MONEY),
            Figure(slipped, Unit.MONEY),
        ),
        alert("Not approved", negated(is_closed) & (close.is_changed == 1), _CHANGED),
    ]
    return [*of_company, *about_requests(of_requests, names, in_use)]
