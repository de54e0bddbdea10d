import csv
import dataclasses
import json
import signal
import subprocess
import sys
import tracemalloc
from fractions import Fraction

import h5py
import numpy as np
import pytest
from scipy.io import loadmat

import shakeloop as sl
from shakeloop import blocks
from shakeloop.diagrams.running import streaming
from shakeloop.results.storage import hdf5


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def frame_diagram():
    d = sl.Diagram()
    quake = d.add(blocks.GroundMotion(sl.records.el_centro(), scale=0.4), "quake")
    frame = d.add(blocks.ShearFrame(masses=[1000] * 3, storeys=[2.6e6] * 3, damping=0.05), "frame")
    sensor = d.add(blocks.ZeroOrderHold(rate=30), "sensor")
    d.connect(quake, frame.ground)
    d.connect(frame.displacement[2], sensor)
    d.log(ground=quake, floors=frame.displacement, sampled=sensor)
    return d


def made(**logs):
    return sl.Result(logs=logs, end_time=1.0, steps=2)


def assert_same_logs(actual, expected):
    assert list(actual) == list(expected)
    for name, log in expected.items():
        other = actual[name]
        assert (other.unit, other.held, other.values.shape) == (
            log.unit,
            log.held,
            log.values.shape,
        )
        assert other.time.tobytes() == log.time.tobytes()
        assert other.values.tobytes() == log.values.tobytes()


def test_a_saved_result_loads_bit_for_bit():
    result = frame_diagram().run(2, 1 / 256, seed=2**70, parameters={"frame.damping": 0.02})
    result.save("run.h5")
    loaded = sl.Result.load("run.h5")
    assert_same_logs(loaded, result)
    for name in ("end_time", "steps", "seed", "parameters", "options", "run_seconds", "stopped"):
        assert getattr(loaded, name) == getattr(result, name)
    np.testing.assert_equal(loaded.model, result.model)
    assert (loaded.model["frame"]["type"], loaded.model["frame"]["damping"]) == ("ShearFrame", 0.02)
    with h5py.File("run.h5") as root:
        assert (root.attrs["format_version"], root["logs/floors"].attrs["unit"]) == (2, "m")
        assert root.attrs["package_version"]
        assert root["logs/ground/time"] == root["logs/floors/time"]


def test_odd_names_and_values_survive():
    odd = np.array([-0.0, np.nan, np.inf, 5e-324])
    names = ["z", "a/b", ".", "..", "", "%", "%2F", "ü\0", "=1+1"]
    result = made(**{name: sl.Log(np.arange(4.0), odd + k) for k, name in enumerate(names)})
    result.logs["none"] = sl.Log(np.empty(0), np.empty((0, 2)), "m/s²", True)
    result.save("run.h5")
    assert_same_logs(sl.Result.load("run.h5"), result)


@dataclasses.dataclass
class Tally:
    count: int


def test_reports_come_back_as_data():
    plain = {"$array": (1, Fraction(1, 3), None), 2: [np.inf, 1j, np.float32(0.1), True, "a"]}
    reports = {"plain": plain, "own": sl.records.el_centro(), "user's": Tally(3)}
    dataclasses.replace(made(), reports=reports, events={"hit": [0.1]}, stopped="hit").save("r.h5")
    loaded = sl.Result.load("r.h5")
    assert repr(loaded.reports["plain"]) == repr(plain)
    assert loaded.reports["own"].spectrum(1).displacement == reports["own"].spectrum(1).displacement
    assert vars(loaded.reports["user's"]) == {"count": 3}
    assert (loaded.events, loaded.stopped) == ({"hit": [0.1]}, "hit")
    with pytest.warns(sl.ShakeloopWarning, match="only as text"):
        dataclasses.replace(made(), reports={"f": print}).save("r.h5")


@pytest.mark.parametrize("kind", ["this:s", "pathlib:Path", "shakeloop.__main__:main"])
def test_loading_imports_and_calls_nothing_that_the_file_names(kind):
    made().save("run.h5")
    with h5py.File("run.h5", "r+") as root:
        details = json.loads(root.pop("details")[()])
        root["details"] = np.bytes_(json.dumps(details | {"reports": {"$object": [kind, {}]}}))
    assert type(sl.Result.load("run.h5").reports).__name__ == "SimpleNamespace"
    assert not {"this", "shakeloop.__main__"} & sys.modules.keys()


def _link_out(root):
    del root["logs/x/values"]
    root["logs/x/values"] = h5py.ExternalLink("other.h5", "logs/x/values")


def _claim_terabytes(root):
    del root["logs/x/values"]
    root.create_dataset("logs/x/values", (10**12,), float, chunks=(1024,))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda root: root.attrs.update(format_version=3), "format version 3.*Upgrade"),
        (lambda root: root.attrs.pop("format"), "not a saved result"),
        (_link_out, "links elsewhere"),
        (_claim_terabytes, "that the file itself holds"),
    ],
)
def test_a_foreign_file_is_refused(change, message):
    for name in ("run.h5", "other.h5"):
        made(x=sl.Log(np.arange(2.0), np.ones(2))).save(name)
    with h5py.File("run.h5", "r+") as root:
        change(root)
    with pytest.raises(sl.ShakeloopError, match=message):
        sl.Result.load("run.h5")


def test_missing_and_truncated_files_are_named(tmp_path):
    with pytest.raises(sl.ShakeloopError, match=r"none\.h5 cannot be read"):
        sl.Result.load("none.h5")
    with pytest.raises(sl.ShakeloopError, match="cannot be written: No such"):
        made().save("no/folder.h5")
    made().save("run.h5")
    (tmp_path / "run.h5").write_bytes((tmp_path / "run.h5").read_bytes()[:-100])
    with pytest.raises(sl.ShakeloopError, match="damaged"):
        sl.Result.load("run.h5")


KILL = "import os, numpy as np, shakeloop as sl\ndef die(): os.kill(os.getpid(), 9)\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs SIGKILL")


def run_until_killed(script):
    assert subprocess.run([sys.executable, "-c", KILL + script]).returncode == -signal.SIGKILL


@posix
def test_a_killed_write_leaves_the_older_file(tmp_path):
    made(x=sl.Log(np.arange(2.0), np.ones(2))).save("run.h5")
    before = (tmp_path / "run.h5").read_bytes()
    run_until_killed("""
class Fatal(np.ndarray):
    def __getitem__(self, rows):
        return die() if rows.start else np.asarray(self)[rows]
big = np.zeros(10**6)
sl.Result(logs={"x": sl.Log(big, big.view(Fatal))}, end_time=1, steps=1).save("run.h5")
""")
    assert (tmp_path / "run.h5").read_bytes() == before


@posix
@pytest.mark.parametrize("over_an_older", [False, True])
def test_a_killed_stream_leaves_what_it_wrote(over_an_older):
    if over_an_older:
        made().save("run.h5")
    run_until_killed("""
from shakeloop.diagrams.running import streaming
streaming._BUFFERS = 8000  # 1,000 rows. A quick machine ends before the clock asks for a write
d = sl.Diagram()
fuse = d.add(sl.blocks.Function(lambda u: die() if u > 5 else 2 * u))
d.connect(d.add(sl.blocks.Ramp()), fuse)
d.log(y=fuse)
d.run(10, 0.001, stream="run.h5", compiled=False)
""")
    if over_an_older:
        with pytest.warns(sl.ShakeloopWarning, match=r"run\.partial\.h5"):
            assert sl.Result.load("run.h5").steps == 2
    with pytest.warns(sl.ShakeloopWarning, match="has not finished"):
        loaded = sl.Result.load("run.partial.h5" if over_an_older else "run.h5")
    assert loaded.stopped == "unfinished"
    assert 3.99 < loaded.end_time <= 5
    np.testing.assert_allclose(loaded["y"].time, np.arange(len(loaded["y"])) / 1000)
    np.testing.assert_allclose(loaded["y"].values, 2 * loaded["y"].time)


def test_streaming_changes_no_bit(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_BUFFERS", 1000)  # so that they are reused many times
    d = frame_diagram()
    expected = d.run(3, 1 / 300)
    for _ in range(2):  # the second replaces the first
        assert_same_logs(d.run(3, 1 / 300, stream="run.h5"), expected)
        assert_same_logs(sl.Result.load("run.h5"), expected)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]


def test_a_stream_can_be_paused_changed_and_read():
    def drive(**options):
        run = frame_diagram().start(1, 1 / 100, **options)
        run.advance(0.5)
        halfway = run.result()
        run.set({"quake.scale": 2})
        run.finish()
        run.set({"quake.scale": 3})
        return halfway, run.result()

    for streamed, kept in zip(drive(stream="run.h5"), drive(), strict=True):
        assert_same_logs(streamed, kept)


def test_a_stream_that_fails_keeps_its_logs():
    d = sl.Diagram()
    x = d.add(blocks.UnitDelay(rate=1, initial=1))
    d.connect(1e100 * x, x)
    d.log(x=x)
    with pytest.raises(sl.SimulationError) as failure:
        d.run(100, stream="run.h5")
    assert_same_logs(sl.Result.load("run.h5"), failure.value.result)
    assert list(failure.value.result["x"].values[:3]) == [1, 1e100, 1e200]


def test_streaming_takes_constant_memory(monkeypatch):
    monkeypatch.setattr(hdf5, "MAPPED_FROM", 2**16)
    d = frame_diagram()
    d.run(1, 1 / 1000, stream="warm.h5")
    tracemalloc.start()
    result = d.run(1000, 1 / 1000, stream="run.h5")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["floors"].values.shape == (1_000_001, 3)  # 40 MB, with the rest
    assert peak < 16e6


def test_a_stream_too_large_for_the_disk_is_refused_at_once(tmp_path):
    with pytest.raises(sl.DiagramError, match="GB free"):
        frame_diagram().run(9e8, 1 / 1000, stream="run.h5")
    assert not list(tmp_path.iterdir())


def test_csv_has_every_digit_and_reads_back_as_a_record():
    result = frame_diagram().run(1, 1 / 100)
    result.to_csv("floors.csv", "floors")
    record = sl.records.read("floors.csv")
    assert (record.quantity, record.dt, record.channels[2]) == ("displacement", 0.01, "floors[2]")
    assert (record.values == result["floors"].values).all()


def test_logs_on_two_clocks_share_one_table_with_gaps():
    result = frame_diagram().run(1, 1 / 100)
    result.to_csv("all.csv")
    table = np.genfromtxt("all.csv", delimiter=",", skip_header=1, encoding="utf-8")
    assert len(table) == 101 + 31 - 11
    sampled = table[~np.isnan(table[:, -1])][:, [0, -1]]
    assert (sampled == np.c_[result["sampled"].time, result["sampled"].values]).all()
    pytest.importorskip("pandas")
    frame = result.to_pandas()
    np.testing.assert_array_equal(frame.reset_index().to_numpy(), table)
    assert frame.attrs["units"]["floors[1]"] == "m"


@pytest.mark.parametrize("separator", ",;\t")
def test_names_stay_text_in_a_spreadsheet(separator):
    names = ["=1+1", "+a", "-a", "@a", "\t=a", " =a", 'a;"=b', "a,=b", "a\n=b"]
    made(**{name: sl.Log(np.arange(2.0), np.ones(2)) for name in names}).to_csv("odd.csv")
    with open("odd.csv", encoding="utf-8-sig", newline="") as file:
        cells = [cell.strip() for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_mat_has_a_valid_variable_for_each_log():
    log = sl.Log(np.arange(3.0), np.arange(6.0).reshape(3, 2), "m/s²")
    made(**dict.fromkeys(["a.b", "a b", "1st", "end", "shakeloop"], log)).to_mat("run.mat")
    loaded = loadmat("run.mat", simplify_cells=True)
    assert {"a_b", "a_b_2", "x1st", "xend", "shakeloop_2"} < loaded.keys()
    assert (loaded["a_b_2"]["name"], loaded["a_b_2"]["unit"]) == ("a b", "m/s²")
    assert (loaded["xend"]["values"] == log.values).all()
