"""A model of a core's timing, and how it prices what a program did."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

from snugfit.cores.pipelines.instruction import Instruction, InstructionKind

DIVIDE_CYCLES = 7  # 2 to 12, by the operands
FLOAT_DIVIDE_CYCLES = 14


@dataclass(frozen=True, kw_only=True)
class PipelineModel:
    """Penalties are cycles for each event that only a run can show."""

    # For each instruction in turn, the cycles from the start until it has left the issue stage.
    issue: Callable[[Iterable[Instruction]], Iterator[int]]
    unaligned_load: float = 0  # one that crosses a word's boundary
    unaligned_store: float = 0
    bank_conflict: float = 0  # two loads that issue together, both of even words or both of odd
    misprediction: float = 0
    chip_trial: str | None = None  # how near its rules have come to a chip, if they were tried

    @property
    def needs_addresses(self) -> bool:
        return bool(self.unaligned_load or self.unaligned_store or self.bank_conflict)


@dataclass
class Activity:
    """How often things happened in a part of a run.

    A path is the addresses that ran from the target of one taken branch up to the next taken
    branch. Loads and stores go by their instruction's address.
    """

    paths: Counter[tuple[range, range]] = field(default_factory=Counter)  # the one before, and it
    unaligned: Counter[int] = field(default_factory=Counter)
    same_bank: Counter[int] = field(default_factory=Counter)  # as the instruction before


class CycleCounter:
    """Prices activity in one program, whose `code` is by address.

    A path is timed after the path before it, which is as far back as a stall can reach.
    """

    def __init__(self, pipeline: PipelineModel, code: Mapping[int, Instruction]) -> None:
        self._pipeline = pipeline
        self._code = code
        self._along = cache(self._read_path)
        self._timed = cache(self._time_path)

    def cycles(self, activity: Activity) -> float:
        pipeline = self._pipeline
        cycles = 0.0
        for (before, path), count in activity.paths.items():
            cycles += count * (self._timed(before, path)[-1] - self._timed(before, path)[0])
        for address, count in activity.unaligned.items():
            loads = bool(self._code[address].results)
            cycles += count * (pipeline.unaligned_load if loads else pipeline.unaligned_store)
        if pipeline.misprediction:
            cycles += pipeline.misprediction * self._mispredictions(activity)
        if pipeline.bank_conflict:
            cycles += pipeline.bank_conflict * self._bank_conflicts(activity)
        return cycles

    def _read_path(self, path: range) -> dict[int, Instruction]:
        along, address = {}, path.start
        while address < path.stop:
            along[address] = self._code[address]
            last, address = address, address + along[address].size
        if along:
            along[last] = replace(along[last], taken=True)
        return along

    def _time_path(self, before: range, path: range) -> Sequence[int]:
        """When the path starts, and then when each of its instructions has issued."""
        earlier = self._along(before).values()
        return [0, *self._pipeline.issue([*earlier, *self._along(path).values()])][len(earlier) :]

    def _executions(self, activity: Activity) -> Counter[int]:
        executions: Counter[int] = Counter()
        for (_, path), count in activity.paths.items():
            for address in self._along(path):
                executions[address] += count
        return executions

    def _mispredictions(self, activity: Activity) -> int:
        """Each branch is predicted to go its more common way, so a loop misses once, on leaving."""
        executions = self._executions(activity)
        taken: Counter[int] = Counter()
        for (_, path), count in activity.paths.items():
            taken[next(reversed(self._along(path)))] += count
        return sum(min(count, executions[branch] - count) for branch, count in taken.items())

    def _bank_conflicts(self, activity: Activity) -> float:
        executions = self._executions(activity)
        paired: Counter[int] = Counter()
        for (before, path), count in activity.paths.items():
            issued = zip(self._along(path).items(), self._timed(before, path)[1:], strict=True)
            for ((_, older), first), ((address, younger), second) in pairwise(issued):
                if first == second and older.kind is younger.kind is InstructionKind.LOAD:
                    paired[address] += count
        return sum(n * activity.same_bank[load] / executions[load] for load, n in paired.items())
