"""Provides a classifier that takes its flattened image by rows, so that it need not be stored."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.weighted.general.products import CALL, count_result, weighting_of
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import packable
from snugfit.backends.cpu.weighted.packing import folded_biases
from snugfit.cores import Core, Feature
from snugfit.cores.counts import (
    DIVIDE,
    LOOP,
    MIXED,
    MULTIPLY,
    SCALAR,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.sizes import align_up

# This form is little tuned. With few units, it costs little beside making the image.
_MAX_UNITS = 16
_SUM_SIZE = 8  # of a `snugfit_weighted_sum`


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    image, units, depth = layer.values, layer.channels, layer.values.count
    flattened = isinstance(layer.geometry, Matrices) and layer.weights.shape == (units, depth)
    if not (flattened and layer.channel_axis == 0 and image.height > 1 and units <= _MAX_UNITS):
        return []
    scaling, packed = layer.requantization, packable(layer)
    if not (scaling and packed) or packed.is_asymmetric:
        return []
    # Neither the products of the inputs as they are stored, nor the biases, may wrap.
    reach = 128 * np.abs(packed.weights, dtype=np.int64).sum((1, 2, 3))
    if (reach + np.abs(packed.biases, dtype=np.int64)).max() >= 2**31:
        return []
    weighting = weighting_of(lowering, layer)
    sums = lowering.scratch("sums", align_up(units, 2) * _SUM_SIZE, _SUM_SIZE)
    parameters: dict[str, Parameter] = {
        "units": units,
        "weighting": {**weighting.table, "bias_step": 1},
    }
    row = DIVIDE + -(-units // 2) * _count_pair(lowering.core, depth // image.height)
    add = lowering.launch(
        kernel("accumulate_products_int8", {"depth": depth, "units": units}, Work(CALL, row)),
        lowering.operand("input", image, Access.READ, rows_of(image)),
        lowering.constant("weights", packed.weights),
        replace(sums, access=Access.UPDATE),
        height=image.height,
    )
    finish = lowering.launch(
        kernel("finish_products_int8", parameters, Work(CALL, units * count_result(layer))),
        replace(sums, access=Access.READ),
        lowering.constant("biases", folded_biases(packed, scaling)),
        weighting.scales,
        lowering.operand("output", layer.result, Access.WRITE),
    )
    clear = fill(lowering, sums, np.array(0, np.int32))
    return [Candidate((add,), setup=(clear,), finish=(finish,))]


def _count_pair(core: Core, inputs: int) -> Counts:
    """To add so many products to the sums of two units."""
    one = loads(3) + 2 * MULTIPLY + SCALAR + LOOP
    if core.vector_bytes:
        return 28 * MIXED + -(-inputs // core.vector_bytes) * (6 * VECTOR + 3 * SCALAR + LOOP)
    words, rest = divmod(inputs, 4) if core.has(Feature.SIMD32) else (0, inputs)
    return 36 * MIXED + words * (one + 2 * MULTIPLY + 6 * SCALAR) + rest * one
