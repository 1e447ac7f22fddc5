"""A table to fill in with a case in each column, such as a scenario or a quote.

Its cells are found by the name in a hidden column beside them.
So rows can be inserted, sorted or cut without misleading the model.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import Alert, alert
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import block, cell_of, if_error, index, local_range, match, span
from chinchilla_xl.workbooks.layout.places import Workings
from chinchilla_xl.workbooks.layout.sheet import FIRST_VALUE_COLUMN, Sheet
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import as_typed, validate

NAME = "name"
_NAME_SPEC = named(name=Input("Name", Unit.TEXT, ""))


def case_entries(key: str, specs: Mapping[str, Input], cases: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What the cases' cells hold, by the key of each."""
    return {
        _entry_key(key, name, place): as_typed(case.get(name), spec)
        for name, spec in (_NAME_SPEC | dict(specs)).items()
        for place, case in enumerate(cases, 1)
    }


def _entry_key(key: str, name: str, place: int) -> str:
    return f"{key} {name} {place}"


def case_table(
    sheet: Sheet,
    key: str,
    specs: Mapping[str, Input],
    cases: Sequence[Mapping[str, Any]],
    count: int,
    first: tuple[str, Callable[[str], Any]],
    reference: Reference,
    keys_at: int = 0,
) -> dict[str, Formula]:
    """`first` is the title of the column before the cases, and what it shows for each input. Returns each row.

    The hidden names are in the column `keys_at`, or else just after the cases.
    """
    title, beside = first
    gate, sheet.gate = sheet.gate, None
    typed = case_entries(key, specs, cases)
    keys_at = keys_at or FIRST_VALUE_COLUMN + count + 1
    keys = [sheet.put(sheet.row, keys_at, "Input", "header")]
    rows = [sheet.header(title, *(f"{number}" for number in range(1, count + 1)))[1:]]
    for name, spec in (_NAME_SPEC | dict(specs)).items():
        row = sheet.row
        sheet.put(row, 1, spec.label, "label")
        # A case with a currency of its own has its amounts in that.
        sheet.put(row, 2, None if "currency" in specs else sheet.book.unit_name(spec.unit), "unit")
        sheet.put(row, FIRST_VALUE_COLUMN, beside(name) if name != NAME else None, "quiet", spec.unit)
        entries = {FIRST_VALUE_COLUMN + place: _entry_key(key, name, place) for place in range(1, count + 1)}
        rows.append(Formula(sheet.entry(each, row, at, typed.get(each), spec.unit) for at, each in entries.items()))
        keys.append(sheet.put(row, keys_at, name, "note"))
        if name != NAME:
            validate(sheet, local_range(rows[-1]), spec, reference)
        sheet.row += 1
    sheet.gate = gate
    sheet.hide_column(keys_at)
    # The names run from the header to an empty row, so that deleting a row only shortens them.
    rows.append(
        Formula(sheet.put(sheet.row, FIRST_VALUE_COLUMN + place, None, "prose") for place in range(1, count + 1))
    )
    keys.append(sheet.put(sheet.row, keys_at, None, "prose"))
    sheet.row += 1
    cells = Formula.of(sheet.book.define(key, Formula([rows[0].terms[0], keys[-1]])).text, block(rows).value)
    names = sheet.book.define(f"{key}_names", Formula(keys))
    return {name: cell_of(cells, match(name, names), np.arange(1, count + 1)) for name in (NAME, *specs)}


def case_names(workings: Workings, cells: Formula, kind: str) -> Formula:
    """One that is left empty is numbered."""
    numbered = stack(*(f"{kind} {number}" for number in range(1, len(cells.terms) + 1)))
    return workings.line("Name", if_error(where(cells == "", numbered, cells), numbered))


def problem_alert(what: str, names: Formula, problems: Formula, workings: Workings) -> Alert:
    place = match(1, span(workings.line("It has a problem", where(problems == "", 0, 1), Unit.FLAG)))
    figures = (Figure(index(span(cells), place), Unit.TEXT) for cells in (names, problems))
    return alert(
        f"Unusable {what}", np.isfinite(place), f"The {what} {{}} cannot be used: {{}}", *figures, is_breach=True
    )
