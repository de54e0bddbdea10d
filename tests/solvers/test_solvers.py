import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import shakeloop as sl
from shakeloop import blocks
from support import chain, close


def riccati(t, x):
    return -2 * t * x * x  # x = 1 / (1 + t²)


def forced_logistic(t, x):
    return x * (1 - x) * math.cos(t)  # x = 1 / (1 + 9 exp(−sin t))


# The loose tolerance also ends the stiff solver's Newton iteration early, so its steps stay long.
@pytest.mark.parametrize(
    ("solver", "order", "h"),
    [("rk4", 4, 1 / 32), ("dormand-prince", 5, 1 / 32), ("stiff", 4, 1 / 8)],
)
def test_order_of_convergence(solver, order, h):
    def error(step):  # a loose tolerance makes an adaptive solver take the whole step
        block = blocks.ODE(forced_logistic, 0.1)
        log = sl.response(block, until=4, step=step, solver=solver, rtol=1, atol=1)
        return np.abs(log.values - 1 / (1 + 9 * np.exp(-np.sin(log.time)))).max()

    assert math.log2(error(h) / error(h / 2)) == pytest.approx(order, abs=0.2)


@pytest.mark.parametrize("solver", ["dormand-prince", "stiff"])
@pytest.mark.parametrize("rtol", [1e-4, 1e-7, 1e-10])
def test_the_error_follows_the_tolerance(solver, rtol):
    log = sl.response(blocks.ODE(riccati, 1), until=5, step=5, solver=solver, rtol=rtol, atol=1e-14)
    assert log.values[-1] == pytest.approx(1 / 26, rel=20 * rtol)


@pytest.mark.parametrize("step", [1e-3, 0.1, 10])
def test_exact_stepping_has_no_error_at_any_step(step):
    rng = np.random.default_rng(1)
    scales = 10.0 ** np.array([-6, -3, 0, 4, 7])  # as wide as the actuator's
    A = rng.normal(size=(5, 5)) - 2 * np.eye(5)
    block = blocks.StateSpace(A * scales[:, None] / scales, scales, np.diag(1 / scales))
    log = sl.response(block, 1, until=10, step=step, solver="exact")
    every = max(1, len(log) // 10)
    expected = [np.linalg.solve(A, (expm(A * t) - np.eye(5)).sum(1)) for t in log.time[::every]]
    close(log.values[::every], expected, 1e-12)


def test_exact_stepping_of_a_sine_and_of_a_stiff_system():
    d = chain(blocks.Sine(3, 2, phase=0.4, bias=1), blocks.Integrator(), blocks.LowPass(1e8, 1))
    log = d.run(until=3, step=0.37, solver="exact")["y"]
    omega = 6 * math.pi
    expected = log.time + 2 * (math.cos(0.4) - np.cos(omega * log.time + 0.4)) / omega
    close(log.values, expected, 1e-8)


def test_exact_stepping_with_more_step_lengths_than_are_cached():
    d = chain(blocks.Constant(1), blocks.TransferFunction([400], [1, 0, 400]))
    for rate in (1001, 4096):
        d.add(blocks.Noise(rate=rate))
    log = d.run(until=1, step=0.1, solver="exact")["y"]
    close(log.values, 1 - np.cos(20 * log.time), 1e-12)


def test_exact_stepping_of_a_large_sparse_group():
    from scipy.stats import gamma

    lags = [blocks.TransferFunction([100], [1, 100]) for _ in range(400)]
    log = chain(blocks.Constant(1), *lags).run(until=5, step=0.005, solver="exact")["y"]
    close(log.values, gamma.cdf(log.time, 400, scale=0.01), 1e-12)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_large_sparse_group_is_as_exact_in_any_units(unit):
    """The series of its exponential is cut short, and small gains must not cut it shorter."""
    parts = [block for _ in range(10) for block in (blocks.Gain(unit), blocks.Integrator())]
    log = chain(blocks.Constant(np.ones(200)), *parts).run(1, 0.25, solver="exact")["y"]
    np.testing.assert_allclose(log.values[:, 0], (unit * log.time) ** 10 / 3628800, rtol=1e-12)


def test_exact_stepping_through_a_linear_algebraic_loop():
    """A specimen's inertia, fed straight back, must restore the whole structure."""
    whole = sl.structures.shear_frame([2, 1], [300, 200], damping=0.02)
    parts = sl.structures.partition(whole, mass=1.5, damping=0.1, stiffness=100)
    d = sl.Diagram()
    n, r = d.add(blocks.NumericalSubstructure(parts)), d.add(blocks.Structure.of(whole))
    d.connect(d.add(blocks.GroundMotion(sl.records.el_centro())), n.ground, r.ground)
    d.connect((1.5 * n.acceleration + 0.1 * n.velocity + 100 * n.displacement)[0], n.force)
    d.log(hybrid=[n.displacement, n.absolute_acceleration])
    d.log(whole=[r.displacement, r.absolute_acceleration])
    for solver, tolerance in (("exact", 1e-11), ("dormand-prince", 1e-7)):
        result = d.run(until=5, solver=solver)
        close(result["hybrid"].values, result["whole"].values, tolerance)


def test_exact_refuses_a_nonlinear_block_by_name():
    d = chain(blocks.Sine(), blocks.Saturation(0, 1), blocks.Integrator())
    with pytest.raises(sl.DiagramError, match=r"'saturation'.*'auto'"):
        d.run(until=1, step=1, solver="exact")


def test_a_subclass_with_new_equations_is_not_stepped_by_its_parent_s_matrices():
    class Leaky(blocks.Integrator):
        def derivative(self):
            self.x_dot = self.u - self.x

    close(sl.response(Leaky(), 1, until=1, step=1).values[-1], 1 - math.exp(-1), 1e-8)


def robertson(y):
    fast, slow = 3e7 * y[1] ** 2, 0.04 * y[0] - 1e4 * y[1] * y[2]
    return -slow, slow - fast, fast


def test_stiff_solver_on_robertson_s_reactions():
    log = sl.response(blocks.ODE(robertson, [1, 0, 0]), until=1e5, step=1e4, solver="stiff")
    peer = solve_ivp(
        lambda t, y: robertson(y), (0, 1e5), [1, 0, 0], "LSODA", log.time, rtol=1e-11, atol=1e-16
    )
    np.testing.assert_allclose(log.values, peer.y.T, rtol=1e-5, atol=1e-12)


def test_a_solution_that_blows_up_is_reported_at_its_time():
    with pytest.raises(sl.SimulationError, match="'ode'") as caught:
        sl.response(blocks.ODE(lambda x: x * x, 1), until=2, step=0.3)
    assert caught.value.time == pytest.approx(1, abs=1e-6)
    assert len(caught.value.result["response"]) == 4


def test_dormand_prince_s_error_estimate_is_of_fifth_order():
    """The difference of a fifth- and a fourth-order method vanishes on every lower polynomial."""
    run = chain(blocks.ODE(lambda x: x)).start(1, 1)
    a, c, error = (run._plan.solver.step.fields[name] for name in ("a", "c", "error_weights"))
    trees = [c**0, c, c**2, a @ c, c**3, c * (a @ c), a @ c**2, a @ a @ c]
    assert np.abs(np.array(trees) @ error).max() < 1e-15
    assert error @ c**4 == pytest.approx(71 / 270000)  # of the published pair


@pytest.mark.parametrize(("solver", "order"), [("dormand-prince", 5), ("stiff", 4)])
def test_the_work_grows_with_the_tolerance_as_the_order_says(solver, order):
    def steps(rtol):
        times = set()

        class Noting(sl.Block):
            def commit(self):
                times.add(self.t)

        d = chain(blocks.ODE(forced_logistic, 0.1), blocks.Gain(1))
        d.add(type("Noting", (Noting,), {"inherits_clock": False})(compiled=False))
        d.run(20, 20, solver=solver, rtol=rtol, atol=1e-20)
        return len(times)

    assert math.log(1e4, steps(1e-12) / steps(1e-8)) == pytest.approx(order, abs=0.35)


@pytest.mark.parametrize("angle", [0.3, 0.999, 7.99])
def test_the_exponential_is_right_to_the_last_digits_at_its_longest_step(angle):
    block = blocks.StateSpace([[0, angle], [-angle, 0]], [[0], [0]], np.eye(2), initial=[1, 0])
    values = sl.response(block, 0, until=1, step=1, solver="exact").values[-1]
    close(values, [math.cos(angle), -math.sin(angle)], 4e-15)


@pytest.mark.parametrize("solver", ["auto", "stiff"])
@pytest.mark.parametrize("size", [1e-20, 1e-12, 1e-6, 1e12])
def test_small_states_are_solved_as_well_as_large_ones(size, solver):
    block = blocks.ODE(
        lambda x, t, s=1.0: s * math.cos(t) * (1 + (x / s) ** 2), parameters={"s": size}
    )
    log = sl.response(block, until=6, step=2, solver=solver)
    close(log.values, size * np.tan(np.sin(log.time)), 1e-6)


def test_a_state_that_is_only_rounding_error_does_not_slow_the_run():
    block = blocks.ODE(lambda x, t: 1e3 * (math.sin(t + 1) ** 2 + math.cos(t + 1) ** 2 - 1))
    assert np.abs(sl.response(block, until=10, step=0.1).values).max() < 1e-11


@pytest.mark.parametrize("sizes", [[1e-12], [1e-100], [1e15], [1, 1e-15, 1e9], [0, 1e-14]])
def test_an_algebraic_loop_is_solved_at_any_size(sizes):
    d = sl.Diagram()
    f = d.add(blocks.Function(lambda y, s: s * math.cos(y / s) if s else 0.0))
    d.connect(f, f.y_)
    d.connect(d.add(blocks.Table(range(len(sizes)), sizes, hold=True)), f.s)
    d.log(y=f)
    values = d.run(len(sizes) - 1, 1)["y"].values
    assert values == pytest.approx(0.7390851332151607 * np.array(sizes), rel=1e-12, abs=1e-290)


def test_a_small_loop_without_a_solution_is_refused_and_one_lost_in_rounding_is_not():
    def solve(f):
        d = chain(block := blocks.Function(f))
        d.connect(block, block)
        return d.run(1, 1)["y"].values[-1]

    with pytest.raises(sl.SimulationError, match="no single solution"):
        solve(lambda y: 1e-18 + y * y * 1e18)
    assert abs(solve(lambda y: 3 * (y + 0.1) - 0.3)) < 1e-15


@pytest.mark.parametrize(
    ("solver", "order"), [("euler", 1), ("heun", 2), ("bogacki-shampine", 3), ("rk4", 4)]
)
def test_fixed_steps_follow_the_taylor_series_and_converge_at_their_order(solver, order):
    d = sl.Diagram()
    x, y = d.add(blocks.Integrator(initial=1)), d.add(blocks.Integrator())
    d.connect(-x, x)
    d.connect(d.add(blocks.Sine(frequency=0.2)) - y, y)
    d.log(x=x, y=y)
    coarse, fine = (d.run(until=1, step=h, solver=solver) for h in (0.02, 0.01))
    growth = sum((-0.02) ** k / math.factorial(k) for k in range(order + 1))
    assert coarse["x"].values[-1] == pytest.approx(growth**50, rel=1e-13)
    w, t = 0.4 * math.pi, coarse["y"].time
    true = (np.sin(w * t) - w * np.cos(w * t) + w * np.exp(-t)) / (1 + w**2)
    ratio = abs(coarse["y"].values - true).max() / abs(fine["y"].values[::2] - true).max()
    assert math.log2(ratio) == pytest.approx(order, abs=0.1)
