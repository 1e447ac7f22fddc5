"""The one-page split: it equals the plan, and grows into one."""

import json
import subprocess
from datetime import date, timedelta

import ironcalc
import numpy as np
import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.costs.hardware import CHIPS
from chinchilla_xl.workbooks.templates import TEMPLATES
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.plan import result_name
from chinchilla_xl.workbooks.templates.split import split_workbook
from support import close, oracle, picked, program
from support.office import Values, convert, differences, edited, named_cell, typed_in

RESULTS = (
    *("params", "total_params", "tokens", "loss", "gpu_hours", "gpu_hours_low", "gpu_hours_high"),
    *("train_cost", "experiments_cost", "serve_cost", "serve_cost_low", "serve_cost_high"),
)
START = date(2027, 2, 1)
BUSY = {"budget": 20e6, "users": 1e6, "daily_requests": 10, "experiments": 1, "contingency": 0.1, "sparsity": 4}
THIN = {"budget": 60e3, "users": 200, "daily_requests": 10}
AT_A_STEP = {"budget": 1.85e6, "users": 200, "daily_requests": 10}
BAD = [
    ({"budget": None}, "Budget is needed"),
    ({"budget": "lots"}, "Budget must be a number from 1 to 10T."),
    ({"budget": "#N/A"}, "Budget must be"),
    ({"contingency": 10}, "Contingency must be"),
    ({"gpu": "H9000"}, "Training chip must be a chip on the Reference sheet"),
    ({"currency": "EUR"}, "Price is needed"),
    ({"users": 1000}, "go together"),
    ({"days_to_train": 0}, "Days to train in must be a whole number"),
    ({"budget": 5, "users": 1e9, "daily_requests": 1000}, "Budget is too small"),
    ({"hours_low_factor": "x"}, "Every constant"),
]


def random_inputs(seed):
    random = np.random.default_rng(seed)
    budget = 10 ** random.uniform(4.5, 9.5)
    demand = {"users": round(budget * 10 ** random.uniform(-3, 0)), "daily_requests": random.uniform(1, 30)}
    return {
        "budget": budget,
        "contingency": random.uniform(0, 0.3),
        "gpu": [*CHIPS, 900.0][random.integers(len(CHIPS) + 1)] if seed else 900.0,
        "price": random.uniform(1, 8),
        "experiments": random.uniform(0, 4),
        "service_months": int(random.integers(3, 60)),
        "sparsity": random.uniform(1, 16) if seed % 2 else 1,
        "days_to_train": int(random.integers(20, 400)),
    } | (demand if seed % 5 != 1 else {})


RANDOM = [random_inputs(seed) for seed in range(40)]


def planned(inputs):
    inputs = dict(inputs)
    deadline = START + timedelta(inputs.pop("days_to_train", 180))
    return plan(**inputs, start_date=START, deadline=deadline).as_dict()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("split") / "split.xlsx"
    TEMPLATES["split"].build().save(path)
    return path


@pytest.fixture(scope="module")
def shown(path):
    typed_over = Values(path).address("Workings", "Cost of the final run", "C")
    cases = {
        **{f"random {number}": inputs for number, inputs in enumerate(RANDOM)},
        **{f"bad {number}": inputs for number, (inputs, _) in enumerate(BAD)},
        "fresh": {},
        "busy": BUSY,
        "thin": THIN,
        "at a step": AT_A_STEP,
        "as people type": {"budget": "$20M", "gpu": "h100", "contingency": None, "days_to_train": None},
        "typed over": {typed_over: 1e6},
        "resized": {Values(path).address("Workings", "Size", "C"): 1e11},
        "node price": {"price": 24},
    }
    return dict(zip(cases, typed_in([(path, cells) for cells in cases.values()], path.parent), strict=True))


def in_ironcalc(path, inputs):
    names, model = load_workbook(path), ironcalc.load_from_xlsx(str(path), "en", "UTC")

    def place(name):
        cell = named_cell(names, name)
        return names.sheetnames.index(cell.parent.title), cell.row, cell.column

    for cells in inputs:
        for name, value in ({"users": "", "daily_requests": ""} | cells).items():
            model.set_user_input(*place(name), str(value))
        model.evaluate()
        wanted = (*map(result_name, RESULTS), "gpus_in_use", "master_check")
        yield {name: None if (value := model.get_cell_value(*place(name))) == "" else value for name in wanted}


@pytest.mark.parametrize("engine", ["LibreOffice", "IronCalc"])
def test_it_equals_the_plan(engine, path, request):
    if engine == "IronCalc":
        books = in_ironcalc(path, RANDOM)
    else:
        books = (request.getfixturevalue("shown")[f"random {number}"] for number in range(len(RANDOM)))
    for inputs, book in zip(RANDOM, books, strict=True):
        if book["master_check"].startswith("Budget is too small"):
            with pytest.raises(InputError, match=r"budget is too small.*at least one GPU"):
                planned(inputs)
            assert inputs["budget"] < 1e6
            continue
        found, expected = {name: book[result_name(name)] for name in RESULTS}, planned(inputs)
        assert book["master_check"] == PASSED, inputs
        assert found == {name: expected[name] and close(expected[name]) for name in RESULTS}, inputs
        assert book["gpus_in_use"] == expected["gpus"]


def test_thin_demand_pays_for_one_replica_and_trains_with_the_rest(shown):
    thin, one_gpu = shown["thin"], 730 * 24 * 2.95
    # Tokens that took three times as long would still leave it idle.
    assert [thin[result_name(f"serve_cost{end}")] for end in ("", "_low", "_high")] == close([one_gpu] * 3)
    assert thin[result_name("train_cost")] == close(60e3 - one_gpu)
    assert "do not keep one copy of the model busy" in thin["alerts"]


def test_money_that_a_larger_replica_would_exceed_is_held_back(shown):
    book = shown["at a step"]
    x, spent = oracle.inputs(AT_A_STEP), book[result_name("train_cost")] + book[result_name("serve_cost")]
    assert oracle.replica(x, book["params"] * 1.002) == 2 * oracle.replica(x, book["params"])
    assert book["advice"].endswith(f"Hold back ${(AT_A_STEP['budget'] - spent) / 1000:.1f}K.")
    assert book["master_check"] == PASSED


def test_stored_values_are_the_calculated_ones(path, shown, tmp_path):
    split_workbook(BUSY).save(tmp_path / "busy.xlsx")
    for name, stored in (("fresh", path), ("busy", tmp_path / "busy.xlsx")):
        assert (differences(Values(stored), shown[name]), shown[name].errors()) == ({}, {})
    assert shown["as people type"]["advice"] == "Spend $20.0M to train a model of 251B parameters on 4.33T tokens."


@pytest.mark.parametrize("number", range(len(BAD)))
def test_bad_input_gets_one_sentence_and_no_figures(shown, number):
    book = shown[f"bad {number}"]
    assert BAD[number][1] in book["Split!A3"]
    assert (book["advice"], book["params"]) == (None, None)
    assert all(BAD[number][0].get("budget") == "#N/A" and "," not in at for at in book.errors())


def test_a_formula_that_is_typed_over_is_noticed(shown):
    assert all(shown[name]["Split!A3"].startswith("Do not rely") for name in ("typed over", "resized"))


def test_caveats_follow_the_inputs(shown):
    fresh, busy, dear = (shown[name]["alerts"] for name in ("fresh", "busy", "node price"))
    assert "to run the model" in fresh and "failed runs" in fresh and "replace it with a quote" in fresh
    assert "to run the model" not in busy and "failed runs" not in busy
    assert "whole node" in dear and "quote" not in dear


def test_other_sizes_cost_what_the_law_says(shown):
    """At k times the best size, the same loss takes (1 - (k^-alpha - 1) beta / alpha)^(-1 / beta) times the tokens."""
    half, twice = (k * (1 - (k**-0.3478 - 1) * 0.3658 / 0.3478) ** (-1 / 0.3658) - 1 for k in (0.5, 2))
    assert f"cost {half:.0%} more, and at twice the size would cost {twice:.0%} more" in shown["fresh"].text("Split")


def test_it_is_small_and_prints_on_one_page(path, tmp_path):
    cells = [cell for sheet in load_workbook(path) if sheet.title != "Solver" for row in sheet for cell in row]
    assert sum(cell.data_type == "f" for cell in cells) < 400
    (pdf,) = convert([path], "pdf", tmp_path)
    pages = subprocess.run([program("pdftotext"), pdf, "-"], capture_output=True, text=True).stdout.split("\f")
    assert ["xlsx, Split" in page for page in pages[:2]] == [True, False] and "plan workbook" in pages[0]


def test_it_grows_into_a_plan(path, command, tmp_path):
    chip_price = Values(path).address("Reference", "H100-SXM", "H")
    cells = BUSY | {"budget": "$20M", "days_to_train": "=30*3", chip_price: 2.0}
    saved = edited(path, cells, tmp_path / "mine.xlsx")
    status, out, said = command("plan", saved, "--start-date", "2027-02-01", "--json", "-o", "plan.xlsx")
    expected = planned(BUSY | {"days_to_train": 90, "price": 2.0})
    names = ("params", "tokens", "serve_cost", "gpus", "deadline")
    assert (status, picked(json.loads(out), names)) == (0, close(picked(expected, names))), said
    grown = Values(tmp_path / "plan.xlsx")
    assert (grown["params"], grown.row("Reference", "H100-SXM")[6]) == close((expected["params"], 2.0))


def test_options_override_it_and_the_usual_days_set_no_deadline(path, command):
    made = json.loads(command("plan", path, "--budget", "5M", "--json")[1])
    assert (made["budget"], made["deadline"]) == (5e6, None)


def test_what_a_plan_has_no_place_for_is_listed(path, command, tmp_path):
    utilisation = Values(path).address("Workings", "Fleet utilisation", "C")
    changes = {"Split!H9": "Ask Ana", utilisation: 0.9, "sheet": lambda book: book.create_sheet("Mine")}
    status, _, said = command("plan", edited(path, changes, tmp_path / "mine.xlsx"))
    assert status == 1 and all(words in said for words in ("sheet Mine", "from H9", f"{utilisation} was typed over"))


def test_a_bad_cell_is_refused(path, command, tmp_path):
    status, _, said = command("plan", edited(path, {"days_to_train": "soon"}, tmp_path / "mine.xlsx"))
    assert status == 2 and "days_to_train" in said and "soon" in said
