"""The names by which a workbook says what it is."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from openpyxl.workbook.defined_name import DefinedName

from chinchilla_xl.core.errors import InputError
from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.layout.document import Document
from chinchilla_xl.workbooks.package import as_workbook, check_size, open_zip, package_of
from chinchilla_xl.workbooks.parts import WORKBOOK

# A workbook with no mark is format 1.
FORMATS = {"split": 1, "plan": 3, "portfolio": 3, "explorer": 1, "functions": 1}
KIND, FORMAT, WRITTEN_BY = "workbook_kind", "workbook_format", "workbook_written_by"
_FORMAT_1_SIGNS = {
    "plan": {"master_check", "case_reach"},
    "portfolio": {"master_check", "unallocated"},
    "explorer": {"master_check", "served_tokens"},
    "law": {"law_format"},
}


def mark(book: Document, kind: str) -> None:
    """As constants, which no edit to a sheet can delete."""
    book.is_recorded = True
    for name, text in {KIND: f'"{kind}"', FORMAT: str(FORMATS[kind]), WRITTEN_BY: f'"{VERSION}"'}.items():
        book.workbook.defined_names[name] = DefinedName(name, attr_text=text)


def identify(names: Mapping[str, str]) -> tuple[str, int]:
    """The kind and format of a workbook with these defined names. The kind is empty if it is none of ours."""
    if KIND in names and names.get(FORMAT, "").isdigit():
        return names[KIND].strip('"'), int(names[FORMAT])
    return next((kind for kind, signs in _FORMAT_1_SIGNS.items() if signs <= names.keys()), ""), 1


def kind_of(path: Path) -> str:
    """Empty for any file that is not one of our workbooks."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return ""
    try:
        with as_workbook(path):
            file = open_zip(path)
            check_size(path, file.getinfo(WORKBOOK).file_size)
            return identify(package_of(file, [WORKBOOK]).names())[0]
    except InputError:
        return ""
