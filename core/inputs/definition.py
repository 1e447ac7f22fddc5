"""What is said once about an input. Its checks, option, column, JSON key and cell all follow from it."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from typing import Any, ClassVar, Self

import numpy as np

from chinchilla_xl.core.costs.hardware import NO_CHIP
from chinchilla_xl.core.errors import listed
from chinchilla_xl.core.inputs.defaults import SHARED
from chinchilla_xl.core.inputs.parsing import SCALES
from chinchilla_xl.core.tracing.cases import case, either
from chinchilla_xl.core.tracing.dates import LAST_DATE, calendar_date
from chinchilla_xl.core.tracing.display import MONTH_NAMES
from chinchilla_xl.core.tracing.formula import choose, otherwise
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

NONE = "none"
NO_OR_YES = ("no", "yes")
NO, YES = 1.0, 2.0


@cache
def _parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def _inputs_of(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(
        needed for name in _parameters(function) for needed in (_inputs_of(SHARED[name]) if name in SHARED else (name,))
    )


def _called(function: Callable[..., Any], record: Record) -> Any:
    return function(
        *(record.shared(name) if name in SHARED else getattr(record, name) for name in _parameters(function))
    )


@dataclass(frozen=True)
class Input:
    label: str
    unit: Unit
    help: str
    # Both bounds are allowed.
    low: float = -math.inf
    high: float = math.inf
    default: Any = None
    # A default that depends on other inputs, which are the function's parameters.
    follows: Callable[..., Any] | None = None
    # In words, where the default follows others or is "none".
    default_rule: str = ""
    group: str = ""
    required: bool = False
    # Added to the message for a value that is too small.
    hint: str = ""
    aliases: tuple[str, ...] = ()
    # A choice is held as its number, counting from 1.
    choices: tuple[str, ...] = ()
    # The only values allowed, if there are few.
    among: tuple[int, ...] = ()
    # Whether zero is allowed though it is under `low`.
    may_be_zero: bool = False
    # Whether a scenario can change it.
    varies: bool = False
    # The currency that was typed with the default, where an option has set that.
    default_mark: str = ""
    name: str = ""

    def __set_name__(self, _: type, name: str) -> None:
        object.__setattr__(self, "name", name)

    def __get__(self, record: Any, _: type) -> Any:
        if record is None:
            return self
        value = vars(record)[self.name] = self._in_force(record)
        return value

    def _in_force(self, record: Record) -> Any:
        typed = record.typed.get(self.name)
        if not self.follows and self.name not in record.frozen:
            return self.blank if typed is None else typed
        if typed is None:
            return step(self.label, self.default_for(record), self.unit)
        if self.unit is Unit.CHIP:
            return either(np.isnan(typed.bf16_tflops), self.default_for(record), typed)
        if isinstance(typed, float) and typed == typed:
            return typed
        return step(self.label, otherwise(typed, self.default_for(record)), self.unit)

    def default_for(self, record: Record) -> Any:
        default = _called(self.follows, record) if self.follows else self.blank
        return otherwise(record.frozen[self.name], default) if self.name in record.frozen else default

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The inputs that its default follows."""
        return _inputs_of(self.follows) if self.follows else ()

    @cached_property
    def blank(self) -> Any:
        """What a blank is read as. NaN stands for no value."""
        if self.default is None:
            return NO_CHIP if self.unit is Unit.CHIP else np.float64("nan")
        return np.float64(self.default) if isinstance(self.default, float) else self.default

    def by_name(self, value: Any) -> Any:
        """A chip, a law or a choice as its name, and anything else as it is."""
        if self.choices:
            return choose(value, *self.choices)
        # A named constant is a number.
        return value if isinstance(value, float) else getattr(value, "name", value)

    def plain(self, value: Any) -> Any:
        """A single value as JSON gives it, and as it can be typed again."""
        value = self.by_name(value)
        if isinstance(value, str) or value != value:
            return value if isinstance(value, str) else None
        if self.unit is Unit.DATE:
            return calendar_date(value).isoformat() if value <= LAST_DATE else None
        return float(value)

    def show(self, value: Any) -> str:
        if isinstance(value := self.plain(value), str):
            return value
        if self.unit is Unit.SHARE:
            return f"{value * 100:.6g}%"
        for suffix in "TBM":
            if 1 <= abs(scaled := value / 10 ** SCALES[suffix.lower()]) < 1000 and self.unit is not Unit.FLOPS:
                return f"{scaled:.6g}{suffix}"
        return f"{value:,.6g}".replace("e+", "e")

    def unbounded(self) -> Input:
        return replace(self, low=-math.inf, high=math.inf)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """Each way to type a choice, in lower case, with its number."""
        numbers = {choice.lower(): number for number, choice in enumerate(self.choices, 1)}
        if self.choices == MONTH_NAMES:
            return numbers | {short: number for name, number in numbers.items() for short in (name[:3], str(number))}
        return numbers | ({"false": 1, "true": 2, "0": 1, "1": 2} if self.choices == NO_OR_YES else {})

    @cached_property
    def is_whole(self) -> bool:
        return self.unit is Unit.COUNT

    def allows(self, number: Any) -> Any:
        if self.among:
            return reduce(operator.or_, (number == each for each in self.among))
        within = (number >= self.low) & (number <= self.high)
        within = within & (np.floor(number) == number) if self.is_whole else within
        return within | (number == 0) if self.may_be_zero else within

    @property
    def bounds(self) -> str:
        if self.among:
            return listed(map(str, self.among), "or")
        kind = "a whole number " if self.is_whole else "0, or " if self.may_be_zero else ""
        return f"{kind}from {self.show(self.low)} to {self.show(self.high)}"

    @property
    def default_text(self) -> str:
        return self.default_rule or ("" if self.default is None else self.show(self.default))

    @property
    def wizard_help(self) -> str:
        return self.help if self.required or not self.default_text else f"{self.help} Default: {self.default_text}."


# For a class body, where an Input stands for the value that it gives.
define: Callable[..., Any] = Input


class Record:
    """Inputs as attributes. Each is what was typed or else its default, which is worked out when it is first wanted."""

    definitions: ClassVar[dict[str, Input]]

    def __init_subclass__(cls) -> None:
        cls.definitions = {name: spec for name, spec in vars(cls).items() if isinstance(spec, Input)}

    def __init__(self, typed: Mapping[str, Any], frozen: Mapping[str, Any] = {}) -> None:
        """What is `frozen`, as by an approval, takes the place of a default."""
        self.typed, self.frozen = typed, frozen

    def shared(self, name: str) -> Any:
        """One of the figures that defaults share."""
        figure = _called(SHARED[name], self)
        if name not in self.frozen:
            return figure
        in_force = otherwise(self.frozen[name], otherwise(figure, math.nan))
        return step(f"{name.replace('_', ' ').capitalize()}, in force", in_force, Unit.SCIENTIFIC)

    def freezing(self, name: str) -> Self:
        """With that shared figure kept as it now is."""
        other = self.replace()
        other.frozen = {**self.frozen, name: self.shared(name)}
        return other

    def is_typed(self, name: str) -> Any:
        """For an input whose default follows others."""
        typed = self.typed.get(name, math.nan)
        return np.isfinite(getattr(typed, "bf16_tflops", typed))

    def replace(self, **values: Any) -> Self:
        """As if these had been typed. The defaults that follow them move too."""
        other, stale = type(self)({**self.typed, **values}, self.frozen), self._moved_by(frozenset(values))
        kept = {name: value for name, value in vars(self).items() if name in self.definitions and name not in stale}
        vars(other).update(kept | values)
        return other

    def held(self, **values: Any) -> Self:
        """Like `replace`, but every other input keeps the value that is in force."""
        other = type(self)({**self.typed, **values}, self.frozen)
        vars(other).update(self.by_name() | values)
        return other

    @classmethod
    @cache
    def _moved_by(cls, names: frozenset[str]) -> frozenset[str]:
        moved = names | {name for name, spec in cls.definitions.items() if names.intersection(spec.needs)}
        return names if moved == names else cls._moved_by(moved)

    def overridden(self, changes: Mapping[str, Any]) -> Self:
        """Like `replace`, but NaN leaves an input as it would otherwise be."""
        record = self
        # An input comes after those that it follows, so that it is compared with its new default.
        for name in sorted(changes, key=lambda name: -len(self._moved_by(frozenset([name])))):
            spec = self.definitions[name]
            value = step(spec.label, otherwise(changes[name], getattr(record, name)), spec.unit)
            record = record.replace(**{name: value})
        return record

    def row(self, place: Any) -> Self:
        """One row of a table's inputs, or several, with the defaults that are already worked out."""
        other = type(self)({name: case(value, place) for name, value in self.typed.items()}, self.frozen)
        vars(other).update({name: case(value, place) for name, value in vars(self).items() if name in self.definitions})
        return other

    def by_name(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.definitions}


def named(**inputs: Input) -> dict[str, Input]:
    return {name: replace(spec, name=name) for name, spec in inputs.items()}
