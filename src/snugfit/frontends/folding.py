"""Computes at compile time what depends only on constants."""

from collections.abc import Callable, Sequence

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.functions import evaluate
from snugfit.ir.tensor import Array, Tensor


def _divide(left: Array, right: Array) -> Array:
    if left.dtype.kind == "f":
        return np.asarray(left / right)
    return np.asarray(np.sign(left) * np.sign(right) * (np.abs(left) // np.abs(right)))


_ARITHMETIC: dict[op.Arithmetic, Callable[[Array, Array], Array]] = {
    op.Arithmetic.ADD: np.add,
    op.Arithmetic.SUBTRACT: np.subtract,
    op.Arithmetic.MULTIPLY: np.multiply,
    op.Arithmetic.DIVIDE: _divide,
    op.Arithmetic.FLOOR_DIVIDE: np.floor_divide,
    op.Arithmetic.FLOOR_MODULO: np.mod,
    op.Arithmetic.POWER: np.float_power,
    op.Arithmetic.MAXIMUM: np.maximum,
    op.Arithmetic.MINIMUM: np.minimum,
    op.Arithmetic.EQUAL: np.equal,
    op.Arithmetic.NOT_EQUAL: np.not_equal,
    op.Arithmetic.LESS: np.less,
    op.Arithmetic.LESS_EQUAL: np.less_equal,
    op.Arithmetic.GREATER: np.greater,
    op.Arithmetic.GREATER_EQUAL: np.greater_equal,
}
_STATISTICS: dict[op.Statistic, Callable[..., Array]] = {
    op.Statistic.MAX: np.max,
    op.Statistic.MIN: np.min,
    op.Statistic.SUM: np.sum,
    op.Statistic.PRODUCT: np.prod,
}


def fold(operation: op.Operation, inputs: Sequence[Tensor], output: Tensor) -> Array | None:
    """The output's value, or None where it is left to a kernel.

    Quantized arithmetic always is, so that its rounding is defined in one place.
    """
    values = [tensor.data for tensor in inputs if tensor.data is not None]
    if len(values) < len(inputs):
        return None
    with np.errstate(all="ignore"):
        result = _moved(operation, values, output)
        if result is None and isinstance(operation, op.Convert):
            result = _converted(inputs[0], values[0], output)
        elif result is None and not any(tensor.quantization for tensor in (*inputs, output)):
            result = _computed(operation, values)
        if result is None:
            return None
        return np.asarray(result).astype(output.dtype.numpy, copy=False).reshape(output.shape)


def _moved(operation: op.Operation, values: list[Array], output: Tensor) -> Array | None:
    match operation:
        case op.Reshape() | op.Cast():
            return values[0]
        case op.Transpose(permutation):
            return values[0].transpose(permutation)
        case op.Broadcast():
            return np.broadcast_to(values[0], output.shape)
        case op.Concatenate(axis):
            return np.concatenate(values, axis)
        case op.Slice(starts, steps, counts):
            axes = zip(starts, steps, counts, strict=True)
            return values[0][np.ix_(*(start + step * np.arange(n) for start, step, n in axes))]
        case op.Pad(before, value):
            padded = np.full(output.shape, output.zero if value is None else value, values[0].dtype)
            box = zip(before, values[0].shape, strict=True)
            padded[tuple(slice(start, start + length) for start, length in box)] = values[0]
            return padded
        case op.Gather(axis, batch_axes=0):
            length, indices = values[0].shape[axis], values[1]
            if np.all((-length <= indices) & (indices < length)):
                return np.take(values[0], indices, axis)
        case op.GatherNd() if places := _places(*values):
            return np.asarray(values[0][places])
        case op.ScatterNd() if places := _places(*values[:2]):
            updated = values[0].copy()
            updated[places] = values[2].reshape(updated[places].shape)
            return updated
    return None


def _places(values: Array, indices: Array) -> tuple[Array, ...] | None:
    """The coordinates along each indexed axis, unless one is out of range."""
    lengths = np.array(values.shape[: indices.shape[-1]])
    inside = np.all((-lengths <= indices) & (indices < lengths))
    return tuple(np.moveaxis(indices, -1, 0)) if inside else None


def _converted(source: Tensor, values: Array, output: Tensor) -> Array | None:
    if output.dtype.numpy.kind != "f":
        return None
    if source.quantization is None:
        return values if source.dtype.numpy.kind == "f" else None
    shape = [-1 if axis == source.quantization.axis else 1 for axis in range(values.ndim)]
    scales = np.reshape(source.quantization.scales, shape)
    return np.asarray(scales * (values - np.reshape(source.quantization.zero_points, shape)))


def _computed(operation: op.Operation, values: list[Array]) -> Array | None:
    if any(value.dtype.kind == "c" for value in values):
        return None
    real = all(value.dtype.kind == "f" and value.size for value in values)
    match operation:
        case op.Elementwise(arithmetic, clamp) if arithmetic in _ARITHMETIC:
            return _clamped(_ARITHMETIC[arithmetic](*values), clamp)
        case op.Unary(function, alpha, clamp):
            return _clamped(evaluate(function, values[0], alpha), clamp)
        case op.Select():
            return np.where(values[0], values[1], values[2])
        case op.Reduce(statistic, axes) if statistic in _STATISTICS and values[0].size:
            return _STATISTICS[statistic](values[0], axis=axes)
        case op.Reduce(op.Statistic.MEAN, axes) if real:
            return np.asarray(values[0].mean(axes, np.float64))
        case op.FullyConnected(clamp) if real:
            rows, weights, bias = values
            return _clamped(rows.reshape(-1, weights.shape[1]) @ weights.T + bias, clamp)
        case op.MatrixProduct(transpose_left=False, transpose_right=False) if real:
            return np.asarray(values[0] @ values[1])
    return None


def _clamped(values: Array, clamp: op.Clamp) -> Array:
    return values if clamp == op.Clamp() else np.clip(values, clamp.low, clamp.high)
