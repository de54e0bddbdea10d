"""Reads a kernel's bytecode to find everything that it reaches."""

from __future__ import annotations

import dis
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from shakeloop.solvers.kernels import primitives

# numba has its own versions of what it supports from these.
_LIBRARIES = {"numba", "numpy", "scipy", "cmath", "math", "operator", "random", "builtins"}


class NotCompilable(Exception):
    """The kernel can run only as plain Python."""


def own_function(value: Any) -> FunctionType | None:
    """Return the Python function behind `value`, if it is to be compiled along with the kernel."""
    if type(value).__module__.startswith("numba."):
        value = getattr(value, "py_func", None)
    return value if isinstance(value, FunctionType) and not _in_library(value) else None


def _in_library(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return str(module).partition(".")[0] in _LIBRARIES


@lru_cache(maxsize=4096)
def _names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the attributes and the globals that `code` and the code nested in it name."""
    attributes, global_names = set(), set()
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
            attributes.add(instruction.argval)
        elif instruction.opname == "LOAD_GLOBAL":
            global_names.add(instruction.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            attributes.update(_names(constant)[0])
            global_names.update(_names(constant)[1])
    return tuple(sorted(attributes)), tuple(sorted(global_names))


def _references(function: FunctionType) -> Iterator[Any]:
    """Yield the globals, closure variables and defaults that a function uses."""
    attributes, global_names = _names(function.__code__)
    pending = [function.__globals__.get(name, name) for name in global_names]
    pending += [cell.cell_contents for cell in function.__closure__ or ()]
    pending += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    opened = set()
    for value in pending:
        yield value
        if isinstance(value, ModuleType | type) and not _in_library(value) and value not in opened:
            opened.add(value)
            members = (inspect.getattr_static(value, name, None) for name in attributes)
            pending += [getattr(member, "__func__", member) for member in members]


def attributes_used(kernel: Callable[..., Any], owner: type) -> frozenset[str]:
    """Return every attribute named by a kernel, its helpers and the `owner`'s methods it calls."""
    shipped = _is_shipped(kernel) and owner.__module__.startswith("shakeloop.")
    return (_remembered_attributes if shipped else _attributes)(kernel, owner)


def _is_shipped(function: Any) -> bool:
    """The library's own functions reach only its own code, so each is read once in a process."""
    ours = str(function.__module__).startswith("shakeloop.") and not function.__closure__
    return ours and function.__code__.co_filename != "<string>"


def _attributes(kernel: Callable[..., Any], owner: type) -> frozenset[str]:
    used: set[str] = set()
    reached = [own_function(kernel)]
    for function in reached:
        if function is None or function.__module__ == primitives.__name__:
            continue
        attributes, global_names = _names(function.__code__)
        used.update(attributes, {"getattr"}.intersection(global_names))
        members = [getattr(owner, name, None) for name in attributes]
        for helper in map(own_function, [*members, *_references(function)]):
            if helper not in reached:
                reached.append(helper)
    return frozenset(used)


_remembered_attributes = lru_cache(maxsize=4096)(_attributes)


@cache
def _remembered_fingerprint(function: FunctionType) -> str:
    return fingerprint(function, afresh=True)


def fingerprint(*values: Any, afresh: bool = False) -> str:
    """Return a hash that changes with any code or constant that the values reach."""
    digest = hashlib.blake2b(sys.version.encode(), digest_size=12)
    seen: dict[FunctionType, int] = {}

    def feed(value: Any) -> None:
        digest.update(f"|{type(value).__name__}:".encode())
        if (function := own_function(value)) and not afresh and _is_shipped(function):
            feed(_remembered_fingerprint(function))
        elif function:
            fresh = function not in seen
            feed(seen.setdefault(function, len(seen)))
            if function.__module__ == primitives.__name__:  # its compiled form is another
                feed(function.__name__)
            elif fresh:
                feed((function.__code__, *_references(function)))
        elif isinstance(value, CodeType):
            feed((value.co_code, value.co_exceptiontable, value.co_consts, value.co_names))
            feed((value.co_varnames, value.co_freevars, value.co_argcount, value.co_flags & 0xF))
        elif isinstance(value, tuple):
            digest.update(f"{len(value)}{getattr(value, '_fields', '')}".encode())
            for item in value:
                feed(item)
        else:
            digest.update(_spelling(value))

    feed(values)
    return digest.hexdigest()


def _spelling(value: Any) -> bytes:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if value is None or value is ... or isinstance(value, int | float | complex | str | bytes):
        return repr(value).encode()
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value))).encode()
    named = isinstance(value, ModuleType | type | BuiltinFunctionType | np.ufunc)
    if named or (_in_library(value) and hasattr(value, "__name__")):
        return f"{getattr(value, '__module__', '')}.{value.__name__}".encode()
    raise NotCompilable(f"it uses a Python object of type {type(value).__name__}")
