import json
import subprocess
import sys

import numpy as np
import pytest

from chinchilla_xl.core import budget_split, fit_law
from chinchilla_xl.core.inputs.assumptions import PLAN_INPUTS
from chinchilla_xl.core.plans.results import RESULTS
from support import CONTRACT_EXAMPLE, FLAT, ROOT, WORKED_EXAMPLE, close, options, picked, synthetic_runs
from support.answers import APPROACHES, MORE_CONTRACTS, YEARS
from support.office import Values, convert

RUNS = ROOT / "examples/synthetic-runs.csv"


def test_the_main_job(command):
    status, out, _ = command(
        "plan", "--budget", "20M", "--input-tokens", "8T", "--output-tokens", "2T", "-o", "plan.xlsx"
    )
    assert status == 0 and all(
        figure in out for figure in ("101B", "7.17T", "$13.3M", "$6.69M", "likely $3.34M to $20.1M", "2026-05-20")
    )
    assert Values("plan.xlsx")["params"] == close(1.00854886e11, 1e-8)


def test_json_gives_the_worked_example(command):
    result = json.loads(command("plan", *options(WORKED_EXAMPLE | FLAT), "--json")[1])
    expected = {
        "params": 8.155505605e10,
        "tokens": 4.676069683e12,
        "loss": 1.942845011,
        "serve_cost": 5_467_442.62,
        "total_cost": 18e6,
    }
    assert {name: result[name] for name in expected} == close(expected)
    assert result["params_low"] < result["params"] < result["params_high"] and result["unique_tokens"] is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("plan --budget -5M", "budget must be from"),
        ("plan --budget 20M --mfu 40", "write 40% or 0.4"),
        ("plan --budget 20M --gpu H900", "H200"),
        ("plan --budget 20M --fixed-costs 30M", "fixed_costs"),
        ("plan --budget 20M -o kept.xlsx", "--force"),
        ("plan --budget 20M -o absent/plan.xlsx", "no folder"),
        ("plan --budget 20M -o folder.xlsx --force", "Cannot write"),
        ("plan --budget 20M -o plan.pdf", ".xlsx"),
        ("plan --budget 20M --price .95", "shell"),
        ("plan --budget 20M --pirce 2", "(--price?)"),
        ("plan --budget 20 million", "quotes"),
        ("plan --budget 20M --law absent.json", "absent.json"),
        ("plan --budget 20M --law kept.xlsx", "damaged"),
        ("plan", "budget is needed"),
        ("plan --budget 20M --api-price-in 0.000003 --api-price-out 15", "price of one token"),
        ("plan --budget 20M --contract A:gpus=8,price=2,start=2098-06-01,end=2098-05-01", "before the contract starts"),
        ("plan --budget 20M --contract A:gpus=8,price=2,gpu=B200,end=2098-05-01", "nothing would use it"),
        ("plan --budget 20M" + "".join(f" --contract {name}:gpus=8" for name in "ABCDE"), "holds 4 contracts"),
        ("plan --budget 20M --by-month absent.csv", "absent.csv"),
        ("plan --approach adapt --input-tokens 1T", "open_params is needed"),
        ("template plans", "portfolio"),
        ("batch absent.csv -o report.csv", "absent.csv"),
        ("batch kept.xlsx -o report.csv", "damaged"),
        ("fit kept.pdf", "must end in"),
        pytest.param(
            "plan --budget 20M -o /proc/plan.xlsx",
            "Cannot write",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc"),
        ),
        pytest.param(
            "addin install",
            "template functions",
            marks=pytest.mark.skipif(sys.platform == "win32", reason="it would install"),
        ),
    ],
)
def test_bad_input_gets_one_line_and_damages_nothing(command, tmp_path, words, cause):
    (tmp_path / "kept.xlsx").write_text("someone's edits")
    (tmp_path / "folder.xlsx").mkdir()
    status, out, said = command(*words.split())
    assert (status, out, said.count("\n")) == (2, "", 1) and cause in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.xlsx", "kept.xlsx"]
    assert (tmp_path / "kept.xlsx").read_text() == "someone's edits"


def test_help_is_short_and_the_rest_is_one_flag_away(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    pages = []
    for flag in ("--help", "--help-all"):
        with pytest.raises(SystemExit):
            command("plan", flag)
        pages.append(capsys.readouterr().out)
    assert pages[0].count("\n") <= 40 and "--contract TEXT" in pages[0]
    assert all(f"--{name.replace('_', '-')} " in pages[1] for name in PLAN_INPUTS)


def test_a_reader_that_stops_early_is_no_fault(tmp_path):
    words = [sys.executable, "-m", "chinchilla_xl.cli", "plan", "--budget", "20M", "-o", "plan.xlsx"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("Wrote plan.xlsx.\n", 0)


def test_json_has_every_input_and_the_cases(command):
    extras = [
        "--scenario",
        "Viral: users=1,200,000, price=2.95",
        "--quote",
        "Paris: price=2.5 currency=EUR exchange-rate=1.18",
    ]
    made = json.loads(command("plan", *options(CONTRACT_EXAMPLE), *extras, "--json")[1])
    assert PLAN_INPUTS.keys() | RESULTS.keys() <= made.keys() and made["fiscal_year_start"] == "February"
    assert (made["scenarios"][0]["total_cost"], made["quotes"][0]["total_cost"]) == close(
        (132_284_599, 79_004_690), 1e-7
    )


def test_contracts_on_the_command_line(command):
    signed = (
        f"{name}: {', '.join(f'{field}={term}' for field, term in terms.items())}"
        for name, terms in MORE_CONTRACTS.items()
    )
    words = [word for each in signed for word in ("--contract", each)]
    made = json.loads(command("plan", *options(CONTRACT_EXAMPLE | {"budget": "50M"}), *words, "--json")[1])
    expected = YEARS["three contracts"][1]
    assert picked(made, expected) == close(expected, 1e-6)
    assert [row["name"] for row in made["contracts"][1:]] == list(MORE_CONTRACTS)


@pytest.mark.parametrize("approach", APPROACHES)
def test_the_command_leads_with_the_advice(command, approach):
    inputs, expected = APPROACHES[approach]
    made = json.loads(command("plan", *options(inputs), "--json")[1])
    assert picked(made, expected) == close(expected, 1e-6) and made["problems"] == []
    status, out, _ = command("plan", *options(inputs))
    assert status == 0 and " ".join(out.split()).startswith(made["advice"])
    assert approach == "train" or not any(word in out.lower() for word in ("scaling law", "predicted loss"))


@pytest.mark.parametrize("rate", ["1.25", "EUR=1.25"])
def test_an_exchange_rate_leaves_rows_in_the_plans_currency_alone(command, tmp_path, rate):
    (tmp_path / "bill.csv").write_text("Date,Amount,Currency\n2027-02-10,2000000,USD\n2027-02-20,800000,EUR\n")
    bill = ["--actuals", "bill.csv", "--use", "experiments", "--exchange-rate", rate]
    status, out, said = command("plan", *options(CONTRACT_EXAMPLE), "--approve", *bill, "--json")
    assert status == 0, said
    assert json.loads(out)["months"][0]["experiments_cost"] == close(2e6 + 8e5 * 1.25)


def test_force_replaces_a_file_and_keeps_it_private(command, tmp_path):
    (tmp_path / "plan.xlsx").write_text("old")
    (tmp_path / "plan.xlsx").chmod(0o600)
    mode = (tmp_path / "plan.xlsx").stat().st_mode
    assert command("plan", "--budget", "1M", "-o", "plan.xlsx", "--force")[0] == 0
    assert Values("plan.xlsx")["budget"] == 1e6 and (tmp_path / "plan.xlsx").stat().st_mode == mode


@pytest.mark.parametrize("name", ["starter.xlsx", "starter.csv"])
def test_the_starter_table_runs(command, name):
    assert command("template", "batch", "-o", name)[0] == 0
    assert command("batch", name, "-o", "report.csv")[2].startswith("All 3 rows were planned.")


@pytest.mark.parametrize("name", ["law.xlsx", "law.json"])
def test_a_fitted_law_serves_in_plans_and_batches(command, name):
    fitted = json.loads(command("fit", RUNS, "--json", "-o", name)[1])
    coefficients = [fitted[key] for key in ("E", "A", "B", "alpha", "beta")]
    runs = np.loadtxt(RUNS, delimiter=",", skiprows=1, usecols=(1, 2, 3)).T
    assert coefficients == close(list(fit_law(*runs).coefficients))
    made = json.loads(command("plan", "--budget", "20M", "--law", name, "--json", "-o", "plan.xlsx")[1])
    assert made["params"] == close(budget_split(2e7, "H100", law=coefficients).params)
    assert made["extrapolation"] == close(made["params"] / runs[0].max())
    assert Values("plan.xlsx")["params_high"] == close(made["params_high"])
    assert command("batch", ROOT / "examples/projects.csv", "--law", name, "-o", "report.xlsx")[0] == 0
    assert f"{coefficients[3]:.6g}" in Values("report.xlsx").text("Assumptions")


def test_a_law_workbook_survives_being_saved_again(command, tmp_path):
    command("fit", RUNS, "-o", "law.xlsx")
    (again,) = convert(["law.xlsx"], "xlsx", tmp_path / "again")
    before, after = (
        json.loads(command("plan", "--budget", "20M", "--law", law, "--json")[1]) for law in ("law.xlsx", again)
    )
    assert (after["params"], after["params_low"]) == close((before["params"], before["params_low"]))


def test_a_law_stored_in_format_1_still_opens(command):
    made = json.loads(
        command("plan", "--budget", "20M", "--law", ROOT / "tests/fixtures/law-format-1.json", "--json")[1]
    )
    assert (made["params"], made["params_low"], made["params_high"]) == close((298e9, 209e9, 425e9), 3e-3)


def test_fit_reads_flops_and_names_a_bad_row(command, tmp_path):
    lines = [
        f"{n:.0f};{6 * n * d:.17g};{loss:.12f}".replace(".", ",")
        for n, d, loss in zip(*synthetic_runs(20, 0, noise=0), strict=True)
    ]
    (tmp_path / "runs.csv").write_text("\n".join(["Model size;Training FLOPs;Final loss", *lines]))
    assert json.loads(command("fit", "runs.csv", "--json")[1])["alpha"] == close(0.3478, 1e-5)
    (tmp_path / "runs.csv").write_text("\n".join(["Model size;Training FLOPs;Final loss", *lines, "1B;1e20;soon"]))
    status, _, said = command("fit", "runs.csv")
    assert status == 2 and "Row 22, column Final loss: 'soon' is not a number" in said and "--ignore 22" in said


def test_the_add_in_builds_on_any_system(command, tmp_path):
    from chinchilla_xl.addin.xlam import inspect

    assert command("addin", "build", "-o", "chinchilla-xl.xlam", "--python", r"C:\env\Scripts\pythonw.exe")[0] == 0
    assert inspect(tmp_path / "chinchilla-xl.xlam")[0].dll_folder == r"C:\env"


@pytest.mark.parametrize(
    "code",
    [
        "main(['--help'])",
        "main(['plan', '--help'])",
        "main(['plan', '--budget', '20M'])",
        "import chinchilla_xl.addin.udfs",
    ],
)
def test_light_work_imports_nothing_heavy(code):
    script = "import atexit, sys\natexit.register(lambda: print(*sys.modules))\n"
    script += f"from chinchilla_xl.cli.main import main\n{code}"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
        .stdout.splitlines()[-1]
        .split()
    )
    heavy = {"pandas", "openpyxl", "matplotlib", "jinja2", "tqdm", "pyopenvba"} | (
        {"xlwings"} if sys.platform != "win32" else set()
    )
    assert "numpy" in loaded and not loaded & heavy


def test_the_add_ins_server_keeps_xlwings_light():
    script = "import sys, chinchilla_xl.addin.server as server; server.block_unused_imports(); import xlwings;"
    script += "print(*(name for name, module in sys.modules.items() if module))"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "xlwings" in loaded and not loaded & {"pandas", "openpyxl", "matplotlib", "jinja2"}
