"""Add the LAMBDA names to a user's own workbook. Every part that needs no change keeps its bytes."""

from __future__ import annotations

import html
import io
import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from chinchilla_xl.core.errors import InputError, listed
from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.functions.catalogue import FUNCTIONS
from chinchilla_xl.workbooks.lambdas.addin_calls import cells_needing_addin
from chinchilla_xl.workbooks.lambdas.names import SIGNATURE, lambda_names
from chinchilla_xl.workbooks.package import as_workbook, open_package
from chinchilla_xl.workbooks.parts import WORKBOOK, WORKBOOK_ORDER, Element, Package, added, child, remove

SUFFIXES = (".xlsx", ".xlsm", ".xltx", ".xltm")
_HOLDS_FORMULAS = re.compile(r"xl/(workbook|(worksheets|tables|charts)/[^/]+)\.xml")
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


def _formula_parts(package: Package) -> list[str]:
    return list(filter(_HOLDS_FORMULAS.fullmatch, package.reached()))


def _names(package: Package) -> list[Element]:
    return list(package.xml(WORKBOOK).iter("{*}definedName"))


def _remove_outdated_names(package: Package) -> bool:
    """Another version's names would give other numbers than its add-in, and be called by this one's."""
    current = {name.comment for name in lambda_names().values()}
    signed = (name for name in _names(package) if SIGNATURE.search(name.get("comment", "")))
    outdated = [name for name in signed if name.get("comment") not in current]
    for name in outdated:
        remove(name)
    return bool(outdated)


def _names_in_use(package: Package) -> tuple[set[str], set[str]]:
    """Ours and the user's, in lower case. Tables share the space of names."""
    tables = (package.xml(part) for part in _formula_parts(package) if "/tables/" in part)
    ours, theirs = set[str](), {table.get("displayName").lower() for table in tables}
    formulas = {name.formula for name in lambda_names().values()}
    for name in _names(package):
        is_ours = SIGNATURE.search(name.get("comment", "")) or name.text in formulas
        (ours if is_ours else theirs).add(name.get("name").lower())
    return ours, theirs


def _relation_of(link: Element) -> str:
    return str(link.xpath("string(@*[local-name()='id'])"))


def _our_links(package: Package) -> dict[int, Element]:
    """The workbook's links to the add-in, by the numbers that formulas call them."""
    found = {}
    for number, link in enumerate(package.xml(WORKBOOK).iter("{*}externalReference"), 1):
        part = package.target(WORKBOOK, _relation_of(link))
        if any(_OUR_ADDIN.search(package.address(part, relation.id)) for relation in package.relations(part)):
            found[number] = link
    return found


def _unlink_calls(package: Package, available: Collection[str]) -> int:
    """Returns how many became plain calls. A sheet is edited as text, since parsing a large one takes gigabytes."""
    ours, count = _our_links(package), 0

    def plain_call(call: re.Match[str]) -> str:
        nonlocal count
        to_us = int(call["link"]) in ours if call["link"] else not call["file"] or _OUR_ADDIN.search(call["file"])
        if not (call["name"] and to_us and call["name"].upper() in available):
            return call[0]
        count += 1
        return call["name"].upper()

    def plain_formula(element: re.Match[str]) -> str:
        formula = html.unescape(element[2])
        plain = _CALL.sub(plain_call, formula)
        return element[0] if plain == formula else element[1] + escape(plain)

    for part in _formula_parts(package):
        if _MAY_LINK.search(xml := package[part].decode()):
            package[part] = _FORMULA.sub(plain_formula, xml).encode()
    return count


def _drop_unused_links(package: Package) -> None:
    """Only the last can go, because formulas refer to links by place."""
    for number, link in reversed(_our_links(package).items()):
        if link.getnext() is not None or any(b"[%d]" % number in package[part] for part in _formula_parts(package)):
            return
        package.drop(WORKBOOK, _relation_of(link))
        remove(link.getparent() if number == 1 else link)


def _add_names(package: Package, names: list[str]) -> None:
    workbook = package.xml(WORKBOOK)
    for name in names:
        formula, comment, hidden = lambda_names()[name]
        element = added(child(workbook, "definedNames", WORKBOOK_ORDER), "definedName", name=name, comment=comment)
        element.text = formula
        if hidden:
            element.set("hidden", "1")
    # Cells that were saved as #NAME? must be worked out again.
    child(workbook, "calcPr", WORKBOOK_ORDER).set("fullCalcOnLoad", "1")


def embed(source: Path, target: Path) -> Embedded:
    if source.suffix.lower() not in SUFFIXES:
        raise InputError(f"{source} must be saved as {listed(SUFFIXES, 'or')} first.")
    with as_workbook(source):
        file = open_package(source)
        package = Package({part: file.read(part) for part in file.namelist()})
        updated = _remove_outdated_names(package)
        ours, theirs = _names_in_use(package)
        clashes = [name for name in lambda_names() if name.lower() in theirs]
        if taken := [name for name in clashes if name not in FUNCTIONS]:
            raise InputError(f"{source} has its own name {taken[0]}, which the functions need: rename it.")
        available = [name for name in lambda_names() if name not in clashes]
        rewritten = _unlink_calls(package, available)
        _drop_unused_links(package)
        if missing := [name for name in available if name.lower() not in ours]:
            _add_names(package, missing)
        package.write(copy := io.BytesIO())
        needing = cells_needing_addin(zipfile.ZipFile(copy), available)
    with whole_file(target) as stream:
        stream.write(copy.getvalue())
    functions = [name for name in missing if name in FUNCTIONS]
    return Embedded(functions, updated, rewritten, clashes, needing, link_remains=bool(_our_links(package)))
