"""Today's plan, read back into what it was made from."""

from __future__ import annotations

from typing import Any

from chinchilla_xl.core.close.records import CLOSE_INPUTS
from chinchilla_xl.core.decision.quotes import Quote
from chinchilla_xl.core.decision.scenarios import SCENARIO_INPUTS
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS, PLAN_INPUTS
from chinchilla_xl.core.inputs.tables import MORE_CONTRACTS
from chinchilla_xl.core.plans.brief import COVER, Brief, read_brief
from chinchilla_xl.core.plans.year_inputs import FIRST_CONTRACT, as_contract, read_contracts
from chinchilla_xl.workbooks.saved.approval import read_answers, read_approval, read_history
from chinchilla_xl.workbooks.saved.cases import Cases
from chinchilla_xl.workbooks.saved.inputs import read_inputs
from chinchilla_xl.workbooks.saved.migration import Changes, Format
from chinchilla_xl.workbooks.saved.records import SavedRecords, journal_rows
from chinchilla_xl.workbooks.saved.typed_months import TypedMonths
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan.contracts import TABLE
from chinchilla_xl.workbooks.templates.plan.sourcing import CONTRACT_INPUTS

_FIELD_OF = dict(zip(CONTRACT_INPUTS, CONTRACT_FIELDS, strict=True))


def _as_typed(contracts: Cases) -> dict[str, Any]:
    """As a record's inputs, for the defaults that follow them."""
    tried = (contracts.held(cells, contracts.values.tried) for cells in contracts.columns)
    # A formula that is not known yet is NaN.
    held = ({field: term for field, term in terms.items() if term == term} for terms in tried)
    first, *others = (read_contracts({}, {FIRST_CONTRACT: terms}, "").get(FIRST_CONTRACT, {}) for terms in held)
    typed = {name: first[field].values for name, field in _FIELD_OF.items() if field in first}
    return {**typed, MORE_CONTRACTS: tuple(map(as_contract, others))}


def read_plan(values: Values, catalogue: Catalogue, changes: Changes) -> tuple[Brief, SavedRecords]:
    options, approval, months = changes.options, read_approval(values), TypedMonths(values)
    contracts = Cases(values, catalogue, TABLE, "Contract", CONTRACT_FIELDS)
    names = [name for name in (*PLAN_INPUTS, *COVER, *CLOSE_INPUTS) if name not in CONTRACT_INPUTS]
    frozen = approval.frozen if approval else {}
    inputs = read_inputs(values, names, catalogue, options, frozen, lambda: _as_typed(contracts))

    # The `contract_*` options change the contract in the first column, term by term.
    first, signed = next(iter(contracts.named(values.of))), contracts.read(changes.contracts)
    terms = {field: inputs.pop(name) for name, field in _FIELD_OF.items() if name in inputs}
    if terms:
        signed = {first: signed.pop(first, {}) | terms} | signed
    scenarios = Cases(values, catalogue, "scenario_table", "Scenario", SCENARIO_INPUTS)
    quotes = Cases(values, catalogue, "quote_table", "Quote", Quote.definitions)
    brief = read_brief(
        inputs, scenarios.read(changes.scenarios), quotes.read(changes.quotes), signed, months.read(changes.by_month)
    )
    contracts.claim(
        brief.contract_names, lambda name, field: name in changes.contracts or (name == first and field in terms)
    )
    scenarios.claim(brief.scenarios, lambda name, _: name in changes.scenarios)
    quotes.claim(brief.quotes, lambda name, _: name in changes.quotes)
    months.claim(brief.a.start_date)

    kept = SavedRecords(approval, journal_rows(values, brief.a.currency), read_history(values), read_answers(values))
    dates = {name: getattr(brief.records, name) for name in CLOSE_INPUTS}
    return brief.with_records(**kept.records._asdict() | dates), kept


PLAN = Format(varying=("Cases", "Solver", "Checks"), read=read_plan)
