"""Compares the hypercube GA and AMALGAM with pymoo's own, at equal evaluations, and tunes a PI."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import shakeloop as sl
from shakeloop import benchmark
from shakeloop.identification.optimisers import HypercubeGA
from shakeloop.identification.optimisers.driver import chosen

POPULATION, EVALUATIONS, SEEDS = 96, 9600, 7


def compare(problems: dict[str, Any], algorithms: dict[str, Any]) -> None:
    print("| |", *(f"{name} |" for name in algorithms))
    for name, problem in problems.items():
        medians = []
        for algorithm in algorithms.values():
            scores = []
            for seed in range(SEEDS):
                method = chosen(algorithm, problem.n_obj, POPULATION)
                F = minimize(problem, method, ("n_eval", EVALUATIONS), seed=seed).F
                scores.append(F.min() if problem.n_obj == 1 else IGD(problem.pareto_front())(F))
            medians.append(np.median(scores))
        print(f"| {name} |", *(f"{median:.2g} |" for median in medians), flush=True)


def standard() -> None:
    names = ("rastrigin", "ackley", "rosenbrock", "schwefel")
    single = {"GA": "ga", "hypercube": "hypercube", "AMALGAM": "amalgam"}
    compare(
        {name: get_problem(name, n_var=10) for name in names},
        single | {"one population": HypercubeGA(POPULATION, dimensions=0)},
    )
    compare(
        {name: get_problem(name) for name in ("zdt1", "zdt2", "zdt3", "zdt4")},
        {"NSGA-II": "nsga2", "SPEA2": "spea2", "AMALGAM": "amalgam"},
    )


def trial(seed: int | None = None, record: Any = None) -> sl.Diagram:
    plant = None if seed is None else benchmark.perturbed_plant(seed)
    return benchmark.diagram(record=record, plant=plant)


def controller(files: list[str]) -> None:
    """Tune on a chirp and three plants, and judge on earthquakes and on a hundred other plants."""
    bounds = {
        "controller.pi.kp": (0, 4),
        "controller.pi.ki": (20, 200),
        "controller.lead.gain": (20, 200),
        "controller.lead.zero": (5, 60),
    }
    cases = {"seed": range(1000, 1003), "record": [sl.records.chirp(0, 8, 6, dt=0.005)]}
    found = sl.tune(trial, bounds, lambda r: benchmark.evaluate(r).J4, cases=cases, generations=40)
    print(found.parameters)
    records = [None, *(sl.records.read(file, units="m/s2") for file in files)]
    for parameters in ({}, found.parameters):
        table = sl.sweep(trial, {"record": records}, benchmark.evaluate, parameters=parameters)
        print("J4 on each record:", table["J4"].round(2), flush=True)
    table = sl.sweep(trial, {"seed": range(100)}, benchmark.evaluate, parameters=found.parameters)
    print(
        f"100 perturbed plants: {table.failed.sum()} failed, J4 at most {table['J4'].max():.1f} %"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["standard", "controller"])
    parser.add_argument("records", nargs="*", help="files in m/s², beside El Centro")
    arguments = parser.parse_args()
    standard() if arguments.part == "standard" else controller(arguments.records)
