"""Totals. A row that is labelled as one is one, and the other rows must add up to it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from chinchilla_xl.core.errors import Faults, InputError
from chinchilla_xl.core.inputs.cells import all_text, blanks
from chinchilla_xl.core.inputs.parsing import SCALED_UNITS, tidy
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.tracing.display import short
from chinchilla_xl.workbooks.tables.choices import among
from chinchilla_xl.workbooks.tables.formats import Shown
from chinchilla_xl.workbooks.tables.headers import NAME
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer, for_rows
from chinchilla_xl.workbooks.tables.table import ROW, Mask, Table, matching

_WORDS = r"(?:(?:grand|sub)[ -]?)?totals?|sum|(?:zwischen)?summe|gesamt(?:summe|ergebnis)?|all projects|overall"
MENTIONS_TOTAL = re.compile(rf"\b(?:{_WORDS})\b", re.IGNORECASE)
_ONLY_TOTAL = re.compile(rf"\W*(?:{_WORDS})\W*", re.IGNORECASE)
_NAMED_TOTAL = re.compile(
    r".*\b(sub[ -]?)?totals?\W*|\W*(grand |sub[ -]?)total\b.*|\W*total ?([(:–-]|(for|of|all)\b).*", re.IGNORECASE
)
_OPENS_WITH_TOTAL = re.compile(r"\W*totals?\b", re.IGNORECASE)
_HINTS = ("total", "sum", "gesamt", "all projects", "overall")
_SUBTOTAL = re.compile("sub|zwischen", re.IGNORECASE)
_GRAND = re.compile("grand|gesamt|all", re.IGNORECASE)
# The most by which a total of rounded figures may be off.
_ROUNDING = 0.01
# A report with groups is made for people to read.
_MOST_GROUPED = 2000
_MAYBE_TOTAL = InputError(f"It may be a total of other rows. Add --ignore {ROW} if it is, or --keep {ROW}.")


def amounts_of(table: Table, name: str) -> Any:
    """A total may be past the bounds of a single row."""
    return read_amounts(
        table.cells[name], table.schema.inputs[name].unbounded(), Faults(), table.notations[name]
    ).values


class _Sums:
    """Sums of the amounts between any two places."""

    def __init__(self, amounts: Any, counted: Mask) -> None:
        self.amounts = amounts
        values = np.where(counted, np.nan_to_num(amounts), 0)
        self.before, self.rows_before = (np.append(0, np.cumsum(each)) for each in (values, values != 0))
        self.noise = np.abs(values).sum() * 1e-12
        powers = 10.0 ** np.arange(-2, 30)
        known = amounts[np.isfinite(amounts)][:1000]
        self.last_digit = max(
            (power for power in powers if np.allclose(known / power, np.round(known / power), 0, 1e-6)), default=0
        )

    def match(self, place: int, start: int, end: int, fewest_rows: int = 1, rounded: bool = True) -> bool:
        rows, stated = self.rows_before[end] - self.rows_before[start], self.amounts[place]
        slack = min(self.last_digit * (rows + 1) / 2, abs(stated) * _ROUNDING) * rounded + self.noise
        return bool(
            (rows >= fewest_rows or (rounded and not stated))
            and abs(self.before[end] - self.before[start] - stated) <= slack
        )


def _may_have_totals(column: Any) -> bool:
    return any(map(all_text(column).lower().__contains__, _HINTS))


def _labelled(table: Table, test: Callable[[str], object]) -> Mask:
    """By its name or a column before the figures. A row with no name may be labelled in any column."""
    found = np.zeros(len(table.rows), bool)
    for name in table.cells.keys() & {NAME, "gpu", "month"}:
        if _may_have_totals(table.cells[name]):
            found |= matching(table.cells[name], test)
    for title, column in table.carried.items():
        if _may_have_totals(column):
            found |= matching(column, test) & (title in table.labels or blanks(table.cells.get(NAME)))
    return found


def find_totals(table: Table, is_data: Mask, left_out: Mask, blank: Mapping[str, Mask]) -> Mask:
    """Rows that only may be totals fail with a question. The file's totals may or may not count the `left_out` rows."""
    is_open = is_data & ~among(table.rows, table.choices.kept)
    mentions = _labelled(table, MENTIONS_TOTAL.search) & is_open
    plain = mentions & _labelled(table, _ONLY_TOTAL.fullmatch) if mentions.any() else mentions
    totals: Mask = plain | (mentions & _labelled(table, _NAMED_TOTAL.fullmatch) if mentions.any() else mentions)
    if not (table.amount and table.schema.is_money):
        return totals
    if table.cells[table.amount].dtype == object and Shown in set(map(type, table.cells[table.amount].tolist())):
        totals |= matching(table.cells[table.amount], lambda cell: cell.is_sum, Shown) & is_open
    # Chips, prices and shares are a project's, and are never added up.
    never_added = (name for name in table.notations if table.schema.inputs[name].unit not in SCALED_UNITS)
    bare = np.all([is_open, *(blank[name] for name in never_added)], axis=0)
    unnamed = bare & blank[NAME] if NAME in blank and not blank[NAME][is_data].all() else np.zeros_like(bare)
    stands_out = bare if (is_data & ~bare).any() else unnamed
    is_pivot = tidy(table.titles.get(NAME, "")) == "row labels"
    is_short = len(table.rows) <= _MOST_GROUPED
    # A bill's rows have dates, and there equal charges are common.
    is_unchecked = not totals.any() and NAME in blank and "month" not in blank
    wholes = _wholes(table, is_data & ~left_out) & is_open if is_unchecked else np.zeros_like(bare)
    if not ((totals | mentions | unnamed | stands_out | wholes).any() or is_pivot or is_short):
        return totals
    amounts = amounts_of(table, table.amount)
    if mentions.any():
        totals |= _named_and_adding_up(amounts, is_data & ~totals, mentions & _labelled(table, _OPENS_WITH_TOTAL.match))
    doubtful = _unlabelled(amounts, is_data, totals, mentions, unnamed, stands_out)
    if is_unchecked and not totals.any():
        doubtful |= wholes | (is_short and _subtotals(table, amounts, is_data & ~left_out) & is_open)
    table.doubts.append((doubtful, _MAYBE_TOTAL))
    if totals.any() and not doubtful.any():
        is_grand = plain & ~_labelled(table, _SUBTOTAL.search)
        _reconcile(table, amounts, is_data & ~totals, left_out & ~totals, totals, is_grand)
    elif is_pivot and not (table.choices.ignored or table.choices.kept):
        answers = answer("for each group's own row", "ignore", Blank("ROW")), answer("if there is none", "keep", 1)
        table.questions.append(Question("This pivot table has no grand total to check its rows against.", answers))
    return totals


def _wholes(table: Table, counted: Mask) -> Mask:
    """The first row or the last, whatever its name, if it adds up all the others."""
    places, found, name = np.flatnonzero(counted), np.zeros_like(counted), cast(str, table.amount)
    # In a long table, a sample nearly always shows that neither can.
    sample = np.nan_to_num(amounts_of(table.part(np.append(places[:-1][:_MOST_GROUPED], places[-1:])), name))
    if len(sample) > 2 and max(sample[0], sample[-1]) >= sample[1:-1].sum():
        sums = _Sums(amounts_of(table, name), counted)
        first, last = places[[0, -1]]
        found[first], found[last] = sums.match(first, first + 1, last + 1, 2), sums.match(last, first, last, 2)
    return found & (np.count_nonzero(sample) > 2)


def _named_and_adding_up(amounts: Any, counted: Mask, named: Mask) -> Mask:
    """Rows named `Total…` that add up the group above or below them, or every other row."""
    sums, found = _Sums(amounts, counted & ~named), np.zeros_like(named)
    edges = [0, *np.flatnonzero(named).tolist(), len(named)]
    for before, place, after in zip(edges, edges[1:], edges[2:], strict=False):
        found[place] = any(sums.match(place, *span) for span in ((before, place), (place, after), (0, len(named))))
    return found


def _group_heads(amounts: Any) -> list[int]:
    """Rows that each add up the next few, if the whole table is made of such groups."""
    heads, at = [], 0
    while at < len(amounts):
        ends = np.flatnonzero(np.isclose(np.cumsum(amounts[at + 1 :]), amounts[at], rtol=1e-9))
        if not (len(ends) and amounts[at] > 0):
            return []
        heads.append(at)
        at += int(ends[0]) + 2
    return heads if len(amounts) > 2 * len(heads) else []


def _subtotals(table: Table, amounts: Any, counted: Mask) -> Mask:
    """With no total to check against, a subtotal shows only by adding up its neighbours."""
    places, found = np.flatnonzero(counted), np.zeros_like(counted)
    heads = table.rows[places[_group_heads(amounts[places])]]
    if (len(heads) > 1 or tidy(table.titles[cast(str, table.amount)]).startswith("sum of")) and len(heads):
        if not table.choices.kept:
            answers = for_rows("if they are groups", "ignore", heads), for_rows("if they are projects", "keep", heads)
            table.questions.append(Question("Some rows add up those below them.", answers))
        return found
    group: list[float] = []
    whole = 0.0
    for place in places.tolist():
        if len(group) > 1 and math.isclose(amounts[place], sum(group)):
            found[place], group = True, []
        elif found.any() and math.isclose(amounts[place], whole):
            found[place] = True
        else:
            group.append(amounts[place])
            whole += amounts[place]
    return found


def _unlabelled(amounts: Any, is_data: Mask, totals: Mask, mentions: Mask, unnamed: Mask, stands_out: Mask) -> Mask:
    """Adds to `totals` the rows that add up those above and say so or have no name. Returns those in doubt."""
    doubtful, sums = np.zeros_like(totals), _Sums(amounts, is_data & ~totals)
    start, fuller_rows, taken_out = 0, np.append(0, np.cumsum(is_data & ~stands_out & ~totals)), 0.0
    for place in np.flatnonzero(totals | mentions | unnamed | stands_out).tolist():
        if not totals[place]:
            in_group = sums.match(place, start, place, 2, bool(mentions[place]))
            adds_up = in_group or (
                start > 0 and math.isclose(amounts[place], sums.before[place] - taken_out, rel_tol=1e-9)
            )
            all_fuller = fuller_rows[place] - fuller_rows[start] == sums.rows_before[place] - sums.rows_before[start]
            totals[place] = adds_up and (mentions[place] or unnamed[place])
            doubtful[place] = not totals[place] and (mentions[place] or (adds_up and all_fuller))
            if not (totals[place] or (doubtful[place] and adds_up)):
                continue
            taken_out += amounts[place]
        start = place + 1
    return doubtful


def _reconcile(table: Table, amounts: Any, planned: Mask, left_out: Mask, totals: Mask, is_grand: Mask) -> None:
    places, end = np.flatnonzero(totals & np.isfinite(amounts)).tolist(), len(amounts)
    # A row that cannot be read fails by itself.
    if not places or (planned & np.isnan(amounts) & ~blanks(table.cells[cast(str, table.amount)])).any():
        return
    readings = [_Sums(amounts, counted) for counted in (planned & ~left_out, planned, planned | left_out)]
    table.is_reconciled = any(sums.match(place, 0, end) for sums in readings for place in places if amounts[place])
    if table.is_reconciled:
        return
    # No total holds every row, so each must close a group of its own, above or below it.
    edges = [0, *(place + 1 for place in places), end]
    grand = [place for place in places if is_grand[place]]
    is_whole = _labelled(table, _GRAND.search) & is_grand
    for number, place in enumerate(places):
        spans = [(start, place) for start in edges[max(number - 50, 0) : number + 1]] + [(place + 1, edges[number + 2])]
        closes_group = any(sums.match(place, *each) for sums in readings for each in spans)
        is_last = bool(grand) and place == grand[-1]
        leaves_rows = is_last and (len(grand) == 1 or (planned[place:].any() and planned[: grand[0]].any()))
        if not closes_group or (amounts[place] and (is_whole[place] or leaves_rows)):
            before, row = readings[0].before, table.rows[place]
            found = before[end] if is_grand[place] else before[place] - before[edges[number]]
            answers = (
                answer("for each row that is a subtotal, or does not belong", "ignore", Blank("ROW")),
                answer("if it is no total, and counts", "keep", row),
                answer("if the total is wrong", "ignore", row),
            )
            sentence = f"Row {row} gives a total of {short(amounts[place])}, but the rows come to {short(found)}."
            table.questions.append(Question(sentence, answers))
            return
