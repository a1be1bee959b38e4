"""Tiles: copies of consecutive operators that compute only a box of the last one's result.

Each ends by putting its box in place. A slice has some channels, and a strip some columns. A
tensor's columns are its last axis but one: an image's width, or the queries of attention.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.buffer import Columns, Taps
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.pruning.boxes import whole
from snugfit.passes.pruning.channelwise import channel_sources, channels, with_channels
from snugfit.passes.pruning.cropping import crop
from snugfit.passes.pruning.filters import filters_of
from snugfit.passes.pruning.scope import is_pointwise

_SAME = op.Window(1)


class Strip(NamedTuple):
    graph: Graph
    columns: Mapping[Operator, Mapping[Tensor, Columns]]  # of each one's operands


def starts_slices(operator: Operator) -> bool:
    """Whether it can make any of its channels alone, from all of its input's."""
    filters = filters_of(operator)
    return isinstance(operator.operation, op.Convolution) and bool(filters and filters.groups == 1)


def continues_slices(operator: Operator) -> bool:
    """Whether it makes some channels from the same few of its one computed input's."""
    operation = operator.operation
    computed = {tensor for tensor in operator.inputs if tensor.data is None}
    if isinstance(operation, op.Convolution):
        return bool(filters_of(operator) and channel_sources(operator))
    alike = all(tensor.shape == operator.output.shape for tensor in computed)
    return len(computed) == 1 and (
        isinstance(operation, op.Pooling) or (is_pointwise(operation) and alike)
    )


def channel_slice(chain: Sequence[Operator], kept: range) -> Graph:
    """What comes of the `kept` channels of the first operator, which the others continue."""
    head, *others = chain
    source, weights, bias = head.inputs
    masks = {head.output: np.isin(np.arange(channels(head.output)), kept)}
    operators = [replace(head, inputs=(source, weights.taking({0: kept}), bias.taking({0: kept})))]
    for before, operator in zip(chain, others, strict=False):
        sources = channel_sources(operator)
        assert sources
        masks[operator.output] = masks[before.output][sources[operator.inputs.index(before.output)]]
        operators.append(with_channels(operator, sources, masks))
    cut = {t: t.taking({len(t.shape) - 1: np.flatnonzero(mask)}) for t, mask in masks.items()}
    result = chain[-1].output
    put = _put(chain[-1], cut[result], len(result.shape) - 1, int(masks[result].argmax()))
    return Graph((source,), (result,), (*(each.substituted(cut) for each in operators), put))


def width(tensor: Tensor) -> int:
    return tensor.shape[-2] if len(tensor.shape) > 1 else 1


def column_windows(operator: Operator) -> list[op.Window | None] | None:
    """How the result's columns slide over each input's, or None for an input that is read whole.

    None if the operator makes only whole rows.
    """
    operation, result = operator.operation, operator.output
    if len(result.shape) - 2 <= result.row_axis:
        return None
    first, rest = operator.inputs[0], [None] * (len(operator.inputs) - 1)
    same = [_SAME if width(tensor) == width(result) > 1 else None for tensor in operator.inputs]
    match operation:
        case op.Convolution() | op.Pooling() | op.Pad():
            return [_own_window(operation), *rest]
        case op.FullyConnected() if first.shape[:-1] == result.shape[:-1]:
            return [_SAME, *rest]
        case op.MatrixProduct(transpose_left=False):
            return [_SAME, *rest]
        case op.Softmax() | op.Normalize() | op.Standardize():
            return [_SAME, *rest]
        case op.Slice(_, steps, counts) if counts == result.shape and steps[-2] == 1:
            return same if width(first) == width(result) else None
        case op.Concatenate(axis) if axis != len(result.shape) - 2:
            return same
    return same if is_pointwise(operation) else None


def column_strip(operators: Sequence[Operator], columns: range) -> Strip:
    """Only the last one's result is read outside the operators, and it has `column_windows`."""
    last, result = operators[-1], operators[-1].output
    own = {operator.output: replace(operator.output) for operator in operators}
    read = (t for operator in operators for t in operator.inputs if t.data is None)
    inputs = tuple(dict.fromkeys(tensor for tensor in read if tensor not in own))
    copies = [operator.substituted(own) for operator in operators]
    axis = len(result.shape) - 2
    box = (*whole(result.shape[:axis]), columns, range(result.shape[-1]))
    cropped = crop(copies, set(filter(column_windows, copies)), {own[result]: box})
    steps, tile = list(cropped.operators), cropped.operators[-1].output
    parts = dict(cropped.parts)
    if tile not in parts:  # as when its window sees only padding
        tile = own[result].taking({axis: columns})
        parts[tile] = result, box
        steps.append(Operator(op.Slice.of(box), (own[result],), (tile,), last.source, last.device))

    def held(tensor: Tensor) -> Columns:
        uncut, box = parts.get(tensor, (tensor, whole(tensor.shape)))
        return Columns(width(uncut), box[-2])

    def operands(operator: Operator) -> dict[Tensor, Columns]:
        if operator.output not in parts:
            return {}
        uncut = cropped.originals.get(operator)  # None for a slice that was added
        windows = zip(operator.inputs, (uncut and column_windows(uncut)) or [_SAME], strict=True)
        made, takes = held(operator.output), _taps(_own_window(operator.operation))
        return {operator.output: made} | {
            tensor: replace(held(tensor), results=made.held, needs=_taps(window), takes=takes)
            for tensor, window in windows
            if window and tensor.data is None
        }

    put = _put(last, tile, axis, columns.start)
    declared = {operator: operands(operator) for operator in steps}
    declared[put] = {tile: replace(held(tile), results=columns)}
    return Strip(Graph(inputs, (result,), (*steps, put)), declared)


def _own_window(operation: op.Operation) -> op.Window:
    match operation:
        case op.Convolution() | op.Pooling():
            return operation.horizontal
        case op.Pad(before):
            return op.Window(1, pad=before[-2])
        case op.Slice(starts, steps):
            return op.Window(1, stride=steps[-2], pad=-starts[-2])
    return _SAME


def _taps(window: op.Window) -> Taps:
    return Taps(window.stride, range(-window.pad, window.extent - window.pad, window.dilation))


def _put(last: Operator, tile: Tensor, axis: int, start: int) -> Operator:
    return Operator(op.PutTile(axis, start), (tile,), last.outputs, last.source, last.device)
