"""The loop in jaxonomy, with RK4. Its first run compiles, and later ones are warm.

Its cost of recording a step grows with the length of the run, so its timed runs record nothing.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import jaxonomy
import numpy as np
from jaxonomy import library

from peers import loop


class Controller(jaxonomy.LeafSystem):
    def __init__(self) -> None:
        super().__init__()
        self.declare_input_port()
        self.declare_input_port()
        self.declare_discrete_state(default_value=jnp.zeros(loop.SAMPLED_STATES))
        self.declare_periodic_update(self.tick, period=loop.STEP, offset=0.0)
        for k in (loop.COMMAND, loop.FEEDBACK):
            self.declare_output_port(
                lambda time, state, *inputs, k=k: state.discrete_state[k], requires_inputs=False
            )

    def tick(self, time: Any, state: Any, target: Any, plant: Any) -> Any:
        return jnp.array(loop.tick(state.discrete_state, jnp.squeeze(target), *plant))


def prepare(until: float) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    logging.getLogger("jaxonomy").setLevel(logging.ERROR)
    builder = jaxonomy.DiagramBuilder()
    quake = builder.add(library.SourceBlock(lambda t: jnp.interp(t, loop.TIME, loop.GROUND)))
    reference, numerical, plant = (
        builder.add(library.LTISystem(A, B, C, np.zeros((len(C), B.shape[1]))))
        for A, B, C in (loop.REFERENCE, loop.NUMERICAL, loop.PLANT)
    )
    controller, loads = builder.add(Controller()), builder.add(library.Multiplexer(2))
    for source, i, target, j in [
        (quake, 0, reference, 0),
        (quake, 0, loads, 0),
        (controller, 1, loads, 1),
        (loads, 0, numerical, 0),
        (numerical, 0, controller, 0),
        (plant, 0, controller, 1),
        (controller, 0, plant, 0),
    ]:
        builder.connect(source.output_ports[i], target.input_ports[j])
    diagram = builder.build()
    context = diagram.create_context()
    steps = int(until / loop.STEP) + 10
    options = jaxonomy.SimulatorOptions(
        ode_solver_method="rk4",
        max_minor_step_size=loop.STEP,
        max_major_steps=steps,
        buffer_length=steps,
    )
    simulate = partial(jaxonomy.simulate, diagram, context, (0.0, until), options=options)
    logged = simulate(recorded_signals={"floor": numerical.output_ports[0]})

    def run() -> tuple[np.ndarray, np.ndarray]:
        last = numerical.output_ports[0].eval(simulate().context)
        return np.asarray(logged.time), np.append(np.ravel(logged.outputs["floor"])[:-1], last)

    return run
