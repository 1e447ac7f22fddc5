"""One of our new sheets, with what the user put on the old one: cells, rules, links and the like."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import deepcopy

from chinchilla_xl.workbooks.parts import MAIN, RELATION_ID, Element, added, child, remove, tag_of
from chinchilla_xl.workbooks.saved.cells import FORMULA, VALUE, Cell
from chinchilla_xl.workbooks.saved.figures import Place
from chinchilla_xl.workbooks.saved.formulas import Area, Spot, address_of, shape_of, spot_of
from chinchilla_xl.workbooks.saved.references import References
from chinchilla_xl.workbooks.saved.survey import Page

# A worksheet's elements, in the schema's order.
ORDER = tuple(
    """sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges scenarios
    autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations
    hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties cellWatches
    ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects controls AlternateContent
    webPublishItems tableParts extLst""".split()  # noqa: SIM905
)
_REBUILT = (*ORDER[:7], "printOptions", "pageMargins", "pageSetup", "rowBreaks", "colBreaks", "ignoredErrors")
_LISTS = ("mergeCells", "dataValidations", "hyperlinks", "protectedRanges", "conditionalFormatting")
_RULES = ("cfRule", "dataValidation")
FORMULA_TAGS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
_IN_WORDS = {
    "autoFilter": "filter",
    "conditionalFormatting": "conditional format",
    "dataValidation": "validation",
    "hyperlink": "link",
    "inputCells": "scenario's cell",
    "mergeCell": "merge",
    "protectedRange": "editable range",
    "sortState": "sort order",
}


def formulas_in(element: Element) -> list[Element]:
    return [each for each in element.iter(*(f"{{*}}{tag}" for tag in FORMULA_TAGS)) if each.text]


def follow_rules(references: References, element: Element, title: str, home: str = "") -> None:
    """The formulas and the links in one of a sheet's settings."""
    for formula in formulas_in(element):
        formula.text = references.followed(formula.text, f"A rule or a sparkline on {title}", home)
    for link in element.iterfind("{*}hyperlink[@location]"):
        if not link.get(RELATION_ID):
            link.set("location", references.followed(link.get("location"), f"A link on {title}", home))


def _rule_key(rule: Element) -> str:
    return next((shape_of(each.text) for each in formulas_in(rule)), "")


def blocks_of(sheet: Element, cells: Mapping[Spot, Cell]) -> Iterator[Area]:
    """The ranges that only make sense whole. A What-If table takes in the row above it and the column before it."""
    yield from (Area.of(each.get("ref")) for each in sheet.iter(f"{MAIN}mergeCell"))
    for formula in (cell.element.find(FORMULA) for cell in cells.values() if cell.formula is not None):
        if formula.get("t") == "array":
            yield Area.of(formula.get("ref"))
        elif formula.get("t") == "dataTable":
            top, left, bottom, right = Area.of(formula.get("ref"))
            yield Area(top - 1, left - 1, bottom, right)


def put(sheet: Element, spot: Spot, element: Element) -> None:
    """In place of any cell that is there."""
    rows = sheet.find(f"{MAIN}sheetData")
    above = next((row for row in reversed(rows) if int(row.get("r")) <= spot[0]), None)
    if above is None or int(above.get("r")) < spot[0]:
        row = added(rows, "row", r=str(spot[0]))
        rows.insert(0 if above is None else rows.index(above) + 1, row)
    else:
        row = above
        row.attrib.pop("spans", None)
    element.set("r", address_of(spot))
    cells = {spot_of(each.get("r")): each for each in row} | {spot: element}
    row[:] = [cells[each] for each in sorted(cells)]
    for dimension in sheet.iterfind(f"{MAIN}dimension"):
        used = Area.of(dimension.get("ref"))
        dimension.set("ref", Area(1, 1, max(used.bottom, spot[0]), max(used.right, spot[1])).text())


class SheetCarrier:
    def __init__(self, page: Page, old: Element, sheets: Mapping[str, Element], references: References) -> None:
        """`sheets` has the new XML of each of our sheets, and of the notes if they are needed."""
        self.page, self.old, self.sheets, self.references = page, old, sheets, references
        self.places, self.losses = references.places, references.saved.losses
        # The user's formulas, in their new cells.
        self.formulas: list[Element] = []

    def area(self, text: str) -> str | None:
        """A range that must stay on this sheet."""
        found = self.places.area(self.page.name, Area.of(text))
        return found[1].text() if found and found[0] == self.page.name else None

    def carry_cells(self) -> None:
        for old, new in self.places.theirs.items():
            if old.sheet == self.page.name and (cell := self.page.cells.get(old.spot)):
                element = deepcopy(cell.element)
                if cell.formula is not None:
                    self._give_formula(element, cell, old, new)
                    self.formulas.append(element)
                put(self.sheets[new.sheet], new.spot, element)
                self._keep_width(old, new)
        overridden = self.references.saved.overridden
        for old, new in self.places.figures.entries.items():
            cell = self.page.cells.get(old.spot) if old.sheet == self.page.name else None
            if cell and cell.formula is not None and (self.page.title, old.spot) not in overridden:
                self._enter_formula(cell, old, new)

    def _enter_formula(self, cell: Cell, old: Place, new: Place) -> None:
        """The new cell keeps its look, and the value that the formula now has."""
        entry = self.places.figures.new[new.sheet].page.cells[new.spot]
        element, is_number = entry.element, isinstance(entry.value, float)
        element.set("t", "n" if is_number else "str")
        element[:] = [deepcopy(cell.element.find(FORMULA))]
        added(element, "v").text = repr(entry.value) if is_number else entry.value
        if cell.element.get("cm"):
            element.set("cm", cell.element.get("cm"))
        self._give_formula(element, cell, old, new)

    def _give_formula(self, element: Element, cell: Cell, old: Place, new: Place) -> None:
        formula, where = element.find(FORMULA), f"{self.page.title}!{address_of(old.spot)}"
        if formula.get("t") == "shared":
            formula.attrib.clear()
        if cell.formula:
            formula.text = self.references.followed(cell.formula, where, old.sheet, new.sheet, in_cell=True)
        # The cells that it fills, and those that a What-If table varies.
        for name in [name for name in ("ref", "r1", "r2") if formula.get(name)]:
            area = Area.of(formula.get(name))
            found = self.places.area(old.sheet, area)
            if not found or found[0] != new.sheet or len(list(found[1].spots())) != len(list(area.spots())):
                self.losses.append(
                    f"The array or What-If table at {where} no longer fits, and is only its last values."
                )
                element.remove(formula)
                element.attrib.pop("cm", None)
                return
            formula.set(name, found[1].text())

    def _keep_width(self, old: Place, new: Place) -> None:
        def settings(sheet: Element, column: int) -> list[Element]:
            return [each for each in sheet.iter(f"{MAIN}col") if int(each.get("min")) <= column <= int(each.get("max"))]

        if not settings(sheet := self.sheets[new.sheet], new.column):
            for setting in map(deepcopy, settings(self.old, old.column)):
                setting.attrib.update({"min": str(new.column), "max": str(new.column)})
                columns = child(sheet, "cols", ORDER)
                columns[:] = sorted([*columns, setting], key=lambda each: int(each.get("min")))

    def carry_settings(self, recorded: Element) -> None:
        """All but the cells and what we lay out ourselves. `recorded` is the sheet as we wrote it."""
        self._drop_ours(recorded)
        sheet = self.sheets[self.page.name]
        priorities = len(sheet.findall(f"{MAIN}conditionalFormatting/*"))
        for element in [each for each in self.old if tag_of(each) in ORDER and tag_of(each) not in _REBUILT]:
            tag, had_members = tag_of(element), len(element)
            if tag in _LISTS and not had_members:
                continue
            self._follow(element)
            if element.getparent() is None:
                continue
            for rule in element.iterfind(".//{*}cfRule[@priority]"):
                priorities += 1
                rule.set("priority", str(priorities))
            is_new = sheet.find(element.tag) is None
            ours = child(sheet, tag, ORDER)
            if tag in ("conditionalFormatting", "AlternateContent") and not is_new:
                sheet.findall(element.tag)[-1].addnext(element)
            elif tag in _LISTS and not is_new:
                ours.extend(element)
            else:
                sheet.replace(ours, element)
        for counted in (each for each in sheet.iter("{*}mergeCells", "{*}dataValidations") if each.get("count")):
            counted.set("count", str(len(counted)))

    def _drop_ours(self, recorded: Element) -> None:
        """A rule is ours if it starts in our columns and has a shape that we wrote. A merge is if its cell is."""
        columns = self.places.figures.old[self.page.name].our_columns
        written = recorded, self.sheets[self.page.name]
        for tag in _RULES:
            keys = {_rule_key(rule) for sheet in written for rule in sheet.iter(f"{{*}}{tag}")}
            for rule in [rule for rule in self.old.iter(f"{{*}}{tag}") if _rule_key(rule) in keys]:
                ranges = rule.xpath("@sqref | ../@sqref | (. | ..)/*[local-name()='sqref']/text()")
                if any(Area.of(area).left in columns for text in ranges for area in text.split()):
                    self._discard(rule)
        for merge in list(self.old.iter(f"{MAIN}mergeCell")):
            if Area.of(merge.get("ref")).first in self.page.ours:
                self._discard(merge)

    def _discard(self, element: Element) -> None:
        """With whatever was only there to hold it."""
        while element.getparent().getparent() is not None and all(
            each is element or tag_of(each) == "sqref" or tag_of(each).startswith("color")
            for each in element.getparent()
        ):
            element = element.getparent()
        for relation_id in element.xpath("descendant-or-self::*/@r:id", namespaces={"r": RELATION_ID[1:-3]}):
            self.references.saved.package.drop(self.page.part, relation_id)
        remove(element)

    def _follow(self, element: Element) -> None:
        """Every range and formula in it. A part of it whose range is gone is listed, and left out."""
        for each in list(element.iter("{*}*")):
            attribute = next((name for name in ("sqref", "ref", "r") if each.get(name)), None)
            is_range = tag_of(each) == "sqref"
            if not (attribute or is_range) or self.old not in each.iterancestors():
                continue
            text, owner = (each.text, each.getparent()) if is_range else (each.get(attribute), each)
            areas = [self.area(area) for area in text.split()]
            if not all(areas):
                what = _IN_WORDS.get(tag_of(owner), tag_of(owner))
                self.losses.append(f"The {what} at {text} on {self.page.title}{self._address_of(owner)}.")
                self._discard(owner)
            elif is_range:
                each.text = " ".join(filter(None, areas))
            else:
                each.set(attribute, " ".join(filter(None, areas)))
        follow_rules(self.references, element, self.page.title, self.page.name)

    def _address_of(self, link: Element) -> str:
        target = link.get(RELATION_ID) and self.references.saved.package.address(self.page.part, link.get(RELATION_ID))
        return f", to {target}" if target else ""


def drop_stored_value(cell: Element) -> None:
    for value in cell.findall(VALUE):
        cell.remove(value)
    for attribute in ("t", "vm"):
        cell.attrib.pop(attribute, None)
