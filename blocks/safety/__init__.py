"""Run-time indicators and the emergency stop."""

__all__: list[str] = []
