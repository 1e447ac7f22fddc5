"""Rewrite a saved plan or portfolio in this release's format, or grow a split into a plan."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from chinchilla_xl.cli import plan, portfolio
from chinchilla_xl.cli.options import add_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("book", type=Path, metavar="BOOK", help="Your workbook, which is left as it is.")
    add_output(parser, "The workbook to write (.xlsx).", required=True)


def run(arguments: Namespace) -> int:
    """It is `plan` or `portfolio` with no options. `plan` says why any other file cannot be read."""
    from chinchilla_xl.workbooks.saved.mark import kind_of

    command, parser = portfolio if kind_of(arguments.book) == "portfolio" else plan, ArgumentParser()
    command.add_arguments(parser)
    words = [f"--output={arguments.output}", *["--force"] * arguments.force, "--", str(arguments.book)]
    status: int = command.run(parser.parse_args(words))
    return status
