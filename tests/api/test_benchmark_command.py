import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import shakeloop as sl
from shakeloop.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(arguments):
    return CliRunner().invoke(main, ["benchmark", *arguments.split()], catch_exceptions=False)


def test_it_prints_the_table_and_saves_the_plot(tmp_path):
    assert "J1      4.64 ms" in invoke("").stdout
    assert (tmp_path / "shakeloop-plots" / "benchmark-case-1.png").stat().st_size > 50_000


def test_json_for_a_record_that_is_used_unpadded(tmp_path):
    record = sl.records.el_centro()
    np.savetxt("quake.txt", np.c_[record.time, record.values][:501], header="time acceleration")
    answer = json.loads(invoke("--record quake.txt --units m/s2 --case 4 --scale 1 --json").stdout)
    assert (answer["steps"], answer["within_capacity"]) == (40961, False)
    assert {f"J{k}" for k in range(1, 10)} | {"run_seconds"} <= answer.keys()
    assert not (tmp_path / "shakeloop-plots").exists()


def test_the_seed_matters_only_with_noise():
    def j2(arguments):
        return json.loads(invoke(f"--chirp --plant 3 --json {arguments}").stdout)["J2"]

    assert j2("--seed 1") == j2("--seed 1") != j2("--seed 2")
    assert j2("--seed 1 --no-noise") == j2("--seed 2 --no-noise")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--case 5", "one of 1, 2, 3, 4"),
        ("--scale nan", "finite"),
        ("--scale 0 --no-noise", "never moves"),
        ("--seed -1", "0 or more"),
        ("--controller none", "sample"),
        ("--record missing.txt --units g", "missing.txt"),
    ],
)
def test_a_mistake_exits_with_status_2(arguments, message):
    done = invoke(f"{arguments} --json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_plain_run_loads_no_heavy_library():
    script = "import sys, shakeloop as sl; sl.benchmark.diagram().run(1); print(*sys.modules)"
    sl.benchmark.diagram().run(1)  # so that nothing is left to compile
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    heavy = {"bdsim", "control", "h5py", "matplotlib", "numba", "pandas", "pymoo", "scipy"}
    assert not heavy & set(loaded.stdout.decode().split())


def test_a_warning_is_one_plain_line():
    sl.Diagram().save("empty.json")
    command = [sys.executable, "-m", "shakeloop", "run", "empty.json", "--until=1", "--step=20"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    [warning] = [line for line in lines if "compiling" not in line]
    assert warning.startswith("Warning: step=20 is longer than the run")
