"""The Cortex-M7. It issues up to two instructions a cycle, in order, and predicts branches."""

from collections.abc import Iterable, Iterator

from snugfit.cores.pipelines.instruction import SEVERAL_WORDS, Instruction
from snugfit.cores.pipelines.instruction import InstructionKind as Kind
from snugfit.cores.pipelines.pipeline import DIVIDE_CYCLES, FLOAT_DIVIDE_CYCLES, PipelineModel

_LOADS = {Kind.LOAD, Kind.LOAD_PAIR, Kind.LOAD_MULTIPLE}
_SLOW = {Kind.DIVIDE: DIVIDE_CYCLES, Kind.FLOAT_DIVIDE: FLOAT_DIVIDE_CYCLES}
_BYTE_STORE_AFTER_ANOTHER = 3  # 2 to 4
# The latency of floats is an assumption, as is the single unit for each of stores and floats.
_LATENCY = {Kind.MULTIPLY: 2, Kind.FLOAT: 3, Kind.FLOAT_MULTIPLY_ADD: 3}
# Two instructions that need the same one of these cannot pair.
_UNIT = {
    Kind.MULTIPLY: "multiply or store",
    Kind.STORE: "multiply or store",
    Kind.BRANCH: "branch",
    Kind.FLOAT: "float",
    Kind.FLOAT_MULTIPLY_ADD: "float",
}
_ALONE = SEVERAL_WORDS | _SLOW.keys()


def _issue(instructions: Iterable[Instruction]) -> Iterator[int]:
    now = 0  # the first cycle in which nothing has issued
    previous, younger_slot_free = None, False
    written: dict[str, tuple[int, Kind]] = {}  # when the ALU can have each register, and from what
    for each in instructions:
        ready = _operands_ready(each, written)
        if previous and younger_slot_free and ready < now and _can_pair(previous, each):
            younger_slot_free = False
        else:
            now = max(now, ready) + _busy(each, previous)
            younger_slot_free = not each.taken and each.kind not in _ALONE
        narrow_load = each.kind is Kind.LOAD and each.moved < 4
        for result in each.results:
            written[result] = now - 1 + _LATENCY.get(each.kind, 1) + narrow_load, each.kind
        if each.writes_back:
            written[each.addressing[0]] = now, Kind.ALU
        previous = each
        yield now


def _operands_ready(each: Instruction, written: dict[str, tuple[int, Kind]]) -> int:
    ready = 0
    for register in each.sources + each.accumulators:
        time, producer = written.get(register, (0, Kind.ALU))
        if each.kind is Kind.MULTIPLY:
            chains = producer is Kind.MULTIPLY and register not in each.sources
            time += (producer in _LOADS) - chains
        ready = max(ready, time)
    return ready


def _can_pair(older: Instruction, younger: Instruction) -> bool:
    if younger.kind is Kind.DSP or younger.kind in _ALONE:
        return False
    return older.kind not in _UNIT or _UNIT[older.kind] != _UNIT.get(younger.kind)


def _busy(each: Instruction, previous: Instruction | None) -> int:
    if previous and all(x.kind is Kind.STORE and x.moved == 1 for x in (previous, each)):
        return _BYTE_STORE_AFTER_ANOTHER
    return -(-each.words // 2) or _SLOW.get(each.kind, 1)


# An unaligned load costs 3 or 4, and a misprediction 6 to 8.
PIPELINE = PipelineModel(issue=_issue, unaligned_load=3.5, bank_conflict=1, misprediction=7)
