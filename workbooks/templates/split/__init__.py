"""The `split` workbook: how to split one budget, on one page."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.errors import Alert
from chinchilla_xl.core.finance.rules import budget_rule, input_rules
from chinchilla_xl.core.model.efficient import imbalance_of
from chinchilla_xl.core.model.laws import DEFAULT_LAW
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.plans.split import Split, split
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.worksheet import if_error
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.places import Places
from chinchilla_xl.workbooks.saved.mark import mark
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.common.reference import CONSTANTS_RULE, Catalogue, Reference, chip_rule
from chinchilla_xl.workbooks.templates.common.workings import workings_sheet
from chinchilla_xl.workbooks.templates.plan.results import result_name
from chinchilla_xl.workbooks.templates.split import page
from chinchilla_xl.workbooks.templates.split.inputs import Inputs

_TOLERANCE = 1e-6
_BROKEN = "Do not rely on these figures: a formula has been typed over, and the sums no longer agree."


@np.errstate(all="ignore")
def split_workbook(given: Mapping[str, Any]) -> Book:
    """`given` is what its cells hold, in place of their defaults."""
    book = Book(page.TITLE)
    mark(book, "split")
    sheet, reference, steps = page.new_sheet(book), Reference(book), workings_sheet(book, 1)
    workings = Places(
        book,
        dict.fromkeys(Place, steps) | dict.fromkeys((Place.SOLVER, Place.CASES), workings_sheet(book, 1, "Solver")),
        Place.DESIGN,
    )
    reference.add_chips(Catalogue().chips)
    reference.add_laws({DEFAULT_LAW.name: DEFAULT_LAW})
    for_the_answer = sheet.reserve(page.ANSWER_ROWS)
    inputs = Inputs(sheet, workings, reference, given)
    a = inputs.a
    with workings.section("What the inputs must have in common"):
        inputs.require([budget_rule(a), CONSTANTS_RULE, *reference.rules, chip_rule(a.gpu), *input_rules(a)])
        made = split(a)
        inputs.require(made.rules)
    sheet.gate = workings.gate

    with workings.section("Results, under the names that a plan gives them"):
        found = {
            name: workings.line(RESULTS[name].label, figure, RESULTS[name].unit, result_name(name))
            for name, figure in made.results().items()
        }
        workings.line("Cluster size", a.gpus, name="gpus_in_use")
    with workings.section("Figures for the page"), for_the_answer:
        page.answer(sheet, made, found)
    with workings.section(""):
        total = page.money_table(sheet, made, found)
        page.reasons(sheet, made, found)
    with workings.section("Alerts"):
        alerts = [_worded(workings, each) for each in made.alerts() if isinstance(each.raised, Formula)]
    page.caveats(sheet, alerts)
    _show_status(book, workings, made, total, inputs.problem)
    reference.add_constants()
    reference.add_rough_rates()
    book.arrange((sheet.name, steps.name, reference.sheet.name, "Solver"))
    return book


def _worded(workings: Places, alert: Alert) -> Formula:
    return workings.sheet.line(alert.topic, where(alert.raised, alert.text(workings.book.sign), ""), role="small label")


def _show_status(book: Book, workings: Places, made: Split, total: Formula, problem: Formula) -> None:
    with workings.section("Checks"):
        off = imbalance_of(made.project.design, made.bill, *made.quality)
        spends = workings.line(
            "The parts add up to the budget", abs(total / made.project.basis.a.budget - 1) < _TOLERANCE
        )
        is_best = workings.line("The size is the best one", np.abs(off.error) < _TOLERANCE)
    workings.gate = None
    verdict = if_error(where(spends & is_best, PASSED, _BROKEN), _BROKEN)
    status = workings.sheet.line(
        "Status", where(problem == "", verdict, problem), name="master_check", role="small label"
    )
    passed = workings.line("There is no problem", status == PASSED, name="checks_ok")
    for sheet in book.sheets:
        sheet.show_status(status, passed)
