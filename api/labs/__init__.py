"""What the lab sheets in gallery/labs use: checks, sliders, and a building to identify."""

from shakeloop.labs.exercises import unknown_building
from shakeloop.labs.marking import check, explore

__all__ = ["check", "explore", "unknown_building"]
