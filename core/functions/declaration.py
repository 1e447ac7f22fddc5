"""A spreadsheet function, declared once for the add-in, its help, its LAMBDA, the reference page and Python.

Its body gets checked values or Formulas, and returns its results by name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from chinchilla_xl.core.errors import Rule, listed
from chinchilla_xl.core.finance.likely_mistakes import odd_chip_rules
from chinchilla_xl.core.finance.rules import missing_price
from chinchilla_xl.core.inputs.arguments import INPUTS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.units import Unit


class Answer(NamedTuple):
    results: dict[str, Any]
    rules: tuple[Rule, ...] = ()


@dataclass(frozen=True)
class Function:
    name: str
    summary: str
    arguments: tuple[Input, ...]
    # What comes back, side by side, when no `field` picks one.
    spill: tuple[str, ...]
    # The results that `field` picks from. Empty if the function has no such argument.
    fields: tuple[str, ...]
    example: tuple[Any, ...]
    # Of the results that a plan does not have too.
    unit: Unit
    # None for a function that reads whole ranges or cells, and so cannot be a formula.
    compute: Callable[..., Answer] | None = None

    def __call__(self, body: Callable[..., Answer]) -> Function:
        """As a decorator, it takes the body that computes it."""
        return replace(self, compute=body)

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(a.name if a.required else f'[{a.name}]' for a in self.arguments)})"

    @cached_property
    def picker(self) -> Input | None:
        """The argument that picks among the results."""
        return next((spec for spec in self.arguments if spec.name == "field" and self.fields), None)

    @cached_property
    def operands(self) -> tuple[Input, ...]:
        """The arguments that `compute` takes."""
        return tuple(spec for spec in self.arguments if spec is not self.picker)

    @cached_property
    def optional(self) -> frozenset[str]:
        """The operands that take their blank value when they are left out."""
        return frozenset(spec.name for spec in self.operands if not spec.required and spec.unit is not Unit.RUNS)

    @cached_property
    def _takes_plan(self) -> bool:
        return any(spec.follows for spec in self.arguments)

    def odd_chip(self, values: Mapping[str, Any]) -> list[Rule]:
        """A function cannot show an alert, so a figure for a chip that is most likely mistyped is an error."""
        if "gpu" not in values or self.name == "GPU_SPEC":
            return []
        return odd_chip_rules(values["gpu"], "serving" if self.name.startswith("SERVE") else "training")

    def run(self, values: dict[str, Any], currency: Any) -> Answer:
        """Arguments with a plan's defaults reach the body together, as its Assumptions."""
        assert self.compute
        if not self._takes_plan:
            return self.compute(**values)
        a = Assumptions({**values, "currency": currency})
        results, rules = self.compute(a, **{name: value for name, value in values.items() if name not in PLAN_INPUTS})
        return Answer(results, (missing_price(a.price), *rules) if "price" in values else rules)


CATEGORY = "Chinchilla"
ONLY_RESULT = "result"
DESIGN = ("params", "tokens", "loss")


def declare(
    signature: str,
    summary: str,
    example: tuple[Any, ...],
    spill: tuple[str, ...] = (ONLY_RESULT,),
    fields: tuple[str, ...] = (),
    unit: Unit = Unit.NONE,
    **special: Input,
) -> Function:
    name, *words = re.findall(r"\[?\w+", signature)
    if fields:
        advice = "" if "field" in words else " Leave it out for all, side by side."
        special["field"] = Input("Field", Unit.CHOICE, f"One of {listed(fields, 'or')}.{advice}", choices=fields)
    specs = INPUTS | special
    arguments = tuple(
        replace(specs[word.lstrip("[")], name=word.lstrip("["), required=word[0] != "[") for word in words
    )
    return Function(name, summary, arguments, spill, fields, example, unit)


def one(result: Value, *rules: Rule) -> Answer:
    return Answer({ONLY_RESULT: result}, rules)
