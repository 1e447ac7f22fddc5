"""Workbooks for many plans, with their formulas traced once. Each plan's inputs are typed over the last one's."""

from __future__ import annotations

import gc
from collections.abc import Hashable
from typing import Any

import numpy as np

from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.plans.brief import Brief
from chinchilla_xl.core.plans.one import Plan, plan_for
from chinchilla_xl.core.plans.year_inputs import FIRST_CONTRACT
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.templates.common.typed import as_typed
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from chinchilla_xl.workbooks.templates.plan.contracts import contract_entries
from chinchilla_xl.workbooks.templates.plan.shape import shape_of

# Each takes about 50 MB.
_MOST_KEPT = 3


def _entries(plan: Plan) -> dict[str, Any]:
    """What a row of a table gives, by the key of its cell. A cell that it leaves out keeps its default."""
    given = plan.assumptions
    specs = {name: spec for name, spec in PLAN_INPUTS.items() if name in given.typed}
    typed = {
        name: as_typed(given.typed[name], spec)
        for name, spec in specs.items()
        if not spec.follows or given.is_typed(name)
    }
    inputs = {name: value for name, value in typed.items() if value == value}
    return {**plan.brief.cover, **inputs, **contract_entries(given, plan.brief.contract_names)}


class RowWorkbooks:
    """For plans that have only inputs and a title."""

    def __init__(self) -> None:
        # By all else that a layout takes from its plan. The one that was used longest ago is first.
        self._books: dict[Hashable, Book] = {}

    @np.errstate(all="ignore")
    def of(self, a: Assumptions, title: str) -> Book:
        """Save it before asking for the next."""
        plan = plan_for(Brief(a, {"title": title}, contract_names=[FIRST_CONTRACT] if a.contracts else []))
        entries = _entries(plan)
        # Reference lists the law.
        layout = (frozenset(entries), shape_of(plan), repr(a.law))
        if book := self._books.pop(layout, None):
            book.calculation.run(entries)
            book.set_title(title)
        elif len(self._books) == _MOST_KEPT:
            del self._books[next(iter(self._books))]
            # A workbook is one large cycle.
            gc.collect()
        self._books[layout] = book or plan_workbook(plan, retyped=entries)
        return self._books[layout]
