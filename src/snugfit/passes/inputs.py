"""Tidies the quantizing and dequantizing that follow a model's inputs."""

from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Convert, Reshape
from snugfit.ir.tensor import Tensor, restated


def label_inputs(graph: Graph) -> Graph:
    """An integer input that is always dequantized in one way is a quantized input."""
    labelled: dict[Tensor, Tensor] = {}
    labels: set[Operator] = set()
    kept = set(graph.outputs)
    for tensor in graph.inputs:
        readers = graph.consumers[tensor]
        if tensor in kept or any(reader.operation != Reshape() for reader in readers):
            continue
        results = [reader.output for reader in readers]
        forms = {(result.shape, result.quantization, result in kept) for result in results}
        if results and forms == {(tensor.shape, results[0].quantization, False)}:
            quantized = replace(tensor, quantization=results[0].quantization)
            labelled |= dict.fromkeys((tensor, *results), quantized)
            labels.update(readers)
    operators = tuple(x for x in graph.operators if x not in labels)
    return replace(graph, operators=operators).substituted(labelled)


def reshape_before_converting(graph: Graph) -> Graph:
    """An input is whole anyway, so its reshape is free, and the conversion can stream by rows."""
    swapped: dict[Operator, Operator] = {}
    for values in graph.inputs:
        for convert in (x for x in graph.consumers[values] if isinstance(x.operation, Convert)):
            readers = graph.consumers[convert.output]
            if convert.output in graph.outputs or [x.operation for x in readers] != [Reshape()]:
                continue
            (reshape,) = readers
            if reshape.output.quantization == convert.output.quantization:
                shape = reshape.output.shape
                shaped = replace(values, name=restated(values.name, shape), shape=shape)
                swapped[convert] = replace(reshape, inputs=(values,), outputs=(shaped,))
                swapped[reshape] = replace(convert, inputs=(shaped,), outputs=reshape.outputs)
    return replace(graph, operators=tuple(swapped.get(x, x) for x in graph.operators))
