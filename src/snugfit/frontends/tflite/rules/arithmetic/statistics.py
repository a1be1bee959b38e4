"""Pools, reductions and normalizations."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments, clamp
from snugfit.frontends.tflite.rules.rescaling import give_averaged, quantized_like, rescaled
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op
from snugfit.ir.operations import Statistic, UnaryFunction
from snugfit.ir.tensor import DType, Shape


def _windows(statistic: Statistic, args: Arguments) -> tuple[op.Pooling, Shape]:
    image, options = args.tensor(0, rank=4), args.options("Pool2DOptions")
    sizes = (options["filter_height"], options["filter_width"])
    vertical, horizontal, positions = slide(args, options, sizes)
    return op.Pooling(statistic, vertical, horizontal, clamp(options)), (*positions, image.shape[3])


def _pool(statistic: Statistic, args: Arguments) -> None:
    pool, shape = _windows(statistic, args)
    if statistic is Statistic.MEAN:
        give_averaged(args, pool, args.tensor(0), shape)
    else:
        args.give(pool, rescaled(args, args.tensor(0), args.output), shape=shape)


def _root_mean_square_pool(args: Arguments) -> None:
    image, (pool, shape) = args.tensor(0), _windows(Statistic.MEAN, args)
    if image.dtype is not DType.FLOAT32:
        raise NotUnderstoodError(f"{image.dtype.value} input")
    shape = args.shaped(shape).shape
    squares = args.step(op.Unary(UnaryFunction.SQUARE), image, shape=image.shape)
    means = args.step(replace(pool, clamp=op.Clamp()), squares, shape=shape)
    args.give(op.Unary(UnaryFunction.SQRT, clamp=pool.clamp), means, shape=shape)


def _reduce(statistic: Statistic, args: Arguments) -> None:
    values = args.tensor(0)
    axes = sorted({args.axis(axis, len(values.shape)) for axis in args.integers(1)})
    keeps = (
        len(args.output.shape) == len(values.shape) or args.options("ReducerOptions")["keep_dims"]
    )
    shape = tuple(
        1 if n in axes else x for n, x in enumerate(values.shape) if keeps or n not in axes
    )
    reduce = op.Reduce(statistic, tuple(axes))
    if statistic in (Statistic.MAX, Statistic.MIN):
        values = quantized_like(args, values, args.output)
        reduce = replace(reduce, propagates_nan=False)
    args.give(reduce, values, shape=shape)


def _reduce_booleans(statistic: Statistic, args: Arguments) -> None:
    values = args.tensor(0)
    args.require(values.dtype is DType.BOOL, f"needs booleans, not {values.describe()}")
    _reduce(statistic, args)


def _arg_extreme(statistic: Statistic, args: Arguments) -> None:
    values = args.tensor(0)
    axis = args.axis(args.integers(1, count=1)[0], len(values.shape))
    kept = (1,) if len(args.output.shape) == len(values.shape) else ()
    shape = values.shape[:axis] + kept + values.shape[axis + 1 :]
    args.give(op.ArgExtreme(statistic, axis), values, shape=shape)


def _along_last_axis(operation: op.Operation, args: Arguments) -> None:
    values = args.tensor(0)
    args.require(bool(values.shape), "needs an input with at least one axis")
    args.give(operation, values, shape=values.shape)


def _softmax(args: Arguments) -> None:
    beta = args.options("SoftmaxOptions")["beta"]
    args.require(math.isfinite(beta), f"has beta {beta}")
    _along_last_axis(op.Softmax(beta), args)


def _normalize(args: Arguments) -> None:
    if clamp(args.options("L2NormOptions")) != op.Clamp():
        raise NotUnderstoodError("a fused activation")
    _along_last_axis(op.Normalize(), args)


RULES: dict[str, Callable[[Arguments], None]] = {
    "ARG_MAX": partial(_arg_extreme, Statistic.MAX),
    "ARG_MIN": partial(_arg_extreme, Statistic.MIN),
    "AVERAGE_POOL_2D": partial(_pool, Statistic.MEAN),
    "L2_NORMALIZATION": _normalize,
    "L2_POOL_2D": _root_mean_square_pool,
    "LOG_SOFTMAX": partial(_along_last_axis, op.Softmax(logarithm=True)),
    "MAX_POOL_2D": partial(_pool, Statistic.MAX),
    "MEAN": partial(_reduce, Statistic.MEAN),
    "REDUCE_ALL": partial(_reduce_booleans, Statistic.MIN),
    "REDUCE_ANY": partial(_reduce_booleans, Statistic.MAX),
    "REDUCE_MAX": partial(_reduce, Statistic.MAX),
    "REDUCE_MIN": partial(_reduce, Statistic.MIN),
    "REDUCE_PROD": partial(_reduce, Statistic.PRODUCT),
    "SOFTMAX": _softmax,
    "SUM": partial(_reduce, Statistic.SUM),
}
