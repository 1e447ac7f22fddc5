"""The sheets of an .xlsx, .xls or .ods file.

Each library here tells an error from a blank, and gives a cell's format: a faster one that does not would misread.
"""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from openpyxl.utils import coordinate_to_tuple, range_boundaries

from chinchilla_xl.core.inputs.reading import Unreadable
from chinchilla_xl.workbooks.openpyxl_private import fonts_of, part_of
from chinchilla_xl.workbooks.package import load_read_only, mended, open_package, package_of, read_file
from chinchilla_xl.workbooks.parts import Package
from chinchilla_xl.workbooks.tables.formats import Merged, Shown, as_shown, look, with_look
from chinchilla_xl.workbooks.tables.sources import HEAD, MOST_COLUMNS, MOST_ROWS, Rows, Source, check_length

_UNCALCULATED = Unreadable("is a formula with no stored value: open the file in Excel, and save it")
_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_FORMULA = re.compile(rb"<(\w+:)?f[ >]")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+):[A-Z]+([0-9]+)"')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?= )(?=[^>]* r=")[^>]* hidden="(?:1|true)"[^>]*>')

# For a row's number, the column of each merged block that starts there, and its height.
_Merges = dict[int, dict[int, int]]


def _with_merges(rows: Rows, merges: _Merges) -> Rows:
    """Only the top cell of a merged block holds its value, and the rest would pass for blanks."""
    running: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        running = {column: block for column, block in running.items() if block[0] > number}
        if running:
            row = [*row, *[None] * (max(running) + 1 - len(row))]
            for column, (_, value) in running.items():
                row[column] = Merged(value)
        for column, height in merges.get(number, {}).items():
            if column < len(row) and row[column] not in (None, ""):
                running[column] = number + height, row[column]
        yield row


def _adds_rows(cell: Any) -> bool:
    """Whether a formula is such as =SUM(B2:B5) or =B4+B7, in column B."""
    own = rf"\$?{cell.column_letter}\$?\d+"
    return bool(re.fullmatch(rf"=\+?((SUM\(|SUBTOTAL\(\d+,){own}([:,]{own})+\)|{own}(\+{own})+)", str(cell.value)))


def _xlsx_merges(xml: bytes) -> _Merges:
    merges: _Merges = {}
    for corner, last_row in _MERGE.findall(xml):
        row, column = coordinate_to_tuple(corner.decode())
        merges.setdefault(row - 1, {})[column - 1] = int(last_row) - row + 1
    return merges


def xlsx(path: Path) -> list[Source]:
    copy = mended(open_package(path))
    # A read-only sheet does not give its merged cells, its hidden rows or its tables, but it knows its part.
    package, values = package_of(zipfile.ZipFile(io.BytesIO(copy))), load_read_only(copy, values=True)
    has_formulas = any(_FORMULA.search(package[part_of(sheet)]) for sheet in values.worksheets)
    formulas = load_read_only(copy, values=False) if has_formulas else None
    struck: dict[str, set[tuple[int, int]]] = {sheet.title: set() for sheet in values.worksheets}
    strikes = any(font.strike for font in fonts_of(values))

    def cells_of(sheet: Any) -> Rows:
        written = formulas[sheet.title].iter_rows() if formulas else None
        for row in sheet.iter_rows():
            if strikes:
                found = (cell for cell in row if cell.value is not None and cell.font.strike)
                struck[sheet.title].update((cell.row, cell.column - 1) for cell in found)
            cells = [None if cell.value is None else as_shown(cell.value, cell.number_format) for cell in row]
            for place, cell in enumerate(next(written) if written else ()):
                # A formula that gives empty text is stored as a string.
                if cell.data_type == "f" and row[place].data_type == "n":
                    if (value := cells[place]) is None:
                        cells[place] = _UNCALCULATED
                    elif _adds_rows(cell):
                        cells[place] = replace(value if isinstance(value, Shown) else Shown(value), is_sum=True)
            yield cells

    def source(sheet: Any) -> Source:
        xml = package[part_of(sheet)]
        check_length(path, xml.count(b"</c></row>"))
        merges = _xlsx_merges(xml)
        return Source(
            sheet.title,
            lambda: _with_merges(cells_of(sheet), merges),
            sheet.sheet_state != "visible",
            hidden_rows=[int(re.findall(rb' r="(\d+)', row)[0]) for row in _HIDDEN_ROW.findall(xml)],
            tables=_excel_tables(package, part_of(sheet)),
            struck=struck[sheet.title],
        )

    return list(map(source, values.worksheets))


def _excel_tables(package: Package, part: str) -> dict[int, int]:
    extents = (range_boundaries(package.xml(table).get("ref")) for table in package.related(part, "table"))
    return {top: bottom for _, top, _, bottom in extents if top and bottom}


def xls(path: Path) -> list[Source]:
    import xlrd

    book = xlrd.open_workbook(file_contents=read_file(path), formatting_info=True, logfile=io.StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return as_shown(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, number_format)

    def struck(sheet: Any) -> set[tuple[int, int]]:
        return {
            (number, place)
            for number, row in enumerate(sheet.get_rows(), 1)
            for place, cell in enumerate(row)
            if cell.value != "" and book.font_list[book.xf_list[cell.xf_index].font_index].struck_out
        }

    def rows(sheet: Any) -> Rows:
        merges: _Merges = {}
        for top, below, column, _ in sheet.merged_cells:
            merges.setdefault(top, {})[column] = below - top
        return _with_merges(([value(cell) for cell in row] for row in sheet.get_rows()), merges)

    return [
        Source(
            sheet.name,
            partial(rows, sheet),
            bool(sheet.visibility),
            hidden_rows=[row + 1 for row, info in sheet.rowinfo_map.items() if info.hidden],
            struck=struck(sheet),
        )
        for sheet in book.sheets()
    ]


def _repeated(elements: Iterable[Element], attribute: str, read: Callable[[Element], Any], most: int) -> Iterator[Any]:
    """OpenDocument pads a sheet out with repeated blanks, which count only if something follows them."""
    blanks = 0
    for element in elements:
        content, times = read(element), min(int(element.get(_TABLE + attribute, 1)), most)
        if content is None or content == []:
            blanks += times
        else:
            yield from [[] if isinstance(content, list) else None] * min(blanks, most) + [content] * times
            blanks = 0


def _ods_cell(cell: Element) -> Any:
    for gap in cell.iter(_TEXT + "s"):
        gap.text = " "
    kind = cell.get(_OFFICE + "value-type")
    shown = "\n".join("".join(line.itertext()) for line in cell.findall(_TEXT + "p"))
    if kind in ("float", "currency", "percentage") and not shown.startswith(("#", "Err:")):
        number, digits = float(cell.attrib[_OFFICE + "value"]), re.sub("[^0-9]", "", shown)
        if re.fullmatch("0[0-9]+", shown):
            return shown
        if re.search("[0-9]E[+-]", shown):
            return number
        words = re.sub(r"[0-9.,%]" if kind == "percentage" else r"[0-9.,]", "", shown)
        return with_look(number, look(words, kind == "percentage", bool(digits) and int(digits) + 1 < abs(number) / 10))
    if kind == "date":
        return cell.get(_OFFICE + "date-value")
    uncalculated = cell.get(_TABLE + "formula") and kind is None and not len(cell)
    return _UNCALCULATED if uncalculated else shown or None


def _ods_grid(table: Element, read: Callable[[Element], Any]) -> Rows:
    def across(row: Element) -> list[Any]:
        return list(islice(_repeated(row, "number-columns-repeated", read, MOST_COLUMNS + 1), 2 * MOST_COLUMNS))

    return _repeated(table.iter(_TABLE + "table-row"), "number-rows-repeated", across, MOST_ROWS + HEAD + 1)


def _ods_rows(table: Element) -> Rows:
    heights = enumerate(_ods_grid(table, lambda cell: cell.get(_TABLE + "number-rows-spanned")))
    merges = {number: {at: int(height) for at, height in enumerate(row) if height} for number, row in heights if row}
    return _with_merges(_ods_grid(table, _ods_cell), merges)


def _ods_struck(table: Element, content: Element) -> set[tuple[int, int]]:
    styles = {
        style.get(_STYLE + "name")
        for style in content.iter(_STYLE + "style")
        if any(part.get(_STYLE + "text-line-through-style", "none") != "none" for part in style)
    }
    flags = _ods_grid(table, lambda cell: (len(cell) and cell.get(_TABLE + "style-name") in styles) or None)
    rows = enumerate(flags if styles else (), 1)
    return {(number, place) for number, row in rows for place, is_struck in enumerate(row) if is_struck}


def _ods_hidden(table: Element) -> list[int]:
    def is_hidden(row: Element) -> bool | None:
        return row.get(_TABLE + "visibility") in ("collapse", "filter") or None

    flags = _repeated(table.iter(_TABLE + "table-row"), "number-rows-repeated", is_hidden, MOST_ROWS)
    return [number for number, flag in enumerate(flags, 1) if flag]


def ods(path: Path) -> list[Source]:
    content = fromstring(open_package(path).read("content.xml"))
    return [
        Source(
            table.attrib[_TABLE + "name"],
            partial(_ods_rows, table),
            hidden_rows=_ods_hidden(table),
            struck=_ods_struck(table, content),
        )
        for table in content.iter(_TABLE + "table")
    ]
