"""Models and their checked layout: what the C, the reports and `verify` are made from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from snugfit.backends import Backend
from snugfit.backends.cpu.code_estimate import estimate_code
from snugfit.backends.emitter import DeviceHarness, emitter_of
from snugfit.devices.constraints import Assignment
from snugfit.devices.scopes import ScopeCopies
from snugfit.estimates import Estimates
from snugfit.frontends.aliases import Aliases
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.request import Request
from snugfit.ir.graph import Graph, Source
from snugfit.ir.launch import Launch, Work
from snugfit.ir.layout import Step
from snugfit.ir.operations import While
from snugfit.ir.products import count_weights, multiply_accumulates
from snugfit.ir.program import Entry
from snugfit.ir.tensor import Tensor
from snugfit.ir.turns import count_turns
from snugfit.passes.chaining import Joint
from snugfit.planner import SolvedLayout
from snugfit.planner.tflm_arena import tflm_arena
from snugfit.tflm.obstacles import tflm_lacks


@dataclass(frozen=True)
class StreamedPort:
    """An input or output that passes through a callback, by rows."""

    position: int  # among the model's inputs or outputs; the entry has the callback there
    # The frame as it travels. That is the port's own shape, except that an NCHW image may go
    # as NHCW: a row is then one line of each plane in turn. And one long row may be cut in several.
    frame: Tensor
    interleaved: bool


@dataclass(frozen=True)
class ChangedPort:
    """An input or output of the library that is not as the file has it."""

    original: Tensor
    port: Tensor
    channels_last: bool

    @property
    def quantized(self) -> bool:
        return self.port.dtype is not self.original.dtype


@dataclass(frozen=True)
class HoppingPort:
    """An input of the library that is only the newest steps of the model's `window`."""

    window: Tensor
    axis: int
    hop: int  # in steps, like the next

    @property
    def length(self) -> int:
        return self.window.shape[self.axis]


@dataclass(frozen=True)
class Histories:
    """What a model with a window keeps of it from run to run. Sizes are bytes."""

    size: int
    window_size: int
    sizes: tuple[int, ...]  # of each way to keep results, from the fastest to the smallest
    keeps_results: bool  # of layers, and not only the window
    ends: tuple[Source, ...]  # the operators at which reuse ends, and which run in full
    stride: int  # a hop that is a multiple of it shifts every layer by whole steps


@dataclass(frozen=True)
class Hint:
    """Other options, as the command line spells them, and what they lead to."""

    options: tuple[str, ...]
    ram: int
    cycles: int | None = None  # if they change the hop; no options at all stand for no hop


@dataclass(frozen=True)
class Pruned:
    """What the technique pruning removed."""

    multiply_accumulates: int
    weights: int

    @classmethod
    def between(cls, before: Graph, after: Graph) -> "Pruned":
        old, new = (sum(multiply_accumulates(each.operators).values()) for each in (before, after))
        return cls(old - new, count_weights(before) - count_weights(after))


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A file as it was read. Only a chain has several, with labels, joints and new names."""

    path: Path
    request: Request  # with which to read it again
    imported: ImportedModel
    # Those that options may use: one that is a tensor's name in another file means that tensor.
    input_aliases: Aliases = field(default_factory=Aliases)
    output_aliases: Aliases = field(default_factory=Aliases)
    label: str | None = None  # in a chain; options may put it before a name
    state: Mapping[str, str] = field(default_factory=dict)  # --state, in its own names
    joints: tuple[Joint, ...] = ()  # that feed it
    renamed: Mapping[Tensor, Tensor] = field(default_factory=dict)  # its tensors, in the chain

    @property
    def inputs(self) -> dict[str, Tensor]:
        """By every name that options may use, like the next."""
        return self.input_aliases.known(self.imported.graph.inputs)

    @property
    def outputs(self) -> dict[str, Tensor]:
        return self.output_aliases.known(self.imported.graph.outputs)

    @property
    def pinnable(self) -> Iterator[Aliases]:
        """Its inputs' aliases and then its outputs', as they lead to the whole model's tensors."""
        prefixes = [""] if self.label is None else ["", f"{self.label}/"]
        for ports in (self.inputs, self.outputs):
            aliased = {x: self.renamed.get(t, t).name for x, t in ports.items() if x != t.name}
            yield Aliases({prefix + x: name for prefix in prefixes for x, name in aliased.items()})

    def unlabelled(self, name: str) -> str:
        """A name holds for each file that has it, unless a file's label stands before it."""
        return name if self.label is None else name.removeprefix(f"{self.label}/")


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """What is known of a model before it is scheduled."""

    name: str  # the prefix of its C symbols
    files: tuple[ModelFile, ...]
    signature: str | None  # of the file, if the user chose one
    imported: ImportedModel  # with its graph made canonical: what options and reports refer to
    inputs: tuple[Tensor, ...]  # the library's: the graph's, less those that became state
    outputs: tuple[Tensor, ...]
    changed_ports: Mapping[Tensor, ChangedPort]  # by the library's port
    hopping_ports: Mapping[Tensor, HoppingPort]  # likewise; any change above is to the window
    histories: Histories | None
    quantized_io: bool  # as asked for, like the next, whether or not a port changed
    channels_last: bool
    feedback: Mapping[Tensor, Tensor]  # for each input that became state, the output that feeds it
    streamed_input: StreamedPort | None
    streamed_output: StreamedPort | None
    assignments: tuple[Assignment, ...]
    scope_copies: ScopeCopies

    @property
    def graph(self) -> Graph:
        return self.imported.graph

    @property
    def path(self) -> Path:
        return self.files[0].path

    @cached_property
    def tflm_arena(self) -> int:
        """Each file of a chain would have an interpreter of its own."""
        return sum(tflm_arena(file.imported) for file in self.files)

    @cached_property
    def tflm_can_run(self) -> bool:
        """If not, `tflm_arena` is only a yardstick for the scheduler, and is not shown to users."""
        return len(self.files) == 1 and self.imported.is_tflite and not tflm_lacks(self.imported)

    @property
    def state_beyond_tflm(self) -> int:
        """Firmware that uses TFLite Micro keeps a window too, but no other history."""
        return self.histories.size - self.histories.window_size if self.histories else 0


@dataclass(frozen=True, eq=False, kw_only=True)
class PlannedModel(Model):
    entry: Entry  # in the layout's program; its inputs and outputs follow the model's
    cycles: int  # estimated, like the next two
    waits: int  # those of them that go to slow memories
    instructions: int
    computed: Graph  # what the passes left for the kernels to do
    pruned: Pruned
    plain_peak: int  # bytes live at once in the file's order, with no technique used
    least_peak: int | None  # the same with all of them, whatever the cycles; if RAM is the goal
    savings: Mapping[str, int]  # what each technique takes off that, on top of those before it
    spent: int  # what scratch for speed adds again

    @property
    def peak(self) -> int:
        """Of the chosen schedule, as the scheduler estimates it."""
        return self.plain_peak - sum(self.savings.values()) + self.spent


@dataclass(frozen=True, eq=False)
class PlannedModels:
    name: str  # the prefix of the files that the models share
    cpu: str
    optimize: str
    models: tuple[PlannedModel, ...]
    layout: SolvedLayout
    backends: Mapping[str, Backend]  # by device name
    estimates: Estimates

    @cached_property
    def devices(self) -> dict[str, Mapping[str, Any]]:
        """What their backends add to plan.json, by name."""
        return {name: backend.describe(self.layout) for name, backend in self.backends.items()}

    @cached_property
    def harnesses(self) -> dict[DeviceHarness, Step]:
        """Those of the devices in use, each with a step that needs it."""
        offered = {name: backend.harness() for name, backend in self.backends.items()}
        steps = (step for step in self.layout.steps if isinstance(step.statement, Launch))
        return {harness: step for step in steps if (harness := offered[step.statement.device])}

    @cached_property
    def code(self) -> int:
        """Estimated bytes of flash beside the constants."""
        return round(estimate_code(self.layout.launches), -2)

    @property
    def tflm_ram(self) -> int | None:
        """What TFLite Micro needs for the same tensors and state, if it can run every model."""
        if not all(model.tflm_can_run for model in self.models):
            return None
        state = self.layout.state - sum(model.state_beyond_tflm for model in self.models)
        return max(model.tflm_arena for model in self.models) + state

    def limits_of_estimate(self, model: PlannedModel) -> Iterator[str]:
        """What its cycles leave out."""
        if not model.waits:
            yield "no memory waits"
        launches = self.layout.launches_in(model.name)
        if any(x.device != model.entry.host for x in launches):
            yield "the CPU's share alone"
        elif any(x.kernel.work == Work() for x in launches):
            yield "only Snugfit's own kernels"
        loops = (each for each in model.computed.walk() if isinstance(each.operation, While))
        if any(count_turns(loop) is None for loop in loops):
            yield "one turn of each loop that depends on the data"

    @property
    def libraries(self) -> tuple[str, ...]:
        """That its kernels must be linked with."""
        emitters = filter(None, map(emitter_of, self.layout.launches))
        return tuple(dict.fromkeys(name for emitter in emitters for name in emitter.libraries))
