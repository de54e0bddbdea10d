"""Finds a parameter or a state by its name, such as "frame.storeys[0]", and changes it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from shakeloop.blocks.base import Block
from shakeloop.blocks.fields import State
from shakeloop.diagrams.wiring import Wiring
from shakeloop.errors import ParameterError, UnknownName
from shakeloop.solvers import checks

Path = tuple[str | int, ...]


@dataclasses.dataclass(frozen=True)
class Target:
    block: str  # its full name
    path: Path  # attributes and indices within it
    is_state: bool


def find(diagram: Wiring, name: str, prefix: str = "") -> Target:
    """Look up a name in a diagram, whose own full name and a dot are `prefix`."""
    part: Any = diagram
    rest = str(name)
    while isinstance(part, Wiring):
        head, _, rest = rest.partition(".")
        if head not in part.blocks or not rest:
            advice = checks.suggestion(head, part.blocks) if rest else 'Write "block.parameter".'
            raise UnknownName(f"{name!r} names no parameter of a block. {advice}")
        part, prefix = part[head], f"{prefix}{head}."
    path = tuple(int(i) if i else key for key, i in re.findall(r"(\w+)|\[(-?\d+)\]", rest))
    states = [k for k, kind in part.declarations().items() if type(kind) is State]
    known = [*(f.name for f in dataclasses.fields(part)), *states]
    if path and path[0] not in known and path[0] in getattr(part, "defaults", ()):
        path = ("parameters", *path)  # an argument of a user's function
    if not path or path[0] not in known:
        advice = checks.suggestion(rest, [*known, *getattr(part, "defaults", ())])
        raise UnknownName(f"Block {prefix[:-1]!r} has no parameter or state {rest!r}. {advice}")
    return Target(prefix[:-1], path, path[0] in states)


def changed(block: Block, name: str, changes: Mapping[Path, Any]) -> Block:
    """Return a block with new values. It is checked once, with all of them in place."""
    try:
        return _replaced(block, changes)
    except (ParameterError, LookupError, TypeError, ValueError) as error:
        raise ParameterError(f"Block {name!r} cannot take the change: {error}") from None


def _replaced(old: Any, changes: Mapping[Path, Any]) -> Any:
    new: dict[Any, Any] = {}
    old = changes.get((), old)
    for key in dict.fromkeys(path[0] for path in changes if path):
        inner = {path[1:]: value for path, value in changes.items() if path[:1] == (key,)}
        new[key] = _replaced(
            None if () in inner and not isinstance(key, int) else _member(old, key), inner
        )
    if not new:
        return old
    if dataclasses.is_dataclass(old) and not isinstance(old, type):
        return dataclasses.replace(old, **new)
    items = dict(old) if isinstance(old, Mapping) else list(old)
    for key, value in new.items():
        items[key] = value
    return items


def _member(owner: Any, key: str | int) -> Any:
    if isinstance(key, int) and isinstance(owner, Sized) and not -len(owner) <= key < len(owner):
        raise LookupError(f"[{key}] is not among its elements 0 to {len(owner) - 1}.")
    if isinstance(key, int) or isinstance(owner, Mapping):
        return owner[key]
    if not hasattr(owner, key):
        raise LookupError(f"{type(owner).__name__} has no parameter {key!r}.")
    return getattr(owner, key)


def set_state(state: np.ndarray, target: Target, value: Any) -> None:
    name = f"{target.block}.{target.path[0]}"
    index: Any = (*target.path[1:], ...)
    try:
        chosen = state[index]
    except IndexError:
        raise ParameterError(
            f"{name} has shape {state.shape}, so it has no such element."
        ) from None
    values = checks.array(name, value)
    if values.size not in (1, chosen.size):
        raise ParameterError(f"{name} holds {chosen.size} numbers, but was given {values.size}.")
    chosen[...] = values.reshape(chosen.shape if values.size > 1 else ())
