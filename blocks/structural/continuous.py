"""The kernels of a structure that the diagram's own solver advances."""

from __future__ import annotations

from itertools import accumulate

import numpy as np

from ...solvers import sparse
from ...solvers.kernels import Fields
from ...solvers.sparse import Matrix, times
from ...structures import spring_kernels as springs
from ...structures.equations import MOST_CONDENSED, Equations
from ...structures.massless import motion_terms
from ...structures.spring_set import RULE_SPRING, SpringSet
from ...support.checks import Array
from ...support.errors import ParameterError
from ..arithmetic import dot
from ..base import Kernels
from ..linear_form import Linear

INPUT, KINETIC, DAMPING, ABSORBED = range(4)  # the elements of `energy`


def motion(equations: Equations, stiffness: Array | None) -> dict[str, Matrix]:
    """Return the acceleration that each term gives. Springs of this `stiffness` count as K.

    Where motions have no mass, the displacement and the velocity are not just the states. Their
    terms begin with `place` and `pace`.
    """
    e = equations
    K = e.K if stiffness is None else e.K + e.spread(stiffness)
    by_spring = -e.across.T * (stiffness is None)
    if not len(e.massless.dofs):
        terms = {"by_x": -K, "by_v": -e.C, "by_force": e.loading, "by_spring": by_spring}
        terms["by_ground"] = -e.ground_mass
        return {name: e.inverse_mass @ term for name, term in terms.items()}
    M, C, K = map(sparse.dense, (e.M, e.C, K))
    d, v, a = (np.hsplit(rows, 3) for rows in motion_terms(M, C, K, e.massless))
    loads = {"force": e.loading, "ground": -e.ground_mass}
    terms = {"by_spring": a[2] @ by_spring}
    for prefix, (by_x, by_v, by_load) in (("by", a), ("place_by", d), ("pace_by", v)):
        terms |= {f"{prefix}_x": by_x, f"{prefix}_v": by_v}
        terms |= {f"{prefix}_{name}": by_load @ load for name, load in loads.items()}
    return {name: e.matrix(term) for name, term in terms.items()}


def check_suitable(equations: Equations) -> None:
    """Refuse a structure that only an integrator of its own can step."""
    e = equations
    if not len(e.massless.dofs) and not (e.given_sparse and sparse.reach(e.M)):
        return
    if e.dofs > MOST_CONDENSED:
        raise ParameterError(
            f"without a rate its matrices would be full, which is too slow above {MOST_CONDENSED} "
            "degrees of freedom. Give a rate, such as rate=500, or keep fewer with "
            "sl.structures.condense(structure, modes=...)."
        )
    e.massless.by_damping(e.C, e.slopes[0])[1].resistance(e.slopes[0])
    if (loaded := e.springs_without_mass).size and (e.springs.can_fail or not e.springs.elastic):
        raise ParameterError(
            f"a spring law acts on degree of freedom {loaded[0]}, which has no mass, so each step "
            "must iterate. Give a rate, such as rate=1000."
        )


def linear_form(
    e: Equations,
    terms: dict[str, Matrix],
    stiffness: Array,
    outputs: tuple[str, ...],
    influence: Array,
) -> Linear:
    """Return the rows of the states and the `outputs`, over x, v, failures, force and ground.

    `terms` is the `motion` with springs of this `stiffness`.
    """
    unit = sparse.diagonal(np.ones(e.dofs), e.dofs)
    counted = sparse.diagonal(np.ones(e.springs.count * e.springs.can_fail), e.dofs)
    x, v, failures, force, ground = accumulate(
        [0, e.dofs, e.dofs, counted.shape[0], e.loading.shape[1]]
    )
    starts = {"x": x, "v": v, "force": force} | ({"ground": ground} if influence.size else {})

    def row_of(prefix: str) -> dict[int, Matrix]:
        return {start: terms[f"{prefix}_{name}"] for name, start in starts.items()}

    relative, massless = row_of("by"), "place_by_x" in terms
    displacement = row_of("place_by") if massless else {x: unit}
    absolute = {ground: sparse.dense(terms["by_ground"]) + influence} if influence.size else {}
    by_drift = sparse.diagonal(stiffness, e.dofs) @ e.across
    rows = {
        "displacement": displacement,
        "velocity": row_of("pace_by") if massless else {v: unit},
        "acceleration": relative,
        "absolute_acceleration": relative | absolute,
        "drift": {start: e.across @ term for start, term in displacement.items()},
        "spring_force": {start: by_drift @ term for start, term in displacement.items()},
        "failed": {failures: counted},
        "still": {failures: 0 * counted},
    }
    wanted = [rows[name] for name in ("velocity", "acceleration", "still", *outputs)]
    return Linear(*sparse.joined(wanted, ground + influence.shape[1]))


def kernels(springs_in: SpringSet, *, linear: bool) -> Kernels:
    if linear:
        return {"output": linear_output, "derivative": linear_derivative}
    failing: Kernels = {"crossing": crossing, "finish": springs.failure_report}
    failing |= {"mode": mode} if springs_in.elastic else {}
    always = {"output": output, "derivative": derivative, "commit": commit}
    return always | (failing if springs_in.can_fail else {})


def _forced(self: Fields, i: int) -> float:
    total = times(self.by_x, self.by_x_at, i, self.x) + times(self.by_v, self.by_v_at, i, self.v)
    return total + times(self.by_force, self.by_force_at, i, self.force)


def _displacement(self: Fields, i: int) -> float:
    if self.has_massless:
        total = times(self.place_by_x, self.place_by_x_at, i, self.x)
        total += times(self.place_by_force, self.place_by_force_at, i, self.force)
        return total + times(self.place_by_ground, self.place_by_ground_at, i, self.ground)
    return float(self.x[i])


def _velocity(self: Fields, i: int) -> float:
    if self.has_massless:
        total = times(self.pace_by_x, self.pace_by_x_at, i, self.x)
        total += times(self.pace_by_v, self.pace_by_v_at, i, self.v)
        total += times(self.pace_by_force, self.pace_by_force_at, i, self.force)
        return total + times(self.pace_by_ground, self.pace_by_ground_at, i, self.ground)
    return float(self.v[i])


def _show_motion(self: Fields) -> None:
    for i in range(len(self.x)):
        self.displacement[i], self.velocity[i] = _displacement(self, i), _velocity(self, i)


def _show(self: Fields, i: int, forced: float) -> None:
    self.acceleration[i] = forced + times(self.by_ground, self.by_ground_at, i, self.ground)
    self.absolute_acceleration[i] = forced + times(
        self.share_of_ground, self.share_of_ground_at, i, self.ground
    )


def linear_output(self: Fields) -> None:
    _show_motion(self)
    if not (self._idle_acceleration and self._idle_absolute_acceleration):  # as costly as a step
        for i in range(len(self.x)):
            _show(self, i, _forced(self, i))
    if self.has_springs:
        for s in range(len(self.drift)):
            self.drift[s] = times(self.spans, self.spans_at, s, self.displacement)
            self.spring_force[s] = self.initial_stiffness[s] * self.drift[s]


def linear_derivative(self: Fields) -> None:
    for i in range(len(self.x)):
        self.x_dot[i] = _velocity(self, i)
        self.v_dot[i] = _forced(self, i) + times(self.by_ground, self.by_ground_at, i, self.ground)


def output(self: Fields) -> None:
    if self.updated:
        springs.take_parameters(self, self.parameters)
    _show_motion(self)
    for s in range(len(self.drift)):
        self.drift[s] = times(self.spans, self.spans_at, s, self.displacement)
        self.speed[s] = times(self.spans, self.spans_at, s, self.velocity)
    if self.fails:  # noqa: SIM102  (a switch stands alone, to be compiled out)
        if self.instant:  # the solver has stopped at any crossing, so a step sees no jump
            springs.note_failures(self, 0.0)
    springs.load_under_solver(self, self.t - self.last_time[0])
    for i in range(len(self.x)):
        by_springs = times(self.by_spring, self.by_spring_at, i, self.spring_force)
        _show(self, i, _forced(self, i) + by_springs)
    if self.balances:
        show_energy(self)


def derivative(self: Fields) -> None:
    for i in range(len(self.x)):
        self.x_dot[i] = self.velocity[i]
        self.v_dot[i] = self.acceleration[i]
    if self.evolves:
        springs.state_rates(self, self.z_dot)
    self.failures_dot = 0.0  # a state only so that the linear form can give `failed`
    if self.balances:
        for term in range(len(self.work)):
            self.work_dot[term] = 0.0
        for i in range(len(self.x)):
            load, viscous, elastic = forces_at(self, i)
            self.work_dot[INPUT] += load * self.velocity[i]
            self.work_dot[DAMPING] += viscous * self.velocity[i]
            self.work_dot[ABSORBED] += elastic * self.velocity[i]
        for s in range(len(self.drift)):
            self.work_dot[ABSORBED] += self.spring_force[s] * self.speed[s]


def forces_at(self: Fields, i: int) -> tuple[float, float, float]:
    """Return the load, C v and K x on one degree of freedom."""
    load = times(self.loads, self.loads_at, i, self.force)
    load -= dot(self.ground_masses, i, self.ground)
    viscous = times(self.dampings, self.dampings_at, i, self.velocity)
    return load, viscous, times(self.stiffnesses, self.stiffnesses_at, i, self.displacement)


def show_energy(self: Fields) -> None:
    for term in range(len(self.work)):
        self.energy[term] = self.work[term]
    for i in range(len(self.velocity)):
        momentum = times(self.inertias, self.inertias_at, i, self.velocity)
        self.energy[KINETIC] += momentum * self.velocity[i] / 2


def commit(self: Fields) -> None:
    if self.collapses:
        springs.check_collapse(self)
    springs.commit_springs(self)
    self.last_time[0] = self.t
    for s in range(len(self.failures)):
        if self.failures[s] != self.failed[s]:
            self.failures[s] = self.failed[s]
            self.reconsider_mode()


def mode(self: Fields) -> tuple[float, ...]:
    return tuple(self.share)


def crossing(self: Fields) -> None:
    for rule in range(len(self.rules)):
        drift = times(self.spans, self.spans_at, self.rules[rule, RULE_SPRING], self.x)
        self.guard[rule] = springs.excess(self, rule, drift)
