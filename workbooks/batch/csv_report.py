"""The report as CSV, at full precision."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.workbooks.batch.rows import formatted, numbers_text

# Excel would run these as formulas. A lone dash or a negative number is harmless.
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?![\d.,% ]*$)|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def _field(value: Any) -> bytes:
    if not isinstance(value, str):
        return (value.date().isoformat() if isinstance(value, datetime) else repr(value)).encode()
    text = f"'{value}" if _FORMULA.match(value) else value
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()


def _stretches(columns: Mapping[str, Any]) -> Iterator[list[bytes]]:
    """For each row, its text for one column, or for a stretch of columns of numbers."""
    for is_numeric, named in groupby(columns.values(), lambda column: column.dtype.kind == "f"):
        if is_numeric:
            yield numbers_text(np.column_stack(list(named))).translate(None, b"nul")[2:-2].split(b"],[")
        else:
            yield from (formatted(column, _field) for column in named)


def write(pieces: Iterable[Mapping[str, Any]], path: Path) -> None:
    with whole_file(path) as stream:
        for number, columns in enumerate(pieces):
            if not number:
                # The byte-order mark is how Excel knows UTF-8.
                stream.write(codecs.BOM_UTF8 + b",".join(map(_field, columns)) + b"\r\n")
            stream.write(b"\r\n".join(map(b",".join, zip(*_stretches(columns), strict=True))))
            stream.write(b"\r\n")
