"""Rewrites where the model meets the firmware."""

from collections.abc import Mapping
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Convert, Custom, ReadRows, Reshape, Transpose
from snugfit.ir.tensor import DType, Tensor

_PLANES_TO_PIXELS = Transpose((0, 2, 3, 1))


def separate_outputs(graph: Graph) -> Graph:
    """Give each output a producer of its own, so that it can have an address of its own."""
    outputs: list[Tensor] = []
    copies = []
    unclaimed = set(graph.producers)
    for tensor in graph.outputs:
        if tensor in unclaimed:
            unclaimed.remove(tensor)
            outputs.append(tensor)
        else:
            outputs.append(replace(tensor, data=None, variable=False))
            source = Source("COPY", tensor.name, None)
            copies.append(Operator(Reshape(), (tensor,), (outputs[-1],), source))
    return Graph(graph.inputs, tuple(outputs), (*graph.operators, *copies))


def give_scratch(graph: Graph, sizes: Mapping[str, int]) -> Graph:
    """Give custom operators, by name, the working memory that their functions need."""
    operators = (
        replace(operator, operation=replace(custom, scratch=sizes[custom.name]))
        if isinstance(custom := operator.operation, Custom) and custom.name in sizes
        else operator
        for operator in graph.operators
    )
    return replace(graph, operators=tuple(operators))


def largest_input(graph: Graph) -> Tensor:
    """The one to stream, as a camera's frame is."""
    return max(graph.inputs, key=lambda tensor: tensor.size)


def stream_input(graph: Graph) -> Graph:
    """Replace the largest input by a callback, and read the frame through it before all else."""
    frame = largest_input(graph)
    reader = Tensor(frame.name, (), DType.UINT8)
    inputs = tuple(reader if tensor is frame else tensor for tensor in graph.inputs)
    graph, frame = _interleave_planes(graph, frame)
    read = Operator(ReadRows(), (reader,), (frame,), Source("INPUT", frame.name, None))
    return Graph(inputs, graph.outputs, (read, *graph.operators))


def _interleave_planes(graph: Graph, frame: Tensor) -> tuple[Graph, Tensor]:
    """Have an NCHW frame that is made NHWC arrive as NHCW: a line of each plane at a time."""
    chain: list[Operator] = []
    tensor = frame
    while not chain or chain[-1].operation != _PLANES_TO_PIXELS:
        readers = graph.consumers[tensor]
        if len(readers) != 1 or tensor in graph.outputs:
            return graph, frame
        operation = readers[0].operation
        if not isinstance(operation, Convert) and operation != _PLANES_TO_PIXELS:
            return graph, frame
        chain.append(readers[0])
        tensor = readers[0].output

    batch, planes, height, width = frame.shape
    lines = {
        tensor: replace(tensor, shape=(batch, height, planes, width), index=None)
        for operator in chain
        for tensor in operator.inputs
    }
    rewritten = {
        operator: Operator(
            Transpose((0, 1, 3, 2)) if operator is chain[-1] else operator.operation,
            (lines[operator.inputs[0]],),
            (lines.get(operator.output, operator.output),),
            operator.source,
            operator.device,
        )
        for operator in chain
    }
    operators = tuple(rewritten.get(operator, operator) for operator in graph.operators)
    return replace(graph, operators=operators), lines[frame]
