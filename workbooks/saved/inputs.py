"""The Inputs sheet of a saved workbook, with the options that override it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from openpyxl.cell import Cell

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.given import read_assumptions, read_options
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.saved.catalogue import chip_in, law_in
from chinchilla_xl.workbooks.saved.formulas import address_of
from chinchilla_xl.workbooks.saved.opened import Saved, formula_of
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Catalogue


def with_catalogue(given: Mapping[str, Any], catalogue: Catalogue, defaults: bool = False) -> dict[str, Any]:
    """Chips and laws by name become the workbook's own. With `defaults`, so do those that are left blank."""
    found = dict(given)
    for name, spec in PLAN_INPUTS.items():
        if look_up := {Unit.CHIP: chip_in, Unit.LAW: law_in}.get(spec.unit):
            if defaults and spec.default and is_blank(found.get(name)):
                found[name] = spec.default.name
            if name in found:
                found[name] = look_up(catalogue, found[name])
    return found


def _default_beside(saved: Saved, cell: Cell) -> Cell | None:
    """The cell in its row that is under the header Default."""
    page = saved.page_of(cell)
    headers = (spot for spot, own in page.ours.items() if own.cell.value == "Default") if page else ()
    return next(
        (saved.typed.at(cell.parent.title, (cell.row, column)) for row, column in headers if row < cell.row), None
    )


def _follows_default(saved: Saved, cell: Cell) -> bool:
    formula = formula_of(cell)
    rows = saved.rows(formula, cell.parent.title) if formula and formula not in saved.names else []
    return bool(rows) and rows[0][0] is _default_beside(saved, cell)


def is_at_default(saved: Saved, cell: Cell) -> bool:
    """Whether it is empty, refers to the default beside it, or holds the same number."""
    if formula_of(cell):
        return _follows_default(saved, cell)
    default = (beside := _default_beside(saved, cell)) and saved.stored(beside)
    if isinstance(cell.value, int | float) and isinstance(default, int | float):
        return math.isclose(cell.value, default, rel_tol=1e-9)
    return is_blank(cell.value)


def addresses_of(saved: Saved, name: str) -> list[str]:
    """Those of an input's own cell, and of its value in use."""
    places = filter(None, (saved.locate(name), saved.locate(name + IN_USE)))
    return [f"{title}!{address_of(area.first)}" for title, area in places]


def _publish(values: Values, a: Assumptions, names: Collection[str]) -> None:
    """From here on, a formula that refers to an input sees it as it now stands."""
    numbers = [name for name in names if name in PLAN_INPUTS and isinstance(getattr(a, name), float)]
    values.current = {at: getattr(a, name) for name in numbers for at in addresses_of(values.saved, name)}


def read_inputs(
    values: Values,
    names: Collection[str],
    catalogue: Catalogue,
    options: Mapping[str, Any],
    frozen: Mapping[str, Any] = {},
    contracts: Callable[[], Mapping[str, Any]] = dict,
) -> dict[str, Any]:
    """An input that follows its default is left out. Some defaults follow the `contracts`, which are typed inputs."""
    saved, cells = values.saved, {}
    # An input that is newer than the workbook has no row in it.
    names = [name for name in names if name in saved.survey.record.names or name in saved.names]
    saved.require(names)
    for name in names:
        cell = saved.claim(saved.cell(name), name)
        if name not in options and not _follows_default(saved, cell):
            cells[name] = cell
        elif formula_of(cell):
            del saved.entries[name]
    constants = {name: cell.value for name, cell in cells.items() if not formula_of(cell)}
    found: dict[str, Any] = {}
    # Formulas can refer to each other, and each pass settles one more of them at least.
    for _ in range(len(cells) - len(constants) + 2):
        given = with_catalogue(constants | found | dict(options), catalogue, defaults=True)
        with suppress(InputError):
            read = read_options({name: value for name, value in given.items() if name in PLAN_INPUTS})
            typed = {**contracts(), **read_assumptions(read, Faults(strict=True)).typed}
            _publish(values, Assumptions(typed, frozen), [*names, *options])
        before, found = found, {name: values.tried(cell) for name, cell in cells.items() if name not in constants}
        if repr(found) == repr(before):
            break
    found = {name: values.of(cells[name]) for name in found}
    return with_catalogue(constants | found | dict(options), catalogue, defaults=True)


def note_stale_formulas(values: Values, options: Collection[str]) -> None:
    saved = values.saved
    changed = {at for name in options for at in addresses_of(saved, name)}
    for at, cell in values.as_stored.items():
        if changed.intersection(values.reached_from(cell, set())):
            saved.losses.append(
                f"The formula in {at} depends on an option, and only Excel can work it out."
                " These figures use its old value."
            )
