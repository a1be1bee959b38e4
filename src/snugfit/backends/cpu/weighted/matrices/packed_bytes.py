"""Lays out constant int8 weights for packed_bytes.h."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.weighted.dsp.layout import WORD, channel_pairs, even_then_odd
from snugfit.backends.cpu.weighted.matrices.dots import BLOCK, count_blocks, is_shallow
from snugfit.cores import Core, Feature
from snugfit.cores.counts import LOOP, MIXED, MULTIPLY, SCALAR, Counts, loads
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array, padded
from snugfit.sizes import align_up


@dataclass(frozen=True, eq=False, kw_only=True)
class PackedBytes:
    core: Core
    data: Array
    depth: int
    pitch: int
    fused: bool

    @property
    def table(self) -> Parameter:
        """C's `snugfit_packing`."""
        return {"depth": self.depth, "pitch": self.pitch, "fused": int(self.fused)}

    def count(self, channels: int) -> Counts:
        """For one call of `snugfit_dot_packed`."""
        blocks = -(-channels // BLOCK)
        if not self.fused:
            return 30 * MIXED + count_blocks(self.core, self.depth, self.pitch, blocks)
        words, word = self.pitch // WORD, loads(5) + 6 * SCALAR + 8 * MULTIPLY
        turns = sum(divmod(self.depth // (2 * WORD), 4))
        block = words * word + turns * (2 * SCALAR + LOOP)
        return (30 + 5 * (self.depth % WORD)) * MIXED + blocks * (block + 32 * MIXED)


def pack_bytes(core: Core, weights: Array) -> PackedBytes:
    """For weights [channel, input]."""
    depth, simd = weights.shape[1], core.has(Feature.SIMD32)
    pitch = align_up(depth, WORD) if simd else depth
    if core.vector_bytes and is_shallow(core, depth, vectors := align_up(depth, 8)):
        pitch = vectors
    data = padded(padded(weights, 0, BLOCK), 1, pitch)
    if fused := simd and not core.vector_bytes and _pairs_fit(data):
        steps = even_then_odd(data.reshape(-1, BLOCK, pitch))
        data = np.ascontiguousarray(channel_pairs(steps, fused=True))
    return PackedBytes(core=core, data=data, depth=depth, pitch=pitch, fused=fused)


def _pairs_fit(weights: Array) -> bool:
    """Whether neighbouring channels can be fused, within their halves and their sums."""
    first, second = weights[0::2].astype(np.int64), weights[1::2].astype(np.int64)
    return bool((256 * second + first).min() >= -(2**15) and np.abs(second).sum(1).max() < 2**16)
