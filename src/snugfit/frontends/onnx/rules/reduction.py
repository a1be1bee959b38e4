"""Statistics over whole axes, and softmax."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.scope import domain
from snugfit.ir import operations as op
from snugfit.ir.operations import Statistic, UnaryFunction
from snugfit.ir.tensor import DType, Tensor

_Summary = Callable[[OnnxArguments, Tensor, list[int]], Tensor]


def _reduction(summary: _Summary, args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    axes = sorted({args.axis(axis, len(values.shape)) for axis in args.integers(1, "axes", [])})
    if not args.attributes.flag("noop_with_empty_axes") and not axes:
        axes = list(range(len(values.shape)))
    result = summary(args, values, axes)
    return result if args.attributes.flag("keepdims", True) else args.squeeze(result, axes)


def _reduce(
    statistic: Statistic, before: UnaryFunction | None = None, after: UnaryFunction | None = None
) -> Rule:
    def summary(args: OnnxArguments, values: Tensor, axes: list[int]) -> Tensor:
        result = args.reduce(statistic, args.unary(before, values) if before else values, axes)
        return args.unary(after, result) if after else result

    return partial(_reduction, summary)


def _sum_of_squares(args: OnnxArguments, values: Tensor, axes: list[int]) -> Tensor:
    """A last axis of two is how ONNX holds complex numbers, for which there is one kernel."""
    pairs = axes == [len(values.shape) - 1] and values.shape[-1] == 2
    if pairs and values.count and values.dtype is DType.FLOAT32:
        return args.emit(op.ComplexPart(op.Measure.POWER), values)
    return args.reduce(Statistic.SUM, args.unary(UnaryFunction.SQUARE, values), axes)


def _norm(args: OnnxArguments, values: Tensor, axes: list[int]) -> Tensor:
    return args.unary(UnaryFunction.SQRT, _sum_of_squares(args, values, axes))


def _log_sum_exp(args: OnnxArguments, values: Tensor, axes: list[int]) -> Tensor:
    # The powers cannot overflow, and an infinite maximum is not taken from itself.
    largest = float(np.finfo(np.float32).max)
    shift = args.clamp(args.reduce(Statistic.MAX, values, axes), -largest, largest)
    powers = args.unary(UnaryFunction.EXP, args.subtract(values, shift))
    return args.add(args.unary(UnaryFunction.LOG, args.reduce(Statistic.SUM, powers, axes)), shift)


def _arg_extreme(statistic: Statistic, args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    axis = args.axis(args.attributes.integer("axis", 0), len(values.shape))
    if args.attributes.flag("select_last_index"):
        backwards = range(values.shape[axis])[::-1]
        first = args.emit(op.ArgExtreme(statistic, axis), args.slice(values, {axis: backwards}))
        result = args.subtract(backwards.start, first)
    else:
        result = args.emit(op.ArgExtreme(statistic, axis), values)
    return result if args.attributes.flag("keepdims", True) else args.squeeze(result, [axis])


def _cum_sum(args: OnnxArguments) -> Tensor:
    values, axes, flag = args.tensor(0), args.integers(1), args.attributes.flag
    args.require(len(axes) == 1, f"needs one axis, not {len(axes)}")
    axis = args.axis(axes[0], len(values.shape))
    return args.emit(op.CumulativeSum(axis, flag("exclusive"), flag("reverse")), values)


def _along_axis(function: Callable[[OnnxArguments, Tensor], Tensor], args: OnnxArguments) -> Tensor:
    """Applies a function of the last axis. Before opset 13, all from `axis` on count as one."""
    values = args.tensor(0)
    shape = values.shape
    default = 1 if args.opset < 13 and not domain(args.node.proto.domain) else -1
    axis = args.axis(args.attributes.integer("axis", default), len(shape))
    if args.opset < 13:
        values = args.reshape(values, (*shape[:axis], math.prod(shape[axis:])))
    result = function(args, args.move_axis(values, axis, -1))
    return args.reshape(args.move_axis(result, -1, axis), shape)


def _softmax(logarithm: bool, args: OnnxArguments, values: Tensor) -> Tensor:
    return args.emit(op.Softmax(logarithm=logarithm), values)


def _hardmax(args: OnnxArguments, values: Tensor) -> Tensor:
    first = args.emit(op.ArgExtreme(Statistic.MAX, len(values.shape) - 1), values)
    counting = args.values(args.arange(values.shape[-1]), DType.INT64)
    return args.cast(args.binary(op.Arithmetic.EQUAL, first, counting), values.dtype)


RULES: dict[str, Rule] = {
    "ArgMax": partial(_arg_extreme, Statistic.MAX),
    "ArgMin": partial(_arg_extreme, Statistic.MIN),
    "CumSum": _cum_sum,
    "Hardmax": partial(_along_axis, _hardmax),
    "LogSoftmax": partial(_along_axis, partial(_softmax, True)),
    "ReduceL1": _reduce(Statistic.SUM, before=UnaryFunction.ABS),
    "ReduceL2": partial(_reduction, _norm),
    "ReduceLogSum": _reduce(Statistic.SUM, after=UnaryFunction.LOG),
    "ReduceLogSumExp": partial(_reduction, _log_sum_exp),
    "ReduceMax": _reduce(Statistic.MAX),
    "ReduceMean": _reduce(Statistic.MEAN),
    "ReduceMin": _reduce(Statistic.MIN),
    "ReduceProd": _reduce(Statistic.PRODUCT),
    "ReduceSum": _reduce(Statistic.SUM),
    "ReduceSumSquare": partial(_reduction, _sum_of_squares),
    "Softmax": partial(_along_axis, partial(_softmax, False)),
}
