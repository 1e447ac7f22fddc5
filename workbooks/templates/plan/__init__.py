"""The `plan` workbook: one monthly model, from the budget to the close."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np

from chinchilla_xl.core.close.standing import Standing
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.finance.rules import budget_rule, input_rules
from chinchilla_xl.core.inputs.assumptions import ESSENTIALS, GROUPS, Assumptions, grouped
from chinchilla_xl.core.inputs.tables import BY_MONTH
from chinchilla_xl.core.plans.brief import COVER, Brief
from chinchilla_xl.core.plans.one import Plan
from chinchilla_xl.core.plans.solve import solve
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.later import Calculation
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.layout.styles import AMBER, GREY, NAVY, SKY, TEAL
from chinchilla_xl.workbooks.saved.mark import mark
from chinchilla_xl.workbooks.templates.common.checks import CheckSheet
from chinchilla_xl.workbooks.templates.common.inputs import InputSheet
from chinchilla_xl.workbooks.templates.common.reference import CONSTANTS_RULE, Catalogue, Reference, chip_rule
from chinchilla_xl.workbooks.templates.plan import (
    actuals,
    alternatives,
    approval,
    balances,
    design,
    financials,
    months,
    results,
    risk,
    scenarios,
    sourcing,
    summary,
    variance,
)
from chinchilla_xl.workbooks.templates.plan.close import Close
from chinchilla_xl.workbooks.templates.plan.contracts import contract_table
from chinchilla_xl.workbooks.templates.plan.model import Model
from chinchilla_xl.workbooks.templates.plan.published import add_api_prices, add_back_tests
from chinchilla_xl.workbooks.templates.plan.results import result_name
from chinchilla_xl.workbooks.templates.plan.shape import Shape, shape_of

__all__ = ["SHEET_NAMES", "plan_workbook", "result_name"]

# In the order in which their sentences stand on the Summary.
_SHEETS = (actuals, variance, approval, sourcing, design, alternatives, scenarios, risk, balances)
_TABS = {
    NAVY: ("Summary", "Financials", "Alternatives", "Scenarios", "Risk"),
    AMBER: ("Inputs", "Sourcing"),
    TEAL: ("Plan", "Model"),
    SKY: ("Actuals", "Variance", "Approval"),
    GREY: ("Results", "Reference", "Cases", "Solver", "Checks"),
}
SHEET_NAMES = tuple(name for names in _TABS.values() for name in names)
_ESSENTIALS_NOTE = (
    "A typed price stays when the chip or the currency changes: check it against its default. Open the groups below"
    " with the + in the margin. Contracts are on Sourcing, and figures by month at the top of Model."
)


@np.errstate(all="ignore")
def plan_workbook(plan: Plan, catalogue: Catalogue = Catalogue(), retyped: Mapping[str, Any] = {}) -> Book:  # noqa: B008
    """`retyped` has the entries that the book's calculation may be run on again, as this plan has them."""
    cover: dict[str, Any] = {name: spec.blank for name, spec in COVER.items()} | {
        "plan_date": serial(date.today()),
        **plan.brief.cover,
    }
    book = Book(cover["title"])
    mark(book, "plan")
    reference, workings = Reference(book), _workings(book)
    reference.add_catalogue(catalogue.holding(plan.assumptions.law))
    book.calculation = Calculation(retyped)
    with book.calculation.gathering():
        checks = CheckSheet(book, workings)
        _write_pages(_solved(plan.brief, shape_of(plan), cover, reference, workings, checks), checks)
    months.fold_sections(workings)
    reference.add_constants()
    add_api_prices(reference.sheet)
    add_back_tests(reference.sheet)
    reference.add_rough_rates()
    book.arrange(SHEET_NAMES)
    for sheet in book.sheets:
        sheet.worksheet.sheet_properties.tabColor = next(hue for hue, names in _TABS.items() if sheet.name in names)
    return book


def _write_pages(model: Model, checks: CheckSheet) -> None:
    statements = financials.write(model)
    findings = [sheet.write(model) for sheet in _SHEETS]
    checks.check_balances([*statements.balances, *(balance for found in findings for balance in found.balances)])
    alerts = checks.list_alerts([alert for found in findings for alert in found.alerts], design.DETAILS)
    summary.write(model, statements, [note for found in findings for note in found.notes], alerts)
    checks.show_on_every_sheet()


def _workings(book: Book) -> Places:
    model, cases, solver = (months.sheet_of_months(book, name) for name in ("Model", "Cases", "Solver"))
    sheets = {Place.MODEL: model, Place.CLOSE: model, Place.CASES: cases, Place.SOLVER: solver}
    return Places(
        book, sheets | {Place.DESIGN: design.new_sheet(book), Place.PAGES: results.new_sheet(book)}, Place.DESIGN
    )


def _inputs(
    brief: Brief,
    shape: Shape,
    cover: Mapping[str, Any],
    reference: Reference,
    workings: Places,
    frozen: Mapping[str, Any],
) -> tuple[Assumptions, dict[str, Any], list[Rule]]:
    """The inputs as cells, wherever they are typed; the cover's cells; and what makes any of them unusable."""
    book, given, rules = workings.book, brief.a, list[Rule]()
    inputs, apart = InputSheet(book, reference, workings), {*risk.FACTORS, *sourcing.CONTRACT_INPUTS}
    inputs.block(ESSENTIALS, grouped(ESSENTIALS), _ESSENTIALS_NOTE)
    for group in GROUPS[1:]:
        if specs := {name: spec for name, spec in grouped(group).items() if name not in apart}:
            inputs.block(group, specs, is_open=not shape.changed.isdisjoint(specs))
    inputs.block("The board pack's cover", COVER, is_open=False)
    labels = {name: inputs.add_label(spec, cover[name]) for name, spec in COVER.items()}

    def elsewhere() -> dict[str, Any]:
        contracts, unusable = contract_table(
            sourcing.new_sheet(book), workings, reference, given, brief.contract_names, sourcing.KEY_COLUMN
        )
        factors, out_of_range = risk.factor_table(book, labels, reference, given)
        rules.extend((*unusable, *out_of_range))
        workings.heading("Look-ups and defaults")
        return contracts | factors

    with workings.before_checks():
        a = inputs.add_record(given, frozen, elsewhere)
    typed, misread = months.typed_rows(book["Model"], reference, given, a.start_date)
    a.typed = {**a.typed, BY_MONTH: typed}
    usable = [inputs.first_problem(), CONSTANTS_RULE, *reference.rules, chip_rule(a.gpu, a.serve_gpu)]
    return a, labels, [*usable, *rules, *misread]


def _solved(
    brief: Brief, shape: Shape, cover: dict[str, Any], reference: Reference, workings: Places, checks: CheckSheet
) -> Model:
    approved, history, misplaced = approval.new_sheet(workings.book, brief.records)
    a, labels, rules = _inputs(brief, shape, cover, reference, workings, approved.frozen)
    journal, dates, unread = actuals.new_sheet(workings.book, brief.records, reference)
    standing = Standing(approved, journal, **dates)
    checks.require([*misplaced, *rules, *unread])
    with workings.section("What the inputs must have in common"):
        checks.require([budget_rule(a), *input_rules(a), *standing.rules(a)])
    timeline = months.calendar_rows(workings, a)
    with workings.section(""):
        solution = solve(a, checks.require, standing.restate, timeline)
    inputs_ok = checks.close_inputs()
    workings.place = Place.PAGES
    workings.heading("Figures for the pages' sentences and charts")
    found = results.write(workings, solution)
    model = Model(workings.book, workings, reference, inputs_ok, brief, shape, labels, solution, found)
    model.is_approved = model.flag("is_approved", "The plan is approved", approved.exists)
    model.close = Close(model, standing, history)
    return model
