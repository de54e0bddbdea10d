"""Diagrams, their runs and their results."""

from shakeloop.diagrams.diagram import Diagram
from shakeloop.diagrams.response import response
from shakeloop.diagrams.result import Log, Result
from shakeloop.diagrams.simulation import Simulation

__all__ = ["Diagram", "Log", "Result", "Simulation", "response"]
