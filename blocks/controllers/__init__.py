"""Controllers and compensators for the actuators of a hybrid test."""

__all__: list[str] = []
