"""Where each cell and range of our old sheets goes, be it ours or the user's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from chinchilla_xl.workbooks.saved.figures import Figures, Place, is_in_run
from chinchilla_xl.workbooks.saved.formulas import LAST_COLUMN, LAST_ROW, Area, Spot
from chinchilla_xl.workbooks.saved.survey import COLUMNS, INPUT, ROWS, Page

NOTES = "Carried notes"
# They give the same for the same cells in any order.
_ORDERLESS = ("SUM", "MIN", "MAX", "COUNT", "COUNTA", "AVERAGE")


def _is_figure(page: Page, spot: Spot) -> bool:
    """Whether a sum or a look-up would miss it. Our fixed words are no figures."""
    cell, own = page.cells.get(spot), page.ours.get(spot)
    is_wording = own and own.role != INPUT and own.cell.formula is None and isinstance(own.cell.value, str)
    return bool(cell and cell.is_filled and cell.value != "" and not is_wording)


class Places:
    def __init__(self, figures: Figures, first_note_row: int) -> None:
        self.figures = figures
        # The user's own cells.
        self.theirs: dict[Place, Place] = {}
        # The row of the notes that takes each row for which our sheets have no room.
        self.note_rows: dict[tuple[str, int], int] = {}
        self._first_note_row = first_note_row
        self._inserted: dict[tuple[str, int], int] = {}
        self._taken = set(figures.entries.values())

    def settle(self, page: Page, spots: Collection[Spot], blocks: Sequence[Area], unwanted: Collection[Spot]) -> None:
        """Each of the user's cells follows its row, but a block, such as a table, moves as one.

        A column inserted among ours goes to the right. What finds no room, or is `unwanted`, goes to the notes.
        """
        sheet, layout = page.name, self.figures.old[page.name]
        if not (spots or blocks):
            return
        if sheet not in self.figures.new:
            self.theirs |= {Place(sheet, *spot): Place(sheet, *spot) for spot in spots}
            return
        whole = [list(block.spots()) for block in blocks]
        groups = [*whole, *([spot] for spot in sorted(set(spots).difference(*whole)))]
        columns = sorted({column for group in groups for _, column in group}.difference(layout.our_columns))
        sides = {column: self.figures.side_column(sheet, column) for column in columns}
        edge = max(self.figures.new[sheet].our_columns[-1], 0, *filter(None, sides.values()))
        inserted = (column for column in columns if not sides[column])
        self._inserted |= {(sheet, column): at for at, column in enumerate(inserted, edge + 1)}
        homeless: list[Spot] = []
        for group in groups:
            (top, left), corner = group[0], self.of(Place(sheet, *group[0]))
            wanted = {
                Place(sheet, row, column): Place(corner.sheet, corner.row + row - top, corner.column + column - left)
                for row, column in group
                if corner
            }
            if wanted and group[0] not in unwanted and all(map(self._is_free, wanted.values())):
                self.theirs |= wanted
                self._taken |= set(wanted.values())
            else:
                homeless += group
        for row, column in sorted(homeless):
            at = self.note_rows.setdefault((sheet, row), self._first_note_row + len(self.note_rows))
            self.theirs[Place(sheet, row, column)] = Place(NOTES, at, column + 1)

    def _is_free(self, place: Place) -> bool:
        cell = self.figures.new[place.sheet].page.cells.get(place.spot)
        return place not in self._taken and not (cell and cell.is_filled)

    def of(self, old: Place, slots: Collection[int] = ()) -> Place | None:
        if old in self.theirs:
            return self.theirs[old]
        if (column := self._inserted.get((old.sheet, old.column))) and (row := self.figures.row(*old[:2])):
            return Place(old.sheet, row, column)
        new = self.figures.place(old, slots)
        own = self.figures.old[old.sheet].page.ours.get(old.spot)
        is_lost = new and own and own.cell.formula and new.spot not in self.figures.new[new.sheet].page.cells
        return None if is_lost else new

    def area(self, sheet: str, area: Area, function: str = "") -> tuple[str, Area] | None:
        """The range that holds the same figures, and no others. None if there is no such range."""
        if area.is_cell:
            new = self.of(Place(sheet, *area.first))
            return new and (new.sheet, Area(*new.spot, *new.spot))
        layout = self.figures.old[sheet]
        # A range over the whole of a run, such as every month, stays so when the months are others.
        ends = {
            ROWS: (layout.rows, area.top, area.bottom),
            COLUMNS: (layout.columns(layout.header_of(area.top)), area.left, area.right),
        }
        whole = [
            axis
            for axis, (lines, first, last) in ends.items()
            if not (is_in_run(lines, first, [-1]) or is_in_run(lines, last, [1]))
        ]
        found = (each for slots in ((), whole) for each in self._candidates(sheet, area, slots, function in _ORDERLESS))
        return next(found, None)

    def _candidates(
        self, sheet: str, area: Area, slots: Collection[int], is_orderless: bool
    ) -> Iterator[tuple[str, Area]]:
        layout = self.figures.old[sheet]
        page = layout.page
        last_row, last_column = map(
            max, zip(*page.ours, *(at for at in page.cells if _is_figure(page, at)), strict=True)
        )
        used = area._replace(
            bottom=max(area.top, min(area.bottom, last_row)), right=max(area.left, min(area.right, last_column))
        )
        places = {spot: self.of(Place(sheet, *spot), slots) for spot in used.spots()}
        found = {spot: new for spot, new in places.items() if new}
        figures = [spot for spot in places if _is_figure(page, spot)]
        if not found or any(spot not in found for spot in figures):
            return
        leading = {spot: found[spot] for spot in figures} or found
        if len(homes := {new.sheet for new in leading.values()}) > 1 or not (is_orderless or _keeps_order(leading)):
            return
        (home,) = homes
        found = {spot: new for spot, new in found.items() if new.sheet == home}
        leading_rows = {row for row, _ in leading}
        columns = [new.column for (row, _), new in found.items() if row in leading_rows]
        left, right = min(columns), min(max(columns) + area.right - used.right, LAST_COLUMN)
        # A look-up counts columns from the left.
        if (
            not is_orderless
            and used.top < used.bottom
            and any(new.column - left != column - area.left for (_, column), new in leading.items())
        ):
            return
        if area.right == LAST_COLUMN and area.left == 1:
            left, right = area.left, area.right
        is_tall = (area.top, area.bottom) == (1, LAST_ROW)
        # Empty rows that have closed up may now lie beyond figures that the range left out.
        in_use = (
            new.row
            for (row, _), new in found.items()
            if row in leading_rows or (sheet, row) in self.figures.pinned_rows
        )
        for rows in ([new.row for new in found.values()], list(in_use)):
            bottom = min(max(rows) + area.bottom - used.bottom, LAST_ROW)
            box = Area(1, left, LAST_ROW, right) if is_tall else Area(min(rows), left, bottom, right)
            if not self._takes_in_more(home, box, set(found.values())):
                yield home, box

    def _takes_in_more(self, sheet: str, box: Area, wanted: Collection[Place]) -> bool:
        """What an import has filled in is as if it were typed into the range, and so is no stranger."""
        page = self.figures.new[sheet].page if sheet in self.figures.new else None
        results = (
            Place(sheet, *spot)
            for spot, own in (page.ours.items() if page else ())
            if box.holds(spot) and own.role != INPUT and page and _is_figure(page, spot)
        )
        carried: Mapping[Place, Place] = {**self.figures.entries, **self.theirs}
        filled = (new for old, new in carried.items() if _is_figure(self.figures.old[old.sheet].page, old.spot))
        return any(new.sheet == sheet and box.holds(new.spot) and new not in wanted for new in (*results, *filled))


def _keeps_order(places: Mapping[Spot, Place]) -> bool:
    """Whether rows are still rows and columns still columns, in the same order."""
    for axis in (ROWS, COLUMNS):
        moves = sorted({(spot[axis], new.spot[axis]) for spot, new in places.items()})
        if not all(before[0] < after[0] and before[1] < after[1] for before, after in pairwise(moves)):
            return False
    return True
