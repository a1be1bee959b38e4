"""The arithmetic of kernels/fixed_point.h on int64 arrays, for tables made at compile time."""

import numpy as np

from snugfit.backends.cpu.quantization import Multiplier
from snugfit.ir.tensor import Array


def multiply_high(a: Array, b: Array | int) -> Array:
    """a * b / 2**31 to the nearest integer, halves upward."""
    return np.asarray((a * b + 2**30) // 2**31)


def shift_round(x: Array, shift: int) -> Array:
    """x / 2**shift to the nearest integer, halves away from zero."""
    return np.asarray(np.sign(x) * ((np.abs(x) + (1 << shift >> 1)) >> shift))


def requantize(x: Array, multiplier: Multiplier) -> Array:
    """Saturates where the left shift would overflow 32 bits."""
    widened = np.clip(x << max(multiplier.shift, 0), -(2**31), 2**31 - 1)
    return shift_round(multiply_high(widened, multiplier.value), max(-multiplier.shift, 0))
