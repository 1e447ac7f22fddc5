"""Totals. A row that is labelled as one is one, and the other rows must add up to it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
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
from chinchilla_xl.workbooks.tables.table import ROW, Mask, Table, matching

_WORDS = r"(?:(?:grand|sub)[ -]?)?totals?|sum|(?:zwischen)?summe|gesamt(?:summe|ergebnis)?|all projects|overall"
MENTIONS_TOTAL = re.compile(rf"\b(?:{_WORDS})\b", re.IGNORECASE)
_ONLY_TOTAL = re.compile(rf"\W*(?:{_WORDS})\W*", re.IGNORECASE)
_NAMED_TOTAL = re.compile(
    r".*\b(sub[ -]?)?totals?\W*|\W*(grand |sub[ -]?)total\b.*|\W*total ?([(:–-]|(for|of|all)\b).*", re.IGNORECASE
)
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
        powers = 10.0 ** np.arange(-2, 30)
        known = amounts[np.isfinite(amounts)][:1000]
        self.last_digit = max(
            (power for power in powers if np.allclose(known / power, np.round(known / power), 0, 1e-6)), default=0
        )

    def match(self, place: int, start: int, end: int, fewest_rows: int = 1, rounded: bool = True) -> bool:
        rows, stated = self.rows_before[end] - self.rows_before[start], self.amounts[place]
        slack = min(self.last_digit * (rows + 1) / 2, abs(stated) * _ROUNDING) * rounded + abs(stated) * 1e-9
        return bool(rows >= fewest_rows and abs(self.before[end] - self.before[start] - stated) <= slack)


def _may_have_totals(column: Any) -> bool:
    return any(map(all_text(column).lower().__contains__, _HINTS))


def _labelled(table: Table, pattern: re.Pattern[str], anywhere: bool = False) -> Mask:
    columns = [table.cells[name] for name in (NAME, "gpu", "month") if name in table.cells]
    columns += [
        table.carried[title] for title in (table.carried if anywhere or NAME not in table.cells else table.labels)
    ]
    test = pattern.search if pattern in (MENTIONS_TOTAL, _SUBTOTAL, _GRAND) else pattern.fullmatch
    likely = filter(_may_have_totals, columns)
    return np.asarray(np.any([np.zeros(len(table.rows), bool), *(matching(column, test) for column in likely)], axis=0))


def find_totals(table: Table, is_data: Mask, left_out: Mask, blank: Mapping[str, Mask]) -> Mask:
    """Rows that only may be totals fail with a question. The file's totals may or may not count the `left_out` rows."""
    is_open = is_data & ~among(table.rows, table.choices.kept)
    plain = mentions = _labelled(table, MENTIONS_TOTAL, anywhere=True) & is_open
    if mentions.any():
        plain = _labelled(table, _ONLY_TOTAL, anywhere=True) & is_open
        mentions = _labelled(table, MENTIONS_TOTAL) & is_open
    totals: Mask = plain | (mentions & _labelled(table, _NAMED_TOTAL) if mentions.any() else mentions)
    if not (table.amount and table.schema.is_money):
        return totals
    if table.cells[table.amount].dtype == object and Shown in set(map(type, table.cells[table.amount].tolist())):
        totals |= matching(table.cells[table.amount], lambda cell: cell.is_sum, Shown) & is_open
    # Chips, prices and shares are a project's, and are never added up.
    bare = np.all(
        [is_open, *(blank[name] for name in table.notations if table.schema.inputs[name].unit not in SCALED_UNITS)],
        axis=0,
    )
    unnamed = bare & blank[NAME] if NAME in blank and not blank[NAME][is_data].all() else np.zeros_like(bare)
    stands_out = bare if (is_data & ~bare).any() else unnamed
    is_pivot = tidy(table.titles.get(NAME, "")) == "row labels"
    if not totals.any() and len(table.rows) <= _MOST_GROUPED:
        _ask_about_groups(table, is_open)
    if not ((totals | mentions | unnamed | stands_out).any() or is_pivot):
        return totals
    amounts = amounts_of(table, table.amount)
    doubtful = _unlabelled(amounts, is_data, totals, mentions, unnamed, stands_out)
    table.doubts.append((doubtful, _MAYBE_TOTAL))
    is_grand = plain & ~_labelled(table, _SUBTOTAL, anywhere=True)
    if not doubtful.any():
        _reconcile(table, amounts, is_data & ~totals, left_out & ~totals, totals, is_grand, is_pivot)
    return totals


def _ask_about_groups(table: Table, is_open: Mask) -> None:
    """With no total to check against, groups show as rows that each add up the next few, all the way down."""
    places = np.flatnonzero(is_open & ~among(table.rows, table.choices.ignored))
    amounts, heads, at, has_several = amounts_of(table, cast(str, table.amount))[places], [], 0, False
    while at < len(amounts):
        ends = np.flatnonzero(np.isclose(np.cumsum(amounts[at + 1 :]), amounts[at], rtol=1e-9))
        if not (len(ends) and amounts[at] > 0):
            return
        heads.append(table.rows[places[at]])
        at, has_several = at + int(ends[0]) + 2, has_several or bool(ends[0])
    is_summed = tidy(table.titles[cast(str, table.amount)]).startswith("sum of")
    if has_several and (len(heads) > 1 or is_summed) and not table.choices.kept:
        ignored = " ".join(f"--ignore {row}" for row in heads)
        raise InputError(f"Some rows add up those below them. Add {ignored} if they are groups, or --keep {heads[0]}.")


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


def _reconcile(
    table: Table, amounts: Any, planned: Mask, left_out: Mask, totals: Mask, is_grand: Mask, is_pivot: bool
) -> None:
    places, end = np.flatnonzero(totals & np.isfinite(amounts)).tolist(), len(amounts)
    if is_pivot and not places and not table.choices.ignored and not table.choices.kept:
        raise InputError(
            "This pivot table has no grand total to check its rows against."
            " Add --ignore for each group's own row, or --keep 1 if there is none."
        )
    # A row that cannot be read fails by itself.
    if not places or (planned & np.isnan(amounts) & ~blanks(table.cells[cast(str, table.amount)])).any():
        return
    readings = [_Sums(amounts, counted) for counted in (planned & ~left_out, planned, planned | left_out)]
    if any(sums.match(place, 0, end) for sums in readings for place in places):
        return
    # No total holds every row, so each must close a group of its own, above or below it.
    edges = [0, *(place + 1 for place in places), end]
    grand = [place for place in places if is_grand[place]]
    is_whole = _labelled(table, _GRAND, anywhere=True) & is_grand
    for number, place in enumerate(places):
        spans = [(start, place) for start in edges[max(number - 50, 0) : number + 1]] + [(place + 1, edges[number + 2])]
        closes_group = any(sums.match(place, *each) for sums in readings for each in spans)
        leaves_rows = (
            grand and place == grand[-1] and (len(grand) == 1 or (planned[place:].any() and planned[: grand[0]].any()))
        )
        if not closes_group or is_whole[place] or leaves_rows:
            found = (
                readings[0].before[end]
                if is_grand[place]
                else readings[0].before[place] - readings[0].before[edges[number]]
            )
            raise InputError(
                f"Row {table.rows[place]} gives a total of {short(amounts[place])},"
                f" but the rows come to {short(found)}."
                " Add --ignore ROW for each row that is a subtotal or no project,"
                f" or --ignore {table.rows[place]} if the total is wrong."
            )
