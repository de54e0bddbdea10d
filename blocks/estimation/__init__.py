"""Filters that estimate states and parameters."""

__all__: list[str] = []
