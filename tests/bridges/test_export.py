"""Exports, run by FMPy and by a C program built with gcc. benchmarks/exports.py has more."""

import ctypes
import math
import os
import platform
import shutil
import struct
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import fmpy
import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import shakeloop as sl
from shakeloop import blocks
from support import close

RATE, ODD = 100, 'a "*/ <b> é'
MIXING = np.arange(8.0).reshape(2, 4)[:, 1]  # a part of a larger array
TURN = np.array([[0.0, 0.5], [-0.5, 0.0]])


class Mixer(sl.Block):
    gain: float = 2.0
    u = sl.Input(2)
    y = sl.Output(2)
    total = sl.State(2)

    def step(self):
        if self.u[0] > 100:
            self.fail("the stroke is {:g} m", self.u[0])
        turned = TURN @ self.total + np.array([0.25, self.u[0]])  # from a list
        self.total = turned + self.gain * MIXING * self.u
        self.y = self.total


def model():
    """A user's array expressions, two clocks, a record, noise, a delay and an adaptive solver."""
    d = sl.Diagram()
    mixer, late = d.add(Mixer(rate=RATE), "mixer"), d.add(blocks.TransportDelay(0.025))
    lag = d.add(blocks.Integrator(initial=0.1), "lag")
    noisy = d.add(blocks.Sensor(30, noise=0.01), "sensor")
    d.connect(d.input("pair", 2), mixer)
    d.connect(d.input(ODD, default=0.5) + d.add(blocks.Step(0.1)), late)
    d.connect(late - np.tanh(lag), lag)
    d.connect(lag + d.add(blocks.Constant(1.0), "bias"), noisy)
    d.output(mixed=mixer, sensed=noisy.with_unit("m"))
    return d


ROWS = np.random.default_rng(0).uniform(-1, 1, (60, 3))
RETUNED = {"mixer.gain": 3.0, "bias.value": -2.0}  # from tick 30


@pytest.fixture(scope="module")
def wanted():
    run, outputs = model().start(1, seed=4), []
    for k, row in enumerate(ROWS):
        run.set(RETUNED if k == 30 else {})
        run.feed(**{"pair": row[:2], ODD: row[2]})
        outputs.append([*run["mixed"], run["sensed"]])
        run.advance()
    return np.array(outputs)


@pytest.fixture(scope="module")
def fmu(tmp_path_factory):
    return sl.export_fmu(model(), tmp_path_factory.mktemp("fmu") / "1 odd-name.fmu", seed=4)


@contextmanager
def instance(file):
    description = fmpy.read_model_description(file)
    unit = fmpy.instantiate_fmu(fmpy.extract(file, file.parent / str(id(description))), description)
    unit.named = {v.name: v.valueReference for v in description.modelVariables}
    unit.inputs = [unit.named[name] for name in ("pair[1]", "pair[2]", ODD)]
    unit.outputs = [unit.named[name] for name in ("mixed[1]", "mixed[2]", "sensed")]
    unit.setupExperiment()
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    yield unit
    unit.freeInstance()


def test_fmpy_validates_and_simulates_it(fmu):
    assert validate_fmu(str(fmu)) == []
    theirs = fmpy.simulate_fmu(fmu, stop_time=0.5, start_values={"mixer.gain": 1, "pair[2]": 1})
    ours = model().run(0.5, seed=4, inputs={"pair": [0, 1]}, parameters={"mixer.gain": 1})
    close(theirs["mixed[1]"], ours["mixed"].values[:, 0])
    close(theirs["sensed"][::10], ours["sensed"].values[::3])


def test_only_parameters_that_are_read_as_they_are_stay_tunable(fmu):
    variables = fmpy.read_model_description(fmu).modelVariables
    tunable = {v.name for v in variables if v.variability == "tunable"}
    assert {"mixer.gain", "bias.value", "sensor.noise"} <= tunable
    assert not tunable & {"lag.initial", "step.time", "sensor.rate"}
    [delay] = (v for v in variables if v.name == "transport_delay.delay")
    assert float(delay.min) > 0  # with none, the blocks would run in another order


@pytest.mark.parametrize("parts", [1, 4])
def test_reading_setting_again_and_shorter_steps_change_nothing(fmu, wanted, parts):
    found = []
    with instance(fmu) as unit:
        for k, row in enumerate(ROWS):
            unit.setReal(unit.inputs, [9, 9, 9])
            unit.getReal(unit.outputs)
            for name, value in RETUNED.items() if k == 30 else ():
                unit.setReal([unit.named[name]], [value])
            unit.setReal(unit.inputs, row.tolist())
            found.append(unit.getReal(unit.outputs))
            for part in range(parts):
                unit.doStep((k + part / parts) / RATE, 1 / RATE / parts)
                unit.setReal(unit.inputs, [7, 7, 7])  # between ticks, this waits for the next
    close(found, wanted, 1e-14)


def test_bad_values_and_a_block_s_failure_are_reported(fmu, capfd):
    with instance(fmu) as unit:
        for name, value in (("sensor.noise", -1), ("pair[1]", math.nan), ("sensed", 0)):
            with pytest.raises(FMICallException):
                unit.setReal([unit.named[name]], [value])
        unit.setReal(unit.inputs, [250, 0, 0])
        with pytest.raises(FMICallException):
            unit.doStep(0, 0.01)
    assert "step() of block 'mixer' failed: the stroke is 250 m" in capfd.readouterr().out
    with pytest.raises(sl.SimulationError, match="state 'total' of block 'mixer' is no longer fin"):
        sl.response(sl.FMU(fmu, {"mixer.gain": 1e308}, rate=RATE), [1, 1], port="mixed", until=1)


def test_after_a_reset_a_master_that_adds_up_its_time_loses_no_tick(fmu, wanted):
    """Each time is a little early, as after some hundred thousand additions."""
    found = []
    with instance(fmu) as unit:
        unit.setReal([unit.named["mixer.gain"]], [7])
        unit.doStep(0, 0.123)
        unit.reset()
        for k, row in enumerate(ROWS[:30]):
            unit.setReal(unit.inputs, row.tolist())
            found.append(unit.getReal(unit.outputs))
            unit.doStep(k * (1 - 5e-7) / RATE, 1 / RATE)
    close(found, wanted[:30], 1e-14)


def test_it_runs_as_a_block_and_says_which_outputs_answer_at_once(fmu):
    unit = sl.FMU(fmu, rate=RATE)
    assert (unit.feedthrough("mixed"), unit.feedthrough("sensed")) == (("pair",), ())
    theirs = sl.response(unit, [0, 1], port="mixed", until=0.2, parameters={"fmu.mixer.gain": 3})
    ours = model().run(0.2, inputs={"pair": [0, 1]}, parameters={"mixer.gain": 3})
    close(theirs.values, ours["mixed"].values)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("c") / "rig").mkdir()  # as after an earlier export
    return sl.export_library(model(), folder, seed=4)


@pytest.mark.skipif(platform.system() != "Linux" or not shutil.which("gcc"), reason="needs gcc")
def test_the_example_built_with_gcc_gives_shakeloop_s_answer(library, wanted):
    command = ["gcc", "-Wall", "-Werror", "rig_example.c", *library.glob("*/librig.a"), "-lm"]
    subprocess.run(command, cwd=library, check=True)
    rows = "\n".join(" ".join(map(repr, row)) for row in ROWS[:30].tolist())
    printed = subprocess.check_output(library / "a.out", input=rows, text=True)
    close(np.loadtxt(printed.splitlines()), wanted[:30], 1e-14)


def test_instances_of_the_shared_library_live_side_by_side_and_have_no_end(library, wanted):
    [file] = (path for path in library.glob("*/*") if path.suffix in (".so", ".dylib", ".dll"))
    c = ctypes.CDLL(str(file))
    c.rig_create.restype = ctypes.c_void_p
    first, second = (ctypes.c_void_p(c.rig_create()) for _ in range(2))
    found, still = np.zeros_like(wanted), np.zeros(3)
    for k, row in enumerate(ROWS):
        for name, value in RETUNED.items() if k == 30 else ():
            assert c.rig_set(first, name.encode(), ctypes.c_double(value)) == 0
        assert c.rig_step(first, row.ctypes) == c.rig_step(second, still.ctypes) == 0
        c.rig_read(first, found[k].ctypes)
    close(found, wanted, 1e-14)
    assert c.rig_set(first, b"lag.initial", ctypes.c_double(1)) == 1
    assert c.rig_set(first, None, ctypes.c_double(1)) == 1
    assert not any(c.rig_step(second, still.ctypes) for _ in range(30_000))
    c.rig_destroy(first)
    c.rig_destroy(second)
    assert not hasattr(c, "rig_loop") and not hasattr(c, "rig_NRT_Free")


def leak(u, state, share=0.5):
    state[0] = share * state[0] + u[0]
    return state[0], u[1]


class Capped(sl.Block):
    """Nothing near `k` or `a` changes what `prepare` works out from them."""

    k: float = 1.0
    a: float = 0.0
    u = sl.Input(2)
    y = sl.Output(2)

    def prepare(self, setup):
        return {"most": max(self.k, 100.0), "positive": float(self.a > -50)}

    def output(self):
        self.y[0] = self.k * self.u[0] / self.most
        self.y[1] = self.a + self.positive * self.u[1]


def awkward():
    d = sl.Diagram()
    leaky = d.add(blocks.Function(leak, state=[0], rate=RATE), "f")
    gain, capped = d.add(blocks.Gain([[1, 2], [3, 4]]), "g"), d.add(Capped(), "capped")
    pid = d.add(blocks.PID(1, 2, 0.01, upper=30), "pid")
    d.connect([d.input("a b"), d.input("A_B")], leaky)
    d.connect(leaky, mean := d.add(blocks.FIR([0.5, 0.5], rate=RATE), "fir"))
    d.connect(mean, gain)
    d.connect(gain, capped)
    d.connect(capped, pid)
    d.output(int=pid, 力=gain[0])
    return d


BOTH = r"""
#include <stdio.h>
#include <stdlib.h>
#include "phase/phase.h"
#include "%s/rig.h"
extern "C" void *__real_malloc(size_t);
static int allocations;
extern "C" void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
int main() {
    double u[RIG_INPUTS] = {0}, y[PHASE_OUTPUTS];
    phase_instance *phase = phase_create();
    rig_instance *rig = rig_create();
    if (phase_set(phase, "g.k[0][1]", -2) || phase_set(phase, "f.share", 0.25)) return 1;
    if (phase_set(phase, "pid.kp", 3) || phase_set(phase, "fir.taps[0]", 0)) return 2;
    if (!phase_set(phase, "capped.k", 200) || !phase_set(phase, "capped.a", -60)) return 3;
    u[PHASE_IN_A_B__0] = 1, u[PHASE_IN_A_B__1] = -0.5;
    for (int k = 0; k <= 20000; k++)
        if (phase_step(phase, u) || rig_step(rig, u)) return 4;
    phase_read(phase, y);
    printf("%%d %%.17g %%.17g %%.17g", allocations, y[PHASE_OUT_INT_0], y[PHASE_OUT_INT_1], y[2]);
}
"""


@pytest.mark.skipif(platform.system() != "Linux" or not shutil.which("g++"), reason="needs g++")
def test_two_exports_share_a_cpp_program_and_allocate_only_when_created(library, tmp_path):
    second = sl.export_library(awkward(), tmp_path / "phase")
    (tmp_path / "both.cpp").write_text(BOTH % library)
    archives = [*library.glob("linux-*/*.a"), *second.glob("*/*.a")]
    command = ["g++", "-Wall", "-Werror", "both.cpp", *archives, "-Wl,--wrap=malloc"]
    subprocess.run(command, cwd=tmp_path, check=True)
    allocations, *found = map(float, subprocess.check_output(tmp_path / "a.out").split())
    changes = {"g.k[0][1]": -2, "f.share": 0.25, "pid.kp": 3, "fir.taps[0]": 0}
    ours = awkward().run(200, parameters=changes, inputs={"a b": 1, "A_B": -0.5}, fuse=False)
    assert allocations == 2
    close(found, [*ours["int"].values[-1], ours["力"].values[-1]], 1e-11)


def test_another_system_s_libraries_are_built_and_never_left_stale(tmp_path):
    """Of all cross builds, macOS's needs least from Zig."""
    d = sl.Diagram()
    d.connect(d.input("pair", 2), mixer := d.add(Mixer(rate=RATE)))
    d.output(y=mixer)
    (stale := tmp_path / "rig" / "macos-arm64" / "librig.dylib").parent.mkdir(parents=True)
    stale.write_text("of an earlier export")
    sl.export_library(d, tmp_path / "rig")
    magic, processor, _, kind = struct.unpack_from("<4I", built := stale.read_bytes())
    assert (magic, processor, kind) == (0xFEEDFACF, 0x0100000C, 6)  # 64 bits, arm64, a library
    assert b"_rig_step" in built


def test_what_is_not_an_export_s_is_not_overwritten(tmp_path):
    d = sl.Diagram()
    d.output(y=d.input("u"))
    (own := tmp_path / f"{tmp_path.name}.h").write_text("mine")
    with pytest.raises(sl.ShakeloopError, match="not from an export"):
        sl.export_library(d, tmp_path, step=1)
    with pytest.raises(sl.ShakeloopError, match="not a folder"):
        sl.export_library(d, own, step=1)
    assert own.read_text() == "mine" and list(tmp_path.iterdir()) == [own]


def algebra(u):
    matrix = np.array([0.1, 2.0, 3.0, u[0]]).reshape(2, 2)  # its rows must be swapped
    grown = [x * k for x in u for k in range(20)]
    numbers = np.linalg.det(matrix) + np.linalg.norm(u) + math.gamma(u[0] + 3) + sum(grown)
    return np.linalg.solve(matrix, u) + (np.linalg.inv(matrix) @ np.outer(u, u))[1] + numbers


@pytest.mark.thorough
def test_lists_and_linear_algebra_give_numpy_s_answer(tmp_path):
    d = sl.Diagram()
    d.connect(d.input("u", 2), function := d.add(blocks.Function(algebra)))
    d.output(y=function)
    unit = sl.FMU(sl.export_fmu(d, tmp_path / "unit.fmu", step=1), rate=1)
    found = sl.response(unit, blocks.Table(range(len(ROWS)), ROWS[:, :2]), until=len(ROWS) - 1)
    close(found.values, [algebra(row) for row in ROWS[:, :2]], 1e-13)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("target", "triple", "emulator"),
    [
        ("linux-arm64", "aarch64-linux-musl", "qemu-aarch64"),
        ("windows-x86_64", "x86_64-windows-gnu", "wine"),
    ],
)
def test_a_cross_build_gives_shakeloop_s_answer(tmp_path, wanted, target, triple, emulator):
    if not shutil.which(emulator):
        pytest.skip(f"needs {emulator}")
    folder = sl.export_library(model(), tmp_path / "rig", targets=target, seed=4)
    sources = ["rig_example.c", f"{target}/librig.a"]
    command = [sys.executable, "-m", "ziglang", "cc", "-target", triple, *sources, "-o", "a.exe"]
    subprocess.run(command, cwd=folder, check=True)
    rows = "\n".join(" ".join(map(repr, row)) for row in ROWS[:30].tolist())
    settings = os.environ | {"WINEPREFIX": str(tmp_path), "WINEDLLOVERRIDES": "mscoree,mshtml="}
    printed = subprocess.check_output(
        [emulator, folder / "a.exe"], input=rows, text=True, env=settings
    )
    close(np.loadtxt(printed.splitlines()), wanted[:30], 1e-14)


@pytest.mark.thorough
def test_a_unit_for_every_target_has_a_binary_wherever_tools_look(tmp_path):
    targets = [f"{k}-{chip}" for k in ("linux", "windows", "macos") for chip in ("x86_64", "arm64")]
    with zipfile.ZipFile(sl.export_fmu(model(), tmp_path / "a.fmu", targets=targets)) as archive:
        built = {name.split("/")[1]: archive.read(name) for name in archive.namelist()[1:]}
    arm = {f"aarch64-{system}" for system in ("linux", "windows", "darwin")}
    assert built.keys() == {"linux64", "win64", "darwin64", *arm}
    magic, count, *parts = struct.unpack_from(">12I", built["darwin64"])  # for both processors
    assert (magic, count) == (0xCAFEBABE, 2)
    assert built["darwin64"][parts[7] :][: parts[8]] == built["aarch64-darwin"]


class Opened(sl.Block):
    def open(self):
        raise AssertionError


def test_all_that_cannot_leave_is_refused_by_name_and_nothing_is_written(tmp_path):
    d = sl.Diagram()
    d.connect(d.input("u"), plain := d.add(blocks.Gain(2, rate=10, compiled=False), "plain"))
    d.add(Opened(), "socket")
    d.when(plain > 1, stop=True)
    with pytest.raises(sl.DiagramError, match=r"d\.output"):
        sl.export_fmu(d, tmp_path / "unit.fmu")
    d.output(y=plain)
    for export in (sl.export_fmu, sl.export_library):
        with pytest.raises(sl.DiagramError, match=r"(?s)`when`.*'socket'.*open.*'plain'.*Python"):
            export(d, tmp_path / "unit")
    with pytest.raises(sl.ParameterError, match="windows-x86_64"):
        sl.export_fmu(d, tmp_path / "unit.fmu", targets="win64")
    assert not list(tmp_path.iterdir())


def test_a_block_that_needs_the_end_of_the_run_is_refused(tmp_path):
    class Recorder(sl.Block):
        y = sl.Output()

        def prepare(self, setup):
            return {"count": int(setup.until / setup.dt)}

        def step(self):
            self.y = self.count

    d = sl.Diagram()
    d.output(y=d.add(Recorder(rate=10)))
    with pytest.raises(sl.DiagramError, match=r"'recorder'.* an export has none"):
        sl.export_fmu(d, tmp_path / "unit.fmu")


def test_the_unit_holds_no_python_and_no_path(fmu):
    with zipfile.ZipFile(fmu) as archive:
        assert len(archive.namelist()) <= 3
        assert not any(__file__.encode() in archive.read(name) for name in archive.namelist())
