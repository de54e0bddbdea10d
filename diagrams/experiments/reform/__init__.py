"""The three studies of REFORM."""

__all__: list[str] = []
