"""Operators that are given the indices of the elements to move."""

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.rules.movement.elements import moved, real_zeros, sizes
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, constant


def _gather(args: TfliteArguments) -> None:
    values, chosen, options = moved(args), args.tensor(1), args.options("GatherOptions")
    axis, batch_axes = args.axis(options["axis"], len(values.shape)), options["batch_dims"]
    batch_axes += len(chosen.shape) if batch_axes < 0 else 0
    args.give(op.Gather(axis, batch_axes), values, chosen)


def _embedding_lookup(args: TfliteArguments) -> None:
    chosen, table = args.tensor(0, rank=1), args.tensor(1)
    args.require(len(table.shape) > 1, f"needs a table, not {table.describe()}")
    quantization = table.quantization
    if args.output.dtype is not DType.FLOAT32 or quantization is None:
        args.give(op.Gather(0), moved(args, 1), chosen)
        return
    if table.dtype is not DType.INT8 or any(quantization.zero_points) or quantization.axis:
        raise NotUnderstoodError("a table that is not symmetric int8, scaled as a whole or by rows")
    if not quantization.per_channel:
        args.give(op.Convert(), args.emit(op.Gather(0), table, chosen))
        return
    data = np.array(quantization.scales, np.float32).reshape(-1, *[1] * (len(table.shape) - 1))
    levels = args.cast(args.emit(op.Gather(0), table, chosen, dtype=table.dtype), DType.FLOAT32)
    factors = args.emit(op.Gather(0), constant(f"{table.name}:scales", data), chosen)
    args.give(op.Elementwise(op.Arithmetic.MULTIPLY), levels, factors)


def _scatter_nd(args: TfliteArguments) -> None:
    """It sums the updates of each element, which is to replace a zero if there is only one."""
    points, updates, shape = args.tensor(0), moved(args, 1), sizes(args, 2)
    limits.check_tensor(f"the output of {args.source}", shape, updates.dtype)
    inputs = (real_zeros(args, shape), points, updates)
    op.ScatterNd().result_shape(inputs)  # which checks them
    if not points.count:
        raise NotUnderstoodError("empty tensors")
    listed = args.constant(0).reshape(-1, points.shape[-1])
    args.builder.budget.table(listed.size, args.source)
    args.require(listed.min() >= 0, "has a negative index")
    if len(np.unique(listed, axis=0)) < len(listed):
        raise NotUnderstoodError("an index that comes twice")
    args.give(op.ScatterNd(), *inputs)


def _dynamic_update_slice(args: TfliteArguments) -> None:
    args.give(op.UpdateSlice(), moved(args), moved(args, 1), args.tensor(2))


RULES: Rules = {
    "DYNAMIC_UPDATE_SLICE": _dynamic_update_slice,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    "GATHER": _gather,
    "GATHER_ND": lambda args: args.give(op.GatherNd(), moved(args), args.tensor(1)),
    "SCATTER_ND": _scatter_nd,
}
