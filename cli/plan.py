"""Print the best split of a budget, and write its live workbook."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from chinchilla_xl.cli.moves import HEADLINES, tell_losses, tell_moves
from chinchilla_xl.cli.options import (
    PLAN_GROUPS,
    add_choices,
    add_inputs,
    add_output,
    as_json,
    check_output,
    choices_of,
    given_cover,
    given_inputs,
    pairs,
    refuse_shell_damage,
    tell,
)
from chinchilla_xl.cli.plan_text import plan_in_words
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.finance.quotes import Quote
from chinchilla_xl.core.inputs.assumptions import CONTRACT, DEMAND, ESSENTIALS, PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.reading import read_amount
from chinchilla_xl.core.plans.brief import COVER, Brief, read_brief
from chinchilla_xl.core.plans.one import Plan, plan_for
from chinchilla_xl.core.tracing.display import currency_sign

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.saved.plan import SavedPlan

_SCENARIO = '"Slow start: users=200K, price=3.50"'
_USES = {
    "run": "train_cost",
    "experiments": "experiments_cost",
    "serving": "serve_cost",
    "other": "other_cost",
    "revenue": "revenue",
}
_QUOTE = '"Paris: price=1.85, currency=EUR, exchange_rate=1.08, months=12"'


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s (--budget MONEY | SAVED.xlsx) [options] [-o FILE] [--json]"
    parser.add_argument(
        "saved", nargs="?", type=Path, metavar="SAVED.xlsx", help="Start from this plan. Options override it."
    )
    add_output(parser, "Write the live workbook (.xlsx).")
    parser.add_argument("--json", action="store_true", help="Print the inputs and results as JSON.")
    parser.add_argument("--scenario", action="append", metavar="TEXT", help=f"Such as {_SCENARIO}.")
    parser.add_argument(
        "--quote", action="append", metavar="TEXT", help=f"Such as {_QUOTE}. Also gpu, gpus and upfront."
    )
    parser.add_argument("--approve", action="store_true", help="Freeze the design and the monthly budget.")
    bill = parser.add_argument_group("importing a bill")
    bill.add_argument(
        "--actuals",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="A FOCUS export, or a table of dates and amounts. Several are added up.",
    )
    bill.add_argument("--use", choices=_USES, help="What its amounts paid for.")
    bill.add_argument("--exchange-rate", metavar="N", help="What one unit of its currency costs in the plan's.")
    held_back = add_choices(parser, "choosing its rows and columns", shown=False)
    add_inputs(
        parser, PLAN_GROUPS | {"The board pack's cover": COVER}, ESSENTIALS, DEMAND, CONTRACT, held_back=held_back
    )


def _named(
    texts: list[str] | None, option: str, example: str, definitions: Mapping[str, Input]
) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for text in texts or ():
        name, _, settings = text.partition(":")
        if name.strip() in found:
            raise InputError(f"{option} names {quoted(name)} twice.")
        found[name.strip()] = pairs(settings, option, example)
        refuse_shell_damage(found[name.strip()], definitions)
    return found


def _figures(made: Plan) -> dict[str, float]:
    return {name: float(getattr(made.result, name)) for name in HEADLINES}


def _as_saved(old: SavedPlan) -> list[tuple[str, dict[str, float]]]:
    """The stored figures, and this release's for the same inputs."""
    stages = [("", {name: old.headline(name) for name in HEADLINES})]
    with suppress(InputError):
        made = plan_for(replace(old.brief({}, {}, {}), scenarios={}, quotes=None))
        causes = old.saved.form.causes
        usual = "what did not come along" if old.saved.losses else causes.get("", "this release's model")
        cause = causes.get(made.limited_by, usual)
        stages.append((cause, _figures(made)))
    return stages


def _with_bill(brief: Brief, arguments: Namespace, old: SavedPlan | None) -> Brief:
    from chinchilla_xl.workbooks.tables.bills import together
    from chinchilla_xl.workbooks.tables.importing import import_bill, read_bill

    if len({path.resolve() for path in arguments.actuals}) < len(arguments.actuals):
        raise InputError("--actuals names the same file twice.")
    if not brief.approval:
        raise InputError("Actuals need an approved plan to be measured against: add --approve.")
    rate = arguments.exchange_rate and read_amount(arguments.exchange_rate, Quote.definitions["exchange_rate"])[0]
    imported = import_bill(
        brief,
        together([read_bill(path, choices_of(arguments)) for path in arguments.actuals]),
        _USES.get(arguments.use),
        rate,
    )
    tell("\n".join(imported.report))
    return old.after_import(imported.brief, imported.keys) if old else imported.brief


def run(arguments: Namespace) -> int:
    if arguments.saved and not arguments.saved.suffix:
        raise InputError(f"{quoted(arguments.saved)} is no saved plan. Put quotes around a value with spaces.")
    if arguments.output:
        sources = (arguments.saved, *arguments.actuals, arguments.law and Path(arguments.law))
        check_output(arguments.output, (".xlsx",), arguments.force, *sources)
    if not arguments.actuals and (arguments.use or arguments.exchange_rate or arguments.where):
        raise InputError("--use, --where and --exchange-rate are for a bill: add --actuals FILE.")
    inputs = given_inputs(arguments) | given_cover(arguments)
    scenarios = _named(arguments.scenario, "--scenario", _SCENARIO, PLAN_INPUTS)
    quotes = _named(arguments.quote, "--quote", _QUOTE, Quote.definitions)
    old, stages = None, []
    if arguments.saved:
        from chinchilla_xl.workbooks.saved.plan import SavedPlan

        old = SavedPlan(arguments.saved)
        stages = _as_saved(old)
        brief = old.brief(inputs, scenarios, quotes)
    else:
        brief = read_brief(inputs, scenarios, quotes or None)
    # A design that is typed in is as good as approved.
    is_fixed = bool(arguments.actuals) and not brief.approval and "approved_params" in brief.a.typed
    made = plan_for(brief, arguments.approve or is_fixed)
    changed = [f"--{name.replace('_', '-')}" for name in inputs if name in PLAN_INPUTS]
    stages.append((listed(changed or ["the approval"]), _figures(made)))
    if arguments.actuals:
        made = plan_for(_with_bill(made.brief, arguments, old))
        stages.append(("the bill", _figures(made)))
    if arguments.output:
        from chinchilla_xl.workbooks.templates.plan import plan_workbook

        (old.rebuilt(made) if old else plan_workbook(made)).save(arguments.output)
    print(as_json(made.as_dict()) if arguments.json else plan_in_words(made), flush=True)
    if old:
        tell_moves(stages, currency_sign(made.assumptions.currency))
    if arguments.output:
        tell(f"Wrote {arguments.output}.")
    return tell_losses(old.saved) if old else 0
