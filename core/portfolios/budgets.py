"""Each request's closed months: its entries, against the budget that was approved for them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.close.progress import NEARLY_ALL
from chinchilla_xl.core.finance.lines import BUILDING
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.amounts import reached
from chinchilla_xl.core.portfolios.approval import CARRIED, MARKS, PARTS, RUN, STAGES, TERMS, Frozen
from chinchilla_xl.core.portfolios.costing import added_up_to, timeline_from
from chinchilla_xl.core.portfolios.journal import COST_LINES, NOT_HOURS, Books, entered
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.not_split import NotSplit, Unnamed, later_work, unnamed_costs
from chinchilla_xl.core.portfolios.spending import drivers_of
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import HALF_CENT, case, clipped, largest, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT
from chinchilla_xl.core.tracing.dates import LAST_DATE, month_start
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_LINES_OF = {part: (part,) for part in PARTS} | {RUN: ("experiments_cost", "train_cost")}


class ToDate(NamedTuple):
    """Each figure has a value for each request."""

    # Each of COST_LINES and PARTS, and then the whole.
    entered: dict[str, Any]
    spent: Any
    # Each of PARTS, as approved.
    budget: dict[str, Any]
    unnamed: Unnamed
    # The budget for GPU-hours, and the shares by which those hours may be dearer or cheaper than their price.
    hourly: Any
    premium: Any
    discount: Any
    # The budget of the months since its last entry, and of the lines with none that Not split does not cover.
    accrued: Any
    # The part of that which is NOT_HOURS, and the first day that any of it is for.
    accrued_others: Any
    accrued_from: Any
    # Each of STAGES: its budget that is neither entered nor accrued.
    unspent: dict[str, Any]
    # Those that it has trained, and the budget of its run since its last entry.
    tokens: Any
    run_since: Any


class Budgets(NamedTuple):
    """Each figure has a value for each request."""

    # Each of TERMS and CARRIED. A request that is not approved has its live terms, and nothing carried.
    held: Mapping[str, Any]
    # It has only a plain amount.
    is_plain: Any
    # The end of the month of its last entry, and each of PARTS as approved until then.
    billed_until: Any
    billed: dict[str, Any]
    # Every closed month, and those of the budget period.
    life: ToDate
    period: ToDate
    # Each of PARTS in every closed month, as today's inputs would have it.
    planned: dict[str, Any]
    # What was approved for the days of a closed month that follow the budget's end.
    past_end: Any


def _parts_until(day: Value, terms: Mapping[str, Any], found: Split) -> dict[str, Any]:
    """What these terms cost before that day."""
    project, start = found.bought.solution.project, terms["start_date"]
    timeline = timeline_from(found.company.a.start_date, found.requests.a)._replace(start_date=start)
    project = project._replace(drivers=drivers_of(terms), basis=project.basis._replace(timeline=timeline))
    days = step("Days from its start", largest(day - start, 0), Unit.COUNT)
    lines = added_up_to(project, tuple(line for lines in _LINES_OF.values() for line in lines), days)
    if "monthly_amount" in terms:
        lines["fixed_cost"] = lines["fixed_cost"] + terms["monthly_amount"] * (reached(day, terms) - reached(0, terms))
    return {part: sum(lines[line] for line in _LINES_OF[part]) for part in PARTS}


def lines_that_show(part: str) -> tuple[str, ...]:
    """Those whose entries show that it is billed. A run that is late or early moves the months of both stages."""
    return BUILDING if part in STAGES else (part,)


def _entered_until(books: Books, names: Any, line: str, first: Value, until: Value) -> Any:
    """The end of the month of each request's last amount under this line, or of its last entry at all under ANY_TEXT.

    Excel 2016 has no MAXIFS, so the months are halved.
    """
    day = first
    for power in reversed(range(MONTHS.bit_length())):
        tried = step("If it has an entry from", month_start(day, 2**power - 1), Unit.DATE)
        is_later = entered(books, names, line, tried, until, counts=line == ANY_TEXT) > 0
        day = step("Its entries run at least until", where(is_later, month_start(tried, 1), day), Unit.DATE)
    return day


def _approved_until(
    held: Mapping[str, Any], found: Split, first: Value, last: Value
) -> Callable[[Value], dict[str, Any]]:
    """Gives each of PARTS, as approved, before any day. There is no budget after `last`.

    The terms give the budget after the last of MARKS. Before that they only spread the amounts that were brought
    forward, which is by days if the terms have no cost there.
    """
    days = [first, *(held[f"mark_{mark}"] for mark in MARKS)]
    costs = [dict.fromkeys(PARTS, 0.0), *(_parts_until(day, held, found) for day in days[1:])]

    def until(day: Value) -> dict[str, Any]:
        day = step("Its budget counts until", smallest(day, last), Unit.COUNT)
        cost, budget = _parts_until(day, held, found), {}
        for part, label in PARTS.items():
            amount = largest(cost[part] - costs[-1][part], 0)
            for mark, (opens, closes), (low, high) in zip(MARKS, pairwise(days), pairwise(costs), strict=True):
                rise, by_days = high[part] - low[part], (day - opens) / largest(closes - opens, 1)
                share = clipped(
                    where(rise > HALF_CENT, (cost[part] - low[part]) / largest(rise, HALF_CENT), by_days), 0, 1
                )
                amount = amount + share * (held[f"{part}_{mark}"] - held.get(f"{part}_{mark - 1}", 0.0))
            budget[part] = step(f"Budget: {label}", amount, Unit.MONEY)
        return budget

    return until


def is_done(tokens: Any, terms: Mapping[str, Any]) -> Any:
    """Whether these tokens say that the run of these terms is over."""
    return step("Its run is done", tokens >= largest(terms["run_tokens"], 1) * NEARLY_ALL, Unit.NONE)


def _hours(held: Mapping[str, Any], budget: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """Months that were closed when it was approved keep the range of prices that they had."""
    parts = [part for part in PARTS if part not in NOT_HOURS]
    hourly = step("Budget for GPU-hours", sum(budget[part] for part in parts), Unit.MONEY)
    before = where(hourly > 0, smallest(sum(held[f"{part}_{MARKS[-1]}"] for part in parts) / hourly, 1), 0.0)
    before = step("Share of that, brought forward", before, Unit.SHARE)
    premium, discount = (
        step(TERMS[name].label, before * held[f"{name}_before"] + (1 - before) * held[name], Unit.SHARE)
        for name in ("premium", "discount")
    )
    return hourly, premium, discount


def _billed_shares(budget: Mapping[str, Any], bills: Callable[[str], Any], is_new: Any) -> dict[str, Any]:
    """Each of PARTS: the share of its budget that counts. Nothing was approved for a new request beyond its bills."""
    spare, shares = bills("not_split"), {}
    for part, label in PARTS.items():
        billed = step(f"Billed, with any Not split: {label}", sum(map(bills, _LINES_OF[part])) + spare, Unit.MONEY)
        share = where(is_new, clipped(billed / largest(budget[part], HALF_CENT), 0, 1), 1.0)
        shares[part] = step("Share of its budget that counts", share, Unit.SHARE)
        spare = step("Not split that is left", clipped(billed - budget[part], 0, largest(spare, 0)), Unit.MONEY)
    return shares


def budgets(
    found: Split, books: Books, names: Any, frozen: Frozen, life: Ledger, period: Ledger, is_followed: Any
) -> Budgets:
    """`is_followed` is whether the portfolio has an approval."""
    in_use, live, first = found.requests.in_use, found.funded.terms, case(life.month, 0)
    with section("Each request's plan, in the closed months", in_use):
        planned = _parts_until(life.until, live, found)
    with section("Each request's approved budget, in the closed months", in_use):
        held = {
            name: step(label, otherwise(frozen[name], live.get(name, 0.0)), unit)
            for name, (label, unit) in (TERMS | CARRIED).items()
        }
        is_plain: Any = step("It is a plain amount", held["training_end"] + held["demand_until"] == 0, Unit.NONE)
        billed_until, trained_until = (
            _entered_until(books, names, line, first, life.until) for line in (ANY_TEXT, "tokens")
        )
        is_new = is_followed & np.isnan(frozen["approved"])
        last = step("Its budget ends", where(is_new, billed_until, LAST_DATE), Unit.COUNT)
        by_terms = _approved_until(held, found, first, last)
        in_full = by_terms(billed_until)
        shares = _billed_shares(in_full, lambda line: entered(books, names, line, first, life.until), is_new)
        billed = {part: amount * shares[part] for part, amount in in_full.items()}

        def approved_until(day: Value) -> dict[str, Any]:
            return {part: amount * shares[part] for part, amount in by_terms(day).items()}

        in_period = approved_until(smallest(otherwise(found.company.a.budget_end + 1, LAST_DATE), life.until))

    def not_split(until: Value, amount: Any, tokens: Any, is_over: Any) -> NotSplit:
        since = partial(entered, books, names, until=until)
        is_entered = step("It has Not split", since("not_split", first, counts=True) > 0, Unit.NONE)
        return NotSplit(is_entered, amount, later_work(amount, since, trained_until, held, tokens, is_over))

    def to_date(until: Value) -> ToDate:
        budget = approved_until(until)
        amounts = {
            line: step(f"Entered: {label}", entered(books, names, line, first, until), Unit.MONEY)
            for line, label in COST_LINES.items()
        }
        spent = step("Spent", sum(amounts.values()), Unit.MONEY)
        amounts[RUN] = sum(amounts[line] for line in _LINES_OF[RUN])
        tokens = step("Tokens trained so far", entered(books, names, "tokens", first, until), Unit.TOKENS)
        is_over = is_done(tokens, held)
        late, open_budget, missing = {}, {}, {}
        for part, label in PARTS.items():
            late[part] = step(f"Since its last entry: {label}", largest(budget[part] - billed[part], 0), Unit.MONEY)
            earlier = budget[part] - late[part]
            unentered = largest(earlier + held.get(f"{part}_catch_up", 0.0) - amounts[part], 0)
            open_budget[part] = step("Due before that, beyond its entries", unentered, Unit.MONEY)
            entries = sum(entered(books, names, line, first, until, counts=True) for line in lines_that_show(part))
            # A plain amount was approved for no line, so an entry under any is its own.
            missing[part] = step("With no entry at all", where(is_plain | (entries > 0), 0.0, earlier), Unit.MONEY)
        late[RUN] = where(is_over, 0.0, late[RUN])
        bills = not_split(until, amounts["not_split"], tokens, is_over)
        unnamed = unnamed_costs(bills, open_budget, missing, budget[RUN] > 0)
        accrued = step("Accrued", unnamed.accrued + sum(late.values()), Unit.MONEY)
        others = step("Of that, not hours", smallest(sum(missing[part] + late[part] for part in NOT_HOURS), accrued))
        since = largest(held["start_date"], where(unnamed.accrued > WHOLE_UNIT, 0.0, billed_until))
        since = step("It is accrued from", where(accrued > WHOLE_UNIT, since, LAST_DATE), Unit.COUNT)
        unspent = {stage: budget[stage] - amounts[stage] - unnamed.building[stage] - late[stage] for stage in STAGES}
        return ToDate(
            amounts, spent, budget, unnamed, *_hours(held, budget), accrued, others, since, unspent, tokens, late[RUN]
        )

    with section("Each request's entries, in every closed month", in_use):
        so_far = to_date(life.until)
    with section("Each request's entries, in the budget period", in_use):
        within = to_date(period.until)
        past_end = step(
            "Approved past the budget's end", sum(within.budget.values()) - sum(in_period.values()), Unit.MONEY
        )
    return Budgets(held, is_plain, billed_until, billed, so_far, within, planned, past_end)
