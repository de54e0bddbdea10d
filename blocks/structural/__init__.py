"""Structures, specimens, actuators and their commands."""

from shakeloop.blocks.structural.actuator import Actuator
from shakeloop.blocks.structural.building import Building
from shakeloop.blocks.structural.commands import PredictorCorrector, RampAndHold
from shakeloop.blocks.structural.hydraulics import HydraulicActuator
from shakeloop.blocks.structural.restoring import RestoringForce
from shakeloop.blocks.structural.structures import (
    NumericalSubstructure,
    ShearFrame,
    Specimen,
    Structure,
)

__all__ = [
    "Actuator",
    "Building",
    "HydraulicActuator",
    "NumericalSubstructure",
    "PredictorCorrector",
    "RampAndHold",
    "RestoringForce",
    "ShearFrame",
    "Specimen",
    "Structure",
]
