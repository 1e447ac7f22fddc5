"""A saved portfolio's workings are read without the copies of their formulas, and no edit to them is missed."""

import re

import pytest
from openpyxl import load_workbook

from chinchilla_xl.core import portfolio
from chinchilla_xl.core.errors import InputError
from chinchilla_xl.workbooks import package, parts
from chinchilla_xl.workbooks.saved import thinning
from chinchilla_xl.workbooks.saved.portfolio import SavedPortfolio
from chinchilla_xl.workbooks.templates.portfolio import portfolio_workbook
from support.excel_file import ExcelFile, text
from support.office import convert

REQUESTS = [{"name": f"Team {number}", "budget": 1e6} for number in range(12)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("thinning") / "p.xlsx"
    portfolio_workbook(portfolio(REQUESTS, budget=9e6, start_date="2027-02-01")).save(path)
    return path


def a_copied_row(file):
    """One in the middle of Solver."""
    rows = re.findall(r'ref="C(\d+):', file.text(file.sheet("Solver")))
    return int(rows[len(rows) // 2])


def read(path):
    old = SavedPortfolio(path)
    assert old.read({}, {}).split.totals.approved == pytest.approx(9e6)
    return old.saved


def test_copies_are_left_out_and_do_not_count_against_the_limit(written, tmp_path, monkeypatch, command):
    (resaved,) = convert([written], "xlsx", tmp_path)
    monkeypatch.setattr(package, "MOST_MEGABYTES", 8)
    assert sum(map(len, ExcelFile(resaved).values())) > 16 * 2**20
    for path in (written, resaved):
        saved = read(path)
        cells = saved.pages["Solver"].cells
        # A label, a unit and the first request, where the sheet has twenty.
        assert len(cells) < 4 * max(row for row, _ in cells) and not saved.losses
    assert command("portfolio", resaved, "-o", "again.xlsx")[0] == 0


def test_edits_among_the_copies_are_found_and_references_to_them_stay(written, tmp_path, command):
    file = ExcelFile(written)
    row = a_copied_row(file)
    typed = f'<c r="G{row}"><v>7</v></c>', f'<c r="H{row + 1}"><f>1+2</f></c>', f'<c r="I{row + 2}"/>'
    file.put("Solver", *typed, text(f"Z{row + 3}", "Mine"))
    file.add_sheet("Ours", f'<c r="A1"><f>Solver!K{row + 3}+SUM(Solver!E{row + 3}:J{row + 3})</f></c>')
    status, _, said = command("portfolio", file.save(tmp_path / "edited.xlsx"), "-o", "new.xlsx")
    assert status == 1 and said.count("Solver!") == 3
    for words in (f"G{row} was typed over with 7", f"H{row + 1} was typed over with =1+2", f"I{row + 2} was cleared"):
        assert words in said
    new = load_workbook("new.xlsx")
    assert new["Solver"][f"Z{row + 3}"].value == "Mine"
    assert new["Ours"]["A1"].value == f"=Solver!K{row + 3}+SUM(Solver!E{row + 3}:J{row + 3})"


def test_workings_whose_rows_have_moved_are_read_whole(written, tmp_path):
    file = ExcelFile(written)
    part, first = file.sheet("Solver"), a_copied_row(file)

    def lowered(found):
        return re.sub(r"\d+", lambda row: str(int(row[0]) + (int(row[0]) >= first)), found[0])

    file[part] = re.sub(r' (?:r|ref)="[\w:]+"', lowered, file.text(part)).encode()
    saved = read(file.save(tmp_path / "moved.xlsx"))
    assert not saved.losses and not saved.strays(saved.pages["Solver"])


@pytest.mark.parametrize(
    ("title", "most_streamed", "cause"),
    [
        ("Solver", 1024, "or more unpacked, and the limit is 8"),
        ("Solver", 16, "is 16 MB"),
        ("Summary", 1024, "is 8 MB"),
    ],
)
def test_a_file_that_unpacks_to_too_much_is_refused(written, tmp_path, monkeypatch, title, most_streamed, cause):
    monkeypatch.setattr(package, "MOST_MEGABYTES", 8)
    monkeypatch.setattr(thinning, "MOST_STREAMED_MEGABYTES", most_streamed)
    file = ExcelFile(written)
    file[file.sheet(title)] += b" " * 20 * 2**20
    with pytest.raises(InputError, match=cause):
        SavedPortfolio(file.save(tmp_path / "large.xlsx"))


def test_untouched_workings_are_neither_parsed_nor_held_whole(written, tmp_path, monkeypatch):
    parse, sizes = parts.etree.fromstring, []
    monkeypatch.setattr(parts.etree, "fromstring", lambda xml, *rest: sizes.append(len(xml)) or parse(xml, *rest))
    old = SavedPortfolio(written)
    rebuilt = old.rebuilt(old.read({}, {}))
    rebuilt.save(tmp_path / "again.xlsx")
    before, after = ExcelFile(written), ExcelFile(tmp_path / "again.xlsx")
    for title in ("Workings", "Solver"):
        assert old.saved.pages[title].is_bare and max(sizes) < len(old.saved.survey.record.sheets[title])
        assert b"<row" not in rebuilt.package[after.sheet(title)]
        cells, cells_now = (
            re.findall(r'<c r="\w+"|<f.*?</v>', file.text(file.sheet(title))) for file in (before, after)
        )
        assert cells == cells_now


def test_a_long_portfolio_that_a_script_saved_gains_no_notes(tmp_path, command):
    """It has lost its record, and has more rows to approve than the template that stands in for that."""
    requests = [{"name": f"Team {number}", "budget": 1e6} for number in range(25)]
    portfolio_workbook(portfolio(requests, budget=9e6).approved()).save(tmp_path / "p.xlsx")
    book = load_workbook(tmp_path / "p.xlsx")
    book["Approval"]["EA8"] = "=A8"
    book.save(tmp_path / "p.xlsx")
    assert command("portfolio", tmp_path / "p.xlsx", "-o", "new.xlsx")[0] == 0
    new = load_workbook("new.xlsx", read_only=True)
    assert "Carried notes" not in new.sheetnames and new["Approval"]["EA8"].value == "=A8"
