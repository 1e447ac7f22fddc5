"""Advise on a budget, and write its live workbook."""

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
from chinchilla_xl.core.decision.quotes import Quote
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.assumptions import ALTERNATIVES, CONTRACT_FIELDS, DEMAND, ESSENTIALS, PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.plans.brief import COVER, read_brief
from chinchilla_xl.core.plans.one import Plan, plan_for
from chinchilla_xl.core.plans.sizing import APPROVAL, DEADLINE
from chinchilla_xl.core.tracing.display import currency_sign

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.saved.plan import SavedPlan

_UPGRADE_CAUSES = {DEADLINE: "the deadline, which now limits the design", APPROVAL: "the baseline and the actuals"}
_SCENARIO = '"Slow start: users=200K, price=3.50"'
_USES = {
    "run": "train_cost",
    "experiments": "experiments_cost",
    "serving": "serve_cost",
    "other": "other_cost",
    "revenue": "revenue",
}
_CONTRACT = '"Second tranche: gpus=256, price=1.90, start=2027-11-01, end=2028-10-31"'
_QUOTE = '"Paris: price=1.85, currency=EUR, exchange_rate=1.08, months=12"'


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SAVED.xlsx] [options] [-o FILE] [--json]"
    parser.add_argument(
        "saved", nargs="?", type=Path, metavar="SAVED.xlsx", help="Start from this plan. Options override it."
    )
    add_output(parser, "Write the live workbook (.xlsx).")
    parser.add_argument("--json", action="store_true", help="Print the inputs and results as JSON.")
    parser.add_argument(
        "--contract", action="append", metavar="TEXT", help=f"Such as {_CONTRACT}. Also gpu, upfront, paid and owned."
    )
    parser.add_argument(
        "--by-month",
        type=Path,
        metavar="FILE",
        help="A table of month, and demand_factor, price_factor or other_costs.",
    )
    parser.add_argument("--scenario", action="append", metavar="TEXT", help=f"Such as {_SCENARIO}.")
    parser.add_argument(
        "--quote", action="append", metavar="TEXT", help=f"Such as {_QUOTE}. Also gpu, gpus, start and upfront."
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
        parser, PLAN_GROUPS | {"The board pack's cover": COVER}, ESSENTIALS, DEMAND, ALTERNATIVES, held_back=held_back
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
        cause = "what did not come along" if old.saved.losses else "this release's model"
        if old.saved.format == 1:
            cause = _UPGRADE_CAUSES.get(made.limited_by, cause)
        stages.append((cause, _figures(made)))
    return stages


def run(arguments: Namespace) -> int:
    if arguments.saved and not arguments.saved.suffix:
        raise InputError(f"{quoted(arguments.saved)} is no saved plan. Put quotes around a value with spaces.")
    if arguments.output:
        sources = (arguments.saved, arguments.by_month, *arguments.actuals, arguments.law and Path(arguments.law))
        check_output(arguments.output, (".xlsx",), arguments.force, *sources)
    if not arguments.actuals and (arguments.use or arguments.exchange_rate or arguments.where):
        raise InputError("--use, --where and --exchange-rate are for a bill: add --actuals FILE.")
    inputs = given_inputs(arguments) | given_cover(arguments)
    scenarios = _named(arguments.scenario, "--scenario", _SCENARIO, PLAN_INPUTS)
    quotes = _named(arguments.quote, "--quote", _QUOTE, Quote.definitions)
    contracts = _named(arguments.contract, "--contract", _CONTRACT, CONTRACT_FIELDS)
    by_month = []
    if arguments.by_month:
        from chinchilla_xl.workbooks.tables.by_month import read_by_month

        by_month = read_by_month(arguments.by_month, choices_of(arguments))
    old, stages = None, []
    if arguments.saved:
        from chinchilla_xl.workbooks.saved.plan import SavedPlan

        old = SavedPlan(arguments.saved)
        stages = _as_saved(old)
        brief = old.brief(inputs, scenarios, quotes)
    else:
        brief = read_brief(inputs, scenarios, quotes, contracts, by_month)
    made = plan_for(brief)
    changed = [f"--{name.replace('_', '-')}" for name in inputs if name in PLAN_INPUTS]
    stages.append((listed(changed or ["the approval"]), _figures(made)))
    if arguments.output:
        from chinchilla_xl.workbooks.templates.plan import plan_workbook

        (old.rebuilt(made) if old else plan_workbook(made)).save(arguments.output)
    print(as_json(made.as_dict()) if arguments.json else plan_in_words(made), flush=True)
    if old:
        tell_moves(stages, currency_sign(made.assumptions.currency))
    if arguments.output:
        tell(f"Wrote {arguments.output}.")
    return tell_losses(old.saved) if old else 0
