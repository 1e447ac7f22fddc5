"""Properties of the optima, against a loss written out here and SciPy's optimiser."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from chinchilla_xl import core
from chinchilla_xl.core.inputs.arguments import INPUTS, LAW_INPUTS
from chinchilla_xl.core.model import scaling, solvers, uncertainty
from chinchilla_xl.core.model.curves import Curve
from chinchilla_xl.core.model.efficient import _LAST_STEPS, _MOST_STEPS, Bill, Limit, efficient, imbalance_of
from chinchilla_xl.core.model.laws import DEFAULT_LAW, REFIT_COVARIANCE, Law
from support import close


def powers(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


laws = st.sampled_from(list(core.LAWS.values()))
demands = st.just(0.0) | powers(6, 17)
limits = st.none() | powers(6, 15)


def paper_loss(params, tokens, law, unique=None):
    E, A, B, alpha, beta = law[:5]

    def worth(x, fresh, R):
        return x if x <= fresh else fresh * (1 + R * (1 - math.exp(-(x / fresh - 1) / R)))

    if unique:
        G = (alpha * A / (beta * B)) ** (1 / (alpha + beta))
        params, tokens = worth(params, G * (unique * G) ** (beta / alpha), 5.309743), worth(tokens, unique, 15.387756)
    return E + A / params**alpha + B / tokens**beta


def least(function, around):
    return minimize_scalar(function, bounds=(around - 8, around + 8), method="bounded", options={"xatol": 1e-10}).fun


@given(powers(15, 30), laws, demands, limits)
def test_the_optimum_spends_its_budget_and_scipy_cannot_beat_it(flops, law, served, unique):
    params, tokens, loss = core.optimal_split(flops, law, served, unique)
    assert 6 * params * tokens + 2 * params * served == close(flops, 1e-12)
    assert loss == close(paper_loss(params, tokens, law, unique), 1e-12)
    rival = least(
        lambda z: paper_loss(flops / (6 * math.exp(z) + 2 * served), math.exp(z), law, unique), math.log(tokens)
    )
    assert loss <= rival * (1 + 1e-13)


@given(powers(17, 28), laws, demands)
def test_the_cheapest_way_to_a_loss_is_the_optimum_that_has_it(flops, law, served):
    best = core.optimal_split(max(flops, served * 1e6), law, served)
    if best.loss < 100:
        assert core.cheapest_for_loss(best.loss, law, served)[:2] == close(best[:2], 1e-7)


@given(powers(15, 30), laws, demands, st.floats(1, 1e3))
def test_a_limit_that_does_not_bind_changes_nothing(flops, law, served, slack):
    free = core.optimal_split(flops, law, served)
    assert tuple(core.optimal_split(flops, law, served, max(free.tokens * slack * 1.000001, 1e6))) == close(
        tuple(free), 1e-14
    )


def test_the_fixed_steps_converge_for_every_allowed_law():
    random, count = np.random.default_rng(0), 50_000

    def spread(spec):
        return np.exp(random.uniform(math.log(max(spec.low, 1e-9)), math.log(spec.high), count))

    alpha, beta = spread(LAW_INPUTS["alpha"]), spread(LAW_INPUTS["beta"])
    law = Law(
        1.7,
        10 ** random.uniform(-2, 0.5, count) * 1e9**alpha,
        10 ** random.uniform(-2, 0.5, count) * 2e10**beta,
        alpha,
        beta,
    )
    served = spread(INPUTS["served_tokens"])
    with np.errstate(all="ignore"):
        for data in (scaling.UNLIMITED, scaling.data_limit(10 ** random.uniform(6, 16, count), law)):
            design = solvers.optimum(spread(INPUTS["flops"]), law, served, data)
            off = solvers.imbalance(design, served, law, data)
            assert np.abs(off.gap / off.slope)[(design.params > 1) & (design.tokens > 1)].max() < 1e-11


@pytest.mark.parametrize("serving", [0.0, 1.0])
@pytest.mark.parametrize(("steps", "count"), [(_LAST_STEPS, 50_000), (_MOST_STEPS, 250_000)], ids=["cells", "numbers"])
def test_the_steps_converge_for_every_shape_of_cost(serving, steps, count, monkeypatch):
    monkeypatch.setattr("chinchilla_xl.core.model.efficient._MOST_STEPS", steps)
    random = np.random.default_rng(1)

    def spread(low, high, share=1.0):
        return 10 ** random.uniform(low, high, count) * (random.random(count) < share)

    alpha, beta = 10 ** random.uniform(math.log10(0.05), math.log10(1.5), (2, count))
    law = Law(1.7, spread(-2, 0.5) * 1e9**alpha, spread(-2, 0.5) * 2e10**beta, alpha, beta)
    build, serve, money = spread(-19, -15), spread(-12, 6, 0.8), spread(0, 13)
    bill = Bill(
        Curve(build * spread(1, 6, 0.5), build), Curve(serve * spread(1, 7, 0.8), serve, serve * spread(-10, -3, 0.7))
    )
    with np.errstate(all="ignore"):
        for data in (scaling.UNLIMITED, scaling.data_limit(spread(6, 16), law)):
            design = efficient(bill, Limit(money, serving), law, data)
            spent = bill.cost(design) if serving else bill.build_cost(design)
            real = ~((design.params < 1e5) | (design.tokens < 1e6))
            assert real.mean() > 0.3 and np.abs(spent / money - 1)[real].max() < 1e-10
            assert np.abs(imbalance_of(design, bill, law, data).error)[real].max() < 1e-10


@pytest.mark.parametrize(("served", "unique"), [(0.0, 1e50), (1e13, 1e50), (1e13, 3e11), (0.0, 5e10)])
def test_the_interval_matches_finite_differences(served, unique):
    def log_size(shift):
        A, B, E = np.array([DEFAULT_LAW.A, DEFAULT_LAW.B, DEFAULT_LAW.E]) * np.exp(shift[:3])
        law = Law(E, A, B, DEFAULT_LAW.alpha + shift[3], DEFAULT_LAW.beta + shift[4])
        return math.log(solvers.optimum(1e24, law, served, scaling.data_limit(unique, law)).params)

    gradient = np.array([(log_size(step) - log_size(-step)) / 2e-6 for step in np.eye(5) * 1e-6])
    data = scaling.data_limit(unique, DEFAULT_LAW)
    off = solvers.imbalance(solvers.optimum(1e24, DEFAULT_LAW, served, data), served, DEFAULT_LAW, data)
    expected = math.sqrt(gradient @ np.array(REFIT_COVARIANCE) @ gradient)
    assert uncertainty.size_deviation(off, DEFAULT_LAW, data, REFIT_COVARIANCE) == close(expected, 1e-6)


@pytest.mark.parametrize("field", ["params", "tokens", "ratio", "loss"])
def test_intervals_match_sampling_from_the_covariance(field):
    shift = np.random.default_rng(0).multivariate_normal(np.zeros(5), REFIT_COVARIANCE, 100_000).T
    E, A, B, alpha, beta = DEFAULT_LAW.coefficients
    law = Law(E * np.exp(shift[2]), A * np.exp(shift[0]), B * np.exp(shift[1]), alpha + shift[3], beta + shift[4])
    params, tokens = scaling.training_optimum(1e23, law)
    samples = {"params": params, "tokens": tokens, "ratio": tokens / params, "loss": scaling.loss(params, tokens, law)}
    assert tuple(core.interval(1e23, field)) == close(
        tuple(np.quantile(samples[field], [0.1, 0.9])), 0.002 if field == "loss" else 0.03
    )


def test_long_arrays_match_single_values():
    flops = 10 ** np.random.default_rng(0).uniform(18, 27, 40_000)
    many = core.optimal_split(flops, served_tokens=np.sqrt(flops))
    for row in (0, 16_383, 16_384, 39_999):
        assert [column[row] for column in many] == close(
            list(core.optimal_split(flops[row], None, flops[row] ** 0.5)), 1e-14
        )
    assert core.optimal_split([[1e21], [1e22]], served_tokens=[0, 1e12, 1e13]).loss.shape == (2, 3)
    assert core.optimal_split([1e21], served_tokens=[0, 0]).params.shape == (2,)


@pytest.mark.parametrize(
    "flops",
    [-1e21, 0, 2e7, math.nan, math.inf, None, "lots", [1e21, -1], np.array([1e21, np.nan]), [[1e21], [1e21, 1e22]], {}],
)
def test_bad_input_raises_one_exception_type(flops):
    with pytest.raises(core.InputError):
        core.optimal_split(flops)
