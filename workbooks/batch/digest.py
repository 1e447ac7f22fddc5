"""What a summary needs of a report. A long table's pieces are too large to keep, so it is gathered as they pass."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.tracing.sentences import each_worded
from chinchilla_xl.workbooks.batch.report import OK, Report, end_to_end
from chinchilla_xl.workbooks.tables.table import Table

MOST_LISTED = 200
# What is added up beside the lines of cost.
SUMS = {"total_cost": "Total cost", "ask": "The ask, with contingency", "budget": "Budget"}
_KEPT = ("name", "status", "source_row", "currency", *LINE_LABELS, *SUMS)


class Source(NamedTuple):
    """The file that a report is on."""

    name: str
    table: Table
    why_no_total: str


class Digest:
    def __init__(self, source: Source, pieces: Iterable[Report]) -> None:
        self.source, self.table, self.why_no_total = source
        # The first rows, with all their columns.
        self.listed: list[dict[Any, Any]] = []
        # For each alert: on how many good rows it was raised, and its words on the first.
        self.alerts: dict[str, tuple[int, str]] = {}
        # For each input: the texts that good rows have, or the least and the greatest number of each piece.
        self.values: dict[str, list[Any]] = {}
        self._laws: list[Law | None] = []
        # Every row, with only the columns that name it or are added up.
        self.frame = end_to_end(map(self._gathered, pieces), len(self.table.rows))
        self.succeeded: Any = (self.frame["status"] == OK).to_numpy()

    @property
    def law(self) -> Law | None:
        """The one that all the rows share, if they do."""
        first = self._laws[0]
        return first if first and all(law and law.coefficients == first.coefficients for law in self._laws) else None

    def _gathered(self, piece: Report) -> dict[str, Any]:
        a, good = piece.plans.assumptions, piece.succeeded
        self.options, self.carried = piece.options, piece.carried
        self._laws.append(None if np.ndim(a.law.E) else a.law)
        if room := MOST_LISTED - len(self.listed):
            self.listed += piece.frame.head(room).to_dict("records")
        for alert in piece.plans.alerts:
            count, words = self.alerts.get(alert.topic, (0, ""))
            places = np.flatnonzero(alert.raised & good)
            if len(places) and not count:
                (words,), _ = each_worded(alert.template, alert.figures, a.currency, np.arange(len(good)) == places[0])
            self.alerts[alert.topic] = count + len(places), words
        for name in PLAN_INPUTS.keys() & piece.columns:
            values = pd.unique(np.broadcast_to(PLAN_INPUTS[name].by_name(getattr(a, name)), good.shape)[good])
            values = values[values == values]
            are_numbers = len(values) and not isinstance(values[0], str)
            self.values.setdefault(name, []).extend((values.min(), values.max()) if are_numbers else values)
        return {name: piece.columns[name] for name in (*_KEPT, *piece.carried)}
