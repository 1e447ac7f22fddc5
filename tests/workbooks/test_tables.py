"""Files as people save them give the same results as a clean one, or a message."""

import csv
import io
import zipfile

import pytest
import xlsxwriter
from openpyxl import Workbook

from chinchilla_xl.core import InputError
from chinchilla_xl.workbooks import package
from chinchilla_xl.workbooks.batch.report import make_report
from chinchilla_xl.workbooks.tables import sources
from chinchilla_xl.workbooks.tables.choices import Choices
from chinchilla_xl.workbooks.tables.files import read_table
from chinchilla_xl.workbooks.tables.headers import read_heading
from chinchilla_xl.workbooks.tables.projects import PROJECTS
from support import close, shared
from support.office import convert

SAME = ["name", "budget", "gpu", "price", "mfu", "input_tokens", "output_tokens", "params", "tokens", "status"]
CLEAN = (
    "name,budget,gpu,price,mfu,input_tokens\nCafé,20000000,H100-SXM,2.95,0.36,8e12\nGröße,1500000,A100-80GB,2,0.3,\n"
)


def frame(path, sheet=None, decimal=None, **options):
    return make_report(read_table(path, PROJECTS, Choices(sheet, decimal, stated=options)), options).frame


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8", **settings):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return frame(tmp_path / "table.csv", **settings)

    return from_text


def same(left, right):
    return left[SAME].to_dict("records") == right[SAME].to_dict("records")


def test_the_shared_files_agree_however_they_are_saved(tmp_path):
    clean = frame(shared("inputs/clean.csv"))
    assert list(clean.status) == ["ok"] * 3
    for name, encoding, separator in (
        ("clean", "utf-8", ","),
        ("semicolons", "cp1252", ";"),
        ("finance-export", "utf-8-sig", ","),
    ):
        source = shared(f"inputs/{name}.csv")
        assert same(frame(source), clean)
        rows = list(csv.reader(io.StringIO(source.read_bytes().decode(encoding)), delimiter=separator))
        for delimiter, saved_as in ((";", "utf-16"), ("\t", "cp1252"), (",", "utf-8"), ("|", "utf-8-sig")):
            with (tmp_path / "again.csv").open("w", encoding=saved_as, newline="") as file:
                csv.writer(file, delimiter=delimiter).writerows(rows)
            assert same(frame(tmp_path / "again.csv"), clean)
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(tmp_path / "again.xlsx")
        assert same(frame(tmp_path / "again.xlsx"), clean)
    assert list(frame(source)["Cost centre"]) == ["0410", "0420", "0420"]


def test_the_shared_mixed_rows():
    rows = frame(shared("inputs/mixed-rows.csv"))
    assert list(rows.status == "ok") == [True] * 4 + [False] * 5 + [True] * 2
    assert "over budget" in rows.alerts[3] and rows.over_budget[3] > 0
    for status, words in zip(
        rows.status[4:9], ("H900", "-5M", "needs a budget", "write 40% or 0.4", "TBD"), strict=True
    ):
        assert words in status


@pytest.mark.parametrize(
    "text",
    [
        (
            "Plan 2027\n"
            "\n"
            "Project;Budget (USD m);Chip;Price per GPU-hour;MFU (%);Input tokens (bn)\r\n"
            "Café;20;h100;2,95;36;8.000\r\n"
            "Größe;1,5;A100;2;30;-\r\n"
        ),
        (
            "sep=;\n"
            "NAME;BUDGET;GPU;PRICE;MFU;INPUTTOKENS\n"
            "Café;20.000.000;H100;2,95;36 %;8E+12\n"
            ";;;;;\n"
            "Größe;1.500.000;A100;2;30 %;\n"
            "Summe;21.500.000;;;;\n"
        ),
        (
            "name,budget,gpu,price,mfu,input_tokens\n"
            'Café, "$20,000,000",H100,2.95,36%,8T\n'
            'Größe,"1,500,000",A100,2,30%\n'
            ',"21,500,000"\n'
            "\n"
            "Source: the finance team\n"
        ),
        (
            "All amounts in $ millions\n"
            "name\tbudget\tgpu\tprice\tmfu\tinput_tokens\n"
            "Café\t20\tH100\t2.95\t.36\t8T\n"
            "Größe\t1.5\tA100\t2\t.3\t\n"
        ),
        "name,budget,gpu,price,mfu,input tokens\n,$000,,$/hr,%,T\nCafé,20000,H100,2.95,36,8\nGröße,1500,A100,2,30,\n",
        (
            "name,budget,gpu,price,mfu,input_tokens\r"
            "Café,20M,H100,2.95,36%,8T\r"
            "Subtotal,20M\r"
            "name,budget,gpu,price,mfu,input_tokens\r"
            "Größe,1.5M,A100,2,30%,\r"
            "Grand total,21.5M\r"
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_ordinary_files(read, text, encoding):
    assert same(read(text, encoding), read(CLEAN))


@pytest.mark.parametrize("name", ["€5M", "£", "Café", "Größe ½", "naïve – café"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_short_file_keeps_its_letters(read, name, encoding):
    assert read(f"name,budget\n{name},1M\n", encoding).name[0] == name


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("Budget ($M)", "budget", (6, 1, False, "$")),
        ("FY27 Budget, €k", "budget", (3, 1, False, "EUR")),
        ("budget_usd_m", "budget", (6, 1, False, "USD")),
        ("Budget ('000)", "budget", (3, 1, False, "")),
        ("Budget (TEUR)", "budget", (3, 1, False, "EUR")),
        ("MFU %", "mfu", (0, 1, True, "")),
        ("Utilization [%]", "utilisation", (0, 1, True, "")),
        ("Params (B)", "params", (9, 1, False, "")),
        ("Compute (PF-days)", "flops", (0, 8.64e19, False, "")),
        ("FLOPs (×10^21)", "flops", (21, 1, False, "")),
        ("# GPUs", "gpus", (0, 1, False, "")),
        ("Price ($/GPU-hr)", "price", (0, 1, False, "$")),
        ("Input tokens (T)", "input_tokens", (12, 1, False, "")),
        ("Budget (FY27)", "budget", (0, 1, False, "")),
        ("Approved budget (USD m)", "budget", (6, 1, False, "USD")),
        ("Sum of Budget", "budget", (0, 1, False, "")),
    ],
)
def test_headers(header, name, unit):
    heading = read_heading(header, PROJECTS)
    assert (heading.name, heading.notation[:4]) == (name, unit)


@pytest.mark.parametrize("header", ["Budget owner", "GPU hours", "Cost centre", "Price source", "Budget %", "Notes"])
def test_other_columns_are_not_inputs(header):
    assert read_heading(header, PROJECTS) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("a,b\n1,2\n", "no header row"),
        ("name,budget\n", "no rows"),
        ("budget,Budget ($M)\n1,2\n", "both give budget"),
        ("budget,Price (per node)\n1e6,20\n", "unit in column"),
        ('name,budget\n"Open,1e6\nNext,2e6\n', "broken quote"),
        (",,Serving\nname,budget,gpu\na,1e6,A100\n", "--column serve_gpu=gpu"),
        (",,Monthly volume\nname,budget,input tokens\na,1e6,9B\n", "a rate"),
        ("name,budget\nA,10M\nB,5M\nTotal,15M\nPrior year,12M\n", "Row 4 gives a total of 15.0M"),
        ("name,budget,pirce\nA,1M,2\n", "--column price=pirce"),
        ("name,budget\nUS ($M)\na,10\nEurope (€k)\nb,3000\n", "part of the table"),
        ("name,budget,unit\na,2500,$k\n", "a scale"),
        ("name,Budget (R$ mil)\na,2500\n", "unit in column"),
        ("In thousands\n$ millions\nname,budget\na,10\n", "two scales"),
        ("budget,price\n1e6,2\n\nprice,budget\n2,1e6\n", "second table"),
    ],
)
def test_files_that_are_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_an_ambiguous_number_follows_the_files_evidence(read):
    assert read("name;budget;price\na;1.500;2,5\n").budget[0] == 1500
    assert read("name;budget;price\na;1,500;2.5\n").budget[0] == 1500
    assert read("name,Budget ($M)\na,1.500\n").budget[0] == 1.5e6
    assert read("name;Budget ($M)\na;1,500\n", decimal=",").budget[0] == 1.5e6
    for text in ("name;budget\na;1.500\n", "name;budget;price;mfu\na;1.500;2,5;0.3\n"):
        assert read(text).status[0].startswith("Row 2, column budget") and "--decimal" in read(text).status[0]


def test_rows_that_are_projects_never_vanish(read):
    rows = read("name,budget,gpu\nA,1M,\nTotal Recall,7M,\nNo money,,\nSplit,20,000,000\n,3M,\n")
    assert list(rows.name) == ["A", "Total Recall", "No money", "Split", "Row 6"]
    assert list(rows.status == "ok") == [True, False, False, False, True]
    assert "--keep 3" in rows.status[1] and "more cells than the header" in rows.status[3]


@pytest.mark.parametrize("head", ["budget,Input tokens per month", "budget,input tokens\n,per month"])
def test_demand_for_a_month_lasts_the_service(read, head):
    assert read(f"{head}\n1e6,20B\n", service_months=10).input_tokens[0] == close(200e9)


@pytest.mark.parametrize(
    ("title", "budget", "currency"),
    [
        ("$ in thousands", 2.5e6, "USD"),
        ("In millions of dollars", 2.5e9, "USD"),
        ("(000s omitted)", 2.5e6, "USD"),
        ("En milliers d'euros", 2.5e6, "EUR"),
        ("kEUR", 2.5e6, "EUR"),
        ("MSEK", 2.5e9, "SEK"),
        ("USD k", 2.5e6, "USD"),
        ("Currency: EUR", 2500, "EUR"),
        ("Currency,GBP\nScale,Thousands", 2.5e6, "GBP"),
        ("A$ thousands", 2.5e6, "AUD"),
        ("Figures in INR crore", 2.5e10, "INR"),
        ("Tokens in billions; dollars in thousands", 2.5e6, "USD"),
        ("FY2027 plan ($M)", 2.5e9, "USD"),
        ("Budget 2027 T€", 2.5e6, "EUR"),
        ("Token counts in billions", 2500, "USD"),
        ("First try at the $20M plan for 5 million users", 2500, "USD"),
        ("Plan B (v2) - Team M", 2500, "USD"),
        ("Serving millions of users", 2500, "USD"),
        ("USD cost per million tokens", 2500, "USD"),
        ("AI compute ($M) - draft 3", 2.5e9, "USD"),
        ("Compute plan in thousands of euros", 2.5e6, "EUR"),
        ("AI compute budget (000s)", 2.5e6, "USD"),
        ('"$ in millions, except prices"', 2.5e9, "USD"),
        ("Research – EUR k", 2.5e6, "EUR"),
        ("Note: user counts are in thousands", 2500, "USD"),
        ("The cap is 20 million USD", 2500, "USD"),
        ("Annual budget 2027", 2500, "USD"),
        ("Annual budget ($k)", 2.5e6, "USD"),
        ("plan b", 2500, "USD"),
        ("Saves millions of dollars", 2500, "USD"),
        ("Excludes the Paris office which is billed in EUR", 2500, "USD"),
        ('"Budget: $1,000,000"', 2500, "USD"),
        ("Monthly review of the A100 and MoE plans over 3 epochs", 2500, "USD"),
    ],
)
def test_a_titles_unit(read, title, budget, currency):
    text = f"{title}\nProject,Budget,Price,Input tokens\nA,2500,2.5,{8 if 'Token' in title else 8e9}\n"
    # So small a budget pays for no replica, so its work is offline.
    (row,) = read(text, speed=0).to_dict("records")
    assert (row["budget"], row["currency"], row["price"]) == (budget, currency, 2.5)
    assert row["input_tokens"] == 8e9


@pytest.mark.parametrize("foot", ["* in $000s", "\nNote: all amounts in USD thousands"])
def test_a_footnotes_unit(read, foot):
    assert list(read(f"Project,Budget\nA,2500\n{foot}\n").budget) == [2.5e6]


def test_settings_above_the_table(read):
    text = "Assumptions\nGPU,B200\nContingency %,10\nTotal budget,$25M\n\nProject,Budget ($M),GPU\nA,20\nB,5,H100\n"
    assert read(text)[["gpu", "contingency", "budget"]].to_numpy().tolist() == [
        ["B200", 0.1, 2e7],
        ["H100-SXM", 0.1, 5e6],
    ]
    assert list(read(text, contingency=0.2).contingency) == [0.2, 0.2]


@pytest.mark.parametrize(
    ("rows", "projects", "failed"),
    [
        ("A,10.4\nB,5.4\nC,1.4\nTotal AI compute,17.3", "ABC", 0),
        ("A,10\nB,5\nAll projects,15", "AB", 0),
        ("A,10,H100\nB,5,H100\nResearch,15\nC,3,A100\nD,4,A100\nProduct,7\nCompany,22", "ABCD", 3),
        ("Total,15\nA,10\nB,5", "AB", 0),
        ("All,15\nA,10\nB,5", "AB", 1),
        ("Company,17.3,H100\nA,10.4,H100\nB,5.4,H100\nC,1.4,H100", "ABC", 1),
        ("A,10\nB,10", "AB", 0),
        ("A,1\nB,2\nC,3", "AB", 1),
        ("A,1\nB,2\nC,4", "ABC", 0),
        ("A,1\nB,2\nX,3\nC,4\nD,5\nY,9\nZ,12", "ABCD", 3),
        ("A,10\nTotal research,10\nB,5\nC,1\nTotal product,6\nTotal company,16", "ABC", 0),
        ("Total compute,15\nA,10\nB,5", "AB", 0),
        ("A,10\nB,TBD\nC,5\nTotal approved,18", "AC", 2),
        ("A,10\nB,5\nTotal,15\nC,3\nD,4\nTotal,7", "ABCD", 0),
    ],
)
def test_totals_are_never_planned(read, rows, projects, failed):
    table = read(f"Project,Budget ($M),GPU\n{rows}\n")
    assert ("".join(table.name[table.status == "ok"]), sum(table.status != "ok")) == (projects, failed)


@pytest.mark.parametrize("place", [0, 2500])
def test_a_long_tables_row_of_everything(read, place):
    rows = [f"P{number},2" for number in range(2500)]
    rows.insert(place, "All,5000")
    table = read("\n".join(["Project,Budget ($M)", *rows]))
    assert list(table.name[table.status != "ok"]) == ["All"] and "may be a total" in table.status[place]


def test_fixed_costs_that_could_be_in_the_budgets_unit(read):
    doubtful, plain, scaled = read("Budget ($M),Fixed costs\n20,2\n20,2000000\n20,2M\n").status
    assert "budget's unit" in doubtful and plain == scaled == "ok"


def in_each_format(path, extension):
    return frame(path if extension == "xlsx" else convert([path], extension, path.parent)[0])


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_formats_that_show_a_unit(tmp_path, extension):
    formats = [(20e6, "#,##0.0,,"), (20e6, '$0.0,,"M"'), (20, '$0.0"M"'), (20_000, '#,##0"k"'), (20, "#,##0.00")]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["Budget ($M)", "Contingency"])
        for row, (value, shown) in enumerate(formats, 1):
            sheet.write(row, 0, value, book.add_format({"num_format": shown}))
            sheet.write(row, 1, 0.5, book.add_format({"num_format": '0.0"%"'}))
    rows = in_each_format(tmp_path / "book.xlsx", extension)
    assert (list(rows.budget), list(rows.contingency)) == ([20e6] * 5, [0.005] * 5)


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_merged_cells(tmp_path, extension):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for place, value in (("A1:A2", "Project"), ("B1:B2", "Budget"), ("C1:C2", "GPU"), ("D1:E1", "Tokens (bn)")):
            sheet.merge_range(place, value)
        sheet.write_row("D2", ["Input", "Output"])
        sheet.write_column("A3", ["A", "B", "C"])
        sheet.write_row("D3", [800, 200])
        sheet.write("B3", 1e7)
        sheet.merge_range("B4:B5", 5e6)
        sheet.merge_range("C3:C4", "B200")
    rows = in_each_format(tmp_path / "book.xlsx", extension)
    assert (list(rows.gpu[:2]), rows.input_tokens[0]) == (["B200"] * 2, 8e11) and "merged" in rows.status[2]


def test_formulas_and_formats_as_evidence(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet, euros = book.add_worksheet(), book.add_format({"num_format": "#,##0 €"})
        sheet.write_column("A1", ["Project", "A", "B", "Research", "C", "Company"])
        sheet.write_column("B1", ["Budget", 1e6, 2e6], euros)
        sheet.write_formula("B4", "=SUBTOTAL(9,B2:B3)", euros, 3e6)
        sheet.write("B5", 4e6)
        sheet.write_formula("B6", "=B4+B5", euros, 7e6)
    rows = frame(tmp_path / "book.xlsx", price=2)
    assert list(rows.name) == ["A", "B", "C"] and "formatted as EUR" in rows.status[2]


def formatted_book(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write("A1", "Budget")
        sheet = book.add_worksheet("Projects")
        euros, percent, padded, day = (
            book.add_format({"num_format": each}) for each in ("[$€-407] #,##0.00", "0%", "0000", "yyyy-mm-dd")
        )
        sheet.write_row("B3", ["Project", "Centre", "Budget (M)", "Price", "MFU %"])
        for row, (name, price) in enumerate(
            (("Sound", 2.5), ("No price", None), ("Error", "=1/0"), ("Date", 46000), ("Formula", "=1+1.5")), 3
        ):
            sheet.write(row, 1, name)
            sheet.write(row, 2, 410, padded)
            sheet.write(row, 3, 20, euros)
            if isinstance(price, str):
                sheet.write_formula(row, 4, price, None, "#DIV/0!" if name == "Error" else 2.5)
            else:
                sheet.write(row, 4, price, day if name == "Date" else None)
            sheet.write(row, 5, 0.36, percent)
    return path


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_what_a_cells_format_shows_is_read(tmp_path, extension):
    path = formatted_book(tmp_path / "book.xlsx")
    rows = in_each_format(path, extension)
    assert list(rows.loc[0, ["Centre", "budget", "currency", "price", "mfu", "source_row"]]) == [
        "0410",
        2e7,
        "EUR",
        2.5,
        0.36,
        4,
    ]
    assert rows.params[4] == close(rows.params[0])
    for status, words in zip(rows.status[1:4], ("price is needed", "#", "not a number"), strict=True):
        assert words in status


def test_a_formula_with_no_stored_value_is_an_error(tmp_path):
    workbook = Workbook()
    for row in (["budget", "price"], [1e6, "=1+1"], [1e6, None]):
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    first, second = frame(tmp_path / "book.xlsx").status
    assert "no stored value" in first and second == "ok"


def test_several_tables_need_a_choice(tmp_path):
    workbook = Workbook()
    for title, budget in (("Low", 1e6), ("High", 2e6)):
        sheet = workbook.create_sheet(title)
        sheet.append(["name", "budget"])
        sheet.append(["a", budget])
    workbook.save(tmp_path / "book.xlsx")
    assert frame(tmp_path / "book.xlsx", "high").budget[0] == 2e6
    for sheet, cause in ((None, "Low and High: choose one with --sheet"), ("Mid", "no sheet 'Mid'")):
        with pytest.raises(InputError, match=cause):
            frame(tmp_path / "book.xlsx", sheet)


def test_limits(read, tmp_path):
    with pytest.raises(InputError, match="1,000,000 rows"):
        read("budget\n" + "1\n" * (sources.MOST_ROWS + 200))
    with pytest.raises(InputError, match="200 columns"):
        read("budget\n1" + ",x" * 300)
    with (
        zipfile.ZipFile(tmp_path / "large.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as large,
        large.open("xl/a.xml", "w") as part,
    ):
        for _ in range(package.MOST_MEGABYTES + 1):
            part.write(bytes(2**20))
    with pytest.raises(InputError, match="257 MB unpacked"):
        frame(tmp_path / "large.xlsx")
