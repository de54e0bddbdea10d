"""The sample controller, and how any other takes its place."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from shakeloop import blocks
from shakeloop.blocks.signals import Part, Port, Signal
from shakeloop.diagrams.diagram import Diagram
from shakeloop.diagrams.experiments.benchmark import tunings
from shakeloop.diagrams.experiments.benchmark.problem import RANGE, RATE, RESOLUTION
from shakeloop.errors import DiagramError
from shakeloop.solvers import checks


def sample_controller() -> Diagram:
    """Return the benchmark's phase lead and PI, each between a pair of converters."""
    d = Diagram()

    def digital(source: Signal, block: Part, name: str) -> Signal:
        into = d.add(blocks.Converter(RESOLUTION, RANGE), f"{name}_in")
        out = d.add(blocks.Converter(RESOLUTION, RANGE), f"{name}_out")
        d.connect(source, into)
        d.connect(into, d.add(block, name))
        d.connect(block, out)
        return out

    zero, pole = 168.6036181018 / math.tau, 8570.3973394443 / math.tau
    led = digital(d.input("target"), blocks.PhaseLead(50.8316336027, zero, pole, rate=RATE), "lead")
    d.output(command=digital(led - d.input("measured"), blocks.PI(2, 95, rate=RATE), "pi"))
    return d


CONTROLLERS: dict[str, Callable[[], Part]] = {
    "sample": sample_controller,
    "self-tuning": tunings.self_tuning,
    "best": tunings.self_tuning,
}


def add_controller(d: Diagram, controller: Any, signals: Mapping[str, Signal]) -> Signal:
    """Add a controller, wire each of its inputs by name, and return its command."""
    if isinstance(controller, str):
        checks.choice("controller", controller, CONTROLLERS)
        controller = CONTROLLERS[controller]()
    elif not isinstance(controller, Part | type) and callable(controller):
        controller = blocks.Function(controller, rate=RATE)
    d.add(controller, "controller")
    inputs, outputs = controller.input_names(), controller.output_names()
    for name in inputs:
        if name in signals or len(inputs) == 1:
            d.connect(signals.get(name, signals["target"]), Port(controller, name))
        elif not _is_optional(controller, name):
            raise DiagramError(
                f"The benchmark has no signal for the controller's input {name!r}. "
                f"Name each input one of: {', '.join(signals)}."
            )
    if len(outputs) != 1 and "command" not in outputs:
        raise DiagramError("The controller must have one output, or one that is named 'command'.")
    return Port(controller, outputs[0] if len(outputs) == 1 else "command")


def _is_optional(controller: Any, name: str) -> bool:
    ports = controller._inputs if isinstance(controller, Diagram) else controller.declarations()
    return ports[name].default is not None
