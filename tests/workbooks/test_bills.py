"""Plain bills become entries, to the cent, or raise a question whose answer gives the right figure."""

import gzip
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import xlsxwriter

from chinchilla_xl.core import InputError
from chinchilla_xl.core.close.entries import Entry
from support.bills import Workbook, bill, day


@pytest.fixture
def book(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Workbook()


@pytest.mark.parametrize(
    ("file", "months"),
    [
        ("api-tokens.csv", {"Feb": 1_320_000}),
        ("cents.csv", {"Feb": 80_000}),
        ("comments.csv", {"Feb": 2e6, "Mar": 4e6}),
        ("months-across.csv", {"Feb": 3_140_000, "Mar": 3_442_000}),
        ("sign-column.csv", {"Feb": 2_600_000}),
        ("trailing-minus.csv", {"Feb": 2_970_000, "Mar": 110.7}),
        ("unit-column.csv", {"Feb": 2e6, "Mar": 4e6}),
        ("zero-exponent.csv", {"Feb": 1250.5}),
        ("close/late-start.csv", {"Feb": 0, "Mar": 0, "Apr": 100_000}),
    ],
)
def test_shared_bills_that_need_no_answer(book, file, months):
    assert book.take(file, "--use serving") == months and list(book.lines) == ["serve_cost"]
    assert book.books.answers == {}


@pytest.mark.parametrize(
    "text",
    [
        "Date,Amount\n2027-02-03,1000\n2027-02-28,(250.50)\n2027-03-01,40\n",
        "Cloud invoices\n\nInvoice date;Cost ($);Vendor\n2027-02-03;749,50;A\n2027-03-01;40;B\nTotal;789,50;\n",
        "Date,Item,Amount\n28/02/2027,GPU,700\n28/02/2027,Disk,49.5\n28/02/2027,Total due,749.5\n01/03/2027,GPU,40\n",
        "Monthly costs\nusage_date_utc,cost_usd\n2027-02-03,749.5\n2027-03-01,40\n",
        "Period,Amount\nFeb-27,749.5\n202703,40\n",
        "Month,Spend ($k)\nFeb 2027,0.7495\nMar 2027,0.04\n",
        "Month,Experiments,Other,Total\n2027-02,700,49.5,749.5\n2027-03,,40,40\n",
        "Date,Text,Amount\n2027-02-01,Invoice,900\n2027-02-09,Credit note,150.50 CR\n2027-03-01,Invoice,40.00 DR\n",
        "Date,Debit USD k,Credit USD k,Balance\n2027-02-01,0.8,,0.8\n2027-02-02,,0.0505,1\n2027-03-02,0.04,,2\n",
        "Date,Amount,Dr/Cr\n2027-02-01,800,Dr\n2027-02-02,-50.5,Cr\n2027-03-02,40,Dr\n",
        "Date,Amount,Type\n2027-02-01,-800,Debit\n2027-02-02,50.5,Credit\n2027-03-02,-40,Debit\n",
        "Date,Amount,Scale\n2027-02-01,0.7495,k\n2027-03-02,40,1\n",
        "Invoice date,Due date,Service period,Invoice,Total\n2027-03-03,2027-04-02,Feb 2027,A1,749.5\n"
        "2027-04-03,2027-05-02,Mar 2027,A2,40\n",
        "Invoice date,Period from,Amount\n2027-03-03,2027-02-01,749.5\n2027-04-03,2027-03-01,40\n",
        "Invoice date,Start date,End date,Amount\n2027-03-03,2027-02-01,2027-02-28,749.5\n"
        "2027-04-03,2027-03-01,2027-03-31,40\n",
        "Service period,Amount\n01/02/2027 - 28/02/2027,749.5\n1 Mar 2027 to 31 Mar 2027,40\n",
        "Date,Text,Amount\nCompute,,\n2027-02-01,GPUs,800\n2027-02-09,Credit note,-50.5\n2027-03-01,GPUs,40\n",
        "Item,Feb-27,Mar-27\nGPUs,700,\nDisks,49.5,\n,,40\n",
        "Vendor,Feb-27,Mar-27\nA,700,10\nB,49.5,30\n,749.5,40\n",
    ],
)
def test_plain_tables(book, text):
    assert book.take(text) == {"Feb": 749.5, "Mar": 40}


def test_a_workbook_and_a_packed_file(book):
    with xlsxwriter.Workbook("bill.xlsx", {"default_date_format": "mmm yy"}) as file:
        sheet = file.add_worksheet("USD 000s")
        sheet.write_row("A1", ["Vendor", datetime(2027, 2, 1), datetime(2027, 3, 31)])
        sheet.write_row("A2", ["A", 5, 7])
    assert book.take("bill.xlsx") == {"Feb": 5000, "Mar": 7000}
    Path("bill.csv.gz").write_bytes(gzip.compress(b"Date;Amount\n2027-02-01;5\n"))
    assert Workbook().take("bill.csv.gz") == {"Feb": 5}


TWO_ROWS = "Date,Amount,{}\n2027-02-01,100,{}\n2027-02-02,30,{}\n"


@pytest.mark.parametrize(
    ("file", "shown", "answer", "months"),
    [
        ("voided.csv", "Cancelled: 3,200,000.00", "--where Status=Paid", {"Feb": 3_150_000}),
        ("purchase-order.csv", "--where Type=Invoice", "--where Type=Invoice", {"Feb": 2e6, "Mar": 4e6}),
        ("ledger-zero.csv", "Compute: 3,100,000.30", "--where 'Distribution account=Compute'", {"Feb": 3_100_000.3}),
        ("undated-tax.csv", "AUD 2,310,000.00", "--exchange-rate 0.5", {"Feb": 1_155_000}),
        ("debit-and-credit.csv", "Jan 2027: 1,899,382.40", "--outside move", {"Feb": 1_899_382.4}),
        ("close/deposit-before-start.csv", "Jan 2027: 5,000,000.00", "--outside skip", {"Feb": 3_140_000}),
        ("date,amount\n2072-02-01,5\n2027-02-01,7\n", "Feb 2072: 5.00", "--outside skip", {"Feb": 7}),
        ("date,amount\n03/02/2027,5\n", "--dates dmy", "--dates dmy", {"Feb": 5}),
        ("date,amount\n2027-02-01,TBD\n2027-02-02,5\n", "'TBD' is not a number", "--ignore 2", {"Feb": 5}),
        ("when,sum\n2027-02-01,5\n", "--column amount=HEADER", "--column month=when --column amount=sum", {"Feb": 5}),
        ("item,amount\nGPUs,5\n", "--month YYYY-MM", "--month 2027-02", {"Feb": 5}),
        ("date,amount\n2027-02-01,5\n,2\n", "no date: 2.00", "--month 2027-02", {"Feb": 7}),
        ("Date,Amount ($k)\n2027-02-28,-1\n", "--unit sign=-1", "--unit sign=-1", {"Feb": 1000}),
        ("Date,Amount\n2027-02-28,-100\n", "--unit sign=1", "--unit sign=1", {"Feb": -100}),
        ("Date,Cost,Amount\n2027-02-28,1,2\n", "could each be", "--column amount=Cost --ignore Amount", {"Feb": 1}),
        ("Date,Cost,Credits\n2027-02-28,100,-30\n", "Credits has figures", "--map Credits=subtract", {"Feb": 70}),
        ("Date,Cost,VAT\n2027-02-28,100,20\n", "--map VAT=add", "--map VAT=add", {"Feb": 120}),
        ("Date,Cost,Status\n2027-02-28,100,Void\n", "Void: 100.00", "--map Status=Void=skip", {}),
        ("Cumulative spend\nDate,Cost\n2027-02-28,100\n", "running totals", "--ignore 1", {"Feb": 100}),
        ("Start date,End date,Amount\n2027-02-01,2028-01-31,12\n", "End date", "--ignore 'End date'", {"Feb": 12}),
        (",Actual,Forecast\nVendor,Feb 2027,Mar 2027\nA,5,7\n", "Forecast: 7", "--where Heading=Actual", {"Feb": 5}),
        (
            TWO_ROWS.format("Art", "Rechnung", "Gutschrift"),
            "Gutschrift: 30",
            "--map Art=Gutschrift=credit",
            {"Feb": 70},
        ),
        (TWO_ROWS.format("Account", "6120", "4000"), "4000: 30.00", "--where Account=6120", {"Feb": 100}),
        (TWO_ROWS.format("Item", "Brought forward", "GPUs"), "is no cost", "--ignore 2", {"Feb": 30}),
        (TWO_ROWS.format("Invoice no.", "A1", "A1"), "is repeated", "--keep 3", {"Feb": 130}),
        (
            TWO_ROWS.format("Unit", "EUR", ""),
            "some has no currency",
            "--unit amount=EUR --exchange-rate 2",
            {"Feb": 260},
        ),
        (TWO_ROWS.format("Ccy", "COP", "GBP"), "COP=RATE", "--exchange-rate COP=2 --exchange-rate GBP=3", {"Feb": 290}),
        ("Date,Amount (USD),Currency\n2027-02-01,5,EUR\n", "two currencies", "--ignore Currency", {"Feb": 5}),
        ("Date,Text,Amount\n2027-02-01,GPUs,9\n2027-02-09,Payment received,-5\n", "no cost", "--ignore 3", {"Feb": 9}),
        (TWO_ROWS.format("Vendor", "A", "B") + "2027-02-28,130,\n", "adds up those above", "--ignore 4", {"Feb": 130}),
        (TWO_ROWS.format("Name", "Total Energies", "B"), "--keep 2  if it is no total", "--keep 2", {"Feb": 130}),
        (TWO_ROWS.format("Notes", "in thousands", "late"), "for some rows only", "--ignore Notes", {"Feb": 130}),
        (TWO_ROWS.format("Memo", "GPUs", "Credit note"), "as a cost", "--map 'Memo=Credit note=credit'", {"Feb": 70}),
        (TWO_ROWS.format("Scenario", "Budget", "Budget"), "Budget: 130.00", "--map Scenario=Budget=skip", {}),
        ("Item,Feb-27\nGPUs,5\nRevenue,7\n", "Revenue: 7.00", "--where Item=GPUs", {"Feb": 5}),
        (
            ",Date,Amount\nCompute,,\n,2027-02-01,9\nTotal for Compute,,9\nRent,,\n,2027-02-02,4\nTotal for Rent,,4\n",
            "Rent: 4.00",
            "--where Section=Compute",
            {"Feb": 9},
        ),
        ("Period,Amount\n2027-02-01 to 2027-04-30,9\nFeb-27,5\n", "for several months", "--ignore 2", {"Feb": 5}),
        ("Date,Amount\n2027-02-01,9\n2027-02-01,9\n", "is repeated", "--ignore 3", {"Feb": 9}),
    ],
)
def test_a_question_and_its_answer(book, file, shown, answer, months):
    assert shown in book.asks(file)
    assert book.take(file, answer) == months


def test_debits_and_credits_in_their_own_month(book):
    assert Workbook(start=(2027, 1)).take("debit-and-credit.csv") == {"Jan": 1_899_382.4}


def test_one_message_asks_everything_as_records(book):
    book.books = book.books._replace(journal=[Entry(day(2027, 2), "train_cost", 5.0)])
    book.asks("Date,Amount,Status,Site\n2027-01-05,€1,Paid,A\n2027-02-05,€2,Void,B\n")
    first_answers = [question.answers[0] for question in book.questions]
    assert [each.words for each in first_answers] == [
        ("--ignore", "Status"),
        ("--ignore", "Site"),
        ("--outside", "move"),
        ("--exchange-rate", "EUR=RATE"),
        ("--add",),
    ]
    assert first_answers[3].blanks == ("RATE",)


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("Month,Serving\n2027-02,5\n", "--use run", "takes no --use"),
        ("Date,Amount\n2027-02-01,$5\n", "--exchange-rate 2", "takes no such --exchange-rate"),
        ("Date,Amount\n2027-02-01,5\n", "--where Projct=a", "no column 'Projct'"),
        ("Date,Amount\n2027-02-01,5\n", "--unit amont=k", "the nearest is amount"),
        ("Date,Amount,Team\n2027-02-01,5,a\n", "--where Team=b", "No row has b under Team, which holds a"),
        ("Date,Amount,Team\n2027-02-01,5,a\n", "--map Team=a=lunch", "HEADER=VALUE=LINE"),
        ("Date,Amount\n2027-02-01,5\n", "--add --replace", "not both"),
        ("Vendor,Feb 2027,Feb 2027\nA,5,6\n", "", "several columns"),
    ],
)
def test_what_is_refused(book, text, words, cause):
    with pytest.raises(InputError, match=cause):
        book.take(text, words)


def test_an_answer_needs_a_bill(command):
    status, _, said = command("plan", "--budget", "20M", "--replace")
    assert status == 2 and "--replace is for a bill" in said


def test_the_options_do_not_import_pandas():
    code = "import sys, chinchilla_xl.cli.bills; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_hours_and_tokens_only_where_they_are_named(book):
    text = "Date,Amount,Tokens,GPU hours\n2027-02-01,€5,2T,70\n"
    book.take(text, "--use run --exchange-rate 2")
    assert book.lines == {"train_cost": 10}
    book.take(text, "--use run --exchange-rate 2 --column tokens=Tokens --column 'gpu_hours=GPU hours'")
    assert book.lines == {"train_cost": 10, "tokens": 2e12, "gpu_hours": 70}


def test_our_wide_table(book):
    book.take("close/pilot-serving.csv")
    assert book.lines == {"train_cost": 6_585_000, "tokens": 1.69e12, "serve_cost": 500}
    assert Workbook().take("close/own-budget.csv")["Aug"] == 1_579_829.14


def test_our_own_layouts_keep_their_words(book):
    book.take("Month,Final run,Other,Revenue,Note\n2027-02,5,0,,=late\n")
    assert book.books.journal == [
        Entry(day(2027, 2), "train_cost", 5, "bill.csv", "=late"),
        Entry(day(2027, 2), "not_split", 0, "bill.csv", "=late"),
    ]
    journal = "Month,Line,Amount,Source,Note\n2027-03-09,API,7,0410,x\n2027-03-09,Final run: tokens,2T,,\n"
    book.take(journal)
    assert book.books.journal[2:] == [
        Entry(day(2027, 3), "api_cost", 7, "0410", "x"),
        Entry(day(2027, 3), "tokens", 2e12, "bill.csv"),
    ]
    assert "Lunch: 3.00" in book.asks(journal + "2027-03-09,Lunch,3,,\n")


def test_with_no_line_it_is_shared_as_budgeted(book):
    book.take("Date,Amount\n2027-04-30,100.01\n2027-09-30,7\n")
    assert book.lines == {"train_cost": 75.01, "serve_cost": 25, "not_split": 7} and "as budgeted" in book.said


LEDGER = "Date,Account,Status,Memo,Debit,Credit\n" + "".join(
    f"2027-{{0}}-28,{row}\n"
    for row in (
        "6120,Posted,GPUs,900,",
        "6120,Void,GPUs,800,",
        "6130,Posted,Hosts,50,",
        "4000,Posted,Sales,,300",
        "2000,Posted,Payables,,950",
    )
)
MAP = "--map Account=6120=run --map Account=6130=serving --map Account=4000=revenue --map Account=2000=skip"


def test_one_command_closes_a_month_and_the_next_needs_no_options(book):
    book.take(bill(LEDGER.format("02"), "feb.csv"), f"{MAP} --where Status=Posted")
    assert book.lines == {"train_cost": 900, "serve_cost": 50, "revenue": 300}
    assert book.books.answers == {
        "Bill 1": "Date, Account, Status, Memo, Debit, Credit",
        "Bill 1: Status = Posted": "only",
        "Bill 1: Status = Void": "skip",
        "Bill 1: Account = 2000": "skip",
        "Map: Account = 6120": "Final run",
        "Map: Account = 6130": "Serving",
        "Map: Account = 4000": "Revenue",
    }
    book.take(bill(LEDGER.format("03"), "mar.csv"))
    assert book.lines == {"train_cost": 1800, "serve_cost": 100, "revenue": 600} and "remembers" in book.said

    april = bill(LEDGER.format("04") + "2027-04-28,6140,Posted,Staff,7,\n2027-04-28,6120,Held,GPUs,1,\n", "apr.csv")
    said = book.asks(april)
    assert "6140: 7.00" in said and "Held: 1.00" in said and len(book.questions) == 2
    book.take(april, "--map Account=6140=fixed --map Status=Held=take")
    assert book.lines == {"train_cost": 2701, "serve_cost": 150, "revenue": 900, "fixed_cost": 7}


def test_a_map_must_cover_every_value(book):
    text = TWO_ROWS.format("Team", "a", "b")
    assert "b: 30.00" in book.asks(text, "--map Team=a=run")
    for words in ("--map Team=*=other", "--use other"):
        (other := Workbook()).take(text, f"--map Team=a=run {words}")
        assert other.lines == {"train_cost": 100, "other_cost": 30}


def test_a_controller_can_edit_the_answers(book):
    text = TWO_ROWS.format("Team", "a", "b")
    book.books = book.books._replace(answers={"Map: Team = a": "idle capacity", "Map: Team = b": "skip"})
    assert book.take(text) == {"Feb": 100} and list(book.lines) == ["idle_cost"]
    book.books = book.books._replace(answers={"Map: Team = a": "Lunch"})
    with pytest.raises(InputError, match="'Map: Team = a' is 'lunch'"):
        book.take(text)


def test_columns_units_and_dates_are_remembered_for_that_layout(book):
    text = "When,Sum,Site,Status\n{0},5,{1},Paid\n{0},2,B,{2}\n"
    words = "--column month=When --column amount=Sum --unit amount=k --dates dmy --ignore Site --ignore Status"
    book.take(text.format("01/02/2027", "A", "Open"), words)
    assert book.take(text.format("01/03/2027", "C", "Open")) == {"Feb": 7000, "Mar": 7000}
    assert "Void: 2,000.00" in book.asks(text.format("01/04/2027", "C", "Void"))
    assert book.take("Date,Amount\n2027-04-01,5\n")["Apr"] == 5


def test_a_new_filter_replaces_the_old_one(book):
    text = TWO_ROWS.format("Team", "a", "b")
    book.take(text, "--where Team=a --use run")
    book.take(text, "--where Team=b --use serving")
    assert book.lines == {"train_cost": 100, "serve_cost": 30}


def test_the_same_source_replaces_itself(book):
    typed = Entry(day(2027, 2, 14), "fixed_cost", 9.0, note="Rent")
    book.books = book.books._replace(journal=[typed])
    book.take("date,amount\n2027-02-01,100\n2027-03-01,200\n", "--use run")
    february = book.books.journal[1]
    assert book.take("date,amount\n2027-02-09,100\n2027-03-09,150\n", "--use run") == {"Feb": 109, "Mar": 150}
    assert book.books.journal[0] is typed and book.books.journal[1] is february and "in place of" in book.said
    assert book.take("date,amount\n2027-03-09,150\n", "--use serving") == {"Feb": 109, "Mar": 150}
    assert book.lines["serve_cost"] == 150


def test_a_late_row_under_the_same_name_does_not_replace_its_month(book):
    book.take("date,amount\n2027-02-01,3120000\n")
    march = "date,amount\n2027-02-28,85\n2027-03-31,3000000\n"
    assert "3,120,000.00 from bill.csv" in book.asks(march)
    assert book.take(march, "--add") == {"Feb": 3_120_085, "Mar": 3e6}


@pytest.mark.parametrize(("answer", "total"), [("--add", 3_140_000), ("--replace", 140_000)])
def test_another_source_is_a_question(book, answer, total):
    book.take("vendor-1.csv")
    assert answer in book.asks("vendor-2.csv")
    assert book.take("vendor-2.csv", answer) == {"Feb": total}
    assert Workbook().take(["vendor-1.csv", "vendor-2.csv"]) == {"Feb": 3_140_000}


def test_two_vendors_may_give_their_bills_one_name(book):
    text = "Date,Vendor,Amount\n2027-02-28,{}\n"
    book.take(text.format("Acme,90"))
    assert book.take(text.format("Acme,100")) == {"Feb": 100}
    assert "100.00 from bill.csv (Acme)" in book.asks(text.format("Birch,80"))
    assert book.take("bill.csv", "--add") == {"Feb": 180}


@pytest.mark.parametrize("words", ["", "--use serving"])
@pytest.mark.parametrize(("answer", "total"), [("--add", 190), ("--replace", 90)])
def test_two_bills_with_one_name_and_no_vendor(book, words, answer, total):
    text = "Date,Amount\n2027-02-28,{}\n"
    for _ in range(2):
        assert book.take(text.format(100)) == {"Feb": 100}
    assert "100.00 from bill.csv" in book.asks(text.format(90), words)
    assert book.take("bill.csv", f"{words} {answer}") == {"Feb": total}


@pytest.mark.parametrize(
    ("header", "invoice", "credit", "series"),
    [("Invoice", "INV-1", "CN-1", "CN"), ("Doc no", "1001", "ab 7", "AB"), ("Description", "GPUs", "CM0042", "CM")],
)
def test_a_credit_note_that_only_its_number_shows(book, header, invoice, credit, series):
    text = TWO_ROWS.format(header, invoice, credit)
    assert f"{series}: 30.00" in book.asks(text)
    assert book.take(text, f"--map Series={series}=credit") == {"Feb": 70}
    assert book.take(text.replace("-02-", "-03-")) == {"Feb": 70, "Mar": 70}
    assert Workbook().take(text, "--ignore Series") == {"Feb": 130}
    assert Workbook().take(text.replace(",30,", ",-30,")) == {"Feb": 70}


def test_each_vendor_has_its_own_series(book):
    assert book.take("Date,Vendor,Invoice,Amount\n2027-02-01,A,AC-1,5\n2027-02-01,B,BX-1,7\n") == {"Feb": 12}


def test_next_months_credit_note_is_asked_about_too(book):
    text = TWO_ROWS.format("Memo", "GPUs", "Credit note for the outage")
    assert book.take(text, "--map 'Memo=Credit note for the outage=credit'") == {"Feb": 70}
    assert "Refund of disks: 30.00" in book.asks(
        TWO_ROWS.format("Memo", "GPUs", "Refund of disks").replace("-02-", "-03-")
    )


def test_a_daily_report_leaves_its_part_month_open(book):
    days = [f"2027-{month:02}-{number:02},10\n" for month, last in ((2, 28), (3, 20)) for number in range(1, last + 1)]
    assert book.take("date,cost\n" + "".join(days)) == {"Feb": 280} and "to 20 Mar 2027" in book.said
    assert book.take("bill.csv", "--complete") == {"Feb": 280, "Mar": 200}


def test_a_source_that_was_added_is_not_asked_about_again(book):
    book.take(bill("date,amount\n2027-02-01,100\n", "other.csv"))
    book.take("date,vendor,amount\n2027-02-01,Acme,10\n", "--add")
    assert book.take("date,vendor,amount\n2027-02-01,Acme,12\n") == {"Feb": 112}
    assert book.take("bill.csv", "--replace") == {"Feb": 12}


def test_an_invoice_in_two_files_is_a_question(book):
    first = bill("Date,Invoice,Amount\n2027-02-01,A1,5\n", "a.csv")
    second = bill("Date,Invoice,Amount\n2027-02-02,A1,5\n2027-02-03,A2,7\n", "b.csv")
    assert "--ignore b.csv:2" in book.asks([first, second])
    assert book.take([first, second], "--ignore b.csv:2") == {"Feb": 12}
    assert Workbook().take([first, second], "--keep b.csv:2") == {"Feb": 17}


def test_it_says_what_it_left_out(book):
    text = "Date,Amount\n2027-01-01,7\n2027-02-01,900\n2027-02-09,\n"
    book.take(text, "--outside skip")
    assert "no amount: row 4." in book.said and "Jan 2027: 7.00, left out" in book.said
    assert book.take(text) == {"Feb": 900} and "Jan 2027: 8.00" in book.asks(text.replace(",7", ",8"))
