"""A hybrid test as a linear loop around its delays, and where its roots cross the imaginary axis.

The loop is the test without delay, driven by w = (z − 1) y, the error that a delay z = e^(−sτ)
makes in a force y. With the pseudodelay z = (1 − sT) / (1 + sT), a root lies at s = jω just where
an eigenvalue of the loop's response from w to −y is 1 / (1 − z) = 1/2 − j / (2ωT).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array
from shakeloop.structures import Partition

MOST_UNKNOWNS = 6000  # of a dense eigenvalue problem, which then takes minutes
_ON_AXIS = 1e-9  # a root with a smaller damping ratio neither grows nor decays
_SAME = 1e-7  # relative: how well rounding lets a double root be known


class Force(NamedTuple):
    """y = mass x″ + damping x′ + stiffness x, which acts on the structure as −placementᵀ y."""

    placement: Array
    mass: Array
    damping: Array
    stiffness: Array

    def rows(self, chosen: slice) -> Force:
        return Force(*(matrix[chosen] for matrix in self))


class Crossing(NamedTuple):
    """A pair of roots is at ±j `omega` at `delay`, and again after each further period."""

    omega: float
    delay: float
    direction: int  # +1 if it moves to the right as the delay grows


def specimen_force(partition: Partition, gain: float = 1.0) -> Force:
    """Return the specimen's force, measured `gain` times too large."""
    if not isinstance(partition, Partition):
        raise ParameterError(
            f"partition must come from sl.structures.partition(...), not {partition!r:.60}."
        )
    T = partition.interface
    scaled = checks.positive("gain", gain) * T
    return Force(
        T, partition.mass @ scaled, partition.damping @ scaled, partition.stiffness @ scaled
    )


def numerical_force(partition: Partition) -> Force:
    """Return the numerical part's elastic restoring force."""
    K = partition.numerical.K
    return Force(np.eye(len(K)), 0 * K, 0 * K, K)


@dataclass(frozen=True, eq=False)
class Loop:
    """x′ = A x + B w and y = C x + D w. `scale` is the size of the structure's roots, in rad/s."""

    A: Array
    B: Array
    C: Array
    D: Array
    scale: float

    @classmethod
    def around(cls, partition: Partition, gain: float, *delayed: Force) -> Loop:
        """Return the loop whose channels are these forces, one after the other."""
        T, *specimen = specimen_force(partition, gain)
        model = partition.numerical
        M, C, K = (a + T.T @ b for a, b in zip((model.M, model.C, model.K), specimen, strict=True))
        force = Force(*map(np.vstack, zip(*delayed, strict=True)))
        n = len(M)
        acceleration = -np.linalg.solve(M, np.hstack([K, C, force.placement.T]))
        by_state, by_error = acceleration[:, : 2 * n], acceleration[:, 2 * n :]
        return cls(
            np.vstack([np.eye(n, 2 * n, n), by_state]),
            np.vstack([0 * by_error, by_error]),
            np.hstack([force.stiffness, force.damping]) + force.mass @ by_state,
            force.mass @ by_error,
            math.sqrt(np.abs(by_state[:, :n]).max()) or np.abs(by_state).max(),
        )

    def mass_ratio(self) -> float:
        """Return the delayed inertia over the rest: the loop's gain at infinite frequency."""
        shares = np.linalg.eigvals(-self.D)
        return float(np.abs(shares / (1 - shares)).max())

    def roots(self) -> Any:
        _check_size(len(self.A))
        return np.linalg.eigvals(self.A)

    def growing(self) -> int:
        """Count the roots in the right half-plane."""
        roots = self.roots()
        size = np.abs(roots)
        return int(np.sum((roots.real > _ON_AXIS * size) & (size > _SAME * self.scale)))

    def crossings(self) -> list[Crossing]:
        """Return every crossing under one delay on all channels. No frequency grid is used."""
        found = []
        for omega in self._candidates():
            # Just beside the candidate, which is a pole if the structure has no damping.
            beside = omega * (1 + _ON_AXIS)
            for log_z, slope in zip(*self._delay_factors(beside), strict=True):
                if abs(log_z.real) < min(1e-2, 10 * _SAME * omega * abs(slope.real)):
                    newton = -log_z.real / slope.real
                    phase = -(log_z.imag + newton * slope.imag)
                    phase = 0.0 if abs(phase) < _ON_AXIS else phase % (2 * math.pi)
                    at = float(beside + newton)
                    found.append(Crossing(at, float(phase / at), 1 if slope.real > 0 else -1))
        return found

    def _candidates(self) -> Array:
        """Return each ω at which an eigenvalue of G(jω) and one of G(−jω) add up to 1.

        These are the imaginary zeros of the Kronecker sum G(s) ⊕ G(−s) − I.
        """
        _check_size(2 * self.B.size)
        unit = np.eye(len(self.D))
        B = np.vstack([np.kron(self.B, unit), -np.kron(unit, self.B)])
        C = np.hstack([np.kron(self.C, unit), np.kron(unit, self.C)])
        D = np.kron(self.D + unit, unit) + np.kron(unit, self.D)
        matrix = -B @ np.linalg.solve(D, C)
        half = len(matrix) // 2
        matrix[:half, :half] += np.kron(self.A, unit)
        matrix[half:, half:] -= np.kron(unit, self.A)
        zeros = np.linalg.eigvals(matrix)
        near = (np.abs(zeros.real) < 1e-4 * zeros.imag) & (zeros.imag > _SAME * self.scale)
        omegas = np.sort(zeros.imag[near])
        return omegas[np.diff(omegas, prepend=0) > 10 * _SAME * omegas]

    def _delay_factors(self, omega: float) -> tuple[Any, Any]:
        """Return ln z, and its slope in ω, for each z that would put a root at jω."""
        shifted = 1j * omega * np.eye(len(self.A)) - self.A
        states = np.linalg.solve(shifted, self.B)
        g, vectors = np.linalg.eig(-self.C @ states - self.D)
        change = 1j * self.C @ np.linalg.solve(shifted, states)
        g_slope = np.diag(np.linalg.pinv(vectors) @ change @ vectors)
        with np.errstate(all="ignore"):  # g = 0 in a channel that carries no force
            return np.log(1 - 1 / g), g_slope / (g * (g - 1))

    def delayed(self, channels: int, delay: float, reach: float) -> Loop:
        """Close the last channels through a delay, which is exact to 1e-10 for |s| < `reach`."""
        kept = len(self.D) - channels
        if delay == 0:
            return Loop(self.A, self.B[:, :kept], self.C[:kept], self.D[:kept, :kept], self.scale)
        order = _pade_order(reach * delay)
        _check_size(len(self.A) + order * channels)
        a, b, c, d = (np.kron(np.eye(channels), part) for part in delay_error(delay, order))
        n, size = len(self.A), len(self.A) + len(a)
        # Each row below is in terms of: old states, the delay's states, the open channels' errors.
        rows = np.zeros((size + len(self.D), size + kept))
        rows[:n, :n], rows[:n, size:] = self.A, self.B[:, :kept]
        rows[size:, :n], rows[size:, size:] = self.C, self.D[:, :kept]
        rows[n:size, n:size] = a
        error = d @ rows[size + kept :]
        error[:, n:size] += c
        error = np.linalg.solve(np.eye(channels) - d @ self.D[kept:, kept:], error)
        rows[:n] += self.B[:, kept:] @ error
        rows[size:] += self.D[:, kept:] @ error
        rows[n:size] += b @ rows[size + kept :]
        states, outputs = rows[:size], rows[size : size + kept]
        return Loop(
            states[:, :size], states[:, size:], outputs[:, :size], outputs[:, size:], self.scale
        )


def root_bound(partition: Partition, gain: float, mass_ratio: float) -> float:
    """Return a radius in rad/s that holds all unstable roots, whatever the delays."""
    T, _, damping, stiffness = specimen_force(partition, gain)
    model = partition.numerical
    normaliser = np.linalg.inv(np.linalg.cholesky(model.M))
    c, k = (
        sum(np.linalg.norm(normaliser @ part @ normaliser.T, 2) for part in parts)
        for parts in ((model.C, T.T @ damping), (model.K, T.T @ stiffness))
    )
    m = 1 - mass_ratio
    return float((c + math.sqrt(c * c + 4 * m * k)) / (2 * m))


def _pade_order(phase: float) -> int:
    """Return the order whose poles lie beyond |sτ| = `phase`, and whose error there is 1e-10."""
    order = max(1, math.ceil(phase))
    while phase and (
        2 * math.lgamma(order + 1)
        - math.lgamma(2 * order + 1)
        - math.lgamma(2 * order + 2)
        + (2 * order + 1) * math.log(phase)
    ) > math.log(1e-10):
        order += 1
    return order


def delay_error(delay: float, order: int) -> tuple[Array, Array, Array, Array]:
    """Return A, B, C and D of e^(−sτ) − 1 in Padé's form.

    The pseudodelay sT stands for tanh(sτ/2). Its continued fraction is a ladder, which stays well
    conditioned at orders where the polynomials' coefficients would not.
    """
    rungs = 1 / np.sqrt(4.0 * np.arange(1, order) ** 2 - 1)
    ladder = np.diag(rungs, 1) - np.diag(rungs, -1)
    ladder[0, 0] = 1
    W = np.linalg.inv(ladder)
    return -2 / delay * W, 2 / delay * W[:, :1], 2 * W[:1], -2 * W[:1, :1]


def _check_size(unknowns: int) -> None:
    if unknowns > MOST_UNKNOWNS:
        raise ParameterError(
            f"This analysis would have {unknowns:,} unknowns, and the limit is {MOST_UNKNOWNS:,}. "
            "Reduce the structure to its lower modes, or ask for shorter delays."
        )
