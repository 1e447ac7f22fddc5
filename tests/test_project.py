"""The shape of the tree, and that it installs."""

import ast
import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from functools import partial

import pandas as pd
import pytest

from chinchilla_xl.core import plan
from support import PACKAGES, ROOT, close, program
from support.altered import altered
from support.office import Values

ALLOWED = {"core": {"core"}, "addin": {"core", "addin"}, "workbooks": {"core", "workbooks"}, "cli": set(PACKAGES)}


def imports(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from ([node.module] if isinstance(node, ast.ImportFrom) else [name.name for name in node.names])


@pytest.mark.parametrize("package", PACKAGES)
def test_imports_point_one_way(package):
    assert {name.split(".")[1] for name in imports(package) if name.startswith("chinchilla_xl.")} <= ALLOWED[package]


def test_the_groups_of_core_import_one_way():
    order = [
        "tracing",
        "errors",
        "model",
        "costs",
        "inputs",
        "finance",
        "close",
        "decision",
        "plans",
        "portfolios",
        "fit",
        "functions",
    ]
    assert {path.parent.name for path in (ROOT / "core").glob("*/__init__.py")} < set(order)
    for place, group in enumerate(order):
        used = {name.split(".")[2] for name in imports(f"core/{group}") if name.startswith("chinchilla_xl.core.")}
        assert used <= set(order[: place + 1]), group


def test_the_core_needs_numpy_alone():
    assert {name.split(".")[0] for name in imports("core")} - sys.stdlib_module_names == {"chinchilla_xl", "numpy"}


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_works_when_installed_outside_the_checkout(route, tmp_path):
    def run(*words, cwd=tmp_path):
        done = subprocess.run(words, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    source = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", source)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = [
            program("git"),
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ]
        for words in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            run(*git, *words, cwd=source)
        requirement = f"git+{source.as_uri()}"
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    run(sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", "--no-deps", requirement)
    shutil.rmtree(source, ignore_errors=True)
    # The libraries come from this environment. Its editable install does not: nested .pth files are not run.
    (tmp_path / paths["purelib"] / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    command = shutil.which("chinchilla-xl", path=paths["scripts"])
    assert "101B" in run(
        command, "plan", "--budget", "20M", "--input-tokens", "8T", "--output-tokens", "2T", "-o", "plan.xlsx"
    )
    run(command, "batch", ROOT / "examples/projects.csv", "-o", "report.html")
    run(command, "addin", "build", "-o", "chinchilla-xl.xlam")
    assert not (tmp_path / paths["purelib"] / "core").exists()


def run_altered(folder, environment, *words):
    command = [sys.executable, "-m", "chinchilla_xl.cli", *words]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout


def test_a_new_line_of_cost_takes_four_edits(tmp_path):
    """The recipe in docs/code.md. Its input is no multiplier, and the budget must still be kept everywhere."""
    definition = '    storage_costs: Value = _input("Storage", Unit.MONEY, "For each day of building.", 0, 1e9, 0.0)\n'
    environment = altered(
        tmp_path,
        ("core/inputs/assumptions.py", "    gpus_per_node: Value", definition + "    gpus_per_node: Value"),
        (
            "core/finance/lines.py",
            '    "other_cost": Line',
            '    "storage_cost": Line("Storage", RESEARCH),\n    "other_cost": Line',
        ),
        ("core/finance/drivers.py", "    idle_reused: Value\n", "    idle_reused: Value\n    storage_costs: Value\n"),
        ("core/finance/drivers.py", "        a.idle_reused,\n", "        a.idle_reused,\n        a.storage_costs,\n"),
        (
            "core/finance/monthly.py",
            '            "other_cost":',
            '            "storage_cost": building * d.storage_costs,\n            "other_cost":',
        ),
    )
    run = partial(run_altered, tmp_path, environment)
    words = ("--budget", "20M", "--price", "2.5", "--gpus", "1000", "--storage-costs", "15000")
    made = json.loads(run("plan", *words, "--json", "-o", "plan.xlsx"))
    (tmp_path / "table.csv").write_text("name,budget\nA,20M\n")
    run("batch", "table.csv", *words[2:], "-o", "report.csv")
    row, cells = pd.read_csv(tmp_path / "report.csv").iloc[0], Values(tmp_path / "plan.xlsx")
    # A day costs 60,000 in GPUs and 15,000 in storage.
    for figures in (made, row, cells):
        assert (figures["storage_cost"], figures["total_cost"]) == close((4e6, 20e6), 1e-8)
    assert cells.row("Financials", "Storage")[5] == close(-4e6, 1e-8) and cells["checks_ok"]


def test_a_new_cost_input_takes_two_edits(tmp_path):
    """The recipe in docs/code.md."""
    definition = '    overhead: Value = _input("Overhead", Unit.TIMES, "On training.", 1, 10, 1.0)\n'
    environment = altered(
        tmp_path,
        ("core/inputs/assumptions.py", "    gpus_per_node: Value", definition + "    gpus_per_node: Value"),
        ("core/finance/rates.py", "a.mfu, a.context_length)", "a.mfu, a.context_length).times(a.overhead)"),
    )

    run = partial(run_altered, tmp_path, environment)
    (tmp_path / "table.csv").write_text("name,budget,overhead\nA,20M,2\n")
    halved = plan(budget=20e6, mfu=0.135).result.params
    made = json.loads(run("plan", "--budget", "20M", "--overhead", "2", "--json", "-o", "plan.xlsx"))
    assert (made["overhead"], made["params"], made["total_cost"]) == close((2, halved, 20e6))
    run("batch", "table.csv", "-o", "report.csv")
    run("portfolio", "table.csv", "--budget", "20M", "-o", "split.xlsx")
    sizes = [
        pd.read_csv(tmp_path / "report.csv").params[0],
        Values(tmp_path / "plan.xlsx")["params"],
        Values(tmp_path / "split.xlsx").row("Results", "A")[6],
    ]
    assert sizes == close([halved] * 3)
