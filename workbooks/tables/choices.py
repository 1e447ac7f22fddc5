"""A user's answers to the questions that a table can raise. With them, any table gets through unedited."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.inputs.parsing import tidy

HIDDEN = ("skip", "keep")


class Choices(NamedTuple):
    sheet: str | None = None
    decimal: str | None = None
    # For an input's name, the header of its column.
    columns: Mapping[str, str] = {}
    # Headers, and rows such as 7 or 7-9.
    ignored: Sequence[str] = ()
    # Rows that are data, whatever they look like.
    kept: Sequence[str] = ()
    # Only rows with one of the values given for each header.
    where: Sequence[tuple[str, str]] = ()
    # For an input's name, its unit, such as $k.
    units: Mapping[str, str] = {}
    hidden: str | None = None
    # The inputs that options set.
    stated: Collection[str] = ()
    # dmy or mdy.
    dates: str | None = None

    def ignores(self, title: str) -> bool:
        return title_among(self.ignored, title) is not None


def title_among(titles: Iterable[str], header: str) -> str | None:
    """Their own spelling of a header."""
    return next((title for title in titles if tidy(title) == tidy(header)), None)


def row_range(text: str) -> range | None:
    found = re.fullmatch(r"(?:rows? ?)?(\d{1,7})(?: ?- ?(\d{1,7}))?", tidy(text))
    return range(int(found[1]), int(found[2] or found[1]) + 1) if found else None


def among(rows: Any, texts: Iterable[str]) -> Any:
    """Which of these row numbers the texts name."""
    ranges = filter(None, map(row_range, texts))
    return np.any([np.zeros_like(rows, bool), *((rows >= each.start) & (rows < each.stop) for each in ranges)], axis=0)


def as_typed(word: str) -> str:
    """In the quotes that a terminal needs."""
    return word if re.fullmatch(r"[\w=.,:/-]+", word) else f"'{word}'" if "$" in word else f'"{word}"'


def option(name: str, *parts: object) -> str:
    return f"--{name} {as_typed('='.join(map(str, parts)))}"
