"""Each request's closed months: its entries, against the budget that was approved for them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from chinchilla_xl.core.close.progress import NEARLY_ALL
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.portfolios.approval import BUILDING, CARRIED, PARTS, TERMS, Frozen
from chinchilla_xl.core.portfolios.costing import added_up_to, timeline_from
from chinchilla_xl.core.portfolios.journal import COST_LINES, Books, entered
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.spending import drivers_of
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import case, clipped, largest, smallest
from chinchilla_xl.core.tracing.columns import ANY_TEXT
from chinchilla_xl.core.tracing.dates import month_start
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.periods import MONTHS
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_LINES_OF = {part: (part,) for part in PARTS} | {BUILDING: ("experiments_cost", "train_cost")}


class ToDate(NamedTuple):
    """Each figure has a value for each request."""

    # Each of TERMS and CARRIED. A request that is not approved has its live ones.
    held: Mapping[str, Any]
    # Each of COST_LINES and PARTS, and then the whole.
    entered: dict[str, Any]
    spent: Any
    # Each of PARTS: as approved, and as today's inputs would have it.
    budget: dict[str, Any]
    planned: dict[str, Any]
    # The budget of the months since its last entry, and of the lines with none that Not split does not cover.
    accrued: Any
    # Its budget for building that is neither entered nor accrued.
    unspent: Any
    # Its tokens say that its run is over.
    is_done: Any


def parts_until(day: Value, terms: Mapping[str, Any], found: Split, parts: Any = PARTS) -> dict[str, Any]:
    """What these terms cost before that day."""
    project, start = found.bought.solution.project, terms["start_date"]
    timeline = timeline_from(found.company.a.start_date, found.requests.a)._replace(start_date=start)
    project = project._replace(drivers=drivers_of(terms), basis=project.basis._replace(timeline=timeline))
    days = step("Days from its start", largest(day - start, 0), Unit.COUNT)
    lines = added_up_to(project, tuple(line for part in parts for line in _LINES_OF[part]), days)
    return {part: sum(lines[line] for line in _LINES_OF[part]) for part in parts}


def _billed_until(books: Books, names: Any, first: Value, until: Value) -> Any:
    """The end of the month of each request's last entry. Excel 2016 has no MAXIFS, so the months are halved."""
    day = first
    for power in reversed(range(MONTHS.bit_length())):
        tried = step("If it has an entry from", month_start(day, 2**power - 1), Unit.DATE)
        is_later = entered(books, names, ANY_TEXT, tried, until, counts=True) > 0
        day = step("Its entries run at least until", where(is_later, month_start(tried, 1), day), Unit.DATE)
    return day


def to_date(found: Split, books: Books, names: Any, frozen: Frozen, ledger: Ledger) -> ToDate:
    in_use, live, period = found.requests.in_use, found.funded.terms, (case(ledger.month, 0), ledger.until)
    with section("Each request's plan, in the closed months", in_use):
        planned = parts_until(ledger.until, live, found)
    with section("Each request's approved budget, in the closed months", in_use):
        held = {
            name: step(label, otherwise(frozen[name], live.get(name, 0.0)), unit)
            for name, (label, unit) in (TERMS | CARRIED).items()
        }
        closed = parts_until(ledger.until, held, found)
        budget = {
            part: step(f"Budget: {PARTS[part]}", closed[part] + held[f"{part}_carried"], Unit.MONEY) for part in PARTS
        }
        billed = parts_until(_billed_until(books, names, *period), held, found)
    with section("Each request's entries", in_use):
        amounts = {
            line: step(f"Entered: {label}", entered(books, names, line, *period), Unit.MONEY)
            for line, label in COST_LINES.items()
        }
        spent = step("Spent", sum(amounts.values()), Unit.MONEY)
        amounts[BUILDING] = sum(amounts[line] for line in _LINES_OF[BUILDING])
        tokens = step("Tokens trained so far", entered(books, names, "tokens", *period), Unit.TOKENS)
        is_done = tokens >= largest(otherwise(found.effect.tokens, NO_LIMIT), 1) * NEARLY_ALL
        is_done = step("Its run is done", is_done, Unit.NONE)
        late = {part: clipped(closed[part] - billed[part], 0, budget[part]) for part in PARTS}
        late = {part: step(f"Since its last entry: {PARTS[part]}", late[part], Unit.MONEY) for part in PARTS}
        missing = {}
        for part, lines in _LINES_OF.items():
            entries = sum(entered(books, names, line, *period, counts=True) for line in lines)
            earlier = where(entries > 0, 0.0, budget[part] - late[part])
            missing[part] = step(f"No entry before that: {PARTS[part]}", earlier, Unit.MONEY)
        late[BUILDING] = where(is_done, 0.0, late[BUILDING])
        in_all = step("No entry before that: all lines", sum(missing.values()), Unit.MONEY)
        shared = step("Of that, under Not split", smallest(largest(amounts["not_split"], 0), in_all), Unit.MONEY)
        accrued = step("Accrued", in_all - shared + sum(late.values()), Unit.MONEY)
        covered = amounts[BUILDING] + missing[BUILDING] + late[BUILDING] + amounts["not_split"] - shared
        unspent = step("Building that is not spent", budget[BUILDING] - covered, Unit.MONEY)
        return ToDate(held, amounts, spent, budget, planned, accrued, unspent, is_done)
