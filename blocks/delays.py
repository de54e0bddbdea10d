"""Transport delays, of any length and not only of whole steps."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from shakeloop.blocks.base import Block, Kernels, Setup
from shakeloop.blocks.fields import SAME, Alarm, Input, Output, Work
from shakeloop.blocks.parameters import Values
from shakeloop.blocks.routing import Select
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.event_loop import ROUNDING

# The cells of `marks`. They count entries from the start of the run; the ring holds the latest.
NEWEST, READ, JUMP = range(3)
JUMP_SIZE = 1e-11  # a relative change at one instant beyond this is a jump, not rounding
MOST_NUMBERS = 2**29  # in one history: 4 GiB


class _Delay(Block):
    """Keeps the input's history in a ring, with two entries at the time of each jump.

    A jump comes out as a jump, at an instant of its own. Elsewhere the output is the smoothest
    cubic through four neighbouring entries (ENO), so the corners of a record are not rounded.
    """

    u = Input()
    y = Output(unit=SAME)
    times = Work(1)
    history = Work(1)
    marks = Work(3, dtype=int)
    alarm = Alarm(1)

    def check(self) -> None:
        if self.rate is not None:
            raise ParameterError("it takes no rate. Follow it with a ZeroOrderHold.")
        if self.capacity is not None:
            checks.whole("capacity", self.capacity, 16)

    def _history(self, setup: Setup, longest: float) -> dict[str, Any]:
        expected = setup.instant_rate * min(longest, setup.until)
        entries = 1 << math.ceil(math.log2(self.capacity or 8 * expected + 2048))
        if entries * (setup.width + 1) > MOST_NUMBERS:
            raise ParameterError(
                f"its history would need {entries:,} entries of width {setup.width}. "
                "Use a longer step, a shorter delay or a smaller capacity."
            )
        times, history = np.zeros(entries), np.zeros((entries, setup.width))
        times[0], history[:2] = -2 * longest - 1, self.initial
        # No step is longer than the delay, unless that would make the run crawl.
        shortest_step = 1 / (32 * setup.instant_rate)
        return {"times": times, "history": history, "marks": [1, 0, 0], "stride": shortest_step}

    def time_of(self, entry: int) -> float:
        return float(self.times[entry & (len(self.times) - 1)])

    def value_of(self, entry: int, i: int) -> float:
        return float(self.history[entry & (len(self.times) - 1), i])

    def jumps_after(self, entry: int) -> bool:
        return bool(entry < self.marks[NEWEST] and self.time_of(entry + 1) == self.time_of(entry))

    def oldest(self) -> int:
        return int(max(0, self.marks[NEWEST] - len(self.times) + 1))

    def entry_before(self, time: float) -> int:
        """Find the last entry at or before `time`. Only an instant may pass a jump."""
        entry = self.marks[READ]
        reach = time + 4 * ROUNDING * self.t if self.instant else time
        while entry > self.oldest() and self.time_of(entry) > reach:
            if self.jumps_after(entry - 1) and not self.instant:
                break
            entry -= 1
        while entry < self.marks[NEWEST] and self.time_of(entry + 1) <= reach:
            if self.jumps_after(entry + 1) and not self.instant:
                break
            entry += 1
        return int(entry)

    def difference(self, first: int, last: int, i: int) -> float:
        """Return the divided difference over these entries, or infinity across a gap or a jump."""
        if first < self.oldest() or last > self.marks[NEWEST]:
            return math.inf
        span = self.time_of(last) - self.time_of(first)
        total = 0.0
        for k in range(first, last + 1):
            if k < last and self.time_of(k + 1) - self.time_of(k) <= 1e-4 * span:
                return math.inf
            term = self.value_of(k, i) - self.value_of(first, i)
            for other in range(first, last + 1):
                term /= 1.0 if other == k else self.time_of(k) - self.time_of(other)
            total += term
        return total

    def recall(self, delay: float) -> None:
        time = self.t - delay
        entry = self.entry_before(time)
        if self.instant:
            self.marks[READ] = entry
        for i in range(len(self.y)):
            first = last = entry
            value, product = self.value_of(entry, i), time - self.time_of(entry)
            for order in range(3):
                later = self.difference(first, last + 1, i)
                earlier = self.difference(first - 1, last, i)
                if abs(later) <= abs(earlier) or (order == 0 and later != math.inf):
                    last, added, difference = last + 1, last + 1, later
                else:
                    first, added, difference = first - 1, first - 1, earlier
                if difference == math.inf:
                    break
                value += difference * product
                product *= time - self.time_of(added)
            self.y[i] = value

    def remember(self, longest: float) -> None:
        newest = self.marks[NEWEST]
        again = self.time_of(newest) >= self.t - ROUNDING * self.t
        jumped = newest == 1  # what came before the start must not bend the cubic after it
        for i in range(len(self.u)):
            change = self.u[i] - self.value_of(newest, i)
            jumped |= abs(change) > JUMP_SIZE * max(
                abs(self.u[i]), abs(self.value_of(newest - 1, i))
            )
        if again and not jumped:
            return
        time = self.time_of(newest) if again else self.t
        if not (again and self.jumps_after(newest - 1)):
            newest += 1
        if newest + 4 >= len(self.times) and self.time_of(newest + 4) > self.t - longest:
            self.fail(
                "its history of {} entries is full. Give it a larger capacity.", len(self.times)
            )
        self.marks[NEWEST] = newest
        self.marks[READ] = max(self.marks[READ], self.oldest())
        self.times[newest & (len(self.times) - 1)] = time
        for i in range(len(self.u)):
            self.history[newest & (len(self.times) - 1), i] = self.u[i]

    def set_alarm(self, delay: float) -> None:
        """Stop the solver where the next jump comes out, and before it outruns the history."""
        entry = max(self.marks[JUMP], self.marks[READ])
        while entry < self.marks[NEWEST] and not self.jumps_after(entry):
            entry += 1
        self.marks[JUMP] = entry
        self.alarm[0] = self.t + max(delay, self.stride)
        if self.jumps_after(entry):
            self.alarm[0] = min(self.alarm[0], self.time_of(entry) + delay)


class TransportDelay(_Delay):
    """y(t) = u(t − delay), and `initial` until then.

    `capacity` is the number of past values kept. The default allows eight for each scheduled step.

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

    def kernels(self) -> Kernels:
        return super().kernels() if self.delay else {"output": Select.output}

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        return self._history(setup, float(self.delay)) | {"chosen": np.arange(setup.width)}

    def holds(self, inputs_hold: bool) -> bool:
        return inputs_hold

    def output(self) -> None:
        self.recall(self.delay)

    def arrive(self) -> None:
        self.remember(self.delay)

    def commit(self) -> None:
        self.remember(self.delay)
        self.set_alarm(self.delay)


class VariableDelay(_Delay):
    """y(t) = u(t − delay(t)), where the input `delay` stays between 0 and `longest` (s).

    >>> block = blocks.VariableDelay(1)
    >>> sl.response(block, blocks.Ramp(), blocks.Ramp(0.5), until=1, step=0.5).values
    array([0.  , 0.25, 0.5 ])
    """

    longest: float
    initial: Values = 0.0
    capacity: int | None = None
    per_channel = ("initial",)
    delay = Input(1)

    def check(self) -> None:
        super().check()
        checks.positive("longest", self.longest)

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        return self._history(setup, float(self.longest))

    def output_units(self, inputs: Mapping[str, str]) -> Mapping[str, str]:
        return {"y": inputs["u"]}

    def output(self) -> None:
        self.recall(self.delay[0])

    def arrive(self) -> None:
        self.remember(self.longest)

    def commit(self) -> None:
        if not 0 <= self.delay[0] <= self.longest:
            self.fail(
                "the delay is {:g} s. Keep it from 0 to longest, {:g} s.",
                self.delay[0],
                self.longest,
            )
        self.remember(self.longest)
        self.set_alarm(self.delay[0])
