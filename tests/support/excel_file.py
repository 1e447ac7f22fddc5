"""Put into a workbook the XML that Excel saves, with none of the product's code, and audit what comes back."""

import io
import json
import posixpath
import re
import subprocess
import sys
import zipfile

from lxml import etree
from openpyxl.utils import coordinate_to_tuple

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
SHEET_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
NAMESPACES = f'xmlns="{MAIN}" xmlns:r="{RELATIONS}"'
WORKBOOK = "xl/workbook.xml"


def relations_of(part):
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def text(address, words):
    return f'<c r="{address}" t="inlineStr"><is><t>{words}</t></is></c>'


class ExcelFile(dict):
    """Its parts, by name."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as file:
            super().__init__({part: file.read(part) for part in file.namelist()})

    def save(self, path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for part, content in self.items():
                file.writestr(part, content)
        return path

    def text(self, part):
        return self[part].decode()

    def replace(self, part, old, new):
        assert old.encode() in self[part], (part, old)
        self[part] = self[part].replace(old.encode(), new.encode(), 1)

    def related(self, source):
        """The target of each relationship, by its id."""
        folder = "/" + posixpath.dirname(source)
        return {
            each.get("Id"): posixpath.normpath(posixpath.join(folder, each.get("Target")))[1:]
            for each in etree.fromstring(self.get(relations_of(source), b"<none/>"))
        }

    def sheet(self, title):
        (tab,) = etree.fromstring(self[WORKBOOK]).iterfind(f".//{{*}}sheet[@name='{title}']")
        return self.related(WORKBOOK)[tab.get(f"{{{RELATIONS}}}id")]

    def relate(self, source, kind, target, content=None, content_type=""):
        """With no content, the target is outside the file. Returns the relationship's id."""
        empty = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>'
        number = f"rId{700 + self.setdefault(relations_of(source), empty).count(b'Id=')}"
        where = f'Target="{target}" TargetMode="External"' if content is None else f'Target="/{target}"'
        kind = kind if "//" in kind else f"{RELATIONS}/{kind}"
        self.replace(relations_of(source), "</Rel", f'<Relationship Id="{number}" Type="{kind}" {where}/></Rel')
        if content is not None:
            self[target] = content.encode() if isinstance(content, str) else content
        if content_type:
            override = f'<Override PartName="/{target}" ContentType="{content_type}"/>'
            self.replace("[Content_Types].xml", "</Types>", override + "</Types>")
        return number

    def put(self, title, *cells):
        """Each is a <c> element, which replaces any at its address."""
        part = self.sheet(title)
        sheet = etree.fromstring(self[part])
        data = sheet.find("{*}sheetData")
        for cell in etree.fromstring(f"<row {NAMESPACES}>{''.join(cells)}</row>"):
            number = str(coordinate_to_tuple(cell.get("r"))[0])
            if (row := data.find(f"*[@r='{number}']")) is None:
                row = etree.SubElement(data, f"{{{MAIN}}}row", r=number)
            held = {coordinate_to_tuple(each.get("r")): each for each in (*row, cell)}
            row[:] = [held[at] for at in sorted(held)]
        data[:] = sorted(data, key=lambda row: int(row.get("r")))
        self[part] = etree.tostring(sheet)

    def append(self, title, xml, before="</worksheet>"):
        with_namespaces = re.sub(r"^<\w+", rf'\g<0> xmlns:r="{RELATIONS}"', xml)
        self.replace(self.sheet(title), before, with_namespaces + before)

    def rename(self, title, new):
        """To one plain word. Excel changes every reference, and leaves custom XML alone."""
        self.replace(WORKBOOK, f'name="{title}"', f'name="{new}"')
        for part in [part for part in self if part.startswith("xl/")]:
            self[part] = re.sub(rf"('?)\b{title}\1!".encode(), f"{new}!".encode(), self[part])

    def add_sheet(self, title, *cells):
        part = f"xl/worksheets/sheet{len(self)}0.xml"
        self._list_sheet(title, part, f"<worksheet {NAMESPACES}><sheetData/></worksheet>")
        self.put(title, *cells)

    def _list_sheet(self, title, part, content):
        number = self.relate(WORKBOOK, "worksheet", part, content, f"{SHEET_TYPES}.worksheet+xml")
        tab = f'<sheet xmlns:r="{RELATIONS}" name="{title}" sheetId="{number[3:]}" r:id="{number}"/>'
        self.replace(WORKBOOK, "</sheets>", tab + "</sheets>")

    def graft(self, title, workbook):
        """The one sheet of a file that XlsxWriter wrote, as it imitates Excel byte for byte. Returns its parts."""

        def renumbered(content):
            return re.sub(rb"/(sheet|drawing|chart|table|image|vmlDrawing|comments)(\d)", rb"/\g<1>90\2", content)

        other = ExcelFile(io.BytesIO(workbook))
        types = renumbered(other["[Content_Types].xml"]).decode()
        parts = {
            renumbered(part.encode()).decode(): renumbered(content) if part.endswith(".rels") else content
            for part, content in other.items()
            if re.match(r"xl/(worksheets|drawings|charts|tables|media|comments)", part)
        }
        self.update(parts)
        for entry in re.findall(
            r'<Override PartName="/xl/(?!worksheets)[^"]*90[^>]*>|<Default Extension="(?:png|vml)[^>]*>', types
        ):
            self.replace("[Content_Types].xml", "</Types>", entry + "</Types>")
        self._list_sheet(title, "xl/worksheets/sheet901.xml", parts["xl/worksheets/sheet901.xml"])
        for kind, name in (("sharedStrings", "sharedStrings"), ("sheetMetadata", "metadata")):
            part = f"xl/{name}.xml"
            self.relate(WORKBOOK, kind, part, other[part], f"{SHEET_TYPES}.{kind}+xml")
        return [*parts, "xl/sharedStrings.xml", "xl/metadata.xml"]


def audit(path):
    """What openxml-audit finds, but for openpyxl's order of a font's properties, and its text inline."""
    words = ["-m", "openxml_audit.cli", "--output", "json", "--max-errors", "0", "--format", "microsoft365"]
    (report,) = json.loads(subprocess.run([sys.executable, *words, path], capture_output=True).stdout)
    return [
        error
        for error in report["errors"]
        if "/fonts" not in error["path"]
        and not (error["severity"] == "warning" and "inline-string" in error["description"])
    ]
