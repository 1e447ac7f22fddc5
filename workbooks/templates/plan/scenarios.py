"""The Scenarios sheet: the frozen design under other inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.finance.costing import Costing, costing
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.finance.scenarios import MOST_SCENARIOS, SCENARIO_INPUTS, scenario_inputs, scenarios
from chinchilla_xl.core.tracing.cases import each_field, stack, to_cents
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.sentences import in_words
from chinchilla_xl.core.tracing.steps import kept
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import if_error, most, span
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.typed import Entries
from chinchilla_xl.workbooks.templates.plan.cases import NAME, case_table, problem_alert
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

_PURPOSE = "The design and the cluster are frozen. Each scenario stands alone, and they are never added together."
_RESULT_ROWS = 22


def write(model: Model) -> Findings:
    workings, solution = model.workings, model.solution
    project = solution.project
    sheet = model.board_page("Scenarios", [26, 13, *[13.5] * (MOST_SCENARIOS + 1)])
    sheet.widen([20])
    page = sheet.reserve(_RESULT_ROWS)
    sheet.printed_rows = sheet.row - 1
    sheet.heading("Fill in what changes", "An empty cell keeps the base. This table is not printed.")
    given = [{NAME: name, **changes} for name, changes in model.plan.brief.scenarios.items()]
    base = ("Base", lambda name: getattr(model.a, name))
    cells = case_table(sheet, "scenario_table", SCENARIO_INPUTS, given, MOST_SCENARIOS, base, model.reference)

    workings.heading("The scenarios, as typed")
    numbered = stack(*(f"Scenario {number}" for number in range(1, MOST_SCENARIOS + 1)))
    names = workings.line("Name", if_error(where(cells[NAME] == "", numbered, cells[NAME]), numbered))
    entries = Entries(workings, model.reference)
    changes = {name: entries.read(cells[name], spec) for name, spec in SCENARIO_INPUTS.items()}
    changed = _in_words(model, changes)
    with workings.section("The inputs under each scenario", (entries.problem == "") & (changed != "")):
        a = scenario_inputs(project, changes)
        rules = input_rules(a)
        is_read = workings.gate
    entries.require(rule._replace(broken=where(is_read, rule.broken, False)) for rule in rules)
    with workings.section("The ledger under each scenario", is_read & (entries.problem == "")):
        found, in_use = scenarios(project, a), workings.gate
        costs = kept("Scenario", found.costs)
        margins, worth = (
            workings.line("Gross margin", found.gross_margin, Unit.SHARE),
            workings.line("Net present value", found.npv, Unit.MONEY),
        )
    with workings.section("The base"):
        planned = costing(project)

    with page:
        sheet.paragraph(_PURPOSE)
        sheet.row += 1
        shown = stack(True, in_use)
        header = sheet.header("Base", *(where(in_use, names, "")[place] for place in range(MOST_SCENARIOS)))
        sheet.make_room(sheet.row - 1, "", 1, 1, "header", lines=2)
        sheet.gate = where(model.inputs_ok, shown, False)
        last = _results(
            model,
            sheet,
            each_field(stack, planned, costs),
            stack(model.results["gross_margin"], margins),
            stack(model.results["npv"], worth),
        )
        sheet.gate = model.inputs_ok
        sheet.fade_unused_cases(header, last)
        _descriptions(sheet, names, changed, entries.problem)
    return Findings(alerts=[problem_alert("scenario", names, entries.problem, workings)])


def _in_words(model: Model, changes: Mapping[str, Formula]) -> Formula:
    parts = []
    for name, spec in SCENARIO_INPUTS.items():
        unit = Unit.FINE_SHARE if spec.unit is Unit.SHARE else spec.unit
        words = join(f"{spec.label}: ", in_words(changes[name], unit, model.book.sign), ". ")
        parts.append(model.cell(f"{spec.label}, in words", where(np.isfinite(changes[name]), words, ""), Unit.NONE))
    return model.cell("What changes", join(*parts), Unit.NONE)


def _results(model: Model, sheet: Sheet, costs: Costing, margins: Formula, worth: Formula) -> Formula:
    model.costs(sheet, costs)
    sheet.line("Over or (under) the budget", costs.over_budget, Unit.MONEY)

    def optional(label: str, figures: Any, unit: Unit, shown: Any) -> Formula:
        return sheet.line(label, figures, unit, shown=shown)

    optional("On time", where(costs.is_late, "No", "Yes"), Unit.NONE, np.isfinite(model.a.deadline))
    optional("Cash that the budget covers", costs.budget_cash, Unit.MONEY, model.has_period)
    optional("Idle contract, in other costs", to_cents(costs.idle_cost), Unit.MONEY, model.has_contract)
    has_revenue = most(span(model.cell("Revenue", sheet.gated(costs.revenue)))) > 0
    optional("Revenue", costs.revenue, Unit.MONEY, has_revenue)
    optional("Gross margin", margins, Unit.SHARE, has_revenue)
    return optional("Net present value", worth, Unit.MONEY, has_revenue)


def _descriptions(sheet: Sheet, names: Formula, changed: Formula, problems: Formula) -> None:
    sheet.heading("What each changes")
    for place in range(MOST_SCENARIOS):
        words = where(problems[place] == "", changed[place], join("It cannot be used: ", problems[place]))
        none = "This plan has no scenarios." if place == 0 else ""
        is_empty = join(*(changed[at] for at in range(MOST_SCENARIOS))) == ""
        sheet.paragraph(
            where(words == "", where(is_empty, none, "") if none else "", join(names[place], ". ", words)), lines=3
        )
