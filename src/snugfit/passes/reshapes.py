"""For passes that join operators, between which reshapes may stand."""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Reshape
from snugfit.ir.tensor import Shape, Tensor, restated


def sole_source(
    graph: Graph, reader: Operator, device: str, needed: Set[Tensor]
) -> Operator | None:
    """The device's operator whose result only this one reads, past any reshapes."""
    value = reader.inputs[0]
    producer = graph.producers.get(value)
    if producer is None or producer.device != device or value in needed:
        return None
    if graph.consumers[value] != [reader] or any(t.variable for t in producer.inputs):
        return None
    if not isinstance(producer.operation, Reshape):
        return producer
    relabels = producer.inputs[0].quantization != value.quantization
    return None if relabels else sole_source(graph, producer, device, needed)


def between_reshapes(operator: Operator, input_shape: Shape, output_shape: Shape) -> list[Operator]:
    """The operator on its first input and its output in those shapes, and any reshapes for that."""

    def shaped(tensor: Tensor, shape: Shape) -> Tensor:
        other = replace(tensor, name=restated(tensor.name, shape), shape=shape, index=None)
        return tensor if shape == tensor.shape else other

    def reshape(values: Tensor, reshaped: Tensor) -> list[Operator]:
        view = Operator(Reshape(), (values,), (reshaped,), operator.source, operator.device)
        return [] if values is reshaped else [view]

    (source, *rest), result = operator.inputs, operator.output
    values, computed = shaped(source, input_shape), shaped(result, output_shape)
    middle = replace(operator, inputs=(values, *rest), outputs=(computed,))
    return [*reshape(source, values), middle, *reshape(computed, result)]
