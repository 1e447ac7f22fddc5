"""Who has spent what, and where each request will end up: in the budget period, and over its whole life.

Closed months take the journal, and open months the model. As in a plan, what was approved for a closed month and has
no entry is accrued, and money not yet spent on building is a delay. Idle hours and price differences are the
company's, on whichever rows the journal has them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.portfolios.across import for_each, in_all, whole
from chinchilla_xl.core.portfolios.amounts import months_left, still_open
from chinchilla_xl.core.portfolios.approval import PARTS, POST_TRAINING, RUN, STAGES, Frozen, is_as_approved
from chinchilla_xl.core.portfolios.budgets import Budgets, ToDate, is_done
from chinchilla_xl.core.portfolios.delays import Delay, delays
from chinchilla_xl.core.portfolios.journal import DIFFERENCE, IDLE, NOT_HOURS
from chinchilla_xl.core.portfolios.ledger import Ledger
from chinchilla_xl.core.portfolios.pooling import Spend
from chinchilla_xl.core.portfolios.split import Split
from chinchilla_xl.core.tracing.cases import HALF_CENT, clipped, largest, smallest, to_cents
from chinchilla_xl.core.tracing.columns import column_least
from chinchilla_xl.core.tracing.dates import HOURS_A_DAY, LAST_DATE
from chinchilla_xl.core.tracing.formula import Value, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit

_PERIOD, _LIFE = "in the budget period", "over the whole life"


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


class Outlook(NamedTuple):
    each: Position
    # What belongs to no request has the money that no request was approved. The company has the cap, in cash.
    unassigned: Position
    company: Position
    # Up-front payments, less their share of the cost.
    prepaid: Any


class Idle(NamedTuple):
    """What tells whether the idle capacity of the closed months can be as it is accrued."""

    accrued: Any
    # Each request's hours under their approval, and idle capacity over its own. Under a contract, the two cancel.
    unused: Any
    over: Any
    # Spend with no request that may be for GPU-hours, and is neither near its month's accrual nor a request's bill.
    unexplained: Any


class _Closed(NamedTuple):
    # What is spent, accrued and moved: for each request, and for none.
    each: tuple[Any, Any, Any]
    unassigned: tuple[Any, Any, Any]
    inferred: Any
    unnamed: Any
    # What each request is under its budget, but for price differences.
    shortfall: Any
    idle: Idle


class Building(NamedTuple):
    """Each of STAGES, as far as each request has done it. All but `paid` are at today's prices."""

    paid: dict[str, Any]
    by_cost: dict[str, Any]
    # The run's tokens may differ from its cost, up to what that cost buys at the lowest price that it has had.
    done: dict[str, Any]
    run_bought: Any


class Forecast(NamedTuple):
    period: Outlook
    life: Outlook
    # The cost after the budget period: each request's, and the company's.
    later: Any
    company_later: Any
    # What the requests' variances hold of the approved price differences.
    inferred: Any
    # What is entered with no request, and taken to be bills that the requests have accrued.
    unnamed: Any
    idle: Idle
    building: Building
    # What a plain amount has for each open month.
    monthly_amount: Any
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


def _price_differences(so_far: ToDate, on_hours: Any, room: Value) -> Any:
    """The part of each request's variance that its hours can explain, at the prices that the company pays for them.

    Together they are no more than `room`. A bill may give the dear hours to any team, so no team has a fixed share.
    """
    hourly = so_far.hourly
    dearer = step("Its hours may be dearer by", clipped(on_hours, 0, hourly * so_far.premium), Unit.MONEY)
    cheaper = step("Or cheaper by", clipped(-on_hours, 0, hourly * so_far.discount), Unit.MONEY)
    up, down = step("All that are dearer", in_all(dearer)), step("All that are cheaper", in_all(cheaper))
    net = _towards("Those, within the approved differences", up - down, room)
    up_share = step("Share of the dearer that counts", where(up - down > net, (net + down) / up, 1.0), Unit.SHARE)
    down_share = step("Share of the cheaper that counts", where(up - down < net, (up - net) / down, 1.0), Unit.SHARE)
    return step("Its price difference", dearer * up_share - cheaper * down_share, Unit.MONEY)


def _teams_bills(so_far: ToDate, ledger: Ledger) -> tuple[Any, Any]:
    """Of the `unowned` spend and the `unowned_others`, what is taken to be bills that the requests have accrued."""
    since = step("The first day that a request has accrued", column_least(whole(so_far.accrued_from)), Unit.COUNT)
    months = step("The month counts, since then", where(ledger.next_month > since, ledger.counts, 0.0), Unit.FLAG)
    others = _towards(
        "Their bills for other lines", in_all(ledger.unowned_others, months), in_all(so_far.accrued_others)
    )
    hours = in_all(ledger.unowned, months) - in_all(ledger.as_accrued, months)
    return _towards("Their other bills", hours, in_all(so_far.accrued) - others), others


def _closed(found: Split, so_far: ToDate, ledger: Ledger, when: str) -> _Closed:
    """Spend with no request counts against the accruals that it could be: the requests', and then the company's."""
    entered = so_far.entered
    with section(f"What belongs to no request, {when}"):
        stray = to_cents(ledger.to_date("Spent, in all", *ledger.entered.values()) - in_all(so_far.spent))
        hours, others = _teams_bills(so_far, ledger)
        loose = ledger.to_date("Entered with no request", ledger.unowned) - hours
        matched = {line: ledger.to_date("Accruals that it could be", row) for line, row in ledger.matched.items()}
        as_idle = _towards("Taken as idle capacity", loose, matched[IDLE])
        as_difference = _towards("Taken as price differences", loose - as_idle, matched[DIFFERENCE])
        approved = ledger.to_date("Approved price differences", ledger.approved[DIFFERENCE])
        stated = ledger.to_date("Entered as price differences", ledger.entered[DIFFERENCE]) + as_difference
        room = step("Left for the requests' entries", approved - _towards("Entered", stated, approved), Unit.MONEY)
    with section(f"Each request's variance, {when}", found.requests.in_use):
        variance = so_far.spent - entered[DIFFERENCE] + so_far.accrued - sum(so_far.budget.values())
        variance = step("Its variance", variance, Unit.MONEY)
        over = largest(sum(entered[part] - so_far.budget[part] for part in NOT_HOURS), 0) + entered["other_cost"]
        on_hours = step("Variance that may be on its hours", variance - over, Unit.MONEY)
        difference = _price_differences(so_far, on_hours, room)
        unused = clipped(difference - on_hours, -so_far.hourly, so_far.hourly)
        moved = step(POSITION_LABELS.moved, -difference - entered[DIFFERENCE], Unit.MONEY)
    with section(f"The company's accruals, {when}"):
        inferred = step("Price differences in the requests' entries", to_cents(in_all(difference)), Unit.MONEY)
        owed = ledger.to_date("Price differences with no entry", ledger.accrued[DIFFERENCE])
        owed = owed - _towards("Of those, under other lines", as_difference + inferred, owed)
        idle = ledger.to_date("Idle capacity with no entry", ledger.accrued[IDLE]) - as_idle
        over_idle = ledger.to_date("Entered as idle capacity", ledger.entered[IDLE]) + loose - as_difference + idle
        over_idle = over_idle - ledger.to_date("Approved idle capacity", ledger.approved[IDLE])
        unexplained = loose - ledger.to_date("Entered as it was accrued", ledger.as_accrued)
    each = so_far.spent, so_far.accrued, moved
    unassigned = stray, to_cents(idle + owed - hours - others), to_cents(-in_all(moved))
    doubts = Idle(idle, unused, over_idle, unexplained)
    return _Closed(each, unassigned, inferred, hours + others, difference - variance, doubts)


def _building_done(found: Split, budgets: Budgets, shortfall: Any, daily: Any) -> Building:
    """`shortfall` is that on all of the request's lines."""
    held, live, so_far = budgets.held, found.funded.terms, budgets.life
    now, then = (terms["gpus"] * (terms["run_end"] - terms["experiments_end"]) for terms in (live, held))
    scale = where(then * held["price"] > 0, live["price"] / held["price"] * smallest(now / then, 1), 1.0)
    scale = step("Cost of the same work, today over approved", scale, Unit.SHARE)
    paid, by_cost = {}, {}
    allowed: Any = 0.0
    for stage in STAGES:
        budget, unspent = so_far.budget[stage], step(f"Not spent: {PARTS[stage]}", so_far.unspent[stage], Unit.MONEY)
        # Cheap hours can make building look behind, while dear hours on another line make up for them.
        behind = step("Of that, to do", clipped(shortfall, unspent - budget * so_far.discount, unspent), Unit.MONEY)
        paid[stage], shortfall = budget - behind, shortfall - behind
        # Money beyond what was due is an overspend, and not progress. A short run leaves its days to post-training.
        allowed = step("The most that can be progress", allowed + budget + held[f"{stage}_catch_up"], Unit.MONEY)
        done = largest(smallest(paid[stage], allowed), 0)
        by_cost[stage] = step("Work done, at today's prices", (done - held[f"{stage}_repriced"]) * scale, Unit.MONEY)
        allowed = allowed - done
    bought = by_cost[RUN] + held["run_headroom"] * scale
    bought = step("The most that its cost buys", where((scale > 0) & (scale < 1), bought / scale, bought), Unit.MONEY)
    by_tokens = _run_by_tokens(found, so_far, paid[RUN], by_cost[RUN], daily)
    run = where(so_far.tokens > 0, smallest(by_tokens, bought), by_cost[RUN])
    return Building(paid, by_cost, by_cost | {RUN: step("Its run, as far as it is done", run, Unit.MONEY)}, bought)


def _run_by_tokens(found: Split, so_far: ToDate, paid: Any, by_cost: Any, daily: Any) -> Any:
    """The months that are accrued count as planned."""
    live = found.funded.terms
    share = step("Share of its tokens that is trained", so_far.tokens / largest(live["run_tokens"], 1), Unit.SHARE)
    days = live["experiments_end"] + share * (live["run_end"] - live["experiments_end"])
    return days * daily + by_cost * so_far.run_since / largest(paid, HALF_CENT)


def _behind(found: Split, budgets: Budgets, done_today: dict[str, Any], daily: Any) -> Any:
    """The building that is left, over what the plan has for the open months. Tokens end the run, whatever it cost."""
    live = found.funded.terms
    run, post_training = daily * live["run_end"], daily * (live["training_end"] - live["run_end"])
    done = where(is_done(budgets.life.tokens, live), run, smallest(done_today[RUN], run))
    done = done + smallest(done_today[POST_TRAINING], post_training)
    return step("Building that is behind", sum(budgets.planned[stage] for stage in STAGES) - done, Unit.MONEY)


def _to_come(found: Split, budgets: Budgets, period: Delay, life: Delay, open_from: Value) -> tuple[Any, Any]:
    """In the budget period, and in all: the plan's open months, and the delay."""
    is_open = open_from < otherwise(found.company.a.budget_end + 1, LAST_DATE)
    closed = step("Its plan for the closed months", sum(budgets.planned.values()), Unit.MONEY)
    in_period = where(is_open, found.funded.budget_charge - closed + period.charge, -budgets.past_end)
    return in_period, found.funded.charge - closed + life.charge


def _plain_to_come(found: Split, budgets: Budgets, frozen: Frozen, so_far: Any, open_from: Value) -> Any:
    """What a plain amount has for its open months.

    New money is what `so_far` leaves of it. New dates only spread what was approved for the open months, if it had any.
    """
    approved, held = found.each.approved, budgets.held
    is_same = budgets.is_plain & is_as_approved(approved, frozen)
    months = months_left(open_from, held)
    return where(is_same & (months > 0), held["monthly_amount"] * months, approved - so_far)


def _outlook(
    found: Split, closed: _Closed, to_come: Any, ledger: Ledger, plan: Spend, delay: Delay, when: str
) -> Outlook:
    cap = found.company.a.budget
    with section(f"Each request's forecast, {when}", found.requests.in_use):
        each = _position(found.each.approved, *closed.each, to_come)
    with section(f"The company's forecast, {when}"):
        planned = ledger.to_date("Planned for closed months", ledger.planned[IDLE], ledger.planned[DIFFERENCE])
        parts = *closed.unassigned, to_cents(plan.unrecovered - planned + delay.unrecovered)
        unassigned = _position(cap - found.totals.approved, *parts)
        prepaid = step("Cash, beyond cost", to_cents(plan.cash - plan.total_cost), Unit.MONEY)
        company = _position(cap - prepaid, *(in_all(row) + part for row, part in zip(each, parts, strict=False)))
    return Outlook(each, unassigned, company, prepaid)


def forecast(found: Split, budgets: Budgets, frozen: Frozen, life: Ledger, period: Ledger) -> Forecast:
    in_use, plan = found.requests.in_use, found.times.budget
    live, has_model = found.funded.terms, found.bought.has_model
    within, so_far = _closed(found, budgets.period, period, _PERIOD), _closed(found, budgets.life, life, _LIFE)
    with section("What each request has still to do", in_use):
        daily = step("A day of building", live["gpus"] * HOURS_A_DAY * live["price"], Unit.DAILY_MONEY)
        building = _building_done(found, budgets, so_far.shortfall, daily)
        behind = _behind(found, budgets, building.done, daily)
    period_delay, life_delay = delays(found, behind, daily, life.until)
    with section("What each request has still to spend", in_use):
        money = _plain_to_come(found, budgets, frozen, sum(so_far.each), life.until)
        monthly, plain = still_open(money, months_left(life.until, live), frozen)
        monthly = where(has_model, 0.0, monthly)
        modelled = _to_come(found, budgets, period_delay, life_delay, life.until)
        to_come, ever = (where(has_model, each, plain) for each in modelled)
        hours = for_each("Approved hours", otherwise(frozen["hours"], found.funded.budget_hours), Unit.HOURS, in_use)
    in_period = _outlook(found, within, to_come, period, plan, period_delay, _PERIOD)
    in_life = _outlook(found, so_far, ever, life, found.times.life, life_delay, _LIFE)
    with section("After the budget period"):
        company_later = step(
            "The company's", to_cents(in_life.company.forecast - in_period.company.forecast), Unit.MONEY
        )
        with section("", in_use):
            later = step("Each request's", to_cents(in_life.each.forecast - in_period.each.forecast), Unit.MONEY)
    with section("Each request's share of idle hours", in_use):
        all_hours = step("All approved hours", in_all(hours), Unit.HOURS)
        share = step("Share of approved hours", where(all_hours > 0, hours / all_hours, 0.0), Unit.SHARE)
        idle_hours = step("Its idle hours", share * plan.idle_hours, Unit.HOURS)
        idle_cost = step("Their cost", share * plan.idle_cost, Unit.MONEY)
    closed = so_far.inferred, so_far.unnamed, so_far.idle, building, monthly
    return Forecast(in_period, in_life, later, company_later, *closed, hours, idle_hours, idle_cost)
