"""Call a catalogue function on cells or arrays: read, check, broadcast, compute."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY
from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.finance.likely_mistakes import has_its_unit
from chinchilla_xl.core.fit.fitting import Runs, read_runs
from chinchilla_xl.core.functions.declaration import Function
from chinchilla_xl.core.inputs.cells import as_cells
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.inputs.reading import (
    read_cells,
    read_currencies,
    whole_law,
)
from chinchilla_xl.core.tracing.units import Unit

# Rows at a time, so that the solver's intermediates stay in the processor's cache.
_BLOCK = 16_384


def gather(function: Function, given: Mapping[str, Any]) -> tuple[dict[str, Any], tuple[int, ...]]:
    """The arguments as cells, and the shape that they broadcast to. A law and runs count as one cell."""
    cells, shapes = {}, []
    for spec in function.arguments:
        cell = given.get(spec.name)
        if cell is not None and type(cell) is not float:
            cell = as_cells(cell)
            if spec.unit is Unit.LAW:
                cell = whole_law(cell)
            if spec.unit is Unit.RUNS:
                cell = _table_of_runs(cell)
            if isinstance(cell, np.ndarray):
                shapes.append(cell.shape)
        cells[spec.name] = cell
    try:
        return cells, np.broadcast_shapes(*shapes) if shapes else ()
    except ValueError:
        sizes = " and ".join("×".join(map(str, shape)) for shape in dict.fromkeys(shapes))
        raise InputError(f"The ranges do not line up: they are {sizes}.") from None


def _table_of_runs(cells: Any) -> Runs | None:
    if is_blank(cells):
        return None
    if np.ndim(cells) != 2 or len(Runs._fields) not in cells.shape:
        raise InputError("runs must be three columns: params, tokens and loss.", name="runs")
    return read_runs(*(cells.T if cells.shape[1] == len(Runs._fields) else cells))


def _read(cells: Any, spec: Input, faults: Faults, marks: list[Any]) -> Any:
    if spec.unit is Unit.RUNS:
        return cells
    values, mark = read_cells(cells, spec, faults)
    if not isinstance(mark, str) or mark:
        marks.append(mark)
    return values


@np.errstate(all="ignore")
def evaluate(
    function: Function, cells: Mapping[str, Any], shape: tuple[int, ...], wanted: tuple[str, ...], faults: Faults
) -> list[Any]:
    """The `wanted` results, which broadcast to `shape`."""
    marks: list[Any] = []
    values = {
        spec.name: spec.blank
        if (cell := cells[spec.name]) is None and spec.name in function.optional
        else _read(cell, spec, faults, marks)
        for spec in function.operands
    }
    if slips := function.odd_chip(values):
        is_meant = np.vectorize(has_its_unit, [bool])(np.asarray(cells["gpu"], object))[()]
        faults.apply(rule._replace(broken=rule.broken & ~is_meant) for rule in slips)
    currency = read_currencies(None, marks, faults) if marks else CATALOGUE_CURRENCY
    if len(shape) == 1 and shape[0] > _BLOCK and faults.strict and not marks and _plain_rows(values, shape):
        return _in_blocks(function, values, shape[0], wanted, faults)
    results, rules = function.run(values, currency)
    if rules:
        faults.apply(rules)
    return [results[name] for name in wanted]


def _plain_rows(values: Mapping[str, Any], shape: tuple[int, ...]) -> bool:
    """Whether each argument is one value or a full column of numbers."""
    return all(
        not any(isinstance(part, np.ndarray) for part in value)
        if isinstance(value, tuple)
        else np.shape(value) in ((), shape)
        for value in values.values()
    )


def _in_blocks(
    function: Function, values: Mapping[str, Any], count: int, wanted: tuple[str, ...], faults: Faults
) -> list[Any]:
    columns = [np.empty(count) for _ in wanted]
    for first in range(0, count, _BLOCK):
        rows = slice(first, first + _BLOCK)
        block = {name: value[rows] if isinstance(value, np.ndarray) else value for name, value in values.items()}
        results, rules = function.run(block, CATALOGUE_CURRENCY)
        faults.apply(rules)
        for column, name in zip(columns, wanted, strict=True):
            column[rows] = results[name]
    return columns
