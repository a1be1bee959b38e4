"""What there is to compare in a model, and how its tensors are recognised in another plan."""

import math
from collections import Counter

from snugfit.ir.graph import Graph
from snugfit.ir.operations import Custom, Halt
from snugfit.ir.tensor import DType, Shape, Tensor
from snugfit.planned import PlannedModel

# A tensor's index in its file, where it has one.
Key = int | tuple[str, Shape, DType]


# Marks the values of a run that halted early, most of which it never computed.
HALTED: Key = -1


def key_of(tensor: Tensor) -> Key:
    shape = tensor.excerpt.whole if tensor.excerpt else tensor.shape
    return (tensor.name, shape, tensor.dtype) if tensor.index is None else tensor.index


def layers_of(graph: Graph) -> dict[Key, Tensor]:
    """What the operators give, in order, and the outputs. Inner namesakes are left out."""
    counts = Counter(map(key_of, graph.producers))
    inner = (tensor for tensor in graph.producers if counts[key_of(tensor)] == 1)
    return {key_of(tensor): tensor for tensor in (*inner, *graph.outputs)}


def is_stateful(model: PlannedModel) -> bool:
    return bool(model.feedback or model.histories) or any(
        tensor.variable for tensor in model.graph.tensors
    )


def runs_per_result(model: PlannedModel) -> int:
    """All but the last of so many runs halt early."""
    operations = (operator.operation for operator in model.graph.walk())
    return math.prod(each.period for each in operations if isinstance(each, Halt))


def custom_operators(model: PlannedModel) -> list[str]:
    operations = (operator.operation for operator in model.graph.walk())
    return sorted({each.name for each in operations if isinstance(each, Custom)})
