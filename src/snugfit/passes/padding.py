"""Folds an explicit pad into the windows that slide over it."""

from collections.abc import Set
from dataclasses import astuple, replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Convolution, Margin, Pad, Pooling
from snugfit.ir.tensor import Tensor
from snugfit.passes.dead_code import remove_dead_code


def fold_padding(graph: Graph, keep: Set[Tensor] = frozenset()) -> Graph:
    """Readers of the tensors in `keep` go on reading them."""

    def fold(operator: Operator) -> Operator:
        operation = operator.operation
        if not isinstance(operation, Convolution | Pooling) or operator.inputs[0] in keep:
            return operator
        pad = graph.producers.get(operator.inputs[0])
        margin = _margin(pad) if pad else None
        if pad is None or margin is None or pad.device != operator.device:
            return operator
        operation = replace(
            operation,
            vertical=operation.vertical.padded(margin.top, margin.bottom),
            horizontal=operation.horizontal.padded(margin.left, margin.right),
        )
        if isinstance(operation, Pooling):
            sides = zip(astuple(operation.zeros), astuple(margin), strict=True)
            operation = replace(operation, zeros=Margin(*map(sum, sides)))
        return replace(operator, operation=operation, inputs=pad.inputs + operator.inputs[1:])

    return remove_dead_code(replace(graph, operators=tuple(map(fold, graph.operators))))


def _margin(operator: Operator) -> Margin | None:
    """What the operator adds around an image, if that is all it does."""
    if not isinstance(operator.operation, Pad):
        return None
    if operator.operation.value not in (None, operator.output.zero):
        return None
    (image,), padded = operator.inputs, operator.output
    if image.variable:  # it may change between the two operators
        return None
    _, top, left, _ = operator.operation.before
    batch, rows, columns, channels = (b - a for a, b in zip(image.shape, padded.shape, strict=True))
    if batch or channels or image.quantization != padded.quantization:
        return None
    return Margin(top, rows - top, left, columns - left)
