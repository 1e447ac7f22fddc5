"""A portfolio's journal, which has a request on each line, and its sums for each request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry, Journal, journal_of
from chinchilla_xl.core.close.records import read_journal
from chinchilla_xl.core.inputs.parsing import is_blank
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, Term, Value, is_number, literal, terms_of
from chinchilla_xl.core.tracing.worksheet import substitute

REQUEST = "request"


class Books(NamedTuple):
    """Arrays in Python, and ranges in a workbook."""

    journal: Journal
    # The name of each entry's request, or nothing.
    request: Any
    # A day in the last closed month, or NaN.
    closed_through: Value


def read_entries(rows: Iterable[Mapping[str, object]], currency: str) -> list[Entry]:
    """As a plan's, and each row may name its `request`."""
    found = []
    for row in rows:
        name = "" if is_blank(row.get(REQUEST)) else str(join(row[REQUEST]))
        others = {field: cell for field, cell in row.items() if field != REQUEST}
        found += [entry._replace(request=name) for entry in read_journal([others], currency)]
    return found


def books_of(entries: Sequence[Entry], closed_through: Value) -> Books:
    return Books(journal_of(entries), [entry.request for entry in entries], closed_through)


def as_pattern(names: Any) -> Any:
    """Excel would take *, ? and ~ in a name as wildcards."""
    if not isinstance(names, Formula):
        return names
    escaped = substitute(substitute(substitute(names, "~", "~~"), "*", "~*"), "?", "~?")
    return Formula([Term(escaped.text, names.value)])


def _held(cells: Any) -> Any:
    return cells.value if isinstance(cells, Formula) else cells


def _texts(cells: Any) -> Any:
    return np.array([str(join(cell)).lower() for cell in _held(cells)], object)


def _numbers(cells: Any) -> Any:
    return np.array([cell if is_number(cell) else np.nan for cell in _held(cells)], float)


def namesakes(names: Any, among: Any) -> Any:
    """For each request, how many of these texts are its name, whatever the case. `names` has been `as_pattern`."""
    count = (_texts(names)[:, None] == _texts(among)).sum(axis=1, dtype=float)
    return Formula.of(f'COUNTIF({among.text},"="&{names.text})', count) if isinstance(names, Formula) else count


def entered(books: Books, names: Any, line: str, first: Value, until: Value, counts: bool = False) -> Any:
    """For each request, its entries for this line, dated from `first` to before `until`: their sum, or how many."""
    journal, label = books.journal, JOURNAL_LINES[line]
    months, amounts = _numbers(journal.month), _numbers(journal.amount)
    low, high = (_numbers([_held(day)])[0] for day in (first, until))
    counted = (months >= low) & (months < high) & (_texts(journal.line) == label.lower()) & np.isfinite(amounts)
    weights = np.where(counted, 1.0 if counts else amounts, 0.0)
    found = (_texts(names)[:, None] == _texts(books.request)).astype(float) @ weights
    if not isinstance(names, Formula):
        return found
    days = (f'{journal.month.text},"{sign}"&{terms_of(day)[0].text}' for sign, day in ((">=", first), ("<", until)))
    tests = f'{books.request.text},"="&{names.text},{journal.line.text},{literal(label).text},{",".join(days)}'
    amount = journal.amount.text
    return Formula.of(f'COUNTIFS({tests},{amount},">-1E+99")' if counts else f"SUMIFS({amount},{tests})", found)
