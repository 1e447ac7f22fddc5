"""Point a user's formula at the same figures in the new workbook."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from functools import cache

from chinchilla_xl.workbooks.saved.figures import Place
from chinchilla_xl.workbooks.saved.formulas import (
    BROKEN,
    Area,
    Reference,
    Spot,
    prefix,
    references_in,
    rewritten,
    sole_reference,
)
from chinchilla_xl.workbooks.saved.migration import GONE, NewBook, OldRange, Restated
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.places import Places
from chinchilla_xl.workbooks.saved.restating import Restating
from chinchilla_xl.workbooks.saved.survey import Page

_WORKS_OUT_AN_ADDRESS = re.compile(r"\b(INDIRECT|OFFSET)\(", re.IGNORECASE)


class References:
    def __init__(
        self, saved: Saved, places: Places, new: NewBook, titles: Mapping[str, str], our_names: Collection[str]
    ) -> None:
        """`titles` has the title in the new file of each of our sheets, and `our_names` are those of the old file."""
        self.saved, self.places, self.new, self.titles = saved, places, new, titles
        self._sheets = {page.title.lower(): name for name, page in saved.pages.items()}
        self._our_names = {name.lower(): saved.names[name] for name in our_names}
        self._new_names = {name.lower() for name in new.names}
        self._their_names = {name.lower() for name in saved.names} - self._our_names.keys()
        # The user's tables that could not be kept, in lower case.
        self.lost_tables: set[str] = set()
        # Whether some figure that the user's formulas read is no longer what it was.
        self.is_stale = False
        self._area = cache(places.area)
        self.restating = Restating(saved, places, new)

    def name_for(self, name: str) -> str:
        """That of one of the user's names, which gives way to one of ours."""
        return f"my_{name}" if name.lower() in self._new_names and name.lower() in self._their_names else name

    def retitled(self, formula: str) -> str:
        """A formula that has our own names for the sheets."""

        def retitled(reference: Reference) -> str:
            title = self.titles.get(reference.sheet, reference.sheet)
            return reference.text if title == reference.sheet else prefix(title) + reference.area + reference.name

        return rewritten(formula, retitled)

    def followed(self, formula: str, where: str, home: str = "", new_home: str = "", in_cell: bool = False) -> str:
        """`home` is the sheet of ours that the formula stood on, if it stood on one, and `new_home` where it goes.

        Only a formula that is `in_cell` is sure to take an expression in place of a reference.
        """

        def replacement(reference: Reference) -> str:
            if reference.name:
                return self._name(reference, where)
            if ":" in reference.sheet:
                self._check_span(reference, where)
            sheet = self._sheets.get(reference.sheet.lower()) if reference.sheet else home
            return self._range(reference, sheet, where, new_home or home, in_cell) if sheet else reference.text

        followed = rewritten(formula, replacement)
        if (found := _WORKS_OUT_AN_ADDRESS.search(formula)) and self._may_miss(formula, home):
            self.saved.losses.append(f"{where} uses {found[1]}, which cannot follow cells that have moved: check it.")
        return followed

    def _check_span(self, reference: Reference, where: str) -> None:
        """One address for several sheets cannot follow each. A new format may change the sheets that lie between."""
        titles, area = [title.lower() for title in self.saved.parts], Area.of(reference.area)
        ends = [titles.index(end) for end in reference.sheet.lower().split(":") if end in titles]
        spanned = titles[min(ends, default=0) : max(ends, default=-1) + 1]
        ours = [self._sheets[title] for title in spanned if title in self._sheets]
        self.is_stale |= bool(ours)
        if any(self.saved.is_upgrade or self._area(sheet, area) != (sheet, area) for sheet in ours):
            self.saved.losses.append(f"{where} uses {reference.text}, which cannot follow what has moved: check it.")

    def _may_miss(self, formula: str, home: str) -> bool:
        pages = [
            page for name, page in self.saved.pages.items() if name == home or page.title.lower() in formula.lower()
        ]
        self.is_stale |= bool(pages)
        spots = (Place(page.name, *spot) for page in pages for spot, cell in page.cells.items() if cell.is_filled)
        return any(self.places.of(old) != old for old in spots)

    def _name(self, reference: Reference, where: str) -> str:
        name = reference.name.lower()
        if name in self.lost_tables:
            self.is_stale = True
            self.saved.losses.append(f"{where} referred to the table {reference.name}, and now shows {BROKEN}.")
            return BROKEN
        # LibreOffice writes [0]! before a name of the workbook itself.
        if reference.sheet not in ("", "[0]"):
            return reference.text
        if name not in self._our_names:
            return self.name_for(reference.name) if name in self._their_names else reference.text
        now = self.saved.form.renamed.get(name, reference.name)
        if now.lower() not in self._new_names:
            return self.followed(self._our_names[name], f"{where}, through the name {reference.name},")
        targets = references_in(self._our_names[name]), references_in(self.new.names.get(now, ""))
        for old, new in zip(*targets, strict=False):
            if old.area and (sheet := self._sheets.get(old.sheet.lower())):
                before, after = Area.of(old.area), Area.of(new.area)
                self._compare(sheet, before, new.sheet, after)
                if self.saved.is_upgrade and before.is_cell:
                    self._tell_change(Place(sheet, *before.first), Place(new.sheet, *after.first), where, now)
        return reference.text if now == reference.name else now

    def _range(self, reference: Reference, sheet: str, where: str, home: str, in_cell: bool) -> str:
        area, page = Area.of(reference.area), self.saved.pages[sheet]
        is_theirs = area.is_cell and Place(sheet, *area.first) in self.places.theirs
        old = OldRange(sheet, area, reference.function, self.places.figures.old[sheet])
        if moved := None if is_theirs else self.saved.form.moved(old, self.new):
            self.is_stale = True
            return self.retitled(moved if sole_reference(moved) else f"({moved})")
        cells = self.restating.area(sheet, area)
        if cells and GONE not in cells.values():
            return self._restated(reference, sheet, cells, where, in_cell)
        if cells or not (found := self._area(sheet, area, reference.function)):
            cell = page.cells.get(area.first) if area.is_cell else None
            what = "is gone" if area.is_cell else "is no longer one range"
            last = f" Its last value was {cell.shown}." if cell and cell.shown else ""
            old_range = prefix(page.title) + reference.area
            self.saved.losses.append(f"{where} referred to {old_range}, which {what}, and now shows {BROKEN}.{last}")
            self.is_stale = True
            return BROKEN
        self._compare(sheet, area, *found)
        if self.saved.is_upgrade and area.is_cell and not is_theirs:
            self._tell_change(Place(sheet, *area.first), Place(found[0], *found[1].first), where)
        is_at_home = found[0] == home and not reference.sheet
        if found == (sheet, area) and (is_at_home or reference.sheet):
            return reference.text
        return ("" if is_at_home else prefix(self.titles[found[0]])) + found[1].text(reference.area)

    def _restated(
        self, reference: Reference, sheet: str, cells: Mapping[Spot, Restated], where: str, in_cell: bool
    ) -> str:
        self.is_stale, page = True, self.saved.pages[sheet]
        before = {
            spot: value for spot in cells if spot in page.cells and isinstance(value := page.cells[spot].value, float)
        }
        now = {spot: value if isinstance(value := cells[spot].value, float) else 0.0 for spot in before}
        # The old figures were rounded to the cent.
        if any(not math.isclose(before[spot], now[spot], rel_tol=1e-7, abs_tol=0.02) for spot in before):
            what = f"{prefix(page.title)}{reference.area}, {'which' if len(cells) == 1 else 'whose sum'}"
            was, is_now = (f"{sum(each.values()):.10g}" for each in (before, now))
            self.saved.remarks.append(f"{where} reads the old {what} went from {was} to {is_now}.")
        formula = next(iter(cells.values())).formula if ":" not in reference.area else ""
        if sole_reference(formula):
            return self.retitled(formula)
        if formula and in_cell:
            # An empty cell counted as 0, and empty text would not.
            was_empty = not any(spot in page.cells and page.cells[spot].is_filled for spot in cells)
            return self.retitled(f"N({formula})" if was_empty else f"({formula})")
        return prefix(self.restating.keep(sheet, cells, [*self.saved.parts, *self.titles.values()])) + reference.area

    def _tell_change(self, old: Place, new: Place, where: str, name: str = "") -> None:
        """A new format may work a figure out in another way, under the same label."""
        layout = self.new.layouts[new.sheet]
        before, after = self.saved.pages[old.sheet].cells.get(old.spot), layout.page.cells.get(new.spot)
        if before and after and isinstance(before.value, float) and not _is_same(before.value, after.value):
            figure = name or ", ".join(filter(None, layout.labels(new.spot)))
            self.saved.remarks.append(
                f"{where} reads {figure}, which went from {before.shown} to {after.shown or 'empty'}."
            )

    def _compare(self, sheet: str, area: Area, new_sheet: str, new_area: Area) -> None:
        if self.is_stale or new_sheet not in self.new.layouts:
            return
        before = _values(self.saved.pages[sheet], area, skipped=self.places.theirs)
        after = _values(self.new.layouts[new_sheet].page, new_area)
        self.is_stale = len(before) != len(after) or not all(map(_is_same, before, after))


def _values(page: Page, area: Area, skipped: Collection[Place] = ()) -> list[object]:
    spots = [area.first] if area.is_cell else filter(area.holds, page.cells)
    cells = (page.cells.get(spot) for spot in spots if Place(page.name, *spot) not in skipped)
    return [cell.value for cell in cells if cell and cell.shown]


def _is_same(before: object, after: object) -> bool:
    if isinstance(before, float) and isinstance(after, float):
        return math.isclose(before, after, rel_tol=1e-9, abs_tol=1e-9)
    return before == after
