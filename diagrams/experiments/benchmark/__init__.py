"""The RTHS benchmark control problem of Silva, Gomez, Maghareh, Dyke and Spencer (2020).

>>> criteria = sl.benchmark.evaluate(sl.benchmark.diagram(case=1).run())
>>> round(criteria.J1, 2)
4.64
"""

from shakeloop.diagrams.experiments.benchmark.controllers import sample_controller
from shakeloop.diagrams.experiments.benchmark.criteria import Criteria, evaluate, plot
from shakeloop.diagrams.experiments.benchmark.loop import diagram
from shakeloop.diagrams.experiments.benchmark.problem import (
    CAPACITY,
    RATE,
    Plant,
    partition,
    perturbed_plant,
)

__all__ = [
    "CAPACITY",
    "RATE",
    "Criteria",
    "Plant",
    "diagram",
    "evaluate",
    "partition",
    "perturbed_plant",
    "plot",
    "sample_controller",
]
