"""The systems that an export can be built for, and Zig's C compiler and linker, which serve all."""

from __future__ import annotations

import importlib.util
import platform
import struct
import subprocess
import sys
from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

from ....support import checks
from ....support.errors import ShakeloopError


class Target(NamedTuple):
    name: str
    triple: str  # LLVM's name for it
    zig: str  # with the oldest system that is to load it
    fmi_folder: str  # FMI 2 has no folders for arm64, so those are FMI 3's
    suffix: str  # of a shared library

    @property
    def processor(self) -> str:
        """The oldest that must run it. Those of x86-64 have had SSE 4.2 since 2011."""
        return "x86-64-v2" if self.name.endswith("x86_64") else "generic"


# Each system's name in LLVM and in Zig, its folder and its name in FMI, and its libraries' suffix.
_SYSTEMS = {
    "linux": ("unknown-linux-gnu", "linux-gnu.2.17", "linux64", "linux", ".so"),
    "windows": ("w64-windows-gnu", "windows-gnu", "win64", "windows", ".dll"),
    "macos": ("apple-macosx11.0", "macos.11.0", "darwin64", "darwin", ".dylib"),
}
TARGETS = {
    f"{system}-{name}": Target(
        f"{system}-{name}",
        f"{processor}-{llvm}",
        f"{processor}-{zig}",
        folder if name == "x86_64" else f"{processor}-{fmi}",
        suffix,
    )
    for system, (llvm, zig, folder, fmi, suffix) in _SYSTEMS.items()
    for name, processor in (("x86_64", "x86_64"), ("arm64", "aarch64"))
}


def chosen(names: str | Sequence[str]) -> list[Target]:
    """Return the targets of these names, or with none this machine's."""
    if importlib.util.find_spec("ziglang") is None:
        raise ShakeloopError("An export is linked by ziglang: pip install ziglang.")
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    processor = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
    names = names or f"{system}-{processor}"
    names = list(names) if isinstance(names, list | tuple | Set) else [names]  # type: ignore[list-item]
    for name in names:
        checks.choice("each target", name, TARGETS)
    return [TARGETS[name] for name in dict.fromkeys(names)]


def compile_c(source: str, target: Target, folder: Path) -> str:
    """Compile a file in the folder, and return the name of its object file."""
    options = ["-O2", "-g0", "-fPIC", "-std=c11", "-ffp-contract=off", "-fno-sanitize=all"]
    options += ["-fvisibility=hidden"]
    made = f"{source}.o"
    _zig(["cc", "-target", target.zig, *options, "-c", source, "-o", made], folder)
    return made


def shared_library(name: str, objects: list[str], target: Target, folder: Path) -> bytes:
    """Link a library that will be installed under this file's name."""
    own_name = {".so": f"-Wl,-soname,{name}", ".dylib": f"-Wl,-install_name,@rpath/{name}"}
    options = ["-O2", "-s", "-shared", *filter(None, [own_name.get(target.suffix)])]
    _zig(["cc", "-target", target.zig, *options, *objects, "-lm", "-o", name], folder)
    return (folder / name).read_bytes()


def static_library(name: str, objects: list[str], target: Target, folder: Path) -> bytes:
    style = "darwin" if target.suffix == ".dylib" else "gnu"
    _zig(["ar", f"--format={style}", "rcs", name, *objects], folder)
    return (folder / name).read_bytes()


def universal(libraries: Sequence[bytes]) -> bytes:
    """Join macOS's libraries for several processors into one file, as Apple's lipo does."""
    power = 14  # each starts on a page of 16 kB
    header, body = struct.pack(">2I", 0xCAFEBABE, len(libraries)), b""
    for library in libraries:
        body += bytes(-len(body) % 2**power)
        processor = struct.unpack_from("<2I", library, 4)  # its type and subtype
        header += struct.pack(">5I", *processor, 2**power + len(body), len(library), power)
        body += library
    return header.ljust(2**power, b"\0") + body


def _zig(arguments: list[str], folder: Path) -> None:
    command = [sys.executable, "-m", "ziglang", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise ShakeloopError(f"ziglang could not build the export: {done.stderr[-2000:]}")
