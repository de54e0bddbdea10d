"""Exact times: clocks that tick for ever, and lists of single instants."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from numbers import Rational
from typing import Any

from ..support import checks

ULPS = 4  # how far a float may lie from the fraction that it stands for
NEARLY = Fraction(1, 10**12)  # the relative error of a time that a user has added up in floats


def exact(value: Any) -> Fraction:
    """Return the simplest fraction within a few units of the last place of `value`."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    return _simplest_near(float(value))


@lru_cache(maxsize=1024)
def _simplest_near(value: float) -> Fraction:
    if value.is_integer():
        return Fraction(int(value))
    if value < 0:
        return -_simplest_near(-value)
    slack = ULPS * Fraction(math.ulp(value))
    return _simplest_between(Fraction(value) - slack, Fraction(value) + slack)


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """Follow the continued fractions of both ends until they part."""
    if math.ceil(low) <= high:
        return Fraction(math.ceil(low))
    whole = math.floor(low)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


@dataclass(frozen=True)
class Clock:
    """Ticks at each of `offsets`, and again every `period`, for `count` ticks or for ever."""

    period: Fraction
    offsets: tuple[Fraction, ...] = (Fraction(0),)
    count: int | None = None

    @classmethod
    def at(cls, rate: Any, offset: Any = 0) -> Clock:
        """Return the clock that ticks at offset + k / rate."""
        try:
            return _remembered_clock(rate, offset)
        except TypeError:  # such as a list, which is to be refused in plain words
            return _clock(rate, offset)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """A clock is looked up for each block, and fractions are slow to hash."""
        return hash((self.period, self.offsets, self.count or 0))

    @cached_property
    def seconds(self) -> float:
        """The period as a float."""
        return float(self.period)

    def ticks_until(self, time: Fraction) -> int:
        """Count the ticks up to and including `time`."""
        ticks = sum(max(0, (time - offset) // self.period + 1) for offset in self.offsets)
        return ticks if self.count is None else min(ticks, self.count)

    def __str__(self) -> str:
        return f"{float(1 / self.period):.15g} Hz"


def _clock(rate: Any, offset: Any) -> Clock:
    checks.positive("rate (Hz)", rate)
    checks.non_negative("offset (s)", offset)
    return Clock(1 / exact(rate), (exact(offset),))


_remembered_clock = lru_cache(maxsize=256, typed=True)(_clock)


@dataclass(frozen=True)
class Instants:
    """Ticks once at each of `times`, which must not decrease."""

    times: tuple[float, ...]


Schedule = Clock | Instants


def reached(time: Fraction, schedules: Iterable[Schedule]) -> Fraction:
    """Return `time`, or a tick just after it that it misses only by rounding.

    10 T is not a thousand times T / 100 in floats, yet whoever writes that means it to be.
    """
    latest, seconds = time, float(time)
    for clock in schedules:
        for offset in clock.offsets if isinstance(clock, Clock) else ():
            assert isinstance(clock, Clock)
            periods = (seconds - float(offset)) / clock.seconds
            count = round(periods)
            if count >= 0 and abs(count - periods) <= 1e-3:  # floats first, since they are quick
                tick = offset + count * clock.period
                latest = tick if latest < tick <= time * (1 + NEARLY) else latest
    return latest
