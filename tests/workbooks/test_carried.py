"""What Excel saves in a workbook of ours comes through a rebuild as what it is, or is listed."""

import io
import json
import re
from datetime import datetime, time
from itertools import pairwise
from xml.sax.saxutils import escape

import pytest
import xlsxwriter
from openpyxl import load_workbook
from openpyxl.formula.translate import Translator
from PIL import Image

from chinchilla_xl.core import InputError, plan
from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.layout.record import stored_record
from chinchilla_xl.workbooks.parts import Package
from chinchilla_xl.workbooks.saved.carry import Rebuilt
from chinchilla_xl.workbooks.saved.plan import SavedPlan
from chinchilla_xl.workbooks.templates.plan import plan_workbook
from support import SERVED, close
from support.excel_file import MAIN, NAMESPACES, RELATIONS, SHEET_TYPES, WORKBOOK, ExcelFile, audit, relations_of, text
from support.office import Values, convert, named_cell
from support.saved import formulas_of

PICTURE = io.BytesIO()
Image.new("RGB", (8, 8), "teal").save(PICTURE, "png")
LABELS = "http://schemas.microsoft.com/office/2020/02/relationships/classificationlabels"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("carried") / "plan.xlsx"
    plan_workbook(plan(**SERVED)).save(path)
    return path


@pytest.fixture(scope="module")
def at(original):
    """The address of a named cell."""
    workbook = load_workbook(original, read_only=True)
    return lambda name: workbook.defined_names[name].attr_text.replace("$", "")


@pytest.fixture
def file(original):
    return ExcelFile(original)


@pytest.fixture
def rebuild(command, tmp_path):
    return lambda file, *words: command("plan", file.save(tmp_path / "old.xlsx"), "-o", "new.xlsx", "--json", *words)


def add_style(file, number_format):
    count = int(re.search(r'<cellXfs count="(\d+)"', file.text("xl/styles.xml"))[1])
    file.replace("xl/styles.xml", f'<cellXfs count="{count}"', f'<cellXfs count="{count + 1}"')
    style = f'<xf numFmtId="{number_format}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
    file.replace("xl/styles.xml", "</cellXfs>", style + "</cellXfs>")
    return count


def test_sheets_of_workings_are_parsed_only_if_they_were_touched(file, rebuild, original, tmp_path):
    def bare(path):
        return {name for name, page in SavedPlan(path).saved.pages.items() if page.is_bare}

    assert {"Cases", "Solver"} <= bare(original) and "Inputs" not in bare(original)
    copy = re.findall(r'<c r="(\w+)"[^>]*><f t="shared" si="\d+"/><v>[^<]*</v></c>', file.text(file.sheet("Cases")))[9]
    cleared = re.search(rf'<c r="{copy}".*?</c>', file.text(file.sheet("Cases")))[0]
    file.replace(file.sheet("Cases"), cleared, "")
    file.append("Solver", '<sheetProtection sheet="1"/>', before="<mergeCells")
    status, _, said = rebuild(file)
    assert status == 1 and re.findall(r"(\S+) was cleared", said) == [f"Cases!{copy}"]
    new = ExcelFile("new.xlsx")
    assert "sheetProtection" in new.text(new.sheet("Solver")) and "Cases" in bare(tmp_path / "new.xlsx")


def test_a_reference_across_a_span_of_sheets_is_listed_if_its_cell_moves(file, rebuild):
    formulas = "SUM(Plan:Financials!A1)", "SUM(Plan:Financials!K9)"
    file.add_sheet("Mine", *(f'<c r="A{row}"><f>{formula}</f></c>' for row, formula in enumerate(formulas, 1)))
    assert rebuild(file)[0] == 0
    status, _, said = rebuild(file, "--fiscal-year-start", "July", "--force")
    assert status == 1 and "Mine!A2 uses Plan:Financials!K9" in said and "Mine!A1" not in said


def add_table(file, title, place, names):
    columns = "".join(f'<tableColumn id="{number}" name="{name}"/>' for number, name in enumerate(names, 1))
    xml = (
        f'<table xmlns="{MAIN}" id="7" name="Extras" displayName="Extras" ref="{place}" totalsRowShown="0">'
        f'<autoFilter ref="{place}"/><tableColumns count="{len(names)}">{columns}</tableColumns></table>'
    )
    number = file.relate(file.sheet(title), "table", "xl/tables/table7.xml", xml, f"{SHEET_TYPES}.table+xml")
    file.append(title, f'<tableParts count="1"><tablePart r:id="{number}"/></tableParts>')


def add_pivot(file, sheet):
    cache, table = "xl/pivotCache/pivotCacheDefinition1.xml", "xl/pivotTables/pivotTable1.xml"
    definition = (
        f'<pivotCacheDefinition {NAMESPACES} refreshOnLoad="1" saveData="0"><cacheSource type="worksheet">'
        '<worksheetSource ref="A1:B3" sheet="Mine"/></cacheSource><cacheFields count="2">'
        '<cacheField name="Team" numFmtId="0"><sharedItems/></cacheField>'
        '<cacheField name="Heads" numFmtId="0"><sharedItems/></cacheField></cacheFields></pivotCacheDefinition>'
    )
    pivot = (
        f'<pivotTableDefinition xmlns="{MAIN}" name="Pivot" cacheId="1" dataCaption="Values">'
        '<location ref="J1:J2" firstHeaderRow="1" firstDataRow="1" firstDataCol="0"/><pivotFields count="2">'
        '<pivotField showAll="0"/><pivotField dataField="1" showAll="0"/></pivotFields>'
        '<dataFields count="1"><dataField name="Sum of Heads" fld="1"/></dataFields></pivotTableDefinition>'
    )
    number = file.relate(WORKBOOK, "pivotCacheDefinition", cache, definition, f"{SHEET_TYPES}.pivotCacheDefinition+xml")
    file.relate(sheet, "pivotTable", table, pivot, f"{SHEET_TYPES}.pivotTable+xml")
    file.relate(table, "pivotCacheDefinition", cache, definition)
    listed = f'<pivotCaches><pivotCache xmlns:r="{RELATIONS}" cacheId="1" r:id="{number}"/></pivotCaches>'
    file.replace(WORKBOOK, "</workbook>", listed + "</workbook>")
    return [cache, table, relations_of(table)]


def add_own_sheet(file, *formulas):
    """With a table, a chart, a picture, a comment, a spill and a pivot table. Returns its parts."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as workbook:
        sheet = workbook.add_worksheet("Mine")
        sheet.add_table(
            "A1:B3", {"data": [["Data", 4], ["Evals", 3]], "columns": [{"header": "Team"}, {"header": "Heads"}]}
        )
        sheet.write_dynamic_array_formula("D2:D3", "=B2:B3*2", None, 8)
        sheet.write_formula("E2", "=SUM(ANCHORARRAY(D2))", None, 14)
        for row, (formula, value) in enumerate(formulas):
            sheet.write_formula(row, 6, formula, None, value)
        sheet.write_comment("B2", "Two start in May")
        chart = workbook.add_chart({"type": "column"})
        chart.add_series({"values": "=Mine!$B$2:$B$3"})
        sheet.insert_chart("A6", chart)
        sheet.insert_image("L1", "logo.png", {"image_data": PICTURE})
    return [*file.graft("Mine", stream.getvalue()), *add_pivot(file, "xl/worksheets/sheet901.xml")]


def test_a_users_sheet_keeps_its_bytes_and_twelve_rebuilds_change_nothing(file, at, command, tmp_path):
    parts = add_own_sheet(file, (f"={at('budget')}/2", 10e6), ("=total_cost", 20e6))
    file.put("Inputs", text("P8", "Agreed with the CFO"))
    path = file.save(tmp_path / "0.xlsx")
    for number in range(1, 13):
        status, _, said = command("plan", path, "-o", path := tmp_path / f"{number}.xlsx")
        assert status == 0, said
    first, last = ExcelFile(tmp_path / "1.xlsx"), ExcelFile(path)
    assert [part for part in parts if last[part] != file[part]] == []
    assert first.keys() == last.keys() and [part for part in first if first[part] != last[part]] == []
    assert path.stat().st_size == close((tmp_path / "1.xlsx").stat().st_size, 1e-3)
    assert audit(path) == []
    # Excel would type into both, if ours were selected too.
    assert len([part for part in last if b'tabSelected="1"' in last[part]]) == 1


def test_a_value_that_has_gone_stale_is_not_left_under_its_formula(file, rebuild, tmp_path):
    add_own_sheet(file, ("=total_cost", 20e6))
    assert rebuild(file, "--budget", "30M")[0] == 0 and Values("new.xlsx")["Mine!G1"] is None
    assert Values(convert(["new.xlsx"], "xlsx", tmp_path / "opened")[0])["Mine!G1"] == close(30e6)


def test_what_is_put_on_our_sheets_comes_along_as_what_it_is(file, at, rebuild):
    add_own_sheet(file)
    sheet, budget = at("budget").split("!")
    what_if = f'<f t="dataTable" ref="Q21:Q22" dt2D="0" dtr="0" r1="{budget}"/>'
    file.put(
        sheet,
        '<c r="P8" t="b"><v>1</v></c>',
        f'<c r="P9" s="{add_style(file, 20)}"><v>0.5</v></c>',
        '<c r="P10" t="e"><v>#N/A</v></c>',
        '<c r="P11" t="s"><v>0</v></c>',
        text("P12", "=not a formula"),
        '<c r="P14"><f t="shared" ref="P14:P15" si="0">P21*2</f><v>20000000</v></c>',
        '<c r="P15"><f t="shared" si="0"/><v>60000000</v></c>',
        '<c r="R8" cm="1"><f t="array" ref="R8:R9">P21:P22/2</f><v>5000000</v></c><c r="R9"><v>15000000</v></c>',
        '<c r="Q20"><f>total_cost</f><v>20000000</v></c><c r="P21"><v>10000000</v></c><c r="P22"><v>30000000</v></c>',
        f'<c r="Q21">{what_if}<v>10000000</v></c><c r="Q22"><v>30000000</v></c>',
        *(text("T8", "Item"), text("U8", "Cost"), text("T9", "Legal"), '<c r="U9"><v>250000</v></c>'),
    )
    add_table(file, sheet, "T8:U9", ["Item", "Cost"])
    sheet_of_costs, costs = at("fixed_costs").split("!")
    formula = f'<f t="array" ref="{costs}">SUM(Extras[Cost]*2)</f>'
    file.put(sheet_of_costs, f'<c r="{costs}" cm="1">{formula}<v>500000</v></c>')
    status, printed, said = rebuild(file)
    assert (status, json.loads(printed)["fixed_costs"]) == (0, 5e5), said
    new, xml = formulas_of("new.xlsx")[sheet], ExcelFile("new.xlsx")
    assert [new[f"P{row}"].value for row in range(8, 13)] == [True, time(12), "#N/A", "Team", "=not a formula"]
    assert (new["P12"].data_type, new["P15"].value, new.tables["Extras"].ref) == ("s", "=P22*2", "T8:U9")
    assert what_if in xml.text(xml.sheet(sheet)) and '<c r="R8" cm="1"><f t="array" ref="R8:R9">' in xml.text(
        xml.sheet(sheet)
    )
    assert f'cm="1">{formula}<v>500000' in xml.text(xml.sheet(sheet_of_costs))
    assert audit("new.xlsx") == []


def test_links_labels_rules_and_pictures_stay(file, at, rebuild):
    link, label = "xl/externalLinks/externalLink1.xml", "docMetadata/LabelInfo.xml"
    first, second = (file.relate(link, "externalLinkPath", path) for path in ("staff.xlsx", "file:///C:/staff.xlsx"))
    book = (
        f'<externalLink {NAMESPACES} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
        ' xmlns:xxl21="http://schemas.microsoft.com/office/spreadsheetml/2021/extlinks2021" mc:Ignorable="xxl21">'
        f'<externalBook r:id="{first}"><xxl21:alternateUrls><xxl21:absoluteUrl r:id="{second}"/></xxl21:alternateUrls>'
        '<sheetNames><sheetName val="Inputs"/></sheetNames></externalBook></externalLink>'
    )
    number = file.relate(WORKBOOK, "externalLink", link, book, f"{SHEET_TYPES}.externalLink+xml")
    listed = f'<externalReferences><externalReference xmlns:r="{RELATIONS}" r:id="{number}"/></externalReferences>'
    file.replace(WORKBOOK, "</sheets>", "</sheets>" + listed)
    labels = '<clbl:labelList xmlns:clbl="http://schemas.microsoft.com/office/2020/mipLabelMetadata"/>'
    file.relate("", LABELS, label, labels, "application/vnd.ms-office.classificationlabels+xml")
    sheet, costs = at("fixed_costs").split("!")
    file.put(sheet, f'<c r="{costs}"><f>[1]Inputs!$B$2</f><v>700000</v></c>')

    part, header = file.sheet(sheet), "xl/drawings/vmlDrawing1.vml"
    background = file.relate(part, "image", "xl/media/image1.png", PICTURE.getvalue(), "image/png")
    logo = file.relate(header, "image", "xl/media/image2.png", PICTURE.getvalue(), "image/png")
    vml = (
        '<xml xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">'
        f'<v:shape id="LH"><v:imagedata o:relid="{logo}"/></v:shape></xml>'
    )
    drawn = file.relate(part, "vmlDrawing", header, vml, "application/vnd.openxmlformats-officedocument.vmlDrawing")
    file[part] = re.sub(
        rb"<headerFooter>.*?<oddFooter>", b"<headerFooter><oddHeader>&amp;L&amp;G</oddHeader><oddFooter>", file[part]
    )
    file.append(sheet, f'<legacyDrawingHF r:id="{drawn}"/>')
    file.append(sheet, f'<picture r:id="{background}"/>')
    rule = '<cfRule type="cellIs" dxfId="0" priority="9" operator="greaterThan"><formula>600000</formula></cfRule>'
    file.append(sheet, f'<conditionalFormatting sqref="{costs}">{rule}</conditionalFormatting>', "<dataValidations")
    file.append(
        sheet,
        '<dataValidation type="list" sqref="P8"><formula1>$Q$1:$Q$3</formula1></dataValidation>',
        "</dataValidations>",
    )
    web = file.relate(part, "hyperlink", "https://example.invalid/minutes")
    file.append(sheet, f'<hyperlinks><hyperlink ref="{costs}" r:id="{web}"/></hyperlinks>', "<pageMargins")

    charted = next(
        title
        for title in load_workbook(file.save(io.BytesIO()), read_only=True).sheetnames
        if b"<drawing" in file[file.sheet(title)]
    )
    (drawing,) = file.related(file.sheet(charted)).values()
    image = file.relate(drawing, "image", "xl/media/image3.png", PICTURE.getvalue(), "image/png")
    picture = (
        f'<oneCellAnchor xmlns:a="{DRAWING}/main" xmlns:r="{RELATIONS}"><from><col>12</col><colOff>0</colOff>'
        '<row>0</row><rowOff>0</rowOff></from><ext cx="9525" cy="9525"/><pic><nvPicPr><cNvPr id="9" name="Logo"/>'
        f'<cNvPicPr/></nvPicPr><blipFill><a:blip r:embed="{image}"/></blipFill><spPr/></pic>'
        "<clientData/></oneCellAnchor>"
    )
    file.replace(drawing, "</wsDr>", picture + "</wsDr>")

    status, printed, said = rebuild(file)
    assert (status, json.loads(printed)["fixed_costs"]) == (0, 7e5), said
    new = ExcelFile("new.xlsx")
    same = (link, relations_of(link), label, header, relations_of(part), *(f"xl/media/image{n}.png" for n in (1, 2, 3)))
    assert [each for each in same if new[each] != file[each]] == []
    kept = ("[1]Inputs!$B$2", "&amp;L&amp;G", "<legacyDrawingHF", "<picture", "<hyperlink ", ">600000<", "$Q$1:$Q$3")
    assert [each for each in kept if each not in new.text(part)] == []
    for tag in ("<cfRule", "<dataValidation "):
        assert new.text(part).count(tag) == file.text(part).count(tag)
    assert 'name="Logo"' in new.text(drawing) and len(new.related(drawing)) == len(file.related(drawing))
    assert audit("new.xlsx") == []


def copies(workbook):
    """Each formula that differs from the one below it only by being filled down, and the address of that one."""
    for sheet in workbook:
        for cell, below in (pair for column in sheet.columns for pair in pairwise(column)):
            if cell.data_type == "f" and cell.value != below.value:
                filled = Translator(cell.value, cell.coordinate).translate_formula(below.coordinate)
                yield from [(sheet.title, cell, below.coordinate)] * (filled == below.value)


def test_excels_extensions_and_shared_formulas_on_our_sheets(file, at, rebuild, original):
    """Excel saves a list from another sheet as an extension, and a formula that was filled down as a shared one."""
    sheet, chip = at("gpu").split("!")
    part = file.sheet(sheet)
    ours = re.search(rf'<dataValidation sqref="{chip}".*?<formula1>(.*?)<.*?</dataValidation>', file.text(part))
    file.replace(part, ours[0], "")
    office = "http://schemas.microsoft.com/office"
    file.replace(
        part,
        "<worksheet ",
        '<worksheet xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" mc:Ignorable="x14ac"'
        f' xmlns:x14ac="{office}/spreadsheetml/2009/9/ac" ',
    )
    used = f'xmlns:x14="{office}/spreadsheetml/2009/9/main" xmlns:xm="{office}/excel/2006/main"'
    file.append(
        sheet,
        f'<extLst><ext uri="{{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}}" {used}><x14:dataValidations count="1">'
        f'<x14:dataValidation type="list"><x14:formula1><xm:f>{ours[1]}</xm:f></x14:formula1>'
        f"<xm:sqref>{chip}</xm:sqref></x14:dataValidation></x14:dataValidations></ext>"
        f'<ext uri="{{05C60535-1F16-4fd2-B633-F4F36F0B64E0}}" {used}><x14:sparklineGroups><x14:sparklineGroup>'
        f'<x14:colorSeries rgb="FF376092"/><x14:sparklines><x14:sparkline><xm:f>{sheet}!Q8:T8</xm:f>'
        "<xm:sqref>P8</xm:sqref></x14:sparkline></x14:sparklines></x14:sparklineGroup></x14:sparklineGroups>"
        "</ext></extLst>",
    )
    title, first, second = next(copies(formulas_of(original)))
    formula = f'<f t="shared" ref="{first.coordinate}:{second}" si="900">{escape(first.value[1:])}</f>'
    file.put(title, f'<c r="{first.coordinate}">{formula}</c>', f'<c r="{second}"><f t="shared" si="900"/></c>')
    status, _, said = rebuild(file)
    new = ExcelFile("new.xlsx").text(part)
    assert status == 0 and "<x14:sparkline>" in new and "x14:dataValidation" not in new and "xmlns:x14ac" in new, said
    assert audit("new.xlsx") == []


def test_manual_calculation_and_the_1904_dates_go(file, at, rebuild):
    file.replace(WORKBOOK, "<workbookPr", '<workbookPr date1904="1"')
    file.replace(WORKBOOK, "<calcPr", '<calcPr calcMode="manual"')
    day, style = (datetime(2027, 3, 1) - datetime(1904, 1, 1)).days, add_style(file, 14)
    sheet, start = at("start_date").split("!")
    file.put(sheet, f'<c r="{start}" s="{style}"><v>{day}</v></c>')
    file.add_sheet("Mine", f'<c r="A1" s="{style}"><v>{day}</v></c>', f'<c r="A2"><v>{day}</v></c>')
    status, printed, said = rebuild(file)
    assert (status, json.loads(printed)["start_date"]) == (0, "2027-03-01") and "1904" in said and "was manual" in said
    new = Values("new.xlsx")
    assert [new[name] for name in ("start_date", "Mine!A1", "Mine!A2")] == [*[datetime(2027, 3, 1)] * 2, day]
    assert new.workbook.calculation.calcMode != "manual" and new.workbook.epoch.year < 1904
    assert audit("new.xlsx") == []


def test_another_release_leaves_references_live(file, rebuild, original):
    place = Values(original).address("Financials", "Serving", "E")
    file.add_sheet("Mine", f'<c r="A1"><f>{place}</f></c>')
    file.replace(WORKBOOK, f'"{VERSION}"', '"0.0.1"')
    assert rebuild(file)[0] == 0 and formulas_of("new.xlsx")["Mine"]["A1"].value == f"={place}"
    assert audit("new.xlsx") == []


@pytest.mark.parametrize("edit", [lambda old: "42", lambda old: f"{old}*1.1", lambda old: re.sub(r"\$\d+", "$9", old)])
def test_a_formula_typed_over_ours_is_listed_and_blamed(file, at, rebuild, original, edit):
    sheet, place = at("tokens").split("!")
    formula = edit(named_cell(formulas_of(original), "tokens").value[1:])
    file.put(sheet, f'<c r="{place}"><f>{formula.replace("<", "&lt;")}</f><v>42</v></c>')
    status, _, said = rebuild(file)
    assert status == 1 and f"{sheet}!{place} was typed over with ={formula}" in said
    assert "because of what did not come along" in said and "this release's model" not in said
    assert f"={formula}" in Values("new.xlsx").text("Carried notes") and audit("new.xlsx") == []


def test_the_machinery_is_watched_like_any_sheet(file, rebuild):
    """Its formulas are copied across, and the record holds only the first of each."""
    first, last = re.search(r'<f t="shared" ref="(D\d{3}):(\w+)"', file.text(file.sheet("Cases"))).groups()
    row = first[1:]
    file.put("Cases", f'<c r="F{row}"><v>42</v></c>', text(f"CZ{row}", "Looked at this"))
    file.add_sheet("Mine", f'<c r="A1"><f>Cases!{last}</f></c>')
    status, _, said = rebuild(file)
    new = ExcelFile("new.xlsx")
    assert status == 1 and said.count("typed over") == 1 and f"Cases!F{row} was typed over with 42" in said
    assert "Looked at this" in new.text(new.sheet("Cases")) and f"Cases!{last}<" in new.text(new.sheet("Mine"))


def test_macros_are_listed_and_left_out(file, rebuild):
    kind = "http://schemas.microsoft.com/office/2006/relationships/vbaProject"
    file.relate(WORKBOOK, kind, "xl/vbaProject.bin", b"macros", "application/vnd.ms-office.vbaProject")
    file.replace("[Content_Types].xml", f"{SHEET_TYPES}.sheet.main", "application/vnd.ms-excel.sheet.macroEnabled.main")
    status, _, said = rebuild(file)
    new = ExcelFile("new.xlsx")
    assert status == 1 and "macros" in said and "xl/vbaProject.bin" not in new
    assert not re.search("macroEnabled|vbaProject", new.text("[Content_Types].xml"))


def test_our_sheet_gives_way_to_a_users_of_the_same_title(file, rebuild):
    workbook = re.sub(r'<sheet [^>]*name="Alternatives"[^>]*>', "", file.text(WORKBOOK))
    file[WORKBOOK] = re.sub(r"<definedName [^>]*localSheetId[^>]*>[^<]*</definedName>", "", workbook).encode()
    file.add_sheet("Alternatives", text("A1", "Our own"))
    _, _, said = rebuild(file)
    new = Values("new.xlsx")
    assert "Alternatives (2)" in said and new.text("Alternatives") == "Our own" and new.cells("Alternatives (2)")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.pop("xl/styles.xml"), "xl/styles.xml is missing"),
        (lambda file: file.replace(file.sheet("Inputs"), "</worksheet>", ""), "not well-formed"),
        (lambda file: file.append("Inputs", '<picture r:id="rId99"/>'), "lacks its relationship rId99"),
    ],
)
def test_a_damaged_result_replaces_nothing(file, tmp_path, damage, cause):
    damage(file)
    (target := tmp_path / "kept.xlsx").write_text("What was there")
    with pytest.raises(InputError, match=cause):
        Rebuilt(Package(file), {}).save(target)
    assert target.read_text() == "What was there"


def test_the_record_holds_nothing_that_was_typed(tmp_path):
    plan_workbook(plan(budget=23456789, owner="Ana Quirke")).save(tmp_path / "plan.xlsx")
    record = repr(stored_record(Package(ExcelFile(tmp_path / "plan.xlsx"))))
    assert "Budget" in record and "23456789" not in record and "Quirke" not in record


def test_a_label_in_custom_xml_and_properties_stays_beside_our_record(file, rebuild):
    """Excel numbers the custom XML parts afresh, and so a label may take the name that our record had."""
    item, details, properties = "customXml/item1.xml", "customXml/itemProps1.xml", "docProps/custom.xml"
    for part in [part for part in file if part.startswith("customXml/")]:
        file[part.replace("1.xml", "2.xml")] = file.pop(part)
    for part in file:
        if part.endswith(".rels") or part == "[Content_Types].xml":
            file[part] = re.sub(rb"(item|itemProps)1\.xml", rb"\g<1>2.xml", file[part])
    office = "application/vnd.openxmlformats-officedocument"
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006"
    file.relate(WORKBOOK, "customXml", item, '<label xmlns="urn:example:labels">Confidential</label>')
    store = f'<ds:datastoreItem xmlns:ds="{schemas}/customXml" ds:itemID="{{11111111-2222-4333-8444-555555555555}}"/>'
    file.relate(item, "customXmlProps", details, store, f"{office}.customXmlProperties+xml")
    label = (
        f'<Properties xmlns="{schemas}/custom-properties" xmlns:vt="{schemas}/docPropsVTypes">'
        '<property fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}" pid="2" name="MSIP_Label_1_Enabled">'
        "<vt:lpwstr>true</vt:lpwstr></property></Properties>"
    )
    file.relate("", "custom-properties", properties, label, f"{office}.custom-properties+xml")
    status, _, said = rebuild(file)
    new = ExcelFile("new.xlsx")
    assert status == 0 and stored_record(Package(new)), said
    assert [part for part in (item, relations_of(item), details, properties) if new[part] != file[part]] == []
    assert item in new.related(WORKBOOK).values() and audit("new.xlsx") == []


def test_a_renamed_sheet_has_no_twin_and_takes_the_import(file, rebuild, original, tmp_path):
    titles = {"Inputs": "Assumptions", "Actuals": "Spend"}
    for old, new in titles.items():
        file.rename(old, new)
    (tmp_path / "bill.csv").write_text("date,amount\n2027-02-01,500\n")
    status, _, said = rebuild(file, "--start-date", "2027-02-01", "--approve", "--actuals", "bill.csv", "--use", "run")
    new = Values("new.xlsx")
    assert status == 0 and 500 in new.cells("Spend").values(), said
    assert new.workbook.sheetnames == [titles.get(title, title) for title in Values(original).workbook.sheetnames]
    assert not [part for part, xml in ExcelFile("new.xlsx").items() if re.search(rb"\b(Inputs|Actuals)!", xml)]
    assert audit("new.xlsx") == []
