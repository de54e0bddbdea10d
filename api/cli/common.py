"""Options and output that the subcommands share."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from shakeloop.errors import ShakeloopError

PLOTS = Path("shakeloop-plots")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object only.")
seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Of the noise.")
plots_option = click.option(
    "--plots",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"The folder for plots.  [default: {PLOTS}; with --json, none are made]",
)


def show(figures: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's answer in the form that was asked for."""
    click.echo(json.dumps(figures, allow_nan=False) if as_json else text)


def save_plot(draw: Callable[[Path], Any], name: str, folder: Path | None, as_json: bool) -> None:
    """Have `draw` save a plot in the folder for plots, and say where it is."""
    if as_json and folder is None:
        return
    file = (folder or PLOTS) / name
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ShakeloopError(
            f"The folder {file.parent} cannot be made ({error.strerror}). Give another as --plots."
        ) from None
    draw(file)
    click.echo(f"Saved {file}", err=as_json)
