"""The Options sheet: other sizes of equal loss, and other budgets."""

from __future__ import annotations

from chinchilla_xl.core.finance.costing import Costing
from chinchilla_xl.core.finance.frontier import BAND, BUDGET_CHANGE, MULTIPLES
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.tracing.cases import stack, to_cents
from chinchilla_xl.core.tracing.display import fill, join, percent, short
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import least, live, span
from chinchilla_xl.workbooks.layout.charts import Axis, bars
from chinchilla_xl.workbooks.layout.sheet import Sheet, Table
from chinchilla_xl.workbooks.layout.styles import SUBTOTAL
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import Findings, Model

_PURPOSE = (
    "Every size here reaches the same loss (prediction error), so they are equally good and differ in money and time."
)


def write(model: Model) -> Findings:
    workings, frontier, chosen = model.workings, model.solution.frontier, MULTIPLES.index(1)
    with workings.section("Sizes of equal loss"):
        sizes = frontier.sizes()
    with workings.section("The ends of the band"):
        edges = frontier.band_edges()
    sheet = model.sheet("Options", "Why this size", _PURPOSE, [23, 11, 11, *[14] * 4, 13, 19, 13, 12], landscape=True)
    comparable = model.cell("The data leaves room to compare", edges[1] > edges[0], Unit.NONE)
    band = fill(
        "Bought on demand, any size from {} to {} costs at most {} more than the plan's.",
        short(edges[0]),
        short(edges[1]),
        percent(live(BAND)),
    )
    sheet.paragraph(
        where(comparable, band, "The data is exhausted, so sizes of equal loss cannot be compared."), "lead"
    )
    for place, name in enumerate(("band_low", "band_high")):
        workings.line(name.replace("_", " ").capitalize(), edges[place], Unit.PARAMS, name)

    note = (
        "A smaller model costs more to train and less to serve. Past the break-even demand,"
        " the smaller of an option and the plan wins."
    )
    sheet.heading("Sizes of equal loss", note)
    table, reached = sheet.table(len(MULTIPLES)), sizes.tokens > 0
    words = [
        "The plan" if each == 1 else "Smaller, trained longer" if each < 1 else "Larger, trained less"
        for each in MULTIPLES
    ]
    table.column("Option", where(reached, stack(*words), "Cannot reach this loss"), Unit.TEXT)
    table.column("Size", sizes.params, Unit.PARAMS)
    table.gate = reached
    table.column("Training tokens", sizes.tokens, Unit.TOKENS)
    build, serve = _costs(model, table, sizes.costs)
    table.column("Break-even demand", otherwise(sizes.break_even_tokens, "–"), Unit.TOKENS)
    table.column("Reached after", otherwise(sizes.break_even_months, "–"), Unit.MONTHS)
    sheet.restyle(f"A{table.first_row + chosen}:K{table.first_row + chosen}", '{}<>""', SUBTOTAL)
    labels = model.cell("Size, in words", short(sizes.params), Unit.NONE)
    series = {"Final run and experiments": build, "Serving": serve}
    sheet.chart(bars("Compute cost of equal loss", labels, series, model.cost_axis, Axis("Model size, parameters")), 10)
    _other_budgets(model, sheet)

    cheapest = least(span(model.cell("Cost on demand, if it gets there", where(reached, sizes.on_demand, ""))))
    is_sized = comparable & (model.results["limited_by"] != APPROVAL)
    ours = sizes.on_demand[chosen]
    return Findings(
        balances=[Balance("On demand, no other size is cheaper than the plan's", where(is_sized, cheapest, ours), ours)]
    )


def _costs(model: Model, table: Table, costs: Costing) -> tuple[Formula, Formula]:
    build = table.column("Final run and experiments", costs.build_cost, Unit.MONEY)
    serve = table.column("Serving", costs.serve_cost, Unit.MONEY)
    totals = table.column("Total, with all other costs", costs.total_cost, Unit.MONEY)
    table.column("Over or (under) the plan", to_cents(totals - model.results["total_cost"]), Unit.MONEY)
    table.column("Ready on", costs.finish_date, Unit.DATE)
    table.column("Limits", where(costs.is_late, "Misses the deadline", where(costs.is_over_cap, "Over budget", "Kept")))
    return build, serve


def _other_budgets(model: Model, sheet: Sheet) -> None:
    with model.workings.section("Less and more compute"):
        others = model.solution.frontier.other_budgets()
    sheet.heading(
        "What less or more compute buys",
        "Each gets its own best design, on the same cluster. What a change in loss is worth is for the ML team to say.",
    )
    table, change = sheet.table(2), percent(live(BUDGET_CHANGE))
    table.column("Case", join(change, stack(" of the budget less", " of the budget more")), Unit.TEXT)
    table.gate = others.params > 0
    table.column("Size", others.params, Unit.PARAMS)
    table.column("Training tokens", others.tokens, Unit.TOKENS)
    _costs(model, table, others.costs)
    table.column("Loss", others.loss, Unit.LOSS)
    table.column("Change in loss", others.loss_change, Unit.FINE_SHARE)
