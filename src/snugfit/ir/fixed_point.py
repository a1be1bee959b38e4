"""Multiplying integers by a real number in fixed point, with TFLite Micro's two roundings.

It defines what rescaling gives, for kernels' tables and for folded constants alike.
"""

import math
from typing import NamedTuple

import numpy as np

from snugfit.ir.tensor import Array

MAX_LEFT_SHIFT = 30
MAX_RIGHT_SHIFT = 31
SUM_FRACTION_BITS = 20  # that an addition gives 8-bit inputs before it scales them


class Multiplier(NamedTuple):
    """The real number value * 2**(shift - 31), with value zero or in [2**30, 2**31)."""

    value: int
    shift: int


def nearest_multiplier(real: float) -> Multiplier | None:
    """None for a number that is negative or too large."""
    if not 0 <= real < 2**MAX_LEFT_SHIFT - 1:
        return None
    fraction, shift = math.frexp(real)
    value = math.floor(fraction * 2**31 + 0.5)
    if value == 2**31:
        value, shift = 2**30, shift + 1
    return Multiplier(value, shift) if shift >= -MAX_RIGHT_SHIFT else Multiplier(0, 0)


def divided(multiplier: Multiplier, divisor: int) -> Multiplier:
    """As TFLite Micro's MEAN folds its division into the multiplier, rounding that down."""
    extra = min(divisor.bit_length() - 1, MAX_RIGHT_SHIFT + multiplier.shift)
    return Multiplier((multiplier.value << extra) // divisor, multiplier.shift - extra)


def multiply_high(a: Array, b: Array | int) -> Array:
    """a * b / 2**31 to the nearest integer, halves upward. All arrays here are int64."""
    return np.asarray((a * b + 2**30) // 2**31)


def shift_round(x: Array, shift: Array | int) -> Array:
    """x / 2**shift to the nearest integer, halves away from zero."""
    return np.asarray(np.sign(x) * ((np.abs(x) + (1 << shift >> 1)) >> shift))


def requantize(x: Array, multiplier: Multiplier) -> Array:
    """Saturates where the left shift would overflow 32 bits. The multiplier may be of arrays."""
    widened = np.clip(x << np.maximum(multiplier.shift, 0), -(2**31), 2**31 - 1)
    return shift_round(multiply_high(widened, multiplier.value), np.maximum(-multiplier.shift, 0))


def round_away(reals: Array) -> Array:
    """To the nearest integer, halves away from zero."""
    exact = reals.astype(np.float64)
    return np.asarray(np.trunc(exact + np.copysign(0.5, exact)).astype(np.int64))
