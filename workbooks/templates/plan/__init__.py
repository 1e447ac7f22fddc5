"""The `plan` workbook: one model, from the budget to the re-forecast."""

from __future__ import annotations

from datetime import date
from typing import Any

import numpy as np

from chinchilla_xl.core.finance.actuals import by_month
from chinchilla_xl.core.finance.approval import MONTHS
from chinchilla_xl.core.finance.history import approval_rule, currency_rule, history
from chinchilla_xl.core.finance.outcome import Outcome
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.inputs.assumptions import CONTRACT, ESSENTIALS, GROUPS, PLAN_INPUTS, RISK, SOURCING, grouped
from chinchilla_xl.core.plans.brief import COVER
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.results import RESULTS, results
from chinchilla_xl.core.plans.solve import Solution, solve
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.saved.mark import mark
from chinchilla_xl.workbooks.templates.common.checks import CheckSheet
from chinchilla_xl.workbooks.templates.common.inputs import InputSheet
from chinchilla_xl.workbooks.templates.common.reference import CONSTANTS_RULE, Catalogue, Reference, chip_rule
from chinchilla_xl.workbooks.templates.common.workings import workings_sheet
from chinchilla_xl.workbooks.templates.plan import (
    actuals,
    alternatives,
    approval,
    design,
    financials,
    options,
    risk,
    scenarios,
    sourcing,
    summary,
    timeline,
    variance,
)
from chinchilla_xl.workbooks.templates.plan.model import Model
from chinchilla_xl.workbooks.templates.plan.published import add_api_prices, add_back_tests

# In the order in which their sentences stand on the Summary.
_SHEETS = (actuals, variance, alternatives, sourcing, design, scenarios, financials, risk, options, timeline, approval)
_BOARD_PACK = ("Summary", "Financials", "Alternatives", "Scenarios", "Risk")
SHEET_NAMES = (
    *_BOARD_PACK,
    "Inputs",
    "Plan",
    "Options",
    "Sourcing",
    "Timeline",
    "Approval",
    "Actuals",
    "Variance",
    "Results",
    "Reference",
    "Workings",
    "Checks",
)
_GROUP_NOTES = {
    ESSENTIALS: "A typed price stays when the chip or the currency changes: check it against its default.",
    CONTRACT: "Leave these empty if there is no contract.",
    SOURCING: "They fill the three quotes that Sourcing opens with. The defaults are assumptions.",
    RISK: "The ends of each bar on the Risk sheet.",
}


def result_name(name: str) -> str:
    """A result that shares an input's or a function's name takes a prefix."""
    return f"plan_{name}" if name in PLAN_INPUTS or name.upper() in FUNCTIONS else name


@np.errstate(all="ignore")
def plan_workbook(plan: Plan, catalogue: Catalogue = Catalogue()) -> Book:  # noqa: B008
    cover: dict[str, Any] = {name: spec.blank for name, spec in COVER.items()} | {
        "plan_date": serial(date.today()),
        **plan.brief.cover,
    }
    book = Book(cover["title"])
    mark(book, "plan")
    reference, workings = Reference(book), workings_sheet(book, 16)
    reference.add_catalogue(catalogue.holding(plan.assumptions.law))
    checks = CheckSheet(book, workings)
    model = _solved(book, plan, cover, reference, workings, checks)

    findings = [sheet.write(model) for sheet in _SHEETS]
    checks.check_balances([balance for found in findings for balance in found.balances])
    alerts = checks.list_alerts([alert for found in findings for alert in found.alerts])
    summary.write(model, [note for found in findings for note in found.notes], alerts)
    checks.show_on_every_sheet()
    reference.add_constants()
    add_api_prices(reference.sheet)
    add_back_tests(reference.sheet)
    reference.add_rough_rates()
    book.arrange(SHEET_NAMES)
    return book


def _named_results(book: Book, workings: Sheet, solution: Solution) -> dict[str, Formula]:
    with workings.section("The other results"):
        found = results(solution)
    purpose = "Each figure has a name, to use in your own formulas. One that does not apply is empty."
    sheet = book.sheet("Results", "Results", purpose, [34, 18, 16, 26])
    sheet.gate = workings.gate
    sheet.header("Value", note="Name")
    return {
        name: sheet.line(RESULTS[name].label, figure, RESULTS[name].unit, result_name(name), result_name(name))
        for name, figure in found.items()
    }


def _solved(
    book: Book, plan: Plan, cover: dict[str, Any], reference: Reference, workings: Sheet, checks: CheckSheet
) -> Model:
    approved, approval_rules = approval.pasted_block(book, plan.brief.approval)
    inputs = InputSheet(book, reference, workings)
    for group in GROUPS:
        inputs.block(group, grouped(group), _GROUP_NOTES.get(group, ""))
        if group == ESSENTIALS:
            inputs.block("The board pack's cover", COVER)
    labels = {name: inputs.add_label(spec, cover[name]) for name, spec in COVER.items()}
    a = inputs.add_record(plan.assumptions, approved.frozen)
    entered = actuals.entry_table(book, plan.brief.actuals, reference)
    checks.require(
        [inputs.first_problem(), CONSTANTS_RULE, *reference.rules, chip_rule(a.gpu, a.serve_gpu), *approval_rules]
    )
    with workings.section("What the inputs must have in common"):
        checks.require([*input_rules(a), approval_rule(entered, approved.exists)])

    workings.heading("The actuals, by month")
    with workings.table(MONTHS):
        months = by_month(entered, approved, a)
    with workings.section("What the actuals say"):
        past = history(months, entered, approved, a)
    checks.require([currency_rule(approved, a), *past.rules])
    with workings.section(""):
        solution = solve(a, checks.require, past)
    inputs_ok = checks.close_inputs()
    named = _named_results(book, workings, solution)
    solution = solution._replace(result=Outcome(*(named[name] for name in Outcome._fields)))
    return Model(book, workings, reference, inputs_ok, plan, labels, solution, named, approved, months, past)
