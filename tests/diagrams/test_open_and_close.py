"""Blocks that touch the world are opened once and closed once, however the run ends."""

import gc

import pytest

import shakeloop as sl
from shakeloop import blocks

CALLS = []


@pytest.fixture(autouse=True)
def _no_calls_yet():
    CALLS.clear()


class Rig(sl.Block):
    label: str = "rig"
    gain: float = 1.0
    fails: str = ""
    error: type = OSError
    u = sl.Input()
    y = sl.Output()
    sent = None

    def attempt(self, what):
        CALLS.append(f"{what} {self.label}")
        if what == self.fails:
            raise self.error("no answer")

    def open(self):
        self.attempt("open")
        self.sent = []

    def step(self):
        if self.fails == "step" and self.tick == 3:
            raise self.error("no answer")
        self.sent.append(self.u[0])
        self.y = self.gain * len(self.sent)

    def close(self):
        self.sent = None
        self.attempt("close")


def started(*rigs, stop=False):
    d = sl.Diagram()
    ramp = d.add(blocks.Ramp())
    for rig in rigs:
        d.connect(ramp, d.add(rig, rig.label))
    d.log(y=rigs[0])
    if stop:
        d.when(ramp > 2.5, stop=True)
    return d.start(until=5, compiled=False)


def test_what_open_keeps_lasts_through_changes_and_belongs_to_one_run():
    rig = Rig(rate=1)
    for _ in range(2):
        run = started(rig)
        run.advance(2)
        run.set({"rig.gain": 10})
        assert run.finish()["y"].values.tolist() == [1, 2, 30, 40, 50, 60]
        run.set({"rig.gain": 3})
        run.close()
        assert len(run.result()["y"].values) == 6
    assert CALLS == ["open rig", "close rig"] * 2


def test_a_run_that_never_moves_opens_nothing():
    started(Rig(rate=1)).close()
    assert CALLS == []


def test_a_stop_closes():
    run = started(Rig(rate=1), stop=True)
    run.advance(4)
    assert CALLS == ["open rig", "close rig"]


@pytest.mark.parametrize(
    ("error", "seen"), [(OSError, sl.SimulationError), (KeyboardInterrupt, sl.Interrupted)]
)
def test_a_failure_and_ctrl_c_close_and_keep_the_logs(error, seen):
    run = started(Rig("a", rate=1), Rig("b", fails="step", error=error, rate=1))
    with pytest.raises(seen) as caught:
        run.finish()
    assert CALLS == ["open a", "open b", "close b", "close a"]
    assert caught.value.result["y"].values.tolist() == [1, 2, 3]
    with pytest.raises(sl.SimulationError):
        run.advance()


def test_if_open_fails_only_those_that_were_opened_are_closed():
    run = started(Rig("a", rate=1), Rig("b", fails="open", rate=1), Rig("c", rate=1))
    with pytest.raises(sl.SimulationError, match=r"block 'b'.* open\(\) raised OSError"):
        run.finish()
    assert CALLS == ["open a", "open b", "close a"]


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_if_close_fails_the_others_are_still_closed(error):
    run = started(Rig("a", rate=1), Rig("b", fails="close", error=error, rate=1))
    with pytest.raises((sl.SimulationError, KeyboardInterrupt)):
        run.finish()
    assert CALLS[2:] == ["close b", "close a"]
    assert len(run.result()["y"].values) == 6


def test_a_close_that_fails_does_not_hide_why_the_run_ended():
    rigs = [
        Rig(name, fails=what, rate=1)
        for name, what in zip("abc", ("close", "step", "close"), strict=True)
    ]
    with pytest.raises(sl.SimulationError, match=r"(?s)t = 3 s.*'b'.*step.*'c'.*close.*'a'.*close"):
        started(*rigs).finish()


@pytest.mark.parametrize("way", ["open", "plain", "function", "fused"])
def test_a_rig_is_never_sent_what_is_not_finite(way):
    class Opened(sl.Block):
        u = sl.Input()

        def open(self):
            pass

        def step(self):
            CALLS.append(self.u[0])

    def send(u):
        CALLS.append(float(u))
        return 0.0

    class Plain(sl.Block):
        u = sl.Input()
        step = Opened.step

    rig = {
        "plain": Plain(rate=1, compiled=False),
        "function": blocks.Function(send, rate=1, compiled=False),
    }.get(way, Opened(rate=1))
    d = sl.Diagram()
    d.connect(d.add(blocks.Ramp()), huge := d.add(blocks.Gain(1e308), "huge"))
    d.connect(huge, d.add(rig))
    with pytest.raises(sl.SimulationError, match=r"t = 2 s.*'huge'.*became inf"):
        d.run(5, fuse=way == "fused")
    assert CALLS[-2:] == [0, 1e308]


def test_linearising_leaves_a_rig_alone():
    d = sl.Diagram()
    rig = d.add(Rig(rate=1), "rig")
    d.connect(d.input("r") - rig, late := d.add(blocks.UnitDelay(rate=1)))
    d.connect(late, rig)
    for linearising in (lambda: d.linearize("r", rig), lambda: d.margins(late)):
        with pytest.raises(sl.DiagramError, match=r"'rig'.*model of it"):
            linearising()
    assert CALLS == []


def test_a_block_that_only_closes_is_closed_once_after_the_last_trial():
    class Recorder(sl.Block):
        u = sl.Input()
        y = sl.Output()

        def step(self):
            CALLS.append(self.u[0])
            self.y = self.u

        def close(self):
            CALLS.append("close")

    d = sl.Diagram()
    d.connect(d.input("u"), gain := d.add(blocks.Gain(3)))
    d.connect(gain, recorder := d.add(Recorder(rate=1)))
    with pytest.warns(sl.ShakeloopWarning, match=r"'recorder'.*may drive a rig") as caught:
        assert d.linearize("u", gain).D.item() == 3
    assert CALLS == [0, "close"] and caught[0].filename == __file__
    with pytest.warns(sl.ShakeloopWarning):
        assert d.linearize("u", recorder).D.item() == pytest.approx(3)
    assert CALLS.count("close") == 2 and CALLS[-1] == "close"
    with pytest.warns(sl.ShakeloopWarning), pytest.raises(sl.ShakeloopError):
        d.linearize("u", "no such signal")
    assert CALLS.count("close") == 3


def test_linearising_refuses_a_block_whose_open_sets_a_state():
    class Gauge(sl.Block):
        u, y, zero = sl.Input(), sl.Output(), sl.State(1)

        def open(self):
            self.zero[0] = 0.25

        def output(self):
            self.y = (self.u - self.zero) ** 2

    d = sl.Diagram()
    d.connect(d.input("u"), gauge := d.add(Gauge()))
    with pytest.raises(sl.DiagramError, match=r"'gauge'.*model of it"):
        d.linearize("u", gauge)


def test_leaving_a_with_statement_closes():
    with pytest.raises(ZeroDivisionError), started(Rig(rate=1)) as run:
        run.advance(2)
        run.advance(1 / 0)
    assert CALLS == ["open rig", "close rig"]
    with pytest.raises(sl.SimulationError, match="closed"):
        run.advance()


def test_an_error_in_a_paced_run_s_own_function_closes():
    run = started(Rig(rate=1))
    with pytest.raises(ZeroDivisionError):
        run.pace(each=lambda run: 1 / 0)
    assert CALLS == ["open rig", "close rig"]


def test_a_dropped_run_is_closed():
    started(Rig(rate=1)).advance(2)
    gc.collect()
    assert CALLS == ["open rig", "close rig"]


def test_methods_of_those_names_that_the_equations_call_stay_helpers():
    class Valve(sl.Block):
        u = sl.Input()
        y = sl.Output()

        def open(self):
            return self.u[0] > 0

        def close(self, share):
            return 1 - share

        def output(self):
            self.y = self.close(0.25) if self.open() else 0.0

    assert list(Valve().kernels()) == ["output"]
    assert sl.response(Valve(compiled=False), 1, until=0, step=1).values == 0.75
