"""Lists, ranges and Series as arrays of cells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import chain, count
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.model.laws import Law

# An array of numbers or of dates. It is a masked array if it has blanks.
_NO_TEXT = "fM"


def as_cells(value: Any) -> Any:
    """A single cell as it is; anything else as an array, of floats if it holds only numbers."""
    if isinstance(value, float | str | Law | Chip) or value is None:
        return value
    if isinstance(value, list | tuple):
        nested = bool(value) and isinstance(value[0], list | tuple)
        if nested and set(map(type, value)) <= {list, tuple} and len(set(map(len, value))) == 1:
            return _flat_cells(list(chain.from_iterable(value))).reshape(len(value), -1)
        return _flat_cells(value)
    if not hasattr(value, "__array__"):
        return value if isinstance(value, Hashable) else str(value)
    array = np.asarray(value)
    if array.dtype.kind in "fiu":
        return array.astype(float, copy=False)[()]
    cells = array.astype("datetime64[D]") if array.dtype.kind == "M" else array
    return _flat_cells(cells.ravel().tolist()).reshape(array.shape)[()]


def _flat_cells(cells: Sequence[Any]) -> NDArray[Any]:
    types = set(map(type, cells))
    if types <= {float, int, np.float64}:
        return np.array(cells, dtype=float)
    if types & {list, tuple, np.ndarray}:
        raise InputError("The rows of a range must all be of one length.")
    if bool in types:
        # As a dictionary key, True is 1.
        cells = [str(cell).upper() if type(cell) is bool else cell for cell in cells]
    return np.fromiter(cells, dtype=object, count=len(cells))


def _are_same(cells: list[Any]) -> bool:
    """Many columns hold one chip or one date throughout, which is quick to see."""
    return bool(cells) and cells[0] == cells[-1] and cells.count(cells[0]) == len(cells)


def distinct(cells: NDArray[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """Each different cell once, and where each cell stands in that list."""
    if _are_same(flat := cells.ravel().tolist()):
        return flat[:1], np.zeros(cells.shape, np.intp)
    seen: dict[Any, int] = defaultdict(count().__next__)
    places = np.fromiter(map(seen.__getitem__, flat), np.intp, cells.size)
    return list(seen), places.reshape(cells.shape)


def blanks(cells: Any) -> Any:
    if not isinstance(cells, np.ndarray):
        return np.bool_(is_blank(cells))
    if cells.dtype.kind in _NO_TEXT:
        return np.ma.getmaskarray(cells)
    flat = cells.tolist()
    if _are_same(flat):
        return np.full(len(flat), is_blank(flat[0]))
    # Most columns are text that starts with a letter or a digit, which is quick to see.
    with suppress(TypeError, IndexError):
        if "".join(map(itemgetter(0), flat)).isalnum():
            return np.zeros(len(flat), bool)
    blank = {cell for cell in set(flat) if type(cell) is not float and is_blank(cell)}
    return np.fromiter(map(blank.__contains__, flat), bool, len(flat))


def all_text(cells: NDArray[Any]) -> str:
    """The cells that are text, with NUL between them. One pass over it is far quicker than a look at each."""
    flat = [] if cells.dtype.kind in _NO_TEXT else cells.tolist()
    try:
        return "\0".join(flat)
    except TypeError:
        return "\0".join([cell for cell in flat if isinstance(cell, str)])
