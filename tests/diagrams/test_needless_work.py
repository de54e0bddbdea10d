"""Work that a run leaves out must never be missed."""

import numpy as np
import pytest

import shakeloop as sl
from shakeloop import blocks


def pushed(kind=blocks.Structure):
    """A mass of 2 kg on a spring of 8 N/m, under 6 N. Its acceleration is 3 cos 2t."""
    d = sl.Diagram()
    mass = d.add(kind([2.0], [0.0], [8.0]), "mass")
    d.connect(d.input("push", default=6), mass.force)
    return d, mass


def test_an_acceleration_that_only_an_event_reads_is_there():
    d, mass = pushed()
    d.connect(0, kept := d.add(blocks.Integrator(), "kept"))
    d.when(d.add(blocks.Step(1)) > 0.5, set={"kept.x": mass.acceleration})
    d.log(kept=kept)
    result = d.run(2, 0.5, compiled=False)
    assert result["kept"].values[-1] == pytest.approx(3 * np.cos(2))


def test_an_acceleration_that_only_a_subclass_reads_is_there():
    class Reporting(blocks.Structure):
        def finish(self):
            return self.acceleration[0]

    result = pushed(Reporting)[0].run(2, 0.5, compiled=False)
    assert result.reports["mass"] == pytest.approx(3 * np.cos(4))


def test_an_acceleration_that_nothing_reads_can_be_linearised():
    d, mass = pushed()
    system = d.linearize("push", mass.acceleration)
    assert complex(system(1j)) == pytest.approx(-1 / (8 - 2))


def test_a_wide_sampled_output_is_blamed_at_the_tick_at_which_it_overflows():
    d = sl.Diagram()
    wide = d.add(blocks.Gain(np.full(100, 1e308), rate=2), "wide")
    d.connect(d.add(blocks.Ramp()), wide)
    d.log(last=wide.y[99])
    with pytest.raises(sl.SimulationError, match=r"'wide'.*output 'y' became inf") as caught:
        d.run(3, 0.125, compiled=False)
    assert caught.value.time == 2


def twice_integrated():
    """t, 2t, 6t and 3t², of which only the last is logged."""
    d = sl.Diagram()
    d.add(blocks.Noise(rate=1))
    parts = {"first": blocks.Integrator(), "two": blocks.Gain(2), "three": blocks.Gain(3)}
    signal = 1
    for name, block in (parts | {"last": blocks.Integrator()}).items():
        d.connect(signal, signal := d.add(block, name))
    d.log(last=signal)
    return d, parts


def test_signals_that_only_join_linear_blocks_are_not_worked_out():
    d, parts = twice_integrated()
    run = d.start(2, 0.25)
    assert {call.block for call in run._plan.loop.links} & {*parts, "last"} == {"last"}
    run.advance(1)
    run.set({"two.k": 4})
    assert run.finish()["last"].values[[4, 8]] == pytest.approx([3, 3 + 18])


@pytest.mark.parametrize(("reader", "expected"), [("block", 12), ("event", 6), ("enable", 1)])
def test_a_signal_between_linear_blocks_is_there_for_whatever_else_reads_it(reader, expected):
    d, parts = twice_integrated()
    if reader == "block":
        d.connect(parts["three"], seen := d.add(blocks.ZeroOrderHold(rate=4)))
    if reader == "event":
        d.connect(0, seen := d.add(blocks.Integrator(), "seen"))
        d.when(d.add(blocks.Step(1)) > 0.5, set={"seen.x": parts["three"]})
    if reader == "enable":
        d.connect(1, seen := d.add(blocks.ZeroOrderHold(rate=4), enable=parts["three"]))
    d.log(seen=seen)
    assert d.run(2, 0.25)["seen"].values[-1] == pytest.approx(expected)


@pytest.mark.parametrize("by_event", [False, True])
@pytest.mark.parametrize("logged", [False, True])
def test_a_linear_block_that_gains_a_rate_holds_its_present_output(by_event, logged):
    d, parts = twice_integrated()
    if logged:
        d.log(three=parts["three"])
    if by_event:
        d.when(d.add(blocks.Step(0.5)) > 0.5, set={"two.rate": 1})
    run = d.start(2, 0.25)
    run.advance(0.5)
    if not by_event:
        run.set({"two.rate": 1})
    assert run.finish()["last"].values[[2, 4, 8]] == pytest.approx([0.75, 0.75 + 1.5, 2.25 + 6])


def test_a_signal_that_is_not_worked_out_can_be_linearised():
    d = sl.Diagram()
    d.connect(d.input("u", default=1), lag := d.add(blocks.TransferFunction([1], [1, 1])))
    d.connect(lag, gain := d.add(blocks.Gain(2)))
    d.connect(gain, d.add(blocks.Integrator()))
    assert complex(d.linearize("u", gain)(1j)) == pytest.approx(2 / (1 + 1j))
