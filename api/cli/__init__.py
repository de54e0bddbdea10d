"""The `shakeloop` command. Each subcommand has a module of its own."""

from __future__ import annotations

import codecs
import importlib
import io
import sys
import unicodedata
import warnings
from typing import Any

import click

from shakeloop.cli.common import with_report
from shakeloop.support.errors import ShakeloopError, ShakeloopWarning

_COMMANDS = (
    *("edit", "run", "serve"),
    *("benchmark", "multiaxial", "stability", "reform", "identify", "record"),
    *("labs", "solutions", "mark"),
)
_WITHOUT_REPORT = ("edit", "labs", "solutions", "mark")
_MARKS = {"–": "-", "−": "-", "×": "x", "±": "+/-", "·": "*", "°": "deg", "≤": "<=", "≥": ">="}


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    """Write what a console lacks in plain letters, as "m/s2" for "m/s²" and "zeta" for "ζ"."""
    assert isinstance(error, UnicodeEncodeError)
    plain = ""
    for mark in unicodedata.normalize("NFKD", error.object[error.start : error.end]):
        name = unicodedata.name(mark, "")
        if mark.isascii():
            plain += mark
        elif name.startswith("GREEK"):
            plain += name.split()[-1].lower()
        elif not unicodedata.combining(mark):
            plain += _MARKS.get(mark, "?")
    return plain, error.end


class _UsersMistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports a subcommand only when it is asked for."""

    def main(self, *args: Any, **options: Any) -> Any:
        codecs.register_error("shakeloop", _spelt_out)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="shakeloop")
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command if cmd_name in _WITHOUT_REPORT else with_report(command)

    def invoke(self, ctx: click.Context) -> Any:
        usual = warnings.formatwarning

        def plainly(message: Warning | str, category: type[Warning], *place: Any) -> str:
            ours = issubclass(category, ShakeloopWarning)
            return f"Warning: {message}\n" if ours else usual(message, category, *place)

        warnings.formatwarning = plainly  # type: ignore[assignment]
        try:
            return super().invoke(ctx)
        except ShakeloopError as error:
            raise _UsersMistake(str(error)) from None
        finally:
            warnings.formatwarning = usual


@click.group(cls=_Commands)
@click.version_option(package_name="shakeloop")
def main() -> None:
    """Block-diagram simulation for structural dynamics and real-time hybrid simulation."""
