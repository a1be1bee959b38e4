"""The Cortex-M33. It issues one instruction a cycle, once its operands are ready."""

from collections.abc import Iterable, Iterator

from snugfit.cores.pipelines.instruction import Instruction
from snugfit.cores.pipelines.instruction import InstructionKind as Kind
from snugfit.cores.pipelines.pipeline import DIVIDE_CYCLES, FLOAT_DIVIDE_CYCLES, PipelineModel

# The sources have no figures for division and floats, which are taken to be the Cortex-M4's.
_SLOW = {
    Kind.DIVIDE: DIVIDE_CYCLES,
    Kind.FLOAT_MULTIPLY_ADD: 3,
    Kind.FLOAT_DIVIDE: FLOAT_DIVIDE_CYCLES,
}
_LATENCY_2 = {Kind.LOAD, Kind.LOAD_PAIR, Kind.LOAD_MULTIPLE, Kind.MULTIPLY, Kind.DSP, Kind.FLOAT}


def _issue(instructions: Iterable[Instruction]) -> Iterator[int]:
    now = 0
    pending: tuple[str, ...] = ()  # results that come a cycle too late for the next instruction
    for each in instructions:
        now += any(source in pending for source in each.sources)
        now += (each.words or _SLOW.get(each.kind, 1)) + each.taken
        pending = each.results if each.kind in _LATENCY_2 and not each.taken else ()
        if each.words > 1:
            pending = pending[-1:]
        yield now


# Its bus is a word wide, so an unaligned access is two.
PIPELINE = PipelineModel(issue=_issue, unaligned_load=1, unaligned_store=1)
