"""A workbook in the making."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from openpyxl.writer.excel import ExcelWriter

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.tracing.formula import CONSTANTS
from chinchilla_xl.workbooks.layout.document import Document
from chinchilla_xl.workbooks.layout.record import Record, record_of, store_record
from chinchilla_xl.workbooks.layout.saved_xml import add_spill_metadata
from chinchilla_xl.workbooks.layout.sheet import Sheet
from chinchilla_xl.workbooks.layout.styles import ROLES
from chinchilla_xl.workbooks.parts import Package


class Book(Document):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.sheets: list[Sheet] = []

    def sheet(self, name: str, title: Any, purpose: Any, widths: Sequence[float], landscape: bool = False) -> Sheet:
        self.sheets.append(Sheet(self, name, title, purpose, widths, landscape))
        return self.sheets[-1]

    def __getitem__(self, name: str) -> Sheet:
        return next(sheet for sheet in self.sheets if sheet.name == name)

    def enter_formula(self, key: str, text: str) -> None:
        """In the entry with this key, which keeps its value."""
        entry = self.entries[key]
        self[entry.sheet].grid.formula(
            entry.row, entry.column, entry.style, text, "" if entry.value is None else entry.value
        )

    def arrange(self, names: Sequence[str]) -> None:
        """Sheets are written in the order of calculation, and read in this one."""
        self.sheets.sort(key=lambda sheet: names.index(sheet.name))
        for place, sheet in enumerate(self.sheets):
            self.workbook.move_sheet(sheet.name, place - self.workbook.index(sheet.worksheet))
        self.workbook.active = 0
        for place, page in enumerate(self.workbook.worksheets):
            page.sheet_view.tabSelected = place == 0

    def package(self, streams: dict[str, Iterable[bytes]] | None = None) -> Package:
        """openpyxl writes all but the cells, for which it is slow and stores no formula's value.

        A sheet may be too large to hold. With `streams`, each goes there, and the package has what its record needs.
        """
        for each in self.sheets:
            each.finish()
        draft = io.BytesIO()
        ExcelWriter(self.workbook, zipfile.ZipFile(draft, "w")).save()
        with zipfile.ZipFile(draft) as source:
            package = Package({part: source.read(part) for part in source.namelist()})
        for sheet in self.sheets:
            part = sheet.worksheet.path.lstrip("/")
            empty = package[part].decode()
            if streams is not None:
                streams[part] = map(str.encode, sheet.grid.within(empty))
            xml = io.BytesIO()
            xml.writelines(map(str.encode, sheet.grid.within(empty, in_full=streams is None)))
            package[part] = xml.getvalue()
        if self.spills:
            add_spill_metadata(package)
        return package

    def record(self, package: Package) -> Record:
        headers = [role for role in ROLES if "header" in role and role != "header unit"]
        inputs = [role for role in ROLES if role.startswith("input")]
        return record_of(package, self.styles_of(headers), self.styles_of(inputs), CONSTANTS)

    def write(self, file: BinaryIO) -> None:
        streams: dict[str, Iterable[bytes]] = {}
        package = self.package(streams)
        if self.is_recorded:
            store_record(package, self.record(package))
        package.write(file, streams)

    def save(self, path: Path) -> None:
        with whole_file(path) as file:
            self.write(file)
