"""Who has spent what, and where each request will end up, in the budget period.

Closed months take the journal, and open months the model. As in a plan, money not yet spent on building is a delay
and never a saving, and a line with no entry is still expected.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.close.progress import NEARLY_ALL
from chinchilla_xl.core.finance.calendar import timeline_of
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.portfolios.across import for_each, in_all, whole
from chinchilla_xl.core.portfolios.approval import Frozen
from chinchilla_xl.core.portfolios.costing import added_up_to
from chinchilla_xl.core.portfolios.journal import Books, as_pattern, entered
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import case, largest, smallest, to_cents
from chinchilla_xl.core.tracing.columns import column_most, total_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

COST_LINES = (*LINES, "not_split")
_RUN = ("experiments_cost", "train_cost")
# The other lines that a request is charged for.
_REST = tuple(line for line in LINES if line not in (*_RUN, "idle_cost", "other_cost"))


class Closing(NamedTuple):
    # The first day of the calendar's first month, and that of the first open month, which is 0 if none is closed.
    first: Value
    open_from: Value
    # Entries count until this day, which is no later than the end of the budget's last month.
    until: Value
    # For each month, all the costs that are entered.
    entered: Any


class Position(NamedTuple):
    """Of each request, or of the company."""

    # As the journal has it.
    spent: Any
    forecast: Any
    # The approval less the forecast.
    left: Any


class Forecast(NamedTuple):
    closing: Closing
    each: Position
    # Each request's approved hours, and its share by those of the company's idle hours and of their cost.
    hours: Any
    idle_hours: Any
    idle_cost: Any
    # What the journal gives to no request, and the cost beyond the teams' charges that is still to come.
    unassigned: Value
    unrecovered: Value
    company: Position


def _closing(books: Books, found: Split) -> Closing:
    journal, a = books.journal, found.company.a
    months, ends = (
        case(row, slice(MONTHS)) for row in (found.company.calendar.month, found.company.calendar.next_month)
    )
    with section("The journal, by month"):
        lines: list[Any] = [
            step(
                f"Entered: {JOURNAL_LINES[line]}",
                total_between(journal.month, months, ends, journal.amount, (journal.line, JOURNAL_LINES[line])),
                Unit.MONEY,
            )
            for line in COST_LINES
        ]
        closes = step("The next month, if this one has a cost", where(sum(map(abs, lines)) > 0, ends, 0.0), Unit.COUNT)
        typed = month_start(books.closed_through, 1)
        open_from = step(
            "First open month", where(np.isfinite(books.closed_through), typed, column_most(whole(closes))), Unit.COUNT
        )
        last = smallest(otherwise(month_start(a.budget_end, 1), LAST_DATE), case(ends, -1))
        return Closing(
            step("First month", month_start(a.start_date, 0), Unit.DATE),
            open_from,
            step("Entries count until", smallest(open_from, last), Unit.COUNT),
            step("Entered: all costs", sum(lines), Unit.MONEY),
        )


def _position(found: Split, books: Books, names: Any, closing: Closing) -> Position:
    a, paid_for, in_use = found.requests.a, found.funded, found.requests.in_use
    with section("Each request's entries", in_use):
        names = step("Its name, as a pattern", as_pattern(names), Unit.NONE)
        period = closing.first, closing.until
        amounts = {
            line: step(f"Entered: {JOURNAL_LINES[line]}", entered(books, names, line, *period), Unit.MONEY)
            for line in COST_LINES
        }
        spent = step("Spent", sum(amounts.values()), Unit.MONEY)
        tokens = step("Tokens trained so far", entered(books, names, "tokens", *period), Unit.TOKENS)
        is_done = step(
            "Its run is done", tokens >= largest(otherwise(found.effect.tokens, NO_LIMIT), 1) * NEARLY_ALL, Unit.NONE
        )
    with section("Each request's plan, in the closed months", in_use):
        timeline = timeline_of(a)._replace(origin=found.company.a.start_date)
        project = found.bought.solution.project
        project = project._replace(drivers=paid_for.drivers, basis=project.basis._replace(timeline=timeline))
        today = smallest(largest(closing.open_from - a.start_date, 0), timeline.budget_days)
        planned = added_up_to(project, (*_RUN, *_REST), for_each("Days that are closed", today, Unit.COUNT, in_use))
        whole_run = sum(added_up_to(project, _RUN, timeline.budget_days).values())
    with section("Each request's forecast", in_use):
        run_planned = step("Building, as planned so far", sum(planned[line] for line in _RUN), Unit.MONEY)
        behind = largest(run_planned - sum(amounts[line] for line in _RUN), 0)
        behind = step("Building that is behind", where(is_done, 0.0, behind), Unit.MONEY)
        missing = sum(
            step(
                f"No entry: {JOURNAL_LINES[line]}",
                where(entered(books, names, line, *period, counts=True) > 0, 0.0, planned[line]),
                Unit.MONEY,
            )
            for line in _REST
        )
        expected = step(
            "Still expected of closed months", largest(behind + missing - amounts["not_split"], 0), Unit.MONEY
        )
        ahead = paid_for.budget_charge - sum(planned.values()) - where(is_done, whole_run - run_planned, 0.0)
        forecast = step("Forecast", spent + expected + step("In open months", ahead, Unit.MONEY), Unit.MONEY)
        return Position(spent, forecast, step("Left", to_cents(found.each.approved - forecast), Unit.MONEY))


def forecast(found: Split, books: Books, names: Any, frozen: Frozen) -> Forecast:
    closing, in_use, calendar, spend = (
        _closing(books, found),
        found.requests.in_use,
        found.company.calendar,
        found.spend,
    )
    each = _position(found, books, names, closing)
    with section("Each request's approved hours", in_use):
        hours = for_each("Approved hours", otherwise(frozen.hours, found.funded.budget_hours), Unit.HOURS, in_use)
    with section("The company's forecast"):
        all_hours = step("All approved hours", in_all(hours), Unit.HOURS)
        is_counted = step(
            "The month counts", where(case(calendar.month, slice(MONTHS)) < closing.until, 1.0, 0.0), Unit.FLAG
        )
        spent = step("Spent, in all", in_all(closing.entered, is_counted), Unit.MONEY)
        unassigned = step("Spent by no request", to_cents(spent - in_all(each.spent)), Unit.MONEY)
        is_closed = step(
            "Closed, and in the budget", where(calendar.month < closing.open_from, calendar.in_budget, 0.0), Unit.FLAG
        )
        # Idle hours are on no team's tag, so what belongs to no request counts against them first.
        idle = largest(in_all(spend.idle_cost, is_closed) - largest(unassigned, 0), 0)
        closed = in_all(spend.idle_cost, is_closed) + in_all(spend.price_difference, is_closed)
        unrecovered = step(
            "Not recovered, and still to come", to_cents(found.times.budget.unrecovered - closed + idle), Unit.MONEY
        )
        total = step("Forecast, in all", in_all(each.forecast) + unassigned + unrecovered, Unit.MONEY)
    with section("Each request's share of idle hours", in_use):
        share = step("Share of approved hours", where(all_hours > 0, hours / all_hours, 0.0), Unit.SHARE)
        idle_hours = step("Its idle hours", share * found.times.budget.idle_hours, Unit.HOURS)
        idle_cost = step("Their cost", share * found.times.budget.idle_cost, Unit.MONEY)
    company = Position(spent, total, to_cents(found.totals.approved - total))
    return Forecast(closing, each, hours, idle_hours, idle_cost, unassigned, unrecovered, company)
