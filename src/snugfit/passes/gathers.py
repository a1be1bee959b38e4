"""Makes a gather of whole blocks out of one of elements, whose indices only repeat."""

import math
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor, restated
from snugfit.passes.dead_code import remove_dead_code


def gather_blocks(graph: Graph) -> Graph:
    """PyTorch picks rows by expanding an index along each of them."""
    operators = tuple(x for old in graph.operators for x in _as_block_gather(old, graph) or [old])
    if operators == graph.operators:
        return graph
    return remove_dead_code(replace(graph, operators=operators))


def _as_block_gather(operator: Operator, graph: Graph) -> list[Operator]:
    """Empty if it is not one."""
    if not isinstance(gather := operator.operation, op.GatherElements):
        return []
    (values, indices), output, axis = operator.inputs, operator.output, gather.axis
    block = math.prod(indices.shape[axis + 1 :])
    while indices.count * block > output.count:
        producer = graph.producers.get(indices)
        if not (producer and _repeats_each_element(producer)):
            return []
        indices = producer.inputs[0]
    if indices.count * block != output.count:
        return []
    batch_axes = axis if math.prod(output.shape[:axis]) > 1 else 0
    shape = (*output.shape[:batch_axes], output.shape[axis])
    chosen = Tensor(restated(indices.name, shape), shape, indices.dtype)
    return [
        Operator(op.Reshape(), (indices,), (chosen,), operator.source),
        Operator(op.Gather(axis, batch_axes), (values, chosen), (output,), operator.source),
    ]


def _repeats_each_element(operator: Operator) -> bool:
    """Whether its output has its input's elements in order, each some times in a row."""
    if not isinstance(operator.operation, op.Broadcast):
        return isinstance(operator.operation, op.Reshape)
    pairs = zip(operator.inputs[0].shape[::-1], operator.output.shape[::-1], strict=False)
    repeats = operator.output.count // operator.inputs[0].count
    for old, new in pairs:
        if old > 1:
            break
        repeats //= new
    return repeats == 1 or operator.inputs[0].count == 1
