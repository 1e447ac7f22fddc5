"""What the plan's pages say, against figures that were worked out without the product."""

import subprocess

import numpy as np
import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import plan
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.plans.brief import read_brief
from chinchilla_xl.core.plans.one import plan_for
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.templates import TEMPLATES
from chinchilla_xl.workbooks.templates.plan import plan_workbook, result_name
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, program
from support.answers import DESIGN, QUARTERS
from support.office import Values, convert, named_cell

ALTERNATIVES = {"open_params": 7e10, "tuning_tokens": 1e11, "api_price_in": 0.75, "api_price_out": 4.5}
QUOTES = {"Extend": {"price": 2.1, "months": 15}, "Paris": {"price": "€1.85", "exchange_rate": 1.08, "months": 12}}


def written(folder, **inputs):
    plan_workbook(plan(**inputs)).save(folder / "plan.xlsx")
    return Values(folder / "plan.xlsx")


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    extras = {
        "quotes": QUOTES,
        "scenarios": {"Viral": {"users": "1.2M"}},
        "title": "Atlas",
        "owner": "FP&A",
        "plan_date": "2027-01-04",
    }
    return written(tmp_path_factory.mktemp("board"), **CONTRACT_EXAMPLE, **ALTERNATIVES, **extras)


def simulated(**changes):
    return oracle.simulate(oracle.inputs(CONTRACT_EXAMPLE | changes), *DESIGN)


def millions(amount):
    return f"${amount / 1e6:.1f}M"


def test_the_summary(board):
    days, summary = simulated(), board.text("Summary")
    paris = simulated(contract_price=1.85 * 1.08, contract_end="2028-01-31").total_cost.sum()
    present = -simulated(list_price_in=0, list_price_out=0).npv.sum()
    decode = 2 * DESIGN[0] / (1979e12 * oracle.token_seconds(oracle.inputs(CONTRACT_EXAMPLE), DESIGN[0])[1])
    extra = {
        name: millions(simulated(**{name: value}).total_cost.sum() - 79_004_690)
        for name, value in (("users", 1.2e6), ("decode_mfu", decode * 0.33), ("utilisation", 0.3))
    }
    hours = oracle.run_hours(oracle.inputs(CONTRACT_EXAMPLE), *DESIGN) / 1e6
    api = 3.65537057e7 * 0.75 + 9.74765485e6 * 4.5 + 2048 * 455 * 24 * 2.1 + 5.4e6
    for words in (
        "We ask for $45.0M to 31 Jan 2028, to train a model of 94.9B parameters on 13.3T tokens, ready on 30 Sep 2027.",
        "serves 46.3T tokens over 24 months. A further $37.9M falls after",
        "$41.1M is planned, with contingency of $2.25M, and $1.67M is spare.",
        f"Its present value is {millions(present)}, at 10% a year.",
        "30 Sep 2027\n29%\nNever\nTime limits the size. It trains on 2,048 H100-SXM.",
        "On $45.3M of revenue. A million tokens cost $0.27 in and $2.04 out.",
        f"The net present value is ({millions(-days.npv.sum())}).",
        "Amount\n$16.6M\n$8.29M\n$29.6M\n$19.1M\n$3.00M\n$2.40M\n$79.0M",
        f"Demand\n139T tokens\n{extra['users']}\n–\n–\nGenerating efficiency",
        f"Generating efficiency\n{decode * 0.33:.1%}\n{extra['decode_mfu']}",
        f"Fleet utilisation\n30.0%\n{extra['utilisation']}",
        f"Adapting an open model costs $14.0M less. Paying an API costs {millions(api - 79_004_690)} more.",
        f"'Paris' is cheapest, at {millions(paris)}: ${(79_004_690 - paris) / 1e6:.2f}M less",
        f"take {hours * 0.6:.2f}M to {hours * 2:.1f}M GPU-hours. Serving is likely to cost $14.8M to $88.8M.",
        f"{days.idle_hours.sum() / 1e6:.2f}M idle GPU-hours, which cost $19.1M",
        "never pays back: revenue falls $33.7M short",
    ):
        assert words in summary
    assert board.row("Summary", "Share")[:4] == close(
        np.array([16_583_884, 8_291_942, 29_587_656, 19_141_207]) / 79_004_690, 1e-6
    )
    assert "E+" not in summary


def test_the_board_pack_comes_first_under_its_cover(board):
    assert board.workbook.sheetnames[:5] == ["Summary", "Financials", "Alternatives", "Scenarios", "Risk"]
    assert board.workbook.active.title == "Summary"
    for sheet in board.workbook.worksheets[:5]:
        assert sheet["A1"].value.startswith("Atlas") and sheet["A2"].value == "FP&A  ·  4 Jan 2027"
        assert sheet.page_setup.fitToHeight == 1


def test_financials(board):
    def quarters(label):
        row = board.row("Financials", label)
        return [*row[:4], *row[5:7]]

    experiments, run, serving, idle, cash, revenue = np.array(list(QUARTERS.values())).T / 1000
    lines = {"Experiments": -experiments, "Final run": -run, "Serving": -serving, "Idle capacity": -idle}
    for label, expected in (
        lines | {"Cash spent": cash, "Revenue": revenue, "Operating result": revenue - cash}
    ).items():
        assert quarters(label) == pytest.approx(expected, abs=0.002), label
    assert board.row("Financials", "Budget left")[:5] == pytest.approx(
        [*(45_000 - np.cumsum(cash[:4])), 3917.321], abs=0.003
    )
    assert board.row("Financials", "Contract, idle")[4] == close(simulated().idle_hours[:365].sum() / 1000, 1e-6)
    assert board.row("Financials", "Gross margin")[14] == "29%" and "FY2027/28" in board.text("Financials")


def test_an_up_front_payment_reconciles_cash_to_the_result(tmp_path):
    values = written(tmp_path, **CONTRACT_EXAMPLE | {"contract_price": 1.8, "contract_upfront": 6_709_248})
    labels = ("Operating result", "Amortisation, not cash", "Up-front payment", "Net cash flow")
    result, amortised, paid, net = (values.row("Financials", label)[4] for label in labels)
    assert (amortised, paid, net) == close((6709.248 * 365 / 455, -6709.248, 715.691 + 2411.873 - 42_409.783), 1e-6)
    assert result + amortised + paid == close(net, 1e-7)


def test_the_other_pages(board):
    assert board.row("Alternatives", "Total cost")[1:3] == close((79_004_690, 64_960_982), 1e-7)
    assert "Quality is not compared" in board.text("Alternatives")
    assert board.row("Scenarios", "Total cost")[1:4] == (close(79_004_690, 1e-7), close(132_284_599, 1e-7), None)
    assert "Viral. Users: 1,200,000." in board.text("Scenarios")
    assert board.row("Sourcing", "Rank, of those on time")[2:5] == (2, 1, None)
    best, worst, _, saving, extra, _, delay = board.row("Risk", "Training efficiency")
    slow, fast = (simulated(mfu=0.27 * factor) for factor in (0.5, 1.67))
    assert (best, worst, delay) == close((1.67, 0.5, slow.launch - 241), 1e-6)
    assert (saving, extra) == close((79_004_690 - fast.total_cost.sum(), slow.total_cost.sum() - 79_004_690), 1e-4)
    assert board.row("Options", "Smaller, trained longer")[7] == "Misses the deadline"
    assert board.row("Timeline", "Nov 2027")[4] == close(simulated().cash[273:303].sum(), 1e-6)


def test_a_plan_that_pays_back(tmp_path):
    inputs = SERVED | {"list_price_in": 2, "list_price_out": 8, "gpus": 1024}
    days = oracle.simulate(oracle.inputs(inputs), 1.00854886e11, 7.17002148e12)
    day = np.datetime64("2027-02-01") + int(np.argmax(np.cumsum(days.revenue - days.cash) >= 0))
    assert f"{day.item():%b %Y}\n" in written(tmp_path, **inputs).text("Summary")


def test_a_budget_alone_gets_no_empty_block(tmp_path):
    values = written(tmp_path, budget="50K")
    printed = "\n".join(
        str(cell.value)
        for name in ("Summary", "Financials", "Scenarios", "Risk", "Plan", "Timeline")
        for row in values.workbook[name][values.workbook[name].print_area.partition("!")[2]]
        for cell in row
    ).lower()
    assert not [word for word in ("contract", "revenue", "margin", "api", "pays back", "replica") if word in printed]
    assert (
        values.row("Financials", "Final run")[0] < -1000
        and "GPU price" in values.text("Risk")
        and "Demand" not in values.text("Risk")
    )


def test_the_template_holds_no_example_that_could_survive(tmp_path):
    TEMPLATES["plan"].build().save(tmp_path / "plan.xlsx")
    workbook = load_workbook(tmp_path / "plan.xlsx")
    for name in ("price", "mfu", "gpus", "serve_price", "committed_price", "approved_params"):
        assert named_cell(workbook, name).data_type == "f"
    values = Values(tmp_path / "plan.xlsx")
    assert (values["approved_cost"], values["proposed_params"]) == (None, None)


def test_every_input_and_result_has_a_name(board):
    assert {*PLAN_INPUTS, *map(result_name, RESULTS), "alerts", "params_low", "band_low"} <= set(
        board.workbook.defined_names
    )
    assert not {name.lower() for name in FUNCTIONS} & set(board.workbook.defined_names)
    marks = [board.workbook.defined_names[f"workbook_{part}"].attr_text for part in ("kind", "format", "written_by")]
    assert marks == ['"plan"', "2", f'"{VERSION}"']


def test_a_large_plan_prints_in_millions_and_a_small_one_does_not(tmp_path):
    for budget in ("2B", "50K"):
        plan_workbook(plan(budget=budget)).save(tmp_path / f"{budget}.xlsx")
    large, small = (
        subprocess.check_output([program("pdftotext"), "-layout", "-f", "3", "-l", "3", path, "-"], text=True).split()
        for path in convert([tmp_path / "2B.xlsx", tmp_path / "50K.xlsx"], "pdf", tmp_path)
    )
    assert "2,000.0M" in large and "2,000,000,000" not in large and "50,000" in small and "0.1M" not in small


def test_the_summary_says_what_a_margin_on_thin_demand_assumes(tmp_path, board):
    values = written(
        tmp_path, budget="50K", input_tokens="20B", output_tokens="4B", list_price_in=0.2, list_price_out=0.8
    )
    assert "On $7.20K of revenue. It assumes shared GPUs" in values.text("Summary")
    # Three times the demand brings twice the revenue again.
    assert "would also bring $14.4K more revenue" in values.text("Summary")
    assert "shared GPUs" not in board.text("Summary")


def test_the_pages_of_a_plan_that_has_moved_since_its_approval(tmp_path):
    approved = plan(**SERVED, approve=True)
    actuals = [{"month": row["start"], "other_cost": round(row["cash"])} for row in approved.months[:2]]
    brief = read_brief(SERVED | {"budget": 25e6}, actuals=actuals, approval=approved.brief.approval)
    plan_workbook(plan_for(brief)).save(tmp_path / "plan.xlsx")
    values = Values(tmp_path / "plan.xlsx")
    summary = values.text("Summary")
    assert "We ask for $25.0M, in place of the approved $20.0M" in summary
    assert "$20.0M, as approved" in summary and "Other actuals" not in summary
    assert "Actual to the end of Mar 2027" in values.text("Financials")
    assert "chosen at the start" in values.text("Sourcing")


def test_the_summary_prices_an_hour_with_its_up_front_payment(tmp_path):
    terms = {"contract_gpus": 100, "contract_price": 0.4, "contract_upfront": 876_000, "contract_end": "2028-01-31"}
    assert "$1.40\n" in written(tmp_path, budget="2M", start_date="2027-02-01", **terms).text("Summary")
