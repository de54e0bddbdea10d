"""What all structural blocks share: their ports, and the choice of kernels."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from dataclasses import fields as parameters
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ...solvers import sparse
from ...solvers.clocks import Clock
from ...solvers.integrators import Integrator, integrator
from ...solvers.sparse import Matrix
from ...structures import LinearStructure
from ...structures.damping import inherent_damping
from ...structures.equations import Equations
from ...structures.history import pushed_states
from ...structures.massless import acceleration_under
from ...structures.matrices import rectangular
from ...structures.spring_set import SpringSet, switches
from ...support import checks
from ...support.errors import ParameterError
from ..base import Block, Kernels, Setup
from ..fields import Field, Guard, Input, Output, State, Work
from ..jacobian import Jacobian, OperatingPoint
from ..linear_form import Linear
from . import continuous, stepped
from .stepped_slopes import SteppedSlopes

# The cached properties of a block that hold its equations, in one form or another.
_FROM_EQUATIONS = ("equations", "model", "_solved", "_terms", "_packed_terms", "_constant_form")


def spring_fields(springs: SpringSet) -> dict[str, Field]:
    """Declare what `spring_kernels` needs, except `drift` and `spring_force`."""
    count = springs.count
    updating = {"parameters": Input(springs.updated), "law_values": Work()}
    return {
        **(updating if springs.updated else {}),
        "control": Input(count, default=0.0) if springs.controlled else Work(count),
        "failed": Output(count, feedthrough=()) if springs.can_fail else Work(count),
        "z": State(),
        **{name: Work(count) for name in ("speed", "last_drift", "last_speed")},
        **{name: Work() for name in ("trial", "share", "stages", "failure_times")},
    }


def keep_sparse_copies(block: Block) -> None:
    """Copy the sparse parameters, as is done for arrays, so the caller's may change afterwards."""
    for name in (field.name for field in parameters(block)):
        if sparse.is_sparse(value := getattr(block, name)):
            vars(block)[name] = rectangular(name, value)


class SecondOrder(Block):
    """Solves the `equations` of a subclass.

    With springs it has the outputs `drift` and `spring_force`. With `energy_balance` the output
    `energy` holds, in J: the work of the loads, and the kinetic, damped and absorbed energies.
    """

    _: KW_ONLY
    method: str | Integrator | None = None
    energy_balance: bool = False
    grounded: ClassVar[bool] = True
    open_force: ClassVar[float | None] = 0.0

    @cached_property
    def equations(self) -> Equations:
        """The matrices and springs of the equations of motion."""
        raise NotImplementedError

    def continued(self, earlier: Self) -> Self:
        """Return this block as it goes on from `earlier`, whose parameters a run has changed."""
        if earlier.dofs != self.dofs:
            return self
        return self._with(equations=replace(self.equations, earlier_links=earlier.equations.links))

    def _with(self, **derived: object) -> Self:
        """Return a copy with these cached properties, in which the equations are found anew."""
        block = copy.copy(self)
        for name in _FROM_EQUATIONS:
            vars(block).pop(name, None)
        vars(block).update(derived)
        return block

    @cached_property
    def _solved(self) -> Equations:
        """The equations as the kernels solve them."""
        if self.rate is None:
            return self.equations.without_token_masses(continuous.check_suitable)
        return self.equations.without_token_masses(lambda e: e.system_for(self.integrator, 1.0))

    @cached_property
    def model(self) -> LinearStructure:
        """The matrices at rest, without added devices, with the frequencies and mode shapes."""
        return self.equations.linearised()

    @property
    def dofs(self) -> int:
        """The number of degrees of freedom."""
        return self.equations.dofs

    samples_records = ("ground",)

    def check(self) -> None:
        keep_sparse_copies(self)
        checks.vector("initial_displacement", self.initial_displacement, self.dofs)
        checks.vector("initial_velocity", self.initial_velocity, self.dofs)
        if self.method is not None:
            name = self.integrator.name
            if self.rate is None:
                raise ParameterError(f"method {name!r} needs a rate: its steps a second.")
        if self.rate is None:
            continuous.check_suitable(self._solved)

    @cached_property
    def integrator(self) -> Integrator:
        """The integrator that `method` stands for. It is used only with a `rate`."""
        return integrator("newmark" if self.method is None else self.method)

    @property
    def step_length(self) -> float:
        """The integrator's step, in s of the structure's own time."""
        return 1 / float(self.rate or math.nan)

    def clock(self) -> Clock | None:
        clock = super().clock()
        if clock is None or self._solved.specimen is None:
            return clock
        return replace(clock, period=clock.period / self.integrator.measurements)

    @property
    def _is_linear(self) -> bool:
        springs = self._solved.springs
        if not springs.elastic or self.rate or springs.can_fail or self.energy_balance:
            return False
        return not any(map(math.isfinite, np.ravel(self.collapse_at).tolist()))

    @cached_property
    def _fields(self) -> dict[str, Field]:
        e, dofs, count = self._solved, self.dofs, self._solved.springs.count
        control = ("control",) * e.springs.force_reads_control
        control += ("parameters",) * bool(e.springs.updated)
        moved, sped = self._pushes_at_once
        stretched = () if self.rate or not e.springs_without_mass.size else moved
        # What a block lacks as a port it has as plain memory, so that all share their kernels.
        fields: dict[str, Field] = {
            "force": Input(e.loading.shape[1], self.open_force),
            "ground": Input(e.ground_mass.shape[1], default=0.0),
            "displacement": Output(dofs, "m", feedthrough=moved),
            "velocity": Output(dofs, "m/s", feedthrough=sped),
            "acceleration": Output(dofs, "m/s²"),
            "absolute_acceleration": Output(dofs, "m/s²") if self.grounded else Work(dofs),
            "drift": Output(count, "m", feedthrough=stretched) if count else Work(0),
            "spring_force": (
                Output(count, "N", feedthrough=(*control, *stretched)) if count else Work(0)
            ),
            "x": State(dofs, "initial_displacement"),
            "v": State(dofs, "initial_velocity"),
        }
        if not self.grounded:
            del fields["ground"]
        elif not self.rate and not self._ground_share.any():
            fields["absolute_acceleration"] = Output(dofs, "m/s²", feedthrough=("force", *control))
        if self.rate:
            del fields["x"], fields["v"]
            fields |= spring_fields(e.springs)
            return stepped.declarations(fields, e, self.integrator, self.energy_balance)
        if not self._is_linear:
            fields |= spring_fields(e.springs)
            fields |= {"turn": Work((2, count)), "last_time": Work(1)}
            fields["guard"] = Guard(len(e.springs.fields["rules"]))
            fields["energy"] = Output(4, "J", feedthrough=()) if self.energy_balance else Work(0)
            fields["failures"] = State(count * e.springs.can_fail)
            fields["work"] = State(4 if self.energy_balance else 0)
        return fields

    def declarations(self) -> Mapping[str, Field]:
        return {**self._fields, **super().declarations()}

    def kernels(self) -> Kernels:
        springs = self._solved.springs
        if self.rate:
            return stepped.kernels(springs) | super().kernels()
        return continuous.kernels(springs, linear=self._is_linear) | super().kernels()

    @cached_property
    def _terms(self) -> dict[str, Matrix]:
        """The continuous equations. A spring that is not linear is left to its law."""
        e = self._solved
        linear = self._is_linear or e.springs_without_mass.size
        return continuous.motion(e, e.springs.stiffness if linear else None)

    @property
    def _pushes_at_once(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The inputs that change the displacement, and the velocity, of what has no mass."""
        e = self._solved
        if self.rate or not len(e.massless.dofs):
            return (), ()
        damped, undamped = e.massless.by_damping(e.C, e.slopes[0])
        loads = {"force": e.loading} | (
            {"ground": e.matrix(e.ground_mass)} if self.grounded else {}
        )
        moved = tuple(name for name, load in loads.items() if undamped.loaded_by(load).size)
        pushed = tuple(name for name, load in loads.items() if e.massless.loaded_by(load).size)
        return moved, pushed if len(damped.dofs) else ()

    @cached_property
    def influence(self) -> np.ndarray:
        """ι, how far each degree of freedom moves with the ground: 0 if it has no mass."""
        e = self.equations
        if self.rate or len(e.massless.dofs):
            return acceleration_under(e.ground_mass, e.M, e.massless) * self.grounded
        return np.asarray(e.inverse_mass @ e.ground_mass) * self.grounded

    @property
    def _ground_share(self) -> np.ndarray:
        """The ground's direct part in the absolute acceleration, which a whole structure lacks."""
        return (self.influence + sparse.dense(self._terms["by_ground"])) * self.grounded

    @property
    def collapse_at(self) -> np.ndarray:
        """The drift at which each spring brings the structure down, or none if they cannot."""
        return np.zeros(0)

    def linear(self, setup: Setup) -> Linear | None:
        e = self._solved
        if not e.springs.elastic or self.energy_balance:
            return None
        if self._is_linear:
            return self._constant_form
        stiffness = e.springs.stiffness_left(setup.mode or 1.0)
        return self._form(continuous.motion(e, stiffness), stiffness)

    @cached_property
    def _constant_form(self) -> Linear:
        return self._form(self._terms, self._solved.springs.stiffness)

    def _form(self, terms: dict[str, Matrix], stiffness: np.ndarray) -> Linear:
        influence = self.influence if self.grounded else np.zeros((self.dofs, 0))
        outputs = self.output_names()
        return continuous.linear_form(self._solved, terms, stiffness, outputs, influence)

    @cached_property
    def _packed_terms(self) -> Mapping[str, np.ndarray]:
        return sparse.packed(**self._terms, share_of_ground=self._ground_share)

    def jacobian_at(self, point: OperatingPoint) -> Jacobian | None:
        if not self.rate or (self.energy_balance and point.time):  # at rest, energy has no slope
            return None
        return SteppedSlopes(self._solved, self.declarations(), self.influence, point).jacobian()

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        e = self._solved
        fields: dict[str, Any] = {"initial_stiffness": e.springs.stiffness}
        fields |= sparse.packed(spans=e.across)
        fields |= {} if self.grounded else {"ground": np.zeros(1)}
        if not self._is_linear:
            limits = self.collapse_at
            collapses = len(limits) and (np.isfinite(limits).any() or e.springs.can_lose_strength)
            fields |= e.springs.fields | switches(balances=self.energy_balance, collapses=collapses)
        if self.energy_balance:
            fields |= sparse.packed(inertias=e.M, dampings=e.C, stiffnesses=e.K, loads=e.loading)
            fields["ground_masses"] = e.ground_mass
        start = np.full(self.dofs, self.initial_displacement, float), self.initial_velocity
        if self.rate:
            return fields | stepped.prepare(e, self.integrator, self.step_length, setup.dt, *start)
        fields |= {} if self._is_linear else {"z": pushed_states(e.springs, e.across @ start[0])}
        fields |= self._packed_terms
        return fields | switches(has_springs=e.springs.count, has_massless=len(e.massless.dofs))


class InherentlyDamped(SecondOrder):
    """A structure whose `damping`, modal or Rayleigh, is worked out from its mass and stiffness.

    These are the ones with which the run began. A crack made by `run.set` or a `when` then leaves
    C as it was, just as one in a `Failing` spring does.
    """

    @cached_property
    def _without_damping(self) -> Equations:
        raise NotImplementedError

    @cached_property
    def _undamaged(self) -> tuple[Matrix, Matrix]:
        return self._without_damping.M, self._without_damping.initial_stiffness

    @cached_property
    def equations(self) -> Equations:
        """The matrices and springs of the equations of motion, with the inherent damping."""
        e = self._without_damping
        return replace(e, C=e.C + inherent_damping(*self._undamaged, self.damping))

    def continued(self, earlier: Self) -> Self:
        if earlier.dofs != self.dofs:
            return self
        return SecondOrder.continued(self._with(_undamaged=earlier._undamaged), earlier)
