"""Model-based feed-forward with LQG feedback."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from shakeloop.blocks.arithmetic import dot
from shakeloop.blocks.base import Setup
from shakeloop.blocks.controllers.model_based import ModelBased
from shakeloop.blocks.controllers.plant import ORDER, regulator_gain
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array


class FeedforwardLQG(ModelBased):
    """command = the inverse of a fixed model along the target + LQG feedback on the error e.

    The feedback u minimises Σ (|e|² + `effort` |u|²). A Kalman filter on the `measured`
    displacement and `force` gives it the error's state, with an offset of the command and a force
    in the specimen, both of which it cancels. `actuator` and `specimen` are the model. The
    `target` (m) comes with its `velocity` and `acceleration`, and is led by `lead` (s).

    >>> model = blocks.Actuator(), blocks.Specimen(mass=29, damping=114, stiffness=1.2e6)
    >>> d = sl.benchmark.diagram(controller=blocks.FeedforwardLQG(*model, rate=4096))
    >>> sl.benchmark.evaluate(d.run(until=10)).J1
    0.0
    """

    _: KW_ONLY
    effort: float = 0.01

    def check(self) -> None:
        super().check()
        checks.positive("effort", self.effort)

    def _regulator(self) -> Array:
        """Return the feedback in terms of the observer's state."""
        n, states = self.actuators, ORDER * self.actuators
        A, disturbing = np.hsplit(self._observer.transition[:states], [states])
        B, C, R = self._observer.by_command[:states], np.eye(n, states), self.effort * np.eye(n)
        gain = regulator_gain(A, B, C.T @ C, R)
        # The state and the command that hold e at zero against each steady disturbance.
        steady = np.linalg.solve(
            np.block([[np.eye(states) - A, -B], [C, np.zeros((n, n))]]),
            np.vstack([disturbing, np.zeros((n, 2 * n))]),
        )
        return np.hstack([-gain, gain @ steady[:states] + steady[states:]])

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        design = {"K": self._plant.K, "inverse": self._plant.inverse(), "law": self._regulator()}
        return {**super().prepare(setup), **design}

    def step(self) -> None:
        self.aim()
        self.observe(self.measured, self.K)
        self.centre()
        for i in range(len(self.command)):
            self.command[i] = self.feedback[i] = dot(self.law, i, self.error_state)
            for j in range(len(self.command)):
                for order in range(ORDER + 1):
                    self.command[i] += self.inverse[order, i, j] * self.reference[j, order]
        self.predict()
