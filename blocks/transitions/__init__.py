"""Rate transitions."""

from shakeloop.blocks.transitions.amri import AMRI
from shakeloop.blocks.transitions.polynomial import RateTransition

__all__ = ["AMRI", "RateTransition"]
