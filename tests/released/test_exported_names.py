"""Programs and co-simulations that were written against a released export keep working."""

import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import shakeloop as sl
from shakeloop import blocks

pytest.importorskip("ziglang")


def controller():
    d = sl.Diagram()
    d.connect(d.input("error", width=2), gain := d.add(blocks.Gain([2, 3], rate=4), "gain"))
    d.output(command=gain)
    return d


@pytest.mark.skipif(
    platform.system() != "Linux" or not shutil.which("gcc"), reason="it needs Linux and gcc"
)
def test_a_c_program_builds_and_gives_the_same_numbers(tmp_path):
    folder = sl.export_library(controller(), tmp_path / "rig")
    [library] = folder.glob("linux-*/librig.a")
    source, program = Path(__file__).with_name("program.c"), tmp_path / "program"
    subprocess.run(["gcc", source, "-I", folder, library, "-lm", "-o", program], check=True)
    printed = subprocess.check_output([program], text=True)
    assert printed.splitlines() == ["0 2 30", "0.25 2 30", "0.5 2 50"]


def test_a_unit_keeps_the_names_of_its_variables(tmp_path):
    fmpy = pytest.importorskip("fmpy")
    described = fmpy.read_model_description(sl.export_fmu(controller(), tmp_path / "rig.fmu"))
    assert described.fmiVersion == "2.0"
    assert {each.name: each.causality for each in described.modelVariables}.items() >= {
        **{f"error[{k}]": "input" for k in (1, 2)},
        **{f"command[{k}]": "output" for k in (1, 2)},
        **{f"gain.k[{k}]": "parameter" for k in (1, 2)},
    }.items()
