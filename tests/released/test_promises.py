"""What was released keeps working. `python tests/released/test_promises.py` adds what is new."""

import importlib
import inspect
import json
import shutil
from pathlib import Path

import numpy as np

import shakeloop as sl
from shakeloop import blocks
from shakeloop.cli import main

HERE = Path(__file__).parent
SURFACE = HERE / "surface.json"


def arguments(value):
    """List the names, with * before those that only take a keyword and = after optional ones."""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    return " ".join(
        "*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in parameters
        if p.name[0] != "_" and p.name != "self" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )


def surface():
    found = {}
    modules = {"sl": sl} | {k: v for k in sl.__all__ if inspect.ismodule(v := getattr(sl, k))}
    for name in ("labs", "identification.optimisers"):
        modules[name] = importlib.import_module(f"shakeloop.{name}")
    for prefix, module in modules.items():
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{prefix}.{name}"] = "" if value is sl.Simulation else arguments(value)
    for owner in (
        sl.Diagram,
        sl.Simulation,
        sl.Result,
        sl.Sweep,
        sl.records.Record,
        sl.identification.Modes,
    ):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and method.__module__.startswith("shakeloop."):
                found[f"{owner.__name__}.{name}"] = arguments(method)
    for name in main.list_commands(None):
        flags = (flag for p in main.get_command(None, name).params for flag in p.opts)
        found[f"shakeloop {name}"] = " ".join(f"*{flag}=" for flag in flags)
    return found


def test_released_names_and_arguments_remain():
    present = surface()
    for name, text in json.loads(SURFACE.read_text()).items():
        old, new = text.split(), present[name].split()
        positional = [each for each in old if not each.startswith("*")]
        assert new[: len(positional)] == positional, name
        assert set(old) <= set(new), name
        assert all(each.endswith("=") for each in set(new) - set(old)), name


def test_a_result_of_format_1_loads():
    result = sl.Result.load(HERE / "result-1.h5")
    assert np.array_equal(result["ramp"].values, [[0, 0], [1, 2], [2, 4]])
    assert (result["ramp"].unit, result["held"].held, result.seed) == ("m", True, 7)
    assert np.array_equal(result["held"].time, [0, 0.5, 1, 1.5, 2])
    assert result.events == {"passed": [1.5]}
    assert result.parameters == {"ramp.slope": [1, 2]}
    assert result.model["ramp"]["type"] == "Ramp"
    assert result.reports["stop"].cause == "force"


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    made = []

    def trial(n, block):
        made.append(n)
        return n * n

    file = shutil.copy(HERE / "checkpoint-1.jsonl", tmp_path)
    cases = {"n": range(4), "block": [blocks.Gain([1, 2])]}
    assert list(sl.sweep(trial, cases, executor="serial", checkpoint=file)["value"]) == [0, 1, 4, 9]
    assert made == [0, 3]


if __name__ == "__main__":
    test_released_names_and_arguments_remain()  # so that the file only ever gains
    SURFACE.write_text(json.dumps(surface(), indent=0, sort_keys=True) + "\n")
