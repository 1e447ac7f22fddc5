"""The plan workbook, with its inputs changed and LibreOffice doing the sums."""

import re

import pytest
from openpyxl.utils import get_column_letter

from chinchilla_xl.core import InputError, fit_runs, plan
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import CONTRACT_EXAMPLE, SERVED, close, random_plans, synthetic_runs
from support.answers import APPROACHES, BREAK_EVEN_BILL, COSTED, FINANCED, SCENARIOS, YEARS
from support.office import Values, by_hand, differences, recalculate, table_cell, typed_in


def write(path, inputs):
    plan_workbook(plan(**inputs)).save(path)
    return path


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return write(tmp_path_factory.mktemp("plan") / "bare.xlsx", {"budget": 1e6, "start_date": "2027-02-01"})


def as_cells(workbook, inputs):
    """The inputs of plan(), as cells of the bare plan."""
    cells = {name: value for name, value in inputs.items() if name not in ("contracts", "by_month")}
    for place, (name, terms) in enumerate(inputs.get("contracts", {}).items(), "contract_gpus" in inputs):
        cells |= in_table(workbook, "contract_table", place, name=name, **terms)
    for row in inputs.get("by_month", ()):
        year, month = map(int, row["month"].split("-")[:2])
        column = get_column_letter(4 + (year - 2027) * 12 + month - 2)
        for name in row.keys() - {"month"}:
            cells[f"Model!{column}{workbook.defined_names[name].attr_text.rpartition('$')[2]}"] = row[name]
    return cells


def in_table(workbook, table, case, **cells):
    return {table_cell(workbook, table, name, case): value for name, value in cells.items()}


def test_the_known_answers_typed_into_a_bare_plan(bare, tmp_path):
    cases, workbook = [*COSTED, *FINANCED, *YEARS.values(), *APPROACHES.values()], Values(bare).workbook
    jobs = [(bare, {"budget": None} | as_cells(workbook, inputs)) for inputs, _ in cases]
    for (inputs, expected), values in zip(cases, typed_in(jobs, tmp_path), strict=True):
        assert values.figures(expected) == like(expected, 1e-6), inputs
        assert (values["input_problem"], values.errors()) == (None, {}), inputs
        assert "Do not rely" not in values["master_check"], inputs
        made = plan(**inputs)
        assert values["advice"] == made.advice
        assert sentences(values["alerts"] or "") == sentences(" ".join(made.alerts))
        if inputs.get("approach") == "adapt":
            assert values["break_even_adapt_api"] * inputs["api_bill"] == close(BREAK_EVEN_BILL, 1e-5)


def sentences(text):
    return sorted(f"{text.strip()} ".split(". "))


def test_the_approach_moves_no_figure_on_alternatives(bare, tmp_path):
    inputs = APPROACHES["train"][0]
    first, *others = typed_in([(bare, inputs | {"approach": approach}) for approach in APPROACHES], tmp_path)
    assert len({values["total_cost"] for values in (first, *others)}) == 3
    assert first.row("Alternatives", "Total cost")[1:4:2] == close((12e6, 15_633_042), 1e-6)
    assert all(
        values.cells("Alternatives") | {"Alternatives!A3": 0} == first.cells("Alternatives") | {"Alternatives!A3": 0}
        for values in others
    )


def test_cells_take_what_the_command_takes(bare, tmp_path):
    changes = [
        {"budget": "$20M", "input_tokens": "8T", "output_tokens": "2000 b", "gpu": "h100", "fiscal_year_start": "Feb"},
        {
            "budget": "1.1M",
            "gpu": "B200",
            "precision": "FP8",
            "context_length": "32K",
            "price": None,
            "utilisation": None,
        },
        {
            "gpu": 1500,
            "price": 5,
            "input_tokens": 1e12,
            "currency": "eur",
            "proposed_params": 7e9,
            "proposed_tokens": 2e12,
        },
        {"gpu": "MI300X", "price": 48, "serve_gpu": 3958, "serve_price": 3, "output_tokens": 1e11},
    ]
    for change, values in zip(changes, typed_in([(bare, change) for change in changes], tmp_path), strict=True):
        made = plan(**{"budget": 1e6, "start_date": "2027-02-01"} | change)
        assert values.figures(RESULTS) == like(made.results), change
        assert (values["params_low"], values["params_high"]) == close(made.interval)
        assert (values["master_check"], values.errors(), sentences(values["alerts"])) == (
            PASSED,
            {},
            sentences(" ".join(made.alerts)),
        )


def like(figures, rel=1e-8):
    return {
        name: pytest.approx(value, rel=rel, abs=1e-4) if isinstance(value, int | float) else value
        for name, value in figures.items()
    }


def test_random_plans_recalculate_to_their_stored_values(tmp_path):
    extras = {
        "scenarios": {"Dear": {"price": 9, "growth": 0.02}},
        "quotes": {"Year": {"price": 2, "gpus": 8, "months": 12}},
    }
    cases = [random_plans.business(2), random_plans.business(3) | extras | {"approve": True}]
    cases += [random_plans.year(seed) | extras for seed in range(3)]
    cases += [{"budget": 2e7, "law": fit_runs(*synthetic_runs(40, 0)).law_with_covariance}, {"budget": 5e9, "gpus": 1}]
    paths = [write(tmp_path / f"plan{number}.xlsx", inputs) for number, inputs in enumerate(cases)]
    for inputs, path, values in zip(cases, paths, typed_in([(path, {}) for path in paths], tmp_path), strict=True):
        assert (values["master_check"], values.errors()) == (PASSED, {}), inputs
        assert differences(Values(path), values) == {}, inputs
        assert values.figures(RESULTS) == like(plan(**inputs).results), inputs


CONTRACT = {"contract_gpus": 512, "contract_price": 2, "contract_end": "2028-01-31"}
# What is typed, then words of the command's refusal, and of the workbook's if they differ.
REFUSED = [
    ({"contract_gpus": 512, "contract_price": 2}, "contract_end is missing", "'Contract ends' is missing"),
    (
        {"users": 1000, "daily_requests": 5, "input_tokens": 1e12},
        "input_tokens both give",
        "'Input tokens served' both give",
    ),
    (CONTRACT, "alone take $8.97M, of the $1.00M that the budget allows. Raise budget"),
    ({"deadline": "2027-01-01"}, "deadline must be after start_date", "Deadline must be after 'Start date'"),
    ({"budget_end": "2027-01-01"}, "must not be before"),
    (CONTRACT | {"contract_end": "2026-01-31"}, "must not be before"),
    (CONTRACT | {"contract_start": "2028-03-01"}, "is before the contract starts"),
    (CONTRACT | {"contract_gpu": "B200"}, "nothing would use it"),
    ({"fixed_costs": 3e7}, "take the whole budget"),
    ({"output_tokens": 1e21}, "too small"),
    ({"sparsity": 0.5}, "from 1 to 64"),
    ({"weight_bits": 7}, "4, 8 or 16"),
    ({"speed": -5}, "from 0 to 10,000"),
    ({"approach": "adapt"}, "the size of the open model"),
    ({"approach": "api"}, "Paying an API needs"),
    ({"api_price_in": 0.000003, "api_price_out": 0.000015}, "price of one token"),
]


@pytest.mark.parametrize(("changes", "words"), [case[:2] for case in REFUSED])
def test_the_command_refuses_in_one_sentence(changes, words):
    with pytest.raises(InputError) as refusal:
        plan(**{"budget": 1e6, "start_date": "2027-02-01"} | changes)
    assert words in str(refusal.value)


def test_a_bad_input_gives_one_sentence_and_no_figures(bare, tmp_path):
    typed = [
        *(("budget", value, "Budget") for value in (None, "1,5M", "€20M", "#N/A")),
        *(("input_tokens", value, "Input tokens served") for value in ("T", 8)),
        ("mfu", 40, "Training efficiency"),
        ("gpu", "H900", "Training chip"),
        ("law", "kaplan", "Scaling law"),
        ("start_date", "soon", "Start date"),
        ("contingency", True, "Contingency"),
        ("precision", "fp4", "Training precision"),
        ("contract_gpus", "many", "Contract 1 on the Sourcing sheet: Contract GPUs must be"),
        ("price_high_factor", 0.5, "GPU price, high end, on the Risk sheet"),
        ("demand_factor", "double", "Demand factor, typed by month"),
        ("other_costs", -5, "Other costs, typed by month"),
        ("law", "own", "law's E"),
        ("serve_gpu", "Own chip", "chip's TFLOP/s"),
        ("token_decay", None, "constant"),
    ]
    bad = [*((case[0], case[-1]) for case in REFUSED), *(({name: value}, words) for name, value, words in typed)]
    bad.append(({"typed_months": "2020-01-01", "other_costs": 5}, "a month outside the plan"))
    for (changes, words), values in zip(bad, typed_in([(bare, changes) for changes, _ in bad], tmp_path), strict=True):
        assert words in values["Summary!A3"], changes
        assert [at for at in values.errors() if not at.startswith("Inputs") or "#N/A" not in changes.values()] == [], (
            changes
        )
        figures = [
            cell for cell in values.cells("Summary", "Financials", "Alternatives").values() if isinstance(cell, float)
        ]
        assert values["params"] is None and not figures, changes


def test_scenarios_and_quotes_typed_in(tmp_path):
    path = write(tmp_path / "plan.xlsx", CONTRACT_EXAMPLE)
    workbook, good = Values(path).workbook, {}
    for place, (changes, _) in enumerate(SCENARIOS.values()):
        good |= in_table(workbook, "scenario_table", place, **changes)
    good |= in_table(workbook, "quote_table", 3, price=2, currency="EUR", exchange_rate=1.2)
    jobs = [
        good,
        in_table(workbook, "scenario_table", 0, mfu=40),
        in_table(workbook, "scenario_table", 3, input_tokens="1T"),
        in_table(workbook, "quote_table", 4, price=2, currency="EUR"),
    ]
    values, *bad = typed_in([(path, job) for job in jobs], tmp_path)
    for name, label in (("total_cost", "Total cost"), ("npv", "Net present value"), ("idle_cost", "Idle capacity")):
        assert values.row("Scenarios", label)[2:4] == close(tuple(row[name] for _, row in SCENARIOS.values()), 1e-6)
    # Renting at 2.40 saves 0.55 on each hour that the contract leaves to be bought.
    bought = values.row("Financials", "On-demand hours")[5]
    assert values.row("Sourcing", "Total, with the plan's other costs")[5] == close(79_004_690 - 0.55 * bought, 1e-7)
    assert (values["master_check"], values.errors()) == (PASSED, {})
    refusals = (
        "Scenario 1 cannot be used: Training efficiency (MFU) must be",
        "both give the demand",
        "Exchange rate is needed",
    )
    for each, words in zip(bad, refusals, strict=True):
        assert words in each["Summary!A3"] and each.errors() == {} and each["total_cost"] == close(79_004_690, 1e-7)


def test_each_check_fails_when_its_sum_is_broken(tmp_path):
    path = write(tmp_path / "plan.xlsx", SERVED | CONTRACT)
    stored = Values(path)

    def month(label, occurrence=-1):
        return stored.address("Model", label, "H", occurrence)

    breaks = {
        "The operating result is revenue less the total cost": stored.address("Financials", "Serving", "G"),
        "The years' operating results add up to the whole life's": stored.address("Financials", "Serving", "C"),
        "The years' net cash is revenue less the cash spent": stored.address("Financials", "Up-front payments", "B"),
        "The quarters' net cash is that of Model's months": stored.address("Financials", "Final run", "I"),
        "Spend in the budget period adds up": month("Spend in the budget period"),
        "The solver has converged": stored.address("Plan", "Size", "C"),
        "Hours × throughput equals 6ND": stored.address("Plan", "GPU-hours of the final run", "C", -1),
        "On demand, no other size is cheaper than the plan's": stored.address(
            "Results", "Cost on demand, if it gets there", "C"
        ),
        "Committed hours, used and idle, are those of the contracts' terms": month("Contract 1: hours"),
        "The contracts cost what their terms say": month("Cost of the contracts"),
        "Cash differs from cost only by the up-front payments": month("Cash spent"),
        "The hours that are worked are those that the model needs": month("Days of the final run"),
        "All demand is served, bought from the API, or lost": month("Share of demand that we serve", 0),
        "The months' fixed costs add up to the input": month("Fixed costs"),
        "Service costs are those of the months of service": month("Service costs"),
        "No month uses more committed hours than it has": month("Committed hours that serve"),
        "Cases gives the same total cost as Model": month("Final run"),
        "Cases gives the same net present value as Model": month("Revenue"),
        "The plan's column on Alternatives has the plan's value": month("Serving"),
    }
    claims = {
        row[0]
        for row in stored.workbook["Checks"].iter_rows(values_only=True)
        if row[3] == 0 and isinstance(row[2], int | float)
    }
    # The close's own checks are broken in its tests.
    assert {
        claim for claim in claims - set(breaks) if not re.search("forecast|closed|journal|bridge", claim, re.I)
    } == set()
    for claim, values in zip(
        breaks, typed_in([(path, {cell: 1e6}) for cell in breaks.values()], tmp_path), strict=True
    ):
        assert values.row("Checks", claim)[2] == 1, claim
        assert all("Do not rely" in values[f"{sheet}!A3"] for sheet in ("Summary", "Financials", "Inputs", "Model"))


def test_rows_and_cells_that_are_moved_by_hand(tmp_path):
    path = write(tmp_path / "plan.xlsx", SERVED | CONTRACT | {"by_month": [{"month": "2027-02", "other_costs": 5e5}]})
    stored = Values(path)
    typed, price, serving = (
        int(place.rpartition("A")[2])
        for place in (
            stored.address("Model", "Other costs (0 if empty)", "A"),
            stored.address("Sourcing", "Contract price", "A"),
            stored.address("Model", "Serving", "A"),
        )
    )
    moved = [["insert", serving], ["go_to", "Sourcing"], ["insert", price]]
    edits = {
        "moved": ([*moved, ["cut", f"D{price - 3}:D{price + 7}", f"F{price - 3}"]], PASSED),
        "cut": ([["cut", f"D{typed}", f"F{typed}"]], PASSED),
        "widened": ([["insert_column", 9]], "Do not rely"),
    }
    paths = by_hand(path, "Model", {name: steps for name, (steps, _) in edits.items()}, tmp_path)
    for name, (_, words) in edits.items():
        assert words in Values(paths[name])["master_check"], name
    assert Values(paths["moved"])["idle_cost"] == close(stored["idle_cost"], 1e-6)
    assert Values(paths["cut"]).row("Model", "Other costs", -1)[2:5] == (0, 0, 5e5)

    def as_excel_cuts(workbook):
        """It moves the end of a range with the cell, which LibreOffice does not."""
        name = workbook.defined_names["other_costs"]
        name.attr_text = name.attr_text.replace("$D$", "$F$")

    assert "was cut or deleted" in recalculate([(path, {"": as_excel_cuts})], tmp_path)[0]["master_check"]


def test_a_cell_that_is_typed_over_is_found_after_an_approval_too(tmp_path):
    path = write(tmp_path / "plan.xlsx", CONTRACT_EXAMPLE | {"approve": True})
    cells = [Values(path).address("Model", label, "P", -1) for label in ("Revenue", "Serving hours")]
    for values in typed_in([(path, {cell: 9e6}) for cell in cells], tmp_path):
        assert values.row("Checks", "Cases gives the same net present value as Model")[2] == 1
        assert "Do not rely" in values["master_check"]
