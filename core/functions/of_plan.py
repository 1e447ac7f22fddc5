"""CHINCHILLA_PLAN: a whole plan from a block of settings."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.errors import IMPOSSIBLE, Faults, InputError, nearest, quoted
from chinchilla_xl.core.finance.likely_mistakes import has_its_unit, odd_chip_rules
from chinchilla_xl.core.functions.declaration import declare
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import is_blank, tidy
from chinchilla_xl.core.inputs.reading import refuse_error
from chinchilla_xl.core.plans.brief import read_brief
from chinchilla_xl.core.plans.one import Plan, plan_for
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.tracing.units import Unit

whole_plan = declare(
    "CHINCHILLA_PLAN(settings, [field])",
    "Any result of a whole plan, with its contract, dates and revenue. Dates come back as serial numbers.",
    ([["budget", 20e6], ["experiments", 1], ["input_tokens", 8e12], ["output_tokens", 2e12]], "params"),
    settings=Input("Settings", Unit.CHOICE, "Two columns: the name of each input, and its value."),
    field=Input(
        "Field", Unit.CHOICE, "The name of a result or an input, or a range of them. Leave it out for all results."
    ),
)
_SETTINGS, _FIELD = whole_plan.arguments
_NAMES = {tidy(spec.label): name for name, spec in PLAN_INPUTS.items()}


def _name(cell: Any, spec: Input) -> str:
    refuse_error(cell, spec)
    text = tidy(str(cell))
    return _NAMES.get(text) or text.removeprefix("--").replace("-", "_").replace(" ", "_")


def _planned(settings: Any) -> Plan:
    rows = np.array(settings, object)
    if rows.ndim != 2 or rows.shape[1] != 2:
        refuse_error(settings if not rows.ndim else None, _SETTINGS)
        raise InputError("settings must be two columns: the name of each input, and its value.")
    given: dict[str, Any] = {}
    for label, value in rows:
        if is_blank(label) and not is_blank(value):
            raise InputError(f"settings has the value {quoted(value)} with no name beside it.")
        if not is_blank(label):
            if (name := _name(label, _SETTINGS)) in given:
                raise InputError(f"settings gives {name} twice.")
            given[name] = value
    made = plan_for(read_brief(given))
    for name, use in (("gpu", "training"), ("serve_gpu", "serving")):
        if name in given and not has_its_unit(given[name]):
            Faults(strict=True).apply(odd_chip_rules(getattr(made.assumptions, name), use))
    return made


def _plain(figure: Any) -> Any:
    """None for what does not apply."""
    figure = np.asarray(figure).item()
    if isinstance(figure, str):
        return figure or None
    return float(figure) if np.isfinite(figure) else None


@np.errstate(all="ignore")
def plan_cells(settings: Any, field: Any) -> Any:
    """One value, a grid in the shape of `field`, or a labelled block. A failed cell of a grid is its InputError."""
    made = _planned(settings)
    found = {name: _plain(figure) for name, figure in results(made.solution).items()}
    found |= {"gpus": _plain(made.assumptions.gpus), "advice": made.advice, "alerts": " ".join(made.alerts)}
    if not np.ndim(field) and is_blank(field):
        return [[name, figure] for name, figure in found.items() if figure is not None]
    found = {name: _plain(spec.by_name(getattr(made.assumptions, name))) for name, spec in PLAN_INPUTS.items()} | found
    found |= zip(("params_low", "params_high"), map(_plain, made.interval or (np.nan, np.nan)), strict=True)

    def pick(cell: Any) -> Any:
        if (name := _name(cell, _FIELD)) not in found:
            return InputError(f"field: {quoted(cell)} is not a result; the nearest is {nearest(name, found)}.")
        return InputError(f"{name} does not apply to this plan.", IMPOSSIBLE) if found[name] is None else found[name]

    return [list(map(pick, row)) for row in np.atleast_2d(np.array(field, object))] if np.ndim(field) else pick(field)
