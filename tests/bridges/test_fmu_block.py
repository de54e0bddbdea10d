"""The FMU block, on a unit that is built here from C, for both versions of FMI."""

import math
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import shakeloop as sl
from shakeloop import blocks
from support import close

fmpy = pytest.importorskip("fmpy")

DESCRIPTIONS = {
    2: """<fmiModelDescription fmiVersion="2.0" modelName="lag" guid="1">
<CoSimulation modelIdentifier="lag"/><ModelVariables>
<ScalarVariable name="u[2]" valueReference="1" causality="input"><Real start="0"/></ScalarVariable>
<ScalarVariable name="u[1]" valueReference="0" causality="input"><Real start="0"/></ScalarVariable>
<ScalarVariable name="y[1]" valueReference="2" causality="output"><Real unit="m"/></ScalarVariable>
<ScalarVariable name="y[2]" valueReference="3" causality="output"><Real unit="m"/></ScalarVariable>
<ScalarVariable name="valve.z" valueReference="4" causality="output"><Real/></ScalarVariable>
<ScalarVariable name="tau" valueReference="5" causality="parameter" variability="fixed">
<Real start="1"/></ScalarVariable>
<ScalarVariable name="gain" valueReference="6" causality="parameter" variability="tunable">
<Real start="1"/></ScalarVariable>
<ScalarVariable name="offset" valueReference="7" causality="input" variability="discrete">
<Integer start="0"/></ScalarVariable>
<ScalarVariable name="steps" valueReference="8" causality="output" variability="discrete">
<Integer/></ScalarVariable>
</ModelVariables><ModelStructure><Outputs>
<Unknown index="3" dependencies=""/><Unknown index="4" dependencies=""/>
<Unknown index="5"/><Unknown index="9" dependencies=""/>
</Outputs></ModelStructure></fmiModelDescription>""",
    3: """<fmiModelDescription fmiVersion="3.0" modelName="lag" instantiationToken="1">
<CoSimulation modelIdentifier="lag"/><ModelVariables>
<Float64 name="u" valueReference="0" causality="input" start="0 0"><Dimension start="2"/></Float64>
<Float64 name="y" valueReference="2" causality="output" unit="m"><Dimension start="2"/></Float64>
<Float64 name="valve.z" valueReference="4" causality="output"/>
<Float64 name="tau" valueReference="5" causality="parameter" start="1"/>
<Float64 name="gain" valueReference="6" causality="parameter" variability="tunable" start="1"/>
<Int32 name="offset" valueReference="7" causality="input" start="0"/>
<Int32 name="steps" valueReference="8" causality="output"/>
</ModelVariables><ModelStructure><Output valueReference="2" dependencies=""/>
<Output valueReference="4" dependencies="0 7"/><Output valueReference="8" dependencies=""/>
</ModelStructure></fmiModelDescription>""",
}


def pack(file, description, binaries=()):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("modelDescription.xml", description)
        for name, content in dict(binaries).items():
            archive.writestr(f"binaries/{name}/lag{fmpy.sharedLibraryExtension}", content)
    return file


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    from fmpy import fmi2, fmi3

    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    folder, source = tmp_path_factory.mktemp("unit"), Path(__file__).with_name("lag_unit.c")
    names = [k for k in {*dir(fmi2.FMU2Slave), *dir(fmi3.FMU3Slave)} if k[:4] in ("fmi2", "fmi3")]
    unused = [f"__attribute__((weak)) int {name}(void) {{ return 3; }}" for name in names]
    (folder / "unused.c").write_text("\n".join(unused))  # FMPy wants every function to exist
    command = ["gcc", "-shared", "-fPIC", "-o", "lag", source, "unused.c", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return (folder / "lag").read_bytes()


@pytest.fixture(params=[2, 3])
def unit(request, binary, tmp_path):
    platform = fmpy.platform if request.param == 2 else fmpy.platform_tuple
    return pack(tmp_path / "lag.fmu", DESCRIPTIONS[request.param], {platform: binary})


def wired(block, u, **options):
    d = sl.Diagram()
    d.add(block, "unit", **options)
    d.connect(u(d, block) if callable(u) else u, block.u)
    d.log(y=block.y, z=block.valve_z, steps=block.steps)
    return d


def test_a_unit_follows_its_closed_form_and_leaves_no_files(unit, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    block = sl.FMU(unit, {"tau": 0.5, "offset": 4}, rate=10, offset=0.05)
    assert (block.input_names(), block.output_names()) == (
        ("u", "offset_"),
        ("y", "valve_z", "steps"),
    )
    result = wired(block, [1, 2]).run(until=1, parameters={"unit.gain": 3})
    close(result["y"].values, np.outer(1 - np.exp(-2 * (result["y"].time - 0.05)), [1, 2]))
    assert result["z"].values.tolist() == [7] * 10 and result["y"].unit == "m"
    assert result["steps"].values.tolist() == list(range(10))
    assert list(tmp_path.iterdir()) == [unit]


def test_a_loop_through_its_state_agrees_with_the_sampled_system(unit):
    d = wired(sl.FMU(unit, rate=10), lambda d, block: 3 * (1 - block.y))
    run = d.start(until=1)
    run.advance(0.3)
    assert run["steps"] == 3
    result = run.finish()
    pole = 4 * math.exp(-0.1) - 3
    y = 0.75 * (1 - pole ** np.arange(11))
    close(result["y"].values[:, 0], y)
    close(result["z"].values, 3 * (1 - y))


def test_the_rest_of_its_diagram_can_be_linearised(unit):
    d = wired(sl.FMU(unit, rate=10), lambda d, block: d.input("u", 2))
    d.connect(d.input("v"), gain := d.add(blocks.Gain(3)))
    assert d.linearize("v", gain).D.item() == 3
    with pytest.raises(sl.DiagramError, match="FMU cannot be linearised"):
        d.linearize("u", "y")


def test_an_algebraic_loop_through_it_is_solved(unit):
    d = wired(sl.FMU(unit, {"gain": 3}, rate=10), lambda d, block: [1 - block.valve_z, 0])
    result = d.run(until=0.2)
    close(result["z"].values, [0.75] * 3, 1e-9)
    assert result["steps"].values.tolist() == [0, 1, 2]


def test_without_direct_an_output_lags_by_a_tick(unit):
    d = wired(
        sl.FMU(unit, direct=False, rate=1), lambda d, _: d.add(blocks.Ramp([1, 0], initial=5))
    )
    assert d.run(until=2)["z"].values.tolist() == [0, 5, 6]


def test_only_a_tunable_parameter_is_set_during_a_run(unit):
    run = wired(sl.FMU(unit, {"tau": 2}, rate=1), [1, 0]).start(until=2)
    run.advance(1)
    run.set({"unit.gain": 5})
    with pytest.raises(sl.ParameterError, match="tau is not tunable"):
        run.set({"unit.tau": 5})
    assert run.finish()["z"].values.tolist() == [1, 5, 5]


def test_an_open_input_is_set_during_a_run(unit):
    run = wired(sl.FMU(unit, rate=1), [1, 0]).start(until=2)
    run.advance(1)
    run.set({"unit.parameters": {"offset": 5}})
    assert run.finish()["z"].values.tolist() == [1, 6, 6]


def test_a_failure_quotes_the_unit_and_keeps_the_logs(unit):
    d = wired(sl.FMU(unit, rate=1), lambda d, _: d.add(blocks.Ramp([60, 0])))
    with pytest.raises(sl.SimulationError, match=r"t = 2 s.*'unit'.*valve has burst") as caught:
        d.run(until=5)
    assert caught.value.result["z"].values.tolist() == [0, 60, 120]


def test_a_whole_number_is_not_rounded_in_silence(unit):
    block = sl.FMU(unit, rate=1)
    d = wired(block, [0, 0])
    d.connect(1.5, block.offset_)
    with pytest.raises(sl.SimulationError, match="needs whole numbers"):
        d.run(until=1)


def test_a_model_file_loads_no_code_until_it_runs(tmp_path):
    file = pack(tmp_path / "lag.fmu", DESCRIPTIONS[2], {fmpy.platform: b"no code"})
    wired(sl.FMU(str(file), {"tau": 2}, rate=1), [0, 0]).save(tmp_path / "m.json")
    with pytest.raises(sl.ShakeloopError, match="reaches outside"):
        sl.load_diagram(tmp_path / "m.json")
    run, here = sl.load_diagram(tmp_path / "m.json", blocks=[sl.FMU]).start(until=1), Path.cwd()
    with pytest.raises(sl.SimulationError, match=r"lag\.fmu cannot be loaded"):
        run.finish()
    assert Path.cwd() == here


def test_mistakes_are_explained(tmp_path):
    file = pack(tmp_path / "lag.fmu", DESCRIPTIONS[2])
    with pytest.raises(sl.ParameterError, match="Did you mean 'tau'"):
        sl.FMU(file, {"tua": 1})
    with pytest.raises(sl.SimulationError, match=f"no binary for {fmpy.platform}"):
        wired(sl.FMU(file, rate=1), [0, 0]).run(until=1)
    with pytest.raises(sl.ParameterError, match="not a co-simulation unit"):
        sl.FMU(pack(file, DESCRIPTIONS[2].replace("CoSimulation", "ModelExchange")))
    file.write_text("text")
    with pytest.raises(sl.ParameterError, match="cannot be read as an FMU"):
        sl.FMU(file)
