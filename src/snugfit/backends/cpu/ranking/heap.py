"""What the loops in heap.h take, on values in random order."""

import math

from snugfit.backends.cpu.common.lanes import count_line
from snugfit.cores import Core
from snugfit.cores.counts import BRANCH, LOAD, LOAD_USE, MIXED, SCALAR, Counts
from snugfit.ir.tensor import DType

RANKED_TYPES = (DType.INT8, DType.UINT8, DType.INT16, DType.FLOAT32)  # with code of their own
_SKIPPED = 64


def count_ranking(core: Core, dtype: DType, length: int, most: int, *, adjacent: bool) -> Counts:
    """`adjacent` is for the largest of values that follow each other."""
    merit = 1 if dtype in RANKED_TYPES[:-1] else 7 if dtype is DType.FLOAT32 else 14
    step = LOAD + LOAD_USE + (4 + (merit + 1) // 2) * SCALAR + BRANCH
    # Equal values do not displace each other, so a type of few values soon has its best.
    entries = most * math.log(min(length, most * 2 ** (8 * dtype.size - 1)) / most)
    sink = (22 + math.log2(most) * (18 + 4 * merit)) * MIXED
    heap = 40 * MIXED + (entries + most) * (sink + 20 * MIXED)
    packs = bool(core.vector_bytes) if dtype is DType.FLOAT32 else dtype in RANKED_TYPES
    if not (adjacent and packs):
        return heap + length * step
    blocks = length // _SKIPPED
    entered = min(blocks, most * (1 + math.log(max(blocks / most, 1))), entries + 1)
    skipping = blocks * (count_line(core, dtype, _SKIPPED, sums=False) + 20 * MIXED)
    return heap + skipping + (entered * _SKIPPED + length % _SKIPPED) * step
