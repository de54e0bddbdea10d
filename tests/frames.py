"""Frames and their response, simulated by SciPy so that identification is tested on its own."""

from functools import cache

import numpy as np
from scipy import signal

import shakeloop as sl

S0 = 4.7746e-3
RATE = 200
PAPER_3 = sl.structures.shear_frame(
    [2000, 1500, 1000], [24.72e6, 12.36e6, 11.124e6], [0.0935, 0.0906, 0.1034]
)
LIGHT = sl.structures.shear_frame([3000, 2000, 1000], [6e6, 5e6, 3e6], [0.02, 0.015, 0.025])


def masses(frame):
    return np.diag(frame.M)


def respond(frame, loads, quantity="displacement", rate=RATE):
    """Superpose the modes' exact responses to `loads` (N) that are held over each step."""
    omega, zeta = 2 * np.pi * frame.frequencies, frame.damping_ratios
    modal = loads @ frame.shapes
    for k, (w, z) in enumerate(zip(omega, zeta, strict=True)):
        numerators = {"displacement": [1], "velocity": [1, 0], "relative_acceleration": [1, 0, 0]}
        system = numerators.get(quantity, [-2 * z * w, -w * w]), [1, 2 * z * w, w * w]
        b, a, _ = signal.cont2discrete(system, 1 / rate)
        modal[:, k] = signal.lfilter(b[0], a, modal[:, k])
    return modal @ frame.shapes.T


def noisy(values, share, seed=0):
    random = np.random.default_rng([seed, 1])
    return values + share * values.std(axis=0) * random.normal(size=values.shape)


@cache
def shaken(frame, quantity="displacement", *, seconds=600, noise=0.02, seed=0, rate=RATE):
    ground = np.random.default_rng(seed).normal(0, np.sqrt(2 * np.pi * S0 * rate), seconds * rate)
    values = noisy(respond(frame, -np.outer(ground, masses(frame)), quantity, rate), noise, seed)
    values.flags.writeable = False
    return values


@cache
def buffeted(frame, *, seconds=600, seed=0):
    """The velocities under independent forces on the floors."""
    loads = np.random.default_rng(seed).normal(0, 1000, (seconds * RATE, frame.dofs))
    values = noisy(respond(frame, loads, "velocity"), 0.02, seed)
    values.flags.writeable = False
    return values
