"""Bills for compute that were shared among the lines as budgeted, by the importer or as Not split.

Those shares do not say what work was done. So for progress, such a bill pays for the work in its order: experiments,
the final run, and post-training.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.entries import COMPUTE_LINES, JOURNAL_LINES, SHARED, Journal
from chinchilla_xl.core.close.months import ClosedMonths, count_of
from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.columns import Test, total_between
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class SharedBills(NamedTuple):
    """Each figure has a value for each period. A month that the approval had closed is its own budget, and has none."""

    # Each of BUILDING: its closed cost without its share of those bills, and the bills if it has no entry of its own.
    own: dict[str, Any]
    offered: dict[str, Any]


def shared_bills(months: ClosedMonths, journal: Journal, approval: Approval) -> SharedBills:
    calendar, costs, is_shared = months.calendar, months.closed.figures, (journal.note, f"{SHARED}*")
    counts = where(calendar.end > otherwise(approval.figures["today"], 0.0), months.is_closed, 0.0)
    counts = step("It has closed since the approval", counts, Unit.FLAG)

    def share_of(title: str, lines: tuple[str, ...], *tests: Test) -> Any:
        imported = total_between(journal.month, calendar.month, calendar.next_month, journal.amount, is_shared, *tests)
        imported = step(f"{title}: shared by the importer", imported, Unit.MONEY)
        not_split = sum(costs[line] - months.entered[line] for line in lines) * (1 - months.accrues)
        return step("With its share of Not split", counts * (imported + not_split), Unit.MONEY)

    # Late work can fall in a month that has no budget to share its bill.
    unbudgeted = where(sum(months.unentered.values()) > HALF_CENT, 0.0, counts * months.entered["not_split"])
    amount = step("Bills that are shared", share_of("Compute", COMPUTE_LINES) + unbudgeted, Unit.MONEY)
    own, offered = {}, {}
    for line in BUILDING:
        label = JOURNAL_LINES[line]
        own[line] = step("Its own cost", costs[line] - share_of(label, (line,), (journal.line, label)), Unit.MONEY)
        shares = step("Its shares of a bill", count_of(line, journal, calendar, is_shared), Unit.COUNT)
        has_entry = count_of(line, journal, calendar) > shares
        offered[line] = step("Those bills, if it has no entry", where(has_entry, 0.0, amount), Unit.MONEY)
    return SharedBills(own, offered)
