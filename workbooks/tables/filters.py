"""Which cells a --where chooses: by their text, their number or their tags."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from chinchilla_xl.core.inputs.parsing import tidy
from chinchilla_xl.workbooks.tables.formats import as_text


def comparable(cell: Any) -> str:
    """1.0 is 1, but the code 0410 is not 410."""
    text = tidy(as_text(cell))
    return f"{Decimal(text.replace(',', '.')).normalize():f}" if re.fullmatch(r"-?\d+(\.\d+|,0)", text) else text


def tag_key(text: str) -> str:
    """AWS puts `user` before the keys that its customers make."""
    return re.sub(r"^(resourcetags/|resource_tags_)?(user[:_])?", "", tidy(text))


def tags_in(text: str) -> dict[str, str]:
    """A JSON object, with or without its braces, or a list of keys and values. Any other text has no tags."""
    if not text.startswith(("{", "[", '"')):
        return {}
    try:
        found = json.loads(f"{{{text}}}" if text.startswith('"') else text)
        pairs = (
            found.items()
            if isinstance(found, dict)
            else [(each["key"], each["value"]) if isinstance(each, dict) else each for each in found]
        )
        return {tag_key(key): comparable(value) for key, value in pairs}
    except (ValueError, KeyError, TypeError, AttributeError):
        return {}


def is_wanted(cell: Any, values: Collection[str]) -> bool:
    """One of the values must match. For tags, given as KEY:VALUE, one must match for each key."""
    if comparable(cell) in map(comparable, values):
        return True
    tags = {f"{key}:{value}" for key, value in tags_in(as_text(cell)).items()}
    wanted = {tag_key(value) for value in values}
    return bool(tags) and {tag.partition(":")[0] for tag in wanted & tags} == {tag.partition(":")[0] for tag in wanted}
