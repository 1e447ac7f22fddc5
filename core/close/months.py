"""The journal by month and line, beside the approved budget. Closed months take it in place of the model."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES, KEPT, Approval
from chinchilla_xl.core.close.entries import JOURNAL_LINES, Journal
from chinchilla_xl.core.close.idle import IDLE, Idle, idle_beside
from chinchilla_xl.core.finance.calendar import FOREVER, PART, Calendar
from chinchilla_xl.core.finance.contracts import PAYMENTS, paid_in, supply
from chinchilla_xl.core.finance.drivers import Basis, Closed
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.tracing.cases import HALF_CENT, largest
from chinchilla_xl.core.tracing.columns import BELOW_ZERO, Test, count_between, total_between
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.periods import MONTHS, added_up, peak
from chinchilla_xl.core.tracing.steps import Place, section, step
from chinchilla_xl.core.tracing.units import Unit

_UNITS = {"gpu_hours": Unit.HOURS, "tokens": Unit.TOKENS}


class ClosedMonths(NamedTuple):
    """But for the first two, each field has a figure for each period."""

    # The first day after the last closed month, as a date (0 if none is closed) and in days from the start.
    open_from: Value
    today: Value
    calendar: Calendar
    # 1 or 0: it is closed, and it is closed with nothing under Not split.
    is_closed: Any
    accrues: Any
    # Each of BUDGET_LINES, and then the whole cost.
    budget: dict[str, Any]
    budget_cost: Any
    # Each of JOURNAL_LINES, and then the whole cost, whether or not the month is closed.
    entered: dict[str, Any]
    entered_cost: Any
    # The same costs without their signs: 0 if none is entered.
    activity: Any
    # For each line of cost, what is due if it has no entry.
    unentered: dict[str, Any]
    idle: Idle
    # Each of PAYMENTS, and the whole cost, as the contracts now have them. Closed months keep the approved ones.
    payments: dict[str, Any]
    contract_cost: Any
    # What the monthly model takes, and the cost in that.
    closed: Closed
    cost: Any

    def to_date(self, row: Any) -> Any:
        return added_up(row, self.is_closed)


def count_of(line: str, journal: Journal, calendar: Calendar, *tests: Test) -> Any:
    """How many entries each period has for this line."""
    is_line = journal.line, JOURNAL_LINES[line]
    return count_between(journal.month, calendar.month, calendar.next_month, journal.amount, is_line, *tests)


def _credits_in(journal: Journal, calendar: Calendar) -> Any:
    """Each period's negative amounts, added up."""
    is_credit = journal.amount, BELOW_ZERO
    return total_between(journal.month, calendar.month, calendar.next_month, journal.amount, is_credit)


def _entered(line: str, journal: Journal, calendar: Calendar) -> Any:
    label = JOURNAL_LINES[line]
    amounts = total_between(journal.month, calendar.month, calendar.next_month, journal.amount, (journal.line, label))
    return step(f"Entered: {label}", amounts, _UNITS.get(line, Unit.MONEY))


def _open_from(closed_through: Value, activity: Any, calendar: Calendar) -> Value:
    has_cost = (activity > 0) & (calendar.number < MONTHS)
    ends = step("The next month, if this one has a cost", where(has_cost, calendar.next_month, 0.0), Unit.MONTH_OR_NONE)
    first = where(np.isfinite(closed_through), month_start(closed_through, 1), peak(ends))
    return step("First open month", first, Unit.MONTH_OR_NONE)


def _part_cash(cost: Any, budget: Any, approval: Approval, basis: Basis, calendar: Calendar) -> Any:
    """A month that holds the budget's end is split as it was approved, or else by its days."""
    figures, a = approval.figures, basis.a
    is_same = approval.has_period_of(a)
    by_days = (calendar.end - calendar.start) / largest(calendar.next_month - a.start_date - calendar.start, 1)
    by_days = step("Share of the month's days", where(calendar.number == PART, by_days, 0.0), Unit.SHARE)
    share = where(is_same & (np.abs(budget) > HALF_CENT), figures["part_cost"] / budget, by_days)
    share = step("Share that the budget covers", where(calendar.number == PART, share, 0.0), Unit.SHARE)
    paid = sum(
        step(f"Contract {number}: paid up front", paid_in(each, calendar), Unit.BALANCE)
        for number, each in enumerate(basis.contracts, 1)
    )
    amortised = step("Amortised in those days", approval.row("amortised", calendar) * by_days, Unit.BALANCE)
    return cost * share + where(is_same, figures["part_cash"] - figures["part_cost"], paid - amortised)


def closed_months(journal: Journal, approval: Approval, closed_through: Value, basis: Basis) -> ClosedMonths:
    calendar, start_date = basis.timeline.through(FOREVER), basis.a.start_date
    with section("The contracts from the start", place=Place.CASES):
        contracts = supply(basis.contracts, calendar)
        payments = {name: step(label, getattr(contracts, name), Unit.MONEY) for name, label in PAYMENTS.items()}

    with section("The journal", place=Place.CLOSE):
        entered = {line: _entered(line, journal, calendar) for line in JOURNAL_LINES}
        costs = [entered[line] for line in (*LINES, "not_split")]
        entered_cost = step("Entered: all costs", sum(costs), Unit.MONEY)
        activity = step("Entered: all costs, without signs", sum(map(abs, costs)), Unit.MONEY)
        open_from = _open_from(closed_through, activity, calendar)
        today = step("Days that are closed", largest(open_from - start_date, 0), Unit.COUNT)
        is_open = step("It is open", where(calendar.next_month > open_from, 1.0, 0.0), Unit.FLAG)
        is_closed = step("It is closed", where(calendar.number == PART, 0.0, 1 - is_open), Unit.FLAG)
        opens = step("Day from which the model counts", where(is_open == 1, calendar.start, calendar.end), Unit.COUNT)

    with section("The approved budget", place=Place.CLOSE):
        budget = {
            line: step(f"Budget: {label}", approval.row(line, calendar), Unit.MONEY)
            for line, label in BUDGET_LINES.items()
        }
        budget_cost = step("Budget: all costs", sum(budget[line] for line in LINES), Unit.MONEY)

    with section("Budget with no entry", place=Place.CLOSE):
        is_shared = step("Not split is entered", where(count_of("not_split", journal, calendar) > 0, 1, 0), Unit.FLAG)
        accrues = step("It takes accruals", is_closed * (1 - is_shared), Unit.FLAG)

        def if_unentered(line: str, accrual: Any) -> Any:
            amount = where(count_of(line, journal, calendar) > 0, 0.0, accrual)
            return step(f"No entry: {LINES[line].label}", amount, Unit.MONEY)

        others = {line: if_unentered(line, budget[line]) for line in LINES if line != IDLE}
        so_far = {line: entered[line] + accrual for line, accrual in others.items()}
        credits = step("Entered: all credits", _credits_in(journal, calendar), Unit.MONEY)
        idle = idle_beside(so_far, budget, credits < 0, approval, calendar)
        unentered = {line: others[line] if line != IDLE else if_unentered(line, idle.accrual) for line in LINES}
        missing = step("No entry: all costs", sum(unentered.values()), Unit.MONEY)
        has_takers = missing > HALF_CENT
        shared = where(has_takers, entered["not_split"] / missing, 0.0)
        taken = step("Share of that budget which counts", where(is_shared == 1, shared, 1.0), Unit.SHARE)

    with section("Closed months", place=Place.CLOSE):
        amounts = {line: entered[line] + unentered[line] * taken for line in LINES}
        amounts["other_cost"] = amounts["other_cost"] + where(has_takers, 0.0, entered["not_split"])
        amounts["revenue"] = entered["revenue"]
        figures = {
            line: step(f"Closed: {label}", is_closed * amounts[line], Unit.MONEY)
            for line, label in BUDGET_LINES.items()
        }
        cost = step("Closed: all costs", sum(figures[line] for line in LINES), Unit.MONEY)
        figures |= {
            name: step(f"Closed, as approved: {label}", is_closed * approval.row(name, calendar), unit)
            for name, (label, unit) in KEPT.items()
        }
        whole_month = entered_cost + missing * (1 - is_shared)
        part = _part_cash(whole_month, budget_cost, approval, basis, calendar)
        part = step("Closed: cash in the budget's part month", where(is_open + is_closed == 0, part, 0.0), Unit.MONEY)

    return ClosedMonths(
        open_from=open_from,
        today=today,
        calendar=calendar,
        is_closed=is_closed,
        accrues=accrues,
        budget=budget,
        budget_cost=budget_cost,
        entered=entered,
        entered_cost=entered_cost,
        activity=activity,
        unentered=unentered,
        idle=idle,
        payments=payments,
        contract_cost=contracts.cost,
        closed=Closed(is_open, opens, figures, part),
        cost=cost,
    )
