"""Many runs at once: sweeps, Monte Carlo and tuning."""

from shakeloop.diagrams.sweeps.cases import monte_carlo
from shakeloop.diagrams.sweeps.running import sweep
from shakeloop.diagrams.sweeps.table import Sweep
from shakeloop.diagrams.sweeps.tuning import Tuning, tune

__all__ = ["Sweep", "Tuning", "monte_carlo", "sweep", "tune"]
