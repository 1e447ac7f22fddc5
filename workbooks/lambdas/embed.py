"""Add the LAMBDA names to a user's own workbook.

The edits are made to the text of its XML, because a library that loads and saves would drop parts of it.
"""

from __future__ import annotations

import html
import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from chinchilla_xl.core.errors import InputError, listed
from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.workbooks.lambdas.addin_calls import cells_needing_addin
from chinchilla_xl.workbooks.lambdas.names import SIGNATURE, lambda_names
from chinchilla_xl.workbooks.package import as_workbook, open_package
from chinchilla_xl.workbooks.parts import TYPES, WORKBOOK, relations_of

SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm")
_RELATIONS = relations_of(WORKBOOK)
_FORMULA = re.compile(
    r"(<(?:\w+:)?(?:f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula)(?: [^>]*)?(?<!/)>)([^<]+)"
)
_CALL = re.compile(
    r'"(?:[^"]|"")*"'
    rf"|(?:\[(?P<link>\d+)\]!|(?P<file>'(?:[^']|'')*'|[\w.-]+)!|_xludf\.)(?P<name>{'|'.join(FUNCTIONS)})(?=\()",
    re.IGNORECASE,
)
_MAY_LINK = re.compile(r"\]!|\.(?i:xlam)|_(?i:xludf)")
_OUR_ADDIN = re.compile(r"chinchilla[^\\/]*\.xlam'?$", re.IGNORECASE)


class Embedded(NamedTuple):
    added: list[str]
    # Whether they replace those of another version.
    updated: bool
    rewritten: int
    # Functions left out because the user has a name of their own.
    clashes: list[str]
    # "Sheet1!B2: why" for each.
    needing_addin: list[str]
    link_remains: bool


class _Link(NamedTuple):
    tag: str
    relation_tag: str
    part: str
    is_ours: bool


def _attribute(name: str, tag: str) -> str:
    found = re.search(rf"""\s(?:\w+:)?{name}=(["'])(.*?)\1""", tag)
    return html.unescape(found[2]) if found else ""


def _tags(name: str, xml: str) -> list[str]:
    return re.findall(rf"<(?:\w+:)?{name}\s[^>]*>", xml)


class _Editor:
    def __init__(self, package: zipfile.ZipFile) -> None:
        self.package = package
        # None marks a part to leave out.
        self.changed: dict[str, str | None] = {}
        self.formula_parts = [
            part
            for part in package.namelist()
            if re.fullmatch(r"xl/(workbook|(worksheets|tables|charts)/[^/]+)\.xml", part)
        ]

    def read(self, part: str) -> str:
        return self.changed.get(part) or self.package.read(part).decode()

    def remove_outdated_names(self) -> bool:
        """Another version's names would give other numbers than its add-in, and be called by this one's."""
        current = {name.comment for name in lambda_names().values()}

        def unless_outdated(element: re.Match[str]) -> str:
            comment = _attribute("comment", element[1])
            return "" if SIGNATURE.search(comment) and comment not in current else element[0]

        xml = self.read(WORKBOOK)
        if (edited := re.sub(r"(<(?:\w+:)?definedName [^>]*>)[^<]*</[^>]*>", unless_outdated, xml)) != xml:
            self.changed[WORKBOOK] = edited
        return edited != xml

    def names_in_use(self) -> tuple[set[str], set[str]]:
        """Ours and the user's, in lower case. Tables share the space of names."""
        ours: set[str] = set()
        theirs: set[str] = set()
        formulas = {name.formula for name in lambda_names().values()}
        for tag, formula in _FORMULA.findall(self.read(WORKBOOK)):
            is_ours = SIGNATURE.search(_attribute("comment", tag)) or html.unescape(formula) in formulas
            (ours if is_ours else theirs).add(_attribute("name", tag).lower())
        for part in self.formula_parts:
            if "/tables/" in part:
                theirs |= {_attribute("displayName", tag).lower() for tag in _tags("table", self.read(part))}
        return ours, theirs

    def links(self) -> list[_Link]:
        relations = {_attribute("Id", tag): tag for tag in _tags("Relationship", self.read(_RELATIONS))}
        found = []
        for tag in _tags("externalReference", self.read(WORKBOOK)):
            relation = relations[_attribute("id", tag)]
            part = "xl/" + _attribute("Target", relation).removeprefix("/xl/")
            targets = (_attribute("Target", each) for each in _tags("Relationship", self.read(relations_of(part))))
            found.append(_Link(tag, relation, part, any(map(_OUR_ADDIN.search, targets))))
        return found

    def unlink_calls(self, available: Collection[str]) -> int:
        ours, count = {str(number) for number, link in enumerate(self.links(), 1) if link.is_ours}, 0

        def plain_call(call: re.Match[str]) -> str:
            nonlocal count
            to_us = call["link"] in ours if call["link"] else not call["file"] or _OUR_ADDIN.search(call["file"])
            if not (call["name"] and to_us and call["name"].upper() in available):
                return call[0]
            count += 1
            return call["name"].upper()

        def plain_formula(element: re.Match[str]) -> str:
            formula = html.unescape(element[2])
            plain = _CALL.sub(plain_call, formula)
            return element[0] if plain == formula else element[1] + escape(plain)

        for part in self.formula_parts:
            xml = self.read(part)
            if _MAY_LINK.search(xml) and (edited := _FORMULA.sub(plain_formula, xml)) != xml:
                self.changed[part] = edited
        return count

    def drop_unused_links(self) -> bool:
        """Whether a link to the add-in remains. Only the last can go, because formulas refer to links by place."""
        links = self.links()
        while (
            links and links[-1].is_ours and not any(f"[{len(links)}]" in self.read(part) for part in self.formula_parts)
        ):
            tag, relation, part, _ = links.pop()
            workbook = re.sub(rf"{re.escape(tag)}(</(\w+:)?externalReference>)?", "", self.read(WORKBOOK))
            self.changed[WORKBOOK] = re.sub(r"<(\w+:)?externalReferences>\s*</(\w+:)?externalReferences>", "", workbook)
            self.changed[_RELATIONS] = re.sub(rf"{re.escape(relation)}(</Relationship>)?", "", self.read(_RELATIONS))
            self.changed[TYPES] = re.sub(
                rf'<Override [^>]*"/{re.escape(part)}"[^>]*>(</Override>)?', "", self.read(TYPES)
            )
            self.changed |= {part: None, relations_of(part): None}
        return any(link.is_ours for link in links)

    def add_names(self, names: list[str]) -> None:
        xml = self.read(WORKBOOK)
        (prefix,) = re.findall(r"<(\w+:)?sheets>", xml)
        elements = ""
        for name in names:
            formula, comment, hidden = lambda_names()[name]
            attributes = f'name="{name}" comment={quoteattr(comment)}' + ' hidden="1"' * hidden
            elements += f"<{prefix}definedName {attributes}>{escape(formula)}</{prefix}definedName>"
        xml, closing = re.sub(rf"<{prefix}definedNames\s*/>", "", xml), f"</{prefix}definedNames>"
        if closing not in xml:
            *_, before = re.finditer(
                rf"</{prefix}(sheets|functionGroups|externalReferences)>|<{prefix}functionGroups[^>]*/>", xml
            )
            xml = f"{xml[: before.end()]}<{prefix}definedNames>{closing}{xml[before.end() :]}"
        # Cells that were saved as #NAME? must be worked out again.
        xml = re.sub(rf"<{prefix}calcPr(?![^>]*fullCalcOnLoad)", r'\g<0> fullCalcOnLoad="1"', xml)
        self.changed[WORKBOOK] = xml.replace(closing, elements + closing)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as target:
            for part in self.package.infolist():
                content = self.changed[part.filename] if part.filename in self.changed else self.package.read(part)
                if content is not None:
                    target.writestr(part, content)
        return buffer.getvalue()


def embed(source: Path, target: Path) -> Embedded:
    if source.suffix.lower() not in SUFFIXES:
        raise InputError(f"{source} must be saved as {listed(SUFFIXES, 'or')} first.")
    with as_workbook(source):
        editor = _Editor(open_package(source))
        updated = editor.remove_outdated_names()
        ours, theirs = editor.names_in_use()
        clashes = [name for name in lambda_names() if name.lower() in theirs]
        if taken := [name for name in clashes if name not in FUNCTIONS]:
            raise InputError(f"{source} has its own name {taken[0]}, which the functions need: rename it.")
        available = [name for name in lambda_names() if name not in clashes]
        rewritten = editor.unlink_calls(available)
        link_remains = editor.drop_unused_links()
        if added := [name for name in available if name.lower() not in ours]:
            editor.add_names(added)
        content = editor.to_bytes()
        needing = cells_needing_addin(content, available)
    with whole_file(target) as stream:
        stream.write(content)
    return Embedded([name for name in added if name in FUNCTIONS], updated, rewritten, clashes, needing, link_remains)
