"""Other people's tables give the right answer or a question, and each question's answer gets the table through."""

import json
import shlex
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from chinchilla_xl.core.fit.evidence import load_law
from chinchilla_xl.core.model.solvers import optimum
from support import close, shared, synthetic_runs
from support.office import Values, convert


def holds(rows, expected):
    return all(
        list(rows[name]) == (values if isinstance(values[0], str) else close(values))
        for name, values in expected.items()
    )


def fault(name):
    return shared(f"inputs/faults/{name}")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("group-of-one.csv", {"budget": [5e6, 3e6, 2e6]}),
        ("subtotals-with-chip.csv", {"budget": [5e6, 3e6, 2e6, 1e6]}),
        (
            "asks.csv",
            {"budget": [24e6, 14e6, 12e6, 6e6], "price": [2.1] * 4, "name": ["Core", "Code", "Vision", "Speech"]},
        ),
        ("thousands-in-digits.csv", {"budget": [5e6]}),
        ("training-hardware.csv", {"gpu": ["A100-80GB"], "gpus": [256]}),
        ("total-and-active.csv", {"params": [20e9, 7e9], "sparsity": [20, 1], "tokens": [10e12, 2e12]}),
        ("size-and-compute.csv", {"params": [7e9], "tokens": [2e12]}),
        ("format-in-last-row.xlsx", {"budget": [5e6, 3e6]}),
    ],
)
def test_files_that_are_understood(planned, name, expected):
    rows = planned(fault(name))
    assert holds(rows, expected)


@pytest.mark.parametrize(
    ("name", "question", "answers", "expected"),
    [
        ("pivot.csv", "--ignore", "--ignore 2 --ignore 5", {"budget": [2e6, 1e6, 5e6, 3e6]}),
        ("hidden-row.xlsx", "--hidden", "--hidden skip", {"budget": [5e6, 1e6]}),
        ("canadian.csv", "price is needed", "--price 4", {"currency": ["CAD"]}),
        (
            "contingency-amount.xlsx",
            "--unit contingency=M",
            "--unit contingency=M --ignore 3",
            {"contingency": [0.025]},
        ),
        ("unit-on-one-column.csv", "--unit output_tokens", "--unit output_tokens=T", {"output_tokens": [2e12]}),
        (
            "bare-billions.csv",
            "--unit params=B",
            "--unit params=B --unit tokens=B",
            {"params": [30e9], "tokens": [6e11]},
        ),
        (
            "tokens-served.csv",
            "output_tokens=Tokens served",
            "--column 'output_tokens=Tokens served' --only-serves",
            {"output_tokens": [1e13], "train_cost": [0]},
        ),
        (
            "instance-prices.csv",
            "--column gpu=AcceleratorName",
            "--column gpu=AcceleratorName --column priced_gpus=AcceleratorCount",
            {"gpu": ["A100-80GB", "H100-SXM"], "price": [1.5, 2.7]},
        ),
        ("experts-and-epochs.csv", "mixture of experts", "--ignore 2", {"tokens": [4e11], "unique_tokens": [1e11]}),
    ],
)
def test_files_that_raise_a_question(command, planned, name, question, answers, expected):
    status, _, said = command("batch", fault(name), "-o", "report.csv")
    assert status and question in said
    rows = planned(fault(name), *shlex.split(answers))
    assert holds(rows, expected)


def test_a_title_that_gives_a_period(planned):
    rows = planned(fault("monthly-title.csv"), "--service-months", "10")
    assert holds(rows, {"input_tokens": [3e12], "output_tokens": [8e11], "budget": [2e7]})


def test_a_file_that_is_no_plan(command):
    assert "no header row" in command("batch", fault("not-a-plan.csv"), "-o", "report.csv")[2]


def test_alternatives_have_no_total_and_budgets_are_shown_in_full(command):
    for name in ("scenarios", "asks"):
        for suffix in ("html", "xlsx"):
            assert command("batch", fault(f"{name}.csv"), "-o", f"{name}.{suffix}")[0] == 0
    assert "$135M" not in Path("scenarios.html").read_text("utf-8")
    assert not [value for value in Values("scenarios.xlsx").cells("Summary").values() if value == close(135e6)]
    page = Path("asks.html").read_text("utf-8")
    assert "against a budget of $12.0M" in page
    assert "$56.0M" in page and page.index("Columns not used") > page.index("Assumptions")
    assert 56e6 in Values("asks.xlsx").cells("Summary").values()


@pytest.mark.parametrize(
    ("name", "answers", "size", "note"),
    [
        ("runs-side-column.csv", [], 35.0e9, "D/N"),
        ("runs-sweep.csv", [], 36.0e9, "the best trial"),
        ("runs-two-datasets.csv", ["--where", "dataset=web"], 35.0e9, ""),
    ],
)
def test_runs_that_fit(command, name, answers, size, note):
    status, _, said = command("fit", fault(name), "-o", "law.json", *answers)
    assert status == 0 and note in said
    assert optimum(1e23, law=load_law(Path("law.json"))).params == close(size, 2e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("runs-checkpoints.csv", "last checkpoint"),
        ("runs-two-datasets.csv", "--where dataset=web"),
        ("runs-in-millions.csv", "--unit params"),
    ],
)
def test_runs_that_raise_a_question(command, name, cause):
    status, _, said = command("fit", fault(name))
    assert status == 2 and cause in said


@pytest.mark.parametrize("name", ["runs-lopsided.csv", "runs-without-embeddings.csv"])
@pytest.mark.parametrize("law", ["law.json", "law.xlsx"])
def test_a_doubt_leads_the_fit_and_its_plans(command, name, law):
    assert "embeddings" in command("fit", fault(name), "-o", law)[1].splitlines()[0]
    printed = command("plan", "--budget", "20M", "--law", law, "-o", "plan.xlsx")[1]
    assert "embeddings" in printed[:400] and "embeddings" in Values("plan.xlsx").text("Summary")


def test_json_lines_with_perplexity_and_diverged_runs(command, tmp_path):
    runs = [
        {"n_params": n, "tokens": d, "val_ppl": 2.718281828459045**loss}
        for n, d, loss in zip(*synthetic_runs(20, 0, noise=0), strict=True)
    ]
    runs += [{"n_params": 2e10, "tokens": 1e13, "val_ppl": ppl} for ppl in (None, 5000.0)]
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    _, printed, said = command("fit", "runs.jsonl", "--json")
    assert json.loads(printed)["alpha"] == close(0.3478, 1e-5) and "diverge" in said


def projects(path, then=lambda book, sheet: None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("name", "budget"), ("A", 5e6), ("B", 3e6)]):
            sheet.write_row(row, 0, cells)
        then(book, sheet)
    return path


STRICT = [
    ("schemas.openxmlformats.org/spreadsheetml/2006/", "purl.oclc.org/ooxml/spreadsheetml/"),
    (
        "schemas.openxmlformats.org/officeDocument/2006/relationships",
        "purl.oclc.org/ooxml/officeDocument/relationships",
    ),
]
BAD_TITLES = '<definedNames><definedName name="_xlnm.Print_Titles" localSheetId="0">#N/A</definedName></definedNames>'


@pytest.mark.parametrize(
    "changes",
    [
        [("</sheets>", f"</sheets>{BAD_TITLES}")],
        [('<family val="2"/>', '<family val="34"/>')],
        [('<fill><patternFill patternType="gray125"/></fill>', "<fill/>")],
        STRICT,
    ],
)
def test_workbooks_that_excel_opens_are_not_called_damaged(command, planned, tmp_path, changes):
    with zipfile.ZipFile(projects(tmp_path / "plain.xlsx")) as plain, zipfile.ZipFile("odd.xlsx", "w") as odd:
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
        for old, new in changes:
            assert old in "".join(parts.values())
            parts = {name: text.replace(old, new) for name, text in parts.items()}
        for name, text in parts.items():
            odd.writestr(name, text)
    assert list(planned("odd.xlsx").budget) == [5e6, 3e6]
    status, _, said = command("embed", "odd.xlsx", "-o", "embedded.xlsx")
    assert status == 0 or (changes is STRICT and "Strict" in said)


def test_far_formats_and_notes_under_an_excel_table_are_not_rows(planned, tmp_path):
    def decorate(book, sheet):
        sheet.add_table("A1:B3", {"columns": [{"header": "name"}, {"header": "budget"}]})
        sheet.write_row("A5", ["Checked by finance", "See the memo"])
        bold = book.add_format({"bold": True})
        for row in range(5000):
            sheet.write_blank(row, 16383, None, bold)

    assert list(planned(projects(tmp_path / "book.xlsx", decorate)).name) == ["A", "B"]


@pytest.mark.parametrize("extension", ["xls", "ods"])
def test_hidden_rows_in_older_formats(command, planned, tmp_path, extension):
    book = projects(tmp_path / "book.xlsx", lambda _, sheet: sheet.set_row(1, options={"hidden": True}))
    (path,) = convert([book], extension, tmp_path)
    assert "hides row 2" in command("batch", path, "-o", "report.csv")[2]
    assert [list(planned(path, "--hidden", answer).name) for answer in ("skip", "keep")] == [["B"], ["A", "B"]]


@pytest.mark.parametrize("name", ["sardana_runs.csv", "chinchilla_runs.csv"])
def test_published_runs_raise_no_question_and_all_count(command, name):
    status, _, said = command("fit", shared(f"data/{name}"))
    assert status == 0 and "Kept" not in said


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("En miles de euros\nProject,Budget,Price\nA,5000,2\n", "--unit"),
        ("単位：百万円\nProject,Budget\nA,5000\n", "--unit"),
        ("Project,Budget\nResearch,8M\nA,5M\nB,3M\nProduct,3M\nC,2M\nD,1M\n", "--ignore 2 --ignore 5"),
        ("Project,Budget\nA,8M\nof which experiments,3M\n", "part of another row"),
        ("Project,Budget,Status\nA,8M,Approved\nB,3M,Cancelled\n", "--where Status"),
        ("Project,Budget,Price,Discount\nA,8M,3,30%\n", "a discount"),
        ("Project,Budget,Price per node-hour\nA,8M,24\n", "per 8 GPUs"),
    ],
)
def test_more_kinds_of_question(command, text, question):
    Path("table.csv").write_text(text, "utf-8")
    status, _, said = command("batch", "table.csv", "-o", "report.csv")
    assert status and question in said


def test_a_nodes_price(planned):
    Path("table.csv").write_text("Project,Budget,Price per node-hour\nA,8M,24\n")
    assert list(planned("table.csv", "--unit", "price=per 8 GPUs").price) == [3]


@pytest.mark.parametrize(("title", "kinds"), [("arch", ("dense", "moe")), ("epochs", ("1", "4"))])
def test_runs_of_different_kinds_are_a_question(command, title, kinds):
    rows = (
        f"{n},{d},{loss},{kinds[at % 2]}" for at, (n, d, loss) in enumerate(zip(*synthetic_runs(30, 0), strict=True))
    )
    Path("runs.csv").write_text("\n".join([f"params,tokens,loss,{title}", *rows]))
    assert f"--where {title}={kinds[0]}" in command("fit", "runs.csv")[2]
    assert command("fit", "runs.csv", "--where", f"{title}={kinds[0]}")[0] == 0
