"""One rule for each TFLite operator: it checks shapes and names the operation."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import tflite

from snugfit.frontends import limits
from snugfit.frontends.tflite.arguments import Arguments, NotUnderstoodError, clamp
from snugfit.frontends.tflite.reader import Node
from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import DType, Tensor

Translation = tuple[op.Operation, tuple[Tensor, ...]]

_WITH_EFFECTS = ("CUSTOM", "CALL", "IF", "WHILE", "RANDOM", "MULTINOMIAL", "BUILTIN_")


def translate(node: Node) -> Operator:
    present = tuple(tensor for tensor in node.inputs if tensor is not None)
    stateful = "RESOURCE" in node.foreign or any(tensor.variable for tensor in present)
    reason = ""
    if node.source.type in _RULES:
        try:
            if node.foreign or stateful:
                raise NotUnderstoodError(f"{min(node.foreign, default='variable')} tensors")
            operation, inputs = _RULES[node.source.type](Arguments(node))
            if not all(tensor.count for tensor in (*inputs, *node.outputs)):
                raise NotUnderstoodError("empty tensors")
            return Operator(operation, inputs, node.outputs, node.source)
        except NotUnderstoodError as error:
            reason = str(error)
    effects = stateful or not node.outputs or node.source.type.startswith(_WITH_EFFECTS)
    return Operator(op.Opaque(reason, effects), present, node.outputs, node.source)


def _windows(
    args: Arguments, options: Any, sizes: tuple[int, ...], dilations: tuple[int, int], depth: int
) -> list[op.Window]:
    """The vertical and horizontal window over input 0, checked against the output's shape."""
    batch, *lengths, _ = args.tensor(0, rank=4).shape
    limits.check_limit(f"the batch of {args.node.source}", batch, limits.MAX_BATCH)
    same = options.Padding() == tflite.Padding.SAME
    args.require(
        same or options.Padding() == tflite.Padding.VALID,
        f"has padding {options.Padding()}, which is neither SAME nor VALID",
    )
    strides = (options.StrideH(), options.StrideW())
    windows, counts = [], []
    for length, size, stride, dilation in zip(lengths, sizes, strides, dilations, strict=True):
        args.require(
            all(0 < number <= limits.MAX_WINDOW for number in (size, stride, dilation)),
            f"has filter size {size}, stride {stride} and dilation {dilation}; "
            f"each must be from 1 to {limits.MAX_WINDOW}",
        )
        window = op.Window(size, stride, dilation)
        count = ((length if same else length - window.extent + 1) + stride - 1) // stride
        padding = max((count - 1) * stride + window.extent - length, 0)
        windows.append(replace(window, pad=padding // 2))
        counts.append(count)
    args.expect_shape((batch, *counts, depth))
    return windows


def _bias(args: Arguments, depth: int) -> Tensor:
    bias = args.optional(2)
    if bias is None:
        dtype = DType.FLOAT32 if args.output.dtype is DType.FLOAT32 else DType.INT32
        return Tensor(
            f"{args.output.name}:bias", (depth,), dtype, data=np.zeros(depth, dtype.numpy)
        )
    args.require(bias.count == depth, f"has {depth} channels, but bias {bias.describe()}")
    if bias.data is None:
        return bias
    return replace(bias, shape=(depth,), data=bias.data.ravel())


def _convolve(args: Arguments, options: Any, weights: Tensor) -> Translation:
    image = args.tensor(0, rank=4)
    depth, height, width, group_depth = weights.shape
    groups = image.shape[3] // max(group_depth, 1)
    args.require(
        groups > 0 and groups * group_depth == image.shape[3] and depth % groups == 0,
        f"cannot apply weights {weights.describe()} to {image.describe()}",
    )
    dilations = (options.DilationHFactor(), options.DilationWFactor())
    vertical, horizontal = _windows(args, options, (height, width), dilations, depth)
    convolution = op.Convolution(vertical, horizontal, groups, clamp(options))
    return convolution, (image, weights, _bias(args, depth))


def _conv_2d(args: Arguments) -> Translation:
    return _convolve(args, args.options("Conv2DOptions"), args.tensor(1, rank=4))


def _depthwise_conv_2d(args: Arguments) -> Translation:
    weights = args.tensor(1, rank=4)
    args.require(weights.shape[0] == 1, f"has weights {weights.describe()}, not [1, h, w, depth]")
    if weights.data is None:
        raise NotUnderstoodError("weights computed at run time")
    data = weights.data.transpose(3, 1, 2, 0)
    quantization = weights.quantization and replace(weights.quantization, axis=0)
    weights = replace(weights, shape=data.shape, data=data, quantization=quantization)
    return _convolve(args, args.options("DepthwiseConv2DOptions"), weights)


def _fully_connected(args: Arguments) -> Translation:
    options = args.options("FullyConnectedOptions")
    if options.WeightsFormat() != tflite.FullyConnectedOptionsWeightsFormat.DEFAULT:
        raise NotUnderstoodError("shuffled weights")
    values, weights = args.tensor(0), args.tensor(1, rank=2)
    units, depth = weights.shape
    args.require(
        depth > 0 and values.count % depth == 0,
        f"cannot apply weights {weights.describe()} to {values.describe()}",
    )
    args.expect_count(values.count // depth * units)
    return op.FullyConnected(clamp(options)), (values, weights, _bias(args, units))


def _pool(statistic: op.Statistic, args: Arguments) -> Translation:
    image, options = args.tensor(0, rank=4), args.options("Pool2DOptions")
    sizes = (options.FilterHeight(), options.FilterWidth())
    vertical, horizontal = _windows(args, options, sizes, (1, 1), image.shape[3])
    return op.Pool(statistic, vertical, horizontal, clamp(options)), (image,)


def _mean(args: Arguments) -> Translation:
    values = args.tensor(0)
    axes = sorted({args.axis(axis, len(values.shape)) for axis in args.integers(1)})
    args.expect_count(math.prod(n for axis, n in enumerate(values.shape) if axis not in axes))
    return op.Reduce(op.Statistic.MEAN, tuple(axes)), (values,)


def _elementwise(arithmetic: op.Arithmetic, options: str, args: Arguments) -> Translation:
    left, right = args.tensor(0), args.tensor(1)
    args.require(
        all(
            a == b or 1 in (a, b) for a, b in zip(left.shape[::-1], right.shape[::-1], strict=False)
        ),
        f"cannot broadcast {left.describe()} with {right.describe()}",
    )
    args.expect_shape(np.broadcast_shapes(left.shape, right.shape))
    return op.Elementwise(arithmetic, clamp(args.options(options))), (left, right)


def _convert(args: Arguments) -> Translation:
    args.expect_shape(args.tensor(0).shape)
    return op.Convert(), (args.tensor(0),)


def _softmax(args: Arguments) -> Translation:
    beta = args.options("SoftmaxOptions").Beta()
    args.require(math.isfinite(beta), f"has beta {beta}")
    args.require(bool(args.tensor(0).shape), "needs an input with at least one axis")
    args.expect_shape(args.tensor(0).shape)
    return op.Softmax(beta), (args.tensor(0),)


def _moved(args: Arguments, position: int = 0, rank: int | None = None) -> Tensor:
    """An input whose elements reach the output unchanged."""
    tensor = args.tensor(position, rank)
    args.require(
        tensor.dtype is args.output.dtype,
        f"cannot turn {tensor.describe()} into {args.output.describe()}",
    )
    return tensor


def _reshape(args: Arguments) -> Translation:
    args.expect_count(args.tensor(0).count)
    return op.Reshape(), (_moved(args),)


def _transpose(args: Arguments) -> Translation:
    values = _moved(args)
    rank = len(values.shape)
    permutation = tuple(args.axis(axis, rank) for axis in args.integers(1, rank))
    args.require(len(set(permutation)) == rank, f"repeats an axis in {list(permutation)}")
    args.expect_shape(tuple(values.shape[axis] for axis in permutation))
    return op.Transpose(permutation), (values,)


def _pad(args: Arguments) -> Translation:
    values = _moved(args)
    amounts = args.integers(1, 2 * len(values.shape))
    args.require(min(amounts, default=0) >= 0, f"has negative paddings {amounts}")
    before, after = amounts[0::2], amounts[1::2]
    args.expect_shape(tuple(map(sum, zip(before, values.shape, after, strict=True))))
    return op.Pad(tuple(before)), (values,)


def _select(args: Arguments, indices: list[range]) -> Translation:
    counts = tuple(map(len, indices))
    args.expect_count(math.prod(counts))
    steps = tuple(axis.step if len(axis) > 1 else 1 for axis in indices)
    return op.Slice(tuple(axis.start for axis in indices), steps, counts), (_moved(args),)


def _slice(args: Arguments) -> Translation:
    shape = args.tensor(0).shape
    indices = []
    starts, counts = args.integers(1, len(shape)), args.integers(2, len(shape))
    for length, start, count in zip(shape, starts, counts, strict=True):
        stop = length if count == -1 else start + count
        args.require(0 <= start <= stop <= length, f"takes [{start}, {stop}) of {length} elements")
        indices.append(range(start, stop))
    return _select(args, indices)


def _strided_slice(args: Arguments) -> Translation:
    shape, options = args.tensor(0).shape, args.options("StridedSliceOptions")
    if options.EllipsisMask() or options.NewAxisMask() or options.Offset():
        raise NotUnderstoodError("an ellipsis, a new axis or relative ends")
    starts = args.integers(1)
    args.require(len(starts) <= len(shape), f"slices {len(starts)} of {len(shape)} axes")
    stops, steps = args.integers(2, len(starts)), args.integers(3, len(starts))
    args.require(all(steps), "has a stride of 0")
    indices = [range(length) for length in shape]
    for axis, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        first = None if options.BeginMask() >> axis & 1 else start
        if options.ShrinkAxisMask() >> axis & 1:
            indices[axis] = indices[axis][first::step][:1]
        else:
            indices[axis] = indices[axis][
                first : None if options.EndMask() >> axis & 1 else stop : step
            ]
    return _select(args, indices)


def _concatenation(args: Arguments) -> Translation:
    options, shape = args.options("ConcatenationOptions"), args.output.shape
    if clamp(options) != op.Clamp():
        raise NotUnderstoodError("a fused activation")
    axis = args.axis(options.Axis(), len(shape))
    parts = [_moved(args, position, len(shape)) for position in range(len(args.node.inputs))]
    args.require(bool(parts), "has no inputs")
    length = sum(part.shape[axis] for part in parts)
    for part in parts:
        args.expect_shape((*part.shape[:axis], length, *part.shape[axis + 1 :]))
    if args.output.quantization and any(p.quantization != args.output.quantization for p in parts):
        raise NotUnderstoodError("inputs quantized differently from the output")
    return op.Concatenate(axis), tuple(part for part in parts if part.count)


def _resize_nearest_neighbor(args: Arguments) -> Translation:
    image, options = _moved(args, rank=4), args.options("ResizeNearestNeighborOptions")
    limits.check_limit(f"the batch of {args.node.source}", image.shape[0], limits.MAX_BATCH)
    args.expect_shape((image.shape[0], *args.integers(1, 2), image.shape[3]))
    return op.ResizeNearest(options.AlignCorners(), options.HalfPixelCenters()), (image,)


_RULES: dict[str, Callable[[Arguments], Translation]] = {
    "ADD": partial(_elementwise, op.Arithmetic.ADD, "AddOptions"),
    "AVERAGE_POOL_2D": partial(_pool, op.Statistic.MEAN),
    "CONCATENATION": _concatenation,
    "CONV_2D": _conv_2d,
    "DEPTHWISE_CONV_2D": _depthwise_conv_2d,
    "DEQUANTIZE": _convert,
    "EXPAND_DIMS": _reshape,
    "FULLY_CONNECTED": _fully_connected,
    "MAX_POOL_2D": partial(_pool, op.Statistic.MAX),
    "MEAN": _mean,
    "MUL": partial(_elementwise, op.Arithmetic.MULTIPLY, "MulOptions"),
    "PAD": _pad,
    "QUANTIZE": _convert,
    "RESHAPE": _reshape,
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest_neighbor,
    "SLICE": _slice,
    "SOFTMAX": _softmax,
    "SQUEEZE": _reshape,
    "STRIDED_SLICE": _strided_slice,
    "TRANSPOSE": _transpose,
}
