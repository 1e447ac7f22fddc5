"""The ribbon: its XML, and each button from its VBA callback to the finished workbook."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.resources import files
from xml.etree.ElementTree import fromstring

import pytest
from openpyxl import Workbook, load_workbook

from chinchilla_xl.addin import presses, xlam
from chinchilla_xl.addin import ribbon as tab
from chinchilla_xl.addin.questions import answered
from chinchilla_xl.addin.steps import say
from chinchilla_xl.cli.main import main
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.workbooks.saved.mark import FORMATS, kind_of
from support import ROOT
from support.office import Values
from support.ribbon import NO, OFFERED, YES, Ribbon, choosing
from support.vba import RUNTIME, built_modules, run

SHEET = '-Q1 "R&D" 東京'


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    return built_modules(tmp_path_factory.mktemp("addin"))


@pytest.fixture
def ribbon(modules):
    return Ribbon(modules)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "Ana's R&D; $HOME %PATH% Łódź").mkdir()
    return folder


def table(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_its_xml_passes_the_schema_and_a_fault_would_not(tmp_path, monkeypatch):
    def errors():
        xlam.build(tmp_path / "addin.xlam", RUNTIME)
        words = [sys.executable, "-m", "openxml_audit.cli", "--output", "json", "--format", "microsoft365"]
        return json.loads(subprocess.run([*words, tmp_path / "addin.xlam"], capture_output=True).stdout)[0]["errors"]

    assert errors() == []
    with zipfile.ZipFile(tmp_path / "addin.xlam") as package:
        assert f'Type="{tab.RELATIONSHIP}" Target="{tab.PART}"' in package.read("_rels/.rels").decode()
    spoilt = tab.xml().replace(b'"large"', b'"huge"')
    monkeypatch.setattr(tab, "xml", lambda: spoilt)
    assert not xlam.inspect(tmp_path / "addin.xlam")[1] and errors()


def test_its_attributes_are_the_schemas_which_the_audit_does_not_check():
    path = files("openxml_audit") / "data/openxml/schemas/schemas_microsoft_com_office_2009_07_customui.json"
    known = {each["Name"]: each.get("Attributes", ()) for each in json.loads(path.read_text())["Types"]}
    for parent in fromstring(tab.xml()).iter():
        for element in (each for each in parent if each.attrib):
            name = element.tag.partition("}")[2]
            kind = name.title() + "Regular" * parent.tag.endswith("menu")
            assert element.attrib.keys() <= {each["QName"][1:] for each in known[f"mso14:CT_{kind}/mso14:{name}"]}


def test_every_callback_exists_and_every_workbook_can_be_started(modules):
    buttons = list(fromstring(tab.xml()).iterfind(".//{*}button"))
    assert len({button.get("id") for button in buttons}) == len(buttons) == 15
    for button in buttons:
        assert f"Public Sub {button.get('onAction')}(ByVal control As Object)" in "".join(modules.values())
    assert [button.label.lower() for button in tab.NEW] == list(FORMATS)


def test_new_returns_at_once_and_opens_the_workbook_later(ribbon, folder):
    ribbon.click("Split", folder / "mine.xlsx")
    assert (ribbon.host.timers, ribbon.host.opened) == (["ChinchillaPoll"], [])
    assert "is working" in run(ribbon.excel, "Application.StatusBar")
    assert ribbon.press("Check", NO) == "The last button is still working. Stop it?"
    assert list(map(kind_of, ribbon.host.opened)) == ["split"]
    assert run(ribbon.excel, "Application.StatusBar") is False


def test_a_button_can_be_stopped(ribbon, folder, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *words, **more: started.append(start(*words, **more)) or started[-1]
    )
    ribbon.click("Plan", folder / "plan.xlsx")
    ribbon.press("Split", YES, False)
    assert started[0].returncode not in (None, 0) and (ribbon.host.opened, list(folder.iterdir())) == ([], [])


def test_no_file_is_replaced(ribbon, folder):
    mine = table(folder / "mine.xlsx")
    before = table(folder / "mine to send.xlsx").read_bytes(), mine.read_bytes()
    ribbon.open(mine)
    said = ribbon.press("Make mailable", mine, "https://example.invalid/a.xlsx", OFFERED)
    assert "mine.xlsx exists" in said and "on this computer" in said and "functions added" in said
    assert ribbon.host.opened == [folder / "mine to send 2.xlsx"]
    assert "CHINCHILLA_OPT" in load_workbook(ribbon.host.opened[0]).defined_names
    assert ((folder / "mine to send.xlsx").read_bytes(), mine.read_bytes()) == before
    assert not ribbon.host.copies[0].parent.exists()


def test_batch_reads_the_active_sheet_and_passes_an_answer_back(ribbon, folder):
    rows = [("Name", "Budget", "Status"), ("A", 5e6, "live"), ("B", 7e6, "cancelled")]
    ribbon.open(table(folder / "-asks.xlsx", Other=[("Name", "Budget"), ("C", 1e6)], **{SHEET: rows}), SHEET)
    ribbon.press("Batch report", OFFERED, "")
    assert ribbon.host.opened == [] and not ribbon.host.copies[0].exists()
    said = ribbon.press("Batch report", OFFERED, "99", choosing("--where Status=live"))
    assert "Type a number from 1 to" in said and ribbon.host.opened == [folder / "-asks report.xlsx"]
    cells = set(Values(ribbon.host.opened[0]).cells().values())
    assert "A" in cells and not {"B", "C"} & cells


def test_fit_takes_a_text_file(ribbon, folder):
    ribbon.open(folder / shutil.copy(ROOT / "examples/synthetic-runs.csv", folder), "synthetic-runs")
    ribbon.press("Fit a law", OFFERED)
    assert list(map(kind_of, ribbon.host.opened)) == ["law"]


@pytest.mark.parametrize(("kind", "becomes"), [("split", "plan"), ("portfolio", "portfolio")])
def test_upgrade(ribbon, folder, kind, becomes):
    assert main(["template", kind, "-o", str(folder / "old.xlsx")]) == 0
    ribbon.open(folder / "old.xlsx")
    said = ribbon.press("Upgrade", OFFERED)
    assert list(map(kind_of, ribbon.host.opened)) == [becomes], said


def test_import_bills_asks_again_after_an_answer_that_is_refused(ribbon, folder):
    words = ["plan", "--budget", "20M", "--start-date", "2027-02-01", "--approve", "-o", str(folder / "plan.xlsx")]
    assert main(words) == 0
    bills = [folder / "feb & co.csv", folder / "mar.csv"]
    bills[0].write_text("Date,Amount,Project\n2027-02-28,1900000,東京\n2027-02-28,52000,web\n", "utf-8")
    bills[1].write_text("Date,Amount,Project\n2027-03-31,3000000,東京\n2027-03-31,1000,web\n", "utf-8")
    ribbon.open(folder / "plan.xlsx")
    line, skip = "--map Project=VALUE=LINE", "--map Project=VALUE=skip"
    mistyped, mended = (choosing(line), "東京", "rum"), (choosing(line, skip), "東京", "run", "web")
    said = ribbon.press("Import bills", bills, OFFERED, *mistyped, *mended)
    assert "東京: " in said and "web: " in said
    assert "--map takes" in said and ribbon.host.opened == [folder / "plan with bills.xlsx"]
    journal = set(Values(ribbon.host.opened[0]).cells("Actuals").values())
    assert {1_900_000, 3_000_000, "Final run"} <= journal and 52_000 not in journal


def test_import_bills_takes_a_portfolio_and_asks_whose_they_are(ribbon, folder):
    (folder / "asks.csv").write_text("name,ask\nSearch,2M\nAds,1M\n")
    options = ["--budget", "5M", "--start-date", "2027-02-01", "--approve", "-o", str(folder / "teams.xlsx")]
    assert main(["portfolio", str(folder / "asks.csv"), *options]) == 0
    (bill := folder / "feb.csv").write_text("Date,Team,Amount\n2027-02-28,Search,300000\n2027-02-28,Ads,200000\n")
    ribbon.open(folder / "teams.xlsx")
    ribbon.press("Import bills", [bill], OFFERED, choosing("--request Team"))
    book = Values(ribbon.host.opened[0])
    assert [book.row("Spend", name)[1] for name in ("Search", "Ads")] == [3e5, 2e5]


def test_a_failure_shows_the_commands_message_under_the_workbooks_name(ribbon, folder):
    ribbon.open(table(folder / "mine.xlsx"))
    assert ribbon.press("Upgrade", OFFERED).splitlines()[-1].startswith("mine.xlsx is no workbook that chinchilla-xl")
    assert ribbon.host.opened == []


def test_a_step_that_excel_fails_ends_the_button(ribbon, folder):
    ribbon.open(table(folder / "mine.xlsx"))
    ribbon.host.refusal = "The disk is full."
    assert re.search("Excel could not copy .*The disk is full", ribbon.press("Upgrade", OFFERED))
    assert list(folder.iterdir()) == [folder / "mine.xlsx"]


@pytest.mark.parametrize(
    "label", ["Import bills", "Batch report", "Upgrade", "Make mailable", "Approve", "Close month"]
)
def test_with_no_workbook(ribbon, label):
    assert ribbon.press(label).startswith("Open a workbook first")


def test_with_no_python(ribbon):
    run(ribbon.excel, "Set Python = Nothing", "1")
    assert re.search("addin check.*Python process exited", ribbon.press("Check"))


def test_a_python_that_was_restarted_says_so():
    restarted = "from chinchilla_xl.addin.presses import proceed; print(proceed(True), proceed(True))"
    assert re.search(
        "Choose the button again.*done", subprocess.check_output([sys.executable, "-c", restarted], text=True)
    )
    assert "addin install" in presses.press("chinchillaGone", "", "", "")[0][1]


def test_check_shows_the_commands_verdict(ribbon):
    assert "needs Excel on Windows" in ribbon.press("Check")


def test_why(ribbon):
    assert ribbon.press("Why?") == "Select a cell first."
    ribbon.excel.add_workbook()
    run(ribbon.excel, 'Range("A1").Formula = "=SQRT(-1)"', 'CallFrom "A1"', "CHINCHILLA_OPT(20000000)")
    assert "use BUDGET_OPT" in ribbon.press("Why?")


def test_help_lists_every_function(ribbon):
    assert ribbon.press("Help") == ""
    lines = run(ribbon.excel, "ActiveSheet.UsedRange.Value2")
    assert {function.signature for function in FUNCTIONS.values()} <= set(map(str, lines))
    assert run(ribbon.excel, 'Array(Range("A1").Font.Bold, Range("A2").Font.Bold)') == [True, False]


def test_a_long_message_is_shown_whole_in_boxes_that_hold_it():
    text = "\n".join(["a line of forty letters, or thereabouts."] * 60 + ["x" * 2000])
    pages = [page for _, page in say(text)]
    assert max(map(len, pages)) < 1000 and "".join(pages).replace("\n", "") == text.replace("\n", "")


def test_a_blank_is_filled_though_the_header_has_its_letters():
    answer = {"meaning": "", "words": ["--map", "LINE=VALUE=LINE"], "blanks": ["VALUE", "LINE"]}
    steps = answered({"sentence": "", "details": [], "answers": [answer]})
    with pytest.raises(StopIteration) as end:
        for reply in (None, "1", "a LINE", "run"):
            steps.send(reply)
    assert end.value.value == ["--map=LINE=a LINE=run"]


def test_the_command_gives_its_questions_as_json_only_when_asked(command, tmp_path):
    (tmp_path / "asks.csv").write_text("Name,Budget,Status\nA,5M,live\nB,7M,cancelled\n")
    words = ("batch", "asks.csv", "-o", "report.csv")
    status, out, said = command("--questions-as-json", *words)
    assert command(*words) == (status, "", said) and status == 2
    (question,) = json.loads(out)["questions"]
    assert question["sentence"] in said and question.keys() == {"sentence", "details", "answers"}
    assert all(command(*words, "--force", *answer["words"])[0] == 0 for answer in question["answers"])
