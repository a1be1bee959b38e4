"""Assembles operators into a graph, whatever order the file lists them in."""

import heapq
from collections.abc import Sequence

from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor


def connect(
    inputs: Sequence[Tensor], outputs: Sequence[Tensor], operators: Sequence[Operator]
) -> Graph:
    """Check that each tensor has one origin, and keep the file's order where it can run."""
    if not outputs:
        raise InputError("the model has no outputs")
    if len(set(inputs)) < len(inputs):
        raise InputError("the model lists one tensor as two of its inputs")
    for tensor in inputs:
        if tensor.data is not None:
            raise InputError(f"input {tensor.describe()} is a constant")

    unsorted = Graph(tuple(inputs), tuple(outputs), tuple(operators))
    given = set(inputs) | {t for t in unsorted.tensors if t.data is not None or t.variable}
    defined = set(given)
    for operator in operators:
        for tensor in operator.outputs:
            if tensor in defined:
                raise InputError(f"{operator.source} writes {tensor.describe()}, which has a value")
            defined.add(tensor)
    for tensor in unsorted.tensors:
        if tensor not in defined:
            raise InputError(f"tensor {tensor.describe()} is used, but nothing gives it a value")
    return Graph(unsorted.inputs, unsorted.outputs, _sort(unsorted, given))


def _sort(graph: Graph, given: set[Tensor]) -> tuple[Operator, ...]:
    position = {operator: index for index, operator in enumerate(graph.operators)}
    missing = {operator: set(operator.inputs) - given for operator in graph.operators}
    ready = [position[operator] for operator, tensors in missing.items() if not tensors]
    order = []
    while ready:
        operator = graph.operators[heapq.heappop(ready)]
        order.append(operator)
        del missing[operator]
        for tensor in operator.outputs:
            for consumer in graph.consumers[tensor]:
                missing[consumer].remove(tensor)
                if not missing[consumer]:
                    heapq.heappush(ready, position[consumer])
    if missing:
        # Stepping from a stuck operator to one that it waits for must come round.
        operator, seen = next(iter(missing)), set()
        while operator not in seen:
            seen.add(operator)
            operator = graph.producers[next(t for t in operator.inputs if t in missing[operator])]
        raise InputError(f"the operators form a cycle: {operator.source} needs its own result")
    return tuple(order)
