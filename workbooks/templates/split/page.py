"""The Split sheet, from the top down. Its reader has never heard of a scaling law."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from chinchilla_xl.core.plans.split import Split
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.display import fill, fixed, hourly, join, money, percent, short
from chinchilla_xl.core.tracing.formula import Formula, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import LINE_BREAK, span, total
from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.charts import Axis, bars
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.templates.common.summary import Tile, tiles

TITLE = "How to split an AI compute budget"
ANSWER_ROWS = 5
_CHART_ROWS = 7
_LAW = (
    "The same money trains a large model on little text, or a small one on much. A scaling law, which is a curve fitted"
    " to hundreds of published training runs, predicts which mix gives the best model."
)
_RUN_RANGE = (
    "The final run is likely to take {} to {} GPU-hours, or {} to {}: eight in ten published runs were that close to"
    " their estimate."
)
_SERVING_RANGE = " Serving is likely to cost {} to {}."
_REQUESTS = " A question is taken to be {} tokens, and its answer {}."
_NEXT = "For dates, staff costs, contracts and a monthly budget, use the plan workbook."
Results = Mapping[str, Formula]


def new_sheet(book: Book) -> Sheet:
    purpose = "Change the blue cells, and the whole page follows. M is million, B is billion and T is trillion."
    sheet = book.sheet("Split", TITLE, purpose, [18, 17, 17, 18, 18, 17])
    sheet.one_page = True
    return sheet


def answer(sheet: Sheet, made: Split, found: Results) -> None:
    a, d, sign = made.project.basis.a, made.project.drivers, sheet.book.sign
    size, tokens = (step(name, short(found[key])) for name, key in (("Size", "params"), ("Tokens", "tokens")))
    training = step("All the training", found["train_cost"] + found["experiments_cost"], Unit.MONEY)
    advice = join(
        fill("Spend {} to train a model of {} parameters on {} tokens", money(training, sign), size, tokens),
        where(a.served_tokens > 0, fill(", and {} to run it for your users.", money(found["serve_cost"], sign)), "."),
        where(made.held_back >= 1, fill(" Hold back {}.", money(made.held_back, sign)), ""),
    )
    sheet.paragraph(advice, "lead", lines=2, name="advice")
    in_all = where(
        a.sparsity > 1,
        fill(" These are the active ones, of {}.", short(found["total_params"])),
        "",
    )
    days = step("Days of training", np.ceil(d.training_end), Unit.WHOLE_DAYS)
    tiles(
        sheet,
        Tile("Model size", size, join("Parameters: the numbers that it learns.", in_all)),
        Tile("Text to train on", tokens, "Tokens: each is about three quarters of a word."),
        Tile(
            "GPUs to rent for training",
            fixed(a.gpus),
            fill("For {} day{}, at {} an hour each.", fixed(days), where(days == 1, "", "s"), hourly(a.price, sign)),
        ),
    )


def money_table(sheet: Sheet, made: Split, found: Results) -> Formula:
    """Returns its total."""
    a, hours = made.project.basis.a, found["gpu_hours"]
    uses = {
        "Final training run": (found["train_cost"], hours, "Trains the model that you keep."),
        "Experiments": (found["experiments_cost"], hours * a.experiments, "Trials, and runs that fail."),
        "Serving": (found["serve_cost"], made.serve_hours, "Runs the model for your users."),
        "Contingency": (made.held_back, 0.0, "Held back."),
    }
    amounts, gpu_hours, meanings = zip(*uses.values(), strict=True)
    sheet.heading("Where the money goes")
    table, currency = sheet.table(len(uses), units=False), fill("Amount, {}", sheet.book.currency)
    labels = table.column("Use", list(uses), Unit.TEXT)
    spent = table.column(currency, stack(*amounts), Unit.MONEY)
    shares = table.column("Share", spent / a.budget, Unit.WHOLE_SHARE)
    used = table.column("GPU-hours", stack(*gpu_hours), Unit.HOURS)
    table.column("What it does", list(meanings), Unit.TEXT, "note", width=2)
    sheet.put(sheet.row, 1, "Total", "total label")
    columns = enumerate(((spent, Unit.MONEY), (shares, Unit.WHOLE_SHARE), (used, Unit.HOURS)), 2)
    sums = [sheet.put(sheet.row, at, sheet.gated(total(span(cells))), "total", unit) for at, (cells, unit) in columns]
    sheet.put(sheet.row, len(sums) + 2, None, "total", width=2)
    sheet.row += 1
    chart = bars("Share of the budget", labels, {"Share": shares}, Axis(number_format="0%"), sideways=True)
    chart.y_axis.scaling.min, chart.y_axis.scaling.max = 0, 1
    sheet.chart(chart, _CHART_ROWS)
    return Formula(sums[:1])


def reasons(sheet: Sheet, made: Split, found: Results) -> None:
    a, sign, others = made.project.basis.a, sheet.book.sign, []
    for multiple, name in ((0.5, "half"), (2.0, "twice")):
        with section(f"A model of {name} the size"):
            extra = made.extra_cost(multiple)
        words = fill("would cost {} {}", percent(np.abs(extra)), where(extra < 0, "less", "more"))
        others.append(where(np.isfinite(extra), words, "is out of reach"))
    sheet.heading("Why this size")
    sheet.paragraph(
        join(_LAW, fill(" The same quality at half the size {}, and at twice the size {}.", *others)), lines=3
    )

    low, high = found["gpu_hours_low"], found["gpu_hours_high"]
    with section("The likely range"):
        costs = [money(step("Cost of the run", hours * a.price, Unit.MONEY), sign) for hours in (low, high)]
    run = fill(_RUN_RANGE, short(low), short(high), *costs)
    ends = found["serve_cost_low"], found["serve_cost_high"]
    serving = where(ends[1] > ends[0], fill(_SERVING_RANGE, *(money(end, sign) for end in ends)), "")
    requests = where(a.served_tokens > 0, fill(_REQUESTS, fixed(a.input_length), fixed(a.output_length)), "")
    sheet.heading("How sure this is")
    sheet.paragraph(join(run, serving, requests), lines=3)


def caveats(sheet: Sheet, alerts: Sequence[Formula]) -> None:
    """Each of `alerts` is its sentence, or empty."""
    lines = (where(text == "", "", join("• ", text, LINE_BREAK)) for text in alerts)
    sheet.heading("Before you rely on it")
    sheet.paragraph(join(*lines, "• ", _NEXT), lines=7, name="alerts")
