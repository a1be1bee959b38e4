"""Gathers the NPU's operators into as few parts as the data flow allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from snugfit.frontends.tflite.reader import Origin
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Reshape
from snugfit.ir.tensor import Tensor


@dataclass(frozen=True, eq=False)
class Segment:
    """Operators of a graph, in running order."""

    graph: Graph
    operators: tuple[Operator, ...]

    @property
    def origins(self) -> list[Origin]:
        origins = dict.fromkeys(operator.origin for operator in self.operators)
        return [origin for origin in origins if isinstance(origin, Origin)]

    @property
    def only_reshapes(self) -> bool:
        return all(operator.operation == Reshape() for operator in self.operators)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        made = {tensor for operator in self.operators for tensor in operator.outputs}
        read = dict.fromkeys(tensor for operator in self.operators for tensor in operator.inputs)
        return tuple(tensor for tensor in read if tensor not in made and tensor.data is None)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        own = set(self.operators)
        return tuple(
            tensor
            for operator in self.operators
            for tensor in operator.outputs
            if tensor in self.graph.outputs or not own.issuperset(self.graph.consumers[tensor])
        )


def source_operators(graph: Graph) -> list[Segment]:
    """A run for each of the file's operators, which may have become several of ours."""
    groups = groupby(graph.operators, lambda operator: operator.origin or operator)
    return [Segment(graph, tuple(operators)) for _, operators in groups]


def merged(runs: Sequence[Segment]) -> Segment:
    return Segment(runs[0].graph, tuple(operator for run in runs for operator in run.operators))


def turns(graph: Graph, device: str) -> list[Segment]:
    """The graph as runs that are, in turn, all on the device and all off it.

    Each operator takes its side's earliest turn that follows all that it depends on. No edge leads
    back to an earlier turn, so merging a turn's operators makes no cycle.
    """
    made_in: dict[Tensor, int] = {}
    last_effect = 0
    numbered = []
    for run in source_operators(graph):
        effects = any(operator.has_effects for operator in run.operators)
        turn = max((last_effect * effects, *(made_in.get(tensor, 0) for tensor in run.inputs)))
        turn += turn % 2 != all(operator.device == device for operator in run.operators)
        made_in |= {tensor: turn for operator in run.operators for tensor in operator.outputs}
        last_effect = turn if effects else last_effect
        numbered.append((turn, run))
    numbered.sort(key=lambda each: each[0])
    groups = groupby(numbered, lambda each: each[0])
    return [merged([run for _, run in group]) for _, group in groups]
