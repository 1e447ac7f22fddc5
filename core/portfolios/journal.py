"""A portfolio's journal, which has a request on each line, and its sums for each request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.entries import JOURNAL_LINES, Entry, Journal
from chinchilla_xl.core.close.records import read_journal
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.parsing import is_blank, tidy
from chinchilla_xl.core.tracing.columns import ANY_TEXT
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, Term, Value, is_number, literal, terms_of
from chinchilla_xl.core.tracing.worksheet import if_error, match, substitute

REQUEST, IDLE, DIFFERENCE = "request", "idle_cost", "price_difference"
# A plan has no price differences, so an entry for them has their label as its line.
COMPANY_LINES = {IDLE: LINE_LABELS[IDLE], DIFFERENCE: "Price differences"}
COST_LINES = LINE_LABELS | COMPANY_LINES | {"not_split": JOURNAL_LINES["not_split"]}
ALL_LINES = COST_LINES | JOURNAL_LINES
# Of the lines that a request has a budget for.
NOT_HOURS = ("api_cost", "fixed_cost", "service_cost")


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
        if tidy(str(others.get("line"))) == DIFFERENCE:
            others["line"] = COMPANY_LINES[DIFFERENCE]
        found += [entry._replace(request=name) for entry in read_journal([others], currency)]
    return found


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


def place_of(names: Any, among: Any) -> Any:
    """For each request, where its name first stands among these texts, counting from 1. NaN if it is not there."""
    if isinstance(names, Formula):
        return if_error(match(as_pattern(names), among), "")
    places = {text: place for place, text in reversed(list(enumerate(_texts(among), 1)))}
    return np.array([places.get(name, np.nan) for name in _texts(names)], float)


def _formula(books: Books, names: Formula, line: str, first: Any, until: Value, counts: bool) -> str:
    journal, label = books.journal, literal(ALL_LINES.get(line, line))
    days = (f'{journal.month.text},"{sign}"&{terms_of(day)[0].text}' for sign, day in ((">=", first), ("<", until)))
    tests = f'{books.request.text},"="&{names.text},{journal.line.text},{label.text},{",".join(days)}'
    return f'COUNTIFS({tests},{journal.amount.text},">-1E+99")' if counts else f"SUMIFS({journal.amount.text},{tests})"


def entered(books: Books, names: Any, line: str, first: Any, until: Value, counts: bool = False) -> Any:
    """For each request, its entries for this line or ANY_TEXT, from `first` to before `until`: their sum, or count."""
    journal, label = books.journal, ALL_LINES.get(line, line)
    months, amounts = _numbers(journal.month), _numbers(journal.amount)
    low, high = (_numbers(np.atleast_1d(_held(day)).tolist())[:, None] for day in (first, until))
    is_line = _texts(journal.line) != "" if line == ANY_TEXT else _texts(journal.line) == label.lower()
    rows = np.flatnonzero(is_line & np.isfinite(amounts))
    counted = (_texts(names)[:, None] == _texts(books.request)[rows]) & (months[rows] >= low) & (months[rows] < high)
    found = counted.sum(axis=1, dtype=float) if counts else counted @ amounts[rows]
    return (
        Formula.of(_formula(books, names, line, first, until, counts), found) if isinstance(names, Formula) else found
    )


def months_without(
    books: Books, names: Any, lines: Sequence[str], months: tuple[Any, Any], span: tuple[Any, Any]
) -> Any:
    """For each request, how many months that overlap its `span` of days have no entry under any of these lines.

    `months` has a column of first days, and one of the days that follow their last.
    """
    (opens, closes), (first, until) = map(_numbers, months), map(_numbers, span)
    plain, count = np.asarray(_held(names)), np.zeros(len(_held(names)))
    for start, end in zip(opens, closes, strict=True):
        if np.any(is_due := (end > first) & (start < until)):
            count += is_due & (sum(entered(books, plain, line, start, end, counts=True) for line in lines) == 0)
    if not isinstance(names, Formula):
        return count
    counts = "+".join(_formula(books, names, line, *months, counts=True) for line in lines)
    is_due = f"({months[1].text}>{span[0].text})*({months[0].text}<{span[1].text})"
    return Formula.of(f"SUMPRODUCT({is_due}*({counts}=0))", count)
