"""Operators that move elements to places known at compile time."""

import math
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from operator import lt

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.tensors import Dequantized
from snugfit.ir import operations as op
from snugfit.ir.tensor import Array, DType, Tensor


def _reshape(args: OnnxArguments) -> Tensor:
    values, sizes = args.stored(0), args.integers(1)
    limits.check_limit(f"the rank of {args.source}", len(sizes), limits.MAX_RANK)
    if not args.attributes.flag("allowzero"):
        args.require(0 not in sizes[len(values.shape) :], f"copies a missing axis in {sizes}")
        sizes = [size or values.shape[axis] for axis, size in enumerate(sizes)]
    if -1 in sizes:
        sizes[sizes.index(-1)] = values.count // max(-math.prod(sizes), 1)
    return args.reshape(values, sizes)


def _flatten(args: OnnxArguments) -> Tensor:
    values, axis = args.stored(0), args.attributes.integer("axis", 1)
    args.require(abs(axis) <= len(values.shape), f"has axis {axis} for {values.describe()}")
    return args.reshape(values, (math.prod(values.shape[:axis]), math.prod(values.shape[axis:])))


def _squeeze(args: OnnxArguments) -> Tensor:
    values = args.stored(0)
    ones = [axis for axis, length in enumerate(values.shape) if length == 1]
    return args.squeeze(values, args.axes(args.integers(1, "axes", ones), len(values.shape)))


def _unsqueeze(args: OnnxArguments) -> Tensor:
    values, added = args.stored(0), args.integers(1, "axes")
    limits.check_limit(f"the rank of {args.source}", len(added), limits.MAX_RANK)
    shape = list(values.shape)
    for axis in sorted(args.axes(added, len(shape) + len(added))):
        shape.insert(axis, 1)
    return args.reshape(values, shape)


def _transpose(args: OnnxArguments) -> Tensor:
    values = args.stored(0)
    rank = len(values.shape)
    order = args.axes(args.attributes.integers("perm", range(rank)[::-1]), rank)
    args.require(len(order) == rank, f"has perm {order} for {values.describe()}")
    result = args.transpose(values, order)
    if isinstance(values, Dequantized):
        stored = args.transpose(values.stored, order)
        return replace(values, shape=result.shape, data=result.data, stored=stored)
    return result


def _concat(args: OnnxArguments) -> Tensor:
    parts = [args.stored(position) for position in range(max(len(args.inputs), 1))]
    return args.concatenate(parts, args.attributes.integer("axis"))


def _split(args: OnnxArguments) -> list[Tensor]:
    values, count = args.stored(0), len(args.node.proto.output)
    axis = args.axis(args.attributes.integer("axis", 0), len(values.shape))
    length = values.shape[axis]
    args.require(args.attributes.integer("num_outputs", count) == count > 0, "has other outputs")
    share = -(-length // count)
    sizes = args.integers(1, "split", [share] * (count - 1) + [length - share * (count - 1)])
    args.require(
        len(sizes) == count and sum(sizes) == length and min(sizes) >= 0,
        f"cannot split {length} elements into {count} parts of {sizes}",
    )
    bounds = pairwise(accumulate(sizes, initial=0))
    return [args.slice(values, {axis: range(start, stop)}) for start, stop in bounds]


def _slice(args: OnnxArguments) -> Tensor:
    values = args.stored(0)
    starts, ends = args.integers(1, "starts"), args.integers(2, "ends")
    axes = args.axes(args.integers(3, "axes", range(len(starts))), len(values.shape))
    steps = args.integers(4, default=[1] * len(starts))
    args.require(
        len(starts) == len(ends) == len(axes) == len(steps) and all(steps),
        "needs a start, an end and a step other than 0 for each axis",
    )
    ranges = {}
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Python lets a backward slice start before the first element; ONNX starts it there.
        length = values.shape[axis]
        ranges[axis] = range(length)[max(start, -length) : end : step]
    return args.slice(values, ranges)


def _pad(args: OnnxArguments) -> Tensor:
    values, amounts = args.stored(0), args.integers(1, "pads")
    rank = len(values.shape)
    axes = args.axes(args.integers(3, default=range(rank)), rank)
    args.require(len(amounts) == 2 * len(axes), f"has {len(amounts)} pads for {len(axes)} axes")
    limits.check_limit(f"a pad of {args.source}", max(amounts, default=0), limits.MAX_DIMENSION)
    mode = args.attributes.choice("mode", "constant", "reflect", "edge", "wrap")
    value = args.attributes.real("value", 0)
    if args.has(2) and args.given(2).count:
        value = args.number(2)

    before, after, kept = [0] * rank, [0] * rank, {}
    for axis, front, back in zip(axes, amounts, amounts[len(axes) :], strict=False):
        before[axis], after[axis] = max(front, 0), max(back, 0)
        kept[axis] = range(max(-front, 0), values.shape[axis] + min(back, 0))
        args.require(bool(kept[axis]), f"leaves nothing of axis {axis} of {values.describe()}")
    values = args.slice(values, kept)
    if mode == "constant":
        return args.pad(values, tuple(before), tuple(after), value)
    if mode == "reflect" and all(map(lt, before + after, values.shape * 2)):
        return args.emit(op.MirrorPad(tuple(before), after=tuple(after)), values)
    if mode == "edge" and max(before + after, default=0) == 1:  # which a mirror does by rows
        mirror = op.MirrorPad(tuple(before), after=tuple(after), repeats_edge=True)
        return args.emit(mirror, values)
    for axis in axes:
        length = values.shape[axis]
        if before[axis] or after[axis]:
            places = args.arange(before[axis] + length + after[axis]) - before[axis]
            values = args.take(values, axis, _brought_inside(places, length, mode))
    return values


def _brought_inside(places: Array, length: int, mode: str) -> Array:
    """The indices that a mode of padding takes for places beyond the ends."""
    if mode == "wrap":
        return places % length
    if mode == "edge" or length == 1:
        return np.asarray(places.clip(0, length - 1))
    return np.asarray(length - 1 - abs(places % (2 * length - 2) - (length - 1)))


def _expand(args: OnnxArguments) -> Tensor:
    return args.broadcast(args.stored(0), tuple(args.integers(1)))


def _tile(args: OnnxArguments) -> Tensor:
    values, repeats = args.stored(0), args.integers(1)
    args.require(len(repeats) == len(values.shape), f"has {repeats} for {values.describe()}")
    for axis, times in enumerate(repeats):
        shape = values.shape
        outer, inner = math.prod(shape[:axis]), math.prod(shape[axis:])
        if times != 1:
            values = args.broadcast(args.reshape(values, (outer, 1, inner)), (times, 1))
            values = args.reshape(values, (*shape[:axis], times * shape[axis], *shape[axis + 1 :]))
    return values


def _block_size(args: OnnxArguments) -> int:
    size = args.attributes.integer("blocksize")
    args.require(size > 0, f"has blocksize {size}")
    return size


def _depth_to_space(args: OnnxArguments) -> Tensor:
    values, size = args.stored(0, rank=4), _block_size(args)
    batch, depth, height, width = values.shape
    depth //= size * size
    if args.attributes.choice("mode", "DCR", "CRD") == "DCR":
        blocks, order = (batch, size, size, depth, height, width), (0, 3, 4, 1, 5, 2)
    else:
        blocks, order = (batch, depth, size, size, height, width), (0, 1, 4, 2, 5, 3)
    moved = args.transpose(args.reshape(values, blocks), order)
    return args.reshape(moved, (batch, depth, height * size, width * size))


def _space_to_depth(args: OnnxArguments) -> Tensor:
    values, size = args.stored(0, rank=4), _block_size(args)
    batch, depth, height, width = values.shape
    blocks = args.reshape(values, (batch, depth, height // size, size, width // size, size))
    depth_last = args.attributes.choice("mode", "DCR", "CRD") == "DCR"
    moved = args.transpose(blocks, (0, 3, 5, 1, 2, 4) if depth_last else (0, 1, 3, 5, 2, 4))
    return args.reshape(moved, (batch, depth * size * size, height // size, width // size))


def _reverse_sequence(args: OnnxArguments) -> Tensor:
    """tf2onnx writes every reversal so, as around the backward half of a bidirectional layer."""
    values, lengths, integer = args.stored(0), args.integers(1), args.attributes.integer
    shape = values.shape
    batch, time = args.axes([integer("batch_axis", 1), integer("time_axis", 0)], len(shape))
    args.require(
        len(lengths) == shape[batch] > 0 and all(0 <= n <= shape[time] for n in lengths),
        f"has the lengths {lengths[:8]} for {values.describe()}",
    )
    parts, rows = [], range(0)
    for length, alike in groupby(lengths):
        rows = range(rows.stop, rows.stop + len(list(alike)))
        order = args.arange(shape[time])
        order[:length] = length - 1 - order[:length]
        parts.append(args.take(args.slice(values, {batch: rows}), time, order))
    return args.concatenate(parts, batch)


def _trilu(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    args.require(len(values.shape) >= 2, f"needs a matrix, not {values.describe()}")
    rows, columns = (args.values(args.arange(length), DType.INT64) for length in values.shape[-2:])
    diagonal = args.reshape(rows, (rows.count, 1))
    if args.has(1):  # any shift past the last column does the same, and this one cannot overflow
        shift = args.reshape(args.tensor(1), ())
        diagonal = args.add(diagonal, args.binary(op.Arithmetic.MINIMUM, shift, columns.count))
    upper = args.attributes.flag("upper", True)
    side = op.Arithmetic.LESS_EQUAL if upper else op.Arithmetic.GREATER_EQUAL
    return args.select(args.binary(side, diagonal, columns), values, 0)


RULES: dict[str, Rule] = {
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Flatten": _flatten,
    "Identity": lambda args: args.given(0),
    "Pad": _pad,
    "Reshape": _reshape,
    "ReverseSequence": _reverse_sequence,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": _squeeze,
    "Tile": _tile,
    "Transpose": _transpose,
    "Trilu": _trilu,
    "Unsqueeze": _unsqueeze,
}
