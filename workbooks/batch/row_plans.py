"""A live `plan` workbook for each row of a report."""

from __future__ import annotations

import gc
import os
import re
import signal
import sys
import unicodedata
from collections.abc import Collection, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.row_rules import covering_budget
from chinchilla_xl.core.tracing.cases import case
from chinchilla_xl.core.tracing.formula import otherwise
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.package import as_workbook, open_package, package_of
from chinchilla_xl.workbooks.saved.cells import read_cells, shared_strings
from chinchilla_xl.workbooks.saved.formulas import Area, references_in
from chinchilla_xl.workbooks.saved.mark import kind_of

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.templates.plan.retyped import RowWorkbooks

MOST_WORKBOOKS = 1000
# Each takes about 150 MB.
_MOST_WRITERS = 8
# The defined names of the cells that hold what no table can give again.
_HISTORY = ("approved", "journal", "actuals_table")


class _Row(NamedTuple):
    path: Path
    name: str
    a: Assumptions
    basis: str
    design: Design
    ask: float


def workbook_paths(report: Report, folder: Path) -> dict[int, Path]:
    """By place in the report. The source row in each name keeps it distinct, and clear of Windows' reserved names."""
    places = np.flatnonzero(report.succeeded).tolist()
    if len(places) > MOST_WORKBOOKS:
        raise InputError(f"--workbooks takes at most {MOST_WORKBOOKS:,} rows, and this table has {len(places):,}.")
    names, rows = report.frame["name"].to_numpy(), report.table.rows
    digits = len(str(rows[-1]))
    stems = {
        place: "-".join([f"{rows[place]:0{digits}}", *re.findall(r"\w+", _nameable(names[place][:50]))])
        for place in places
    }
    paths = {place: folder / f"{stem}.xlsx" for place, stem in stems.items()}
    if kept := next((path for path in paths.values() if path.exists() and _has_history(path)), None):
        raise InputError(
            f"{kept} holds an approval or actuals, so it is never replaced: move it, or choose another folder."
        )
    return paths


def _has_history(path: Path) -> bool:
    """Whether it is a plan with a number in its approval or its actuals. Only those sheets are read."""
    if kind_of(path) != "plan":
        return False
    file = open_package(path)
    with as_workbook(path):
        package = package_of(file)
        names, sheets, strings = package.names(), package.sheets(), shared_strings(package)
        targets = [each for name in _HISTORY for each in references_in(names.get(name, "")) if each.sheet in sheets]
        return any(
            Area.of(target.area).holds(spot) and isinstance(cell.value, float)
            for target in targets
            for spot, cell in read_cells(package.xml(sheets[target.sheet]), strings).items()
        )


def _nameable(name: str) -> str:
    """Without the letters that this system cannot put in a file's name."""
    encoding = sys.getfilesystemencoding()
    return (
        (unicodedata.normalize("NFKD", name) if encoding == "ascii" else name)
        .encode(encoding, "ignore")
        .decode(encoding)
    )


def outdated_workbooks(folder: Path, paths: Collection[Path]) -> list[Path]:
    """Plans that an earlier run wrote for rows that have gone."""
    named_like_ours = (
        path for path in folder.glob("*.xlsx") if re.fullmatch(r"\d+(-\w+)*", path.stem) and path not in paths
    )
    return sorted(path for path in named_like_ours if kind_of(path) == "plan")


@cache
def _workbooks() -> RowWorkbooks:
    """One for each process. A report with no workbooks is spared this import."""
    from chinchilla_xl.workbooks.templates.plan.retyped import RowWorkbooks

    return RowWorkbooks()


def _write(row: _Row) -> str:
    """Returns why it could not be written, if so.

    A row that was not optimised in money becomes the proposal. Without a budget, it gets one that just covers it.
    """
    a = row.a
    if row.basis in ("flops", "design"):
        if not row.design.tokens:
            return "it only serves, so there is nothing to plan."
        a = a.replace(budget=otherwise(a.budget, np.maximum(covering_budget(a, row.design), row.ask)))
        a = a.replace(proposed_params=row.design.params, proposed_tokens=row.design.tokens)
    try:
        _workbooks().of(a, row.name).save(row.path)
    except InputError as error:
        return str(error)
    # Only what is new: the workbooks that are kept would take long to look through.
    gc.collect(0)
    return ""


def _start_writer() -> None:
    """On Ctrl+C it finishes its workbook, and the command starts no more."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    gc.freeze()


def written_plans(report: Report, paths: dict[int, Path]) -> Iterator[tuple[int, str]]:
    """Write them on several cores. Yields each one's place, and why it could not be written, if so."""
    plans, names = report.plans, report.frame["name"]

    def row(place: int) -> _Row:
        basis, params, tokens, ask = (case(plans.results[name], place) for name in ("basis", "params", "tokens", "ask"))
        return _Row(paths[place], names.iloc[place], plans.assumptions.row(place), basis, Design(params, tokens), ask)

    writers = min(len(paths), os.cpu_count() or 1, _MOST_WRITERS)
    with ProcessPoolExecutor(writers, initializer=_start_writer) as pool:
        try:
            yield from zip(paths, pool.map(_write, map(row, paths)), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)
