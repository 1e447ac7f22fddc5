"""What a portfolio's close tells its reader: where the company stands, and what has changed."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.close.notices import news
from chinchilla_xl.core.portfolios.allocation import WHOLE_UNIT
from chinchilla_xl.core.portfolios.requests import can_hold
from chinchilla_xl.core.portfolios.review import Review
from chinchilla_xl.core.tracing.cases import largest
from chinchilla_xl.core.tracing.display import Text, fill, join, money, month_text, signed_money
from chinchilla_xl.core.tracing.formula import Value, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

NO_REQUEST, PREPAID, COMPANY = "Belongs to no request", "Cash paid ahead of cost", "The company, against its cap"


def position(close: Review, cap: Value, sign: Text) -> Any:
    """Where the company stands. It is empty until a month is closed."""
    outlook, life, until = close.forecast.period, close.forecast.life.company, close.period_until
    company, is_past = outlook.company, until < close.ledger.until
    closed, counted = (month_text(largest(day - 1, 1)) for day in (close.ledger.open_from, until))
    since = life.spent + life.accrued - company.spent - company.accrued
    accrued = where(
        abs(company.accrued) > WHOLE_UNIT, fill(", and accrued {}", signed_money(company.accrued, sign)), ""
    )
    stands = fill(
        "{}, the company has spent {}{}. Its forecast for the budget period is {}{}, against a cap of {}.{}",
        where(is_past, join("In the budget period, which ended in ", counted), join("Through ", counted)),
        money(company.spent, sign),
        accrued,
        money(close.figures["budget_cash"], sign),
        where(abs(outlook.prepaid) > WHOLE_UNIT, " in cash", ""),
        money(cap, sign),
        where(is_past, fill(" The months since, through {}, cost {}.", closed, signed_money(since, sign)), ""),
    )
    return step("Where the company stands", where(close.ledger.open_from > 0, stands, ""), Unit.NONE)


def changes(close: Review, sign: Text) -> Any:
    """Since the last row of the history that differs from now."""
    parts = [each for each in news(close.change) if can_hold(each.raised)]
    words = [step(each.topic, where(each.raised, join(each.text(sign), " "), ""), Unit.NONE) for each in parts]
    return join(*words, "")
