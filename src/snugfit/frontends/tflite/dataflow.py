"""Puts a subgraph's nodes in an order in which they can run."""

import heapq
from graphlib import CycleError, TopologicalSorter

from snugfit.errors import InputError
from snugfit.frontends.tflite.custom_options import CIRCULAR_BUFFER
from snugfit.frontends.tflite.reader import Node, Subgraph
from snugfit.ir.tensor import Tensor


def running_order(subgraph: Subgraph) -> list[Node]:
    """Checks that each tensor has one origin, and keeps the file's order where it can run."""
    nodes = subgraph.nodes
    producers = _producers(subgraph)
    needs = ([producers[t] for t in node.inputs if t in producers] for node in nodes)
    sorter = TopologicalSorter(dict(enumerate(needs)))
    try:
        sorter.prepare()
    except CycleError as error:
        stuck = nodes[error.args[1][0]].source
        raise InputError(f"the operators form a cycle: {stuck} needs its own result") from None
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for position in sorter.get_ready():
            heapq.heappush(ready, position)
        order.append(nodes[ready[0]])
        sorter.done(heapq.heappop(ready))
    return order


def _producers(subgraph: Subgraph) -> dict[Tensor, int]:
    inputs = set(subgraph.inputs)
    if len(inputs) < len(subgraph.inputs):
        raise InputError("the model lists one tensor as two of its inputs")
    for tensor in subgraph.inputs:
        if tensor.data is not None or tensor.variable:
            raise InputError(f"input {tensor.describe()} is a constant or a variable")

    def given(tensor: Tensor) -> bool:
        return tensor in inputs or tensor.data is not None or tensor.variable

    producers: dict[Tensor, int] = {}
    for position, node in enumerate(subgraph.nodes):
        for tensor in node.outputs:
            # That operator keeps its state in its output.
            is_window = tensor.variable and node.custom_name == CIRCULAR_BUFFER
            if (given(tensor) and not is_window) or tensor in producers:
                raise InputError(f"{node.source} writes {tensor.describe()}, which has a value")
            producers[tensor] = position
    for used in (*(t for node in subgraph.nodes for t in node.inputs), *subgraph.outputs):
        if used is not None and not given(used) and used not in producers:
            raise InputError(f"tensor {used.describe()} is used, but nothing gives it a value")
    return producers
