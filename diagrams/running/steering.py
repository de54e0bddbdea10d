"""Changes the parameters and states of a run that has started."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...blocks.base import Block
from ...solvers.kernels.interpreter import View
from ...solvers.kernels.reach import is_ours
from ...solvers.timeline import STALE, STARTING
from ...support.errors import DiagramError
from ..lowering.analysis import Analysis
from ..lowering.logs import Logs
from ..lowering.netlist import Event
from ..lowering.nodes import CONSTANT, CONTINUOUS, Node, Wire
from ..lowering.plan import Plan
from ..lowering.revision import revise
from ..wiring import changes
from ..wiring.changes import Changes
from ..wiring.contents import Wiring


class Steering:
    """Holds a run's plan, and revises or replaces it. `changed` is as for `Netlist`."""

    def __init__(self, diagram: Wiring, changed: dict[str, Block], plan: Plan, logs: Logs) -> None:
        self._diagram, self._changed, self._logs = diagram, changed, logs
        self._modes: dict[str, Any] = {}
        self._adopt(plan)

    def _adopt(self, plan: Plan) -> None:
        self.plan = plan
        self._events = list(plan.analysis.netlist.events.items())
        flags = [plan.memory.start(event.node, "fired") for _, event in self._events]
        self._flags = np.array(flags, np.int64)
        # A user's code may read a global, which may have changed whenever the run goes on.
        self.reads_outside = any(n.timing is CONSTANT and n.is_users for n in plan.nodes)
        self._asked = {role: plan.having(role) for role in ("mode", "finish")}

    def fired(self) -> list[tuple[str, Event]]:
        """Return the `when`s that have fired since this was last asked."""
        cells = self.plan.memory.cells
        risen = np.flatnonzero(cells[self._flags])
        cells[self._flags[risen]] = 0
        return [self._events[k] for k in risen]

    def ask(self, role: str) -> dict[str, Any]:
        """Run each block's kernel of this role as Python, and return what is not None."""
        calls = {node.name: self.plan.binder.call(node, role) for node in self._asked[role]}
        returned = {name: call.kernel(View(call.fields)) for name, call in calls.items()}
        return {name: value for name, value in returned.items() if value is not None}

    def follow_modes(self) -> None:
        """Prepare anew the blocks whose `mode` kernels give another answer than before."""
        modes = self.ask("mode")
        names = [k for k in modes.keys() | self._modes.keys() if modes.get(k) != self._modes.get(k)]
        if names:
            self._modes = modes
            blocks = {name: self.plan.named[name].block for name in sorted(names)}
            if not revise(self.plan, blocks, modes, keep=True):
                self._adopt(self._replan({}))

    def change(self, wanted: Changes) -> None:
        """Make all of the changes or, if one is refused, none."""
        if not wanted:
            return
        self.set_states(wanted, rehearsal=True)
        if blocks := self._new_blocks(wanted):
            if not revise(self.plan, blocks, self._modes, keep=True):
                self._adopt(self._replan(blocks))
            self._changed = self._changed | blocks
        self.set_states(wanted)
        for target, _ in wanted:
            self.plan.loop.replay.forget(target.block)
        self.refresh()

    def refresh(self) -> None:
        """Have constants computed again, and what takes its clock from a sampled neighbour."""
        self.plan.timeline.status[STARTING] = self.plan.timeline.schedules[:, STALE] = 1

    def set_states(self, wanted: Changes, *, rehearsal: bool = False) -> None:
        for target, value in wanted:
            if target.is_state:
                node, name = self.plan.named[target.block], str(target.path[0])
                if name not in node.fields:
                    raise node.error(f"with its new parameters it has no state {name!r} to set.")
                state = self.plan.memory.view(node, name)
                changes.set_state(state.copy() if rehearsal else state, target, value)

    def rehearse_events(self) -> None:
        """Find a mistake in a `when` now, and not when it fires."""
        planned = set()  # a whole plan is made once for each set of targets, whatever the values
        for _, event in self._events:
            wanted = [
                (k, np.zeros(v.width) if isinstance(v, Wire) else v) for k, v in event.changes
            ]
            self.set_states(wanted, rehearsal=True)
            blocks, targets = self._new_blocks(wanted), frozenset(target for target, _ in wanted)
            if not revise(self.plan, blocks, self._modes, keep=False) and targets not in planned:
                planned.add(targets)
                self._replan(blocks, rehearsal=True)

    def _new_blocks(self, wanted: Changes) -> dict[str, Block]:
        names: dict[str, set[str]] = {}
        for target, _ in wanted:
            names.setdefault(target.block, set()).add(str(target.path[0]))
        for block in names.keys() & self.plan.named.keys():
            _check_not_only_initial(self.plan.named[block], names[block])
        return changes.changed(wanted, self._changed)

    def _replan(self, blocks: Mapping[str, Block], *, rehearsal: bool = False) -> Plan:
        old, changed = self.plan, {**self._changed, **blocks}
        analysis = Analysis(self._diagram, changed, old.options, self._modes, old.analysis)
        for schedule in analysis.schedules.keys() - old.timeline.rows.keys():
            raise DiagramError(
                f"The change alters the rate or the times of {analysis.schedules[schedule]}, "
                "which are fixed once a run has started."
            )
        if not rehearsal:
            old.catch_up({node.name for node in analysis.nodes if node.timing is not CONTINUOUS})
        return Plan(analysis, old.options, old.timeline, self._logs, old)


def _check_not_only_initial(node: Node, names: set[str]) -> None:
    """Refuse a change of nothing but initial values, which would do nothing."""
    if not is_ours(node.block.prepare):  # a user's may put them to any use
        return
    declared = {k: getattr(kind, "initial", None) for k, kind in node.fields.items()}
    initial = {name for name in declared.values() if isinstance(name, str)}
    if is_ours(node.kind):
        initial.update(name for name in names if name.startswith("initial"))
    if names <= initial.difference(*node.uses.values()):
        listed = " or ".join(repr(f"{node.name}.{node.state_name(k)}") for k in node.states[:3])
        raise node.error(
            f"{min(names)} counts only at the start of a run, so to set it later would do nothing. "
            + (f"Set a state instead: {listed}." if listed else "Give it in parameters={...}.")
        )
