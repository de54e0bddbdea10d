"""Structures, specimens and actuators."""

from shakeloop.blocks.structural.actuator import Actuator
from shakeloop.blocks.structural.linear import (
    NumericalSubstructure,
    ShearFrame,
    Specimen,
    Structure,
)

__all__ = ["Actuator", "NumericalSubstructure", "ShearFrame", "Specimen", "Structure"]
