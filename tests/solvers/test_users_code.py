"""A user's compiled code gives what plain Python gives, or an error that names the user's line."""

import collections
import functools
import gc
import json
import math
import os
import random
import subprocess
import sys
import types
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.experimental import jitclass

import shakeloop as sl
from shakeloop import blocks
from support import chain, close

both_ways = pytest.mark.parametrize("compiled", [True, False])


def last(block, *inputs, **options):
    return sl.response(block, *inputs, until=1, step=1, **options).values[-1]


def test_generated_kernels_in_two_processes_that_share_a_cache(tmp_path):
    script = Path(__file__).with_name("generated_kernels.py")
    environment = os.environ | {"SHAKELOOP_CACHE": str(tmp_path / "cache")}
    answers = []
    for scale in ("2", "3"):  # the second has other numbers in its tables, at other addresses
        command = [sys.executable, script, "0", "10", scale, tmp_path / "out.json"]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        rows = json.loads((tmp_path / "out.json").read_text())
        for seed, compiled, plain in rows:
            expected = plain if isinstance(plain, dict) else pytest.approx(plain, rel=1e-11)
            assert compiled == expected, f"seed {seed}"
        assert 15 < sum(isinstance(plain, list) for *_, plain in rows) < len(rows) - 15
        answers.append((rows, {f.name: f.stat().st_mtime for f in (tmp_path / "cache").iterdir()}))
    assert answers[0][0] != answers[1][0]
    assert answers[0][1] == answers[1][1]  # the second process compiled nothing


SHORT = np.array([300, 200], np.int16)
Pair = collections.namedtuple("Pair", "table gain")
PAIR = Pair(np.arange(6.0)[::2], 2.0)


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda u, bits=12: u * 2**-bits, 2 / 4096),
        (lambda u, bits=12: u * 2 ** (1 - bits), 4 / 4096),
        (lambda u, k=2_600_000: u * k**3, 2 * 2.6e6**3),
        (lambda u, e=200_000_000_000: e * e * u, 8e22),
        (lambda u, n=70: u * (1 << n), 2.0**71),
        (lambda u: np.linalg.norm((u * np.array([3.0, 4.0, 100.0]))[1::-1]), 10),
        (lambda u: (-u) ** 1 + (-u) ** 3 + (u + 1) ** 6 + (-u) ** 13, -2 - 8 + 729 - 8192),
        (lambda u: math.floor(u * 1e30) / 1e30, 2),
        (lambda u: np.arctan(u / (u - 2)), math.pi / 2),
        (lambda u: SHORT[0] * SHORT[1] + u, 60000 - 2**16 + 2),
        (lambda u: PAIR.table[1] * PAIR.gain * u, 8),
        (lambda u, *, k=3.0: k * u, 6),
        (lambda *, u: 3 * u, 6),
        (lambda u, t=0.0: u + t, 3),
        (lambda u, dt=0.25: u * dt, 0.5),
    ],
)
def test_arithmetic_is_python_s(f, expected):
    assert last(blocks.Function(f, compiled=True), 2) == pytest.approx(expected, rel=1e-15)
    assert last(blocks.Function(f, compiled=False), 2) == pytest.approx(expected, rel=1e-15)


def sometimes_assigned(u):
    if u[0] > 5:
        y = 1.0
    return y


def added_in_place(u):
    total = np.zeros(3)
    total += u
    return total[0]


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (sometimes_assigned, UnboundLocalError),
        (added_in_place, ValueError),
        (lambda u, n=0: u[0] + 5 // n, ZeroDivisionError),
        (lambda u, k=0.0: min(1 / k, u[0]), ZeroDivisionError),
        (lambda u: max(0.0, math.sqrt(-u[0])), ValueError),
        (lambda u: u.flat[3], IndexError),
        (lambda u: u[np.array([0, 2])].sum(), IndexError),
        (lambda u: u[np.array([True, False, True])].sum(), IndexError),
        (lambda u, n=-1: (np.arange(1, 3) ** n).sum() * u[0], ValueError),
        (lambda u: int(np.log(-u[0])), ValueError),
    ],
)
def test_python_s_error_is_raised_with_its_line(f, error):
    with pytest.raises(
        sl.SimulationError, match=r"raised .* at .*test_users_code\.py:\d+"
    ) as caught:
        last(blocks.Function(f, width=1, compiled=True), [1, 2])
    assert isinstance(caught.value.__cause__, error)


def counting():
    calls = 0.0

    def f(u):
        nonlocal calls
        calls += u
        return calls

    return f


def guarded(u):
    try:
        return 1 / float(u - 1)
    except Exception:
        return 3.0


@pytest.mark.parametrize(
    ("f", "reason", "expected"),
    [
        (counting(), "nonlocal", 2),
        (guarded, "try", 3),
        (lambda u: u + 0 * np.random.normal(), "sl.normal", 1),
        (lambda u: u + 0 * random.random(), "sl.normal", 1),
    ],
)
def test_what_numba_would_misread_runs_as_python(f, reason, expected):
    with pytest.warns(sl.ShakeloopWarning, match=reason):
        assert last(blocks.Function(f, width=1, rate=1), 1) == expected


def test_adding_comparisons_is_numpy_s_or_and_draws_a_warning():
    with pytest.warns(sl.ShakeloopWarning, match=r"test_users_code.py.*int\(a > b\)"):
        assert last(blocks.Function(lambda u: (u > 0) + (u > 1)), 2) == 1


@both_ways
def test_one_slope_is_not_spread_over_two_states(compiled):
    with pytest.raises(sl.SimulationError, match=r"1 value.* for 2 states"):
        last(blocks.ODE(lambda x: -x[0], [1, 0], compiled=compiled))


def test_dt_with_a_default_is_the_period_and_t_cannot_be_a_parameter():
    assert last(blocks.Function(lambda u, dt=0.001: u * dt, rate=2), 1) == 0.5
    with pytest.raises(sl.ParameterError, match=r"t=0\.01, but t is the time"):
        blocks.Function(lambda u, t=0.01: u * t**3)


@pytest.mark.parametrize("size", [1, 1000])
def test_a_failed_call_is_not_made_again_on_changed_state(size):
    def f(u, state):
        state[0] += 1
        return u[int(state[0])] if state[0] < 3 else math.sqrt(-1.0)

    line = f.__code__.co_firstlineno + 2
    with pytest.raises(sl.SimulationError, match=r"t = 1 s.*[Ii]ndex") as caught:
        last(blocks.Function(f, 1, np.zeros(size), rate=1), [5, 6])
    assert f"test_users_code.py:{line}" in str(caught.value)


def test_a_call_that_python_finishes_changes_the_state_once():
    def f(state, k=2_600_000):
        state[0] += 1
        return state[0] + k**3 * 0

    assert sl.response(blocks.Function(f, 1, [0], rate=1), until=2).values.tolist() == [1, 2, 3]
    with pytest.warns(sl.ShakeloopWarning, match="time and again.*write one as a float"):
        assert last(blocks.Function(f, 1, [0], rate=20_000)) == 20_001


@both_ways
@pytest.mark.parametrize("solver", ["auto", "stiff"])
def test_a_trial_step_that_leaves_a_function_s_domain_is_shortened(solver, compiled):
    block = blocks.ODE(lambda x: -x * math.log(x) - 20 * x, 1, compiled=compiled)
    value = sl.response(block, until=0.5, step=0.5, solver=solver, atol=1e-14).values[-1]
    assert math.log(value) == pytest.approx(20 * (math.exp(-0.5) - 1), abs=1e-6)


def spring(settings, u):
    return settings.k * u


@pytest.mark.parametrize("way", ["argument", "getattr", "jitclass", "class", "named"])
def test_nothing_stale_comes_from_the_cache(way):
    for k in (2.0, 4.0):
        config = types.ModuleType("config")
        config.k = k
        Settings = type("Settings", (), {"k": k})
        Named = collections.namedtuple("Named", "k")

        @jitclass([("k", numba.float64)])
        class Spring:
            def __init__(self):
                self.k = config.k  # noqa: B023

        ways = {
            "argument": "spring(config, u)",
            "getattr": "getattr(config, 'k') * u",
            "jitclass": "Spring().k * u",
            "class": "Settings.k * u",
            "named": "spring(Named(k), u)",
        }
        f = eval(f"lambda u: {ways[way]}", {"spring": spring, **locals()})
        assert last(blocks.Function(f, compiled=True), 1) == k


def test_a_table_is_read_where_it_lies_and_for_as_long_as_the_run_lasts():
    def started():
        table = np.ones((300_000, 2))[:, 1]
        return chain(blocks.Function(lambda t: table[-1] + t)).start(2, 1), table

    run, table = started()
    table[-1] = 5
    assert run["y"] == 5
    del table
    gc.collect()
    other, _ = started()
    assert (run.finish()["y"].values[-1], other.finish()["y"].values[-1]) == (7, 3)


GAIN = 1.0


def test_a_global_that_changes_during_a_run_is_followed(monkeypatch):
    run = chain(blocks.Function(lambda t: GAIN * t)).start(2, 1)
    run.advance()
    monkeypatch.setitem(globals(), "GAIN", 10.0)
    with pytest.warns(sl.ShakeloopWarning, match="GAIN changed during the run"):
        assert run.finish()["y"].values.tolist() == [0, 1, 20]


Record = collections.namedtuple("Record", "dt u t")
RECORD = Record(0.5, 1.0, 0.0)


def scaled(record, block):
    return block.x[0] * record.dt * record.u + record.t


class Lag(sl.Block):
    u = sl.Input()
    y = sl.Output()
    x = sl.State(initial=2)

    def output(self):
        me = self
        self.y = scaled(RECORD, block=me)

    def derivative(self):
        self.x_dot = sum([-self.u[i] for i in range(1)])


@both_ways
def test_only_the_attributes_of_self_count(compiled):
    """With `record.dt` it would need a clock, and with `record.u` the loop would be algebraic."""
    d = sl.Diagram()
    lag = d.add(Lag())
    step = d.add(blocks.Function(lambda u, state: u, state=[0], rate=1))
    d.connect(lag, step)
    d.connect(step, lag)
    d.log(y=lag)
    close(d.run(2, compiled=compiled)["y"].values, [1, 0.5, 0.25])


class Plain(sl.Block):
    k: float = 3.0
    u = sl.Input()
    y = sl.Output()

    def gain(self, scale):
        return self.k * scale

    def output(self):
        self.y = self.gain(1.0) * self.u


class Doubled(Plain):
    def output(self):
        super().output()
        self.y = 2 * self.y


class Shifted(Plain):
    def gain(self, scale):
        return super(Shifted, self).gain(scale=scale) + 1  # noqa: UP008

    def output(self):
        Plain.output(self)
        self.y += self.t


class Both(Doubled, Shifted):
    pass


def traced(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        return method(*arguments)

    return wrapper


@both_ways
def test_super_follows_the_order_of_the_classes(compiled):
    assert [last(kind(compiled=compiled), 1) for kind in (Doubled, Shifted, Both)] == [6, 5, 10]


def test_self_is_followed_through_a_decorator():
    class Wrapped(Plain):
        @traced
        def output(self):
            self.y = self.k * self.u

    assert last(Wrapped(compiled=False), 2) == 6


@both_ways
def test_super_in_a_library_block_s_subclass_and_in_a_spring_law(compiled):
    class Louder(blocks.LowPass):
        def output(self):
            super().output()
            self.y = 2 * self.y

    class Stiffer(sl.structures.Elastic):
        def force(self, drift, velocity, state):
            return 4 * super().force(drift, velocity, state)

    close(last(Louder(1), 1, compiled=compiled), 2 * last(blocks.LowPass(1), 1), 1e-7)
    frame = blocks.ShearFrame([1], [Stiffer(1)], initial_velocity=2)
    close(last(frame, port="displacement", compiled=compiled), math.sin(2), 1e-7)


class Unwritten(sl.Block):
    u = sl.Input()
    y = sl.Output()
    x = sl.State()

    def output(self):
        self.y = self.x


@pytest.mark.parametrize(
    ("name", "body", "advice"),
    [
        ("derivatives", "self.x_dot = self.u", "did you mean `derivative`"),
        ("rhs", "self.x_dot = self.u", "did you mean `derivative`"),
        ("Update", "self.x = self.u", "did you mean `update`"),
    ],
)
def test_a_misspelt_method_is_refused(name, body, advice):
    scope = {}
    exec(f"def {name}(self): {body}", scope)
    with pytest.raises(sl.DiagramError, match=f"nothing writes its state 'x'.*{advice}"):
        chain(blocks.Ramp(), type("Slip", (Unwritten,), {name: scope[name]})()).start(1, 1)


def test_a_state_may_be_written_from_outside():
    d = chain(blocks.Constant(1), Unwritten())
    with pytest.raises(sl.DiagramError, match="nothing writes its state"):
        d.run(1, 1)
    run = d.start(1, 1)
    run.advance()
    run.set({"unwritten.x": 4})
    assert run["y"] == 4
    d.when(d.add(blocks.Ramp()) > 0.5, set={"unwritten.x": 2})
    assert d.run(1, 1)["y"].values.tolist() == [0, 2]


def test_an_output_that_is_returned_and_a_property_that_reads_a_state():
    class Returned(Plain):
        def output(self):
            return self.u

    class Derived(Lag):
        @property
        def first(self):
            return self.x[0]

        def output(self):
            self.y = self.first

    with pytest.warns(sl.ShakeloopWarning, match="no method sets its output 'y'"):
        last(Returned(), 1)
    with pytest.raises(sl.DiagramError, match="make it a method"):
        last(Derived(), 1)


def slopes_in_a_list(x):
    slopes = [0] * 2
    slopes[0], slopes[1] = x[1], -x[0]
    return slopes


def slopes_appended(x):
    slopes = [0 for _ in range(1)]
    slopes.append(-x[0])
    return x[1], slopes[1]


def test_a_list_of_zeros_takes_floats():
    expected = [0.5 * math.cos(1), -0.5 * math.sin(1)]
    close(last(blocks.ODE(slopes_in_a_list, [0.5, 0], compiled=True)), expected, 1e-7)
    close(last(blocks.ODE(slopes_appended, [0.5, 0])), expected, 1e-7)


def test_an_array_of_short_integers_wraps_round_as_numpy_s_does():
    with pytest.warns(sl.ShakeloopWarning, match="short integers"):
        assert last(blocks.Function(lambda u: (SHORT * 200)[0] * u), 1) == 60000 - 2**16


def test_a_subclass_gives_a_new_default_without_an_annotation():
    class Fast(blocks.Sine):
        frequency = 2.0
        amplitude = [1, 3]  # noqa: RUF012

    close(sl.response(Fast(), until=0.125, step=0.125).values[-1], [1, 3])
    assert Fast(5).frequency == 5


def test_a_subclass_with_a_new_output_is_not_taken_to_hold():
    class Soft(blocks.Step):
        def output(self):
            self.y = np.tanh(5 * self.t)

    area = chain(Soft(), blocks.Integrator()).run(1, 0.1)["y"].values[-1]
    close(area, math.log(math.cosh(5)) / 5, 1e-7)


def test_a_changed_table_reaches_a_function_of_constants():
    table = np.ones(1)
    run = chain(blocks.Constant(2), blocks.Function(lambda u: table[0] * u)).start(2, 1)
    run.advance()
    table[0] = 3
    assert run.finish()["y"].values[[0, -1]].tolist() == [2, 6]
