"""Structures, specimens and actuators."""

from shakeloop.blocks.structural.actuator import Actuator
from shakeloop.blocks.structural.restoring import RestoringForce
from shakeloop.blocks.structural.structures import (
    NumericalSubstructure,
    ShearFrame,
    Specimen,
    Structure,
)

__all__ = [
    "Actuator",
    "NumericalSubstructure",
    "RestoringForce",
    "ShearFrame",
    "Specimen",
    "Structure",
]
