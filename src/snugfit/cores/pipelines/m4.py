"""The Cortex-M4. An instruction's time depends on the one before it, and on no other."""

from collections.abc import Iterable, Iterator

from snugfit.cores.pipelines.instruction import SEVERAL_WORDS, Instruction
from snugfit.cores.pipelines.instruction import InstructionKind as Kind
from snugfit.cores.pipelines.pipeline import DIVIDE_CYCLES, FLOAT_DIVIDE_CYCLES, PipelineModel

_REFILL = 2  # after a taken branch: 1 to 3
_SLOW = {
    Kind.DIVIDE: DIVIDE_CYCLES,
    Kind.FLOAT_MULTIPLY_ADD: 3,
    Kind.FLOAT_DIVIDE: FLOAT_DIVIDE_CYCLES,
}


def _issue(instructions: Iterable[Instruction]) -> Iterator[int]:
    now, previous = 0, Instruction(name="nop", size=4, kind=Kind.ALU)
    for each in instructions:
        now += _cycles(each, previous) + _REFILL * each.taken
        if previous.kind is Kind.FLOAT and previous.results[0] in each.sources + each.accumulators:
            now += 1
        previous = each
        yield now


def _cycles(each: Instruction, previous: Instruction) -> int:
    if not each.addressing:
        folded = each.kind is Kind.IF_THEN and previous.size == 2
        return 0 if folded else _SLOW.get(each.kind, 1)
    late_address = not set(each.addressing).isdisjoint(_written_last(previous))
    if each.kind in SEVERAL_WORDS:
        return 1 + each.words + late_address
    if each.kind is Kind.STORE:
        buffered = len(each.addressing) == 1 and each.name != "vstr"
        return (1 if buffered else 2) + late_address
    # A load sends its address while the load before it receives its data.
    return (1 if previous.kind is Kind.LOAD else 2) + late_address


def _written_last(each: Instruction) -> tuple[str, ...]:
    """The registers that it writes in its last cycle."""
    if each.kind is Kind.LOAD and each.writes_back:
        return (*each.results, each.addressing[0])
    return each.results[-1:] if each.kind is Kind.LOAD_MULTIPLE else each.results


PIPELINE = PipelineModel(
    issue=_issue,
    unaligned_load=1,
    unaligned_store=1,
    chip_trial="came within 7% of CMSIS-NN's times on an STM32L4R5, in another implementation",
)
