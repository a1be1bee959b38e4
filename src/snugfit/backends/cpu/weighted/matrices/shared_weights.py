"""Provides the kernel for a fully connected layer of int8 whose weights serve others too.

The tables that depend on the weights alone come out the same for each layer, and are stored once.
"""

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.matrices.dots import BLOCK, MAX_DEPTH, MAX_SUM
from snugfit.backends.cpu.weighted.matrices.packed_bytes import pack_bytes
from snugfit.backends.cpu.weighted.packable import packable, sums_fit
from snugfit.cores import Core
from snugfit.cores.counts import (
    DIVIDE,
    LONG_MULTIPLY,
    LOOP,
    MIXED,
    OVERLAPPED,
    SCALAR,
    STORE,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array, padded

_STRIP = 48  # SNUGFIT_SHARED_STRIP


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    """Nothing, unless the kernel derives exactly the layer's multipliers and shifts."""
    scaling, layer = weighted.requantization, packable(weighted)
    if not (scaling and layer) or layer.is_asymmetric or layer.depth >= MAX_DEPTH:
        return []
    scales = np.broadcast_to(weighted.weight_quantization().scales, layer.channels)
    mantissas, exponents = _parts(scales)
    exponents = (exponents - exponents.max()).clip(min=-128)
    # The rest of the first channel's scale is the same for all.
    ratio = scaling.multipliers[0] * 2.0 ** scaling.shifts[0] / max(mantissas[0], 1)
    factor, exponent = map(int, _parts(ratio * 2.0 ** -exponents[0]))

    high = mantissas * factor >> 32
    is_small = high < 2**29
    corrections = scaling.multipliers - (2 * high << is_small)
    shifts = exponents + exponent - is_small
    exact = np.array_equal(shifts, scaling.shifts) and np.abs(corrections).max() < 128
    if not exact or shifts.max() >= 0 or not sums_fit(weighted, MAX_SUM):
        return []

    weights = layer.weights.reshape(layer.channels, -1)
    packed = pack_bytes(lowering.core, weights)
    fields = weights.sum(1, dtype="<i4"), mantissas.astype("<i4"), exponents.astype(np.int8)
    tables = {
        "weights": packed.data,
        "channels": packing.records(
            *(padded(each, 0, BLOCK).reshape(-1, BLOCK) for each in fields)
        ),
        "biases": padded(layer.biases, 0, BLOCK),
        "corrections": padded(corrections.astype(np.int8), 0, BLOCK),
    }
    parameters: dict[str, Parameter] = {
        "packing": packed.table,
        "channels": layer.channels,
        "factor": factor,
        "exponent": exponent,
        "input_zero_point": scaling.input_zero_point,
        "zero_point": scaling.zero_point,
        "low": scaling.low,
        "high": scaling.high,
    }
    vector, clamped = 5 * MIXED, scaling.high - scaling.low < 255
    for first in range(0, layer.channels, _STRIP):
        count = min(layer.channels - first, _STRIP)
        vector += packed.count(count) + _count_results(lowering.core, count, clamped=clamped)
    work = Work(30 * MIXED, 2 * DIVIDE + 15 * MIXED + layer.horizontal.outputs * vector)
    return [layer.candidate(lowering, kernel("shared_weights_int8", parameters, work), tables)]


def _parts(reals: Array) -> tuple[Array, Array]:
    """Each as mantissa * 2^(exponent - 31), with the mantissa rounded down into [2^30, 2^31)."""
    fractions, exponents = np.frexp(np.asarray(reals, np.float64))
    return np.asarray(fractions * 2**31).astype(np.int64), exponents.astype(np.int64)


def _count_results(core: Core, count: int, *, clamped: bool) -> Counts:
    if core.vector_bytes:
        return 60 * MIXED + -(-count // BLOCK) * (18 * VECTOR + 8 * OVERLAPPED + 4 * SCALAR + LOOP)
    result = loads(4) + loads(2) + 2 * LONG_MULTIPLY + (16 + 3 * clamped) * SCALAR + STORE
    return 60 * MIXED + count * result + count // BLOCK * (5 * SCALAR + LOOP)
