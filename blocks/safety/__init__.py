"""Indicators that watch a hybrid test, and the stop that ends it safely."""

from shakeloop.blocks.safety.sensitivity import SensitivityIndicator
from shakeloop.blocks.safety.stop import EmergencyStop

__all__ = ["EmergencyStop", "SensitivityIndicator"]
