"""A classifier that takes its flattened image row by row, so that the image is never stored."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.weighted.general import LANES, Terms, kernel, sums_cost, weigh
from snugfit.backends.cpu.weighted.method import round_up
from snugfit.ir.buffer import Access
from snugfit.ir.launch import Parameter, Task
from snugfit.ir.tensor import DType

# This form has no tuned kernels. With few units, it costs little beside making the image.
_MAX_UNITS = 16
_SUM_SIZE = 8  # of a `snugfit_weighted_sum`


def accumulating_form(lowering: Lowering, terms: Terms) -> Task | None:
    image, (units, depth) = terms.values, terms.weights.shape
    flattened = image.count == depth and image.height > 1
    if image.dtype is not DType.INT8 or not flattened or units > _MAX_UNITS:
        return None
    weighting = weigh(lowering, terms)
    sums = lowering.scratch("sums", round_up(units, LANES) * _SUM_SIZE, _SUM_SIZE)
    parameters: dict[str, Parameter] = {"units": units, "weighting": weighting.table}
    row_cost = sums_cost(units, depth / image.height)
    add = lowering.launch(
        kernel("accumulate_products_int8", {"depth": depth, **parameters}, row_cost),
        lowering.operand("input", image, Access.READ, rows_of(image)),
        weighting.weights,
        replace(sums, access=Access.UPDATE),
        height=image.height,
    )
    finish = lowering.launch(
        kernel("finish_products_int8", parameters, sums_cost(units, 0)),
        replace(sums, access=Access.READ),
        weighting.biases,
        weighting.scales,
        lowering.operand("output", terms.result, Access.WRITE),
    )
    clear = fill(lowering, sums, np.array(0, np.int32))
    return Task(lowering.operator, (add,), setup=(clear,), finish=(finish,))
