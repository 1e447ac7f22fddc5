"""The `chinchilla-xl` command. Exit status: 0 done; 1 report written, but some rows failed; 2 nothing done."""

from __future__ import annotations

import argparse
import atexit
import errno
import gc
import io
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn, TextIO

from chinchilla_xl.cli import addin, batch, embed, fit, plan, portfolio, template, upgrade
from chinchilla_xl.cli.options import as_json, tell
from chinchilla_xl.core.errors import InputError, nearest
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.tables.questions import Unanswered

NOTHING_DONE = 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if unknown := re.match(r"unrecognized arguments: (-*)([\w-]*)", message):
            options = (name.replace("_", "-") for name in PLAN_INPUTS)
            guess = nearest(unknown[2], options, only_close=True)
            message += (f" (--{guess}?)" if guess else "") if unknown[1] else " (put quotes around a value with spaces)"
        raise InputError(f"{message[0].upper()}{message[1:]}. See '{self.prog} --help'.")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "chinchilla-xl", description="Split an AI compute budget between model size, training tokens and serving."
    )
    parser.add_argument("--version", action="version", version=VERSION, help="Show the version.")
    parser.add_argument(
        "--questions-as-json", action="store_true", help="For a program: also print a file's open questions as JSON."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (plan, portfolio, template, batch, fit, upgrade, embed, addin):
        # An abbreviation could come to mean another input.
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=module.__doc__,
            description=module.__doc__,
            allow_abbrev=False,
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=29),
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _join_negatives(words: Sequence[str]) -> list[str]:
    """argparse would take the -5M of `--budget -5M` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-[\d.$€£]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


class _Pipe(io.FileIO):
    """A reader such as `head` may stop early. The command still ends its work, and says what it must on stderr."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # Windows calls a closed pipe an invalid argument.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise
            return len(data)


def _patient(stream: TextIO | Any) -> TextIO | Any:
    if not isinstance(stream, io.TextIOWrapper) or stream.isatty():
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)


def _abandon_output() -> None:
    """Python would try a full disk again on its way out, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: argparse.Namespace) -> int:
    try:
        return int(arguments.run(arguments) or 0)
    except Unanswered as error:
        if arguments.questions_as_json:
            records = [
                each._asdict() | {"answers": [answer._asdict() for answer in each.answers]} for each in error.questions
            ]
            print(as_json({"questions": records}), flush=True)
        raise


def main(words: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if words is None:
        sys.stdout, sys.stderr = _patient(sys.stdout), _patient(sys.stderr)
        # A command builds one large result and ends, so looking for cycles in it would only cost time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    parser = _parser()
    try:
        arguments = parser.parse_args(_join_negatives(sys.argv[1:] if words is None else words))
        if "run" not in arguments:
            parser.print_help()
            return 0
        return _run(arguments)
    except InputError as error:
        tell(str(error))
    except KeyboardInterrupt:
        tell("Interrupted. No file was left half written.")
    except OSError as error:
        tell(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        _abandon_output()
    except Exception as error:
        tell(f"chinchilla-xl has a fault, which is not in your input: {error!r}.")
    return NOTHING_DONE
