"""Amounts as people type them: 70B, $20m, 20.000.000,00, 5.76×10^23, 3640 PF-days, 40 %."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import InputError, quoted
from chinchilla_xl.core.tracing.units import MONEY_UNITS, Unit


class Notation(NamedTuple):
    """What a column's header and the rest of its file say about a cell."""

    exponent: int = 0
    factor: float = 1.0
    percent: bool = False
    currency: str = ""
    # "." or ","; TYPED outside a file; UNKNOWN in a file that gives no evidence.
    decimal: str = "typed"
    # What an amount is for: a period such as "month", a "gpu", or "all" where a user says that it is as it stands.
    per: str = ""

    @property
    def has_unit(self) -> bool:
        return bool(self.exponent or self.percent or self.currency) or self.factor != 1


TYPED = Notation()
UNKNOWN = "unknown"
PF_DAY = 8.64e19
MAX_LENGTH = 100

SCALES = {
    **dict.fromkeys(("k", "thousand", "thousands", "tsd", "tausend", "milliers"), 3),
    **dict.fromkeys(("lakh", "lakhs"), 5),
    **dict.fromkeys(("crore", "crores"), 7),
    **dict.fromkeys(("m", "mm", "mn", "mln", "mio", "million", "millions", "millionen"), 6),
    **dict.fromkeys(("b", "bn", "bln", "billion", "billions", "mrd"), 9),
    **dict.fromkeys(("t", "tn", "trn", "trillion", "trillions"), 12),
    "quadrillion": 15,
}
_CODES = (
    "USD EUR GBP JPY CNY CHF CAD AUD NZD SGD HKD TWD INR KRW SEK NOK DKK PLN CZK HUF ILS AED SAR BRL MXN ZAR TRY"
    " IDR THB VND MYR CLP ARS RUB UAH NGN EGP PKR QAR KES ISK"
)
CURRENCY_MARKS = {
    "us$": "USD",
    "ca$": "CAD",
    "c$": "CAD",
    "au$": "AUD",
    "a$": "AUD",
    "s$": "SGD",
    "hk$": "HKD",
    "r$": "BRL",
    "€": "EUR",
    "euro": "EUR",
    "euros": "EUR",
    "£": "GBP",
    "₹": "INR",
    "rs": "INR",
    "₩": "KRW",
    "$": "$",
    "dollars": "$",
    "¥": "¥",
    "rmb": "CNY",
    "kr": "kr",
    "zł": "PLN",
    **{code.lower(): code for code in _CODES.split()},
}
# Patterns for the names that titles use.
CURRENCY_NAMES = {
    r"u\.?s\.? dollars?": "USD",
    "canadian dollars?": "CAD",
    "australian dollars?": "AUD",
    "new zealand dollars?": "NZD",
    "singapore dollars?": "SGD",
    "hong kong dollars?": "HKD",
    "(new )?taiwan dollars?": "TWD",
    "pounds( sterling)?|sterling": "GBP",
    "(japanese )?yen": "JPY",
    "yuan|renminbi": "CNY",
    "swiss francs": "CHF",
    "(indian )?rupees": "INR",
    "korean won": "KRW",
    "swedish kronor": "SEK",
    "norwegian kroner": "NOK",
    "danish kroner": "DKK",
    "reais": "BRL",
}
# A sign that several currencies use means the first, unless the plan names another.
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN"),
    "¥": ("JPY", "CNY"),
    "kr": ("SEK", "NOK", "DKK"),
}

CURRENCY_PATTERN = "|".join(map(re.escape, sorted(CURRENCY_MARKS, key=len, reverse=True)))
SCALE_PATTERN = "|".join(sorted(SCALES, key=len, reverse=True))
PER_HOUR_PATTERN = r"(?:/|per|an?) ?(?:(?:gpu|chip)[ /-]?)?(?:hour|hr|h)"
PF_DAYS_PATTERN = r"(?:pf|pflops?|petaflops?)(?:/s)?[ -]?days?"
_UNITS = {
    Unit.PARAMS: r"params?|parameters?",
    Unit.TOKENS: r"tokens?|toks?",
    Unit.FLOPS: rf"flops?|{PF_DAYS_PATTERN}",
    Unit.PRICE: PER_HOUR_PATTERN,
    Unit.SHARE: r"%|percent",
    Unit.TIMES: r"%|x|×|times",
    Unit.COUNT: r"gpus?|chips?|months?|users?|bits?",
    Unit.LENGTH: r"tokens?|toks?",
    Unit.SPEED: r"(?:tokens?|toks?) ?(?:/|per|a) ?s(?:ec(?:ond)?)?|tps",
    Unit.CHIP: r"tflops?(?:/s)?",
}
SCALED_UNITS = (Unit.PARAMS, Unit.TOKENS, Unit.FLOPS, Unit.MONEY, Unit.COUNT, Unit.LENGTH)
_MISTAKES = {
    r"[x×*] ?\d.*": "is not one number: for a mixture of experts, give the active parameters",
    r"[kmgtpe]flops?(?:/s)?|flops?/s": "is a rate, not an amount",
    r"[kmgtp]i?b|bytes?": "is in bytes",
}
_AMOUNT = re.compile(
    rf"(?P<minus>[-+])? ?(?P<before>{CURRENCY_PATTERN})? ?(?P<inner_minus>-)? ?"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?|[.,][0-9]+)"
    r"(?: ?(?:e|[x×*·] ?10 ?(?:\^|\*\*) ?)(?P<power>-[0-9]{4}|[-+]?[0-9]{1,3}))?"
    rf"(?: ?(?P<scale>{SCALE_PATTERN})\.?(?=$| |{CURRENCY_PATTERN}))?"
    rf"(?: ?(?P<after>{CURRENCY_PATTERN}))? ?(?P<unit>.*)"
)
# Three decimals are left out, because they could be a group of thousands.
_DIGITS = r"([0-9]{1,30}(?:\.(?:[0-9]{1,2}|[0-9]{4,30}))?)"
_PLAIN, _PLAIN_OR_SCALED = re.compile(_DIGITS + "()"), re.compile(_DIGITS + "([KMBT]?)")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' ])(?:[0-9]{3}\1)*[0-9]{3}|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
_RAISED = re.compile("([⁻⁰¹²³⁴-⁹]+)")
_LOOKALIKES = str.maketrans("−–—’‘", "---''")


def tidy(text: str) -> str:
    """Lower case, with one kind of space, dash and digit."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\1", text)).translate(_LOOKALIKES)
        text = text.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.lower().split())


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell[:1].isalnum() and tidy(cell) in ("", "-"))


def in_header_units(number: float, kind: Unit, notation: Notation) -> float:
    """A bare number under a header such as `Budget ($M)` or `MFU %`."""
    if notation.percent and 0 < number < 1 and kind is Unit.SHARE:
        raise InputError(f"{number:g} under a % header could be {number:g}% or {number * 100:g}%: add the % sign")
    exponent = -2 if notation.percent else notation.exponent
    # In decimal, so that 1.1 million is 1100000 exactly.
    return (float(Decimal(repr(number)).scaleb(exponent)) if exponent else number) * notation.factor


def parse_plain(cells: Sequence[object], kind: Unit, notation: Notation) -> Any:
    """A short cut for columns of cells like 70B and 2.95. Anything else gives NaN, and is for `parse_amount`."""
    if notation.percent or notation.factor != 1:
        return [math.nan] * len(cells)
    powers = {suffix: f"e{SCALES[suffix.lower()]}" for suffix in "KMBT"}
    powers[""] = f"e{notation.exponent}"
    pattern = _PLAIN_OR_SCALED if kind in SCALED_UNITS else _PLAIN
    if not notation.exponent and set(map(type, cells)) <= {float, int, type(None)}:
        return np.fromiter(cells, float, len(cells))
    found = map(pattern.fullmatch, [cell if type(cell) is str else "" for cell in cells])
    return [float(plain[1] + powers[plain[2]]) if plain else math.nan for plain in found]


def parse_amount(text: str, kind: Unit, notation: Notation = TYPED) -> tuple[float, str]:
    """The number in `text`, and its currency mark if it has one."""
    clean = tidy(text) if len(text) <= MAX_LENGTH else ""
    clean = re.sub(rf"^({CURRENCY_PATTERN})? ?\((.*)\)$", r"-\1\2", clean) if "(" in clean else clean
    parts = _AMOUNT.fullmatch(_minus_first(clean))
    if not parts:
        raise InputError(f"{quoted(text)} is not a number")
    currency = _check_units(text, parts, kind)
    digits = _plain_digits(text, parts, kind, notation)
    exponent = int(parts["power"] or 0) + SCALES.get(parts["scale"], 0)
    is_percent = parts["unit"] in ("%", "percent")
    number = float(f"{digits}e{exponent - 2 * is_percent}")
    if parts["minus"] == "-" or parts["inner_minus"]:
        number = -number
    if kind is Unit.FLOPS and parts["unit"]:
        return number * (PF_DAY if "day" in parts["unit"] else 1), currency
    # A cell's own scale replaces its header's: 20M under "Budget ($M)" is twenty million.
    if is_percent or parts["scale"] or (kind is Unit.TIMES and parts["unit"]):
        return number * notation.factor, currency
    return in_header_units(number, kind, notation), currency


def _minus_first(text: str) -> str:
    """Ledgers write a credit as 30.000,00-. In 30.000,- the dash stands for no cents."""
    return re.sub(rf"^([^-]*\d) ?-( ?(?:{CURRENCY_PATTERN}))?$", r"-\1\2", text) if "-" in text else text


def as_month(cell: object) -> object:
    """2027-03 and Mar 2027 become dates."""
    for pattern in ("%Y-%m", "%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%m/%Y", "%m.%Y", "%Y/%m", "%Y%m"):
        with suppress(ValueError):
            return datetime.strptime(cell.strip() if isinstance(cell, str) else "", pattern)
    return cell


def _check_units(text: str, parts: re.Match[str], kind: Unit) -> str:
    unit, marks = parts["unit"], {CURRENCY_MARKS[mark] for mark in parts.group("before", "after") if mark}
    if unit and not re.fullmatch(_UNITS.get(kind, ""), unit):
        reasons = (reason for pattern, reason in _MISTAKES.items() if re.fullmatch(pattern, unit))
        raise InputError(f"{quoted(text)} {next(reasons, 'is not a number in a unit that fits')}")
    if marks and kind not in MONEY_UNITS:
        raise InputError(money_in_place_of(kind, text))
    if parts["scale"] and kind not in SCALED_UNITS:
        raise InputError(f"{quoted(text)} has a scale that does not belong here")
    if parts["scale"] == "t" and parts["after"]:
        raise InputError(f"{quoted(text)} could be thousands or trillions: write the amount out")
    return one_currency(*marks) if len(marks) > 1 else next(iter(marks), "")


def money_in_place_of(kind: Unit, shown: object) -> str:
    advice = ": BUDGET_OPT and BUDGET_FLOPS take money" if kind is Unit.FLOPS else ""
    return f"{quoted(shown)} is money, which does not belong here{advice}"


def one_currency(*marks: str) -> str:
    """The currency that all these marks can mean, or "" if there are none."""
    present = sorted({mark for mark in marks if mark})
    meanings = [SHARED_SIGNS.get(mark, (mark,)) for mark in present]
    for currency in meanings[0] if meanings else ("",):
        if all(currency in each for each in meanings):
            return currency
    raise InputError(f"The amounts are in two currencies, {present[0]} and {present[-1]}: use one.", name="currency")


def _plain_digits(text: str, parts: re.Match[str], kind: Unit, notation: Notation) -> str:
    digits = parts["digits"]
    mark = _decimal_mark(digits, bool(parts["power"]))
    if mark is None:
        is_typed = notation.decimal == TYPED.decimal
        decimal = _typed_decimal(digits, bool(parts["scale"]), kind) if is_typed else notation.decimal
        if decimal not in (".", ","):
            whole, fraction = digits[:-4], digits[-3:]
            advice = "write it without the mark" if is_typed else "give --decimal . or --decimal ,"
            readings = f"{whole}{fraction} or {float(f'{whole}.{fraction}'):g}"
            raise InputError(f"the digits in {quoted(text)} could be {readings}: {advice}")
        mark = decimal if decimal in digits else ""
    whole, _, fraction = digits.rpartition(mark) if mark else (digits, "", "0")
    if not fraction.isdigit() or not (whole == "" or whole.isdigit() or _GROUPED.fullmatch(whole)):
        raise InputError(f"{quoted(text)} is not a number")
    return f"{re.sub('[^0-9]', '', whole)}.{fraction}"


def _decimal_mark(digits: str, scientific: bool) -> str | None:
    """The decimal mark in `digits`: "" if it has none, and None if it could go either way."""
    if not scientific and _EITHER_WAY.fullmatch(digits):
        return None
    last = digits[max(digits.rfind("."), digits.rfind(","))]
    return last if last in ".," and digits.count(last) == 1 else ""


def _typed_decimal(digits: str, scaled: bool, kind: Unit) -> str:
    """Outside a file the point is decimal, unless the other reading is as likely: 1,250T or 500.000."""
    if "," in digits:
        return UNKNOWN if scaled or kind in (Unit.SHARE, Unit.TIMES, Unit.NUMBER, Unit.COEFFICIENT) else "."
    return UNKNOWN if kind in SCALED_UNITS and not scaled else "."


def decimal_shown(text: str) -> str:
    """The decimal mark that this cell proves its file to use, or ""."""
    parts = _AMOUNT.fullmatch(_minus_first(tidy(text))) if len(text) <= MAX_LENGTH else None
    mark = _decimal_mark(parts["digits"], bool(parts["power"])) if parts else None
    if parts and mark == "" and _GROUPED.fullmatch(parts["digits"]):
        return "," if "." in parts["digits"] else "." if "," in parts["digits"] else ""
    return mark or ""
