"""Algorithms for pymoo, which `tune` and TAGA take as they do its own. This loads pymoo."""

from shakeloop.identification.optimisers.amalgam import AMALGAM
from shakeloop.identification.optimisers.hypercube import HypercubeGA

__all__ = ["AMALGAM", "HypercubeGA"]
