"""A law that is fitted to one noisy test predicts the force in another."""

import numpy as np
import pytest

import shakeloop as sl
from shakeloop import blocks
from shakeloop import structures as S
from shakeloop.identification import fit_hysteresis, storey_shears

RECORD = sl.records.el_centro()
SWINGS = 0.03 * np.sin(np.linspace(0, 30, 1000)) * np.linspace(0, 1, 1000)


def noisy(*signals):
    draw = np.random.default_rng(0)
    return [draw.normal(x, 0.03 * np.std(x)) for x in signals]


def test_a_degrading_specimen_is_predicted_under_another_record():
    law = S.DegradingBoucWen(4e6, 4e4, 0.06, 1.5, 0.7, 0.3, 0.005, 0.01, 0.02)
    parts = S.partition(S.shear_frame([2e4], [4e6], 0.02), stiffness=4e6)

    def tested(record):
        result = sl.laboratory.hybrid_test(
            parts, law, record, method="chang", rate=100, time_scale=2
        ).run()
        return result["measured"].values, result["force"].values

    fit = fit_hysteresis(*noisy(*tested(RECORD.trimmed(0, 15))))
    drift, force = tested(sl.records.Record(1.3 * RECORD.values[:200:-1], 0.02))
    assert np.linalg.norm(S.force_history(fit.law, drift) - force) < 0.02 * np.linalg.norm(force)
    assert fit.law.slip == pytest.approx(0.02, rel=0.2)
    assert fit.error == pytest.approx(0.03, rel=0.2)


def test_a_storey_is_identified_from_the_floors_accelerations():
    d = sl.Diagram()
    laws = [S.Bilinear(2e7, 1.4e5, 0.1), S.Bilinear(1.6e7, 9e4, 0.1)]
    frame = d.add(blocks.ShearFrame([2e4, 2e4], laws, dashpots=1e5, rate=400))
    d.connect(d.add(blocks.GroundMotion(RECORD)), frame.ground)
    d.log(drift=frame.drift[0], shaking=frame.absolute_acceleration)
    drift, shaking = noisy(*(log.values for log in map(d.run(10).get, ("drift", "shaking"))))
    fit = fit_hysteresis(drift, storey_shears([2e4, 2e4], shaking)[:, 0], law=S.Bilinear, dt=0.0025)
    found = fit.law.stiffness, fit.law.yield_force, fit.law.hardening, fit.dashpot
    assert found == pytest.approx((2e7, 1.4e5, 0.1, 1e5), rel=0.05)


def test_a_fit_that_means_little_warns():
    with pytest.warns(sl.ShakeloopWarning, match="barely yielded"):
        fit_hysteresis(*noisy(SWINGS, 1e6 * SWINGS), law=S.Bilinear)
    with pytest.warns(sl.ShakeloopWarning, match="offsets"):
        fit_hysteresis(SWINGS, S.force_history(S.Bilinear(1e6, 1e4), SWINGS) + 5e3, law=S.Bilinear)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SWINGS, -SWINGS), "Change the sign"),
        ((SWINGS, SWINGS[1:]), "force has 999"),
        ((SWINGS, 0 * SWINGS), "must both vary"),
        ((SWINGS[:9], SWINGS[:9]), "number of samples"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(sl.ParameterError, match=message):
        fit_hysteresis(*arguments)
