"""Writes the LLVM code of a fused run: `int32 entry(int64 *arena)`.

Each call gets a function that fills a table of its own, with constants where its outline has them,
and hands that to a copy of the kernel. The optimiser then works the constants through the copy.
Each program becomes a function that makes its calls in a straight line, with a second copy for the
instants at which its busiest clock ticks.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir

from ..kernels import machine
from ..kernels.tables import CULPRIT, ENTRY_WORD, HANDOVER_WORDS
from .outline import Cell, Indices, Outline, Scratch, Steps, Word

BYTE, STATUS, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
ENTRY = ir.FunctionType(STATUS, [WORD.as_pointer()])
MOST_GROWTH = 4  # of the code, by unrolling
_WORTH_A_COPY = 4  # calls in a program that wait for one clock
# This lets a loop grow to 16,384 instructions. With "full" there is no limit, and the loops of
# Newton's method take many minutes.
_UNROLL = "llvm.loop.unroll.enable"


def fuse(name: str, outlines: Sequence[Outline], kernels: Iterable[bytes]) -> Any:
    """Return a module with the function `name`, given the bitcode of each outlined kernel."""
    module = llvm.parse_assembly(str(_Writer(name, outlines).module))
    for bitcode in kernels:
        kernel = llvm.parse_bitcode(bitcode)
        module.triple, module.data_layout = kernel.triple, kernel.data_layout
        module.link_in(kernel)
    return module


def optimised(module: Any, target: Any, public: Sequence[str], vectorise: bool = False) -> Any:
    """Return the module optimised, with only the `public` functions left to be called."""
    machine.seal(module, target, public)
    machine.optimise(module, target, 1)  # which makes the calls direct, and the sizes constant
    module = _unrolled(module, target)
    machine.optimise(module, target, 2, vectorise=vectorise, pair=True)
    return module


def _unrolled(module: Any, target: Any) -> Any:
    """Write out the loops of known length, and no others, unless that makes too much code.

    Left to itself, LLVM passes over a short loop with a long body, and unrolls those of unknown
    length, which here are too short to gain. It takes other orders from a note on a loop's branch.
    """
    text, note = str(module), 10**6
    marked = re.sub(r"(?m)^(  br [^!\n]*)(, !llvm\.loop !\d+)?$", rf"\1, !llvm.loop !{note}", text)
    marked += f"""
        !{note} = distinct !{{!{note}, !{note + 1}, !{note + 2}}}
        !{note + 1} = !{{!"{_UNROLL}"}}
        !{note + 2} = !{{!"llvm.loop.unroll.runtime.disable"}}"""
    for _ in range(2):  # the rows of a sparse matrix, and then the entries of each
        unrolled = llvm.parse_assembly(marked)
        passes = llvm.create_new_module_pass_manager()
        passes.add_loop_rotate_pass()
        passes.add_loop_unroll_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(unrolled, machine.pass_builder(target, 2))
        if len(written := str(unrolled)) > MOST_GROWTH * len(text):
            break
        marked = written
    return llvm.parse_assembly(marked.replace(_UNROLL, "done"))  # else LLVM prints what it left


class _Writer:
    def __init__(self, name: str, outlines: Sequence[Outline]) -> None:
        self.module = ir.Module(name)
        self._unchanging = self.module.add_metadata([])
        self._always = self._constants((1,))
        self._calls: dict[int, Any] = {}
        for outline in outlines:  # inner calls come first, and the event loop last
            self._calls[outline.start] = self._call(outline)
        builder, arena = self._function(name)
        self._make(builder, arena, outlines[-1].start)
        builder.ret(STATUS(0))

    def _function(self, name: str) -> tuple[Any, Any]:
        function = ir.Function(self.module, ENTRY, self.module.get_unique_name(name))
        return ir.IRBuilder(function.append_basic_block()), function.args[0]

    def _call(self, outline: Outline) -> Any:
        builder, arena = self._function("call")
        own = builder.alloca(WORD, outline.stop - outline.start)
        programs = {w: builder.alloca(WORD, 4) for w in outline.words if isinstance(w, Steps)}
        table = _at(builder, arena, outline.start)
        if outline.kernel is None or outline.may_turn_plain:
            entry = builder.load(_at(builder, arena, outline.stop + ENTRY_WORD))
            entry = builder.inttoptr(entry, ENTRY.as_pointer())
            if outline.kernel is None:
                builder.ret(builder.call(entry, [table]))
                return builder.function
            # A call that has turned to plain Python has nobody to hand over to.
            handover = builder.load(_at(builder, arena, outline.stop + HANDOVER_WORDS.stop - 1))
            with builder.if_then(builder.icmp_signed("==", handover, WORD(0)), likely=False):
                builder.ret(builder.call(entry, [table]))
        for steps, row in programs.items():
            entry = (self._program(steps), arena, self._always, self._always)
            for k, pointer in enumerate(entry):
                builder.store(builder.ptrtoint(pointer, WORD), _at(builder, row, k))
        for k, word in enumerate([*outline.words, None, None], start=1):  # and the handover's
            if isinstance(word, Steps):
                value = builder.ptrtoint(programs[word], WORD)
            else:
                value = self._word(builder, arena, word, outline.start + k)
            builder.store(value, _at(builder, own, k))
        kernel = self.module.globals.get(outline.kernel) or ir.Function(
            self.module, ENTRY, outline.kernel
        )
        builder.ret(builder.call(kernel, [own], attrs=("alwaysinline",)))
        return builder.function

    def _word(self, builder: Any, arena: Any, word: Word, place: int) -> Any:
        if isinstance(word, Cell):
            return builder.ptrtoint(self._cell(builder, arena, word), WORD)
        if isinstance(word, Scratch):
            with builder.goto_entry_block():  # from where LLVM takes it into registers
                room = builder.alloca(WORD, word.size)
            return builder.ptrtoint(room, WORD)
        if isinstance(word, Indices):
            return builder.ptrtoint(self._constants(word.values), WORD)
        return builder.load(_at(builder, arena, place)) if word is None else WORD(word)

    def _cell(self, builder: Any, arena: Any, cell: Cell) -> Any:
        bases = builder.bitcast(arena, BYTE.as_pointer().as_pointer())
        base = builder.load(_at(builder, bases, CULPRIT + 1 + cell.array))
        base.set_metadata("invariant.load", self._unchanging)
        return builder.bitcast(_at(builder, base, cell.offset), WORD.as_pointer())

    def _constants(self, values: tuple[int, ...]) -> Any:
        kind = ir.ArrayType(WORD, len(values))
        variable = ir.GlobalVariable(self.module, kind, self.module.get_unique_name("indices"))
        variable.initializer, variable.global_constant = kind(list(values)), True
        return variable

    def _program(self, program: Steps) -> Any:
        builder, arena = self._function("program")
        if usual := _usual_flags(program):
            # With no tests between the calls, signals pass from one to the next in registers.
            with builder.if_then(self._all_set(builder, arena, usual)):
                self._steps(builder, arena, program, usual)
        self._steps(builder, arena, program, [])
        return builder.function

    def _steps(self, builder: Any, arena: Any, program: Steps, known: list[Cell]) -> None:
        """Generate a program's calls and its return. The `known` flags are set."""
        for step in program.steps:
            flags = [None if step.due in known else step.due, step.gate]
            with builder.if_then(self._all_set(builder, arena, filter(None, flags))):
                self._make(builder, arena, step.table, inline=step.due in known)
        builder.ret(STATUS(0))

    def _all_set(self, builder: Any, arena: Any, flags: Iterable[Cell]) -> Any:
        wanted = ir.IntType(1)(1)
        for flag in flags:
            value = builder.load(self._cell(builder, arena, flag))
            wanted = builder.and_(wanted, builder.icmp_signed("!=", value, WORD(0)))
        return wanted

    def _make(self, builder: Any, arena: Any, table: int, inline: bool = False) -> None:
        """Generate a call. If it fails, note it as the culprit unless an inner call is that."""
        outcome = builder.call(self._calls[table], [arena], attrs=("alwaysinline",) * inline)
        with builder.if_then(builder.icmp_signed("!=", outcome, STATUS(0)), likely=False):
            cell = _at(builder, arena, CULPRIT)
            inner = builder.load(cell)
            is_first = builder.icmp_signed("==", inner, WORD(0))
            builder.store(builder.select(is_first, WORD(table), inner), cell)
            builder.ret(outcome)


def _usual_flags(program: Steps) -> list[Cell]:
    """Return the two flags that most calls wait for, if a second copy of the program pays.

    A clock has two: one for its sampled blocks, and one for those that inherit it.
    """
    counts = dict(Counter(step.due for step in program.steps if step.due).most_common(2))
    return list(counts) if sum(counts.values()) >= _WORTH_A_COPY else []


def _at(builder: Any, pointer: Any, index: int) -> Any:
    return builder.gep(pointer, [WORD(index)], inbounds=True)
