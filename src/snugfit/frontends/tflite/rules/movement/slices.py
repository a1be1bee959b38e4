"""Operators that cut tensors apart and join them."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.node_builder import squeezed
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments, clamp
from snugfit.frontends.tflite.rules.movement.elements import moved
from snugfit.frontends.tflite.rules.movement.lists import give_list_update
from snugfit.frontends.tflite.rules.rescaling import quantized_like
from snugfit.ir import operations as op
from snugfit.ir.tensor import Shape, Tensor

_MASK_BITS = 32


def _give_slice(
    args: TfliteArguments, values: Tensor, ranges: Sequence[range], shape: Shape | None = None
) -> None:
    """`shape` may drop or add axes of one."""
    cut = op.Slice.of(ranges)
    shape = cut.counts if shape is None else shape
    args.require(math.prod(shape) == math.prod(cut.counts), "takes an element that is out of range")
    if all(cut.counts):
        args.give(cut, values, shape=shape)
    else:
        args.give_constant(np.zeros(shape, values.dtype.numpy))


def _along(values: Tensor, axis: int, part: range) -> list[range]:
    return [part if n == axis else range(length) for n, length in enumerate(values.shape)]


def _slice(args: TfliteArguments) -> None:
    values = moved(args)
    counts = args.integers(2, len(values.shape))
    if args.tensor(1).data is None and -1 not in counts:
        args.give(op.TakeSlice(), values, args.tensor(1), shape=tuple(counts))
        return
    ranges = []
    starts = args.integers(1, len(values.shape))
    for length, start, count in zip(values.shape, starts, counts, strict=True):
        stop = length if count == -1 else start + count
        args.require(0 <= start <= stop <= length, f"takes [{start}, {stop}) of {length} elements")
        ranges.append(range(start, stop))
    _give_slice(args, values, ranges)


def _strided_slice(args: TfliteArguments) -> None:
    values, options = moved(args), args.options("StridedSliceOptions")
    starts = args.integers(1)
    stops, steps = args.integers(2, len(starts)), args.integers(3, len(starts))
    args.require(all(steps), "has a stride of 0")
    args.require(len(starts) <= _MASK_BITS, f"has {len(starts)} indices")
    ellipses, new_axes, shrunk, open_starts, open_stops = (
        _bits(options[f"{name}_mask"], len(starts))
        for name in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
    )
    stops_are_offsets = options["offset"]
    named = len(starts) - len({*ellipses, *new_axes})
    args.require(len(ellipses) <= 1, "has more than one ellipsis")
    args.require(named <= len(values.shape), f"slices {named} of {len(values.shape)} axes")

    ranges: list[range] = []
    shape: list[int] = []
    for entry, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        left = values.shape[len(ranges) :]
        if entry in ellipses:
            skipped = left[: len(values.shape) - named]
            ranges += map(range, skipped)
            shape += skipped
        elif entry in new_axes:
            shape.append(1)
        else:
            axis, first = range(left[0]), None if entry in open_starts else start
            rest = axis[first::step]
            if entry in shrunk:
                ranges.append(rest[:1])
            else:
                end = stop + rest.start if stops_are_offsets else stop
                ranges.append(rest if entry in open_stops else axis[first:end:step])
                shape.append(len(ranges[-1]))
    left = values.shape[len(ranges) :]
    _give_slice(args, values, [*ranges, *map(range, left)], (*shape, *left))


def _bits(mask: int, count: int) -> list[int]:
    return [position for position in range(count) if mask >> position & 1]


def _reverse(args: TfliteArguments) -> None:
    values = moved(args)
    axes = {args.axis(axis, len(values.shape)) for axis in args.integers(1)}
    ranges = [range(n)[:: -1 if axis in axes else 1] for axis, n in enumerate(values.shape)]
    _give_slice(args, values, ranges)


def _give_parts(args: TfliteArguments, position: int, axis: int, lengths: Sequence[int]) -> None:
    values = args.tensor(position)
    args.require(
        min(lengths, default=-1) >= 0 and sum(lengths) == values.shape[axis],
        f"cannot split axis {axis} of {values.describe()} into {list(lengths)}",
    )
    for start, stop in pairwise(accumulate(lengths, initial=0)):
        _give_slice(args, moved(args, position), _along(values, axis, range(start, stop)))


def _split(args: TfliteArguments) -> None:
    shape, count = args.tensor(1).shape, len(args.node.outputs)
    axis = args.axis(args.integers(0, 1)[0], len(shape))
    _give_parts(args, 1, axis, [shape[axis] // count for _ in range(count)])


def _split_v(args: TfliteArguments) -> None:
    shape, lengths = args.tensor(0).shape, args.integers(1, len(args.node.outputs))
    axis = args.axis(args.integers(2, 1)[0], len(shape))
    if -1 in lengths:
        lengths[lengths.index(-1)] = shape[axis] - (sum(lengths) + 1)
    _give_parts(args, 0, axis, lengths)


def _unpack(args: TfliteArguments) -> None:
    values = args.tensor(0)
    axis = args.axis(args.options("UnpackOptions")["axis"], len(values.shape))
    shape = squeezed(values.shape, [axis])
    for index in range(values.shape[axis]):
        _give_slice(args, moved(args), _along(values, axis, range(index, index + 1)), shape)


def _give_joined(args: TfliteArguments, parts: Sequence[Tensor], axis: int) -> None:
    op.Concatenate(axis).result_shape(parts)  # which checks the empty ones too
    args.give(op.Concatenate(axis), *([part for part in parts if part.count] or parts))


def _concatenation(args: TfliteArguments) -> None:
    options, rank = args.options("ConcatenationOptions"), len(args.tensor(0).shape)
    if clamp(options) != op.Clamp():
        raise NotUnderstoodError("a fused activation")
    parts = [moved(args, position, rank) for position in range(len(args.inputs))]
    axis = args.axis(options["axis"], rank)
    if not (axis == 0 and len(parts) == 3 and give_list_update(args, *parts)):
        _give_joined(args, [quantized_like(args, part, args.output) for part in parts], axis)


def _pack(args: TfliteArguments) -> None:
    first = args.tensor(0)
    axis = args.axis(args.options("PackOptions")["axis"], len(first.shape) + 1)
    shape = (*first.shape[:axis], 1, *first.shape[axis:])
    parts, scales = [], args.output.quantization
    for position in range(len(args.inputs)):
        part = moved(args, position)
        args.require(part.shape == first.shape, f"packs {part.describe()} with {first.describe()}")
        parts.append(
            args.emit(op.Reshape(), part, shape=shape, dtype=part.dtype, quantization=scales)
        )
    _give_joined(args, parts, axis)


RULES: Rules = {
    "CONCATENATION": _concatenation,
    "PACK": _pack,
    "REVERSE_V2": _reverse,
    "SLICE": _slice,
    "SPLIT": _split,
    "SPLIT_V": _split_v,
    "STRIDED_SLICE": _strided_slice,
    "UNPACK": _unpack,
}
