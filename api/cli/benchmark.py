"""`shakeloop benchmark`."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import click

from shakeloop import records
from shakeloop.cli import common
from shakeloop.diagrams.experiments import benchmark as experiment
from shakeloop.diagrams.experiments.benchmark import problem
from shakeloop.diagrams.experiments.benchmark.controllers import CONTROLLERS


@click.command()
@click.option("--case", type=int, default=1, show_default=True, help="The partition, 1 to 4.")
@click.option(
    "--controller", type=click.Choice(list(CONTROLLERS)), default="sample", show_default=True
)
@click.option("--record", type=click.Path(path_type=Path), help="A ground motion, used unpadded.")
@common.file_options
@click.option("--chirp", is_flag=True, help="Sweep from 0 to 10 Hz in 30 s, at 1 m/s² unscaled.")
@click.option(
    "--scale", type=float, default=problem.SCALE, show_default=True, help="Of the motion."
)
@click.option("--plant", type=int, metavar="SEED", help="Draw a perturbed plant with this seed.")
@click.option("--no-noise", is_flag=True, help="Leave out sensor noise, but not quantisation.")
@common.seed_option
@common.plots_option
@common.json_option
def benchmark(
    case: int,
    controller: str,
    record: Path | None,
    reading: dict[str, Any],
    chirp: bool,
    scale: float,
    plant: int | None,
    no_noise: bool,
    seed: int,
    plots: Path | None,
    as_json: bool,
) -> None:
    """Run the RTHS benchmark control problem, and print its nine criteria."""
    if record and chirp:
        raise click.UsageError("Give --record or --chirp, not both.")
    if reading and not record:
        raise click.UsageError(f"--{next(iter(reading))} describes a --record. Give that too.")
    if record:
        motion = common.ground_motion(record, reading)
    else:
        motion = records.chirp() if chirp else problem.padded_el_centro()
    drawn = None if plant is None else experiment.perturbed_plant(plant)
    diagram = experiment.diagram(
        case, controller, motion, scale=scale, noise=not no_noise, plant=drawn
    )
    result = diagram.run(seed=seed)
    criteria = experiment.evaluate(result)

    figures = dataclasses.asdict(criteria) | {
        "within_capacity": criteria.within_capacity,
        "steps": result.steps,
        "run_seconds": result.run_seconds,
    }
    text = (
        f"Case {case}, {controller} controller, {motion.name} × {scale:g}\n\n{criteria}\n"
        f"{result.steps:,} steps, {result.end_time:g} s simulated in {result.run_seconds:.3f} s."
    )
    common.show(figures, text, as_json)
    common.save_plot(
        lambda file: experiment.plot(result, file), f"benchmark-case-{case}.png", plots, as_json
    )
