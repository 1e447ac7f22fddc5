"""A saved workbook of ours: what kind it is, and what its cells hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import InputError, listed
from chinchilla_xl.workbooks.layout.record import Record, stored_record
from chinchilla_xl.workbooks.package import as_workbook, open_package, package_of
from chinchilla_xl.workbooks.saved.formulas import Area, Spot, address_of, references_in, sole_reference
from chinchilla_xl.workbooks.saved.mark import FORMATS, identify
from chinchilla_xl.workbooks.saved.migration import Format
from chinchilla_xl.workbooks.saved.survey import HEADER, INPUT, Own, Page, Survey
from chinchilla_xl.workbooks.saved.thinning import thinned
from chinchilla_xl.workbooks.saved.typed import TypedCells
from chinchilla_xl.workbooks.templates import TEMPLATES

_SIGNS = {"plan": {"Inputs", "Plan", "Actuals"}, "portfolio": {"Inputs", "Projects", "Results"}}
_MOST_CELLS, _MOST_LISTED = 100_000, 10


def address(cell: Cell) -> str:
    return f"{cell.parent.title}!{cell.coordinate}"


def formula_of(cell: Cell) -> str:
    """Empty for a constant, even text that starts with "="."""
    return str(cell.value).removeprefix("=") if cell.data_type == "f" else ""


class Saved:
    def __init__(self, path: Path, kind: str, formats: Mapping[int, Format], thin: Collection[str] = ()) -> None:
        """The `thin` sheets are read without the copies of their formulas, which is sound only if they are in place."""
        self.path = path
        file, record = thinned(path, thin) if thin else (open_package(path), None)
        with as_workbook(path):
            self.package = package_of(file)
            self.names = self.package.names()
            # The part of each sheet, by the title on its tab.
            self.parts = self.package.sheets()
            number = self._checked(kind)
            self.is_upgrade = number < FORMATS[kind]
            self.form = formats[number]
            record = record or stored_record(self.package)
        specimen = record or self._specimen(kind)
        with as_workbook(path):
            self.survey = Survey(self.package, specimen, bool(record), self.form.varying)
            self.typed = TypedCells(self.survey)
            # Damage to a sheet of the user's is found now, and not halfway through the work.
            for title in self.parts.keys() - self.typed.pages.keys():
                self.survey.cells_of(title)
        # Our sheets, by the names that we gave them.
        self.pages = self.survey.pages
        # The cells that people type in, by the key that they have in a new workbook.
        self.entries: dict[str, Cell] = {}
        # Cells that have been read, and so are no stray notes, by title and place.
        self.claimed: set[tuple[str, Spot]] = set()
        # Those among them whose formulas an option has replaced.
        self.overridden: set[tuple[str, Spot]] = set()
        # Cells that must not come back where they were.
        self.set_aside: set[tuple[str, Spot]] = set()
        # What the user should know, what could not be carried, and what has no place but a sheet of notes.
        self.remarks: list[str] = []
        self.losses: list[str] = []
        self.notes: list[tuple[str, Any]] = []

    def _checked(self, kind: str) -> int:
        found, number = identify(self.names)
        if not found and _SIGNS[kind] <= self.parts.keys():
            raise InputError(f"{self.path} looks like a {kind} whose defined names were deleted, so it cannot be read.")
        if found != kind:
            what = f"a workbook of another kind ({found})" if found else "no workbook that chinchilla-xl wrote"
            raise InputError(f"{self.path} is {what}, and not a {kind}.")
        if number > FORMATS[kind]:
            raise InputError(
                f"{self.path} is in format {number}, which is newer than this release's {FORMATS[kind]}:"
                " upgrade chinchilla-xl."
            )
        return number

    def _specimen(self, kind: str) -> Record:
        """Today's format has none that is shipped, because its template can still write one."""
        if self.form.specimen:
            return self.form.specimen()
        book = TEMPLATES[kind].build()
        return book.record(book.package())

    def page(self, name: str) -> Page:
        """One of ours, whatever its tab now says."""
        if name not in self.pages:
            raise InputError(f"{self.path} cannot be read, because its sheet {name} was deleted.")
        return self.pages[name]

    def stored(self, cell: Cell) -> Any:
        """What the cell showed when it was saved. None if a script saved it."""
        return self.typed.stored(cell.parent.title, (cell.row, cell.column))

    def stored_result(self, name: str) -> Any:
        """What it showed for the result that has this defined name today. None if it had no such result."""
        then = next((old for old, new in self.form.renamed.items() if new == name), name)
        rows = self.rows(then)
        return self.stored(rows[0][0]) if rows else None

    def page_of(self, cell: Cell) -> Page | None:
        return self.typed.pages.get(cell.parent.title)

    def _own(self, cell: Cell) -> Own | None:
        page = self.page_of(cell)
        return page.ours.get((cell.row, cell.column)) if page else None

    def as_written(self, cell: Cell) -> Any:
        """The words that we put in it, though they have been typed over. Otherwise what it holds."""
        own = self._own(cell)
        return own.cell.value if own and own.cell.formula is None and own.cell.value else cell.value

    def columns(self, header: Sequence[Cell], titles: Mapping[str, str]) -> dict[str, int]:
        """The place of each field in a table. A column of ours stays what it was, as it does for our formulas."""
        found: dict[str, int] = {}
        for place, cell in sorted(enumerate(header), key=lambda each: self._own(each[1]) is None):
            if (title := self.as_written(cell)) in titles:
                found.setdefault(titles[title], place)
        # A column that the specimen lacks, or that the user added for an input, is ours from now on.
        page = self.page_of(header[0])
        for spot in ((header[place].row, header[place].column) for place in found.values()):
            if page and (spot not in page.ours or not page.ours[spot].cell.is_filled):
                page.ours[spot] = Own(page.cells[spot], HEADER)
        return found

    @cached_property
    def has_values(self) -> bool:
        return bool(self.locate("master_check")) and self.stored(self.cell("master_check")) is not None

    @cached_property
    def _targets(self) -> dict[str, str]:
        return {name.lower(): target for name, target in self.names.items()}

    def locate(self, reference: str, home: str = "") -> tuple[str, Area] | None:
        """The title and the range that a name or an address leads to."""
        found = sole_reference(self._targets.get(reference.lower(), reference))
        title = found.sheet or home if found and found.area else ""
        return (title, Area.of(found.area)) if found and title in self.parts else None

    def rows(self, reference: str, home: str = "", in_use: bool = False) -> list[tuple[Cell, ...]]:
        """Empty if it leads nowhere. With `in_use`, without those below the sheet's last cell."""
        if not (place := self.locate(reference, home)):
            return []
        title, (top, left, bottom, right) = place
        if in_use:
            bottom = max(top, min(bottom, max((row for row, _ in self.survey.cells_of(title)), default=0)))
        is_too_large = (right - left + 1) * (bottom - top + 1) > _MOST_CELLS
        return [] if is_too_large else self._rows_in(title, Area(top, left, bottom, right))

    def require(self, names: Collection[str]) -> None:
        if gone := [name for name in names if not self.locate(name)]:
            for written in references_in(self.survey.record.names.get(gone[0], "")):
                self.page(written.sheet)
            raise InputError(
                f"{self.path} cannot be read, because the defined name{'s' * (len(gone) > 1)}"
                f" {listed(gone[:5])} or the cells there were deleted."
            )

    def cell(self, name: str) -> Cell:
        self.require([name])
        return self.rows(name)[0][0]

    def claim(self, cell: Cell, key: str = "", keeps_formula: bool = True) -> Cell:
        """References to it follow its `key`. Without `keeps_formula`, the new cell has only its new value."""
        place = cell.parent.title, (cell.row, cell.column)
        self.claimed.add(place)
        (self.overridden.discard if keeps_formula else self.overridden.add)(place)
        if key:
            self.entries[key] = cell
        return cell

    def is_calculated(self, cell: Cell) -> bool:
        """Whether it holds a formula, even one of ours that stands for its stored value."""
        found = self.survey.cells_of(cell.parent.title).get((cell.row, cell.column))
        return found is not None and found.original is not None

    def _rows_in(self, title: str, area: Area) -> list[tuple[Cell, ...]]:
        columns = range(area.left, area.right + 1)
        return [tuple(self.typed.at(title, (row, at)) for at in columns) for row in range(area.top, area.bottom + 1)]

    def below(self, sheet: str, label: str, whole: bool = False) -> Iterator[tuple[Cell, ...]]:
        """The rows from the one whose first cell starts with this label, or is the `whole` of it."""
        page = self.page(sheet)
        used = [*page.ours, *(spot for spot, cell in page.cells.items() if cell.is_filled)]
        # The user may have inserted columns before that of our labels.
        left = min(column for _, column in page.ours)
        rows = self._rows_in(page.title, Area(1, left, *map(max, zip(*used, strict=True))))
        for at, row in enumerate(rows):
            if (text := str(self.as_written(row[0]))) == label or (text.startswith(label) and not whole):
                return iter(rows[at:])
        raise InputError(f"{self.path} cannot be read, because the row '{label}' on {sheet} was deleted.")

    def strays(self, page: Page) -> list[Spot]:
        """The user's own cells on one of our sheets: those that we neither wrote nor have read."""
        if page.is_bare:
            return []
        return [
            spot
            for spot, cell in page.cells.items()
            if cell.is_filled
            and ((own := page.ours.get(spot)) is None or own.role == INPUT or not own.cell.is_filled)
            and (page.title, spot) not in self.claimed
        ]

    def note_edits(self) -> None:
        """List what was typed over our cells. Call it once every input has been claimed."""
        for page in self.pages.values():
            edited = [spot for spot in page.edited if (page.title, spot) not in self.claimed]
            for number, spot in enumerate(edited):
                at, cell = f"{page.title}!{address_of(spot)}", page.cells.get(spot)
                typed = cell and (f"={cell.formula}" if cell.formula else cell.shown)
                self.notes += [(f"Typed over {at}", typed)] if typed else []
                if number < _MOST_LISTED:
                    what = f"typed over with {typed}" if typed else "cleared"
                    self.losses.append(f"{at} was {what}. It is as we wrote it again.")
            if len(edited) > _MOST_LISTED:
                self.losses.append(f"So were {len(edited) - _MOST_LISTED:,} more cells on {page.title}.")
