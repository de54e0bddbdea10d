"""Runs one block on its own."""

from __future__ import annotations

import copy
from typing import Any, Unpack

from shakeloop.blocks.signals import Part, Port
from shakeloop.diagrams.diagram import Diagram, RunOptions
from shakeloop.diagrams.result import Log
from shakeloop.errors import DiagramError


def response(
    block: Part,
    *sources: Any,
    port: str | None = None,
    until: float | None = None,
    step: float | None = None,
    **options: Unpack[RunOptions],
) -> Log:
    """Return a block's output, or that named `port`, given numbers or source blocks as inputs.

    >>> sl.response(blocks.Gain(3), blocks.Ramp(), until=1, step=0.5).values
    array([0. , 1.5, 3. ])
    """
    d = Diagram()
    d.add(block)
    if len(sources) > len(inputs := block.input_names()):
        raise DiagramError(f"{len(sources)} sources were given for the inputs {inputs}.")
    for name, source in zip(inputs, sources, strict=False):
        d.connect(
            d.add(copy.copy(source)) if isinstance(source, Part) else source, Port(block, name)
        )
    d.log(response=block if port is None else getattr(block, port))
    return d.run(until, step, **options)["response"]
