"""The block library."""

from shakeloop.blocks.actuator import Actuator
from shakeloop.blocks.arithmetic import Abs, Gain, Product, Sum
from shakeloop.blocks.delays import TransportDelay, VariableDelay
from shakeloop.blocks.filters import AntiAlias, Derivative, LowPass, PhaseLead, TransferFunction
from shakeloop.blocks.function import ODE, Function
from shakeloop.blocks.ground import GroundMotion
from shakeloop.blocks.nonlinear import (
    Backlash,
    DeadZone,
    Lookup,
    Quantiser,
    RateLimiter,
    Relay,
    Saturation,
)
from shakeloop.blocks.pid import PI, PID
from shakeloop.blocks.routing import Demux, Mux, Scope, Switch
from shakeloop.blocks.sampling import Converter, FirstOrderHold, Sensor, UnitDelay, ZeroOrderHold
from shakeloop.blocks.sources import Chirp, Constant, Noise, Pulse, Ramp, Sine, Step, Table
from shakeloop.blocks.state_space import Integrator, StateSpace
from shakeloop.blocks.structure import NumericalSubstructure, ShearFrame, Specimen, Structure

__all__ = [
    "ODE",
    "PI",
    "PID",
    "Abs",
    "Actuator",
    "AntiAlias",
    "Backlash",
    "Chirp",
    "Constant",
    "Converter",
    "DeadZone",
    "Demux",
    "Derivative",
    "FirstOrderHold",
    "Function",
    "Gain",
    "GroundMotion",
    "Integrator",
    "Lookup",
    "LowPass",
    "Mux",
    "Noise",
    "NumericalSubstructure",
    "PhaseLead",
    "Product",
    "Pulse",
    "Quantiser",
    "Ramp",
    "RateLimiter",
    "Relay",
    "Saturation",
    "Scope",
    "Sensor",
    "ShearFrame",
    "Sine",
    "Specimen",
    "StateSpace",
    "Step",
    "Structure",
    "Sum",
    "Switch",
    "Table",
    "TransferFunction",
    "TransportDelay",
    "UnitDelay",
    "VariableDelay",
    "ZeroOrderHold",
]
