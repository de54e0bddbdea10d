"""The frames of the TAGA paper and random ones, and their records, simulated from diagrams."""

from __future__ import annotations

import numpy as np

import shakeloop as sl
from shakeloop import blocks

S0 = 4.7746e-3
RATE = 1000
# Each with the frequency in Hz up to which the paper compares FRFs.
PAPER = {
    "3-DoF": (
        blocks.ShearFrame(
            [2000, 1500, 1000], [24.72e6, 12.36e6, 11.124e6], damping=[0.0935, 0.0906, 0.1034]
        ),
        30,
    ),
    "5-DoF": (
        blocks.ShearFrame(
            [10_000, 10_000, 7500, 7500, 5000],
            [24.72e6, 24.72e6, 18.54e6, 18.54e6, 12.36e6],
            damping=[0.0804, 0.0576, 0.0644, 0.0742, 0.081],
        ),
        24,
    ),
}


def record(frame, seconds, seed, *, port="displacement", rate=RATE, noise=0.0) -> np.ndarray:
    """The response to white ground acceleration. `noise` is a share of each channel's RMS."""
    d = sl.Diagram()
    d.connect(d.add(blocks.Noise(power=2 * np.pi * S0, rate=rate)), d.add(frame).ground)
    d.log(response=getattr(frame, port))
    values = d.run(until=seconds, seed=seed)["response"].values
    if not noise:
        return values
    return values + noise * values.std(axis=0) * np.random.default_rng(seed).normal(
        size=values.shape
    )


def paper_records(frame, seed, port="displacement") -> list[np.ndarray]:
    return [record(frame, 60, 100 * seed + k, port=port) for k in range(100)]


def random_case(seed):
    """A frame of 2 to 8 floors with 0.5 to 11 % damping, and a record of it with its rate."""
    random = np.random.default_rng(seed)
    floors = random.integers(2, 9)
    masses, storeys = random.uniform(1, 2.5, (2, floors))
    lowest, damping = np.exp(random.uniform(np.log([0.7, 0.007]), np.log([6, 0.08])))
    storeys *= (lowest / sl.structures.shear_frame(masses, storeys).frequencies[0]) ** 2
    frame = blocks.ShearFrame(masses, storeys, damping=damping * random.uniform(0.7, 1.4, floors))
    rate = int(frame.model.frequencies[-1] * random.choice([4, 8, 16])) + 1
    port = random.choice(["displacement", "absolute_acceleration"])
    seconds, noise = int(random.choice([600, 2000, 5000]) / lowest), random.choice([0, 0.01, 0.05])
    return frame, record(frame, seconds, seed, port=port, rate=rate, noise=noise), rate
