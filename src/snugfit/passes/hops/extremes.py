"""Takes a maximum or minimum within each step before it is taken over time.

A history then keeps one value a channel for each step, and not the step's whole image.
"""

from collections.abc import Iterator, Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.hops.sweeps import find_flow
from snugfit.passes.rows import is_movable

_EXTREMES = (op.Statistic.MAX, op.Statistic.MIN)


def split_extremes(graph: Graph, device: str, keep: Set[Tensor]) -> Graph:
    """Of integers only: which of two zeros or NaNs wins depends on the order."""
    motions = find_flow(graph, device, keep).motions

    def split(operator: Operator) -> Iterator[Operator]:
        values = operator.inputs[0] if is_movable(operator, device, keep) else None
        is_exact = values in motions and values and values.dtype.numpy.kind in "iu"
        if not (values and is_exact and (halves := _halves(operator, motions[values].axis))):
            yield operator
            return
        shape = halves[0].result_shape([values])
        steps = Tensor(f"{values.name}:extremes", shape, values.dtype, values.quantization)
        yield replace(operator, operation=halves[0], outputs=(steps,))
        yield replace(operator, operation=halves[1], inputs=(steps,))

    return replace(graph, operators=tuple(x for each in graph.operators for x in split(each)))


def _halves(operator: Operator, axis: int) -> tuple[op.Operation, op.Operation] | None:
    shape = operator.inputs[0].shape
    match operation := operator.operation:
        case op.Reduce(statistic, axes) if statistic in _EXTREMES and axis in axes:
            others = tuple(each for each in axes if each != axis and shape[each] > 1)
            return (replace(operation, axes=others), operation) if others else None
        case op.Pooling(statistic, vertical, horizontal) if statistic in _EXTREMES and axis in (
            1,
            2,
        ):
            is_global = operator.output.shape[1:3] == (1, 1) and operation.zeros == op.Margin()
            if is_global and min(vertical.size, horizontal.size) > 1:
                across = replace(operation, vertical=op.Window(1))
                down = replace(operation, horizontal=op.Window(1))
                return (across, down) if axis == 1 else (down, across)
    return None
