"""Put our new sheets into the user's own file, in place of the old ones. Whatever else it holds stays."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.record import store_record
from chinchilla_xl.workbooks.parts import (
    MAIN,
    NO_ROWS,
    RELATION_ID,
    ROWS_END,
    ROWS_START,
    WORKBOOK,
    WORKBOOK_ORDER,
    Element,
    Package,
    added,
    child,
    parsed,
    remove,
    without_rows,
)
from chinchilla_xl.workbooks.saved import attachments, settings
from chinchilla_xl.workbooks.saved.added_sheets import NOTES_WIDTHS, blank_sheet, old_shapes, write_notes
from chinchilla_xl.workbooks.saved.cells import FORMULA, Cell, read_cells
from chinchilla_xl.workbooks.saved.figures import Figures, Place
from chinchilla_xl.workbooks.saved.formulas import (
    BROKEN,
    Area,
    Spot,
    address_of,
    free_title,
    prefix,
    references_in,
    sole_reference,
)
from chinchilla_xl.workbooks.saved.migration import NewBook
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.places import NOTES, Places
from chinchilla_xl.workbooks.saved.references import References
from chinchilla_xl.workbooks.saved.sheets import (
    SheetCarrier,
    blocks_of,
    drop_stored_value,
    follow_rules,
    formulas_in,
)
from chinchilla_xl.workbooks.saved.styles import merge_styles
from chinchilla_xl.workbooks.saved.survey import Page, as_written

_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_STYLE_NUMBER = re.compile(rb'(<c r="\w++" s=")(\d++)')


class Rebuilt(NamedTuple):
    package: Package
    # By its part, the rows of each sheet that takes nothing of the user's. They are too many to hold.
    rows: Mapping[str, Iterable[bytes]]

    def _whole(self, part: str) -> Iterator[bytes]:
        head, _, foot = self.package[part].partition(NO_ROWS)
        yield head + ROWS_START
        yield from self.rows[part]
        yield ROWS_END + foot

    def save(self, path: Path) -> None:
        """Call it once, because it uses up the rows."""
        if fault := next(self.package.faults(), None):
            raise InputError(f"{path} was not written, because it would be damaged: {fault}.")
        with whole_file(path) as stream:
            self.package.write(stream, {part: self._whole(part) for part in self.rows})


def carried(saved: Saved, book: Book) -> Rebuilt:
    """The saved file with the book's sheets in it. It uses up both."""
    assert not book.spills, "the user's file keeps its own metadata for spills"
    return _Carrier(saved, book).carry()


def _named_cell(text: str, sheets: Mapping[str, str]) -> Place | None:
    """`sheets` has our name for each title."""
    found = sole_reference(text)
    if not (found and found.area and ":" not in found.area and found.sheet in sheets):
        return None
    return Place(sheets[found.sheet], *Area.of(found.area).first)


def _defined_names(package: Package, titles: Sequence[str]) -> list[tuple[Element, str]]:
    """Each with the title of the sheet that it belongs to, if it belongs to one."""
    names = package.xml(WORKBOOK).iter(f"{MAIN}definedName")
    return [(name, titles[int(name.get("localSheetId"))] if name.get("localSheetId") else "") for name in names]


class _Carrier:
    def __init__(self, saved: Saved, book: Book) -> None:
        self.saved, self.book, self.package = saved, book, saved.package
        self._note_looks = book.style("header label", Unit.NONE), book.style("prose", Unit.NONE)
        # The XML of each new sheet, a piece at a time, until its cells are wanted.
        self._streams: dict[str, Iterable[bytes]] = {}
        self.source = book.package(self._streams)
        self.record = book.record(self.source)
        self.new = {name: self._new_page(name, part) for name, part in self.source.sheets().items()}
        # The new sheets that take nothing of the user's, and so are written without being parsed.
        self._untouched: list[str] = []
        self.old_names = {page.title: name for name, page in saved.pages.items()}
        self.theirs = {title: part for title, part in saved.parts.items() if title not in self.old_names}
        self.titles = self._titles()
        self.our_names = [name for name in saved.names if name in saved.survey.record.names]
        self.places = self._places()
        new_book = NewBook(self.places.figures.new, self.record.names)
        self.references = References(saved, self.places, new_book, self.titles, self.our_names)

    def _in_full(self, part: str) -> Element:
        if part in self._streams:
            self.source[part] = b"".join(self._streams.pop(part))
        return self.source.xml(part)

    def _new_page(self, name: str, part: str) -> Page:
        cells = cache(lambda: read_cells(self._in_full(part)))
        return Page(name, name, part, cells, lambda: as_written(cells(), self.record))

    def _titles(self) -> dict[str, str]:
        """A sheet keeps the title that it has. A new one gives way to one of the user's."""
        titles = {name: page.title for name, page in self.saved.pages.items()} | {NOTES: NOTES}
        for name in [name for name in self.new if name not in titles]:
            titles[name] = free_title(name, self.saved.parts)
            if titles[name] != name:
                self.saved.remarks.append(f"Our sheet {name} is called {titles[name]}, because you have a {name}.")
            elif name in self.saved.survey.record.sheets:
                self.saved.remarks.append(f"The sheet {name} had been deleted, and is back.")
        return titles

    def _places(self) -> Places:
        saved, entries, named = self.saved, {}, {}
        for key, cell in saved.entries.items():
            if (entry := self.book.entries.get(key)) and cell.parent.title in self.old_names:
                entries[Place(self.old_names[cell.parent.title], cell.row, cell.column)] = Place(*entry[:3])
            elif entry:
                at = f"{cell.parent.title}!{cell.coordinate}"
                saved.losses.append(f"The input {key} had been moved to {at}. It is back on {entry.sheet}.")
        for name in self.our_names:
            old = _named_cell(saved.names[name], self.old_names)
            new = _named_cell(
                self.record.names.get(saved.form.renamed.get(name, name), ""), {at: at for at in self.new}
            )
            if old and new:
                named[old] = new
        notes = saved.survey.cells_of(NOTES) if NOTES in self.theirs else {}
        places = Places(Figures(saved.pages, self.new, entries, named), max((row for row, _ in notes), default=1) + 1)
        for page in (page for page in saved.pages.values() if not page.is_bare):
            theirs = saved.strays(page)
            cells = {spot: page.cells[spot] for spot in theirs}
            blocks = [
                *blocks_of(self.package.xml(page.part), cells),
                *attachments.attached_blocks(self.package, page.part),
            ]
            blocks = [block for block in blocks if not any(map(block.holds, page.ours))]
            unwanted = {spot for title, spot in saved.set_aside if title == page.title}
            places.settle(page, theirs, blocks, unwanted)
        return places

    def carry(self) -> Rebuilt:
        saved, package, references = self.saved, self.package, self.references
        settings.use_dates_from_1900(saved)
        sheets = self._restyled_sheets()
        sheets |= {name: parsed(blank_sheet()) for name in saved.pages if name not in sheets}
        sheets[NOTES] = package.xml(self.theirs[NOTES]) if NOTES in self.theirs else parsed(blank_sheet(NOTES_WIDTHS))
        used = (page for page in saved.pages.values() if not page.is_bare)
        carriers = [SheetCarrier(page, package.xml(page.part), sheets, references) for page in used]
        for carrier in carriers:
            attachments.move_tables(carrier)
        formulas = [cell for title in self.theirs for cell in self._follow_their_sheet(title)]
        for carrier in carriers:
            attachments.drop_our_charts(carrier)
            attachments.carry_comments(carrier)
            attachments.follow_in_parts(references, carrier.page.part, carrier.page.title, carrier.page.name)
            carrier.carry_cells()
            carrier.carry_settings(saved.survey.outline(carrier.page.name))
            formulas += carrier.formulas
        self._follow_pivot_sources()
        names = self._their_names()
        if references.is_stale:
            # An old value under a live formula would pass for the new one, wherever nothing calculates.
            for cell in formulas:
                drop_stored_value(cell)
        write_notes(sheets[NOTES], references, *(int(self._styles[look]) for look in self._note_looks))
        shapes = old_shapes(references)
        self.titles |= {title: title for title in shapes}
        self._install(sheets | shapes)
        self._write_names(names)
        settings.ready_for_calculation(saved)
        store_record(package, self.record)
        parts = package.sheets()
        return Rebuilt(package, {parts[self.titles[name]]: self._restyled_rows(name) for name in self._untouched})

    def _restyled_sheets(self) -> dict[str, Element]:
        """Our new sheets, with the styles' numbers and the sheets' titles that the user's file has."""
        self._styles, conditional = merge_styles(self.source, self.package)
        renamed = [name for name in self.new if self.titles[name] != name]
        entered = (new for old, new in self.places.figures.entries.items() if self._holds_formula(old))
        edited = {new.sheet for new in (*entered, *self.places.theirs.values())}
        sheets = {}
        for name, page in self.new.items():
            if renamed or name in edited:
                # Its cells' roles are known by their styles' numbers, which are about to change.
                _ = page.ours
                sheets[name] = self._in_full(page.part)
            else:
                self._untouched.append(name)
                sheets[name] = parsed(without_rows(self.source[page.part])[0])
        for sheet in sheets.values():
            for tag, attribute, numbers in (("c", "s", self._styles), ("cfRule", "dxfId", conditional)):
                for each in sheet.iterfind(f".//{MAIN}{tag}[@{attribute}]"):
                    each.set(attribute, numbers[int(each.get(attribute))])
            for drawing in sheet.findall(f"{MAIN}drawing"):
                remove(drawing)
        if renamed:
            charts = [self.source.xml(part) for part in self.source.reached() if "/charts/" in part]
            for formula in (each for root in (*sheets.values(), *charts) for each in formulas_in(root)):
                if any(name in formula.text for name in renamed):
                    formula.text = self.references.retitled(formula.text)
        return sheets

    def _holds_formula(self, old: Place) -> bool:
        cell = self.saved.pages[old.sheet].cells.get(old.spot)
        return cell is not None and cell.original is not None

    def _restyled_rows(self, name: str) -> Iterator[bytes]:
        part, numbers = self.new[name].part, {b"%d" % old: new.encode() for old, new in enumerate(self._styles)}
        for xml in self._streams.get(part) or [self.source[part]]:
            pieces = _STYLE_NUMBER.split(xml.rpartition(ROWS_START)[2].partition(ROWS_END)[0])
            pieces[2::3] = map(numbers.__getitem__, pieces[2::3])
            yield b"".join(pieces)

    def _follow_their_sheet(self, title: str) -> list[Element]:
        """Returns the cells whose values may rest on ours."""
        references, sheet = self.references, self.package.xml(self.theirs[title])
        attachments.follow_in_parts(references, self.theirs[title], title)
        cells = self.saved.survey.cells_of(title)
        formulas = {spot: cell for spot, cell in cells.items() if cell.formula}
        texts = {
            spot: references.followed(cell.formula or "", f"{title}!{address_of(spot)}", in_cell=True)
            for spot, cell in formulas.items()
        }
        # Cells that shared a formula may no longer be copies of each other.
        elements = {spot: cell.element.find(FORMULA) for spot, cell in formulas.items()}
        changed = {spot for spot, cell in formulas.items() if texts[spot] != cell.formula}
        parted = {elements[spot].get("si") for spot in changed} - {None}
        for spot, element in elements.items():
            if is_parted := element.get("si") in parted:
                element.attrib.clear()
            if is_parted or spot in changed:
                element.text = texts[spot]
        for setting in (each for each in sheet if each.tag != f"{MAIN}sheetData"):
            follow_rules(references, setting, title)
        known = {name.lower() for name in self.saved.names} | self._table_names(title)
        used = (each for cell in formulas.values() for each in references_in(cell.formula or ""))
        return list(_calculated(cells)) if any(each.sheet or each.name.lower() in known for each in used) else []

    def _table_names(self, besides: str) -> set[str]:
        others = (part for title, part in self.saved.parts.items() if title != besides)
        tables = (table for part in others for table in self.package.related(part, "table"))
        return {self.package.xml(table).get("displayName").lower() for table in tables}

    def _follow_pivot_sources(self) -> None:
        for pivot in map(self.package.xml, self.package.related(WORKBOOK, "pivotCacheDefinition")):
            for source in pivot.iterfind(f".//{MAIN}worksheetSource[@ref][@sheet]"):
                if source.get(RELATION_ID) or not (sheet := self.old_names.get(source.get("sheet"))):
                    continue
                if found := self.places.area(sheet, Area.of(source.get("ref"))):
                    source.attrib.update({"sheet": self.titles[found[0]], "ref": found[1].text()})
                else:
                    old = prefix(source.get("sheet")) + source.get("ref")
                    self.saved.losses.append(
                        f"A pivot table reads {old}, which is no longer one range: change its source."
                    )

    def _install(self, sheets: Mapping[str, Element]) -> None:
        """Each sheet's XML goes into its part. One that we no longer write stays only for what the user put on it."""
        package, saved = self.package, self.saved
        listed = package.xml(WORKBOOK).find(f"{MAIN}sheets")
        tabs = {tab.get("name"): tab for tab in listed}
        for name, sheet in sheets.items():
            title, part = self.titles[name], saved.parts.get(self.titles[name], "")
            if title in self.theirs:
                continue
            has_more = part and any(each.kind in ("drawing", "table", "pivotTable") for each in package.relations(part))
            if not (name in self.new or has_more or sheet.find(f".//{MAIN}c") is not None):
                if part:
                    package.drop(WORKBOOK, tabs.pop(title).get(RELATION_ID))
                continue
            if not part:
                relation = package.add(WORKBOOK, "worksheet", "xl/worksheets/sheet{}.xml", _SHEET_TYPE, blank_sheet())
                number = max(int(tab.get("sheetId")) for tab in listed) + 1
                part, tabs[title] = relation.part, added(listed, "sheet", name=title, sheetId=str(number))
                tabs[title].set(RELATION_ID, relation.id)
            if name in self.new:
                attachments.add_our_charts(self.source, self.new[name].part, package, part, sheet)
            elif name in saved.pages:
                saved.remarks.append(f"The sheet {title} is no longer one of ours, and holds only what you put on it.")
            package.replace_content(part, sheet)
        if saved.pages.keys() != self.new.keys():
            tabs = {self.titles[name]: tabs[self.titles[name]] for name in self.new} | tabs
        listed[:] = list(tabs.values())
        parts = package.sheets()
        settings.keep_active_sheet(package, self.theirs, [parts[self.titles[name]] for name in self.new])

    def _their_names(self) -> list[tuple[Element, str]]:
        found = []
        for element, title in _defined_names(self.package, list(self.saved.parts)):
            name = element.get("name")
            is_print_setting = name.startswith("_xlnm.Print") and title in self.old_names
            if not (is_print_setting or (not title and name in self.our_names)):
                element.text = self.references.followed(element.text or BROKEN, f"The name {name}")
                element.set("name", name if title else self.references.name_for(name))
                found.append((element, title))
        return found

    def _write_names(self, theirs: list[tuple[Element, str]]) -> None:
        ours = _defined_names(self.source, [self.titles[name] for name in self.new])
        for element, _ in ours:
            element.text = self.references.retitled(element.text)
        numbers = {title: str(number) for number, title in enumerate(self.package.sheets())}
        names = [(element, title) for element, title in (*ours, *theirs) if title in ("", *numbers)]
        for element, title in names:
            if title:
                element.set("localSheetId", numbers[title])
        child(self.package.xml(WORKBOOK), "definedNames", WORKBOOK_ORDER)[:] = [element for element, _ in names]


def _calculated(cells: Mapping[Spot, Cell]) -> Iterator[Element]:
    """The formulas, and the cells that they spill into."""
    for cell in (cell for cell in cells.values() if cell.formula is not None):
        formula = cell.element.find(FORMULA)
        spots = Area.of(formula.get("ref")).spots() if formula.get("t") in ("array", "dataTable") else ()
        yield cell.element
        yield from (cells[spot].element for spot in spots if spot in cells)
