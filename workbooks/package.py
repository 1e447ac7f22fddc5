"""Open a user's file, within limits."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from chinchilla_xl.core.errors import InputError

MOST_MEGABYTES = 256


def _check_size(path: Path, size: int, state: str = "") -> None:
    if size > MOST_MEGABYTES * 2**20:
        raise InputError(f"{path} is {size / 2**20:,.0f} MB{state}, and the limit is {MOST_MEGABYTES} MB: split it.")


def read_file(path: Path) -> bytes:
    try:
        _check_size(path, path.stat().st_size)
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


def open_package(path: Path) -> zipfile.ZipFile:
    data = read_file(path)
    with as_workbook(path):
        package = zipfile.ZipFile(io.BytesIO(data))
    _check_size(path, sum(part.file_size for part in package.infolist()), " unpacked")
    return package


def load_read_only(stream: Any, values: bool) -> Any:
    """A workbook's stored values, or else its formulas."""
    workbook: Any = load_workbook(stream, read_only=True, data_only=values, keep_links=False)
    for sheet in workbook.worksheets:
        # Some writers record the wrong extent, which would cut rows off.
        sheet.reset_dimensions()
    return workbook
