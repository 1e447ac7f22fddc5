"""An approval held the inputs, and each month's cash for five uses. Today's holds cost by line, hours and progress.

The approved inputs are planned again for all that it lacks, and its own money then goes in place of that plan's.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.approval import FROZEN, Approval
from chinchilla_xl.core.close.entries import Entry
from chinchilla_xl.core.close.history import NO_CHANGE
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.plans.brief import Brief
from chinchilla_xl.core.plans.one import first_approved, plan_for
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.workbooks.saved.approval import is_number, pasted_block
from chinchilla_xl.workbooks.saved.format_2.actuals import CASH_USES, COMPUTE_USES
from chinchilla_xl.workbooks.saved.inputs import with_catalogue
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan.approval import PARTIAL

OTHER_LINES = tuple(line for line in LINES if line not in COMPUTE_USES)
_USES = (*CASH_USES, "revenue")
_RESULTS = ("finish_date", "total_cost", "budget_cash")
# Its amounts were rounded to the cent.
_ROUNDING = 0.02


class OldApproval(NamedTuple):
    # Each of _RESULTS, and the inputs.
    figures: Mapping[str, Any]
    # Each of _USES: a figure for each of MONTHS, and one for all that is later.
    cash: Mapping[str, Any]

    @property
    def frozen(self) -> dict[str, Any]:
        return {name: self.figures[name] for name in FROZEN}


def read_old_approval(values: Values) -> OldApproval | None:
    saved = values.saved
    if not (rows := pasted_block(values)):
        return None
    names = [saved.stored(name) for (name,) in saved.rows("approved_names")]
    figures = {name: row[0] for name, row in zip(names, rows, strict=False) if name in (*_RESULTS, *PLAN_INPUTS)}
    amounts = [row[2:] for row in rows if any(map(is_number, row[2:]))]
    needed = (figures.get(name) for name in (*_RESULTS, *FROZEN, "start_date"))
    if np.shape(amounts) != (MONTHS + 1, len(_USES)) or not all(map(is_number, chain(needed, *amounts))):
        raise InputError(PARTIAL)
    return OldApproval(figures, dict(zip(_USES, np.array(amounts, float).T, strict=True)))


def approved_now(a: Assumptions, journal: Sequence[Entry] = ()) -> Approval:
    """With a `journal`, it is a second approval."""
    brief = first_approved(Brief(a))
    approval = (plan_for(brief.with_records(journal=journal)).approved().brief if journal else brief).records.approval
    assert approval
    return approval


def _inputs_then(old: OldApproval, catalogue: Catalogue) -> Assumptions:
    given = {name: figure for name, figure in old.figures.items() if name in PLAN_INPUTS and figure == figure}
    if "users" in given:
        given = {name: figure for name, figure in given.items() if name not in ("input_tokens", "output_tokens")}
    return Assumptions({name: each.values for name, each in read_options(with_catalogue(given, catalogue)).items()})


def _closed_then(old: OldApproval, first: Approval, journal: Sequence[Entry]) -> list[Entry]:
    """The entries that it was approved on top of: their months' budget is what they say, and not the plan's."""
    last = 0.0
    for place, month in enumerate(first.months["month"][:MONTHS]):
        entries = [entry for entry in journal if first_of_month(entry.month) == month and entry.line in CASH_USES]
        spent = [sum(entry.amount for entry in entries if entry.line == use) for use in CASH_USES]
        budget = [old.cash[use][place] for use in CASH_USES]
        if entries and not np.allclose(spent, budget, 0, _ROUNDING):
            break
        planned = sum(first.months[line][place] for line in LINES)
        planned += first.months["prepaid"][place] - first.months["amortised"][place]
        last = month if entries and not math.isclose(planned, sum(spent), abs_tol=1) else last
    return [entry for entry in journal if first_of_month(entry.month) <= last]


def _shares(parts: Any) -> Any:
    """Of each column's total. With no total, all goes to the last row."""
    totals, shares = parts.sum(axis=0), np.zeros_like(parts)
    shares[-1] = 1
    return np.divide(parts, totals, out=shares, where=np.abs(totals) > _ROUNDING)


def _by_period(amounts: Any, like: Any) -> Any:
    """What was later than MONTHS is spread over today's longer periods as `like` is, or else goes in the first."""
    shares = np.flip(_shares(np.flip(like[MONTHS:])))
    return np.append(amounts[:MONTHS], amounts[MONTHS] * shares)


def _as_cost(old: OldApproval, planned: Approval, in_cash: Approval, is_open: Any) -> dict[str, Any]:
    """`in_cash` is the same plan with nothing paid up front, so its costs are what each line pays as it goes."""
    cash = {use: _by_period(old.cash[use], in_cash.months[use]) for use in (*COMPUTE_USES, "revenue")}
    others = np.array([in_cash.months[line] for line in OTHER_LINES])
    rest = _by_period(old.cash["not_split"], others.sum(axis=0)) - planned.months["prepaid"] * is_open
    cash |= dict(zip(OTHER_LINES, rest * _shares(others), strict=True))
    cost = {line: amounts + (planned.months[line] - in_cash.months[line]) for line, amounts in cash.items()}
    return {
        line: np.where((np.abs(amounts - planned.months[line]) < _ROUNDING) | ~is_open, planned.months[line], amounts)
        for line, amounts in cost.items()
    }


def as_approved(old: OldApproval, now: Assumptions, catalogue: Catalogue) -> tuple[Assumptions, Approval]:
    """The approved inputs, and today's approval of them. If this release cannot plan them, the saved ones stand in."""
    with suppress(InputError):
        return (then := _inputs_then(old, catalogue)), approved_now(then)
    a = now.replace(**old.frozen, start_date=old.figures["start_date"])
    return a, approved_now(a)


def migrated(
    old: OldApproval, a: Assumptions, first: Approval, typed: Sequence[Entry], added: Sequence[Entry]
) -> Approval:
    """`a` and `first` are as approved. The `added` entries spread an up-front payment among those that were `typed`."""
    closed = _closed_then(old, first, typed)
    last = max((entry.month for entry in closed), default=0)
    planned = approved_now(a, [*closed, *(entry for entry in added if entry.month <= last)]) if closed else first
    in_cash = approved_now(a.replace(contract_upfront=0.0), closed) if a.contract_upfront else planned
    is_open = planned.months["month"] > last
    months = {**planned.months, **_as_cost(old, planned, in_cash, is_open)}
    if closed:
        # A closed month with no entries stood at an earlier approval's budget, which is no longer known.
        gap = sum(old.cash[use].sum() for use in CASH_USES) - sum(months[line].sum() for line in LINES)
        months["other_cost"][np.argmax(is_open)] += gap if abs(gap) >= NO_CHANGE else 0.0
    figures = {**planned.figures, **{name: old.figures[name] for name in _RESULTS}}
    figures |= {
        "ask": math.nan,
        "npv": math.nan,
        "launch_date": figures["finish_date"],
        "revenue": months["revenue"].sum(),
    }
    for name in ("total_cost", "budget_cash"):
        if abs(figures[name] - planned.figures[name]) < _ROUNDING:
            figures[name] = planned.figures[name]
    return Approval(figures, months)
