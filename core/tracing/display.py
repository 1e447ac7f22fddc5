"""Numbers as people read them. These work on plain values, and trace to formulas for live text."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from chinchilla_xl.core.tracing.dates import day_of, month_of, year_of
from chinchilla_xl.core.tracing.formula import (
    JOIN,
    Formula,
    Term,
    Value,
    arithmetic,
    bracketed,
    call,
    cases,
    choose,
    has_formula,
    is_number,
    value_of,
    where,
)

Text: TypeAlias = str | Formula

MONTH_NAMES = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)
CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


def _rounded(value: float, decimals: float) -> str:
    # Halves go away from zero, as in Excel, even when binary puts them a hair below the half.
    scale = 10 ** int(decimals)
    units = math.floor(abs(value) * scale * (1 + 1e-15) + 0.5)
    return f"{(-units if value < 0 else units) / scale:,.{int(decimals)}f}"


def fixed(value: Any, decimals: Any = 0) -> Text:
    """1,234.5. FIXED, unlike TEXT, means the same in every language of Excel."""
    if isinstance(value, Formula):
        return call("FIXED", arithmetic(_rounded), value, decimals)
    return _rounded(value, decimals)


def _concatenate(*parts: Any) -> Any:
    if any(part != part for part in parts):
        return math.nan
    return "".join([f"{part:.15g}" if is_number(part) else part or "" for part in parts])


def join(*parts: Any) -> Text:
    present = [part for part in parts if not isinstance(part, str) or part]
    if not has_formula(*present):
        return _concatenate(*present)  # type: ignore[no-any-return]
    return Formula(
        Term(
            "&".join([bracketed(term, JOIN) for term in terms]),
            value_of(_concatenate, *[term.value for term in terms]),
            JOIN,
        )
        for terms in cases(*present)
    )


def fill(template: str, *figures: Any) -> Text:
    """str.format for `{}` alone."""
    first, *pieces = template.split("{}")
    return join(first, *(part for pair in zip(figures, pieces, strict=True) for part in pair))


def short(value: Value) -> Text:
    """Three figures and a suffix: 81.6B."""
    # The nudge rolls 999.6B over to 1.00T.
    digits = np.floor(np.log10(np.maximum(np.abs(value) * 1.0005, 1)))
    thousands = np.minimum(np.floor(digits / 3), 4)
    decimals = np.maximum(2 - digits + 3 * thousands, 0)
    return join(fixed(value / 1000**thousands, decimals), choose(thousands + 1, "", "K", "M", "B", "T"))


def percent(share: Value, decimals: int = 0) -> Text:
    return join(fixed(share * 100, decimals), "%")


def currency_sign(currency: Any) -> Text:
    sign = join(currency, " ")
    for code, symbol in CURRENCY_SIGNS.items():
        sign = where(currency == code, symbol, sign)
    return sign


def hourly(price: Value, sign: Text) -> Text:
    """With cents, and with more figures only if it has them."""
    return join(sign, fixed(price, where(np.abs(price * 100 - np.floor(price * 100 + 0.5)) < 1e-6, 2, 3)))


def money(amount: Value, sign: Text) -> Text:
    return join(sign, short(amount))


def month_text(day: Value) -> Text:
    """Jun 2027. TEXT would do it, but its format codes change with Excel's language."""
    return join(choose(month_of(day), *(name[:3] for name in MONTH_NAMES)), " ", year_of(day))


def date_text(day: Value) -> Text:
    """24 Jun 2027."""
    return join(day_of(day), " ", month_text(day))


def unit_cost(amount: Value, sign: Text) -> Text:
    return join(sign, fixed(amount, where(amount < 0.1, 4, 2)))


def signed_money(amount: Value, sign: Text) -> Text:
    """A negative amount is in brackets."""
    return join(where(amount < 0, "(", ""), money(np.abs(amount), sign), where(amount < 0, ")", ""))


def more_or_less(difference: Value, sign: Text) -> Any:
    return where(
        difference == 0, "the same", join(money(np.abs(difference), sign), where(difference < 0, " less", " more"))
    )
