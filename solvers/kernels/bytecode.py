"""Lists the names that a function's bytecode uses. Source is not needed, so a console's will do."""

from __future__ import annotations

import builtins
import dis
import inspect
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

UNBOUND = object()  # the value of a name that has none, or none before the function runs

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR", "LOAD_SUPER_ATTR")
_CALLS = ("PRECALL", "CALL", "CALL_KW")


class Use(NamedTuple):
    """A name with the attributes that follow it, as in `config.frame.k`.

    A name with no attribute may be stored as the variable `alias`, or be passed to `callee` as the
    `argument` of this position or keyword.
    """

    scope: str  # "global", "variable", or "super", whose name is the class given to it, if any
    name: str
    attributes: tuple[str, ...] = ()
    alias: str = ""
    callee: Use | None = None
    argument: int | str = 0


class _Step(NamedTuple):
    """An instruction, spelt alike in each version of Python."""

    operation: str
    value: Any
    before: int  # the height of the stack
    after: int
    joins: bool  # a jump leads here
    offset: int


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> tuple[Use, ...]:
    """Return each use of a name. Of the variables of nested code, only the shared ones count."""
    found = list(_own_uses(list(_steps(code))))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            found += [
                u for u in uses(inner) if u.scope != "variable" or u.name in inner.co_freevars
            ]
    return tuple(dict.fromkeys(found))


def assigns_to_self(code: CodeType) -> bool:
    """Tell whether a method has a statement such as `self.name = value`."""
    return any(
        owner.operation == "LOAD"
        and owner.value in code.co_varnames[:1]
        and step.operation == "STORE_ATTR"
        for owner, step in pairwise(_steps(code))
    )


def _steps(code: CodeType) -> Iterator[_Step]:
    height, at_targets, joins = 0, dict[int, int](), False
    for instruction in dis.get_instructions(code):
        name, value, at = instruction.opname, instruction.argval, instruction.offset
        height = at_targets.get(at, height)
        joins |= instruction.is_jump_target
        if instruction.opcode in dis.hasjrel:
            effect = dis.stack_effect(instruction.opcode, instruction.arg, jump=True)
            at_targets[value], name = height + effect, "JUMP"
        after = height + dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
        if name == "EXTENDED_ARG":
            continue
        if name == "KW_NAMES":
            value = code.co_consts[instruction.arg or 0]
        if "_FAST" in name and isinstance(value, tuple):  # two instructions in one
            middle = height + (1 if name.startswith("LOAD") else -1)
            yield _Step("LOAD" if name[0] == "L" else "STORE", value[0], height, middle, joins, at)
            yield _Step("LOAD" if "_LOAD" in name else "STORE", value[1], middle, after, False, at)
        else:
            shared = "_FAST" in name and value in code.co_cellvars  # only to build a closure
            if ("_FAST" in name or "_DEREF" in name) and not shared:
                name = name.partition("_")[0]
            yield _Step(name, value, height, after, joins, at)
        height, joins = after, False


def _own_uses(steps: list[_Step]) -> Iterator[Use]:
    chains: list[tuple[Use, int]] = []  # each with the place of its last step
    k = 0
    while k < len(steps):
        if steps[k].operation in ("LOAD", "LOAD_GLOBAL"):
            use, k = _chain(steps, k)
            chains.append((use, k))
        k += 1
    for count, (use, last) in enumerate(chains):
        bare = use.scope == "variable" and not use.attributes
        yield _followed(use, steps, last, chains[:count]) if bare else use


def _chain(steps: list[_Step], k: int) -> tuple[Use, int]:
    """Read the dotted name that starts at step k. Return it, and the place of its last step."""
    scope, name = "variable" if steps[k].operation == "LOAD" else "global", steps[k].value
    if (scope, name) == ("global", "super"):
        end = k + 1
        while steps[end].operation in ("LOAD", "LOAD_GLOBAL", "PUSH_NULL", *_CALLS):
            end += 1
        if steps[end].operation in _ATTRIBUTES:
            given = [step.value for step in steps[k + 1 : end] if step.operation.startswith("LOAD")]
            return Use("super", given[0] if given else "__class__", (steps[end].value,)), end
    attributes = []
    while True:
        ahead = k + 1 + (steps[k + 1].operation == "COPY")  # as in `self.x += 1`
        if steps[ahead].operation not in _ATTRIBUTES or steps[ahead].joins:
            break
        attributes.append(steps[k := ahead].value)
    return Use(scope, name, tuple(attributes)), k


def _followed(use: Use, steps: list[_Step], last: int, earlier: list[tuple[Use, int]]) -> Use:
    """Find where a value goes, from its place on the stack."""
    height = steps[last].after
    if steps[last + 1].operation == "STORE":
        return use._replace(alias=steps[last + 1].value)
    for k in range(last + 1, len(steps)):
        step = steps[k]
        if step.operation in _CALLS and steps[k - 1].operation != "PRECALL":
            below = step.before - step.value - (step.operation == "CALL_KW")  # the arguments
            if below < height:
                named = step.operation == "CALL_KW" or steps[k - 1].operation == "KW_NAMES"
                keywords = steps[k - 1].value if named else ()
                places = [*range(step.value - len(keywords)), *keywords]
                callees = (u for u, end in reversed(earlier) if steps[end].after <= below)
                if below + len(places) < height:
                    break
                return use._replace(callee=next(callees, None), argument=places[height - below - 1])
        elif step.after <= height and step.after < step.before and step.operation != "JUMP":
            break
    return use


def without_super(code: CodeType) -> tuple[CodeType, dict[str, Use]]:
    """Return code in which each `super().name` is the load of a new global, and those globals.

    numba knows neither `super` nor, from Python 3.12, the instruction that goes with it.
    """
    steps, binary = list(_steps(code)), bytearray(code.co_code)
    made: dict[str, Use] = {}
    for k, step in enumerate(steps):
        if step[:2] != ("LOAD_GLOBAL", "super") or (found := _chain(steps, k))[0].scope != "super":
            continue
        use, last = found
        # The lowest bit of the argument pushes the NULL that a call needs beside its function.
        argument = (len(code.co_names) + len(made)) << 1 | steps[last].after - step.before - 1
        if argument < 256:  # else it would need a longer instruction, and numba will refuse it
            made[f"super {len(made)}"], binary[step.offset + 1] = use, argument
            start, end = steps[k + 1].offset, steps[last + 1].offset
            binary[start:end] = bytes([dis.opmap["NOP"], 0]) * ((end - start) // 2)
    return code.replace(co_code=bytes(binary), co_names=(*code.co_names, *made)), made


def value_of(function: FunctionType, name: str) -> Any:
    """Return what a closure variable, a global or a built-in name holds now."""
    if name not in function.__code__.co_freevars:
        return function.__globals__.get(name, vars(builtins).get(name, UNBOUND))
    assert function.__closure__
    try:
        return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
    except ValueError:  # the variable has yet to be assigned
        return UNBOUND


def resolve(function: FunctionType, use: Use) -> Any:
    """Return the value of a dotted name, as far as it leads through modules and classes."""
    if use.scope == "variable" and use.name not in function.__code__.co_freevars:
        return UNBOUND
    value = value_of(function, use.name)
    for attribute in use.attributes:
        if (inner := member(value, attribute)) is UNBOUND:
            break
        value = inner
    return value


def member(owner: Any, name: str) -> Any:
    """Return an attribute of a module or of a class."""
    if isinstance(owner, ModuleType):
        return getattr(owner, name, UNBOUND)
    found = inspect.getattr_static(owner, name, UNBOUND) if isinstance(owner, type) else UNBOUND
    return found.__func__ if isinstance(found, staticmethod) else found


def inherited(function: FunctionType, use: Use, owner: type | None) -> Any:
    """Return what `super().name` is in an `owner`, or else in every class that may be meant."""
    start = value_of(function, use.name)
    if not isinstance(start, type):
        return UNBOUND
    if owner and issubclass(owner, start):
        heirs = [owner]
    else:
        heirs = [start]
        for heir in heirs:
            heirs += type.__subclasses__(heir)
    first, *others = (getattr(super(start, heir), use.attributes[0], UNBOUND) for heir in heirs)
    return first if all(other is first for other in others) else UNBOUND
