"""Chooses how the operands of matrix products are stored, where a transpose makes them anyway.

Integer kernels are fastest if both sides are adjacent along the depth. Float kernels take any
layout at much the same speed, so for them only a transpose that vanishes is a gain.
"""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import MatrixProduct, Transpose
from snugfit.ir.tensor import DType, Tensor, restated

_FLAGS = ("transpose_left", "transpose_right")


def orient_matrices(graph: Graph, host: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """The tensors in `keep` stay as they are."""
    rewritten: dict[Operator, Operator | None] = {}
    for product in graph.operators:
        if not isinstance(product.operation, MatrixProduct) or product.device != host:
            continue
        for side, flag in enumerate(_FLAGS):
            matrix, transposed = product.inputs[side], getattr(product.operation, flag)
            transpose = _own_transpose(graph, product, matrix)
            if transpose is None or transpose.device != host or matrix in keep:
                continue
            swapped = _swapped(transpose)
            is_adjacent = transposed == bool(side)
            if swapped is None:
                gains = not is_adjacent or (side == 1 and matrix.dtype is DType.FLOAT32)
            else:
                keeps_rows = matrix.row_axis < len(matrix.shape) - 2
                gains = not is_adjacent and keeps_rows and matrix.dtype is not DType.FLOAT32
            if gains:
                current = rewritten.get(product) or product
                inputs = list(current.inputs)
                inputs[side] = swapped.output if swapped else transpose.inputs[0]
                operation = replace(current.operation, **{flag: not transposed})
                rewritten[product] = replace(current, operation=operation, inputs=tuple(inputs))
                rewritten[transpose] = swapped
    operators = (rewritten.get(operator, operator) for operator in graph.operators)
    return replace(graph, operators=tuple(filter(None, operators)))


def _own_transpose(graph: Graph, product: Operator, matrix: Tensor) -> Operator | None:
    """The transpose that makes the matrix for this one use, of a value that cannot change."""
    producer = graph.producers.get(matrix)
    if producer is None or not isinstance(producer.operation, Transpose):
        return None
    (source,) = producer.inputs
    alone = set(graph.consumers[matrix]) == {product} and product.inputs.count(matrix) == 1
    plain = source.quantization == matrix.quantization and not (
        source.variable or (source.quantization and source.quantization.per_channel)
    )
    return producer if alone and plain and matrix not in graph.outputs else None


def _swapped(transpose: Operator) -> Operator | None:
    """With the last two axes of its result exchanged. None if it then does nothing."""
    assert isinstance(transpose.operation, Transpose)
    *outer, rows, columns = transpose.operation.permutation
    order, (source,) = (*outer, columns, rows), transpose.inputs
    if order == tuple(range(len(order))):
        return None
    shape = tuple(source.shape[axis] for axis in order)
    name = restated(transpose.output.name, shape)
    result = replace(transpose.output, name=name, shape=shape, index=None)
    return replace(transpose, operation=Transpose(order), outputs=(result,))
