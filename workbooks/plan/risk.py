"""The Risk sheet: what the frozen design costs if an assumption, or the law, is wrong."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.formula import Formula, where
from chinchilla_xl.core.inputs import RISKS
from chinchilla_xl.core.laws import LAWS
from chinchilla_xl.core.money import Assumptions, available_data, best_design, costs
from chinchilla_xl.core.risk import EFFICIENCIES, stressed
from chinchilla_xl.core.scaling import Design, loss, tokens_for_loss
from chinchilla_xl.workbooks.common.checks import Balance
from chinchilla_xl.workbooks.layout.charts import SIGNED_MONEY, Axis, bars
from chinchilla_xl.workbooks.layout.excel import anchored, index, match, ranks, span, stack, to_cents, total
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import AMBER, TEAL
from chinchilla_xl.workbooks.plan.design import Chosen
from chinchilla_xl.workbooks.plan.model import Model

_CASES = ("Low case", "Base case", "High case")


class Tornado(NamedTuple):
    """Sorted, with the costliest risk first."""

    names: Formula
    factors: Formula
    totals: Formula
    extras: Formula


def write(model: Model, chosen: Chosen) -> Tornado:
    a, workings = model.a, model.workings
    purpose = "The design is frozen: optimising again would always spend the budget exactly, and hide the risk."
    sheet = model.sheet("Risk", "What could break it", purpose, [27, *[16] * 6])
    sheet.one_page = True

    ends = {
        name: [
            model.inputs[f"{name}_{side}_factor"]
            for side in (("high", "low") if name in EFFICIENCIES else ("low", "high"))
        ]
        for name in RISKS
    }
    alone = []
    for end, word in enumerate(("best", "worst")):
        factors = {name: stack(*(pair[end] if other == name else 1 for other in RISKS)) for name, pair in ends.items()}
        _, spent = _scenarios(
            model, chosen, f"Each risk at its {word}", [label for label, *_ in RISKS.values()], factors
        )
        alone.append(workings.line("With contingency", spent[-1] + a.reserve, "money"))
    tornado = _tornado(model, sheet, alone[0], alone[1], ends)
    reach = model.inputs["case_reach"]
    together = {name: stack(best**reach, 1, worst**reach) for name, (best, worst) in ends.items()}
    _cases(model, sheet, *_scenarios(model, chosen, "All risks together", list(_CASES), together))
    _laws(model, sheet, chosen)
    return tornado


def _scenarios(
    model: Model, chosen: Chosen, title: str, names: list[str], factors: dict[str, Formula]
) -> tuple[Assumptions, Any]:
    workings = model.workings
    workings.heading(title, "Multiples of the planned figures, then the figures, then the frozen design's cost.")
    workings.header(*names)
    with workings.working():
        varied = stressed(
            model.a, {name: workings.line(RISKS[name][0], cells, "times") for name, cells in factors.items()}
        )
        return varied, costs(chosen.result.design, varied)


def _tornado(model: Model, sheet: Sheet, lows: Formula, highs: Formula, ends: dict[str, list[Formula]]) -> Tornado:
    workings, budget, size = model.workings, model.a.budget, len(RISKS)
    workings.heading("The order of the tornado")
    order = workings.table(size)
    labels = order.column("Risk", [label for label, *_ in RISKS.values()], "text")
    best, worst = (
        order.column(title, stack(*(pair[end] for pair in ends.values())), "times")
        for end, title in enumerate(("At best", "At worst"))
    )
    rank = order.column("Rank", ranks(order.column("Extra cost", to_cents(highs - budget), "money")), "count")
    place = order.column(
        "Row of each rank", match(order.column("Place", list(range(1, size + 1)), "count"), span(rank)), "count"
    )

    sheet.heading(
        "One thing at a time",
        "Each moves to a multiple of plan, set on Inputs. Totals include the contingency, as the budget does.",
    )
    table = sheet.table(size)
    names = table.column("Risk", index(span(labels), place), "text")
    table.column("At best", index(span(best), place), "times")
    factors = table.column("At worst", index(span(worst), place), "times")
    low = table.column("Total at best", index(span(lows), place), "money")
    high = table.column("Total at worst", index(span(highs), place), "money")
    saving = table.column("Against budget, at best", to_cents(low - budget), "money")
    extras = table.column("Against budget, at worst", to_cents(high - budget), "money")
    series = {"At best": saving, "At worst": extras}
    sheet.chart(
        bars(
            "Spend against the budget",
            names,
            series,
            Axis("Over or (under)", SIGNED_MONEY),
            sideways=True,
            colours=(TEAL, AMBER),
        ),
        15,
    )
    return Tornado(names, factors, high, extras)


def _cases(model: Model, sheet: Sheet, varied: Assumptions, spent: list[Formula]) -> None:
    *_, days, train, experiments, serve, _ = spent
    sheet.heading(
        "Everything at once", "Every risk moves part of the way to its best or worst end: see the reach on Inputs."
    )
    sheet.header(*_CASES)
    sheet.line("Price", varied.price, "price")
    sheet.line("Training efficiency", varied.mfu, "share")
    sheet.line("Demand", varied.served_tokens, "tokens")
    sheet.line("Final run takes", days, "days")
    uses = {"Final run": train, "Experiments": experiments, "Serving": serve, "Fixed costs": varied.fixed_costs}
    rows = [sheet.line(label, cells, "money") for label, cells in uses.items()]
    rows.append(sheet.line("Contingency", stack(*[model.a.reserve] * len(_CASES)), "money"))
    totals = sheet.line("Total", total(*rows), "money", role="total")
    sheet.line("Over or (under) budget", to_cents(totals - model.a.budget), "money")
    model.balances.append(Balance("The base case equals the budget", anchored(totals[1]), model.a.budget))


def _laws(model: Model, sheet: Sheet, chosen: Chosen) -> None:
    workings, result, laws = model.workings, chosen.result, model.reference.published_laws()
    a = model.a._replace(law=laws)
    workings.heading("Under each published law")
    workings.header(*LAWS)
    with workings.working():
        data = available_data(a)
        best = best_design(a.compute_budget, chosen.rates, laws, data)
        target = workings.line("Its best loss", loss(*best, laws, data), "loss")
        ours = workings.line("Our design's loss", loss(*result.design, laws, data), "loss")
        longer = Design(result.params, tokens_for_loss(result.params, target, laws, data))

    note = "The extra cost is that of training our size for longer, until it matches that law's best design."
    sheet.heading("If another law is the true one", note)
    table = sheet.table(len(LAWS))
    table.column("Law", laws.name, "text")
    table.column("Its best size", best.params, "parameters")
    table.column("Its tokens", best.tokens, "tokens")
    table.column("Its best loss", target, "loss")
    table.column("Our design's loss", ours, "loss")
    extra = np.maximum(to_cents(chosen.rates.build_cost(longer) - result.build_cost), 0)
    unmatched = where(ours - target < 1e-6, 0, "cannot match")
    table.column("Extra cost of our size", where(longer.tokens > 0, extra, unmatched), "money")
