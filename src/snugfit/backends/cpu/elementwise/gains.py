"""Fixed-point factors for the kernels that work along runs: the Python side of steps.h."""

from typing import NamedTuple

from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.cores.counts import LONG_MULTIPLY, MULTIPLY, OVERLAPPED, SCALAR, VECTOR
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.launch import Parameter

# Why a layer that has no gain gets a general kernel.
EXTREME_FACTOR = "its output's scale is too far from what its inputs' scales call for"

# Without the shift. A core that has no long product makes this one in half of a library call.
AMPLIFY = LaneCounts(0.5 * LONG_MULTIPLY + 2.5 * SCALAR, 2.5 * VECTOR + 0.5 * OVERLAPPED)
AMPLIFY_ANY = AMPLIFY + LaneCounts(2 * MULTIPLY, VECTOR)
SHIFT = OFFSET = LaneCounts(SCALAR, VECTOR)
LEAK = LaneCounts(
    AMPLIFY_ANY.single + 11 * SCALAR, 2 * (AMPLIFY_ANY.vector + SHIFT.vector) + 5 * VECTOR
)


class Gain(NamedTuple):
    multiplier: int
    bias: int
    shift: int


def gain(multiplier: Multiplier, most: int, zero: int = 0) -> Gain | None:
    """For values up to `most` in magnitude. None if the factor is too large, or too small."""
    return _gain(multiplier.value, -multiplier.shift, most, zero) if multiplier.shift < 0 else None


def any_gain(multiplier: Multiplier, most: int, zero: int) -> Parameter | None:
    """The multiplier may be negative."""
    power, shift = 1 << max(multiplier.shift, 0), max(-multiplier.shift, 0)
    rest = _gain(abs(multiplier.value), shift, most * power, zero)
    signed = -power if multiplier.value < 0 else power
    return rest and {"power": signed, "away": int(shift > 0), "gain": rest._asdict()}


def _gain(multiplier: int, shift: int, most: int, zero: int) -> Gain | None:
    bias = (zero << shift) + (1 << shift >> 1)
    return Gain(multiplier, bias, shift) if multiplier and most + abs(bias) < 2**31 - 1 else None
