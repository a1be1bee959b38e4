"""Convolutions and matrix products."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments, clamp
from snugfit.frontends.tflite.options import Options
from snugfit.frontends.tflite.quantization import check_bias, check_channel_axis
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor

_BIAS_TYPES = {"INT32": DType.INT32, "INT64": DType.INT64}


def usual_sums(values: Tensor) -> DType:
    """TFLite Micro's sums are as wide as the bias, and without one as wide as this."""
    return {DType.FLOAT32: DType.FLOAT32, DType.INT16: DType.INT64}.get(values.dtype, DType.INT32)


def _asked_sums(args: Arguments, options: Options, values: Tensor, bias: Tensor | None) -> DType:
    """The option gives the type of both the sums and the bias. Only int16 values have a choice."""
    name = options["quantized_bias_type"]
    if name == "FLOAT32" or values.quantization is None:  # the default, which leaves it open
        return usual_sums(values)
    if name not in _BIAS_TYPES:
        raise NotUnderstoodError(f"quantized_bias_type {name}")
    if bias is not None:
        complaint = f"has quantized_bias_type {name}, but bias {bias.describe()}"
        args.require(bias.dtype is _BIAS_TYPES[name], complaint)
    return _BIAS_TYPES[name] if values.dtype is DType.INT16 else usual_sums(values)


def bias_of(
    args: Arguments, position: int, depth: int, factors: tuple[Tensor, Tensor], sums: DType
) -> Tensor:
    """For `depth` sums of the products of values and weights. One that is left out is zeros."""
    bias = args.optional(position)
    if bias is None:
        return zero_bias(args, depth, sums)
    args.require(bias.count == depth, f"has {depth} channels, but bias {bias.describe()}")
    if args.output.quantization:
        check_bias(args.node.source, *factors, bias, args.output.quantization.scales[0])
    if bias.data is None:
        return bias
    return replace(bias, shape=(depth,), data=bias.data.ravel())


def zero_bias(args: Arguments, depth: int, dtype: DType) -> Tensor:
    return Tensor(f"{args.output.name}:bias", (depth,), dtype, data=np.zeros(depth, dtype.numpy))


def _convolve(args: Arguments, options: Options, weights: Tensor, sums: DType) -> None:
    image = args.tensor(0, rank=4)
    depth, height, width, group_depth = weights.shape
    groups = image.shape[3] // max(group_depth, 1)
    args.require(
        groups > 0 and groups * group_depth == image.shape[3] and depth % groups == 0,
        f"cannot apply weights {weights.describe()} to {image.describe()}",
    )
    dilations = (options["dilation_h_factor"], options["dilation_w_factor"])
    vertical, horizontal, positions = slide(args, options, (height, width), dilations)
    convolution = op.Convolution(vertical, horizontal, groups, clamp(options))
    bias = bias_of(args, 2, depth, (image, weights), sums)
    args.give(convolution, image, weights, bias, shape=(*positions, depth))


def _conv_2d(args: Arguments) -> None:
    options, weights = args.options("Conv2DOptions"), args.tensor(1, rank=4)
    check_channel_axis(args.node.source, weights, 0)
    _convolve(args, options, weights, _asked_sums(args, options, args.tensor(0), args.optional(2)))


def _depthwise_conv_2d(args: Arguments) -> None:
    weights = args.tensor(1, rank=4)
    args.require(weights.shape[0] == 1, f"has weights {weights.describe()}, not [1, h, w, depth]")
    check_channel_axis(args.node.source, weights, 3)
    shape = (weights.shape[3], *weights.shape[1:3], 1)
    quantization = weights.quantization and replace(weights.quantization, axis=0)
    turned = replace(weights, shape=shape, quantization=quantization)
    order = (3, 1, 2, 0)
    if weights.data is None:
        turned = args.step(op.Transpose(order), weights, shape=shape, like=turned)
    else:
        turned = replace(turned, data=weights.data.transpose(order))
    _convolve(args, args.options("DepthwiseConv2DOptions"), turned, usual_sums(args.tensor(0)))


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
    check_channel_axis(args.node.source, weights, 0)
    # Without a bias TFLite Micro keeps its wide sums here, whichever type is asked for.
    _asked_sums(args, options, image, args.optional(3))
    bias = bias_of(args, 3, depth, (image, weights), usual_sums(image))
    if image.dtype is DType.INT16 and bias.dtype is DType.INT16:
        bias = args.step(op.Cast(), bias, shape=bias.shape, like=zero_bias(args, 1, DType.INT64))
    sides = zip((vertical, horizontal), image.shape[1:3], shape[1:3], strict=True)
    vertical, horizontal = (
        replace(w, pad_after=w.pad_after + w.covered(n) - m) for w, n, m in sides
    )
    convolution = op.TransposedConvolution(vertical, horizontal, clamp=clamp(options))
    args.give(convolution, image, weights, bias, shape=shape)


def _fully_connected(args: Arguments) -> None:
    options = args.options("FullyConnectedOptions")
    if options["weights_format"] != "DEFAULT":
        raise NotUnderstoodError("shuffled weights")
    values, weights = args.tensor(0), args.tensor(1, rank=2)
    units, depth = weights.shape
    args.require(
        depth > 0 and values.count % depth == 0,
        f"cannot apply weights {weights.describe()} to {values.describe()}",
    )
    # Some exporters keep the leading axes without saying so in the options.
    keeps_axes = options["keep_num_dims"] or len(args.output.shape) != 2
    rows = (
        values.shape[:-1]
        if keeps_axes and values.shape[-1:] == (depth,)
        else (values.count // depth,)
    )
    check_channel_axis(args.node.source, weights, 0)
    sums = _asked_sums(args, options, values, args.optional(2))
    inputs = (values, weights, bias_of(args, 2, units, (values, weights), sums))
    args.give(op.FullyConnected(clamp(options)), *inputs, shape=(*rows, units))


def _batch_matmul(args: Arguments) -> None:
    options = args.options("BatchMatMulOptions")
    left, right = args.tensor(0), args.tensor(1)
    complaint = f"cannot multiply {left.describe()} by {right.describe()}"
    args.require(min(len(left.shape), len(right.shape)) >= 2, complaint)
    rows, depth = left.shape[:-3:-1] if options["adj_x"] else left.shape[-2:]
    right_depth, columns = right.shape[:-3:-1] if options["adj_y"] else right.shape[-2:]
    pairs = zip(left.shape[-3::-1], right.shape[-3::-1], strict=False)
    args.require(depth == right_depth and all(a == b or 1 in (a, b) for a, b in pairs), complaint)
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    product = op.MatrixProduct(bool(options["adj_x"]), bool(options["adj_y"]))
    args.give(product, left, right, shape=(*batch, rows, columns))


RULES: dict[str, Callable[[Arguments], None]] = {
    "BATCH_MATMUL": _batch_matmul,
    "CONV_2D": _conv_2d,
    "DEPTHWISE_CONV_2D": _depthwise_conv_2d,
    "FULLY_CONNECTED": _fully_connected,
    "TRANSPOSE_CONV": _transpose_conv,
}
