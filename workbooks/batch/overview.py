"""What the workbook and the page both say about a report."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.model.laws import COEFFICIENTS, Law
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.sentences import each_worded
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.projects import column_of_alternatives

LARGEST = 12
_NAME_LENGTH = 30
_FEW_VALUES = 12
# What is added up beside the lines of cost.
SUMS = {"total_cost": "Total cost", "ask": "The ask, with contingency", "budget": "Budget"}


class Group(NamedTuple):
    """The good rows of one currency. Different currencies are never added."""

    currency: str
    rows: int
    # Of each line of cost, and each of SUMS. None for alternatives.
    totals: Any
    largest: pd.DataFrame
    # For each carried column with few values: the rows and SUMS under each value.
    subtotals: dict[str, pd.DataFrame]


def _subtotals(report: Report, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    found, alternatives = {}, column_of_alternatives(report.table)
    for title in report.carried:
        cells = report.frame.loc[rows.index, title]
        if not 1 < cells.nunique() <= min(_FEW_VALUES, len(rows) - 1):
            continue
        values = cells.map(lambda cell: as_text(cell).strip() or "(blank)")
        # Rows with no total still add up within one scenario, or within one date.
        if alternatives and title != alternatives:
            continue
        if report.why_no_total and not alternatives and rows["name"].groupby(values).nunique().sum() < len(rows):
            continue
        by_value = rows[list(SUMS)].groupby(values, sort=False)
        found[title] = by_value.sum().assign(rows=by_value.size())
    return found


def groups(report: Report) -> list[Group]:
    good = report.frame.loc[report.succeeded, ["name", "currency", *LINE_LABELS, *SUMS]]
    found = []
    for currency, rows in good.groupby("currency", sort=False):
        largest = rows.nlargest(LARGEST, "total_cost")
        largest["name"] = [
            name if len(name) <= _NAME_LENGTH else name[: _NAME_LENGTH - 1] + "…" for name in largest["name"]
        ]
        found.append(
            Group(
                str(currency),
                len(rows),
                rows[[*LINE_LABELS, *SUMS]].sum() if not report.why_no_total else None,
                largest,
                _subtotals(report, rows),
            )
        )
    return found


def uses(report: Report) -> dict[str, str]:
    """Those on which some row spends."""
    return {use: title for use, title in LINE_LABELS.items() if (report.frame[use] > HALF_CENT).any()}


def headline(count: int, failed: int, why_no_total: str) -> str:
    if not failed:
        words = f"All {count:,} rows were planned." if count > 1 else "The one row was planned."
    else:
        words = f"{count - failed:,} of {count:,} rows were planned. {failed:,} failed, and are not in the totals."
    return f"{words} {why_no_total}".strip()


def headline_of(report: Report) -> str:
    return headline(len(report.frame), int((~report.succeeded).sum()), report.why_no_total)


def alert_counts(report: Report) -> dict[str, tuple[int, str]]:
    """For each alert that was raised: on how many rows, and its words on the first."""
    found, good = {}, report.succeeded
    for alert in report.plans.alerts:
        if len(places := np.flatnonzero(alert.raised & good)):
            first = np.arange(len(good)) == places[0]
            (sentence,), _ = each_worded(alert.template, alert.figures, report.plans.assumptions.currency, first)
            found[alert.topic] = len(places), sentence
    return found


def assumptions(report: Report) -> list[tuple[str, str, str]]:
    """For each input: its label, the values used, and where they came from."""
    rows, good = [], report.succeeded
    for name, spec in PLAN_INPUTS.items():
        if name not in report.frame:
            continue
        values = pd.unique(np.broadcast_to(spec.by_name(getattr(report.plans.assumptions, name)), good.shape)[good])
        values = values[values == values]
        if len(values) == 0:
            used = spec.default_rule.partition(",")[0] or "none"
        elif isinstance(values[0], str):
            used = ", ".join(values[:6]) + (", …" if len(values) > 6 else "")
        else:
            used = " to ".join(dict.fromkeys(spec.show(end) for end in (values.min(), values.max())))
        fallback = (
            "the option"
            if name in report.options
            else f"the default ({spec.default_text})"
            if spec.default_text
            else ""
        )
        if name in report.table.settings and name not in report.options:
            fallback = "the setting above the table"
        column = report.table.titles.get(name)
        origin = (
            f"column {column}{f'; blanks take {fallback}' if fallback else ''}" if column else fallback or "not given"
        )
        rows.append((spec.label, used, origin[0].upper() + origin[1:]))
    law: Law = report.plans.assumptions.law
    if not np.ndim(law.E):
        rows.append(
            ("Coefficients", ", ".join(f"{name} {getattr(law, name):.6g}" for name in COEFFICIENTS), law.source)
        )
    return rows
