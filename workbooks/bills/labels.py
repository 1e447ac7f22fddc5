"""The columns of an export that rules and filters name. `Tags` means its tags, wherever it keeps them."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from functools import cache, partial
from typing import Any

import pandas as pd

from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.workbooks.tables.choices import title_among
from chinchilla_xl.workbooks.tables.filters import tag_key, tags_in

TAGS = "Tags"


def _only_tags(text: str, keys: Collection[str]) -> str:
    """Rows that differ only in other tags can then be added up."""
    if not (tags := tags_in(text)):
        return "" if text in ("{}", "[]") else text
    kept = {key: tags[key] for key in sorted(tags) if key in keys and tags[key]}
    return json.dumps(kept, ensure_ascii=False) if kept else ""


class Labels:
    def __init__(self, titles: Sequence[str], tags_title: str | None, named: Collection[tuple[str, str]]) -> None:
        """`named` has the header and the value of each rule and filter."""
        self.tags_title = tags_title
        # For the header of each label, the title of its column.
        self.titles = {title: title for header, _ in named if (title := title_among(titles, header))}
        tag_headers = {tidy(TAGS), tidy(tags_title or TAGS)}
        self.keys = {tag_key(value).partition(":")[0] for header, value in named if tidy(header) in tag_headers}
        self.needs_tags = any(tidy(header) == tidy(TAGS) for header, _ in named) and not title_among(titles, TAGS)
        if self.needs_tags and tags_title:
            self.titles[TAGS] = tags_title
        # AWS's first report has a column for each tag.
        apart = {
            tag_key(title): title for title in titles if title.lower().startswith(("resourcetags/", "resource_tags_"))
        }
        self.tag_columns = {key: title for key, title in apart.items() if key in self.keys}

    @property
    def read(self) -> list[str]:
        return [*self.titles.values(), *self.tag_columns.values()]

    def of_piece(self, piece: pd.DataFrame) -> dict[str, Any]:
        shorten = partial(_only_tags, keys=self.keys)
        columns = {
            f"label {header}": piece[title].map(shorten, na_action="ignore")
            if title == self.tags_title
            else piece[title]
            for header, title in self.titles.items()
        }
        return columns | {f"tag {key}": piece[title] for key, title in self.tag_columns.items()}

    def of_sums(self, sums: pd.DataFrame) -> pd.DataFrame:
        @cache
        def as_json(*values: str) -> str:
            return _only_tags(json.dumps(dict(zip(self.tag_columns, values, strict=True))), self.keys)

        labels = pd.DataFrame({header: sums[f"label {header}"] for header in self.titles}, sums.index)
        if self.needs_tags and not self.tags_title:
            columns = [sums[f"tag {key}"] for key in self.tag_columns]
            labels[TAGS] = list(map(as_json, *columns)) if columns else ""
        return labels
