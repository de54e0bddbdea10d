"""Error measures while a test runs. `sl.analysis` has each of them as a function too."""

from shakeloop.blocks.measures.ellipse import PAEI
from shakeloop.blocks.measures.sums import CumulativeError, EnergyError, TrackingIndicator

__all__ = ["PAEI", "CumulativeError", "EnergyError", "TrackingIndicator"]
