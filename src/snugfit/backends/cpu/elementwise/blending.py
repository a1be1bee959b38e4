"""int8 ADD, and likewise SUB, as one weighted sum.

TFLite Micro scales each input and then their sum, rounding six times. But ADD has only 65,536
pairs of inputs. So we compute all its results, and look for a single multiply-add and shift that
gives every one of them. Nearly always there is one, at a third of the instructions.
"""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from snugfit.ir.fixed_point import SUM_FRACTION_BITS, Multiplier, requantize

_LIMIT = 2**31
_VALUES = np.arange(-128, 128, dtype=np.int64)
# What to add to the two nearest weights, the likeliest first.
_NUDGES = sorted(itertools.product(range(-2, 3), repeat=2), key=lambda pair: math.hypot(*pair))


@dataclass(frozen=True)
class Term:
    """An operand's zero point, and the factor by which the arithmetic scales it."""

    zero: int
    multiplier: Multiplier

    @property
    def factor(self) -> float:
        return math.ldexp(self.multiplier.value, self.multiplier.shift - 31)


@dataclass(frozen=True)
class Blend:
    """(left * left_weight + right * right_weight + bias) >> shift, which stays within int32."""

    left_weight: int
    right_weight: int
    bias: int
    shift: int


@lru_cache(maxsize=4096)
def find_blend(
    left: Term, right: Term, result: Term, limits: range, *, subtract: bool
) -> Blend | None:
    """A blend that equals ADD or SUB for all inputs, once both are clamped to the limits."""
    low, high, sign = limits[0], limits[-1], -1 if subtract else 1
    first, second = (
        requantize((_VALUES - t.zero) << SUM_FRACTION_BITS, t.multiplier) for t in (left, right)
    )
    results = requantize(np.add.outer(first, sign * second), result.multiplier) + result.zero
    # A clamped result limits the sum on one side only.
    above_low, below_high = results > low, results < high
    results = results.clip(low, high)

    left_slope, right_slope = (
        2**SUM_FRACTION_BITS * t.factor * result.factor for t in (left, right)
    )
    right_slope *= sign
    intercept = result.zero + 0.5 - left.zero * left_slope - right.zero * right_slope
    shift = int(math.log2(_LIMIT / (128 * (left_slope + abs(right_slope)) + abs(intercept) + 2)))
    for left_nudge, right_nudge in _NUDGES:
        left_weight = round(left_slope * 2**shift) + left_nudge
        right_weight = round(right_slope * 2**shift) + right_nudge
        missing = (results << shift) - np.add.outer(_VALUES * left_weight, _VALUES * right_weight)
        room = _LIMIT - 1 - 128 * (abs(left_weight) + abs(right_weight))
        least = int(missing[above_low].max(initial=-room))
        most = int((missing[below_high] + 2**shift - 1).min(initial=room))
        if least <= most:
            return Blend(left_weight, right_weight, least, shift)
    return None
