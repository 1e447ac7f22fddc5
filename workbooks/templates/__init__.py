"""The templates that the command lists. Each imports its builder only when it is wanted."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.layout.book import Book

EXAMPLE_REQUESTS: list[dict[str, Any]] = [
    {"name": "Flagship", "budget": "18M", "priority": 1, "experiments": 1, "input_tokens": "8T", "output_tokens": "2T"},
    {"name": "Code model", "budget": "8M", "priority": 2, "input_tokens": "6T", "output_tokens": "1T"},
    {"name": "Speech model", "budget": "4M", "priority": 2, "experiments": 0.5},
    {
        "name": "Support assistant",
        "priority": 1,
        "kind": "serve",
        "params": "8B",
        "input_tokens": "4T",
        "output_tokens": "1T",
    },
    {"name": "Evaluations", "budget": "1M", "priority": 1, "kind": "amount"},
]


class Template(NamedTuple):
    purpose: str
    build: Callable[[], Book]


def _split() -> Book:
    from chinchilla_xl.workbooks.templates.split import split_workbook

    return split_workbook({"budget": 20e6})


def _plan() -> Book:
    from chinchilla_xl.core.plans.one import plan
    from chinchilla_xl.workbooks.templates.plan import plan_workbook

    # Any other example figure could survive unnoticed in a user's own plan.
    return plan_workbook(plan(budget="20M"))


def _portfolio() -> Book:
    from chinchilla_xl.core.portfolios.whole import portfolio
    from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook

    return portfolio_workbook(portfolio(EXAMPLE_REQUESTS, budget="30M", contingency="10%"))


def _explorer() -> Book:
    from chinchilla_xl.workbooks.templates.explorer import explorer_workbook

    return explorer_workbook()


def _functions() -> Book:
    from chinchilla_xl.workbooks.templates.functions import functions_workbook

    return functions_workbook()


def _batch() -> Book:
    from chinchilla_xl.workbooks.templates.starter import starter_workbook

    return starter_workbook()


TEMPLATES = {
    "split": Template("How to split one budget, on one page", _split),
    "plan": Template("One monthly model: the board pack, quotes, approval and the close", _plan),
    "portfolio": Template("One cap, split across many requests", _portfolio),
    "explorer": Template("The scaling law in tables and charts", _explorer),
    "functions": Template("Every function as a LAMBDA, with examples (Excel 365 or 2024)", _functions),
    "batch": Template("A starter table for the batch command", _batch),
}
