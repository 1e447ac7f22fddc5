"""The functions' VBA, and what holds for every module of the add-in."""

import re
import subprocess
import sys
import zipfile

import pytest
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.interpreter import Interpreter, VBAObject, method, parse_module

from chinchilla_xl.addin import udfs, xlam
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from support import close
from support.vba import RUNTIME, Server, add_functions, built_modules, run


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    return built_modules(tmp_path_factory.mktemp("addin"))


@pytest.fixture
def stopped(modules):
    excel = ExcelApplication()
    excel.add_workbook()
    add_functions(excel, modules)
    return excel


@pytest.fixture
def excel(stopped):
    stopped.run("UsePython", Server())
    return stopped


def test_every_module_compiles_within_vbas_limits(modules):
    for name, code in modules.items():
        # The parser does not know WithEvents.
        assert parse_module(code.replace("WithEvents ", ""), name=name) is not None
        assert code.isascii() and max(map(len, code.splitlines())) < 1024
        assert not re.search(r"( _\r?\n.*){25}", code)
    users = {name for name, code in modules.items() if "ActiveWorkbook" in code}
    assert users == {"ChinchillaRibbon", "ChinchillaPastes"}


def test_every_function_is_public_with_help(modules):
    for name, function in FUNCTIONS.items():
        assert f"Public Function {name}(" in modules["ChinchillaFunctions"]
        assert f'Macro:=book & "{name}"' in modules["ChinchillaHelp"]
        assert max(len(function.summary), *(len(spec.wizard_help) for spec in function.arguments)) <= 255
        assert len(",".join(spec.name for spec in function.arguments)) < 254


def test_help_is_registered(modules):
    class Application(VBAObject):
        @method
        def MacroOptions(self, Macro, Category, Description, ArgumentDescriptions):
            registered[Macro] = (Description, len(ArgumentDescriptions.items))

    registered, vba = {}, Interpreter()
    vba.add_module(modules["ChinchillaHelp"].replace("ThisWorkbook.Name", '"x.xlam"'), name="Help")
    vba.add_module(
        "Public Application As Object\nSub Use(ByVal a As Object)\nSet Application = a\nEnd Sub", name="Host"
    )
    vba.run("Use", [Application()])
    vba.run("RegisterHelp")
    assert registered == {f"'x.xlam'!{name}": (f.summary, len(f.arguments)) for name, f in FUNCTIONS.items()}


def test_the_interpreter_is_the_one_it_was_built_for(excel):
    assert run(excel, 'FLOPS_6ND("70B", 1.4E+12)') == close(5.88e23)
    assert run(excel, "x = FLOPS_6ND(1, 1)", "Starts") == 1
    assert run(excel, "Started") == f'"{RUNTIME.python}" -E -P -m chinchilla_xl.addin.server $(CLSID)'
    assert re.fullmatch(r"C:\\Users\\Café Łódź & 'Co'\\env\\xlwings(32|64)-[\d.]+\.dll", run(excel, "Loaded"))


def test_results_and_omitted_arguments(excel):
    assert run(excel, "CHINCHILLA_OPT(5.76E+23)") == close([7.224870250e10, 1.328743585e12, 1.974441108])
    assert run(excel, 'CHINCHILLA_OPT(5.76E+23, , "paper")')[0] == close(3.218985915e10)
    assert run(excel, 'Range("A1:A2").Value = 2', 'FLOPS_6ND(Range("A1:A2"), 3)') == [36, 36]
    assert run(excel, 'GPU_SPEC("h100", "name")') == "H100-SXM"


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("CHINCHILLA_OPT(20000000)", 2036),
        ('FLOPS_6ND("TBD", 1)', 2015),
        ("FLOPS_6ND(CVErr(2042), 1)", 2042),
        ('FLOPS_6ND(Range("A:A"), 1)', 2015),
    ],
)
def test_errors_are_real(excel, call, error):
    assert run(excel, call) == f"Error {error}"


def test_one_bad_cell_is_a_real_error_within_an_array(excel):
    fill = [
        'Range("A1").Value = 2',
        'Range("A2").Value = -1',
        'Range("A3").Value = CVErr(2007)',
        'Range("A4").Value = DateSerial(2027, 1, 1)',
    ]
    assert run(excel, *fill, 'FLOPS_6ND(Range("A1:A4"), 3)') == [36, "Error 2036", "Error 2007", "Error 2015"]
    assert run(excel, 'FLOPS_6ND(Range("A4"), 3)') == "Error 2015"
    assert run(excel, 'FLOPS_6ND(Array(2, "x"), 3)') == [36, "Error 2015"]


def test_a_currency_cell_keeps_every_digit(excel):
    fill = ['Range("A1").Value = 2.123456', 'Range("A1").NumberFormat = "$#,##0.00"']
    assert run(excel, *fill, 'TRAIN_COST(1E+23, "H100", Range("A1"))') == close(udfs.TRAIN_COST(1e23, "H100", 2.123456))


def test_why_gives_a_cells_cause(excel):
    fail = ['Range("B2").Formula = "=SQRT(-1)"', 'CallFrom "B2"', "x = CHINCHILLA_OPT(20000000)"]
    assert "use BUDGET_OPT" in run(excel, *fail, 'CHINCHILLA_WHY(Range("B2"))')
    assert "no recorded cause" in run(excel, 'Range("B2").Formula = "=1/0"', 'CHINCHILLA_WHY(Range("B2"))')
    assert run(excel, 'CHINCHILLA_WHY(Range("C9"))') == "No error."


def test_why_gives_each_spilled_cell_its_own_cause(excel):
    spill = ['Range("A1").Value = -1', 'Range("A2").Value = 0', 'Range("C1").Formula2 = "=LN(A1:A2)"', 'CallFrom "C1"']
    assert "not -1" in run(excel, *spill, 'x = FLOPS_6ND(Range("A1:A2"), 1)', 'CHINCHILLA_WHY(Range("C1"))')
    assert "not 0" in run(excel, 'CHINCHILLA_WHY(Range("C2"))')


def test_why_within_an_array_formula(excel):
    enter = [
        'Range("A1").Value = -1',
        'Range("A2").Value = 0',
        'Range("C1:C2").FormulaArray = "=LN(A1:A2)"',
        'CallFrom "C1:C2"',
    ]
    assert "not 0" in run(excel, *enter, 'x = FLOPS_6ND(Range("A1:A2"), 1)', 'CHINCHILLA_WHY(Range("C2"))')


def test_a_python_that_will_not_start_is_tried_once(stopped):
    assert run(stopped, "x = FLOPS_6ND(1, 1)", "FLOPS_6ND(2, 2)") == "Error 2015"
    assert run(stopped, "Starts") == 1
    assert "addin check" in run(stopped, "CHINCHILLA_WHY(CVErr(2015))")


@pytest.mark.parametrize("text", ['a "b" & c', "Café\n東京 🙂", "x" * 900, ""])
def test_text_stays_text(text):
    vba = Interpreter()
    vba.add_module(f"Function Shown()\nShown = {xlam.vba_text(text)}\nEnd Function", name="Text")
    assert vba.run("Shown").encode("utf-16", "surrogatepass") == text.encode("utf-16")


@pytest.mark.parametrize(("seconds", "starts"), [(1, 2), (120, 1)])
def test_a_slow_failure_is_not_retried_until_the_user_asks(stopped, seconds, starts):
    call = "x = FLOPS_6ND(1, 1)"
    assert run(stopped, f"StartTakes = {seconds}", call, "TestNow = TestNow + 1", call, "Starts") == starts
    assert ("ChinchillaRetry" in run(stopped, "CHINCHILLA_WHY(CVErr(2015))")) == (seconds > 1)
    assert run(stopped, "AllowRetry", call, "Starts") == starts + 1


def test_store_excel_fails_at_once_with_the_way_round(excel):
    why = run(excel, r'TestPath = "C:\Program Files\WindowsApps\Microsoft.Office"', "CHINCHILLA_WHY(CVErr(2015))")
    assert "Microsoft Store" in why and "embed" in why and run(excel, "Starts") == 0


def test_a_cause_is_forgotten_once_the_call_succeeds(excel):
    early = ['Range("B2").Formula = "=""a""+1"', 'CallFrom "B2"', "x = FLOPS_6ND(Empty, 1)"]
    assert "params is blank" in run(excel, *early, 'CHINCHILLA_WHY(Range("B2"))')
    assert "params is blank" in run(excel, "x = FLOPS_2ND(2, 1)", 'CHINCHILLA_WHY(Range("B2"))')
    assert "no recorded cause" in run(excel, "x = FLOPS_6ND(2, 1)", 'CHINCHILLA_WHY(Range("B2"))')


def test_a_whole_plan_comes_through(excel):
    cells = ['Range("A1").Value = "budget"', 'Range("B1").Value = "20M"']
    assert run(excel, *cells, 'CHINCHILLA_PLAN(Range("A1:B1"), "total_cost")') == close(20e6)


def test_the_analyser_finds_no_fault_and_would_find_one(tmp_path, monkeypatch):
    def analysed():
        xlam.build(tmp_path / "addin.xlam", RUNTIME)
        words = [sys.executable, "-m", "pyvbaanalysis", "--fail-level", "warning", tmp_path / "addin.xlam"]
        return subprocess.run(words, capture_output=True, text=True)

    assert (found := analysed()).returncode == 0, found.stdout
    monkeypatch.setattr(xlam, "_RETRY", xlam._RETRY.replace("AllowRetry", "AllowRety"))
    assert analysed().returncode != 0


def test_the_add_in_names_no_stranger(tmp_path):
    xlam.build(tmp_path / "addin.xlam", RUNTIME)
    with zipfile.ZipFile(tmp_path / "addin.xlam") as package:
        names = re.findall(r"<(?:dc:creator|cp:lastModifiedBy)>([^<]*)", package.read("docProps/core.xml").decode())
    assert names == ["chinchilla-xl"] * 2
