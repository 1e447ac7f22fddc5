"""Dates such as 01/02/2027, whose order only the rest of the table, or its owner, can tell."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from chinchilla_xl.core.inputs.cells import all_text, distinct
from chinchilla_xl.core.tracing.dates import MONTHS_A_YEAR
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.questions import Question, answer
from chinchilla_xl.workbooks.tables.table import Table

_NUMERIC = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?: (\d\d?):(\d\d)[\d:]* ?([AP]M)?)?")
_SERIAL = re.compile(r"[3-7]\d{4}(\.\d+)?")
_NOON = 12


def _numeric(cells: Iterable[Any]) -> list[re.Match[str]]:
    return [parts for cell in cells if isinstance(cell, str) and (parts := _NUMERIC.fullmatch(cell.strip()))]


def order_shown(cells: Iterable[Any]) -> str | None:
    """dmy or mdy, if the dates prove one. Dates with points have their day first."""
    shown = {
        "mdy" if int(parts[3]) > MONTHS_A_YEAR else "dmy"
        for parts in _numeric(cells)
        if max(int(parts[1]), int(parts[3])) > MONTHS_A_YEAR or parts[2] == "."
    }
    return shown.pop() if len(shown) == 1 else None


def order_questions(cells: Iterable[Any]) -> list[Question]:
    """For dates whose order is not known. It makes no difference to 02/02/2027."""
    unclear = [parts[0] for parts in _numeric(cells) if int(parts[1]) != int(parts[3])]
    answers = answer("if the day is first", "dates", "dmy"), answer("if the month is first", "dates", "mdy")
    return [Question(f"The date {date} could have its day or its month first.", answers) for date in unclear[:1]]


def in_iso_order(cell: Any, order: str | None) -> Any:
    """As 2027-02-01, with its time if it has one. Excel's count of days, saved as text, becomes a number again."""
    if not isinstance(cell, str):
        return cell
    if not (parts := _NUMERIC.fullmatch(cell.strip())):
        return float(cell) if _SERIAL.fullmatch(cell) else cell
    first, _, second, year, hour, minute, half = parts.groups()
    day, month = (first, second) if order == "dmy" else (second, first)
    if half:
        hour = str(int(hour) % _NOON + (_NOON if half == "PM" else 0))
    time = f" {hour:0>2}:{minute}" if hour else ""
    return f"{year if len(year) == 4 else '20' + year}-{month:0>2}-{day:0>2}{time}"


def settle_dates(table: Table) -> None:
    names = [name for name in table.notations if table.schema.inputs[name].unit is Unit.DATE]
    columns = {name: distinct(table.cells[name]) for name in names if all_text(table.cells[name])}
    every = [cell for cells, _ in columns.values() for cell in cells]
    if not (order := table.choices.dates or order_shown(every)):
        table.questions += order_questions(every)
    for name, (cells, places) in columns.items():
        table.cells[name] = np.fromiter((in_iso_order(cell, order) for cell in cells), object, len(cells))[places]
