"""Modal identification. Arrays go in, and results come out."""

from shakeloop.identification.hysteresis import HysteresisFit, fit_hysteresis, storey_shears

__all__ = ["HysteresisFit", "fit_hysteresis", "storey_shears"]
