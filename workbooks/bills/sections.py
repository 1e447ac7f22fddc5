"""A report that groups its rows under headings. The headings become a column, which is asked about as any other."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np

from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.workbooks.bills.columns import BILLS, months_across
from chinchilla_xl.workbooks.bills.moments import is_moment
from chinchilla_xl.workbooks.tables.choices import title_among
from chinchilla_xl.workbooks.tables.context import statements_in
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import read_heading
from chinchilla_xl.workbooks.tables.table import Grid

SECTION = "Section"


def _may_hold_headings(title: str, named: Collection[str]) -> bool:
    """Text among the figures is a fault."""
    heading = read_heading(title, BILLS)
    return not (heading and heading.name != "month") and not months_across([title]) and not title_among(named, title)


def _is_heading(text: str) -> bool:
    """A unit is read elsewhere."""
    states_unit = any(each.unit for each in statements_in(text, is_title=True))
    return bool(re.search(r"[^\W\d]", text)) and not is_moment(text) and not states_unit


def with_sections(grid: Grid, named: Collection[str]) -> Grid:
    """A heading stands alone in its row, above other rows. `named` are the headers that the user has named."""
    is_filled = np.array([~blanks(column) for column in grid.columns])
    counts = is_filled.sum(axis=0)
    if title_among(grid.headers, SECTION) or len(grid.columns) != len(grid.titles) or not (counts > 1).any():
        return grid
    columns, sections = [*grid.columns], np.full(len(counts), "", object)
    for row in np.flatnonzero(counts[: np.flatnonzero(counts > 1)[-1]] == 1):
        place = int(is_filled[:, row].argmax())
        text = as_text(columns[place][row]).strip()
        if _may_hold_headings(grid.headers[place], named) and _is_heading(text):
            columns[place] = columns[place].astype(object, copy=columns[place] is grid.columns[place])
            columns[place][row], sections[row:], counts[row] = "", text, 0
    if not sections.any():
        return grid
    return grid._replace(titles=[*grid.titles, SECTION], columns=[*columns, np.where(counts > 1, sections, "")])
