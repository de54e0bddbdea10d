"""The block library."""

from shakeloop.blocks.arithmetic import Abs, Gain, Product, Sum
from shakeloop.blocks.controllers import (
    AdaptiveTimeSeries,
    FeedforwardLQG,
    InverseCompensator,
    PolynomialCompensator,
    SelfTuningController,
)
from shakeloop.blocks.delays import TransportDelay, VariableDelay
from shakeloop.blocks.estimation import (
    KalmanFilter,
    ParticleFilter,
    RaoBlackwellisedFilter,
    UnscentedFilter,
)
from shakeloop.blocks.filters import AntiAlias, Derivative, LowPass, PhaseLead, TransferFunction
from shakeloop.blocks.function import ODE, Function
from shakeloop.blocks.ground import GroundMotion
from shakeloop.blocks.identifiers import Identifier, MovingIdentifier
from shakeloop.blocks.measures import PAEI, CumulativeError, EnergyError, TrackingIndicator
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
from shakeloop.blocks.safety import EmergencyStop, SensitivityIndicator
from shakeloop.blocks.sampling import Converter, FirstOrderHold, Sensor, UnitDelay, ZeroOrderHold
from shakeloop.blocks.sources import Chirp, Constant, Noise, Pulse, Ramp, Sine, Step, Table
from shakeloop.blocks.state_space import Integrator, StateSpace
from shakeloop.blocks.structural import (
    Actuator,
    Building,
    HydraulicActuator,
    NumericalSubstructure,
    PredictorCorrector,
    RampAndHold,
    RestoringForce,
    ShearFrame,
    Specimen,
    Structure,
)
from shakeloop.blocks.transitions import AMRI, RateTransition

__all__ = [
    "AMRI",
    "ODE",
    "PAEI",
    "PI",
    "PID",
    "Abs",
    "Actuator",
    "AdaptiveTimeSeries",
    "AntiAlias",
    "Backlash",
    "Building",
    "Chirp",
    "Constant",
    "ControlSystem",
    "Converter",
    "CumulativeError",
    "DeadZone",
    "Demux",
    "Derivative",
    "EmergencyStop",
    "EnergyError",
    "FeedforwardLQG",
    "FirstOrderHold",
    "Function",
    "Gain",
    "GroundMotion",
    "HydraulicActuator",
    "Identifier",
    "Integrator",
    "InverseCompensator",
    "KalmanFilter",
    "Lookup",
    "LowPass",
    "MovingIdentifier",
    "Mux",
    "Noise",
    "NumericalSubstructure",
    "ParticleFilter",
    "PhaseLead",
    "PolynomialCompensator",
    "PredictorCorrector",
    "Product",
    "Pulse",
    "Quantiser",
    "Ramp",
    "RampAndHold",
    "RaoBlackwellisedFilter",
    "RateLimiter",
    "RateTransition",
    "Relay",
    "RestoringForce",
    "Saturation",
    "Scope",
    "SelfTuningController",
    "SensitivityIndicator",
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
    "TrackingIndicator",
    "TransferFunction",
    "TransportDelay",
    "UnitDelay",
    "UnscentedFilter",
    "VariableDelay",
    "ZeroOrderHold",
]
