"""What the DSP extension's kernels share in their tables: scales, and pairs of channels."""

import math
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import (
    DIVIDE,
    FURTHER_WORD,
    MIXED,
    MULTIPLY,
    SCALAR,
    STORE,
    Counts,
)
from snugfit.ir.launch import Parameter, Work
from snugfit.ir.tensor import Array, DType, padded

WORD = 4  # bytes
BLOCK = 4  # channels


def unaligned(channels: int) -> Counts:
    """What a load of four inputs takes on average for crossing from one word to the next."""
    return (1 - math.gcd(channels, WORD) / WORD) * FURTHER_WORD


@dataclass(frozen=True, eq=False, kw_only=True)
class DspFinish:
    """How sums become results. Each array has an entry for each channel, as C reads it."""

    scaling: Requantization  # to int8
    flipped: bool  # to uint8, afterwards
    shortcut: bool
    biases: Array
    multipliers: Array
    shifts: Array

    @property
    def rectified(self) -> bool:
        return self.shortcut and self.scaling.low >= self.scaling.zero_point

    @property
    def clamped(self) -> bool:
        return self.shortcut and (self.scaling.low, self.scaling.high) != (-128, 127)

    @property
    def table(self) -> Parameter:
        """C's `snugfit_dsp_finish`."""
        return {
            "shortcut": 2 * self.scaling.zero_point + 1 if self.shortcut else 0,
            "rectified": int(self.rectified),
            "clamped": int(self.clamped),
            "range": self.scaling.range,
            "flipped": int(self.flipped),
        }

    def scales(self, blocks: Array) -> Array:
        """For [block, lane] of channels: their multipliers, then a word of their shifts."""
        shifts = padded(self.shifts[blocks], 1, WORD)
        return packing.records(self.multipliers[blocks], shifts)

    def counts(self, *, rectified: bool = False) -> Counts:
        """Of one result whose scale is loaded, in code that may leave out the sign's correction."""
        amends = (2.5 * self.clamped + 0.85 * self.flipped) * MIXED
        if not self.shortcut:
            return MULTIPLY + STORE + 27 * MIXED + amends
        return MULTIPLY + STORE + (3 if rectified else 4) * SCALAR + amends

    def amending(self, layer: PackableLayer) -> Work:
        """What clamping and flipping take beside their results. Pixels that lie apart go singly."""
        if not (passes := self.clamped + self.flipped):
            return Work()
        apart = layer.horizontal.outputs * (layer.pitch != layer.channels)
        piece = passes * (25 + 8 * (layer.channels % WORD)) * MIXED
        return Work(35 * MIXED, DIVIDE + 15 * MIXED + max(apart, 1) * piece)


def finish_of(layer: PackableLayer, scaling: Requantization) -> DspFinish:
    multipliers, shifts = scaling.multipliers, scaling.shifts
    # The shortcut cannot multiply by zero, but 2^-33 rounds every sum to zero as well.
    right_shifts = np.where(multipliers, -shifts, 32)
    if shortcut := bool(right_shifts.min() > 0):
        multipliers, shifts = 2 * np.maximum(multipliers, 2**30), right_shifts - 1
    if flipped := layer.original.result.dtype is DType.UINT8:
        zero_point, low, high = (x - 128 for x in (scaling.zero_point, scaling.low, scaling.high))
        scaling = replace(scaling, zero_point=zero_point, low=low, high=high)
    return DspFinish(
        scaling=scaling,
        flipped=flipped,
        shortcut=shortcut,
        biases=packing.folded_biases(layer, scaling),
        multipliers=multipliers.astype("<i4"),
        shifts=shifts.astype(np.int8),
    )


def even_then_odd(weights: Array) -> Array:
    """From [..., input] in whole words to [..., step, 2], as the inputs are widened."""
    words = weights.reshape(*weights.shape[:-1], weights.shape[-1] // WORD, 2, 2)
    return words.swapaxes(-1, -2).reshape(*weights.shape[:-1], weights.shape[-1] // 2, 2)


def can_fuse(layer: PackableLayer, weights: Array, blocks: Array) -> bool:
    """Whether the blocks' fused pairs fit their halves and their sums. The `weights` are as they
    are stored, by channel."""
    if layer.original.weights.compressed and max(-1 - int(weights.min()), int(weights.max())) > 7:
        return False  # a pair's borrow would double the values that a table must hold
    first, second = (weights[blocks[:, parity::2]].astype(np.int32) for parity in (0, 1))
    halves_fit = (256 * second + first >= -(2**15)).all()
    magnitudes = np.abs(layer.weights[blocks[:, 1::2]], dtype=np.int64).sum((2, 3, 4))
    return bool(halves_fit and ((255 if layer.is_unsigned else 128) * magnitudes < 2**23).all())


def channel_pairs(weights: Array, *, fused: bool) -> Array:
    """From [block, lane, step, 2] to int16 as [block, step, pair, 2]."""
    first, second = (weights[:, parity::2].astype(np.int32) for parity in (0, 1))
    packed: Array = 256 * second + (first if fused else first & 0xFF)
    return packed.astype("<i2").swapaxes(1, 2)
