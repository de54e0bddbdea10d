"""Makes a user's compiled code give up wherever numba's arithmetic could differ from Python's.

Whole numbers wrap round in numba, 5 // 0 is 0, and math.sqrt(-1) is NaN. Python may raise there or
give another number, and which it does depends on whether a value came from numpy. So compiled
code does not imitate it: it returns a `Doubt`, and a `Handover` makes the call again as Python.
"""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import cgutils, ir
from numba.core.lowering import Lower

from . import doubts
from .doubts import Doubt
from .intrinsics import STATUS, WORD, answer_watchdog, leave_if
from .reach import NotCompilable

NARROW_LIST = "it puts a float in a list of whole numbers. Start the list with 0.0, not 0"
FLOAT = llvm_ir.DoubleType()
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_POWERS = (operator.pow, operator.ipow, np.power)
_MOST_POWER = 64  # that is written out as products
_WITH_OVERFLOW = {
    operator.add: "sadd_with_overflow",
    operator.sub: "ssub_with_overflow",
    operator.mul: "smul_with_overflow",
}
_ARITHMETIC = (*_WITH_OVERFLOW, *_DIVISIONS, operator.pow, operator.lshift, operator.rshift)
_WIDENING = (*_WITH_OVERFLOW, *_POWERS, operator.lshift, np.add, np.subtract, np.multiply)
_AS_OPERATORS = {pow: operator.pow, np.power: operator.pow, divmod: operator.floordiv}
_ROUNDINGS = (int, round, math.floor, math.ceil, math.trunc)
_ADDING = ("list.append", "list.insert", "list.extend", "set.add")
_NUMBERS = (types.Integer, types.Float, types.Boolean)


class StrictLower(Lower):
    """numba's last stage, with checks added to the functions that a user wrote."""

    def init(self) -> None:
        super().init()
        function = self.func_ir.func_id.func
        self.special, function.unit.lowered = function.unit.special, True
        users = self.special.reach.users_functions
        self.number = users.index(function.original) if function.original in users else None
        self.first_line = function.__code__.co_firstlineno
        loops = self.func_ir.variable_lifetime.cfg.loops() if self.number is not None else {}
        self.loop_heads = [self.blocks[label].body[0] for label in loops if label in self.blocks]

    def lower_inst(self, statement: Any) -> None:
        if self.number is None:
            super().lower_inst(statement)
            return
        blocks, start = self.builder.function.blocks, self.builder.block
        count = len(blocks)
        place = doubts.place(self.number, statement.loc.line - self.first_line)
        if any(statement is head for head in self.loop_heads):
            answer_watchdog(self.builder, self.special.key, place)
        if isinstance(statement, ir.SetItem):
            self._check_store(statement.target, statement.index, statement.value)
        elif isinstance(statement, ir.StaticSetItem):
            self._check_store(statement.target, statement.index_var, statement.value)
        super().lower_inst(statement)
        for block in (start, *blocks[count:]):
            if isinstance(block.terminator, llvm_ir.Ret):
                _add_place(block, place)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        if self.number is None:
            return super().lower_expr(kind, expression)
        if expression.op == "getitem":
            self._check_index(expression.value, expression.index)
        elif expression.op == "static_getitem":
            self._check_index(expression.value, expression.index_var)
        elif expression.op == "arrayexpr":
            self._check_whole_arrays(expression.expr)
        elif expression.op == "call":
            self._check_strides(expression)
        elif expression.op in ("binop", "inplace_binop"):
            self._check_whole_arrays((expression.fn, [expression.lhs, expression.rhs]))
        result = super().lower_expr(kind, expression)
        if expression.op in ("binop", "inplace_binop"):
            operation = expression.fn if expression.op == "binop" else expression.immutable_fn
            self._check_arithmetic(operation, [expression.lhs, expression.rhs], kind, result)
        elif expression.op == "call":
            self._check_call(expression, kind, result)
        elif self._inverts_a_truth(expression):  # ~True is -2, but ~np.True_ is False
            self._ask_python_if(cgutils.true_bit, Doubt.NUMBER_TYPE)
        return result

    def lower_binop(self, kind: Any, expression: Any, operation: Any) -> Any:
        """Write out x**3. numba makes it a loop, which keeps any loop around it from vectors."""
        power, builder = self.typeof(expression.rhs.name), self.builder
        exponent = power.literal_value if isinstance(power, types.IntegerLiteral) else 0
        of_float = self._kind(expression.lhs) == kind == types.float64
        if not (operation in _POWERS and of_float and 0 < exponent <= _MOST_POWER):
            return super().lower_binop(kind, expression, operation)
        result, square = FLOAT(1), self._load(expression.lhs, types.float64)
        for bit in reversed(f"{exponent:b}"):  # in the loop's order, so with the same rounding
            result = builder.fmul(result, square) if bit == "1" else result
            square = builder.fmul(square, square)
        return result

    def _inverts_a_truth(self, expression: Any) -> bool:
        inverts = expression.op == "unary" and expression.fn is operator.invert
        return inverts and self._kind(expression.value) == types.boolean

    def _fail_if(self, condition: Any, doubt: Doubt) -> None:
        """Give up where the compiled result is no answer at all."""
        leave_if(self.builder, condition, doubt)

    def _ask_python_if(self, condition: Any, doubt: Doubt) -> None:
        """Give up where Python may differ, if it can make the call again. Else keep to IEEE 754."""
        if self.special.saved is not None:
            leave_if(self.builder, condition, doubt)

    def _kind(self, variable: Any) -> Any:
        kind = self.typeof(variable.name)
        return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)

    def _load(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def _not_below(self, value: Any, limit: float) -> Any:
        """Generate the test that a float's size is `limit` or more, or that it is NaN."""
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [FLOAT]), [value])
        return self.builder.fcmp_unordered(">=", size, FLOAT(limit))

    def _check_arithmetic(
        self, operation: Any, operands: list[Any], kind: Any, result: Any
    ) -> None:
        builder, kinds = self.builder, [self._kind(operand) for operand in operands]
        if operation not in _ARITHMETIC or not all(isinstance(k, _NUMBERS) for k in kinds):
            return
        left, right = (self._load(operand, types.float64) for operand in operands)
        whole = not any(isinstance(k, types.Float) for k in kinds)
        if operation in _DIVISIONS:
            check = self._fail_if if whole else self._ask_python_if
            check(builder.fcmp_ordered("==", right, FLOAT(0)), Doubt.ZERO)
        elif operation is operator.pow and not whole:
            power = self.context.cast(builder, result, kind, types.float64)
            self._ask_python_if(self._not_below(power, math.inf), Doubt.DOMAIN)
        if not whole or operation is operator.truediv or kinds == [types.uint64] * 2:
            return
        if kinds == [types.boolean] * 2 and operation is operator.add:
            both = builder.fcmp_ordered("!=", builder.fmul(left, right), FLOAT(0))
            self._ask_python_if(both, Doubt.TRUTH_SUM)
        elif set(kinds) <= {types.int64, types.boolean}:
            self._fail_if(self._overflows(operation, operands, left, right), Doubt.OVERFLOW)
        else:  # numba widens short integers, and numpy wraps them round
            self._check_width(kinds, kind, result)

    def _overflows(self, operation: Any, operands: list[Any], left: Any, right: Any) -> Any:
        builder = self.builder
        a, b = (self._load(operand, types.int64) for operand in operands)
        if operation in _WITH_OVERFLOW:
            return builder.extract_value(getattr(builder, _WITH_OVERFLOW[operation])(a, b), 1)
        if operation is operator.pow:
            power = builder.call(self.module.declare_intrinsic("llvm.pow", [FLOAT]), [left, right])
            return builder.or_(builder.icmp_signed("<", b, WORD(0)), self._not_below(power, 9e18))
        too_far = builder.icmp_unsigned(">", b, WORD(63))
        if operation is operator.lshift:
            lost = builder.icmp_signed("!=", builder.ashr(builder.shl(a, b), b), a)
            return builder.select(too_far, too_far, lost)
        return too_far if operation is operator.rshift else cgutils.false_bit

    def _check_width(self, kinds: list[Any], kind: Any, result: Any) -> None:
        """Doubt a result that does not fit the narrowest of its operands' types."""
        builder = self.builder
        if not isinstance(types.unliteral(kind), types.Integer):  # of a signed and an unsigned
            self._ask_python_if(cgutils.true_bit, Doubt.NUMBER_TYPE)
            return
        ranges = [np.iinfo(k.name) for k in kinds if isinstance(k, types.Integer)]
        value = self.context.cast(builder, result, kind, types.int64)
        low = builder.icmp_signed("<", value, WORD(max(int(r.min) for r in ranges)))
        high = builder.icmp_signed(">", value, WORD(min(2**63 - 1, *(int(r.max) for r in ranges))))
        self._ask_python_if(builder.or_(low, high), Doubt.NUMBER_TYPE)

    def _check_call(self, call: Any, kind: Any, result: Any) -> None:
        builder, callee = self.builder, self.typeof(call.func.name)
        function = getattr(callee, "typing_key", None)
        if len(call.args) == 2 and (function in _AS_OPERATORS or function in _ARITHMETIC):
            self._check_whole_arrays((function, call.args))
            self._check_arithmetic(_AS_OPERATORS.get(function, function), call.args, kind, result)
            return
        if call.args and isinstance(callee, types.BoundFunction) and callee.typing_key in _ADDING:
            self._check_item(callee.this, self._kind(call.args[-1]))
        floats = [a for a in call.args if isinstance(self._kind(a), types.Float)]
        values = [self._load(argument, types.float64) for argument in floats]
        rounds = function in _ROUNDINGS or isinstance(callee, types.NumberClass)
        if rounds and isinstance(kind, types.Integer) and values:
            self._fail_if(self._not_below(values[0], 9e18), Doubt.OVERFLOW)
        elif getattr(function, "__module__", None) == "math" and kind == types.float64:
            self._ask_python_if(builder.fcmp_unordered("uno", result, result), Doubt.DOMAIN)
            odd = self._not_below(result, math.inf)
            for value in values:  # from finite numbers, math raises rather than give that
                odd = builder.and_(odd, builder.not_(self._not_below(value, math.inf)))
            self._fail_if(odd, Doubt.DOMAIN)
        elif function is min or function is max:  # with NaN, Python's depend on the order
            for value in values:
                self._ask_python_if(builder.fcmp_unordered("uno", value, value), Doubt.DOMAIN)

    def _check_strides(self, call: Any) -> None:
        """numba gives BLAS a reversed vector by the wrong end, so its norm reads past the array."""
        if getattr(self.typeof(call.func.name), "typing_key", None) is not np.linalg.norm:
            return
        for argument in (*call.args, *dict(call.kws).values()):
            if isinstance(kind := self._kind(argument), types.Array) and kind.ndim == 1:
                loaded = self._load(argument, kind)
                array = self.context.make_array(kind)(self.context, self.builder, loaded)
                stride = self.builder.extract_value(array.strides, 0)
                self._fail_if(self.builder.icmp_signed("<=", stride, WORD(0)), Doubt.REVERSED)

    def _is_short_array(self, term: Any) -> bool:
        kind = self._kind(term) if isinstance(term, ir.Var) else None
        return isinstance(kind, types.Array) and kind.dtype.bitwidth < 64

    def _check_whole_arrays(self, tree: Any) -> bool:
        """Refuse what numba gets wrong, such as 10 ** np.arange(-2, 2). Tell if a term is whole."""
        if isinstance(tree, ir.Const):
            return isinstance(tree.value, int)
        if isinstance(tree, ir.Var):
            kind = self._kind(tree)
            return isinstance(getattr(kind, "dtype", kind), types.Integer)
        operation, operands = tree
        whole = all([self._check_whole_arrays(operand) for operand in operands])  # noqa: C419
        if whole and operation in _WIDENING and any(map(self._is_short_array, operands)):
            raise NotCompilable("it does arithmetic on an array of short integers. Make it floats")
        if whole and operation in _POWERS:
            base, power = operands
            if not isinstance(power, ir.Var) or isinstance(self._kind(power), types.Array):
                if not (isinstance(power, ir.Const) and power.value >= 0):
                    raise NotCompilable("it raises whole numbers to an array of whole powers")
            elif not isinstance(base, ir.Var) or isinstance(self._kind(base), types.Array):
                negative = self.builder.icmp_signed("<", self._load(power, types.int64), WORD(0))
                self._fail_if(negative, Doubt.OVERFLOW)
        return whole and operation is not operator.truediv

    @staticmethod
    def _check_item(container: Any, item: Any) -> None:
        """numba gives a list the type of its first items, and would cut 0.5 to 0 to fit [0, 0]."""
        if isinstance(container, types.List | types.Set | types.DictType):
            held = (
                container.value_type if isinstance(container, types.DictType) else container.dtype
            )
            ranks = [_rank(kind) for kind in (held, getattr(item, "dtype", item))]
            if ranks[0] < ranks[1]:
                raise NotCompilable(NARROW_LIST)

    def _check_store(self, target: Any, index: Any, value: Any) -> None:
        self._check_index(target, index)
        self._check_item(self._kind(target), self._kind(value))
        whole = isinstance(getattr(self._kind(target), "dtype", None), types.Integer)
        if whole and isinstance(self._kind(value), types.Float):
            self._fail_if(self._not_below(self._load(value, types.float64), 9e18), Doubt.OVERFLOW)

    def _check_index(self, target: Any, index: Any) -> None:
        """Check what numba's bounds checks leave out: `flat`, and arrays of indices."""
        if index is None or index.name not in self.fndesc.typemap:
            return
        context, builder = self.context, self.builder
        kind, index_kind = self._kind(target), self._kind(index)
        if isinstance(kind, types.NumpyFlatType) and isinstance(index_kind, types.Integer):
            flat = self.loadvar(target.name)
            size = context.compile_internal(builder, _length, types.intp(kind), [flat])
            outside = builder.icmp_unsigned(">=", self._load(index, types.int64), size)
            self._fail_if(outside, Doubt.INDEX)
        several = isinstance(index_kind, types.BaseTuple)
        parts = list(index_kind) if several else [index_kind]
        if not isinstance(kind, types.Array) or not any(isinstance(p, types.Array) for p in parts):
            return
        masks = any(getattr(p, "dtype", None) == types.boolean and p.ndim > 1 for p in parts)
        if masks or not all(
            isinstance(p, types.Array | types.Integer | types.SliceType) for p in parts
        ):
            raise NotCompilable("it has an index whose bounds cannot be checked")
        value = self._load(index, index_kind)
        values = cgutils.unpack_tuple(builder, value) if several else [value]
        array = context.make_array(kind)(context, builder, self._load(target, kind))
        extents = cgutils.unpack_tuple(builder, array.shape)
        for part, value, extent in zip(parts, values, extents, strict=False):
            if not isinstance(part, types.SliceType):
                test: Any = _outside if isinstance(part, types.Integer) else _any_outside
                test = _other_length if getattr(part, "dtype", None) == types.boolean else test
                signature = types.boolean(part, types.intp)
                wrong = context.compile_internal(builder, test, signature, [value, extent])
                self._fail_if(wrong, Doubt.INDEX)


def _rank(kind: Any) -> int:
    kinds = (types.Boolean, types.Integer, types.Float)
    return next((rank for rank, each in enumerate(kinds) if isinstance(kind, each)), len(kinds))


def _add_place(block: Any, place: int) -> None:
    """Add the user's line to the status that a block returns, unless a callee has named one."""
    leave = block.terminator
    [status] = leave.operands
    if isinstance(status, llvm_ir.Constant) and status.constant <= 0:  # a plain return
        return
    builder = llvm_ir.IRBuilder(block)
    builder.position_before(leave)
    bare = builder.icmp_unsigned("<", builder.sub(status, STATUS(1)), STATUS(2**doubts.DOUBT_BITS))
    leave.operands = [builder.select(bare, builder.or_(status, STATUS(place)), status)]
    leave._clear_string_cache()


def _length(items: Any) -> int:
    return len(items)


def _other_length(mask: Any, extent: int) -> bool:
    return len(mask) != extent


def _outside(index: Any, extent: int) -> bool:
    return not -extent <= index < extent


def _any_outside(indices: Any, extent: int) -> bool:
    wrong = False
    for index in indices.flat:
        wrong |= not -extent <= index < extent
    return wrong
