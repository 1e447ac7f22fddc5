"""Rows of cells as a file gives them, within limits, and the reader of delimited text."""

from __future__ import annotations

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.parsing import UNKNOWN

MOST_ROWS = 1_000_000
MOST_COLUMNS = 200
# The header must be among this many rows.
HEAD = 100


Rows = Iterator[Sequence[Any]]


class Source(NamedTuple):
    name: str
    rows: Callable[[], Rows]
    hidden: bool = False
    separator: str = ""
    hidden_rows: Collection[int] = ()
    # For the header row of each Excel table, its last row.
    tables: Mapping[int, int] = {}
    # How many of its rows are not lines of the file.
    extra_rows: int = 0
    # As in a Grid. It is complete once the rows have been read.
    struck: Collection[tuple[int, int]] = ()

    @property
    def decimal(self) -> str:
        """The decimal mark to assume when the file's numbers give no evidence."""
        return "." if self.separator == "," or self.extra_rows else UNKNOWN


def check_length(path: Path, rows: int) -> None:
    if rows > MOST_ROWS + HEAD:
        raise InputError(f"{path} has more than {MOST_ROWS:,} rows, which is the limit: split it.")


def _text(path: Path) -> str:
    from bs4 import UnicodeDammit

    from chinchilla_xl.workbooks.package import MOST_MEGABYTES, check_size, read_file

    data = read_file(path)
    if path.suffix.lower() == ".gz":
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_MEGABYTES * 2**20 + 1)
        check_size(path, len(data), " or more unpacked")
    return (UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or "") if data else ""


def _flat(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """config.lr becomes 'config lr', and eval/loss 'eval loss'. Under config or summary, a key stands alone."""
    for key, value in record.items():
        if not isinstance(value, dict):
            yield re.sub("[./]", " ", key), json.dumps(value) if isinstance(value, list) else value
        else:
            prefix = "" if key in ("config", "summary", "metrics", "args") else f"{key} "
            yield from ((prefix + inner, held) for inner, held in _flat(value))


def json_lines(path: Path) -> list[Source]:
    records, text = [], _text(path).rstrip()
    check_length(path, text.count("\n"))
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records.append(dict(_flat(json.loads(line.strip() or "{}"))))
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"Line {number} of {path} is not a JSON object.") from None
    titles = list(dict.fromkeys(key for record in records for key in record))
    rows = [titles, *([record.get(title) for title in titles] for record in records)]
    return [Source("", partial(iter, rows), extra_rows=1)]


def delimited(path: Path) -> list[Source]:
    """One for each separator. The right one is that which yields known column names."""
    content = _text(path).encode()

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
