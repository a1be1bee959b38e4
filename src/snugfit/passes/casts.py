"""Spares the work of casts that change no value, as in a dynamically quantized ONNX model."""

from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import DType, Quantization, Tensor
from snugfit.passes.dead_code import remove_dead_code

_EXACT = op.Cast(exact=True)


def simplify_casts(graph: Graph) -> Graph:
    """Bytes are still stored, since floats in their place could need more RAM."""
    operators: list[Operator] = []
    restored: dict[Tensor, Tensor] = {}  # floats, and what they are again after two casts
    for operator in graph.operators:
        if operator.operation == _EXACT and operator.output.dtype is DType.UINT8:
            operators += _as_quantizing(operator)
        elif original := _original(graph, operator):
            restored[original] = operator.output
        else:
            operators.append(operator)
    return remove_dead_code(replace(graph, operators=tuple(operators)).substituted(restored))


def _as_quantizing(cast: Operator) -> list[Operator]:
    """That has a vector kernel, and also makes 0 of NaN."""
    output = cast.output
    steps = Tensor(f"{output.name}:steps", output.shape, output.dtype, Quantization((1.0,), (0,)))
    return [
        replace(cast, operation=op.Convert(), outputs=(steps,)),
        replace(cast, operation=op.Reshape(), inputs=(steps,)),
    ]


def _original(graph: Graph, operator: Operator) -> Tensor | None:
    """The floats that this operator casts back from an int32 tensor that nothing else needs."""
    if not isinstance(operator.operation, op.Cast) or operator.output.dtype is not DType.FLOAT32:
        return None
    first = graph.producers.get(operator.inputs[0])
    if first is None or first.operation != _EXACT or first.output.dtype is not DType.INT32:
        return None
    alone = graph.consumers[first.output] == [operator] and first.output not in graph.outputs
    return first.inputs[0] if alone else None
