"""Controllers and compensators for the actuators of a hybrid test."""

from shakeloop.blocks.controllers.extrapolation import InverseCompensator, PolynomialCompensator
from shakeloop.blocks.controllers.lqg import FeedforwardLQG
from shakeloop.blocks.controllers.self_tuning import SelfTuningController
from shakeloop.blocks.controllers.time_series import AdaptiveTimeSeries

__all__ = [
    "AdaptiveTimeSeries",
    "FeedforwardLQG",
    "InverseCompensator",
    "PolynomialCompensator",
    "SelfTuningController",
]
