"""What openpyxl leaves to us in a saved file: legal text, and the mark of a formula that spills."""

from __future__ import annotations

import re

from chinchilla_xl.workbooks.parts import SCHEMAS, WORKBOOK, Package

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LONGEST_TEXT = 32_767
_EDITS = ("copy", "pasteAll", "pasteValues", "merge", "splitFirst", "rowColShift", "clearFormats", "clearComments")
_ALLOWED = " ".join(f'{edit}="1"' for edit in (*_EDITS, "assign", "coerce", "cellMeta"))
# Without this, Excel shows a formula with an @ or in braces, and it cannot grow.
_SPILL_METADATA = (
    f'<metadata xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
    ' xmlns:xda="http://schemas.microsoft.com/office/spreadsheetml/2017/dynamicarray"><metadataTypes count="1">'
    f'<metadataType name="XLDAPR" minSupportedVersion="120000" {_ALLOWED}/></metadataTypes>'
    '<futureMetadata name="XLDAPR" count="1"><bk><extLst><ext uri="{bdbb8cdc-fa1e-496e-a857-3c3f30c029c3}">'
    '<xda:dynamicArrayProperties fDynamic="1" fCollapsed="0"/></ext></extLst></bk></futureMetadata>'
    '<cellMetadata count="1"><bk><rc t="1" v="0"/></bk></cellMetadata></metadata>'
)


def storable(text: str) -> str:
    """As much of a user's text as a cell and XML can hold."""
    return _NOT_XML.sub(" ", text[:LONGEST_TEXT])


def add_spill_metadata(package: Package) -> None:
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheetMetadata+xml"
    package.add(WORKBOOK, "sheetMetadata", "xl/metadata.xml", content_type, _SPILL_METADATA.encode())
