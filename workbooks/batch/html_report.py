"""The report as one self-contained page."""

from __future__ import annotations

from collections.abc import Callable
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import currency_sign, fixed, money, percent, short
from chinchilla_xl.workbooks.batch import overview
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.layout.styles import SERIES_COLOURS

MOST_LISTED = 200


def _or_dash(show: Callable[..., Any]) -> Callable[..., Any]:
    """A row that pays an API has no size, and only one that trains has a loss."""
    return lambda figure, *decimals: show(figure, *decimals) if figure == figure else "–"


def write(report: Report, path: Path, source: str) -> None:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "short": _or_dash(short),
        "fixed": _or_dash(fixed),
        "percent": percent,
        "money": lambda amount, currency: money(amount, currency_sign(currency)) if abs(amount) > HALF_CENT else "–",
    }
    failed, uses = report.frame[~report.succeeded], overview.uses(report)
    page = environment.from_string((files(__package__) / "report.html").read_text("utf-8")).render(
        source=source,
        headline=overview.headline_of(report),
        notes=report.table.notes,
        groups=overview.groups(report),
        uses=uses,
        colours=dict(zip(uses, cycle(SERIES_COLOURS))),
        count=len(report.frame),
        rows=report.frame.head(MOST_LISTED).to_dict("records"),
        failed_count=len(failed),
        failed=failed.head(MOST_LISTED).to_dict("records"),
        alerts=overview.alert_counts(report),
        assumptions=overview.assumptions(report),
    )
    with whole_file(path) as stream:
        stream.write(page.encode())
