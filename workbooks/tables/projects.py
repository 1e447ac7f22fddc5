"""A table of projects: its columns, and the questions that it can raise."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chinchilla_xl.core.costs.chip_names import find_chip, is_instance
from chinchilla_xl.core.errors import Faults, InputError, Rule
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS, Assumptions
from chinchilla_xl.core.inputs.cells import all_text, blanks
from chinchilla_xl.core.inputs.defaults import months_of_demand
from chinchilla_xl.core.inputs.definition import Input, named
from chinchilla_xl.core.inputs.given import Options, read_assumptions, read_options
from chinchilla_xl.core.inputs.parsing import CURRENCY_MARKS, TYPED, is_blank, tidy
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.plans.many import ROW_INPUTS, Rows, read_rows
from chinchilla_xl.core.tracing.display import short
from chinchilla_xl.core.tracing.formula import otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.choices import among, option
from chinchilla_xl.workbooks.tables.formats import Shown, as_text
from chinchilla_xl.workbooks.tables.headers import (
    ALTERNATIVE_NAMES,
    DEMAND_INPUTS,
    FREE_TEXT,
    NAME,
    PERIODS,
    STATUS,
    Schema,
    in_words,
    read_unit,
)
from chinchilla_xl.workbooks.tables.questions import Blank, Question, answer, ask
from chinchilla_xl.workbooks.tables.table import ROW, Mask, Table, matching
from chinchilla_xl.workbooks.tables.totals import amounts_of

_SERVED = PLAN_INPUTS["input_tokens"]
# Columns that only a table has. Each is turned into an input of the plan.
_EXTRAS = named(
    priced_gpus=Input("GPUs in the price", Unit.COUNT, "How many GPUs the price is for.", 1, 1e4, 1.0),
    cached_tokens=replace(
        _SERVED,
        label="Cached input tokens",
        help="The part of the input tokens that is read from a cache.",
        aliases=("cached input", "input cached tokens", "cached prompt tokens", "cache read tokens"),
    ),
    reasoning_tokens=replace(
        _SERVED, label="Reasoning tokens beside the output", help="They are added to the output tokens.", aliases=()
    ),
)
PROJECTS = Schema(ROW_INPUTS | _EXTRAS, ("budget", "flops", "params", "total_params"), by_label=["reasoning_tokens"])

_SAMPLE = 200
_MOST_VALUES = 12
_OFTEN_SAME = [name for name, spec in PLAN_INPUTS.items() if spec.unit in (Unit.CHIP, Unit.LAW, Unit.DATE)]
_ARCHITECTURE = re.compile(r"(model )?(arch|architecture|type|family|structure)")
_EXPERTS = re.compile(r"\bmoe\b|experts|\d ?x ?\d+b\b|\d ?b active|\bsparse\b", re.IGNORECASE)
# A column with such a value is a status, whatever its header.
_STOPPED = re.compile(r"cancell?ed|rejected|denied|declined|dropped|withdrawn|superseded|not approved")
_PARTS = ("of which", "thereof", "davon")
_PART = re.compile(rf"\W*({'|'.join(_PARTS)})\b", re.IGNORECASE)
_UNIT_HEADER = re.compile(r"((budget|amount|ask) )?(units?|scale|period|per|basis)")
_PERIOD = re.compile(r"(per |a )?(month|year|quarter|week|day)|monthly|annual(ly)?|yearly|quarterly|weekly|daily")
# An unused column of numbers under such a header may be this input.
_LOOKS_LIKE = {
    r"(gpu|chip|accelerator|hardware|node)s? ?(count|qty|quantity|number)|(gpus|chips) per": "priced_gpus",
    r"(reasoning|thinking).*tokens?": "reasoning_tokens",
    r"cache.*tokens?|tokens?.*cache": "cached_tokens",
    r"(tokens?.*(serv|infer|demand|volume))|((serv|infer|monthly|annual|daily).*tokens?)": "output_tokens",
    r"epoch|passes": "epochs",
    r"experts?( count| per \w+| active| total)?$|sparsity|activ.* param": "sparsity",
    r"(price|rate|cost).*(hour|hr\b)|hourly": "price",
}


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(map(bool, map(test, cells))) / len(cells) if cells else 0


def _input_in_values(texts: list[str], table: Table) -> str | None:
    """The input that a column of chips or of currencies could give."""
    given = {*table.cells, *table.choices.stated}
    if _share(texts, find_chip) >= 0.5:
        if "gpu" not in given:
            return "gpu"
        return "serve_gpu" if "gpu" in table.cells and "serve_gpu" not in given else None
    is_foreign = _share(texts, CURRENCY_MARKS.get) == 1 and set(texts) - {"$", "usd"}
    return "currency" if is_foreign and "currency" not in given else None


def _input_in_header(words: str, table: Table) -> str | None:
    """The input that a column of numbers could give."""
    given = {*table.cells, *table.choices.stated}
    if "total_params" in given:
        given.add("sparsity")
    if "price" not in table.cells:
        given.add("priced_gpus")
    missing = [name for name in table.schema.inputs if name not in given]
    alike = [name for pattern, name in _LOOKS_LIKE.items() if name in missing and re.search(pattern, words)]
    return next(iter(alike or difflib.get_close_matches(words.replace(" ", "_"), missing, 1, 0.8)), None)


def _unit_in_values(words: str, texts: list[str]) -> str | None:
    """What a column holds, if it gives each row a unit of its own."""
    is_named = _UNIT_HEADER.fullmatch(words)
    if is_named and _share(texts, _PERIOD.fullmatch) == 1:
        return "a period"
    units = [read_unit(text) for text in texts]
    has_scale = any(
        unit and unit.exponent and (is_named or (len(text) > 1 and not text[0].isdigit()))
        for text, unit in zip(texts, units, strict=True)
    )
    return "a scale" if has_scale and all(units) else None


def _status_question(title: str, column: NDArray[Any], table: Table) -> Question | None:
    values, places = np.unique([as_text(cell).strip() for cell in column.tolist()], return_inverse=True)
    if len(set(map(tidy, values))) < 2:
        return None
    budgets = np.nan_to_num(amounts_of(table.part(slice(None)), "budget")) if "budget" in table.cells else 0 * places
    details, answers = [], []
    for value, rows, asked in zip(
        values[:_MOST_VALUES], np.bincount(places), np.bincount(places, budgets), strict=False
    ):
        details.append(f"{value or '(blank)'}: {rows:,} row{'s' * int(rows > 1)}{f', {short(asked)}' if asked else ''}")
        answers.append(answer("takes those rows, and can be repeated", "where", title, value))
    answers.append(answer("if every row counts", "ignore", title))
    return Question(f"Column {title} may say which rows count.", answers, details)


def _column_question(title: str, column: NDArray[Any], table: Table) -> Question | None:
    """Only its header and values as a whole raise one, and never a word in a cell."""
    words, aside = in_words(title), answer("if it changes nothing", "ignore", title)
    if FREE_TEXT.fullmatch(words):
        return None
    sample = list(dict.fromkeys(column.tolist()))[:_SAMPLE]
    texts = [text for text in map(tidy, map(as_text, sample)) if not is_blank(text)]
    if STATUS.fullmatch(words) or (len(texts) <= _MOST_VALUES and any(map(_STOPPED.fullmatch, texts))):
        return _status_question(title, column, table)
    has_numbers = _share(texts, re.compile(r"\W{0,3}\d").match) >= 0.5
    if held := _unit_in_values(words, texts):
        chosen = answer("takes the rows of one kind, whose --unit you can give", "where", title, Blank("VALUE"))
        return Question(f"Column {title} seems to hold {held} for each row.", [chosen, aside])
    if has_numbers and re.search("discount|rebate", words):
        return Question(f"Column {title} seems to hold a discount, which must be in the price.", [aside])
    name = _input_in_values(texts, table) or (_input_in_header(words, table) if has_numbers else None)
    if name == "reasoning_tokens":
        answers = answer("if they are", "ignore", title), answer("to add them", "column", name, title)
        return Question(f"Are the tokens under {title} in the output tokens already?", answers)
    if name:
        return Question(
            f"Column {title} may be an input.", [answer(f"if it gives {name}", "column", name, title), aside]
        )
    return None


def _row_doubts(table: Table, rows: Rows, chips: Any) -> Iterator[Rule]:
    notations = table.notations
    for title, column in table.unexplained.items():
        if _ARCHITECTURE.fullmatch(in_words(title)) and "sparsity" not in table.choices.stated:
            is_sparse = matching(column, _EXPERTS.search) & np.isfinite(rows.design.params) & (rows.a.sparsity == 1)
            advice = f"give its active parameters beside the total, or --sparsity, or add {option('ignore', title)}"
            yield Rule(is_sparse, f"Column {title} makes it a mixture of experts: {advice}.")
    if NAME in table.cells and any(map(all_text(table.cells[NAME]).lower().__contains__, _PARTS)):
        is_part = matching(table.cells[NAME], _PART.match) & ~among(table.rows, table.choices.kept)
        yield Rule(is_part, f"It seems to be part of another row. Add --ignore {ROW} if it is, or --keep {ROW}.")
    if "price" in notations and "gpu" in notations and not notations["price"].per and "priced_gpus" not in notations:
        advice = f"Add {option('unit', 'price', 'per GPU')} if it is one GPU's, or a column of priced_gpus."
        yield Rule(
            matching(np.atleast_1d(np.asarray(chips, object)), is_instance) & ~blanks(table.cells["price"]),
            f"The price of a cloud instance covers all its GPUs. {advice}",
            "price",
        )


def _scale_doubts(table: Table, a: Assumptions) -> Iterator[Rule]:
    """Beside `Budget ($M)`, fixed costs of 2 are hardly two dollars, and a contingency of 0.5 may not be half."""
    scale = table.notations.get("budget", TYPED).exponent
    bare = [name for name, unit in table.notations.items() if not (unit.exponent or unit.percent or unit.per)]
    for name in bare if scale else ():
        if name == "contingency":
            has_sign = matching(table.cells[name], lambda cell: "%" in as_text(cell), object)
            is_bare = ~has_sign & ~blanks(table.cells[name]) & (a.contingency > 0)
            advice = f"add {option('unit', name, 'share')}, or its unit as in {option('unit', name, 'M')}"
            yield Rule(is_bare, f"It could be a share or an amount: {advice}.", name)
        elif table.schema.inputs[name].unit is Unit.MONEY and name in PLAN_INPUTS:
            amounts = getattr(a, name)
            advice = f"state its own, as in {option('unit', name, 'M')} or {option('unit', name, 1)}"
            is_small = (amounts > 0) & (amounts * 10.0**scale < a.budget)
            yield Rule(is_small, f"{name} could be in the budget's unit: {advice}.", name)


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


def _demand(table: Table, a: Assumptions, faults: Faults) -> dict[str, Any]:
    """Demand for a period becomes that of the model's life, with its reasoning and the share that is cached."""
    changes, extra = {}, {}
    for name in (name for name in DEMAND_INPUTS if name in table.cells):
        column, period = table.cells[name], PERIODS.get(table.notations[name].per)
        periods = months_of_demand(a.growth, a.service_months) / period if period else 1
        if name in _EXTRAS:
            tokens = read_amounts(column, _EXTRAS[name], faults, table.notations[name]).values
            extra[name] = where(blanks(column), np.nan, tokens * periods)
        elif period:
            changes[name] = where(blanks(column), getattr(a, name), getattr(a, name) * periods)
    if "reasoning_tokens" in extra:
        changes["output_tokens"] = changes.get("output_tokens", a.output_tokens) + np.nan_to_num(
            extra["reasoning_tokens"]
        )
    if "cached_tokens" in extra:
        share = extra["cached_tokens"] / changes.get("input_tokens", a.input_tokens)
        faults.apply(
            [Rule(share > 1, "Cached tokens are part of the input tokens, so cannot be more.", "cached_tokens")]
        )
        changes["cached_share"] = otherwise(share, a.typed.get("cached_share", 0.0))
    return changes


def _in_plans_terms(table: Table, a: Assumptions, reserve: Any, faults: Faults) -> Assumptions:
    """Demand, the price of several GPUs, and a contingency in money."""
    changes = _demand(table, a, faults)
    if "priced_gpus" in table.cells and "price" in table.cells:
        count = read_amounts(table.cells["priced_gpus"], _EXTRAS["priced_gpus"], faults).values
        changes["price"] = where(blanks(table.cells["price"]), a.typed["price"], a.typed["price"] / count)
    if reserve is not None:
        changes["contingency"] = otherwise(reserve / a.budget, a.contingency)
        is_too_large = (reserve > 0) & ~(reserve < a.budget)
        faults.apply([Rule(is_too_large, "A contingency in money needs a larger budget.", "contingency")])
    return Assumptions({**a.typed, **changes}) if changes else a


def _once_if_same(column: NDArray[Any]) -> Any:
    """Then all that follows from it is worked out once."""
    (first,) = column[:1].tolist()
    return first if isinstance(first, str | date) and np.all(np.asarray(column) == column[0]) else column


def repeated_names(table: Table) -> Mask:
    """Such rows may be one project at two dates, or in two versions."""
    if NAME not in table.cells:
        return np.zeros(len(table.rows), bool)
    names = pd.Series([tidy(as_text(cell)) for cell in table.cells[NAME].tolist()], dtype=object)
    return np.asarray(names.duplicated(keep=False) & (names != "") & ~among(table.rows, table.choices.kept))


def column_of_alternatives(table: Table) -> str | None:
    columns = {table.titles[NAME]: table.cells[NAME]} if NAME in table.cells else {}
    for title, column in (columns | table.unexplained).items():
        if tidy(title).removesuffix(" name") in ALTERNATIVE_NAMES and len(set(column.tolist())) > 1:
            return title
    return None


def ask_about_table(table: Table) -> None:
    """The questions that take all the rows to see. They come before `read_projects`."""
    about_columns = (_column_question(title, column, table) for title, column in table.unexplained.items())
    ask([*table.questions, *filter(None, about_columns)])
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
    a = _in_plans_terms(table, read_assumptions(above | options, faults, cells, table.notations), reserve, faults)
    rows = read_rows(a, cells, table.notations, "budget" in options, faults)
    faults.apply([*_row_doubts(table, rows, cells.get("gpu")), *_scale_doubts(table, a)])
    return rows, faults


def mark_as_only_serving(table: Table) -> None:
    """Rows with a size and no tokens."""
    tokens = table.cells.get("tokens", np.full(len(table.rows), None))
    sized = ~blanks(table.cells.get("params", table.cells.get("total_params")))
    table.cells["tokens"] = np.where(sized & blanks(tokens), 0, tokens.astype(object))
