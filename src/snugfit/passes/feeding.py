"""Lets a streamed input reach a fully connected layer by rows."""

import math
from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Convert, FullyConnected, Reshape
from snugfit.ir.tensor import DType, Tensor

_ROW = 32  # elements, about, in a row of a vector that is cut
_SUM_SIZE = 4
_WORTH_ROWS = 0.75  # of a layer's RAM, that may be left: sums in pieces are slower


def feed_by_rows(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """Keeps the rows of a streamed input up to a fully connected layer that takes it as one vector.

    The graph's first operator reads the input. One that is a single row is cut into several.
    """
    frame = graph.operators[0].output
    path: list[Operator] = []
    while not (path and isinstance(path[-1].operation, FullyConnected)):
        tensor = path[-1].output if path else frame
        readers = graph.consumers[tensor]
        if len(readers) != 1 or tensor in keep or tensor in graph.outputs:
            return graph
        if readers[0].device != device or not _passes_on(readers[0], tensor):
            return graph
        path.append(readers[0])
    *between, layer = path
    if not _gains_by_rows(layer, frame):
        return graph

    shape = frame.shape if frame.height > 1 else _in_rows(frame.count)
    rows = frame if shape == frame.shape else replace(frame, shape=shape, index=None)
    rewritten = {graph.operators[0]: replace(graph.operators[0], outputs=(rows,))}
    for operator in between:
        if isinstance(operator.operation, Convert):
            result = operator.output
            result = result if result.shape == shape else replace(result, shape=shape, index=None)
            rewritten[operator] = replace(operator, inputs=(rows,), outputs=(result,))
            rows = result
    rewritten[layer] = replace(layer, inputs=(rows, *layer.inputs[1:]))
    kept = (each for each in graph.operators if each in rewritten or each not in between)
    return replace(graph, operators=tuple(rewritten.get(each, each) for each in kept))


def _passes_on(operator: Operator, tensor: Tensor) -> bool:
    """Whether it reads the tensor's elements in order, whatever its shape."""
    match operator.operation:
        case FullyConnected():
            return tensor not in operator.inputs[1:]
        case Reshape():
            return operator.output.quantization == tensor.quantization
        case Convert():
            scales = tensor.quantization, operator.output.quantization
            return not any(each and each.per_channel for each in scales)
    return False


def _gains_by_rows(layer: Operator, frame: Tensor) -> bool:
    vector, weights, *_ = layer.inputs
    units, result = weights.shape[0], layer.output
    known = vector.dtype in (DType.INT8, DType.FLOAT32) and weights.data is not None
    by_rows, whole = units * _SUM_SIZE + result.size, frame.size + result.size
    is_long = frame.count > 2 * _ROW and result.count == units
    return known and is_long and by_rows <= _WORTH_ROWS * whole


def _in_rows(count: int) -> tuple[int, int]:
    widths = (width for width in range(1, min(count // 2, _ROW**2) + 1) if count % width == 0)
    width = min(widths, key=lambda width: abs(math.log(width / _ROW)), default=count)
    return count // width, width
