"""What the Helium kernels share: how their sums become results, and how their work is counted."""

from dataclasses import dataclass

import numpy as np

from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import Requantization
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import OVERLAPPED, VECTOR, Counts
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Finish:
    shortcut: bool
    table: Parameter  # C's `snugfit_helium_finish`
    biases: Array  # by channel, with the input's zero point folded in
    scales: Array  # [channel, field of C's `snugfit_scales`]


def finish_of(layer: PackableLayer, scaling: Requantization) -> Finish:
    factors = _shift_factors(layer, scaling)
    shortcut = factors is not None
    limits = {"zero_point": scaling.zero_point, "low": scaling.low, "high": scaling.high}
    shifts = np.where(scaling.shifts < 0, 256 * scaling.shifts, scaling.shifts)
    fields = scaling.multipliers, shifts if factors is None else factors
    return Finish(
        shortcut=shortcut,
        table=limits | {"shortcut": int(shortcut), "rounds_once": int(layer.original.rounds_once)},
        biases=packing.folded_biases(layer, scaling),
        scales=np.stack(fields, 1).astype("<i4"),
    )


def _shift_factors(layer: PackableLayer, scaling: Requantization) -> Array | None:
    """For each channel, a rounding multiplication that gives the same results as its shift.

    2^(31 - shift) rounds halves upward, which is wrong for negative ones. One more moves each value
    away from zero by 2^-31 of itself. That changes nothing else while it is below 2^-shift.
    """
    shifts = -scaling.shifts
    if shifts.min() < 0:
        return None
    if layer.original.rounds_once:  # and then halves do go upward
        return np.asarray(1 << 31 >> shifts)
    low, high = scaling.low - scaling.zero_point, scaling.high - scaling.zero_point
    biases, reach = layer.biases.astype(np.int64), layer.original.most_products.astype(np.int64)
    # The negative values that the shift may get, as far as the clamp leaves their rounding to see.
    least = np.maximum((biases - reach) * scaling.multipliers >> 31, low << shifts)
    most = np.minimum(((biases + reach) * scaling.multipliers >> 31) + 1, -1)
    half = 1 << shifts >> 1
    meets_a_half = (most + half) >> shifts > (least - 1 + half) >> shifts
    one_more = max(-low, high) * 4.0**shifts <= 2**31
    if (meets_a_half & ~one_more).any():
        return None
    factors: Array = np.minimum((1 << 31 >> shifts) + one_more, 2**31 - 1)
    return factors


def scheduled(instructions: float, cycles: float) -> Counts:
    """Hand-scheduled assembly, which keeps some pipe busy for all of its cycles."""
    return cycles / 2 * VECTOR + (instructions - cycles / 2) * OVERLAPPED
