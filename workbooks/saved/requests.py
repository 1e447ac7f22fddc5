"""The table of requests in a saved portfolio."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.portfolios.whole import NAME, NOTE
from chinchilla_xl.workbooks.saved.inputs import with_catalogue
from chinchilla_xl.workbooks.saved.opened import formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.portfolio.projects import COLUMNS, TOTAL_ENDING, looks_like_total

TITLES = {spec.label: name for name, spec in COLUMNS.items()}


def read_requests(
    values: Values,
    catalogue: Catalogue,
    header: Sequence[Cell],
    rows: Iterable[Sequence[Cell]],
    titles: Mapping[str, str],
) -> list[dict[str, Any]]:
    saved, found = values.saved, []
    places = saved.columns(header, titles)
    if not {NAME, "budget"} <= places.keys():
        raise InputError("The header of the table on the Projects sheet has been deleted.")
    lines = ({name: row[place] for name, place in places.items()} for row in rows)
    filled = [
        cells
        for cells in lines
        if not all(is_blank(cell.value) for name, cell in cells.items() if name not in (NAME, NOTE))
    ]
    requests = [
        {name: value for name, cell in cells.items() if not is_blank(value := values.of(cell))} for cells in filled
    ]
    asks = [ask if isinstance(ask := request.get("budget"), int | float) else 0 for request in requests]
    for cells, request, ask in zip(filled, requests, asks, strict=True):
        name, formula = str(request.get(NAME, "")).strip().lower(), formula_of(cells["budget"]).upper()
        if looks_like_total(name, f" {name}"[-len(TOTAL_ENDING) :], formula, ask, sum(asks), sum(map(bool, asks))):
            saved.remarks.append(f"Row {cells[NAME].row} of Projects is a total, and is left out.")
            saved.set_aside |= {(cell.parent.title, (cell.row, cell.column)) for cell in cells.values()}
            continue
        found.append(with_catalogue(request, catalogue))
        for name, cell in cells.items():
            saved.claim(cell, f"project {name} {len(found)}")
    return found
