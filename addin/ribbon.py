"""The ribbon's tab: its buttons, and their XML."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from chinchilla_xl.addin import buttons
from chinchilla_xl.addin.steps import Steps
from chinchilla_xl.core.functions.declaration import CATEGORY

PART = "customUI/customUI14.xml"
RELATIONSHIP = "http://schemas.microsoft.com/office/2007/relationships/ui/extensibility"
_NAMESPACE = "http://schemas.microsoft.com/office/2009/07/customui"


class Button(NamedTuple):
    label: str
    # One of Office's own pictures.
    picture: str
    tip: str
    # Its steps in Python, or the name of the macro that does it all in VBA.
    does: Callable[[buttons.Active], Steps[None]] | str

    @property
    def key(self) -> str:
        return "chinchilla" + "".join(filter(str.isalpha, self.label.title()))


def _new(template: str, tip: str) -> Button:
    return Button(template.capitalize(), "FileNew", tip, partial(buttons.new, template))


NEW = (
    _new("split", "How to split one budget, on one page."),
    _new("plan", "A monthly budget, with its board pack and its close."),
    _new("portfolio", "One cap, split across many requests."),
    _new("explorer", "The scaling law in tables and charts."),
    _new("functions", "Every function, in a workbook that needs no add-in. For Excel 365 or 2024."),
)
_GROUPS = {
    "Budget": (
        Button("Approve", "AcceptInvitation", "Freeze this plan or portfolio. It asks first.", "ChinchillaApprove"),
        Button("Import bills", "ImportTextFile", "Put bills in a copy of this workbook.", buttons.import_bills),
        Button(
            "Close month", "DateAndTimeInsert", "Add the forecast to the history. It asks first.", "ChinchillaClose"
        ),
    ),
    "This sheet's table": (
        Button("Batch report", "CreateReport", "Plan each row, and open the report.", buttons.batch_report),
        Button("Fit a law", "ChartTrendline", "Fit a scaling law to these training runs.", buttons.fit_a_law),
    ),
    "This workbook": (
        Button(
            "Upgrade", "UpgradeWorkbook", "Copy it to this release's format. A split becomes a plan.", buttons.upgrade
        ),
        Button("Make mailable", "FileSendAsAttachment", "Write a copy that needs no add-in.", buttons.make_mailable),
    ),
    "Functions": (
        Button("Why?", "ErrorChecking", "Show the cause of the selected cell's error.", "ChinchillaWhy"),
        Button("Check", "Refresh", "Test the add-in, and say how to mend what fails.", buttons.check),
        Button("Help", "Help", "List the functions and their arguments.", buttons.list_functions),
    ),
}
BUTTONS = {button.key: button for group in (NEW, *_GROUPS.values()) for button in group}


def _add(parent: Element, button: Button, **looks: str) -> None:
    macro = button.does if isinstance(button.does, str) else "ChinchillaPress"
    texts = {"label": button.label, "screentip": button.label, "supertip": button.tip}
    SubElement(parent, "button", texts | looks, id=button.key, imageMso=button.picture, onAction=macro)


def xml() -> bytes:
    root = Element("customUI", xmlns=_NAMESPACE)
    tab = SubElement(SubElement(SubElement(root, "ribbon"), "tabs"), "tab", id="chinchillaTab", label=CATEGORY)
    start = SubElement(tab, "group", id="chinchillaStart", label="Start")
    menu = SubElement(start, "menu", id="chinchillaNew", label="New", imageMso="FileNew", size="large")
    for button in NEW:
        _add(menu, button)
    for number, (label, members) in enumerate(_GROUPS.items(), 1):
        group = SubElement(tab, "group", id=f"chinchillaGroup{number}", label=label)
        for button in members:
            _add(group, button, size="large")
    written: bytes = tostring(root, "utf-8")
    return written
