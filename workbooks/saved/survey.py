"""Which of a saved workbook's sheets and cells are ours, found by laying it over the record of what we wrote.

A workbook with no record is laid over a specimen of its format. That was written for other inputs, and fits loosely.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import SequenceMatcher
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import NamedTuple

from chinchilla_xl.workbooks.layout.record import Record
from chinchilla_xl.workbooks.parts import MAIN, WORKBOOK, Element, Package, parsed, without_rows
from chinchilla_xl.workbooks.saved.bare import bare_sheets
from chinchilla_xl.workbooks.saved.cells import Cell, read_cells, shared_strings
from chinchilla_xl.workbooks.saved.formulas import BROKEN, Area, Spot, references_in, shape_of

ROWS, COLUMNS = 0, 1
HEADER, INPUT = "header", "input"
# The share of our rows by which a sheet is known, under its own title and under another.
_LIKE_ENOUGH, _LIKE_ENOUGH_IF_RENAMED = 0.5, 0.8


class Own(NamedTuple):
    """A cell as we wrote it."""

    cell: Cell
    role: str


class Page:
    """One of our sheets, as it now is."""

    def __init__(
        self,
        name: str,
        title: str,
        part: str,
        read: Callable[[], dict[Spot, Cell]],
        written: Callable[[], dict[Spot, Own]],
        is_bare: bool = False,
    ) -> None:
        # What we called it, and what its tab says.
        self.name, self.title, self.part = name, title, part
        self._read, self._written = read, written
        # Whether it is known, without reading its cells, to hold nothing of the user's.
        self.is_bare = is_bare
        # Those of our cells that now hold something else.
        self.edited: list[Spot] = []

    @cached_property
    def cells(self) -> dict[Spot, Cell]:
        return self._read()

    @cached_property
    def ours(self) -> dict[Spot, Own]:
        """Where we wrote them, unless a survey finds otherwise."""
        return dict(self._written())


def as_written(cells: Mapping[Spot, Cell], record: Record) -> dict[Spot, Own]:
    """A record has only the first cell of a formula that is copied across."""
    roles = dict.fromkeys(record.header_styles, HEADER) | dict.fromkeys(record.input_styles, INPUT)
    found: dict[Spot, Own] = {}
    for (row, column), cell in cells.items():
        if (row, column) in found:
            found[row, column] = Own(cell, found[row, column].role)
            continue
        own = found[row, column] = Own(cell, roles.get(cell.style, ""))
        if cell.original and (shared := cell.element[0]).get("si") and shared.get("ref"):
            for step in range(1, Area.of(shared.get("ref")).right - column + 1):
                found[row, column + step] = Own(
                    Cell(cell.element, cell.original, (0, cell.offset[1] + step), None), own.role
                )
    return found


def _signatures(cells: Iterable[tuple[Spot, Cell]], axis: int, known: Collection[str] | None = None) -> dict[int, str]:
    """The first thing in each row or column, or the first that is `known`."""
    found: dict[int, str] = {}
    for spot, cell in cells:
        if spot[axis] not in found and cell.is_filled and (known is None or cell.shape in known):
            found[spot[axis]] = cell.shape
    return dict(sorted(found.items()))


def _aligned(recorded: Mapping[int, str], saved: Mapping[int, str], last: int) -> dict[int, int]:
    """Where each recorded row or column, up to the `last`, is now. One that was deleted is left out."""
    before, after = list(recorded), list(saved)
    shapes = list(recorded.values()), list(saved.values())
    is_same = shapes[0] == shapes[1]
    blocks = [(0, 0, len(before))] if is_same else SequenceMatcher(None, *shapes, autojunk=False).get_matching_blocks()
    found = {before[old + step]: after[new + step] for old, new, size in blocks for step in range(size)}
    in_order = [(0, 0), *found.items()]
    taken = set(found.values())
    moved = {shape: line for line, shape in saved.items() if line not in taken}
    found |= {line: moved.pop(shape) for line, shape in recorded.items() if line not in found and shape in moved}
    # What lies between two lines that are still as far apart, and what follows the last, has not moved among them.
    taken = set(found.values())
    shift = in_order[-1][1] - in_order[-1][0]
    for (old, new), (next_old, next_new) in pairwise([*in_order, (last + 1, last + 1 + shift)]):
        if next_new - new == next_old - old:
            steps = (step for step in range(1, next_old - old) if old + step not in found and new + step not in taken)
            found |= {old + step: new + step for step in steps}
    return found


class Survey:
    def __init__(self, package: Package, record: Record, is_exact: bool, varying: Collection[str]) -> None:
        """If the record is a specimen, the `varying` sheets are those whose formulas depend on the inputs."""
        self.package, self.record, self.is_exact = package, record, is_exact
        self.strings, self._parts = shared_strings(package), package.sheets()
        # A spreadsheet program that saves the file writes every sheet anew, and a table of strings with them.
        bare = set(bare_sheets(package, record)) if is_exact and not self.strings else set()
        # Their rows are set aside, in case a reference of the user's leads there.
        self._bare = {name: package[self._parts[name]] for name in bare}
        for name, xml in self._bare.items():
            package[self._parts[name]] = without_rows(xml)[0]
        self.cells_of: Callable[[str], dict[Spot, Cell]] = cache(self._cells_of)
        self._written = cache(lambda name: as_written(read_cells(parsed(record.sheets[name])), record))
        self._row_marks = cache(lambda name: _signatures(self._fixed(name), ROWS))
        self.pages = {
            name: Page(
                name,
                title,
                self._parts[title],
                partial(self.cells_of, title),
                partial(self._written, name),
                name in bare,
            )
            for name, title in self._titles().items()
        }
        self._names = {page.title: name for name, page in self.pages.items()}
        self._same_formula = cache(self._is_same_formula)
        # Most sheets are just as we wrote them, and then there is nothing to line up.
        intact = {name for name, page in self.pages.items() if page.is_bare or (is_exact and self._is_intact(page))}
        places = {name: self._places(page) for name, page in self.pages.items() if name not in intact}
        # Any change of structure rewrites the addresses in our formulas, and so only their shapes can be compared.
        saved_names = package.names()
        self._is_unmoved = (
            is_exact
            and all(
                name in intact or places.get(name) == {spot: spot for spot in self._written(name)}
                for name in record.sheets
            )
            and all(self._targets(saved_names.get(name, "")) == _targets(text) for name, text in record.names.items())
        )
        self._differs = cache(self._formula_differs)
        for name, moves in places.items():
            page = self.pages[name]
            page.ours = {now: self._written(name)[spot] for spot, now in moves.items()}
            is_checked = is_exact or name not in varying
            page.edited = [
                spot for spot, own in page.ours.items() if self._is_edited(page.cells.get(spot), own, is_checked)
            ]
            if not is_exact:
                self._allow_for_other_inputs(page, name in varying)

    def _cells_of(self, title: str) -> dict[Spot, Cell]:
        sheet = parsed(self._bare[title]) if title in self._bare else self.package.xml(self._parts[title])
        return read_cells(sheet, self.strings)

    def outline(self, name: str) -> Element:
        """The sheet as we wrote it, without its rows."""
        return parsed(without_rows(self.record.sheets[name].encode())[0])

    def is_in_place(self, name: str) -> bool:
        """Whether the sheet has its own title, and none of its rows and columns has moved."""
        page = self.pages.get(name)
        if not page or page.title != name:
            return False
        return page.is_bare or all(page.ours.get(spot) is own for spot, own in self._written(name).items())

    def _is_same_formula(self, saved: str, written: str) -> bool:
        if saved.replace("E()", "E") == written.replace("E()", "E"):
            return True
        return shape_of(saved) == shape_of(written) and self._targets(saved) == _targets(written)

    def _is_intact(self, page: Page) -> bool:
        """Whether all that we wrote is in its place, and reads as it did."""
        cells, is_same = page.cells, self._same_formula
        for spot, (written, role) in self._written(page.name).items():
            if role == INPUT or not written.is_filled:
                continue
            if (cell := cells.get(spot)) is None:
                return False
            if cell.original is None or written.original is None:
                if cell.original is not written.original or cell.shown != written.shown:
                    return False
            elif not is_same(*_comparable(cell, written)):
                return False
        return True

    def _fixed(self, name: str) -> Iterable[tuple[Spot, Cell]]:
        return ((spot, own.cell) for spot, own in self._written(name).items() if own.role != INPUT)

    def _likeness(self, name: str, title: str) -> float:
        marks = set(self._row_marks(name).values())
        return len(set(_signatures(self.cells_of(title).items(), ROWS, marks).values())) / len(marks)

    def _titles(self) -> dict[str, str]:
        """A sheet is known by where its defined names now lead, or else by what it holds."""
        saved_names, votes = self.package.names(), {name: Counter[str]() for name in self.record.sheets}
        for name, text in self.record.names.items():
            for old, new in zip(references_in(text), references_in(saved_names.get(name, "")), strict=False):
                if old.sheet in votes and new.sheet in self._parts:
                    votes[old.sheet][new.sheet] += 1
        found = {name: name for name in self._bare}
        for name, counts in sorted(votes.items(), key=lambda each: -each[1].total()):
            likely = [title for title, _ in counts.most_common(1) if title not in found.values()]
            if name not in found and likely and (likely == [name] or self._likeness(name, likely[0]) >= _LIKE_ENOUGH):
                found[name] = likely[0]
        for name in (votes.keys() & self._parts.keys()) - found.keys() - set(found.values()):
            if self._likeness(name, name) >= _LIKE_ENOUGH:
                found[name] = name
        for name in [name for name in votes if name not in found]:
            scores = {title: self._likeness(name, title) for title in self._parts if title not in found.values()}
            if max(scores.values(), default=0) >= _LIKE_ENOUGH_IF_RENAMED:
                found[name] = max(scores, key=scores.__getitem__)
        return {name: found[name] for name in votes if name in found}

    def _places(self, page: Page) -> dict[Spot, Spot]:
        """Where each cell that we wrote is now."""
        written, marks = self._written(page.name), self._row_marks(page.name)
        last_row, last_column = map(max, zip(*written, strict=True))
        rows = _aligned(marks, _signatures(page.cells.items(), ROWS, set(marks.values())), last_row)
        kept = [(spot, cell) for spot, cell in self._fixed(page.name) if spot[ROWS] in rows]
        marks = _signatures(kept, COLUMNS)
        # A column is told by the row in which it starts, so that a retyped header is not mistaken for another's.
        starts = {spot[COLUMNS]: rows[spot[ROWS]] for spot, cell in reversed(kept) if cell.is_filled}
        first_rows = set(starts.values())
        saved = ((spot, cell) for spot, cell in page.cells.items() if spot[ROWS] in first_rows)
        found = _signatures(saved, COLUMNS, set(marks.values()))
        # Among columns that are all alike, one cleared cell looks like a deleted column, until the others are counted.
        readings = [
            {(row, at): (rows[row], columns[at]) for row, at in written if row in rows and at in columns}
            for columns in (_aligned(marks, found, last_column), {at: at for at in range(1, last_column + 1)})
        ]
        return max(readings, key=partial(self._agreement, page)) if readings[0] != readings[1] else readings[0]

    def _agreement(self, page: Page, places: Mapping[Spot, Spot]) -> int:
        """How many of the cells that we filled are found at these places."""
        pairs = (
            (own.cell, page.cells.get(places[spot])) for spot, own in self._written(page.name).items() if spot in places
        )
        return sum(bool(ours.is_filled and cell and cell.shape == ours.shape) for ours, cell in pairs)

    def _targets(self, formula: str) -> list[tuple[str, str]]:
        return [(self._names.get(sheet, sheet), area) for sheet, area in _targets(formula)]

    def _is_edited(self, cell: Cell | None, own: Own, compares_formulas: bool) -> bool:
        written = own.cell
        if own.role == INPUT or not written.is_filled:
            return False
        if cell is None or not cell.is_filled:
            return self.is_exact and written.original is not None
        if cell.original is None or written.original is None:
            return cell.shape != written.shape
        return compares_formulas and self._differs(*_comparable(cell, written))

    def _formula_differs(self, saved: str, written: str) -> bool:
        # A formula that a deleted row broke was not typed over.
        if saved == written or BROKEN in saved:
            return False
        if self._is_unmoved:
            return not self._same_formula(saved, written)
        if shape_of(saved) != shape_of(written):
            return True
        return any(sheet and sheet not in self.pages for sheet, _ in self._targets(saved))

    def _our_ranges(self, page: Page) -> list[Area]:
        """Where our defined names now lead on this sheet."""
        texts = (text for name, text in self.package.names().items() if name in self.record.names)
        return [Area.of(area) for text in texts for sheet, area in _targets(text) if sheet == page.title]

    def _allow_for_other_inputs(self, page: Page, is_varying: bool) -> None:
        """A table may be longer or wider than the specimen's, with more cells of the same shapes in the same fonts."""
        styles = self.package.xml(self.package.related(WORKBOOK, "styles")[0]).find(f"{MAIN}cellXfs")
        fonts, edited = [style.get("fontId") for style in styles], set(page.edited)
        sure = {spot for spot, own in page.ours.items() if own.cell.is_filled and spot in page.cells} - edited
        our_fonts = {fonts[page.cells[spot].style] for spot in sure}
        written = [own for own in self._written(page.name).values() if own.cell.is_filled and not is_varying]
        by_shape = {own.cell.shape: own for own in written}
        by_wording = {_without_digits(own.cell): own for own in written}
        our_rows, first_column = {row for row, _ in page.ours}, min(column for _, column in page.ours)
        named = self._our_ranges(page)
        for spot, cell in page.cells.items():
            if spot in sure or not cell.is_filled or fonts[cell.style] not in our_fonts:
                continue
            own, is_number = page.ours.get(spot), cell.formula is None and isinstance(cell.value, float)
            if is_number and own and (own.cell.formula or not is_varying):
                continue
            # A count of the rows may stand in a row's formulas, and then it stands in its label too.
            has_our_label = (spot[ROWS], first_column) in sure
            alike = None
            if not is_varying:
                alike = by_shape.get(cell.shape) if has_our_label else by_wording.get(_without_digits(cell))
            if alike and spot[COLUMNS] == first_column:
                our_rows.add(spot[ROWS])
            if is_varying or (alike and (spot[ROWS] in our_rows or any(area.holds(spot) for area in named))):
                page.ours[spot] = Own(cell, alike.role if alike else "")
                edited.discard(spot)
        page.edited = [spot for spot in page.edited if spot in edited]


def _comparable(cell: Cell, other: Cell) -> tuple[str, str]:
    """Two formulas that were copied equally far are alike if their originals are."""
    first, second = (cell.original, other.original) if cell.offset == other.offset else (cell.formula, other.formula)
    return first or "", second or ""


def _targets(formula: str) -> list[tuple[str, str]]:
    return [(each.sheet, each.area) for each in references_in(formula) if each.area]


def _without_digits(cell: Cell) -> str:
    return re.sub(r"\d", "", cell.shape)
