"""Models and their checked layout: what the C, the reports and `verify` are made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snugfit.ir.graph import Graph, Source
from snugfit.ir.layout import Layout
from snugfit.ir.program import Entry
from snugfit.ir.tensor import Tensor

if TYPE_CHECKING:
    from snugfit.frontends.imported import ImportedModel


@dataclass(frozen=True)
class StreamedInput:
    """An input that the firmware hands over by rows."""

    position: int  # among the model's inputs; the entry has the callback there
    # The frame as it arrives. That is the model's own shape, except that an NCHW input may come
    # as NHCW: a row is then one line of each plane in turn.
    frame: Tensor
    interleaved: bool


@dataclass(frozen=True)
class Assignment:
    """Where one of the file's operators runs."""

    source: Source
    device: str
    reason: str  # empty if that is simply the default


@dataclass(frozen=True)
class ScopeCopies:
    """How many copies between memory scopes a model has."""

    before_folding: int
    after_folding: int


@dataclass(frozen=True, eq=False)
class Model:
    name: str  # the prefix of its C symbols
    path: Path
    imported: "ImportedModel"  # with its graph made canonical
    inputs: tuple[Tensor, ...]  # the graph's, less those that became state
    outputs: tuple[Tensor, ...]
    feedback: Mapping[Tensor, Tensor]  # for each input that became state, the output that feeds it
    entry: Entry  # in the layout's program; its inputs and outputs follow those above
    streamed: StreamedInput | None
    instructions: int  # estimated
    plain_peak: int  # bytes live at once in the file's order, with no technique used
    least_peak: int  # the same with all of them, whatever the instructions
    savings: Mapping[str, int]  # what each technique takes off that, on top of those before it
    signature: str | None  # of the file, if the user chose one
    assignments: tuple[Assignment, ...]
    scope_copies: ScopeCopies
    required_functions: tuple[str, ...]  # that its code calls and the firmware must supply

    @property
    def graph(self) -> Graph:
        return self.imported.graph

    @property
    def peak(self) -> int:
        """Of the chosen schedule, as the scheduler estimates it."""
        return self.plain_peak - sum(self.savings.values())


@dataclass(frozen=True, eq=False)
class PlannedModels:
    name: str  # the prefix of the files that the models share
    cpu: str
    optimize: str
    models: tuple[Model, ...]
    layout: Layout
    devices: Mapping[str, Mapping[str, Any]]  # what their backends add to plan.json, by name

    @property
    def required_functions(self) -> list[str]:
        return list(dict.fromkeys(name for m in self.models for name in m.required_functions))
