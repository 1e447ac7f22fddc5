"""Advise on a budget, and write its live workbook."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from chinchilla_xl.cli.bills import Books, add_bill_options, imported, refuse_without_bill
from chinchilla_xl.cli.moves import HEADLINES, ON_UPGRADE, differ, tell_losses, tell_moves
from chinchilla_xl.cli.options import (
    PLAN_GROUPS,
    add_inputs,
    add_output,
    as_json,
    check_output,
    choices_of,
    given_cover,
    given_inputs,
    hold_back,
    pairs,
    readable,
    refuse_shell_damage,
    tell,
)
from chinchilla_xl.cli.plan_text import plan_in_words
from chinchilla_xl.core.close.records import CLOSE_INPUTS
from chinchilla_xl.core.close.standing import UNAPPROVED
from chinchilla_xl.core.decision.quotes import Quote
from chinchilla_xl.core.errors import InputError, listed, quoted
from chinchilla_xl.core.inputs.assumptions import CONTRACT_FIELDS, PLAN_INPUTS
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.plans.brief import COVER, Brief, read_brief
from chinchilla_xl.core.plans.one import Plan, first_approved, plan_for
from chinchilla_xl.core.tracing.display import currency_sign

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.saved.plan import SavedPlan
    from chinchilla_xl.workbooks.saved.split import SavedSplit

_EVERYDAY = ("budget", "start_date", "deadline", "gpu", "price", "input_tokens", "output_tokens", "users", "api_bill")
_EXAMPLES = """Examples:
  chinchilla-xl plan --budget 20M --users 500K --approve -o plan.xlsx
  chinchilla-xl plan plan.xlsx --scenario "Dear: price=3.50" -o next.xlsx
  chinchilla-xl plan plan.xlsx --actuals bill.csv --use run -o closed.xlsx"""
_SCENARIO = '"Slow start: users=200K, price=3.50"'
CONTRACT_EXAMPLE = '"Second tranche: gpus=256, price=1.90, start=2027-11-01, end=2028-10-31"'
_QUOTE = '"Paris: price=1.85, currency=EUR, exchange_rate=1.08, months=12"'


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = "%(prog)s [SAVED.xlsx] [options] [-o FILE] [--json]", _EXAMPLES
    parser.add_argument("saved", nargs="?", type=Path, metavar="SAVED.xlsx", help="Start from this plan or split.")
    add_output(parser, "Write the live workbook (.xlsx).")
    parser.add_argument("--json", action="store_true", help="Print the inputs and results as JSON.")
    parser.add_argument("--approve", action="store_true", help="Freeze the design and the monthly budget.")
    add = partial(hold_back, parser, action="append", metavar="TEXT")
    months = "A table of month, and demand_factor, price_factor or other_costs."
    held_back = {
        **add("--contract", f"Such as {CONTRACT_EXAMPLE}. Also gpu, upfront, paid and owned.", "A signed contract."),
        **add("--quote", f"Such as {_QUOTE}. Also gpu, gpus, start and upfront.", "An offer to compare."),
        **add("--scenario", f"Such as {_SCENARIO}.", "Other inputs to try."),
        **hold_back(parser, "--by-month", months, type=Path, metavar="FILE"),
        **add_bill_options(parser),
    }
    groups = PLAN_GROUPS | {"Closing a month": CLOSE_INPUTS, "The board pack's cover": COVER}
    add_inputs(parser, groups, *_EVERYDAY, held_back=held_back)


def named_cases(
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
    return {name: float(getattr(made.result, name)) for name in (*HEADLINES, *ON_UPGRADE)}


def _as_saved(old: SavedPlan) -> list[tuple[str, dict[str, float]]]:
    """The stored figures, and this release's for the same inputs."""
    form, names = old.saved.form, (*HEADLINES, *ON_UPGRADE) if old.saved.is_upgrade else HEADLINES
    stored = {name: old.headline(name) for name in names}
    stages = [("", stored)]
    with suppress(InputError):
        made = plan_for(replace(old.brief({}), scenarios={}, quotes={}))
        figures, causes = _figures(made), list(form.why(made))
        if old.saved.losses:
            causes.insert(0, "what did not come along")
        others = {name: figure for name, figure in figures.items() if name not in form.causes}
        stages.append((listed(causes or ["this release's model"]), others))
        # A figure that has a cause of its own shares the others' causes only if those have moved something.
        shared = causes if any(differ(stored[name], others[name]) for name in names if name in others) else []
        stages += [(listed([*shared, cause]), {name: figures[name]}) for name, cause in form.causes.items()]
    return stages


def _with_bills(brief: Brief, arguments: Namespace) -> Brief:
    records = brief.records
    if not records.approval:
        raise InputError(f"{UNAPPROVED[:-1]}, with --approve.")
    start_date = float(records.approval.figures["start_date"])
    books = Books(records.journal, brief.a.currency, start_date, records.approval.budget(), records.answers)
    found = imported(arguments, books)
    tell("\n".join(found.report))
    return brief.with_records(journal=found.journal, answers=found.answers)


def _split_in(path: Path) -> SavedSplit | None:
    from chinchilla_xl.workbooks.saved.mark import kind_of
    from chinchilla_xl.workbooks.saved.split import SavedSplit

    return SavedSplit(path) if kind_of(path) == "split" else None


def run(arguments: Namespace) -> int:
    if arguments.saved and not arguments.saved.suffix:
        raise InputError(f"{quoted(arguments.saved)} is no saved plan. Put quotes around a value with spaces.")
    if arguments.output:
        sources = (arguments.saved, arguments.by_month, *arguments.actuals, arguments.law and Path(arguments.law))
        check_output(arguments.output, (".xlsx",), arguments.force, *sources)
    refuse_without_bill(arguments)
    dates = {name: readable(text) for name in CLOSE_INPUTS if (text := getattr(arguments, name)) is not None}
    inputs = given_inputs(arguments) | given_cover(arguments) | dates
    scenarios = named_cases(arguments.scenario, "--scenario", _SCENARIO, PLAN_INPUTS)
    quotes = named_cases(arguments.quote, "--quote", _QUOTE, Quote.definitions)
    contracts = named_cases(arguments.contract, "--contract", CONTRACT_EXAMPLE, CONTRACT_FIELDS)
    by_month = []
    if arguments.by_month:
        from chinchilla_xl.workbooks.tables.by_month import read_by_month

        by_month = read_by_month(arguments.by_month, choices_of(arguments))
    old, split, stages = None, arguments.saved and _split_in(arguments.saved), []
    if split:
        brief = read_brief(split.inputs(inputs), scenarios, quotes, contracts, by_month)
    elif arguments.saved:
        from chinchilla_xl.workbooks.saved.plan import SavedPlan

        old = SavedPlan(arguments.saved)
        stages = _as_saved(old)
        brief = old.brief(inputs, scenarios, quotes, contracts, by_month)
    else:
        brief = read_brief(inputs, scenarios, quotes, contracts, by_month)
    source = old or split
    was_approved = brief.records.approval is not None
    # A design that is typed in is as good as approved.
    if not was_approved and (arguments.approve or (arguments.actuals and "approved_params" in brief.a.typed)):
        brief = first_approved(brief)
    made = plan_for(brief)
    changed = [f"--{name.replace('_', '-')}" for name in inputs if name not in COVER]
    changed += ["--contract"] * bool(contracts) + ["--by-month"] * bool(by_month)
    stages.append((listed(changed or ["the approval"]), _figures(made)))
    if arguments.actuals:
        billed = _with_bills(brief, arguments)
        made = plan_for(old.after_import(billed) if old else billed)
        stages.append(("the bill", _figures(made)))
    made = made.recorded(is_corrected=bool(arguments.actuals or dates))
    if was_approved and arguments.approve:
        doubts, made = made.doubts, made.approved()
        if absorbed := [doubt for doubt in doubts if doubt not in made.doubts]:
            tell("\n".join(["The new approval takes these months as they are, and no longer doubts them:", *absorbed]))
    if arguments.output:
        from chinchilla_xl.workbooks.templates.plan import plan_workbook

        (source.rebuilt(made) if source else plan_workbook(made)).save(arguments.output)
    print(as_json(made.as_dict()) if arguments.json else plan_in_words(made), flush=True)
    if old:
        tell_moves(stages, currency_sign(made.assumptions.currency), has_news=bool(made.news))
    if arguments.output:
        tell(f"Wrote {arguments.output}.")
    return tell_losses(source.saved) if source else 0
