"""The Alternatives sheet: train, adapt an open model, or pay an API. It is the same whichever of them is the plan."""

from __future__ import annotations

from typing import Any

import numpy as np

from chinchilla_xl.core.decision.approaches import (
    APPROACH_LABELS,
    Approach,
    first_of,
    in_its_section,
    on_the_other_fleet,
)
from chinchilla_xl.core.decision.break_even import BreakEven, break_evens
from chinchilla_xl.core.decision.comparison import Costing, costing, side_by_side
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.inputs.assumptions import ADAPT, APPROACHES, TRAIN
from chinchilla_xl.core.inputs.defaults import MILLION
from chinchilla_xl.core.inputs.definition import YES
from chinchilla_xl.core.plans.advice import doing, limit_broken
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.display import Text, fill, join, percent, short
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.templates.common.shortlist import Shortlist
from chinchilla_xl.workbooks.templates.plan.model import NOT_APPLICABLE, Findings, Model, compared_lines

_NONE = (
    "There is nothing to compare yet. On Inputs, give the demand and an API's prices, an open model's size,"
    " or a budget to train with."
)
_BASIS = "Quality is not compared. Signed contracts and other costs are owed under each."


def costings(model: Model) -> Costing:
    """A case for each approach, and whether it is given."""
    found = []
    for number, each in zip(APPROACH_LABELS, model.solution.comparison.approaches, strict=True):
        assert each.project
        with in_its_section(number, each.is_given):
            found.append(costing(each.project) | each.project.design._asdict() | {"is_given": each.is_given})
    return side_by_side(found)


def has_alternatives(model: Model) -> Any:
    return sum(where(each.is_given, 1, 0) for each in model.solution.comparison.approaches) > 1


def write(model: Model) -> Findings:
    a, comparison = model.solution.inputs, model.solution.comparison
    with model.workings.section(""):
        costs, even = costings(model), break_evens(comparison, a)
    is_compared = model.flag("has_alternatives", "There is an alternative", has_alternatives(model))
    sheet = model.board_page("Alternatives", [34, 18, 16, 16, 16])
    sheet.paragraph(where(is_compared, _verdict(model), _NONE), "lead", lines=2)
    first, sheet.gate = sheet.row, is_compared
    sheet.paragraph(join(_BASIS, model.as_at_the_start), "aside")
    sheet.header(*APPROACH_LABELS.values())
    sheet.make_room(sheet.row - 1, "", 1, 1, "header", lines=2)
    sizes = where(costs["is_given"], where(costs["params"] > 0, costs["params"], NOT_APPLICABLE), "not entered")
    sheet.line("Model size", sizes, Unit.PARAMS)
    sheet.gate = where(is_compared, costs["is_given"], False)
    compared_lines(sheet, costs)
    sheet.line(TOTALS["present_value"], costs["present_value"], Unit.MONEY)
    per_million = otherwise(costs["total_cost"] / a.served_tokens * MILLION, NOT_APPLICABLE)
    sheet.line("Total cost of a million tokens", per_million, Unit.UNIT_COST)
    sheet.line("Rank, by net present value", stack(*comparison.ranks), Unit.COUNT)
    sheet.gate = is_compared
    own_fleets = zip((TRAIN, ADAPT), comparison.approaches, strict=False)
    sentences = stack(
        *(_break_even(model, pair, found) for pair, found in even.items()),
        *(_other_fleet(model, number, each, costs["serve_cost"][int(number) - 1]) for number, each in own_fleets),
    )
    sentences = model.cell("What would change the answer", sentences, Unit.NONE)
    listed = Shortlist(model.workings, "What would change the answer", [sentences != ""])
    sheet.heading(where(listed.count > 0, "What would change the answer", ""))
    in_order = listed.picked(sentences)
    for slot in range(len(in_order.terms)):
        sheet.paragraph(in_order[slot], lines=2)
    sheet.fade_unless(first, is_compared)
    return Findings()


def _verdict(model: Model) -> Text:
    comparison, solution = model.solution.comparison, model.solution
    richest = model.cell("The approach that is worth most", first_of(comparison.ranks), Unit.COUNT)
    best = comparison.recommended
    broken = limit_broken(richest, solution).value
    kept = fill(", but it {}. The best that keeps the limits is {}.", broken, doing(best, solution))
    limits = where(
        best == richest, ".", where(best == 0, ", but no approach keeps both the budget and the deadline.", kept)
    )
    return join("At present value, the best approach is ", doing(richest, solution), limits)


def _break_even(model: Model, pair: tuple[float, float], found: BreakEven) -> Any:
    a, solution = model.solution.inputs, model.solution
    name = "break_even_{}_{}".format(*(APPROACHES[int(number) - 1] for number in pair))
    model.workings.line("Break-even, as a multiple of the planned demand", found.multiple, Unit.TIMES, name)
    tokens, bill = (
        model.cell(f"Break-even {kind}", otherwise(found.multiple * planned, ""), unit)
        for kind, planned, unit in (("demand", a.served_tokens, Unit.TOKENS), ("bill", a.api_bill, Unit.MONEY))
    )
    level = where(
        np.isfinite(bill), fill("a first month's API bill of {}", model.money(bill)), fill("{} tokens", short(tokens))
    )
    better, other = (doing(number, solution) for number in (found.better_above, sum(pair) - found.better_above))
    crosses = fill(
        "Above {}, which is {} of the planned demand, {} is worth more than {}.",
        level,
        percent(found.multiple),
        better,
        other,
    )
    first, second = (solution.comparison.ranks[int(number) - 1] for number in pair)
    ahead, behind = (doing(where(first < second, *order), solution) for order in (pair, pair[::-1]))
    never = fill("At any demand that we tried, {} is worth more than {}.", ahead, behind)
    return where(np.isfinite(found.better_above), where(np.isfinite(tokens), crosses, never), "")


def _other_fleet(model: Model, number: float, each: Approach, cost: Formula) -> Any:
    assert each.project
    with model.workings.section(""), in_its_section(number, each.is_given):
        _, other = on_the_other_fleet(each.project)
    fleet = where(
        model.a.tuned_fleet == YES,
        "On a fleet that is not tuned for its experts",
        "On a large fleet that is tuned for its experts",
    )
    words = fill(
        "{}, serving the {} model would cost {}, not {}.",
        fleet,
        "trained" if number == TRAIN else "open",
        model.money(other),
        model.money(cost),
    )
    return where(np.isfinite(other), words, "")
