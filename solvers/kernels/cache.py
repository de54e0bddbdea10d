"""Keeps each compiled kernel in a file, named by a hash of everything that went into it.

numba's own cache sees no change in a helper or a global, needs a source file, and takes a second
to start. Loading from this one needs only LLVM.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import platformdirs

from shakeloop.errors import ShakeloopError
from shakeloop.solvers.kernels import machine
from shakeloop.solvers.kernels.reach import NotCompilable, fingerprint
from shakeloop.solvers.kernels.tables import Slot

_lock = threading.Lock()
_addresses: dict[str, int] = {}  # machine code lives as long as the process
_refusals: dict[str, str] = {}


def cache_folder() -> Path:
    return Path(os.environ.get("SHAKELOOP_CACHE") or platformdirs.user_cache_dir("shakeloop"))


@cache
def _toolchain() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    versions = map(metadata.version, ("numba", "llvmlite", "numpy"))
    return fingerprint(machine.description(), *versions, *sources)


class Specialisation:
    """A kernel for one set of field types. Raises `NotCompilable` where numba cannot take it."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        slots: tuple[Slot, ...],
        constants: Mapping[str, Any],
        bounds_checks: bool,
    ) -> None:
        self._recipe = (kernel, slots, constants, bounds_checks)
        parts = (_toolchain(), kernel, repr(slots), tuple(constants.items()), bounds_checks)
        self.name = f"kernel_{fingerprint(*parts)}"

    @property
    def _path(self) -> Path:
        return cache_folder() / self.name

    def is_new(self) -> bool:
        """Tell whether `address` will have to compile."""
        return not (self.name in _addresses or self.name in _refusals or self._path.exists())

    def address(self) -> int:
        """Return the entry point, after compiling or loading it if need be."""
        with _lock:
            if self.name not in _addresses and self.name not in _refusals:
                try:
                    _addresses[self.name] = machine.load(self.name, self._read() or self._compile())
                except NotCompilable as reason:
                    _refusals[self.name] = str(reason)
        if self.name in _refusals:
            raise NotCompilable(_refusals[self.name])
        return _addresses[self.name]

    def _read(self) -> machine.Code | None:
        """Return the saved code. A damaged file would crash the process, so it is passed over."""
        try:
            checksum, _, content = self._path.read_bytes().partition(b"\n")
        except OSError:
            return None
        if checksum != _checksum(content):
            return None
        symbols, _, binary = content.partition(b"\n")
        return machine.Code(binary, symbols.decode().split(), portable=True)

    def _compile(self) -> machine.Code:
        from shakeloop.solvers.kernels.compiler import compile_kernel  # imports numba

        code = compile_kernel(self.name, *self._recipe)
        if code.portable:
            self._write(" ".join(code.symbols).encode() + b"\n" + code.binary)
        return code

    def _write(self, content: bytes) -> None:
        folder = self._path.parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                file.write(_checksum(content) + b"\n" + content)
            os.replace(file.name, self._path)
        except OSError as error:
            raise ShakeloopError(
                f"Compiled kernels cannot be saved in {folder} ({error.strerror}). "
                "Set SHAKELOOP_CACHE to a folder that you can write to."
            ) from None


def _checksum(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).hexdigest().encode()
