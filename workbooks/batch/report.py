"""A table of projects in, and a DataFrame of plans out."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.inputs.assumptions import (
    DEMAND,
    ESSENTIALS,
    MODEL,
    PLAN_INPUTS,
    SERVING_SETUP,
    Assumptions,
    grouped,
)
from chinchilla_xl.core.inputs.cells import as_cells, distinct
from chinchilla_xl.core.inputs.given import Options, read_options
from chinchilla_xl.core.plans.many import Plans, plan_rows
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.tracing.dates import LAST_DATE, calendar_date
from chinchilla_xl.core.tracing.sentences import paragraphs
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.assembly import make_table
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.formats import Shown, as_text
from chinchilla_xl.workbooks.tables.headers import NAME
from chinchilla_xl.workbooks.tables.projects import (
    PROJECTS,
    ask_about_table,
    column_of_alternatives,
    read_projects,
    repeated_names,
)
from chinchilla_xl.workbooks.tables.table import Grid, Table

OK = "ok"
# Rows at once. A longer piece is quicker, and a DataFrame takes far more memory than its pieces in any case.
_PIECE, _FRAME_PIECE = 16_384, 65_536
# NumPy lets another thread run while it calculates. Each takes a piece's memory.
_THREADS = 2
# Cells that show whether a column's texts repeat.
_SAMPLE = 100
_FIGURES: dict[str, Any] = PLAN_INPUTS | RESULTS
_DATES = {name for name, spec in _FIGURES.items() if spec.unit is Unit.DATE}


def _frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    index = pd.RangeIndex(len(columns[NAME]))
    series = {name: pd.Series(column, index, column.dtype, copy=False) for name, column in columns.items()}
    return pd.DataFrame(series, index, copy=False)


@dataclass(frozen=True)
class Report:
    # Each is an array, with a cell for each row.
    columns: dict[str, Any]
    table: Table
    plans: Plans
    options: Options
    # The frame's names for the columns that were carried through.
    carried: list[str]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return _frame(self.columns)

    @property
    def succeeded(self) -> Any:
        return self.columns["status"] == OK


def why_no_total(table: Table) -> str:
    """Empty if the rows add up."""
    if column_of_alternatives(table):
        return "They are alternatives, so they have no total."
    if not (repeated := repeated_names(table)).any():
        return ""
    rows = table.rows[repeated]
    return (
        f"A name is repeated in {table.listed_rows(repeated)}, so they have no total:"
        f" choose rows with --where, or add --keep {rows[0]}-{rows[-1]} if each counts."
    )


def batch(
    frame: pd.DataFrame,
    decimal: str | None = None,
    *,
    columns: Mapping[str, str] = {},
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    where: Mapping[str, str] = {},
    units: Mapping[str, str] = {},
    dates: str | None = None,
    **options: object,
) -> pd.DataFrame:
    """One plan for each row, under the same index. Options set what the frame leaves out or blank.

    A bad row has its cause in `status`. The result's attrs["notes"] lists unused columns and total rows.
    The named arguments answer its questions, as the command's options of those names do.
    """
    choices = Choices(
        None,
        decimal,
        columns,
        [*map(str, ignore)],
        [*map(str, keep)],
        [*where.items()],
        units,
        stated=options,
        dates=dates,
    )
    table = make_table(Grid(list(frame.columns), [_cells(column) for _, column in frame.items()]), PROJECTS, choices)
    ask_about_table(table)
    count = len(table.rows)
    # Equal pieces end together.
    length = math.ceil(count / math.ceil(count / _FRAME_PIECE))
    parts = [table.part(slice(first, first + length)) for first in range(0, count, length)]
    _keep_freed_memory()
    with ThreadPoolExecutor(_THREADS) as pool:
        each = pool.map if parts[1:] else map
        result = end_to_end(each(lambda part: _report(part, options).columns, parts), count)
    result.index = frame.index[table.rows - 1]
    result.attrs["notes"] = table.notes
    return result


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse, which saves a tenth of the time."""
    np.empty(30 * 2**20, np.uint8)


def end_to_end(pieces: Iterable[Mapping[str, Any]], count: int) -> pd.DataFrame:
    whole: dict[str, Any] = {}
    start = 0
    for piece in pieces:
        if not whole:
            # The system hands over one large block of memory far sooner than many small ones.
            block = iter(np.empty((sum(column.dtype == float for column in piece.values()), count)))
            whole = {
                name: next(block) if each.dtype == float else np.empty(count, each.dtype)
                for name, each in piece.items()
            }
        for name, column in piece.items():
            whole[name][start : start + len(column)] = column
        start += len(piece[NAME])
    return _frame(whole)


def _cells(column: pd.Series[Any]) -> Any:
    """A column of numbers or dates stays one, which is far quicker to read. Long IDs would lose digits as floats."""
    kind = column.dtype.kind
    if kind in "iu" and (column.hasnans or (column.abs() > 2**53).any()):
        return column.to_numpy(object, na_value="")
    if kind in "fiuM":
        plain = column.dt.tz_localize(None).dt.as_unit("us") if kind == "M" else column.astype(float)
        cells = plain.to_numpy()
        return np.ma.array(cells, mask=column.isna()) if column.hasnans else cells
    if isinstance(column.dtype, pd.StringDtype):
        if column.head(_SAMPLE).is_unique:
            return column.to_numpy(object, na_value="")
        # A text that is repeated becomes one object, which is quick to compare.
        places, texts = column.factorize()
        return np.array([*texts.tolist(), ""], object)[places]
    return as_cells(column.astype(object).where(column.notna(), None).to_numpy()).astype(object)


def in_pieces(table: Table, given: Mapping[str, object]) -> Iterator[Report]:
    """Reports with the same columns, each on few enough rows for the processor's cache."""
    ask_about_table(table)
    for first in range(0, len(table.rows), _PIECE):
        yield _report(table.part(slice(first, first + _PIECE)), given)


def make_report(table: Table, given: Mapping[str, object]) -> Report:
    ask_about_table(table)
    return _report(table.part(slice(None)), given)


def _report(table: Table, given: Mapping[str, object]) -> Report:
    options, count = read_options(given), len(table.rows)
    rows, faults = read_projects(table, options)
    plans = plan_rows(rows, faults)
    failed = np.broadcast_to(faults.failed, count)

    def unless_failed(column: Any) -> Any:
        numeric = np.asarray(column).dtype.kind == "f"
        if faults.causes is None:
            return np.broadcast_to(np.asarray(column, float if numeric else object), count)
        return np.where(failed, np.nan if numeric else "", column if numeric else np.asarray(column, dtype=object))

    status = np.full(count, np.array(OK, object))
    causes = np.broadcast_to(faults.causes, count)
    status[failed] = [table.describe(place, causes[place]) for place in np.flatnonzero(failed).tolist()]
    figures = (
        _inputs(plans.assumptions, {*table.cells, *table.settings, *options})
        | {"gpus": plans.solution.a.gpus}
        | plans.results
    )
    computed = {name: unless_failed(column) for name, column in figures.items()}
    computed |= {name: _as_dates(column) for name, column in computed.items() if name in _DATES}
    computed |= {
        "advice": _alert_texts(plans.advice, plans.assumptions.currency, ~failed),
        "alerts": _alert_texts(plans.alerts, plans.assumptions.currency, ~failed),
        "status": status,
        "source_row": table.rows,
    }
    carried = {
        f"{title} (as given)" if title in computed or title == NAME else title: column
        for title, column in table.carried.items()
    }
    columns = {
        NAME: _names(table),
        **{title: _mapped(_as_given, column) for title, column in carried.items()},
        **computed,
    }
    return Report(columns, table, plans, options, list(carried))


def _mapped(convert: Callable[[Any], Any], column: Any) -> Any:
    cells, places = distinct(column)
    return np.fromiter(map(convert, cells), object, len(cells))[places]


def _as_given(cell: Any) -> Any:
    if isinstance(cell, Shown) and not cell.percent:
        return cell.number
    return cell if isinstance(cell, int | float) else as_text(cell)


def _names(table: Table) -> Any:
    cells = table.cells[NAME].tolist() if NAME in table.cells else [""] * len(table.rows)
    texts = cells if set(map(type, cells)) == {str} else map(as_text, cells)
    names = np.fromiter(map(str.strip, texts), object, len(cells))
    unnamed = ~names.astype(bool)
    names[unnamed] = [f"Row {row}" for row in table.rows[unnamed].tolist()]
    return names


def _inputs(a: Assumptions, given: Collection[str]) -> dict[str, Any]:
    """A group that few tables use has no columns unless this one does."""
    groups = {ESSENTIALS, DEMAND, MODEL, SERVING_SETUP} | {
        PLAN_INPUTS[name].group for name in given if name in PLAN_INPUTS
    }
    return {name: spec.by_name(getattr(a, name)) for name, spec in grouped(*groups).items()}


def _as_dates(serials: Any) -> Any:
    if len(serials) > 1 and serials.strides == (0,):
        return np.broadcast_to(_as_dates(serials[:1]), serials.shape)
    return np.datetime64(calendar_date(0), "s") + np.where(serials < LAST_DATE, serials, np.nan).astype(
        "timedelta64[D]"
    )


def _alert_texts(alerts: list[Alert], currency: Any, succeeded: Any) -> Any:
    sentences = [
        (alert.template, alert.figures, rows)
        for alert in alerts
        if np.any(alert.raised) and (rows := alert.raised & succeeded).any()
    ]
    return paragraphs(sentences, currency, len(succeeded))
