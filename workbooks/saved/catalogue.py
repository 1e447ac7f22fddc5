"""The chips and laws of a saved workbook, as its user left them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from itertools import islice, takewhile
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.costs.chip_names import find_chip
from chinchilla_xl.core.costs.hardware import CHIPS, Chip
from chinchilla_xl.core.errors import InputError, quoted
from chinchilla_xl.core.inputs.parsing import is_blank, tidy
from chinchilla_xl.core.model.laws import COEFFICIENTS, COVARIANCE_ORDER, DEFAULT_LAW, LAWS, OWN_LAW, Law
from chinchilla_xl.core.tracing.formula import CONSTANTS
from chinchilla_xl.workbooks.saved.opened import Saved, address
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import CHIP_COLUMNS, RANGE_COLUMNS, Catalogue

_CHIP_TITLES = {"Chip": "name", "Source of the price": "price_source"} | {
    title: field for field, (title, _) in CHIP_COLUMNS.items()
}
_LAW_TITLES = {"Law": "name", "Source": "source", **{name: name for name in COEFFICIENTS}} | {
    title: field for field, (title, _) in RANGE_COLUMNS.items()
}
_TEXTS = ("name", "source", "price_source", "price_date")
# The heading under the laws, in a workbook that has doubts about the own law and in one that has not.
_AFTER_LAWS = "Doubts", "Constants"
# From a chip's name, a field and its figure: whether an older release shipped that, and this one knows better.
IsOutdated = Callable[[str, str, Any], bool]


def _figure(values: Values, cell: Cell, field: str = "", key: str = "") -> Any:
    value = values.of(values.saved.claim(cell, key))
    if field in _TEXTS:
        return f"{value:%Y-%m-%d}" if isinstance(value, date) else "" if value is None else str(value)
    if not (is_blank(value) or isinstance(value, int | float)):
        raise InputError(f"{address(cell)} must be a number, not {quoted(value)}.")
    return math.nan if is_blank(value) else float(value)


def _records(values: Values, rows: Iterable[tuple[Cell, ...]], titles: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    header, *body = rows
    written = map(values.saved.as_written, header)
    fields = {place: titles[title] for place, title in enumerate(written) if title in titles}
    for row in body:
        if name := row[0].value:
            yield {field: _figure(values, row[at], field, f"Reference {name} {field}") for at, field in fields.items()}


def _table(saved: Saved, heading: str, *next_headings: str) -> Iterable[tuple[Cell, ...]]:
    """Rows that were added under the last one count too."""
    rows = islice(saved.below("Reference", heading), 2, None)
    return takewhile(lambda row: not str(saved.as_written(row[0])).startswith(next_headings), rows)


def _chips(values: Values, is_outdated: IsOutdated) -> dict[str, Chip]:
    chips = {}
    for record in _records(values, _table(values.saved, "Chips", "Scaling laws"), _CHIP_TITLES):
        name = record["name"]
        kept = {field: figure for field, figure in record.items() if not is_outdated(name, field, figure)}
        chips[name] = CHIPS[name]._replace(**kept) if name in CHIPS else Chip(name, math.nan)._replace(**record)
    return chips | {name: chip for name, chip in CHIPS.items() if name not in chips}


def _covariance(values: Values, law: str) -> Any:
    heading, size = f"Covariance of the {law} law", len(COVARIANCE_ORDER)
    if not any(row[0].value == heading for row in values.saved.below("Reference", "Chips")):
        return LAWS[law].covariance if law in LAWS else None
    rows = islice(values.saved.below("Reference", heading), 3, 3 + size)
    matrix = tuple(zip(*([_figure(values, cell) for cell in row[1 : 1 + size]] for row in rows), strict=True))
    return matrix if math.isfinite(sum(map(sum, matrix))) else None


def _laws(values: Values) -> dict[str, Law]:
    saved = values.saved
    rows = _table(saved, "Scaling laws", *_AFTER_LAWS)
    laws = dict(Catalogue().laws) | {record["name"]: Law(**record) for record in _records(values, rows, _LAW_TITLES)}
    for name in (DEFAULT_LAW.name, OWN_LAW):
        laws[name] = laws[name]._replace(covariance=_covariance(values, name))
    if saved.locate("law_doubts"):
        laws[OWN_LAW] = laws[OWN_LAW]._replace(doubts=_figure(values, saved.cell("law_doubts"), "source"))
    return laws


def _note_edited_constants(values: Values) -> None:
    """One that is as we wrote it becomes this release's without a word."""
    saved = values.saved
    for name, written in saved.survey.record.constants.items():
        value = values.of(saved.claim(saved.cell(name))) if saved.locate(name) else written
        ours = written, CONSTANTS.get(name, written)
        if not (isinstance(value, int | float) and any(math.isclose(value, each, rel_tol=1e-9) for each in ours)):
            saved.losses.append(f"The constant {name} was {value}, and goes back to this release's.")


def read_catalogue(values: Values, is_outdated: IsOutdated = lambda *_: False) -> Catalogue:
    _note_edited_constants(values)
    return Catalogue(_chips(values, is_outdated), _laws(values))


def chip_in(catalogue: Catalogue, typed: Any) -> Any:
    """The workbook's own figures for a chip's name. Anything else comes back as it is."""
    if not isinstance(typed, str):
        return typed
    listed = {tidy(name): chip for name, chip in catalogue.chips.items()}
    chip = listed.get(tidy(typed)) or listed.get(tidy(getattr(find_chip(typed), "name", "")))
    if chip and not (chip.bf16_tflops > 0 and 0 < chip.mfu <= 1):
        raise InputError(f"{chip.name} on the Reference sheet needs its TFLOP/s, and a usual efficiency up to 100%.")
    return chip or typed


def law_in(catalogue: Catalogue, typed: Any) -> Any:
    listed = {tidy(name): law for name, law in catalogue.laws.items()}
    return listed.get(tidy(typed), typed) if isinstance(typed, str) else typed
