"""The Workings sheet."""

from __future__ import annotations

from chinchilla_xl.workbooks.layout.book import Book
from chinchilla_xl.workbooks.layout.sheet import STATUS_ROW, Sheet


def workings_sheet(book: Book, cases: int, name: str = "Workings") -> Sheet:
    purpose = "The model's steps, in order. Nothing here needs changing."
    sheet = book.sheet(name, name, purpose, [48, *[15] * (cases + 1)], landscape=True)
    sheet.printed_columns, sheet.printed_rows = min(cases, 6), STATUS_ROW
    sheet.is_rough = True
    # Thousands of ruled cells are slow to open and save.
    sheet.roles = {"value": "small", "label": "small label", "unit": "small label"}
    return sheet
