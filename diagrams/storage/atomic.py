"""Writes a file whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shakeloop.errors import ParameterError, ShakeloopError

File = str | os.PathLike[str]


def resolved(file: File) -> Path:
    """Return the path that a write would change, behind any link."""
    if not isinstance(file, str | os.PathLike):
        raise ParameterError(f"Give a file's name, not a {type(file).__name__}.")
    path = Path(file).resolve()
    if path.exists() and not path.is_file():
        raise ShakeloopError(f"{file} is not a plain file. Give another name.")
    return path


@contextmanager
def writing(file: File) -> Iterator[None]:
    """Report a failure to write as the user's to mend."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise ShakeloopError(f"{file} cannot be written: {cause}.") from None


@contextmanager
def replacing(file: File) -> Iterator[Path]:
    """Yield a temporary path, which takes the file's place once it is safely on the disk."""
    with writing(file):
        path = resolved(file)
        draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.tmp")
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_text(file: File, text: str) -> None:
    with replacing(file) as draft:
        draft.write_text(text, "utf-8", "replace")
