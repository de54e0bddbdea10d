"""Resampling that keeps the particles' mean and covariance, and admits its own error.

Plain resampling only copies particles, so the values of a constant parameter dwindle to one. Here
the copies are parted by Liu and West's kernel, along the axes of their covariance. So a particle
whose parameters move takes with it the states that go with them.

The measurements may confine the particles to a thin curved sheet, which a straight move leaves.
The next weights would then favour the middle of the sheet, for no reason in the data. So each
particle's predicted readings are resampled with it, and its states are moved to give them.
"""

from __future__ import annotations

import math

from ...solvers.noise import uniform
from ..fields import Work
from . import rows
from .estimator import Estimator

DRAWN, DISTURBED, PLACED, JITTERED, AIMED = range(5)  # the uses of random numbers
# These two were set by the coverage that benchmarks/filter_coverage.py measures.
_BANDWIDTH = 1.4  # over that of Silverman's rule
_SPARE_AXES = 3  # which stand for the error of the kernel itself
_WIDEST_BAND, _MOST_ERROR = 0.9, 0.25  # for a handful of particles
_NO_SPREAD = 1e-13  # of a row's size, below which its spread is only rounding
_REFLECTIONS = 4  # tries at giving the particles their covariance within the bounds
_NEGLIGIBLE = 0.03  # of a sensor's noise
_NEWTON_STEPS = 2
_LONGEST_STEP = 4.0  # standard deviations
_PROBE = 1e-3  # standard deviations, over which a reading's slope is taken


class Resampled(Estimator):
    """`count` weighted points. Their axes are the parameters in order, and then the states."""

    cloud = Work(("size", "count"))
    weight = Work("count")
    parent = Work("count", dtype=int)
    spare = Work("count")
    standard = Work(("size", "count"))  # each particle's place on each axis, in standard deviations
    centre = Work((2, "size"))  # the means that are wanted, and those found after the jitter
    factor = Work((2, "size", "size"))  # Cholesky's, of the two covariances
    renewed = Work("size")  # the variance that noise has given each row since the last resampling
    aim = Work(("measured", "count"))  # the readings that each particle is to give
    aim_slopes = Work(("measured", "size"))  # their linear part, along each axis
    aim_centre = Work("measured")
    aim_spread = Work("measured")  # of the rest, which is their curved part
    probe = Work(("size", "count"))
    reading = Work((2, "measured", "count"))  # at each particle, and at its probe
    gradient = Work(("measured", "states", "count"))
    norm = Work("count")
    resamplings = Work(1, dtype=int)

    def bandwidth(self) -> float:
        """The share of the spread that a resampling renews."""
        silverman = (4 / (self.size + 2) / self.count) ** (1 / (self.size + 4))
        return float(min(_BANDWIDTH * silverman, _WIDEST_BAND))

    def counter(self, use: int, row: int) -> int:
        """Where the random numbers for a row begin. Each resampling has numbers of its own."""
        width = self.size + len(self.measured)
        return int(((5 * self.resamplings[0] + use) * width + row) * self.count)

    def row_of(self, axis: int) -> int:
        """The row of `cloud` that belongs to an axis."""
        return int((self.states + axis) % self.size)

    def add_uniform_noise(self, values: rows.Row, first: int, spread: float) -> None:
        """Add uniform noise whose standard deviation is `spread`."""
        rows.add_uniform(values, spread, self.stream, self.tick, first)

    def resample(self) -> None:
        """Replace the weighted particles by equally weighted ones, parted from each other."""
        # Chance correlations with each axis put the weighted mean off, by about 1 / effective of
        # the variance. Later data correct that error only if the spread includes it.
        error = (self.size + _SPARE_AXES) * rows.dot(self.weight, self.weight)
        widening = math.sqrt(1 + min(error, _MOST_ERROR))
        self.choose_parents()
        curved = False
        # The later passes rid the moments of the luck of the draw, and of the reflections.
        for done in range(1 + _REFLECTIONS):
            self.standardise(min(done, 1))
            if not done:
                curved = self.split_readings()
                self.widen(widening)
                self.part_copies()
            self.place()
            if done and not self.keep_within_bounds():
                break
        if curved:
            self.aim_readings(widening)
            for _ in range(_NEWTON_STEPS):
                self.approach_aim()
        rows.fill(self.renewed, 0.0)
        self.resamplings[0] += 1

    def part_copies(self) -> None:
        """Give each child an equal weight and the place of its parent, and jitter it from there."""
        rows.fill(self.weight, 1 / self.count)
        for axis in range(self.size):
            self.inherit(self.cloud[self.row_of(axis)])
            self.inherit(self.standard[axis])
            self.jitter(axis)

    def choose_parents(self) -> None:
        """Choose systematically, so that a weight w has within one of count × w children."""
        offset = uniform(self.stream, self.tick, self.counter(PLACED, 0))
        # Each marks the place of its first child, and one with none is written over. Unlike a
        # search for each child's parent, that has no branches for the processor to guess wrong.
        parents, reached = self.parent, 1 - offset
        for i in range(len(parents)):
            parents[i] = 0
        for i in range(1, len(parents)):
            reached += self.count * self.weight[i - 1]
            if reached < len(parents):
                parents[int(reached)] = i
        latest = 0
        for i in range(len(parents)):
            parents[i] = latest = max(latest, parents[i])

    def inherit(self, row: rows.Row) -> None:
        """Replace each particle's value in a row by its parent's."""
        rows.copy(self.spare, row)
        rows.gather(row, self.spare, self.parent)

    def standardise(self, which: int) -> None:
        """Split the cloud into centre + factor × standard, by Gram and Schmidt's method."""
        centre, factor = self.centre[which], self.factor[which]
        for axis in range(self.size):
            values, row = self.standard[axis], self.cloud[self.row_of(axis)]
            centre[axis] = rows.dot(row, self.weight)
            rows.offset(values, row, -centre[axis])
            size = abs(centre[axis])
            for earlier in range(axis + 1):
                product = rows.weighted_dot(values, self.standard[earlier], self.weight)
                if earlier < axis:
                    factor[axis, earlier] = product
                    rows.add(values, -product, self.standard[earlier])
                    size += abs(product)
                else:
                    spread = math.sqrt(product)
                    factor[axis, axis] = spread if spread > _NO_SPREAD * size else 0.0
                    rows.scale(values, 1 / spread if factor[axis, axis] else 0.0)

    def widen(self, widening: float) -> None:
        """Widen the wanted spreads, but none beyond that of knowing only the bounds."""
        for axis in range(self.size):
            slopes, most = self.factor[0, axis], math.inf
            if axis < self.unknowns:
                most = (self.limits[axis, 1] - self.limits[axis, 0]) ** 2 / 12
            elif rows.are_whole(self.cloud[self.row_of(axis)]):
                rows.fill(slopes, 0.0)  # a flag or a count has no values between
            if rows.dot(slopes, slopes) < most:
                rows.scale(slopes, widening)

    def jitter(self, axis: int) -> None:
        """Renew as much of the spread along an axis as the model's own noise has not."""
        variance, row = self.factor[0, axis, axis] ** 2, self.row_of(axis)
        lacking = self.bandwidth() ** 2 * variance - self.renewed[row]
        if lacking > 0:
            share = lacking / variance
            rows.scale(self.standard[axis], math.sqrt(1 - share))
            self.add_uniform_noise(self.standard[axis], self.counter(JITTERED, row), share**0.5)

    def place(self) -> None:
        """Set the cloud to the wanted centre + factor × standard."""
        for axis in range(self.size):
            values = self.cloud[self.row_of(axis)]
            if rows.dot(self.factor[0, axis], self.factor[0, axis]):
                rows.fill(values, self.centre[0, axis])
        self.add_standard()

    def add_standard(self) -> None:
        """Add the wanted factor × standard to the cloud."""
        for axis in range(self.size):
            values = self.cloud[self.row_of(axis)]
            for earlier in range(axis + 1):
                rows.add(values, self.factor[0, axis, earlier], self.standard[earlier])

    def keep_within_bounds(self) -> int:
        """Reflect the parameters at their bounds, and count those that were beyond."""
        beyond = 0
        for k in range(self.unknowns):
            beyond += rows.reflect(
                self.cloud[self.states + k], self.limits[k, 0], self.limits[k, 1]
            )
        return beyond

    def split_readings(self) -> bool:
        """Leave in `aim` the part of the readings that is not linear, and tell if it matters."""
        self.observe(self.cloud, self.aim)
        curvature = 0.0
        for k in range(len(self.aim)):
            rest = self.aim[k]
            self.aim_centre[k] = rows.dot(rest, self.weight)
            rows.shift(rest, -self.aim_centre[k])
            for axis in range(self.size):
                self.aim_slopes[k, axis] = rows.weighted_dot(rest, self.standard[axis], self.weight)
                rows.add(rest, -self.aim_slopes[k, axis], self.standard[axis])
            self.aim_spread[k] = math.sqrt(rows.moments(rest, self.weight)[1])
            curvature += self.aim_spread[k] / self.sensor_noise[k]
        return bool(curvature > _NEGLIGIBLE)

    def aim_readings(self, widening: float) -> None:
        """Resample and jitter the readings, as if they were further states."""
        share = self.bandwidth()
        for k in range(len(self.aim)):
            aim, first = self.aim[k], self.counter(AIMED, k)
            self.inherit(aim)
            rows.scale(aim, math.sqrt(1 - share**2))
            self.add_uniform_noise(aim, first, share * self.aim_spread[k])
            rows.shift(aim, -rows.dot(aim, self.weight))
            for axis in range(self.size):
                rows.add(aim, self.aim_slopes[k, axis], self.standard[axis])
            rows.scale(aim, widening)
            rows.shift(aim, self.aim_centre[k])

    def find_gradients(self) -> None:
        """Set each particle's readings, and their slopes along the axes of the states."""
        for a in range(-1, self.states):
            for row in range(self.size):
                rows.copy(self.probe[row], self.cloud[row])
            for b in range(a, self.states if a >= 0 else -1):
                slope = self.factor[0, self.unknowns + b, self.unknowns + a]
                rows.shift(self.probe[b], _PROBE * slope)
            self.observe(self.probe, self.reading[min(a + 1, 1)])
            for k in range(len(self.aim) if a >= 0 else 0):
                rows.combine(self.gradient[k, a], self.reading[1, k], -1.0, self.reading[0, k])
                rows.scale(self.gradient[k, a], 1 / _PROBE)

    def approach_aim(self) -> None:
        """Move the states the shortest way that gives each reading its aim, channel by channel."""
        self.find_gradients()
        step, gap, norm = self.standard[self.unknowns :], self.spare, self.norm
        for axis in range(self.size):
            rows.fill(self.standard[axis], 0.0)
        for k in range(len(self.aim)):
            rows.combine(gap, self.aim[k], -1.0, self.reading[0, k])
            rows.fill(norm, (3 * _NEGLIGIBLE * self.sensor_noise[k]) ** 2)
            for a in range(self.states):
                rows.add_product(gap, -1.0, self.gradient[k, a], step[a])
                rows.add_product(norm, 1.0, self.gradient[k, a], self.gradient[k, a])
            for i in range(min(len(gap), len(norm))):
                gap[i] /= max(norm[i], abs(gap[i]) * math.sqrt(norm[i]) / _LONGEST_STEP)
            for a in range(self.states):
                rows.add_product(step[a], 1.0, self.gradient[k, a], gap)
        for a in range(self.states):
            rows.zero_nans(step[a])
        self.add_standard()
