"""What a frontend gives: a graph, and the facts about its file that no graph carries."""

from collections.abc import Set
from dataclasses import dataclass, field

from snugfit.frontends.aliases import Aliases
from snugfit.frontends.budget import Budget
from snugfit.ir.graph import Graph, Operator


@dataclass(frozen=True)
class BoundAxis:
    """An input's axis that the file leaves open, and the length that it got by default."""

    input: str
    axis: int
    length: int


@dataclass(frozen=True, eq=False)
class ImportedModel:
    graph: Graph
    budget: Budget  # what is left of it; a pass that makes constants pays from here too
    # Whether it is as the kernels want it: channels last, and with quantized operators that
    # compute in integers. Otherwise the first passes make it so.
    canonical: bool
    # By name, the float inputs and outputs that the file converts to or from uint8. Once the
    # graph is canonical, it has int8 there.
    unsigned_ports: Set[str] = frozenset()
    bound_axes: tuple[BoundAxis, ...] = ()
    signature: str | None = None  # None if the file has none for this subgraph
    other_signatures: tuple[str, ...] = ()
    input_aliases: Aliases = field(default_factory=Aliases)  # from that signature, like the next
    output_aliases: Aliases = field(default_factory=Aliases)
    is_tflite: bool = False
    remarks: tuple[str, ...] = ()  # sentences for the summary, on how the file was read
    as_filed: Graph | None = None  # a TFLite file's own operators and tensors, with none folded
    filed_operators: tuple[Operator, ...] = ()  # those, and the ones in its branches and loops
