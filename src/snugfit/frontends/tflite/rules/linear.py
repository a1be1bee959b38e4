"""Convolutions and matrix products."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import tflite

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments, clamp
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor

# TFLite Micro's sums are as wide as the bias. Without one, they are these, or else int32.
_SUM_TYPES = {DType.FLOAT32: DType.FLOAT32, DType.INT16: DType.INT64}


def bias_of(args: Arguments, position: int, depth: int, values: Tensor) -> Tensor:
    bias = args.optional(position)
    if bias is None:
        return zero_bias(args, depth, _SUM_TYPES.get(values.dtype, DType.INT32))
    args.require(bias.count == depth, f"has {depth} channels, but bias {bias.describe()}")
    if bias.data is None:
        return bias
    return replace(bias, shape=(depth,), data=bias.data.ravel())


def zero_bias(args: Arguments, depth: int, dtype: DType) -> Tensor:
    return Tensor(f"{args.output.name}:bias", (depth,), dtype, data=np.zeros(depth, dtype.numpy))


def _convolve(args: Arguments, options: Any, weights: Tensor) -> None:
    image = args.tensor(0, rank=4)
    depth, height, width, group_depth = weights.shape
    groups = image.shape[3] // max(group_depth, 1)
    args.require(
        groups > 0 and groups * group_depth == image.shape[3] and depth % groups == 0,
        f"cannot apply weights {weights.describe()} to {image.describe()}",
    )
    dilations = (options.DilationHFactor(), options.DilationWFactor())
    vertical, horizontal, positions = slide(args, options, (height, width), dilations)
    convolution = op.Convolution(vertical, horizontal, groups, clamp(options))
    args.give(
        convolution, image, weights, bias_of(args, 2, depth, image), shape=(*positions, depth)
    )


def _conv_2d(args: Arguments) -> None:
    _convolve(args, args.options("Conv2DOptions"), args.tensor(1, rank=4))


def _depthwise_conv_2d(args: Arguments) -> None:
    weights = args.tensor(1, rank=4)
    args.require(weights.shape[0] == 1, f"has weights {weights.describe()}, not [1, h, w, depth]")
    shape = (weights.shape[3], *weights.shape[1:3], 1)
    quantization = weights.quantization and replace(weights.quantization, axis=0)
    turned = replace(weights, shape=shape, quantization=quantization)
    order = (3, 1, 2, 0)
    if weights.data is None:
        turned = args.step(op.Transpose(order), weights, shape=shape, like=turned)
    else:
        turned = replace(turned, data=weights.data.transpose(order))
    _convolve(args, args.options("DepthwiseConv2DOptions"), turned)


def _transpose_conv(args: Arguments) -> None:
    options = args.options("TransposeConvOptions")
    shape, weights, image = tuple(args.integers(0, 4)), args.tensor(1, 4), args.tensor(2, 4)
    depth = weights.shape[0]
    args.require(
        weights.shape[3] == image.shape[3]
        and shape[::3] == (image.shape[0], depth)
        and min(shape) > 0,
        f"cannot make shape {list(shape)} from {image.describe()} and weights {weights.describe()}",
    )
    # The padding is that of the convolution which would lead back from the output.
    vertical, horizontal, _ = slide(args, options, weights.shape[1:3], over=shape)
    bias = bias_of(args, 3, depth, image)
    if image.dtype is DType.INT16 and bias.dtype is DType.INT16:
        bias = args.step(op.Cast(), bias, shape=bias.shape, like=zero_bias(args, 1, DType.INT64))
    convolution = op.TransposedConvolution(vertical, horizontal, clamp=clamp(options))
    args.give(convolution, image, weights, bias, shape=shape)


def _fully_connected(args: Arguments) -> None:
    options = args.options("FullyConnectedOptions")
    if options.WeightsFormat() != tflite.FullyConnectedOptionsWeightsFormat.DEFAULT:
        raise NotUnderstoodError("shuffled weights")
    values, weights = args.tensor(0), args.tensor(1, rank=2)
    units, depth = weights.shape
    args.require(
        depth > 0 and values.count % depth == 0,
        f"cannot apply weights {weights.describe()} to {values.describe()}",
    )
    # Some exporters keep the leading axes without saying so in the options.
    keeps_axes = options.KeepNumDims() or len(args.output.shape) != 2
    rows = (
        values.shape[:-1]
        if keeps_axes and values.shape[-1:] == (depth,)
        else (values.count // depth,)
    )
    inputs = (values, weights, bias_of(args, 2, units, values))
    args.give(op.FullyConnected(clamp(options)), *inputs, shape=(*rows, units))


def _batch_matmul(args: Arguments) -> None:
    options = args.options("BatchMatMulOptions")
    left, right = args.tensor(0), args.tensor(1)
    complaint = f"cannot multiply {left.describe()} by {right.describe()}"
    args.require(min(len(left.shape), len(right.shape)) >= 2, complaint)
    rows, depth = left.shape[:-3:-1] if options.AdjX() else left.shape[-2:]
    right_depth, columns = right.shape[:-3:-1] if options.AdjY() else right.shape[-2:]
    pairs = zip(left.shape[-3::-1], right.shape[-3::-1], strict=False)
    args.require(depth == right_depth and all(a == b or 1 in (a, b) for a, b in pairs), complaint)
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    product = op.MatrixProduct(bool(options.AdjX()), bool(options.AdjY()))
    args.give(product, left, right, shape=(*batch, rows, columns))


RULES: dict[str, Callable[[Arguments], None]] = {
    "BATCH_MATMUL": _batch_matmul,
    "CONV_2D": _conv_2d,
    "DEPTHWISE_CONV_2D": _depthwise_conv_2d,
    "FULLY_CONNECTED": _fully_connected,
    "TRANSPOSE_CONV": _transpose_conv,
}
