"""Structures as matrices, and their partition for a hybrid test."""

from shakeloop.structures.linear import LinearStructure, modal_damping, shear_frame
from shakeloop.structures.partitioning import Partition, partition

__all__ = ["LinearStructure", "Partition", "modal_damping", "partition", "shear_frame"]
