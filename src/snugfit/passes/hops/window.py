"""Shrinks inputs that are windows over time to their newest steps."""

from collections.abc import Mapping
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Hop, Operation, Reshape, Slice
from snugfit.ir.tensor import Tensor, with_length


def take_hops(graph: Graph, axes: Mapping[Tensor, int], hop: int) -> Graph:
    """Each input in `axes` gives way to one that is `hop` steps long on that axis."""
    ports = {
        window: replace(window, shape=with_length(window.shape, axis, hop), index=None)
        for window, axis in axes.items()
    }
    feeders = (feeding(ports[window], window, axis) for window, axis in axes.items())
    inputs = tuple(ports.get(port, port) for port in graph.inputs)
    return Graph(inputs, graph.outputs, (*feeders, *graph.operators))


def time_axis(window: Tensor) -> int | None:
    """The first that is longer than one."""
    return next((axis for axis, length in enumerate(window.shape) if length > 1), None)


def feeding(steps: Tensor, window: Tensor, axis: int) -> Operator:
    """The operator that gives the window which ends with those steps."""
    surplus = steps.shape[axis] - window.shape[axis]
    operation: Operation = Hop(axis) if surplus < 0 else Reshape()
    if surplus > 0:
        operation = Slice.of([range(surplus * (a == axis), n) for a, n in enumerate(steps.shape)])
    return Operator(operation, (steps,), (window,), Source("HOP", window.name, None))
