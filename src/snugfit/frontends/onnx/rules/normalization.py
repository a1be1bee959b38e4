"""The normalisations, from reductions and arithmetic."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.ir.operations import Statistic, UnaryFunction
from snugfit.ir.tensor import Tensor

_LEAST_NORM = float(np.finfo(np.float32).tiny)  # so that zeros stay zeros
_MOST_SLICES = 16  # a longer window is summed by halves, which takes more RAM but few operators


def _inverse_root(args: OnnxArguments, mean_square: Tensor) -> Tensor:
    return args.power(args.add(mean_square, args.attributes.real("epsilon", 1e-5)), -0.5)


def _mean_square(args: OnnxArguments, values: Tensor, axes: Sequence[int]) -> Tensor:
    return args.reduce(Statistic.MEAN, args.power(values, 2), axes)


def _standardize(args: OnnxArguments, values: Tensor, axes: Sequence[int]) -> list[Tensor]:
    """The standardized values, their mean and their inverse deviation."""
    mean = args.reduce(Statistic.MEAN, values, axes)
    centred = args.subtract(values, mean)
    inverse = _inverse_root(args, _mean_square(args, centred, axes))
    return [args.multiply(centred, inverse), mean, inverse]


def _with_channels(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    args.require(len(values.shape) >= 2, f"needs channels in {values.describe()}")
    return values


def _scale_channels(args: OnnxArguments, values: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
    scaled = args.multiply(values, args.along(scale, 1, values))
    return args.add(scaled, args.along(bias, 1, values))


def _batch(args: OnnxArguments) -> Tensor:
    args.attributes.expect("training_mode", 0)
    args.attributes.expect("spatial", 1)
    args.attributes.ignore("momentum")
    values = _with_channels(args)
    scale, bias, mean, variance = (args.cast(args.tensor(n), values.dtype) for n in range(1, 5))
    scale = args.multiply(scale, _inverse_root(args, variance))
    return _scale_channels(args, values, scale, args.subtract(bias, args.multiply(mean, scale)))


def _instance(args: OnnxArguments) -> Tensor:
    values = _with_channels(args)
    standard, *_ = _standardize(args, values, range(2, len(values.shape)))
    return _scale_channels(args, standard, args.tensor(1), args.tensor(2))


def _group(args: OnnxArguments) -> Tensor:
    args.attributes.expect("stash_type", 1)
    values, groups = _with_channels(args), args.attributes.integer("num_groups")
    args.require(groups > 0, f"has {groups} groups")
    batch, channels, *rest = values.shape
    grouped = args.reshape(values, (batch, groups, channels // groups, *rest))
    result, *_ = _standardize(args, grouped, range(2, len(grouped.shape)))
    if args.tensor(1).count == channels:  # before opset 21, it is one for each group
        result = args.reshape(result, values.shape)
    return args.reshape(_scale_channels(args, result, args.tensor(1), args.tensor(2)), values.shape)


def _last_axes(args: OnnxArguments) -> range:
    args.attributes.expect("stash_type", 1)
    rank = len(args.given(0).shape)
    return range(args.axis(args.attributes.integer("axis", -1), rank), rank)


def _layer(args: OnnxArguments) -> list[Tensor]:
    standard, *statistics = _standardize(args, args.tensor(0), _last_axes(args))
    scaled = args.multiply(standard, args.tensor(1))
    return [args.add(scaled, args.tensor(2) if args.has(2) else 0), *statistics]


def _root_mean_square(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    inverse = _inverse_root(args, _mean_square(args, values, _last_axes(args)))
    return args.multiply(args.multiply(values, inverse), args.tensor(1))


def _mean_variance(args: OnnxArguments) -> Tensor:
    values = args.tensor(0)
    axes = args.axes(args.attributes.integers("axes", (0, 2, 3)), len(values.shape))
    centred = args.subtract(values, args.reduce(Statistic.MEAN, values, axes))
    deviation = args.power(_mean_square(args, centred, axes), 0.5)
    return args.divide(centred, args.add(deviation, args.attributes.real("epsilon", 1e-9)))


def _lp(args: OnnxArguments) -> Tensor:
    values, order = args.tensor(0), args.attributes.integer("p", 2)
    args.require(order in (1, 2), f"has p {order}, which is neither 1 nor 2")
    axis = args.axis(args.attributes.integer("axis", -1), len(values.shape))
    terms = args.unary(UnaryFunction.ABS if order == 1 else UnaryFunction.SQUARE, values)
    norm = args.power(args.reduce(Statistic.SUM, terms, [axis]), 1 / order)
    return args.divide(values, args.clamp(norm, _LEAST_NORM, np.inf))


def _window_sums(args: OnnxArguments, values: Tensor, size: int) -> Tensor:
    """Of each `size` adjacent channels: a sum of shifted slices, all of which stream by rows."""
    count = values.shape[1] - size + 1
    if size <= _MOST_SLICES:
        terms = [(values, start) for start in range(size)]
    else:
        halves = _window_sums(args, values, size // 2)
        terms = [(halves, 0), (halves, size // 2)] + [(values, size - 1)] * (size % 2)
    return reduce(args.add, (args.slice(x, {1: range(n, n + count)}) for x, n in terms))


def _local_response(args: OnnxArguments) -> Tensor:
    values, size, real = _with_channels(args), args.attributes.integer("size"), args.attributes.real
    args.require(size > 0, f"has size {size}")
    channels, others = values.shape[1], (0,) * (len(values.shape) - 2)
    before, after = min((size - 1) // 2, channels), min(size // 2, channels)
    squares = args.pad(args.power(values, 2), (0, before, *others), (0, after, *others))
    sums = _window_sums(args, squares, before + after + 1)
    total = args.multiply(sums, real("alpha", 1e-4) / size)
    return args.multiply(values, args.power(args.add(total, real("bias", 1)), -real("beta", 0.75)))


RULES: dict[str, Rule] = {
    "BatchNormalization": _batch,
    "GroupNormalization": _group,
    "InstanceNormalization": _instance,
    "LRN": _local_response,
    "LayerNormalization": _layer,
    "LpNormalization": _lp,
    "MeanVarianceNormalization": _mean_variance,
    "RMSNormalization": _root_mean_square,
}
