"""The benchmark's numbers, as in the companion code of Silva et al. (2020), MSSP 135:106381."""

from __future__ import annotations

import dataclasses
import functools
import math
from dataclasses import dataclass, field

import numpy as np

from shakeloop import blocks, structures
from shakeloop.records import Record, el_centro
from shakeloop.solvers import checks

RATE = 4096  # Hz
SCALE = 0.4
CAPACITY = 8900.0  # N
DISPLACEMENT_NOISE = math.sqrt(6.25e-14 * RATE)  # m, from the noise power
FORCE_NOISE = math.sqrt(1.16e-3 * RATE)  # N
RESOLUTION, RANGE = 2.0**-18, 3.8  # of the converters, applied directly to metres

CASES = {1: (1000, 0.05), 2: (1100, 0.04), 3: (1300, 0.03), 4: (1000, 0.03)}  # kg, damping
STIFFNESS = (  # N/m; full, because the joints' rotations were condensed out
    (26054883.879603837, -23133938.877108198, 5937035.463339146),
    (-23133938.877108198, 32560774.186380334, -14419970.777236981),
    (5937035.463339146, -14419970.777236981, 9267275.506224312),
)


@dataclass(frozen=True)
class Plant:
    """The actuator, and the specimen's mass (kg), stiffness (N/m) and damping ratio.

    A spring `law` takes the place of the stiffness, in the reference structure too.
    """

    actuator: blocks.Actuator = field(default_factory=blocks.Actuator)
    mass: float = 29.13
    stiffness: float = 1.19e6
    damping_ratio: float = 0.0097
    law: structures.Spring | None = None

    def __post_init__(self) -> None:
        checks.positive("mass", self.mass)
        checks.positive("stiffness", self.stiffness)
        checks.non_negative("damping_ratio", self.damping_ratio)

    @property
    def dashpot(self) -> float:
        """The specimen's damping in N s/m."""
        return 2 * self.damping_ratio * math.sqrt(self.mass * self.stiffness)

    def specimen(self) -> blocks.Specimen:
        """Return a new block for the specimen."""
        return blocks.Specimen(self.mass, self.dashpot, self.law or self.stiffness)


def perturbed_plant(seed: int) -> Plant:
    """Draw a plant from the benchmark's independent normal distributions."""
    nominal = Plant()
    draw = np.random.default_rng(checks.whole("seed", seed)).normal
    spreads = {"beta1": 3.3, "beta2": 3.3e3, "a3": 1.3}
    drawn = {name: draw(getattr(nominal.actuator, name), std) for name, std in spreads.items()}
    actuator = dataclasses.replace(nominal.actuator, **drawn)
    return Plant(actuator, stiffness=draw(nominal.stiffness, 5e4))


def partition(case: int, plant: Plant | None = None) -> structures.Partition:
    """Return a case's three-storey frame, with the specimen taken out of its first storey."""
    checks.choice("case", case, CASES)
    plant = plant or Plant()
    mass, damping = CASES[case]
    M = [mass] * 3
    frame = structures.LinearStructure(
        M, structures.modal_damping(M, STIFFNESS, damping), STIFFNESS
    )
    return structures.partition(
        frame, mass=plant.mass, damping=plant.dashpot, stiffness=plant.stiffness
    )


@functools.cache
def padded_el_centro() -> Record:
    return el_centro().padded(5, 5)
