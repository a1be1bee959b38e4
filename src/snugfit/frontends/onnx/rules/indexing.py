"""Operators that take or place elements at indices."""

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Shape, Tensor


def _indices(args: OnnxArguments) -> Tensor:
    indices = args.tensor(1)
    args.require(
        indices.dtype in (DType.INT32, DType.INT64), f"cannot index by {indices.describe()}"
    )
    return indices


def _gather(args: OnnxArguments) -> Tensor:
    values, indices = args.stored(0), _indices(args)
    axis = args.axis(args.attributes.integer("axis", 0), len(values.shape))
    if indices.data is None:
        return args.emit(op.Gather(axis), values, indices)
    length, known = values.shape[axis], args.constant(1).ravel()
    args.require(
        bool(np.all((-length <= known) & (known < length))),
        f"has an index out of range for {length} elements",
    )
    shape = op.Gather(axis).result_shape((values, indices))
    return args.reshape(args.take(values, axis, known % max(length, 1)), shape)


def _positions(args: OnnxArguments, shape: Shape, axis: int, dtype: DType) -> Tensor:
    """Each element's index along an axis, in a last axis of its own."""
    counting = args.arange(shape[axis]).reshape(-1, *[1] * (len(shape) - axis))
    return args.broadcast(args.values(counting, dtype), (*shape, 1))


def _gather_nd(args: OnnxArguments) -> Tensor:
    values, indices = args.stored(0), _indices(args)
    batch_axes = args.attributes.integer("batch_dims", 0)
    args.require(0 <= batch_axes < len(indices.shape), f"has batch_dims {batch_axes}")
    batch = [_positions(args, indices.shape[:-1], n, indices.dtype) for n in range(batch_axes)]
    return args.emit(op.GatherNd(), values, args.concatenate([*batch, indices], -1))


def _coordinates(args: OnnxArguments) -> Tensor:
    """Indices along one axis, completed by each one's own position along the others."""
    rank, indices = len(args.given(0).shape), _indices(args)
    args.require(len(indices.shape) == rank, f"needs rank {rank} of {indices.describe()}")
    axis = args.axis(args.attributes.integer("axis", 0), rank)
    columns = [_positions(args, indices.shape, n, indices.dtype) for n in range(rank)]
    columns[axis] = args.unsqueeze(indices, rank)
    return args.concatenate(columns, -1)


def _gather_elements(args: OnnxArguments) -> Tensor:
    values, indices = args.stored(0), _indices(args)
    rank = len(values.shape)
    args.require(len(indices.shape) == rank, f"needs rank {rank} of {indices.describe()}")
    axis = args.axis(args.attributes.integer("axis", 0), rank)
    lengths = enumerate(map(min, values.shape, indices.shape))
    reached = {n: range(length) for n, length in lengths if n != axis}
    return args.emit(op.GatherElements(axis), args.slice(values, reached), indices)


def _top_k(args: OnnxArguments) -> list[Tensor | None]:
    values, attributes = args.stored(0), args.attributes
    count = attributes.integer("k") if args.opset < 10 else int(args.number(1))
    axis = args.axis(attributes.integer("axis", -1), len(values.shape))
    attributes.ignore("sorted")  # without which any order will do
    rank = op.Rank(axis, count, smallest=not attributes.flag("largest", True))
    indices = args.emit(rank, values, dtype=DType.INT64)
    return [args.emit(op.GatherElements(axis), values, indices), indices]


def _scatter(args: OnnxArguments, indices: Tensor) -> Tensor:
    args.attributes.choice("reduction", "none")
    return args.emit(op.ScatterNd(), args.tensor(0), indices, args.tensor(2))


def _one_hot(args: OnnxArguments) -> Tensor:
    indices, choices = args.cast(args.tensor(0), DType.INT64), args.tensor(2, rank=1)
    depth = args.number(1)
    if not 0 < depth <= 2**16:
        raise NotUnderstoodError(f"a depth of {depth}")
    args.require(choices.count == 2, f"needs two values, not {choices.describe()}")
    axis = args.axis(args.attributes.integer("axis", -1), len(indices.shape) + 1)
    indices = args.unsqueeze(indices, axis)
    if args.opset >= 11:  # before, a negative index chooses nothing
        negative = args.binary(op.Arithmetic.LESS, indices, 0)
        indices = args.select(negative, args.add(indices, int(depth)), indices)
    counting = args.arange(int(depth)).reshape(-1, *[1] * (len(indices.shape) - axis - 1))
    hot = args.binary(op.Arithmetic.EQUAL, indices, args.values(counting, DType.INT64))
    return args.select(hot, *(args.slice(choices, {0: range(n, n + 1)}) for n in (1, 0)))


RULES: dict[str, Rule] = {
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "OneHot": _one_hot,
    "Scatter": lambda args: _scatter(args, _coordinates(args)),
    "ScatterElements": lambda args: _scatter(args, _coordinates(args)),
    "ScatterND": lambda args: _scatter(args, _indices(args)),
    "TopK": _top_k,
}
