"""A network as operators over tensors."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from snugfit.errors import quoted
from snugfit.ir.operations import Custom, Halt, Opaque, Operation, ReadRows
from snugfit.ir.tensor import Tensor
from snugfit.ir.virtual_device import Signature, VirtualDevice


@dataclass(frozen=True)
class Source:
    """What an operator was in the model file. Survives every rewrite."""

    type: str
    name: str  # TFLite operators have none, and go by their first output's
    index: int | None  # None for one that the compiler added

    def __str__(self) -> str:
        what = f"{self.type} {quoted(self.name)}"
        return what if self.index is None else f"operator {self.index} ({what})"


class FileRecord(Protocol):
    """A frontend's record of the file's operator, from which it can write that out again."""

    def substituted(self, tensors: Mapping[Tensor, Tensor]) -> "FileRecord": ...


@dataclass(frozen=True, eq=False)
class Operator:
    operation: Operation
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    source: Source
    device: str | None = None  # by name; None until devices are planned
    signature: Signature | None = None
    # Operators that one source operator became share it.
    origin: FileRecord | None = field(default=None, repr=False)
    is_ordered: bool = False  # its error would end the run, so it must wait for effects before it

    @cached_property
    def annotations(self) -> Signature:
        """Its signature, or one that is all open."""
        anywhere = (VirtualDevice(),)
        return self.signature or Signature(
            anywhere * len(self.inputs), anywhere * len(self.outputs)
        )

    @property
    def output(self) -> Tensor:
        """The result of an operator that has exactly one."""
        (only,) = self.outputs
        return only

    @cached_property
    def has_effects(self) -> bool:
        """Whether it must run even if unread, and keep its order among others like it."""
        return (
            isinstance(self.operation, Custom)
            or self.is_ordered
            or self.operation.keeps_order
            or (isinstance(self.operation, Opaque) and self.operation.effects)
            or any(tensor.variable for tensor in self.inputs)
            or any(op.has_effects for graph in self.subgraphs.values() for op in graph.operators)
        )

    @cached_property
    def may_halt(self) -> bool:
        """Whether a run can end here. What is moved across it would run more often, or less."""
        inner = (graph.may_halt for graph in self.subgraphs.values())
        return isinstance(self.operation, Halt) or any(inner)

    @property
    def subgraphs(self) -> dict[str, "Graph"]:
        """By the name of the operation's field."""
        return {name: x for name, x in vars(self.operation).items() if isinstance(x, Graph)}

    def substituted(self, tensors: Mapping[Tensor, Tensor]) -> "Operator":
        """With other tensors in place of some of its inputs and outputs."""
        inputs = tuple(tensors.get(tensor, tensor) for tensor in self.inputs)
        outputs = tuple(tensors.get(tensor, tensor) for tensor in self.outputs)
        return replace(self, inputs=inputs, outputs=outputs)

    def with_subgraphs(self, rewrite: Callable[["Graph"], "Graph"]) -> "Operator":
        graphs = {name: rewrite(graph) for name, graph in self.subgraphs.items()}
        return replace(self, operation=replace(self.operation, **graphs)) if graphs else self


@dataclass(frozen=True, eq=False)
class Graph:
    """Operators stand in an order in which they can run."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    operators: tuple[Operator, ...]

    @cached_property
    def producers(self) -> dict[Tensor, Operator]:
        return {tensor: operator for operator in self.operators for tensor in operator.outputs}

    @cached_property
    def consumers(self) -> defaultdict[Tensor, list[Operator]]:
        """Each tensor's readers, once each and in order."""
        readers: defaultdict[Tensor, list[Operator]] = defaultdict(list)
        for operator in self.operators:
            for tensor in dict.fromkeys(operator.inputs):
                readers[tensor].append(operator)
        return readers

    def substituted(self, new: Mapping[Tensor, Tensor]) -> "Graph":
        """With other tensors in the place of some, wherever they stand outside subgraphs."""
        inputs = tuple(new.get(tensor, tensor) for tensor in self.inputs)
        outputs = tuple(new.get(tensor, tensor) for tensor in self.outputs)
        origins = {x.origin: x.origin and x.origin.substituted(new) for x in self.operators}
        operators = (replace(x.substituted(new), origin=origins[x.origin]) for x in self.operators)
        return Graph(inputs, outputs, tuple(operators))

    @cached_property
    def live_operators(self) -> tuple[Operator, ...]:
        """Those that have effects, or on which an output or an effect depends."""
        needed = set(self.outputs)
        live = []
        for operator in reversed(self.operators):
            # The firmware is promised a call for each row, whether or not the frame is used.
            observed = operator.has_effects or isinstance(operator.operation, ReadRows)
            if observed or not needed.isdisjoint(operator.outputs):
                needed.update(operator.inputs)
                live.append(operator)
        return tuple(reversed(live))

    @property
    def may_halt(self) -> bool:
        return any(operator.may_halt for operator in self.operators)

    def walk(self, *, only_live: bool = False) -> Iterator[Operator]:
        """Every operator, those of subgraphs too."""
        for operator in self.live_operators if only_live else self.operators:
            yield operator
            for graph in operator.subgraphs.values():
                yield from graph.walk(only_live=only_live)

    @cached_property
    def tensors(self) -> tuple[Tensor, ...]:
        """Every tensor, in order of first mention."""
        used = (tensor for op in self.operators for tensor in (*op.inputs, *op.outputs))
        return tuple(dict.fromkeys((*self.inputs, *used, *self.outputs)))
