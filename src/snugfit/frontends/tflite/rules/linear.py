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


def _bias(args: Arguments, depth: int) -> Tensor:
    bias = args.optional(2)
    if bias is None:
        dtype = DType.FLOAT32 if args.output.dtype is DType.FLOAT32 else DType.INT32
        zeros = np.zeros(depth, dtype.numpy)
        return Tensor(f"{args.output.name}:bias", (depth,), dtype, data=zeros)
    args.require(bias.count == depth, f"has {depth} channels, but bias {bias.describe()}")
    if bias.data is None:
        return bias
    return replace(bias, shape=(depth,), data=bias.data.ravel())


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
    args.give(convolution, image, weights, _bias(args, depth), shape=(*positions, depth))


def _conv_2d(args: Arguments) -> None:
    _convolve(args, args.options("Conv2DOptions"), args.tensor(1, rank=4))


def _depthwise_conv_2d(args: Arguments) -> None:
    weights = args.tensor(1, rank=4)
    args.require(weights.shape[0] == 1, f"has weights {weights.describe()}, not [1, h, w, depth]")
    if weights.data is None:
        raise NotUnderstoodError("weights computed at run time")
    data = weights.data.transpose(3, 1, 2, 0)
    quantization = weights.quantization and replace(weights.quantization, axis=0)
    weights = replace(weights, shape=data.shape, data=data, quantization=quantization)
    _convolve(args, args.options("DepthwiseConv2DOptions"), weights)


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
    inputs = (values, weights, _bias(args, units))
    args.give(op.FullyConnected(clamp(options)), *inputs, shape=(*rows, units))


RULES: dict[str, Callable[[Arguments], None]] = {
    "CONV_2D": _conv_2d,
    "DEPTHWISE_CONV_2D": _depthwise_conv_2d,
    "FULLY_CONNECTED": _fully_connected,
}
