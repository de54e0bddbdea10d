"""Hands the signals and states of a run from one plan to the next, after a change of form."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...blocks.fields import History
from .memory import Memory
from .nodes import Node


def check_motion_lasts(nodes: list[Node], memory: Memory, named: Mapping[str, Node]) -> None:
    """Refuse to lose the motion of one of the earlier `nodes`, as it gains or loses a rate."""
    for old in nodes:
        new = named.get(old.name)
        if new is None or new.sampled == old.sampled:
            continue
        lost = [k for k in old.states if k not in new.states or new.block._rate_recasts_states]
        if any(memory.view(old, name).any() for name in lost):
            raise new.error(
                "it has different states when it is sampled, so it cannot gain or lose a rate "
                "while it moves. Give it the rate from the start, or switch between two blocks."
            )


def carry_over(earlier: Memory, later: Memory) -> None:
    """Copy each field that has the same name in both."""
    old, new = earlier.layout(), later.layout()
    for name in old.keys() & new.keys():
        node, field = new[name]
        source, target = earlier.view(*old[name]), later.view(node, field)
        if isinstance(node.fields[field], History) and len(target) > len(source):
            # Repeated, a ring has each entry where the longer ring will look for it.
            source = np.resize(source, (len(target), *source.shape[1:]))
        if source.shape != target.shape:
            raise node.error(
                f"the new parameters change the size of {field!r}, which a run cannot follow."
            )
        target[...] = source
