"""The close, against a year that is lived day by day, and against its own budget."""

import random
from itertools import pairwise

import pytest

from chinchilla_xl.core import InputError, plan
from support import random_plans, true_year
from support.closing import LINES, as_budgeted, reforecast
from support.true_year import COST_LINES, MONTHS, PLAN, YEAR_COST, journal, known


def cents(expected):
    return pytest.approx(expected, rel=0, abs=0.005)


def alike(figures):
    return {
        name: pytest.approx(value, rel=1e-8, abs=0.005) if isinstance(value, float) else value
        for name, value in figures.items()
    }


@pytest.fixture(scope="module")
def closes():
    """The plan as approved, and then at each of twelve closes."""
    made = [plan(**PLAN, approve=True)]
    for closed in range(1, 13):
        made.append(reforecast(made[-1], PLAN, journal(closed), **known(closed)))
    return made


def test_closed_months_are_the_truth_and_never_move_again(closes):
    for closed, made in enumerate(closes):
        assert [row["is_closed"] for row in made.months[:13]] == [True] * closed + [False] * (13 - closed)
        for row in made.months[:closed]:
            truth = {line: MONTHS[row["start"]].get(line, 0) for line in LINES}
            assert {line: row[line] for line in LINES} == cents(truth)
    for closed, (before, after) in enumerate(pairwise(closes)):
        assert before.months[:closed] == after.months[:closed]


def test_the_bridge_adds_up_at_each_close(closes):
    for made in closes:
        found = made.forecast
        assert found["approved_cost"] + sum(found["bridge"].values()) == cents(made.results["total_cost"])


def test_the_years_forecast_is_near_the_truth_once_the_run_has_ended(closes):
    assert abs(closes[0].results["budget_cash"] / YEAR_COST - 1) > 0.1
    for made in closes[6:]:
        assert made.results["budget_cash"] == pytest.approx(YEAR_COST, rel=0.02)
        assert (made.results["finish_date"], made.results["launch_date"]) == ("2027-07-10", "2027-08-29")
        assert "The plan launches on 29 Aug 2027, which misses its deadline." in made.problems
    assert closes[12].forecast["spent_to_date"] == cents(YEAR_COST)
    assert closes[12].forecast["achieved_mfu"] == pytest.approx(0.31)


def test_a_cause_keeps_what_it_has_explained(closes):
    bridges = [made.forecast["bridge"] for made in closes]
    assert min(bridges[3][cause] for cause in ("price", "efficiency", "schedule")) > 1e6
    # Nothing is learnt from April to June, nor after July but for the credit note.
    assert bridges[5] == pytest.approx(bridges[3], abs=1)
    credited = bridges[6] | {"spend_to_date": bridges[6]["spend_to_date"] + true_year.CREDIT}
    assert bridges[12] == pytest.approx(credited, abs=1) and bridges[12]["demand"] < -7e6


def test_the_history_says_what_changed_since_the_last_close(closes):
    history = closes[8].forecast["history"]
    assert [row["event"] for row in history] == ["Approval", *["Close"] * 8]
    assert [row["total_cost"] for row in history] == [made.results["total_cost"] for made in closes[:9]]
    assert (history[0]["as_of_date"], history[-1]["as_of_date"]) == ("2027-02-01", "2027-09-30")
    assert closes[8].news == (
        "Since the close of Aug 2027, the lifetime forecast is $150K lower."
        " The largest cause is spend to date, at $150K less."
    )
    assert closes[9].news == "Since the close of Sep 2027, the forecast has not changed."
    assert closes[0].news == ""


def test_revenue_against_budget_is_an_alert(closes):
    assert sum(lines["revenue"] for lines in MONTHS.values()) == pytest.approx(6.12e6, rel=1e-3)
    # The budget has 225 days at 48M over 730.
    assert "Revenue to date is $6.12M, which is $8.68M under its budget." in closes[12].alerts


@pytest.mark.parametrize("closed", [1, 2, 4, 6, 12])
def test_approving_again_zeroes_every_cause_and_moves_nothing(closes, closed):
    before, after = closes[closed], closes[closed].approved()
    assert after.forecast["bridge"] == cents(dict.fromkeys(before.forecast["bridge"], 0))
    assert after.results == alike(before.results)
    assert after.forecast["history"][:-1] == before.forecast["history"]
    assert after.forecast["history"][-1]["event"] == "Approval"
    assert after.forecast["approved_cost"] == before.results["total_cost"]
    later = reforecast(after, PLAN, journal(12), **known(12))
    assert later.results["total_cost"] == cents(closes[12].results["total_cost"])
    assert later.forecast["approved_cost"] + sum(later.forecast["bridge"].values()) == cents(
        later.results["total_cost"]
    )


@pytest.mark.parametrize(
    "change",
    [
        {"input_tokens": 90e12, "growth": 0.1},
        {"price": 9, "mfu": 0.2, "gpus": 256},
        {"fixed_costs": 5e6, "service_costs": 0, "launch_days": 0, "experiments": 2},
        {"contract_gpus": 100, "contract_price": 3, "contract_upfront": 5e6, "contract_owned": "yes"},
        {"list_price_in": 5, "idle_reused": 1, "by_month": [{"month": "2027-03", "other_costs": 1e6}]},
    ],
)
def test_no_input_changes_a_closed_month(closes, change):
    changed = reforecast(closes[9], PLAN | known(9), **change)
    assert changed.months[:9] == closes[9].months[:9] and changed.quarters[:2] == closes[9].quarters[:2]
    assert changed.results["npv"] != closes[9].results["npv"]
    found = changed.forecast
    assert found["approved_cost"] + sum(found["bridge"].values()) == cents(found["forecast_cost"])


def test_actuals_move_no_alternative():
    inputs = PLAN | {"api_price_in": 0.5, "api_price_out": 2, "open_params": 8e9}
    quotes = {"More": {"gpus": 128, "price": 2, "months": 12}}
    before, after = (plan(**inputs, quotes=quotes, approve=True, actuals=journal(closed)) for closed in (0, 8))
    assert (after.alternatives, after.quotes, after.options) == (before.alternatives, before.quotes, before.options)
    assert len(after.alternatives) == 3 and after.results["total_cost"] != before.results["total_cost"]
    assert [row["total_cost"] for row in after.forecast["actuals"]] == cents(
        [sum(lines[line] for line in COST_LINES) for lines in MONTHS.values()][:8]
    )


def _figures(made, months):
    """Ranges are left out, since they narrow or go once months are known."""
    results = {name: value for name, value in made.results.items() if not name.endswith(("_low", "_high"))}
    rows = {(row["label"], name): row[name] for row in made.months[:months] for name in row.keys() - {"is_closed"}}
    return results | {key: value for key, value in rows.items() if "margin" not in key[1]}


@pytest.mark.parametrize("seed", range(45))
def test_closing_months_at_their_budget_changes_no_figure(seed):
    inputs = (random_plans.year, random_plans.single_values, random_plans.business)[seed % 3](seed)
    try:
        approved = plan(**inputs, approve=True)
    except InputError:
        approved = plan(**(inputs := random_plans.year(seed)), approve=True)
    count = min(len(approved.months), 60)
    expected = alike(_figures(approved, count))
    for months in {1, count, *random.Random(seed).choices(range(1, count + 1), k=6)}:
        through = approved.months[months - 1]["start"]
        made = reforecast(approved, inputs, as_budgeted(approved, months), closed_through=through)
        assert _figures(made, count) == expected, months
        assert made.problems == approved.problems and made.forecast["accruals"] == []
        assert max(map(abs, made.forecast["bridge"].values())) < 1e-9 * made.results["total_cost"] + 0.005
