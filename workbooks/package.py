"""Open a user's file, within limits."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.workbooks.parts import Package

MOST_MEGABYTES = 256

_STRICT = re.compile(rb"purl\.oclc\.org/ooxml/(\w+)/")
# What to replace in the parts that have this in their names.
_MENDS = {
    # A format in a far cell would otherwise be read as every cell up to it.
    "/worksheets/": [
        (rb"<(?:\w+:)?c r=[^>]*(?:/>|></(?:\w+:)?c>)", b""),
        (rb"<(?:\w+:)?row r=[^>]*(?:/>|></(?:\w+:)?row>)", b""),
    ],
    "workbook.xml": [(rb'<((?:\w+:)?definedName) [^>]*name="_xlnm\.[^>]*>[^<]*#[^<]*</\1>', b"")],
    "styles.xml": [
        (rb'<(\w+:)?family val="(1[5-9]|[2-9]\d|\d{3,})" ?/>', b""),
        (rb"<((?:\w+:)?)fill ?/>", rb"<\1fill><\1patternFill/></\1fill>"),
    ],
}


def check_size(path: Path, size: int, state: str = " unpacked", most: int = 0) -> None:
    """`most` is in megabytes, if it is not the usual limit."""
    if size > (most := most or MOST_MEGABYTES) * 2**20:
        raise InputError(f"{path} is {size / 2**20:,.0f} MB{state}, and the limit is {most} MB: split it.")


def read_file(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size, "")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {(error.strerror or '').lower()}.") from None


@contextmanager
def as_workbook(path: Path) -> Iterator[None]:
    """The libraries raise all manner of things on a damaged file, and warn of features that they skip."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception:
        raise InputError(f"{path} is damaged, has a password, or is not a {path.suffix} workbook.") from None


def open_zip(path: Path) -> zipfile.ZipFile:
    """The caller must check the size of whatever it unpacks."""
    data = read_file(path)
    with as_workbook(path):
        return zipfile.ZipFile(io.BytesIO(data))


def open_package(path: Path) -> zipfile.ZipFile:
    package = open_zip(path)
    check_size(path, sum(part.file_size for part in package.infolist()))
    return package


def _transitional(part: str, content: bytes) -> bytes:
    """A part of a Strict Open XML file, in the usual namespaces. Any other comes back as it is."""
    if not (part.endswith((".xml", ".rels")) and b"purl.oclc.org/ooxml" in content[:2000]):
        return content
    content = _STRICT.sub(rb"schemas.openxmlformats.org/\1/2006/", content)
    return content.replace(b"/extendedProperties", b"/extended-properties").replace(b' conformance="strict"', b"")


def package_of(file: zipfile.ZipFile, parts: Collection[str] | None = None) -> Package:
    wanted = file.namelist() if parts is None else parts
    return Package({part: _transitional(part, file.read(part)) for part in wanted})


def mended(package: zipfile.ZipFile) -> bytes:
    """A copy that openpyxl can load, though Excel allows what it refuses."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for part in package.namelist():
            content = _transitional(part, package.read(part))
            for pattern, replacement in (mend for place, mends in _MENDS.items() if place in part for mend in mends):
                content = re.sub(pattern, replacement, content)
            target.writestr(part, content)
    return copy.getvalue()


def load_read_only(content: bytes, values: bool) -> Any:
    """A workbook's stored values, or else its formulas."""
    workbook: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
    for sheet in workbook.worksheets:
        # Some writers record the wrong extent, which would cut rows off.
        sheet.reset_dimensions()
    return workbook
