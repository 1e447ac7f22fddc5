"""Which column of a table gives which input, and in what unit."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.errors import InputError, nearest, quoted
from chinchilla_xl.core.inputs.cells import all_text, blanks
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import TYPED, Notation, tidy
from chinchilla_xl.core.inputs.reading import Unreadable
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.choices import Choices, option, row_range, title_among
from chinchilla_xl.workbooks.tables.formats import Merged
from chinchilla_xl.workbooks.tables.headers import (
    DEMAND_INPUTS,
    NAME,
    Heading,
    Schema,
    fits,
    name_rank,
    read_heading,
    read_unit,
)
from chinchilla_xl.workbooks.tables.questions import Answer, Blank, Question, Unanswered, answer
from chinchilla_xl.workbooks.tables.table import Grid, Table

_RAGGED = InputError("It has more cells than the header: put quotes around a value with a comma.")
_SHARED_AMOUNT = Unreadable("is merged with the cell above, so it could be each row's or theirs together")
_FIGURES_ONLY = (Unit.PARAMS, Unit.TOKENS, Unit.FLOPS, Unit.SHARE, Unit.TIMES)
# A figure, or what stands in for one that is missing.
_NO_LABEL = re.compile(r"[\d#?]|\b(tb[acd]|n/?a|nan|unknown)\b", re.IGNORECASE)
_AS_IT_STANDS = ("1", "none", "share", "total")
_EXAMPLES = {"budget": "EUR k", "amount": "EUR k", "price": "per 8 GPUs", **dict.fromkeys(DEMAND_INPUTS, "B per month")}


def _check_choices(titles: list[str], table: Table) -> None:
    """A slip in an answer must not pass for one."""
    choices, inputs = table.choices, table.schema.inputs
    for name in (*choices.columns, *choices.units):
        if name not in (NAME, *inputs):
            raise InputError(f"{name} is not an input; the nearest is {nearest(name, inputs)}.")
    headers = [*choices.columns.values(), *(title for title, _ in choices.where)]
    for header in (*headers, *(text for text in choices.ignored if not row_range(text))):
        if title_among(titles, header) is None:
            similar = nearest(header, filter(None, titles))
            raise InputError(f"The table has no column {quoted(header)}; the nearest is {similar}.")


def _stated_unit(name: str, table: Table) -> Notation:
    text = table.choices.units[name]
    if (name, text) == ("priority", "-1"):
        return Notation(factor=-1.0, per="all")
    if name.endswith("price") and (several := re.fullmatch(r"per ([1-9]\d*) (gpu|chip)s?", tidy(text))):
        return Notation(factor=1 / int(several[1]), per="gpu")
    unit = TYPED if tidy(text) in _AS_IT_STANDS else read_unit(text)
    if name == NAME or not unit or not fits(unit, table.schema.inputs[name]):
        raise InputError(
            f"{quoted(text)} is not a unit for {name}. Give one such as $k, EUR m, B, %, 'B per month' or 1."
        )
    return unit._replace(per=unit.per or "all")


def _heading(title: str, table: Table) -> Heading | None:
    choices, found = table.choices, read_heading(title, table.schema)
    if name := next((name for name, header in choices.columns.items() if tidy(header) == tidy(title)), None):
        # Only its unit is left to read, which is in brackets if it is anywhere.
        brackets = re.search(r"[(\[].*", title)
        known_as = table.schema.inputs[name].label if name in table.schema.by_label else name
        if not found or found.name != name:
            found = read_heading(f"{known_as} {brackets[0] if brackets else ''}", table.schema)
        found = Heading(name, TYPED if name == NAME else found and found.notation)
    elif not found or choices.ignores(title) or found.name in choices.columns:
        return None
    return found._replace(notation=_stated_unit(found.name, table)) if found.name in choices.units else found


def unit_answers(name: str) -> list[Answer]:
    """For a column whose unit is in doubt."""
    stated = answer(f"states it, such as '{_EXAMPLES.get(name, 'k')}'", "unit", name, Blank("UNIT"))
    if name == "priority":
        stated = answer("if the highest comes first", "unit", name, -1)
    return [stated, answer("if its figures are as they stand", "unit", name, 1)]


def _holds_words(heading: Heading, title: str, column: NDArray[Any], table: Table) -> bool:
    """Size is another name for params, but a Size of Large or Small is a label."""
    spec = table.schema.inputs.get(heading.name)
    is_by_alias = spec and tidy(title) in spec.aliases and spec.name not in table.choices.columns
    if not (spec and is_by_alias and spec.unit in _FIGURES_ONLY):
        return False
    text = all_text(column)
    is_all_text = text.count("\0") + 1 >= (~blanks(column)).sum()
    return bool(is_all_text and re.search("[a-zA-Z]", text) and not _NO_LABEL.search(text))


def _settle(headings: dict[int, Heading], titles: list[str], schema: Schema) -> dict[str, int]:
    """The place of each input's column. One that is not needed is left unused, whatever is wrong with it."""
    rivals: dict[str, list[int]] = {}
    for place, heading in headings.items():
        rivals.setdefault(heading.name, []).append(place)
    active = [place for place in rivals.get("params", ()) if "active" in titles[place].lower()]
    if (
        len(rivals.get("params", ())) == 2
        and len(active) == 1
        and "total_params" in schema.inputs.keys() - rivals.keys()
    ):
        rivals |= {"params": active, "total_params": [place for place in rivals["params"] if place not in active]}
    settled = {}
    for name, places in rivals.items():
        clear = [place for place in places if headings[place].notation]
        if name == NAME:
            settled[name] = min(places, key=lambda place: name_rank(titles[place]))
        elif len(clear) == 1:
            settled[name] = clear[0]
        elif schema.spare.get(name) in rivals:
            continue
        elif clear:
            options = [answer("to take that one", "column", name, titles[place]) for place in clear]
            first, second = (quoted(titles[place]) for place in clear[:2])
            raise Unanswered(Question(f"Columns {first} and {second} both give {name}.", options))
        else:
            title = titles[places[0]]
            options = [*unit_answers(name), answer("if it changes nothing", "ignore", title)]
            raise Unanswered(Question(f"The unit in column {quoted(title)} is not one for {name}.", options))
    return settled


def _unmerged(column: NDArray[Any], spec: Input | None) -> NDArray[Any]:
    """A chip or a price holds for each row that it spans. An amount might not."""
    if column.dtype != object or Merged not in set(map(type, column.tolist())):
        return column
    is_amount = spec and spec.unit in (Unit.MONEY, Unit.PARAMS, Unit.TOKENS, Unit.FLOPS)
    cells = ((_SHARED_AMOUNT if is_amount else cell.value) if isinstance(cell, Merged) else cell for cell in column)
    return np.fromiter(cells, object, len(column))


def _letter(place: int) -> str:
    from openpyxl.utils import get_column_letter

    return get_column_letter(place + 1)


def named_columns(grid: Grid, schema: Schema, choices: Choices) -> Table:
    rows = np.arange(len(grid.columns[0]) if grid.columns else 0) + 1 if grid.rows is None else grid.rows
    table = Table(rows, schema, choices)
    titles = grid.headers + [""] * (len(grid.columns) - len(grid.titles))
    _check_choices(titles, table)
    headings = {
        place: heading
        for place, (title, column) in enumerate(zip(titles, grid.columns, strict=False))
        if (heading := _heading(title, table)) and not _holds_words(heading, title, column, table)
    }
    table.places = _settle(headings, titles, schema)
    names = {place: name for name, place in table.places.items()}
    first_input = min((place for place, name in names.items() if name != NAME), default=0)
    for place, (title, column) in enumerate(zip(titles, grid.columns, strict=False)):
        name = names.get(place, "")
        column = column if grid.delimited or grid.is_frame else _unmerged(column, schema.inputs.get(name))
        if name:
            table.cells[name], table.titles[name] = column, title
            if name != NAME:
                table.notations[name] = headings[place].notation or TYPED
        elif grid.delimited and place >= len(grid.titles):
            table.doubts.append((~blanks(column), _RAGGED))
        elif title or not blanks(column).all():
            title = title or f"Column {_letter(place)}"
            title = f"{title} ({place + 1})" if title in table.carried else title
            table.carried[title] = column
            if place < first_input:
                table.labels.append(title)
    if absent := [name for name in choices.units if name not in table.cells]:
        advice = f"name one with {option('column', absent[0], 'HEADER')}"
        raise InputError(f"No column gives {absent[0]}, so it can have no unit: {advice}.")
    return table
