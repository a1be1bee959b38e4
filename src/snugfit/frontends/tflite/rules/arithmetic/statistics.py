"""Pools, reductions and normalizations."""

import math
from dataclasses import replace
from functools import partial

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.node_builder import squeezed
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments, clamp
from snugfit.frontends.tflite.rules.rescaling import give_averaged, quantized_like, rescaled
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op
from snugfit.ir.operations import Statistic, UnaryFunction
from snugfit.ir.rescaling import needs_rescaling
from snugfit.ir.tensor import DType


def _pooling(statistic: Statistic, args: TfliteArguments) -> op.Pooling:
    options = args.options("Pool2DOptions")
    sizes = (options["filter_height"], options["filter_width"])
    vertical, horizontal = slide(args, options, sizes)
    return op.Pooling(statistic, vertical, horizontal, clamp(options))


def _average_pool(args: TfliteArguments) -> None:
    give_averaged(args, _pooling(Statistic.MEAN, args), args.tensor(0))


def _max_pool(args: TfliteArguments) -> None:
    args.give(_pooling(Statistic.MAX, args), rescaled(args, args.tensor(0), args.output))


def _root_mean_square_pool(args: TfliteArguments) -> None:
    image, pool = args.tensor(0), _pooling(Statistic.MEAN, args)
    if image.dtype is not DType.FLOAT32:
        raise NotUnderstoodError(f"{image.dtype.value} input")
    means = args.emit(replace(pool, clamp=op.Clamp()), args.unary(UnaryFunction.SQUARE, image))
    args.give(op.Unary(UnaryFunction.SQRT, clamp=pool.clamp), means)


def _reduce(statistic: Statistic, args: TfliteArguments) -> None:
    values = args.tensor(0)
    axes = sorted({args.axis(axis, len(values.shape)) for axis in args.integers(1)})
    keeps = (
        len(args.output.shape) == len(values.shape) or args.options("ReducerOptions")["keep_dims"]
    )
    reduce = op.Reduce(statistic, tuple(axes))
    if statistic in (Statistic.MAX, Statistic.MIN):
        values = quantized_like(args, values, args.output)
        reduce = replace(reduce, propagates_nan=False)
    args.give(reduce, values, shape=None if keeps else squeezed(values.shape, axes))


def _reduce_booleans(statistic: Statistic, args: TfliteArguments) -> None:
    values = args.tensor(0)
    args.require(values.dtype is DType.BOOL, f"needs booleans, not {values.describe()}")
    _reduce(statistic, args)


def _arg_extreme(statistic: Statistic, args: TfliteArguments) -> None:
    values = args.tensor(0)
    axis = args.axis(args.integers(1, count=1)[0], len(values.shape))
    shape = None if len(args.output.shape) == len(values.shape) else squeezed(values.shape, [axis])
    args.give(op.ArgExtreme(statistic, axis), values, shape=shape)


def _top_k(args: TfliteArguments) -> None:
    values, (count,) = args.tensor(0), args.integers(1, count=1)
    args.require(len(args.node.outputs) == 2, f"has {len(args.node.outputs)} outputs, not 2")
    axis, declared = args.axis(-1, len(values.shape)), args.node.outputs[1]
    rank = op.Rank(axis, count)
    indices = replace(declared, shape=rank.result_shape([values]))
    if declared.dtype is DType.INT16:
        wide = args.emit(rank, values, dtype=DType.INT32)
        indices = args.builder.add(op.Cast(), [wide], indices, args.source)
    else:
        wide = indices = args.builder.add(rank, [values], indices, args.source)
    if needs_rescaling(values, args.output):
        args.give(op.Convert(), args.emit(op.GatherElements(axis), values, wide))
    else:
        args.give(op.GatherElements(axis), values, wide)
    args.shaped(indices.shape)  # which checks it
    args.give_tensors(indices)


def _along_last_axis(operation: op.Operation, args: TfliteArguments) -> None:
    values = args.tensor(0)
    args.require(bool(values.shape), "needs an input with at least one axis")
    args.give(operation, values)


def _softmax(args: TfliteArguments) -> None:
    beta = args.options("SoftmaxOptions")["beta"]
    args.require(math.isfinite(beta), f"has beta {beta}")
    _along_last_axis(op.Softmax(beta), args)


def _normalize(args: TfliteArguments) -> None:
    if clamp(args.options("L2NormOptions")) != op.Clamp():
        raise NotUnderstoodError("a fused activation")
    _along_last_axis(op.Normalize(), args)


RULES: Rules = {
    "ARG_MAX": partial(_arg_extreme, Statistic.MAX),
    "ARG_MIN": partial(_arg_extreme, Statistic.MIN),
    "AVERAGE_POOL_2D": _average_pool,
    "L2_NORMALIZATION": _normalize,
    "L2_POOL_2D": _root_mean_square_pool,
    "LOG_SOFTMAX": partial(_along_last_axis, op.Softmax(logarithm=True)),
    "MAX_POOL_2D": _max_pool,
    "MEAN": partial(_reduce, Statistic.MEAN),
    "REDUCE_ALL": partial(_reduce_booleans, Statistic.MIN),
    "REDUCE_ANY": partial(_reduce_booleans, Statistic.MAX),
    "REDUCE_MAX": partial(_reduce, Statistic.MAX),
    "REDUCE_MIN": partial(_reduce, Statistic.MIN),
    "REDUCE_PROD": partial(_reduce, Statistic.PRODUCT),
    "SOFTMAX": _softmax,
    "SUM": partial(_reduce, Statistic.SUM),
    "TOPK_V2": _top_k,
}
