"""The `portfolio` workbook: one budget across several projects, each with its own live optimum."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from chinchilla_xl.core.alerts import THRESHOLDS, Alert, model_alerts
from chinchilla_xl.core.display import currency_sign, fill, fixed, join, money, percent
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.formula import Formula, otherwise, where
from chinchilla_xl.core.inputs import MODEL_INPUTS, Input
from chinchilla_xl.core.laws import DEFAULT_LAW
from chinchilla_xl.core.money import (
    Assumptions,
    Outcome,
    available_data,
    best_design,
    budget_rules,
    catalogue_price,
    missing_price,
    outcome,
    rates,
    served_equivalent,
)
from chinchilla_xl.core.parsing import Kind
from chinchilla_xl.core.repeats import PARAM_DECAY, TOKEN_DECAY
from chinchilla_xl.core.solvers import imbalance
from chinchilla_xl.workbooks.common.checks import Balance, CheckSheet
from chinchilla_xl.workbooks.common.inputs import InputSheet, allowed, is_bad, unit_of, validate
from chinchilla_xl.workbooks.common.reference import Reference, chip_rule, workings_sheet
from chinchilla_xl.workbooks.common.summary import Tile, alert_lines, tiles
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import MONEY, Axis, bars
from chinchilla_xl.workbooks.layout.excel import (
    filled,
    if_error,
    index,
    match,
    most,
    ranks,
    span,
    stack,
    to_cents,
    total,
)
from chinchilla_xl.workbooks.layout.sheet import Sheet

PROJECTS = 25
_CHARTED = 8
_SHARE = Input("share", "Or share", Kind.SHARE, "Of the money left after contingency.", 0.0001, 1)
_COLUMNS = (
    replace(MODEL_INPUTS["budget"], help="This project's own budget. Leave it blank to give a share."),
    _SHARE,
    *(MODEL_INPUTS[name] for name in ("gpu", "price", "mfu", "gpus", "experiments", "fixed_costs")),
    *(MODEL_INPUTS[name] for name in ("input_tokens", "output_tokens", "unique_tokens")),
)
_COMMON = ("currency", "budget", "contingency", "law", "prefill_mfu", "decode_mfu", "utilisation")
_EXAMPLE_CAP: dict[str, Any] = {"budget": 30e6, "contingency": 0.1}
# fmt: off
_EXAMPLE: tuple[dict[str, Any], ...] = (
    {"name": "Flagship", "budget": 18e6, "gpu": "H100-SXM", "price": 2.95, "mfu": 0.36, "experiments": 1,
     "fixed_costs": 2e6, "input_tokens": 8e12, "output_tokens": 2e12},
    {"name": "Code model", "share": 0.2, "gpu": "B200", "price": 6.5, "gpus": 512, "experiments": 0.5,
     "input_tokens": 6e12, "output_tokens": 1e12, "unique_tokens": 1e12},
    {"name": "Support assistant", "budget": 1.5e6, "gpu": "H100-SXM", "price": 2.95, "gpus": 256, "experiments": 0.5,
     "input_tokens": 2e12, "output_tokens": 5e11},
    {"name": "Research baseline", "budget": 5e5, "gpu": "A100-80GB", "price": 1.89, "gpus": 128, "experiments": 2},
)
# fmt: on


def portfolio_workbook() -> Book:
    book = Book("Compute portfolio")
    reference, workings, inputs, checks = (
        Reference(book),
        workings_sheet(book, PROJECTS),
        InputSheet(book),
        CheckSheet(book),
    )
    reference.add_chips()
    reference.add_laws(DEFAULT_LAW)
    reference.add_constants((TOKEN_DECAY, PARAM_DECAY, *THRESHOLDS))
    inputs.block("For all projects", "Each project's own inputs are on the Projects sheet.")
    for name in _COMMON:
        inputs.add(MODEL_INPUTS[name], _EXAMPLE_CAP.get(name, MODEL_INPUTS[name].default), reference)
    common = inputs.cells
    workings.heading("Look-ups")
    law = reference.law(workings, common["law"])
    available = workings.line(
        "Budget after contingency", if_error(common["budget"] * (1 - common["contingency"]), ""), "money"
    )

    purpose = (
        "One project a row; spare rows work when filled. Give a budget or a share. Any other blank means its default."
    )
    projects = book.sheet(
        "Projects", "Projects", purpose, [22, 14, 9, 12, 13, 12, 9, 12, 13, 20, 20, 20, 52], landscape=True
    )
    names, a, in_use, problems = _projects(projects, workings, reference, common, law, available)
    flags = workings.line("The row has a problem", where(problems == "", 0, 1), "check")
    bad_row = match(1, span(flags))
    sentence = fill("On the Projects sheet, {}: {}", index(span(names), bad_row), index(span(problems), bad_row))
    empty = Rule(total(span(in_use)) == 0, "Fill in at least one row on the Projects sheet.")
    ok = checks.check_inputs(
        inputs.first_problem(),
        [
            *reference.rules,
            Rule(np.isfinite(bad_row), if_error(sentence, "A row on the Projects sheet has a problem.")),
            empty,
        ],
    )

    workings.heading("Each project's optimum")
    live = workings.line("The row is calculated", ok & (in_use == 1))
    with workings.working(live):
        unit, data = rates(a), available_data(a)
        result = outcome(best_design(a.compute_budget, unit, law, data), a, data)
        off = imbalance(result.design, served_equivalent(unit), law, data)
        residuals = workings.line("Size of the residual", abs(off.gap / off.slope), "scientific")
        raised = [
            (alert, workings.line(f"Alert: {alert.topic}", where(alert.raised, 1, 0), "flag"))
            for alert in model_alerts(result, a, data)
        ]
    workings.gate = ok
    sign = workings.line("Currency sign", currency_sign(common["currency"]))
    uses, budgets, spent = _results(book, ok, live, names, a, result, raised)
    left = workings.line("Not yet allocated", to_cents(available - budgets), "money", "unallocated")

    checks.check_balances([
        Balance("The projects' costs add up to their budgets", spent, budgets),
        Balance("The uses add up to the total cost", total(*uses.values()), spent),
        Balance("Every solver has converged", 1 + most(span(residuals)), 1),
    ])  # fmt: skip
    over = Alert(
        "Over the cap", left < 0, "The projects are {} over the cap.", -left, lambda amount: money(amount, sign)
    )
    counted = (
        Alert(
            alert.topic,
            total(span(cells)) > 0,
            f"{alert.topic}: {{}} of the projects. See Results.",
            total(span(cells)),
            fixed,
        )
        for alert, cells in raised
    )
    alerts = checks.list_alerts([over, *counted])

    summary = book.sheet(
        "Summary", "Compute portfolio", "Losses of different projects are never added or traded.", [18.5] * 6
    )
    summary.gate, summary.one_page = ok, True
    cap = common["budget"]
    tiles(
        summary,
        Tile(
            "The cap", money(cap, sign), fill("{} of it is held back as contingency.", percent(common["contingency"]))
        ),
        Tile(
            "Allocated",
            money(budgets, sign),
            fill("To {} of {} project rows.", fixed(total(span(in_use))), str(PROJECTS)),
        ),
        Tile(
            "Left after contingency",
            where(left < 0, join("(", money(-left, sign), ")"), money(left, sign)),
            where(left < 0, "The projects are over the cap.", "Free to allocate."),
        ),
    )
    _charts(summary, workings, uses | {"Contingency": cap - available, "Not allocated": left}, cap, names, result)
    alert_lines(summary, alerts, 6)
    checks.show_on_every_sheet()
    book.arrange(("Summary", "Inputs", "Projects", "Results", "Reference", "Workings", "Checks"))
    return book


def _projects(
    sheet: Sheet, workings: Sheet, reference: Reference, common: dict[str, Formula], law: Any, available: Formula
) -> tuple[Formula, Assumptions, Formula, Formula]:
    """Each row's name, assumptions, whether it is in use, and its problem in words."""
    rows = [*_EXAMPLE, *[{}] * (PROJECTS - len(_EXAMPLE))]
    table = sheet.table(PROJECTS)
    sheet.frozen = f"B{table.first_row}"
    typed_names = table.column("Project", [row.get("name") for row in rows], "text", "input label")
    typed = {
        spec.name: table.column(spec.label, [row.get(spec.name) for row in rows], unit_of(spec), "input")
        for spec in _COLUMNS
    }

    workings.heading("Each project's inputs, with defaults")
    workings.frozen = "C4"
    numbered = stack(*(f"Row {row}" for row in range(table.first_row, table.first_row + PROJECTS)))
    names = workings.line("Project", if_error(where(typed_names == "", numbered, typed_names), numbered))
    in_use = workings.line("The row is in use", where(filled(typed_names, *typed.values()) > 0, 1, 0), "flag")
    given = {
        spec.name: where(typed[spec.name] == "", "" if spec.default is None else spec.default, typed[spec.name])
        for spec in _COLUMNS
    }
    gpu = reference.chip(workings, "Training", workings.line("Chip", if_error(given.pop("gpu"), "")))
    given["budget"] = otherwise(typed["budget"], typed["share"] * available)
    given["price"] = otherwise(typed["price"], catalogue_price(gpu, common["currency"]))
    given["mfu"] = otherwise(typed["mfu"], gpu.mfu)
    values: dict[str, Any] = {
        spec.name: workings.line(spec.label, if_error(given[spec.name], ""), unit_of(spec).removeprefix("typed "))
        for spec in _COLUMNS
        if spec.name not in ("gpu", "share")
    }
    values |= {name: common[name] for name in ("currency", "prefill_mfu", "decode_mfu", "utilisation")}
    values |= {"gpu": gpu, "serve_gpu": gpu, "serve_price": values["price"], "price_given": np.isfinite(typed["price"])}
    a = Assumptions(contingency=0.0, law=law, proposed_params=np.nan, proposed_tokens=np.nan, **values)

    rules = [
        Rule(is_bad(typed[spec.name], spec, True, reference) == 1, f"{spec.name} must be {allowed(spec, True)}.")
        for spec in _COLUMNS
    ]
    rules.append(
        Rule(np.isfinite(typed["budget"]) == np.isfinite(typed["share"]), "give a budget or a share, and not both.")
    )
    rules += [chip_rule(gpu), missing_price(a.price), *budget_rules(a)]
    rules.append(
        Rule(is_bad(values["mfu"], MODEL_INPUTS["mfu"], False, reference) == 1, "mfu is needed for this chip.")
    )
    problem: Any = ""
    for rule in reversed(rules):
        problem = where(if_error(rule.broken, True), rule.message, problem)
    for spec in _COLUMNS:
        validate(sheet, typed[spec.name], spec, True, reference)
    problems = table.column("Problem", where(in_use == 1, problem, ""), "text", "note")
    sheet.warn(problems, '{}<>""')
    return names, a, in_use, problems


def _results(
    book: Book,
    ok: Formula,
    live: Formula,
    names: Formula,
    a: Assumptions,
    result: Outcome,
    raised: list[tuple[Alert, Formula]],
) -> tuple[dict[str, Formula], Formula, Formula]:
    """The totals by use, of the budgets, and of the costs."""
    purpose = "Each project's best size and tokens for its own money. Losses are not comparable between projects."
    sheet = book.sheet("Results", "Results", purpose, [22, 14, 11, 11, 12, 10, *[14] * 5, 52], landscape=True)
    sheet.gate = ok
    table = sheet.table(PROJECTS, live)
    sheet.frozen = f"B{table.first_row}"
    table.column("Project", names, "text")
    budgets = table.column("Budget", a.budget, "money")
    table.column("Size", result.params, "parameters")
    table.column("Training tokens", result.tokens, "tokens")
    table.column("Loss", result.loss, "loss")
    table.column("Final run", result.days, "days")
    amounts = {
        "Final run": result.train_cost,
        "Experiments": result.experiments_cost,
        "Serving": result.serve_cost,
        "Fixed costs": a.fixed_costs,
    }
    columns = [
        table.column(title, cells, "money") for title, cells in (amounts | {"Total cost": result.total_cost}).items()
    ]
    table.column(
        "Alerts", join(*(where(cells == 1, f"{alert.topic}. ", "") for alert, cells in raised)), "text", "note"
    )
    foot = table.foot("Total", [total(span(budgets)), *[None] * 4, *(total(span(cells)) for cells in columns), None])
    book.define("total_cost", foot[-2])
    return dict(zip(amounts, foot[5:], strict=False)), foot[0], foot[-2]


def _charts(
    summary: Sheet, workings: Sheet, uses: dict[str, Any], cap: Formula, names: Formula, result: Outcome
) -> None:
    summary.heading("By use")
    table = summary.table(len(uses))
    labels = table.column("Use", list(uses), "text")
    amounts = table.column("Amount", stack(*uses.values()), "money")
    shares = table.column("Share of the cap", amounts / cap, "share")
    table.foot("The cap", [total(span(amounts)), total(span(shares))])
    summary.row = table.header_row
    summary.chart(bars("Uses of the cap", labels, {"Share": shares}, Axis("", "0%"), sideways=True), len(uses) + 5, 4)

    workings.heading("The largest projects")
    rank = workings.line(
        "Rank", ranks(workings.line("Total cost", to_cents(otherwise(result.total_cost, 0.0)), "money")), "count"
    )
    place = workings.line("Column of each rank", match(stack(*range(1, _CHARTED + 1)), span(rank)), "count")
    summary.heading(f"By project: the {_CHARTED} largest", "All are on the Results sheet.")
    columns: dict[str, tuple[Any, str]] = {
        "Size": (result.params, "parameters"),
        "Training tokens": (result.tokens, "tokens"),
        "Final run": (result.days, "days"),
        "Serving": (result.serve_cost, "money"),
        "Total cost": (result.total_cost, "money"),
    }
    table = summary.table(_CHARTED, np.isfinite(index(span(columns["Size"][0]), place)))
    largest = table.column("Project", index(span(names), place), "text")
    *_, costs = [table.column(title, index(span(cells), place), unit) for title, (cells, unit) in columns.items()]
    summary.chart(
        bars("Cost of each project", largest, {"Total cost": costs}, Axis("Total cost", MONEY), sideways=True), 12
    )
