"""Convolutions and matrix products."""

from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments, clamp
from snugfit.frontends.tflite.options import BuiltinOptions
from snugfit.frontends.tflite.quantization import check_bias, check_channel_axis
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Tensor

_BIAS_TYPES = {"INT32": DType.INT32, "INT64": DType.INT64}


def usual_sums(values: Tensor) -> DType:
    """TFLite Micro's sums are as wide as the bias, and without one as wide as this."""
    return {DType.FLOAT32: DType.FLOAT32, DType.INT16: DType.INT64}.get(values.dtype, DType.INT32)


def _asked_sums(
    args: TfliteArguments, options: BuiltinOptions, values: Tensor, bias: Tensor | None
) -> DType:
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
    args: TfliteArguments, position: int, depth: int, factors: tuple[Tensor, Tensor], sums: DType
) -> Tensor:
    """For `depth` sums of the products of values and weights. One that is left out is zeros."""
    bias = args.optional(position)
    if bias is None:
        return zero_bias(args, depth, sums)
    args.require(bias.count == depth, f"has {depth} channels, but bias {bias.describe()}")
    if args.output.quantization:
        check_bias(args.source, *factors, bias, args.output.quantization.scales[0])
    if bias.data is None:
        return bias
    return replace(bias, shape=(depth,), data=bias.data.ravel())


def zero_bias(args: TfliteArguments, depth: int, dtype: DType) -> Tensor:
    return Tensor(f"{args.output.name}:bias", (depth,), dtype, data=np.zeros(depth, dtype.numpy))


def _convolve(args: TfliteArguments, options: BuiltinOptions, weights: Tensor, sums: DType) -> None:
    image = args.tensor(0, rank=4)
    depth, height, width, group_depth = weights.shape
    dilations = (options["dilation_h_factor"], options["dilation_w_factor"])
    vertical, horizontal = slide(args, options, (height, width), dilations)
    groups = image.shape[3] // max(group_depth, 1)
    convolution = op.Convolution(vertical, horizontal, groups, clamp(options))
    args.give(convolution, image, weights, bias_of(args, 2, depth, (image, weights), sums))


def _conv_2d(args: TfliteArguments) -> None:
    options, weights = args.options("Conv2DOptions"), args.tensor(1, rank=4)
    check_channel_axis(args.source, weights, 0)
    _convolve(args, options, weights, _asked_sums(args, options, args.tensor(0), args.optional(2)))


def _depthwise_conv_2d(args: TfliteArguments) -> None:
    weights = args.tensor(1, rank=4)
    args.require(weights.shape[0] == 1, f"has weights {weights.describe()}, not [1, h, w, depth]")
    check_channel_axis(args.source, weights, 3)
    turned = args.transpose(weights, (3, 1, 2, 0))
    _convolve(args, args.options("DepthwiseConv2DOptions"), turned, usual_sums(args.tensor(0)))


def _transpose_conv(args: TfliteArguments) -> None:
    options = args.options("TransposeConvOptions")
    shape, weights, image = tuple(args.integers(0, 4)), args.tensor(1, 4), args.tensor(2, 4)
    args.require(min(shape) > 0, f"cannot make {list(shape)} of {image.describe()}")
    # The padding in front is that of the convolution which would lead back from the output.
    windows = slide(args, options, weights.shape[1:3], over=shape)
    vertical, horizontal = (
        window.padded(0, window.covered(length) - wanted)
        for window, length, wanted in zip(windows, image.shape[1:3], shape[1:3], strict=True)
    )
    check_channel_axis(args.source, weights, 0)
    # Without a bias TFLite Micro keeps its wide sums here, whichever type is asked for.
    _asked_sums(args, options, image, args.optional(3))
    bias = bias_of(args, 3, weights.shape[0], (image, weights), usual_sums(image))
    if image.dtype is DType.INT16 and bias.dtype is DType.INT16:
        bias = args.cast(bias, DType.INT64)
    convolution = op.TransposedConvolution(vertical, horizontal, clamp=clamp(options))
    args.give(convolution, image, weights, bias, shape=shape)


def _fully_connected(args: TfliteArguments) -> None:
    options = args.options("FullyConnectedOptions")
    if options["weights_format"] != "DEFAULT":
        raise NotUnderstoodError("shuffled weights")
    values, weights = args.tensor(0), args.tensor(1, rank=2)
    units, depth = weights.shape
    # Some exporters keep the leading axes without saying so in the options.
    keeps_axes = options["keep_num_dims"] or len(args.output.shape) != 2
    shape = None if keeps_axes else (values.count // max(depth, 1), units)
    check_channel_axis(args.source, weights, 0)
    sums = _asked_sums(args, options, values, args.optional(2))
    inputs = (values, weights, bias_of(args, 2, units, (values, weights), sums))
    args.give(op.FullyConnected(clamp(options)), *inputs, shape=shape)


def _batch_matmul(args: TfliteArguments) -> None:
    options = args.options("BatchMatMulOptions")
    product = op.MatrixProduct(bool(options["adj_x"]), bool(options["adj_y"]))
    args.give(product, args.tensor(0), args.tensor(1))


RULES: Rules = {
    "BATCH_MATMUL": _batch_matmul,
    "CONV_2D": _conv_2d,
    "DEPTHWISE_CONV_2D": _depthwise_conv_2d,
    "FULLY_CONNECTED": _fully_connected,
    "TRANSPOSE_CONV": _transpose_conv,
}
