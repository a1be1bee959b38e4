"""Operators that tell, change or fill a shape."""

import math

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.rules.movement.elements import (
    moved,
    real_zeros,
    sizes,
    typed_like_output,
)
from snugfit.ir import operations as op


def _shape(args: TfliteArguments) -> None:
    args.give_constant(np.array(args.tensor(0).shape, np.int64))


def _rank(args: TfliteArguments) -> None:
    args.give_constant(np.array(len(args.tensor(0).shape)))


def _range(args: TfliteArguments) -> None:
    for position in range(3):
        args.require(moved(args, position).count == 1, "needs scalars")
    args.require(args.output.dtype.numpy.kind in "if", f"cannot count in {args.output.describe()}")
    start, stop, step = (args.constant(position).ravel()[0] for position in range(3))
    complaint = f"cannot count from {start} to {stop} by {step}"
    args.require(step != 0, complaint)
    # Both the count and the running sum round as the elements' type does.
    with np.errstate(all="ignore"):
        turns = (stop - start) / step
        args.require(bool(0 <= turns < math.inf), complaint)
        count = math.ceil(turns)
        limits.check_tensor(f"the output of {args.source}", (count,), args.output.dtype)
        args.builder.budget.table(count, args.source)
        steps = np.full(count, step)
        steps[:1] = start
        args.give_constant(np.cumsum(steps, dtype=steps.dtype))


def _reshape(args: TfliteArguments) -> None:
    values, given, options = moved(args), args.optional(1), args.options("ReshapeOptions")
    if not args.importer.resized or (given and given.data is None):
        lengths = list(args.output.shape)
    elif given and len(given.shape) == 1:
        lengths = args.integers(1)
    else:
        lengths = options["new_shape"].tolist()
    rest = values.count // max(math.prod(n for n in lengths if n != -1), 1)
    args.give(op.Reshape(), values, shape=tuple(rest if n == -1 else n for n in lengths))


def _squeeze(args: TfliteArguments) -> None:
    values, options = moved(args), args.options("SqueezeOptions")
    listed = options["squeeze_dims"].tolist()
    axes = {args.axis(axis, len(values.shape)) for axis in listed} or range(len(values.shape))
    shape = tuple(n for axis, n in enumerate(values.shape) if n != 1 or axis not in axes)
    args.give(op.Reshape(), values, shape=shape)


def _expand_dims(args: TfliteArguments) -> None:
    values = moved(args)
    axis = args.axis(args.integers(1, 1)[0], len(values.shape) + 1)
    args.give(op.Reshape(), values, shape=(*values.shape[:axis], 1, *values.shape[axis:]))


def _transpose(args: TfliteArguments) -> None:
    values = moved(args)
    rank = len(values.shape)
    args.give(op.Transpose(tuple(args.axes(args.integers(1, rank), rank))), values)


def _broadcast_args(args: TfliteArguments) -> None:
    args.give_constant(np.array(op.broadcast_shapes(sizes(args, 0), sizes(args, 1)), np.int64))


def _broadcast_to(args: TfliteArguments) -> None:
    args.give(op.Broadcast(), moved(args), shape=sizes(args, 1))


def _fill(args: TfliteArguments) -> None:
    value = moved(args, 1)
    args.require(value.count == 1, f"needs one value, not {value.describe()}")
    args.give(op.Broadcast(), args.reshape(value, ()), shape=sizes(args, 0))


def _zeros_like(args: TfliteArguments) -> None:
    args.give(op.Broadcast(), real_zeros(args, ()), shape=typed_like_output(args).shape)


def _tile(args: TfliteArguments) -> None:
    """Broadcasts along a new axis before each one that repeats."""
    values = moved(args)
    axes = list(zip(sizes(args, 1, len(values.shape)), values.shape, strict=True))
    once: list[int] = []
    repeated: list[int] = []
    for times, length in axes:
        split = 1 not in (times, length)
        once += [1, length] if split else [length]
        repeated += [times, length] if split else [times * length]
    if len(once) > limits.MAX_RANK:
        raise NotUnderstoodError(f"more than {limits.MAX_RANK} axes, counting repeated ones twice")
    tiles = args.emit(op.Broadcast(), args.reshape(values, tuple(once)), shape=tuple(repeated))
    args.give(op.Reshape(), tiles, shape=tuple(times * length for times, length in axes))


RULES: Rules = {
    "BROADCAST_ARGS": _broadcast_args,
    "BROADCAST_TO": _broadcast_to,
    "EXPAND_DIMS": _expand_dims,
    "FILL": _fill,
    "RANGE": _range,
    "RANK": _rank,
    "RESHAPE": _reshape,
    "SHAPE": _shape,
    "SQUEEZE": _squeeze,
    "TILE": _tile,
    "TRANSPOSE": _transpose,
    "ZEROS_LIKE": _zeros_like,
}
