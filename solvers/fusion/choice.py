"""Decides whether a run is fused, and finds its function in the cache or else compiles it."""

from __future__ import annotations

import copy
import hashlib
import logging
import threading
from collections import Counter
from functools import cache, cached_property
from pathlib import Path

from ...support.errors import ParameterError
from ..kernels import Call, Linked, Program, machine
from ..kernels import cache as saved
from ..kernels.recipe import toolchain
from .outline import Outline, Outliner

logger = logging.getLogger("shakeloop")

MOST_CALLS = 2000  # more would take minutes to compile
# Rough times in s: what fusion saves on each call made, and what it costs once for each call in
# the run, to look for the function and to compile it. Only their ratios matter.
SAVING, LOOKING, COMPILING = 15e-9, 50e-6, 0.1
SOONER = 20  # by this factor it pays to compile, where nobody has to wait for that
STAGES = 5  # how often a solver runs its programs in a step

_lock = threading.Lock()
_loaded: dict[str, machine.Loaded] = {}
_forgone: Counter[str] = Counter()  # by structure, the ns that fusion would have saved so far


class Fusion:
    """Fuses a run if `wish` is True, never if it is False, and otherwise once that pays.

    It pays when the time that it would have saved in this process, on all runs of the same
    structure, reaches that of compiling. So a sweep is fused after its first few runs, and at
    worst twice the best time is spent.
    """

    def __init__(self, linked: Linked, wish: bool | None) -> None:
        self._linked, self._wish = linked, wish
        self._outlines: dict[int, Outline] = {}
        self._name = ""
        self.is_fused = False
        self.aside = False  # whether to compile in another thread, for the sake of later runs
        if wish and len(linked.links) > MOST_CALLS:
            raise ParameterError(
                f"This diagram makes {len(linked.links):,} calls, and at most {MOST_CALLS:,} can "
                "be fused. Leave out fuse=True, or give blocks of one kind vector signals."
            )

    def expect(self, instants: float) -> None:
        """Be told that the run is about to go on for so many instants."""
        count = len(self._linked.links)
        if self.is_fused or self._wish is False or count > MOST_CALLS:
            return
        saving = SAVING * instants * self._calls_in_a_step
        # Short advances gain next to nothing, and their caller may be keeping time.
        if not self._wish and saving < LOOKING * count:
            return
        name = self._name or self._look()
        _forgone[name] += round(1e9 * saving)
        pays = _forgone[name] > 1e9 * COMPILING * count / (SOONER if self.aside else 1)
        if self._wish or (pays and not self.aside) or name in _loaded or saved.is_saved(name):
            self._linked.enter_by(self._load().address)
            self.is_fused = True
        elif pays and not _lock.locked():  # on a copy, since this run may change its structure
            threading.Thread(target=copy.copy(self)._load, name="shakeloop fusing").start()

    @cached_property
    def _calls_in_a_step(self) -> int:
        def inside(call: Call, repeats: int) -> int:
            programs = (each for each in call.fields.values() if isinstance(each, Program))
            return repeats * sum(1 + inside(e.call, STAGES) for each in programs for e in each)

        return min(inside(self._linked.root.call, 1), STAGES * len(self._linked.links))

    def _look(self) -> str:
        outliner = Outliner(self._linked)
        links = self._linked.links.values()
        self._outlines = {link.start: outliner.outline(link) for link in links}
        structure = repr((toolchain(), _source(), *self._outlines.values()))
        self._name = f"fused_{hashlib.blake2b(structure.encode(), digest_size=12).hexdigest()}"
        return self._name

    def review(self, call: Call) -> None:
        """Go back to the tables if a call's new fields change what was taken as constant."""
        link = self._linked.links.get(call)
        if not (self._name and link and link.special):
            return
        if Outliner(self._linked).outline(link) != self._outlines[link.start]:
            self._name, self.is_fused = "", False
            self._linked.enter_by(None)

    def _load(self) -> machine.Loaded:
        with _lock:
            if self._name not in _loaded:
                code = saved.read(self._name) or self._compile()
                _loaded[self._name] = saved.load_for_good(self._name, code)
            return _loaded[self._name]

    def _compile(self) -> machine.Code:
        from . import writing

        logger.warning("shakeloop is compiling this diagram as one function, to run it faster.")
        outlines = list(self._outlines.values())
        names = dict.fromkeys(outline.kernel for outline in outlines if outline.kernel)
        module = writing.fuse(self._name, outlines, map(saved.bitcode, names))
        target = machine.host()
        code = machine.assemble(writing.optimised(module, target, [self._name]), target)
        saved.write(self._name, code)
        return code


@cache
def _source() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.blake2b(b"".join(sources)).hexdigest()
