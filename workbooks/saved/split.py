"""A saved split, read as the start of a plan."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchilla_xl.core.errors import about
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.plans.brief import read_brief
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.split import DAYS, SPLIT_INPUTS
from chinchilla_xl.core.tracing.dates import calendar_date
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.formulas import address_of
from chinchilla_xl.workbooks.saved.inputs import with_catalogue
from chinchilla_xl.workbooks.saved.migration import Format
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.plan import plan_workbook


class SavedSplit:
    """Its inputs, chips and law go into the plan, as values. `saved.losses` lists whatever else the user added."""

    def __init__(self, path: Path) -> None:
        saved = self.saved = Saved(path, "split", {1: Format()})
        values = Values(saved)
        saved.require(SPLIT_INPUTS)
        with about(str(path)):
            self.catalogue = read_catalogue(values)
            self._typed = {name: values.of(saved.claim(saved.cell(name))) for name in SPLIT_INPUTS}
        saved.note_edits()
        ours = {page.title: page for page in saved.pages.values()}
        saved.losses += [f"Your sheet {title} stays in {path}." for title in saved.parts if title not in ours]
        for title, page in ours.items():
            if strays := [spot for spot in saved.strays(page) if spot not in page.ours]:
                saved.losses.append(f"Your own cells on {title}, from {address_of(strays[0])}, stay in {path}.")

    def inputs(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The plan's. `options` override what was saved."""
        inputs = with_catalogue({**self._typed, **options}, self.catalogue, defaults=True)
        days = read_options({DAYS.name: inputs.pop(DAYS.name)}, definitions=SPLIT_INPUTS).get(DAYS.name)
        # With no deadline, a plan sizes its cluster for the usual days.
        if days and days.values != DAYS.default and "deadline" not in options:
            a = read_brief(inputs).a
            inputs["deadline"] = calendar_date(a.start_date + days.values + a.launch_days)
        return inputs

    def rebuilt(self, plan: Plan) -> Book:
        return plan_workbook(plan, self.catalogue)
