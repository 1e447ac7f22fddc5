"""The report as one self-contained page."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from chinchilla_xl.core.files import whole_file
from chinchilla_xl.core.tracing.cases import HALF_CENT
from chinchilla_xl.core.tracing.display import currency_sign, fixed, money, percent, short
from chinchilla_xl.workbooks.batch import overview
from chinchilla_xl.workbooks.batch.digest import MOST_LISTED, Digest, Source
from chinchilla_xl.workbooks.batch.report import Report
from chinchilla_xl.workbooks.layout.styles import SERIES_COLOURS


def _or_dash(show: Callable[..., Any]) -> Callable[..., Any]:
    """A row that pays an API has no size, and only one that trains has a loss."""
    return lambda figure, *decimals: show(figure, *decimals) if figure == figure else "–"


def write(source: Source, pieces: Iterable[Report], path: Path) -> None:
    digest = Digest(source, pieces)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "short": _or_dash(short),
        "fixed": _or_dash(fixed),
        "percent": percent,
        "money": lambda amount, currency: money(amount, currency_sign(currency)) if abs(amount) > HALF_CENT else "–",
    }
    failed, uses = digest.frame[~digest.succeeded], overview.uses(digest)
    page = environment.from_string((files(__package__) / "report.html").read_text("utf-8")).render(
        source=source.name,
        headline=overview.headline_of(digest),
        notes=digest.table.notes,
        groups=overview.groups(digest),
        uses=uses,
        colours=dict(zip(uses, cycle(SERIES_COLOURS))),
        count=len(digest.frame),
        rows=digest.listed,
        failed_count=len(failed),
        failed=failed.head(MOST_LISTED).to_dict("records"),
        alerts=overview.alert_counts(digest),
        assumptions=overview.assumptions(digest),
    )
    with whole_file(path) as stream:
        stream.write(page.encode())
