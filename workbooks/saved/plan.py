"""A saved plan of any format, read back into what it was made from."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from chinchilla_xl.core.errors import about
from chinchilla_xl.core.plans.brief import Brief, Named
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.workbooks.saved import format_1, format_2, format_3
from chinchilla_xl.workbooks.saved.approval import as_figure, is_number
from chinchilla_xl.workbooks.saved.carry import Rebuilt, carried
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.inputs import note_stale_formulas
from chinchilla_xl.workbooks.saved.migration import Changes
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.records import SavedRecords
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan import plan_workbook, result_name

FORMATS = {1: format_1.PLAN, 2: format_2.PLAN, 3: format_3.PLAN}


class SavedPlan:
    def __init__(self, path: Path) -> None:
        self.saved = Saved(path, "plan", FORMATS)
        self.values, self._records = Values(self.saved), SavedRecords()
        with about(str(path)):
            self.catalogue = (self.saved.form.catalogue or read_catalogue)(self.values)

    def brief(
        self,
        options: Mapping[str, Any],
        scenarios: Named | None = None,
        quotes: Named | None = None,
        contracts: Named | None = None,
        by_month: Iterable[Mapping[str, object]] = (),
    ) -> Brief:
        """What is given here overrides what was saved."""
        saved = self.saved
        assert saved.form.read
        # An earlier reading gave its cells the keys of another plan.
        saved.entries = {key: cell for key, cell in saved.entries.items() if key.startswith("Reference ")}
        self.values.current = {}
        changes = Changes(options, scenarios or {}, quotes or {}, contracts or {}, by_month)
        read: tuple[Brief, SavedRecords] = saved.form.read(self.values, self.catalogue, changes)
        brief, self._records = read
        note_stale_formulas(self.values, options)
        saved.note_edits()
        return brief

    def after_import(self, brief: Brief) -> Brief:
        """With the journal's formulas worked out again, now that a bill has replaced some entries."""
        return brief.with_records(journal=self._records.after_import(self.values, brief.records.journal))

    def headline(self, name: str) -> float:
        """A result as it was saved. NaN if it was not."""
        figure = as_figure(self.saved.stored_result(result_name(name)))
        return float(figure) if is_number(figure) else math.nan

    def rebuilt(self, plan: Plan) -> Rebuilt:
        """The plan's workbook, with all that is the user's own. It can be called once."""
        self._records.claim(self.saved, plan.brief.records)
        return carried(self.saved, plan_workbook(plan, self.catalogue))
