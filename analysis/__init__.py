"""Measures of a test's accuracy and stability. Arrays go in, and numbers come out."""

from shakeloop.analysis.tracking import lag, peak_error, rms_error, signed_delay

__all__ = ["lag", "peak_error", "rms_error", "signed_delay"]
