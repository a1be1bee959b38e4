"""What a layer's number type gives the kernels here: bounds, and constants for each channel."""

from dataclasses import dataclass
from enum import IntEnum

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
    """Of int16 values and results, with int8 weights."""

    scaling: Requantization
    biases: Array
    most_products: Array
    name = "int16"

    @property
    def is_long(self) -> bool:
        """Whether some channel's products can add up to more than int32 holds."""
        return bool(self.most_products.max() >= 2**31)

    @property
    def bounds(self) -> Parameter:
        return {"low": self.scaling.low, "high": self.scaling.high}

    def roundings(self, blocks: Array) -> Array:
        totals = self.most_products + np.abs(self.biases.astype(float))
        short = (totals < 2**31) & (self.scaling.shifts < -1) & (not self.is_long)
        if self.biases.dtype == np.int64:
            once = _SATURATIONS.get((self.scaling.low, self.scaling.high), Rounding.ONCE_SHORT)
            return np.where(short[blocks].all(1), once, Rounding.ONCE)
        return np.where(short[blocks].all(1), Rounding.TWICE_SHORT, Rounding.TWICE)

    def constants(self, blocks: Array) -> list[Array]:
        """The fields of the records of these channels, which are [block, lane]."""
        roundings, biases = self.roundings(blocks), self.biases[blocks].astype(np.int64)
        multipliers, shifts = self.scaling.multipliers[blocks], self.scaling.shifts[blocks]
        once, short = (roundings[:, None] < x for x in (Rounding.TWICE_SHORT, Rounding.ONCE))
        tops = np.minimum((multipliers + 0x8000) >> 16, 0x7FFF) << 16
        shifts = np.where(short, -shifts - once, shifts)
        last = np.where(short, 1 << (shifts - 1).clip(0), biases >> 32)
        fields = roundings, biases, np.where(once, tops, multipliers), shifts, last
        return [field.astype("<i4") for field in fields]


Numbers = Reals | Int16


def numbers_of(layer: PackableLayer) -> Numbers | None:
    original = layer.original
    values, weights, result = (
        t.dtype for t in (original.values, original.weights, original.result)
    )
    if scaling := original.requantization:
        if (values, weights, result) != (DType.INT16, DType.INT8, DType.INT16):
            return None
        return Int16(scaling, layer.biases, original.most_products)
    clamp = original.clamp
    biases = layer.biases.astype("<f4") + np.float32(0)  # so that no result is -0
    if weights is DType.FLOAT32:
        # As in TFLite Micro, a result that overflows is the largest float.
        return Reals(Clamp(max(clamp.low, -_FLOAT_MAX), min(clamp.high, _FLOAT_MAX)), biases, None)
    scales = np.array(original.weight_quantization().scales, "<f4")
    return Reals(clamp, biases, np.broadcast_to(scales, layer.channels))
