"""Cloud exports need no options, and give amortised cost by month of use."""

import gzip
import json
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from chinchilla_xl.core import InputError
from support import shared
from support.bills import Workbook, bill


@pytest.fixture
def book(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Workbook()


def saved(rows, name="export.csv", **settings):
    Path(name).parent.mkdir(exist_ok=True)
    pd.DataFrame(rows).to_csv(name, index=False, **settings)
    return name


def focus(first="2027-02-01", days=28, cost=10.0, **columns):
    """A row for each day."""
    starts = [datetime.fromisoformat(first) + timedelta(days=day) for day in range(days)]
    return [
        {
            "BillingPeriodStart": f"{start:%Y-%m}-01T00:00:00Z",
            "ChargePeriodStart": f"{start.isoformat()}Z",
            "ChargePeriodEnd": f"{(start + timedelta(days=1)).isoformat()}Z",
            "ChargeCategory": "Usage",
            "BilledCost": cost,
            "EffectiveCost": cost,
            "BillingCurrency": "USD",
        }
        | columns
        for start in starts
    ]


@pytest.mark.parametrize(
    ("files", "months"),
    [
        ("aws-export.csv.gz", {"Feb": 3e6}),
        ("nested-credits.csv", {"Feb": 2_105_000}),
        ("focus-resaved.csv", {"Feb": 3e6}),
        ("usd-column.csv", {"Feb": 3_300_000}),
        ("upfront.csv", {"Feb": 920_000}),
        ("part-month.csv", {"Feb": 3_124_000}),
        (["late-row-1.csv", "late-row-2.csv"], {"Feb": 3_124_600, "Mar": 3_455_000}),
    ],
)
def test_shared_exports(book, files, months):
    assert book.take(files) == months


def test_an_export_closes_its_month_of_a_plan(command):
    words = "plan --budget 20M --start-date 2027-02-01 --approve --use run --json --actuals"
    status, out, said = command(*words.split(), saved(focus(cost=1e5) + focus("2027-03-01", 9, 1e5)))
    found = json.loads(out)
    assert (status, found["closed_date"], found["months"][0]["train_cost"]) == (0, "2027-02-28", 2.8e6)
    assert "Mar 2027 stays as it was" in said


def test_currencies(book):
    assert "--exchange-rate JPY=RATE" in book.asks("currency-column.csv")
    assert book.take("currency-column.csv", "--exchange-rate 0.0065") == {"Feb": 3_315_000}
    assert Workbook(currency="INR").take("usd-column.csv") == {"Feb": 280_500_000}
    with pytest.raises(InputError, match="no such --exchange-rate"):
        Workbook().take("usd-column.csv", "--exchange-rate 0.012")


def test_a_late_row_adds_once_and_closes_no_month(book):
    late = focus(days=1, BillingPeriodStart="2027-03-01T00:00:00Z")
    assert book.take(saved(late)) == {} and "Feb 2027 stays open" in book.said
    # March closes February too, so its late row is kept for the month's own export to add to.
    assert book.take("late-row-2.csv") == {"Feb": 4600, "Mar": 3_455_000}
    for file in ("late-row-1.csv", "late-row-2.csv", "late-row-2.csv", "late-row-1.csv"):
        assert book.take(file) == {"Feb": 3_124_600, "Mar": 3_455_000}


def test_a_correction_adds_though_both_months_files_have_one_name(book):
    correction = focus(days=1, cost=-30, BillingPeriodStart="2027-03-01T00:00:00Z", ChargeClass="Correction")
    book.take(saved(focus()))
    assert book.take(saved(focus("2027-03-01", 31) + correction)) == {"Feb": 250, "Mar": 310}
    renamed = saved(focus("2027-03-01", 31) + correction, "again.csv")
    assert "--replace" in book.asks(renamed) and book.take(renamed, "--replace") == {"Feb": 250, "Mar": 310}
    assert book.take(saved(focus("2027-03-01", 31), "again.csv")) == {"Feb": 280, "Mar": 310}


def test_overlapping_files(book):
    files = ["overlap-1.csv", "overlap-2.csv"]
    assert "same charges for Feb 2027" in book.asks(files)
    assert book.take(files[::-1], "--replace") == {"Feb": 3_150_000}
    in_turn = Workbook()
    assert [in_turn.take(file) for file in files] == [{}, {"Feb": 3_150_000}]


def test_a_revised_month_to_date_overlaps_too(book):
    files = [saved(focus(days=10, cost=9), "early.csv"), saved(focus(), "final.csv")]
    assert "same charges" in book.asks(files) and book.take(files, "--replace") == {"Feb": 280}


def test_a_folder_of_parts(book):
    saved(focus(days=14, ResourceId="a"), "export/1.csv.gz")
    saved(focus("2027-02-15", 14, ResourceId="a"), "export/2.csv.gz")
    saved(focus(ResourceId="b"), "export/3.csv")
    bill(",".join(focus()[0]) + "\n", "export/4.csv")
    bill("{}\n", "export/Manifest.json")
    assert book.take("export") == {"Feb": 560} and {entry.source for entry in book.books.journal} == {"export"}


TAX = focus(days=1, ChargeCategory="Tax", ChargePeriodEnd="2027-03-01T00:00:00Z")


@pytest.mark.parametrize(
    ("rows", "covered", "whole"),
    [
        (focus(days=3) + TAX, "1 Feb 2027 to 3 Feb 2027", 40),
        (focus(days=3) + focus(days=1, ChargePeriodEnd="2027-03-01T00:00:00Z"), "to 3 Feb 2027", 40),
        (focus("2027-02-15", 14), "15 Feb 2027 to 28 Feb 2027", 140),
        (focus(days=9) + focus("2027-02-20", 9), "9 Feb 2027 and 20 Feb 2027 to", 180),
    ],
)
def test_a_month_that_is_partly_covered_stays_open(book, rows, covered, whole):
    assert book.take(saved(rows)) == {} and covered in book.said and f"USD {whole}.00" in book.said
    assert book.take("export.csv", "--complete") == {"Feb": whole}
    assert book.take("export.csv") == {"Feb": whole}


def test_use_that_starts_with_the_plan_or_stops_early_is_a_whole_month(book):
    assert Workbook(start=(2027, 2, 15)).take(saved(focus("2027-02-15", 14))) == {"Feb": 140}
    assert book.take(saved(focus(days=5) + focus("2027-03-01", 31))) == {"Feb": 50, "Mar": 310}


@pytest.mark.parametrize("hours", [-8, -5.5, 8])
def test_a_providers_months_may_run_on_its_own_clock(book, hours):
    rows = pd.DataFrame(focus("2027-03-01", 31))
    for name in ("BillingPeriodStart", "ChargePeriodStart", "ChargePeriodEnd"):
        rows[name] = pd.to_datetime(rows[name]) + timedelta(hours=hours)
    assert book.take(saved(rows)) == {"Mar": 310}


def test_use_on_weekdays_is_a_whole_month(book):
    weeks = [row for monday in (1, 8, 15, 22) for row in focus(f"2027-02-{monday:02}", 5)]
    assert book.take(saved(weeks + focus("2027-02-28", 1))) == {"Feb": 210}


def test_two_accounts_may_give_their_exports_one_name(book):
    book.take(saved(focus(BillingAccountId="a")))
    assert "from export.csv (a)" in book.asks(saved(focus(cost=9, BillingAccountId="b")))
    assert book.take("export.csv", "--add") == {"Feb": 532}


def test_one_vendors_part_month_keeps_the_month_open(book):
    files = [saved(focus(BillingAccountId="a"), "a.csv"), saved(focus(days=9, BillingAccountId="b"), "b.csv")]
    assert book.take(files) == {}


def tagged(cost, **tags):
    return focus(cost=cost, BilledCost=0, Tags=json.dumps(tags))


def test_tags_choose_and_map_amortised_cost(book):
    saved(tagged(1, team="ml", env="prod") + tagged(10, team="ml", env="dev") + tagged(100, team="web", env="prod"))
    assert Workbook().take("export.csv", "--where Tags=team:ml --where Tags=env:prod") == {"Feb": 28}
    assert Workbook().take("export.csv", "--where Tags=team:ml --where Tags=team:web") == {"Feb": 3108}
    assert "env:dev, team:ml: USD 280.00" in book.asks("export.csv", "--where Tags=team:ml --map Tags=env:prod=serving")
    book.take("export.csv", "--where Tags=team:ml --map Tags=env:prod=serving --map Tags=env:dev=experiments")
    assert book.lines == {"serve_cost": 28, "experiments_cost": 280}
    assert book.take("export.csv") == {"Feb": 308} and "Left out by Tags" in book.said


def test_the_focus_sample_matches_a_pandas_sum(book):
    path = shared("data/focus_sample.csv")
    rows = pd.read_csv(path)
    dev = rows[[isinstance(tags, str) and json.loads(tags).get("environment") == "dev" for tags in rows.Tags]]
    for words, expected in (
        ("", rows.EffectiveCost),
        ("--column amount=BilledCost", rows.BilledCost),
        ("--where Tags=environment:dev", dev.EffectiveCost),
    ):
        assert Workbook(start=(2024, 9)).take(path, words) == {"Sep": pytest.approx(expected.sum(), abs=0.011)}


# The kind of line, its unblended cost, and its other columns. Amortised, they come to 1,000 + 70 + 30 + 600 + 50 - 5.
AWS_LINES = [
    ("Usage", 1000, {}),
    ("SavingsPlanCoveredUsage", 110, {"savingsPlan/SavingsPlanEffectiveCost": 70}),
    ("SavingsPlanNegation", -110, {}),
    ("SavingsPlanRecurringFee", 40, {"savingsPlan/TotalCommitmentToDate": 100, "savingsPlan/UsedCommitment": 70}),
    ("SavingsPlanUpfrontFee", 9000, {}),
    ("DiscountedUsage", 0, {"reservation/EffectiveCost": 600}),
    ("RIFee", 200, {"reservation/UnusedAmortizedUpfrontFeeForBillingPeriod": 30, "reservation/UnusedRecurringFee": 20}),
    ("Fee", 8000, {"reservation/ReservationARN": "arn:1"}),
    ("Credit", -5, {}),
]


def aws():
    usual = {
        "bill/BillingPeriodStartDate": "2027-02-01T00:00:00Z",
        "lineItem/UsageStartDate": "2027-02-01T00:00:00Z",
        "lineItem/UsageEndDate": "2027-03-01T00:00:00Z",
        "lineItem/CurrencyCode": "USD",
    }
    return pd.DataFrame(
        usual | {"lineItem/LineItemType": kind, "lineItem/UnblendedCost": cost} | more for kind, cost, more in AWS_LINES
    )


def test_aws_first_report(book):
    rows = aws().assign(**{"resourceTags/user:team": [None] * 5 + ["ml"] + [None] * 3})
    assert book.take(saved(rows, "cur.csv.gz")) == {"Feb": 1745}
    assert Workbook().take("cur.csv.gz", "--where Tags=team:ml") == {"Feb": 600}
    with pytest.raises(InputError, match="export every column"):
        book.take(saved(rows.drop(columns="reservation/EffectiveCost")))


@pytest.mark.parametrize("kind", ["EdpDiscount", "SppDiscount", "Discount"])
def test_aws_discounts_count_once(book, kind):
    rows = aws().iloc[[0, 0]].assign(**{"lineItem/NetUnblendedCost": [900, None]})
    rows["lineItem/LineItemType"], rows["lineItem/UnblendedCost"] = ["Usage", kind], [1000, -100]
    assert book.take(saved(rows)) == {"Feb": 900}


def test_an_unused_savings_plan_takes_the_plans_discount(book):
    fees = {
        "savingsPlan/RecurringCommitmentForBillingPeriod": 40,
        "savingsPlan/NetRecurringCommitmentForBillingPeriod": 36,
    }
    assert book.take(saved(aws().iloc[[3]].assign(**fees))) == {"Feb": 27}


@pytest.mark.parametrize("reservation", [None, "arn:aws:ec2:us-east-1:1:capacity-reservation/cr-1"])
def test_an_aws_purchase_that_it_does_not_spread_is_a_question(book, reservation):
    rows = aws().iloc[[0, 7]]
    saved(
        rows.assign(**{"bill/BillType": ["Anniversary", "Purchase"], "reservation/ReservationARN": [None, reservation]})
    )
    assert "Purchase: USD 8,000.00" in book.asks("export.csv")
    assert book.take("export.csv", "--ignore bill/BillType") == {"Feb": 9000}


def test_a_line_that_is_there_twice_counts_once(book, monkeypatch):
    monkeypatch.setattr("chinchilla_xl.workbooks.bills.pieces._ROWS", 3)
    rows = aws().iloc[[0] * 6].assign(**{"identity/LineItemId": ["a", "a", "b", "b", None, None]})
    assert book.take(saved(rows)) == {"Feb": 4000} and "2 of the rows of export.csv, for USD 2,000.00" in book.said


def test_rows_that_repeat_a_resource_are_a_question(book):
    assert Workbook().take(saved(focus() * 2)) == {"Feb": 560}
    assert Workbook().take(saved(focus(ResourceId="a") + focus(cost=0.01, ResourceId="b") * 2)) == {"Feb": 280.56}
    assert "for USD 280.00" in book.asks(saved(focus(ResourceId="a") * 2))
    assert Workbook().take("export.csv", "--add") == {"Feb": 560}
    assert book.take("export.csv", "--replace") == {"Feb": 280}


def test_aws_second_report_in_parquet(book, monkeypatch):
    rows = aws()
    rows.columns = rows.columns.str.replace("/", "").str.replace("([A-Z])", r"_\1", regex=True).str.lower()
    for name in rows.filter(regex="start_date|end_date"):
        rows[name] = pd.to_datetime(rows[name])
    table = pa.Table.from_pandas(rows.fillna({"reservation_reservation_a_r_n": ""}))
    tags = pa.array([[("user_team", "ml")]] + [[]] * 8, pa.map_(pa.string(), pa.string()))
    for name, column in {"resource_tags": tags, **{f"product_{n}": pa.array(["x"] * 9) for n in range(220)}}.items():
        table = table.append_column(name, column)
    pq.write_table(table, "cur.parquet")
    assert book.take("cur.parquet") == {"Feb": 1745}
    assert Workbook().take("cur.parquet", "--where Tags=team:ml") == {"Feb": 1000}
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"chinchilla-xl\[parquet\]"):
        book.take("cur.parquet")


def test_google_nested_in_parquet_and_json_lines(book):
    rows = [
        {
            "usage_start_time": start,
            "cost": Decimal(100),
            "currency": "USD",
            "credits": [{"name": "CUD", "amount": -30.0}] if team == "ml" else [],
            "labels": [{"key": "team", "value": team}],
            "invoice": {"month": "202702"},
        }
        for start, team in ((datetime(2027, 2, 1, 8, tzinfo=UTC), "ml"), (datetime(2027, 3, 1, 7, tzinfo=UTC), "web"))
    ]
    pq.write_table(pa.Table.from_pylist(rows), "google.parquet")
    bill("".join(json.dumps(row, default=str) + "\n" for row in rows), "google.jsonl")
    for name in ("google.parquet", "google.jsonl"):
        assert Workbook().take(name) == {"Feb": 170} and Workbook().take(name, "--where Tags=team:ml") == {"Feb": 70}


@pytest.mark.parametrize("header", ["credits", "credits.amount", "total_credits"])
def test_google_credits_that_a_query_has_added_up(book, header):
    assert book.take(f"usage_start_time,cost,currency,{header}\n2027-02-01,100,USD,-30\n") == {"Feb": 70}


def azure(days, **columns):
    usual = {"costInBillingCurrency": 10, "billingCurrency": "USD", "chargeType": "Usage", "pricingModel": "OnDemand"}
    return [{"date": f"02/{day:02}/2027", "tags": '"team": "ml"'} | usual | columns for day in days]


def test_azure(book):
    assert book.take(saved(azure(range(1, 4)))) == {} and "to 3 Feb 2027" in book.said
    assert book.take(saved(azure(range(1, 29))), "--where Tags=team:ml") == {"Feb": 280}


def test_azure_rows_that_it_has_not_converted_need_a_rate(book):
    saved(azure(range(1, 28), billingCurrency="EUR", costInUsd=11) + azure([28], billingCurrency="EUR", costInUsd=0))
    assert "EUR 10.00" in book.asks("export.csv")
    assert book.take("export.csv", "--exchange-rate 1.2") == {"Feb": 27 * 11 + 12}


def test_a_prepayment_that_is_not_amortised_is_a_question(book):
    saved(
        azure(range(1, 29)) + azure([1], chargeType="Purchase", pricingModel="Reservation", costInBillingCurrency=9e5)
    )
    assert "Purchase: USD 900,000.00" in book.asks("export.csv")
    book.take("export.csv", "--map chargeType=Purchase=paid --use run")
    assert book.lines == {"train_cost": 280, "paid": 9e5}
    rows = pd.DataFrame(focus() + focus(days=1, ChargeCategory="Purchase")).drop(columns="EffectiveCost")
    assert "prepayment" in Workbook().asks(saved(rows))


def test_an_account_keeps_its_leading_zero(book):
    saved(focus(SubAccountId="0410") + focus(cost=1, SubAccountId="410"))
    assert book.take("export.csv", "--where SubAccountId=0410") == {"Feb": 280}


def test_stray_spaces(book):
    assert book.take(HEADER + "5, 2027-02-01, USD \n") == {"Feb": 5}


@pytest.mark.parametrize(
    "settings", [{"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-16"}, {"float_format": "${:,.2f}".format}]
)
def test_an_export_that_a_spreadsheet_saved_again(book, settings):
    rows = pd.DataFrame(focus(cost=1000.5))
    for name in ("BillingPeriodStart", "ChargePeriodStart", "ChargePeriodEnd"):
        rows[name] = pd.to_datetime(rows[name]).dt.strftime("%d/%m/%Y %H:%M")
    assert book.take(saved(rows, **settings)) == {"Feb": 28_014}


HEADER = "BilledCost,BillingPeriodStart,BillingCurrency\n"


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        (HEADER + "5,2027-02-01,USD\n7,2027-\n", "", "Row 3"),
        (HEADER + "five,2027-02-01,USD\n", "", "Row 2, column BilledCost: 'five' is not a number"),
        (HEADER + "n/a,2027-02-01,USD\n", "", "Row 2, column BilledCost: 'n/a' is not a number"),
        (HEADER + "5,soon,USD\n", "", "'soon' is not a date"),
        (HEADER, "", "no rows"),
        (HEADER + "5,2027-02-01,USD\n", "--column cost=BilledCost", "not 'cost'"),
        (HEADER + "5,2027-02-01,USD\n", "--where Tags=team:ml", "No row has team:ml"),
    ],
)
def test_what_is_refused(book, text, words, cause):
    with pytest.raises(InputError, match=cause):
        book.take(text, words)


def test_a_download_that_was_cut_short(book):
    Path("cut.csv.gz").write_bytes(gzip.compress(Path(saved(focus() * 50)).read_bytes())[:-40])
    with pytest.raises(InputError, match="not a whole export"):
        book.take("cut.csv.gz")
