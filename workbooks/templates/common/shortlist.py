"""Lists that close up over what a plan does not use. A formula cannot hide a row, so each row looks its entry up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.formula import Formula, terms_of, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored, if_error, index, match, ranks, so_far, span, total
from chinchilla_xl.workbooks.layout.places import Workings


class Shortlist:
    """Entries on Workings, each with a condition. `places` has, for each slot on a page, the entry that fills it."""

    def __init__(self, workings: Workings, title: str, shown: Sequence[Any], slots: int = 0, order: Any = None) -> None:
        """They keep their own order, unless `order` gives each a number to be sorted by."""
        workings.heading(title)
        flags = _traced(where(stack(*shown), 1, 0))
        count = len(flags.terms)
        self.table = workings.table(count, units=False)
        flags = self.table.column("Shown", flags, Unit.FLAG)
        if order is None:
            rank = total(so_far(flags))
        else:
            rank = ranks(self.table.column("Order", where(flags == 1, -order, -NO_LIMIT), Unit.NUMBER))
        rank = self.table.column("Slot", where(flags == 1, rank, ""), Unit.COUNT)
        self.count = total(span(flags))
        places = if_error(match(np.arange(1.0, count + 1), span(rank)), "")
        self.places = anchored(self.table.column("Entry for each slot", places, Unit.COUNT))[: slots or count]

    def column(self, title: str, entries: Any, unit: Unit = Unit.NONE) -> Any:
        """The entries, slot by slot, with empty text in the slots that are left over."""
        cells = self.table.column(title, _traced(stack(*entries) if isinstance(entries, list) else entries), unit)
        return self.picked(cells)

    def picked(self, cells: Formula) -> Any:
        """The same, for entries that are adjoining cells already."""
        return where(self.places == "", "", index(span(cells), self.places))


def _traced(entries: Any) -> Formula:
    return Formula(terms_of(entries))
