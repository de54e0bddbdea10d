import pytest

import shakeloop as sl


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose name says nothing of its format."""

    def read(content, **options):
        path = tmp_path / "motion.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sl.records.read(path, **options)

    return read
