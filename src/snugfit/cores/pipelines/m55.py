"""The Cortex-M55. A vector instruction holds one of three pipes for two cycles, and the next
instruction starts a cycle later if it needs another.
"""

import re
from collections.abc import Iterable, Iterator

from snugfit.cores.pipelines.instruction import SCALAR_ACCESSES, Instruction
from snugfit.cores.pipelines.instruction import InstructionKind as Kind
from snugfit.cores.pipelines.pipeline import DIVIDE_CYCLES, FLOAT_DIVIDE_CYCLES, PipelineModel

_VECTOR_PIPE = {
    Kind.VECTOR_LOAD: "memory",
    Kind.VECTOR_STORE: "memory",
    Kind.VECTOR_INTEGER: "integer",
    Kind.VECTOR_ROUNDING: "integer",
    Kind.VECTOR_NARROWING: "integer",
    Kind.VECTOR_MULTIPLY: "multiply",
}
_PIPE = _VECTOR_PIPE | dict.fromkeys(SCALAR_ACCESSES, "memory")
_LATENCY = {
    Kind.ALU: 1,
    Kind.DIVIDE: 1,
    Kind.VECTOR_LOAD: 1,
    Kind.VECTOR_INTEGER: 1,
    Kind.VECTOR_NARROWING: 3,
    Kind.FLOAT_DIVIDE: FLOAT_DIVIDE_CYCLES,
}
_USUAL_LATENCY = 2
_VECTOR_TO_SCALAR_LATENCY = 3
# In their 16-bit forms, these issue together with a 16-bit instruction before them.
_FOLDS = re.compile("it[te]*|b|nop|movs?|[su]xt[bh]")


def _issue(instructions: Iterable[Instruction]) -> Iterator[int]:
    now, after_short = 0, False
    ready: dict[str, int] = {}  # when each register can be read
    free: dict[str | None, int] = {}  # when each pipe takes its next instruction
    for each in instructions:
        vector, pipe = each.kind in _VECTOR_PIPE, _PIPE.get(each.kind)
        # A vector's accumulator chains every cycle.
        needed = each.sources if vector else each.sources + each.accumulators
        operands = max((ready.get(register, 0) for register in needed), default=0)
        if each.kind is Kind.LOOP_END:
            pass  # the core loops back without running it
        elif after_short and each.size == 2 and operands < now and _FOLDS.fullmatch(each.name):
            now, after_short = now + each.taken, False
            ready.update(dict.fromkeys(each.results, now))
        else:
            start = max(now, operands, free.get(pipe, 0))
            now, after_short = start + _busy(each) + each.taken, each.size == 2 and not each.taken
            if vector:
                free[pipe] = max(start + 2, now)
            ready.update(dict.fromkeys(each.results, start + _latency(each)))
        yield now


def _busy(each: Instruction) -> int:
    """Cycles before the next instruction can start. Two words, or two addresses, take one."""
    if each.lanes:
        return 1 + each.lanes // 2
    return DIVIDE_CYCLES if each.kind is Kind.DIVIDE else -(-each.words // 2) or 1


def _latency(each: Instruction) -> int:
    if each.kind in _VECTOR_PIPE and each.results and not each.results[0].startswith("q"):
        return _VECTOR_TO_SCALAR_LATENCY
    return (
        _USUAL_LATENCY
        if each.shifts_operand and not each.addressing
        else _LATENCY.get(each.kind, _USUAL_LATENCY)
    )


PIPELINE = PipelineModel(issue=_issue)
