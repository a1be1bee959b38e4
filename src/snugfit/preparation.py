"""One model on its way from the file to the scheduler, under the user's settings."""

from collections.abc import Set
from functools import cached_property
from pathlib import Path

from snugfit import passes
from snugfit.backends import recognize_compiled
from snugfit.devices.assignment import AssignedGraph, assign_devices
from snugfit.devices.routing import Routing, route
from snugfit.errors import InputError, unknown_name
from snugfit.frontends import read_model
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows
from snugfit.ir.plan import StreamedInput
from snugfit.ir.tensor import Tensor
from snugfit.options import STATE_POOL, Io, Settings
from snugfit.schedule import Boundary, Technique


class PreparedModel:
    def __init__(self, name: str, path: Path, settings: Settings) -> None:
        self.name = name
        self.path = path
        self.original = read_model(path, settings.request)
        self._settings = settings

    def graphs(self, techniques: Set[Technique]) -> list[Graph]:
        graph = self._folded if Technique.FOLDING in techniques else self._graph
        forms = [graph]
        if Technique.VIEWS in techniques and techniques & {Technique.OVERLAP, Technique.STREAMING}:
            keep = {*self.boundary.pins, *self.boundary.apart}
            forms += filter(
                None, [passes.swap_height_and_width(graph, self._settings.cpu.name, keep)]
            )
        return forms

    @property
    def needs_state_pool(self) -> bool:
        """Start-up code zeroes .bss, and need not touch any other section."""
        board = self._settings.board
        state = [tensor for tensor in self.placement.graph.tensors if tensor.variable]
        pinned = {self._settings.pins.get(tensor.name) for tensor in state}
        offered = (p for p in board.workspace_pools if p.name in pinned or not p.reserved)
        return bool(state) and (
            not board.can_hold_state(self._settings.cpu.name)
            or any(pool.section and not pool.external for pool in offered)
        )

    @cached_property
    def feedback(self) -> dict[Tensor, Tensor]:
        inputs = {tensor.name: tensor for tensor in self.original.inputs}
        outputs = {tensor.name: tensor for tensor in self.original.outputs}
        feedback: dict[Tensor, Tensor] = {}
        for output, fed in self._settings.state.items():
            if output in outputs:
                if fed not in inputs:
                    raise InputError(unknown_name("input", fed, inputs))
                if inputs[fed] in feedback or inputs[fed].count != outputs[output].count:
                    raise InputError(
                        f"output {outputs[output].describe()} cannot feed "
                        f"{inputs[fed].describe()}: an input takes one output of its size"
                    )
                feedback[inputs[fed]] = outputs[output]
        if feedback and set(feedback.values()) == set(self.original.outputs):
            raise InputError(f"with that --state, {self.path} would have no outputs left")
        return feedback

    @cached_property
    def stateful(self) -> Graph:
        return passes.feed_back(self.original, self.feedback) if self.feedback else self.original

    def _tidy(self, graph: Graph) -> Graph:
        graph = passes.give_scratch(graph, self._settings.custom_scratch)
        return passes.separate_outputs(passes.remove_dead_code(graph))

    @cached_property
    def _frame(self) -> Tensor | None:
        """The input to stream: the largest, as a camera's frame is."""
        if not self._settings.stream_input:
            return None
        frame = max(self.stateful.inputs, key=lambda tensor: tensor.size, default=None)
        if frame is None or not frame.size:
            raise InputError(f"{self.path} has no input to stream")
        if frame.name in self._settings.keep_inputs:
            raise InputError(f"input {frame.name!r} is streamed, so there is no copy of it to keep")
        return frame

    @cached_property
    def _tidied(self) -> Graph:
        return passes.everywhere(self._tidy, self.stateful)

    @cached_property
    def placement(self) -> AssignedGraph:
        graph = passes.everywhere(recognize_compiled, self._tidied)
        return assign_devices(graph, self._settings.devices, self._settings.places)

    @property
    def _graph(self) -> Graph:
        return self.routing.graph

    @cached_property
    def routing(self) -> Routing:
        graph = self.placement.graph
        for backend in self._settings.backends.values():
            graph = passes.everywhere(backend.prepare, graph)
        if self._frame:
            graph = passes.stream_input(graph, self._frame)
        return route(graph, self._settings.devices, self._settings.pins)

    @cached_property
    def _folded(self) -> Graph:
        keep = self.boundary.pins.keys()
        fused = passes.everywhere(lambda graph: passes.fuse_activations(graph, keep), self._graph)
        folded = passes.everywhere(lambda graph: passes.fold_padding(graph, keep), fused)
        return passes.everywhere(lambda graph: passes.fold_flattening(graph, keep), folded)

    @cached_property
    def streamed(self) -> StreamedInput | None:
        if self._frame is None:
            return None
        reading = self._graph.operators[0]
        assert isinstance(reading.operation, ReadRows)
        position = self.stateful.inputs.index(self._frame)
        return StreamedInput(position, reading.output, reading.output is not self._frame)

    @cached_property
    def boundary(self) -> Boundary:
        graph, settings = self._graph, self._settings
        borrowed = {*graph.inputs, *graph.outputs} if settings.io is Io.CALLER else set()
        if self.streamed:
            borrowed.add(graph.inputs[self.streamed.position])
        pins = {t: settings.pins[t.name] for t in graph.tensors if t.name in settings.pins}
        used = {t.name for t in self._tidied.tensors}
        if merged := (used & settings.pins.keys()) - {t.name for t in pins}:
            raise InputError(
                f"{min(merged)!r} cannot be pinned: it exists only inside an accelerator's part "
                "of the model; move an operator that uses it to the CPU with --place"
            )
        if settings.io is Io.CALLER and (owned := [t for t in pins if t in borrowed]):
            raise InputError(
                f"{owned[0].name!r} cannot be pinned: with --io caller it is the caller's memory"
            )
        if not settings.board.can_hold_state(settings.cpu.name):
            pins = {t: STATE_POOL.name for t in graph.tensors if t.variable} | pins
        return Boundary(
            borrowed,
            {tensor for tensor in graph.inputs if tensor.name in settings.keep_inputs},
            pins,
            max((p.alignment for p in settings.board.workspace_pools if not p.reserved), default=1),
            settings.cpu.name,
            self.routing.apart,
            zeroed_pool=STATE_POOL.name if self.needs_state_pool else None,
            io_pools=settings.board.io_pools,
        )
