"""The manual's examples run, and print what it shows."""

import doctest
import re
import runpy
import shlex
import shutil
import zipfile

import pytest

from chinchilla_xl.core.version import VERSION
from chinchilla_xl.workbooks.package import Package
from chinchilla_xl.workbooks.saved.mark import FORMATS, WRITTEN_BY, identify
from chinchilla_xl.workbooks.templates import TEMPLATES
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^\$ chinchilla-xl (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CELL = re.compile(rb'<c r="(\w+)"[^>]*(?<!/)>(<f[^>]*/>|<f.*?</f>|<is>.*?</is>|<v>.*?</v>)', re.DOTALL)
# As Excel counts days, from 2009 to 2091.
# Their last digits may differ from one processor to another.
LONG_NUMBER = re.compile(r"(?=[\d.]{10})\d+(\.\d+)?")
DATE = re.compile(r"(?<![\w$.])[4-6]\d{4}\b")


def pages_with(fence):
    return [pytest.param(page, id=page.name) for page in PAGES if f"```{fence}" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands(page, command, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        for line, shown in COMMAND.findall(block.replace("\\\n", "")):
            status, out, said = command(*shlex.split(line))
            assert status == 0, said
            # Three dots stand for lines that the page leaves out.
            rest, (first, *others) = out or said, re.split(r"\.\.\.\n?", shown)
            assert rest.startswith(first)
            for excerpt in others:
                assert excerpt in rest
                rest = rest[rest.index(excerpt) + len(excerpt) :]


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, tried = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert tried and not failed


def test_the_readmes_plan(command):
    readme = PAGES[0].read_text("utf-8")
    _, out, _ = command(*re.search(r"bin/chinchilla-xl (.*)", readme)[1].split())
    figures = re.findall(r"\$?[\d.]+[BTM]", re.search(r"The command recommends (.*?)\.\s", readme, re.DOTALL)[1])
    assert len(figures) == 4 and all(figure in out for figure in figures)


def test_the_reference_pages_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/make_reference.py"))["pages"]():
        assert path.read_text("utf-8") == text, "Run python docs/make_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def contents(path):
    """Its defined names, and each cell's formula, label or typed number. Dates are left out: they follow the day."""
    with zipfile.ZipFile(path) as source:
        package = Package({part: source.read(part) for part in source.namelist()})
    found = package.names()
    for sheet, part in package.sheets().items():
        for place, content in CELL.findall(package[part]):
            undated = DATE.sub("a date", content.decode())
            found[f"{sheet}!{place.decode()}"] = LONG_NUMBER.sub(lambda number: f"{float(number[0]):.8g}", undated)
    return found


@pytest.mark.parametrize("name", FORMATS)
def test_the_ready_made_workbooks_are_not_behind_the_code(name, tmp_path):
    TEMPLATES[name].build().save(tmp_path / "current.xlsx")
    kept, current = contents(ROOT / f"ready-made/{name}.xlsx"), contents(tmp_path / "current.xlsx")
    assert (identify(kept), kept[WRITTEN_BY]) == ((name, FORMATS[name]), f'"{VERSION}"')
    assert all(any(content.startswith(kind) for content in current.values()) for kind in ("<f", "<is>", "<v>"))
    stale = [place for place in current | kept if kept.get(place) != current.get(place)]
    assert stale[:5] == [], "Run python docs/make_workbooks.py"
