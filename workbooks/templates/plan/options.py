"""The lower part of the Plan sheet: other laws, other sizes of equal loss, other budgets, and sizes for some demand."""

from __future__ import annotations

from typing import Any, NamedTuple

from chinchilla_xl.core.decision.comparison import Costing
from chinchilla_xl.core.decision.options import BAND, BUDGET_CHANGE, MULTIPLES, Budgets, Sizes
from chinchilla_xl.core.decision.other_laws import OtherLaws, other_laws
from chinchilla_xl.core.finance.totals import TOTALS
from chinchilla_xl.core.model.laws import COEFFICIENTS, LAWS
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.plans.sizing import APPROVAL
from chinchilla_xl.core.tracing.cases import stack
from chinchilla_xl.core.tracing.display import Text, fill, join, percent, short
from chinchilla_xl.core.tracing.formula import Formula, otherwise, where
from chinchilla_xl.core.tracing.steps import Place, kept
from chinchilla_xl.core.tracing.units import Unit
from chinchilla_xl.core.tracing.worksheet import least, live, span
from chinchilla_xl.workbooks.layout.charts import Axis, bars
from chinchilla_xl.workbooks.layout.sheet import Sheet, Table
from chinchilla_xl.workbooks.layout.styles import SUBTOTAL
from chinchilla_xl.workbooks.templates.common.checks import Balance
from chinchilla_xl.workbooks.templates.plan.model import NOT_APPLICABLE, Model, limits_in_words

_TOTALS = ("build_cost", "serve_cost", "total_cost")
_CHOSEN = MULTIPLES.index(1)


class Others(NamedTuple):
    laws: OtherLaws
    sizes: Sizes
    # The smallest and the largest size in the band.
    edges: Any
    budgets: Budgets
    # A modest and a large demand, and the design for each.
    served: Any
    for_demand: Design


def worked_out(model: Model, is_trained: Formula) -> Others:
    workings, solution = model.workings, model.solution
    frontier = solution.frontier._replace(names=_TOTALS)
    with workings.section("Under each published law", is_trained, Place.SOLVER):
        laws = model.reference.published_laws()
        cells: dict[str, Any] = {name: model.cell(name, getattr(laws, name), Unit.COEFFICIENT) for name in COEFFICIENTS}
        under_each = other_laws(solution.sizing.design, solution.bill, model.a, laws._replace(**cells))
    with workings.section("Sizes of equal loss", is_trained, Place.SOLVER):
        sizes, edges = frontier.sizes(), frontier.band_edges()
        for place, side in enumerate(("low", "high")):
            workings.line(f"The band's {side} end", edges[place], Unit.PARAMS, f"band_{side}")
    with workings.section("Less and more compute", is_trained, Place.SOLVER):
        budgets = frontier.other_budgets()
    with workings.section("With a modest and a large demand", is_trained & (model.a.served_tokens == 0), Place.SOLVER):
        served, design = frontier.for_demand()
        return Others(under_each, sizes, edges, budgets, served, kept("For that demand", design))


def write(model: Model, sheet: Sheet, others: Others) -> Text:
    """Returns the sentence on sizes for some demand."""
    served, sizes = others.served, others.for_demand.params
    demands = fill(
        "To serve a modest {} tokens, the same money would train {} parameters."
        " To serve a large {}, it would train {}.",
        *(short(figure[place]) for place in range(2) for figure in (served, sizes)),  # type: ignore[index]
    )
    demands = sheet.paragraph(where(model.a.served_tokens == 0, demands, ""))
    _laws(sheet, others.laws)
    _other_budgets(model, sheet, others.budgets)
    _sizes(model, sheet, others)
    return demands


def _laws(sheet: Sheet, found: OtherLaws) -> None:
    note = (
        "Each law's best design for the same money, and the cost of training our size for longer until it is as good."
    )
    sheet.heading("If another published law is the true one", note)
    table = sheet.table(len(LAWS))
    sources = [
        law.source.partition(", arXiv")[0] + ", as printed" * law.source.endswith("printed") for law in LAWS.values()
    ]
    table.column("Law", stack(*(where(sheet.gate, source, "") for source in sources)), Unit.TEXT)
    table.column("Its best size", found.params, Unit.PARAMS)
    table.column("Its tokens", found.tokens, Unit.TOKENS)
    table.column("Cost of matching it", otherwise(found.extra_cost, "Out of reach"), Unit.MONEY)


def _costs(table: Table, costs: Costing) -> dict[str, Formula]:
    amounts = {name: table.column(TOTALS[name], costs[name], Unit.MONEY) for name in _TOTALS}
    table.column("Launch", costs["launch_date"], Unit.DATE)
    return amounts


def _other_budgets(model: Model, sheet: Sheet, others: Budgets) -> None:
    note = (
        "Each gets its own best design, on the same cluster. What a change in loss is worth is for the ML team to say."
    )
    sheet.heading("What less or more compute buys", note)
    table, change = sheet.table(2), percent(live(BUDGET_CHANGE))
    table.column("Case", join(change, stack(" of the budget less", " of the budget more")), Unit.TEXT)
    table.gate = others.params > 0
    table.column("Size", others.params, Unit.PARAMS)
    table.column("Training tokens", others.tokens, Unit.TOKENS)
    _costs(table, others.costs)
    table.column("Change in loss", others.loss_change, Unit.FINE_SHARE)
    table.column("Budget and deadline", limits_in_words(others.costs))


def _sizes(model: Model, sheet: Sheet, others: Others) -> None:
    sizes, edges = others.sizes, others.edges
    band = fill(
        "Every size here predicts equally well. Bought on demand, any from {} to {} costs at most {} more than"
        " the plan's. Past the break-even demand, the smaller of an option and the plan wins.",
        short(edges[0]),
        short(edges[1]),
        percent(live(BAND)),
    )
    note = where(edges[1] > edges[0], band, "The data is exhausted, so sizes of equal loss cannot be compared.")
    sheet.heading("Why this size", note, new_page=True)
    table, reached = sheet.table(len(MULTIPLES)), sizes.tokens > 0
    words = [
        "The plan" if each == 1 else "Smaller, trained longer" if each < 1 else "Larger, trained less"
        for each in MULTIPLES
    ]
    table.column("Option", where(reached, stack(*words), "Cannot reach this loss"), Unit.TEXT)
    table.column("Size", sizes.params, Unit.PARAMS)
    table.gate = reached
    table.column("Training tokens", sizes.tokens, Unit.TOKENS)
    amounts = _costs(table, sizes.costs)
    table.column("Break-even demand", otherwise(sizes.break_even_tokens, NOT_APPLICABLE), Unit.TOKENS)
    table.column("Budget and deadline", limits_in_words(sizes.costs))
    sheet.restyle(f"A{table.first_row + _CHOSEN}:I{table.first_row + _CHOSEN}", '{}<>""', SUBTOTAL)
    labels = model.cell("Size, in words", where(sheet.gate, short(sizes.params), ""), Unit.NONE)
    series = {TOTALS[name]: amounts[name] for name in ("build_cost", "serve_cost")}
    sheet.chart(bars("Compute cost of equal loss", labels, series, model.cost_axis, Axis("Model size, parameters")), 14)


def balance(model: Model, others: Others, is_trained: Formula) -> Balance:
    sizes, edges = others.sizes, others.edges
    costs = model.cell(
        "Cost on demand, if it gets there", where(is_trained, where(sizes.tokens > 0, sizes.on_demand, ""), "")
    )
    is_sized = where(is_trained, (edges[1] > edges[0]) & (model.results["limited_by"] != APPROVAL), False)
    cheapest, ours = (where(is_sized, figure, 0) for figure in (least(span(costs)), sizes.on_demand[_CHOSEN]))
    return Balance("On demand, no other size is cheaper than the plan's", cheapest, ours)
