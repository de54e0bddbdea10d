"""Measures of a test's accuracy and stability. Arrays go in, and numbers come out."""

from shakeloop.analysis.stability import DelayStability, critical_delay, delay_stability, psi
from shakeloop.analysis.tracking import cumulative_error, lag, peak_error, rms_error, signed_delay

__all__ = [
    "DelayStability",
    "critical_delay",
    "cumulative_error",
    "delay_stability",
    "lag",
    "peak_error",
    "psi",
    "rms_error",
    "signed_delay",
]
