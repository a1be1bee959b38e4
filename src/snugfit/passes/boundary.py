"""Rewrites where the model meets the firmware."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Convert, Custom, ReadRows, Reshape, Transpose, WriteRows
from snugfit.ir.tensor import DType, Tensor

_PLANES_TO_PIXELS = Transpose((0, 2, 3, 1))
_PIXELS_TO_PLANES = Transpose((0, 3, 1, 2))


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


def largest(ports: Sequence[Tensor]) -> int:
    """The position of the one to stream, as a camera's frame is."""
    return max(range(len(ports)), key=lambda position: ports[position].size)


def stream_input(graph: Graph) -> Graph:
    """Replace the largest input by a callback, and read the frame through it before all else."""
    position = largest(graph.inputs)
    graph = _interleave_planes(graph, _path_to_pixels(graph, graph.inputs[position]))
    frame, inputs = graph.inputs[position], list(graph.inputs)
    inputs[position] = Tensor(frame.name, (), DType.UINT8)
    read = Operator(ReadRows(), (inputs[position],), (frame,), Source("INPUT", frame.name, None))
    return Graph(tuple(inputs), graph.outputs, (read, *graph.operators))


def stream_output(graph: Graph) -> Graph:
    """Hand the largest output to a callback, as soon as it is computed."""
    position = largest(graph.outputs)
    graph = _interleave_planes(graph, _path_from_pixels(graph, graph.outputs[position]))
    frame, outputs = graph.outputs[position], list(graph.outputs)
    outputs[position] = replace(frame)
    source = Source("OUTPUT", frame.name, None)
    write = Operator(WriteRows(), (frame,), (outputs[position],), source)
    after = graph.operators.index(graph.producers[frame]) + 1
    operators = (*graph.operators[:after], write, *graph.operators[after:])
    return Graph(graph.inputs, tuple(outputs), operators)


class _PlanarPath(NamedTuple):
    """From a port to the operator that joins it to an NHWC image, through conversions alone."""

    tensors: list[Tensor]  # all NCHW, and the port first
    transpose: Operator


def _path_to_pixels(graph: Graph, frame: Tensor) -> _PlanarPath | None:
    tensors = [frame]
    while len(readers := graph.consumers[tensors[-1]]) == 1 and tensors[-1] not in graph.outputs:
        if readers[0].operation == _PLANES_TO_PIXELS:
            return _PlanarPath(tensors, readers[0])
        if not isinstance(readers[0].operation, Convert):
            break
        tensors.append(readers[0].output)
    return None


def _path_from_pixels(graph: Graph, frame: Tensor) -> _PlanarPath | None:
    tensors = [frame]
    while producer := graph.producers.get(last := tensors[-1]):
        if len(graph.consumers[last]) + graph.outputs.count(last) != 1:
            break
        if producer.operation == _PIXELS_TO_PLANES or _makes_one_plane(producer):
            return _PlanarPath(tensors, producer)
        if not isinstance(producer.operation, Convert):
            break
        tensors.append(producer.inputs[0])
    return None


def _makes_one_plane(operator: Operator) -> bool:
    """Such a plane, a mask for instance, would otherwise be a single row."""
    if operator.operation != Reshape() or len(pixels := operator.inputs[0].shape) != 4:
        return False
    return pixels[3] == 1 < pixels[1] and operator.output.shape == (pixels[0], 1, *pixels[1:3])


def _interleave_planes(graph: Graph, path: _PlanarPath | None) -> Graph:
    """Have an NCHW frame that is NHWC inside travel as NHCW: a line of each plane at a time."""
    if path is None:
        return graph
    port, old = path.tensors[0], path.transpose
    batch, planes, height, width = port.shape
    lines = {
        tensor: replace(
            tensor,
            name=tensor.name if tensor is port else f"{tensor.name}:lines",
            shape=(batch, height, planes, width),
            index=None,
        )
        for tensor in path.tensors
    }
    operation = Transpose((0, 1, 3, 2)) if isinstance(old.operation, Transpose) else old.operation
    new = Operator(operation, old.inputs, old.outputs, old.source, old.device)
    operators = tuple(new if operator is old else operator for operator in graph.operators)
    return replace(graph, operators=operators).substituted(lines)
