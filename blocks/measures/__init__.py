"""Error measures while a test runs."""

__all__: list[str] = []
