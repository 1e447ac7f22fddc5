"""What turns the status line red in a close: its doubtful months, its journal and its approval."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.close.approval import BUDGET_LINES
from chinchilla_xl.core.close.doubts import Doubt
from chinchilla_xl.core.close.entries import JOURNAL_LINES, Journal
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.finance.drivers import Project
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.tracing.columns import column_total, count_between
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.display import fixed, join
from chinchilla_xl.core.tracing.formula import Value, negated, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS, how_many, peak
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def _problem(topic: str, raised: Any, template: str, *figures: Any) -> Alert:
    return alert(topic, raised, template, *figures, is_breach=True)


def _as_problem(doubt: Doubt) -> Alert:
    """It names the latest such month, and counts the others."""
    latest = step(f"{doubt.topic}: latest month", peak(doubt.months), Unit.MONTH_OR_NONE)
    others = step(f"{doubt.topic}: other months", how_many(doubt.months) - 1, Unit.COUNT)
    more = where(others > 0, join(" Earlier months like it: ", fixed(others), "."), "")
    figures = Figure(latest, Unit.MONTH), *doubt.figures, Figure(more, Unit.TEXT)
    return _problem(doubt.topic, latest > 0, doubt.template + "{}", *figures)


def of_journal(journal: Journal, start_date: Value, lines: Mapping[str, str] = JOURNAL_LINES) -> list[Alert]:
    first = month_start(start_date, 0)

    def count(label: str, low: Value, high: Value, *tests: Any) -> Value:
        return step(label, count_between(journal.month, low, high, journal.amount, *tests), Unit.COUNT)

    known = sum(count(f"Entries: {label}", 0, LAST_DATE, (journal.line, label)) for label in lines.values())
    unknown = step("Entries with an unknown line", journal.size - known, Unit.COUNT)
    early, late = count("Early entries", 0, first), count("Late entries", month_start(first, MONTHS), LAST_DATE)
    return [
        _problem(
            "Unknown line",
            unknown > 0,
            "The journal has an unknown line in {} of its entries, which are left out. Give each a listed line.",
            Figure(unknown, Unit.COUNT),
        ),
        _problem(
            "Entry outside the plan",
            early + late > 0,
            f"The journal dates {{}} of its entries outside the plan's {MONTHS} months from {{}}, so their amounts are"
            " left out. Date each in the month that it is a cost of, or delete it.",
            Figure(early + late, Unit.COUNT),
            Figure(first, Unit.MONTH),
        ),
    ]


def _of_approval(standing: Standing) -> list[Alert]:
    approval, months = standing.approval, standing.months
    totals = {line: column_total(approval.months[line]) for line in BUDGET_LINES}
    cost = step("Cost in the approval's months", sum(totals[line] for line in LINES), Unit.MONEY)
    gap = abs(cost - approval.figures["total_cost"]) + abs(totals["revenue"] - approval.figures["revenue"])
    gap = step("Gap from the approval's totals", gap, Unit.MONEY)
    moved = sum(
        abs(months.to_date(months.payments[name] - months.closed.figures[name])) for name in ("prepaid", "amortised")
    )
    return [
        _problem(
            "Approval does not add up",
            gap > NO_CHANGE,
            "The approval's totals are {} from the sum of its months. Restore it, or approve again.",
            Figure(gap, Unit.MONEY),
        ),
        _problem(
            "Contract changed",
            step("Up-front payments that closed months lack", moved, Unit.MONEY) > NO_CHANGE,
            "A contract's up-front payment has changed in a closed month, whose cash still has the approved one."
            " Correct each month's share of it in the journal, and then approve again.",
        ),
        _problem(
            "Month reopened",
            months.today < approval.figures["today"],
            "A month that was closed when the plan was approved is open again. Close it, or approve again.",
        ),
    ]


def problems(planned: Project, standing: Standing, doubtful: list[Doubt]) -> list[Alert]:
    start_date, trained_on = planned.basis.a.start_date, standing.trained_on
    achieved = standing.run.reports.achieved_mfu
    return [
        *_of_approval(standing),
        *of_journal(standing.journal, start_date),
        *map(_as_problem, doubtful),
        _problem(
            "Impossible efficiency",
            negated(PLAN_INPUTS["mfu"].allows(otherwise(achieved, 1.0))),
            "The run's hours and tokens come to a training efficiency of {}. Check their units.",
            Figure(achieved, Unit.FINE_SHARE),
        ),
        _problem(
            "The run's end is not closed",
            np.isfinite(trained_on) & ((trained_on < start_date) | (trained_on >= standing.months.open_from)),
            "The day on which the final run ended, {}, is not in a closed month, so it is not used.",
            Figure(trained_on, Unit.DATE),
        ),
    ]
