"""Compiles a kernel to the C function `int32 entry(int64 *table)`.

numba types and lowers the kernel and its helpers. Left to itself it would also optimise and
assemble each helper on its own, which is most of the wait, so that is done once, for the whole.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.errors import NumbaWarning
from numba.core.registry import cpu_target
from numba.core.typed_passes import NativeLowering
from numba.core.untyped_passes import InlineClosureLikes

from shakeloop.solvers.kernels import machine
from shakeloop.solvers.kernels.intrinsics import COMPILED_FORMS, WORD, FieldsType, unpack
from shakeloop.solvers.kernels.reach import NotCompilable, own_function
from shakeloop.solvers.kernels.rewriting import Rewrite
from shakeloop.solvers.kernels.tables import Slot


def compile_kernel(
    name: str,
    kernel: Callable[..., Any],
    slots: tuple[Slot, ...],
    constants: Mapping[str, Any],
    bounds_checks: bool,
) -> machine.Code:
    fields = FieldsType(name, slots)
    with global_compiler_lock, warnings.catch_warnings(action="ignore", category=NumbaWarning):
        dispatcher = _Unit(name, constants, bounds_checks, getattr(kernel, "regroup", False)).jit(
            kernel
        )
        try:
            dispatcher.compile((fields,))
        except Exception as error:  # numba lets many kinds through besides its own
            raise NotCompilable(_reason(error)) from None
        [compiled] = dispatcher.overloads.values()
        library = _Unassembled(compiled.library.codegen, name)
        library.add_ir_module(_entry(library.create_ir_module(name), name, compiled, slots))
        library.add_linking_library(compiled.library)
        library.finalize()
        module = llvm.parse_assembly(library.get_llvm_str())
        return machine.emit(module, name, getattr(kernel, "vectorise", False))


def _entry(module: Any, name: str, compiled: Any, slots: tuple[Slot, ...]) -> Any:
    """Write the function that unpacks the table, calls the kernel, and notes if it raised."""
    context, signature = cpu_target.target_context, compiled.signature
    entry = ir.Function(module, ir.FunctionType(ir.IntType(32), [WORD.as_pointer()]), name)
    builder = ir.IRBuilder(entry.append_basic_block())
    [table] = entry.args
    fields = unpack(context, builder, table, slots, signature.args[0])
    status, _ = context.call_internal_no_propagate(builder, compiled.fndesc, signature, [fields])
    with builder.if_then(status.is_error, likely=False):
        builder.store(WORD(1), table)
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))
    return module


class _Unit:
    """One kernel's compilation: its constant fields, and a private copy of each function in it."""

    def __init__(
        self, name: str, constants: Mapping[str, Any], bounds_checks: bool, regroup: bool
    ) -> None:
        self.name = name
        self.constants = constants
        self.bounds_checks = bounds_checks
        self.fastmath = {"reassoc", "arcp", "contract"} if regroup else False
        self._dispatchers: dict[Any, Any] = dict(COMPILED_FORMS)

    def jit(self, value: Any) -> Any:
        """Return the compiled form of a Python function, and any other value as it is."""
        function = own_function(value)
        if function is None:
            return value
        if function not in self._dispatchers:
            copy = FunctionType(
                function.__code__,
                function.__globals__,
                argdefs=function.__defaults__,
                closure=function.__closure__,
            )
            copy.__module__ = __name__  # the function's own may not be importable
            copy.__dict__["unit"] = self
            self._dispatchers[function] = numba.njit(  # type: ignore[call-overload]
                pipeline_class=_Pipeline,
                forceinline=True,
                boundscheck=self.bounds_checks,
                fastmath=self.fastmath,
                error_model="numpy",
                no_cpython_wrapper=True,
                no_cfunc_wrapper=True,
            )(copy)
        return self._dispatchers[function]


class _Unassembled(JITCodeLibrary):
    """LLVM code that is only ever linked into other code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerOnly(NativeLowering):
    _name = "shakeloop_lowering"

    def run_pass(self, state: Any) -> bool:
        state.library = _Unassembled(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        state.flags.no_compile = False
        # Callers find the code by this key, which numba wants to be a built-in function.
        state.cr = state.cr._replace(cfunc=object().__sizeof__)
        state.targetctx.insert_user_function(state.cr.cfunc, state.cr.fndesc, [state.library])
        return True


class _Pipeline(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(Rewrite, InlineClosureLikes)
        passes.passes = [(_LowerOnly if p is NativeLowering else p, s) for p, s in passes.passes]
        passes.finalize()
        return [passes]


def _reason(error: Exception) -> str:
    """Cut numba's pages of text down to the first complaint and the line that it concerns."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in text.splitlines()]
    complaint = next((x for x in lines if x and not x.startswith("Failed in")), repr(error))
    complaint = re.sub(r"kernel_\w+\(.*", "self", complaint)[:200]
    place = re.search(r'File "(.+)", line (\d+)', text)
    return f"{complaint} ({place[1]}:{place[2]})" if place else complaint
