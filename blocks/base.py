"""The contract between a block and the engine."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from ..solvers.clocks import Clock, Schedule
from ..solvers.kernels.attributes import attributes_used
from ..solvers.kernels.primitives import abort
from ..solvers.kernels.reach import is_ours
from ..support.errors import DiagramError, ParameterError
from ..support.frozen import Frozen
from . import parameters
from .fields import Field, Input, Output
from .jacobian import Jacobian, OperatingPoint
from .linear_form import Linear
from .roles import OUTSIDE_TIME, ROLES
from .signals import Part, Signal, users_line

Kernels = dict[str, Callable[..., Any]]

# What the help of every block of the library ends with.
_COMMON_HELP = """

Other Parameters
----------------
rate : Hz, above 0
    With a rate, the block is sampled at offset + k / rate, and holds its outputs in between.
    A block that says above that it takes no rate takes no offset either.
offset : s, 0 or more
    The time of the first tick.
compiled
    False runs the block as plain Python. True makes it an error if it cannot be compiled.
"""


@dataclass(frozen=True)
class Setup:
    """What a block may know of its run, as handed to `Block.prepare` and `Block.linear`.

    Attributes
    ----------
    width
        The block's own number of channels, which its inputs and parameters decide.
    widths
        The width of each port, by name.
    dt : s
        The period of the block's clock, or 0 if it has none.
    until : s
        The end of the run.
    instant_rate : 1/s
        The number of ticks in a second, summed over all clocks of the diagram.
    mode
        What the block's `mode` method last returned, or None.

    Examples
    --------
    >>> class Period(sl.Block):
    ...     y = sl.Output()
    ...
    ...     def prepare(self, setup):
    ...         return {"milliseconds": 1000 * setup.dt}
    ...
    ...     def step(self):
    ...         self.y = self.milliseconds
    >>> sl.response(Period(rate=50, compiled=False), until=0).values
    array([20.])
    """

    width: int
    widths: Mapping[str, int]
    dt: float
    until: float
    instant_rate: float
    mode: Any = None


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class _Parameters(Part, Frozen):
    """What sets a block's parameters apart from those of other frozen classes."""

    _by_value = False  # each block is a thing of its own, with its own wires

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise DiagramError(
                f"{cls.__name__} defines __init__. List a block's parameters as annotations, "
                "such as `k: float = 1.0`, and derive other values in properties."
            )
        if cls.__doc__ and is_ours(cls):
            described, mark, examples = inspect.cleandoc(cls.__doc__).partition("\n\nExamples\n")
            cls.__doc__ = described + _COMMON_HELP + mark[1:] + examples
        super().__init_subclass__()

    def _instead_of_setting(self, name: str) -> str:
        if name in self.input_names():
            return f"{name} is an input: wire it with connect(source, block.{name})."
        return (
            f"Give {name} when you make it, or for one run with "
            f'run(parameters={{"block name.{name}": value}}), or during a run with set.'
        )


class Block(_Parameters):
    """The base of every block: parameters and equations, with no run state.

    A subclass lists its parameters as annotations, declares `Input`, `Output` and `State` fields,
    and defines some of the methods below. They are compiled, and in them `self` holds each field
    as an array, the time `t` in s, and the clock's period `dt` and `tick`.

    - `output` sets the outputs from states and inputs. It may be called many times at one time.
    - `derivative` sets `x_dot` for each continuous state `x`.
    - `update` sets the next states, at a tick, after all outputs.
    - `step` does the work of `output` and `update` together, once a tick.
    - `commit` is an `update` that needs no clock: it follows every instant.
    - `arrive` follows every solver step, and sees inputs as they are just before any jump.
    - `crossing` sets the `Guard` fields, and `on_crossing` changes states when one has risen.
    - `mode` runs as Python after a method has called `self.reconsider_mode()`. If what it returns
      has changed, `prepare` and `linear` are asked again, with that as `setup.mode`. So a block
      that is linear piece by piece is stepped exactly.
    - `finish` runs as Python when a result is made. What it returns goes in `result.reports`.
    - `open` runs as Python, once, before the first instant. It may give `self` new attributes,
      such as a socket, and so a block that has it runs as plain Python.
    - `close` runs as Python, once, when the run ends: also by a failure, a stop or Ctrl-C.

    Examples
    --------
    >>> class Lag(sl.Block):
    ...     tau: float
    ...     u = sl.Input()
    ...     y = sl.Output()
    ...     x = sl.State()
    ...
    ...     def output(self):
    ...         self.y = self.x
    ...
    ...     def derivative(self):
    ...         self.x_dot = (self.u - self.x) / self.tau
    >>> sl.response(Lag(0.5), 1.0, until=0.5, step=0.25).values
    array([0.    , 0.3935, 0.6321])
    """

    rate: float | None = field(default=None, kw_only=True, repr=False)
    offset: float = field(default=0.0, kw_only=True, repr=False)
    compiled: bool | None = field(default=None, kw_only=True, repr=False)

    # Parameters that take one number or one for each channel. Kernels see the latter.
    per_channel: ClassVar[tuple[str, ...]] = ()
    # Whether, given no rate, the block may run only when its sampled inputs change.
    inherits_clock: ClassVar[bool] = True
    # Inputs that outputs depend on at once only now and then. A loop may be broken at these.
    seldom_fed_through: ClassVar[tuple[str, ...]] = ()
    # Whether every loop is broken there, and not only one that cannot be solved.
    breaks_loops: ClassVar[bool] = False
    # Inputs that it samples, and that would alias a record with faster motion than its rate.
    samples_records: ClassVar[tuple[str, ...]] = ()
    # Whether it calls a user's function, which may drive a rig, so that no call may be needless.
    calls_users_code: ClassVar[bool] = False
    # Whether it answers to each solver step, so that fixed ones must be kept whole.
    counts_steps: ClassVar[bool] = False
    # Whether its output is the elements of its input that `prepare` returns as "chosen".
    only_selects: ClassVar[bool] = False
    # Whether what its `open` opens is only a simulation, which may be run just to linearise.
    _opens_a_model: ClassVar[bool] = False

    @property
    def _rate_recasts_states(self) -> bool:
        """Whether its states keep their names, but not their meaning, if it gains a rate."""
        return False

    if TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None: ...

    def _settle(self) -> None:
        vars(self)["_line"] = users_line()
        parameters.freeze(self)
        self.check()
        self.clock()

    def declarations(self) -> Mapping[str, Field]:
        """Return the block's ports, states and other memory.

        Override this where they depend on parameters.

        Returns
        -------
        Mapping
            Each `Input`, `Output`, `State`, `Work` and `Guard`, by name.

        Examples
        --------
        >>> list(blocks.InverseCompensator(delay=0.01, rate=100).declarations())
        ['target', 'command', 'previous']
        """
        return _declarations(type(self))  # type: ignore[arg-type]

    def kernels(self) -> Kernels:
        """Return the methods that the engine will call, such as `output` and `derivative`.

        Where a block has both `derivative` and `update`, it uses `update` if it has a `rate`.

        Returns
        -------
        dict
            Each function, by the name of its role.

        Examples
        --------
        >>> list(blocks.InverseCompensator(delay=0.01, rate=100).kernels())
        ['step']
        """
        kernels = dict(_kernels(type(self)))  # type: ignore[arg-type]
        if "derivative" in kernels and "update" in kernels:
            del kernels["derivative" if self.rate else "update"]
        return kernels

    def feedthrough(self, output: str) -> tuple[str, ...] | None:
        """Return the inputs on which an output depends at the same instant.

        These decide the order in which blocks run, and which loops are algebraic. Override this
        where they depend on parameters.

        Parameters
        ----------
        output
            The name of the output.

        Returns
        -------
        tuple of str, or None
            The names of the inputs. None means all that the `output` method mentions.
        """
        declared = self.declarations()[output]
        return declared.feedthrough if isinstance(declared, Output) else None

    def output_widths(self, inputs: Mapping[str, int]) -> Mapping[str, int]:
        """Return the widths of those outputs that depend on the widths of the inputs.

        Parameters
        ----------
        inputs
            The width of each input, by name.

        Returns
        -------
        Mapping
            Widths by name. An output that is left out has the width that it declares.

        Examples
        --------
        >>> block = blocks.AdaptiveTimeSeries([1, 0, 0], [1, 0, 0], [1, 1, 1], rate=100)
        >>> block.output_widths({"target": 2})
        {'coefficients': 6}
        """
        return {}

    def output_units(self, inputs: Mapping[str, str]) -> Mapping[str, str]:
        """Return the units of those outputs that depend on the units of the inputs.

        Parameters
        ----------
        inputs
            The unit of each input, by name, or "" where it is not known.

        Returns
        -------
        Mapping
            Units by name. An output that is left out has the unit that it declares.
        """
        return {}

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        """Work out the values that depend on the run, such as the coefficients of a sampled filter.

        It runs as Python before the run, and again when the block's parameters or mode change.
        `Setup` has an example.

        Parameters
        ----------
        setup
            The block's widths and period, and the length of the run.

        Returns
        -------
        Mapping
            Values that the block's methods then read as attributes of `self`. One with the name of
            a state is that state's initial value.
        """
        return {}

    def continued(self, earlier: Self) -> Self:
        """Return the block with which a run goes on, after a parameter was changed during it.

        Override this to keep something continuous across the change, such as a wave's phase.

        Parameters
        ----------
        earlier
            The block as it was before the change.

        Returns
        -------
        Block
            By default this block, which has the new parameters.
        """
        return self

    def aliases(self) -> Mapping[str, tuple[str, ...]]:
        """Return further names by which a parameter or a state may be set.

        Returns
        -------
        Mapping
            The path that each name stands for. With {"kp": ("gains", "kp")}, setting "block.kp"
            sets the entry "kp" of the parameter `gains`.
        """
        return {}

    def linear(self, setup: Setup) -> Linear | None:
        """Return the block's continuous equations as matrices, so that it can be stepped exactly.

            x′ = A x + B u,   y = C x + D u

        `Linear` has an example.

        Parameters
        ----------
        setup
            The block's widths and mode.

        Returns
        -------
        Linear or None
            The matrices, or None if the equations are not linear with constant coefficients.
        """
        return None

    def jacobian_at(self, point: OperatingPoint) -> Jacobian | None:
        """Return the block's equations for small changes, for `Diagram.linearize`.

        Parameters
        ----------
        point
            The time, and the values of the ports and states, about which to linearise.

        Returns
        -------
        Jacobian or None
            The matrices. With None they are taken from `linear`, or else by finite differences.
        """
        return None

    def pure_delay(self) -> float | None:
        """Return the delay, if all that the block does is to delay its input.

        Returns
        -------
        float or None
            The delay in s, or None for any other block.
        """
        return None

    def aliasing_at(self, rate: float) -> str:
        """Describe what would be lost if the block's output were sampled at a given rate.

        Parameters
        ----------
        rate : Hz
            The rate of a block that samples the output.

        Returns
        -------
        str
            The text of a warning, or "" if little would be lost.
        """
        return ""

    def clock(self) -> Clock | None:
        """Return the clock that the block's own `rate` and `offset` give it.

        Returns
        -------
        Clock or None
            The clock, whose `period` is an exact fraction of a second, or None without a rate.

        Examples
        --------
        >>> blocks.Gain(2, rate=1024).clock().period
        Fraction(1, 1024)
        """
        if self.rate is None and self.offset:
            raise ParameterError("offset shifts the ticks of a clock, so it needs a rate.")
        return None if self.rate is None else Clock.at(self.rate, self.offset)

    def breakpoints(self) -> Schedule | None:
        """Return the times that no solver step may cross, such as those at which the output jumps.

        In the block's methods, `self.tick` then counts these times.

        Returns
        -------
        Schedule or None
            The times, or None if there are none.
        """
        return None

    def holds(self, inputs_hold: bool) -> bool:
        """Tell whether the outputs are constant from one scheduled instant to the next.

        Parameters
        ----------
        inputs_hold
            Whether all the inputs are.

        Returns
        -------
        bool
            True for a block such as a step, whose output moves only by jumps.
        """
        return False

    def fail(self, message: str, *values: float) -> None:
        """End the run with a `SimulationError`, from inside a method such as `step` or `output`.

        Parameters
        ----------
        message
            What went wrong, with `{}` in the place of each number.
        *values
            The numbers.

        Examples
        --------
        >>> class Stroke(sl.Block):
        ...     u = sl.Input()
        ...
        ...     def step(self):
        ...         if self.u[0] > 0.1:
        ...             self.fail("the stroke is {} m", self.u[0])
        >>> d = sl.Diagram()
        >>> d.connect(0.25, d.add(Stroke(rate=10, compiled=False)))
        >>> try:
        ...     d.run(until=1)
        ... except sl.SimulationError as error:
        ...     print(error.__cause__)
        the stroke is 0.25 m
        """
        abort(self._fault, message, values)

    def reconsider_mode(self) -> None:
        """From inside a kernel, have `mode` asked once this instant's updates are done."""
        self._halt[0] = 1

    def recompute_outputs(self) -> None:
        """From inside `commit`, have all outputs computed again at the same time."""
        self._repeat[0] = 1

    def input_names(self) -> tuple[str, ...]:
        """Return the names of the inputs, in the order in which they are declared."""
        return tuple(name for name, kind in self.declarations().items() if isinstance(kind, Input))

    def output_names(self) -> tuple[str, ...]:
        """Return the names of the outputs, in the order in which they are declared."""
        return tuple(name for name, kind in self.declarations().items() if isinstance(kind, Output))


class Composite(Block):
    """A block that stands for an expression of its inputs."""

    def expand(self, inputs: Mapping[str, Signal]) -> Mapping[str, Signal]:
        """Return the expression that the block stands for.

        Parameters
        ----------
        inputs
            The signal at each input, by name.

        Returns
        -------
        Mapping
            The signal of each output, by name. One named "" is logged under the block's name.
        """
        raise NotImplementedError


@functools.cache
def _declarations(owner: type) -> dict[str, Field]:
    members = {name: kind for base in reversed(owner.__mro__) for name, kind in vars(base).items()}
    declared = {name: kind for name, kind in members.items() if isinstance(kind, Field)}
    if clash := [f.name for f in dataclasses.fields(owner) if f.name in declared]:
        raise DiagramError(
            f"{owner.__name__}.{clash[0]} is a port or state, so it takes no type annotation."
        )
    return declared


@functools.cache
def _kernels(owner: type) -> Kernels:
    methods = {role: getattr(owner, role, None) for role in ROLES}
    found: Kernels = {
        role: method for role, method in methods.items() if isinstance(method, FunctionType)
    }
    for role in found.keys() & {"open", "close"}:
        # A valve, say, may have methods of these names that its equations call.
        called = any(role in attributes_used(found[k], owner) for k in found.keys() - OUTSIDE_TIME)
        if called or found[role].__code__.co_argcount - len(found[role].__defaults__ or ()) > 1:
            del found[role]
    return found
