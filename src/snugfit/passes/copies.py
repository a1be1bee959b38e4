"""Removes the reshapes that change nothing, which would stand in the way of a row stream."""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Reshape
from snugfit.ir.tensor import Tensor


def remove_copies(graph: Graph, keep: Set[Tensor]) -> Graph:
    """Inputs, outputs and the tensors in `keep` stay, and so does a copy between two of them."""
    fixed = {*graph.inputs, *graph.outputs, *keep}
    merged: dict[Tensor, Tensor] = {}

    def survivor(tensor: Tensor) -> Tensor:
        while tensor in merged:
            tensor = merged[tensor]
        return tensor

    operators = []
    for operator in graph.operators:
        if not _is_copy(operator):
            operators.append(operator)
        elif (source := survivor(operator.inputs[0])) not in fixed:
            merged[source] = operator.output
        elif operator.output not in fixed:
            merged[operator.output] = source
        else:
            operators.append(operator)
    graph = replace(graph, operators=tuple(operators))
    return graph.substituted({tensor: survivor(tensor) for tensor in merged})


def _is_copy(operator: Operator) -> bool:
    if operator.operation != Reshape() or operator.has_effects:
        return False
    values, result = operator.inputs[0], operator.output
    alike = (values.shape, values.quantization) == (result.shape, result.quantization)
    return alike and values.data is None
