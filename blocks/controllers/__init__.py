"""Controllers and compensators for the actuators of a hybrid test."""

from shakeloop.blocks.controllers.self_tuning import SelfTuningController

__all__ = ["SelfTuningController"]
