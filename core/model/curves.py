"""The shape that every cost takes, as the size N of a model grows."""

from __future__ import annotations

from typing import NamedTuple

from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


def _is_absent(part: Value) -> bool:
    return isinstance(part, float) and part == 0


def _times(part: Value, factor: Value) -> Value:
    """An absent term stays one zero, and does not become a column of them."""
    return part if _is_absent(part) else part * factor


class Terms(NamedTuple):
    """A curve's three terms at one size."""

    low: Value
    linear: Value
    high: Value

    @property
    def total(self) -> Value:
        return self.low + self.high + self.linear

    @property
    def slope(self) -> Value:
        """d total / d ln N."""
        return 2 / 3 * self.low + 5 / 3 * self.high + self.linear

    @property
    def bend(self) -> Value:
        """d slope / d ln N."""
        return (4 * self.low + 25 * self.high) / 9 + self.linear


class Curve(NamedTuple):
    """low N^(2/3) + linear N + high N^(5/3).

    A model's width and depth each grow about as N^(1/3), so attention and its cache grow as N^(2/3).
    """

    low: Value = 0.0
    linear: Value = 0.0
    high: Value = 0.0

    def terms(self, params: Value, power: Value) -> Terms:
        """`power` is N^(2/3), which several curves can share."""
        return Terms(_times(self.low, power), self.linear * params, _times(_times(self.high, params), power))

    def at(self, params: Value) -> Value:
        if _is_absent(self.low) and _is_absent(self.high):
            return self.linear * params
        return (self.low + self.high * params) * params ** (2 / 3) + self.linear * params

    def times(self, factor: Value) -> Curve:
        return Curve(_times(self.low, factor), self.linear * factor, _times(self.high, factor))

    def plus(self, other: Curve) -> Curve:
        return Curve(self.low + other.low, self.linear + other.linear, self.high + other.high)

    def labelled(self, what: str) -> Curve:
        """With each coefficient as a step."""
        powers = zip(("N^(2/3)", "N", "N^(5/3)"), self, strict=True)
        return Curve(*(step(f"{what}, for each {power}", part, Unit.SCIENTIFIC) for power, part in powers))
