"""The `shakeloop` command. Each subcommand has a module of its own."""

from __future__ import annotations

from typing import Any

import click

from shakeloop.cli.benchmark import benchmark
from shakeloop.errors import ShakeloopError


class _UsersMistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ShakeloopError as error:
            raise _UsersMistake(str(error)) from None


@click.group(cls=_Commands, commands=[benchmark])
@click.version_option(package_name="shakeloop")
def main() -> None:
    """Block-diagram simulation for structural dynamics and real-time hybrid simulation."""
