"""What the workbook and the page both say about a report."""

from __future__ import annotations

from typing import Any, NamedTuple

import pandas as pd

from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.model.laws import COEFFICIENTS
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.workbooks.batch.digest import SUMS, Digest
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.projects import column_of_alternatives

LARGEST = 12
_NAME_LENGTH = 30
_FEW_VALUES = 12


class Group(NamedTuple):
    """The good rows of one currency. Different currencies are never added."""

    currency: str
    rows: int
    # Of each line of cost, and each of SUMS. None for alternatives.
    totals: Any
    largest: pd.DataFrame
    # For each carried column with few values: the rows and SUMS under each value.
    subtotals: dict[str, pd.DataFrame]


def _subtotals(digest: Digest, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    found, alternatives = {}, column_of_alternatives(digest.table)
    for title in digest.carried:
        cells = digest.frame.loc[rows.index, title]
        if not 1 < cells.nunique() <= min(_FEW_VALUES, len(rows) - 1):
            continue
        values = cells.map(lambda cell: as_text(cell).strip() or "(blank)")
        # Rows with no total still add up within one scenario, or within one date.
        if alternatives and title != alternatives:
            continue
        if digest.why_no_total and not alternatives and rows["name"].groupby(values).nunique().sum() < len(rows):
            continue
        by_value = rows[list(SUMS)].groupby(values, sort=False)
        found[title] = by_value.sum().assign(rows=by_value.size())
    return found


def groups(digest: Digest) -> list[Group]:
    good = digest.frame.loc[digest.succeeded, ["name", "currency", *LINE_LABELS, *SUMS]]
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
                rows[[*LINE_LABELS, *SUMS]].sum() if not digest.why_no_total else None,
                largest,
                _subtotals(digest, rows),
            )
        )
    return found


def uses(digest: Digest) -> dict[str, str]:
    """Those on which some row spends."""
    return {use: title for use, title in LINE_LABELS.items() if (digest.frame[use] > HALF_CENT).any()}


def headline(count: int, failed: int, why_no_total: str) -> str:
    if not failed:
        words = f"All {count:,} rows were planned." if count > 1 else "The one row was planned."
    else:
        words = f"{count - failed:,} of {count:,} rows were planned. The totals leave out the {failed:,} that failed."
    return f"{words} {why_no_total}".strip()


def headline_of(digest: Digest) -> str:
    return headline(len(digest.frame), int((~digest.succeeded).sum()), digest.why_no_total)


def alert_counts(digest: Digest) -> dict[str, tuple[int, str]]:
    """Of those that were raised."""
    return {topic: (count, words) for topic, (count, words) in digest.alerts.items() if count}


def assumptions(digest: Digest) -> list[tuple[str, str, str]]:
    """For each input: its label, the values used, and where they came from."""
    rows = []
    for name, spec in PLAN_INPUTS.items():
        if name not in digest.values:
            continue
        if not (values := list(dict.fromkeys(digest.values[name]))):
            used = spec.default_rule.partition(",")[0] or "none"
        elif isinstance(values[0], str):
            used = ", ".join(values[:6]) + (", …" if len(values) > 6 else "")
        else:
            used = " to ".join(dict.fromkeys(spec.show(end) for end in (min(values), max(values))))
        fallback = (
            "the option"
            if name in digest.options
            else f"the default ({spec.default_text})"
            if spec.default_text
            else ""
        )
        if name in digest.table.settings and name not in digest.options:
            fallback = "the setting above the table"
        column = digest.table.titles.get(name)
        origin = (
            f"column {column}{f'; blanks take {fallback}' if fallback else ''}" if column else fallback or "not given"
        )
        rows.append((spec.label, used, origin[0].upper() + origin[1:]))
    if law := digest.law:
        rows.append(
            ("Coefficients", ", ".join(f"{name} {getattr(law, name):.6g}" for name in COEFFICIENTS), law.source)
        )
    return rows
