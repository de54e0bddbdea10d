"""Modal identification. Arrays go in, and results come out."""

__all__: list[str] = []
