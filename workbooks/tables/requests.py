"""A table of requests for a portfolio. It is read as a batch is, with a priority, an approval and a kind."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import Faults, InputError, listed
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.given import Options, read_options
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.core.inputs.reading import read_amounts, read_currencies
from chinchilla_xl.core.plans.many import DESIGN_INPUTS
from chinchilla_xl.core.portfolios.inputs import CAP_INPUTS, MOST_REQUESTS, OWN_INPUTS
from chinchilla_xl.core.portfolios.whole import NAME, NOTE
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.files import read_table
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.projects import (
    PROJECTS,
    ask_about_table,
    column_of_alternatives,
    read_projects,
    repeated_names,
)
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer, for_rows
from chinchilla_xl.workbooks.tables.table import Table

REQUESTS = replace(PROJECTS, inputs={**PROJECTS.inputs, **OWN_INPUTS})
_PRIORITY_WORDS = {"critical": 1, "high": 2, "medium": 3, "low": 4, "must": 1, "should": 2, "could": 3}
_KIND_WORDS = {"training": "train", "model": "train", "serving": "serve", "inference": "serve"}
# With no other name, one of these names a request.
_NAME_WORDS = ("feature", "product", "service", "use case")
# A plain amount is excused these, though the portfolio's approach needs them.
_OF_A_MODEL = ("price", "api_price_in", "open_params")
_MOST_TOLD = 10
# The cap has these too, but a request's are its own.
_OWN_MONEY = ("budget", "contingency")
# For an input, the column that it can be worked out from.
_DERIVED = {
    "sparsity": "total_params",
    "unique_tokens": "epochs",
    "cached_share": "cached_tokens",
    "output_tokens": "reasoning_tokens",
}


def _priorities(table: Table, faults: Faults) -> Any:
    """Numbers that start at P0 count from there. A unit of -1 says that the highest is the most urgent."""
    texts = [tidy(as_text(cell)) for cell in table.cells["priority"]]
    ranks = [re.fullmatch(r"(?:p|priority|tier)? ?(\d+)( ?[-:(] ?[a-z].*)?", text) for text in texts]
    shift = any(rank and int(rank[1]) == 0 for rank in ranks)
    if shift:
        table.notes.append("Priorities count from 1, so P0 is shown as 1, P1 as 2, and so on.")
    cells = [
        int(rank[1]) + shift if rank else _PRIORITY_WORDS.get(text.partition(" ")[0], text)
        for text, rank in zip(texts, ranks, strict=True)
    ]
    found = read_amounts(np.array(cells, object), OWN_INPUTS["priority"], faults).values
    return np.nanmax(found, initial=0) + 1 - found if table.notations["priority"].factor < 0 else found


def _approvals(table: Table, currency: Any, faults: Faults) -> Any:
    """A column with no unit of its own has that of the asks."""
    unit = table.notations["approved"]
    if not (unit.exponent or unit.currency or unit.per):
        unit = unit._replace(exponent=table.notations.get("budget", unit).exponent)
    amounts, marks = read_amounts(table.cells["approved"], OWN_INPUTS["approved"], faults, unit)
    read_currencies(np.broadcast_to(currency, len(table.rows)).astype(object), [marks], faults)
    return amounts


def _kinds(table: Table) -> Any:
    """A row that has no model to read is given to the batch reader as money alone."""
    blank = np.full(len(table.rows), None)
    kinds = np.array(
        [_KIND_WORDS.get(text, text) or None for text in map(tidy, map(as_text, table.cells.get("kind", blank)))],
        object,
    )
    tokens = table.cells.get("tokens", blank)
    is_zero = read_amounts(tokens, DESIGN_INPUTS["tokens"], Faults()).values == 0
    has_size = ~blanks(table.cells.get("params", table.cells.get("total_params", blank)))
    kinds[is_zero & ~has_size & blanks(kinds)] = "amount"
    if (kinds == "serve").any() or "tokens" in table.cells:
        table.cells["tokens"] = np.where(kinds == "serve", 0, np.where(is_zero & ~has_size, blank, tokens))
    return kinds


def _refuse_failures(table: Table, faults: Faults, kinds: Any) -> None:
    """A request that was left out would change what the others get."""
    count = len(table.rows)
    causes, failed = np.broadcast_to(faults.causes, count), np.flatnonzero(np.broadcast_to(faults.failed, count))
    lines = [
        table.describe(place, causes[place])
        for place in failed.tolist()
        if not (kinds[place] == "amount" and causes[place].name in _OF_A_MODEL)
    ]
    if lines:
        raise InputError("\n".join([*lines[:_MOST_TOLD], "Nothing is allocated until every request can be read."]))


def _double_counting(table: Table) -> Iterator[Question]:
    """One cap is shared, so every row must be a request of its own."""
    if title := column_of_alternatives(table):
        chosen = answer("chooses one", "where", title, Blank("VALUE"))
        yield Question("These rows are alternatives, which are not added up.", [chosen])
    elif (repeated := repeated_names(table)).any():
        answers = [answer("takes the rows of one kind", "where", title, Blank("VALUE")) for title in table.carried]
        answers.append(answer("for each row that another replaces", "ignore", Blank("ROW")))
        answers.append(for_rows("if each is a request of its own", "keep", table.rows[repeated]))
        yield Question(f"A name is repeated in {table.listed_rows(repeated)}.", answers)


def _as_typed(name: str, value: Any) -> Any:
    return PLAN_INPUTS[name].by_name(value) if PLAN_INPUTS[name].choices else value


def _only_value(table: Table, a: Assumptions, name: str) -> Any:
    held = [getattr(a.row(place), name) for place in range(len(table.rows))]
    if len(found := dict.fromkeys(str(PLAN_INPUTS[name].plain(each)) for each in held)) > 1:
        raise InputError(f"A portfolio has one {name}, and these rows have {listed(found)}.")
    return _as_typed(name, held[0])


def _common(table: Table, a: Assumptions, defaults: Options) -> dict[str, Any]:
    """What the file sets for every request."""
    common = {name: a.typed[name] for name in table.settings if name not in table.cells}
    common |= {
        name: _only_value(table, a, name) for name in CAP_INPUTS if name in table.cells and name not in _OWN_MONEY
    }
    currency = _only_value(table, a, "currency")
    if (stated := defaults.get("currency")) and stated.values != currency:
        raise InputError(f"The requests are in {currency}, and --currency is {stated.values}. Nothing is converted.")
    if currency != PLAN_INPUTS["currency"].default:
        common["currency"] = currency
    return common


def _requests(table: Table, a: Assumptions, own: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each has only the inputs that its row fills in, so that the rest follow the portfolio's."""
    filled = {
        name: ~blanks(table.cells.get(name)) | ~blanks(table.cells.get(_DERIVED.get(name, "")))
        for name in PLAN_INPUTS
        if name not in CAP_INPUTS or name in _OWN_MONEY
    }
    for place, row in enumerate(table.rows):
        typed = a.row(place).typed
        request = {name: _as_typed(name, typed.get(name)) for name, mask in filled.items() if case(mask, place)}
        request |= {name: case(column, place) for name, column in own.items()}
        request = {name: value for name, value in request.items() if isinstance(value, tuple) or value == value}
        remarks = (f"{title}: {text}" for title, column in table.carried.items() if (text := as_text(column[place])))
        name = as_text(table.cells[NAME][place]).strip() if NAME in table.cells else ""
        yield request | {NAME: name or f"Row {row}", NOTE: "; ".join(remarks)}


def read_requests(
    path: Path, choices: Choices, options: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], dict[str, Any], list[str]]:
    """The requests, what the file sets for all of them, and notes on how it was read."""
    table = read_table(path, REQUESTS, choices)
    if NAME not in table.cells and (titles := [title for title in table.carried if tidy(title) in _NAME_WORDS]):
        table = read_table(path, REQUESTS, choices._replace(columns={**choices.columns, NAME: titles[0]}))
    if len(table.rows) > MOST_REQUESTS:
        raise InputError(f"A portfolio holds at most {MOST_REQUESTS} requests, and {path} has {len(table.rows):,}.")
    table.questions += _double_counting(table)
    ask_about_table(table)
    table = table.part(slice(None))
    kinds = _kinds(table)
    defaults = read_options({name: options[name] for name in options if name in PLAN_INPUTS and name not in _OWN_MONEY})
    rows, faults = read_projects(table, defaults)
    faults.add(np.isfinite(rows.flops), InputError("A request is in money, and not in flops.", name="flops"))
    own: dict[str, Any] = {"params": rows.design.params, "tokens": rows.design.tokens, "kind": kinds}
    # A row has one cause, and a plain amount is excused its missing price, which must not hide another.
    own_faults = Faults()
    if "priority" in table.cells:
        own["priority"] = _priorities(table, own_faults)
    if "approved" in table.cells:
        own["approved"] = _approvals(table, rows.a.currency, own_faults)
    _refuse_failures(table, faults, kinds)
    _refuse_failures(table, own_faults, kinds)
    return list(_requests(table, rows.a, own)), _common(table, rows.a, defaults), table.notes
