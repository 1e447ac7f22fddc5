"""What each button starts, under Wine: through the COM server, to a finished workbook."""

import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from chinchilla_xl.addin.ribbon import BUTTONS, NEW
from chinchilla_xl.cli.main import main
from chinchilla_xl.workbooks.saved.mark import kind_of
from support import ROOT, missing
from support.office import Values
from support.wine import Windows

# A Windows path can hold no double quote, but a sheet's name can.
FOLDER, SHEET = "Ana's R&D 100% ^ Łódź 東京", '-Q1 "R&D" 東京'
OFFERED = None


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("buttons") / FOLDER).mkdir()
    return folder


@pytest.fixture(scope="module")
def seen(folder):
    windows = Windows()
    if not (windows.packages / "pandas").exists():
        missing("all the project's dependencies in the Windows Python: see .ci/windows")
    for name, example in (("asks & 'bids'", "projects"), ("runs é", "synthetic-runs")):
        book = Workbook()
        sheet = book.create_sheet(SHEET)
        for row in csv.reader((ROOT / f"examples/{example}.csv").read_text("utf-8").splitlines()):
            sheet.append(row)
        book.copy_worksheet(sheet).title = "Last year"
        book.save(folder / f"{name}.xlsx")
    plan = ["plan", "--budget", "20M", "--start-date", "2027-02-01", "--approve", "-o", str(folder / "Q1 & Q2.xlsx")]
    assert main(plan) == 0
    (bill := folder / "bill & 東京.csv").write_text(
        'Date,Amount,Project\n2027-02-28,1900000,"東京 ""A"" & B"\n2027-02-28,52000,web\n', "utf-8"
    )
    presses = {
        **{button.label: ("any", [OFFERED]) for button in NEW},
        "Import bills": ("Q1 & Q2", [[on_windows(bill)], OFFERED, "2"]),
        "Batch report": ("asks & 'bids'", [OFFERED]),
        "Fit a law": ("runs é", [OFFERED]),
        "Upgrade": ("portfolio", [OFFERED]),
        "Make mailable": ("runs é", [OFFERED]),
        "Check": ("any", []),
        "Help": ("any", []),
    }
    keys = {button.label: key for key, button in BUTTONS.items() if not isinstance(button.does, str)}
    assert keys.keys() == presses.keys()
    script = [
        (keys[label], on_windows(folder / f"{book}.xlsx"), SHEET, replies) for label, (book, replies) in presses.items()
    ]
    (folder / "presses.json").write_text(json.dumps(script))
    (folder / "numpy.py").write_text("raise SystemExit('planted')")
    driver = Path(__file__).with_name("press_like_excel.py")
    assert windows.command("addin", "install")[0] == 0
    status, out, err = windows.python(driver, "presses.json", cwd=folder, PYTHONPATH=on_windows(folder))
    windows.command("addin", "remove")
    assert status == 0, err
    return dict(zip(presses, json.loads(out.splitlines()[-1]), strict=True))


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        *((button.label, button.label.lower(), button.label.lower()) for button in NEW),
        ("Import bills", "Q1 & Q2 with bills", "plan"),
        ("Batch report", "asks & 'bids' report", ""),
        ("Fit a law", "runs é law", "law"),
        ("Upgrade", "portfolio upgraded", "portfolio"),
        ("Make mailable", "runs é to send", ""),
    ],
)
def test_it_ends_in_a_workbook(seen, folder, label, name, kind):
    assert seen[label]["open"] == [on_windows(folder / f"{name}.xlsx")], seen[label]["say"]
    assert seen[label]["wait"] and kind_of(folder / f"{name}.xlsx") == kind


def test_the_workbooks_hold_what_was_asked_for(seen, folder):
    journal = set(Values(folder / "Q1 & Q2 with bills.xlsx").cells("Actuals").values())
    assert 1_900_000 in journal and 1_952_000 not in journal
    assert "Flagship" in Values(folder / "asks & 'bids' report.xlsx").cells().values()
    assert "CHINCHILLA_OPT" in load_workbook(folder / "runs é to send.xlsx").defined_names
    assert FOLDER in "".join(seen["Make mailable"]["say"])


def test_check_and_help(seen):
    assert "is up to date, and Python answers" in seen["Check"]["say"][0]
    assert any(line.startswith("CHINCHILLA_OPT(") for line in seen["Help"]["list"])
