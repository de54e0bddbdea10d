"""Measures of a test's accuracy and stability. Arrays go in, and numbers come out."""

from shakeloop.analysis.amplification import (
    IntegratorProperties,
    integrator_properties,
    stability_limit,
)
from shakeloop.analysis.stability import DelayStability, critical_delay, delay_stability, psi
from shakeloop.analysis.time_step import ErrorGrowth, StepAdvice, advise_step, error_growth
from shakeloop.analysis.tracking import cumulative_error, lag, peak_error, rms_error, signed_delay

__all__ = [
    "DelayStability",
    "ErrorGrowth",
    "IntegratorProperties",
    "StepAdvice",
    "advise_step",
    "critical_delay",
    "cumulative_error",
    "delay_stability",
    "error_growth",
    "integrator_properties",
    "lag",
    "peak_error",
    "psi",
    "rms_error",
    "signed_delay",
    "stability_limit",
]
