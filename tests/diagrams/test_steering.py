"""Changes during a run act at once, and cost no more than they must."""

import math

import numpy as np
import pytest

import shakeloop as sl
from shakeloop import blocks
from shakeloop.diagrams.lowering.plan import Plan
from support import chain, close


@pytest.mark.parametrize("by_event", [False, True])
@pytest.mark.parametrize("name", ["load.value", "gain.k", "function.k", "switch.threshold"])
def test_a_change_beside_a_sampled_signal_acts_at_once(name, by_event):
    d = sl.Diagram()
    slow, load = d.add(blocks.ZeroOrderHold(rate=1)), d.add(blocks.Constant(0), "load")
    parts = [blocks.Gain(0), blocks.Function(lambda u, k=0.0: k * u), blocks.Switch(-1)]
    gain, function, switch = map(d.add, parts)
    d.connect(1, slow, switch.u2)
    d.connect(0, switch.u1, switch.control)
    d.connect(slow, gain, function)
    d.connect(
        abs(slow * load) + gain + function + slow * switch, total := d.add(blocks.Integrator())
    )
    d.log(y=total)
    if by_event:
        d.when(d.add(blocks.Ramp()) > 0.3, set={name: 1})
    run = d.start(1, 0.1)
    if not by_event:
        run.advance(0.3)
        run.set({name: 1})
    close(run.finish()["y"].values[-1], 0.7)


@pytest.fixture
def plans(monkeypatch):
    made, make = [], Plan.__init__
    monkeypatch.setattr(Plan, "__init__", lambda *given: made.append(make(*given)))
    return made


def test_events_that_change_numbers_make_no_new_plan(plans):
    d = chain(x := blocks.Integrator(1), blocks.Gain(0))
    d.connect(d["gain"], x)
    d.log(x=x)
    clock = d.add(blocks.Ramp())
    for k in range(1, 50):
        d.when(clock > k / 50, set={"gain.k": -k / 10})
    close(d.run(1, 0.25)["x"].values[-1], math.exp(-sum(range(50)) / 500))
    assert len(plans) == 1


def test_a_change_of_form_makes_a_new_plan(plans):
    run = chain(blocks.Constant(1), blocks.Integrator()).start(2, 0.5)
    run.advance(0.5)
    run.set({"integrator.upper": 1.2})
    close(run.finish()["y"].values, [0, 0.5, 1, 1.2, 1.2])
    assert len(plans) == 2


def test_a_refused_change_changes_nothing():
    run = chain(blocks.Constant(1), blocks.Gain(2), blocks.Integrator()).start(1, 0.5)
    run.advance()
    for bad in ({"integrator.x": [1, 2]}, {"constant.value": [1, 2]}):
        with pytest.raises(sl.ShakeloopError):
            run.set({"gain.k": 9} | bad)
    close(run.finish()["y"].values, [0, 1, 2])


def rig_diagram(sent, opened):
    class Rig(sl.Block):
        x = sl.Input(1)
        f = sl.Output(1)
        total = sl.State(1)

        def prepare(self, setup):
            opened.append(setup.dt)
            return {}

        def step(self):
            sent.append((self.tick, float(self.x[0])))
            self.total += self.x
            self.f = self.total

    d = sl.Diagram()
    command, other = d.add(blocks.Constant(1), "command"), d.add(blocks.Integrator(), "other")
    d.connect(command + d.input("extra", default=0), rig := d.add(Rig(rate=1, compiled=False)))
    d.connect(1, other)
    d.when(other > 2.5, set={"other.upper": 9})
    d.log(f=rig, other=other)
    return d


def test_a_rig_is_prepared_once_and_takes_each_tick_once():
    sent, opened = [], []
    run = rig_diagram(sent, opened).start(4)
    run.advance()
    assert run["other"] == pytest.approx(1)  # which does not depend on the rig
    run.set({"command.value": 2})
    run.advance()
    assert run["f"] == 5
    run.set({"other.x": 1, "other.lower": -1})
    run.advance()
    assert run["other"] == pytest.approx(2)
    run.feed(extra=10)
    assert run.finish()["f"].values.tolist() == [1, 3, 5, 17, 29]
    assert sent == [(0, 1), (1, 2), (2, 2), (3, 12), (4, 12)]
    assert opened == [1]


def test_a_change_that_comes_too_late_for_a_rig_s_tick_says_so():
    sent = []
    run = rig_diagram(sent, []).start(2)
    run.advance()
    assert run["f"] == 2
    run.set({"command.value": 5})
    with pytest.warns(sl.ShakeloopWarning, match="reaches it at its next"):
        assert run.finish()["f"].values.tolist() == [1, 2, 7]
    assert sent == [(0, 1), (1, 1), (2, 5)]


def test_a_function_is_tried_once_for_its_width_and_never_to_be_drawn(tmp_path):
    given = []

    def send(u, k=1.0):
        given.append(k * u)
        return u

    d = chain(
        blocks.Constant(1), blocks.Function(send, rate=1, compiled=False), blocks.Integrator()
    )
    d.draw(tmp_path / "diagram.svg")
    d._repr_svg_()
    assert given == []
    run = d.start(2)
    run.advance()
    run.set({"integrator.upper": 5, "function.k": 2})
    run.finish()
    assert given == [0, 1, 2, 2]


@pytest.mark.parametrize("name", ["x", "q", "memory"])
def test_an_event_resets_the_state_of_an_ode(name):
    d = chain(p := blocks.ODE(lambda q: -q, 1))
    d.when(p < 0.5, set={f"ode.{name}": 1})
    close(d.run(1, 0.5)["y"].values[-1], 2 / math.e, 1e-7)


@pytest.mark.parametrize(
    ("block", "name", "advice"),
    [
        (blocks.ODE(lambda q: -q, 1), "initial", r"'b\.x'"),
        (blocks.Function(lambda state: state[0], state=[1], rate=1), "state", r"'b\.memory'"),
        (blocks.ShearFrame([1], [1]), "initial_velocity", r"'b\.v'"),
    ],
)
def test_to_set_an_initial_value_during_a_run_is_refused(block, name, advice):
    d = sl.Diagram()
    d.add(block, "b")
    with pytest.raises(sl.DiagramError, match=f"only at the start.*{advice}"):
        d.start(1, 1).set({f"b.{name}": 2})


def test_the_last_sample_is_never_lost_to_rounding():
    for period in np.random.default_rng(1).uniform(0.01, 3, 40):
        d = chain(blocks.Ramp(), blocks.ZeroOrderHold(rate=20 / period))
        assert len(d.run(7 * period)["y"]) == 141
        run = chain(blocks.Ramp()).start(10 * period, period / 100)
        run.advance(to=sum([period / 10] * 30))
        assert run["y"] == pytest.approx(3 * period, rel=1e-12)
        assert len(run.finish()["y"]) == 1001
    assert len(chain(blocks.Ramp()).run(1 - 1e-9, 0.1)["y"]) == 10


@pytest.mark.parametrize("solver", ["auto", "dormand-prince", "rk4"])
def test_a_block_that_gains_a_rate_holds_the_output_of_its_latest_parameters(solver):
    d = chain(blocks.Ramp(), blocks.Gain(1), blocks.Integrator())
    d.add(blocks.Noise(rate=10))
    run = d.start(0.2, 0.02, solver=solver)
    run.advance(0.14)
    run.set({"gain.k": 2})
    run.set({"gain.rate": 10})
    assert run.finish()["y"].values[-1] == pytest.approx(0.14**2 / 2 + 0.28 * 0.06)


@pytest.mark.parametrize("delay", [0.01, 0.07])
@pytest.mark.parametrize("kind", ["fixed", "variable"])
def test_a_delay_recalls_curves_after_its_input_has_begun_to_hold(delay, kind):
    late = blocks.TransportDelay(delay) if kind == "fixed" else blocks.VariableDelay(0.1)
    d = sl.Diagram()
    d.add(blocks.Noise(rate=10))
    d.connect(d.add(blocks.Ramp()), gain := d.add(blocks.Gain(1)))
    d.connect(gain, d.add(late).u)
    if kind == "variable":
        d.connect(delay, late.delay)
    d.connect(late, total := d.add(blocks.Integrator()))
    d.log(y=total)
    run = d.start(0.3, 0.02)
    run.advance(0.14)
    run.set({"gain.rate": 10})
    expected = 0.14**2 / 2 + 0.14 * 0.06 + 0.2 * (0.1 - delay)
    assert run.finish()["y"].values[-1] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    "make",
    [
        lambda **given: blocks.ShearFrame([1], [40], 0.05, **given),
        lambda **given: blocks.LowPass(1, 2, **given),
    ],
)
@pytest.mark.parametrize("rates", [(None, 10), (10, None)])
def test_motion_is_not_lost_with_a_change_of_rate(make, rates):
    def started(rate):
        d = sl.Diagram()
        d.add(blocks.Noise(rate=10))
        part = d.add(make(rate=rate), "part")
        d.connect(1, getattr(part, "ground" if "ground" in part.input_names() else "u"))
        d.log(y=getattr(part, part.output_names()[0]))
        return d.start(1, 0.1)

    run = started(rates[0])
    run.advance(0.5)
    with pytest.raises(sl.DiagramError, match=r"'part'.*rate from the start"):
        run.set({"part.rate": rates[1]})
    close(run.finish()["y"].values, started(rates[0]).finish()["y"].values, 1e-15)
    (early := started(rates[0])).set({"part.rate": rates[1]})  # nothing has moved yet
    close(early.finish()["y"].values, started(rates[1]).finish()["y"].values, 1e-12)


def test_a_state_that_a_change_has_taken_away_cannot_be_set():
    d = sl.Diagram()
    d.add(blocks.Noise(rate=10))
    d.connect(1, d.add(blocks.ShearFrame([1], [40]), "frame").ground)
    run = d.start(1)
    run.set({"frame.rate": 10})
    with pytest.raises(sl.DiagramError, match=r"'frame'.*no state 'x'"):
        run.set({"frame.x": [0.1]})


@pytest.mark.parametrize("solver", ["auto", "dormand-prince"])
@pytest.mark.parametrize(("before", "after"), [(0.07, 0.05), (0.01, 0.05)])
def test_a_jump_comes_out_on_time_in_the_step_after_a_delay_is_changed(solver, before, after):
    d = chain(blocks.Step(0.1), blocks.TransportDelay(before), blocks.Integrator())
    run = d.start(0.2, 0.02, solver=solver)
    run.advance(0.14)
    run.set({"transport_delay.delay": after})
    expected = max(0, 0.14 - 0.1 - before) + 0.2 - 0.1 - after
    assert run.finish()["y"].values[-1] == pytest.approx(expected, rel=1e-9)
