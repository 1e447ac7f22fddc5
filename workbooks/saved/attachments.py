"""The parts that hang on one of our sheets: its drawing, comments, tables and pivot tables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy

from lxml import etree

from chinchilla_xl.workbooks.layout.record import plotted
from chinchilla_xl.workbooks.parts import MAIN, RELATION_ID, Element, Package, child, remove
from chinchilla_xl.workbooks.saved.figures import Place
from chinchilla_xl.workbooks.saved.formulas import Area, Spot, address_of, references_in, spot_of
from chinchilla_xl.workbooks.saved.references import References
from chinchilla_xl.workbooks.saved.sheets import ORDER, SheetCarrier, formulas_in

_NOTE_BOX = re.compile(rb"<(\w+):shape\b(?:(?!</\1:shape>).)*?ObjectType=.Note.*?</\1:shape>", re.DOTALL)
_NOTE_CELL = re.compile(rb"(:Row>)\s*(\d+)\s*(</\w+:Row>\s*<\w+:Column>)\s*(\d+)")
_NOTE_CORNERS = re.compile(rb"(?<=:Anchor>)[\d\s,]+(?=</)")


def attached_blocks(package: Package, sheet: str) -> Iterator[Area]:
    yield from (Area.of(package.xml(part).get("ref")) for part in package.related(sheet, "table"))
    pivots = map(package.xml, package.related(sheet, "pivotTable"))
    yield from (Area.of(pivot.find(f"{MAIN}location").get("ref")) for pivot in pivots)


def _charts(package: Package, drawing: str) -> Iterator[tuple[Element, str, str]]:
    """Each chart's anchor, relationship and part."""
    for anchor in list(package.xml(drawing)):
        for chart in anchor.iterfind(".//{*}graphicData/{*}chart"):
            yield anchor, chart.get(RELATION_ID), package.target(drawing, chart.get(RELATION_ID))


def _chart_key(series: Sequence[str], names: Mapping[str, str]) -> list[str]:
    return [names.get(each.sheet, each.sheet) for text in series for each in references_in(text)[:1]]


def drop_our_charts(carrier: SheetCarrier) -> None:
    """Ours were drawn first, and each plots as many series as we gave it, from the same sheets."""
    saved, page = carrier.references.saved, carrier.page
    package, names = saved.package, {each.title: name for name, each in saved.pages.items()}
    expected = [_chart_key(series, {}) for series in saved.survey.record.charts[page.name]]
    for relation in package.relations(page.part, "drawing"):
        for anchor, relation_id, chart in _charts(package, relation.part):
            if (key := _chart_key(plotted(package, chart), names)) in expected:
                expected.remove(key)
                remove(anchor)
                package.drop(relation.part, relation_id)
        for anchor in package.xml(relation.part):
            _move_anchor(carrier, anchor)
        if not len(package.xml(relation.part)):
            package.drop(page.part, relation.id)
            remove(carrier.old.find(f"{MAIN}drawing"))


def _move_anchor(carrier: SheetCarrier, anchor: Element) -> None:
    """A picture, a shape or a chart moves as far as the cell under its first corner."""
    corners = [(each.find("{*}row"), each.find("{*}col")) for each in anchor.iterfind(".//{*}row/..")]
    if not corners:
        return
    old = Place(carrier.page.name, *(int(each.text) + 1 for each in corners[0]))
    if (new := carrier.places.of(old)) and new.sheet == old.sheet:
        for row, column in corners:
            row.text = str(int(row.text) + new.row - old.row)
            column.text = str(int(column.text) + new.column - old.column)


def add_our_charts(source: Package, source_part: str, package: Package, part: str, sheet: Element) -> None:
    """Beneath whatever the user drew."""
    for drawn in source.related(source_part, "drawing"):
        if not package.related(part, "drawing"):
            empty = etree.tostring(etree.Element(source.xml(drawn).tag, nsmap=source.xml(drawn).nsmap))
            relation = package.add(part, "drawing", "xl/drawings/drawing{}.xml", source.content_type(drawn), empty)
            child(sheet, "drawing", ORDER).set(RELATION_ID, relation.id)
        (drawing,) = package.related(part, "drawing")
        for place, (anchor, _, chart) in enumerate(_charts(source, drawn)):
            relation = package.add(drawing, "chart", "xl/charts/chart{}.xml", source.content_type(chart), source[chart])
            taken = [int(each.get("id")) for each in package.xml(drawing).iter("{*}cNvPr")]
            copy = deepcopy(anchor)
            copy.find(".//{*}cNvPr").set("id", str(max(taken, default=0) + 1))
            copy.find(".//{*}graphicData/{*}chart").set(RELATION_ID, relation.id)
            package.xml(drawing).insert(place, copy)


def carry_comments(carrier: SheetCarrier) -> None:
    """One whose cell is no longer on this sheet goes to the notes."""
    saved, page = carrier.references.saved, carrier.page
    package, moves = saved.package, dict[Spot, Spot | None]()
    for part in (*package.related(page.part, "comments"), *package.related(page.part, "threadedComment")):
        for comment in list(package.xml(part).iter("{*}comment", "{*}threadedComment")):
            old = spot_of(comment.get("ref"))
            if old not in moves:
                new = carrier.places.of(Place(page.name, *old)) if page.name in carrier.places.figures.new else None
                is_here = new and new.sheet == page.name and new.spot not in moves.values()
                moves[old] = new.spot if new and is_here else None
                if not is_here:
                    text = "".join(comment.find("{*}text").itertext())
                    saved.notes.append((f"A comment on {page.title}!{address_of(old)}", text))
            if spot := moves[old]:
                comment.set("ref", address_of(spot))
            else:
                remove(comment)

    # The boxes are in VML, which Excel does not always write as well-formed XML.
    for part in package.related(page.part, "vmlDrawing"):
        package[part] = _NOTE_BOX.sub(lambda box: _moved_box(box[0], moves), package[part])


def _moved_box(box: bytes, moves: Mapping[Spot, Spot | None]) -> bytes:
    """A comment's box goes where its comment does. It counts rows and columns from 0."""
    if not (cell := _NOTE_CELL.search(box)):
        return box
    old = int(cell[2]) + 1, int(cell[4]) + 1
    if (new := moves.get(old, old)) in (None, old):
        return box if new else b""
    # Each of its two corners is a column, an offset, a row and an offset.
    steps = (new[1] - old[1], 0, new[0] - old[0], 0) * 2

    def shifted(corners: re.Match[bytes]) -> bytes:
        figures = zip(corners[0].split(b","), steps, strict=True)
        return b", ".join(b"%d" % max(int(at) + step, 0) for at, step in figures)

    return _NOTE_CORNERS.sub(shifted, _NOTE_CELL.sub(rb"\g<1>%d\g<3>%d" % (new[0] - 1, new[1] - 1), box))


def _headers_stand(carrier: SheetCarrier, table: Element, area: Area) -> bool:
    """Excel repairs a file in which a table's columns are not named as its header cells are."""
    page, figures = carrier.page, carrier.places.figures
    old = Area.of(table.get("ref"))
    if area.right - area.left != old.right - old.left:
        return False
    if table.get("headerRowCount") == "0":
        return True
    for step in range(old.right - old.left + 1):
        before, after = (old.top, old.left + step), (area.top, area.left + step)
        if carrier.places.theirs.get(Place(page.name, *before)) != Place(page.name, *after):
            cells = page.cells.get(before), page.name in figures.new and figures.new[page.name].page.cells.get(after)
            if not (cells[0] and cells[1] and cells[0].shape == cells[1].shape):
                return False
    return True


def move_tables(carrier: SheetCarrier) -> None:
    saved, page = carrier.references.saved, carrier.page
    package = saved.package
    for relation in package.relations(page.part, "table"):
        table = package.xml(relation.part)
        if (new := carrier.area(table.get("ref"))) and _headers_stand(carrier, table, Area.of(new)):
            if new != table.get("ref"):
                totals, area = int(table.get("totalsRowCount", 0)), Area.of(new)
                table.set("ref", new)
                for each in table.iterfind(f"{MAIN}autoFilter"):
                    each.set("ref", area._replace(bottom=area.bottom - totals).text())
                for each in list(table.iter(f"{MAIN}sortState")):
                    remove(each)
            continue
        saved.losses.append(f"The table {table.get('displayName')} on {page.title} no longer fits, and is plain cells.")
        carrier.references.lost_tables.add(table.get("displayName").lower())
        package.drop(page.part, relation.id)
        listed = carrier.old.find(f"{MAIN}tableParts")
        listed[:] = [each for each in listed if each.get(RELATION_ID) != relation.id]
        listed.set("count", str(len(listed)))
        if not len(listed):
            remove(listed)
    for relation in package.relations(page.part, "pivotTable"):
        location = package.xml(relation.part).find(f"{MAIN}location")
        if new := carrier.area(location.get("ref")):
            location.set("ref", new)
        else:
            saved.losses.append(f"The pivot table at {location.get('ref')} on {page.title} is only its last values.")
            package.drop(page.part, relation.id)


def follow_in_parts(references: References, part: str, title: str, home: str = "") -> None:
    """The formulas of a sheet's tables, charts, shapes and controls."""
    package = references.saved.package
    drawings = package.related(part, "drawing")
    charts = [chart for each in drawings for kind in ("chart", "chartEx") for chart in package.related(each, kind)]
    for what, parts in (("A table", package.related(part, "table")), ("A chart", charts)):
        for formula in (formula for each in parts for formula in formulas_in(package.xml(each))):
            formula.text = references.followed(formula.text, f"{what} on {title}", home)
    for root in map(package.xml, (*drawings, *package.related(part, "ctrlProp"))):
        for link in root.xpath("//@textlink | //@fmlaLink | //@fmlaRange"):
            link.getparent().set(
                link.attrname, references.followed(str(link), f"A shape or a control on {title}", home)
            )
