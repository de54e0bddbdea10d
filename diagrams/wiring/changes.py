"""Finds a parameter or a state by its name, such as "frame.storeys[0]", and changes it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from ...blocks.base import Block
from ...blocks.fields import State
from ...support import checks
from ...support.errors import ParameterError, UnknownName
from .contents import Wiring
from .variables import Variables, owner_of

Path = tuple[str | int, ...]


@dataclasses.dataclass(frozen=True)
class Target:
    block: str  # its full name
    path: Path  # attributes and indices within it
    is_state: bool
    original: Block = dataclasses.field(compare=False)  # as the diagram holds it


Changes = list[tuple[Target, Any]]


def find(
    diagram: Wiring, name: str, prefix: str = "", variables: Variables | None = None
) -> Target:
    """Look up a name in a diagram, whose own full name and a dot are `prefix`.

    With a prefix, `variables` are those of the outermost diagram.
    """
    part: Any = diagram
    rest, outer = str(name), prefix
    if owner_of(diagram, rest):
        raise ParameterError(
            f"{name!r} is a variable, which is fixed once a run has started. Give it in "
            'parameters={...}, or set a "block.parameter".'
        )
    while isinstance(part, Wiring):
        head, _, rest = rest.partition(".")
        if not rest and part._variables:
            advice = checks.suggestion(head, part._variables)
            raise UnknownName(f'{name!r} is no variable and no "block.parameter". {advice}')
        if head not in part._placements or not rest:
            advice = checks.suggestion(head, part.blocks) if rest else 'Write "block.parameter".'
            raise UnknownName(f"{name!r} names no parameter of a block. {advice}")
        part, prefix = part[head], f"{prefix}{head}."
    if variables or not outer:
        part = (variables or Variables.of(diagram)).block(prefix[:-1], part)
    path = tuple(int(i) if i else key for key, i in re.findall(r"(\w+)|\[(-?\d+)\]", rest))
    states = [k for k, kind in part.declarations().items() if type(kind) is State]
    known = [*(f.name for f in dataclasses.fields(part)), *states]
    aliases = part.aliases()
    if rest in aliases and rest not in known:  # an FMU's names hold dots, as in "valve.gain"
        path = aliases[rest]
    elif path and path[0] not in known and path[0] in aliases:
        path = (*aliases[path[0]], *path[1:])
    if not path or path[0] not in known:
        advice = checks.suggestion(rest, [*known, *aliases])
        raise UnknownName(f"Block {prefix[:-1]!r} has no parameter or state {rest!r}. {advice}")
    return Target(prefix[:-1], path, path[0] in states, part)


def check_name(diagram: Wiring, name: str) -> None:
    """Refuse a name that a run could not take in its `parameters`."""
    if not owner_of(diagram, name):
        find(diagram, name)


def find_all(diagram: Wiring, values: Mapping[str, Any]) -> Changes:
    variables = Variables.of(diagram)
    return [(find(diagram, k, "", variables), variables.value("", v)) for k, v in values.items()]


def changed(wanted: Changes, running: Mapping[str, Block] | None = None) -> dict[str, Block]:
    """Return the blocks whose parameters change, each checked once with all new values in place.

    During a run, `running` holds the blocks that already differ from the diagram's.
    """
    by_block: dict[str, tuple[Block, dict[Path, Any]]] = {}
    for target, value in wanted:
        if not target.is_state:
            block, paths = by_block.get(target.block, (target.original, {}))
            # A new value for a whole list replaces earlier ones for its elements.
            kept = {path: v for path, v in paths.items() if path[: len(target.path)] != target.path}
            by_block[target.block] = block, kept | {target.path: value}
    blocks = {}
    for name, (original, paths) in by_block.items():
        old = (running or {}).get(name, original)
        try:
            new = _replaced(old, paths)
            vars(new)["_line"] = original._line
            blocks[name] = new if running is None else new.continued(old)
        except (ParameterError, LookupError, TypeError, ValueError) as error:
            raise ParameterError(f"Block {name!r} cannot take the change: {error}") from None
    return blocks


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
