"""Helpers that tests in every layer use."""

from pathlib import Path

import numpy as np
import pytest

import shakeloop as sl

ROOT = Path(__file__).parents[1]


def shared_data(name):
    """Return a file of third-party data kept beside the checkout, or skip the test."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the third-party data file {name} is not beside this checkout")
    return path


def close(actual, expected, tolerance=1e-12):
    """Assert agreement to a tolerance, relative to the largest expected value."""
    expected = np.asarray(expected, float)
    scale = np.abs(expected).max() or 1.0
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance * scale)


def chain(*parts):
    """Return a diagram of blocks in series, whose last output is logged as y."""
    d = sl.Diagram()
    for before, part in zip((None, *parts), parts, strict=False):
        d.add(part)
        if before is not None:
            d.connect(before, part)
    d.log(y=parts[-1])
    return d
