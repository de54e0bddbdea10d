"""Block-diagram simulation for structural dynamics and real-time hybrid simulation."""

from shakeloop import analysis, blocks, identification, records, structures
from shakeloop.blocks.base import Block, Setup
from shakeloop.blocks.fields import Guard, Input, Output, State, Work
from shakeloop.blocks.linear_form import Linear
from shakeloop.blocks.signals import Signal
from shakeloop.diagrams import Diagram, Log, Result, Simulation, response
from shakeloop.diagrams.experiments import benchmark, laboratory, reform
from shakeloop.errors import (
    DiagramError,
    Interrupted,
    ParameterError,
    RecordError,
    ShakeloopError,
    ShakeloopWarning,
    SimulationError,
)
from shakeloop.solvers import integrators
from shakeloop.solvers.noise import normal, uniform

__all__ = [
    "Block",
    "Diagram",
    "DiagramError",
    "Guard",
    "Input",
    "Interrupted",
    "Linear",
    "Log",
    "Output",
    "ParameterError",
    "RecordError",
    "Result",
    "Setup",
    "ShakeloopError",
    "ShakeloopWarning",
    "Signal",
    "Simulation",
    "SimulationError",
    "State",
    "Work",
    "analysis",
    "benchmark",
    "blocks",
    "identification",
    "integrators",
    "laboratory",
    "normal",
    "records",
    "reform",
    "response",
    "structures",
    "uniform",
]
