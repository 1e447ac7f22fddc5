"""The settings of a user's workbook that must change for our sheets to be right in it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from chinchilla_xl.workbooks.parts import MAIN, TRUE, TYPES, WORKBOOK, WORKBOOK_ORDER, Package, child
from chinchilla_xl.workbooks.saved.cells import VALUE
from chinchilla_xl.workbooks.saved.opened import Saved
from chinchilla_xl.workbooks.saved.styles import date_styles
from chinchilla_xl.workbooks.saved.typed import counts_from_1904

_WORKBOOK_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_DAYS_FROM_1900_TO_1904 = 1462


def use_dates_from_1900(saved: Saved) -> None:
    """Our formulas count days from 1900, so the user's dates are renumbered to show the same days."""
    if not counts_from_1904(saved.package):
        return
    del saved.package.xml(WORKBOOK).find(f"{MAIN}workbookPr").attrib["date1904"]
    saved.remarks.append("It used the 1904 date system, and now uses the usual one. Its dates are the same days.")
    styles = date_styles(saved.package)
    for cell in (cell for title in saved.parts for cell in saved.survey.cells_of(title).values()):
        if cell.style in styles and isinstance(cell.value, float):
            cell.element.find(VALUE).text = repr(cell.value + _DAYS_FROM_1900_TO_1904)


def ready_for_calculation(saved: Saved) -> None:
    """It calculates in full as it opens, and is a plain .xlsx file."""
    package = saved.package
    calculation = child(package.xml(WORKBOOK), "calcPr", WORKBOOK_ORDER)
    calculation.set("fullCalcOnLoad", "1")
    if calculation.get("calcMode") == "manual":
        del calculation.attrib["calcMode"]
        saved.remarks.append("Calculation was manual, and is now automatic.")
    if calculation.attrib.pop("fullPrecision", "1") not in TRUE:
        saved.remarks.append("Precision was as displayed, and is now full.")
    # Excel makes the chain of calculation again.
    for source, kind, loss in (
        (WORKBOOK, "calcChain", ""),
        (WORKBOOK, "vbaProject", "The workbook's macros."),
        ("", "origin", "The workbook's digital signature."),
    ):
        for relation in package.relations(source, kind):
            package.drop(source, relation.id)
            saved.losses += [loss] if loss else []
    for listed in package.xml(TYPES).iterfind(f"*[@PartName='/{WORKBOOK}']"):
        listed.set("ContentType", _WORKBOOK_TYPE)


def keep_active_sheet(package: Package, theirs: Mapping[str, str], our_parts: Collection[str]) -> None:
    """It opens on the sheet of theirs that was selected, or else on our first. Excel types into all that are."""
    selected = [
        part
        for part in theirs.values()
        if any(view.get("tabSelected") in TRUE for view in package.xml(part).iterfind("{*}sheetViews/*"))
    ]
    tabs, parts = package.xml(WORKBOOK).find(f"{MAIN}sheets"), list(package.sheets().values())
    shown = [part for part, tab in zip(parts, tabs, strict=True) if tab.get("state", "visible") == "visible"]
    active = next(part for part in (*selected, *our_parts, *shown) if part in shown)
    for part in our_parts:
        for view in package.xml(part).iterfind("{*}sheetViews/*"):
            view.set("tabSelected", str(int(part == active)))
    for view in package.xml(WORKBOOK).iter(f"{MAIN}workbookView"):
        view.set("activeTab", str(parts.index(active)))
        view.attrib.pop("firstSheet", None)
