"""Render pages of the manual's own examples to docs/pictures. Needs LibreOffice and poppler.

python docs/make_pictures.py [PICTURE ...]
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from openpyxl import load_workbook
from PIL import Image, ImageOps

from chinchilla_xl.cli.main import main
from chinchilla_xl.workbooks.templates.split import split_workbook

DOCS = Path(__file__).resolve().parent
# The page whose commands write the workbook, or None for a template; the workbook; and words on the printed page.
PICTURES = {
    "split": (None, "split", "xlsx, Split"),
    "plan": ("plan-a-year", "atlas", "xlsx, Summary"),
    "financials": ("plan-a-year", "atlas", "xlsx, Financials"),
    "alternatives": ("approaches", "hosting", "xlsx, Alternatives"),
    "sourcing": ("quotes", "quotes", "Which quote is best"),
    "actuals": ("reforecast", "march", "xlsx, Actuals"),
    "portfolio": ("portfolio", "split", "xlsx, Summary"),
    "report": ("tables", "report", "xlsx, Summary"),
    "law": ("fit", "law", "xlsx, Summary"),
    "explorer": (None, "explorer", "xlsx, Summary"),
    "functions": (None, "functions", "xlsx, Model"),
    "batch": (None, "batch", "xlsx, Projects"),
}
# No picture is from a later page, and a plan prints over forty.
_FIRST_PAGES = "pdf:calc_pdf_Export:" + json.dumps({"PageRange": {"type": "string", "value": "1-18"}})
# The ready-made split has no demand, so its picture takes the README's.
_FIRST_EXAMPLE = {"budget": 5e6, "users": 200_000, "daily_requests": 20, "experiments": 1, "price": 2.5}
_FOOTER, _MARGIN = 60, 16


def output(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def write_workbook(page, book):
    """Run the page's commands, as far as the one that writes it."""
    if page:
        shutil.copytree(DOCS.parent / "examples", "examples")
        text = (DOCS / f"{page}.md").read_text("utf-8").replace("\\\n", "")
        lines = re.findall(r"^\$ chinchilla-xl (.*)", text, re.MULTILINE)
    else:
        lines = [f"template {book}"]
        if book == "split":
            split_workbook(_FIRST_EXAMPLE).save(Path("split.xlsx"))
    while not Path(f"{book}.xlsx").exists():
        assert main(shlex.split(lines.pop(0))) == 0
    if book == "functions":
        # LibreOffice has no LAMBDA, so show the stored values, as Protected View does.
        load_workbook("functions.xlsx", data_only=True).save("functions.xlsx")


def picture(name, book, words):
    pages = output("pdftotext", "-layout", f"{book}.pdf", "-").split("\f")
    page = str(next(number for number, text in enumerate(pages, 1) if words in text))
    output("pdftoppm", "-png", "-r", "100", "-singlefile", "-f", page, "-l", page, f"{book}.pdf", name)
    image = ImageOps.crop(Image.open(f"{name}.png").convert("RGB"), (0, 0, 0, _FOOTER))
    image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), _MARGIN, "white")
    image.save(DOCS / "pictures" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # With a profile of its own, it works while LibreOffice is open.
        profile = f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"
        for name in sys.argv[1:] or PICTURES:
            page, book, words = PICTURES[name]
            (folder := Path(scratch, f"{page}-{book}")).mkdir(exist_ok=True)
            os.chdir(folder)
            if not Path(f"{book}.pdf").exists():
                write_workbook(page, book)
                output("soffice", profile, "--headless", "--convert-to", _FIRST_PAGES, f"{book}.xlsx")
            picture(name, book, words)
        os.chdir(DOCS)
