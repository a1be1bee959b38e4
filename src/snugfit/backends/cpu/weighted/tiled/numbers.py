"""What a layer's number type gives the kernels here: bounds, and constants for each channel."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu.weighted.layer import Requantization
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.ir.launch import Parameter
from snugfit.ir.operations import Clamp
from snugfit.ir.tensor import Array, DType

_FLOAT_MAX = float(np.finfo(np.float32).max)


class Bounding(IntEnum):
    """As in real_results.h."""

    UNBOUNDED = 0
    FINITE = 1
    RECTIFIED = 2
    CAPPED = 3
    BOUNDED = 4


class Rounding(IntEnum):
    """As in int16.h."""

    ONCE_RECTIFIED = 0
    ONCE_SATURATED = 1
    ONCE_SHORT = 2
    TWICE_SHORT = 3
    ONCE = 4
    TWICE = 5


class _Way(NamedTuple):
    """A rounding, for each channel."""

    suits: Array
    fields: tuple[Array, Array, Array, Array]


_SATURATIONS = {(0, 32767): Rounding.ONCE_RECTIFIED, (-32768, 32767): Rounding.ONCE_SATURATED}


def bounding_of(clamp: Clamp) -> Bounding:
    if (clamp.low, clamp.high) == (-np.inf, np.inf):
        return Bounding.UNBOUNDED
    if clamp.low <= -_FLOAT_MAX and clamp.high >= _FLOAT_MAX:
        return Bounding.FINITE
    if clamp.low == 0 and not np.signbit(clamp.low) and clamp.high > 0:
        return Bounding.RECTIFIED if clamp.high >= _FLOAT_MAX else Bounding.CAPPED
    return Bounding.BOUNDED


def real_bounds(clamp: Clamp) -> Parameter:
    """C's `snugfit_real_bounds`."""
    return {"kind": int(bounding_of(clamp)), "low": float(clamp.low), "high": float(clamp.high)}


@dataclass(frozen=True, eq=False)
class Reals:
    """Of float32 values. Their weights have `scales` if they are int8."""

    clamp: Clamp
    biases: Array
    scales: Array | None

    @property
    def name(self) -> str:
        return "float32" if self.scales is None else "hybrid"

    @property
    def bounds(self) -> Parameter:
        return real_bounds(self.clamp)

    def constants(self, blocks: Array) -> list[Array]:
        """The fields of the records of these channels, which are [block, lane]."""
        return [each[blocks] for each in (self.biases, self.scales) if each is not None]


@dataclass(frozen=True, eq=False)
class Int16:
    """Of int16 values and results."""

    scaling: Requantization
    biases: Array
    most_products: Array
    halves: bool  # the weights are int16, and not int8
    name = "int16"

    @property
    def is_long(self) -> bool:
        """Whether the sums have 64 bits."""
        return self.halves or bool(self.most_products.max() >= 2**31)

    @property
    def bounds(self) -> Parameter:
        return {"low": self.scaling.low, "high": self.scaling.high}

    def roundings(self, blocks: Array) -> Array:
        """Each block takes the first way that suits all of its channels."""
        ways = self._ways
        suited = np.stack([way.suits[blocks].all(1) for way in ways.values()])
        return np.asarray(np.take(list(ways), suited.argmax(0)))

    def constants(self, blocks: Array) -> list[Array]:
        """The fields of the records of these channels, which are [block, lane]."""
        roundings = self.roundings(blocks)
        fields = np.zeros((4, *blocks.shape), np.int64)
        for rounding, way in self._ways.items():
            chosen = roundings == rounding
            fields[:, chosen] = np.stack(way.fields)[:, blocks[chosen]]
        return [field.astype("<i4") for field in (roundings, *fields)]

    @cached_property
    def _ways(self) -> dict[Rounding, _Way]:
        scaling, once = self.scaling, self.biases.dtype == np.int64
        biases, multipliers = self.biases.astype(np.int64), scaling.multipliers
        long = _Way(np.full(len(biases), True), (biases, multipliers, scaling.shifts, biases >> 32))
        ways = {} if self.is_long else self._once() if once else self._twice()
        return ways | {Rounding.ONCE if once else Rounding.TWICE: long}

    def _short(self) -> tuple[Array, Array, Array]:
        """Biases, the reach of totals, and shifts to the right. A multiplier of 0 needs neither."""
        used = self.scaling.multipliers != 0
        biases = self.biases.astype(np.int64) * used
        shifts = np.where(used, -self.scaling.shifts, 2)
        return biases, self.most_products + np.abs(biases.astype(float)), shifts

    def _twice(self) -> dict[Rounding, _Way]:
        biases, totals, shifts = self._short()
        fields = biases, self.scaling.multipliers, shifts, 0 * shifts
        return {Rounding.TWICE_SHORT: _Way((totals < 2**31) & (shifts > 1), fields)}

    def _once(self) -> dict[Rounding, _Way]:
        biases, totals, shifts = self._short()
        small, shifts = shifts > 1, (shifts - 1).clip(1)
        tops, halves = (
            np.minimum((self.scaling.multipliers + 0x8000) >> 16, 0x7FFF),
            1 << shifts - 1,
        )
        ways = {}
        if (saturation := _SATURATIONS.get((self.scaling.low, self.scaling.high))) is not None:
            ways[saturation] = _Way(small & (totals < 2**31), (biases, tops << 16, shifts, halves))
        # The upper part of a bias loses no bit in the product, so it can be added afterwards.
        offsets, rest = np.divmod((biases >> 16) * tops + halves, 1 << shifts)
        suits = small & (totals < 2**47) & (self.most_products < 2**31 - 2**16)
        fields = biases & 0xFFFF, tops << 16, offsets << 8 | shifts, rest
        return ways | {Rounding.ONCE_SHORT: _Way(suits & (np.abs(offsets) < 2**23), fields)}


Numbers = Reals | Int16


def numbers_of(layer: PackableLayer) -> Numbers | None:
    original = layer.original
    weights = original.weights.dtype
    if scaling := original.requantization:
        if not original.values.dtype is original.result.dtype is DType.INT16:
            return None
        return Int16(scaling, layer.biases, original.most_products, halves=weights is DType.INT16)
    clamp = original.clamp
    biases = layer.biases.astype("<f4") + np.float32(0)  # so that no result is -0
    if weights is DType.FLOAT32:
        # As in TFLite Micro, a result that overflows is the largest float.
        return Reals(Clamp(max(clamp.low, -_FLOAT_MAX), min(clamp.high, _FLOAT_MAX)), biases, None)
    scales = np.array(original.weight_quantization().scales, "<f4")
    return Reals(clamp, biases, np.broadcast_to(scales, layer.channels))
