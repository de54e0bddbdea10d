"""In the first release `open` and `close` meant nothing, so blocks may have them as their own."""

import types

import pytest

import shakeloop as sl

PORT = types.SimpleNamespace(is_open=False)


class Half(sl.Block):
    u = sl.Input(1)
    y = sl.Output(1)

    def output(self):
        self.y[0] = 0.5 * self.u[0]


class WithAParameter(Half):
    open: float = 0.5

    def output(self):
        self.y[0] = self.open * self.u[0]


class WithAHelper(Half):
    def open(self):
        return 0.5

    def output(self):
        self.y[0] = self.open() * self.u[0]


class OpenedByItsScript(Half):
    def open(self):
        PORT.is_open = True

    def close(self):
        PORT.is_open = False


class ClosedByItsScript(Half):
    def close(self):
        pass


@pytest.mark.filterwarnings("ignore:.*may drive a rig")
@pytest.mark.parametrize("was_open", [False, True])
@pytest.mark.parametrize(
    "kind", [WithAParameter, WithAHelper, OpenedByItsScript, ClosedByItsScript]
)
def test_such_a_block_is_still_linearised_and_run(kind, was_open):
    d = sl.Diagram()
    d.connect(d.input("u"), block := d.add(kind()))
    d.log(y=block)
    PORT.is_open = was_open
    assert d.linearize("u", block).D.item() == pytest.approx(0.5)
    assert PORT.is_open is was_open
    assert d.run(1, 0.5, inputs={"u": 2})["y"].values[-1] == 1
