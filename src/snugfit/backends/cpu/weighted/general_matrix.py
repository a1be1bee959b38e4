"""Matrix products of any type, and fully connected layers as such products."""

import math
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    coalesce,
    pitched,
    split_rows,
    strides,
)
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.weighted.general import (
    LANES,
    Terms,
    kernel,
    sums_cost,
    value_cost,
    weigh,
)
from snugfit.ir.buffer import Access, Operand, Rows
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Parameter, Task
from snugfit.ir.operations import FullyConnected, MatrixProduct
from snugfit.ir.tensor import DType, Shape, Tensor


def as_fully_connected(operator: Operator, operation: MatrixProduct) -> Operator:
    """The same product, if its right side is one constant matrix."""
    left, right = operator.inputs
    if right.data is None or math.prod(right.shape[:-2]) != 1 or operation.transpose_left:
        raise UnsupportedError("no constant matrix on the right")
    matrix = right.data.reshape(right.shape[-2:])
    matrix = matrix if operation.transpose_right else matrix.T
    quantization = right.quantization
    if quantization is not None:
        along_columns = quantization.axis == _column_axis(right, operation)
        quantization = replace(quantization, axis=0 if along_columns else 1)
    weights = replace(right, shape=matrix.shape, data=matrix, quantization=quantization)
    return replace(operator, operation=FullyConnected(), inputs=(left, weights))


def lower_matrix_product(lowering: Lowering, operation: MatrixProduct) -> Task:
    (left, right), result = lowering.operator.inputs, lowering.operator.output
    terms = Terms(left, right, None, result, channel_axis=_column_axis(right, operation))
    return _lower(lowering, terms, left.shape, operation)


def lower_fully_connected(lowering: Lowering, operation: FullyConnected) -> Task:
    terms = Terms.of_layer(lowering.operator, operation.clamp)
    values, weights, result = terms.values, terms.weights, terms.result
    terms = terms._replace(rounds_once=values.dtype is DType.UINT8)  # as LiteRT does
    depth = weights.shape[1]
    leading = result.shape[:-1]
    if not leading or math.prod(leading) * depth != values.count:
        leading = (values.count // depth,)
    return _lower(lowering, terms, (*leading, depth), MatrixProduct(transpose_right=True))


def _column_axis(right: Tensor, operation: MatrixProduct) -> int:
    return len(right.shape) - (2 if operation.transpose_right else 1)


def _lower(lowering: Lowering, terms: Terms, left: Shape, operation: MatrixProduct) -> Task:
    """`left` is the shape under which the values are read."""
    weighting, right = weigh(lowering, terms), terms.weights.shape
    batch = np.broadcast_shapes(left[:-2], right[:-2])
    *left_batch, left_row, left_depth = _steps(left, len(batch), operation.transpose_left)
    *right_batch, right_depth, column = _steps(right, len(batch), operation.transpose_right)
    height, depth = left[:-3:-1] if operation.transpose_left else left[-2:]
    columns = right[terms.channel_axis]

    result = replace(terms.result, shape=(*batch, height, columns))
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
    values = lowering.operand("input", terms.values, Access.READ)
    values = replace(values, passes=products / (terms.values.count * min(columns, LANES)))
    weights, *tables = weighting.operands(passes=products / terms.weights.count)
    operands = (
        swept(values, terms.values, row.steps[0]),
        swept(weights, terms.weights, row.steps[1]),
        *tables,
        lowering.operand("output", terms.result, Access.WRITE, rows_of(result)),
    )
    per_value = value_cost(lowering.family, terms, depth, left_depth == right_depth == 1)
    row_cost = nest.overhead + nest.lines * sums_cost(columns, depth, per_value=per_value)
    multiply = kernel(f"matrix_product_{weighting.arithmetic}", parameters, row_cost)
    return Task(lowering.operator, (lowering.launch(multiply, *operands, height=row.count),))


def _steps(shape: Shape, batch_rank: int, transposed: bool) -> list[int]:
    """In elements, along each batch axis, then along the rows and the columns of a matrix."""
    shape = (1,) * (batch_rank + 2 - len(shape)) + shape
    *batch, row, column = (
        step if length > 1 else 0 for length, step in zip(shape, strides(shape), strict=True)
    )
    return [*batch, column, row] if transposed else [*batch, row, column]
