"""Fuses a ReLU into the clamp of the operator before it."""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor


def fuse_activations(graph: Graph, keep: Set[Tensor] = frozenset()) -> Graph:
    """Only where no bit changes. The tensors in `keep` go on being computed."""
    needed = {*keep, *graph.outputs}
    operators: list[Operator] = []
    positions: dict[Tensor, int] = {}
    for operator in graph.operators:
        position, clamp = len(operators), _mere_clamp(operator)
        if clamp and (value := operator.inputs[0]) in positions and value not in needed:
            producer = operators[positions[value]]
            operation = producer.operation
            alone = graph.consumers[value] == [operator] and producer.device == operator.device
            if alone and isinstance(operation, op.Clamping):
                operation = replace(operation, clamp=operation.clamp.then(clamp))
                operator = replace(producer, operation=operation, outputs=operator.outputs)
                position = positions[value]
        operators[position : position + 1] = [operator]
        positions |= dict.fromkeys(operator.outputs, position)
    return replace(graph, operators=tuple(operators))


def _mere_clamp(operator: Operator) -> op.Clamp | None:
    """The operator's limits, if it leaves the stored values between them as they are."""
    operation = operator.operation
    if not isinstance(operation, op.Unary) or operation.function is not op.UnaryFunction.IDENTITY:
        return None
    (value,), result = operator.inputs, operator.output
    # A plain integer result may wrap, and only some kernels limit what is left of it.
    quantized = value.quantization is not None and value.dtype.size < 4
    real = quantized or value.dtype.numpy.kind == "f"
    alike = (value.dtype, value.quantization) == (result.dtype, result.quantization)
    return operation.clamp if real and alike and not (value.variable or result.variable) else None
