"""Render the first page of each template to docs/pictures. Needs LibreOffice and poppler's pdftoppm."""

import subprocess
import tempfile
from pathlib import Path

from openpyxl import load_workbook

from chinchilla_xl.cli.main import main
from chinchilla_xl.workbooks.templates import TEMPLATES

DOCS = Path(__file__).resolve().parent
EXAMPLES = DOCS.parent / "examples"
COMMANDS = {name: ["template", name] for name in TEMPLATES} | {
    "report": ["batch", EXAMPLES / "projects.csv"],
    "law": ["fit", EXAMPLES / "synthetic-runs.csv"],
}
# The foot of each page is blank. In pixels.
HEIGHTS = {"batch": 330, "plan": 1075, "explorer": 1020}


def picture(name, words, folder):
    path = folder / f"{name}.xlsx"
    assert main([*map(str, words), "-o", str(path)]) == 0
    if name == "functions":
        # LibreOffice has no LAMBDA, so show the stored values, as Protected View does.
        load_workbook(path, data_only=True).save(path)
    subprocess.run(
        ["soffice", "--headless", "--convert-to", "pdf", "--outdir", folder, path], check=True, capture_output=True
    )
    crop = ["-y", "30", "-H", str(HEIGHTS.get(name, 1060))]
    subprocess.run(
        ["pdftoppm", "-png", "-r", "100", "-singlefile", *crop, path.with_suffix(".pdf"), DOCS / "pictures" / name],
        check=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, words in COMMANDS.items():
            picture(name, words, Path(scratch))
