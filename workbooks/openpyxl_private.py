"""Every use of openpyxl's private attributes. Check these before allowing a newer openpyxl."""

from __future__ import annotations

from copy import copy
from typing import Any

from openpyxl.cell import Cell


def part_of(sheet: Any) -> str:
    """The name in the package of a sheet that was loaded read-only."""
    return str(sheet._worksheet_path)


def fonts_of(workbook: Any) -> list[Any]:
    """Every font that its cells use, without reading them."""
    return list(workbook._fonts)


def styled_like(cell: Any) -> Cell:
    """A new cell, made without the slow look-up of each part of its style."""
    return Cell(cell.parent, cell.row, cell.column, style_array=copy(cell._style))
