"""Quantization. A QLinear operator is its float one between conversions, as in a QDQ model.

`make_integer` then turns both forms into the same integer operators.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.elementwise import dtype_of
from snugfit.frontends.onnx.tensors import Dequantized, Foreign
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Quantization, Tensor

_CONVERTIBLE = (DType.INT8, DType.UINT8, DType.INT16)
_EXACT_IN_FLOAT32 = 2**24
_ROUNDING_SHIFT = 3 * 2**22  # even, and amid the floats that are 1 apart


class _Scaling(NamedTuple):
    """Scales and zero points, both of a shape that broadcasts to the values'."""

    scale: Tensor
    zero: Tensor

    def quantization(self, args: OnnxArguments, rank: int) -> Quantization | None:
        """If they are constants that vary along one axis at most."""
        scales, zeros = self.scale.data, self.zero.data
        if scales is None or zeros is None or scales.size != max(scales.shape, default=1):
            return None
        args.builder.budget.table(2 * scales.size, args.source)
        if not (scales.size and np.all((scales > 0) & np.isfinite(scales))):
            return None
        axis = rank - scales.ndim + scales.shape.index(scales.size) if scales.size > 1 else 0
        return Quantization(tuple(scales.ravel().tolist()), tuple(zeros.ravel().tolist()), axis)


def _integers(args: OnnxArguments, position: int) -> Tensor:
    """Constants of narrower types, such as int4, count as int8."""
    tensor = args.given(position)
    if tensor.data is not None and tensor.dtype is DType.INT8:
        narrow = tensor.compressed or isinstance(tensor, Foreign)
        tensor = Tensor(tensor.name, tensor.shape, DType.INT8, data=tensor.data, compressed=narrow)
    else:
        tensor = args.stored(position)
    args.require(tensor.dtype.numpy.kind in "iu", f"needs integers, not {tensor.describe()}")
    return tensor


def _scaling(
    args: OnnxArguments, position: int, values: Tensor, dtype: DType, axis: int
) -> _Scaling:
    """From the scale at that position among the inputs, and the zero point after it."""
    scale, block = args.tensor(position), args.attributes.integer("block_size", 0)
    if scale.dtype is not DType.FLOAT32:
        raise NotUnderstoodError(f"{scale.dtype.value} scales")
    zero = args.values(0, dtype)
    if args.has(position + 1):
        zero = args.relabel(_integers(args, position + 1), None)
    args.require(zero.dtype is dtype, f"has {dtype.value} values and zero {zero.describe()}")
    if scale.count == zero.count == 1:
        return _Scaling(args.reshape(scale, ()), args.reshape(zero, ()))
    axis = args.axis(axis, len(values.shape))
    shape = op.broadcast_shapes(scale.shape, zero.shape)

    def spread(numbers: Tensor) -> Tensor:
        numbers = args.broadcast(numbers, shape)
        if len(shape) == 1 and block <= 0:
            return args.along(numbers, axis, values)
        args.require(len(shape) == len(values.shape), f"has scales of shape {list(shape)}")
        if block > 0:
            blocks = args.arange(values.shape[axis]) // block
            args.require(shape[axis] == -(-len(blocks) // block), f"has blocks of {block}")
            numbers = args.take(numbers, axis, blocks)
        args.require(
            op.broadcast_shapes(numbers.shape, values.shape) == values.shape,
            f"has scales of shape {list(shape)} for {values.describe()}",
        )
        return numbers

    return _Scaling(spread(scale), spread(zero))


def _dequantize(args: OnnxArguments, position: int, axis: int = 1) -> Tensor:
    """The input at that position, by the scale and zero point that follow it."""
    values = _integers(args, position)
    scaling = _scaling(args, position + 1, values, values.dtype, axis)
    quantization = scaling.quantization(args, len(values.shape))
    convertible = values.dtype in _CONVERTIBLE and quantization and not quantization.per_channel
    if convertible and values.data is None:
        return args.dequantize(args.relabel(values, quantization))
    stored, zero = (args.cast(args.relabel(x, None), DType.FLOAT32) for x in (values, scaling.zero))
    real = args.multiply(args.subtract(stored, zero), scaling.scale)
    if values.data is None or quantization is None or values.dtype.size > 1:
        return real
    shift = 128 if values.dtype is DType.UINT8 else 0
    signed = Tensor(
        values.name,
        values.shape,
        DType.INT8,
        replace(quantization, zero_points=tuple(z - shift for z in quantization.zero_points)),
        (values.data.astype(np.int16) - shift).astype(np.int8),
        compressed=values.compressed,
    )
    return Dequantized(values.name, real.shape, real.dtype, data=real.data, stored=signed)


def _quantize(args: OnnxArguments, values: Tensor, scaling: _Scaling) -> Tensor:
    dtype, quantization = scaling.zero.dtype, scaling.quantization(args, len(values.shape))
    if values.dtype is not DType.FLOAT32 or dtype.size > 2 or dtype.numpy.kind not in "iu":
        raise NotUnderstoodError(f"{values.dtype.value} input and {dtype.value} output")
    convertible = dtype in _CONVERTIBLE and quantization and not quantization.per_channel
    if convertible:
        convert = op.Convert(halves_to_even=True)
        stored = args.emit(convert, values, dtype=dtype, quantization=quantization)
        return stored if values.data is None else args.relabel(stored, None)
    steps = args.unary(op.UnaryFunction.ROUND, args.divide(values, scaling.scale))
    shifted, bounds = args.add(steps, args.cast(scaling.zero, DType.FLOAT32)), np.iinfo(dtype.numpy)
    return args.cast(args.clamp(shifted, bounds.min, bounds.max), dtype)


def _quantize_by(
    args: OnnxArguments, values: Tensor, position: int, dtype: DType, axis: int = 1
) -> Tensor:
    """By the scale at that position. The zero point after it, if any, overrules `dtype`."""
    dtype = args.stored(position + 1).dtype if args.has(position + 1) else dtype
    return _quantize(args, values, _scaling(args, position, values, dtype, axis))


def _quantize_linear(args: OnnxArguments) -> Tensor:
    args.attributes.ignore("saturate")  # which concerns only 8-bit floats
    args.attributes.expect("precision", 0)
    code = args.attributes.integer("output_dtype", 0)
    dtype = dtype_of(code) if code else DType.UINT8
    if code and args.has(2):
        zero = args.stored(2)
        args.require(zero.dtype is dtype, f"gives {dtype.value}, but has zero {zero.describe()}")
    return _quantize_by(args, args.tensor(0), 1, dtype, args.attributes.integer("axis", 1))


def _dequantize_linear(args: OnnxArguments) -> Tensor:
    code = args.attributes.integer("output_dtype", 0)
    real = _dequantize(args, 0, args.attributes.integer("axis", 1))
    return args.cast(real, dtype_of(code)) if code else real


def _dynamic_quantize_linear(args: OnnxArguments) -> list[Tensor]:
    values = args.tensor(0)
    low, high = (
        args.reshape(args.reduce(statistic, values, range(len(values.shape))), ())
        for statistic in (op.Statistic.MIN, op.Statistic.MAX)
    )
    low, high = args.clamp(low, -math.inf, 0), args.clamp(high, 0, math.inf)
    scale = args.divide(args.subtract(high, low), 255)
    scale = args.select(args.binary(op.Arithmetic.EQUAL, scale, 0), 1, scale)
    offset = args.unary(
        op.UnaryFunction.ROUND, args.divide(args.unary(op.UnaryFunction.NEGATE, low), scale)
    )
    zero = args.cast(args.clamp(offset, 0, 255), DType.UINT8)
    # A sum rounds halves to even, as ROUND does, and has a vector kernel.
    shifted = args.add(args.divide(values, scale), _ROUNDING_SHIFT)
    steps = args.subtract(shifted, args.subtract(_ROUNDING_SHIFT, args.cast(zero, DType.FLOAT32)))
    stored = args.emit(op.Cast(exact=True), args.clamp(steps, 0, 255), dtype=DType.UINT8)
    return [stored, scale, zero]


def _in_float(args: OnnxArguments, kind: str, *inputs: Tensor | None) -> Tensor:
    """Applies a float operator's rule, with this node's attributes, to other inputs."""
    result = args.importer.rules[kind](args.with_inputs(*inputs))
    assert isinstance(result, Tensor)
    return result


def _bias(args: OnnxArguments, position: int) -> Tensor | None:
    """Its unit is the product of the input's scale and the weights'."""
    if not args.has(position):
        return None
    unit = args.multiply(args.tensor(1), args.tensor(4))
    return args.multiply(args.cast(args.tensor(position), DType.FLOAT32), unit)


def _requantized(args: OnnxArguments, values: Tensor, position: int) -> Tensor:
    return _quantize_by(args, values, position, args.given(0).dtype)


def _conv(args: OnnxArguments) -> Tensor:
    inputs = (_dequantize(args, 0), _dequantize(args, 3, axis=0), _bias(args, 8))
    return _requantized(args, _in_float(args, "Conv", *inputs), 6)


def _mat_mul(args: OnnxArguments) -> Tensor:
    inputs = (_dequantize(args, 0, axis=-2), _dequantize(args, 3, axis=-1))
    return _requantized(args, _in_float(args, "MatMul", *inputs), 6)


def _gemm(args: OnnxArguments) -> Tensor:
    weights = _dequantize(args, 3, axis=0 if args.attributes.flag("transB") else 1)
    bias = _bias(args, 6)
    bias = bias and args.multiply(bias, args.attributes.real("alpha", 1))
    result = _in_float(args, "Gemm", _dequantize(args, 0), weights, bias)
    return _requantized(args, result, 7) if args.has(7) else result


def _binary(kind: str, args: OnnxArguments) -> Tensor:
    return _requantized(args, _in_float(args, kind, _dequantize(args, 0), _dequantize(args, 3)), 6)


def _unary(kind: str, args: OnnxArguments) -> Tensor:
    return _requantized(args, _in_float(args, kind, _dequantize(args, 0)), 3)


def _pool(kind: str, args: OnnxArguments) -> Tensor:
    args.attributes.expect("channels_last", 0)
    return _unary(kind, args)


def _softmax(args: OnnxArguments) -> Tensor:
    args.opset = args.attributes.integer("opset")
    return _unary("Softmax", args)


def _concat(args: OnnxArguments) -> Tensor:
    parts = [_dequantize(args, position) for position in range(2, len(args.inputs), 3)]
    return _quantize_by(args, _in_float(args, "Concat", *parts), 0, args.given(2).dtype)


def _integer_sums(kind: str, axes: tuple[int, int], args: OnnxArguments) -> Tensor:
    """In float32, where no sum can be too large for it. Zero points run along `axes`."""
    operands = []
    for position in (0, 1):
        values = args.cast(args.tensor(position), DType.FLOAT32)
        if args.has(position + 2):
            zero = args.cast(args.tensor(position + 2), DType.FLOAT32)
            if len(zero.shape) == 1 and zero.count > 1:
                zero = args.along(zero, args.axis(axes[position], len(values.shape)), values)
            values = args.subtract(values, zero)
        operands.append(values)
    weights = operands[1]
    result = _in_float(args, kind, operands[0], _with_int8(weights))
    rank = len(weights.shape)
    summed = range(1, rank) if kind == "Conv" else [max(rank - 2, 0)]
    bound: float = 255 * math.prod(weights.shape[axis] for axis in summed)
    if weights.data is not None:
        sums = args.reduce(op.Statistic.SUM, args.unary(op.UnaryFunction.ABS, weights), summed)
        bound = sums.real_values().max(initial=0)
    if 255 * bound > _EXACT_IN_FLOAT32:
        raise NotUnderstoodError(f"sums that may pass {_EXACT_IN_FLOAT32:,}")
    return args.emit(op.Cast(exact=True), result, dtype=DType.INT32)


def _with_int8(whole: Tensor) -> Tensor:
    """Constant whole numbers that int8 holds are stored in it."""
    if whole.data is None or not np.all((whole.data >= -128) & (whole.data < 128)):
        return whole
    ones = Quantization((1.0,), (0,))
    stored = Tensor(whole.name, whole.shape, DType.INT8, ones, whole.data.astype(np.int8))
    return Dequantized(whole.name, whole.shape, whole.dtype, data=whole.data, stored=stored)


RULES: dict[str, Rule] = {
    "ConvInteger": partial(_integer_sums, "Conv", (0, 0)),
    "DequantizeLinear": _dequantize_linear,
    "DynamicQuantizeLinear": _dynamic_quantize_linear,
    "MatMulInteger": partial(_integer_sums, "MatMul", (-2, -1)),
    "QLinearConv": _conv,
    "QLinearMatMul": _mat_mul,
    "QuantizeLinear": _quantize_linear,
    "com.microsoft.DequantizeLinear": _dequantize_linear,
    "com.microsoft.QGemm": _gemm,
    "com.microsoft.QLinearAdd": partial(_binary, "Add"),
    "com.microsoft.QLinearAveragePool": partial(_pool, "AveragePool"),
    "com.microsoft.QLinearConcat": _concat,
    "com.microsoft.QLinearGlobalAveragePool": partial(_pool, "GlobalAveragePool"),
    "com.microsoft.QLinearLeakyRelu": partial(_unary, "LeakyRelu"),
    "com.microsoft.QLinearMul": partial(_binary, "Mul"),
    "com.microsoft.QLinearSigmoid": partial(_unary, "Sigmoid"),
    "com.microsoft.QLinearSoftmax": _softmax,
    "com.microsoft.QuantizeLinear": _quantize_linear,
}
