"""Leave out the cells that only copy a formula across a sheet of workings. A large portfolio has a million.

A row is thinned in the file and in its record alike, so what was typed over any cell is still found.
"""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO
from xml.sax.saxutils import unescape

from chinchilla_xl.workbooks.layout.record import Record, stored_record
from chinchilla_xl.workbooks.package import as_workbook, check_size, open_zip, package_of
from chinchilla_xl.workbooks.saved.formulas import Area, address_of, filled

# LibreOffice spells out every copy, which comes to half of this at 300 requests.
MOST_STREAMED_MEGABYTES = 1024
_CHUNK, _LONGEST_ROW = 2**20, 2**24
_RECORDED_RUN = re.compile(r'<f t="shared" ref="(\w+:\w+)"')
_ROW = re.compile(rb'<c r="[A-Z]+(\d+)"')
_FORMULA = re.compile(r"<f\b([^>]*+)>([^<]*+)")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_QUOTES = {"&quot;": '"', "&apos;": "'"}


def _rows(stream: IO[bytes]) -> Iterator[bytes]:
    """All of a sheet's XML, in pieces that end where a row does, unless it is too long to be ours."""
    rest = b""
    while chunk := stream.read(_CHUNK):
        *rows, rest = (rest + chunk).split(b"</row>")
        yield from (row + b"</row>" for row in rows)
        if len(rest) > _LONGEST_ROW:
            yield rest
            rest = b""
    yield rest


def _are_copies(cells: str, run: Area) -> bool:
    """Whether each cell of the run has the first one's formula, and shares it with no cell outside."""
    formulas = _FORMULA.findall(cells)
    if len(formulas) != run.right - run.left + 1:
        return False
    first, shared, harmless = unescape(formulas[0][1], _QUOTES), set[str](), set[str]()
    for across, (attributes, text) in enumerate(formulas):
        if text and unescape(text, _QUOTES) != filled(first, 0, across):
            return False
        if not text and attributes in harmless:
            continue
        given = dict(_ATTRIBUTE.findall(attributes))
        if not text:
            if given.get("si") not in shared:
                return False
            harmless.add(attributes)
        elif given.get("t", "normal") != "normal":
            if given["t"] != "shared" or "ref" not in given or not run.holds(Area.of(given["ref"]).last):
                return False
            shared.add(given["si"])
    return True


def _thinned_row(row: bytes, run: Area) -> bytes | None:
    first, last = (row.find(f'<c r="{address_of(spot)}"'.encode()) for spot in (run.first, run.last))
    second, end = (row.find(b"</c>", start) + len(b"</c>") for start in (first, last))
    is_whole = 0 <= first < second <= last < end and _are_copies(row[first:end].decode(), run)
    return _shortened(row[:second].decode(), [run.text()]).encode() + row[end:] if is_whole else None


def _runs(recorded: str) -> dict[int, Area]:
    """By row. The first of each width stays whole, so that its columns are still known as ours."""
    runs = list(map(Area.of, _RECORDED_RUN.findall(recorded)))
    firsts = {(run.left, run.right): run for run in reversed(runs)}
    return {run.top: run for run in runs if run is not firsts[run.left, run.right]}


def _shortened(xml: str, runs: Collection[str]) -> str:
    """The first cell of each of these runs no longer says that it is copied across."""

    def shortened(found: re.Match[str]) -> str:
        return found[0].replace(found[1], found[1].partition(":")[0]) if found[1] in runs else found[0]

    return _RECORDED_RUN.sub(shortened, xml)


def thinned(path: Path, sheets: Collection[str]) -> tuple[zipfile.ZipFile, Record | None]:
    """The file and its record, without the copies on those sheets. What is left must keep to the usual limit."""
    file = open_zip(path)
    sizes = {part.filename: part.file_size for part in file.infolist()}
    others = [part for part in sizes if "/worksheets/" not in part]
    check_size(path, sum(sizes[part] for part in others))
    with as_workbook(path):
        outline = package_of(file, others)
        record, titles = stored_record(outline), outline.sheets()
        names = {titles[name]: name for name in sheets if record and name in record.sheets and name in titles}
        size = sum(each.file_size for each in file.infolist() if each.filename not in names)
        check_size(path, size)
        if not (record and names):
            return file, record
        check_size(path, sum(sizes.values()), most=MOST_STREAMED_MEGABYTES)
        copy, recorded = io.BytesIO(), dict(record.sheets)
        with zipfile.ZipFile(copy, "w") as target:
            for part in sizes:
                if not (name := names.get(part)):
                    target.writestr(part, file.read(part))
                    continue
                runs, done = _runs(recorded[name]), set[str]()
                with file.open(part) as source, target.open(part, "w") as output:
                    for row in _rows(source):
                        run = runs.get(int(found[1])) if (found := _ROW.search(row)) else None
                        if run and (shorter := _thinned_row(row, run)):
                            done.add(run.text())
                            row = shorter
                        size += output.write(row)
                        check_size(path, size, " or more unpacked")
                recorded[name] = _shortened(recorded[name], done)
        return zipfile.ZipFile(copy), record._replace(sheets=recorded)
