"""What pruning may change."""

from collections import defaultdict
from collections.abc import Set
from hashlib import blake2b

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import GLOBAL_SCOPE, Shape, Tensor

# An error that a run returns is a result too, and any element may cause one of these.
_FALLIBLE = (
    op.Arithmetic.DIVIDE,
    op.Arithmetic.FLOOR_DIVIDE,
    op.Arithmetic.FLOOR_MODULO,
    op.Arithmetic.POWER,
    op.UnaryFunction.RSQRT,
)


def prunable_operators(graph: Graph, device: str, keep: Set[Tensor]) -> set[Operator]:
    """The device's operators whose tensors could be cut. Those in `keep` must stay as they are."""
    fixed = _shared_constants(graph) | {tensor for tensor in keep if tensor.data is not None}

    def is_plain(tensor: Tensor) -> bool:
        return tensor.count > 0 and tensor.scope == GLOBAL_SCOPE and not tensor.variable

    def is_prunable(operator: Operator) -> bool:
        operation, inputs, outputs = operator.operation, operator.inputs, operator.outputs
        values = inputs[:1] if isinstance(operation, op.Weighted) else inputs
        return (
            operator.device == device
            and len(outputs) == 1
            and bool(inputs and outputs[0].shape)
            and all(map(is_plain, inputs + outputs))
            and fixed.isdisjoint(inputs)
            and not any(t.quantization and t.quantization.per_channel for t in values + outputs)
            and not may_fail(operation)
        )

    return set(filter(is_prunable, graph.operators))


def is_pointwise(operation: op.Operation) -> bool:
    """Whether each element comes from those at its own place in the broadcast inputs."""
    return isinstance(operation, op.Elementwise | op.Unary | op.Convert | op.Cast | op.LookUp)


def combines_floats(operator: Operator) -> bool:
    """Whether the order of its terms shows in its results."""
    weighs = op.Weighted | op.MatrixProduct | op.Pooling | op.Reduce
    has_terms = isinstance(operator.operation, weighs | op.Softmax | op.Normalize | op.Standardize)
    return has_terms and operator.inputs[0].dtype.numpy.kind not in "iu"


def may_fail(operation: op.Operation) -> bool:
    match operation:
        case op.Elementwise(function) | op.Unary(function):
            return function in _FALLIBLE
    return False


def _shared_constants(graph: Graph) -> set[Tensor]:
    """Equal constants are stored once, so to cut one for each reader would take more flash.

    Vectors such as biases do not count: they are small, and often equal by chance.
    """
    by_shape: defaultdict[Shape, list[Tensor]] = defaultdict(list)
    for operator in graph.walk():
        for tensor in operator.inputs:
            if tensor.data is not None and tensor.count > max(tensor.shape[-1:], default=1):
                by_shape[tensor.shape].append(tensor)
    by_content: defaultdict[tuple[Shape, bytes], list[Tensor]] = defaultdict(list)
    for shape, uses in by_shape.items():
        for tensor in uses if len(uses) > 1 else ():
            digest = blake2b(np.ascontiguousarray(tensor.data).data).digest()
            by_content[shape, digest].append(tensor)
    return {tensor for uses in by_content.values() if len(uses) > 1 for tensor in uses}
