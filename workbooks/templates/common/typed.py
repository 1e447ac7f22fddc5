"""Cells that people type in: reading what they hold as the command would, and guarding them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from openpyxl.worksheet.datavalidation import DataValidation

from chinchilla_xl.core.costs.hardware import Chip
from chinchilla_xl.core.errors import Rule, listed
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import SCALED_UNITS
from chinchilla_xl.core.tracing.display import MONTH_NAMES, Text, join
from chinchilla_xl.core.tracing.formula import Formula, literal, negated, where
from chinchilla_xl.core.tracing.sentences import worded
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, index, match, span, substitute, text_function
from chinchilla_xl.workbooks.layout.places import Workings
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.reference import Reference

UNREAD = "not understood"
# Excel takes no formula of more than 8,192 characters.
_RULES_A_CELL = 12
_LABELS = {name: f"'{spec.label}'" for name, spec in PLAN_INPUTS.items()} | {"gpus": "GPUs", "gpu": "the chip"}
# Other names are plain words already.
_NAMES = re.compile(r"\b(?:[a-z]+(?:_[a-z]+)+|gpus?)\b")

_upper = text_function("UPPER", str.upper)
_trim = text_function("TRIM", lambda text: " ".join(str(join(text)).split()))
_length = text_function("LEN", lambda text: len(str(text)))
_left = text_function("LEFT", lambda text, count: text[: int(count)])
_right = text_function("RIGHT", lambda text: text[-1:])
_find = text_function("FIND", lambda wanted, text: text.index(wanted) + 1)
_number = text_function("_xlfn.NUMBERVALUE", lambda text, *_: float(text))


def _scaled(cell: Formula, sign: Text) -> Any:
    """8T or $20M. A comma could be either mark, so it is refused."""
    text = _trim(cell if isinstance(sign, str) and not sign else substitute(cell, sign, ""))
    digits = substitute(_left(text, _length(text) - 1), ",", "?")
    return _number(join(digits, "e", 3 * _find(_upper(_right(text)), "KMBT")), ".", ",")


def _choice(cell: Formula, spec: Input) -> Any:
    words, numbers = (
        Formula.of(f"{{{','.join(literal(each).text for each in side)}}}", side)
        for side in zip(*spec.spellings.items(), strict=True)
    )
    return index(numbers, match(_trim(cell), words))


def understood(cell: Formula, spec: Input, reference: Reference) -> Any:
    """A number, or the name of a chip, a law or a currency. Anything else gives text that is none of those."""
    value: Any = cell
    if spec.unit is Unit.CHIP:
        names, text = span(reference.chips["name"]), _trim(cell)
        place = if_error(match(text, names), match(substitute(text, " ", "-"), names))
        value = where(
            np.isfinite(cell), cell, index(names, if_error(place, match(text, span(reference.chips["short_name"]))))
        )
    elif spec.unit is Unit.LAW:
        value = index(span(reference.laws["name"]), match(_trim(cell), span(reference.laws["name"])))
    elif spec.unit is Unit.CURRENCY:
        value = where(np.isnan(cell) & (_length(_trim(cell)) == 3), _upper(_trim(cell)), UNREAD)
    elif spec.unit is Unit.CHOICE:
        value = _choice(cell, spec)
    elif spec.unit is Unit.DATE:
        value = where(np.isfinite(cell), np.floor(cell), UNREAD)
    elif spec.unit in SCALED_UNITS:
        value = where(
            np.isfinite(cell), cell, _scaled(cell, reference.sheet.book.sign if spec.unit is Unit.MONEY else "")
        )
    return if_error(value, UNREAD)


def is_allowed(value: Formula, spec: Input) -> Any:
    """Of what `understood` gave."""
    if spec.unit in (Unit.LAW, Unit.CURRENCY, Unit.CHOICE):
        return value != UNREAD
    return where(np.isfinite(value), spec.allows(value), spec.unit is Unit.CHIP and value != UNREAD)


def allowed(spec: Input) -> str:
    """In words."""
    if spec.unit is Unit.CHOICE:
        return "a month's name or number" if spec.choices == MONTH_NAMES else listed(spec.choices, "or")
    named = {
        Unit.CHIP: "a chip on the Reference sheet, or its TFLOP/s",
        Unit.LAW: "a law on the Reference sheet",
        Unit.CURRENCY: "a three-letter code",
    }
    kind = "a date " if spec.unit is Unit.DATE else "" if spec.is_whole or spec.may_be_zero else "a number "
    hint = ", for a million tokens, not the price of one token" if spec.unit is Unit.TOKEN_PRICE else ""
    return named.get(spec.unit) or kind + spec.bounds + hint


def help_of(spec: Input) -> str:
    return "The published law to plan with, or 'own' for your row on Reference." if spec.unit is Unit.LAW else spec.help


def in_labels(message: str) -> str:
    """A message that names inputs as the command does, with the labels that the sheets give them."""
    labelled = _NAMES.sub(lambda name: _LABELS.get(name[0], name[0].replace("_", " ")), message)
    return labelled[:1].upper() + labelled[1:]


def validate(sheet: Sheet, place: str, spec: Input, reference: Reference) -> None:
    """`place` is a range such as C5:C9. Text gets through, to be judged by the sheet's own check."""
    rule: dict[str, Any]
    if spec.unit in (Unit.CHIP, Unit.LAW):
        names = span((reference.chips if spec.unit is Unit.CHIP else reference.laws)["name"]).text
        rule = {"type": "list", "formula1": names, "showErrorMessage": spec.unit is Unit.LAW}
    elif spec.choices or spec.among:
        rule = {
            "type": "list",
            "formula1": f'"{",".join(map(str, spec.choices or spec.among))}"',
            "showErrorMessage": False,
        }
    elif spec.unit is Unit.CURRENCY:
        rule = {"type": "textLength", "operator": "equal", "formula1": "3"}
    else:
        cell = Formula.of(place.partition(":")[0], 0.0)
        rule = {"type": "custom", "formula1": where(np.isfinite(cell), spec.allows(cell), True).text}
    settings: dict[str, Any] = {
        "allow_blank": True,
        "showErrorMessage": True,
        "showInputMessage": True,
        "prompt": help_of(spec),
    } | rule
    sheet.worksheet.add_data_validation(
        DataValidation(**settings, error=f"{spec.label} must be {allowed(spec)}.", sqref=place)
    )


def as_typed(value: Any, spec: Input) -> Any:
    """A value from Python, as it would be typed in its cell."""
    if isinstance(value, Formula):
        return value.terms[0]
    if isinstance(value, Chip):
        return value.bf16_tflops if value.name.endswith("TFLOP/s") else value.name
    return None if value is None else spec.by_name(value)


class Entries:
    """Typed cells with a case in each column, and the first problem in each case."""

    def __init__(self, workings: Workings, reference: Reference) -> None:
        self.workings, self.reference = workings, reference
        self.problem: Any = ""

    def read(self, cells: Formula, spec: Input) -> Any:
        """Empty text for a blank."""
        typed = self.workings.line(
            f"{spec.label}, as typed", if_error(where(cells == "", "", cells), UNREAD), spec.unit
        )
        value = self.workings.line(
            spec.label, where(typed == "", "", understood(typed, spec, self.reference)), spec.unit
        )
        is_bad = where(typed == "", False, negated(is_allowed(value, spec)))
        self.require([Rule(is_bad, f"{spec.label} must be {allowed(spec)}.")])
        return value

    def require(self, rules: Iterable[Rule]) -> None:
        possible = [rule for rule in rules if rule.broken is not False]
        for first in range(0, len(possible), _RULES_A_CELL):
            found: Any = ""
            for rule in reversed(possible[first : first + _RULES_A_CELL]):
                message = worded(in_labels(rule.message), rule.figures, self.workings.book.sign)
                found = where(if_error(rule.broken, True), message, found)
            self.problem = self.workings.line("First problem", where(self.problem == "", found, self.problem))
