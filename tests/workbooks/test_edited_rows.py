"""Rows are edited in a live LibreOffice. The result is right, or the status line says why."""

import json

from chinchilla_xl.core import plan, portfolio
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from support import SERVED, WORKED_EXAMPLE, close
from support.office import Values, by_hand, typed_in

FIRST_MONTH, APRIL = "=DATE(2027;2;1)", "=DATE(2027;4;1)"


def test_the_portfolios_rows(tmp_path, command):
    asks = [
        {"name": name, "budget": ask * 1e6, "priority": rank}
        for name, ask, rank in (("A", 5, 1), ("B", 3, 2), ("C", 4, 2))
    ]
    portfolio_workbook(portfolio(asks, budget=10e6)).save(tmp_path / "book.xlsx")
    usual = {"A": 5, "B": 15 / 7, "C": 20 / 7}
    edits = {
        "first": ([["insert", 5], ["type", "A5", "D", "2M", 1]], {"A": 5, "D": 2, "B": 9 / 7, "C": 12 / 7}),
        "deleted": ([["delete", 5]], {"B": 3, "C": 4}),
        "moved": ([["cut", "A5:R5", "A10"]], usual),
        "sorted": ([["sort", "A5:R7", 0]], usual),
        "copied": ([["copy", "A6:R6", "A8"], ["type", "A8", "E"]], {"A": 5, "B": 1.5, "C": 2, "E": 1.5}),
        "typed": ([["type", "D6", 3e6]], {"A": 5, "B": 3, "C": 2}),
        "far": ([["type", "A40", "F", 1e6]], "past the 11"),
        "total": ([["type", "A8", "Total", "=SUM(B5:B7)"]], "looks like a total"),
        "sum": ([["type", "A8", "All of them", "=SUM(B5:B7)"]], "looks like a total"),
        "too much": ([["type", "D5", 6e6]], "A: Its typed approval is more than it asks"),
        "over": ([["type", "D5", 5e6], ["type", "D6", 3e6], ["type", "D7", 4e6]], "$2.00M over the cap"),
        "bad": ([["type", "B6", "soon"]], "B: Asked must be"),
    }
    paths = by_hand(tmp_path / "book.xlsx", "Projects", {name: steps for name, (steps, _) in edits.items()}, tmp_path)
    for name, (_, expected) in edits.items():
        book = Values(paths[name])
        assert not book.errors(), name
        if isinstance(expected, str):
            assert expected in book["master_check"] and not book["total_approved"], name
        else:
            assert book["master_check"] == PASSED, name
            assert {each: book.row("Results", each)[2] / 1e6 for each in expected} == close(expected), name
    status, printed, _ = command("portfolio", paths["far"], "--json")
    assert (status, json.loads(printed)["asked"]) == (0, 13e6)


def test_the_plans_actuals(tmp_path):
    months = [{"month": "2027-02", "train_cost": 1e6}, {"month": "2027-03", "train_cost": 2e6}]
    plan_workbook(plan(**SERVED, approve=True, actuals=months)).save(tmp_path / "book.xlsx")
    top = int(Values(tmp_path / "book.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    edits = {
        "first": ([["insert", top], ["type", f"A{top}", APRIL, "Final run", 4e5]], 3.4e6),
        "deleted": ([["delete", top + 1]], 1e6),
        "moved": ([["cut", f"A{top}:E{top}", f"A{top + 5}"]], 3e6),
        "sorted": ([["sort", f"A{top}:E{top + 1}", 0]], 3e6),
        "below": ([["type", f"A{top + 90}", APRIL, "Final run", 5e5]], 3.5e6),
        "twice": ([["copy", f"A{top}:E{top}", f"A{top + 2}"]], 4e6),
        "gap": ([["delete", top]], "Feb 2027"),
        "total": ([["type", f"A{top + 2}", "Total", "", 3e6]], "journal"),
    }
    paths = by_hand(tmp_path / "book.xlsx", "Actuals", {name: steps for name, (steps, _) in edits.items()}, tmp_path)
    for name, (_, expected) in edits.items():
        book = Values(paths[name])
        assert expected in book["master_check"] if isinstance(expected, str) else book["spent_to_date"] == expected, (
            name
        )


def test_one_paste_approves_and_an_overspend_turns_the_status_red(tmp_path):
    made = plan(**WORKED_EXAMPLE, start_date="2027-02-01")
    plan_workbook(made).save(tmp_path / "book.xlsx")
    top = int(Values(tmp_path / "book.xlsx").address("Actuals", "Month", "A").rpartition("A")[2]) + 1
    approve = ["paste_values", "to_approve", "approved"]
    edits = {"approved": [approve], "overspent": [approve, ["type", f"A{top}", FIRST_MONTH, "Other costs", 5e6]]}
    approved, overspent = map(Values, by_hand(tmp_path / "book.xlsx", "Actuals", edits, tmp_path).values())
    assert (approved["master_check"], approved["limited_by"]) == (PASSED, "approval")
    assert (approved["params"], approved["forecast_cost"]) == close((made.result.params, 18e6))
    assert "over budget" in overspent["alerts"] and not overspent["checks_ok"] and overspent["contingency_left"] < 0


def test_each_kind_of_progress_recalculates_as_python_has_it(tmp_path):
    base, april = (
        SERVED | {"experiments": 0.5, "fixed_costs": 2e6, "gpus": 1024},
        {"month": "2027-04", "train_cost": 2e6},
    )
    early = [{"month": month, "experiments_cost": 1e6, "other_cost": 3e5} for month in ("2027-02", "2027-03")]
    timed = april | {"gpu_hours": 7e5, "tokens": 1.2e12}
    later = [
        [april | {"train_cost": 0, "tokens": 0}],
        [timed, {"month": "2027-05", "train_cost": 2e6, "gpu_hours": 7e5, "tokens": 1e12}],
        [april | {"gpu_hours": 1e5}],
        [april | {"train_cost": 1e5}],
    ]
    plans = [plan(**base, approve=True, actuals=early + rows) for rows in later]
    assert len({made.finish_date for made in plans}) == len(plans)
    paths = [tmp_path / f"plan{number}.xlsx" for number in range(len(plans))]
    for made, path in zip(plans, paths, strict=True):
        plan_workbook(made).save(path)
    for made, values in zip(plans, typed_in([(path, {}) for path in paths], tmp_path), strict=True):
        names = ("finish_date", "total_cost", "experiments_cost", "fixed_cost")
        assert values.figures(names) == close({name: made.results[name] for name in names})
        assert all(alert in values["alerts"] for alert in made.alerts) and not values.errors()
        assert "Do not rely" not in values["master_check"]
