"""The report as CSV, at full precision."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.workbooks.batch.digest import Source
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.batch.rows import Columns, formatted, numbers_text

# Excel would run these as formulas. A lone dash or a negative number is harmless.
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.,% ]*$)|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def _field(value: Any) -> bytes:
    if not isinstance(value, str):
        return (value.date().isoformat() if isinstance(value, datetime) else repr(value)).encode()
    text = f"'{value}" if _FORMULA.match(value) else value
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


def _fields(column: Any) -> list[bytes]:
    return numbers_text(column)[1:-1].split(b",") if column.dtype.kind == "i" else formatted(column, _field)


def _stretches(columns: Columns) -> Iterator[list[bytes]]:
    """For each row, its text for one column, or for a stretch of columns of numbers."""
    for is_numeric, named in groupby(columns.values(), lambda column: column.dtype.kind == "f"):
        if is_numeric:
            # As JSON they are [[1.0,null],[2.0,3.0]]. No number has the letters of null, so those are deleted.
            rows = numbers_text(np.column_stack(list(named))).translate(None, delete=b"null")
            yield rows.removeprefix(b"[[").removesuffix(b"]]").split(b"],[")
        else:
            yield from map(_fields, named)


def write(_: Source, pieces: Iterable[Report], path: Path) -> None:
    with whole_file(path) as stream:
        for number, columns in enumerate(map(attrgetter("columns"), pieces)):
            if not number:
                # The byte-order mark is how Excel knows UTF-8.
                stream.write(codecs.BOM_UTF8 + b",".join(map(_field, columns)) + b"\r\n")
            stream.write(b"\r\n".join(map(b",".join, zip(*_stretches(columns), strict=True))))
            stream.write(b"\r\n")
