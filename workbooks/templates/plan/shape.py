"""What the layout takes from a plan's figures, other than through `when_known`."""

from __future__ import annotations

from typing import NamedTuple

from chinchilla_xl.core.inputs.assumptions import GROUPS, Assumptions, grouped
from chinchilla_xl.core.plans.one import Plan


class Shape(NamedTuple):
    # The inputs that are other than their defaults. A closed group never hides one.
    changed: frozenset[str]
    # A chart's range is fixed, and so is a print area.
    quarters: int
    is_trained: bool


def _is_changed(given: Assumptions, name: str) -> bool:
    spec = given.definitions[name]
    return bool(given.is_typed(name) if spec.follows else spec.plain(getattr(given, name)) != spec.plain(spec.blank))


def shape_of(plan: Plan) -> Shape:
    given = plan.assumptions
    # A plan with no demand is likely to be given some.
    later = 0 if given.served_tokens else int(plan.inputs["service_months"]) // 3
    return Shape(
        frozenset(name for group in GROUPS[1:] for name in grouped(group) if _is_changed(given, name)),
        len(plan.quarters) + later,
        bool(plan.solution.is_trained),
    )
