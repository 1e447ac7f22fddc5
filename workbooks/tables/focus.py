"""A cloud bill in the FinOps Foundation's FOCUS format."""

from __future__ import annotations

from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import InputError, listed, nearest, quoted
from chinchilla_xl.core.finance.actuals import ACTUAL_COLUMNS
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.plans.brief import as_month
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.workbooks.tables.bills import AMOUNT, CURRENCY, FOCUS_TITLES, MONTH, Bill
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.filters import is_wanted, wanted_values

_CHUNK = 250_000


def focus_titles(path: Path) -> list[str]:
    """Empty for any other file."""
    if path.name.lower().endswith((".csv", ".csv.gz")):
        with suppress(ValueError, OSError, EOFError):
            titles = list(pd.read_csv(path, nrows=0, encoding_errors="replace").columns)
            return titles if FOCUS_TITLES[AMOUNT] in titles else []
    return []


def read_focus(path: Path, titles: list[str], choices: Choices) -> Bill:
    for name in choices.columns.keys() - FOCUS_TITLES.keys():
        raise InputError(f"For a FOCUS export, --column takes {listed(FOCUS_TITLES, 'or')}, and not {quoted(name)}.")
    try:
        return _added_up(path, titles, choices)
    except InputError:
        raise
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"{path} is not a whole FOCUS export with plain numbers for its costs ({error}).") from None


def _first_of_month(cell: Any, title: str) -> float:
    try:
        return first_of_month(read_amount(as_month(cell), ACTUAL_COLUMNS[MONTH])[0])
    except InputError as error:
        raise InputError(f"Column {title}: {str(error).removeprefix('month: ')}") from None


def _added_up(path: Path, titles: list[str], choices: Choices) -> Bill:
    """It can be gigabytes, so only the columns that matter are read, a piece at a time."""
    known = {tidy(title): title for title in titles}

    def title_of(header: str) -> str:
        if tidy(header) not in known:
            raise InputError(f"{path} has no column {quoted(header)}; the nearest is {nearest(header, titles)}.")
        return known[tidy(header)]

    usual = FOCUS_TITLES if FOCUS_TITLES[MONTH] in titles else FOCUS_TITLES | {MONTH: "ChargePeriodStart"}
    amount, month, currency = (title_of(choices.columns.get(name, title)) for name, title in usual.items())
    filters = {
        title_of(header): cache(partial(is_wanted, values=values))
        for header, values in wanted_values(choices.where).items()
    }
    kinds: dict[Any, Any] = dict.fromkeys((month, currency, *filters), "category") | {amount: float}
    pieces, rows = [], 0
    with pd.read_csv(path, usecols=list(kinds), dtype=kinds, chunksize=_CHUNK, encoding_errors="replace") as chunks:
        for chunk in chunks:
            if (gaps := chunk[[month, currency]].isna().any(axis=1) | ~np.isfinite(chunk[amount])).any():
                raise InputError(
                    f"Row {int(gaps.idxmax()) + 2} of {path} lacks its {listed((amount, month, currency), 'or')}."
                )
            wanted = np.ones(len(chunk), bool)
            for title, test in filters.items():
                wanted &= chunk[title].isin([cell for cell in chunk[title].cat.categories if test(cell)]).to_numpy()
            keys = [
                pd.Series(wanted, chunk.index, name="wanted"),
                chunk[month].rename(MONTH),
                chunk[currency].rename(CURRENCY),
            ]
            pieces.append(chunk[amount].groupby(keys, observed=True).agg(["sum", "size"]).reset_index())
            rows += len(chunk)
    every = pd.concat(pieces).astype({MONTH: str, CURRENCY: str}).rename(columns={"sum": AMOUNT})
    taken, left = every[every["wanted"]], every[~every["wanted"]]
    if taken.empty:
        raise InputError(f"None of the {rows:,} rows of {path} is chosen. A tag is chosen as in --where Tags=team:ml.")
    notes = [f"It is a FOCUS export: {amount} is added up by {month}."]
    notes += [
        f"Left out by --where: {part['size'].sum():,} rows, for {code} {part[AMOUNT].sum():,.2f}."
        for code, part in left.groupby(CURRENCY)
    ]
    taken = taken.assign(month=taken[MONTH].map(partial(_first_of_month, title=month)))
    return Bill(taken.groupby([MONTH, CURRENCY])[[AMOUNT]].sum(), int(taken["size"].sum()), notes)
