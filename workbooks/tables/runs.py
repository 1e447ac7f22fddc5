"""Training runs from a file, as labs export them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from chinchilla_xl.core.errors import InputError, Rule, listed, quoted
from chinchilla_xl.core.fit.fitting import Runs, read_runs
from chinchilla_xl.core.inputs.arguments import INPUTS
from chinchilla_xl.core.inputs.assumptions import FEWEST_TOKENS
from chinchilla_xl.core.inputs.cells import blanks
from chinchilla_xl.core.inputs.definition import Input
from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.model.scaling import afforded_tokens
from chinchilla_xl.core.tracing.formula import otherwise
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.workbooks.tables.choices import Choices, option
from chinchilla_xl.workbooks.tables.files import read_table
from chinchilla_xl.workbooks.tables.formats import as_text
from chinchilla_xl.workbooks.tables.headers import NAME, Schema, in_words
from chinchilla_xl.workbooks.tables.questions import Question, answer, ask
from chinchilla_xl.workbooks.tables.table import Mask, Table, matching

_PERPLEXITY = Input(
    "Perplexity",
    Unit.NUMBER,
    "",
    1.001,
    1e40,
    name="perplexity",
    aliases=tuple(
        f"{kind} {word}"
        for kind in ("", "val", "validation", "eval", "test", "final")
        for word in ("ppl", "perplexity")
    ),
)
RUNS = Schema(
    {name: INPUTS[name] for name in ("params", "tokens", "flops", "loss")} | {"perplexity": _PERPLEXITY},
    ("params", "tokens", "loss"),
    {"flops": "tokens", "perplexity": "loss"},
    is_money=False,
)
_DATASET = re.compile(
    r"\b(data ?sets?|data|corpus|tokeni[sz]er|mix(ture)?|split|eval"
    r" set|benchmark|domain|arch(itecture)?|model type)( name| id)?$"
)
_SIZE = re.compile(r"[\d.,e+]+ ?[KMBT]?", re.IGNORECASE)
_STEP = re.compile(r"(global |train(ing)? )?(step|iter(ation)?|checkpoint|ckpt)|curr?(ent)? (step|iter(ation)?)s?")
_LENGTH = re.compile(r"(total|max|planned|final) (train(ing)? )?(step|iter(ation)?|token)s?")
_FAILED = re.compile(r"-?(nan|inf(inity)?)|diverged|failed|crashed|killed|null|none|n/?a|#.*|")
# A run has diverged if its loss is this many times the median, and a smaller run's.
_DIVERGED = 1.5


def _dataset_questions(table: Table) -> Iterator[Question]:
    for title, column in table.unexplained.items():
        kinds = [text for text in dict.fromkeys(map(as_text, column)) if text]
        if "epoch" in in_words(title) and any(re.match(r"[2-9]|1\d|1\.[1-9]", kind) for kind in kinds):
            answers = [
                answer("takes single passes", "where", title, 1),
                answer("if tokens count the repeats", "ignore", title),
            ]
            yield Question(f"Column {title} shows repeated data, which the law does not describe.", answers)
        if _DATASET.search(in_words(title)) and len(kinds) > 1 and not all(map(_SIZE.fullmatch, kinds)):
            answers = [answer("fits that one", "where", title, kind) for kind in kinds[:5]]
            yield Question(
                f"Column {title} holds {listed(map(quoted, kinds[:5]))},"
                " and losses on different data or architectures cannot be compared.",
                [*answers, answer("if it changes nothing", "ignore", title)],
            )


def _figures(table: Table) -> Runs:
    """One unreadable row refuses the file, because a fit that left it out would not be the one asked for."""
    faults, measure = table.faults(), "loss" if "loss" in table.cells else "perplexity"
    size = "tokens" if "tokens" in table.cells else "flops"

    def read(name: str, **changes: Any) -> Any:
        return read_amounts(
            table.cells[name], replace(RUNS.inputs[name], **changes), faults, table.notations[name]
        ).values

    params, tokens = read("params", required=True), read(size)
    if size == "flops" or ("flops" in table.cells and np.isnan(tokens).any()):
        tokens = otherwise(tokens if size == "tokens" else np.nan * tokens, afforded_tokens(read("flops"), params))
    losses = read(measure, high=math.inf)
    faults.apply(
        [
            Rule(np.isnan(tokens), "It needs tokens or flops.", size),
            Rule(
                tokens < FEWEST_TOKENS,
                f"It comes to under a million tokens: state the unit, as in {option('unit', size, 'B')}.",
                size,
            ),
        ]
    )
    ask([*table.questions, *table.unreadable(faults)])
    if measure == "perplexity":
        table.notes.append(f"The loss is the logarithm of {table.titles[measure]}.")
    return Runs(params, tokens, np.log(losses) if measure == "perplexity" else losses)


def _first_of_each(keys: Sequence[Any], order: Any) -> Mask:
    """Of the rows with the same keys, the one that is least in `order`."""
    frame = pd.DataFrame(dict(enumerate(keys))).iloc[np.argsort(order, kind="stable")]
    return ~frame.duplicated().sort_index().to_numpy()


def _last_checkpoints(table: Table, runs: Runs) -> Mask:
    """A model's name or size alone does not make its rows one run: labs train one size to several lengths."""
    has_steps = any(_STEP.fullmatch(in_words(title)) for title in table.unexplained)
    names = [as_text(name) for name in table.cells.get(NAME, np.full(len(table.rows), None))]
    is_run = in_words(table.titles.get(NAME, "model")).split()[0] != "model" and not all(map(_SIZE.fullmatch, names))
    if not (is_run or has_steps):
        return np.ones(len(table.rows), bool)
    if not has_steps:
        names = [name or f"row {row}" for name, row in zip(names, table.rows, strict=True)]
    lengths = [
        list(map(as_text, column)) for title, column in table.carried.items() if _LENGTH.fullmatch(in_words(title))
    ]
    furthest = pd.Series(runs.tokens).groupby([*map(pd.Series, (names, runs.params, *lengths))]).transform("max")
    return np.asarray(runs.tokens == furthest.to_numpy())


def _sound(runs: Runs) -> Mask:
    sound = runs.losses <= INPUTS["loss"].high
    for place in np.flatnonzero(sound & (runs.losses > _DIVERGED * np.median(runs.losses))):
        smaller = (runs.params <= runs.params[place]) & (runs.tokens <= runs.tokens[place])
        sound[place] = runs.losses[place] <= _DIVERGED * runs.losses[smaller].min()
    return sound


def read_runs_file(path: Path, choices: Choices) -> tuple[Runs, Table]:
    """The table's notes say what was kept."""
    table = read_table(path, RUNS, choices).part(slice(None))
    needs = {"params": {"params"}, "tokens": {"tokens", "flops"}, "loss": {"loss", "perplexity"}}
    if missing := [name for name, columns in needs.items() if not columns & table.cells.keys()]:
        advice = f"name it with {option('column', missing[0], 'HEADER')}."
        raise InputError(" ".join([f"{path} has no column for {listed(missing, 'nor')}: {advice}", *table.notes]))
    table.questions += _dataset_questions(table)
    measure = "loss" if "loss" in table.cells else "perplexity"
    failed = matching(table.cells[measure], lambda cell: _FAILED.fullmatch(tidy(as_text(cell))), object)
    table.cells[measure] = np.where(failed, cast(Any, None), table.cells[measure])
    # A row that was planned and never run has neither a loss nor a length.
    unrun = failed & blanks(table.cells.get("tokens")) & blanks(table.cells.get("flops"))
    table.note_left_out(unrun, "not run")
    table.drop(unrun)
    runs = _figures(table)

    def keep(kept: Mask, why: str) -> None:
        nonlocal runs
        if not kept.all():
            table.notes.append(f"Kept {kept.sum():,} of {len(kept):,} rows: {why}.")
            table.drop(~kept)
            runs = runs.only(kept)

    title = table.titles.get(NAME) or next(
        (title for title in table.unexplained if _STEP.fullmatch(in_words(title))), ""
    )
    keep(
        _last_checkpoints(table, runs),
        f"the last checkpoint of each run (if they are separate runs, add {option('ignore', title)})",
    )
    keep(np.isfinite(runs.losses), f"those with a loss, which leaves out {table.listed_rows(np.isnan(runs.losses))}")
    keep(_first_of_each(runs[:2], runs.losses), "the best trial of each size and token count")
    if len(runs.losses):
        keep(sound := _sound(runs), f"those that did not diverge, which leaves out {table.listed_rows(~sound)}")
    return read_runs(*runs), table
