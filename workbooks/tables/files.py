"""Find the table in a file: its sheet, its separator and its header row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import compress, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.parsing import as_month, tidy
from chinchilla_xl.workbooks.tables.assembly import make_table
from chinchilla_xl.workbooks.tables.choices import Choices, among
from chinchilla_xl.workbooks.tables.formats import Merged, as_text
from chinchilla_xl.workbooks.tables.headers import NAME, Schema, read_heading
from chinchilla_xl.workbooks.tables.questions import Blank, Question, Unanswered, answer
from chinchilla_xl.workbooks.tables.sources import HEAD, MOST_COLUMNS, Rows, Source, check_length, delimited, json_lines
from chinchilla_xl.workbooks.tables.table import Grid, Table

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".xls", ".ods", ".jsonl", ".ndjson")
_CHUNK = 20_000
_FIGURE = re.compile(r"(?!20\d\d$)[-$€£]*\d[\d.,]*")


class _Header(NamedTuple):
    known: int
    row: int
    source: Source


def read_table(path: Path, schema: Schema, choices: Choices = Choices()) -> Table:  # noqa: B008
    return make_table(read_grid(path, schema, choices), schema, choices)


def read_grid(path: Path, schema: Schema, choices: Choices) -> Grid:
    # The libraries take a tenth of a second to load, which a cloud export does without.
    from chinchilla_xl.workbooks.package import as_workbook
    from chinchilla_xl.workbooks.tables.spreadsheets import ods, xls, xlsx

    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"The name of {path} must end in {listed(SUFFIXES, 'or')}.")
    readers = {".xlsx": xlsx, ".xlsm": xlsx, ".xls": xls, ".ods": ods, ".jsonl": json_lines, ".ndjson": json_lines}
    reader = readers.get(suffix, delimited)
    with as_workbook(path):
        _, row, source = _choose(path, reader(path), schema, choices)
        rows = source.rows()
        *above, titles = islice(rows, row + 1)
        columns, places = _columns(path, rows, len(titles), bool(source.separator))
    return Grid(
        list(titles),
        columns,
        places + row + 2 - source.extra_rows,
        above,
        source.decimal,
        bool(source.separator),
        source.hidden_rows,
        source.tables.get(row + 1),
        source.name,
        source.struck,
    )


def month_in_header(cell: Any) -> datetime | None:
    """Such as Feb 2027, or a date."""
    found = as_month(re.sub(r"^(\d{4}-\d\d)-\d\d$", r"\1", as_text(cell))) if re.search(r"\D", as_text(cell)) else None
    return found if isinstance(found, datetime) else None


def _inputs_named(row: Sequence[Any], schema: Schema, choices: Choices) -> set[str]:
    """One name beside a figure, other than a year, is data or a setting."""
    texts = [as_text(cell) for cell in row[:MOST_COLUMNS]]
    chosen = {name for name, title in choices.columns.items() if tidy(title) in map(tidy, texts)}
    headings = ((read_heading(text, schema), text) for text in texts)
    # A sentence that merely starts with an input's name is no header.
    names = {heading.name for heading, text in headings if heading and (heading.notation or len(text.split()) < 5)}
    is_data = len(names) < 2 and any(_FIGURE.fullmatch(text.strip()) for text in texts)
    if schema.has_months_across and not any(re.match(r"\W*\d", text) for text in texts if not month_in_header(text)):
        chosen |= set([text for text in texts if month_in_header(text)][:2])
    return chosen | (set() if is_data else names)


def _header(source: Source, schema: Schema, choices: Choices) -> _Header:
    """The row that names the most inputs."""
    best = _Header(0, 0, source)
    # The wrong separator may trip over a quote; the right one will again, when the rows are read.
    with suppress(InputError):
        for number, row in enumerate(islice(source.rows(), HEAD)):
            names = _inputs_named(row, schema, choices)
            # On a tie, a row that is merged with the one above is the foot of the same header.
            score = len(names) + any(isinstance(cell, Merged) for cell in row) / 2
            if score > max(best.known, 0.5) and names != {NAME} and not among(np.array(number + 1), choices.ignored):
                best = _Header(len(names), number, source)
    return best


def _choose(path: Path, sources: Sequence[Source], schema: Schema, choices: Choices) -> _Header:
    names, sheet = [source.name for source in sources if source.name], choices.sheet
    if sheet is not None:
        sources = [source for source in sources if source.name.lower() == sheet.lower()]
        if not sources:
            raise InputError(f"{path} has no sheet {quoted(sheet)}{f'; it has {listed(names)}' if names else ''}.")
    found = [
        header
        for source in sources
        if (sheet or not source.hidden) and (header := _header(source, schema, choices)).known
    ]
    if not found:
        sentence = (
            f"{path} has no header row with a column named {listed(schema.amounts, 'or')} in its first {HEAD} rows."
        )
        raise Unanswered(Question(sentence, [answer("names one", "column", schema.amounts[0], Blank("HEADER"))]))
    best = max(found, key=lambda header: header.known)
    # One known word on a sheet of notes does not make it a table.
    tables = [header.source.name for header in found if header.known >= min(best.known, 2)]
    if names and len(tables) > 1:
        answers = [answer("reads that one", "sheet", name) for name in tables]
        raise Unanswered(Question(f"{path} has tables on {listed(tables)}: choose one with --sheet.", answers))
    return best


def _columns(path: Path, rows: Rows, width: int, is_text: bool) -> tuple[list[Any], Any]:
    """The columns, and each row's place. Text is packed, which is what lets a million rows fit in memory."""
    kind: Any
    kind, blank = (np.dtypes.StringDType(), "") if is_text else (np.dtype(object), None)
    columns: list[list[Any]] = [[np.empty(0, kind)] for _ in range(width)]
    places, seen, filled, count = [np.empty(0, np.intp)], 0, 0, 0
    while chunk := list(islice(rows, _CHUNK)):
        is_filled = np.array([any(row) or 0 in row for row in chunk])
        check_length(path, filled := filled + is_filled.sum())
        # One empty row is enough to show a gap.
        is_kept = is_filled | np.append(True, is_filled[:-1])
        places.append(seen + np.flatnonzero(is_kept))
        seen, chunk = seen + len(chunk), list(compress(chunk, is_kept.tolist()))
        if max(map(len, chunk)) > MOST_COLUMNS and any(any(row[MOST_COLUMNS:]) for row in chunk):
            raise InputError(f"{path} has more than {MOST_COLUMNS} columns, which is the limit.")
        across = list(islice(zip_longest(*chunk, fillvalue=blank), MOST_COLUMNS))
        columns += [[np.full(count, blank, kind)] for _ in range(len(across) - len(columns))]
        for pieces, cells in zip_longest(columns, across, fillvalue=(blank,) * len(chunk)):
            pieces.append(np.array(cells, kind) if is_text else np.fromiter(cells, kind, len(cells)))  # type: ignore[union-attr]
        count += len(chunk)
    return [np.concatenate(columns.pop(0)) for _ in range(len(columns))], np.concatenate(places)
