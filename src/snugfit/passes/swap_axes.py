"""Makes an image of one row an image of one column, so that a sequence too can run by rows."""

from collections.abc import Set
from dataclasses import replace

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Shape, Tensor
from snugfit.passes.dead_code import remove_dead_code


def swap_height_and_width(graph: Graph, device: str, keep: Set[Tensor] = frozenset()) -> Graph:
    """[1, 1, W, C] and [1, W, 1, C] are the same bytes. The same graph if no convolution gains.

    Only the device's operators change, and none that uses a tensor in `keep`.
    """
    if not any(
        isinstance(x.operation, op.Convolution) and x.device == device and _with_axes_swapped(x)
        for x in graph.operators
    ):
        return graph
    operators: list[Operator] = []
    roots: dict[Tensor, Tensor] = {}  # what each was before any reshape

    def seen_as(tensor: Tensor, shape: Shape, reader: Operator) -> Tensor:
        if tensor.data is not None:
            return replace(tensor, shape=shape, data=tensor.data.reshape(shape))
        root = roots.get(tensor, tensor)
        if root.shape == shape:
            return root
        view = replace(tensor, shape=shape, index=None)
        operators.append(_view(root, view, reader))
        return view

    for operator in graph.operators:
        tensors = operator.inputs + operator.outputs
        if operator.device != device or any(t in keep or t.variable for t in tensors):
            operators.append(operator)
        elif operator.operation == op.Reshape() and len({t.quantization for t in tensors}) == 1:
            (source,) = operator.inputs
            roots[operator.output] = roots.get(source, source)
            operators.append(replace(operator, inputs=(roots[operator.output],)))
        elif operation := _with_axes_swapped(operator):
            # A convolution's bias has no axes to swap.
            inputs = tuple(
                seen_as(tensor, _swapped(tensor.shape), operator)
                if len(tensor.shape) == 4
                else tensor
                for tensor in operator.inputs
            )
            swapped, result = replace(operator, operation=operation, inputs=inputs), operator.output
            if _is_one_row(result):
                column = roots[result] = replace(result, shape=_swapped(result.shape))
                operators += [replace(swapped, outputs=(column,)), _view(column, result, operator)]
            else:
                operators.append(swapped)
        else:
            operators.append(operator)
    return remove_dead_code(replace(graph, operators=tuple(operators)))


def _view(values: Tensor, result: Tensor, beside: Operator) -> Operator:
    return Operator(op.Reshape(), (values,), (result,), beside.source, beside.device)


def _with_axes_swapped(operator: Operator) -> op.Operation | None:
    """The same operation with height and width exchanged, if that moves no byte."""
    if not operator.inputs or not _is_one_row(operator.inputs[0]):
        return None
    match operation := operator.operation:
        case op.Convolution(vertical, horizontal) if vertical.size == operator.output.shape[1] == 1:
            return replace(operation, vertical=horizontal, horizontal=vertical)
        case op.Pooling(_, vertical, horizontal, _, zeros) if operator.output.shape[1] == 1:
            zeros = op.Margin(zeros.left, zeros.right, zeros.top, zeros.bottom)
            return replace(operation, vertical=horizontal, horizontal=vertical, zeros=zeros)
        case op.Reduce(axes=(1, 2)) | op.Unary() | op.Convert() if _per_tensor(operator):
            return operation
        case op.Elementwise() if _is_one_row(operator.output) and all(
            len(tensor.shape) in (0, 1, 4) for tensor in operator.inputs
        ):
            return operation
    return None


def _per_tensor(operator: Operator) -> bool:
    tensors = operator.inputs + operator.outputs
    return not any(tensor.quantization and tensor.quantization.per_channel for tensor in tensors)


def _is_one_row(tensor: Tensor) -> bool:
    return len(tensor.shape) == 4 and tensor.shape[:2] == (1, 1) and tensor.shape[2] > 1


def _swapped(shape: Shape) -> Shape:
    return shape[0], shape[2], shape[1], shape[3]
