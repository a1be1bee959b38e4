"""Elementwise arithmetic, pooling and reductions."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from snugfit.frontends.tflite.arguments import Arguments, clamp
from snugfit.frontends.tflite.rules.windows import slide
from snugfit.ir import operations as op


def _pool(statistic: op.Statistic, args: Arguments) -> None:
    image, options = args.tensor(0, rank=4), args.options("Pool2DOptions")
    sizes = (options.FilterHeight(), options.FilterWidth())
    vertical, horizontal, positions = slide(args, options, sizes)
    pool = op.Pool(statistic, vertical, horizontal, clamp(options))
    args.give(pool, image, shape=(*positions, image.shape[3]))


def _reduce(statistic: op.Statistic, args: Arguments) -> None:
    values = args.tensor(0)
    axes = sorted({args.axis(axis, len(values.shape)) for axis in args.integers(1)})
    keeps = len(args.output.shape) == len(values.shape) or args.options("ReducerOptions").KeepDims()
    shape = tuple(
        1 if n in axes else x for n, x in enumerate(values.shape) if keeps or n not in axes
    )
    args.give(op.Reduce(statistic, tuple(axes)), values, shape=shape)


def _elementwise(arithmetic: op.Arithmetic, options: str, args: Arguments) -> None:
    left, right = args.tensor(0), args.tensor(1)
    pairs = zip(left.shape[::-1], right.shape[::-1], strict=False)
    args.require(
        all(a == b or 1 in (a, b) for a, b in pairs),
        f"cannot broadcast {left.describe()} with {right.describe()}",
    )
    operation = op.Elementwise(arithmetic, clamp(args.options(options)))
    args.give(operation, left, right, shape=np.broadcast_shapes(left.shape, right.shape))


def _convert(args: Arguments) -> None:
    args.give(op.Convert(), args.tensor(0), shape=args.tensor(0).shape)


def _softmax(args: Arguments) -> None:
    values, beta = args.tensor(0), args.options("SoftmaxOptions").Beta()
    args.require(math.isfinite(beta), f"has beta {beta}")
    args.require(bool(values.shape), "needs an input with at least one axis")
    args.give(op.Softmax(beta), values, shape=values.shape)


RULES: dict[str, Callable[[Arguments], None]] = {
    "ADD": partial(_elementwise, op.Arithmetic.ADD, "AddOptions"),
    "AVERAGE_POOL_2D": partial(_pool, op.Statistic.MEAN),
    "DEQUANTIZE": _convert,
    "MAX_POOL_2D": partial(_pool, op.Statistic.MAX),
    "MEAN": partial(_reduce, op.Statistic.MEAN),
    "MUL": partial(_elementwise, op.Arithmetic.MULTIPLY, "MulOptions"),
    "QUANTIZE": _convert,
    "SOFTMAX": _softmax,
}
