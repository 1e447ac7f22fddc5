"""The one-page Summary."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchilla_xl.core.alerts import epochs
from chinchilla_xl.core.display import Text, fill, fixed, join, percent, short
from chinchilla_xl.core.formula import Formula, where
from chinchilla_xl.core.inputs import CONFIDENCE
from chinchilla_xl.core.options import BAND
from chinchilla_xl.workbooks.common.checks import Alerts
from chinchilla_xl.workbooks.common.summary import Tile, alert_lines, tiles
from chinchilla_xl.workbooks.layout.charts import Axis, bars
from chinchilla_xl.workbooks.layout.excel import date_text, stack
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.plan.design import Chosen
from chinchilla_xl.workbooks.plan.model import Model
from chinchilla_xl.workbooks.plan.risk import Tornado

_TOP_RISKS = 3


def write(
    model: Model,
    title: str,
    chosen: Chosen,
    band: tuple[Formula, Formula],
    risks: Tornado,
    answers: Mapping[str, Text],
    alerts: Alerts,
) -> None:
    a, result = model.a, chosen.result
    sheet = model.sheet(
        "Summary", title, "Every figure is live: change the blue cells on the Inputs sheet.", [18.5] * 6
    )
    sheet.one_page = True
    served = where(
        a.served_tokens > 0,
        fill(", then serves {} tokens over {} months", short(a.served_tokens), fixed(model.timing.service_months)),
        "",
    )
    ask = (
        "A budget of {} trains a model of {} parameters on {} tokens{}. No other size gets a lower loss for this money."
    )
    sheet.paragraph(
        fill(ask, model.money(a.budget), short(result.params), short(result.tokens), served), "lead", lines=2
    )
    _headlines(model, sheet, chosen, band)

    names, amounts = chosen.uses
    sheet.heading("Where the money goes")
    table = sheet.table(2, units=False)
    table.column("", ["Amount", "Share of budget"], "text")
    shares = []
    for place, name in enumerate(names.terms):
        shares.append(
            table.column(name.value, stack(model.money(amounts[place]), amounts[place] / a.budget), "share")[1]
        )
    sheet.chart(
        bars("Split of the budget", names, {"Share": stack(*shares)}, Axis("Share of budget", "0%"), sideways=True),
        14,
        1,
        3,
        advance=False,
    )
    sheet.chart(chosen.curve.chart("Loss against size, for this budget"), 14, 4)

    sheet.heading("The three largest risks, with the design frozen")
    top = Tornado(*(cells[:_TOP_RISKS] for cells in risks))
    table = sheet.table(_TOP_RISKS, units=False)
    table.column("Risk", top.names, "text", width=2)
    table.column("If it turns out at", fill("{} of plan", percent(top.factors)))
    table.column("The total is", model.money(top.totals))
    table.column("Extra spend", model.money(top.extras))
    table.column("Within contingency", where(top.extras <= a.reserve, "Yes", "No"))

    sheet.heading("Cash, sourcing and progress")
    for topic, sentence in answers.items():
        sheet.put(sheet.row, 1, topic, "label")
        sheet.put(sheet.row, 2, sheet.gated(sentence), "sentence", width=5)
        sheet.make_room(sheet.row, sentence, 2, 5, "sentence", lines=2 if topic == "Sourcing" else 1)
        sheet.row += 1
    alert_lines(sheet, alerts, 7)


def _headlines(model: Model, sheet: Sheet, chosen: Chosen, band: tuple[Formula, Formula]) -> None:
    a, result = model.a, chosen.result
    flat = where(
        np.isfinite(band[0]), fill("{} to {} costs within {} of it.", *map(short, band), percent(stack(BAND))), ""
    )
    low, high = chosen.interval
    sure = where(
        np.isfinite(low),
        fill(" The law's {} interval is {} to {}.", percent(stack(CONFIDENCE)), short(low), short(high)),
        "",
    )
    passes: Any = epochs(result.tokens, chosen.data)
    repeats = where(passes > 1, fill(", in {} passes over the data", fixed(passes, 1)), "")
    chip = where(np.isfinite(a.gpu.name), "GPUs", a.gpu.name)
    after = where(a.experiments > 0, fill(", after {} days of experiments", fixed(chosen.ends.experiments)), "")
    tiles(
        sheet,
        Tile("Recommended size", short(result.params), join(flat, sure)),
        Tile("Training tokens", short(result.tokens), fill("{} tokens a parameter{}.", fixed(result.ratio), repeats)),
        Tile(
            "Training finishes",
            where(np.isfinite(chosen.finish), date_text(chosen.finish), chosen.finish),
            fill("A run of {} days on {} {}{}.", short(result.days), fixed(a.gpus), chip, after),
        ),
    )
    cost = where(
        a.served_tokens > 0, join(model.sign, fixed(chosen.token_cost, where(chosen.token_cost < 0.1, 4, 2))), "–"
    )
    full = fill(
        "{} with training and fixed costs.", join(model.sign, fixed(result.total_cost / a.served_tokens * 1e6, 2))
    )
    saves = np.isfinite(chosen.saving) & (chosen.saving > 0)
    repaid = where(np.isfinite(chosen.payback), fill(" Paid back after {} served tokens.", short(chosen.payback)), "")
    rival = fill("Against {} parameters, at equal loss.{}", short(chosen.rival_params), repaid)
    same = where(
        np.isfinite(chosen.saving),
        "This is the training-only optimum.",
        "That size cannot reach this loss on this data.",
    )
    tiles(
        sheet,
        Tile(
            "The ask",
            model.money(a.budget),
            fill("At {}{} a GPU-hour and {} training efficiency.", model.sign, fixed(a.price, 2), percent(a.mfu)),
        ),
        Tile("Serving a million tokens", cost, where(a.served_tokens > 0, full, "No serving is budgeted.")),
        Tile(
            "Saving on the training-only size", where(saves, model.money(chosen.saving), "–"), where(saves, rival, same)
        ),
    )
