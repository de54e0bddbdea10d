"""The block library."""

from shakeloop.blocks import (
    controllers,
    estimation,
    identifiers,
    measures,
    safety,
    structural,
    transitions,
)
from shakeloop.blocks.arithmetic import Abs, Gain, Product, Sum
from shakeloop.blocks.controllers import *  # noqa: F403
from shakeloop.blocks.delays import TransportDelay, VariableDelay
from shakeloop.blocks.estimation import *  # noqa: F403
from shakeloop.blocks.filters import AntiAlias, Derivative, LowPass, PhaseLead, TransferFunction
from shakeloop.blocks.function import ODE, Function
from shakeloop.blocks.ground import GroundMotion
from shakeloop.blocks.identifiers import *  # noqa: F403
from shakeloop.blocks.measures import *  # noqa: F403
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
from shakeloop.blocks.python_control import ControlSystem
from shakeloop.blocks.routing import Demux, Mux, Scope, Switch
from shakeloop.blocks.safety import *  # noqa: F403
from shakeloop.blocks.sampling import Converter, FirstOrderHold, Sensor, UnitDelay, ZeroOrderHold
from shakeloop.blocks.sources import Chirp, Constant, Noise, Pulse, Ramp, Sine, Step, Table
from shakeloop.blocks.state_space import Integrator, StateSpace
from shakeloop.blocks.structural import *  # noqa: F403
from shakeloop.blocks.transitions import *  # noqa: F403

__all__ = [
    "ODE",
    "PI",
    "PID",
    "Abs",
    "AntiAlias",
    "Backlash",
    "Chirp",
    "Constant",
    "ControlSystem",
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
    "Sine",
    "StateSpace",
    "Step",
    "Sum",
    "Switch",
    "Table",
    "TransferFunction",
    "TransportDelay",
    "UnitDelay",
    "VariableDelay",
    "ZeroOrderHold",
]
__all__ += controllers.__all__
__all__ += estimation.__all__
__all__ += identifiers.__all__
__all__ += measures.__all__
__all__ += safety.__all__
__all__ += structural.__all__
__all__ += transitions.__all__
