"""Lets a fully connected layer read an image as it was before it was flattened."""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import FullyConnected, Reshape
from snugfit.ir.tensor import Tensor
from snugfit.passes.dead_code import remove_dead_code


def fold_flattening(graph: Graph, keep: Set[Tensor] = frozenset()) -> Graph:
    """It can then take the image by rows. Readers of the tensors in `keep` go on reading them."""

    def fold(operator: Operator) -> Operator:
        if not isinstance(operator.operation, FullyConnected):
            return operator
        vector, *parameters = operator.inputs
        reshape = graph.producers.get(vector)
        if reshape is None or not isinstance(reshape.operation, Reshape) or vector in keep:
            return operator
        (image,) = reshape.inputs
        # A variable may change between the two operators.
        if image.variable or image.quantization != vector.quantization or vector.height != 1:
            return operator
        return replace(operator, inputs=(image, *parameters))

    return remove_dead_code(replace(graph, operators=tuple(map(fold, graph.operators))))
