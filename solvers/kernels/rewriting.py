"""Lets numba compile a kernel as it is written: assignments to fields, methods, plain helpers."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from numba.core import ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass

from shakeloop.solvers.kernels.calls import Method
from shakeloop.solvers.kernels.intrinsics import assign
from shakeloop.solvers.kernels.reach import own_function


@register_pass(mutates_CFG=False, analysis_only=False)
class Rewrite(FunctionPass):
    _name = "shakeloop_kernel"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code, unit = state.func_ir, state.func_id.func.unit
        code._definitions = ir_utils.build_definitions(code.blocks)
        receivers: dict[str, Any] = {}  # the `self` of each variable that holds a method
        for block in code.blocks.values():
            for statement in block.find_insts(ir.Assign):
                _bind(statement, code, unit, receivers)
        for block in code.blocks.values():
            for statement in block.find_insts(ir.Assign):  # a branch in the arguments renames it
                if isinstance(statement.value, ir.Var) and statement.value.name in receivers:
                    receivers[statement.target.name] = receivers[statement.value.name]
        for block in code.blocks.values():
            for call in block.find_exprs("call"):
                if call.func.name in receivers:
                    call.args = [receivers[call.func.name], *call.args]
            block.body = [new for old in block.body for new in _copy_into_field(old, block.scope)]
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _bind(statement: Any, code: Any, unit: Any, receivers: dict[str, Any]) -> None:
    """Replace the load of a helper or of a constant field by its compiled form."""
    source = statement.value
    value: Any
    if isinstance(source, ir.Global | ir.FreeVar):
        value = own_function(source.value)
    elif isinstance(source, ir.Expr) and source.op == "getattr":
        owner = ir_utils.guard(ir_utils.get_definition, code, source.value)
        if isinstance(owner, ir.Arg) and owner.name == "self" and source.attr in unit.constants:
            value = unit.constants[source.attr]
            if isinstance(value, Method):
                receivers[statement.target.name] = source.value
                value = value.function
            statement.value = ir.Global(source.attr, unit.jit(value), statement.loc)
            return
        value = own_function(_member(code, source))
    else:
        return
    if value is not None:
        statement.value = ir.Global(value.__name__, unit.jit(value), statement.loc)


def _member(code: Any, source: Any) -> Any:
    """Return the value of a dotted name such as `package.module.helper`, or None."""
    if isinstance(source, ir.Global | ir.FreeVar):
        return source.value
    if isinstance(source, ir.Expr) and source.op == "getattr":
        owner = _member(code, ir_utils.guard(ir_utils.get_definition, code, source.value))
        if isinstance(owner, ModuleType | type):
            return getattr(owner, source.attr, None)
    return None


def _copy_into_field(statement: Any, scope: Any) -> list[Any]:
    """Turn `self.y = value` into `assign(self.y, value)`."""
    if not isinstance(statement, ir.SetAttr):
        return [statement]
    loc = statement.loc
    function, field, result = (scope.redefine("$assign", loc) for _ in range(3))
    return [
        ir.Assign(ir.Global("assign", assign, loc), function, loc),
        ir.Assign(ir.Expr.getattr(statement.target, statement.attr, loc), field, loc),
        ir.Assign(ir.Expr.call(function, [field, statement.value], (), loc), result, loc),
    ]
