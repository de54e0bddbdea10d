"""Compiles a kernel to a C function, once for each user, and keeps it in a cache folder."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.errors import NumbaWarning

from shakeloop.errors import ShakeloopError
from shakeloop.solvers.kernels.intrinsics import unpacker
from shakeloop.solvers.kernels.reach import NotCompilable, fingerprint
from shakeloop.solvers.kernels.rewriting import Unit
from shakeloop.solvers.kernels.tables import Slot

# numba caches only what has a source file, and sees no change in helpers or globals. So each
# kernel gets a file of its own, named by a hash of all that it reaches.
_ADAPTER = """\
def entry(table):
    try:
        kernel(unpack(table))
    except Exception:
        table[0] = 1
        return 1
    return 0
"""

_lock = threading.Lock()
_entries: dict[str, Any] = {}  # machine code lives as long as the process
_refusals: dict[str, str] = {}


def cache_folder() -> Path:
    return Path(os.environ.get("SHAKELOOP_CACHE") or platformdirs.user_cache_dir("shakeloop"))


@cache
def _toolchain() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return fingerprint(numba.__version__, np.__version__, *sources)


class Specialisation:
    """A kernel for one set of field types. Raises `NotCompilable` where numba cannot take it."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        slots: tuple[Slot, ...],
        constants: Mapping[str, Any],
        bounds_checks: bool,
    ) -> None:
        self.kernel = kernel
        self.slots = slots
        parts = (_toolchain(), kernel, repr(slots), tuple(constants.items()), bounds_checks)
        self.name = f"shakeloop_kernel_{fingerprint(*parts)}"
        self.unit = Unit(self.name, constants, bounds_checks)

    @property
    def _path(self) -> Path:
        return cache_folder() / f"{self.name}.py"

    def is_new(self) -> bool:
        """Tell whether `address` will have to compile."""
        return self.name not in _entries and self.name not in _refusals and not self._path.exists()

    def address(self) -> int:
        """Return the entry point, after compiling or loading it if need be."""
        with _lock:
            if self.name not in _entries and self.name not in _refusals:
                self._load()
        if self.name in _refusals:
            raise NotCompilable(_refusals[self.name])
        return int(_entries[self.name].address)

    def _load(self) -> None:
        self._write_adapter()
        spec = importlib.util.spec_from_file_location(self.name, self._path)
        assert spec is not None
        module = sys.modules[self.name] = importlib.util.module_from_spec(spec)
        vars(module).update(
            kernel=self.unit.jit(self.kernel), unpack=unpacker(self.name, self.slots)
        )
        exec(compile(_ADAPTER, self._path, "exec"), vars(module))
        signature = numba.int32(numba.types.CPointer(numba.int64))
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                _entries[self.name] = numba.cfunc(signature, cache=True)(module.entry)
        except Exception as error:  # numba lets many kinds through besides its own
            _refusals[self.name] = _reason(error)

    def _write_adapter(self) -> None:
        if self._path.exists():
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._path.parent, delete=False) as file:
                file.write(_ADAPTER)
            os.replace(file.name, self._path)
        except OSError as error:
            raise ShakeloopError(
                f"Compiled kernels cannot be saved in {self._path.parent} ({error.strerror}). "
                "Set SHAKELOOP_CACHE to a folder that you can write to."
            ) from None


def _reason(error: Exception) -> str:
    """Cut numba's pages of text down to the first complaint and the line that it concerns."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines()]
    complaint = next((x for x in lines if x and not x.startswith("Failed in")), repr(error))
    complaint = re.sub(r"shakeloop_kernel_\w+\(.*", "self", complaint)[:200]
    place = re.search(r'File "(.+)", line (\d+)', text)
    return f"{complaint} ({place[1]}:{place[2]})" if place else complaint
