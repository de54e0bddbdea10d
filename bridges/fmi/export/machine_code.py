"""Compiles a plan's fused function, with its memory, to an object file for any of the targets."""

from __future__ import annotations

import ctypes
import re
from typing import Any

import numpy as np
from llvmlite import binding as llvm

from ....solvers.fusion import writing
from ....solvers.fusion.outline import Outliner
from ....solvers.kernels import Linked, machine
from ....solvers.kernels.handover import Link
from ....solvers.kernels.tables import address
from ....support.errors import DiagramError
from .targets import Target

# What compiled kernels may call outside themselves: C's mathematics, and what c/ provides.
_MATHEMATICS = re.compile(
    r"a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|sqrt|cbrt|pow|hypot|erfc?|[lt]gamma|fmod"
    r"|floor|ceil|trunc|l?l?rint|round|fabs|fm(in|ax)|copysign|ldexp|nextafter|mem(cpy|set|move)"
)
SERVICES = (
    *("NRT_Allocate", "NRT_Free", "NRT_MemInfo_alloc", "NRT_MemInfo_alloc_aligned"),
    *("NRT_MemInfo_new_varsize_dtor", "NRT_MemInfo_varsize_realloc", "NRT_MemInfo_call_dtor"),
    *("numba_gamma", "numba_ldexp", "numba_frexp", "numba_nextafter"),
    *("numba_xxdot", "numba_xxgemv", "numba_xxgemm", "numba_xxnrm2"),
    *("numba_xxgetrf", "numba_xgesv", "numba_ez_xxgetri", "numba_attempt_nocopy_reshape"),
    *("numba_fatal_error", "numba_gil_ensure", "Py_FatalError"),
    *("subtract_and_test", machine.WATCHDOG),
)
# numba's runtime reaches us already lowered for this processor. A service stands in for this.
_STAND_INS = {"llvm.x86.atomic.sub.cc.i64": "subtract_and_test"}


def hindrance(link: Link) -> str:
    """Return why a call cannot be made without Python, or nothing."""
    if link.special is None:
        if link.call.compiled is False:
            return "it runs as plain Python, since it has compiled=False."
        return "it runs as plain Python. Give it compiled=True to see what hinders compiling."
    code = link.special.code()
    if not code.portable:
        return "it calls a library that is loaded in this process."
    for name in code.symbols:
        if name not in SERVICES and not _MATHEMATICS.fullmatch(name):
            return (
                f"{link.call.kernel.__name__}() needs numba's {name}. An export has arrays, lists "
                "and, of np.linalg, solve, inv, det and a vector's norm. Work out the rest in "
                "prepare()."
            )
    return ""


def object_file(linked: Linked, prefix: str, data: np.ndarray, target: Target) -> bytes:
    """Return code that defines the function `prefix`_loop and the words `prefix`_data."""
    outliner, outlines = Outliner(linked, whole=True), []
    kernels: dict[tuple[object, ...], tuple[str, bytes]] = {}
    for link in linked.links.values():
        assert link.special
        # Two blocks may have the same code, and yet read different arrays of the user's.
        key = (link.special.name if link.special.is_kept() else link, *link.special.reach.arrays)
        if key not in kernels:
            name = f"kernel_{len(kernels)}"
            kernels[key] = name, _bitcode(link, name, target)
        outlines.append(outliner.outline(link)._replace(kernel=kernels[key][0]))
    module = writing.fuse(f"{prefix}_loop", outlines, (code for _, code in kernels.values()))
    for value in (*module.functions, *module.global_variables):
        if value.name in SERVICES:  # so that several exports can be linked into one program
            value.name = f"{prefix}_{value.name}"
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    compiler = llvm.Target.from_triple(target.triple).create_target_machine(
        target.processor, opt=2, reloc="pic", codemodel="small"
    )
    module.triple = target.triple
    module = writing.optimised(module, compiler, [f"{prefix}_loop"], vectorise=True)
    words = llvm.parse_assembly(f"@{prefix}_data = {_constant(data.tobytes())}")
    words.triple, words.data_layout = module.triple, module.data_layout
    module.link_in(words)
    for value in (
        module.get_function(f"{prefix}_loop"),
        module.get_global_variable(f"{prefix}_data"),
    ):
        value.visibility = llvm.Visibility.hidden
    return bytes(compiler.emit_object(module))


def _bitcode(link: Link, name: str, target: Target) -> bytes:
    """Return a kernel under a new name, with the user's arrays that it reads built in."""
    assert link.special
    module: Any = llvm.parse_bitcode(link.special.code().bitcode)
    module.get_function(link.special.name).name = name
    for function in module.functions:
        function.name = _STAND_INS.get(function.name, function.name)
        family = re.match(r"llvm\.(x86|aarch64)\.", function.name)
        if family and not target.triple.startswith(family[1]):
            raise DiagramError(
                f"{link} uses an instruction that {target.name} lacks: {function.name}."
            )
    arrays = list(link.special.reach.arrays.values())
    if not arrays:
        return bytes(module.as_bitcode())
    lines, pointers = [], []
    for k, array in enumerate(arrays):
        low, high = np.lib.array_utils.byte_bounds(array)  # it may be a column of a larger one
        lines.append(f"@array{k} = internal {_constant(ctypes.string_at(low, high - low))}")
        first = f"getelementptr (i8, ptr @array{k}, i64 {address(array) - low})"
        pointers.append(f"i64 ptrtoint (ptr {first} to i64)")
    lines.append(
        f"@{machine.ARRAYS} = internal constant [{len(arrays)} x i64] [{', '.join(pointers)}]"
    )
    text = re.sub(rf"(?m)^@{machine.ARRAYS} = .*$", lambda _: "\n".join(lines), str(module))
    return bytes(llvm.parse_assembly(text).as_bitcode())


def _constant(content: bytes) -> str:
    escaped = "\\" + content.hex("\\") if content else ""
    return f'constant [{len(content)} x i8] c"{escaped}", align 64'
