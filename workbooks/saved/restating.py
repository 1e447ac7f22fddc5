"""The figures of an older format that today's sheets hold in another shape or unit.

A reference to one cell takes today's formula for it. A range cannot, so it moves to a sheet that has the old one's
shape, where each of its cells is such a formula.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

from chinchilla_xl.workbooks.saved.figures import Place
from chinchilla_xl.workbooks.saved.formulas import Area, Spot, address_of, free_title, prefix
from chinchilla_xl.workbooks.saved.migration import EMPTY, GONE, NewBook, Restated
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.places import Places

# Beyond the last cell that a sheet had, as many rows as a table at its foot could still take.
_SPARE_ROWS = 60


class Restating:
    def __init__(self, saved: Saved, places: Places, new: NewBook) -> None:
        self.saved, self.places, self.new = saved, places, new
        # For each old sheet that is kept in its old shape: its new title, and the cells that are wanted.
        self.titles: dict[str, str] = {}
        self.sheets: dict[str, dict[Spot, Restated]] = {}

    def cell(self, sheet: str, spot: Spot) -> Restated | None:
        """None if the format has nothing to say of it."""
        restate = self.saved.form.restated.get(sheet)
        if not restate or Place(sheet, *spot) in self.places.theirs:
            return None
        return restate(self.places.figures.old[sheet], spot, self.new)

    def _followed(self, sheet: str, spot: Spot) -> Restated:
        page, old = self.saved.pages[sheet], Place(sheet, *spot)
        cell, own = page.cells.get(spot), page.ours.get(spot)
        if not (cell and cell.is_filled) or cell.value == "":
            return EMPTY
        is_pinned = old in self.places.theirs or old in self.places.figures.entries
        if own and isinstance(cell.value, str) and not is_pinned:
            return Restated("", cell.value)
        new = self.places.of(old)
        return Restated(prefix(new.sheet) + address_of(new.spot), cell.value) if new else GONE

    def area(self, sheet: str, area: Area) -> Mapping[Spot, Restated]:
        """Empty if the format has nothing to say of any of its cells."""
        if sheet not in self.saved.form.restated:
            return {}
        last_row, last_column = map(max, zip(*self.saved.pages[sheet].cells, strict=True))
        used = area._replace(bottom=min(area.bottom, last_row + _SPARE_ROWS), right=min(area.right, last_column))
        found = {spot: self.cell(sheet, spot) for spot in used.spots()}
        if not any(found.values()):
            return {}
        return {spot: restated or self._followed(sheet, spot) for spot, restated in found.items()}

    def keep(self, sheet: str, cells: Mapping[Spot, Restated], taken: Collection[str]) -> str:
        """With the labels of their rows and columns. Returns the title of the sheet that holds them."""
        self.titles.setdefault(sheet, free_title(f"Old {sheet}", taken))
        layout, kept = self.places.figures.old[sheet], self.sheets.setdefault(sheet, {})
        for row, column in [spot for spot, restated in cells.items() if restated != EMPTY]:
            for spot in ((row, layout.our_columns[0]), (layout.header_of(row), column)):
                if spot[0] and spot not in kept:
                    label = self.cell(sheet, spot) or self._followed(sheet, spot)
                    kept[spot] = EMPTY if label == GONE else label
        kept |= cells
        return self.titles[sheet]
