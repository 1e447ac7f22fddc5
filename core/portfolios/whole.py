"""One whole portfolio, from inputs as people type them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from chinchilla_xl.core.costs.hardware import NO_CHIP
from chinchilla_xl.core.errors import Faults, InputError, Rule, about
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.given import read_options
from chinchilla_xl.core.inputs.reading import Reading, read_currencies
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.brief import COVER
from chinchilla_xl.core.plans.results import results
from chinchilla_xl.core.plans.rows import Row, plain_row, rows_of
from chinchilla_xl.core.plans.solve import Solution, solve
from chinchilla_xl.core.portfolios.calendar import Periods
from chinchilla_xl.core.portfolios.inputs import AMOUNT, CAP_INPUTS, COMMON_INPUTS, MOST_REQUESTS, REQUEST_INPUTS
from chinchilla_xl.core.portfolios.split import Split, effect, is_over, split
from chinchilla_xl.core.tracing.cases import case, each_field, stack, to_cents
from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.units import Unit

NAME, NOTE = "name", "note"
_ALWAYS = ("budget", "priority", "approved", "kind", "params", "tokens", "start_date")
_ONE_PRICE = "a portfolio costs each project over its whole life at one price an hour. Use 'plan' for that project."


@dataclass(frozen=True)
class Portfolio:
    # Of COMMON_INPUTS and COVER.
    common: Mapping[str, Any]
    # Each has its name, a note, and those of REQUEST_INPUTS that it sets.
    requests: Sequence[Mapping[str, Any]]
    split: Split

    @property
    def currency(self) -> str:
        return str(self.common["currency"])

    @cached_property
    @np.errstate(all="ignore")
    def projects(self) -> list[Row]:
        found, sign = self.split, currency_sign(self.currency)
        bought, a = found.bought, found.requests.a
        solution = _in_full(bought.solution)
        figures = {
            name: np.where(bought.has_model, figure, math.nan)
            for name, figure in results(solution).items()
            if name not in ("limited_by", "recommended")
        }
        figures["gpus"] = np.where(bought.has_model, solution.project.drivers.gpus, math.nan)
        asked = Design(*(np.where(found.requests.kind != AMOUNT, part, math.nan) for part in bought.asked))

        def in_words(place: int) -> str:
            pick = partial(case, place=place)
            designs = (Design(*map(pick, each)) for each in (asked, (figures["params"], figures["tokens"])))
            kind, approved, shortfall = map(pick, (found.requests.kind, found.each.approved, found.shortfall))
            return str(effect(kind, next(designs), next(designs), approved, shortfall, sign))

        return rows_of(
            (request[NAME] for request in self.requests),
            {
                "priority": found.requests.priority,
                "kind": REQUEST_INPUTS["kind"].by_name(found.requests.kind),
                **found.each._asdict(),
                "buys": stack(*map(in_words, range(len(self.requests)))),
                "shortfall": found.shortfall,
                "asked_params": asked.params,
                "asked_tokens": asked.tokens,
                "start_date": a.start_date,
                **figures,
            },
        )

    @property
    def alerts(self) -> list[str]:
        return [str(each.text(currency_sign(self.currency))) for each in self.split.alerts if each.raised]

    def _periods(self, periods: Periods, **figures: Any) -> list[Row]:
        return list(compress(rows_of(periods.label, {"start": periods.start, **figures}, "label"), periods.is_live))

    def as_dict(self) -> Row:
        found, times = self.split, self.split.calendar
        months = times.months
        return {
            **{name: spec.plain(self.common[name]) for name, spec in CAP_INPUTS.items()},
            **plain_row(
                {
                    "available": found.available,
                    **found.totals._asdict(),
                    "unallocated": max(found.available - found.totals.approved, 0.0),
                    "total_cost": times.cash,
                    "later_cash": to_cents(times.later_cash),
                }
            ),
            "projects": self.projects,
            "quarters": self._periods(times.quarters, cash=times.quarters.figure),
            "months": self._periods(months, gpus=months.figure, is_over=is_over(months.figure, self.common["cluster"])),
            "alerts": self.alerts,
        }


def _in_full(solution: Solution) -> Solution:
    """With the results that only the months give, such as a present value."""
    design, timeline = solution.sizing.design, solution.project.basis.timeline.in_full()
    fixed = solution.inputs.varied(approved_params=design.params, approved_tokens=design.tokens)
    return solve(fixed, lambda rules: None, None, timeline)


def _read(given: Mapping[str, object], definitions: Mapping[str, Any]) -> dict[str, Reading]:
    for name in sorted(given.keys() & PLAN_INPUTS.keys() - definitions.keys()):
        raise InputError(f"{name} cannot be set here: {_ONE_PRICE}", name=name)
    return read_options(given, definitions=definitions)


def _column(name: str, requests: Sequence[Mapping[str, Any]]) -> Any:
    if REQUEST_INPUTS[name].unit is Unit.CHIP:
        return each_field(stack, *(request.get(name, NO_CHIP) for request in requests))
    return np.array([request.get(name, math.nan) for request in requests], float)


@np.errstate(all="ignore")
def portfolio(requests: Iterable[Mapping[str, object]], **inputs: object) -> Portfolio:
    """Split a cap: portfolio([{"name": "Core", "budget": "24M", "priority": 1}, ...], budget="45M").

    `budget` and `contingency` are the cap's. Other inputs fill what a request leaves out.
    """
    options, rows, marks = _read(inputs, COMMON_INPUTS | COVER), [], []
    for number, request in enumerate(requests, 1):
        name = str(request.get(NAME) or f"Request {number}")
        with about(name):
            own = _read({key: value for key, value in request.items() if key not in (NAME, NOTE)}, REQUEST_INPUTS)
        rows.append({NAME: name, NOTE: request.get(NOTE), **{key: each.values for key, each in own.items()}})
        marks += [each.marks for each in own.values()]
    if not 0 < len(rows) <= MOST_REQUESTS:
        raise InputError(f"A portfolio holds from 1 to {MOST_REQUESTS} requests, and this has {len(rows):,}.")
    if "budget" not in options:
        raise InputError("budget is needed: the cap to split, such as 45M.", name="budget")
    stated = options.pop("currency", Reading("")).values
    common = {name: spec.blank for name, spec in CAP_INPUTS.items()} | {"start_date": Assumptions({}).start_date}
    common |= {name: each.values for name, each in options.items()}
    common["currency"] = read_currencies(
        None, [*marks, *(each.marks for each in options.values())], Faults(strict=True), stated
    )
    names = stack(*(row[NAME] for row in rows))

    def check_rows(rules: list[Rule]) -> None:
        for rule in rules:
            if np.any(rule.broken):
                raise InputError(f"{names[np.argmax(rule.broken)]}: {rule.message}", rule.code, rule.name)

    own = {name: _column(name, rows) for name in REQUEST_INPUTS if name in _ALWAYS or any(name in row for row in rows)}
    check = partial(Faults(strict=True).apply, currency=common["currency"])
    return Portfolio(common, rows, split(own, common, names, np.True_, check, check_rows))
