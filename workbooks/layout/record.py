"""The record of what we wrote in a workbook, by which our cells are later told from its user's.

It is a custom XML part, which Excel and LibreOffice keep and never show. It holds no input and no result.
"""

from __future__ import annotations

import base64
import lzma
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple

import orjson

from chinchilla_xl.workbooks.package import MOST_MEGABYTES
from chinchilla_xl.workbooks.parts import SCHEMAS, WORKBOOK, Package, Relation, parsed

_NAMESPACE = "urn:chinchilla-xl:layout"
_PROPERTIES = (
    f'<ds:datastoreItem xmlns:ds="{SCHEMAS}/officeDocument/2006/customXml"'
    ' ds:itemID="{6C1F0B52-7A3E-4D59-9B84-C41AC411A0E1}">'
    f'<ds:schemaRefs><ds:schemaRef ds:uri="{_NAMESPACE}"/></ds:schemaRefs></ds:datastoreItem>'
)
_PROPERTIES_TYPE = "application/vnd.openxmlformats-officedocument.customXmlProperties+xml"
_STORED_VALUE = re.compile(rb"</f><v>[^<]*</v>")
_SOME_ROWS = re.compile(rb".{1,100000}.*?(?:</row>|\Z)", re.DOTALL)
_HEIGHT = re.compile(rb'(<row r="\d++") ht="[\d.]++" customHeight="1"')
# The cells after the first of a formula that is copied across. The first says how far it goes.
_COPIES = re.compile(rb'</c>(?:<c [^>]*+><f t="shared" si="\d++"/><v>[^<]*+</v></c>)++')


class Record(NamedTuple):
    # The XML of each sheet, by the name that we gave it.
    sheets: dict[str, str]
    # For each sheet, for each of its charts, the range that each series plots.
    charts: dict[str, list[list[str]]]
    names: dict[str, str]
    # The numbers of the styles that column headers have, and that cells to type in have.
    header_styles: list[int]
    input_styles: list[int]
    # As that release had them, so that a constant which we have since changed is not taken for the user's edit.
    constants: dict[str, float]


def plotted(package: Package, chart: str) -> list[str]:
    return [
        str(text) for text in package.xml(chart).xpath("//*[local-name()='val' or local-name()='yVal']/*/*[1]/text()")
    ]


def record_of(
    package: Package, header_styles: Collection[int], input_styles: Collection[int], constants: Mapping[str, float]
) -> Record:
    """Of a workbook just as we wrote it."""
    typed = re.compile(rf'(<c r="\w+" s="(?:{"|".join(map(str, input_styles))})")[^>/]*>.*?</c>'.encode(), re.DOTALL)

    def recorded(xml: bytes) -> str:
        for left_out, kept in ((_COPIES, b"</c>"), (_STORED_VALUE, b"</f>"), (_HEIGHT, rb"\1"), (typed, rb"\1/>")):
            xml = left_out.sub(kept, xml)
        # One wide character would double the memory that a whole sheet's text takes.
        return xml.decode().encode("ascii", "xmlcharrefreplace").decode()

    sheets, charts = {}, {}
    for name, part in package.sheets().items():
        # A whole sheet at once would take several times its size in memory.
        sheets[name] = "".join(recorded(rows[0]) for rows in _SOME_ROWS.finditer(package[part]))
        drawn = (chart for drawing in package.related(part, "drawing") for chart in package.related(drawing, "chart"))
        charts[name] = [plotted(package, chart) for chart in drawn]
    names = package.names()
    used = {name: float(value) for name, value in constants.items() if name in names}
    return Record(sheets, charts, names, sorted(header_styles), sorted(input_styles), used)


# The plans of a batch have only a few records between them.
_compressed = lru_cache(maxsize=4)(lzma.compress)


def packed(record: Record, effort: int = 0) -> bytes:
    return _compressed(orjson.dumps(record._asdict()), preset=effort)


def unpacked(data: bytes) -> Record:
    return Record(**orjson.loads(lzma.LZMADecompressor().decompress(data, MOST_MEGABYTES * 2**20)))


def _holders(package: Package) -> list[tuple[str, Relation]]:
    """Excel hangs custom XML on the workbook, and LibreOffice on the file."""
    found = ((source, relation) for source in (WORKBOOK, "") for relation in package.relations(source, "customXml"))
    return [(source, each) for source, each in found if _NAMESPACE.encode() in package[each.part][:500]]


def store_record(package: Package, record: Record) -> None:
    for source, relation in _holders(package):
        package.drop(source, relation.id)
    content = f'<layout xmlns="{_NAMESPACE}">{base64.b64encode(packed(record)).decode()}</layout>'.encode()
    item = package.add(WORKBOOK, "customXml", "customXml/item{}.xml", "application/xml", content)
    package.add(item.part, "customXmlProps", "customXml/itemProps{}.xml", _PROPERTIES_TYPE, _PROPERTIES.encode())


def stored_record(package: Package) -> Record | None:
    texts = (parsed(package[relation.part]).text for _, relation in _holders(package))
    return next((unpacked(base64.b64decode(text)) for text in texts), None)
