import importlib.util
import io

import h5py
import numpy as np
import pytest
from record_files import GAL, TIME
from scipy.io import savemat
from support import close

import shakeloop as sl

SI = GAL / 100
COUNTS = np.round(100 * GAL).astype(np.int32) + 5000


def mat(version="5", **variables):
    savemat(stream := io.BytesIO(), variables, format=version)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        mat(e=[TIME, SI]),
        mat("4", e=[TIME, SI]),
        mat(e=np.c_[TIME, SI], gains=np.eye(3)),
        mat(t=TIME, ag=SI),
        mat(ag=SI, dt=0.02),
        mat(out={"time": TIME, "signals": {"values": SI}}),
    ],
    ids=range(6),
)
def test_matlab(read, content):
    record = read(content, units="m/s2")
    assert record.dt == 0.02
    close(record.values, SI)
    with pytest.raises(sl.RecordError, match="no units"):
        read(content)
    with pytest.raises(sl.RecordError, match="truncated"):
        read(content[:-200], units="g")


def test_matlab_as_the_control_benchmarks_ship_it(read):
    record = read(mat(e=[[*TIME, 4.06, 600], [*SI, 0, 0]]), units="m/s2")
    assert (record.dt, len(record.values)) == (0.02, 205)


def test_matlab_7_3(tmp_path):
    with h5py.File(tmp_path / "e.mat", "w", userblock_size=512) as root:
        root["e"] = np.c_[TIME, GAL]
        root["units"] = np.array([[ord(letter)] for letter in "gal"], np.uint16)
        root["units"].attrs["MATLAB_class"] = np.bytes_("char")
    with (tmp_path / "e.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    close(sl.records.read(tmp_path / "e.mat").values, SI)


def test_an_exported_result_reads_back(tmp_path):
    sl.Result(logs={"a": sl.Log(TIME, SI, "m/s²")}, end_time=4, steps=1).to_mat(tmp_path / "r.mat")
    close(sl.records.read(tmp_path / "r.mat").values, SI)


def seismic(kind, *pieces, **options):
    obspy = pytest.importorskip("obspy")
    codes = {"network": "XX", "station": "ABC", "channel": "HNE", "sampling_rate": 256}
    traces = [obspy.Trace(values, codes | more) for values, more in pieces]
    obspy.Stream(traces).write(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


@pytest.mark.parametrize("order", "<>")
def test_sac_asks_for_units(read, order):
    content = seismic("SAC", (GAL, {}), byteorder=order)
    with pytest.raises(sl.RecordError, match="no units"):
        read(content)
    record = read(content, units="gal")
    assert record.dt == 1 / 256
    close(record.values, SI, 1e-6)
    with pytest.raises(sl.RecordError, match="truncated"):
        read(content[:-8], units="gal")


def test_miniseed_is_calibrated_by_its_inventory_or_a_sensitivity(read, tmp_path):
    content = seismic("MSEED", (COUNTS, {}), reclen=256)
    from obspy.core import inventory as meta

    assert read(content).quantity == "counts"
    with pytest.raises(sl.RecordError, match=r"counts.*--sensitivity.*--inventory"):
        read(content, units="m/s2")
    close(read(content, units="gal", sensitivity=100).values, SI - SI.mean())
    gain = meta.InstrumentSensitivity(1e-5, 1, "nm/s**2", "COUNTS")
    channel = meta.Channel("HNE", "", 0, 0, 0, 0, response=meta.Response(None, gain))
    network = meta.Network("XX", [meta.Station("ABC", 0, 0, 0, [channel])])
    meta.Inventory([network]).write(tmp_path / "any.xml", "STATIONXML")
    close(read(content, inventory=tmp_path / "any.xml").values, SI - SI.mean())
    (tmp_path / "any.xml").rename(tmp_path / "XX.ABC.xml")
    close(read(content, units="m/s2").values, SI - SI.mean())
    with pytest.raises(sl.RecordError, match="truncated"):
        read(content[:-100])


def test_miniseed_gaps_are_refused_and_late_channels_aligned(read):
    with pytest.raises(sl.RecordError, match=r"gap.*--resample"):
        read(gapped := seismic("MSEED", (COUNTS, {}), (COUNTS, {"starttime": 1})))
    assert len(read(gapped, resample=True).values) == 256 + 203
    both = read(seismic("MSEED", (COUNTS, {}), (COUNTS, {"starttime": 0.25, "channel": "HNN"})))
    close(both.values[64:, 1], both.values[:203, 0])


def test_tdms(read):
    nptdms = pytest.importorskip("nptdms")
    with nptdms.TdmsWriter(stream := io.BytesIO()) as writer:
        for name, unit in (("table", "g"), ("raw", "Volts")):
            about = {"wf_increment": 0.02, "unit_string": unit}
            writer.write_segment([nptdms.ChannelObject("test", name, GAL, about)])
    content = stream.getvalue()
    close(read(content).values, GAL * 9.80665)
    close(read(content, channel="raw", sensitivity=100, units="m/s2").values, SI)
    with pytest.raises(sl.RecordError, match="truncated"):
        read(content[:-100])


@pytest.mark.parametrize("binary", [0, 1])
def test_uff(read, tmp_path, binary):
    pyuff = pytest.importorskip("pyuff")
    nodes = dict.fromkeys(["rsp_node", "rsp_dir", "ref_node", "ref_dir"], 1)
    kinds = {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
    dataset = {"type": 58, "binary": binary, "func_type": 1, "x": TIME, "data": GAL} | nodes | kinds
    dataset |= {"abscissa_spacing": 1, "abscissa_spec_data_type": 17}
    pyuff.UFF(str(tmp_path / "a.uff")).write_sets(dataset | {"ordinate_axis_units_lab": "cm/s^2"})
    content = (tmp_path / "a.uff").read_bytes()
    close(read(content).values, SI)
    assert read(content).dt == 0.02
    with pytest.raises(sl.RecordError, match="truncated"):
        read(content[:-100])


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(sl.RecordError, match=r"pip install nptdms"):
        read(b"TDSm" + bytes(100))
