"""Recognises the gather with which TensorFlow cuts a signal into overlapping frames."""

import math
from collections.abc import Set
from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.reshapes import between_reshapes
from snugfit.passes.rows import is_movable


def fold_framing(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """As `Frames`, it needs no table of indices, runs by rows, and moves with a hop."""
    operators: list[Operator] = []
    for operator in graph.operators:
        framing = is_movable(operator, device, keep) and _as_frames(operator)
        operators += framing or [operator]
    return replace(graph, operators=tuple(operators))


def _as_frames(operator: Operator) -> list[Operator] | None:
    gather, result = operator.operation, operator.output
    if not isinstance(gather, op.Gather) or gather.batch_axes:
        return None
    (signal, indices), axis = operator.inputs, gather.axis
    if math.prod(signal.shape[:axis]) > 1 or not (window := _window_of(indices)):
        return None
    if signal.quantization != result.quantization or _has_awkward_scales(signal):
        return None
    length, channels = signal.shape[axis], math.prod(signal.shape[axis + 1 :])
    count = indices.shape[0]
    if window.covered(count) > length or window.positions(length) != count:
        return None
    framing = replace(operator, operation=op.Frames(window), inputs=(signal,), signature=None)
    return between_reshapes(framing, (1, length, 1, channels), (1, count, window.size, channels))


def _window_of(indices: Tensor) -> op.Window | None:
    """If each row of indices is a run of neighbours, and the rows start evenly from 0."""
    if indices.data is None or len(indices.shape) != 2 or min(indices.shape) < 2:
        return None
    (count, size), stride = indices.shape, int(indices.data[1, 0])
    is_even = np.array_equal(indices.data, stride * np.arange(count)[:, None] + np.arange(size))
    return op.Window(size, stride) if is_even and stride > 0 else None


def _has_awkward_scales(signal: Tensor) -> bool:
    """The kernel pads with one byte, and a new shape would lose the axis of several scales."""
    several = signal.quantization is not None and signal.quantization.per_channel
    return several or (signal.zero != 0 and signal.dtype.size > 1)
