"""The migration from format 2."""

from __future__ import annotations

from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.core.inputs.assumptions import RISK, grouped
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.format_2 import figures
from chinchilla_xl.workbooks.saved.format_2.plan import read_plan, why_it_moved
from chinchilla_xl.workbooks.saved.mark import RECORDED
from chinchilla_xl.workbooks.saved.migration import Format, shipped
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.inputs import IN_USE
from chinchilla_xl.workbooks.templates.common.reference import Catalogue

# Release 0.2.0 gave this chip the serving time that an older one measured.
_CHIP, _FIRST_FACTOR = "MI355X", 2.3


def _corrected_catalogue(values: Values) -> Catalogue:
    catalogue = read_catalogue(values)
    chip = catalogue.chips[_CHIP]
    if RECORDED in values.saved.names or chip.serve_factor != _FIRST_FACTOR:
        return catalogue
    return catalogue._replace(chips={**catalogue.chips, _CHIP: chip._replace(serve_factor=CHIPS[_CHIP].serve_factor)})


PORTFOLIO = Format(shipped("portfolio-2"), varying=("Workings", "Checks"), catalogue=_corrected_catalogue)
PLAN = Format(
    shipped("plan-2"),
    varying=("Workings", "Checks"),
    renamed={name + IN_USE: name for name in grouped(RISK)},
    moved=figures.ACTUALS.whole_column,
    restated={
        "Financials": figures.on_financials,
        "Timeline": figures.on_timeline,
        "Actuals": figures.ACTUALS.later_month,
        "Approval": figures.on_approval,
        "Options": figures.on_options,
    },
    catalogue=_corrected_catalogue,
    read=read_plan,
    causes=dict.fromkeys(("present_value", "npv"), "discounting from the middle of each month"),
    why=why_it_moved,
)
