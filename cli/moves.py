"""What moved since a workbook was saved, and what did not come along."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from chinchilla_xl.cli.options import tell
from chinchilla_xl.core.errors import listed
from chinchilla_xl.core.plans.results import RESULTS
from chinchilla_xl.core.tracing.display import Text, signed_money
from chinchilla_xl.core.tracing.sentences import in_words
from chinchilla_xl.core.tracing.units import Unit

if TYPE_CHECKING:
    from chinchilla_xl.workbooks.saved.opened import Saved

SOMETHING_LOST = 1
HEADLINES = ("params", "tokens", "loss", "finish_date", "train_cost", "experiments_cost", "serve_cost", "total_cost")
ON_UPGRADE = ("revenue", "present_value", "npv")


def differ(before: float, after: float) -> bool:
    return math.isfinite(before + after) and not math.isclose(before, after, rel_tol=1e-7, abs_tol=1e-3)


def _shown(figure: float, unit: Unit, sign: Any) -> Text:
    return signed_money(figure, sign) if unit is Unit.MONEY else in_words(figure, unit, sign)


def tell_moves(stages: Sequence[tuple[str, Mapping[str, float]]], sign: Any, has_news: bool = False) -> None:
    """Each stage is a cause, and the headline figures after it. The first is the saved workbook.

    Excel saves the figures that it has just worked out, so they may not have moved though a close `has_news`.
    """
    lines = []
    for name in stages[0][1]:
        known = [(cause, figures[name]) for cause, figures in stages if math.isfinite(figures.get(name, math.nan))]
        if known and differ(first := known[0][1], last := known[-1][1]):
            causes = [cause for (_, before), (cause, after) in pairwise(known) if differ(before, after)]
            was, now = (_shown(figure, RESULTS[name].unit, sign) for figure in (first, last))
            change = f"moved a little from {was}" if was == now else f"went from {was} to {now}"
            lines.append(f"  {RESULTS[name].label} {change}, because of {listed(causes)}.")
    if not any(map(math.isfinite, stages[0][1].values())):
        tell("\n".join(["It was saved with no figures, so those of its own inputs stand in for them.", *lines]))
    elif lines:
        tell("\n".join(["Since it was saved:", *lines]))
    elif not has_news:
        tell("No headline figure has moved since it was saved.")


def tell_losses(saved: Saved) -> int:
    """Returns the exit status."""
    for remark in dict.fromkeys(saved.remarks):
        tell(remark)
    if saved.losses:
        tell("\n  ".join(["Not carried:", *dict.fromkeys(saved.losses)]))
    return SOMETHING_LOST if saved.losses else 0
