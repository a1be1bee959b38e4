"""The part of each input that an operator needs for part of its result.

A box holds evenly spaced indices along each axis. With steps, the last result of a stack of
dilated convolutions needs a few places of each layer, and not all that lie between them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import Shape
from snugfit.passes.pruning.scope import is_pointwise

Box = tuple[range, ...]


class Crop(NamedTuple):
    """An operation that gives a box of an operator's result from boxes of its inputs."""

    operation: op.Operation
    inputs: Sequence[Box]  # weights and biases are left out


def whole(shape: Shape) -> Box:
    return tuple(map(range, shape))


def hull(boxes: Sequence[Box]) -> Box:
    """The least ascending box that holds them all."""

    def covering(*ranges: range) -> range:
        ends = [end for indices in ranges for end in (indices[0], indices[-1])]
        steps = [indices.step for indices in ranges if len(indices) > 1]
        step = math.gcd(*steps, *(end - ends[0] for end in ends))
        return range(min(ends), max(ends) + 1, step or 1)

    return tuple(map(covering, *boxes))


def within(inner: Box, outer: Box) -> Box:
    """Where one box lies in a tensor that holds only the other."""

    def positions(indices: range, held: range) -> range:
        first, step = held.index(indices[0]), indices.step // held.step if len(indices) > 1 else 1
        return range(first, first + len(indices) * step, step)

    return tuple(map(positions, inner, outer))


def sliced(operator: Operator, box: Box) -> Box:
    """The input's elements that a slice puts in that box of its result. It may descend."""
    cut = operator.operation
    assert isinstance(cut, op.Slice)
    axes = zip(
        cut.starts, cut.steps, _reshaped(box, operator.output.shape, cut.counts), strict=True
    )
    return tuple(_mapped(indices, step or 1, start) for start, step, indices in axes)


def crop_of(operator: Operator, box: Box) -> Crop | None:
    """For a box with all channels. None if only the whole result can be computed."""
    operation, result = operator.operation, operator.output.shape
    shapes = [tensor.shape for tensor in operator.inputs]
    first, last = shapes[0], len(result) - 1
    match operation:
        case _ if is_pointwise(operation) or isinstance(operation, op.Softmax | op.Normalize):
            return Crop(operation, [_broadcast_from(box, shape) for shape in shapes])
        case op.Standardize():
            return Crop(operation, [box])
        case op.FullyConnected() if first and first[:-1] == result[:-1]:
            return Crop(operation, [(*box[:-1], range(first[-1]))])
        case op.MatrixProduct(transpose_left=False):
            left, right = (_broadcast_from(box[:-2], shape[:-2]) for shape in shapes)
            return Crop(
                operation, [(*left, box[-2], range(first[-1])), right + whole(shapes[1][-2:])]
            )
        case op.Convolution() | op.Pooling():
            vertical, rows = slide(operation, operation.vertical, box[1], first[1])
            horizontal, columns = slide(operation, operation.horizontal, box[2], first[2])
            operation = replace(operation, vertical=vertical, horizontal=horizontal)
            crop = Crop(operation, [(box[0], rows, columns, range(first[3]))])
        case op.Reshape() if _long_axes(first) == _long_axes(result):
            return Crop(operation, [_reshaped(box, result, first)])
        case op.Transpose(permutation):
            return Crop(operation, [tuple(box[permutation.index(n)] for n in range(last + 1))])
        case op.Pad(before):
            inside = tuple(map(_inside, box, before, first))
            leading = tuple(len(_inside(r, 0, n)) for r, n in zip(box, before, strict=True))
            trailing = tuple(
                len(r) - len(i) - n for r, i, n in zip(box, inside, leading, strict=True)
            )
            padding = replace(operation, before=leading, after=trailing)
            crop = Crop(padding if any(leading + trailing) else op.Reshape(), [inside])
        case op.Concatenate(axis):
            lengths = [shape[axis] for shape in shapes]
            spans = zip(accumulate(lengths, initial=0), lengths, strict=False)
            boxes = [(*box[:axis], _inside(box[axis], *span), *box[axis + 1 :]) for span in spans]
            crop = Crop(operation, boxes)
        case _:
            return None
    return crop if all(map(all, crop.inputs)) else None


def slide(
    operation: op.Operation, window: op.Window, outputs: range, length: int
) -> tuple[op.Window, range]:
    """The window that gives only those outputs, and the inputs over which it slides."""
    starts = _mapped(outputs, window.stride, -window.pad)
    stride = starts.step if len(starts) > 1 else 0
    dilation = window.dilation if window.size > 1 else 0
    # A pool counts the cells of its padding, so those keep their size.
    step = math.gcd(stride, dilation, isinstance(operation, op.Pooling)) or 1
    taps = range(starts[0], starts[-1] + window.extent, step)
    inputs = _inside(taps, 0, length)
    pad = taps.index(inputs[0]) if inputs else 0
    after = len(taps) - len(inputs) - pad
    return op.Window(window.size, stride // step or 1, dilation // step or 1, pad, after), inputs


def _mapped(indices: range, factor: int, offset: int) -> range:
    start, stop = (offset + factor * end for end in (indices.start, indices.stop))
    return range(start, stop, factor * indices.step)


def _inside(indices: range, start: int, length: int) -> range:
    """Those of the ascending indices that lie in a span, counted from its start."""
    first, end = (len(range(indices.start, edge, indices.step)) for edge in (start, start + length))
    return _mapped(indices[first:end], 1, -start)


def _broadcast_from(box: Box, shape: Shape) -> Box:
    own = zip(box[len(box) - len(shape) :], shape, strict=True)
    return tuple(indices if length > 1 else range(1) for indices, length in own)


def _long_axes(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]


def _reshaped(box: Box, old: Shape, new: Shape) -> Box:
    """The shapes differ only in axes of one."""
    long = (indices for indices, length in zip(box, old, strict=True) if length != 1)
    return tuple(range(1) if length == 1 else next(long) for length in new)
