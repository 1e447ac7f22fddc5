"""What is particular to format 2."""

from __future__ import annotations

from chinchilla_xl.workbooks.saved.migration import Format, shipped

PLAN = Format(shipped("plan-2"), varying=("Workings", "Checks"))
PORTFOLIO = Format(shipped("portfolio-2"), varying=("Workings", "Checks"))
