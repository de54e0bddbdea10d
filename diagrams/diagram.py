"""The block diagram."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from numpy.typing import ArrayLike

from ..blocks.signals import Expression, Signal
from ..results.result import Result
from ..support import atomic, checks
from ..support.errors import DiagramError
from .lowering.analysis import Options
from .model_file.files import write_document
from .model_file.writing import to_document
from .running.simulation import Simulation
from .stored_options import RunOptions, Solver, checked_options, options_for, with_stored_options
from .wiring.editing import Editable
from .wiring.settings import Settings

if TYPE_CHECKING:
    from control import StateSpace
    from matplotlib.figure import Figure

    from ..analysis.margins import Margins
    from ..support.figures import File
    from .lowering.plan import Plan

# Places in a diagram, each given as a signal, a port or a name.
Places = Signal | str | Sequence[Signal | str] | Mapping[str, Signal | str]


class Diagram(Editable, Settings):
    """A block diagram: blocks, and the wires between them.

    Build it with `add` and `connect`, choose what to record with `log`, and simulate it with
    `run`. A run leaves the diagram unchanged. Given ports by `input` and `output`, a diagram can be
    added to another as a subsystem.

    Examples
    --------
    The equation x′ = −x, from x = 1:

    >>> d = sl.Diagram()
    >>> x = d.add(blocks.Integrator(initial=1))
    >>> d.connect(-x, x)
    >>> d.log(x=x)
    >>> d.run(until=1, step=0.5)["x"].values
    array([1.    , 0.6065, 0.3679])
    """

    def run(
        self, until: float | None = None, step: float | None = None, **options: Unpack[RunOptions]
    ) -> Result:
        """Simulate the diagram from t = 0 to the end.

        What is not given here is as `configure` stored it, or else has its default.

        Parameters
        ----------
        until : s, 0 or more
            The end of the run. By default it is the end of the longest record.
        step : s, above 0
            The interval at which continuous signals are logged, and the longest solver step. By
            default it is the period of the fastest clock or record.
        **options
            Any of `solver`, `rtol`, `atol`, `seed`, `parameters`, `inputs`, `compiled`, `fuse`,
            `progress` and `stream`, which `start` describes.

        Returns
        -------
        Result
            The logs by name, with the times of events and the blocks' reports.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp(), "ramp"))
        >>> d.run(until=2, step=1, parameters={"ramp.slope": 3})["y"].values
        array([0., 3., 6.])
        """
        for name in options:
            checks.choice("each option of run", name, RunOptions.__annotations__)
        simulation = self.start(until, step, **options)
        simulation._rule_out_steering()
        return simulation.finish()

    @with_stored_options
    def start(
        self,
        until: float | None = None,
        step: float | None = None,
        *,
        solver: Solver = "auto",
        rtol: float = 1e-8,
        atol: float = 1e-11,
        seed: int = 0,
        parameters: Mapping[str, Any] | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
        compiled: bool = True,
        fuse: bool | None = None,
        progress: bool | None = None,
        stream: str | PathLike[str] | None = None,
    ) -> Simulation:
        """Check the diagram and begin a run, which is then advanced from outside.

        Parameters
        ----------
        until : s, 0 or more
            The end of the run. By default it is the end of the longest record.
        step : s, above 0
            The interval at which continuous signals are logged, and the longest solver step. By
            default it is the period of the fastest clock or record.
        solver
            How continuous states are integrated. "auto" steps linear parts exactly and the rest by
            "dormand-prince", an adaptive Runge-Kutta method. "exact" refuses what is not linear.
            "stiff" is adaptive and implicit. "euler", "heun", "bogacki-shampine" and "rk4" take
            fixed steps, and are of order 1 to 4.
        rtol : 1e-14 or more
            The adaptive solvers' relative tolerance on each state in each step.
        atol : unit of each state, above 0
            Their absolute tolerance. While all states are below 1e-3, it shrinks with them.
        seed : 0 or more
            With a block's name, it decides that block's random numbers.
        parameters
            Values for this run only, such as {"frame.damping": 0.02}. The name of a state sets its
            initial value, and that of a variable sets all that follows from it.
        inputs
            Values for the inputs that `input` declared, by name.
        compiled
            False runs every block as plain Python, for a debugger.
        fuse
            True compiles the whole diagram as one function, which is faster but takes a few seconds
            the first time. False never does. By default the quicker is chosen. All give the same
            result, to the bit.
        progress
            Whether a long run shows a bar. By default it does in a terminal or a notebook.
        stream
            An HDF5 file to which the logs go during the run, so that they do not fill the memory.

        Returns
        -------
        Simulation
            The run, at t = 0.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp()))
        >>> run = d.start(until=10, step=1)
        >>> run.advance(4)
        >>> run["y"]
        4.0
        """
        options = Options(until, step, solver, rtol, atol, seed, compiled, fuse)
        try:
            simulation = Simulation(self, options, parameters or {}, progress, stream)
        except MemoryError as error:
            raise DiagramError(
                f"The diagram does not fit in memory. {error}. Look for a width, an order or a "
                "count that is mistyped."
            ) from None
        simulation.feed(**(inputs or {}))
        return simulation

    def configure(self, **options: object) -> None:
        """Store options for the diagram's runs, which a model file keeps too.

        `run` and `start` use them wherever they are not given another.

        Parameters
        ----------
        **options
            `until`, `step`, or any other argument of `start` but `progress` and `stream`. None
            forgets a stored one.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=d.add(blocks.Ramp()))
        >>> d.configure(until=2, step=1)
        >>> d.run()["y"].values
        array([0., 1., 2.])
        """
        self._options = checked_options({**self._options, **options})

    @property
    def options(self) -> dict[str, Any]:
        """The options that `configure` stored, by name."""
        return options_for(self, {})

    def save(self, file: str | PathLike[str]) -> None:
        """Write the diagram to a model file, which `load_diagram` and the editor open.

        The file is JSON. It holds the blocks, wires, subsystems, events, logs, variables, stored
        options and positions, and any record of your own. Your own classes and functions are
        stored by name. An earlier file is replaced whole or not at all.

        Parameters
        ----------
        file
            The file's name, which ends in .json.

        Examples
        --------
        >>> sl.benchmark.diagram().save("benchmark.json")
        """
        write_document(to_document(self, atomic.resolved(file).parent), file)

    def to_script(self) -> str:
        """Write the Python that builds this diagram, under the name `d`.

        Your own classes and functions are imported from their modules. Those of a script or a
        notebook are copied.

        Returns
        -------
        str
            The source. Its diagram runs to the same bits as this one.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> d.log(y=2 * d.add(blocks.Ramp(slope=3)))
        >>> print(d.to_script())
        import shakeloop as sl
        from shakeloop import blocks
        <BLANKLINE>
        d = sl.Diagram()
        ramp = d.add(blocks.Ramp(slope=3), "ramp")
        d.log(y=2 * ramp)
        <BLANKLINE>
        """
        from .model_file.script import to_script

        return to_script(self)

    def draw(
        self, file: File = None, *, expand: bool | str | Iterable[str] = False, logs: bool = False
    ) -> Figure:
        """Draw the block diagram.

        Parameters
        ----------
        file
            Where to save the drawing. The name may end in .svg, .png or .pdf.
        expand
            The names of the subsystems whose insides are shown, or True for all.
        logs
            Whether to show every log. By default only those of blocks that lead nowhere else show.

        Returns
        -------
        matplotlib.figure.Figure
            The drawing.

        Examples
        --------
        >>> figure = sl.benchmark.diagram().draw("benchmark.svg", expand="controller")
        """
        from .drawing.painting import draw

        return draw(self, file, expand, logs)

    def _repr_svg_(self) -> str | None:
        from .drawing.painting import as_svg

        return as_svg(self)

    def linearize(
        self,
        inputs: Places,
        outputs: Places,
        *,
        opened: Places = (),
        at: float = 0.0,
        step: float | None = None,
        parameters: Mapping[str, Any] | None = None,
        pade: int = 6,
    ) -> StateSpace:
        """Linearise the diagram: find the state-space model for small changes about one state.

            x′ = A x + B u,   y = C x + D u

        With sampled blocks between the inputs and the outputs, the model is discrete. Its step is
        the common period of their clocks, through which u is held and at whose start y is read. An
        input or output that is also `opened` is instead taken at each of its own ticks in that
        period. The diagram's own inputs rest at their defaults, or else at zero.

        Each of `inputs`, `outputs` and `opened` is a signal, an input port, or the name of a log or
        of one of the diagram's inputs. It may also be a list of these, or a dict that names them.

        Parameters
        ----------
        inputs
            The signals to which u is added.
        outputs
            The signals that make up y. Each is read before any u is added to it.
        opened
            The signals that are cut, as for the gain around a loop.
        at : s, 0 or more
            The diagram is run to this time, and linearised about its state there.
        step : s
            The step of that run. By default it is a thousandth of `at`.
        parameters
            Values for that run only, as for `start`.
        pade : from 1 to 40
            The order of the Padé approximation that stands for the delay of a continuous signal.

        Returns
        -------
        control.StateSpace
            The model, without the states that no input reaches or no output sees.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> x = d.add(blocks.Integrator())
        >>> d.connect(5 * (d.input("wanted") - x), x)
        >>> d.linearize("wanted", x).poles().real
        array([-5.])
        """
        from .linearising.linearisation import linearise
        from .linearising.points import listed

        probed = self._snapshot()
        sums = [
            s for _, s in listed(outputs) if isinstance(s, Expression) and s.operation != "select"
        ]
        probed.log(**{f":{k}": signal for k, signal in enumerate(sums)})
        with probed._plan_at(at, step, parameters) as plan:
            return linearise(plan, inputs, outputs, opened, pade)

    def margins(
        self,
        signal: Places,
        *,
        opened: Places = (),
        at: float = 0.0,
        step: float | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> Margins:
        """Find how much gain, phase or delay can be added at a signal before its loop is unstable.

        The loop is linearised as by `linearize`, and may have any clocks and delays. Every other
        loop stays closed. An unstable loop gives a warning.

        Parameters
        ----------
        signal
            Where the loop is cut: a signal, an input port or the name of a log. The elements of a
            vector, or of a list of signals, change together. Index it to change one alone.
        opened
            Further signals that are cut, and stay so.
        at : s, 0 or more
            The diagram is run to this time, and linearised about its state there.
        step : s
            The step of that run. By default it is a thousandth of `at`.
        parameters
            Values for that run only, as for `start`.

        Returns
        -------
        sl.analysis.Margins
            Whether it is `stable`, and the margins `gain` (a factor), `phase` (degrees) and `delay`
            (s) with their frequencies. Its `plot` is the Bode plot.

        Examples
        --------
        >>> d = sl.Diagram()
        >>> x, gain = d.add(blocks.Integrator()), d.add(blocks.Gain(50, rate=100))
        >>> d.connect(-x, gain)
        >>> d.connect(gain, x)
        >>> margins = d.margins(gain)
        >>> margins.stable, round(margins.gain, 3), round(margins.phase, 1)
        (True, 4.0, 75.5)
        """
        from .linearising.loops import margins

        with self._plan_at(at, step, parameters) as plan:
            return margins(plan, signal, opened)

    @contextmanager
    def _plan_at(
        self, at: float, step: float | None, parameters: Mapping[str, Any] | None
    ) -> Iterator[Plan]:
        """Run to a time, with the inputs at rest, and give the state to linearise about."""
        from .linearising.rigs import with_rigs_unopened

        resting = {name: 0 for name, port in self._inputs.items() if port.default is None}
        run = self.start(
            checks.non_negative("at (s)", at),
            step or (at / 1000 or 1),
            solver="dormand-prince",
            parameters=parameters,
            inputs=resting,
            compiled=at > 0,
        )
        with with_rigs_unopened(run):
            run.advance(to=at)
            run._settle()
            yield run._plan
