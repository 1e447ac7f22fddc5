"""Chosen columns of an export, a piece at a time, because it can be gigabytes."""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.parsing import TYPED, is_blank
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.workbooks.bills.clouds import Cloud, letters
from chinchilla_xl.workbooks.bills.columns import MONEY
from chinchilla_xl.workbooks.tables.assembly import decimal_evidence
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.table import Grid

_ROWS = 250_000
_HEAD = 1000
_NULLS = ["", "NULL", "null"]
_CSV: dict[str, Any] = {"index_col": False, "na_values": _NULLS, "keep_default_na": False, "encoding_errors": "replace"}


class Export(NamedTuple):
    path: Path
    titles: list[str]
    # Its cells, if it was saved in a form that only the reader of any table takes.
    grid: Grid | None = None


@contextmanager
def _as_export(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {(error.strerror or str(error)).lower()}.") from None
    except (ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole export with plain numbers for its costs ({error}).") from None


def _parquet(path: Path) -> Any:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(f"{path} is Parquet, which needs the extra: pip install 'chinchilla-xl[parquet]'.") from None
    return ParquetFile(path)


def first_row(path: Path) -> list[str]:
    """The headers of a Parquet or comma-separated file, as a provider writes them. Nothing for any other."""
    with _as_export(path):
        if path.suffix.lower() == ".parquet":
            return list(_parquet(path).schema_arrow.empty_table().flatten().column_names)
        if path.suffix.lower() in (".csv", ".gz") and path.stat().st_size:
            return list(pd.read_csv(path, nrows=0, encoding_errors="replace", quoting=3).columns.str.strip('"'))
    return []


def has_plain_numbers(path: Path, titles: list[str], cloud: Cloud) -> bool:
    """A spreadsheet may have saved its costs as $1,250.00."""
    if path.suffix.lower() == ".parquet":
        return True
    costs = [title for title in titles if letters(title) in (*cloud.roles["cost"], *cloud.figures)]
    with _as_export(path):
        head = pd.read_csv(path, usecols=costs, nrows=_HEAD, **_CSV)
    return head.empty or all(kind.kind in "if" for kind in head.dtypes)


def _of_parquet(path: Path, texts: Collection[str], figures: Collection[str]) -> Iterator[pd.DataFrame]:
    file, first = _parquet(path), 1
    import pyarrow as pa

    def as_texts(column: Any) -> Any:
        if pa.types.is_nested(column.type):
            return pd.Categorical([json.dumps(cell, default=str) if cell else None for cell in column.to_pylist()])
        codes, cells = pd.factorize(column.to_pandas())
        found = pd.Categorical.from_codes(codes, pd.Index([str(cell) for cell in cells], dtype=object))
        return found.set_categories([text for text in found.categories if text])

    for batch in file.iter_batches(_ROWS // 4, columns=[*texts, *figures]):
        table = pa.Table.from_batches([batch]).flatten()
        columns = {title: as_texts(table[title]) for title in texts}
        columns |= {title: table[title].cast(pa.float64()).to_numpy() for title in figures}
        yield pd.DataFrame(columns, pd.RangeIndex(first, first := first + len(table)))


def _of_grid(grid: Grid, texts: Collection[str], figures: Collection[str], decimal: str | None) -> pd.DataFrame:
    cells = {title: column.astype(object) for title, column in zip(grid.headers, grid.columns, strict=False)}
    notation = TYPED._replace(decimal=decimal or decimal_evidence(cells[title] for title in figures) or grid.decimal)
    columns: dict[str, Any] = {
        title: pd.Categorical([None if is_blank(cell) or cell in _NULLS else as_text(cell) for cell in cells[title]])
        for title in texts
    }
    for title in figures:
        column, faults = np.array([None if cell in _NULLS else cell for cell in cells[title]], object), Faults()
        columns[title] = read_amounts(column, MONEY, faults, notation).values
        if faults.causes is not None and grid.rows is not None:
            first = int(np.argmax(faults.failed))
            raise InputError(
                f"Row {grid.rows[first]}, column {title}{str(faults.causes[first]).removeprefix(MONEY.name)}"
            )
    return pd.DataFrame(columns, grid.rows)


def pieces(
    export: Export,
    roles: Collection[str],
    labels: Collection[str],
    ids: Collection[str],
    figures: Collection[str],
    decimal: str | None,
) -> Iterator[pd.DataFrame]:
    """The columns of `roles`, `labels` and `ids` are text, where a blank is missing. The index is each row's number."""
    texts = {*roles, *labels, *ids} - {*figures}
    with _as_export(export.path):
        if export.grid:
            yield _of_grid(export.grid, texts, figures, decimal)
        elif export.path.suffix.lower() == ".parquet":
            yield from _of_parquet(export.path, texts, figures)
        else:
            # Categories are quicker, but would turn the account 0410 into a number.
            kinds: dict[Any, Any] = dict.fromkeys(roles, "category") | dict.fromkeys((*labels, *ids), object)
            kinds |= dict.fromkeys(figures, float)
            categories = dict.fromkeys({*roles, *labels} - {*figures}, "category")
            with pd.read_csv(export.path, usecols=list(kinds), dtype=kinds, chunksize=_ROWS, **_CSV) as chunks:
                yield from (chunk.astype(categories).set_axis(chunk.index + 2) for chunk in chunks)
