"""Read a plan's signed contracts, and the figures that are typed by month."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import InputError, about, quoted
from chinchilla_xl.core.inputs.assumptions import BY_MONTH_COLUMNS, CONTRACT_FIELDS
from chinchilla_xl.core.inputs.given import Options, read_options
from chinchilla_xl.core.inputs.parsing import as_month, is_blank
from chinchilla_xl.core.inputs.tables import MOST_CONTRACTS, ByMonth, Contract
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import month_text

FIRST_CONTRACT = "Contract 1"


def read_contracts(
    options: Options, contracts: Mapping[str, Mapping[str, object]], first_name: str
) -> dict[str, Options]:
    """By name. Any `contract_*` inputs are taken out of `options`, and are the first."""
    if not isinstance(contracts, Mapping):
        raise InputError('contracts takes each one by its name, as in {"Main": {"gpus": 256, …}}.', name="contracts")
    first = {field: options.pop(f"contract_{field}") for field in CONTRACT_FIELDS if f"contract_{field}" in options}
    is_signed = first.keys() - {"upfront", "owned"} or ("upfront" in first and first["upfront"].values)
    found = {first_name: first} if is_signed else {}
    for name, fields in contracts.items():
        if str(name) in found:
            raise InputError(f"Two contracts are named {quoted(name)}.")
        with about(f"The contract {quoted(name)}"):
            terms = read_options(fields, definitions=CONTRACT_FIELDS)
            if terms and not terms.keys() & {"gpus", "price", "end"}:
                raise InputError("It needs gpus, price and end.", name="contracts")
        if terms:
            found[str(name)] = terms
    if len(found) > MOST_CONTRACTS:
        raise InputError(f"A plan holds {MOST_CONTRACTS} contracts, and this has {len(found)}: combine two.")
    return found


def as_contract(fields: Options) -> Contract:
    return Contract(*(fields[name].values if name in fields else spec.blank for name, spec in CONTRACT_FIELDS.items()))


def read_months(rows: Iterable[Mapping[str, object]]) -> list[Options]:
    found: dict[float, Options] = {}
    for row in rows:
        if is_blank(month := row.get("month")):
            raise InputError("Each row that is typed by month needs its month.", name="by_month")
        with about(f"The figures for {quoted(str(month).removesuffix(' 00:00:00'))}"):
            options = read_options({**row, "month": as_month(month)}, definitions=BY_MONTH_COLUMNS)
        if (first := first_of_month(options["month"].values)) in found:
            raise InputError(f"Figures for {month_text(first)} are typed twice: give it one row.", name="by_month")
        found[first] = options
    return list(found.values())


def as_columns(months: list[Options]) -> ByMonth:
    def column(name: str) -> Any:
        return np.array([row[name].values if name in row else np.nan for row in months], float)

    return ByMonth(*map(column, ByMonth._fields))
