"""A workbook as the parts of its zip file. A part that is not changed keeps its bytes."""

from __future__ import annotations

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

from lxml import etree

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{{{SCHEMAS}/spreadsheetml/2006/main}}"
RELATION_KINDS = f"{SCHEMAS}/officeDocument/2006/relationships"
RELATION_ID = f"{{{RELATION_KINDS}}}id"
WORKBOOK, TYPES = "xl/workbook.xml", "[Content_Types].xml"
# The workbook's elements, in the schema's order, as far as they matter here.
WORKBOOK_ORDER = ("bookViews", "sheets", "functionGroups", "externalReferences", "definedNames", "calcPr")
TRUE = ("1", "true")
_RELATIONS = f"{SCHEMAS}/package/2006/relationships"
NO_ROWS, ROWS_START, ROWS_END = b"<sheetData/>", b"<sheetData>", b"</sheetData>"
_PARSER = etree.XMLParser(resolve_entities=False)

# lxml ships no types.
Element = Any


class Relation(NamedTuple):
    id: str
    # The end of its type, such as "worksheet".
    kind: str
    # Empty for a link to a place or to another file.
    part: str


def parsed(xml: str | bytes) -> Element:
    return etree.fromstring(xml, _PARSER)


def without_rows(sheet: bytes) -> tuple[bytes, bytes]:
    """The XML of a sheet that we wrote, with NO_ROWS in place of its rows. Then those."""
    head, start, rest = sheet.partition(ROWS_START)
    rows, end, foot = rest.rpartition(ROWS_END)
    return (head + NO_ROWS + foot, start + rows + end) if end else (sheet, b"")


def _written(root: Element) -> bytes:
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))


def _prefixes_required(root: Element) -> list[str]:
    """Those that only the value of an attribute names."""
    return [prefix for choice in root.iter("{*}Choice") for prefix in choice.get("Requires", "").split()]


def _relations_used(xml: bytes) -> list[str]:
    """It raises if the XML is not well-formed. A sheet's rows, which use none, are let go as they are read."""
    rows = etree.iterparse(io.BytesIO(xml), tag=f"{MAIN}row", resolve_entities=False)
    for _, row in rows:
        row.clear()
    return list(rows.root.xpath("//@r:*", namespaces={"r": RELATION_KINDS}))


def tag_of(element: Element) -> str:
    """Without its namespace."""
    return str(element.tag).rpartition("}")[2]


def added(parent: Element, tag: str, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def remove(element: Element) -> None:
    element.getparent().remove(element)


def child(parent: Element, tag: str, order: tuple[str, ...]) -> Element:
    """It is made if it is missing, at its place in the schema's `order`."""
    found = parent.find(f"{{*}}{tag}")
    if found is None:
        found = added(parent, tag)
        earlier = [at for at, each in enumerate(parent, 1) if tag_of(each) in order[: order.index(tag)]]
        parent.insert(max(earlier, default=0), found)
    return found


def relations_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    def __init__(self, parts: Mapping[str, bytes]) -> None:
        self._parts = dict(parts)
        # Each part that was parsed, and so may have been edited.
        self._trees: dict[str, Element] = {}

    def __contains__(self, part: str) -> bool:
        return part in self._parts

    def __getitem__(self, part: str) -> bytes:
        if part in self._trees and (content := _written(self._trees[part])) != _written(parsed(self._parts[part])):
            return content
        return self._parts[part]

    def __setitem__(self, part: str, content: bytes) -> None:
        self._parts[part] = content
        self._trees.pop(part, None)

    def xml(self, part: str) -> Element:
        """Edits to it are edits to the part."""
        if part not in self._trees:
            self._trees[part] = parsed(self._parts[part])
        return self._trees[part]

    def replace_content(self, part: str, root: Element) -> None:
        """It keeps the part's own declarations of namespaces, which Excel's extensions need."""
        old = self.xml(part)
        prefixes = {prefix: uri for prefix, uri in old.nsmap.items() if prefix and uri != MAIN[1:-1]}
        etree.cleanup_namespaces(root, top_nsmap=prefixes, keep_ns_prefixes=[*prefixes, *_prefixes_required(root)])
        root.attrib.update(old.attrib)
        self[part] = _written(root)

    def relations(self, source: str, kind: str = "") -> list[Relation]:
        """The source of the file's own is ""."""
        found = []
        for each in self.xml(relations_of(source)).iterfind("{*}*") if relations_of(source) in self else ():
            path = posixpath.normpath(posixpath.join("/", posixpath.dirname(source), each.get("Target")))[1:]
            is_link = each.get("TargetMode") == "External" or each.get("Target").startswith("#")
            part = "" if is_link else path if path in self else unquote(path)
            found.append(Relation(each.get("Id"), each.get("Type").rpartition("/")[2], part))
        return [relation for relation in found if kind in ("", relation.kind)]

    def related(self, source: str, kind: str) -> list[str]:
        return [relation.part for relation in self.relations(source, kind)]

    def target(self, source: str, relation_id: str) -> str:
        return next(relation.part for relation in self.relations(source) if relation.id == relation_id)

    def address(self, source: str, relation_id: str) -> str:
        """As the relationship gives it, such as a link's URL."""
        return next(str(each.get("Target")) for each in self.xml(relations_of(source)) if each.get("Id") == relation_id)

    def content_type(self, part: str) -> str:
        types = self.xml(TYPES)
        named = (each for each in types if each.get("PartName", "").lower() == f"/{part}".lower())
        usual = (each for each in types if each.get("Extension", "").lower() == part.rpartition(".")[2].lower())
        return next((str(each.get("ContentType")) for each in (*named, *usual)), "")

    def add(self, source: str, kind: str, pattern: str, content_type: str, content: bytes) -> Relation:
        """A new part that `source` leads to. Its name is `pattern` with the first number that is free."""
        part = next(name for number in count(1) if (name := pattern.format(number)) not in self)
        self[part] = content
        if self.content_type(part) != content_type:
            added(self.xml(TYPES), "Override", PartName=f"/{part}", ContentType=content_type)
        if relations_of(source) not in self:
            self[relations_of(source)] = f'<Relationships xmlns="{_RELATIONS}"/>'.encode()
        taken = {relation.id for relation in self.relations(source)}
        free = next(name for number in count(1) if (name := f"rId{number}") not in taken)
        target = posixpath.relpath(f"/{part}", f"/{posixpath.dirname(source)}")
        added(self.xml(relations_of(source)), "Relationship", Id=free, Type=f"{RELATION_KINDS}/{kind}", Target=target)
        return Relation(free, kind, part)

    def reached(self) -> set[str]:
        """The parts that some chain of relationships leads to."""
        found, left = set[str](), [""]
        while left:
            fresh = {relation.part for relation in self.relations(left.pop())} - found - {""}
            found |= fresh
            left += fresh
        return found

    def drop(self, source: str, relation_id: str) -> None:
        """The relationship goes, and so do the parts that only it led to."""
        before = self.reached()
        remove(next(each for each in self.xml(relations_of(source)) if each.get("Id") == relation_id))
        gone = {name for part in before - self.reached() for name in (part, relations_of(part))}
        for part in gone:
            self._parts.pop(part, None)
            self._trees.pop(part, None)
        for each in [each for each in self.xml(TYPES) if each.get("PartName", "")[1:] in gone]:
            remove(each)

    def sheets(self) -> dict[str, str]:
        """The part of each sheet, by its title."""
        parts = {relation.id: relation.part for relation in self.relations(WORKBOOK)}
        return {each.get("name"): parts[each.get(RELATION_ID)] for each in self.xml(WORKBOOK).find(f"{MAIN}sheets")}

    def names(self) -> dict[str, str]:
        """The defined names that belong to no one sheet."""
        elements = self.xml(WORKBOOK).iter(f"{MAIN}definedName")
        return {each.get("name"): each.text or "" for each in elements if "localSheetId" not in each.attrib}

    def faults(self) -> Iterator[str]:
        """What would make Excel offer to repair the file."""
        for part in sorted(self.reached()):
            if part not in self:
                yield f"{part} is missing"
            elif not self.content_type(part):
                yield f"{part} has no content type"
            elif part.endswith(".xml"):
                try:
                    used = _relations_used(self[part])
                except etree.XMLSyntaxError:
                    yield f"{part} is not well-formed XML"
                    continue
                known = {"", *(relation.id for relation in self.relations(part))}
                yield from (f"{part} lacks its relationship {each}" for each in used if each not in known)

    def write(self, file: BinaryIO, streams: Mapping[str, Iterable[bytes]] = {}) -> None:
        """`streams` give some parts a piece at a time, in place of what is held for them."""
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for part in self._parts:
                with target.open(part, "w") as output:
                    output.writelines(streams.get(part) or [self[part]])
