"""The sheets that a rebuild adds for the user: the notes, and those that keep an old sheet's shape."""

from __future__ import annotations

from datetime import date

from chinchilla_xl.workbooks.layout.grid import constant_xml
from chinchilla_xl.workbooks.parts import MAIN, Element, added, parsed
from chinchilla_xl.workbooks.saved.places import NOTES
from chinchilla_xl.workbooks.saved.references import References
from chinchilla_xl.workbooks.saved.sheets import put

NOTES_WIDTHS = (
    '<cols><col min="1" max="1" width="34" customWidth="1"/><col min="2" max="2" width="60" customWidth="1"/></cols>'
)


def blank_sheet(widths: str = "") -> bytes:
    return f'<worksheet xmlns="{MAIN[1:-1]}">{widths}<sheetData/></worksheet>'.encode()


def _constant(style: int, value: object) -> Element:
    return parsed(f'<row xmlns="{MAIN[1:-1]}">{constant_xml(style, value)}</row>')[0]


def write_notes(sheet: Element, references: References, header_style: int, style: int) -> None:
    saved, rows = references.saved, references.places.note_rows
    for (name, row), at in rows.items():
        put(sheet, (at, 1), _constant(style, f"{references.titles[name]}, row {row}"))
    first = max((int(row.get("r")) for row in sheet.iter(f"{MAIN}row")), default=1) + 1
    for at, (where, held) in enumerate(dict.fromkeys(saved.notes), first):
        text = f"{held:%Y-%m-%d}" if isinstance(held, date) else held if isinstance(held, float) else str(held)
        put(sheet, (at, 1), _constant(style, where))
        put(sheet, (at, 2), _constant(style, text))
    if rows or saved.notes:
        saved.remarks.append(f"What has no place in the new sheets is on the sheet {NOTES}.")
        if NOTES not in saved.parts:
            put(sheet, (1, 1), _constant(header_style, "Where it was"))
            put(sheet, (1, 2), _constant(header_style, "What it held"))


def old_shapes(references: References) -> dict[str, Element]:
    """By title. They are the user's own from here on."""
    saved, restating, sheets = references.saved, references.restating, {}
    for name, cells in restating.sheets.items():
        title, old = restating.titles[name], saved.pages[name].cells
        sheets[title] = parsed(blank_sheet('<sheetFormatPr defaultColWidth="16" defaultRowHeight="15"/>'))
        for spot, (formula, value) in sorted(cells.items()):
            cell = _constant(old[spot].style if spot in old else 0, None if formula else value)
            if formula:
                added(cell, "f").text = references.retitled(formula)
            put(sheets[title], spot, cell)
        saved.remarks.append(f"Your ranges on {name} now read the sheet {title}, which is live, in its old shape.")
    return sheets
