"""What there is to compare in a model, and how its tensors are recognised in another plan."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile

import numpy as np

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Custom, Halt, If
from snugfit.ir.tensor import Array, DType, Shape, Tensor
from snugfit.planned import PlannedModel

# A tensor's index in its file, where it has one.
Key = int | tuple[str, Shape, DType]
Run = Mapping[Key, Array]

# Among the values of a run, it marks one that halted early.
HALTED: Key = -1
HALTED_RUN: Run = {HALTED: np.array(True)}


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


def as_far_as_computed(graph: Graph, run: Run) -> Run:
    """Without what lay in the memory of the layers that a run which halted did not reach."""
    if HALTED not in run:
        return run

    def is_passed(operator: Operator) -> bool:
        if operator.may_halt and isinstance(branch := operator.operation, If):
            holds = run.get(key_of(operator.inputs[0]))
            return holds is not None and not (branch.then if holds else branch.otherwise).may_halt
        return not operator.may_halt

    unreached = {key_of(t) for each in dropwhile(is_passed, graph.operators) for t in each.outputs}
    return {key: values for key, values in run.items() if key not in unreached}


def with_halts(runs: Iterable[Run], halts: Sequence[bool]) -> tuple[Run, ...]:
    """`runs`, in the places of those that do not halt."""
    rest = iter(runs)
    return tuple(HALTED_RUN if halted else next(rest) for halted in halts)


def custom_operators(model: PlannedModel) -> list[str]:
    operations = (operator.operation for operator in model.graph.walk())
    return sorted({each.name for each in operations if isinstance(each, Custom)})
