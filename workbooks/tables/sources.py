"""Each file format as named sheets of rows. A cell is text, a number, a date, or None."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from charset_normalizer import from_bytes

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.parsing import CURRENCY_MARKS, CURRENCY_PATTERN, UNKNOWN
from chinchilla_xl.core.reading import Formatted, Unreadable
from chinchilla_xl.workbooks.package import load_read_only, open_package, read_file

MOST_ROWS = 1_000_000
MOST_COLUMNS = 200
# The header must be among this many rows.
HEAD = 100

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

Rows = Iterator[Sequence[Any]]
_UNCALCULATED = Unreadable("is a formula with no stored value: open the file in Excel, and save it")
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)


class Source(NamedTuple):
    name: str
    rows: Callable[[], Rows]
    hidden: bool = False
    separator: str = ""

    @property
    def decimal(self) -> str:
        """The decimal mark to assume when the file's numbers give no evidence."""
        return "." if self.separator == "," else UNKNOWN


def check_length(path: Path, rows: int) -> None:
    if rows > MOST_ROWS + HEAD:
        raise InputError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit: split it.")


def delimited(path: Path) -> list[Source]:
    """One for each separator. The right one is that which yields known column names."""
    data = read_file(path)
    check_length(path, data.count(b"\n"))
    # The library's own ranking finds "€5M" odd enough to prefer "â‚¬5M", so the order here decides.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if decoded is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: save it as CSV UTF-8.")
    content = decoded.output()

    def rows(separator: str) -> Rows:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(
                f"{path} has a broken quote or an overlong cell by line {reader.line_num} ({error})."
            ) from None

    return [Source("", partial(rows, separator), separator=separator) for separator in ",;\t|"]


@lru_cache(maxsize=256)
def _format_shows(number_format: str) -> tuple[str, bool, int]:
    """A number format's currency, whether it is a percentage, and how many digits it pads to."""
    shown = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r"\1", number_format.split(";")[0].lower())
    currency = re.search(rf"(?<![a-z])({CURRENCY_PATTERN})(?![a-z])", re.sub(r'["\\]', "", shown))
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", shown)
    return (
        CURRENCY_MARKS[currency[0]] if currency else "",
        percent,
        len(shown) if re.fullmatch("00+", shown) else 0,
    )


def _as_shown(value: Any, number_format: str) -> Any:
    if isinstance(value, bool):
        return str(value).upper()
    if number_format == "General" or not isinstance(value, int | float):
        return value
    currency, percent, digits = _format_shows(number_format)
    if digits and value % 1 == 0:
        return f"{value:0{digits}.0f}"
    return Formatted(value, currency, percent) if currency or percent else value


def xlsx(path: Path) -> list[Source]:
    package, has_formulas = open_package(path), False
    for part in package.namelist():
        if part.startswith("xl/worksheets/"):
            xml = package.read(part)
            check_length(path, xml.count(b"</c></row>"))
            has_formulas |= bool(re.search(rb"<(\w+:)?f[ >]", xml))
    values = load_read_only(io.BytesIO(read_file(path)), values=True)
    formulas = load_read_only(io.BytesIO(read_file(path)), values=False) if has_formulas else None

    def rows(title: str) -> Rows:
        written = formulas[title].iter_rows() if formulas else None
        for row in values[title].iter_rows():
            cells = [None if cell.value is None else _as_shown(cell.value, cell.number_format) for cell in row]
            for place, cell in enumerate(next(written) if written else ()):
                # A formula that gives empty text is stored as a string.
                if cell.data_type == "f" and cells[place] is None and row[place].data_type == "n":
                    cells[place] = _UNCALCULATED
            yield cells

    return [
        Source(sheet.title, partial(rows, sheet.title), sheet.sheet_state != "visible") for sheet in values.worksheets
    ]


def xls(path: Path) -> list[Source]:
    import xlrd

    book = xlrd.open_workbook(file_contents=read_file(path), formatting_info=True, logfile=io.StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
        return _as_shown(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, number_format)

    def rows(sheet: Any) -> Rows:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    return [Source(sheet.name, partial(rows, sheet), bool(sheet.visibility)) for sheet in book.sheets()]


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
    kind, shown = (
        cell.get(_OFFICE + "value-type"),
        "\n".join("".join(line.itertext()) for line in cell.findall(_TEXT + "p")),
    )
    if kind in ("float", "currency", "percentage") and not shown.startswith(("#", "Err:")):
        number = float(cell.attrib[_OFFICE + "value"])
        if kind == "float":
            return shown if re.fullmatch("0[0-9]+", shown) else number
        sign = re.search(CURRENCY_PATTERN, shown.lower())
        return Formatted(number, CURRENCY_MARKS[sign[0]] if sign else "", kind == "percentage")
    if kind == "date":
        return cell.get(_OFFICE + "date-value")
    uncalculated = cell.get(_TABLE + "formula") and kind is None and not len(cell)
    return _UNCALCULATED if uncalculated else shown or None


def ods(path: Path) -> list[Source]:
    def row(element: Element) -> list[Any]:
        return list(
            islice(_repeated(element, "number-columns-repeated", _ods_cell, MOST_COLUMNS + 1), 2 * MOST_COLUMNS)
        )

    def rows(table: Element) -> Rows:
        return _repeated(table.iter(_TABLE + "table-row"), "number-rows-repeated", row, MOST_ROWS + HEAD + 1)

    document = fromstring(open_package(path).read("content.xml"))
    return [Source(table.attrib[_TABLE + "name"], partial(rows, table)) for table in document.iter(_TABLE + "table")]


READERS = {
    ".csv": delimited,
    ".tsv": delimited,
    ".txt": delimited,
    ".xlsx": xlsx,
    ".xlsm": xlsx,
    ".xls": xls,
    ".ods": ods,
}
