"""What the plan's pages say, against figures that were worked out without the product."""

import re
import subprocess

import numpy as np
import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import plan
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.core.inputs.assumptions import ESSENTIALS, PLAN_INPUTS
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.templates import TEMPLATES
from chinchilla_xl.workbooks.templates.plan import plan_workbook, result_name
from support import CONTRACT_EXAMPLE, SERVED, close, oracle, program
from support.answers import API_BILL, APPROACHES, BY_SEAT, DESIGN, QUARTERS
from support.office import Values, convert, named_cell, without_machinery

BOARD = ("Summary", "Financials", "Alternatives", "Scenarios", "Risk")
ALTERNATIVES = {"open_params": 7e10, "tuning_tokens": 1e11, "api_price_in": 0.75, "api_price_out": 4.5}
TRANCHE = {"gpus": 256, "price": 1.85 * 1.08, "start": "2028-05-01", "end": "2029-04-30"}
QUOTES = {
    "Rent": {"price": 2.9},
    "Paris": {"price": "€1.85", "exchange_rate": 1.08, "gpus": 256, "start": "2028-05-01", "months": 12},
}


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


def printed(values, *sheets):
    """The text within their print areas."""
    pages = (values.workbook[name] for name in sheets)
    cells = (cell for page in pages for row in page[page.print_area.partition("!")[2]] for cell in row)
    return "\n".join(str(cell.value) for cell in cells if cell.value not in (None, ""))


def simulated(**changes):
    return oracle.totals(CONTRACT_EXAMPLE | changes, DESIGN, pace=241)


def millions(amount):
    return f"${amount / 1e6:.1f}M"


def test_the_summary(board):
    summary, adapted = board.text("Summary"), oracle.totals(CONTRACT_EXAMPLE | ALTERNATIVES | {"approach": "adapt"})
    paris = simulated(contracts={"Paris": TRANCHE})["npv"] + 33_376_274
    assert board["advice"] == (
        "This plan loses $33.4M at present value, so its revenue does not justify it."
        f" We advise adapting an open model: at present value it is {millions(adapted['npv'] + 33_376_274)} better"
        f" than training our own model. Even that loses {millions(-adapted['npv'])}."
        " Its model has 70.0B parameters. Quality is not compared."
        " The plan needs $43.2M through 31 Jan 2028, to train a model of 94.9B parameters on 13.3T tokens,"
        " for launch on 30 Sep 2027. Over its whole life it costs $79.0M."
    )
    for words in (
        "$43.2M\n($33.4M)\n30 Sep 2027",
        "With $2.16M of contingency. $1.76M under the budget of $45.0M.",
        "It never pays back. Gross margin is -13% after idle capacity.",
        f"Adapt an open model (advised)\n{millions(adapted['total_cost'])}\n({millions(-adapted['npv'])})",
        f"Fleet utilisation at 50% of plan\n({millions(-33_376_274 - simulated(utilisation=0.3)['npv'])})",
        f"'Paris' is the best quote: at present value it is ${paris / 1e6:.2f}M better than the plan.",
        f"{simulated()['idle_hours'] / 1e6:.2f}M idle GPU-hours, which cost $19.1M",
    ):
        assert words in summary
    whole_life = [board.row("Summary", label)[7] for label in ("Revenue", "Idle capacity", "Operating result")]
    assert whole_life == ["$45.3M", "($19.1M)", "($33.7M)"]
    assert "E+" not in summary and "extrapolation" not in summary and "extrapolation" in board["alerts"]


def test_the_board_pack_comes_first_under_its_cover(board):
    assert board.workbook.sheetnames[:5] == list(BOARD) and len(board.workbook.sheetnames) == 17
    assert board.workbook.active.title == "Summary"
    for sheet in board.workbook.worksheets[:5]:
        assert sheet["A1"].value.startswith("Atlas") and sheet["A2"].value == "FP&A  ·  4 Jan 2027"
        assert sheet.page_setup.fitToHeight == 1


def test_financials(board):
    def quarters(label):
        return board.row("Financials", label)[6:12]

    experiments, run, serving, idle, cash, revenue = np.array(list(QUARTERS.values())).T
    lines = {"Experiments": -experiments, "Final run": -run, "Serving": -serving, "Idle capacity": -idle}
    lines |= {"Cash spent": cash, "Revenue": revenue, "Operating result": revenue - cash}
    for label, expected in lines.items():
        assert quarters(label) == pytest.approx(expected, abs=2), label
    assert quarters("Budget left")[:5] == pytest.approx([*(45e6 - np.cumsum(cash[:4])), 3_917_321], abs=3)
    margins = [board.row("Financials", f"Gross margin, {side} idle capacity")[5] for side in ("before", "after")]
    profit = 45_326_595 - 29_587_656 - 2_400_000
    assert margins == close([profit / 45_326_595, (profit - 19_141_207) / 45_326_595], 1e-6)
    assert "FY27/28" in board.text("Financials")


def test_up_front_payments_reconcile_cash_to_the_result(tmp_path):
    owned = {"gpus": 8, "price": 0.4, "end": "2031-01-31", "upfront": 292_200, "owned": "yes"}
    terms = {"contract_price": 1.8, "contract_upfront": 6_709_248, "contracts": {"Our own": owned}}
    values = written(tmp_path, **CONTRACT_EXAMPLE | terms)
    labels = ("Depreciation of owned GPUs", "Amortisation of prepayments", "Capex", "Up-front payments")
    first_year = [values.row("Financials", label)[0] for label in labels]
    assert first_year == close([292_200 * 365 / 1461, 6_709_248 * 365 / 455, -292_200, -6_709_248])
    result, net = (values.row("Financials", label)[0] for label in ("Operating result", "Net cash flow"))
    assert result + sum(first_year) == close(net)


def test_the_other_pages(board):
    assert board.row("Alternatives", "Total cost")[1:3] == close((79_004_690, 64_960_982), 1e-7)
    assert "Quality is not compared" in board.text("Alternatives")
    assert board.row("Scenarios", "Total cost")[1:4] == (close(79_004_690, 1e-7), close(132_284_599, 1e-7), None)
    assert "Viral. Users: 1,200,000." in board.text("Scenarios")
    assert board.row("Sourcing", "Rank, or why it has none")[2:5] == (2, 1, None)
    slow, fast = (simulated(mfu=0.27 * factor) for factor in (0.5, 1.67))
    changes = (slow["npv"] + 33_376_274, fast["npv"] + 33_376_274, slow["budget_cash"] - 41_082_679)
    assert board.row("Risk", "Training efficiency")[:6] == close((0.5, 1.67, *changes, 241), 1e-5)
    assert board.row("Plan", "Smaller, trained longer")[7] == "Late"
    assert board.row("Model", "Cash spent")[11] == close(
        oracle.simulate(oracle.inputs(CONTRACT_EXAMPLE), *DESIGN).cash[273:303].sum(), 1e-6
    )


def test_losing_customers_is_a_risk_to_a_plan_that_earns_from_them(tmp_path):
    values = written(tmp_path, **BY_SEAT)
    lost = 17_749_111 - oracle.totals(BY_SEAT | {"users": 200_000}, DESIGN)["npv"]
    assert f"The largest risk is demand: at 0.50 times the plan, it takes {millions(lost)}" in values.text("Risk")
    assert values["advice"].startswith(
        "We ask for $43.2M"
    ) and f"Demand at 50% of plan\n({millions(lost)})" in values.text("Summary")


@pytest.mark.parametrize("approach", ["adapt", "api"])
def test_no_page_of_a_plan_that_does_not_train_shows_a_scaling_law(approach, tmp_path):
    inputs, expected = APPROACHES[approach]
    values = written(tmp_path, **inputs)
    assert not re.findall(r"(?i)\blaw\b|predicted loss|extrapolation|best size", printed(values, *BOARD, "Plan"))
    assert f"${expected['total_cost'] / 1e6:.3g}M" in values["advice"] and values.errors() == {}
    assert "Above a first month's API bill of $90.7K" in values.text("Alternatives") or approach == "api"


def test_a_sparse_model_shows_serving_on_both_kinds_of_fleet(tmp_path):
    inputs = API_BILL | {"approach": "adapt", "gpus": 256, "open_sparsity": 10}
    plain, tuned = (oracle.totals(inputs | {"tuned_fleet": choice})["serve_cost"] for choice in ("no", "yes"))
    assert f"would cost {millions(tuned)}, not {millions(plain)}." in written(tmp_path, **inputs).text("Alternatives")


def test_a_plan_in_pounds_never_says_dollars(tmp_path):
    quote = {"Buy": {"gpu": "H200", "gpus": 64, "price": 0.38, "months": 48, "upfront": 2e6}}
    values = written(
        tmp_path, **CONTRACT_EXAMPLE | ALTERNATIVES, currency="GBP", quotes=quote, scenarios={"Dear": {"price": 4}}
    )
    assert not re.findall(r"USD|\$", printed(values, *BOARD, "Sourcing", "Plan"))
    assert values.row("Sourcing", "Rank, or why it has none")[2] == "It needs extra hours, and has no on-demand price"


def test_no_page_shows_a_python_name(board):
    assert re.findall(r"\b[a-z]+_[a-z_]+\b", printed(board, *BOARD, "Inputs", "Sourcing", "Plan", "Checks")) == []


def test_a_plan_that_pays_back(tmp_path):
    inputs = SERVED | {"list_price_in": 2, "list_price_out": 8, "gpus": 1024}
    days = oracle.simulate(oracle.inputs(inputs), 1.00854886e11, 7.17002148e12)
    day = np.datetime64("2027-02-01") + int(np.argmax(np.cumsum(days.revenue - days.cash) >= 0))
    assert f"It pays back in {day.item():%b %Y}." in written(tmp_path, **inputs).text("Summary")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "plan.xlsx"
    TEMPLATES["plan"].build().save(path)
    return path


def test_a_budget_alone_says_first_that_it_assumes_no_serving(template):
    values = Values(template)
    assert values["advice"].startswith("This assumes no serving")
    trained = values["tokens"]
    for demand in (trained, 10 * trained):
        size, _ = oracle.best(oracle.inputs({"input_tokens": 0.8 * demand, "output_tokens": 0.2 * demand}), 20e6)
        assert f" {size / 1e9:.3g}B" in values.row("Summary", "With demand")[0]
    assert "GPU price" in printed(values, "Risk") and "Demand" not in printed(values, "Risk")
    assert "nothing to compare" in values["Alternatives!A4"] and "has no scenarios" in values["Scenarios!A4"]


def test_the_template_holds_no_example_that_could_survive(template):
    workbook, values = load_workbook(without_machinery(template)[0]), Values(template)
    for name in ("price", "mfu", "gpus", "serve_price", "approved_params", "input_tokens"):
        assert named_cell(workbook, name).data_type == "f"
    assert [values[name] for name in ("fixed_costs", "experiments", "contingency", "output_tokens")] == [0] * 4
    assert (values["approved_cost"], values["proposed_params"], values["has_quotes"]) == (None, None, False)


def test_inputs_opens_on_the_essentials_and_hides_nothing_that_was_given(template, board):
    def shown(values):
        rows = {name: named_cell(values.workbook, name) for name in PLAN_INPUTS}
        return {
            name
            for name, cell in rows.items()
            if cell.parent.title == "Inputs" and not cell.parent.row_dimensions[cell.row].hidden
        }

    assert shown(Values(template)) == {name for name, spec in PLAN_INPUTS.items() if spec.group == ESSENTIALS}
    assert {"users", "open_params", "fiscal_year_start"} <= shown(board) and "speed" not in shown(board)


def test_every_input_and_result_has_a_name(board):
    assert {*PLAN_INPUTS, *map(result_name, RESULTS), "alerts", "params_low", "band_low"} <= set(
        board.workbook.defined_names
    )
    assert not {name.lower() for name in FUNCTIONS} & set(board.workbook.defined_names)
    marks = [board.workbook.defined_names[f"workbook_{part}"].attr_text for part in ("kind", "format", "written_by")]
    assert marks == ['"plan"', "3", f'"{VERSION}"']


def test_statements_print_in_a_unit_that_suits_the_plan(tmp_path):
    budgets = {"2B": ("in millions", "(2,000.0)"), "20M": ("in thousands", "(20,000)"), "50K": ("hours.", "(50,000)")}
    for budget in budgets:
        plan_workbook(plan(budget=budget)).save(tmp_path / f"{budget}.xlsx")
    pages = 'pdf:calc_pdf_Export:{"PageRange":{"type":"string","value":"2"}}'
    convert([tmp_path / f"{budget}.xlsx" for budget in budgets], pages, tmp_path)
    for budget, words in budgets.items():
        page = subprocess.check_output([program("pdftotext"), "-layout", tmp_path / f"{budget}.pdf", "-"], text=True)
        assert all(each in page for each in words) and "###" not in page, budget
