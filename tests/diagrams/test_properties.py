"""Seeded random multi-rate diagrams, against a plain simulator that shares no code with ours."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import expm

import shakeloop as sl
from shakeloop import blocks
from support import close

UNTIL, STEP = Fraction(2), Fraction(1, 8)
RATES = [3, 7, 10, 16, Fraction(25, 2)]
SEEDS = range(12)


def random_specs(seed):
    """Each block's input is a constant plus a mix of outputs that makes no algebraic loop."""
    rng = np.random.default_rng(seed)
    kinds = ["lag", "lag", *rng.choice(["lag", "hold", "delay", "filter", "limit"], 8)]
    rng.shuffle(kinds)
    specs = []
    for k, kind in enumerate(kinds):
        allowed = [j for j, other in enumerate(kinds) if j < k or other in ("lag", "delay")]
        mix = {int(j): rng.uniform(-1, 1) for j in rng.choice(allowed, 3)}
        offset = Fraction(int(rng.integers(3)), 20)
        rate = None if kind == "lag" else RATES[rng.integers(len(RATES))]
        numbers = dict(zip(("bias", "pole", "initial"), rng.uniform(-0.9, 0.9, 3), strict=True))
        specs.append(SimpleNamespace(kind=kind, mix=mix, rate=rate, offset=offset, **numbers))
    return specs


def make_block(s):
    clock = {"rate": s.rate, "offset": s.offset}
    return {
        "lag": lambda: blocks.StateSpace(s.pole - 1, 1, 1, 0, initial=s.initial),
        "hold": lambda: blocks.ZeroOrderHold(**clock),
        "delay": lambda: blocks.UnitDelay(**clock),
        "filter": lambda: blocks.TransferFunction([1, 0], [1, -s.pole], **clock),
        "limit": lambda: blocks.Saturation(-0.5, 0.5, **clock),
    }[s.kind]()


def build(specs, shuffle=None, logged=None):
    def order():
        count = len(specs)
        return range(count) if shuffle is None else shuffle.permutation(count)

    d = sl.Diagram()
    made = {k: d.add(make_block(specs[k]), f"b{k}") for k in order()}
    for k in order():
        d.connect(sum(w * made[j] for j, w in specs[k].mix.items()) + specs[k].bias, made[k])
    for k in order() if logged is None else logged:
        d.log(**{f"b{k}": made[k]})
    return d


def reference(specs):
    def ticks(offset, period):
        return {offset + k * period for k in range(int((UNTIL - offset) / period) + 1)}

    def given(s):
        return s.bias + sum(w * y[j] for j, w in s.mix.items())

    clocks = [ticks(s.offset, 1 / Fraction(s.rate)) if s.rate else ticks(0, STEP) for s in specs]
    # The outputs and a constant 1 form one linear system, in which only the lags move.
    A = np.zeros((len(specs) + 1,) * 2)
    for k, s in enumerate(specs):
        if s.kind == "lag":
            A[k, [*s.mix, -1]] = [*s.mix.values(), s.bias]
            A[k, k] += s.pole - 1
    y = np.array([*(s.initial * (s.kind == "lag") for s in specs), 1])
    memory, logs, before = np.zeros(len(specs)), [[] for _ in specs], 0
    for now in sorted(set().union(*clocks)):
        y, before = expm(A * float(now - before)) @ y, now
        due = [(k, s) for k, s in enumerate(specs) if now in clocks[k]]
        for k, s in due:
            y[k] = memory[k] if s.kind == "delay" else y[k]
        for k, s in due:
            filtered, limited = given(s) + s.pole * memory[k], np.clip(given(s), -0.5, 0.5)
            y[k] = {"hold": given(s), "filter": filtered, "limit": limited}.get(s.kind, y[k])
        for k, s in due:
            logs[k].append((float(now), y[k]))
            memory[k] = given(s) if s.kind == "delay" else y[k]
    return {f"b{k}": np.transpose(log) for k, log in enumerate(logs)}


def same_bits(a, b):
    return set(a) == set(b) and all(np.array_equal(a[name].values, b[name].values) for name in a)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("solver", "tolerance"),
    [("exact", 1e-12), ("dormand-prince", 1e-7), ("stiff", 1e-6), ("rk4", 1e-4)],
)
def test_against_the_plain_reference(seed, solver, tolerance):
    specs = random_specs(seed)
    result = build(specs).run(UNTIL, STEP, solver=solver)
    for name, (time, values) in reference(specs).items():
        assert np.array_equal(result[name].time, time)
        close(result[name].values, values, tolerance)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("solver", ["exact", "dormand-prince"])
def test_the_order_of_building_changes_no_bit(seed, solver):
    specs = random_specs(seed)
    shuffled = build(specs, np.random.default_rng(seed)).run(UNTIL, STEP, solver=solver)
    assert same_bits(shuffled, build(specs).run(UNTIL, STEP, solver=solver))


@pytest.mark.parametrize("seed", SEEDS)
def test_what_else_is_logged_changes_no_bit(seed):
    specs = random_specs(seed)
    whole = build(specs).run(UNTIL, STEP)
    for k in range(len(specs)):
        alone = build(specs, logged=[k]).run(UNTIL, STEP)
        assert np.array_equal(alone[f"b{k}"].values, whole[f"b{k}"].values)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("solver", ["exact", "dormand-prince"])
def test_many_steps_equal_one_run(seed, solver):
    d = build(random_specs(seed))
    run = d.start(UNTIL, STEP, solver=solver)
    rng = np.random.default_rng(seed)
    while not run.finished:
        run.advance(*rng.uniform(0, 0.2, rng.integers(2)))
        run.result()
    assert same_bits(run.result(), d.run(UNTIL, STEP, solver=solver))


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_equals_plain_python(seed):
    d = build(random_specs(seed))
    assert same_bits(*(d.run(UNTIL, STEP, solver="rk4", compiled=way) for way in (True, False)))


@pytest.mark.parametrize(("seed", "solver"), [(0, "exact"), (1, "dormand-prince")])
def test_fused_equals_the_table_of_kernels(seed, solver):
    """benchmarks/fusion.py does this for many more."""
    d = build(random_specs(seed))
    assert same_bits(*(d.run(UNTIL, STEP, solver=solver, fuse=way) for way in (True, False)))
