"""Finds the fully connected layers that must keep their weights apart from their scales.

The tuned kernels pack a layer's weights, biases and scales into one table, and equal tables are
stored once. But each step of an unrolled recurrent layer has the same weights under other scales.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import FullyConnected
from snugfit.ir.tensor import DType, Tensor

_WORTH_SHARING = 2048  # bytes of weights saved, which is about the code of one more kernel


def mark_shared_weights(graph: Graph, host: str) -> Graph:
    users: defaultdict[Hashable, list[Operator]] = defaultdict(list)
    for operator in graph.operators:
        if isinstance(operator.operation, FullyConnected) and operator.device == host:
            values, weights, _ = operator.inputs
            if values.dtype is weights.dtype is DType.INT8 and weights.data is not None:
                users[_content(weights), weights.quantization].append(operator)
    shared: set[Operator] = set()
    for operators in users.values():
        tables = {
            (x.inputs[0].quantization, _content(x.inputs[2]), x.output.quantization)
            for x in operators
        }
        if (len(tables) - 1) * operators[0].inputs[1].size >= _WORTH_SHARING:
            shared.update(operators)

    def marked(operator: Operator) -> Operator:
        if operator not in shared or not isinstance(operator.operation, FullyConnected):
            return operator
        return replace(operator, operation=replace(operator.operation, shares_weights=True))

    return replace(graph, operators=tuple(map(marked, graph.operators)))


def _content(tensor: Tensor) -> Hashable:
    return tensor if tensor.data is None else (tensor.shape, tensor.data.tobytes())
