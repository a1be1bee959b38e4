"""Moves quantized uint8 values to int8, which has the fast kernels."""

from dataclasses import replace

from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Convert
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.integers import moved_inputs


def make_signed(graph: Graph) -> Graph:
    """Conversions and moves work on int8. A value goes back to uint8 only where it is needed."""
    signed: dict[Tensor, Tensor] = {}
    operators: list[Operator] = []

    def convert(values: Tensor, result: Tensor, source: Source) -> None:
        operators.append(Operator(Convert(), (values,), (result,), source))

    for operator in graph.operators:
        values = (
            operator.inputs if isinstance(operator.operation, Convert) else moved_inputs(operator)
        )
        if not values:
            operators.append(operator)
            continue
        for tensor in values:
            if tensor not in signed and (int8 := _as_int8(tensor)):
                signed[tensor] = int8
                convert(tensor, int8, operator.source)
        output = operator.output
        if int8 := _as_int8(output):
            signed[output] = int8
        operators.append(operator.substituted(signed))
        if int8:
            convert(int8, output, operator.source)
    return remove_dead_code(replace(graph, operators=tuple(operators)))


def _as_int8(tensor: Tensor) -> Tensor | None:
    if tensor.dtype is not DType.UINT8 or not tensor.quantization:
        return None
    quantization = replace(tensor.quantization, zero_points=(tensor.zero - 128,))
    return Tensor(f"{tensor.name}:int8", tensor.shape, DType.INT8, quantization)
