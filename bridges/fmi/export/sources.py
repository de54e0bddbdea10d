"""Writes the C that is particular to one export. Users' names reach it only as string literals."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from importlib import resources
from operator import attrgetter
from typing import Any

import jinja2
import numpy as np

from ....diagrams.lowering.memory import HISTORIES
from ....solvers import event_loop, timeline
from ....solvers.fusion.image import Image
from ....solvers.kernels import doubts, primitives
from ....support.errors import ShakeloopWarning
from .machine_code import SERVICES
from .tunables import tunables
from .unit import Unit, Variable

FIXED = ("model.c", "services.c", "linear_algebra.c", "fmi2.c")  # the same for every export
SCRATCH = 2**20  # bytes for temporary arrays
SCRATCH_COPIES = 4  # of all the run's arrays, which fit there too
_MONTH = 30 * 86_400  # s
_GAP = 64  # words: a longer run of zeros is not stored


class Sources:
    """The texts and the data of a unit. `prefix` begins each of its names in C."""

    def __init__(self, unit: Unit, name: str) -> None:
        self.unit = unit
        self.prefix = identifier(name)
        self.parameters = tunables(unit.plan)
        self.variables = [*unit.inputs, *self.parameters, *unit.outputs]
        if (seconds := unit.timeline.end / unit.timeline.base) < _MONTH:
            warnings.warn(
                f"The export's clock counts for only {_duration(seconds)}, since its rates and "
                "offsets have a very fine common base. Round them for a longer run.",
                ShakeloopWarning,
                stacklevel=4,
            )
        self.image = Image(unit.plan.loop)
        filled = np.flatnonzero(self.image.words)
        runs = np.split(filled, np.flatnonzero(np.diff(filled) > _GAP) + 1)
        self.runs = [(int(run[0]), int(run[-1] + 1 - run[0])) for run in runs]
        self.data = np.concatenate([self.image.words[k : k + count] for k, count in self.runs])

    def texts(self, guid: str = "") -> dict[str, str]:
        """Return each file of C by its name. With a `guid` they are an FMU's, and use its names."""
        folder = resources.files(__package__) / "c"
        environment = jinja2.Environment(
            trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
        )
        naming = attrgetter("fmi_name" if guid else "name")
        environment.filters.update(literal=_literal, number=_number, name=naming, ascii=_ascii)
        values = self._values() | {"guid": guid}
        texts = {name: (folder / name).read_text("utf-8") for name in FIXED}
        for name in ("header.h", "tables.h", "example.c"):
            template = environment.from_string((folder / f"{name}.jinja").read_text("utf-8"))
            texts[name] = template.render(values)
        return texts

    def _values(self) -> dict[str, Any]:
        unit, plan, time = self.unit, self.unit.plan, self.unit.timeline
        cells, histories = self._word(plan.memory.cells), plan.memory.spans[HISTORIES]
        status, orders = self._word(time.status), self._word(plan.orders)
        fault = next((c.fields["_fault"] for c in plan.loop.links if "_fault" in c.fields), None)
        numbers = {
            "WORDS": len(self.image.words),
            "SCRATCH_BYTES": SCRATCH + SCRATCH_COPIES * self.image.words.nbytes,
            "UNITS_IN_A_STEP": int(plan.analysis.grid.period * time.base),
            "LAST_UNIT": time.end,
            "CELLS": cells,
            "CELL_COUNT": len(plan.memory.cells),
            "HISTORIES_START": histories.start,
            "HISTORIES_STOP": histories.stop,
            "TIME": self._word(time.times) + timeline.T,
            "FIRST_STALE": self._word(time.schedules) + timeline.STALE,
            "SCHEDULE_COUNT": time.schedules.shape[0],
            "SCHEDULE_SIZE": time.schedules.shape[1],
            "FAULT": 0 if fault is None else self._word(fault),
            "RETRY": primitives.RETRY,
            "DOUBT_KINDS": 2**doubts.DOUBT_BITS,
            "RAISED": doubts.Doubt.RAISED.value,
            **{k: status + getattr(timeline, k) for k in ("PHASE", "UPCOMING", "STARTING", "HALT")},
            **{k: orders + getattr(event_loop, k) for k in ("PAUSE_TIME", "PAUSE_PHASE", "BUDGET")},
            **{f"PHASE_{k}": getattr(event_loop, k) for k in ("OUTPUTS", "UPDATES")},
            **{
                f"FAULT_{k}": getattr(primitives, k)
                for k in ("ADDRESS", "LENGTH", "CHARACTER_SIZE", "COUNT", "VALUES")
            },
        }
        return {
            "prefix": self.prefix,
            "PREFIX": self.prefix.upper(),
            "step": plan.step,
            "lifetime": _duration(time.end / time.base),
            "inputs": _with_identifiers(unit.inputs),
            "outputs": _with_identifiers(unit.outputs),
            "parameters": self.parameters,
            "variables": self.variables,
            "places": [(k, self._word(c)) for k, v in enumerate(self.variables) for c in v.cells],
            "runs": self.runs,
            "image": self.image,
            "culprits": [
                (link.start, call in plan.binder.nodes, unit.culprit(call))
                for call, link in plan.loop.links.items()
            ],
            "suspects": [(self._word(cells), cells.size, text) for cells, text in unit.suspects()],
            "doubts": doubts.Doubt,
            "numbers": numbers,
            "services": SERVICES,
        }

    def _word(self, array: np.ndarray) -> int:
        return self.image.offset(array) // 8


def identifier(text: str) -> str:
    """Return a name that C takes."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:60]
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def _with_identifiers(variables: list[Variable]) -> list[tuple[str, Variable]]:
    names = [identifier(f"x_{variable.name}")[2:].upper() or "X" for variable in variables]
    # Names that C cannot tell apart get their places too. No other has two underscores in a row.
    counts = Counter(names)
    names = [name if counts[name] == 1 else f"{name}__{k}" for k, name in enumerate(names)]
    return list(zip(names, variables, strict=True))


def _duration(seconds: float) -> str:
    days = seconds / 86_400
    return f"{days // 366:.0f} years" if days > 732 else f"{24 * days:.3g} hours"


def _literal(text: str) -> str:
    """Quote text so that it can end neither a string nor a comment."""
    plain = re.compile(rb"[A-Za-z0-9 _.,:/'()\[\]^-]")
    letters = (bytes([byte]) for byte in text.encode("utf-8", "replace"))
    return '"' + "".join(x.decode() if plain.match(x) else f"\\{x[0]:03o}" for x in letters) + '"'


def _ascii(unit: str) -> str:
    """Write m/s² as m/s2, for a comment."""
    return unicodedata.normalize("NFKC", unit)


def _number(value: float) -> str:
    return repr(float(value)).replace("inf", "INFINITY")
