"""Joins a transpose with the quantizing or dequantizing beside it, as at an ONNX model's edges."""

from collections.abc import Callable, Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.reshapes import between_reshapes, sole_source


def transpose_while_converting(
    graph: Graph, device: str, keep: Set[Tensor], has_kernel: Callable[[Tensor, Tensor], bool]
) -> Graph:
    """The same graph if it has no such pair. The result may need more RAM, since the conversion
    can no longer take over its input's rows.

    Only the device's operators change. The tensors in `keep` go on being computed.
    """
    needed, joined = {*keep, *graph.outputs}, set[Operator]()

    def join(last: Operator) -> list[Operator]:
        is_wanted = last.device == device and isinstance(last.operation, op.Convert | op.Transpose)
        first = sole_source(graph, last, device, needed) if is_wanted else None
        if (
            first
            and first not in joined
            and (operators := _joined(first, last))
            and has_kernel(first.inputs[0], last.output)
        ):
            joined.add(last)
            return operators
        return [last]

    operators = tuple(each for operator in graph.operators for each in join(operator))
    return remove_dead_code(replace(graph, operators=operators)) if joined else graph


def _joined(first: Operator, last: Operator) -> list[Operator] | None:
    moving, converting = (first, last) if isinstance(last.operation, op.Convert) else (last, first)
    transpose, convert = moving.operation, converting.operation
    if not isinstance(transpose, op.Transpose) or not isinstance(convert, op.Convert):
        return None
    source, result, shape = first.inputs[0], last.output, moving.inputs[0].shape
    if source.data is not None or moving.inputs[0].quantization != moving.output.quantization:
        return None
    # Where the last axis stays, copies of whole blocks are the faster.
    long_axes = [axis for axis in transpose.permutation if shape[axis] > 1]
    if not long_axes or long_axes[-1] == max(long_axes):
        return None

    operation = op.TransposingConvert(transpose.permutation, convert.halves_to_even)
    both = Operator(operation, (source,), (result,), converting.source, last.device)
    return between_reshapes(both, shape, moving.output.shape)
