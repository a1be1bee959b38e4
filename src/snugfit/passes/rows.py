"""What passes can tell of how an operator will run by rows, before it has a kernel."""

from collections.abc import Set

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor


def is_movable(operator: Operator, device: str, keep: Set[Tensor]) -> bool:
    """Whether it is a plain function on that device, which may run at any time and in any form."""
    return (
        operator.device == device
        and len(operator.outputs) == 1
        and not (operator.has_effects or operator.subgraphs)
        and not isinstance(operator.operation, op.External | op.DeviceCopy)
        and all(
            tensor.count and tensor.scope == GLOBAL_SCOPE and tensor not in keep
            for tensor in operator.inputs + operator.outputs
        )
    )


def accumulates_rows(operator: Operator) -> bool:
    """Whether it takes several rows as they come, and has a result only after the last."""
    match operator.operation:
        case op.Reduce(axes=axes):
            return operator.inputs[0].height > 1 and operator.inputs[0].row_axis in axes
        case op.Pooling():
            return operator.inputs[0].height > 1 == operator.output.height
    return False


def scatters_rows(operator: Operator) -> bool:
    """Whether it is a transpose that spreads each row over all of its result."""
    operation = operator.operation
    if not isinstance(operation, op.Transpose) or operator.output.height == 1:
        return False
    return operation.permutation[operator.output.row_axis] != operator.inputs[0].row_axis


def window_bytes(operator: Operator, axis: int = 1) -> int:
    """Of the rows under its window, which a ring must hold, or with `axis` 2 of the columns."""
    operation = operator.operation
    if not isinstance(operation, op.Convolution | op.Pooling):
        return 0
    image, window = operator.inputs[0], operation.vertical if axis == 1 else operation.horizontal
    accumulates = isinstance(operation, op.Pooling) and operator.output.shape[axis] == 1
    lines = 1 if accumulates else min(window.extent, image.shape[axis])
    return lines * image.size // max(image.shape[axis], 1)


def port_bytes(graph: Graph, resident: Set[Tensor]) -> int:
    """What no schedule can go below: all inputs, or all outputs, less those in `resident`."""
    sides = graph.inputs, graph.outputs
    return max(sum(tensor.size for tensor in set(ports) - resident) for ports in sides)
