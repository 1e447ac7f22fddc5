"""The other templates, and what every file must pass."""

import json
import re
import subprocess
import sys
import zipfile

import ironcalc
import pytest
from openpyxl import load_workbook
from openpyxl.cell import MergedCell
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel

from chinchilla_xl.cli.main import main
from chinchilla_xl.core import LAWS, optimal_split
from chinchilla_xl.workbooks.templates import TEMPLATES
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from support import ROOT, close
from support.office import Values, differences, edited, recalculate, typed_in, without_machinery

LIVE = ("plan", "portfolio", "explorer", "law")
EXCEL_2016 = {
    "ABS",
    "AND",
    "ASINH",
    "CHOOSE",
    "COLUMNS",
    "COUNT",
    "COUNTA",
    "CHAR",
    "FORMULATEXT",
    "COUNTIF",
    "DAY",
    "EOMONTH",
    "EXP",
    "FIXED",
    "IF",
    "IFERROR",
    "INDEX",
    "INT",
    "ISFORMULA",
    "ISNUMBER",
    "LEN",
    "LN",
    "LOG10",
    "MATCH",
    "MAX",
    "MEDIAN",
    "MIN",
    "MONTH",
    "NORMSINV",
    "NOT",
    "OR",
    "RANK",
    "ROUND",
    "ROUNDUP",
    "SQRT",
    "SUM",
    "SUMIF",
    "ROW",
    "YEAR",
    "COUNTIFS",
    "SUMIFS",
    "SUMPRODUCT",
    "EDATE",
    "TRIM",
    "UPPER",
    "LEFT",
    "RIGHT",
    "FIND",
    "SUBSTITUTE",
    "NUMBERVALUE",
    "ROWS",
    "NA",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    commands = {name: ("template", name) for name in TEMPLATES}
    commands |= {
        "law": ("fit", ROOT / "examples/synthetic-runs.csv"),
        "report": ("batch", ROOT / "examples/projects.csv"),
    }
    for name, words in commands.items():
        assert main([*map(str, words), "-o", str(folder / f"{name}.xlsx")]) == 0
    return {name: folder / f"{name}.xlsx" for name in commands}


def test_stored_values_equal_recalculated_ones(files, tmp_path):
    for name, values in zip(LIVE, recalculate([(files[name], {}) for name in LIVE], tmp_path), strict=True):
        assert (differences(Values(files[name]), values), values.errors()) == ({}, {}), name


def allowed(error):
    """Both are how openpyxl writes every file: a font's properties in its own order, and text inline."""
    return "/fonts" in error["path"] or (error["severity"] == "warning" and "inline-string" in error["description"])


def test_every_file_passes_the_schema_audit(files):
    audit = [
        sys.executable,
        "-m",
        "openxml_audit.cli",
        "--output",
        "json",
        "--max-errors",
        "0",
        "--format",
        "microsoft365",
    ]
    for name, path in files.items():
        (report,) = json.loads(subprocess.run([*audit, path], capture_output=True).stdout)
        found = [error for error in report["errors"] if not allowed(error)]
        assert found == [], name


def test_what_the_audit_misses(files):
    for name, path in files.items():
        workbook = load_workbook(path)
        for defined in workbook.defined_names:
            assert re.fullmatch(r"[A-Za-z_][\w.]{0,254}", defined), defined
            assert not re.fullmatch(r"[a-z]{1,3}\d+|r\d*|c\d*|r\d*c\d*", defined.lower()), defined
        assert len({defined.lower() for defined in workbook.defined_names}) == len(workbook.defined_names)
        for sheet in workbook:
            assert sheet.print_area and sheet.freeze_panes and sheet.oddFooter.right.text
            for rule in sheet.data_validations.dataValidation:
                assert max(len(rule.prompt or ""), len(rule.error or "")) <= 255
            formulas = [
                getattr(cell.value, "text", cell.value)
                for row in sheet.iter_rows()
                for cell in row
                if cell.data_type == "f"
            ]
            # A row's copies differ only in their column.
            for formula in {re.sub(r"\b[A-Z]{1,2}\$", "", each): each for each in formulas}.values():
                texts = re.findall(r'"((?:[^"]|"")*)"', formula)
                bare = re.sub(r'"(?:[^"]|"")*"', "", formula)
                assert len(formula) <= 8192 and max(map(len, texts), default=0) <= 255
                assert name == "functions" or set(re.findall(r"([A-Z][A-Z0-9]*)\(", bare)) <= EXCEL_2016, formula
                depths = [bare.count("(", 0, place) - bare.count(")", 0, place) for place in range(0, len(bare), 5)]
                assert max(depths) <= 64


def test_printed_text_is_at_least_8_points(files):
    """On A4. A character's width is 5.25 points, and the smallest type is 9."""
    for name in LIVE:
        for sheet in Values(files[name]).workbook:
            rows = sheet[sheet.print_area.partition("!")[2]]
            width = 5.25 * sum(sheet.column_dimensions[get_column_letter(cell.column)].width for cell in rows[0])
            height = sum(sheet.row_dimensions[row[0].row].height or 15 for row in rows) * sheet.page_setup.fitToHeight
            across, down = (842, 595) if sheet.page_setup.orientation == "landscape" else (595, 842)
            assert 9 * min((across - 58) / width, (down - 76) / max(height, 1)) >= 8, (
                name,
                sheet.title,
                width / 5.25,
                height,
            )


def test_charts_have_cached_values_and_cover_no_cell(files):
    for name in (*LIVE, "report"):
        with zipfile.ZipFile(files[name]) as package:
            charts = [package.read(part).decode() for part in package.namelist() if "charts/chart" in part]
        assert charts and all(xml.count("numRef>") == xml.count("numCache>") > 0 for xml in charts)
        for sheet in load_workbook(without_machinery(files[name])[0]):
            for top, bottom in ((chart.anchor._from, chart.anchor.to) for chart in sheet._charts):
                under = sheet.iter_rows(top.row + 1, bottom.row, top.col + 1, bottom.col, values_only=True)
                assert not any(map(any, under)), (name, sheet.title)


def project_rows(projects, first_row=6):
    columns = ("name", "budget", "share", "gpu", "price", "mfu", "gpus", "experiments", "fixed_costs")
    columns += ("input_tokens", "output_tokens", "unique_tokens")
    return {
        f"Projects!{letter}{row}": project.get(name)
        for row, project in enumerate(projects, first_row)
        for letter, name in zip("ABCDEFGHIJKL", columns, strict=True)
    }


def test_the_other_templates_checks_can_fail(files, tmp_path):
    explorer, split = Values(files["explorer"]), Values(files["portfolio"])
    breaks = {
        "Approvals use the cap, or fund every ask": ("portfolio", "Results!D7"),
        "Approvals and cuts add up to the asks": ("portfolio", "Results!E7"),
        "The quarters' cash adds up to the approvals": ("portfolio", split.address("Timeline", "Later", "B")),
        "Contracts, hours on top and other costs are the company's cost": (
            "portfolio",
            split.address("Timeline", "Contracts", "D"),
        ),
        "Charges and what they do not recover are the company's cost": (
            "portfolio",
            split.address("Timeline", "Idle capacity", "D"),
        ),
        "The months have every request's charges": ("portfolio", split.address("Charges", "Flagship", "H")),
        "The teams' spend and the rest add up to the journal": ("portfolio", split.address("Spend", "Flagship", "C")),
        "The forecasts add up to the company's": ("portfolio", split.address("Spend", "Flagship", "G")),
        "Training and serving spend the compute": ("explorer", "params"),
        "The solver has converged": ("explorer", explorer.address("Workings", "Tokens, with serving", "C")),
    }
    jobs = [(files[name], {cell: 1e11}) for name, cell in breaks.values()]
    for claim, values in zip(breaks, typed_in(jobs, tmp_path), strict=True):
        assert values.row("Checks", claim)[2] == 1 and "Do not rely" in values["Summary!A3"]


def test_the_explorer_follows_its_inputs(files, tmp_path):
    changes = [{"flops": 10.0 ** (19 + 2 * n), "law": law, "served_tokens": 1e11 * n} for n, law in enumerate(LAWS)]
    *good, bad = recalculate([(files["explorer"], change) for change in (*changes, {"flops": 2e7})], tmp_path)
    for change, values in zip(changes, good, strict=True):
        assert (values["params"], values["tokens"], values["loss"]) == close(tuple(optimal_split(**change)))
        assert (values["master_check"], values.errors()) == (PASSED, {})
    assert good[0].row("Models", "GPT-3")[2:6:3] == close((3.15e23, 0.6445252), 1e-7)
    assert "Compute on the Inputs sheet" in bad["Summary!A3"] and set(bad.errors().values()) == {"#N/A"}
    assert {at.partition("!")[0] for at in bad.errors()} == {"Workings"}


def test_the_explorers_log_charts_are_never_fed_text(files, tmp_path):
    (bad,) = recalculate([(files["explorer"], {"flops": 2e7})], tmp_path)
    charts = (chart for sheet in load_workbook(files["explorer"]) for chart in sheet._charts)
    ranges = [
        part.numRef.f
        for chart in charts
        if chart.y_axis.scaling.logBase
        for each in chart.series
        for part in (each.xVal, each.yVal)
    ]
    assert ranges and all(first == "#N/A" or first > 0 for first in (bad[place.partition(":")[0]] for place in ranges))


def test_ironcalc_recalculates_every_template_the_same(files, tmp_path):
    for name in LIVE:
        stored = Values(files[name])
        # Saved again by openpyxl, it has no stored values. IronCalc takes that library's empty cells for zeros.
        with (
            zipfile.ZipFile(edited(files[name], {}, tmp_path / "bare.xlsx")) as bare,
            zipfile.ZipFile(tmp_path / "iron.xlsx", "w") as iron,
        ):
            for part in bare.namelist():
                iron.writestr(part, re.sub(rb' t="n"( ?/>|></c>)', b"/>", bare.read(part)))
        model = ironcalc.load_from_xlsx(str(tmp_path / "iron.xlsx"), "en", "UTC")
        model.evaluate()
        again = Values(files[name])
        for number, sheet in enumerate(again.workbook):
            for cell in (cell for row in sheet.iter_rows() for cell in row if not isinstance(cell, MergedCell)):
                value = model.get_cell_value(number, cell.row, cell.column)
                cell.value = (
                    from_excel(value) if isinstance(value, float) and hasattr(cell.value, "isoformat") else value
                )
        assert (differences(stored, again), again.errors()) == ({}, {}), name
