"""The plans that batch writes for its rows."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import plan
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from chinchilla_xl.workbooks.templates.plan.retyped import RowWorkbooks
from support import SERVED
from support.office import named_cell


def test_batch_never_replaces_a_plan_with_an_approval(command, tmp_path):
    (tmp_path / "table.csv").write_text("name,budget\nA,5M\n")
    words = ("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans", "--force")
    assert command(*words)[0] == command(*words)[0] == 0
    (path,) = tmp_path.glob("plans/*.xlsx")
    plan_workbook(plan(**SERVED, approve=True)).save(path)
    before = path.read_bytes()
    status, _, said = command(*words)
    assert status == 2 and "holds an approval or actuals" in said and path.read_bytes() == before


def parts_of(book):
    """Without the time of writing, and what tells only in which order and how often it was written."""
    incidental = rb'<dcterms:.*</dcterms:\w+>| si="\d+"| outlineLevelCol="0"'
    book.write(file := io.BytesIO())
    with zipfile.ZipFile(file) as zipped:
        names = [name for name in zipped.namelist() if name != "customXml/item1.xml"]
        return {name: re.sub(incidental, b"", zipped.read(name)) for name in names}


YEAR = {"start_date": "2027-02-01", "budget_end": "2028-01-31", "deadline": "2027-12-31", "demand_start": "2027-06-01"}
FULL = YEAR | {
    "budget": "45M", "gpu": "B200", "price": 5, "gpus": 2000, "contract_gpus": 500, "contract_price": 3,
    "contract_end": "2028-04-30", "contract_upfront": "1M", "users": "400K", "growth": 0.05, "user_price": 4,
    "api_price_in": 1, "api_price_out": 4, "open_params": "70B", "tuning_tokens": "20B", "currency": "EUR",
    "proposed_params": "50B", "proposed_tokens": "2T", "price_high_factor": 1.7, "daily_requests": 10,
}  # fmt: skip
OTHER = FULL | {
    "budget": "30M", "gpu": "H200", "price": 3.1, "gpus": 3000, "contract_gpus": 900, "contract_price": 2,
    "contract_end": "2027-10-15", "users": "2M", "growth": -0.02, "user_price": 0.1, "api_price_in": 0.02,
    "api_price_out": 0.08, "open_params": "8B", "currency": "GBP", "proposed_params": "900B", "price_high_factor": 3,
}  # fmt: skip


@pytest.mark.parametrize("first, second", [(FULL, OTHER), ({"budget": "2M"}, {"budget": "70M"})])
def test_a_workbook_that_is_typed_over_is_the_one_that_tracing_gives(first, second):
    workbooks, a = RowWorkbooks(), plan(**second).assumptions
    book = workbooks.of(plan(**first).assumptions, "First")
    before = parts_of(book)
    assert workbooks.of(a, "=Second") is book
    after, traced = parts_of(book), parts_of(plan_workbook(plan(**second, title="=Second")))
    assert [name for name in traced if after[name] != traced[name]] == [] and after != before


def test_a_blank_cell_of_a_table_keeps_following_its_default(command):
    Path("table.csv").write_text("name,budget,serve_gpu\nA,5M,\nB,5M,H200\n")
    assert command("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans")[0] == 0
    blank, typed = (named_cell(load_workbook(path), "serve_gpu").value for path in sorted(Path("plans").iterdir()))
    assert blank.startswith("=") and typed.startswith("H200")


@pytest.mark.parametrize(
    ("columns", "cells", "beside"),
    [("approach,api_bill,api_price_in,api_price_out", "api,100K,1,4", 1.2e6), ("params,tokens", "7B,1T", 0)],
)
def test_a_rows_workbook_owes_its_contract(command, columns, cells, beside):
    Path("table.csv").write_text(
        f"name,start_date,budget_end,contract_gpus,contract_price,contract_end,{columns}\n"
        f"A,2027-02-01,2028-01-31,256,2,2028-01-31,{cells}\nB,2027-02-01,2028-01-31,512,2,2028-01-31,{cells}\n"
    )
    assert command("batch", "table.csv", "-o", "report.csv", "--workbooks", "plans")[0] == 0
    asks = [named_cell(load_workbook(path, data_only=True), "ask").value for path in sorted(Path("plans").iterdir())]
    assert asks == pytest.approx([gpus * 2 * 8760 + beside for gpus in (256, 512)])


def test_a_plan_of_another_shape_is_traced_afresh():
    workbooks = RowWorkbooks()
    book = workbooks.of(plan(budget="20M").assumptions, "")
    for other in ({"price": 3}, {"service_months": 48}, {"law": "paper"}):
        assert workbooks.of(plan(budget="20M", **other).assumptions, "") is not book
