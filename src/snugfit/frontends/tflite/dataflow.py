"""Puts a subgraph's nodes in an order in which they can run."""

import heapq
from collections import defaultdict

from snugfit.errors import InputError
from snugfit.frontends.tflite.reader import Node, Subgraph
from snugfit.ir.tensor import Tensor


def running_order(subgraph: Subgraph) -> list[Node]:
    """Checks that each tensor has one origin, and keeps the file's order where it can run."""
    nodes = subgraph.nodes
    producers = _producers(subgraph)
    missing = [{t for t in node.inputs if t in producers} for node in nodes]
    waiting = defaultdict(list)
    for position, tensors in enumerate(missing):
        for tensor in tensors:
            waiting[tensor].append(position)

    ready = [position for position, tensors in enumerate(missing) if not tensors]
    order = []
    while ready:
        order.append(nodes[heapq.heappop(ready)])
        for tensor in order[-1].outputs:
            for position in waiting[tensor]:
                missing[position].remove(tensor)
                if not missing[position]:
                    heapq.heappush(ready, position)
    if len(order) < len(nodes):
        # Stepping from a stuck node to one that it waits for must come round.
        stuck, seen = next(n for n, tensors in enumerate(missing) if tensors), set()
        while stuck not in seen:
            seen.add(stuck)
            stuck = min(producers[tensor] for tensor in missing[stuck])
        raise InputError(f"the operators form a cycle: {nodes[stuck].source} needs its own result")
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
            if given(tensor) or tensor in producers:
                raise InputError(f"{node.source} writes {tensor.describe()}, which has a value")
            producers[tensor] = position
    for used in (*(t for node in subgraph.nodes for t in node.inputs), *subgraph.outputs):
        if used is not None and not given(used) and used not in producers:
            raise InputError(f"tensor {used.describe()} is used, but nothing gives it a value")
    return producers
