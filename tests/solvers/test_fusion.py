"""Fused runs, against the table of kernels. Each new structure takes seconds to compile."""

import gc
import math
import weakref
from functools import partial

import numpy as np
import pytest

import shakeloop as sl
from shakeloop import blocks
from shakeloop.solvers.fusion import choice

LIMIT = 1e9


def drain(x, inflow, k=1.0):
    return inflow - k * math.sqrt(x)


def capped(u, power=1):
    return min(u, LIMIT) + 0 * 3**power


def tank(inflow=0.5, k=1.0, power=1):
    """One structure, with a user's code, a plain-Python block, a crossing and a linear group."""
    d = sl.Diagram()
    lag = d.add(blocks.TransferFunction([5], [1, 5]), "lag")
    level = d.add(blocks.ODE(drain, initial=[1.0], parameters={"k": k}), "level")
    meter = d.add(blocks.Function(capped, parameters={"power": power}, rate=4), "meter")
    plain = d.add(blocks.Gain(2, rate=4, compiled=False))
    d.connect(d.add(blocks.Constant(inflow), "inflow"), level, lag)
    d.connect(level, meter)
    d.connect(meter, plain)
    d.when(level < 0.6, name="low")
    d.log(level=level, plain=plain, lag=lag)
    return d


def bits(result):
    return {name: result[name].values.tobytes() for name in result}, result.events


def both_ways(action):
    fused, table = (action(fuse) for fuse in (True, False))
    assert fused == table


def test_other_parameters_and_ends_share_the_function_and_give_the_same_bits():
    tank().run(20, 0.25, fuse=True)
    known = set(choice._loaded)
    both_ways(lambda fuse: bits(tank(0.3, 2.0).run(30, 0.25, fuse=fuse, seed=3)))
    assert set(choice._loaded) == known


def test_a_step_that_tries_a_state_outside_the_domain_is_shortened():
    both_ways(lambda fuse: bits(tank(0.05, 9.0).run(20, 0.25, fuse=fuse)))


def test_python_takes_over_where_whole_numbers_overflow():
    both_ways(lambda fuse: bits(tank(power=50).run(20, 0.25, fuse=fuse)))


def test_a_failure_names_the_same_block_and_keeps_the_same_logs():
    def failure(fuse):
        with pytest.raises(sl.SimulationError, match="block 'level'") as caught:
            tank(-1.0).run(20, 0.25, fuse=fuse)
        return str(caught.value), bits(caught.value.result)

    both_ways(failure)


def test_changes_during_a_run_reach_the_fused_code(monkeypatch):
    def steered(fuse):
        monkeypatch.setitem(globals(), "LIMIT", 1e9)
        run = tank().start(20, 0.25, fuse=fuse)
        run.advance(2)
        run.set({"inflow.value": 0.9, "level.k": 1.5, "lag.den": [1, 7]})
        run.advance(2)
        monkeypatch.setitem(globals(), "LIMIT", 0.1)
        with pytest.warns(sl.ShakeloopWarning, match="LIMIT changed"):
            result = run.finish()
        assert run._plan.fusion.is_fused == fuse
        assert result["plain"].values[-1] == 0.2
        return bits(result)

    both_ways(steered)


@pytest.mark.parametrize("fuse", [False, True])
def test_logs_are_freed_with_the_result_and_wait_for_no_search_for_garbage(fuse):
    gc.disable()
    try:
        result = tank().run(20, 0.25, fuse=fuse)
        rows = weakref.ref(result["level"].values.base)
        del result
        assert rows() is None
    finally:
        gc.enable()


def selection():
    d = sl.Diagram()
    d.connect([1, 2, 3], d.add(blocks.Selector([2, 0], rate=1), "pick"))
    d.log(y=d["pick"])
    return d


def test_a_change_of_what_was_folded_is_followed():
    run = selection().start(40, fuse=True)
    run.advance(1)
    run.set({"pick.indices": [1, 0]})
    np.testing.assert_array_equal(run.finish()["y"].values[[0, -1]], [[3, 1], [2, 1]])


def test_left_to_itself_a_run_fuses_once_that_pays(monkeypatch, tmp_path):
    def is_fused(until):
        run = d.start(until, 1)
        run.finish()
        return run._plan.fusion.is_fused

    d = sl.Diagram()
    d.add(blocks.Ramp())
    d.run(1, 1)
    monkeypatch.setenv("SHAKELOOP_CACHE", str(tmp_path))
    monkeypatch.setattr(choice, "_loaded", {})
    monkeypatch.setattr(choice, "_forgone", choice.Counter())
    verdicts = [is_fused(1e6) for _ in range(14)]
    assert not verdicts[0] and verdicts[-1] and sorted(verdicts) == verdicts
    choice._loaded.clear()  # as in a later process
    choice._forgone.clear()
    assert is_fused(1e5) and not is_fused(10)


class Rig(sl.Block):
    u = sl.Input()

    def open(self):
        EVENTS.append("open")

    def step(self):
        pass


EVENTS = []


@pytest.mark.parametrize("how", ["a rig", "paced", "short advances"])
def test_a_test_in_progress_never_stops_to_compile(how, monkeypatch, tmp_path):
    d = sl.Diagram()
    ramp = d.add(blocks.Ramp())
    if how == "a rig":
        d.connect(ramp, d.add(Rig(rate=1)))
    run = d.start(40, 1e-3)
    monkeypatch.setenv("SHAKELOOP_CACHE", str(tmp_path))
    monkeypatch.setattr(choice, "_loaded", {})
    run.advance(0)
    if how == "paced":  # from its first frame on, fusing would pay
        run.pace(10, speed=1e6, each=lambda _: monkeypatch.setattr(choice, "COMPILING", 0))
    monkeypatch.setattr(choice, "COMPILING", 0)
    while not run.finished:
        run.advance(10 if how == "a rig" else 0.1)
    assert not run._plan.fusion.is_fused


def test_a_diagram_is_fused_before_its_rig_is_opened(monkeypatch):
    EVENTS.clear()
    monkeypatch.setattr(choice.Fusion, "expect", lambda *_: EVENTS.append("fuse"))
    d = sl.Diagram()
    d.connect(1, d.add(Rig(rate=1)))
    d.run(2, fuse=True)
    assert EVENTS == ["fuse", "open"]


def test_the_busiest_clock_s_own_code_heeds_gates_and_other_clocks_and_blames_alike():
    """Its ticks run one copy of each program, and all other instants a second."""
    d = sl.Diagram()
    lag = d.add(blocks.TransferFunction([5], [1, 5]), "lag")
    fast = d.add(blocks.Sine(frequency=0.3, rate=8))
    slow = d.add(blocks.Sine(frequency=0.2, rate=3, offset=0.05))
    gated = d.add(blocks.PI(1, 2, rate=8), "gated", enable=slow > 0)
    gain = d.add(blocks.Gain(2.0), "gain")
    d.connect(3 * fast + 1, gated)
    d.connect(4 * fast, gain)
    d.connect(gain + gated + slow, lag)
    d.log(lag=lag, gated=gated, gain=gain)

    def overflowing(fuse, at):
        run = d.start(20, 0.25, fuse=fuse)
        run.advance(to=at)
        run.set({"gain.k": 1e308})
        with pytest.raises(sl.SimulationError, match="block 'gain'") as caught:
            run.finish()
        assert caught.value.time == at
        return str(caught.value), bits(caught.value.result)

    for at in (11, 11.05):  # a tick of the fast clock, and one of the slow
        both_ways(partial(overflowing, at=at))


def test_what_cannot_be_fused_is_refused(monkeypatch):
    with pytest.raises(sl.ParameterError, match="leave out compiled=False"):
        selection().run(1, fuse=True, compiled=False)
    monkeypatch.setattr(choice, "MOST_CALLS", 3)
    with pytest.raises(sl.ParameterError, match="at most 3 can be fused"):
        selection().run(1, fuse=True)


def test_a_frame_with_newton_s_nested_loops_is_fused_in_seconds():
    """Unrolled with no limit on their size, those loops took many minutes."""
    law = sl.structures.Bilinear(2.6e6, yield_force=2e3, hardening=0.05)
    d = sl.Diagram()
    frame = d.add(blocks.ShearFrame([1000] * 3, [law] * 3, damping=0.05, rate=200))
    d.connect(5, frame.ground)
    d.log(floors=frame.displacement)
    both_ways(lambda fuse: bits(d.run(1, fuse=fuse)))
