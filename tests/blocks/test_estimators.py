"""The filters, against a textbook Kalman filter and against true parameters."""

import math
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import shakeloop as sl
from shakeloop import blocks
from shakeloop.blocks.estimation.resampling import Resampled
from support import close

A, B = np.array([[0.9, 0.2], [-0.3, 0.8]]), np.array([0.0, 0.5])
C = np.array([[1.0, 0.0], [0.5, 1.0]])
NOISES = {"initial_spread": [1, 2], "process_noise": [0.1, 0.3], "measurement_noise": [0.5, 0.8]}


def step(x, u):
    return 0.9 * x[0] + 0.2 * x[1], -0.3 * x[0] + 0.8 * x[1] + 0.5 * u[0]


def sense(x):
    return x[0], 0.5 * x[0] + x[1]


def run(block, u, measured, *ports, **options):
    d, times = sl.Diagram(), np.arange(len(u)) / block.rate
    d.connect(d.add(blocks.Table(times, u)), d.add(block, "filter").u)
    d.connect(d.add(blocks.Table(times, measured)), block.measured)
    d.log(**{port: getattr(block, port) for port in ports})
    return d.run(times[-1], **options)


@pytest.fixture(scope="module")
def linear():
    """Inputs, measurements, and the textbook filter's means and spreads."""
    rng = np.random.default_rng(0)
    P, Q, R = (np.diag(np.square(values)) for values in NOISES.values())
    u, x, mean, rows = rng.normal(size=40), np.array([0.5, -1]), np.zeros(2), []
    for k in range(len(u)):
        y = C @ x + rng.normal(0, NOISES["measurement_noise"])
        gain = P @ C.T @ np.linalg.inv(C @ P @ C.T + R)
        mean, P = mean + gain @ (y - C @ mean), P - gain @ C @ P
        rows.append((y, mean, np.sqrt(np.diag(P))))
        x = A @ x + B * u[k] + rng.normal(0, NOISES["process_noise"])
        mean, P = A @ mean + B * u[k], A @ P @ A.T + Q
    return u, *np.transpose(rows, (1, 0, 2))


@pytest.mark.parametrize(
    ("kind", "more", "tolerance"),
    [
        (blocks.KalmanFilter, {"compiled": False}, 1e-9),
        (blocks.UnscentedFilter, {"compiled": True}, 1e-9),
        (blocks.ParticleFilter, {"count": 200_000, "compiled": True}, 0.01),
        (blocks.RaoBlackwellisedFilter, {"bounds": [(0, 1)], "count": 10, "compiled": False}, 1e-9),
    ],
)
def test_each_is_the_kalman_filter_on_a_linear_gaussian_model(linear, kind, more, tolerance):
    u, measured, means, spreads = linear
    block = kind(step, sense, initial=[0, 0], discrete=True, rate=1, **NOISES, **more)
    result = run(block, u, measured, "state", "state_spread")
    close(result["state"].values, means, tolerance)
    close(result["state_spread"].values, spreads, tolerance)


@pytest.mark.parametrize(
    "kind", [blocks.KalmanFilter, blocks.UnscentedFilter, blocks.RaoBlackwellisedFilter]
)
def test_a_parameter_is_found_within_its_spread(kind):
    times = np.arange(60) / 10
    measured = (1 - np.exp(-1.3 * times)) + np.random.default_rng(2).normal(0, 0.02, 60)
    more = {"count": 400} if kind is blocks.RaoBlackwellisedFilter else {}
    block = kind(
        lambda x, u, p: p[0] * (u[0] - x[0]),
        lambda x: x[0],
        initial=0,
        measurement_noise=0.02,
        bounds=[(0.5, 2.5)],
        rate=10,
        **more,
    )
    result = run(block, 1 + 0 * times, measured, "parameters", "parameter_spread", compiled=False)
    grid = np.linspace(0.5, 2.5, 2001)
    misfit = ((measured - 1 + np.exp(-np.outer(grid, times))) ** 2).sum(axis=1) / 0.02**2
    exact = np.sqrt(np.cov(grid, aweights=np.exp(-misfit / 2), ddof=0))
    assert result["parameter_spread"].values[-1] == pytest.approx(exact, rel=0.3)
    assert abs(result["parameters"].values[-1] - 1.3) < 3 * result["parameter_spread"].values[-1]


@pytest.mark.parametrize("model", [lambda x: 0.0, lambda x, t: math.nan if t > 3 else 0.0])
def test_a_collapse_is_reported_and_gives_no_nan(model):
    block = blocks.ParticleFilter(
        model, lambda x: x[0], initial=0, initial_spread=1, measurement_noise=1e-3, count=50, rate=1
    )
    with pytest.warns(sl.ShakeloopWarning, match="collapsed"):
        result = run(block, np.zeros(8), np.full(8, 1e6), "state", "weights", compiled=False)
    assert result.reports["filter"].collapsed_at == 0
    assert np.isfinite(result["state"].values).all()
    close(result["weights"].values.sum(axis=1), 1)


FILTERS = {
    blocks.KalmanFilter: {},
    blocks.UnscentedFilter: {},
    blocks.ParticleFilter: {"count": 2000},
    blocks.RaoBlackwellisedFilter: {"count": 2000},
}


def level(kind, measured, noise, **given):
    """Estimate the first parameter from direct measurements of it."""
    options = {"initial": 0, "measurement_noise": noise, "rate": 1} | FILTERS[kind] | given
    block = kind(lambda x: x[0], lambda p: p[0], discrete=True, **options)
    ports = "parameters", "parameter_spread"
    result = run(block, np.zeros(len(measured)), measured, *ports, compiled=False)
    return result["parameters"].values[-1], result["parameter_spread"].values[-1]


@pytest.mark.parametrize("kind", FILTERS)
def test_a_prior_is_weighed_against_the_data_by_bayes_rule(kind):
    mean, spread = level(kind, np.array([13.0, 15.0]), 4, prior=[(10, 2)])
    precision = 1 / 2**2 + 2 / 4**2
    assert mean == pytest.approx((10 / 2**2 + 28 / 4**2) / precision, abs=0.1)
    assert spread == pytest.approx(precision**-0.5, rel=0.05)


@pytest.mark.parametrize("kind", [blocks.KalmanFilter, blocks.ParticleFilter])
def test_bounds_cut_a_prior_off_and_stand_alone_where_there_is_none(kind):
    mean, spread = level(kind, np.zeros(2), 1e6, prior=[(1, 2), None], bounds=[(0, 9), (3, 4)])
    cut = stats.truncnorm(-0.5, 4, loc=1, scale=2)
    assert mean == pytest.approx([cut.mean(), 3.5], rel=0.04)
    assert spread == pytest.approx([cut.std(), 12**-0.5], rel=0.05)


@pytest.mark.parametrize("kind", [blocks.ParticleFilter, blocks.RaoBlackwellisedFilter])
def test_a_measurement_far_sharper_than_the_particles_is_no_collapse(kind):
    mean, spread = level(kind, np.full(2, 0.3), 1e-5, bounds=[(0, 1), (0, 1)], count=300)
    assert mean[0] == pytest.approx(0.3, abs=5e-6)
    # The second parameter has no bearing on the data, so nothing is learnt of it.
    assert spread == pytest.approx([1e-5 / 2**0.5, 12**-0.5], rel=0.2)


@pytest.mark.parametrize("kind", [blocks.KalmanFilter, blocks.ParticleFilter])
def test_estimates_that_exclude_each_other_are_reported(kind):
    creeping = np.linspace(0, 5, 60)  # too slowly to surprise, or to rob the particles of weight
    few = {"count": 100} if kind is blocks.ParticleFilter else {}
    with pytest.warns(sl.ShakeloopWarning) as caught:
        level(kind, np.append(np.zeros(30), creeping), 0.7, prior=[(0, 1)], **few)
    assert "spread collapsed" in str(caught[0].message)


@pytest.mark.parametrize("kind", [blocks.ParticleFilter, blocks.RaoBlackwellisedFilter])
def test_particles_for_which_the_model_gives_no_number_are_dropped(kind):
    block = kind(
        lambda x, p: x[0] if p[0] > 0 else math.nan,
        lambda x, p: x[0] + p[0] if p[0] > -1 else math.nan,
        initial=0,
        measurement_noise=0.5,
        bounds=[(-2, 4)],
        discrete=True,
        count=200,
        rate=1,
    )
    result = run(block, np.zeros(8), np.full(8, 2.0), "state", "parameters", compiled=False)
    assert np.isfinite(result["state"].values).all()
    assert result["parameters"].values[-1] == pytest.approx(2, abs=0.1)


def test_a_few_particles_that_fail_later_take_no_others_with_them():
    block = blocks.RaoBlackwellisedFilter(
        lambda x, p, t: math.nan if t > 2.5 and p[1] < 0.2 else x[0],
        lambda x, p: x[0] + p[0],
        initial=0,
        initial_spread=0.01,
        measurement_noise=0.5,
        bounds=[(-2, 4), (0, 1)],
        discrete=True,
        count=300,
        rate=1,
    )
    result = run(block, np.zeros(6), np.full(6, 2.0), "parameter_spread", compiled=False)
    assert result.reports["filter"].collapses == 0
    assert result["parameter_spread"].values[-1, 0] == pytest.approx(0.5 / 6**0.5, rel=0.2)


@pytest.mark.parametrize("tick", range(4))
def test_parents_are_those_of_systematic_resampling(tick):
    random, count = np.random.default_rng(tick), 37
    weight = random.random(count) ** (1 + 10 * tick) * (random.random(count) < 0.6)
    weight[[0, -1]] = 0
    own = SimpleNamespace(weight=weight / weight.sum(), parent=np.full(count, 99), count=count)
    vars(own).update(stream=7, tick=tick, counter=lambda use, row: 0)
    with np.errstate(over="ignore"):
        Resampled.choose_parents(own)
        marks = (np.arange(count) + sl.uniform(7, tick, 0)) / count
    assert own.parent.tolist() == np.searchsorted(np.cumsum(own.weight), marks).tolist()


def test_a_likelihood_whose_height_differs_between_particles_is_weighed_in_parts():
    """A reading of 0 from p₀ x, with x standard normal, has a likelihood of 1 / p₀."""
    block = blocks.RaoBlackwellisedFilter(
        lambda x: 0.0,
        lambda x, p: (p[0] * x[0], p[1]),
        initial=0,
        initial_spread=1,
        measurement_noise=[1e-3, 1e-2],  # the second is too sharp to be weighed at once
        bounds=[(1, 10), (0, 1)],
        count=3000,
        rate=1,
    )
    found = sl.response(block, 0, [0, 0.4], port="parameters", until=0, compiled=False).values[0]
    assert found == pytest.approx([9 / math.log(10), 0.4], rel=0.05)


def test_a_state_that_is_a_flag_stays_one():
    def sense_flag(x, p):
        assert x[0] in (0, 1)
        return p[0]

    block = blocks.ParticleFilter(
        lambda p: 1.0 * (p[0] > 0.5),
        sense_flag,
        initial=0,
        measurement_noise=0.01,
        bounds=[(0, 1)],
        discrete=True,
        count=200,
        rate=1,
    )
    result = run(block, np.zeros(30), np.full(30, 0.5), "state", compiled=False)
    assert result["state"].values[-1] == pytest.approx(0.5, abs=0.25)


@pytest.mark.thorough
def test_the_spread_holds_the_truth_on_a_model_that_is_nonlinear_in_its_parameters():
    """A damper on a spring, F = k x, x′ = v − k x / c, whose state follows the force."""
    times, random, scores = np.arange(400) / 200, np.random.default_rng(0), []
    for seed in range(40):
        k, c = random.uniform(1, 5), random.uniform(0.2, 2)
        rate, omega = k / c, 6
        stretch = rate * np.sin(omega * times) - omega * (
            np.cos(omega * times) - np.exp(-rate * times)
        )
        force = k * stretch / (rate**2 + omega**2) + random.normal(0, 0.01, len(times))
        block = blocks.ParticleFilter(
            lambda x, u, p: u[0] - p[0] / p[1] * x[0],
            lambda x, p: p[0] * x[0],
            initial=0,
            measurement_noise=0.01,
            bounds=[(1, 5), (0.2, 2)],
            rate=200,
            compiled=True,
        )
        ports = "parameters", "parameter_spread"
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = run(block, np.sin(omega * times), force, *ports, seed=seed)
        if not caught:
            mean, spread = (result[port].values[-1] for port in ports)
            scores.append((mean - [k, c]) / spread)
    assert len(scores) >= 37
    assert 0.5 < np.mean(np.abs(scores) < 1) < 0.8
    assert np.mean(np.abs(scores) < 1.96) > 0.85
    assert np.abs(scores).max() < 4


def test_a_model_that_does_not_fit_is_reported():
    block = blocks.KalmanFilter(
        lambda x: 0.0, lambda x: x[0], initial=0, measurement_noise=1, rate=1
    )
    with pytest.warns(sl.ShakeloopWarning, match="stopped fitting"):
        assert run(block, np.zeros(60), np.full(60, 50), compiled=False).reports["filter"].lost_at


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dynamics": lambda state: 0}, "Name each argument"),
        ({"dynamics": lambda x: (0, 0, 0)}, "one number for each state"),
        ({"measurement": lambda x: x[7]}, "failed on the initial values"),
        ({"measurement_noise": 0}, "above zero"),
        ({"bounds": [(2, 1)]}, "low < high"),
        ({"drift": 1}, "give their bounds"),
        ({"prior": [1, 2, 3]}, "mean, standard deviation"),
        ({"prior": [(1, 0)]}, "above zero"),
        ({"prior": [(5, 1)], "bounds": [(0, 1)]}, "outside the bounds"),
        ({"prior": [(0, 1)], "bounds": [(0, 1), (0, 1)]}, "None in prior"),
        ({"prior": [(0, 1), None]}, "needs bounds"),
    ],
)
def test_refusals(changes, message):
    given = {"dynamics": step, "measurement": sense, "initial": [0, 0], **NOISES} | changes
    with pytest.raises(sl.ShakeloopError, match=message):
        sl.response(blocks.KalmanFilter(**given, rate=1), 0, [0, 0], port="state", until=1)
