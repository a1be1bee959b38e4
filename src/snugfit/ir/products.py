"""How many multiply-accumulates and weights a graph's layers have."""

import math
from collections import Counter
from collections.abc import Iterable

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source


def multiply_accumulates(operators: Iterable[Operator]) -> dict[Source, int]:
    """For one run of each. Padding counts, and what its subgraphs do does not."""
    counts: Counter[Source] = Counter()
    for operator in dict.fromkeys(operators):
        counts[operator.source] += _count(operator)
    return dict(+counts)


def count_weights(graph: Graph) -> int:
    """Of the convolutions and fully connected layers outside subgraphs."""
    layers = (each for each in graph.operators if isinstance(each.operation, op.Weighted))
    return sum(layer.inputs[1].count for layer in layers)


def _count(operator: Operator) -> int:
    inputs = operator.inputs
    match operator.operation:
        case op.Convolution() | op.FullyConnected():
            return operator.output.count * math.prod(inputs[1].shape[1:])
        case op.SlideOverHistory(operation=op.Convolution()):
            return operator.output.count * math.prod(inputs[0].shape[1:])
        case op.TransposedConvolution():
            return math.prod(inputs[0].shape[:-1]) * inputs[1].count
        case op.MatrixProduct(transpose_left):
            return operator.output.count * inputs[0].shape[-2 if transpose_left else -1]
        case op.Recurrent() | op.Svdf():
            return inputs[0].count // inputs[1].shape[-1] * (inputs[1].count + inputs[2].count)
    return 0
