"""Filters that estimate the states and parameters of a user's model while a diagram runs."""

from shakeloop.blocks.estimation.kalman import KalmanFilter
from shakeloop.blocks.estimation.particles import ParticleFilter, RaoBlackwellisedFilter
from shakeloop.blocks.estimation.unscented import UnscentedFilter

__all__ = ["KalmanFilter", "ParticleFilter", "RaoBlackwellisedFilter", "UnscentedFilter"]
