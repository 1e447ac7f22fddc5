"""The inputs of a plan, and why its figures move."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chinchilla_xl.core.decision.scenarios import SCENARIO_INPUTS
from chinchilla_xl.core.finance.totals import months_of
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, RISK, Assumptions, grouped
from chinchilla_xl.core.plans.brief import COVER, Brief, Named, read_brief
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.year_inputs import FIRST_CONTRACT
from chinchilla_xl.core.tracing.dates import first_of_month
from chinchilla_xl.core.tracing.display import currency_sign, money
from chinchilla_xl.workbooks.saved.cases import Cases
from chinchilla_xl.workbooks.saved.format_2.actuals import as_journal, explain, old_months, with_zeros
from chinchilla_xl.workbooks.saved.format_2.approval import approved_now, as_approved, migrated, read_old_approval
from chinchilla_xl.workbooks.saved.format_2.quotes import OldQuotes
from chinchilla_xl.workbooks.saved.format_2.upfront import spread, told
from chinchilla_xl.workbooks.saved.inputs import is_at_default, read_inputs, with_catalogue
from chinchilla_xl.workbooks.saved.migration import Changes
from chinchilla_xl.workbooks.saved.records import SavedRecords
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue
from chinchilla_xl.workbooks.templates.plan.contracts import TABLE
from chinchilla_xl.workbooks.templates.plan.sourcing import CONTRACT_INPUTS


def old_inputs(
    values: Values,
    names: Collection[str],
    catalogue: Catalogue,
    options: Mapping[str, Any],
    frozen: Mapping[str, Any] = {},
) -> dict[str, Any]:
    """A risk factor that was left at its default takes today's. The contract's inputs go to the first column."""
    saved = values.saved
    inputs = read_inputs(values, names, catalogue, options, frozen)
    for name in inputs.keys() & grouped(RISK).keys() - options.keys():
        if is_at_default(saved, saved.cell(name)):
            del inputs[name]
    for name in [name for name in CONTRACT_INPUTS if name in saved.entries]:
        saved.entries[f"{TABLE} {name.removeprefix('contract_')} 1"] = saved.entries.pop(name)
    return inputs


def with_changes(
    values: Values,
    catalogue: Catalogue,
    inputs: Mapping[str, Any],
    scenarios: Named,
    changes: Changes,
    frozen: Mapping[str, Any] = {},
) -> Brief:
    """With the quotes. Its one contract had no name, and so goes by today's for the first."""
    if FIRST_CONTRACT in changes.contracts:
        inputs = {name: value for name, value in inputs.items() if name not in CONTRACT_INPUTS}
        for key, cell in [(key, cell) for key, cell in values.saved.entries.items() if key.startswith(TABLE)]:
            values.saved.claim(cell, key, keeps_formula=False)
    contracts = {name: with_catalogue(terms, catalogue) for name, terms in changes.contracts.items()}
    brief = read_brief(inputs, scenarios, None, contracts, changes.by_month)
    quotes = OldQuotes(values, catalogue, Assumptions(brief.a.typed, frozen))
    brief = replace(brief, quotes=read_brief(inputs, quotes=quotes.read(changes.quotes)).quotes)
    quotes.claim(brief.quotes)
    return brief


def read_plan(values: Values, catalogue: Catalogue, changes: Changes) -> tuple[Brief, SavedRecords]:
    old = read_old_approval(values)
    frozen = old.frozen if old else {}
    inputs = old_inputs(values, [*PLAN_INPUTS, *COVER], catalogue, changes.options, frozen)
    scenarios = Cases(values, catalogue, "scenario_table", "Scenario", SCENARIO_INPUTS)
    brief = with_changes(values, catalogue, inputs, scenarios.read(changes.scenarios), changes, frozen)
    scenarios.claim(brief.scenarios, lambda name, _: name in changes.scenarios)
    journal, approval = as_journal(values, old_months(values), brief.a.currency), None
    if old or (journal and brief.a.contract_upfront):
        a, first = as_approved(old, brief.a, catalogue) if old else (brief.a, approved_now(brief.a))
        journal = with_zeros(journal, first)
        typed, added = [entry for entry, _ in journal], []
        if typed and a.contract_upfront:
            added = spread(typed, first, approved_now(a.replace(contract_upfront=0.0)))
        approval = migrated(old, a, first, typed, added) if old else None
        explain(values.saved, journal, approval or first)
        values.saved.remarks += told(added, money(a.contract_upfront, currency_sign(a.currency)))
        journal = [*journal, *((entry, {}) for entry in added)]
    kept = SavedRecords(approval, journal)
    return brief.with_records(approval=approval, journal=kept.records.journal), kept


@np.errstate(all="ignore")
def why_it_moved(made: Plan) -> list[str]:
    """The changes of this release that bear on this plan."""
    a, project = made.assumptions, made.solution.project
    months = months_of(project)
    is_small = np.any(months.serve_hours - months.served * project.drivers.serve_hours > 1)
    causes = {
        "a serving fleet that is now at least one replica": is_small,
        "the monthly model's share of a contract that ends inside a month": any(
            first_of_month(each.end + 1) != each.end + 1 for each in a.contracts
        ),
        "the move of the actuals into a journal of cost": made.brief.records.journal,
    }
    return [cause for cause, applies in causes.items() if applies]
