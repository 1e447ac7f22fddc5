import numpy as np
import pytest
from scipy.optimize import least_squares

from chinchilla_xl import core
from support import close, shared, synthetic_runs


def published(name):
    table = np.genfromtxt(shared(f"data/{name}_runs.csv"), delimiter=",", names=True)
    return np.array([table["params"], table["tokens"], table["loss"]])


def objective(runs, law):
    E, A, B, alpha, beta = law[:5]
    misses = np.abs(np.log((E + A / runs[0] ** alpha + B / runs[1] ** beta) / runs[2]))
    return np.where(misses < 1e-3, misses**2 / 2, 1e-3 * (misses - 5e-4)).sum()


def scipy_minimum(runs):
    x, y = (np.log(column) - np.log(column).mean() for column in runs[:2])

    def misses(p):
        return np.log((p[0] + np.exp(p[1] - p[3] * x) + np.exp(p[2] - p[4] * y)) / runs[2])

    settings = {"loss": "huber", "f_scale": 1e-3, "bounds": ([0, -30, -30, 0, 0], 9), "ftol": 1e-13, "max_nfev": 150}
    return min(
        least_squares(misses, [1.5, -1, -1, a, b], **settings).cost for a in (0.15, 0.4, 0.9) for b in (0.15, 0.4, 0.9)
    )


@pytest.mark.parametrize(
    ("name", "rows", "minimum", "coefficients"),
    [
        ("chinchilla", slice(5, None), 1.0182740178e-3, (1.817218, 477.826, 2143.417, 0.3473105, 0.3671724)),
        ("chinchilla", slice(None), 1.8260105231e-3, (1.89134, 495.726, 12845.6, 0.34931, 0.45305)),
        ("sardana", slice(None), 6.1998433608e-4, (1.46296, 35.3886, 133.019, 0.17884, 0.23160)),
    ],
)
def test_published_runs_reach_their_minima(name, rows, minimum, coefficients):
    runs = published(name)[:, rows]
    law = core.fit_law(*runs)
    assert objective(runs, law) == close(minimum, 1e-8)
    assert law.coefficients == close(coefficients, 1e-4)


@pytest.mark.parametrize("count", [10, 12, 15, 25, 50, 100])
@pytest.mark.parametrize("source", ["published", "synthetic"])
def test_scipy_does_no_better_on_subsets(source, count):
    everything = published("chinchilla")[:, 5:] if source == "published" else np.array(synthetic_runs(240, 1))
    runs = everything[:, np.random.default_rng(count).choice(240, count, replace=False)]
    assert objective(runs, core.fit_law(*runs)) <= scipy_minimum(runs) * (1 + 1e-8)


def test_the_bootstrap_of_the_published_runs():
    assert tuple(core.interval(5.76e23, runs=published("chinchilla")[:, 5:].T)) == close((57.5e9, 98.6e9), 0.05)


def test_the_five_outliers_are_the_runs_missed_most():
    errors = core.fit_runs(*published("chinchilla")).errors
    assert len(set(np.argsort(-np.abs(errors))[:5]) & set(range(5))) >= 4


def test_exact_runs_give_their_law_back():
    assert core.fit_law(*synthetic_runs(12, 3, noise=0)).coefficients == close(
        (1.8172, 482.01, 2085.43, 0.3478, 0.3658), 1e-6
    )


def test_the_interval_is_the_same_every_time_and_in_any_order():
    runs = np.transpose(synthetic_runs(40, 0))
    assert core.interval(1e23, runs=runs) == core.interval(1e23, runs=runs)
    assert tuple(core.interval(1e23, runs=runs[::-1])) == close(tuple(core.interval(1e23, runs=runs)), 1e-3)


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    truth = core.optimal_split(5.76e23).params
    intervals = [core.interval(5.76e23, runs=np.transpose(synthetic_runs(60, seed))) for seed in range(80)]
    assert 0.7 <= np.mean([low < truth < high for low, high in intervals]) <= 0.93


def test_the_held_out_runs_are_the_largest():
    params, tokens, losses = synthetic_runs(50, 0, noise=0)
    largest = np.argsort(params * tokens)[-10:]
    losses[largest] *= 1.02
    held = core.fit_runs(params, tokens, losses).held_out
    assert set(held.places) == set(largest)
    assert held.errors == close(np.full(10, -np.log(1.02)), 1e-4)


PARAMS, TOKENS, LOSSES = synthetic_runs(30, 0)
NOISE = np.exp(np.random.default_rng(0).normal(0, 0.005, 30))


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ((PARAMS[:5], TOKENS[:5], LOSSES[:5]), "too few"),
        ((np.tile(PARAMS[:3], 10), np.tile(TOKENS[:3], 10), np.tile(LOSSES[:3], 10)), "too few"),
        ((np.full(30, 1e9), TOKENS, LOSSES), "one model size"),
        ((np.tile([1e9, 2e9], 15), TOKENS, LOSSES), "two model sizes"),
        ((PARAMS, np.full(30, 1e11), LOSSES), "one token count"),
        ((PARAMS, PARAMS * 20 * NOISE, LOSSES), "one tokens-to-parameters ratio"),
        ((PARAMS, 1e20 / PARAMS, LOSSES), "one compute budget"),
        ((PARAMS, TOKENS, 2.5 * NOISE), "does not fall"),
        ((PARAMS, TOKENS, np.full(30, 2.5)), "does not fall"),
        ((PARAMS, TOKENS, 8 - LOSSES), "does not fall|does not settle"),
        ((PARAMS, TOKENS, (2 + 400 / PARAMS**0.34) * NOISE), "does not fall with tokens"),
        ((PARAMS, TOKENS[:-1], LOSSES), "same number"),
        ((PARAMS, TOKENS, [None, *LOSSES[1:]]), "Run 1 lacks"),
        ((PARAMS, TOKENS, -LOSSES), "loss must be"),
    ],
)
def test_runs_that_cannot_determine_a_law_are_refused(runs, cause):
    with pytest.raises(core.InputError, match=cause):
        core.fit_law(*runs)
