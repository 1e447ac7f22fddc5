"""Column names as people give them, such as `Budget ($M)`, `MFU %` and `Price ($/hr)`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import (
    CURRENCY_MARKS,
    CURRENCY_PATTERN,
    MAX_LENGTH,
    PER_HOUR_PATTERN,
    PF_DAY,
    PF_DAYS_PATTERN,
    SCALE_PATTERN,
    SCALED_UNITS,
    SCALES,
    TYPED,
    Notation,
    tidy,
)
from chinchilla_xl.core.tracing.dates import MONTHS_A_YEAR, months_in
from chinchilla_xl.core.tracing.units import MONEY_UNITS, Unit

NAME = "name"
ALTERNATIVE_NAMES = ("scenario", "case", "quote")
# In the order of preference, where a table has several.
NAME_ALIASES = (
    NAME,
    "project",
    "project name",
    "run",
    "run name",
    "run id",
    "model",
    "model name",
    "projekt",
    "projet",
    "row labels",
    *ALTERNATIVE_NAMES,
    "scenario name",
    "team",
    "system",
)
# Headers, as `in_words` gives them, of columns that say whether a row counts, and of those that hold prose.
STATUS = re.compile(
    r"(\w+ )*(status|decision)|state|stage|(is )?(included?|excluded?|approved|approval|active|funded|selected|keep"
    r"|in scope|in plan|in budget|go( no go)?|counts?(?= in )|cancell?ed|void(ed)?|dropped|rejected)"
    r"( in \w+| y n| yes no| flag)?"
)
FREE_TEXT = re.compile(r"(\w+ )*(notes?|comments?|remarks?|description|memo|details?|narrative|text|rationale)")
_NOISE = r"(?:fy ?'?\d+|20\d\d|in|est|estimated?|approx|optional|lifetime|total|nats?)\b"
_UNIT = re.compile(
    r"(?P<tokens>(?:/|per) ?(?:(?P<kilo>1? ?k|1[,. ]?000|thousand)|(?P<mega>1? ?m|1[,. ]?000[,. ]?000|million))?"
    r" ?tok(?:en)?s?\b|(?:/|per) ?1 ?(?:(?P<k>k)|(?P<m>m))\b)|(?P<cents>(?:cents?|pence)\b)|(?P<micros>micros\b)"
    rf"|(?P<days>{PF_DAYS_PATTERN})|(?P<hourly>{PER_HOUR_PATTERN}\b)|(?P<percent>%|percent\b|pct\b)"
    r"|(?:[x×*] ?)?(?:1e\+?|10\^)(?P<power>\d\d?)|(?P<millions>1[,. ]?000[,."
    r" ]?000'?s?\b)|(?P<thousands>(?:[x×] ?)?(?:1[,. ]?)?'?000'?s?\b)"
    rf"|(?:(?:/|per|an?) ?)(?P<per>month|year|day|week|quarter|gpu|chip)\b|{_NOISE}|(?:tokens?|params?|flops?|x|×|of)\b"
    rf"|(?P<currency>{CURRENCY_PATTERN})|(?P<scale>{SCALE_PATTERN})(?:\b|(?={CURRENCY_PATTERN}))"
    r"|[\s()\[\],.:*#]"
)
_STARTS_UNIT = re.compile(r" ?([(\[/$€£]|per\b|in\b)")
_QUALIFIED = re.compile(r"^(param\w*) ?\((total|active)\b")
_LEADING = re.compile(r"^(?:(?:fy ?'?\d+|20\d\d|sum of|total|approved|planned|lifetime) )*(?P<signs>[$€£%#]?) ?")

DEMAND_INPUTS = ("input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
_MONTHLY_INPUTS = ("service_costs", "api_service_costs", "api_bill", "user_price", "growth", "other_costs")
# In months.
PERIODS = {"day": months_in(1.0), "week": months_in(7.0), "month": 1, "quarter": 3, "year": MONTHS_A_YEAR}


class Heading(NamedTuple):
    name: str
    # None if the header names an input, in a unit that is not understood.
    notation: Notation | None


@dataclass(frozen=True, eq=False)
class Schema:
    """What a kind of table can hold."""

    inputs: Mapping[str, Input]
    # The amounts, of which a row needs one. The first that a table has is the one that its totals add up.
    amounts: tuple[str, ...]
    # For an input, another whose column makes it needless.
    spare: Mapping[str, str] = field(default_factory=dict)
    # Whether its rows add up to money, which a misread title or total would change.
    is_money: bool = True
    # Inputs that a header gives only by their label, because their name alone could mean something else.
    by_label: Collection[str] = ()
    # Whether a row of months is a header.
    has_months_across: bool = False

    @cached_property
    def names(self) -> dict[str, str]:
        found = {_key(alias): name for name, spec in self.inputs.items() for alias in (spec.label, *spec.aliases)}
        found |= {_key(name): name for name in self.inputs if name not in self.by_label}
        return found | {_key(alias): NAME for alias in NAME_ALIASES}


def _key(text: str) -> str:
    return re.sub(r"\W|_", "", text.lower()).replace("utiliz", "utilis")


def in_words(title: str) -> str:
    """A header such as `currentSteps` or `invoice_no.` as plain words."""
    return tidy(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", title))


def read_unit(text: str) -> Notation | None:
    """What a phrase such as `$M` or `in EUR thousands` says, or None if it is not only a unit."""
    found: dict[str, str] = {}
    text, place = tidy(text), 0
    while place < len(text):
        if not (part := _UNIT.match(text, place)) or part.lastgroup in found:
            return None
        if part.lastgroup:
            found |= {name: words for name, words in part.groupdict().items() if words}
        place = part.end()
    scale, currency = found.get("scale", ""), CURRENCY_MARKS.get(found.get("currency", ""), "")
    if "tokens" in found:
        # The model's prices are for a million tokens.
        factor = 1.0 if found.keys() & {"mega", "m"} else 1e3 if found.keys() & {"kilo", "k"} else 1e6
        factor /= 100 if "cents" in found else 1
        return None if scale else Notation(factor=factor, currency=currency, per="tokens")
    # TEUR and T€ are thousands in German.
    is_thousands = "thousands" in found or (scale == "t" and found.get("currency") in ("€", "eur", "chf"))
    exponent = 6 if "millions" in found else 3 if is_thousands else SCALES.get(scale, 0)
    per = "gpu" if re.search("gpu|chip", found.get("hourly", "") + found.get("per", "")) else found.get("per", "")
    exponent -= 2 if "cents" in found else 6 if "micros" in found else 0
    return Notation(
        exponent + int(found.get("power", 0)), PF_DAY if "days" in found else 1.0, "percent" in found, currency, per=per
    )


def fits(notation: Notation, spec: Input) -> bool:
    # A contingency may be an amount of money.
    unit = Unit.MONEY if spec.name == "contingency" and (notation.exponent or notation.currency) else spec.unit
    periods = {Unit.PRICE: ["gpu"], Unit.TOKEN_PRICE: ["tokens"]}.get(unit, [])
    if spec.name in DEMAND_INPUTS:
        periods = list(PERIODS)
    elif spec.name in _MONTHLY_INPUTS:
        periods = ["month"]
    return (
        (not notation.exponent or unit in SCALED_UNITS)
        and (notation.factor == 1 or unit in (Unit.FLOPS, Unit.TOKEN_PRICE))
        and (not notation.percent or unit in (Unit.SHARE, Unit.TIMES))
        and (not notation.currency or unit in MONEY_UNITS)
        and notation.per in ("", *periods)
    )


def _headings(text: str, signs: str, schema: Schema) -> Iterator[Heading]:
    """Each way to read the text as a name and then a unit, with the longest name first."""
    for word in reversed(list(re.finditer(r"\w+", re.split(r"[(\[%$€£]", text)[0]))):
        if name := schema.names.get(_key(text[: word.end()])):
            rest = text[word.end() :]
            notation = read_unit(signs + rest)
            if name == NAME:
                if notation == TYPED:
                    yield Heading(NAME, TYPED)
            elif notation and fits(notation, schema.inputs[name]):
                yield Heading(name, notation)
            # One letter before a stroke, as in D/N, is a ratio and no unit.
            elif word.end() > 1 and _STARTS_UNIT.match(rest) and not (notation and notation.percent):
                yield Heading(name, None)


@lru_cache(maxsize=4096)
def _heading(header: str, schema: Schema) -> Heading | None:
    text = _QUALIFIED.sub(r"\2 \1 (", tidy(header).replace("_", " "))
    if re.fullmatch(r"# ?(of )?gpus?", text):
        text = "gpus"
    elif re.search(PER_HOUR_PATTERN + "$", text) and read_unit(re.sub("^(rate|cost) ?", "", text)):
        text = "price " + re.sub("^(rate|cost) ?", "", text)
    leading = _LEADING.match(text)
    assert leading
    found = [*_headings(text, "", schema), *_headings(text[leading.end() :], leading["signs"], schema)]
    return next((each for each in found if each.notation), next(iter(found), None))


def read_heading(header: object, schema: Schema) -> Heading | None:
    return _heading(header, schema) if isinstance(header, str) and len(header) <= MAX_LENGTH else None


def name_rank(title: str) -> int:
    return next((place for place, alias in enumerate(NAME_ALIASES) if _key(alias) == _key(title)), len(NAME_ALIASES))
