"""Provides a classifier that takes its flattened image by rows, so that it need not be stored."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.weighted.general import (
    CALL,
    LANES,
    count_result,
    count_sums,
    weighting_of,
)
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import packable
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.sizes import align_up

# This form has no tuned kernels. With few units, it costs little beside making the image.
_MAX_UNITS = 16
_SUM_SIZE = 8  # of a `snugfit_weighted_sum`


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    image, units, depth = layer.values, layer.channels, layer.values.count
    flattened = isinstance(layer.geometry, Matrices) and layer.weights.shape == (units, depth)
    if not (flattened and layer.channel_axis == 0 and image.height > 1 and units <= _MAX_UNITS):
        return []
    if not (layer.requantization and packable(layer)):
        return []
    weighting = weighting_of(lowering, layer)
    sums = lowering.scratch("sums", align_up(units, LANES) * _SUM_SIZE, _SUM_SIZE)
    parameters: dict[str, Parameter] = {"units": units, "weighting": weighting.table}
    row = count_sums(lowering.core, layer, units, depth / image.height)
    add = lowering.launch(
        kernel("accumulate_products_int8", {"depth": depth, **parameters}, Work(CALL, row)),
        lowering.operand("input", image, Access.READ, rows_of(image)),
        weighting.weights,
        replace(sums, access=Access.UPDATE),
        height=image.height,
    )
    finish = lowering.launch(
        kernel("finish_products_int8", parameters, Work(CALL, units * count_result(layer))),
        replace(sums, access=Access.READ),
        weighting.biases,
        weighting.scales,
        lowering.operand("output", layer.result, Access.WRITE),
    )
    clear = fill(lowering, sums, np.array(0, np.int32))
    return [Candidate((add,), setup=(clear,), finish=(finish,))]
