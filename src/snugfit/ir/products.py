"""The multiply-accumulates that layers need, against which their instructions are judged."""

import math
from collections import Counter

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator, Source


def multiply_accumulates(graph: Graph) -> dict[Source, int]:
    """Padding counts. Subgraphs do not, since they run any number of times."""
    counts: Counter[Source] = Counter()
    for operator in graph.operators:
        counts[operator.source] += _count(operator)
    return dict(+counts)


def _count(operator: Operator) -> int:
    inputs = operator.inputs
    match operator.operation:
        case op.Convolution() | op.FullyConnected():
            return operator.output.count * math.prod(inputs[1].shape[1:])
        case op.TransposedConvolution():
            return math.prod(inputs[0].shape[:-1]) * inputs[1].count
        case op.MatrixProduct(transpose_left):
            return operator.output.count * inputs[0].shape[-2 if transpose_left else -1]
        case op.Recurrent() | op.Svdf():
            return inputs[0].count // inputs[1].shape[-1] * (inputs[1].count + inputs[2].count)
    return 0
