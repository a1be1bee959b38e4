"""The Cortex-M0+, with the one-cycle multiplier. No instruction's time depends on another."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

from snugfit.cores.pipelines.instruction import Instruction
from snugfit.cores.pipelines.pipeline import PipelineModel


def _issue(instructions: Iterable[Instruction]) -> Iterator[int]:
    # A cycle for each halfword fetched, for each word moved, and to refill after a branch.
    return accumulate(each.size // 2 + each.words + each.taken for each in instructions)


PIPELINE = PipelineModel(issue=_issue)
