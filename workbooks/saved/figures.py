"""Where each figure of a saved workbook is in the new one.

A figure is known by its entry's key, by its defined name, or else by its row's label and its column's header.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from operator import itemgetter
from typing import NamedTuple

from chinchilla_xl.workbooks.saved.formulas import Spot
from chinchilla_xl.workbooks.saved.survey import HEADER, INPUT, Page

# The label of a line that a formula names, in a file with no stored values.
_UNKNOWN = "?"


class Place(NamedTuple):
    # Our name for it.
    sheet: str
    row: int
    column: int

    @property
    def spot(self) -> Spot:
        return self.row, self.column


class Line(NamedTuple):
    """A row or a column."""

    label: str
    # That of the cell that holds its label.
    shape: str

    @property
    def is_fixed(self) -> bool:
        return self.shape.startswith("'")


Lines = Mapping[int, Line]


def is_in_run(lines: Lines, number: int, sides: Iterable[int] = (-1, 1)) -> bool:
    """Whether it is one of several whose labels come and go with the inputs, such as months or projects."""
    shape = lines[number].shape if number in lines else ""
    return shape.startswith("=") and any(lines.get(number + side, Line("", "")).shape == shape for side in sides)


def _matched(old: Lines, new: Lines, pinned: Mapping[int, int], by_slot: bool) -> dict[int, int]:
    """Lines with the same label go together. One with no label takes the next free line like it, in its section."""
    found, taken = dict(pinned), set(pinned.values())
    namesakes: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (lines, settled) in enumerate(((old, found), (new, taken))):
        for number, line in lines.items():
            if line.label and number not in settled and (line.is_fixed or not by_slot):
                namesakes[line.label][side].append(number)
    for before, after in namesakes.values():
        found |= dict(zip(before, after, strict=True)) if len(before) == len(after) else {}
    taken = set(found.values())
    # The lines that are free, under each fixed label.
    sections: dict[int, list[int]] = {0: []}
    section = sections[0]
    for number, line in new.items():
        if line.is_fixed:
            section = sections[number] = []
        elif number not in taken:
            section.append(number)
    section, last = sections[0], max(new)
    for number, line in old.items():
        if line.is_fixed:
            section = sections.get(found.get(number, -1), [])
        elif number not in found and (by_slot or not (line.label and is_in_run(old, number))):
            # Another format writes the same run with another formula.
            alike = [each for each in section if new[each].shape == line.shape]
            alike = alike or [each for each in section if is_in_run(old, number) and is_in_run(new, each)]
            if free := next(iter(alike), None):
                section.remove(free)
                found[number] = free
            elif line.shape == INPUT == new[max(new)].shape and number > _last_fixed(old):
                # A table at the foot of a sheet can be typed in below its last row.
                last = found[number] = last + 1
    return found


def _last_fixed(lines: Lines) -> int:
    return max((number for number, line in lines.items() if line.is_fixed), default=0)


class Layout:
    """The labelled rows and columns of one of our sheets."""

    def __init__(self, page: Page, unknown: str = "") -> None:
        self.page, self._unknown = page, unknown
        self.columns = cache(self._columns)

    def _line(self, spot: Spot, has_label: bool = True) -> Line:
        own, cell = self.page.ours.get(spot), self.page.cells.get(spot)
        if not own or own.role == INPUT:
            return Line("", INPUT if own else "")
        if not has_label:
            return Line("", f"unlabelled {own.role}")
        if own.cell.formula is None:
            return Line(own.cell.shown, own.cell.shape)
        return Line(cell.shown if cell and cell.value is not None else self._unknown, own.cell.shape)

    @cached_property
    def our_columns(self) -> list[int]:
        return sorted({column for _, column in self.page.ours})

    @cached_property
    def rows(self) -> dict[int, Line]:
        firsts = dict(sorted(self.page.ours, reverse=True))
        return {row: self._line((row, at), at == self.our_columns[0]) for row, at in sorted(firsts.items())}

    @cached_property
    def _header_rows(self) -> list[int]:
        return [0, *sorted({row for (row, _), own in self.page.ours.items() if own.role == HEADER})]

    def header_of(self, row: int) -> int:
        """The row of headers that it lies under, or 0."""
        return self._header_rows[bisect_right(self._header_rows, row) - 1]

    def _columns(self, header: int) -> dict[int, Line]:
        return {column: self._line((header, column)) for column in self.our_columns}

    def labels(self, spot: Spot) -> tuple[str, str]:
        lines = self.rows.get(spot[0]), self.columns(self.header_of(spot[0])).get(spot[1])
        row, column = (line.label if line else "" for line in lines)
        return row, column


class Figures:
    def __init__(
        self,
        old: Mapping[str, Page],
        new: Mapping[str, Page],
        entries: Mapping[Place, Place],
        named: Mapping[Place, Place],
    ) -> None:
        """`entries` and `named` are the cells that are known by their keys and by their defined names."""
        self.old, self.new = ({name: Layout(page) for name, page in pages.items()} for pages in (old, new))
        # Once a table has closed up, a row of results cannot be followed without the label that it showed.
        if any(self._has_closed_up(before, after) for before, after in entries.items()):
            self.old = {name: Layout(page, _UNKNOWN) for name, page in old.items()}
        self.entries, self._pins = entries, {**named, **entries}
        homes = defaultdict(set)
        for before, after in self._pins.items():
            homes[before[:2]].add(after[:2])
        self.pinned_rows = {row: places.pop() for row, places in homes.items() if len(places) == 1}
        # A row whose entries have parted goes with the first of them.
        self.pinned_rows |= {
            before[:2]: after[:2] for before, after in sorted(entries.items(), key=itemgetter(1), reverse=True)
        }
        self._rows, self._columns = cache(self._matched_rows), cache(self._matched_columns)

    def _has_closed_up(self, before: Place, after: Place) -> bool:
        """Whether an entry has another place among its like. One that moved with its label has only a new layout."""
        if before.sheet != after.sheet or before == after:
            return False
        old, new = self.old[before.sheet], self.new[after.sheet]
        header = old.header_of(before.row)
        row, column = old.rows.get(before.row), old.columns(header).get(before.column)
        has_new_row = before.row - header != after.row - new.header_of(after.row)
        return (has_new_row and not (row and row.is_fixed)) or (
            before.column != after.column and not (column and column.is_fixed)
        )

    def _matched_rows(self, sheet: str, by_slot: bool) -> dict[int, int]:
        pinned = {old[1]: new[1] for old, new in self.pinned_rows.items() if old[0] == new[0] == sheet}
        return _matched(self.old[sheet].rows, self.new[sheet].rows, pinned, by_slot) if sheet in self.new else {}

    def _matched_columns(
        self, sheet: str, header: int, new_sheet: str, new_header: int, by_slot: bool
    ) -> dict[int, int]:
        old, new = self.old[sheet], self.new[new_sheet]
        pinned = {old.our_columns[0]: new.our_columns[0]} | {
            before.column: after.column
            for before, after in self.entries.items()
            if (before.sheet, after.sheet) == (sheet, new_sheet)
            and (old.header_of(before.row), new.header_of(after.row)) == (header, new_header)
        }
        are_alike = (header and new_header) or (sheet, header) == (new_sheet, new_header)
        return _matched(old.columns(header), new.columns(new_header), pinned, by_slot) if are_alike else pinned

    def row(self, sheet: str, row: int, by_slot: bool = False) -> int | None:
        """On the same sheet. A row with nothing of ours keeps its distance from the one above, if that is free."""
        if sheet not in self.new:
            return None
        found, old, new = self._rows(sheet, by_slot), self.old[sheet].rows, self.new[sheet].rows
        if row in old or row in found:
            return found.get(row)
        if row > (last := next(reversed(old))):
            return max(next(reversed(new)), *found.values()) + row - last
        above = next((each for each in range(row, 0, -1) if each in old), 0)
        guess = found[above] + row - above if above in found else 0
        return guess if guess and not any(each in new for each in range(found[above] + 1, guess + 1)) else None

    def side_column(self, sheet: str, column: int) -> int | None:
        """For a column with nothing of ours. None if it was inserted among ours."""
        old, new = self.old[sheet].our_columns, self.new[sheet].our_columns
        if column > old[-1]:
            return column + new[-1] - old[-1]
        return column if old == new else None

    def place(self, old: Place, slots: Collection[int] = ()) -> Place | None:
        """Along the axes in `slots`, a run of lines is followed by position, whatever its labels now are."""
        if old in self._pins:
            return self._pins[old]
        layout, sheet, row = self.old[old.sheet], old.sheet, self.row(old.sheet, old.row, 0 in slots)
        is_ours = old.column in layout.our_columns
        if row is None and is_ours and old[:2] in self.pinned_rows:
            sheet, row = self.pinned_rows[old[:2]]
        if row is None:
            return None
        headers = layout.header_of(old.row), self.new[sheet].header_of(row)
        if is_ours:
            column = self._columns(old.sheet, headers[0], sheet, headers[1], 1 in slots).get(old.column)
        else:
            column = self.side_column(sheet, old.column)
        return Place(sheet, row, column) if column else None
