"""Provides the general kernel for matrix products and fully connected layers of any type."""

from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    broadcast_strides,
    coalesce,
    split_rows,
)
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.backends.cpu.weighted.general import (
    CALL,
    LANES,
    count_result,
    count_sums,
    weighting_of,
)
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.buffer import Access, Operand, Rows
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Shape, Tensor


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    if not isinstance(matrices := layer.geometry, Matrices):
        return []
    weighting, left, right = weighting_of(lowering, layer), matrices.shape, layer.weights.shape
    batch = np.broadcast_shapes(left[:-2], right[:-2])
    *left_batch, left_row, left_depth = _steps(left, len(batch), matrices.transpose_left)
    *right_batch, right_depth, column = _steps(right, len(batch), matrices.transpose_right)
    height, depth = left[:-3:-1] if matrices.transpose_left else left[-2:]
    columns = layer.channels

    result = replace(layer.result, shape=(*batch, height, columns))
    axes = axes_of(result.shape, (*left_batch, left_row, 0), (*right_batch, 0, column))
    row, (*lines, _) = split_rows(axes, result)
    nest = Nest(Axis(columns), tuple(coalesce(lines)))
    parameters: dict[str, Parameter] = {
        "nest": nest.table(),
        "pairing": {
            "count": depth,
            "value_step": left_depth,
            "weight_step": right_depth,
            "weight_lane": column,
        },
        "weighting": weighting.table,
    }

    def swept(operand: Operand, tensor: Tensor, step: int) -> Operand:
        """By rows, if the result's rows each take one part of it, and the parts are contiguous."""
        size = step * tensor.dtype.size
        if size * row.count == tensor.size:
            return replace(operand, rows=Rows(row.count, size))
        parameters[operand.name] = pitched(row.count, size)
        return operand

    products = result.count * depth
    values = lowering.operand("input", layer.values, Access.READ)
    values = replace(values, passes=products / (layer.values.count * min(columns, LANES)))
    weights, *tables = weighting.operands(passes=products / layer.weights.count)
    operands = (
        swept(values, layer.values, row.steps[0]),
        swept(weights, layer.weights, row.steps[1]),
        *tables,
        lowering.operand("output", layer.result, Access.WRITE, rows_of(result)),
    )
    sums = count_sums(lowering.core, layer, columns, depth, adjacent=left_depth == right_depth == 1)
    results = nest.count * count_result(layer)
    work = Work(CALL, 4 * DIVIDE + 30 * MIXED + nest.overhead + nest.lines * sums + results)
    multiply = kernel(f"matrix_product_{layer.types.name}", parameters, work)
    return lowering.run(multiply, *operands, height=row.count)


def _steps(shape: Shape, batch_rank: int, transposed: bool) -> list[int]:
    """In elements, along each batch axis, then along the rows and the columns of a matrix."""
    *batch, row, column = broadcast_strides(shape, batch_rank + 2)
    return [*batch, column, row] if transposed else [*batch, row, column]
