"""Who has spent what, and where each request will end up, in the budget period.

Closed months take the journal, and open months the model. As in a plan, what was approved for a closed month and has
no entry is accrued, and money not yet spent on building is a delay. Idle hours and price differences are the
company's, on whichever rows the journal has them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.portfolios.across import for_each, in_all
from chinchilla_xl.core.portfolios.approval import BUILDING, PARTS, Frozen
from chinchilla_xl.core.portfolios.budgets import ToDate, parts_until
from chinchilla_xl.core.portfolios.journal import DIFFERENCE, IDLE
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import clipped, largest, smallest, to_cents
from chinchilla_xl.core.tracing.dates import LAST_DATE
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_NOT_HOURS = ("api_cost", "fixed_cost", "service_cost")


class Position(NamedTuple):
    """The forecast is the sum of the four figures before it."""

    spent: Any
    accrued: Any
    # Price differences that the journal has on a request. They go from its row to that of no request.
    moved: Any
    to_come: Any
    forecast: Any
    left: Any


POSITION_LABELS = Position("Spent", "Accrued", "Price differences moved", "Still to come", "Forecast", "Left")


class Forecast(NamedTuple):
    each: Position
    # What belongs to no request has the money that no request was approved. The company has the cap, in cash.
    unassigned: Position
    company: Position
    # Up-front payments in the budget period, less their share of its cost.
    prepaid: Any
    # What the requests' variances hold of the approved price differences.
    inferred: Any
    # The building that each request has done: at the prices that it paid, and at today's.
    done: Any
    done_today: Any
    # Each request's approved hours, and its share by those of the company's idle hours and of their cost.
    hours: Any
    idle_hours: Any
    idle_cost: Any


def _position(money: Any, *parts: Any) -> Position:
    steps = [step(label, part, Unit.MONEY) for label, part in zip(POSITION_LABELS, parts, strict=False)]
    total = step(POSITION_LABELS.forecast, sum(steps), Unit.MONEY)
    return Position._make((*steps, total, step(POSITION_LABELS.left, to_cents(money - total), Unit.MONEY)))


def _towards(label: str, amount: Any, limit: Any) -> Value:
    """As much of the amount as lies between nothing and the limit, which may be negative."""
    return step(label, clipped(amount, smallest(limit, 0), largest(limit, 0)), Unit.MONEY)


def _price_differences(so_far: ToDate, variance: Any, room: Value) -> Any:
    """The part of each request's variance that its hours can explain, at the prices that the company pays for them.

    Together they are no more than `room`. A bill may give the dear hours to any team, so no team has a fixed share.
    """
    hourly = sum(so_far.budget[part] for part in PARTS if part not in _NOT_HOURS)
    others = largest(sum(so_far.entered[part] - so_far.budget[part] for part in _NOT_HOURS), 0)
    on_hours = step("Variance that may be on its hours", variance - others, Unit.MONEY)
    dearer = step("Its hours may be dearer by", clipped(on_hours, 0, hourly * so_far.held["premium"]), Unit.MONEY)
    cheaper = step("Or cheaper by", clipped(-on_hours, 0, hourly * so_far.held["discount"]), Unit.MONEY)
    up, down = step("All that are dearer", in_all(dearer)), step("All that are cheaper", in_all(cheaper))
    net = _towards("Those, within the approved differences", up - down, room)
    up_share = step("Share of the dearer that counts", where(up - down > net, (net + down) / up, 1.0), Unit.SHARE)
    down_share = step("Share of the cheaper that counts", where(up - down < net, (up - net) / down, 1.0), Unit.SHARE)
    return step("Its price difference", dearer * up_share - cheaper * down_share, Unit.MONEY)


def _building(found: Split, so_far: ToDate, shortfall: Any) -> tuple[Any, Any, Any]:
    """What is done, that at today's prices, and what is still to come. `shortfall` is that on all of its lines."""
    held, live, budget = so_far.held, found.funded.terms, so_far.budget[BUILDING]
    # Cheap hours can make building look behind, while dear hours on another line make up for them.
    behind = largest(clipped(shortfall, so_far.unspent - budget * held["discount"], so_far.unspent), 0)
    done = step("Building that is done", budget - behind, Unit.MONEY)
    now, then = (terms["gpus"] * terms["run_end"] for terms in (live, held))
    scale = where(then * held["price"] > 0, live["price"] / held["price"] * smallest(now / then, 1), 1.0)
    done_today = step("That, at today's prices", (done - held["repriced"]) * scale, Unit.MONEY)
    end = otherwise(found.company.a.budget_end + 1, LAST_DATE)
    in_period = step("Building in the budget period", parts_until(end, live, found, [BUILDING])[BUILDING], Unit.MONEY)
    # A closed month may run on past the budget's end.
    least = smallest(in_period - so_far.planned[BUILDING], 0)
    to_come = where(so_far.is_done, least, largest(in_period - done_today, least))
    rest = found.funded.budget_charge - in_period - sum(so_far.planned[part] for part in PARTS if part != BUILDING)
    return done, done_today, to_come + rest


def forecast(found: Split, so_far: ToDate, frozen: Frozen, ledger: Ledger) -> Forecast:
    in_use, period, cap, entered = found.requests.in_use, found.times.budget, found.company.a.budget, so_far.entered
    with section("What belongs to no request"):
        stray = to_cents(ledger.to_date("Spent, in all", *ledger.entered.values()) - in_all(so_far.spent))
        named = {
            line: ledger.to_date("Entered under one line", ledger.entered[line]) - in_all(entered[line])
            for line in (IDLE, DIFFERENCE, *_NOT_HOURS)
        }
        loose = step("That which may be idle hours or price differences", stray - sum(named.values()), Unit.MONEY)
        idle = ledger.to_date("Idle capacity with no entry", ledger.accrued[IDLE])
        as_idle = _towards("Taken as idle capacity", loose, idle)
        approved = ledger.to_date("Approved price differences", ledger.approved[DIFFERENCE])
        stated = ledger.to_date("Entered as price differences", ledger.entered[DIFFERENCE]) + loose - as_idle
        room = step("Left for the requests' entries", approved - _towards("Entered", stated, approved), Unit.MONEY)
    with section("Each request's forecast", in_use):
        variance = so_far.spent - entered[DIFFERENCE] + so_far.accrued - sum(so_far.budget.values())
        variance = step("Its variance", variance, Unit.MONEY)
        difference = _price_differences(so_far, variance, room)
        done, done_today, to_come = _building(found, so_far, difference - variance)
        each = _position(found.each.approved, so_far.spent, so_far.accrued, -difference - entered[DIFFERENCE], to_come)
        hours = for_each("Approved hours", otherwise(frozen["hours"], found.funded.budget_hours), Unit.HOURS, in_use)
    with section("The company's forecast"):
        inferred = step("Price differences in the requests' entries", to_cents(in_all(difference)), Unit.MONEY)
        owed = ledger.to_date("Price differences with no entry", ledger.accrued[DIFFERENCE])
        accrued = idle - as_idle + owed - _towards("Of those, under other lines", loose - as_idle + inferred, owed)
        closed = ledger.to_date("Planned for closed months", ledger.planned[IDLE], ledger.planned[DIFFERENCE])
        parts = stray, to_cents(accrued), to_cents(-in_all(each.moved)), to_cents(period.unrecovered - closed)
        unassigned = _position(cap - found.totals.approved, *parts)
        prepaid = step("Cash, beyond cost", to_cents(period.cash - period.total_cost), Unit.MONEY)
        company = _position(cap - prepaid, *(in_all(row) + part for row, part in zip(each, parts, strict=False)))
        all_hours = step("All approved hours", in_all(hours), Unit.HOURS)
    with section("Each request's share of idle hours", in_use):
        share = step("Share of approved hours", where(all_hours > 0, hours / all_hours, 0.0), Unit.SHARE)
        idle_hours = step("Its idle hours", share * period.idle_hours, Unit.HOURS)
        idle_cost = step("Their cost", share * period.idle_cost, Unit.MONEY)
    return Forecast(each, unassigned, company, prepaid, inferred, done, done_today, hours, idle_hours, idle_cost)
