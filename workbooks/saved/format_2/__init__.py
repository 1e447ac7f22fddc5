"""The migration from format 2."""

from __future__ import annotations

from functools import partial

from chinchilla_xl.core.inputs.assumptions import RISK, grouped
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.format_2 import figures
from chinchilla_xl.workbooks.saved.format_2.plan import read_plan, why_it_moved
from chinchilla_xl.workbooks.saved.migration import Format, NewBook, OldRange, shipped
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE

# Release 0.2.0 gave this chip the serving time that an older one measured.
_OUTDATED = "MI355X", "serve_factor", 2.3
_CATALOGUE = partial(read_catalogue, is_outdated=lambda *figure: figure == _OUTDATED)


def _above_the_quarters(old: OldRange, new: NewBook) -> str | None:
    """These lines of a portfolio's Timeline had no header, and now lie under that of the company's cost."""
    is_cell = old.sheet == "Timeline" and old.area.is_cell and not old.layout.header_of(old.area.top)
    if not is_cell or old.area.left != old.layout.our_columns[1]:
        return None
    figure = new.figure("Timeline", old.layout.labels(old.area.first)[0], "Budget period")
    return None if figure is None else figure.text


PORTFOLIO = Format(
    shipped("portfolio-2"),
    varying=("Workings", "Checks"),
    moved=_above_the_quarters,
    catalogue=_CATALOGUE,
    causes={"": "the options, or this release: a fixed design gets only its cost, and a fleet is at least one replica"},
)
PLAN = Format(
    shipped("plan-2"),
    varying=("Workings", "Checks"),
    renamed={name + IN_USE: name for name in grouped(RISK)},
    moved=figures.ACTUALS.whole_column,
    restated={
        "Financials": figures.on_financials,
        "Timeline": figures.on_timeline,
        "Actuals": figures.on_actuals,
        "Approval": figures.on_approval,
        "Options": figures.on_options,
    },
    catalogue=_CATALOGUE,
    read=read_plan,
    causes=dict.fromkeys(("present_value", "npv"), "discounting from the middle of each month"),
    why=why_it_moved,
)
