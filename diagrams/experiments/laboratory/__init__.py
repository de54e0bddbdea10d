"""Rehearsals of laboratory tests. Each returns an ordinary diagram, to run or to build on."""

from shakeloop.diagrams.experiments.laboratory.effective_force import effective_force_test
from shakeloop.diagrams.experiments.laboratory.hybrid import hybrid_test
from shakeloop.diagrams.experiments.laboratory.quasi_static import (
    cyclic_protocol,
    monotonic_protocol,
    quasi_static_test,
)
from shakeloop.diagrams.experiments.laboratory.rig import servo
from shakeloop.diagrams.experiments.laboratory.shake_table import shake_table_test

__all__ = [
    "cyclic_protocol",
    "effective_force_test",
    "hybrid_test",
    "monotonic_protocol",
    "quasi_static_test",
    "servo",
    "shake_table_test",
]
