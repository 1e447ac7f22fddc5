"""LibreOffice as an independent calculator, and reading what it gives."""

import io
import json
import re
import subprocess
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel, to_excel

from chinchilla_xl.workbooks.parts import Package
from chinchilla_xl.workbooks.templates.plan import result_name
from support import missing, program

MACHINERY = ("Cases", "Solver")
SHEET_DATA = re.compile(rb"<sheetData>.*</sheetData>", re.DOTALL)


def convert(paths, extension, folder):
    with tempfile.TemporaryDirectory() as profile:
        words = [program("soffice"), f"-env:UserInstallation={Path(profile).as_uri()}", "--headless"]
        subprocess.run([*words, "--convert-to", extension, "--outdir", folder, *paths], check=True, capture_output=True)
    return [Path(folder, f"{Path(path).stem}.{extension}") for path in paths]


def named_cell(workbook, name):
    """`name` is a defined name, or an address such as Plan!C5."""
    sheet, address = name.split("!") if "!" in name else next(workbook.defined_names[name].destinations)
    return workbook[sheet][address.replace("$", "")]


def without_machinery(path):
    """openpyxl would spend most of its time on Cases and Solver. Returns the file with only their named cells' rows,
    and all their cells as XML."""
    with zipfile.ZipFile(path) as source:
        package, aside = Package({part: source.read(part) for part in source.namelist()}), {}
    for sheet, part in package.sheets().items():
        if sheet in MACHINERY:
            aside[sheet] = cells = SHEET_DATA.search(package[part])[0]
            named = re.findall(rf"{sheet}!\$[A-Z]+\$(\d+)", " ".join(package.names().values()))
            rows = (re.search(rf'<row r="{row}".*?</row>'.encode(), cells) for row in sorted({3, *map(int, named)}))
            package[part] = package[part].replace(
                cells, b"<sheetData>%b</sheetData>" % b"".join(row[0] for row in rows)
            )
    package.write(copy := io.BytesIO())
    return copy, aside


class Values:
    def __init__(self, path):
        light, self._machinery = without_machinery(path)
        self.workbook = load_workbook(light, data_only=True)

    def __getitem__(self, name):
        return named_cell(self.workbook, name).value

    def figures(self, names):
        """Results under their own names, as JSON gives them."""
        found = {name: self[result_name(name)] for name in names}
        found = {name: value.date().isoformat() if hasattr(value, "date") else value for name, value in found.items()}
        # A cell stops at Excel's last day, where JSON has no date.
        return {name: None if value == "9999-12-31" else value for name, value in found.items()}

    def cells(self, *sheets):
        return {
            f"{sheet.title}!{cell.coordinate}": cell.value
            for sheet in self.workbook
            if not sheets or sheet.title in sheets
            for row in sheet.iter_rows()
            for cell in row
            if cell.value not in (None, "")
        }

    def errors(self):
        found = {at: value for at, value in self.cells().items() if str(value).startswith(("#", "Err:"))}
        for sheet, cells in self._machinery.items():
            found |= {f"{sheet}!{at.decode()}": "#" for at in re.findall(rb'<c r="(\w+)"[^>]* t="e"', cells)}
        return found

    def text(self, sheet):
        return "\n".join(map(str, self.cells(sheet).values()))

    def row(self, sheet, label, occurrence=0):
        """The values to the right of a label in column A."""
        rows = [row for row in self.workbook[sheet].iter_rows(values_only=True) if row[0] == label]
        return rows[occurrence][1:]

    def address(self, sheet, label, column, occurrence=0):
        cells = [cell for cell in self.workbook[sheet]["A"] if cell.value == label]
        return f"{sheet}!{column}{cells[occurrence].row}"


def edited(path, changes, target):
    """A copy with these cells changed and no stored values. A change may be a function of the workbook."""
    light, aside = without_machinery(path)
    if any(name.startswith(MACHINERY) for name in changes) or any(b' t="s"' in cells for cells in aside.values()):
        light, aside = path, {}
    workbook = load_workbook(light)
    for name, value in changes.items():
        if callable(value):
            value(workbook)
        else:
            is_date = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
            named_cell(workbook, name).value = datetime.fromisoformat(value) if is_date else value
    workbook.save(target)
    if aside:
        with zipfile.ZipFile(target) as source:
            package = Package({part: source.read(part) for part in source.namelist()})
        for sheet, part in package.sheets().items():
            if sheet in aside:
                bare = re.sub(rb'<v>[^<]*</v>| s="\d+"| t="(?:str|n|b|e)"', b"", aside[sheet])
                package[part] = package[part].replace(SHEET_DATA.search(package[part])[0], bare)
        with Path(target).open("wb") as file:
            package.write(file)
    return target


def recalculate(jobs, folder):
    """Each job is a file and the cells to change. openpyxl drops stored values, so LibreOffice must do the work."""
    program("soffice")
    stripped = [edited(path, changes, folder / f"stripped{number}.xlsx") for number, (path, changes) in enumerate(jobs)]
    return [Values(path) for path in convert(stripped, "xlsx", folder / "recalculated")]


def table_cell(workbook, table, name, case):
    """The address of one case's cell in scenario_table or quote_table."""
    ((sheet, place),) = workbook.defined_names[table].destinations
    (row,) = (row for row in workbook[sheet][place] if row[-1].value == name)
    return f"{sheet}!{row[case].coordinate}"


def differences(stored, recalculated, sheets=()):
    """The machinery is left out by default: once a search has converged, rounding error decides its remaining steps."""
    sheets = sheets or [name for name in stored.workbook.sheetnames if name not in ("Workings", *MACHINERY)]
    left, right = stored.cells(*sheets), recalculated.cells(*sheets)
    found = {}
    for at in left.keys() | right.keys():
        a, b = left.get(at), right.get(at)
        if isinstance(a, int | float) and isinstance(b, int | float):
            is_money = "(#,##0" in named_cell(stored.workbook, at).number_format
            same = abs(a - b) <= 1e-8 * max(abs(a), abs(b)) + (1 if is_money else 1e-9)
        elif hasattr(a, "toordinal") and hasattr(b, "toordinal"):
            same = abs((a - b).total_seconds()) < 1
        else:
            same = a == b
        if not same:
            found[at] = (a, b)
    return found


def by_hand(path, sheet, edits, folder):
    """For each named list of steps, the workbook after a live LibreOffice has made them."""
    targets = {name: folder / f"{name}.xlsx" for name in edits}
    in_calc([[str(path), str(targets[name]), sheet, steps] for name, steps in edits.items()])
    return targets


def in_calc(jobs):
    program("soffice")
    python = "/usr/bin/python3"
    if not Path(python).exists() or subprocess.run([python, "-c", "import uno"], capture_output=True).returncode:
        missing("python3-uno")
    script = Path(__file__).with_name("edit_in_calc.py")
    subprocess.run([python, "-I", script], input=json.dumps(jobs), text=True, check=True, timeout=900)


class Shown(Values):
    """What a live LibreOffice showed. Its `workbook` is the stored one."""

    def __init__(self, stored, sheets):
        self.workbook, self._cells = stored.workbook, {}
        self._errors = {places: "#" for _, places in sheets.values() if places}
        for sheet, (rows, _) in sheets.items():
            for row, values in enumerate(rows, 1):
                for column, value in enumerate(values, 1):
                    if value not in (None, ""):
                        cell = self.workbook[sheet].cell(row, column)
                        is_date = (
                            isinstance(value, float) and is_date_format(cell.number_format) and 0 <= value < 2958466
                        )
                        self._cells[f"{sheet}!{cell.coordinate}"] = from_excel(value) if is_date else value

    def __getitem__(self, name):
        cell = named_cell(self.workbook, name)
        return self._cells.get(f"{cell.parent.title}!{cell.coordinate}")

    def cells(self, *sheets):
        return {at: value for at, value in self._cells.items() if not sheets or at.partition("!")[0] in sheets}

    def errors(self):
        return self._errors

    def row(self, sheet, label, occurrence=0):
        cells = self.cells(sheet)
        row = [at[len(sheet) + 2 :] for at, value in cells.items() if value == label and re.search(r"!A\d", at)][
            occurrence
        ]
        return tuple(cells.get(f"{sheet}!{cell.column_letter}{row}") for cell in self.workbook[sheet][int(row)][1:])


def typed_in(jobs, folder):
    """Like `recalculate`, but each file is opened once, and the cells are typed in it as a person would type them."""

    def as_typed(value):
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return to_excel(datetime.fromisoformat(value))
        return {True: "=TRUE()", "#N/A": "=NA()"}[value] if value is True or value == "#N/A" else value

    changes = {}
    for path, cells in jobs:
        changes.setdefault(path, []).append({name: as_typed(value) for name, value in cells.items()})
    targets = {path: folder / f"shown{number}.json" for number, path in enumerate(changes)}
    in_calc([[str(path), str(targets[path]), None, each] for path, each in changes.items()])
    found = {path: (Values(path), iter(json.loads(target.read_text()))) for path, target in targets.items()}
    return [Shown(found[path][0], next(found[path][1])) for path, _ in jobs]
