"""Render pages of the manual's own examples to docs/pictures. Needs LibreOffice and poppler."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from openpyxl import load_workbook
from PIL import Image, ImageOps

from chinchilla_xl.cli.main import main

DOCS = Path(__file__).resolve().parent
PAGES = ("plan-a-year", "reforecast", "portfolio", "tables", "fit")
PICTURES = {
    "plan": ("atlas", "Summary"),
    "financials": ("atlas", "Financials"),
    "sourcing": ("atlas", "Sourcing"),
    "actuals": ("march", "Actuals"),
    "portfolio": ("split", "Summary"),
    "report": ("report", "Summary"),
    "law": ("law", "Summary"),
    "explorer": ("explorer", "Summary"),
    "functions": ("functions", "Model"),
    "batch": ("batch", "Projects"),
}
_FOOTER, _MARGIN = 60, 16


def output(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def picture(name, book, sheet):
    output("soffice", "--headless", "--convert-to", "pdf", f"{book}.xlsx")
    pages = output("pdftotext", "-layout", f"{book}.pdf", "-").split("\f")
    page = str(next(number for number, text in enumerate(pages, 1) if f"xlsx, {sheet}" in text))
    output("pdftoppm", "-png", "-r", "100", "-singlefile", "-f", page, "-l", page, f"{book}.pdf", name)
    image = ImageOps.crop(Image.open(f"{name}.png").convert("RGB"), (0, 0, 0, _FOOTER))
    image = ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), _MARGIN, "white")
    image.save(DOCS / "pictures" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        shutil.copytree(DOCS.parent / "examples", "examples")
        text = "".join((DOCS / f"{page}.md").read_text("utf-8") for page in PAGES).replace("\\\n", "")
        templates = [f"template {name}" for name in ("explorer", "functions", "batch")]
        for line in (*re.findall(r"^\$ chinchilla-xl (.*)", text, re.MULTILINE), *templates):
            assert main(shlex.split(line)) == 0
        # LibreOffice has no LAMBDA, so show the stored values, as Protected View does.
        load_workbook("functions.xlsx", data_only=True).save("functions.xlsx")
        for name, place in PICTURES.items():
            picture(name, *place)
