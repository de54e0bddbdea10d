"""Identification during a run."""

from shakeloop.blocks.identifiers.modal import Identifier, MovingIdentifier

__all__ = ["Identifier", "MovingIdentifier"]
