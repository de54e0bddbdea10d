"""Rate transitions."""

__all__: list[str] = []
