"""The company's months: what the journal has in each, and what was approved for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import Approval
from chinchilla_xl.core.close.doubts import FAR_FROM_BUDGET
from chinchilla_xl.core.close.idle import EVEN_BILLING
from chinchilla_xl.core.portfolios.across import in_all, whole
from chinchilla_xl.core.portfolios.approval import COMPANY_MONTHS
from chinchilla_xl.core.portfolios.journal import COMPANY_LINES, COST_LINES, NOT_HOURS, Books
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import case, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT, column_most, count_between, total_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

# Those that may be for GPU-hours.
_HOURS = [line for line in COST_LINES if line not in (*COMPANY_LINES, *NOT_HOURS, "other_cost")]


class Ledger(NamedTuple):
    # A start date that is moved later drops no month.
    start_date: Value
    # The first day of the first open month, or 0 if none is closed.
    open_from: Value
    # Entries count from the first month until this day.
    until: Value
    # The rest have a figure for each month: its first day, that of the next, and 1 if its entries count.
    month: Any
    next_month: Any
    counts: Any
    # By line. Those of `planned` and `approved` are in COMPANY_MONTHS, and `accrued` has COMPANY_LINES.
    entered: dict[str, Any]
    planned: dict[str, Any]
    approved: dict[str, Any]
    accrued: dict[str, Any]
    # What is entered with no request: under a line that may be for GPU-hours, and under NOT_HOURS.
    unowned: Any
    unowned_others: Any
    # Those of `accrued` that the month's `unowned` is large enough to be.
    matched: dict[str, Any]
    # The month's `unowned`, if it is near either of `accrued`, or their sum.
    as_accrued: Any
    # Each of COMPANY_LINES: 1 if the month has no entry for it.
    unentered: dict[str, Any]
    contract_cost: Any

    def to_date(self, label: str, *rows: Any) -> Value:
        return step(label, sum(in_all(row, self.counts) for row in rows), Unit.MONEY)

    def through(self, last_day: Value) -> Ledger:
        """Counting no month after the one that holds this day, if there is such a day."""
        until = smallest(self.until, otherwise(month_start(last_day, 1), LAST_DATE))
        return self._replace(**_counted(self.month, until))


def _counted(month: Any, until: Value) -> dict[str, Any]:
    until = step("Entries count until", until, Unit.COUNT)
    return {"until": until, "counts": step("The month counts", where(month < until, 1.0, 0.0), Unit.FLAG)}


def ledger_of(found: Split, books: Books, approval: Approval) -> Ledger:
    journal, a, by_month = books.journal, found.company.a, found.times.months
    with section("The journal and the approval, by month"):
        start = smallest(a.start_date, otherwise(approval.figures["start_date"], LAST_DATE))
        start = step("The first start date", start, Unit.DATE)
        month = step("Month", month_start(start, case(found.company.calendar.number, slice(MONTHS))), Unit.DATE)
        end = step("The next month", month_start(month, 1), Unit.DATE)

        def rows(title: str, figures: dict[str, Any]) -> dict[str, Any]:
            labels = COST_LINES | {"cost": COMPANY_MONTHS["cost"].label}
            return {line: step(f"{title}: {labels[line]}", row, Unit.MONEY) for line, row in figures.items()}

        def of_line(add: Any, line: str, *tests: Any) -> Any:
            return add(journal.month, month, end, journal.amount, (journal.line, COST_LINES[line]), *tests)

        def as_planned(row: Any) -> Any:
            return total_between(whole(by_month.start), month, end, whole(row))

        entered = rows("Entered", {line: of_line(total_between, line) for line in COST_LINES})
        closes = step("That, if this one has a cost", where(sum(map(abs, entered.values())) > 0, end, 0.0), Unit.COUNT)
        typed = month_start(books.closed_through, 1)
        open_from = where(np.isfinite(books.closed_through), typed, column_most(whole(closes)))
        open_from = step("First open month", open_from, Unit.COUNT)
        until, counts = _counted(month, smallest(open_from, case(end, -1))).values()

        live = {"cost": by_month.spend.total_cost} | {line: getattr(by_month.spend, line) for line in COMPANY_LINES}
        planned = rows("Planned", {line: as_planned(row) for line, row in live.items()})
        held = {line: total_between(approval.months["month"], month, end, approval.months[line]) for line in live}
        approved = rows("Approved", {line: where(approval.exists, held[line], planned[line]) for line in live})
        unentered = {
            line: step(f"It has no entry: {label}", where(of_line(count_between, line) > 0, 0.0, 1.0), Unit.FLAG)
            for line, label in COMPANY_LINES.items()
        }
        accrued = rows("No entry", {line: approved[line] * flag for line, flag in unentered.items()})
        contracts = step("Planned: contracts", as_planned(by_month.spend.contract_cost), Unit.MONEY)

        def unowned(label: str, lines: Sequence[str]) -> Any:
            each = (entered[line] - of_line(total_between, line, (books.request, ANY_TEXT)) for line in lines)
            return step(f"With no request: {label}", sum(each), Unit.MONEY)

        hours, others = unowned("GPU-hours, or not split", _HOURS), unowned("other lines", NOT_HOURS)
        # The two may be billed as one, and may have opposite signs.
        both = abs(sum(accrued.values()))
        matched = {
            line: where(abs(hours) * FAR_FROM_BUDGET >= smallest(abs(row), both), row, 0.0)
            for line, row in accrued.items()
        }
        gaps = (abs(hours - row) - abs(row) * EVEN_BILLING for row in (*accrued.values(), sum(accrued.values())))
        near = step("With no request: as accrued", where(smallest(*gaps) < 0, hours, 0.0), Unit.MONEY)
        by_line, loose = (entered, planned, approved, accrued), (hours, others, rows("Matched", matched), near)
        return Ledger(start, open_from, until, month, end, counts, *by_line, *loose, unentered, contracts)
