"""Bills for compute that were shared among the lines as budgeted, by the importer or as Not split.

Those shares do not say what work was done. So for progress, such a bill pays for the work in its order: experiments,
the final run, and post-training.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import COMPUTE_LINES, JOURNAL_LINES, SHARED, Journal
from chinchilla_xl.core.close.months import ClosedMonths
from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, largest, smallest
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.periods import running_total
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class SharedBills(NamedTuple):
    """Each figure has a value for each period."""

    # Each of COMPUTE_LINES: what is entered for it, without the importer's shares.
    named: dict[str, Any]
    # Not split beyond the budget of the lines that share it, up to what BUILDING is under its own.
    shortfall_covered: Any
    # The shared bills, and the closed cost of each of BUILDING without its share of them. Months that the approval had
    # closed are their own budget, so their shares stand.
    amount: Any
    own: dict[str, Any]
    # Those bills, up to the first month in which the run is due and has an entry of its own.
    for_experiments: Any


def _imported(line: str, months: ClosedMonths, journal: Journal) -> Any:
    calendar, tests = months.calendar, ((journal.line, JOURNAL_LINES[line]), (journal.note, f"{SHARED}*"))
    imported = total_between(journal.month, calendar.month, calendar.next_month, journal.amount, *tests)
    return step(f"Shared by the importer: {JOURNAL_LINES[line]}", imported, Unit.MONEY)


def _unbudgeted(surplus: Any, covered: Any, months: ClosedMonths) -> Any:
    """Not split that no line of compute shares. All of it is for work if it is most of that budget, as late work is."""
    is_unshared = sum(months.unentered[line] for line in COMPUTE_LINES) <= HALF_CENT
    work = where(surplus > sum(months.budget[line] for line in BUILDING) / 2, surplus, covered)
    return step("Of that, taken for work", where(is_unshared, work, 0.0), Unit.MONEY)


def shared_bills(months: ClosedMonths, journal: Journal, approval: Approval) -> SharedBills:
    calendar, costs, entered = months.calendar, months.closed.figures, months.entered
    # For each period: whether it ends after that day of the approval.
    is_after = {day: calendar.end > otherwise(approval.figures[day], 0.0) for day in ("today", "run_start", "run_end")}
    counts = step("It has closed since the approval", where(is_after["today"], months.is_closed, 0.0), Unit.FLAG)
    imported = {line: _imported(line, months, journal) for line in COMPUTE_LINES}
    named, shares = {line: entered[line] - imported[line] for line in COMPUTE_LINES}, {}
    moved = sum(largest(-named[line], 0) for line in BUILDING) - largest(entered["other_cost"], 0)
    moved = step("Moved from building to other compute", largest(moved, 0), Unit.MONEY)
    for line in COMPUTE_LINES:
        share = counts * (imported[line] + (1 - months.accrues) * (costs[line] - entered[line]))
        shares[line] = share = step("With its share of Not split", share, Unit.MONEY)
        if line not in BUILDING:
            # Its share may be for late work once the run is due to end. Until then, only a new cost on it frees any.
            for_work = where(is_after["run_end"], share, smallest(share, largest(named[line] - moved, 0)))
            shares[line] = step("Of that, what may be for work", for_work, Unit.MONEY)
    surplus = entered["not_split"] - sum(months.unentered.values())
    surplus = step("Not split, over its lines' budget", surplus, Unit.MONEY)
    short = sum(largest(months.budget[line] - costs[line], 0) for line in BUILDING)
    short = step("Lines of building that are under budget", short, Unit.MONEY)
    covered = step("That, as far as Not split covers it", clipped(surplus, 0, short), Unit.MONEY)
    amount = sum(shares.values()) + counts * _unbudgeted(surplus, covered, months)
    amount = step("Bills that are shared", amount, Unit.MONEY)
    own = {line: step(f"Own cost: {JOURNAL_LINES[line]}", costs[line] - shares[line], Unit.MONEY) for line in BUILDING}
    run = step(
        "Entered for the run, once it is due", where(is_after["run_start"], named["train_cost"], 0.0), Unit.MONEY
    )
    for_experiments = where(running_total(run) - run > 1, 0.0, amount)
    return SharedBills(named, covered, amount, own, step("Shared bills, before the run", for_experiments, Unit.MONEY))
