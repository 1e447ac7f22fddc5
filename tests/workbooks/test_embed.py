import re
import zipfile

import formualizer
import ironcalc
import pytest
import xlsxwriter
from openpyxl import load_workbook
from pyopenvba import ExcelFile

from chinchilla_xl.addin import udfs
from support import close
from support.office import convert

OURS = "file:///C:\\Users\\Caf%C3%A9\\AppData\\Roaming\\Microsoft\\Excel\\XLSTART\\chinchilla-xl.xlam"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
CALLS = [
    'CHINCHILLA_OPT(A1,"params")',
    "CHINCHILLA_LOSS(A2,1400000000000)",
    'BUDGET_OPT(20000000,"H100","tokens",8000000000000,2000000000000)',
    'IF(A1>0,TRAIN_COST(FLOPS_6ND(A2,A2*20),"A100",2,0.4),0)',
]


def parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name) for name in package.namelist()}


def users_book(path, formulas, links=(), names=()):
    """Written by another library, with external links added as Excel stores them."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Model")
        sheet.write_column("A1", [5.76e23, 70e9, "70B"], book.add_format({"bold": True}))
        sheet.write_column("B1", [f"={formula}" for formula in formulas])
        other = book.add_worksheet("Chart")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Model!$B$1:$B$2"})
        other.insert_chart("A1", chart)
        other.add_table("K1:L4", {"name": "Prices"})
        for name in names:
            book.define_name(name, "=Model!$A$1")
        if path.suffix == ".xlsm":
            with ExcelFile.create_new(path.with_name("macros.xlsm")) as macros:
                macros.save()
            path.with_name("vbaProject.bin").write_bytes(parts(path.with_name("macros.xlsm"))["xl/vbaProject.bin"])
            book.add_vba_project(str(path.with_name("vbaProject.bin")))
    content = parts(path)

    def insert(part, before, text):
        content[part] = content[part].replace(before.encode(), (text + before).encode())

    for number, target in enumerate(links, 1):
        part = f"externalLinks/externalLink{number}.xml"
        content[f"xl/{part}"] = (
            '<externalLink xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
            f'<externalBook xmlns:r="{RELATIONS}"'
            ' r:id="rId1"/></externalLink>'
        ).encode()
        content[f"xl/externalLinks/_rels/externalLink{number}.xml.rels"] = (
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{RELATIONS}/externalLinkPath" Target="{target}"'
            ' TargetMode="External"/></Relationships>'
        ).encode()
        insert(
            "xl/_rels/workbook.xml.rels",
            "</Relationships>",
            f'<Relationship Id="rId9{number}" Type="{RELATIONS}/externalLink" Target="{part}"/>',
        )
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.externalLink+xml"
        insert("[Content_Types].xml", "</Types>", f'<Override PartName="/xl/{part}" ContentType="{kind}"/>')
    if links:
        references = "".join(f'<externalReference r:id="rId9{number}"/>' for number in range(1, len(links) + 1))
        content["xl/workbook.xml"] = content["xl/workbook.xml"].replace(
            b"</sheets>", f"</sheets><externalReferences>{references}</externalReferences>".encode()
        )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in content.items():
            package.writestr(name, data)
    return path


def formulas_in(path):
    return [cell.value for cell in load_workbook(path)["Model"]["B"] if cell.value]


def test_the_same_numbers_through_the_udfs_and_after_embedding(command, tmp_path):
    engine = formualizer.Workbook()
    engine.add_sheet("Model")
    for name in udfs.__all__:
        engine.register_function(name, getattr(udfs, name))
    for row, value in enumerate((5.76e23, 70e9), 1):
        engine.set_value("Model", row, 1, value)
    for row, formula in enumerate(CALLS, 1):
        engine.set_formula("Model", row, 2, f"={formula}")
    through_udfs = [engine.evaluate_cell("Model", row, 2) for row in range(1, len(CALLS) + 1)]

    linked = [re.sub(r"\b([A-Z]+_\w+\()", r"[1]!\1", formula) for formula in CALLS]
    status, _, said = command("embed", users_book(tmp_path / "book.xlsx", linked, [OURS]), "-o", "out.xlsx")
    assert status == 0 and "5 links" in said and "still need" not in said
    assert formulas_in(tmp_path / "out.xlsx") == [f"={formula}" for formula in CALLS]
    assert not any(b"xternal" in data or "xternal" in name for name, data in parts(tmp_path / "out.xlsx").items())
    model = ironcalc.load_from_xlsx(str(tmp_path / "out.xlsx"), "en", "UTC")
    model.evaluate()
    assert [model.get_cell_value(0, row, 2) for row in range(1, len(CALLS) + 1)] == close(through_udfs)
    assert through_udfs[0] == close(7.224870250e10)


@pytest.mark.parametrize("suffix", [".xlsx", ".xlsm"])
def test_untouched_parts_keep_their_bytes_and_twice_is_once(command, tmp_path, suffix):
    source = users_book(tmp_path / f"book{suffix}", CALLS, names=["Mine"])
    assert command("embed", source, "-o", f"once{suffix}")[0] == 0
    assert command("embed", f"once{suffix}", "-o", f"twice{suffix}")[0] == 0
    before, once = parts(source), parts(tmp_path / f"once{suffix}")
    assert [name for name in once if once[name] != before[name]] == ["xl/workbook.xml"]
    assert list(once) == list(before) and once == parts(tmp_path / f"twice{suffix}")
    assert load_workbook(tmp_path / f"once{suffix}").defined_names["Mine"].attr_text == "Model!$A$1"


PIVOT = """<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="{0}office:1.0" xmlns:table="{0}table:1.0" xmlns:text="{0}text:1.0" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>
<table:table table:name="Model"><table:table-row>
<table:table-cell office:value-type="string"><text:p>Team</text:p></table:table-cell>
<table:table-cell office:value-type="string"><text:p>Cost</text:p></table:table-cell></table:table-row><table:table-row>
<table:table-cell office:value-type="string"><text:p>A</text:p></table:table-cell>
<table:table-cell office:value-type="float" office:value="5"/></table:table-row></table:table>
<table:data-pilot-tables><table:data-pilot-table table:name="Pivot" table:target-range-address="Model.D1:Model.E3">
<table:source-cell-range table:cell-range-address="Model.A1:Model.B2"/>
<table:data-pilot-field table:source-field-name="Team" table:orientation="row"/>
<table:data-pilot-field table:source-field-name="Cost" table:orientation="data" table:function="sum"/>
</table:data-pilot-table></table:data-pilot-tables></office:spreadsheet></office:body></office:document>"""


def test_a_pivot_table_keeps_its_bytes(command, tmp_path):
    (tmp_path / "pivot.fods").write_text(PIVOT.format("urn:oasis:names:tc:opendocument:xmlns:"))
    (source,) = convert([tmp_path / "pivot.fods"], "xlsx", tmp_path)
    assert command("embed", source, "-o", "out.xlsx")[0] == 0
    before, after = parts(source), parts(tmp_path / "out.xlsx")
    assert [name for name in before if before[name] != after[name]] == ["xl/workbook.xml"]
    workbook = load_workbook(tmp_path / "out.xlsx")
    assert len(workbook["Model"]._pivots) == 1 and "FLOPS_6ND" in workbook.defined_names


def test_a_users_name_is_never_replaced(command, tmp_path):
    source = users_book(
        tmp_path / "book.xlsx",
        ['[1]!GPU_HOURS(A1,"H100")', "[1]!FLOPS_6ND(1,2)"],
        [OURS],
        ["gpu_hours", "Model!Train_Days"],
    )
    _, _, said = command("embed", source, "-o", "out.xlsx")
    assert "own name: GPU_HOURS, TRAIN_DAYS" in said and "Model!B1" in said and "Model!B2" not in said
    assert formulas_in(tmp_path / "out.xlsx") == ['=[1]!GPU_HOURS(A1,"H100")', "=FLOPS_6ND(1,2)"]
    assert "xl/externalLinks/externalLink1.xml" in parts(tmp_path / "out.xlsx")
    assert "GPU_HOURS" not in load_workbook(tmp_path / "out.xlsx").defined_names


def test_another_versions_names_are_brought_up_to_date(command, tmp_path):
    command("embed", users_book(tmp_path / "book.xlsx", CALLS, names=["Mine"]), "-o", "new.xlsx")
    new = parts(tmp_path / "new.xlsx")
    older = re.sub(rb"chinchilla-xl \w{8}", b"chinchilla-xl 00000000", new["xl/workbook.xml"]).replace(b"2.95", b"9.99")
    with zipfile.ZipFile(tmp_path / "old.xlsx", "w") as package:
        for name, data in (new | {"xl/workbook.xml": older}).items():
            package.writestr(name, data)
    assert "another version" in command("embed", "old.xlsx", "-o", "out.xlsx")[2]
    assert parts(tmp_path / "out.xlsx") == new


def test_only_links_to_our_add_in_are_changed(command, tmp_path):
    formulas = {
        "[1]!FLOPS_6ND(1,2)+[2]Sheet1!A1": "FLOPS_6ND(1,2)+[2]Sheet1!A1",
        "[2]!FLOPS_6ND(1,2)": "[2]!FLOPS_6ND(1,2)",
        '"[1]!FLOPS_6ND("&(A1<2)': '"[1]!FLOPS_6ND("&(A1<2)',
        "'C:\\Users\\It''s here\\chinchilla-xl.xlam'!flops_2nd(1,2)": "FLOPS_2ND(1,2)",
        "_xludf.FLOPS_2ND(1,2)": "FLOPS_2ND(1,2)",
    }
    command("embed", users_book(tmp_path / "book.xlsx", formulas, [OURS, "other.xlam"]), "-o", "out.xlsx")
    assert formulas_in(tmp_path / "out.xlsx") == [f"={formula}" for formula in formulas.values()]
    assert parts(tmp_path / "out.xlsx")["xl/workbook.xml"].count(b"<externalReference ") == 2


def test_cells_that_still_need_the_add_in_are_listed(command, tmp_path):
    formulas = [
        "[1]!CHINCHILLA_FIT(A1:A9,A1:A9,A1:A9)",
        "[1]!CHINCHILLA_WHY(B1)",
        "CHINCHILLA_INTERVAL(A1,,,D1:F20)",
        'FLOPS_6ND("70B",1)',
        "SUM(FLOPS_6ND(A1:A3,1))",
        'GPU_HOURS(A1,"NVIDIA H100")',
        'GPU_HOURS(A1,"h100 sxm")+CHINCHILLA_OPT(A1,"loss","paper")+INDEX(CHINCHILLA_INTERVAL(A1),1)',
    ]
    _, _, said = command("embed", users_book(tmp_path / "book.xlsx", formulas, [OURS]), "-o", "out.xlsx")
    assert re.findall(r"Model!(\w+):", said) == ["B1", "B2", "B3", "B4", "B5", "B6"]


def test_refusals(command, tmp_path):
    source = users_book(tmp_path / "book.xlsx", CALLS)
    before = source.read_bytes()
    (tmp_path / "junk.xlsx").write_text("not a workbook")
    for words, cause in (
        ((source, "-o", source, "--force"), "never overwritten"),
        (("junk.xlsx", "-o", "out.xlsx"), "damaged"),
        (("absent.xlsx", "-o", "out.xlsx"), "no such file"),
        (("old.xls", "-o", "out.xls"), "must be saved as"),
        ((source, "-o", "out.xlsm"), "must end in .xlsx"),
    ):
        status, _, said = command("embed", *words)
        assert status == 2 and cause in said
    assert source.read_bytes() == before and not list(tmp_path.glob("out*"))
