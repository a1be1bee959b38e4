"""8-bit ADD, and likewise SUB, as one weighted sum.

TFLite Micro scales each input and then their sum, rounding six times. But ADD has only 65,536
pairs of inputs. So we compute all its results, and look for a single multiply-add and shift that
gives every one of them. Nearly always there is one, at a third of the instructions.
"""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from snugfit.backends.cpu.elementwise.scalings import Scalings
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.operations import Arithmetic
from snugfit.ir.tensor import DType

_LIMIT = 2**31
# What to add to the two nearest weights, the likeliest first.
_NUDGES = sorted(itertools.product(range(-2, 3), repeat=2), key=lambda pair: math.hypot(*pair))


@dataclass(frozen=True)
class Blend:
    """(left * left_weight + right * right_weight + bias) >> shift, which stays within int32."""

    left_weight: int
    right_weight: int
    bias: int
    shift: int


@lru_cache(maxsize=4096)
def find_blend(
    scalings: Scalings, dtype: DType, zeros: tuple[int, int, int], limits: range
) -> Blend | None:
    """A blend that equals ADD or SUB for all inputs, once both are clamped to the limits."""
    (left_zero, right_zero, zero), low, high = zeros, limits[0], limits[-1]
    ends = np.iinfo(dtype.numpy)
    values, reach = np.arange(ends.min, ends.max + 1, dtype=np.int64), max(-ends.min, ends.max)
    results = scalings.apply(values[:, None] - left_zero, values - right_zero) + zero
    # A clamped result limits the sum on one side only.
    above_low, below_high = results > low, results < high
    results = results.clip(low, high)

    unit = 2**scalings.fraction_bits * _real(scalings.result)
    left_slope, right_slope = unit * _real(scalings.left), unit * _real(scalings.right)
    right_slope *= 1 if scalings.arithmetic is Arithmetic.ADD else -1
    intercept = zero + 0.5 - left_zero * left_slope - right_zero * right_slope
    shift = int(math.log2(_LIMIT / (reach * (left_slope + abs(right_slope)) + abs(intercept) + 2)))
    for left_nudge, right_nudge in _NUDGES:
        left_weight = round(left_slope * 2**shift) + left_nudge
        right_weight = round(right_slope * 2**shift) + right_nudge
        missing = (results << shift) - np.add.outer(values * left_weight, values * right_weight)
        room = _LIMIT - 1 - reach * (abs(left_weight) + abs(right_weight))
        least = int(missing[above_low].max(initial=-room))
        most = int((missing[below_high] + 2**shift - 1).min(initial=room))
        if least <= most:
            return Blend(left_weight, right_weight, least, shift)
    return None


def _real(multiplier: Multiplier | None) -> float:
    assert multiplier
    return math.ldexp(multiplier.value, multiplier.shift - 31)
