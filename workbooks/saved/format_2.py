"""What is particular to format 2."""

from __future__ import annotations

from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.workbooks.saved.catalogue import read_catalogue
from chinchilla_xl.workbooks.saved.mark import RECORDED
from chinchilla_xl.workbooks.saved.migration import Format, shipped
from chinchilla_xl.workbooks.saved.values import Values
from chinchilla_xl.workbooks.templates.common.reference import Catalogue

# Release 0.2.0 gave this chip the serving time that an older one measured.
_CHIP, _FIRST_FACTOR = "MI355X", 2.3


def _corrected_catalogue(values: Values) -> Catalogue:
    catalogue = read_catalogue(values)
    chip = catalogue.chips[_CHIP]
    if RECORDED in values.saved.names or chip.serve_factor != _FIRST_FACTOR:
        return catalogue
    return catalogue._replace(chips={**catalogue.chips, _CHIP: chip._replace(serve_factor=CHIPS[_CHIP].serve_factor)})


PLAN = Format(shipped("plan-2"), varying=("Workings", "Checks"), catalogue=_corrected_catalogue)
PORTFOLIO = PLAN._replace(specimen=shipped("portfolio-2"))
