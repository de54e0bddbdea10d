"""Identification during a run."""

__all__: list[str] = []
