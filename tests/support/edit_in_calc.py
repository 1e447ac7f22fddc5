"""Edit workbooks in a live LibreOffice, as a person would. It runs in a Python that has `uno`.

It reads jobs as JSON: a source, a target, a sheet, and steps. Rows count from 1.
With no sheet, each step is some cells to type in and then restore, and the target gets what the sheets showed, as JSON.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import uno


def settings(**values):
    return tuple(uno.createUnoStruct("com.sun.star.beans.PropertyValue", Name=k, Value=v) for k, v in values.items())


class Editor:
    def __init__(self, book, sheet):
        self.book, self.sheet = book, book.Sheets.getByName(sheet)

    def insert(self, row):
        self.sheet.Rows.insertByIndex(row - 1, 1)

    def delete(self, row):
        self.sheet.Rows.removeByIndex(row - 1, 1)

    def insert_column(self, column):
        self.sheet.Columns.insertByIndex(column - 1, 1)

    def rename(self, title):
        self.sheet.Name = title

    def remove(self):
        self.book.Sheets.removeByName(self.sheet.Name)

    def add_sheet(self, title):
        self.book.Sheets.insertNewByName(title, self.book.Sheets.Count)
        self.go_to(title)

    def go_to(self, title):
        self.sheet = self.book.Sheets.getByName(title)

    def type(self, place, *cells):
        first = self.sheet.getCellRangeByName(place).CellAddress
        for column, text in enumerate(cells, first.Column):
            self.sheet.getCellByPosition(column, first.Row).Formula = str(text)

    def _ends(self, source, target):
        return self.sheet.getCellRangeByName(target).CellAddress, self.sheet.getCellRangeByName(source).RangeAddress

    def cut(self, source, target):
        self.sheet.moveRange(*self._ends(source, target))

    def copy(self, source, target):
        self.sheet.copyRange(*self._ends(source, target))

    def sort(self, place, column):
        field = uno.createUnoStruct("com.sun.star.table.TableSortField", Field=column, IsAscending=False)
        fields = uno.Any("[]com.sun.star.table.TableSortField", (field,))
        self.sheet.getCellRangeByName(place).sort(settings(SortFields=fields, ContainsHeader=False))

    def paste_values(self, source, target):
        self.book.calculateAll()
        names = self.book.NamedRanges
        cells = [
            names.getByName(name).ReferredCells if names.hasByName(name) else self.sheet.getCellRangeByName(name)
            for name in (source, target)
        ]
        cells[1].DataArray = cells[0].DataArray


def cell_named(book, name):
    sheet, _, address = name.partition("!")
    if address:
        return book.Sheets.getByName(sheet).getCellRangeByName(address)
    return book.NamedRanges.getByName(name).ReferredCells.getCellByPosition(0, 0)


def shown(book, changes):
    """Each sheet's values, and its cells that are errors."""
    cells = {name: cell_named(book, name) for name in changes}
    before = {name: cell.Formula for name, cell in cells.items()}
    for name, value in changes.items():
        is_text = isinstance(value, str) and not value.startswith("=")
        setattr(cells[name], "String" if is_text else "Formula", "" if value is None else str(value))
    book.calculateAll()
    found = {}
    for sheet in book.Sheets:
        used = sheet.createCursor()
        used.gotoEndOfUsedArea(True)
        errors = sheet.queryFormulaCells(uno.getConstantByName("com.sun.star.sheet.FormulaResult.ERROR"))
        found[sheet.Name] = (() if sheet.Name in ("Cases", "Solver") else used.DataArray, errors.RangeAddressesAsString)
    for name, cell in cells.items():
        cell.Formula = before[name]
    return found


def connected(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(300):
        try:
            remote = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
            return remote.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", remote)
        except uno.getClass("com.sun.star.connection.NoConnectException"):
            time.sleep(0.2)
    sys.exit("LibreOffice did not start")


with tempfile.TemporaryDirectory() as profile:
    pipe = f"chinchilla{os.getpid()}"
    words = [f"-env:UserInstallation={Path(profile).as_uri()}", "--headless", f"--accept=pipe,name={pipe};urp;"]
    with subprocess.Popen(["soffice", *words]):
        desktop = connected(pipe)
        try:
            for source, target, sheet, steps in json.load(sys.stdin):
                book = desktop.loadComponentFromURL(Path(source).as_uri(), "_blank", 0, settings(Hidden=True))
                if not sheet:
                    book.enableAutomaticCalculation(False)
                    Path(target).write_text(json.dumps([shown(book, changes) for changes in steps]))
                    book.close(True)
                    continue
                editor = Editor(book, sheet)
                for action, *arguments in steps:
                    getattr(editor, action)(*arguments)
                book.calculateAll()
                book.storeToURL(Path(target).as_uri(), settings(FilterName="Calc MS Excel 2007 XML"))
                book.close(True)
        finally:
            desktop.terminate()
