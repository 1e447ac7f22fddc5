"""The close in a workbook that LibreOffice recalculates, with nothing but what a controller can type and paste."""

from datetime import date, datetime

import pytest
from openpyxl.utils import range_boundaries

from chinchilla_xl.core import plan
from chinchilla_xl.core.close.entries import JOURNAL_LINES
from chinchilla_xl.core.tracing.formula import Formula
from chinchilla_xl.workbooks.templates.common.checks import PASSED
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import random_plans
from support.closing import STAGED, STAGED_DAY, as_budgeted, reforecast, shared_as_budgeted
from support.office import Values, by_hand, differences, named_cell, recalculate, typed_in
from support.true_year import COST_LINES, MONTHS, PLAN, YEAR_COST, journal, known

CAUSES = ("Price", "Efficiency", "Demand", "Schedule", "Other inputs", "Spend to date")
HEADLINES = ("total_cost", "budget_cash", "revenue", "npv")


def cents(expected):
    return pytest.approx(expected, rel=0, abs=0.011)


def serial(day):
    return (date.fromisoformat(day) - date(1899, 12, 30)).days


def top_row(values, name):
    ((_, place),) = values.workbook.defined_names[name].destinations
    return range_boundaries(place)[1]


def entries(rows):
    for row in rows:
        yield serial(row["month"]), JOURNAL_LINES.get(row["line"], row["line"]), row["amount"], "", row.get("note", "")


def typed(stored, rows):
    """The journal's cells, by address."""
    return {
        f"Actuals!{column}{number}": cell
        for number, cells in enumerate(entries(rows), top_row(stored, "journal") + 1)
        for column, cell in zip("ABCDE", cells, strict=True)
        if cell != ""
    }


def shown(path, steps):
    return typed_in([(path, cells) for cells in steps], path.parent)


def bridge(values):
    return [values.row("Variance", cause)[0] for cause in CAUSES]


def saved(made, path):
    plan_workbook(made).save(path)
    return path


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    return saved(plan(**PLAN, approve=True), tmp_path_factory.mktemp("close") / "approved.xlsx")


@pytest.fixture(scope="module")
def closes(approved):
    stored = Values(approved)
    return shown(approved, [typed(stored, journal(closed)) | known(closed) for closed in range(1, 13)])


def test_closed_months_are_the_truth_at_every_close(closes):
    for closed, values in enumerate(closes, 1):
        assert values.errors() == {}
        for line in (*COST_LINES, "revenue"):
            truth = [lines[line] for lines in MONTHS.values()][:closed]
            label = JOURNAL_LINES[line]
            on_model = values.row("Model", label, -1)[2 : 2 + closed]
            assert on_model == cents(truth) and values.row("Variance", label, 2)[2 : 2 + closed] == cents(truth)
        assert values["approved_cost"] + sum(bridge(values)) == pytest.approx(values["total_cost"], abs=0.05)
    for values in closes[5:]:
        assert values["budget_cash"] == pytest.approx(YEAR_COST, rel=0.02)
        assert values["launch_date"] == datetime(2027, 8, 29)
    assert closes[-1]["spent_to_date"] == cents(YEAR_COST)


def test_the_workbook_says_what_python_says(closes):
    first = plan(**PLAN, approve=True)
    for closed, values in enumerate(closes, 1):
        made = reforecast(first, PLAN, journal(closed), **known(closed))
        assert [values[name] for name in HEADLINES] == cents([made.results[name] for name in HEADLINES])
        assert bridge(values) == cents(list(made.forecast["bridge"].values()))
        assert values["problem_count"] == len(made.problems) and all(each in values["alerts"] for each in made.alerts)
        for sheet in ("Actuals", "Summary"):
            assert made.position in values.text(sheet) and made.news in values.text(sheet)
    assert closes[-1]["master_check"].startswith("3 problems") and "is over budget by" in closes[-1]["alerts"]


def test_the_status_line_names_what_is_wrong(approved):
    stored = Values(approved)
    february = [row for row in journal(1) if row["line"] != "fixed_cost"]
    sound, first = typed(stored, february), top_row(stored, "journal") + 1
    block = top_row(stored, "approved")
    cases = [
        (PASSED, {}),
        ("an unknown line in 1 of", {f"Actuals!B{first}": "GPUs"}),
        ("outside the plan's 60 months", {f"Actuals!A{first + 1}": serial("2027-01-20")}),
        ("must be a plain number", {f"Actuals!C{first}": "5M"}),
        ("must be a plain number", {f"Actuals!C{first}": "=1/0"}),
        ("with a date for its month", {f"Actuals!A{first}": "February"}),
        ("under half or over twice", {f"Actuals!C{first}": 6e6}),
        ("must be a date", {"closed_through": "March"}),
        ("No cost is entered for Mar 2027", {"closed_through": serial("2027-03-01")}),
        ("is not in a closed month", {"trained_on": serial("2027-03-01")}),
        ("'Start date' cannot change", {"start_date": serial("2027-02-02")}),
        ("from the sum of its months", {f"Approval!D{block + 20}": 1000}),
        ("must be whole", {f"Approval!D{block + 20}": None}),
    ]
    found = shown(approved, [sound | changes for _, changes in cases])
    for (words, _), values in zip(cases, found, strict=True):
        status = values["master_check"]
        assert words in (values["alerts"] if "problems, all on" in status else status), status
        assert values["checks_ok"] == (words == PASSED)
        assert not [at for at in values.errors() if "Actuals" not in at]
    assert "for want of an entry: Fixed costs $280K." in found[0].text("Actuals")
    assert found[0].row("Variance", "Fixed costs", 3)[1:3] == (280_000, 280_000)


def test_a_controller_approves_closes_and_approves_again_by_pasting(tmp_path):
    book = plan_workbook(plan(**PLAN))
    ((_, place),) = book.workbook.defined_names["history"].destinations
    history = range_boundaries(place)[1]
    for number in range(1, 5):
        ends = (Formula.of(f"Approval!{column}{history + number}").terms[0] for column in "AM")
        book.define(f"history_row_{number}", Formula(ends))
    book.save(path := tmp_path / "plan.xlsx")
    stored = Values(path)
    top = top_row(stored, "journal")

    def close(months, number):
        steps = [["type", f"A{row}", *cells] for row, cells in enumerate(entries(journal(months)), top + 1)]
        return [*steps, ["paste_values", "to_record", f"history_row_{number}"]]

    approve = ["paste_values", "to_approve", "approved"]
    price = [["go_to", "Inputs"], ["type", named_cell(stored.workbook, "price").coordinate, 3.4], ["go_to", "Actuals"]]
    # Rows of the journal can be inserted, sorted and deleted.
    shuffle = [["insert", top + 1], ["sort", f"A{top + 1}:E{top + 40}", 2], ["delete", top + 45]]
    closing = [approve, ["paste_values", "to_record", "history_row_1"], *close(2, 2), *price, *close(3, 3), *shuffle]
    edits = {"closed": closing, "again": [*closing, approve, ["paste_values", "to_record", "history_row_4"]]}
    closed, again = map(Values, by_hand(path, "Actuals", edits, tmp_path).values())

    made = reforecast(reforecast(plan(**PLAN, approve=True), PLAN, journal(2)), PLAN, journal(3), price=3.4)
    for values in (closed, again):
        assert [values[name] for name in HEADLINES] == cents([made.results[name] for name in HEADLINES])
        assert values.errors() == {}
    over = made.results["budget_cash"] - stored["budget_cash"] / 0.9
    assert closed["master_check"].startswith(f"The plan is over budget by ${over / 1000:.1f}K")
    assert again["master_check"] == PASSED
    assert made.news.startswith("Since the close of Mar 2027, the lifetime forecast is $4.70M higher")
    assert made.news in closed.text("Summary")
    assert [closed.row("Variance", cause)[1] for cause in CAUSES] == cents(
        list(made.forecast["since_last"]["bridge"].values())
    )
    assert bridge(again) == [0] * len(CAUSES)
    events = [again[f"Approval!A{history + number}"] for number in range(1, 5)]
    assert events == ["Approval", "Close", "Close", "Approval"]


@pytest.mark.parametrize("seed", [5])
def test_closing_months_at_their_budget_changes_no_figure(tmp_path, seed):
    inputs = random_plans.year(seed) | {"budget_end": "2027-12-14"}
    made = plan(**inputs, approve=True)
    path = saved(made, tmp_path / "plan.xlsx")
    stored = Values(path)
    for values in shown(path, [typed(stored, as_budgeted(made, months)) for months in (3, 10, 14)]):
        assert values["closed_date"] and values["master_check"] == stored["master_check"]
        # Two notes say which months are actual.
        assert differences(stored, values, ["Financials"]).keys() == {"Financials!A4", "Financials!A33"}
        assert values.figures(HEADLINES) == cents(stored.figures(HEADLINES)) and bridge(values) == [0] * len(CAUSES)


def test_the_stored_values_are_those_that_libreoffice_gives(tmp_path):
    rows = [row for row in journal(8) if row["line"] != "service_cost"]
    made = reforecast(plan(**PLAN, approve=True, actuals=journal(5)), PLAN, rows, **known(8))
    path = saved(made, tmp_path / "plan.xlsx")
    (recalculated,) = recalculate([(path, {})], tmp_path)
    assert differences(Values(path), recalculated) == {} and recalculated.errors() == {}
    assert recalculated["accrued_to_date"] == cents(made.forecast["accrued_to_date"]) != 0


def test_an_ask_with_no_budget_is_the_limit_in_python_and_in_cells(tmp_path):
    inputs = {"approach": "api", "api_bill": 1e5, "api_price_in": 1, "api_price_out": 4, "contingency": 0.2}
    approved = plan(**inputs, start_date="2027-02-01", approve=True)
    made = reforecast(approved, inputs | {"start_date": "2027-02-01"}, api_price_in=2, api_price_out=8)
    plan_workbook(made).save(tmp_path / "plan.xlsx")
    (values,) = recalculate([(tmp_path / "plan.xlsx", {})], tmp_path)
    over = "The plan is over budget by $1.80M: its limit is $3.00M, with any contingency."
    assert made.problems == [over] and values["master_check"] == over
    assert "$1.80M over the approved ask of $3.00M." in values.text("Summary")


def test_an_ask_for_the_whole_budget_is_called_the_budget(tmp_path):
    demand = {"input_tokens": 8e12, "output_tokens": 2e12, "start_date": "2027-02-01"}
    made = plan(budget=20e6, contingency=0.1, fixed_costs=1e6, price=2.95, **demand, approve=True)
    assert "under the budget of $20.0M" in Values(saved(made, tmp_path / "plan.xlsx")).text("Summary")


def test_a_scenario_within_the_contingency_is_not_over_budget(tmp_path):
    scenarios = {"Dearer": {"price": 3.2}, "Far dearer": {"price": 4}}
    made = plan(budget=1e7, contingency=0.1, price=3, scenarios=scenarios, approve=True)
    plan_workbook(made).save(tmp_path / "plan.xlsx")
    row = Values(tmp_path / "plan.xlsx").row("Scenarios", "Budget and deadline")
    assert row[1:4] == ("Kept", "Uses contingency", "Over budget")


def test_an_api_with_no_budget_is_approved_by_pasting(tmp_path):
    inputs = {"approach": "api", "start_date": "2027-02-01", "api_bill": 365_000, "api_price_in": 1, "api_price_out": 4}
    path = saved(plan(**inputs), tmp_path / "plan.xlsx")
    entry = ["type", f"A{top_row(Values(path), 'journal') + 1}", serial("2027-02-01"), "API", 400_000]
    edits = {"closed": [["paste_values", "to_approve", "approved"], entry]}
    values = Values(by_hand(path, "Actuals", edits, tmp_path)["closed"])
    # February's budget is 28 days at 12,000.
    assert bridge(values) == [0, 0, 0, 0, 0, 64_000] and values["forecast_cost"] == cents(24 * 365_000 + 64_000)
    assert values.errors() == {} and values["master_check"] == PASSED


def test_idle_capacity_and_late_post_training_are_the_same_in_cells(tmp_path):
    # The contract costs 72,000 a day. The run takes 100 days, and post-training 40.
    inputs = {"budget": 30e6, "start_date": "2027-02-01", "gpus": 1000, "price": 3, "mfu": 0.4, "post_training": 0.4}
    inputs |= {"approved_params": 50e9, "approved_tokens": 1.139328e13}
    inputs |= {"contract_gpus": 1000, "contract_price": 3, "contract_end": "2027-12-31"}
    days = [(2, "Final run", 18), (3, "Final run", 31), (4, "Final run", 30), (5, "Final run", 21)]
    days += [(5, "Post-training", 2), (6, "Post-training", 30), (6, "Post-training", -15)]
    rows = [{"month": f"2027-0{month}-01", "line": line, "amount": count * 72_000} for month, line, count in days]
    path = saved(plan(**inputs, approve=True), tmp_path / "plan.xlsx")
    (values,) = shown(path, [typed(Values(path), rows)])
    made = plan(**inputs, approve=True, actuals=rows)
    # Ten days of February and eight of May were idle. June has a credit, so its budget of ten stands in.
    assert values["accrued_to_date"] == cents(made.forecast["accrued_to_date"]) == cents((10 + 8 + 10) * 72_000)
    assert values["forecast_cost"] == cents(made.forecast["forecast_cost"])
    # June's credit reverses 15 of its days, so 23 of the 40 are left.
    assert made.results["launch_date"] == values["launch_date"].date().isoformat() == "2027-07-24"
    assert values["master_check"].endswith(made.problems[0]) and "Jun 2027 does not reconcile" in made.problems[0]


def test_shared_bills_pay_for_the_work_in_order_in_cells(tmp_path):
    """Work started 12 days late, so the launch moves from 21 July, and nothing is saved."""
    bills = {"2027-02": 16, "2027-03": 31, "2027-04": 30, "2027-05": 31}
    rows = [row for month, days in bills.items() for row in shared_as_budgeted(month, days * STAGED_DAY, ". Late")]
    rows = [row | {"month": f"{row['month']}-01", "line": JOURNAL_LINES[row["line"]]} for row in rows]
    rows.append({"month": "2027-06-01", "line": "Not split", "amount": 30 * STAGED_DAY})
    rows += [
        {"month": f"2027-0{month}-01", "line": line, "amount": 0}
        for month, line in ((4, "Final run"), (6, "Experiments"))
    ]
    path = saved(plan(**STAGED, approve=True), tmp_path / "plan.xlsx")
    (values,) = shown(path, [typed(Values(path), rows)])
    assert values["launch_date"].date().isoformat() == "2027-08-02"
    assert values["forecast_cost"] == cents(170 * STAGED_DAY)
