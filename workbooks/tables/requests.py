"""A table of requests for a portfolio. It is read as a batch is, with a priority, an approval and a kind."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import Faults, InputError, listed
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.core.inputs.reading import read_amounts, read_currencies
from chinchilla_xl.core.plans.many import DESIGN_INPUTS
from chinchilla_xl.core.portfolios.inputs import CAP_INPUTS, MOST_REQUESTS, OWN_INPUTS
from chinchilla_xl.core.portfolios.whole import NAME, NOTE
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.files import read_table
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.projects import PROJECTS, are_alternatives, ask_about_table, read_projects
from chinchilla_xl.workbooks.tables.table import Table

REQUESTS = replace(PROJECTS, inputs={**PROJECTS.inputs, **OWN_INPUTS})
_PRIORITY_WORDS = {"critical": 1, "high": 2, "medium": 3, "low": 4, "must": 1, "should": 2, "could": 3}
_KIND_WORDS = {"training": "train", "model": "train", "serving": "serve", "inference": "serve"}
_MOST_TOLD = 10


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
        if not (kinds[place] == "amount" and causes[place].name == "price")
    ]
    if lines:
        raise InputError("\n".join([*lines[:_MOST_TOLD], "Nothing is allocated until every request can be read."]))


def read_requests(
    path: Path, choices: Choices, options: Mapping[str, Any]
) -> tuple[list[dict[str, Any]], dict[str, Any], list[str]]:
    """The requests, what the file sets for all of them, and notes on how it was read."""
    table = read_table(path, REQUESTS, choices)
    count = len(table.rows)
    if count > MOST_REQUESTS:
        raise InputError(f"A portfolio holds at most {MOST_REQUESTS} requests, and {path} has {count:,}.")
    if are_alternatives(table):
        raise InputError("These rows are alternatives, which are not added up. Choose one of them with --where.")
    ask_about_table(table)
    table = table.part(slice(None))
    kinds = _kinds(table)
    defaults = {
        name: value for name, value in options.items() if name in PLAN_INPUTS and name not in ("budget", "contingency")
    }
    rows, faults = read_projects(table, read_options(defaults))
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

    common = {name: rows.a.typed[name] for name in table.settings if name not in table.cells}
    for name in (
        name for name in CAP_INPUTS if name in ("currency", *table.cells) and name not in ("budget", "contingency")
    ):
        held = [getattr(rows.a.row(place), name) for place in range(count)]
        if len(found := dict.fromkeys(str(PLAN_INPUTS[name].plain(each)) for each in held)) > 1:
            raise InputError(f"A portfolio has one {name}, and these rows have {listed(found)}.")
        if name == "currency" and (stated := read_options(defaults).get(name)) and stated.values != held[0]:
            raise InputError(f"The requests are in {held[0]}, and --currency is {stated.values}. Nothing is converted.")
        if name != "currency" or held[0] != PLAN_INPUTS[name].default or name in table.cells:
            common[name] = PLAN_INPUTS[name].by_name(held[0]) if PLAN_INPUTS[name].choices else held[0]
    derived = {"sparsity": "total_params", "unique_tokens": "epochs"}
    filled = {
        name: ~blanks(table.cells.get(name)) | ~blanks(table.cells.get(derived.get(name, "")))
        for name in PLAN_INPUTS
        if name not in CAP_INPUTS or name in ("budget", "contingency")
    }
    requests = []
    for place, row in enumerate(table.rows):
        a = rows.a.row(place)
        request = {name: a.typed.get(name) for name, mask in filled.items() if case(mask, place)}
        request = {
            name: PLAN_INPUTS[name].by_name(value) if PLAN_INPUTS[name].choices else value
            for name, value in request.items()
        }
        request |= {name: case(column, place) for name, column in own.items()}
        remarks = (f"{title}: {text}" for title, column in table.carried.items() if (text := as_text(column[place])))
        name = as_text(table.cells[NAME][place]).strip() if NAME in table.cells else ""
        requests.append(
            {key: value for key, value in request.items() if isinstance(value, tuple) or value == value}
            | {NAME: name or f"Row {row}", NOTE: "; ".join(remarks)}
        )
    names = np.array([tidy(str(request[NAME])) for request in requests])
    if (is_repeated := (names[:, None] == names).sum(axis=1) > 1).any():
        table.notes.append(f"A name is repeated in {table.listed_rows(is_repeated)}. Each counts as a request.")
    return requests, common, table.notes
