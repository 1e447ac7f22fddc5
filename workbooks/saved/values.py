"""The value of a cell that someone typed in.

A formula's stored value goes stale when an option changes what it refers to, and a script that saves a workbook
stores none. So plain arithmetic is worked out here, and only other formulas take their stored value.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

from openpyxl.cell import Cell
from openpyxl.formula import Tokenizer
from openpyxl.formula.tokenizer import Token

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.workbooks.saved.formulas import references_in
from chinchilla_xl.workbooks.saved.opened import Saved, address, formula_of

# From the loosest to the tightest. In Excel, all of them group from the left.
_OPERATORS: tuple[dict[str, Callable[[float, float], float]], ...] = (
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv},
    {"^": math.pow},
)
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "(": operator.itemgetter(0),
    "IFERROR(": operator.itemgetter(0),
    "SUM(": math.fsum,
    "MIN(": min,
    "MAX(": max,
}


class _Arithmetic:
    """It raises ValueError or the like for anything more."""

    def __init__(self, formula: str, look_up: Callable[[str], list[Any]]) -> None:
        self.left = [token for token in reversed(Tokenizer(f"={formula}").items) if token.type != Token.WSPACE]
        self.look_up = look_up

    def _takes(self, *texts: str) -> str:
        return self.left.pop().value if self.left and self.left[-1].value in texts else ""

    def result(self) -> float:
        (number,) = self._terms()
        if self.left or not math.isfinite(number):
            raise ValueError
        return number

    def _terms(self, level: int = 0) -> list[float]:
        """A range is several."""
        if level == len(_OPERATORS):
            found = self._operand()
            return [number / 100 for number in found] if self._takes("%") else found
        found = self._terms(level + 1)
        while sign := self._takes(*_OPERATORS[level]):
            found = [_OPERATORS[level][sign](*found, *self._terms(level + 1))]
        return found

    def _operand(self) -> list[float]:
        token = self.left.pop()
        if token.type == Token.OP_PRE:
            return [-number if token.value == "-" else number for number in self._operand()]
        if token.subtype == Token.OPEN:
            arguments = self._terms()
            while self._takes(","):
                arguments += [] if self._takes('""') else self._terms()
            if not self._takes(")"):
                raise ValueError
            return [_FUNCTIONS[token.value.upper()](arguments)]
        if token.subtype == Token.RANGE:
            held = [serial(value) if isinstance(value, date) else value for value in self.look_up(token.value)]
            return [value + 0.0 for value in held if value is not None]
        return [float(token.value)]


class Values:
    def __init__(self, saved: Saved) -> None:
        self.saved = saved
        # Inputs as they now stand, by address.
        self.current: dict[str, Any] = {}
        # The formulas that were too much for arithmetic.
        self.as_stored: dict[str, Cell] = {}

    def _referred_to(self, reference: str, home: str) -> list[Any]:
        if not (cells := [cell for row in self.saved.rows(reference, home) for cell in row]):
            raise ValueError
        return [self.current[address(cell)] if address(cell) in self.current else self._of(cell) for cell in cells]

    def _of(self, cell: Cell) -> Any:
        if not (formula := formula_of(cell)):
            return self.saved.stored(cell)
        # An earlier try may have lacked an input that is known by now.
        self.as_stored.pop(address(cell), None)
        try:
            return _Arithmetic(formula, lambda reference: self._referred_to(reference, cell.parent.title)).result()
        except (ArithmeticError, LookupError, TypeError, ValueError):
            self.as_stored[address(cell)] = cell
            stored = self.saved.stored(cell)
            return math.nan if stored is None else stored

    def tried(self, cell: Cell) -> Any:
        """NaN if it is not known."""
        try:
            return self._of(cell)
        except RecursionError:
            raise InputError(f"The formula in {address(cell)} refers to itself.") from None

    def of(self, cell: Cell) -> Any:
        if (value := self.tried(cell)) != value:
            if self.saved.has_values:
                return None
            raise InputError(
                f"The formula in {address(cell)} has no stored value: open {self.saved.path} in Excel, and save it."
            )
        return value

    def reached_from(self, cell: Cell, seen: set[str]) -> Iterator[str]:
        """The addresses on which its formula depends."""
        for reference in references_in(formula_of(cell)):
            for each in (each for row in self.saved.rows(reference.text, cell.parent.title) for each in row):
                if (at := address(each)) not in seen:
                    seen.add(at)
                    yield at
                    yield from self.reached_from(each, seen)
