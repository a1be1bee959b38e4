"""Recognises operators whose output is its inputs' bytes as they already lie."""

import math
from collections.abc import Mapping
from itertools import accumulate

from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Operator
from snugfit.ir.operations import Cast, Concatenate, Reshape, Slice
from snugfit.ir.program import Part
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor


def view_parts(operator: Operator, buffers: Mapping[Tensor, Buffer]) -> tuple[Part, ...]:
    """The contiguous runs that make up the output; none if it has to be computed."""
    inputs = operator.inputs
    if any(tensor.scope != GLOBAL_SCOPE for tensor in inputs + operator.outputs):
        return ()  # only the global scope is known to be dense and row-major
    match operator.operation:
        case Reshape():
            return (Part(buffers[inputs[0]], operator.output.size),)
        case Cast() if _changes_only_sign(inputs[0], operator.output):
            return (Part(buffers[inputs[0]], operator.output.size),)
        case Slice() as selection if (first := _run_start(selection, inputs[0])) is not None:
            return (Part(buffers[inputs[0]], operator.output.size, first * inputs[0].dtype.size),)
        case Concatenate(axis) if math.prod(operator.output.shape[:axis]) == 1:
            offsets = accumulate((tensor.size for tensor in inputs), initial=0)
            return tuple(
                Part(buffers[tensor], tensor.size, view_offset=offset)
                for tensor, offset in zip(inputs, offsets, strict=False)
            )
    return ()


def _changes_only_sign(source: Tensor, result: Tensor) -> bool:
    """Integers wrap, so their bytes stay."""
    kinds = {source.dtype.numpy.kind, result.dtype.numpy.kind}
    return kinds <= {"i", "u"} and source.dtype.size == result.dtype.size


def _run_start(selection: Slice, tensor: Tensor) -> int | None:
    """The index of the first element, if the others follow it without gaps."""
    first, stride, taken = 0, 1, 1
    axes = zip(tensor.shape, selection.starts, selection.steps, selection.counts, strict=True)
    for length, start, step, count in reversed(list(axes)):
        if count > 1 and step * stride != taken:
            return None
        first += start * stride
        stride *= length
        taken *= count
    return first
