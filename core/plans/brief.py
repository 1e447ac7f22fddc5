"""All that a user gives for one plan: its inputs, and its cover, scenarios, quotes, approval and journal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

from chinchilla_xl.core.close.records import CLOSE_INPUTS, NO_RECORDS, Records, read_dates
from chinchilla_xl.core.decision.quotes import MOST_QUOTES, Quote
from chinchilla_xl.core.decision.scenarios import MOST_SCENARIOS, SCENARIO_INPUTS
from chinchilla_xl.core.errors import Faults, InputError, about, quoted
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.inputs.given import Options, read_assumptions, read_options
from chinchilla_xl.core.inputs.parsing import SHARED_SIGNS, one_currency
from chinchilla_xl.core.inputs.reading import Reading
from chinchilla_xl.core.inputs.tables import BY_MONTH, MORE_CONTRACTS
from chinchilla_xl.core.plans.year_inputs import FIRST_CONTRACT, as_columns, as_contract, read_contracts, read_months
from chinchilla_xl.core.tracing.units import Unit

COVER = named(
    title=Input("Title", Unit.TEXT, "It heads each page of the board pack.", default="Compute plan"),
    owner=Input("Owner", Unit.TEXT, "Who answers for the plan.", default=""),
    plan_version=Input("Version", Unit.TEXT, "Such as Draft 2.", default=""),
    plan_date=replace(PLAN_INPUTS["deadline"], label="Date", help="When this version was made.", default_rule="today"),
)
Named: TypeAlias = Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class Brief:
    a: Assumptions
    cover: Mapping[str, Any] = field(default_factory=dict)
    # By name, the inputs that each changes.
    scenarios: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # By name, the fields of each.
    quotes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Of `a.contracts`, in their order.
    contract_names: Sequence[str] = ()
    records: Records = NO_RECORDS

    def with_records(self, **changes: Any) -> Brief:
        """An approval holds the design and the cluster, and keeps the start from moving with today's date."""
        records, a = self.records._replace(**changes), self.a
        if records.approval:
            a = Assumptions({"start_date": records.approval.figures["start_date"], **a.typed}, records.approval.frozen)
        return replace(self, a=a, records=records)


def _values(options: Options, currency: str) -> dict[str, Any]:
    one_currency(currency, *(each.marks for each in options.values()))
    return {name: each.values for name, each in options.items()}


def _each(
    given: Named, kind: str, most: int, read: Callable[[Mapping[str, object]], dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    if len(given) > most:
        raise InputError(f"A plan holds {most} {kind}s, and this has {len(given)}.")
    found = {}
    for name, values in given.items():
        with about(f"The {kind} {quoted(name)}"):
            found[str(name)] = read(values)
    return found


def _scenario(values: Mapping[str, object], currency: str) -> dict[str, Any]:
    for name in values.keys() & PLAN_INPUTS.keys() - SCENARIO_INPUTS.keys():
        raise InputError(f"{name} cannot differ by scenario, which changes only costs, demand and prices.", name=name)
    return _values(read_options(values), currency)


def _quote(values: Mapping[str, object], currency: str) -> dict[str, Any]:
    """A sign on its amounts gives its currency."""
    options = read_options(values, definitions=Quote.definitions)
    stated, marks = options.pop("currency", Reading("")).values, [each.marks for each in options.values()]
    is_plans = all(currency in SHARED_SIGNS.get(mark, (mark,)) for mark in marks if mark)
    own = "" if is_plans and not stated else one_currency(stated, *marks)
    return _values(options, own or currency) | ({"currency": own} if own else {})


def read_brief(
    inputs: Mapping[str, object],
    scenarios: Named | None = None,
    quotes: Named | None = None,
    contracts: Named | None = None,
    by_month: Iterable[Mapping[str, object]] = (),
    first_contract: str = FIRST_CONTRACT,
    records: Records = NO_RECORDS,
) -> Brief:
    """`inputs` holds the cover's and the close's too. `first_contract` names the one in its `contract_*` inputs."""
    others_given = {name: value for name, value in inputs.items() if name not in CLOSE_INPUTS}
    options = read_options(others_given, definitions=PLAN_INPUTS | COVER | CLOSE_INPUTS)
    cover = {name: options.pop(name).values for name in COVER if name in options}
    signed, months = read_contracts(options, contracts or {}, first_contract), read_months(by_month)
    first, *others = signed.values() or [{}]
    options |= {f"contract_{field}": reading for field, reading in first.items()}
    a = read_assumptions(options, Faults(strict=True))
    for figures in (*others, *months):
        _values(figures, a.currency)
    tables: dict[str, Any] = {
        MORE_CONTRACTS: tuple(map(as_contract, others)),
        BY_MONTH: as_columns(months) if months else None,
    }
    return Brief(
        Assumptions({**a.typed, **tables}),
        cover,
        _each(scenarios or {}, "scenario", MOST_SCENARIOS, partial(_scenario, currency=a.currency)),
        _each(quotes or {}, "quote", MOST_QUOTES, partial(_quote, currency=a.currency)),
        tuple(signed),
        records,
    ).with_records(**read_dates(inputs))
