"""Carry what is the user's own into a rebuilt workbook: sheets, names, formulas, comments and stray notes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Font
from openpyxl.utils import coordinate_to_tuple
from openpyxl.worksheet.formula import ArrayFormula

from chinchilla_xl.core.tracing.formula import Term
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.grid import escaped
from chinchilla_xl.workbooks.layout.styles import ROLES
from chinchilla_xl.workbooks.saved.mark import FORMAT, KIND, WRITTEN_BY
from chinchilla_xl.workbooks.saved.opened import Saved, address, formula_of
from chinchilla_xl.workbooks.saved.references import References

NOTES = "Carried notes"
# Those whose first column holds our fixed labels.
_LINE_SHEETS = ("Inputs", "Plan", "Results", "Alternatives", "Scenarios", "Sourcing")
# What openpyxl does not keep.
_LOST_PARTS = {
    "vbaProject": "macros",
    "slicer": "slicers",
    "threadedComment": "threaded comments, which become plain ones",
    "ctrlProp": "form controls",
    "embeddings": "embedded objects",
    "connections": "data connections",
    "richData": "pictures in cells",
    "chartEx": "charts of the newer kinds",
}


def _font(font: Any) -> tuple[Any, Any]:
    return font.sz, font.color and font.color.rgb


_OUR_FONTS = {_font(role["font"]) for role in ROLES.values()}
_INPUT_FONT = _font(ROLES["input"]["font"])


def _filled(sheet: Any) -> list[Cell]:
    return [cell for cell in sheet._cells.values() if cell.value is not None or cell.comment]


class Carrier:
    def __init__(
        self, saved: Saved, old_sheets: Collection[str], new_sheets: Collection[str], renamed: Mapping[str, str] = {}
    ) -> None:
        """`renamed` has our names that changed."""
        self.saved, self.renamed, workbook = saved, renamed, saved.workbook
        self.ours = {sheet.title: sheet for sheet in workbook.worksheets if sheet.title in old_sheets}
        self.theirs = [sheet for sheet in workbook.worksheets if sheet.title not in old_sheets]
        taken = {name.lower() for name in new_sheets}
        self.titles = {sheet.title: f"My {sheet.title}" for sheet in self.theirs if sheet.title.lower() in taken}
        self.names = dict(workbook.defined_names)

    def base(self) -> Workbook:
        """A workbook with the user's sheets alone. It shares their styles, which therefore hold in our sheets too."""
        base: Any = copy(self.saved.workbook)
        base._sheets = [sheet for sheet in base._sheets if sheet.title not in self.ours]
        base.defined_names = type(base.defined_names)()
        for sheet in base._sheets:
            sheet._parent = base
        for old, new in self.titles.items():
            base[old].title = new
            self.saved.remarks.append(f"Your sheet {old} is now {new}, because the new format has one of that name.")
        return base  # type: ignore[no-any-return]

    def into(self, book: Book) -> Book:
        saved = self.saved
        references = References(saved, book, self.ours, self.titles, self.renamed)
        for name, definition in self.names.items():
            if references.is_users(name) and name not in (KIND, FORMAT, WRITTEN_BY):
                definition.name = references.name_for(name)
                definition.attr_text = references.translated(definition.attr_text, "", f"The name {name}")
                book.workbook.defined_names[definition.name] = definition
        for key, cell in saved.entries.items():
            if (formula := formula_of(cell)) and key in book.entries:
                book.enter_formula(key, references.translated(formula, cell.parent.title, address(cell)))
        self._carry_strays(book, references)
        for sheet in self.theirs:
            for cell in (cell for cell in _filled(sheet) if formula_of(cell)):
                text = "=" + references.translated(formula_of(cell), "", address(cell))
                if isinstance(cell.value, ArrayFormula):
                    cell.value.text = text
                else:
                    cell.value = text
        saved.losses += self._dropped()
        self._write_notes(book)
        return book

    def _strays(self, book: Book, title: str) -> Iterator[Cell]:
        """Cells on one of our sheets that we did not write. Only this version's layout is known cell by cell."""
        saved = self.saved
        grid = book[title].grid if saved.is_current else None
        written = set(re.findall(r">([^<>]+)</[tv]>", grid.text())) if grid and title != "Workings" else set()
        fonts: dict[int, Any] = {}
        own_row = 0
        for cell in _filled(self.ours[title]):
            if cell.value is None or address(cell) in saved.claimed:
                continue
            if (style := cell.style_id) not in fonts:
                fonts[style] = cell.alignment.horizontal not in (None, "general") and _font(cell.font)
            is_constant = cell.data_type != "f"
            if fonts[style] not in _OUR_FONTS or cell.row == own_row or (is_constant and fonts[style] == _INPUT_FONT):
                yield cell
            elif not (grid and is_constant) or (isinstance(cell.value, str) and escaped(cell.value) in written):
                continue
            elif isinstance(cell.value, str) and cell.column == 1 and title in _LINE_SHEETS:
                # An inserted row takes its neighbour's look.
                own_row = cell.row
                yield cell
            elif "<f" in grid.at(cell.row, cell.column) and title not in ("Actuals", "Projects"):
                saved.losses.append(f"{address(cell)} was typed over with {cell.value}. It has its formula back.")
            elif isinstance(cell.value, str) and title != "Checks":
                yield cell

    def _carry_strays(self, book: Book, references: References) -> None:
        saved = self.saved
        for title, sheet in self.ours.items():
            for cell in list(self._strays(book, title)):
                formula = formula_of(cell) and references.translated(formula_of(cell), title, address(cell))
                place, grid = references.new_place(cell), book[title].grid
                row = coordinate_to_tuple(place[1])[0] if place else 0
                if not place or grid.at(row, cell.column):
                    saved.notes.append((address(cell), Term(formula, "") if formula else cell.value))
                    if cell.hyperlink:
                        saved.notes.append(
                            (f"The link in {address(cell)}", cell.hyperlink.target or cell.hyperlink.location)
                        )
                    continue
                if cell.hyperlink:
                    book.workbook[title][place[1]].hyperlink = copy(cell.hyperlink)
                if formula:
                    grid.formula(row, cell.column, cell.style_id, formula, "")
                else:
                    grid.constant(row, cell.column, cell.style_id, cell.value)
            for name, definition in sheet.defined_names.items():
                definition.attr_text = references.translated(definition.attr_text, title, f"The name {name}")
                book.workbook[title].defined_names[name] = definition
            for cell in (cell for cell in _filled(sheet) if cell.comment):
                assert cell.comment
                if place := references.new_place(cell):
                    book.workbook[place[0]][place[1]].comment = copy(cell.comment)
                else:
                    saved.notes.append((f"A comment on {address(cell)}", cell.comment.text))

    def _dropped(self) -> Iterator[str]:
        package = self.saved.package
        parts = package.namelist()
        yield from (
            f"The workbook's {what}." for sign, what in _LOST_PARTS.items() if any(sign in part for part in parts)
        )
        if any(re.search(rb"<xdr:(sp|cxnSp)[ >]", package.read(part)) for part in parts if "drawings/drawing" in part):
            yield "The workbook's shapes and text boxes."
        for title, sheet in self.ours.items():
            if sheet._images:
                yield f"The pictures on {title}."
        old_titles = {new: old for old, new in self.titles.items()}
        for sheet in self.theirs:
            if re.search(rb"<x14:\w", package.read(self.saved.parts[old_titles.get(sheet.title, sheet.title)])):
                yield f"Sparklines, or newer conditional formats or validations, on {sheet.title}."
            if sheet._charts:
                self.saved.remarks.append(f"The charts on {sheet.title} were redrawn: check their data and their look.")

    def _write_notes(self, book: Book) -> None:
        if not self.saved.notes:
            return
        workbook = book.workbook
        if NOTES not in workbook.sheetnames:
            sheet = workbook.create_sheet(NOTES)
            sheet.append(["Where it was", "What it held"])
            for cell, width in zip(sheet[1], (34, 90), strict=True):
                cell.font, sheet.column_dimensions[cell.column_letter].width = Font(bold=True), width
        sheet = workbook[NOTES]
        for where, held in dict.fromkeys(self.saved.notes):
            sheet.append([where, f"={held.text}" if isinstance(held, Term) else held])
            cell = sheet.cell(sheet.max_row, 2)
            cell.alignment = copy(ROLES["prose"]["alignment"])
            if isinstance(held, str):
                cell.data_type = "s"
        self.saved.remarks.append(f"What has no place in the new sheets is on the sheet {NOTES}.")
