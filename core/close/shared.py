"""Bills for compute that were shared among the lines as budgeted, by the importer or as Not split.

Those shares do not say what work was done. So for progress, such a bill pays for the work in its order: experiments,
the final run, and post-training. Not split beside an entry for any of those is for the other lines, and stays there.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import COMPUTE_LINES, JOURNAL_LINES, SHARED, Journal
from chinchilla_xl.core.close.months import ClosedMonths, count_of
from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import total_between
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class SharedBills(NamedTuple):
    """Each figure has a value for each period."""

    # Each of COMPUTE_LINES: what is entered for it, without the importer's shares.
    named: dict[str, Any]
    # The shared bills, and the closed cost of each of BUILDING without its share of them. Months that the approval had
    # closed are their own budget, so their shares stand.
    amount: Any
    own: dict[str, Any]


def shared_bills(months: ClosedMonths, journal: Journal, approval: Approval) -> SharedBills:
    calendar, costs, entered = months.calendar, months.closed.figures, months.entered
    counts = where(calendar.end > otherwise(approval.figures["today"], 0.0), months.is_closed, 0.0)
    counts = step("It has closed since the approval", counts, Unit.FLAG)
    entries = step("Entries for building", sum(count_of(line, journal, calendar) for line in BUILDING), Unit.COUNT)
    is_whole = step("Not split holds all of the building", where(entries > 0, 0.0, 1 - months.accrues), Unit.FLAG)
    named, shares = {}, {}
    for line in COMPUTE_LINES:
        tests = (journal.line, JOURNAL_LINES[line]), (journal.note, f"{SHARED}*")
        imported = total_between(journal.month, calendar.month, calendar.next_month, journal.amount, *tests)
        imported = step(f"Shared by the importer: {JOURNAL_LINES[line]}", imported, Unit.MONEY)
        named[line] = entered[line] - imported
        shares[line] = counts * (imported + is_whole * (costs[line] - entered[line]))
    # Late work can fall in a month that has no budget to share its bill.
    unbudgeted = where(sum(months.unentered.values()) > HALF_CENT, 0.0, counts * is_whole * entered["not_split"])
    amount = step("Bills that are shared", sum(shares.values()) + unbudgeted, Unit.MONEY)
    own = {line: step(f"Own cost: {JOURNAL_LINES[line]}", costs[line] - shares[line], Unit.MONEY) for line in BUILDING}
    return SharedBills(named, amount, own)
