"""Constants of which a file stores only the elements, or the blocks, that are not zero.

The stored elements are the leaves of a tree that has a level for each axis, and one more for each
axis that is split into blocks. A dense level has every index. A compressed one lists the indices
under each node of the level before, as a matrix in CSR form does for each row.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from snugfit.frontends.tflite.compression import first, values_of
from snugfit.frontends.tflite.tables import FlatTable
from snugfit.ir.tensor import Array, Shape, Tensor

SPARSE_TYPES = ("FLOAT32", "FLOAT16", "INT8")  # those that LiteRT takes
POSITION_SIZE = 8  # the bytes that an element's position takes while it is read
_LISTS = ("array_segments", "array_indices")


@dataclass(frozen=True, eq=False)
class Sparse(Tensor):
    """Such a constant, with all its elements."""


def from_sparse(raw: Array, tensor: Tensor, sparsity: FlatTable) -> Array:
    """What is left out is a stored 0, whatever the zero point. Raises `ValueError`."""
    values = np.zeros(tensor.count, tensor.dtype.numpy)
    if not tensor.count:  # the levels above its empty one could still be of any size
        return values.reshape(tensor.shape)
    positions = np.zeros(1, np.int64)  # of a level's nodes, in the flat tensor
    for level, length, stride in _levels(sparsity, tensor.shape):
        if level["format"] == "DENSE":
            _require(level["dense_size"] == length)
            positions = np.add.outer(positions, np.arange(length) * stride).ravel()
        else:
            positions = _listed(level, positions, length, stride)
    values[positions] = first(values_of(raw, values.dtype), len(positions))
    return values.reshape(tensor.shape)


def _levels(sparsity: FlatTable, shape: Shape) -> Iterator[tuple[FlatTable, int, int]]:
    """From the root down, each with its length and its stride in elements."""
    rank, levels = len(shape), sparsity["dim_metadata"]
    order, blocked = sparsity["traversal_order"], sparsity["block_map"]
    _require(len(order) == len(levels) == rank + len(blocked) <= 2 * rank)
    order = order.tolist()
    _require(sorted(order[:rank]) + sorted(order[rank:]) == list(range(len(order))))
    _require(blocked.tolist() == [axis for axis in range(rank) if axis in blocked])
    _require_known(sparsity, *levels)

    lengths, strides = list(shape), [math.prod(shape[axis + 1 :]) for axis in range(rank)]
    for inner, axis in enumerate(blocked.tolist(), rank):
        block = levels[order.index(inner)]["dense_size"]
        _require(block > 0 and shape[axis] % block == 0)
        lengths.append(block)
        strides.append(strides[axis])
        lengths[axis] //= block
        strides[axis] *= block
    return ((level, lengths[n], strides[n]) for level, n in zip(levels, order, strict=True))


def _listed(level: FlatTable, parents: Array, length: int, stride: int) -> Array:
    lists = [level[name] for name in _LISTS]
    _require(all(lists))
    _require_known(*lists)
    segments, indices = (each["values"] for each in lists)
    _require(len(segments) == len(parents) + 1 and len(indices) <= len(parents) * length)
    counts = np.diff(segments.astype(np.int64))
    _require(segments[0] == 0 and segments[-1] == len(indices) and counts.min(initial=0) >= 0)
    _require(indices.min(initial=0) >= 0 and indices.max(initial=0) < length)
    positions = np.repeat(parents, counts) + indices.astype(np.int64) * stride
    # Of an element that is listed twice, one of LiteRT's kernels takes the last and one the sum.
    _require(len(np.unique(positions)) == len(positions))
    return np.asarray(positions)


def _require_known(*tables: FlatTable) -> None:
    if unknown := [each for table in tables for each in table.foreign()]:
        raise ValueError(f"sparsity with {unknown[0]}")


def _require(holds: object) -> None:
    if not holds:
        raise ValueError("sparsity that does not describe its shape")
