"""Finds the layers that must keep their weights apart from their scales.

The tuned kernels pack a layer's weights, biases and scales into one table, and equal tables are
stored once. But each step of an unrolled recurrent layer has the same weights under other scales.

A fully connected layer of int8 has a fast kernel that keeps them apart. Layers of int16 have only
the general ones, so they share only if their copies would take more flash than all the weights.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Convolution, FullyConnected
from snugfit.ir.tensor import DType, Tensor

_WORTH_SHARING = 2048  # bytes of weights saved, which is about the code of one more kernel


def mark_shared_weights(graph: Graph, host: str) -> Graph:
    groups = _with_same_weights(graph, host, DType.INT8, (FullyConnected,))
    wide = _with_same_weights(graph, host, DType.INT16, (FullyConnected, Convolution))
    if sum(map(_copied_bytes, wide)) > sum(group[0].inputs[1].size for group in wide):
        groups += wide
    shared = {x for group in groups if _copied_bytes(group) >= _WORTH_SHARING for x in group}

    def marked(operator: Operator) -> Operator:
        if operator in shared and isinstance(operator.operation, FullyConnected | Convolution):
            return replace(operator, operation=replace(operator.operation, shares_weights=True))
        return operator

    return replace(graph, operators=tuple(map(marked, graph.operators)))


def _with_same_weights(
    graph: Graph, host: str, dtype: DType, kinds: tuple[type, ...]
) -> list[list[Operator]]:
    """The layers of those kinds whose values have that type, grouped by their constant weights."""
    users: defaultdict[Hashable, list[Operator]] = defaultdict(list)
    for operator in graph.operators:
        if isinstance(operator.operation, kinds) and operator.device == host:
            values, weights, _ = operator.inputs
            if values.dtype is dtype and weights.data is not None:
                users[_content(weights), weights.quantization].append(operator)
    return list(users.values())


def _copied_bytes(group: list[Operator]) -> int:
    """What the weights take beyond their first copy, in a table for each set of scales."""
    tables = {
        (x.inputs[0].quantization, _content(x.inputs[2]), x.output.quantization) for x in group
    }
    return (len(tables) - 1) * group[0].inputs[1].size


def _content(tensor: Tensor) -> Hashable:
    return tensor if tensor.data is None else (tensor.shape, tensor.data.tobytes())
