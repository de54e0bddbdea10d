"""Chooses one of pymoo's algorithms by name, and runs it a generation at a time."""

from __future__ import annotations

import copy
from typing import Any

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.core.algorithm import Algorithm
from pymoo.core.evaluator import Evaluator
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination
from pymoo.problems.static import StaticProblem

from shakeloop.errors import ParameterError
from shakeloop.identification.optimisers import AMALGAM, HypercubeGA
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array

_NAMED = {"ga": GA, "hypercube": HypercubeGA, "nsga2": NSGA2, "spea2": SPEA2, "amalgam": AMALGAM}


def chosen(algorithm: Any, objectives: int, population: int) -> Any:
    """Return a fresh algorithm for a name, for None, or for one that the user has made."""
    if isinstance(algorithm, Algorithm):
        return copy.deepcopy(algorithm)
    name = ("ga" if objectives == 1 else "nsga2") if algorithm is None else algorithm
    checks.choice("algorithm, unless it is one of pymoo's,", name, _NAMED)
    if objectives > 1 and name in ("ga", "hypercube"):
        raise ParameterError(f"{name!r} takes one objective. Use 'nsga2', 'spea2' or 'amalgam'.")
    if objectives == 1 and name in ("nsga2", "spea2"):
        raise ParameterError(
            f"{name!r} is for several objectives. Use 'ga', 'hypercube' or 'amalgam'."
        )
    # SPEA2's default survival is one shared object, which keeps the scales of earlier problems.
    return copy.deepcopy(_NAMED[name](pop_size=population))


class Search:
    def __init__(self, algorithm: Any, bounds: Array, objectives: int, population: int, seed: int):
        self.problem = Problem(len(bounds), objectives, 1, xl=bounds[:, 0], xu=bounds[:, 1])
        self.algorithm = chosen(algorithm, objectives, population)
        self.algorithm.setup(self.problem, termination=NoTermination(), seed=seed)

    def ask(self) -> Array | None:
        """Return the next candidates, one in each row, or None if the search has ended."""
        self.asked = self.algorithm.ask() if self.algorithm.has_next() else None
        return None if self.asked is None else self.asked.get("X").reshape(-1, self.problem.n_var)

    def tell(self, objectives: Array, violations: Array) -> None:
        Evaluator().eval(
            StaticProblem(self.problem, F=objectives, G=violations[:, None]), self.asked
        )
        self.algorithm.tell(infills=self.asked)
