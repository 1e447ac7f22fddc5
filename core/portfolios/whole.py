"""One whole portfolio, from inputs as people type them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from chinchilla_xl.core.close.entries import journal_of
from chinchilla_xl.core.close.history import columns_of, with_approval, with_close
from chinchilla_xl.core.close.records import read_dates
from chinchilla_xl.core.close.standing import currency_rule
from chinchilla_xl.core.costs.hardware import NO_CHIP
from chinchilla_xl.core.errors import Alert, Faults, InputError, Rule, about, quoted
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS, PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.given import Options, read_options
from chinchilla_xl.core.inputs.reading import Reading, read_currencies
from chinchilla_xl.core.inputs.tables import MORE_CONTRACTS
from chinchilla_xl.core.plans.brief import COVER, Named
from chinchilla_xl.core.plans.rows import Row
from chinchilla_xl.core.plans.year_inputs import FIRST_CONTRACT, as_contract, read_contracts
from chinchilla_xl.core.portfolios.alerts import portfolio_alerts
from chinchilla_xl.core.portfolios.approval import APPROVAL_COLUMNS, HISTORY, Frozen, Records, frozen_in
from chinchilla_xl.core.portfolios.inputs import (
    CAP_INPUTS,
    CLOSED_THROUGH,
    COMMON_INPUTS,
    MOST_REQUESTS,
    REQUEST_INPUTS,
)
from chinchilla_xl.core.portfolios.journal import Books, read_entries
from chinchilla_xl.core.portfolios.notices import changes, position
from chinchilla_xl.core.portfolios.problems import close_alerts
from chinchilla_xl.core.portfolios.report import company_row, project_rows
from chinchilla_xl.core.portfolios.review import Review, review, to_approve
from chinchilla_xl.core.portfolios.split import Split, split
from chinchilla_xl.core.tracing.cases import case, each_field, stack
from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.units import Unit

NAME, NOTE = "name", "note"
_ALWAYS = ("budget", "priority", "approved", "kind", "params", "tokens", "start_date")
_PLAN_ONLY = "a portfolio has no revenue, proposals or risks. Use 'plan' for that project."
_FIRST_CONTRACT = {name: PLAN_INPUTS[name] for name in (f"contract_{field}" for field in CONTRACT_FIELDS)}


@dataclass(frozen=True)
class Portfolio:
    # Of COMMON_INPUTS and COVER, with the contracts as a plan's inputs hold them.
    common: Mapping[str, Any]
    # Each has its name, a note, and those of REQUEST_INPUTS that it sets.
    requests: Sequence[Mapping[str, Any]]
    contract_names: Sequence[str]
    records: Records
    frozen: Frozen
    split: Split

    @property
    def currency(self) -> str:
        return str(self.common["currency"])

    @property
    def names(self) -> list[str]:
        return [request[NAME] for request in self.requests]

    @cached_property
    @np.errstate(all="ignore")
    def projects(self) -> list[Row]:
        return project_rows(self.split, self.close, self.names, self.currency)

    @property
    def _books(self) -> Books:
        journal = self.records.journal
        return Books(journal_of(journal), [entry.request for entry in journal], self.records.closed_through)

    @cached_property
    @np.errstate(all="ignore")
    def close(self) -> Review:
        history = columns_of(self.records.history, HISTORY)
        return review(self.split, self._books, self.names, self.frozen, self.records.approval, history)

    @property
    def position(self) -> str:
        """Where the company stands, in words, once a month is closed."""
        return str(position(self.close, self.common["budget"], currency_sign(self.currency)))

    @property
    def news(self) -> str:
        """What has changed since the last close, in words."""
        return str(changes(self.close, currency_sign(self.currency))).strip()

    def with_records(self, **changes: Any) -> Portfolio:
        """With these fields of Records, which must not be the approval's."""
        return replace(self, records=self.records._replace(**changes))

    def recorded(self, is_corrected: bool = False) -> Portfolio:
        """With a row in the history for a month that is newly closed, or whose journal `is_corrected`."""
        if not self.records.approval.exists:
            return self
        history = with_approval(self.records.history, self.records.approval)
        return self.with_records(history=with_close(history, self.close.now, is_corrected))

    @np.errstate(all="ignore")
    def approved(self) -> Portfolio:
        """With each request's money, design and budget frozen as they stand. The history keeps earlier approvals."""
        if repeated := [name for name, times in Counter(map(str.lower, self.names)).items() if times > 1]:
            raise InputError(f"Two requests are named {quoted(repeated[0])}. An approval needs a name for each.")
        held, approval = to_approve(self.split, self.close)
        rows = [
            {NAME: name, **{field: float(case(row, place)) for field, row in held.items()}}
            for place, name in enumerate(self.names)
        ]
        history = with_approval(self.recorded().records.history, approval)
        records = self.records._replace(requests=rows, approval=approval, history=history)
        return _solved(self.common, self.requests, self.contract_names, records)

    @cached_property
    @np.errstate(all="ignore")
    def _alerts(self) -> list[Alert]:
        names, close = stack(*self.names), self.close
        found = close_alerts(self.split, self._books, close, self.frozen, len(self.records.requests), names)
        found += portfolio_alerts(self.split, names, self.common["cluster"], close.figures["budget_cash"])
        return sorted((each for each in found if each.raised), key=lambda each: not each.is_breach)

    @property
    def alerts(self) -> list[str]:
        """The problems, and then all else that a reader should know."""
        return [str(each.text(currency_sign(self.currency))) for each in self._alerts]

    @property
    def problems(self) -> list[str]:
        """The alerts that turn the status line red."""
        return self.alerts[: sum(each.is_breach for each in self._alerts)]

    @property
    def contracts(self) -> list[Row]:
        return [
            {"name": name, **{field: spec.plain(getattr(terms, field)) for field, spec in CONTRACT_FIELDS.items()}}
            for name, terms in zip(self.contract_names, self.split.company.contracts, strict=False)
        ]

    def as_dict(self) -> Row:
        lists = {name: getattr(self, name) for name in ("contracts", "projects", "problems", "alerts")}
        return company_row(self.split, self.close, self.common, self.records) | lists


def _read(given: Mapping[str, object], definitions: Mapping[str, Any], why: str) -> Options:
    for name in sorted(given.keys() & PLAN_INPUTS.keys() - definitions.keys()):
        is_shared = name in COMMON_INPUTS or name in _FIRST_CONTRACT
        raise InputError(f"{name} cannot be set here: {why if is_shared else _PLAN_ONLY}", name=name)
    return read_options(given, definitions=definitions)


def _column(name: str, requests: Sequence[Mapping[str, Any]]) -> Any:
    if REQUEST_INPUTS[name].unit is Unit.CHIP:
        return each_field(stack, *(request.get(name, NO_CHIP) for request in requests))
    return np.array([request.get(name, math.nan) for request in requests], float)


def _requests(requests: Iterable[Mapping[str, object]], marks: list[Any]) -> list[dict[str, Any]]:
    """The signs on their amounts are added to `marks`."""
    rows = []
    for number, request in enumerate(requests, 1):
        name = str(request.get(NAME) or f"Request {number}")
        with about(name):
            given = {key: value for key, value in request.items() if key not in (NAME, NOTE)}
            own = _read(given, REQUEST_INPUTS, "all the requests share it, so give it once, for the whole portfolio.")
        rows.append({NAME: name, NOTE: request.get(NOTE), **{key: each.values for key, each in own.items()}})
        marks += [each.marks for each in own.values()]
    if not 0 < len(rows) <= MOST_REQUESTS:
        raise InputError(f"A portfolio holds from 1 to {MOST_REQUESTS} requests, and this has {len(rows):,}.")
    return rows


def _usual_start(rows: Sequence[Mapping[str, Any]]) -> Any:
    """If every request has a start date, the portfolio starts with the first."""
    starts = [row.get("start_date") for row in rows]
    return min(filter(None, starts)) if all(starts) else Assumptions({}).start_date


@np.errstate(all="ignore")
def portfolio(
    requests: Iterable[Mapping[str, object]],
    *,
    contracts: Named | None = None,
    approve: bool = False,
    actuals: Iterable[Mapping[str, object]] = (),
    records: Records | None = None,
    **inputs: object,
) -> Portfolio:
    """Split a cap: portfolio([{"name": "Core", "budget": "24M", "priority": 1}, ...], budget="45M").

    `budget`, `contingency` and `budget_end` are the cap's. Other inputs fill what a request leaves out.
    `contracts` maps a name to its terms, as in a plan. `approve` freezes the split. Each row of `actuals` has a
    `month`, a `request`, a `line` and an `amount`. `records` are those of an earlier portfolio.
    """
    dates = read_dates({name: inputs.pop(name) for name in [CLOSED_THROUGH.name] if name in inputs})
    options = _read(inputs, COMMON_INPUTS | COVER | _FIRST_CONTRACT, "")
    signed = read_contracts(options, contracts or {}, FIRST_CONTRACT)
    marks = [each.marks for given in (options, *signed.values()) for each in given.values()]
    rows = _requests(requests, marks)
    if "budget" not in options:
        raise InputError("budget is needed: the cap to split, such as 45M.", name="budget")
    stated = options.pop("currency", Reading("")).values
    common = {name: spec.blank for name, spec in CAP_INPUTS.items()} | {"start_date": _usual_start(rows)}
    common |= {name: each.values for name, each in options.items()}
    common["currency"] = read_currencies(None, marks, Faults(strict=True), stated)
    first, *others = map(as_contract, signed.values() or [{}])
    common |= dict(zip(_FIRST_CONTRACT, first, strict=True)) | {MORE_CONTRACTS: tuple(others)}
    made = _solved(common, rows, tuple(signed), records or Records())
    # As in a plan, a first approval comes before the actuals, and a later one after them.
    is_first = not made.records.requests
    made = made.approved() if approve and is_first else made
    entries = read_entries(actuals, common["currency"])
    made = made.with_records(journal=[*made.records.journal, *entries], **dates).recorded(bool(entries or dates))
    return made.approved() if approve and not is_first else made


@np.errstate(all="ignore")
def _solved(
    common: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], contract_names: Sequence[str], records: Records
) -> Portfolio:
    def check_rows(rules: list[Rule]) -> None:
        for rule in rules:
            if np.any(rule.broken):
                raise InputError(f"{rows[int(np.argmax(rule.broken))][NAME]}: {rule.message}", rule.code, rule.name)

    own = {name: _column(name, rows) for name in REQUEST_INPUTS if name in _ALWAYS or any(name in row for row in rows)}
    check = partial(Faults(strict=True).apply, currency=common["currency"])
    check([currency_rule(records.approval, common["currency"])])
    in_use = np.full(len(rows), True)
    frozen = frozen_in(columns_of(records.requests, APPROVAL_COLUMNS), [row[NAME] for row in rows], in_use)
    return Portfolio(
        common, rows, contract_names, records, frozen, split(own, common, in_use, frozen, check, check_rows)
    )
