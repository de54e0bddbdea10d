"""The filters, against a textbook Kalman filter and against true parameters."""

import math

import numpy as np
import pytest
from support import close

import shakeloop as sl
from shakeloop import blocks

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
    ],
)
def test_refusals(changes, message):
    given = {"dynamics": step, "measurement": sense, "initial": [0, 0], **NOISES} | changes
    with pytest.raises(sl.ShakeloopError, match=message):
        sl.response(blocks.KalmanFilter(**given, rate=1), 0, [0, 0], port="state", until=1)
