"""From cells, options or arrays to checked numbers, chips and laws. A bad cell spoils only itself."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from chinchilla_xl.core.costs.chip_names import find_chip, similar_chips
from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY, CHIPS, DEFAULT_CHIP, Chip
from chinchilla_xl.core.errors import COM_ERRORS, EXCEL_ERRORS, IMPOSSIBLE, Faults, InputError, listed, quoted
from chinchilla_xl.core.inputs.arguments import LAW_INPUTS
from chinchilla_xl.core.inputs.cells import distinct
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import (
    CURRENCY_MARKS,
    TYPED,
    Notation,
    in_header_units,
    is_blank,
    money_in_place_of,
    one_currency,
    parse_amount,
    parse_plain,
    tidy,
)
from chinchilla_xl.core.model.laws import COEFFICIENTS, DEFAULT_LAW, LAWS, Law
from chinchilla_xl.core.tracing.dates import LAST_DATE, calendar_date, serial
from chinchilla_xl.core.tracing.units import MONEY_UNITS, Unit

_DATE_FORMATS = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%Y/%m/%d", "%d.%m.%Y")
_Read = TypeVar("_Read")
_Record = TypeVar("_Record", Chip, Law)


@dataclass(frozen=True, slots=True)
class Formatted:
    """A number whose cell format shows a currency or a percent sign, or that is already in its final unit."""

    number: float
    currency: str = ""
    final: bool = False


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A cell that its file could not supply."""

    cause: str


class Reading(NamedTuple):
    """What cells hold, with NaN for a blank or bad number, and the currency mark on each."""

    values: Any
    marks: Any = ""


def _read_each(read: Callable[[Any], _Read], cells: Any, faults: Faults, spoilt: _Read) -> tuple[list[_Read], Any]:
    """`read` of each different cell, with `spoilt` in place of a failure, and the places of the results."""
    different, places = distinct(cells) if isinstance(cells, np.ndarray) else ([cells], 0)
    results: list[_Read] = []
    causes = {}
    for cell in different:
        try:
            results.append(read(cell))
        except InputError as error:
            causes[len(results)] = error.with_traceback(None)
            results.append(spoilt)
    if causes:
        errors = np.full(len(results), None, dtype=object)
        errors[list(causes)] = list(causes.values())
        faults.add(errors.astype(bool)[places], errors[places])
    return results, places


def refuse_error(cell: Any, spec: Input) -> None:
    """An error passed in comes back out."""
    if isinstance(cell, Unreadable):
        raise InputError(f"{spec.name} {cell.cause}.", name=spec.name)
    code, _, cause = cell.strip().partition(" ") if isinstance(cell, str) else (COM_ERRORS.get(cell, ""), "", "")
    if code in EXCEL_ERRORS:
        raise InputError(cause or f"{spec.name} is itself {code}: mend the cell that feeds it.", code, spec.name)


def _blank(spec: Input) -> Any:
    if spec.required:
        raise InputError(f"{spec.name} is blank, and has no default.", name=spec.name)
    return spec.blank


def _date(cell: Any) -> float:
    """A number is a date as Excel counts it. 01/02/2027 is two dates, so it is refused."""
    if isinstance(cell, date):
        return serial(cell)
    if isinstance(cell, int | float) and 1 < cell <= LAST_DATE:
        return float(math.floor(cell))
    text = str(cell).strip()
    with suppress(ValueError):
        return serial(datetime.fromisoformat(text))
    for pattern in _DATE_FORMATS:
        with suppress(ValueError):
            return serial(datetime.strptime(text, pattern))
    raise InputError(f"{quoted(cell)} is not a date such as 2027-03-31")


def _amount(cell: Any, spec: Input, notation: Notation) -> tuple[float, str]:
    kind = spec.unit
    if kind is Unit.DATE:
        return _date(cell), ""
    if isinstance(cell, str):
        return parse_amount(cell, kind, notation)
    if isinstance(cell, Formatted):
        if cell.currency and kind not in MONEY_UNITS:
            raise InputError(money_in_place_of(kind, cell.number))
        return cell.number if cell.final else in_header_units(cell.number, kind, notation), cell.currency
    if isinstance(cell, int | float | Decimal | np.number) and not isinstance(cell, bool) and math.isfinite(cell):
        return in_header_units(float(cell), kind, notation), ""
    raise InputError(f"{quoted(cell)} is {'a date, ' if isinstance(cell, date) else ''}not a number")


def read_amount(cell: Any, spec: Input, notation: Notation = TYPED) -> tuple[float, str]:
    """One cell's number and currency mark. A blank gives the default, or NaN if that is not a constant."""
    try:
        number, mark = _amount(cell, spec, notation) if cell is not None else (math.nan, "")
    except InputError as error:
        if not is_blank(cell) and not _is_accounting_dash(cell):
            refuse_error(cell, spec)
            raise InputError(f"{spec.name}: {str(error).rstrip('.')}.", name=spec.name) from None
        number, mark = math.nan, ""
    if spec.allows(number):
        return number, mark or notation.currency
    if number != number:
        return _blank(spec), spec.default_mark
    refuse_error(cell, spec)
    shown, hint = spec.show(number), spec.hint if 0 < number < spec.low else ""
    if spec.unit is Unit.SHARE and 1 < number <= 100 and "%" not in str(cell) and not notation.percent:
        shown, hint = f"{number:g}", f"write {number:g}% or {number / 100:g}"
    message = f"{spec.name} must be {spec.bounds}, not {shown}{': ' if hint else ''}{hint}."
    raise InputError(message, IMPOSSIBLE, spec.name)


def _is_accounting_dash(cell: Any) -> bool:
    """Excel's accounting format saves a zero as `$ -`."""
    return isinstance(cell, str) and "-" in cell and tidy(cell).strip(" -") in CURRENCY_MARKS


def read_amounts(cells: Any, spec: Input, faults: Faults, notation: Notation = TYPED) -> Reading:
    if cells is None and not spec.required:
        return Reading(spec.blank, spec.default_mark)
    ordinary = spec.unit is not Unit.DATE
    as_they_are = ordinary and (notation is TYPED or not notation.has_unit)
    if as_they_are and isinstance(cells, float) and spec.low <= cells <= spec.high and not spec.is_whole:
        return Reading(np.float64(cells))
    read = partial(read_amount, spec=spec, notation=notation)
    if not isinstance(cells, np.ndarray):
        ((number, mark),), _ = _read_each(read, cells, faults, (math.nan, ""))
        return Reading(np.float64(number), mark)

    # Most cells are sound and simple. Only the rest are read one at a time.
    if cells.dtype.kind == "f" and as_they_are:
        numbers = np.asarray(cells)
        if not cells.size or (spec.low <= numbers.min() and numbers.max() <= spec.high and not spec.is_whole):
            return Reading(numbers)
        numbers = numbers.copy()
    elif cells.dtype.kind == "M" and not ordinary:
        numbers = np.floor((np.asarray(cells) - np.datetime64(calendar_date(0))) / np.timedelta64(1, "D"))
    elif ordinary:
        numbers = np.array(parse_plain(cells.ravel().tolist(), spec.unit, notation)).reshape(cells.shape)
    else:
        numbers = np.full(cells.shape, math.nan)
    rest = ~spec.allows(numbers)
    if not rest.any():
        return Reading(numbers, notation.currency)
    among_rest = Faults(faults.strict)
    found, places = _read_each(read, cells[rest], among_rest, (math.nan, ""))
    numbers[rest] = np.array([number for number, _ in found], dtype=float)[places]
    if among_rest.causes is not None:
        causes = np.full(cells.shape, None, dtype=object)
        causes[rest] = among_rest.causes
        faults.add(causes.astype(bool), causes)
    if not notation.currency and not any(mark for _, mark in found):
        return Reading(numbers)
    marks = np.full(cells.shape, notation.currency, dtype=object)
    marks[rest] = np.array([mark or notation.currency for _, mark in found], dtype=object)[places]
    return Reading(numbers, marks)


def _stacked(records: Sequence[_Record], places: Any) -> _Record:
    """One chip or law for each cell, as a single record of arrays."""
    if not isinstance(places, np.ndarray):
        return records[0]
    fields = []
    for column in zip(*records, strict=True):
        values = np.fromiter(column, float if isinstance(column[0], float | int) else object, len(column))
        fields.append(values[places])
    return type(records[0])(*fields)  # type: ignore[arg-type]


def read_chips(cells: Any, spec: Input, faults: Faults, notation: Notation = TYPED) -> Chip:
    def read(cell: Any) -> Chip:
        if isinstance(cell, Chip):
            return cell
        if is_blank(cell):
            return cast(Chip, _blank(spec))
        if isinstance(cell, str) and (chip := CHIPS.get(cell) or find_chip(cell)):
            return chip
        refuse_error(cell, spec)
        if isinstance(cell, str) and not re.fullmatch(r"-?[\d.,e+]+ ?(tflop.*)?", tidy(cell)):
            advice = f"try {listed(similar, 'or')}, or give" if (similar := similar_chips(cell)) else "give"
            message = f"{spec.name}: {quoted(cell)} is not in the catalogue; {advice} its dense TFLOP/s as a number."
            raise InputError(message, name=spec.name)
        peak, _ = read_amount(cell, spec, notation)
        return Chip(f"{peak:.15g} TFLOP/s", np.float64(peak))

    return _stacked(*_read_each(read, cells, faults, DEFAULT_CHIP))


def _coefficients(cells: Sequence[Any]) -> list[Any]:
    try:
        numbers = [np.float64(read_amount(*pair)[0]) for pair in zip(cells, LAW_INPUTS.values(), strict=True)]
    except InputError as error:
        raise InputError(f"The law's {error}", error.code, "law") from None
    if any(map(math.isnan, numbers)):
        raise InputError(f"The law has a blank among {', '.join(COEFFICIENTS)}.", name="law")
    return numbers


def own_law(cells: Sequence[Any]) -> Law:
    """A law from five cells. A published law's numbers are that law, with its fitted range."""
    numbers = _coefficients(cells)
    published = (law for law in LAWS.values() if np.allclose(np.array(law.coefficients), numbers, 1e-14, 0))
    return next(published, Law(*numbers))


def whole_law(cells: Any) -> Any:
    """Five cells in a line are one Law, unless they hold names."""
    if not isinstance(cells, np.ndarray) or not cells.size == max(cells.shape) == len(COEFFICIENTS):
        return cells
    flat = cells.ravel().tolist()
    return own_law(flat) if any(re.fullmatch(r"-?[\d.,e+-]+", str(cell).strip()) for cell in flat) else cells


def read_laws(cells: Any, spec: Input, faults: Faults) -> Law:
    """`cells` holds names, Law objects, or five numbers within one cell."""
    if cells is None:
        return cast(Law, spec.blank)

    def read(cell: Any) -> Law:
        if isinstance(cell, Law):
            return cell._replace(**dict(zip(COEFFICIENTS, _coefficients(cell.coefficients), strict=True)))
        if is_blank(cell):
            return cast(Law, _blank(spec))
        refuse_error(cell, spec)
        text = tidy(str(cell))
        if law := LAWS.get(re.sub("[ -]", "_", text)):
            return law
        numbers = re.split(r" ?; ?" if ";" in text else r" ?, ?| ", text.strip("()[]{} "))
        if len(numbers) == len(COEFFICIENTS):
            return own_law(numbers)
        names = ", ".join(LAWS)
        raise InputError(f"law: {quoted(cell)} is not one of {names}, nor five numbers.", name=spec.name)

    return _stacked(*_read_each(read, cells, faults, DEFAULT_LAW))


def read_choices(cells: Any, spec: Input, faults: Faults) -> Any:
    """The number of each choice, counting from 1."""

    def read(cell: Any) -> int:
        refuse_error(cell, spec)
        if is_blank(cell) and (spec.required or spec.default):
            return int(_blank(spec))
        if (text := tidy(str(cell)).replace(" ", "_").removesuffix(".0")) not in spec.spellings:
            message = f"{spec.name}: {quoted(cell or '')} is not one of {', '.join(spec.choices)}."
            raise InputError(message, name=spec.name)
        return spec.spellings[text]

    read_numbers, places = _read_each(read, cells, faults, 1)
    return np.array(read_numbers)[places]


def read_currencies(cells: Any, marks: Sequence[Any], faults: Faults, option: str = "") -> Any:
    """The one currency of each plan, from its `currency` cell and the marks on its amounts."""

    @cache
    def settle(cell: Any, *found: str) -> str | InputError:
        text = tidy(option if is_blank(cell) else str(cell))
        if text and text not in CURRENCY_MARKS and not re.fullmatch("[a-z]{3}", text):
            return InputError(f"currency: {quoted(cell)} is not a code such as USD or EUR.", name="currency")
        try:
            return one_currency(CURRENCY_MARKS.get(text, text.upper()), *found) or CATALOGUE_CURRENCY
        except InputError as error:
            return error

    marked = [mark for mark in marks if not isinstance(mark, str) or mark]
    operands = [np.asarray(operand, dtype=object) for operand in (cells, *marked)]
    settled = np.asarray(np.frompyfunc(settle, len(operands), 1)(*operands), dtype=object)

    def read(outcome: str | InputError) -> str:
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    currencies, places = _read_each(read, settled[()], faults, "")
    return np.array(currencies, dtype=object)[places]


def read_cells(cells: Any, spec: Input, faults: Faults, notation: Notation = TYPED) -> Reading:
    """One cell or many, of any input but the currency, which depends on the others."""
    unit = spec.unit
    if unit is Unit.CHIP:
        return Reading(read_chips(cells, spec, faults, notation))
    if unit is Unit.LAW:
        return Reading(read_laws(cells, spec, faults))
    if unit is Unit.CHOICE:
        return Reading(read_choices(cells, spec, faults))
    return read_amounts(cells, spec, faults, notation)
