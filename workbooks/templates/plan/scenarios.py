"""The Scenarios sheet: the plan under other inputs, with the model's size held.

They are the named table `scenario_table`, with one in each column.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from chinchilla_xl.core.decision.comparison import Costing, costing, side_by_side
from chinchilla_xl.core.decision.scenarios import MOST_SCENARIOS, SCENARIO_INPUTS, scenario, scenario_inputs
from chinchilla_xl.core.finance.lines import LINES
from chinchilla_xl.core.finance.outcome import margins
from chinchilla_xl.core.finance.rules import input_rules
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import join
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.sentences import in_words
from chinchilla_xl.core.tracing.steps import Place
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.typed import Entries
from chinchilla_xl.workbooks.templates.plan.cases import NAME, case_names, case_table, problem_alert
from chinchilla_xl.workbooks.templates.plan.model import NOT_APPLICABLE, Findings, Model, compared_lines

_PURPOSE = "The model's size and the cluster are held. Each scenario stands alone, and they are never added together."
_NONE = "This plan has no scenarios. To add one, type what changes in the table further down this sheet."
_RESULT_ROWS = len(LINES) + 17


def write(model: Model) -> Findings:
    workings, solution = model.workings, model.solution
    sheet = model.board_page("Scenarios", [30, 13, *[12.5] * (MOST_SCENARIOS + 1)])
    page = sheet.reserve(_RESULT_ROWS)
    sheet.printed_rows = sheet.row - 1
    sheet.heading("Fill in what changes", "An empty cell keeps the base. This table is not printed.")
    given = [{NAME: name, **changes} for name, changes in model.brief.scenarios.items()]
    base = ("Base", lambda name: SCENARIO_INPUTS[name].by_name(getattr(solution.inputs, name)))
    cells = case_table(sheet, "scenario_table", SCENARIO_INPUTS, given, MOST_SCENARIOS, base, model.reference)

    with workings.section("The scenarios, as typed", place=Place.CASES):
        names, entries = case_names(workings, cells[NAME], "Scenario"), Entries(workings, model.reference)
        changes = {name: entries.read(cells[name], spec) for name, spec in SCENARIO_INPUTS.items()}
        changed = _in_words(model, changes)
        with workings.section("The inputs under each scenario", (entries.problem == "") & (changed != ""), Place.CASES):
            a = scenario_inputs(solution.inputs, solution.project, changes)
            # Each default gets its cells here, for all the scenarios at once.
            a.by_name()
            rules, is_read = input_rules(a), workings.gate
        entries.require(rule._replace(broken=where(is_read, rule.broken, False)) for rule in rules)
        in_use = workings.switch("It can be used", is_read & (entries.problem == ""))
        planned = costing(solution.project)
    costings: list[Costing] = [planned | margins(planned)]
    for place in range(MOST_SCENARIOS):
        with workings.section(f"Scenario {place + 1}", in_use[place], Place.CASES):
            costings.append(scenario(solution.project, a.row(place)))

    is_typed = join(*(cell[place] for cell in (changed, entries.problem) for place in range(MOST_SCENARIOS))) != ""
    has_scenarios = model.flag("has_scenarios", "There is a scenario", is_typed)
    with page:
        sheet.paragraph(where(has_scenarios, _PURPOSE, _NONE), lines=2)
        first = sheet.row
        header = sheet.header("Base", *(where(in_use, names, "")[place] for place in range(MOST_SCENARIOS)))
        sheet.make_room(first, "", 1, 1, "header", lines=2)
        sheet.gate = where(has_scenarios, stack(True, in_use), False)
        sheet.fade_unused_cases(header, _results(sheet, side_by_side(costings)))
        sheet.gate = has_scenarios
        _descriptions(sheet, names, changed, entries.problem)
        sheet.fade_unless(first, has_scenarios)
    return Findings(alerts=[problem_alert("scenario", names, entries.problem, workings)])


def _in_words(model: Model, changes: Mapping[str, Formula]) -> Formula:
    parts = []
    for name, spec in SCENARIO_INPUTS.items():
        unit = Unit.FINE_SHARE if spec.unit is Unit.SHARE else spec.unit
        figure = spec.by_name(changes[name]) if spec.choices else in_words(changes[name], unit, model.book.sign)
        words = where(np.isfinite(changes[name]), join(f"{spec.label}: ", figure, ". "), "")
        parts.append(model.cell(f"{spec.label}, in words", words, Unit.NONE))
    return model.cell("What changes", join(*parts), Unit.NONE)


def _results(sheet: Sheet, costs: Costing) -> Formula:
    """Returns the last line."""
    worth = compared_lines(sheet, costs)
    sheet.line("Gain or (loss) against the base", to_cents(worth - worth[0]), Unit.MONEY)
    for name in ("gross_margin", "gross_margin_after_idle"):
        last = sheet.line(RESULTS[name].label, otherwise(costs[name], NOT_APPLICABLE), Unit.WHOLE_SHARE)
    return last


def _descriptions(sheet: Sheet, names: Formula, changed: Formula, problems: Formula) -> None:
    sheet.heading("What each changes")
    for place in range(MOST_SCENARIOS):
        words = where(problems[place] == "", changed[place], join("It cannot be used: ", problems[place]))
        sheet.paragraph(where(words == "", "", join(names[place], ". ", words)), lines=2)
