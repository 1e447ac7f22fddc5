"""The signed contracts, at the top of the Sourcing sheet.

They are the named table `contract_table`, with one in each column. The first one's cells also have the names of the
`contract_*` inputs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from chinchilla_xl.core.costs.hardware import NO_CHIP
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS, Assumptions
from chinchilla_xl.core.inputs.tables import MORE_CONTRACTS, MOST_CONTRACTS, Contract
from chinchilla_xl.core.tracing.formula import Formula, Term, otherwise
from chinchilla_xl.core.tracing.sentences import Figure
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import anchored
from chinchilla_xl.workbooks.layout.grid import LETTERS
from chinchilla_xl.workbooks.layout.places import Workings
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Reference
from chinchilla_xl.workbooks.templates.common.typed import Entries
from chinchilla_xl.workbooks.templates.plan.cases import NAME, case_entries, case_table

TABLE = "contract_table"
_IF_EMPTY = {"gpus": "no contract", "price": "needed", "end": "needed", "upfront": "none"}
_NOTE = (
    "They are owed whatever is built, and whether they are used or not. Leave a column empty if there is no contract."
)


def _as_typed(a: Assumptions, names: Sequence[str]) -> list[dict[str, Any]]:
    """Without their defaults, which go on following the other inputs."""
    first = Contract(*(getattr(a, f"contract_{field}") for field in Contract._fields))
    pairs = zip(names, (first, *a.typed.get(MORE_CONTRACTS, ())), strict=False)
    return [{NAME: name, **terms._asdict()} for name, terms in pairs]


def contract_entries(given: Assumptions, names: Sequence[str]) -> dict[str, Any]:
    return case_entries(TABLE, CONTRACT_FIELDS, _as_typed(given, names))


def contract_table(
    sheet: Sheet, workings: Workings, reference: Reference, given: Assumptions, names: Sequence[str], keys_at: int = 0
) -> tuple[dict[str, Any], list[Rule]]:
    """Returns the contracts as a record's inputs, and what makes them unusable."""
    book = sheet.book
    sheet.heading("Signed contracts", _NOTE)
    beside = ("If empty", lambda field: _IF_EMPTY.get(field, CONTRACT_FIELDS[field].default_text))
    cells = case_table(
        sheet, TABLE, CONTRACT_FIELDS, _as_typed(given, names), MOST_CONTRACTS, beside, reference, keys_at
    )
    workings.heading("The contracts, as typed")
    entries, values = Entries(workings, reference), {}
    for field, spec in CONTRACT_FIELDS.items():
        values[field] = entries.read(cells[field], spec)
        if spec.default is not None:
            values[field] = workings.line(f"{spec.label}, or its default", otherwise(values[field], spec.default))
        entry = book.entries[f"{TABLE} {field} 1"]
        book.define(
            f"contract_{field}", Formula([Term(f"{sheet.name}!{LETTERS[entry.column]}{entry.row}", entry.value)])
        )
        book.define(f"contract_{field}{IN_USE}", values[field][0])

    def contract(place: int) -> Contract:
        terms: dict[str, Any] = {field: anchored(row[place]) for field, row in values.items()}
        terms["gpu"] = NO_CHIP._replace(name=terms["gpu"])
        return Contract(**terms)

    first, *others = map(contract, range(MOST_CONTRACTS))
    problems = (entries.problem[place] for place in range(MOST_CONTRACTS))
    rules = [
        Rule(problem != "", f"Contract {number} on the {sheet.name} sheet: {{}}", figures=(Figure(problem, Unit.TEXT),))
        for number, problem in enumerate(problems, 1)
    ]
    return {f"contract_{field}": value for field, value in first._asdict().items()} | {
        MORE_CONTRACTS: tuple(others)
    }, rules
