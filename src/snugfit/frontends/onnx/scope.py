"""Names and what they stand for, in a graph, a subgraph or a function's body."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import onnx

from snugfit.errors import InputError
from snugfit.frontends.builder import GraphBuilder
from snugfit.ir.graph import Source
from snugfit.ir.tensor import Tensor


@dataclass(frozen=True)
class Scope:
    builder: GraphBuilder
    opsets: Mapping[str, int]
    values: ChainMap[str, Tensor] = field(default_factory=ChainMap)
    declared: Mapping[str, onnx.TypeProto] = field(default_factory=dict)
    attributes: Mapping[str, onnx.AttributeProto] = field(default_factory=dict)  # of a call
    owner: Source | None = None  # the node whose subgraph or body this is
    depth: int = 0
    absent: frozenset[str] = frozenset()  # optional inputs that a call left out

    def label(self, name: str) -> str:
        """Inner names are unique only in their scope, so they go by their owner's too."""
        return f"{self.owner.name}/{name}" if self.owner else name

    def value(self, name: str, reader: object) -> Tensor:
        if name not in self.values:
            raise InputError(f"{reader} reads {name!r}, which nothing defines")
        return self.values[name]


@dataclass(frozen=True)
class OnnxNode:
    proto: onnx.NodeProto
    source: Source
    inputs: tuple[Tensor | None, ...]
    attributes: Mapping[str, onnx.AttributeProto]  # with references to a call's resolved


def domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def outer_names(graph: onnx.GraphProto) -> list[str]:
    """What a subgraph reads from the scopes around it."""
    own = {value.name for value in graph.input} | {value.name for value in graph.initializer}
    own.update(name for node in graph.node for name in node.output)
    used = [name for node in graph.node for name in names_read(node)]
    used += [value.name for value in graph.output]
    return [name for name in dict.fromkeys(used) if name not in own]


def names_read(node: onnx.NodeProto) -> list[str]:
    graphs = [attribute.g for attribute in node.attribute if attribute.HasField("g")]
    return [*filter(None, node.input), *(name for graph in graphs for name in outer_names(graph))]


def running_order(nodes: Sequence[onnx.NodeProto]) -> Sequence[int]:
    """The file's own order where it is valid, as ONNX asks but not every exporter ensures."""
    producers = {name: index for index, node in enumerate(nodes) for name in node.output}
    needs = {
        index: [producers[name] for name in names_read(node) if name in producers]
        for index, node in enumerate(nodes)
    }
    if all(earlier < index for index, needed in needs.items() for earlier in needed):
        return range(len(nodes))
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise InputError(f"operator {error.args[1][0]} depends on its own result") from error
