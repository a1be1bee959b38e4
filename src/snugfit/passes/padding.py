"""Folds an explicit pad into the windows that slide over it."""

from collections.abc import Set
from dataclasses import astuple, replace
from itertools import chain

import numpy as np

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Concatenate, Convolution, Margin, Pad, Pooling, Reshape
from snugfit.ir.tensor import GLOBAL_SCOPE, Shape, Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.reshapes import between_reshapes


def recognize_padding(graph: Graph, device: str) -> Graph:
    """Zeros that are concatenated to one tensor, as in some causal layers, are a pad."""

    def as_pad(operator: Operator) -> Operator:
        joining, parts = operator.operation, operator.inputs
        computed = [at for at, part in enumerate(parts) if part.data is None]
        if not isinstance(joining, Concatenate) or operator.device != device or len(computed) != 1:
            return operator
        (at,), result = computed, operator.output
        zero = np.full((), result.zero, result.dtype.numpy).tobytes()
        sides = parts[:at], parts[at + 1 :]
        if len(parts) == 1 or any(part.quantization != result.quantization for part in parts):
            return operator
        if any(x.data is None or x.data.tobytes() != zero * x.count for x in chain(*sides)):
            return operator
        axes, axis = range(len(result.shape)), joining.axis
        before, after = (
            tuple(sum(x.shape[axis] for x in side) * (a == axis) for a in axes) for side in sides
        )
        return replace(
            operator, operation=Pad(before, after=after), inputs=(parts[at],), signature=None
        )

    return replace(graph, operators=tuple(map(as_pad, graph.operators)))


def fold_padding(graph: Graph, keep: Set[Tensor] = frozenset()) -> Graph:
    """Readers of the tensors in `keep` go on reading them."""

    def fold(operator: Operator) -> list[Operator]:
        operation = operator.operation
        if not isinstance(operation, Convolution | Pooling):
            return [operator]
        padded = operator.inputs[0]
        pad = _pad_before(graph, padded, keep)
        margin = _margin(pad, padded.shape) if pad else None
        if pad is None or margin is None or pad.device != operator.device:
            return [operator]
        operation = replace(
            operation,
            vertical=operation.vertical.padded(margin.top, margin.bottom),
            horizontal=operation.horizontal.padded(margin.left, margin.right),
        )
        if isinstance(operation, Pooling):
            sides = zip(astuple(operation.zeros), astuple(margin), strict=True)
            operation = replace(operation, zeros=Margin(*map(sum, sides)))
        batch, height, width, channels = padded.shape
        rows, columns = height - margin.top - margin.bottom, width - margin.left - margin.right
        folded = replace(operator, operation=operation, inputs=pad.inputs + operator.inputs[1:])
        return between_reshapes(folded, (batch, rows, columns, channels), operator.output.shape)

    operators = tuple(each for operator in graph.operators for each in fold(operator))
    return remove_dead_code(replace(graph, operators=operators))


def _pad_before(graph: Graph, tensor: Tensor, keep: Set[Tensor]) -> Operator | None:
    """Past any reshapes, such as make an image of a sequence."""
    producer = None if tensor in keep else graph.producers.get(tensor)
    if producer is None or not isinstance(producer.operation, Pad | Reshape):
        return None
    (values,) = producer.inputs
    # A variable may change between the operators.
    if values.variable or values.quantization != tensor.quantization:
        return None
    return producer if isinstance(producer.operation, Pad) else _pad_before(graph, values, keep)


def _margin(operator: Operator, image: Shape) -> Margin | None:
    """What a pad adds around an image of that shape, if that is all it does."""
    pad, shape = operator.operation, operator.output.shape
    assert isinstance(pad, Pad)
    if pad.value not in (None, operator.output.zero):
        return None
    values = operator.inputs[0]
    can_reshape = values.data is None and values.scope == GLOBAL_SCOPE
    if not values.count or (shape != image and not can_reshape):
        return None
    if [n for n in shape if n != 1] != [n for n in image if n != 1]:
        return None
    added = (sides for n, *sides in zip(shape, pad.before, pad.after, strict=True) if n != 1)
    batch, (top, bottom), (left, right), channels = (
        [0, 0] if n == 1 else next(added) for n in image
    )
    return None if any(batch + channels) else Margin(top, bottom, left, right)
