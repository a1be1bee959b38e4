"""What the DSP extension's kernels share in their tables: scales, and pairs of channels."""

import math
from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import (
    FURTHER_WORD,
    MIXED,
    MULTIPLY,
    NOTHING,
    SCALAR,
    STORE,
    Counts,
)
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array, padded

WORD = 4  # bytes
BLOCK = 4  # channels


def unaligned(channels: int) -> Counts:
    """What a load of four inputs takes on average for crossing from one word to the next."""
    return (1 - math.gcd(channels, WORD) / WORD) * FURTHER_WORD


@dataclass(frozen=True, eq=False, kw_only=True)
class DspFinish:
    """How sums become results. Each array has an entry for each channel, as C reads it."""

    scaling: Requantization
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
        }

    def scales(self, blocks: Array) -> Array:
        """For [block, lane] of channels: their multipliers, then a word of their shifts."""
        shifts = padded(self.shifts[blocks], 1, WORD)
        return packing.records(self.multipliers[blocks], shifts).reshape(len(blocks), -1)

    def counts(self, *, rectified: bool = False) -> Counts:
        """Of one result whose scale is loaded, in code that may leave out the sign's correction."""
        if not self.shortcut:
            return MULTIPLY + STORE + 27 * MIXED
        clamp = 2.5 * MIXED if self.clamped else NOTHING
        return MULTIPLY + STORE + (3 if rectified else 4) * SCALAR + clamp


def finish_of(layer: PackableLayer, scaling: Requantization) -> DspFinish:
    multipliers, shifts = scaling.multipliers, scaling.shifts
    # The shortcut cannot multiply by zero, but 2^-33 rounds every sum to zero as well.
    right_shifts = np.where(multipliers, -shifts, 32)
    if shortcut := bool(right_shifts.min() > 0):
        multipliers, shifts = 2 * np.maximum(multipliers, 2**30), right_shifts - 1
    return DspFinish(
        scaling=scaling,
        shortcut=shortcut,
        biases=packing.folded_biases(layer, scaling),
        multipliers=multipliers.astype("<i4"),
        shifts=shifts.astype(np.int8),
    )


def even_then_odd(weights: Array) -> Array:
    """From [..., input] in whole words to [..., step, 2], as the inputs are widened."""
    words = weights.reshape(*weights.shape[:-1], weights.shape[-1] // WORD, 2, 2)
    return words.swapaxes(-1, -2).reshape(*weights.shape[:-1], weights.shape[-1] // 2, 2)


def can_fuse(weights: Array) -> bool:
    """Whether the fused pairs of [block, lane, step, 2] fit their halves and their sums."""
    first, second = (weights[:, parity::2].astype(np.int64) for parity in (0, 1))
    halves_fit = (256 * second + first >= -(2**15)).all()
    return bool(halves_fit and (128 * np.abs(second).sum((2, 3)) < 2**23).all())


def channel_pairs(weights: Array, *, fused: bool) -> Array:
    """From [block, lane, step, 2] to int16 as [block, step, pair, 2]."""
    first, second = (weights[:, parity::2].astype(np.int32) for parity in (0, 1))
    packed: Array = 256 * second + (first if fused else first & 0xFF)
    return packed.astype("<i2").swapaxes(1, 2)
