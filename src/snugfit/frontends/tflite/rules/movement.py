"""Operators that move elements without changing them."""

import math
from collections.abc import Callable, Set

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments, clamp
from snugfit.ir import operations as op
from snugfit.ir.tensor import Shape, Tensor


def _moved(args: Arguments, position: int = 0, rank: int | None = None) -> Tensor:
    """An input whose elements reach the output unchanged."""
    tensor = args.tensor(position, rank)
    args.require(
        tensor.dtype is args.output.dtype,
        f"cannot turn {tensor.describe()} into {args.output.describe()}",
    )
    return tensor


def _shape(args: Arguments) -> None:
    args.give_constant(np.array(args.tensor(0).shape, np.int64))


def _give_reshaped(args: Arguments, shape: Shape) -> None:
    values = _moved(args)
    args.require(
        math.prod(shape) == values.count, f"cannot make {list(shape)} of {values.describe()}"
    )
    args.give(op.Reshape(), values, shape=shape)


def _reshape(args: Arguments) -> None:
    given, options = args.optional(1), args.options("ReshapeOptions")
    if not args.importer.resized or (given and given.data is None):
        sizes = list(args.output.shape)
    elif given and len(given.shape) == 1:
        sizes = args.integers(1)
    else:
        sizes = options.NewShapeAsNumpy().tolist() if options.NewShapeLength() else []
    known = math.prod(size for size in sizes if size != -1)
    _give_reshaped(
        args, tuple(args.tensor(0).count // max(known, 1) if n == -1 else n for n in sizes)
    )


def _squeeze(args: Arguments) -> None:
    shape, options = args.tensor(0).shape, args.options("SqueezeOptions")
    listed = options.SqueezeDimsAsNumpy().tolist() if options.SqueezeDimsLength() else []
    axes = {args.axis(axis, len(shape)) for axis in listed} or range(len(shape))
    _give_reshaped(args, tuple(n for axis, n in enumerate(shape) if n != 1 or axis not in axes))


def _expand_dims(args: Arguments) -> None:
    shape = args.tensor(0).shape
    axis = args.axis(args.integers(1, 1)[0], len(shape) + 1)
    _give_reshaped(args, (*shape[:axis], 1, *shape[axis:]))


def _transpose(args: Arguments) -> None:
    values = _moved(args)
    rank = len(values.shape)
    permutation = tuple(args.axis(axis, rank) for axis in args.integers(1, rank))
    args.require(len(set(permutation)) == rank, f"repeats an axis in {list(permutation)}")
    args.give(op.Transpose(permutation), values, shape=tuple(values.shape[n] for n in permutation))


def _pad(args: Arguments) -> None:
    values = _moved(args)
    amounts = args.integers(1, 2 * len(values.shape))
    args.require(min(amounts, default=0) >= 0, f"has negative paddings {amounts}")
    before, after = amounts[0::2], amounts[1::2]
    shape = tuple(map(sum, zip(before, values.shape, after, strict=True)))
    args.give(op.Pad(tuple(before)), values, shape=shape)


def _select(args: Arguments, indices: list[range], dropped: Set[int] = frozenset()) -> None:
    counts = tuple(map(len, indices))
    steps = tuple(axis.step if len(axis) > 1 else 1 for axis in indices)
    shape = tuple(count for axis, count in enumerate(counts) if axis not in dropped)
    args.require(math.prod(shape) == math.prod(counts), "takes an element that is out of range")
    selection = op.Slice(tuple(axis.start for axis in indices), steps, counts)
    args.give(selection, _moved(args), shape=shape)


def _slice(args: Arguments) -> None:
    shape = args.tensor(0).shape
    indices = []
    starts, counts = args.integers(1, len(shape)), args.integers(2, len(shape))
    for length, start, count in zip(shape, starts, counts, strict=True):
        stop = length if count == -1 else start + count
        args.require(0 <= start <= stop <= length, f"takes [{start}, {stop}) of {length} elements")
        indices.append(range(start, stop))
    _select(args, indices)


def _strided_slice(args: Arguments) -> None:
    shape, options = args.tensor(0).shape, args.options("StridedSliceOptions")
    if options.EllipsisMask() or options.NewAxisMask() or options.Offset():
        raise NotUnderstoodError("an ellipsis, a new axis or relative ends")
    starts = args.integers(1)
    args.require(len(starts) <= len(shape), f"slices {len(starts)} of {len(shape)} axes")
    stops, steps = args.integers(2, len(starts)), args.integers(3, len(starts))
    args.require(all(steps), "has a stride of 0")
    indices = [range(length) for length in shape]
    dropped = {axis for axis in range(len(starts)) if options.ShrinkAxisMask() >> axis & 1}
    for axis, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        first = None if options.BeginMask() >> axis & 1 else start
        last = None if options.EndMask() >> axis & 1 or axis in dropped else stop
        indices[axis] = indices[axis][first:last:step][: 1 if axis in dropped else None]
    _select(args, indices, dropped)


def _concatenation(args: Arguments) -> None:
    options, rank = args.options("ConcatenationOptions"), len(args.tensor(0).shape)
    if clamp(options) != op.Clamp():
        raise NotUnderstoodError("a fused activation")
    axis = args.axis(options.Axis(), rank)
    parts = [_moved(args, position, rank) for position in range(len(args.node.inputs))]
    length = sum(part.shape[axis] for part in parts)
    shapes = {(*part.shape[:axis], length, *part.shape[axis + 1 :]) for part in parts}
    args.require(len(shapes) == 1, f"joins tensors that differ in more than axis {axis}")
    if args.output.quantization and any(p.quantization != args.output.quantization for p in parts):
        raise NotUnderstoodError("inputs quantized differently from the output")
    filled = [part for part in parts if part.count] or parts
    args.give(op.Concatenate(axis), *filled, shape=shapes.pop())


def _resize_nearest_neighbor(args: Arguments) -> None:
    image, options = _moved(args, rank=4), args.options("ResizeNearestNeighborOptions")
    limits.check_limit(f"the batch of {args.node.source}", image.shape[0], limits.MAX_BATCH)
    resize = op.ResizeNearest(options.AlignCorners(), options.HalfPixelCenters())
    args.give(resize, image, shape=(image.shape[0], *args.integers(1, 2), image.shape[3]))


RULES: dict[str, Callable[[Arguments], None]] = {
    "CONCATENATION": _concatenation,
    "EXPAND_DIMS": _expand_dims,
    "PAD": _pad,
    "RESHAPE": _reshape,
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest_neighbor,
    "SHAPE": _shape,
    "SLICE": _slice,
    "SQUEEZE": _squeeze,
    "STRIDED_SLICE": _strided_slice,
    "TRANSPOSE": _transpose,
}
