"""One palette, a few roles for cells, and a number format for each unit."""

from __future__ import annotations

from typing import Any

from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat

from chinchilla_xl.core.tracing.units import Unit

NAVY, TEAL, AMBER, GREY, SKY, RED = "1F3557", "2A8C8C", "D9962B", "8A94A3", "7FA8D1", "B3261E"
SERIES_COLOURS = (NAVY, TEAL, AMBER, SKY, GREY, RED, "6B4C9A", "7A9A3A")
MUTED, PALE, RULE = "5B6573", "EEF2F7", "D5DBE3"


def _font(colour: str = "1A1A1A", size: int = 10, bold: bool = False) -> Font:
    return Font(name="Calibri", size=size, bold=bold, color=f"FF{colour}")


def shade(colour: str) -> PatternFill:
    return PatternFill("solid", fgColor=f"FF{colour}", bgColor=f"FF{colour}")


def _placed(horizontal: str, wrap: bool = False, vertical: str = "center", indent: int = 0) -> Alignment:
    return Alignment(horizontal=horizontal, vertical=vertical, wrap_text=wrap, indent=indent)


_LINE = Side("thin", color=f"FF{RULE}")
_GAP = Side("thick", color="FFFFFFFF")
_CLEAR = Side("thin", color="FFFFFFFF")
_UNDERLINED = Border(bottom=_LINE)
_TOTAL = {"font": _font(bold=True), "border": Border(top=Side("thin", color=f"FF{NAVY}")), "fill": shade(PALE)}
_HEADER = {"font": _font("FFFFFF", bold=True), "fill": shade(NAVY)}
_INPUT = {"font": _font("0000FF"), "fill": shade("FFF9E5"), "border": Border(_LINE, _LINE, _LINE, _LINE)}
_TILE = {"fill": shade(PALE), "border": Border(left=_GAP, right=_GAP)}

ROLES: dict[str, dict[str, Any]] = {
    "title": {"font": _font(NAVY, 16, True), "alignment": _placed("left")},
    "status": {"font": _font(MUTED), "alignment": _placed("left", True)},
    "heading": {"font": _font(NAVY, 12, True), "alignment": _placed("left", vertical="bottom")},
    "lead": {"font": _font(NAVY, 12), "alignment": _placed("left", True)},
    "prose": {"font": _font(), "alignment": _placed("left", True, "top")},
    "aside": {"font": _font(MUTED, 9), "alignment": _placed("left", True, "top")},
    "label": {"font": _font(), "alignment": _placed("left"), "border": _UNDERLINED},
    "sentence": {"font": _font(), "alignment": _placed("left", True, indent=1), "border": _UNDERLINED},
    "unit": {"font": _font(MUTED, 9), "alignment": _placed("left"), "border": _UNDERLINED},
    "note": {"font": _font(MUTED, 9), "alignment": _placed("left", True, indent=1), "border": _UNDERLINED},
    "value": {"font": _font(), "alignment": _placed("right"), "border": _UNDERLINED},
    "wrapped": {"font": _font(size=9), "alignment": _placed("right", True), "border": _UNDERLINED},
    "plain value": {"font": _font(), "alignment": _placed("right")},
    "plain label": {"font": _font(), "alignment": _placed("left")},
    "plain note": {"font": _font(MUTED, 9), "alignment": _placed("left", True, indent=1)},
    "shaded": {"font": _font(), "alignment": _placed("right"), "border": _UNDERLINED, "fill": shade(PALE)},
    "quiet": {"font": _font(MUTED), "alignment": _placed("right"), "border": _UNDERLINED},
    "total": {**_TOTAL, "alignment": _placed("right")},
    "total label": {**_TOTAL, "alignment": _placed("left")},
    "header": {**_HEADER, "alignment": _placed("right", True)},
    "header label": {**_HEADER, "alignment": _placed("left", True)},
    "header note": {**_HEADER, "alignment": _placed("left", True, indent=1)},
    "header unit": {"font": _font(MUTED, 9), "fill": shade(PALE), "alignment": _placed("right")},
    "input": {**_INPUT, "alignment": _placed("right")},
    "input apart": {**_INPUT, "border": Border(Side("thick", color=f"FF{NAVY}"), _LINE, _LINE, _LINE)},
    "input prose": {**_INPUT, "alignment": _placed("left", True, "top")},
    "input label": {**_INPUT, "alignment": _placed("left")},
    "topic": {"font": _font(NAVY, 9, True), "alignment": _placed("left", True)},
    "remark": {"font": _font(size=9), "alignment": _placed("left", True)},
    "small": {"font": _font(size=9), "alignment": _placed("right")},
    "row total": {"font": _font(size=9, bold=True), "alignment": _placed("right")},
    "small label": {"font": _font(size=9), "alignment": _placed("left")},
    "small header": {**_HEADER, "font": _font("FFFFFF", 9, True), "alignment": _placed("right", True)},
    "tile label": {**_TILE, "font": _font(MUTED), "alignment": _placed("center", vertical="bottom")},
    "tile value": {**_TILE, "font": _font(NAVY, 20, True), "alignment": _placed("center")},
    "tile note": {**_TILE, "font": _font(MUTED, 9), "alignment": _placed("center", True, "top")},
}

# For conditional formats.
WARNING = DifferentialStyle(Font(color=f"FF{RED}", bold=True), fill=shade("FDECEA"))
FADED = DifferentialStyle(fill=shade("FFFFFF"), border=Border(top=_CLEAR, bottom=_CLEAR))
SUBTOTAL = DifferentialStyle(Font(bold=True), fill=shade(PALE), border=Border(top=Side("thin", color=f"FF{NAVY}")))
UNSEEN = DifferentialStyle(Font(color="FFFFFFFF"), fill=shade("FFFFFF"), border=Border(top=_CLEAR, bottom=_CLEAR))
QUIET = DifferentialStyle(Font(color=f"FF{GREY}"))
IN_MILLIONS = DifferentialStyle(numFmt=NumberFormat(999, '#,##0.0,,"M";(#,##0.0,,"M");"–"'))
AS_MILLIONS = DifferentialStyle(numFmt=NumberFormat(997, '#,##0.0,,;(#,##0.0,,);"–"'))
AS_UNITS = DifferentialStyle(numFmt=NumberFormat(996, Unit.MONEY.number_format))
AS_NOTHING = DifferentialStyle(numFmt=NumberFormat(998, '"–";"–"'))
