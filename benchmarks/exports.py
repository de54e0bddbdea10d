"""Exports five parts of a hybrid test, compares each with shakeloop, and times its steps in C.

It needs gcc, FMPy and ziglang. Then it closes the benchmark's loop around each exported controller.
"""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

import fmpy
import numpy as np
from fmpy.validation import validate_fmu

import shakeloop as sl
from shakeloop import benchmark, blocks
from shakeloop.experiments.benchmark.controllers import CONTROLLERS
from shakeloop.experiments.reform import subsystems

RATE, TICKS = 4096, 10 * 4096
# Steps through rows of doubles, and adds to each row of outputs the processor time that it took.
TIMER = """
#include <stdio.h>
#include <time.h>
#include "part.h"
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}
int main(void) {
    double u[PART_INPUTS], y[PART_OUTPUTS + 1];
    part_instance *model = part_create();
    while (fread(u, sizeof u, 1, stdin)) {
        double started = now();
        if (part_step(model, u)) return 1;
        part_read(model, y);
        y[PART_OUTPUTS] = now() - started;
        fwrite(y, sizeof y, 1, stdout);
    }
}
"""


def around(block: sl.Block | sl.Diagram, *outputs: str) -> sl.Diagram:
    d = sl.Diagram()
    d.add(block, "part")
    for name in block.input_names():
        d.connect(d.input(name), getattr(block, name))
    d.output(**{name: getattr(block, name) for name in outputs})
    return d


def yielding() -> sl.Diagram:
    law = sl.structures.Bilinear(stiffness=2.6e6, yield_force=2e3, hardening=0.05)
    d = sl.Diagram()
    frame = d.add(blocks.ShearFrame([1000] * 3, [law] * 3, damping=0.05, rate=RATE))
    d.connect(d.input("ground"), frame.ground)
    d.connect([-d.input("force"), 0, 0], frame.force)
    d.output(target=frame.displacement[0])
    return d


def parts() -> dict[str, sl.Diagram]:
    return {
        "sample controller": benchmark.sample_controller(),
        "best controller": CONTROLLERS["best"](),
        "AMRI": around(blocks.AMRI(256, RATE), "y"),
        "particle filter": around(subsystems.estimator(1000), "displacement", "stiffness"),
        "yielding substructure": yielding(),
    }


def with_inputs_logged() -> sl.Diagram:
    """Return the benchmark, with a log for each input of the parts."""
    d = benchmark.diagram(controller="best")
    first = d["numerical"]
    d.log(velocity=first.velocity[0], acceleration=first.acceleration[0], ground=d["quake"])
    d.log(target=first.displacement[0], u=first.displacement[0])
    return d


def signals(d: sl.Diagram) -> dict[str, np.ndarray]:
    result = d.run(until=15)
    return {name: result[name].values[-TICKS:] for name in result}


def in_shakeloop(d: sl.Diagram, rows: np.ndarray) -> np.ndarray:
    run, outputs = d.start(len(rows) / RATE, 1 / RATE), []
    for row in rows:
        run.feed(**dict(zip(d.input_names(), row, strict=True)))
        outputs.append([run[name] for name in d.output_names()])
        run.advance()
    return np.array(outputs)


def in_fmpy(file: Path, rows: np.ndarray) -> np.ndarray:
    assert not validate_fmu(str(file))
    description, folder = fmpy.read_model_description(file), fmpy.extract(file, file.parent / "fmu")
    inputs, outputs = (
        [v.valueReference for v in description.modelVariables if v.causality == side]
        for side in ("input", "output")
    )
    unit, found = fmpy.instantiate_fmu(folder, description), []
    unit.setupExperiment()
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    for k, row in enumerate(rows):
        unit.setReal(inputs, row.tolist())
        found.append(unit.getReal(outputs))
        unit.doStep(k / RATE, 1 / RATE)
    unit.freeInstance()
    return np.array(found)


def in_c(folder: Path, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the outputs, and the seconds of each step in each of five runs."""
    (folder / "timer.c").write_text(TIMER)
    library = next(folder.glob("*/libpart.a"))
    subprocess.run(["gcc", "-O2", "timer.c", library, "-lm", "-o", "timer"], cwd=folder, check=True)
    runs = [subprocess.check_output(folder / "timer", input=rows.tobytes()) for _ in range(5)]
    tables = np.array([np.frombuffer(run).reshape(len(rows), -1) for run in runs])
    return tables[0, :, :-1], tables[:, :, -1]


def main(folder: Path) -> None:
    usual = signals(with_inputs_logged())
    breaking = signals(sl.reform.diagram(3))  # a filter works hardest when the specimen fails
    print("part, error in FMPy and in C over the peak, µs a step: median, worst, worst in any run")
    for k, (name, d) in enumerate(parts().items()):
        given = breaking if name == "particle filter" else usual
        rows = np.column_stack([given[port] for port in d.input_names()])
        (place := folder / str(k)).mkdir()
        wanted = in_shakeloop(d, rows)
        found, seconds = in_c(sl.export_library(d, place / "part", step=1 / RATE), rows)
        through_fmpy = in_fmpy(sl.export_fmu(d, place / "part.fmu", step=1 / RATE), rows)
        errors = [(abs(y - wanted) / abs(wanted).max(axis=0)).max() for y in (through_fmpy, found)]
        # The least of five runs leaves out what the operating system did meanwhile.
        micros = 1e6 * np.array([np.median(seconds), seconds.min(axis=0).max(), seconds.max()])
        print(f"{name:22}{errors[0]:9.1e}{errors[1]:9.1e}", micros.round(1), flush=True)
    for k, name in enumerate(("sample", "best")):
        exported = sl.FMU(folder / str(k) / "part.fmu", rate=RATE)
        ours, theirs = (benchmark.diagram(controller=each).run() for each in (name, exported))
        criteria = benchmark.evaluate(theirs)
        added = 1e6 * (theirs.run_seconds - ours.run_seconds) / theirs.steps
        print(f"\nThe exported {name} controller, which sl.FMU runs in {added:.0f} µs a tick:")
        print(criteria, "\nThe same as in shakeloop:", criteria == benchmark.evaluate(ours))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
