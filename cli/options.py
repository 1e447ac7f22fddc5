"""The options that several commands share."""

from __future__ import annotations

import json
import os
import re
import sys
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.fit.evidence import load_law
from chinchilla_xl.core.inputs.assumptions import GROUPS, PLAN_INPUTS, grouped
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.plans.brief import COVER
from chinchilla_xl.core.tracing.units import MONEY_UNITS, Unit
from chinchilla_xl.workbooks.tables.choices import HIDDEN, Choices

PLAN_GROUPS = {group: grouped(group) for group in GROUPS}
# What a terminal of 80 columns leaves beside an option.
_HELP_WIDTH = 49
_METAVARS = {
    Unit.DATE: "DATE",
    Unit.SHARE: "SHARE",
    Unit.TEXT: "TEXT",
    **dict.fromkeys(MONEY_UNITS, "MONEY"),
    **dict.fromkeys((Unit.CHIP, Unit.LAW, Unit.CURRENCY, Unit.CHOICE), "NAME"),
}


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def add_output(parser: ArgumentParser, what: str, required: bool = False) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", required=required, help=what)
    parser.add_argument("--force", action="store_true", help="Replace a file that exists.")


def check_output(path: Path, suffixes: tuple[str, ...], force: bool, *sources: Path | None) -> None:
    """Refuse early, before any slow work."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name of {path} must end in {listed(suffixes, 'or')}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not path.exists():
        return
    if any(source and source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path} is the input, which is never overwritten: choose another name.")
    if not path.is_file() or not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is a folder or read-only.")
    if not force:
        raise InputError(f"{path} exists and may hold someone's edits: choose another name, or add --force.")


def add_table(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=f"{what}: CSV, TSV, .xlsx, .xls, .ods or .jsonl.")
    add_choices(parser, "reading the table")


def hold_back(group: Any, name: str, in_full: str, in_brief: str = SUPPRESS, **settings: Any) -> dict[Action, str]:
    """An option that --help shows `in_brief`, if at all. Returns its help for --help-all."""
    return {group.add_argument(name, help=in_brief, **settings): in_full}


def add_choices(parser: ArgumentParser, title: str, shown: bool = True) -> dict[Action, str]:
    """Returns each option's help, for when it is not `shown`."""
    group, helps = parser.add_argument_group(title), dict[Action, str]()

    def add(name: str, metavar: str, text: str, **settings: Any) -> None:
        helps.update(hold_back(group, name, text, text if shown else SUPPRESS, metavar=metavar, **settings))

    many: dict[str, Any] = {"action": "append", "default": []}
    add("--sheet", "NAME", "The sheet to read, if several hold tables.")
    add("--column", "NAME=HEADER", "The column that gives an input.", **many)
    add("--unit", "NAME=UNIT", "Its unit, such as k, EUR m, or 'B per month'. 1 is as it stands.", **many)
    add("--where", "HEADER=VALUE", "Read only the rows with this value.", **many)
    add("--ignore", "HEADER|ROWS", "Pass over a column, or rows such as 7 or 7-9.", **many)
    add("--keep", "ROWS", "Take rows as data, though they look like totals.", **many)
    add("--hidden", "skip|keep", "What to do with hidden rows.", choices=HIDDEN)
    add("--decimal", "MARK", "The decimal mark, '.' or ',', where 1,500 is unclear.", choices=(".", ","))
    add("--dates", "dmy|mdy", "Whether 01/02/2027 has its day or its month first.", choices=("dmy", "mdy"))
    return helps


def choices_of(arguments: Namespace, stated: Collection[str] = ()) -> Choices:
    def split(name: str) -> list[tuple[str, str]]:
        texts = getattr(arguments, name)
        if lone := [text for text in texts if "=" not in text]:
            raise InputError(f"--{name} takes two parts with = between them, not {quoted(lone[0])}.")
        return [(left.strip(), right.strip()) for left, _, right in (text.partition("=") for text in texts)]

    columns, units = (
        {name.lower().replace("-", "_"): value for name, value in split(each)} for each in ("column", "unit")
    )
    return Choices(
        arguments.sheet,
        arguments.decimal,
        columns,
        arguments.ignore,
        arguments.keep,
        split("where"),
        units,
        arguments.hidden,
        stated,
        arguments.dates,
    )


def readable(text: str) -> str:
    """A word from the command line, whose letters an ASCII locale leaves undecoded."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _in_brief(spec: Input) -> str:
    """On one line. An input's help goes on from its label."""
    first = spec.help.partition(". ")[0].rstrip(".")
    texts = f"{spec.label}: {first[:1].lower()}{first[1:]}.", f"{first}."
    return next((text for text in texts if len(text) <= _HELP_WIDTH), f"{spec.label}.")


def add_inputs(
    parser: ArgumentParser,
    groups: Mapping[str, Mapping[str, Input]],
    *everyday: str,
    held_back: Mapping[Action, str] = {},
) -> None:
    """--help lists the `everyday` groups and inputs. --help-all lists every input, with its default."""
    in_full = dict(held_back)
    for title, inputs in groups.items():
        group = parser.add_argument_group(title)
        for name, spec in inputs.items():
            brief = _in_brief(spec) if title in everyday or name in everyday else SUPPRESS
            action = group.add_argument(
                f"--{name.replace('_', '-')}", metavar=_METAVARS.get(spec.unit, "N"), help=brief
            )
            in_full[action] = spec.wizard_help + (" Or the file that 'fit' wrote." if spec.unit is Unit.LAW else "")

    class HelpAll(Action):
        def __call__(self, *_: object, **__: object) -> None:
            for action, text in in_full.items():
                action.help = text.replace("%", "%%")
            parser.print_help()
            parser.exit()

    parser.add_argument("--help-all", action=HelpAll, nargs=0, help="List every option and input, with its default.")


def pairs(text: str, option: str, example: str) -> dict[str, str]:
    """NAME=VALUE, NAME=VALUE. A value may hold commas and spaces."""
    stray, *parts = re.split(r"(?:^|[,;\s])\s*([a-zA-Z][\w-]*)\s*=", text.strip())
    names = [name.lower().replace("-", "_") for name in parts[::2]]
    if stray or not names or len(set(names)) < len(names):
        raise InputError(f"{option} takes a name and then each input once, as in {option} {example}.")
    return {name: value.strip(" ,;") for name, value in zip(names, parts[1::2], strict=True)}


def refuse_shell_damage(given: Mapping[str, str], definitions: Mapping[str, Input]) -> None:
    """A shell turns an unquoted $2.95 into .95, $105M into 05M, and $5 into nothing."""
    for name, value in given.items():
        if (
            name in definitions
            and definitions[name].unit in MONEY_UNITS
            and re.match(r"[.,]|0\d|0?[a-zA-Z]?$(?<!^0)", value)
        ):
            raise InputError(
                f"{name} came through as '{value}': if it began with $, the shell took part of it. Leave the $ out."
            )


def given_inputs(arguments: Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {
        name: value if name == "law" else readable(value)
        for name, value in vars(arguments).items()
        if name in PLAN_INPUTS and value is not None
    }
    refuse_shell_damage(given, PLAN_INPUTS)
    if Path(given.get("law", "")).suffix.lower() in (".json", ".xlsx"):
        given["law"] = _law_file(Path(given["law"]))
    return given


def given_cover(arguments: Namespace) -> dict[str, Any]:
    return {name: readable(value) for name in COVER if (value := getattr(arguments, name))}


def _law_file(path: Path) -> Law:
    if path.suffix.lower() == ".xlsx":
        from chinchilla_xl.workbooks.templates.fit import read_law

        return read_law(path)
    return load_law(path)


def as_json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, allow_nan=False)


def aligned(rows: list[tuple[Any, ...]], text_columns: int = 1) -> str:
    """Words to the left, figures to the right."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            f"{cell!s:{'<' if place < text_columns else '>'}{width}}"
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
