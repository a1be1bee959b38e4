"""Whether TFLite Micro's 32-bit arithmetic can wrap in an operator, where Snugfit's saturates."""

from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.rescaling import most_steps, most_sums, scale_of
from snugfit.ir.tensor import DType, Tensor

# It shifts a value left before it multiplies by a half or more, all within int32.
_MOST_SCALED = 2**30


def overflows(operator: Operator) -> bool:
    """Whether some input takes a sum past int32, or a result that far past the output's range."""
    sides = (*operator.inputs[:2], *operator.outputs)
    if not (operator.inputs and len(operator.outputs) == 1 and all(map(_is_scaled, sides))):
        return False
    if isinstance(operator.operation, op.Weighted | op.MatrixProduct | op.Svdf):
        return _products_overflow(operator)
    return _largest_result(operator) / scale_of(operator.output) >= _MOST_SCALED


def _largest_result(operator: Operator) -> float:
    """As a real magnitude, or 0 for an operation that scales nothing up."""
    values = operator.inputs[0]
    left, right = (scale_of(each) * most_steps(each) for each in (values, operator.inputs[:2][-1]))
    match operator.operation:
        case op.Elementwise(op.Arithmetic.MULTIPLY):
            return left * right
        case op.Elementwise(op.Arithmetic.PRELU):
            return left * max(right, 1)
        case op.Elementwise(op.Arithmetic.SQUARED_DIFFERENCE):
            return (left + right) ** 2
        case op.Unary(op.UnaryFunction.RSQRT):
            return float(scale_of(values) ** -0.5)
        case op.Unary(op.UnaryFunction.LEAKY_RELU, alpha):
            return left * max(abs(alpha), 1)
        case op.Reduce(op.Statistic.SUM):
            return left * values.count / operator.output.count
        case (
            op.Unary(op.UnaryFunction.IDENTITY | op.UnaryFunction.ABS) | op.Convert() | op.Reduce()
        ):
            return left
    return 0


def _products_overflow(operator: Operator) -> bool:
    values, weights, bias, axis = _terms(operator)
    scales = weights.quantization.scales if weights.quantization else ()
    if len(scales) not in (1, weights.shape[axis]) or not all(map(_is_scaled, (values, weights))):
        return False
    sums = most_sums(values, weights, bias, axis)
    wide = bias.dtype is DType.INT64 if bias else values.dtype is DType.INT16
    results = sums * scale_of(values) * np.array(scales) / scale_of(operator.output)
    return bool((not wide and sums.max() >= 2**31) or results.max() >= _MOST_SCALED)


def _terms(operator: Operator) -> tuple[Tensor, Tensor, Tensor | None, int]:
    """Values, weights, bias, and the weights' axis of channels."""
    match operator.operation, operator.inputs:
        case op.Svdf(), (_, _, weights, bias, history):
            shape = (bias.count, weights.count // bias.count)
            data = None if weights.data is None else weights.data.reshape(shape)
            return history, replace(weights, shape=shape, data=data), bias, 0
        case op.MatrixProduct(transpose_right=transposed), (left, right):
            return left, right, None, len(right.shape) - 1 - transposed
    values, weights, bias = operator.inputs
    return values, weights, bias, 0


def _is_scaled(tensor: Tensor) -> bool:
    """In one of the types that it computes with."""
    return tensor.dtype in (DType.INT8, DType.INT16) and scale_of(tensor) > 0
