"""Transport delays, of any length and not only of whole steps."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..analysis.delay_loop import delay_error
from ..solvers import tracing
from ..solvers.event_loop import ROUNDING
from ..solvers.tracing import ALLOWED, BEGIN, LENGTH, READ_AHEAD, SIDE, TERMS
from ..support import checks
from ..support.errors import ParameterError
from .base import Block, Setup
from .fields import SAME, Alarm, Guard, History, Input, Output, Trace, Work
from .jacobian import Jacobian, OperatingPoint
from .parameters import Values

# The cells of `marks`. The first four count pieces from the start; the ring holds the latest.
# READ was being read at the last instant, and no break lies between it and SMOOTH_TO.
OLDEST, NEWEST, READ, SMOOTH_TO, WANTED_SIZE = range(5)
# The columns of `pieces`. STRETCH is the last piece, up to this one, that begins with a break.
STARTS, LASTS, STRETCH, JUMPS = range(4)
# The guards of a variable delay, which watch the nearest breaks.
AHEAD, BEHIND = range(2)

SLACK = 4 * ROUNDING  # relative to the time: a break this near counts as reached
# Pieces meet at a corner if their slopes or curvatures differ by so many times the tolerance.
CORNER_SLOPE, CORNER_CURVATURE = 100.0, 3000.0
FIRST_SIZE = 4096  # pieces, which is doubled as needed
MOST_NUMBERS = 2**29  # in one history: 4 GiB


class _Delay(Block):
    """Keeps the input's history in a ring, as a polynomial for each solver step.

    The solver fits those to its tolerance. Where two pieces meet at a jump or a corner, which we
    call a break, it is stopped again as the break comes out.
    """

    u = Input()
    y = Output(unit=SAME)
    trace = Trace((None, tracing.COLUMNS), of="u")
    pieces = History(1)
    terms = History(1)
    marks = Work(5, dtype=int)
    last_instant = Work(1)
    alarm = Alarm(1)

    def check(self) -> None:
        if self.rate is not None:
            raise ParameterError("it takes no rate. Follow it with a ZeroOrderHold.")
        if self.capacity is not None:
            checks.whole("capacity", self.capacity, 16)

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        fitting = MOST_NUMBERS // ((SIDE + 1) * setup.width + JUMPS + 1)
        if fitting < 16:
            raise ParameterError(f"a history of width {setup.width:,} would not fit in memory.")
        most = 1 << min(math.ceil(math.log2(self.capacity or fitting)), int(math.log2(fitting)))
        size = setup.mode or min(most, max(16, FIRST_SIZE >> setup.width.bit_length() // 2))
        pieces, terms = np.zeros((size, JUMPS + 1)), np.zeros((size, setup.width, SIDE + 1))
        pieces[0, STARTS], terms[0, :, 0] = -math.inf, self.initial
        # Below this, to repeat each step a few times is cheaper than to cut it to the delay.
        worth_a_step = 1 / (4 * setup.instant_rate)
        return {"pieces": pieces, "terms": terms, "most": most, "worth_a_step": worth_a_step}

    def mode(self) -> int | None:
        return int(self.marks[WANTED_SIZE]) or None

    def slot(self, piece: int) -> int:
        return piece & (len(self.pieces) - 1)

    def about(self, piece: int, column: int) -> float:
        return float(self.pieces[self.slot(piece), column])

    def piece_at(self, time: float, past_jumps: bool) -> int:
        """Find the piece that holds `time`. Only an instant may pass a jump."""
        piece, reach = self.marks[READ], time + SLACK * self.t * past_jumps
        while self.about(piece, STARTS) > reach and (past_jumps or not self.about(piece, JUMPS)):
            if piece == self.marks[OLDEST]:
                self.fail(
                    "its history no longer reaches back to t = {:g} s. For a delay that grows, "
                    "use a VariableDelay, and keep within its longest.",
                    time,
                )
            piece -= 1
        while piece < self.marks[NEWEST] and self.about(piece + 1, STARTS) <= reach:
            if self.about(piece + 1, JUMPS) and not past_jumps:
                break
            piece += 1
        return int(piece)

    def recall(self, delay: float) -> None:
        time = self.t - delay
        ahead = not self.instant and time > self.last_instant[0] + SLACK * self.t
        piece = self.piece_at(time, self.instant != 0)
        length = self.about(piece, LASTS)
        position = 2 * (time - self.about(piece, STARTS)) / length - 1 if length else 0.0
        for i in range(len(self.y)):
            if delay <= 0:
                self.y[i] = self.u[i]
            elif ahead and piece == self.marks[NEWEST] and self.trace[i, LENGTH]:
                self.y[i] = tracing.value_at(self.trace[i], time)
                self.trace[i, READ_AHEAD] = 1.0
            else:
                terms = self.terms[self.slot(piece), i]
                self.y[i] = tracing.polynomial(terms, min(1.0, max(-1.0, position)))

    def add_piece(
        self, start: float, length: float, longest: float, jumps: bool, breaks: bool
    ) -> int:
        """Begin a piece, in place of one that has lasted no time. Return its slot."""
        newest, size = self.marks[NEWEST], len(self.pieces)
        if self.about(newest, STARTS) >= start:
            self.pieces[self.slot(newest), LASTS] = length
            return self.slot(newest)
        stretch, newest = self.about(newest, STRETCH), newest + 1
        if newest - self.marks[OLDEST] + 8 > size:  # the ring is full, or nearly
            kept_from = self.about(self.marks[OLDEST] + 8, STARTS)
            if kept_from > start - 2 * longest and size < self.most:
                self.marks[WANTED_SIZE] = 2 * size
                self.reconsider_mode()
            elif kept_from > start - longest:
                self.fail(
                    "its history of {} pieces is full. Give it a larger capacity, or loosen rtol.",
                    size,
                )
        self.marks[NEWEST] = newest
        self.marks[OLDEST] = max(self.marks[OLDEST], newest - size + 1)
        self.marks[READ] = max(self.marks[READ], self.marks[OLDEST])
        row = self.pieces[self.slot(newest)]
        row[STARTS], row[LASTS], row[JUMPS] = start, length, jumps
        row[STRETCH] = newest if breaks else stretch
        return self.slot(newest)

    def keep_trace(self, longest: float) -> None:
        """Add the step that has just ended to the history. An input that is held has no trace."""
        start, length = self.trace[0, BEGIN], self.trace[0, LENGTH]
        if not length:
            return
        before = self.about(self.marks[NEWEST], LASTS) or length
        jumps = bends = False
        for i in range(len(self.u)):
            old, new = self.terms[self.slot(self.marks[NEWEST]), i], self.trace[i]
            jumps |= self.differs(tracing.polynomial(new, -1.0), i)
            slope, curvature = _mismatch(old, before, new, length)
            bends |= max(slope / CORNER_SLOPE, curvature / CORNER_CURVATURE) > new[ALLOWED]
        slot = self.add_piece(start, length, longest, jumps, jumps or bends)
        for i in range(len(self.u)):
            for k in range(SIDE + 1):
                self.terms[slot, i, k] = self.trace[i, k]

    def differs(self, value: float, i: int) -> bool:
        """Tell whether a value is a jump from the end of the history."""
        end = tracing.polynomial(self.terms[self.slot(self.marks[NEWEST]), i], 1.0)
        return bool(abs(value - end) > 4 * self.trace[i, ALLOWED])

    def keep_instant(self, delay: float, longest: float, steady: bool) -> None:
        """Note a jump of the input. With a `steady` delay, stop where the next break comes out."""
        jumps = False
        for i in range(len(self.u)):
            jumps |= self.differs(self.u[i], i)
        if jumps:
            slot = self.add_piece(self.t, 0.0, longest, True, True)
            for i in range(len(self.u)):
                tracing.flatten(self.terms[slot, i], self.u[i])
        for i in range(len(self.u)):
            if jumps or not self.trace[i, LENGTH]:  # the solver's first guess at the next trace
                tracing.flatten(self.trace[i], self.u[i])
                self.trace[i, LENGTH] = 0.0
        self.marks[READ] = self.piece_at(self.t - delay, True)
        self.find_next_break()
        self.last_instant[0] = self.t
        self.alarm[0] = self.next_break() + delay if steady else math.inf
        if steady and self.trace[0, ALLOWED] and delay > self.worth_a_step:
            self.alarm[0] = min(self.alarm[0], self.t + delay)

    def find_next_break(self) -> None:
        piece, stretch = self.marks[SMOOTH_TO], self.about(self.marks[READ], STRETCH)
        if piece < self.marks[READ] or self.about(piece, STRETCH) != stretch:
            piece = self.marks[READ]
        while piece < self.marks[NEWEST] and self.about(piece + 1, STRETCH) == stretch:
            piece += 1
        self.marks[SMOOTH_TO] = piece

    def next_break(self) -> float:
        piece = self.marks[SMOOTH_TO]
        return self.about(piece + 1, STARTS) if piece < self.marks[NEWEST] else math.inf


def _mismatch(old: Any, before: float, new: Any, after: float) -> tuple[float, float]:
    """Return the steps in slope and curvature where pieces meet, over the shorter one's length."""
    left, right = 2 * min(before, after) / before, 2 * min(before, after) / after
    slope = curvature = 0.0
    sign = 1.0
    for k in range(1, TERMS):
        slope += k * (left * old[k] - right * sign * new[k])
        curvature += k * (k - 1) * (left * left * old[k] + right * right * sign * new[k])
        sign = -sign
    return abs(slope), abs(curvature)


class TransportDelay(_Delay):
    """A pure time delay of fixed length.

        y(t) = u(t − delay)

    The delay need not be a whole number of steps: the output meets the run's `rtol` and `atol` at
    any `step`. When a diagram is linearised, Padé's approximation stands for the delay. The block
    takes no `rate`. To sample its output, follow it with a `ZeroOrderHold`.

    Parameters
    ----------
    delay : s, 0 or more
        How much later the input comes out.
    initial : unit of u
        The output until t = delay: one number, or one for each channel.
    capacity : solver steps, 16 or more
        The most history to keep, rounded up to a power of two. Left out, the history grows as it
        needs to, up to 4 GiB.

    Ports
    -----
    u : input
        The signal to delay.
    y : output, unit of u
        The delayed signal.

    Examples
    --------
    >>> sl.response(blocks.TransportDelay(0.3), blocks.Ramp(), until=1, step=0.25).values
    array([0.  , 0.  , 0.2 , 0.45, 0.7 ])
    """

    delay: float
    initial: Values = 0.0
    capacity: int | None = None
    per_channel = ("initial",)

    def check(self) -> None:
        super().check()
        checks.non_negative("delay", self.delay)

    def feedthrough(self, output: str) -> tuple[str, ...]:
        return () if self.delay else ("u",)

    def pure_delay(self) -> float:
        return self.delay

    def jacobian_at(self, point: OperatingPoint) -> Jacobian:
        if not self.delay:
            return Jacobian(np.eye(point.width))
        A, B, C, D = delay_error(self.delay, point.pade)  # Padé's approximation, less 1
        return Jacobian.of_channels([(A, B, C, D + 1)] * point.width)

    def holds(self, inputs_hold: bool) -> bool:
        return inputs_hold

    def output(self) -> None:
        self.recall(self.delay)

    def arrive(self) -> None:
        self.keep_trace(self.delay)

    def commit(self) -> None:
        self.keep_instant(self.delay, self.delay, True)


class VariableDelay(_Delay):
    """A time delay whose length is itself a signal.

        y(t) = u(t − delay(t))

    The block takes no `rate`. To sample its output, follow it with a `ZeroOrderHold`.

    Parameters
    ----------
    longest : s, above 0
        The longest delay that will be asked for, which sets how much history is kept.
    initial : unit of u
        The output while t − delay(t) is negative: one number, or one for each channel.
    capacity : solver steps, 16 or more
        The most history to keep, rounded up to a power of two. Left out, the history grows as it
        needs to, up to 4 GiB.

    Ports
    -----
    u : input
        The signal to delay.
    delay : input, s
        One delay for all channels. The run fails if it is negative or exceeds `longest`.
    y : output, unit of u
        The delayed signal.

    Examples
    --------
    >>> block = blocks.VariableDelay(1)
    >>> sl.response(block, blocks.Ramp(), blocks.Ramp(0.5), until=1, step=0.5).values
    array([0.  , 0.25, 0.5 ])
    """

    longest: float
    initial: Values = 0.0
    capacity: int | None = None
    per_channel = ("initial",)
    seldom_fed_through = ("u",)  # only while the delay is zero
    delay = Input(1)
    guard = Guard(2)
    last_delay = Work(1)
    # Steps then follow the delay too, so that the guards see each of its swings.
    delay_trace = Trace((1, tracing.COLUMNS), of="delay")

    def check(self) -> None:
        super().check()
        checks.positive("longest", self.longest)

    def output_units(self, inputs: Mapping[str, str]) -> Mapping[str, str]:
        return {"y": inputs["u"]}

    def output(self) -> None:
        self.recall(self.delay[0])

    def arrive(self) -> None:
        self.keep_trace(self.longest)

    def commit(self) -> None:
        delay = self.delay[0]
        if not 0 <= delay <= self.longest:
            self.fail(
                "the delay is {:g} s. Keep it from 0 to longest, {:g} s.", delay, self.longest
            )
        for i in range(len(self.u) if delay == 0 else 0):
            if abs(self.y[i] - self.u[i]) > self.trace[i, ALLOWED] + 1e-9 * abs(self.u[i]):
                self.fail(
                    "a delay of zero closes an algebraic loop through a block that can run only "
                    "once at an instant. Keep the delay above zero, or put a UnitDelay in the loop."
                )
        steady = delay == self.last_delay[0] or self.t == self.last_instant[0]
        self.last_delay[0] = delay
        self.keep_instant(delay, self.longest, steady)

    def crossing(self) -> None:
        """Watch for the breaks on both sides, since the time that is read may also go back."""
        time, slack = self.t - self.delay[0], 2 * SLACK * self.t
        stretch = int(self.about(self.marks[READ], STRETCH))
        last_break = self.about(stretch, STARTS) if stretch >= self.marks[OLDEST] else -math.inf
        self.guard[AHEAD] = max(time - slack - self.next_break(), -self.longest)
        self.guard[BEHIND] = max(last_break - slack - time, -self.longest)
