import csv
import os
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook

from chinchilla_xl.addin import udfs
from chinchilla_xl.core import LAWS, InputError, plan
from chinchilla_xl.core.finance.lines import LINE_LABELS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.workbooks.batch import batch, csv_report
from support import CONTRACT_EXAMPLE, close, oracle, picked, program, random_plans
from support.answers import APPROACHES, YEARS
from support.office import Values, convert

COMMAND = [sys.executable, "-m", "chinchilla_xl.cli"]
NAMES = ["=1+1", '<script>document.title="x"</script> & co', "@MAX(A1)", "-2+3", 'a,"b"\nc', "../../con", "../../con"]


def test_a_row_a_plan_and_the_functions_agree():
    pick, names = random.Random(0), ["params", "tokens", "loss", "train_cost", "serve_cost"]
    rows = [
        {
            "budget": 10 ** pick.uniform(5, 9),
            "gpu": pick.choice(["H100", "A100", "B200"]),
            "law": pick.choice(list(LAWS)),
        }
        | pick.choice([{}, {"input_tokens": 10 ** pick.uniform(9, 14), "output_tokens": 1e11}])
        | pick.choice([{}, {"unique_tokens": 10 ** pick.uniform(10, 13)}])
        | pick.choice([{}, {"price": 3.3, "mfu": 0.4}])
        for _ in range(60)
    ]
    for inputs, (_, row) in zip(rows, batch(pd.DataFrame(rows)).iterrows(), strict=True):
        made = plan(**inputs)
        assert picked(row, names) == close(picked(made.results, names), 1e-9)
        assert row.alerts == " ".join(made.alerts)
        if "replica" not in row.alerts:
            assert udfs.BUDGET_OPT(**inputs) == [close(list(row[names]), 1e-12)]


@pytest.mark.parametrize(("at_once", "spared"), [(60_000, 1000), (300, 1)])
def test_every_input_is_a_column(at_once, spared, monkeypatch):
    monkeypatch.setattr("chinchilla_xl.core.tracing.cases._ROWS_SPARED", spared)
    monkeypatch.setattr("chinchilla_xl.core.finance.blocks._CELLS_AT_ONCE", at_once)
    rows = [CONTRACT_EXAMPLE, *map(random_plans.business, range(100)), *map(random_plans.single_values, range(100))]
    for inputs, (_, row) in zip(rows, batch(pd.DataFrame(rows)).iterrows(), strict=True):
        try:
            made = plan(**inputs)
        except InputError as error:
            assert row.status.endswith(str(error))
            continue
        found = {
            name: None if pd.isna(cell) else str(cell.date()) if hasattr(cell, "date") else cell
            for name, cell in row.items()
        }
        assert {name: found[name] for name in RESULTS} == {
            name: pytest.approx(value, rel=1e-7, abs=1e-3) if isinstance(value, float) else value
            for name, value in made.results.items()
        }
        assert (row.advice, row.alerts) == (made.advice, " ".join(made.alerts))
    assert batch(pd.DataFrame([dict.fromkeys(PLAN_INPUTS) | {"budget": 1e6}])).attrs["notes"] == []


def test_every_row_of_a_mixed_table_spends_its_budget_though_some_searches_end_early():
    rows = batch(pd.DataFrame(map(random_plans.business, range(3000))))
    rows = rows[rows.limited_by == "budget"]
    used = rows.budget_cash / (rows.budget * (1 - rows.contingency))
    assert len(rows) > 1800 and used.max() <= 1 + 1e-11
    # Money is left only where a larger model needs a replica of twice the GPUs. The search may stop short of that
    # step: by under a hundredth in size, except for tiny models.
    for place, row in rows[(used < 1 - 1e-8) & (rows.params > 1e9)].iterrows():
        assert oracle.replica(oracle.inputs(random_plans.business(place)), row.params * 1.01) > row.replica_gpus, place


def test_slow_growth_that_would_take_decades_to_fill_a_replica():
    inputs = {"budget": 5e6, "input_tokens": 1e8, "output_tokens": 2.5e7, "growth": 0.001}
    rows = batch(pd.DataFrame([inputs, inputs | {"growth": 0}]))
    assert list(rows.params) == close([plan(**inputs).result.params] * 2)


def test_the_right_answers_as_rows():
    cases = [case for case in (*YEARS.values(), *APPROACHES.values()) if not case[0].keys() & {"contracts", "by_month"}]
    rows = batch(pd.DataFrame(inputs for inputs, _ in cases))
    for (_, expected), (_, row) in zip(cases, rows.iterrows(), strict=True):
        assert picked(row, expected) == close(expected, 1e-6)
    assert list(rows.basis[-3:]) == ["approach", "approach", "budget"] and set(rows.recommended[-3:]) == {"adapt"}


def test_reports_of_rows_that_train_nothing(command, tmp_path):
    (tmp_path / "table.csv").write_text(
        "name,approach,API bill ($k per month),open_params,other\nChat,api,40,,\nSearch,adapt,400,70B,\n"
    )
    words = ["--api-price-in", 0.75, "--api-price-out", 4.5, "--launch-days", 30, "--contingency", "20%"]
    for name in ("report.csv", "report.xlsx", "report.html"):
        assert command("batch", "table.csv", "-o", name, *words)[0] == 0
    rows, values, page = pd.read_csv("report.csv"), Values("report.xlsx"), Path("report.html").read_text("utf-8")
    assert (rows.api_cost[0], rows.ask[0], rows.api_cost[1]) == close((960e3, 1.2e6, 400e3 * 30 * 12 / 365))
    assert all(advice in values.text("Results") and advice in page for advice in rows.advice)
    lines = [rows[name].sum() for name in LINE_LABELS if rows[name].any()]
    assert values.row("Summary", "Total")[: len(lines) + 2] == close([*lines, sum(lines), sum(lines) / 0.8])
    assert "nan" not in page.lower().split() and ">nan<" not in page.lower()


def test_no_two_columns_of_a_report_share_a_title(command, tmp_path):
    row = dict.fromkeys(PLAN_INPUTS, "") | {"budget": "1M", "params": "7B", "tokens": "1T"}
    pd.DataFrame([row]).to_csv(tmp_path / "table.csv", index=False)
    assert command("batch", "table.csv", "-o", "report.xlsx")[0] == 0
    titles = [cell.value for cell in load_workbook("report.xlsx")["Results"][4]]
    assert len(titles) > len(PLAN_INPUTS) and [title for title in titles if titles.count(title) > 1] == []


def test_a_column_of_dates_may_have_gaps_or_be_all_the_same():
    days = pd.to_datetime(["2027-06-30", None, "2027-04-30"])
    table = pd.DataFrame({"budget": 5e6, "gpus": 256, "deadline": days, "start_date": days[2] - pd.Timedelta(days=60)})
    rows = batch(table.assign(agreed=days))
    assert list(rows.limited_by) == ["deadline", "budget", "deadline"] and list(rows.days[::2]) == close([121, 60])
    assert list(rows.agreed) == ["2027-06-30", "", "2027-04-30"]
    assert list(batch(table.assign(gpu="H10000")).status.str[:17]) == [f"Row {row}, column gpu" for row in (1, 2, 3)]


@pytest.mark.parametrize("seed", range(8))
def test_typed_columns_with_gaps_read_as_their_cells_do(seed):
    pick = random.Random(seed)
    days = [pd.Timestamp(day) for day in ("2027-02-01", "2027-09-30 18:30", "2028-01-31", "1800-01-01")]
    choices = {
        "name": [1.0, 2.5, None],
        "Budget ($M)": [20.0, 45.0, 8.0, -1.0, float("inf"), None],
        "price": [2.95, 3.5, None],
        "gpus": [512.0, 2048.0, 1.5, None],
        "MFU %": [30.0, None],
        "start_date": [days[0], None],
        "deadline": [*days[1:], None],
        "budget_end": [days[2].tz_localize("Asia/Tokyo"), None],
        "fixed_costs": [None] * 9 + [days[0]],
        "contract_end": [None] * 9 + [46_500.0],
        "comment": pick.choice([[1.5, None], [days[1], None]]),
    }
    cells = {title: pick.choices(values, k=40) for title, values in choices.items()}
    typed, plain = pd.DataFrame(cells), pd.DataFrame(cells, dtype=object)
    report = batch(typed, keep=["1-40"])
    assert typed["price"].dtype == float and typed["deadline"].dtype.kind == "M" and "ok" in set(report["status"])
    pd.testing.assert_frame_equal(report, batch(plain, keep=["1-40"]))


def test_long_ids_keep_every_digit():
    ids = [1234567890123456789, 1234567890123456790]
    rows = batch(pd.DataFrame({"name": ids, "budget": [10**6, 2 * 10**6], "ticket": ids}))
    assert list(rows.ticket) == ids and list(rows.name) == list(map(str, ids))


def test_a_row_without_a_budget_gets_a_cluster_for_its_own_cost():
    (row,) = batch(pd.DataFrame({"params": [7e10], "tokens": [2e12]})).itertuples()
    # 873,813 hours in 180 days.
    assert row.gpus == 208


def test_the_three_kinds_of_row():
    table = pd.DataFrame(
        {"budget": [None, None, None, 2e6], "flops": [5.76e23, 5.76e23, None, None], "input_tokens": [0, 1e12, 0, 0]}
        | {"params": [None, None, "175B", "175B"], "tokens": [None, None, "300B", "300B"], "Owner": list("abcd")},
        index=list("wxyz"),
    )
    rows = batch(table)
    assert list(rows.index) == list("wxyz") and list(rows.Owner) == list("abcd") and "Owner" in rows.attrs["notes"][0]
    assert list(rows.params) == close([7.224870250e10, 5.011131446e10, 175e9, 175e9])
    assert rows.train_cost["w"] == close(udfs.TRAIN_COST(5.76e23, "H100"), 1e-12)
    assert rows.optimal_params["y"] == close(udfs.CHINCHILLA_OPT(3.15e23, "params"))
    assert rows.optimal_params["z"] == close(plan(budget=2e6).result.params)
    assert rows.over_budget["z"] == close(rows.total_cost["z"] - 2e6)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"budget": 1e6, "flops": 1e22}, "give one"),
        ({"params": 7e9}, "go together"),
        ({"params": 7e9, "tokens": 1e12, "flops": 1e25}, "not 6 ×"),
        ({"approach": "adapt", "params": 7e9, "tokens": 1e9}, "An open model has open_params"),
        ({"approach": "train", "mfu": 0.3}, "needs a budget"),
        ({"budget": "€1M"}, "price is needed"),
        ({"budget": True}, "not a number"),
        ({"budget": pd.Timestamp("2027-01-01")}, "a date"),
        ({"budget": 1e6, "fixed_costs": 2e6}, "fixed_costs"),
    ],
)
def test_a_bad_row_keeps_its_place(row, cause):
    rows = batch(pd.DataFrame([{"budget": 1e6}, row, {"budget": 2e6}]))
    assert cause in rows.status[1] and rows.status[1].startswith("Row 2")
    assert list(rows.total_cost.fillna(0)) == close([1e6, 0, 2e6]) and rows.alerts[1] == ""


def test_options_fill_only_what_is_blank():
    rows = batch(
        pd.DataFrame({"Budget ($M)": [5, None], "MFU %": [None, 30], "law": [None, "paper"]}),
        budget="2M",
        mfu=0.4,
        law=LAWS["sardana"],
    )
    assert rows[["budget", "mfu", "law"]].to_numpy().tolist() == [[5e6, 0.4, "sardana"], [2e6, 0.3, "paper"]]
    assert list(batch(pd.DataFrame({"input_tokens": [0, 1e12]}), budget=1e6).total_cost) == close([1e6, 1e6])
    with pytest.raises(InputError, match="40%"):
        batch(pd.DataFrame({"budget": [1e6]}), mfu=40)


@pytest.fixture
def table(tmp_path):
    rows = [
        ["name", "budget", "remark", "price"],
        *([name, "$1M", "=2+2", ""] for name in NAMES),
        ["Euro", "€5M", "", 3],
        ["Bad", "TBD", "", ""],
    ]
    with (tmp_path / "table.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return tmp_path / "table.csv"


def test_the_csv_report(command, table):
    status, _, said = command("batch", table, "-o", "report.csv")
    assert status == 1 and "remark" in said and "Row 10, column budget: 'TBD' is not a number." in said
    rows = pd.read_csv("report.csv")
    assert list(rows.name[:5]) == ["'=1+1", NAMES[1], "'@MAX(A1)", "'-2+3", NAMES[4]] and rows.remark[0] == "'=2+2"
    assert rows.params[0] == close(plan(budget=1e6).result.params, 1e-15)
    assert list(rows.status == "ok") == [True] * 8 + [False]


def test_the_xlsx_report(command, table):
    assert command("batch", table, "-o", "report.xlsx", "--keep", "7-8")[0] == 1
    workbook = load_workbook("report.xlsx")
    assert workbook.sheetnames == ["Summary", "Results", "Failed", "Assumptions"]
    assert not [cell for sheet in workbook for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    values = Values("report.xlsx")
    assert [values.row("Summary", "Total", place)[1] for place in (0, 1)] == close([7e6, 5e6])
    assert [cell.value for cell in workbook["Results"]["A"]][-9:] == [*NAMES, "Euro", "Bad"]
    assert "TBD" in values.text("Failed")


def test_libreoffice_reads_the_xlsx_report_the_same(command, table, tmp_path):
    command("batch", table, "-o", "report.xlsx")
    ours, theirs = (
        Values(path).cells("Results") for path in ("report.xlsx", *convert(["report.xlsx"], "xlsx", tmp_path / "again"))
    )
    assert theirs == {at: close(value, 1e-14) if isinstance(value, float) else value for at, value in ours.items()}


def test_the_html_report_in_a_browser(command, table, tmp_path):
    command("batch", table, "-o", "report.html", "--keep", "7-8")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = [
        program("chromium"),
        "--headless",
        *quiet,
        "--disable-sync",
        *as_root,
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    page = subprocess.run(
        [*browser, "--dump-dom", (tmp_path / "report.html").as_uri()], capture_output=True, timeout=120
    ).stdout.decode()
    assert "<title>Compute report</title>" in page and "<script" not in page and "&lt;script&gt;" in page
    assert "$7.00M" in page and "€5.00M" in page and "12.0M" not in page and page.count("<svg") == 6
    assert "src=" not in page and "href=" not in page


def test_large_reports_summarise(command, tmp_path):
    (tmp_path / "table.csv").write_text("budget\n" + "".join(f"{1e5 + row}\n" for row in range(3000)))
    assert (
        command("batch", "table.csv", "-o", "report.html")[0]
        == command("batch", "table.csv", "-o", "report.xlsx")[0]
        == 0
    )
    assert "The first 200 of 3,000" in Path("report.html").read_text("utf-8")
    assert Values("report.xlsx").row("Summary", "Total")[1] == close(sum(1e5 + row for row in range(3000)))
    assert "at most 1,000" in command("batch", "table.csv", "-o", "r.csv", "--workbooks", "plans")[2]


def test_a_workbook_for_each_row(command, tmp_path):
    (tmp_path / "table.csv").write_text(
        "name,budget,params,tokens,gpu,price\n../con,1M,,,989,2\n../con,2M,,,,\n=1+1,,7B,1T,A100,\nBad,,,,,x\n"
    )
    assert command("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans")[0] == 1
    paths = sorted((tmp_path / "plans").iterdir())
    assert [path.name for path in paths] == ["2-con.xlsx", "3-con.xlsx", "4-1-1.xlsx"]
    rows, books = pd.read_csv("report.csv"), list(map(Values, paths))
    assert [book["params"] for book in books[:2]] == close(list(rows.params[:2]), 1e-12)
    assert (books[2]["proposed_params"], books[2]["budget"], books[2]["Summary!A1"]) == (
        7e9,
        close(rows.total_cost[2]),
        "=1+1",
    )
    assert "exists" in command("batch", "table.csv", "-o", "other.csv", "--workbooks", "plans")[2]


def test_characters_that_xml_cannot_hold(command, tmp_path):
    (tmp_path / "table.csv").write_text("name,budget\na\x1bb\x00c\uffffd,1M\n", "utf-8")
    assert command("batch", "table.csv", "-o", "report.xlsx", "--workbooks", "plans")[0] == 0
    assert Values("report.xlsx")["Results!A5"] == Values("plans/2-a-b-c-d.xlsx")["Summary!A1"] == "a b c d"


def test_nothing_is_lost(command, table, tmp_path, monkeypatch):
    before = table.read_bytes()
    assert "never overwritten" in command("batch", table, "-o", "./table.csv", "--force")[2]
    (tmp_path / "report.csv").write_text("earlier")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(csv_report, "formatted", interrupt)
    assert command("batch", table, "-o", "report.csv", "--force")[0] == 2
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "table.csv": before,
        "report.csv": b"earlier",
    }


def test_plans_of_rows_that_have_gone_are_set_aside(command, tmp_path):
    for rows in ("A,1M\nB,2M\n", "A,1M\n"):
        (tmp_path / "table.csv").write_text("name,budget\n" + rows)
        assert command("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans", "--force")[0] == 0
    assert [path.name for path in tmp_path.glob("plans/*.xlsx")] == ["2-A.xlsx"]
    assert [path.name for path in tmp_path.glob("plans/outdated-*/*")] == ["3-B.xlsx"]


def test_text_too_long_for_a_cell_is_not_cut_in_silence(command, tmp_path):
    (tmp_path / "table.csv").write_text(f"name,budget,remark\nA,1M,{'x' * 40_000}\n")
    assert "32,767" in command("batch", "table.csv", "-o", "report.xlsx")[2] + Values("report.xlsx").text("Results")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gets_a_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "plan", "--budget", "1M"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "space" in done.stderr and "Traceback" not in done.stderr


def test_names_survive_an_ascii_locale(tmp_path):
    (tmp_path / "größe.csv").write_text("name,budget\nGröße,1M\n", "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    words = ["batch", "größe.csv", "-o", "report.html", "--workbooks", "plans"]
    assert subprocess.run([*COMMAND, *words], cwd=tmp_path, env=ascii_only).returncode == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Größe" in page and "größe.csv" in page and len(list(tmp_path.glob("plans/*.xlsx"))) == 1


def test_a_frame_on_several_threads_keeps_its_rows_in_order(monkeypatch):
    rows = pd.DataFrame([*map(random_plans.business, range(50)), {"budget": -1}], index=range(151, 100, -1))
    whole = batch(rows)
    monkeypatch.setattr("chinchilla_xl.workbooks.batch.report._FRAME_PIECE", 7)
    pd.testing.assert_frame_equal(batch(rows), whole, rtol=1e-7, atol=1e-3)
    assert whole.status[101].startswith("Row 51") and (whole.status == "ok").sum() > 30


def test_a_table_in_pieces_gives_the_same_report(command, tmp_path, monkeypatch):
    rows = ["A,1M,,,", "B,TBD,,,", "C,2.5M,,,", "D,,7B,1T,", "E,,,,1e22"]
    (tmp_path / "table.csv").write_text("\n".join(["name,budget,params,tokens,flops", *rows]))
    whole = command("batch", "table.csv", "-o", "whole.csv")[0]
    monkeypatch.setattr("chinchilla_xl.workbooks.batch.report._PIECE", 1)
    assert command("batch", "table.csv", "-o", "pieces.csv")[0] == whole == 1
    pd.testing.assert_frame_equal(pd.read_csv("pieces.csv"), pd.read_csv("whole.csv"), rtol=1e-12)
    assert pd.read_csv("whole.csv").params[0] == close(plan(budget=1e6).result.params, 1e-15)


def test_summaries_of_a_table_in_pieces_are_those_of_the_whole(command, tmp_path, monkeypatch):
    rows = ["A,TBD,H100,refit,x", "B,1M,A100,refit,x", "C,2.5M,B200,refit,y", "D,90M,H100,paper,y", "E,,H200,paper,x"]
    (tmp_path / "table.csv").write_text("\n".join(["name,budget,gpu,law,team", *rows, "F,4M,H100,paper,x"]))
    monkeypatch.setattr("chinchilla_xl.workbooks.batch.xlsx_report._ROWS_A_SHEET", 4)
    monkeypatch.setattr("chinchilla_xl.workbooks.batch.digest.MOST_LISTED", 4)
    for name, length in (("whole", 6), ("pieces", 3)):
        monkeypatch.setattr("chinchilla_xl.workbooks.batch.report._PIECE", length)
        for suffix in ("xlsx", "html"):
            assert command("batch", "table.csv", "-o", f"{name}.{suffix}")[0] == 1
    assert Path("pieces.html").read_text("utf-8") == Path("whole.html").read_text("utf-8")
    whole, pieces = Values("whole.xlsx"), Values("pieces.xlsx")
    for sheet in ("Summary", "Results", "Results 2", "Failed", "Assumptions"):
        assert pieces.cells(sheet) == whole.cells(sheet)
    assert pieces.row("Summary", "Total")[1] == close(97.5e6) and 4e6 in pieces.row("Results 2", "F")
    assert "1M to 90M" in pieces.text("Assumptions") and "Coefficients" not in pieces.text("Assumptions")


def test_a_long_report_goes_on_in_further_sheets(command, tmp_path, monkeypatch):
    (tmp_path / "table.csv").write_text("name,budget\nA,1M\nB,TBD\nC,3M\n")
    monkeypatch.setattr("chinchilla_xl.workbooks.batch.xlsx_report._ROWS_A_SHEET", 2)
    command("batch", "table.csv", "-o", "report.xlsx")
    values = Values("report.xlsx")
    assert "go on in Results 2" in values.text("Results") and "go on" not in values.text("Results 2")
    assert 1e6 in values.row("Results", "A") and 3e6 in values.row("Results 2", "C")
    assert not any(isinstance(cell, int | float) for cell in values.row("Results", "B")[:15])
