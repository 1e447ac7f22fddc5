"""Questions about a bill that is imported into a portfolio."""

from pathlib import Path

import pytest


@pytest.fixture
def imported(command):
    Path("asks.csv").write_text("name,ask\nSearch,2M\nAds,1M\n")
    command("portfolio", "asks.csv", "--budget", "5M", "--start-date", "2027-02-01", "--approve", "-o", "year.xlsx")

    def run(name, rows, *words, book="year.xlsx"):
        Path(name).write_text("Date,Team,Amount\n" + "".join(f"2027-02-28,{row}\n" for row in rows))
        return command("portfolio", book, "--actuals", name, *words)

    return run


def test_a_column_that_names_requests_is_offered_as_such(imported):
    status, _, said = imported("feb.csv", ["search,300", "IT,50"])
    assert status == 2 and said.index("--request Team") < said.index("--ignore Team")


def test_a_teams_late_bill_may_repeat_only_a_larger_amount_that_has_no_team(imported):
    assert imported("feb.csv", ["Search,300", "IT,50"], "--request", "Team", "-o", "feb.xlsx")[0] == 0
    status, _, said = imported("small.csv", ["Ads,40"], book="feb.xlsx")
    assert status == 2 and "Not split 50.00 from feb.csv" in said
    assert imported("large.csv", ["Ads,200"], book="feb.xlsx")[0] == 0
