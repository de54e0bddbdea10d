import json
from pathlib import Path

import pytest
import record_files as files
from click.testing import CliRunner
from record_files import GAL

from shakeloop.cli import main


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(text, arguments):
        Path("motion").write_text(text)
        return CliRunner().invoke(main, arguments.split(), catch_exceptions=False)

    return invoke


def test_json_describes_the_first_channel_and_lists_all(invoke):
    answer = json.loads(invoke(files.csmip(GAL[:-1], 2 * GAL), "record motion --json").stdout)
    assert (answer["npts"], answer["dt"], answer["peak"]) == (202, 0.02, pytest.approx(3.1266))
    assert [channel["npts"] for channel in answer["channels"]] == [202, 203]
    assert not Path("shakeloop-plots").exists()


def test_it_prints_a_table_and_saves_plots(invoke):
    printed = invoke(files.table(files.G), "record motion --rate 50 --units g").stdout
    assert "peak (m/s²)" in printed
    assert "3.1266" in printed
    assert {path.name for path in Path("shakeloop-plots").iterdir()} == {
        "motion.png",
        "motion-spectra.png",
    }


def test_another_quantity_must_be_asked_for(invoke):
    text = files.esm("VELOCITY", "cm/s")
    for command in ("record motion", "benchmark --record motion"):
        done = invoke(text, f"{command} --json")
        assert (done.exit_code, done.stdout) == (2, "")
        assert "holds velocity" in done.stderr
    answer = json.loads(invoke(text, "record motion --quantity velocity --json").stdout)
    assert (answer["units"], answer["peak"]) == ("m/s", pytest.approx(3.1266))


def test_the_benchmark_takes_one_channel_of_any_format(invoke):
    text = files.csmip(GAL, GAL)
    assert "--channel" in invoke(text, "benchmark --record motion --json").stderr
    answer = json.loads(invoke(text, "benchmark --record motion --channel 2 --json").stdout)
    assert answer["steps"] == int(4.04 * 4096) + 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("motion", "no time step and no units"),
        ("motion --dt 1 --rate 1", "not both"),
        ("motion --dt 0 --units g", "above zero"),
        ("motion --dt 1 --units parsec", "not known"),
        ("motion --dt 1 --units g --channel 2", "no channel '2'"),
        ("motion --dt 1 --sensitivity 2", "--units"),
        ("missing", "missing cannot be read"),
        (".", "cannot be read"),
    ],
)
def test_a_mistake_exits_with_status_2(invoke, arguments, message):
    done = invoke(files.table(files.G), f"record {arguments} --json")
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
