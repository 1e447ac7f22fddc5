"""The options for importing bills into a plan's journal."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from chinchilla_xl.cli.options import add_choices, choices_of, hold_back, readable
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import as_month, tidy
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.bills import books as known
from chinchilla_xl.workbooks.bills.books import Books, Imported, ImportOptions, Rule

__all__ = ["Books", "Imported", "add_bill_options", "imported", "refuse_without_bill"]

_RATE = Input("Exchange rate", Unit.NUMBER, "", 1e-6, 1e6, required=True, name="--exchange-rate")
_OUTCOMES = (known.TAKE, known.SKIP, known.CREDIT)
_OPTIONS = ("use", "map", "exchange_rate", "clash", "month", "outside", "complete")
# These answer the questions of any table.
_TABLE_OPTIONS = ("where", "column", "unit", "ignore", "keep")


def add_bill_options(parser: ArgumentParser) -> dict[Action, str]:
    """Returns the help that only --help-all gives. Most of these options answer a question, which shows them."""
    add = partial(hold_back, parser.add_argument_group("Importing bills"))
    many: dict[str, Any] = {"action": "append", "default": []}
    clash: dict[str, Any] = {"action": "append_const", "dest": "clash"}
    files, uses = "A cloud export, its folder, or any table of dates and amounts.", listed(known.USES, "or")
    mapping = "The line for an account or a tag."
    return {
        **add("--actuals", files, "A bill, a ledger or a cloud export.", type=Path, metavar="FILE", **many),
        **add("--use", f"Its line: {uses}.", "Its line, such as run or serving.", choices=known.USES, metavar="LINE"),
        **add("--map", f"{mapping} It is remembered.", mapping, metavar="HEADER=VALUE=LINE", **many),
        **add("--exchange-rate", "What one unit of its currency costs in the plan's.", metavar="[CODE=]N", **many),
        **add("--add", "Count it beside another source for the same month and line.", const=known.ADD, **clash),
        **add("--replace", "Put it in that source's place.", const=known.REPLACE, **clash),
        **add("--month", "The month of rows that have no date.", metavar="YYYY-MM"),
        **add("--outside", "What to do with amounts dated outside the plan.", choices=(known.MOVE, known.SKIP)),
        **add("--complete", "An export's months are whole, though its rows do not fill them.", action="store_true"),
        **add_choices(parser, "Choosing a file's rows and columns", shown=False),
    }


def refuse_without_bill(arguments: Namespace) -> None:
    """An answer with no bill to apply to would be passed over in silence."""
    given, for_table = ([name for name in names if getattr(arguments, name)] for names in (_OPTIONS, _TABLE_OPTIONS))
    if for_table and arguments.actuals and arguments.by_month:
        raise InputError(f"--{for_table[0]} could be for --by-month or for --actuals: read one file in each run.")
    given += [] if arguments.by_month else for_table
    if given and not arguments.actuals:
        name = arguments.clash[0] if given[0] == "clash" else given[0].replace("_", "-")
        raise InputError(f"--{name} is for a bill: add --actuals FILE.")


def _map(texts: list[str]) -> tuple[list[Rule], dict[str, str]]:
    """The rules for values, and what is said of columns of figures."""
    rules, figures = [], {}
    for text in map(readable, texts):
        subject, _, word = text.rpartition("=")
        header, has_value, value = (part.strip() for part in subject.partition("="))
        outcome = tidy(word) if tidy(word) in _OUTCOMES else known.line_named(word)
        if header and not has_value and tidy(word) in (known.ADD, known.SUBTRACT):
            figures[header] = tidy(word)
        elif header and has_value and outcome and outcome not in known.PROGRESS_LINES:
            rules.append(Rule(header, value, outcome))
        else:
            raise InputError(
                f"--map takes HEADER=VALUE=LINE, as in --map Account=6120=run, and not {quoted(text)}."
                f" LINE is {listed([*known.USES, *_OUTCOMES], 'or')}."
            )
    return rules, figures


def _month(text: str | None) -> float | None:
    if text is None:
        return None
    if not isinstance(month := as_month(text), date):
        raise InputError(f"--month takes a month such as 2027-02, and not {quoted(text)}.")
    return serial(month)


def imported(arguments: Namespace, books: Books, owners: Sequence[Rule] = ()) -> Imported:
    """Raises `Unanswered`, which is an InputError, with every question that is open."""
    from chinchilla_xl.workbooks.bills.importer import import_bills

    if len(clashes := set(arguments.clash or ())) > 1:
        raise InputError("Give --add or --replace, and not both.")
    rules, figures = _map(arguments.map)
    rates = (text.rpartition("=") for text in arguments.exchange_rate)
    options = ImportOptions(
        arguments.actuals,
        choices_of(arguments),
        use=known.USES.get(arguments.use),
        rules=rules,
        figures=figures,
        rates={code.strip().upper(): read_amount(rate, _RATE)[0] for code, _, rate in rates},
        clash=min(clashes, default=None),
        month=_month(arguments.month),
        outside=arguments.outside,
        complete=arguments.complete,
        owners=owners,
    )
    return import_bills(options, books)
