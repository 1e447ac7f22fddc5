"""The `portfolio` workbook: many requests against one cap."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from chinchilla_xl.core.close.standing import currency_rule
from chinchilla_xl.core.errors import Rule
from chinchilla_xl.core.inputs.assumptions import ESSENTIALS, GROUPS, Assumptions
from chinchilla_xl.core.plans.brief import COVER
from chinchilla_xl.core.portfolios.across import one_by_one
from chinchilla_xl.core.portfolios.alerts import portfolio_alerts
from chinchilla_xl.core.portfolios.approval import frozen_in
from chinchilla_xl.core.portfolios.inputs import CAP_INPUTS, COMMON_INPUTS, DEFAULT_INPUTS
from chinchilla_xl.core.portfolios.problems import close_alerts
from chinchilla_xl.core.portfolios.review import review
from chinchilla_xl.core.portfolios.split import split
from chinchilla_xl.core.portfolios.whole import Portfolio
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.formula import where
from chinchilla_xl.core.tracing.worksheet import count
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.saved.mark import mark
from chinchilla_xl.workbooks.templates.common.checks import CheckSheet
from chinchilla_xl.workbooks.templates.common.inputs import InputSheet
from chinchilla_xl.workbooks.templates.common.reference import CONSTANTS_RULE, Catalogue, Reference, chip_rule
from chinchilla_xl.workbooks.templates.common.typed import as_typed
from chinchilla_xl.workbooks.templates.plan.contracts import contract_table
from chinchilla_xl.workbooks.templates.portfolio import (
    actuals,
    approval,
    charges,
    projects,
    results,
    spend,
    summary,
    timeline,
)
from chinchilla_xl.workbooks.templates.portfolio.page import Page
from chinchilla_xl.workbooks.templates.portfolio.workings import RequestWorkings

SHEET_NAMES = (
    *("Summary", "Results", "Charges", "Timeline", "Spend"),
    *("Projects", "Inputs", "Sourcing", "Actuals", "Approval"),
    *("Reference", "Workings", "Solver", "Checks"),
)
_SOURCING = (
    "The requests' hours are pooled against these, by month and chip. A request with no price of its own is charged"
    " their mean cost for an hour. Hours on top are bought at the price on Inputs."
)
_COVER_DEFAULTS = {"title": "Compute portfolio", "owner": "", "plan_version": ""}


def _common(inputs: InputSheet, given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs as cells, and the cover's. A default that follows others is left to each request."""
    inputs.block("The cap", CAP_INPUTS)
    inputs.block("The cover", COVER)
    for group in GROUPS:
        if names := [name for name, spec in DEFAULT_INPUTS.items() if spec.group == group]:
            is_open = group == ESSENTIALS or not given.keys().isdisjoint(names)
            topic = group[0].lower() + group[1:].removesuffix(" and revenue")
            inputs.block(f"For each request that leaves it empty: {topic}", names, "", is_open)
    cover = {**_COVER_DEFAULTS, "plan_date": serial(date.today()), **given}
    labels = {name: inputs.add_label(spec, cover[name]) for name, spec in COVER.items()}
    common: dict[str, Any] = {}
    inputs.workings.heading("Look-ups")
    for name in ("currency", *(name for name in COMMON_INPUTS if name != "currency")):
        spec = replace(COMMON_INPUTS[name], follows=None, required=name in ("start_date", "budget"))
        common[name], _ = inputs.add(spec, as_typed(given.get(name, spec.default), spec))
        common[name] = inputs.looked_up(spec, common[name])
    return common, labels


@np.errstate(all="ignore")
def portfolio_workbook(made: Portfolio, catalogue: Catalogue = Catalogue()) -> Book:  # noqa: B008
    book = Book(made.common.get("title", _COVER_DEFAULTS["title"]))
    mark(book, "portfolio")
    reference, workings = Reference(book), RequestWorkings(book, projects.slots(made.requests))
    reference.add_catalogue(catalogue.holding(made.common["law"]))
    inputs, checks = InputSheet(book, reference, workings), CheckSheet(book, workings)
    common, cover = _common(inputs, made.common)
    sourcing = book.sheet(
        "Sourcing", "Contracts that the requests share", _SOURCING, [24, 16, *[17] * 5], landscape=True
    )
    signed, unusable = contract_table(sourcing, workings, reference, Assumptions(made.common), made.contract_names)
    rows = projects.write(book, workings, reference, made.requests)
    books, of_actuals = actuals.new_sheet(book, made.records, reference, rows.typed_names)
    approved = approval.ApprovalSheet(book, made.records, projects.slots(made.requests))
    chips = [chip_rule(common["gpu"]), _unless_empty(chip_rule(common["serve_gpu"]), common["serve_gpu"].name)]
    of_inputs = [
        inputs.first_problem(),
        CONSTANTS_RULE,
        *reference.rules,
        *chips,
        *unusable,
        of_actuals,
        *approved.rules,
    ]
    checks.require(
        [*of_inputs, currency_rule(approved.company, common["currency"]), projects.first_problem(rows), *rows.rules]
    )

    def check_rows(rules: list[Rule]) -> None:
        rows.entries.require(rule._replace(broken=where(rows.in_use, rule.broken, False)) for rule in rules)
        checks.require([projects.first_problem(rows)])

    with workings.section(""):
        frozen = frozen_in(approved.requests, rows.names, rows.in_use)
        found = split(rows.own, common | signed, rows.in_use, frozen, checks.require, check_rows)
        page = Page(book, workings, checks.close_inputs(), common, cover, one_by_one(rows.names), found)
        close = review(found, books, rows.names, frozen, approved.company, approved.history.columns)
        approvals = count(approved.requests["approved"])
        alerts = close_alerts(found, books, close, frozen, approvals, rows.names)
        alerts += portfolio_alerts(found, rows.names, common["cluster"], close.figures["budget_cash"])
    shown = results.write(page)
    chart, balances = timeline.write(page)
    stands, of_spend = spend.write(page, close)
    approved.write(page, close)
    checks.check_balances([*shown.balances, *balances, *charges.write(page), *of_spend])
    listed = checks.list_alerts(alerts)
    lead = summary.lead(page, close, approvals > 0, checks.problems > 0)
    summary.write(page, shown, chart, lead, close, stands, listed)
    checks.show_on_every_sheet()
    reference.add_constants()
    reference.add_rough_rates()
    book.arrange(SHEET_NAMES)
    return book


def _unless_empty(rule: Rule, cell: Any) -> Rule:
    return rule._replace(broken=where(cell == "", False, rule.broken))
