"""A law from a team's own runs, with the evidence for how far to trust it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.errors import IMPOSSIBLE, Faults, InputError
from chinchilla_xl.core.fit import regression
from chinchilla_xl.core.fit.regression import Centred
from chinchilla_xl.core.inputs.arguments import INPUTS, LAW_INPUTS
from chinchilla_xl.core.inputs.cells import as_cells
from chinchilla_xl.core.inputs.reading import read_amounts
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.scaling import loss
from chinchilla_xl.core.tracing.formula import Array

FEWEST_RUNS = 8
MOST_RUNS = 50_000
RESAMPLES = 1000
HELD_OUT_SHARE = 0.2

# Sizes within 10% of one another count as one.
_SAME = 0.1
# Runs whose ln tokens lie this near one line in ln params cannot tell size from data.
_LEAST_SCATTER = 0.05
# Runs times resamples in one pass, which keeps the work in the processor's cache.
_PASS = 60_000
# A thousand times tighter moves an interval's width by under 1%, which is less than the luck of the draw.
_RESAMPLE_TOLERANCE = 1e-4


class Runs(NamedTuple):
    params: Array
    tokens: Array
    losses: Array

    def only(self, picked: Any) -> Runs:
        return Runs(*(column[picked] for column in self))


def read_runs(params: Any, tokens: Any, losses: Any) -> Runs:
    """Runs from three rows or columns of cells. A run that is blank in all three is left out."""
    columns = []
    for name, given in (("params", params), ("tokens", tokens), ("loss", losses)):
        cells = np.asarray(as_cells(given))
        if cells.size != max(cells.shape, default=1):
            raise InputError(f"{name} must be one row or one column.", name=name)
        if cells.size > MOST_RUNS:
            raise InputError(f"A fit takes at most {MOST_RUNS:,} runs.", IMPOSSIBLE)
        columns.append(np.asarray(read_amounts(as_cells(cells.ravel()), INPUTS[name], Faults(strict=True)).values))
    if len({len(column) for column in columns}) > 1:
        raise InputError("params, tokens and losses must have the same number of cells.")
    blank = np.isnan(columns)
    if (partial := blank.any(axis=0) & ~blank.all(axis=0)).any():
        raise InputError(f"Run {partial.argmax() + 1} lacks its params, tokens or loss.")
    return Runs(*columns).only(~blank[0])


def _refuse(cause: str) -> InputError:
    return InputError(f"These runs cannot determine a law: {cause}.", IMPOSSIBLE, "runs")


def _levels(logs: Array) -> int:
    """How many clearly different values there are, up to three."""
    between = (logs > logs.min() + _SAME) & (logs < logs.max() - _SAME)
    return 3 if between.any() else 2 if np.ptp(logs) > _SAME else 1


def _check_design(runs: Runs) -> Centred:
    different = len(np.unique(runs.params + 1j * runs.tokens))
    if different < FEWEST_RUNS:
        raise _refuse(f"too few, with {different} different runs where five coefficients need {FEWEST_RUNS}")
    centred = Centred.of(*runs)
    for logs, what in ((centred.x, "model size"), (centred.y, "token count")):
        if (count := _levels(logs)) < 3:
            raise _refuse(f"they have {('one', 'two')[count - 1]} {what}{'s' * (count - 1)}, and need three")
    slope = centred.x @ centred.y / (centred.x @ centred.x)
    if np.std(centred.y - slope * centred.x) < _LEAST_SCATTER:
        shared = "compute budget" if slope < 0 else "tokens-to-parameters ratio"
        raise _refuse(f"they all follow one {shared}, so size and data cannot be told apart")
    return centred


def _check_result(best: Array, centred: Centred) -> None:
    E, a, b, alpha, beta = best
    terms = np.exp(a - alpha * centred.x), np.exp(b - beta * centred.y)
    noise = np.median(np.abs(E + terms[0] + terms[1] - np.exp(centred.log_loss)))
    for term, exponent, name, what in zip(terms, best[3:], ("alpha", "beta"), ("size", "tokens"), strict=True):
        # Most runs must show the effect, or one odd run could stand for it.
        if np.ptp(np.quantile(term, [0.1, 0.9])) < max(4 * noise, regression.HUBER_DELTA * E):
            raise _refuse(f"loss does not fall with {what} by clearly more than the noise")
        if not LAW_INPUTS[name].low < exponent < LAW_INPUTS[name].high:
            raise _refuse(f"{name} does not settle anywhere {LAW_INPUTS[name].bounds}; add a wider spread of {what}")


class HeldOut(NamedTuple):
    """The largest runs, and ln predicted - ln observed for each under a law fitted without them."""

    places: Any
    errors: Array


@dataclass(frozen=True)
class Fit:
    runs: Runs
    objective: float
    _centred: Centred
    _best: Array

    @classmethod
    def of(cls, runs: Runs) -> Fit:
        centred = _check_design(runs)
        # Few runs leave several local minima, and are cheap to start from many places.
        starts = regression.starts(centred, int(np.clip(2000 // len(runs.losses), 4, 144)))
        found, objectives = regression.refine(starts, centred, None, 1e-11, 400)
        best = found[objectives.argmin()]
        _check_result(best, centred)
        return cls(runs, float(objectives.min()), centred, best)

    @cached_property
    def law(self) -> Law:
        params, tokens, _ = self.runs
        E, A, B, alpha, beta = self._centred.coefficients(self._best).tolist()
        span = (float(params.min()), float(params.max()), float(tokens.min()), float(tokens.max()))
        return Law(E, A, B, alpha, beta, *span, source=f"Fitted to {len(params)} runs")

    @property
    def errors(self) -> Array:
        return log_errors(self.runs, self.law)

    def resample(self, count: int = RESAMPLES) -> Array:
        """Coefficients refitted to bootstrap resamples, one row each. Neither luck nor row order moves them."""
        order = np.lexsort(self.runs)
        size = len(order)
        # Single precision is ample for an interval, and twice as fast.
        narrow: Any = [column[order].astype(np.float32) for column in self._centred[:3]]
        centred = self._centred._replace(x=narrow[0], y=narrow[1], log_loss=narrow[2])
        generator, each_pass, found = np.random.default_rng(0), max(_PASS // size, 1), []
        for done in range(0, count, each_pass):
            rows = min(each_pass, count - done)
            # Rubin's Bayesian bootstrap. Drawing whole runs gives intervals that are too wide on few runs.
            weights = generator.standard_exponential((rows, size), np.float32)
            with np.errstate(all="ignore"):
                found.append(
                    regression.refine(np.tile(self._best, (rows, 1)), centred, weights, _RESAMPLE_TOLERANCE, 60)[0]
                )
        return self._centred.coefficients(np.vstack(found))

    @cached_property
    def resampled(self) -> Law:
        """A law whose coefficients are arrays, with one element for each resample."""
        E, A, B, alpha, beta = self.resample().T
        return Law(E, A, B, alpha, beta)

    @property
    def law_with_covariance(self) -> Law:
        E, A, B, alpha, beta = np.array(self.resampled.coefficients)
        # E may rest on its bound of zero.
        covariance = np.cov([np.log(A), np.log(B), np.log(np.maximum(E, 1e-3)), alpha, beta])
        return self.law._replace(covariance=tuple(map(tuple, covariance.tolist())))

    @cached_property
    def held_out(self) -> HeldOut | None:
        """None if the smaller runs alone cannot determine a law."""
        order = np.argsort(self.runs.params * self.runs.tokens, kind="stable")
        kept = len(order) - max(round(len(order) * HELD_OUT_SHARE), 1)
        try:
            law = Fit.of(self.runs.only(order[:kept])).law
        except InputError:
            return None
        return HeldOut(order[kept:], log_errors(self.runs.only(order[kept:]), law))


def log_errors(runs: Runs, law: Law) -> Array:
    return np.asarray(np.log(loss(runs.params, runs.tokens, law) / runs.losses))


def central(samples: Any, confidence: float) -> tuple[float, float]:
    """The interval that holds the middle `confidence` of the samples."""
    low, high = np.quantile(samples, [(1 - confidence) / 2, (1 + confidence) / 2])
    return float(low), float(high)
