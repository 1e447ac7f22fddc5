"""What an approval does to a request, in words."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.inputs.assumptions import TRAIN
from chinchilla_xl.core.model.scaling import Design
from chinchilla_xl.core.portfolios.inputs import AMOUNT
from chinchilla_xl.core.tracing.display import Text, fill, join, money, short
from chinchilla_xl.core.tracing.formula import choose, otherwise, where
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit

APPROACH_WORDS = ("Our own model", "An open model", "An API")


class Effect(NamedTuple):
    """One request's, or in a workbook each one's."""

    kind: Any
    approach: Any
    is_funded: Any
    # The model that the ask would train, and the one that the approval buys. NaN is none.
    asked_params: Any
    asked_tokens: Any
    params: Any
    tokens: Any
    # What a fixed design costs beyond its approval, and what it asked for beyond its cost.
    shortfall: Any
    not_needed: Any

    def _model(self, design: Design) -> Any:
        size, tokens = (short(otherwise(part, 0.0)) for part in design)
        has_run = otherwise(design.tokens, 0.0) > 0
        own = where(has_run, fill("{} on {} tokens", size, tokens), fill("serving {}", size))
        adapted = join("an open ", size, where(has_run, fill(", tuned on {} tokens", tokens), ", hosted"))
        return step("A model, in words", choose(self.approach, own, adapted, "an API"), Unit.NONE)

    def in_words(self, sign: Text) -> Any:
        asked, got = (
            self._model(Design(self.asked_params, self.asked_tokens)),
            self._model(Design(self.params, self.tokens)),
        )
        has_asked = (self.approach == TRAIN) & np.isfinite(self.asked_params)
        is_resized = np.abs(otherwise(self.params / self.asked_params, 0.0) - 1) > 1e-9
        instead = where(has_asked & is_resized, join(", not ", asked), "")
        spare = where(self.not_needed > 0, fill(", for {} less than it asked", money(self.not_needed, sign)), "")
        misfit = fill("{} no longer fits: {} short", got, money(self.shortfall, sign))
        modelled = where(self.shortfall > 0, misfit, join(got, instead, spare))
        words = where(np.isfinite(self.params), modelled, join("no model", instead))
        refused = join("not funded", where(has_asked, join(": it asked for ", asked), ""))
        return where(self.is_funded, where(self.kind == AMOUNT, "no model: a plain amount", words), refused)
