"""Split one cap across many requests, follow their spend, and write its live workbook."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from chinchilla_xl.cli.bills import Books, add_bill_options, imported
from chinchilla_xl.cli.moves import tell_losses
from chinchilla_xl.cli.options import (
    add_inputs,
    add_output,
    as_json,
    check_output,
    choices_of,
    given_cover,
    given_inputs,
    readable,
    tell,
)
from chinchilla_xl.cli.plan import CONTRACT_EXAMPLE, named_cases
from chinchilla_xl.cli.portfolio_text import portfolio_in_words
from chinchilla_xl.core.close.standing import UNAPPROVED
from chinchilla_xl.core.errors import InputError, nearest, quoted
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS
from chinchilla_xl.core.plans.brief import COVER, Named
from chinchilla_xl.core.portfolios.inputs import CAP_INPUTS, CLOSED_THROUGH, DEFAULT_INPUTS
from chinchilla_xl.core.portfolios.whole import Portfolio, portfolio
from chinchilla_xl.workbooks.bills.books import BY_NAME, OTHERS, Rule

_CAP, _CLOSE = "The cap", "The close"
_REQUEST_HELP = (
    "The request that a bill's tag or cost centre belongs to. HEADER alone, or Tags=KEY, if the values are the"
    " requests' names. It is remembered."
)
# These mean nothing for a table of requests.
_FOR_BILLS = ("use", "map", "exchange_rate", "clash", "month", "outside", "complete", "request")
_FOR_TABLES = ("sheet", "column", "unit", "where", "ignore", "keep", "hidden", "decimal", "dates")


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --budget MONEY [options] [-o FILE] [--json]"
    parser.add_argument("file", type=Path, metavar="FILE", help="A table of requests, one a row, or a saved portfolio.")
    add_output(parser, "Write the live workbook (.xlsx).")
    parser.add_argument("--json", action="store_true", help="Print the allocation as JSON.")
    parser.add_argument(
        "--contract", action="append", metavar="TEXT", help=f"One that all share, such as {CONTRACT_EXAMPLE}. Also gpu."
    )
    parser.add_argument("--approve", action="store_true", help="Freeze each request's money, design and budget.")
    held_back = add_bill_options(parser)
    parser.add_argument("--request", action="append", default=[], metavar="HEADER=VALUE=NAME", help=_REQUEST_HELP)
    for action, text in held_back.items():
        action.help = text if action.dest in _FOR_TABLES else action.help
    groups = {
        _CAP: CAP_INPUTS,
        "For each request that leaves it empty": DEFAULT_INPUTS,
        _CLOSE: {CLOSED_THROUGH.name: CLOSED_THROUGH},
        "The cover": COVER,
    }
    add_inputs(parser, groups, _CAP, _CLOSE, held_back=held_back)


def _from_table(arguments: Namespace, options: dict[str, Any], contracts: Named) -> Portfolio:
    from chinchilla_xl.workbooks.tables.requests import read_requests

    if arguments.actuals:
        raise InputError("--actuals is for a saved portfolio: write one first, with --approve and -o FILE.")
    requests, inputs, notes = read_requests(arguments.file, choices_of(arguments, options), options)
    for note in notes:
        tell(note)
    return portfolio(requests, contracts=contracts, **inputs | options)


def _owner(text: str, names: Sequence[str]) -> Rule:
    header, *parts = (part.strip() for part in readable(text).split("=", 2))
    if len(parts) < 2:
        return Rule(header, "".join(f"{key}:" for key in parts) + OTHERS, BY_NAME)
    value, name = parts
    if not (known := [each for each in names if each.lower() == name.lower()]):
        raise InputError(f"--request names {quoted(name)}, which is no request; the nearest is {nearest(name, names)}.")
    return Rule(header, value, known[0])


def _with_bills(made: Portfolio, arguments: Namespace) -> Portfolio:
    records = made.records
    if not records.requests:
        raise InputError(f"{UNAPPROVED[:-1]}, with --approve.")
    start_date = cast(float, made.close.ledger.start_date)
    books = Books(records.journal, made.currency, start_date, {}, records.answers, made.names)
    found = imported(arguments, books, [_owner(text, made.names) for text in arguments.request])
    tell("\n".join(found.report))
    return made.with_records(journal=found.journal, answers=found.answers)


def run(arguments: Namespace) -> int:
    from chinchilla_xl.workbooks.saved.mark import kind_of

    if arguments.output:
        sources = (arguments.file, *arguments.actuals, arguments.law and Path(arguments.law))
        check_output(arguments.output, (".xlsx",), arguments.force, *sources)
    if not arguments.actuals and (given := [name for name in _FOR_BILLS if getattr(arguments, name)]):
        name = arguments.clash[0] if given[0] == "clash" else given[0].replace("_", "-")
        raise InputError(f"--{name} is for a bill: add --actuals FILE.")
    own = {
        name: readable(text)
        for name in ("cluster", CLOSED_THROUGH.name)
        if (text := getattr(arguments, name)) is not None
    }
    options, old = given_inputs(arguments) | given_cover(arguments) | own, None
    contracts = named_cases(arguments.contract, "--contract", CONTRACT_EXAMPLE, CONTRACT_FIELDS)
    if kind_of(arguments.file):
        from chinchilla_xl.workbooks.saved.portfolio import SavedPortfolio

        old = SavedPortfolio(arguments.file)
        made = old.read(options, contracts)
    else:
        made = _from_table(arguments, options, contracts)
    # A first approval comes before the bills, and a later one after them.
    is_first = not made.records.requests
    made = made.approved() if arguments.approve and is_first else made
    if old and arguments.actuals:
        made = old.after_import(_with_bills(made, arguments))
    made = made.recorded(is_corrected=bool(arguments.actuals) or CLOSED_THROUGH.name in own)
    made = made.approved() if arguments.approve and not is_first else made
    if arguments.output:
        from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook

        (old.rebuilt(made) if old else portfolio_workbook(made)).save(arguments.output)
    print(as_json(made.as_dict()) if arguments.json else portfolio_in_words(made), flush=True)
    if old and (moved := old.moved(made)):
        tell(moved)
    if arguments.output:
        tell(f"Wrote {arguments.output}.")
    return tell_losses(old.saved) if old else 0
