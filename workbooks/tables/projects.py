"""A table of projects: its columns, and the questions that it can raise."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from chinchilla_xl.core.costs.chip_names import find_chip, is_instance
from chinchilla_xl.core.errors import Faults, InputError, Rule
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.cells import all_text, are_same, blanks
from chinchilla_xl.core.inputs.defaults import months_of_demand
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.given import Options, read_assumptions, read_options
from chinchilla_xl.core.inputs.parsing import CURRENCY_MARKS, TYPED, Notation, is_blank, tidy
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.plans.many import ROW_INPUTS, Rows, read_rows
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.choices import among, option
from chinchilla_xl.workbooks.tables.formats import Shown, as_text
from chinchilla_xl.workbooks.tables.headers import ALTERNATIVE_NAMES, DEMAND_INPUTS, NAME, PERIODS, Schema, read_unit
from chinchilla_xl.workbooks.tables.table import ROW, Table, matching

PRICED_GPUS = Input("GPUs in the price", Unit.COUNT, "How many GPUs the price is for.", 1, 1e4, 1.0, name="priced_gpus")
PROJECTS = Schema(ROW_INPUTS | {PRICED_GPUS.name: PRICED_GPUS}, ("budget", "flops", "params", "total_params"))

_SAMPLE = 200
_OFTEN_SAME = [name for name, spec in PLAN_INPUTS.items() if spec.unit in (Unit.CHIP, Unit.LAW, Unit.DATE)]
_EXPERTS = re.compile(r"\bmoe\b|experts|\d ?x ?\d+b\b|\d ?b active|\bsparse\b", re.IGNORECASE)
_DROPPED = re.compile("cancell?ed|rejected|withdrawn|declined|deleted")
_PARTS = ("of which", "thereof", "davon")
_PART = re.compile(rf"\W*({'|'.join(_PARTS)})\b", re.IGNORECASE)
_PERIOD = re.compile(r"(per |a )?(month|year|quarter|week|day)|monthly|annual(ly)?|yearly|quarterly|weekly|daily")
# An unused column of numbers under such a header may be this input.
_LOOKS_LIKE = {
    r"(gpu|chip|accelerator|hardware|node)s? ?(count|qty|quantity|number)|(gpus|chips) per": PRICED_GPUS.name,
    r"(tokens?.*(serv|infer|demand|volume))|((serv|infer|monthly|annual|daily).*tokens?)": "output_tokens",
    r"epoch|passes": "epochs",
    r"expert|sparsity|activ.* param": "sparsity",
    r"(price|rate|cost).*(hour|hr\b)|hourly": "price",
}


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(map(bool, map(test, cells))) / len(cells) if cells else 0


def _suspected(title: str, column: NDArray[Any], table: Table) -> tuple[str, str] | None:
    """What an unused column seems to hold, and the input that it could give."""
    given = {*table.cells, *table.choices.stated}
    texts = [
        text for text in map(tidy, map(as_text, list(dict.fromkeys(column.tolist()))[:_SAMPLE])) if not is_blank(text)
    ]
    if (
        _share(texts, find_chip) >= 0.5
        and not {"gpu", "serve_gpu"} <= given
        and not ("gpu" in table.choices.stated and "gpu" not in table.cells)
    ):
        return "chips", "serve_gpu" if "gpu" in table.cells else "gpu"
    if _share(texts, CURRENCY_MARKS.get) == 1 and "currency" not in given and set(texts) - {"$", "usd"}:
        return "currencies", "currency"
    if (
        _share(texts, read_unit) == 1
        and any(
            cast(Notation, read_unit(text)).exponent
            for text in texts
            if len(text) > 1 or tidy(title) in ("unit", "units", "scale")
        )
        and not any(text[0].isdigit() for text in texts)
    ):
        return "a scale for each row", ""
    if any(map(_DROPPED.fullmatch, texts)):
        return "rows that are cancelled", ""
    if _share(texts, _PERIOD.fullmatch) == 1:
        return "a period for each row", ""
    if _share(texts, re.compile(r"\W{0,3}\d").match) < 0.5:
        return None
    given |= {"sparsity"} if "total_params" in given else set()
    given |= set() if "price" in table.cells else {PRICED_GPUS.name}
    if re.search(r"discount|rebate", title, re.IGNORECASE):
        return "a discount, which must be in the price", ""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", title).lower()
    missing = [name for name in table.schema.inputs if name not in given]
    name = next((name for pattern, name in _LOOKS_LIKE.items() if name in missing and re.search(pattern, words)), "")
    name = name or next(iter(difflib.get_close_matches(words.replace(" ", "_"), missing, 1, 0.8)), "")
    return (f"{title} ({name}?)", name) if name else None


def _question_unused_columns(table: Table) -> None:
    for title, column in table.unexplained.items():
        if suspicion := _suspected(title, column, table):
            what, name = suspicion
            answer = (
                f"Add {option('column', name, title)}"
                if name
                else f"Pick the rows of one kind with {option('where', title, 'VALUE')} and any --unit"
            )
            seems = f"Column {what} may be an input" if what.endswith("?)") else f"Column {title} seems to hold {what}"
            raise InputError(f"{seems}. {answer}, or {option('ignore', title)} if it changes nothing.")


def _doubts(table: Table, rows: Rows, chips: Any) -> Iterator[Rule]:
    a, notations = rows.a, table.notations
    for title, column in table.unexplained.items():
        if "sparsity" not in table.choices.stated and (is_sparse := matching(column, _EXPERTS.search)).any():
            advice = f"give its active parameters beside the total, or --sparsity, or add {option('ignore', title)}"
            yield Rule(is_sparse & (a.sparsity == 1), f"Column {title} makes it a mixture of experts: {advice}.")
    if NAME in table.cells and any(map(all_text(table.cells[NAME]).lower().__contains__, _PARTS)):
        is_part = matching(table.cells[NAME], _PART.match) & ~among(table.rows, table.choices.kept)
        yield Rule(is_part, f"It seems to be part of another row. Add --ignore {ROW} if it is, or --keep {ROW}.")
    if "price" in notations and "gpu" in notations and not notations["price"].per and PRICED_GPUS.name not in notations:
        advice = f"Add {option('unit', 'price', 'per GPU')} if it is one GPU's, or a column of priced_gpus."
        yield Rule(
            matching(np.atleast_1d(np.asarray(chips, object)), is_instance) & ~blanks(table.cells["price"]),
            f"The price of a cloud instance covers all its GPUs. {advice}",
            "price",
        )
    if not (scale := notations.get("budget", TYPED).exponent):
        return
    # Beside `Budget ($M)`, fixed costs of 2 are hardly two dollars, and a contingency of 0.5 may not be half.
    for name, notation in notations.items():
        if notation.exponent or notation.percent or notation.per:
            continue
        if name == "contingency":
            is_bare = ~matching(table.cells[name], lambda cell: "%" in as_text(cell), object) & ~blanks(
                table.cells[name]
            )
            advice = f"add {option('unit', name, 'share')}, or its unit as in {option('unit', name, 'M')}"
            yield Rule(is_bare & (a.contingency > 0), f"It could be a share or an amount: {advice}.", name)
        elif name != "budget" and table.schema.inputs[name].unit is Unit.MONEY and name in PLAN_INPUTS:
            amounts = getattr(a, name)
            advice = f"state its own, as in {option('unit', name, 'M')} or {option('unit', name, 1)}"
            yield Rule(
                (amounts > 0) & (amounts * 10.0**scale < a.budget),
                f"{name} could be in the budget's unit: {advice}.",
                name,
            )


def _doubt_lone_formats(table: Table) -> None:
    """One plain cell in a column formatted as euros is more likely a slip than dollars."""
    cells = table.cells["budget"].tolist()
    currencies = {cell.currency for cell in cells if isinstance(cell, Shown)} - {"", "$", "USD"}
    if len(currencies) == 1 and not table.notations["budget"].currency and "currency" not in table.cells:
        plain = [isinstance(cell, int | float) or (isinstance(cell, Shown) and not cell.currency) for cell in cells]
        message = (
            f"Other rows are formatted as {min(currencies)} and this is not:"
            f" add {option('unit', 'budget', min(currencies))} if it is too."
        )
        table.doubts.append((np.array(plain), InputError(message, name="budget")))


def _in_lifetime_terms(table: Table, a: Assumptions, reserve: Any, faults: Faults) -> Assumptions:
    """Demand for a period, the price of several GPUs, and a contingency in money."""
    changes = {}
    for name in DEMAND_INPUTS:
        if period := PERIODS.get(table.notations.get(name, TYPED).per):
            monthly = where(blanks(table.cells[name]), np.nan, getattr(a, name) / period)
            changes[name] = otherwise(monthly * months_of_demand(a.growth, a.service_months), getattr(a, name))
    if PRICED_GPUS.name in table.cells and "price" in table.cells:
        count = read_amounts(table.cells[PRICED_GPUS.name], PRICED_GPUS, faults).values
        changes["price"] = where(blanks(table.cells["price"]), a.typed["price"], a.typed["price"] / count)
    if reserve is not None:
        changes["contingency"] = otherwise(reserve / a.budget, a.contingency)
        faults.apply(
            [
                Rule(
                    (reserve > 0) & ~(reserve < a.budget),
                    "A contingency in money needs a larger budget.",
                    "contingency",
                )
            ]
        )
    return Assumptions({**a.typed, **changes}) if changes else a


def _once_if_same(column: NDArray[Any]) -> Any:
    """Then all that follows from it is worked out once."""
    cells = column.tolist()
    return cells[0] if isinstance(cells[0], str | date) and are_same(cells) else column


def _repeats_names(table: Table) -> bool:
    has_versions = NAME in table.cells and "version" in map(tidy, table.unexplained)
    return has_versions and len(set(table.cells[NAME].tolist())) < len(table.rows)


def are_alternatives(table: Table) -> bool:
    columns = {table.titles[NAME]: table.cells[NAME]} if NAME in table.cells else {}
    return any(
        tidy(title).removesuffix(" name") in (*ALTERNATIVE_NAMES, *["version"] * _repeats_names(table))
        and len(set(column.tolist())) > 1
        for title, column in (columns | table.unexplained).items()
    )


def ask_about_table(table: Table) -> None:
    """The questions that take all the rows to see. They come before `read_projects`."""
    _question_unused_columns(table)
    if "budget" in table.cells and table.cells["budget"].dtype == object:
        _doubt_lone_formats(table)


@np.errstate(all="ignore")
def read_projects(table: Table, options: Options) -> tuple[Rows, Faults]:
    """The rows' inputs, and what is wrong with each."""
    faults, cells, reserve = table.faults(), dict(table.cells), None
    units = {name: unit._replace(decimal=table.decimal) for name, (_, unit) in table.settings.items()}
    above = read_options({name: cell for name, (cell, _) in table.settings.items()}, units)
    if (unit := table.notations.get("contingency", TYPED)).exponent or unit.currency:
        reserve = read_amounts(
            cells.pop("contingency"),
            replace(PLAN_INPUTS["fixed_costs"], name="contingency", default=None),
            faults,
            unit,
        ).values
    cells |= {name: _once_if_same(cells[name]) for name in _OFTEN_SAME if name in cells}
    a = _in_lifetime_terms(table, read_assumptions(above | options, faults, cells, table.notations), reserve, faults)
    rows = read_rows(a, cells, table.notations, "budget" in options, faults)
    faults.apply(_doubts(table, rows, cells.get("gpu")))
    return rows, faults


def mark_as_only_serving(table: Table) -> None:
    """Rows with a size and no tokens."""
    tokens = table.cells.get("tokens", np.full(len(table.rows), None))
    sized = ~blanks(table.cells.get("params", table.cells.get("total_params")))
    table.cells["tokens"] = np.where(sized & blanks(tokens), 0, tokens.astype(object))
