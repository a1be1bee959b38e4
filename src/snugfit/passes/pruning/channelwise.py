"""Operators that never mix channels. A tensor's channels are its last axis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import Array, Tensor
from snugfit.passes.pruning.scope import is_pointwise

NONE = -1


def channels(tensor: Tensor) -> int:
    return tensor.shape[-1] if tensor.shape else 1


def channel_sources(operator: Operator) -> list[Array] | None:
    """For each input, the channel that each of the result's comes from, or `NONE`.

    An input that is broadcast over channels has `NONE` throughout. Weights and biases are left out.
    """
    operation, inputs = operator.operation, operator.inputs
    count, depth, last = channels(operator.output), channels(inputs[0]), len(inputs[0].shape) - 1
    each = np.arange(count)
    match operation:
        case _ if is_pointwise(operation):
            return [np.where(channels(tensor) == count, each, NONE) for tensor in inputs]
        case op.Convolution(groups=groups) if groups == depth > 1:
            return [each // (count // groups)]
        case op.Pooling() | op.ResizeNearest() | op.ResizeLinear():
            return [each]
        case op.SpaceToBatch() | op.BatchToSpace() | op.Pad() | op.MirrorPad() if count == depth:
            return [each]
        case op.Reduce(axes=axes) if last not in axes and count == depth:
            return [each]
        case op.Transpose(permutation) if permutation[-1] == last:
            return [each]
        case op.Reshape() if count % depth == 0:
            return [each % depth]
        case op.Slice(starts, steps, counts) if counts[-1:] == (count,) and steps[-1] == 1:
            return [starts[-1] + each]
        case op.Concatenate(axis) if axis != last:
            return [each] * len(inputs)
        case op.Concatenate() if all(tensor.data is None for tensor in inputs):
            owners = np.repeat(np.arange(len(inputs)), list(map(channels, inputs)))
            within = each - np.searchsorted(owners, owners)
            return [np.where(owners == n, within, NONE) for n in range(len(inputs))]
    return None


def with_channels(
    operator: Operator, sources: Sequence[Array], masks: Mapping[Tensor, Array]
) -> Operator:
    """Its operation and constants, for computed tensors that will have only the masked channels."""
    operation, first, outputs = operator.operation, operator.inputs[0], masks[operator.output]
    inputs = list(operator.inputs)
    for position, source in enumerate(sources):
        if (tensor := inputs[position]).data is not None and channels(tensor) > 1:
            inputs[position] = tensor.taking({len(tensor.shape) - 1: np.unique(source[outputs])})
    match operation:
        case op.Convolution():
            operation = replace(operation, groups=int(masks[first].sum()))
            inputs[1:] = (each.taking({0: np.flatnonzero(outputs)}) for each in inputs[1:])
        case op.Slice(starts, steps, counts):
            start = int(masks[first][: starts[-1]].sum()) if first in masks else 0
            operation = op.Slice((*starts[:-1], start), steps, (*counts[:-1], int(outputs.sum())))
    return replace(operator, operation=operation, inputs=tuple(inputs))
