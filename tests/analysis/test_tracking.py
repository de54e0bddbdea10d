"""Errors and lags, which are taken piece by piece, against their plain formulas."""

import numpy as np
import pytest

import shakeloop as sl
from shakeloop.analysis import tracking


@pytest.mark.parametrize("count", [2, 700, 8192, 8193, 30_000])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_errors_of_columns_of_any_length_far_from_zero(count, offset):
    table = offset + np.random.default_rng(count).normal(size=(count, 3)).cumsum(0)
    a, b, c = table.T
    rms, peak = tracking.relative_errors((a, b), (c, a))
    pairs = [(a, b), (c, a)]
    assert rms == pytest.approx([np.std(x - y) / np.std(y) for x, y in pairs], rel=1e-9)
    assert peak.tolist() == [np.abs(x - y).max() / np.abs(y).max() for x, y in pairs]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("which", [0, 1])
def test_a_late_sample_that_is_not_finite_is_refused(bad, which):
    signals = np.random.default_rng(0).normal(size=(2, 20_000))
    signals[which, -1] = bad
    with pytest.raises(sl.ParameterError, match="NaN or infinity"):
        sl.analysis.rms_error(*signals)


@pytest.mark.parametrize("most", [1, 31, 32, 33, 100, 300])
def test_the_correlation_is_pearson_s_at_every_shift(most):
    a, b = 5 + np.random.default_rng(most).normal(size=(2, 1501)).cumsum(1)
    middle = b[most:-most]
    plain = [np.corrcoef(a[k : k + len(middle)], middle)[0, 1] for k in range(2 * most + 1)]
    scale = np.std(middle) * np.sqrt(len(middle))
    np.testing.assert_allclose(tracking._correlation(a, b, most) / scale, plain, atol=1e-12)
