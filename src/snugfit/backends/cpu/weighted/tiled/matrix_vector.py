"""The Python side of matrix_vector.h: a constant matrix times one float32 vector."""

from collections.abc import Iterator

import numpy as np

from snugfit.backends.cpu.weighted.packing import joined, records
from snugfit.backends.cpu.weighted.tiled.numbers import bounding_of, real_bounds
from snugfit.backends.cpu.weighted.tiled.strips import Run
from snugfit.backends.cpu.weighted.tiled.work import RegisterTile
from snugfit.cores import Core
from snugfit.cores.counts import MIXED, Counts
from snugfit.ir.launch import Parameter
from snugfit.ir.operations import Clamp
from snugfit.ir.operations.base import UNCLAMPED
from snugfit.ir.tensor import Array

_LANES = (16, 4, 1)


def _blocks(channels: int) -> Iterator[tuple[int, range]]:
    """Each size of block, with the channels that have it."""
    first = 0
    for lanes in _LANES:
        end = channels - channels % lanes
        yield lanes, range(first, end)
        first = end


def pack_matrix(weights: Array, scales: Array | None = None) -> Array:
    """The bytes for weights [channel, input]: float32, or int8 with a scale for each channel."""
    channels, depth = weights.shape
    parts = [] if scales is None else [np.broadcast_to(scales, channels).astype("<f4")]
    for lanes, some in _blocks(channels):
        blocks = weights[some.start : some.stop].reshape(-1, lanes, depth)
        parts += [records(blocks.swapaxes(1, 2))] if some else []
    return joined(parts)


def matrix_table(weights: Array, clamp: Clamp = UNCLAMPED) -> Parameter:
    """C's `snugfit_matrix_vector`."""
    channels, depth = weights.shape
    return {"depth": depth, "channels": channels, "bounds": real_bounds(clamp)}


def count_product(core: Core, weights: Array, clamp: Clamp = UNCLAMPED) -> Counts:
    """For one vector."""
    channels, depth = weights.shape
    numbers = "hybrid" if weights.dtype == np.int8 else "float32"
    counts = 40 * MIXED
    for lanes, some in _blocks(channels):
        tile = RegisterTile(core, numbers, Run.SHARED if lanes > 1 else Run.DOTS, 1, lanes)
        block = 10 * MIXED + tile.count_run(depth) + tile.count_reals(bounding_of(clamp))
        counts += len(some) // lanes * block
    return counts
