"""Finds the tensors that the options name, and refuses options that they cannot honour."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from snugfit.devices.sharing import kept_apart
from snugfit.errors import InputError, unknown_name
from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.limits import MAX_TENSOR_SIZE, check_limit
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows, WriteRows
from snugfit.ir.tensor import Tensor
from snugfit.options import STATE_POOL, Io, Settings
from snugfit.passes.boundary import largest
from snugfit.passes.hops.window import time_axis
from snugfit.planned import ModelFile
from snugfit.schedule import Boundary


def share_names(files: Sequence[ModelFile], pins: Container[str]) -> list[ModelFile]:
    """With the aliases that options may use: a tensor's name, in any file, keeps its meaning."""
    graphs = [file.imported.graph for file in files]
    pinned = {t.name for graph in graphs for t in graph.tensors if t.name in pins}
    inputs = pinned | {t.name for graph in graphs for t in graph.inputs}
    outputs = pinned | {t.name for graph in graphs for t in graph.outputs}
    return [
        replace(
            file,
            input_aliases=file.imported.input_aliases.without(inputs),
            output_aliases=file.imported.output_aliases.without(outputs),
        )
        for file in files
    ]


def resolve_aliases(files: Sequence[ModelFile], settings: Settings) -> Settings:
    """With the names that one model's tensors have, so that no later stage knows of aliases."""
    pins = settings.pins
    for file in files:
        for aliases in file.pinnable:
            pins = {**pins, **aliases.resolve("--pin", pins)}
    kept = tuple(map(files[0].input_aliases.meaning, settings.keep_inputs))
    if (pins, kept) == (settings.pins, settings.keep_inputs):
        return settings  # with its backends, which remember what they have worked out
    return replace(settings, pins=pins, keep_inputs=kept)


def bind_state(file: ModelFile) -> dict[Tensor, Tensor]:
    """For each input that becomes state, the output that feeds it."""
    imported, outputs = file.imported, file.outputs
    # The output has said which file is meant, so all of that file's aliases hold.
    inputs = imported.input_aliases.known(imported.graph.inputs)
    feedback: dict[Tensor, Tensor] = {}
    for output_name, name in file.state.items():
        if name not in inputs:
            raise InputError(unknown_name("input", name, inputs))
        output, fed = outputs[output_name], inputs[name]
        if feedback.setdefault(fed, output) is not output or fed.count != output.count:
            raise InputError(
                f"output {imported.output_aliases.describe(output)} cannot feed "
                f"{imported.input_aliases.describe(fed)}: an input takes one output of its size"
            )
    if feedback and set(feedback.values()) == set(imported.graph.outputs):
        raise InputError(f"with that --state, {file.path} would have no outputs left")
    return feedback


def bind_hop(graph: Graph, settings: Settings, file: ModelFile) -> dict[Tensor, int]:
    """The windows, with their time axes: the largest input, and any others of its rank that are as
    long in time, such as a second sensor's."""
    if settings.hop is None:
        return {}
    window, chosen = _frame(graph.inputs, "input", file.path, "take by hops"), settings.time_axis
    rank, described = len(window.shape), f"input {file.imported.input_aliases.describe(window)}"
    if chosen is not None and not -rank <= chosen < rank:
        raise InputError(f"--time-axis is {chosen}, but {described} has no such axis")
    axis = time_axis(window) if chosen is None else chosen % rank
    if axis is None or window.shape[axis] == 1:
        where = "" if axis is None else f" on axis {axis}"
        raise InputError(f"{described} has one step{where}, so it is no window for --hop")
    if window.quantization and window.quantization.per_channel:
        raise InputError(f"{described} has several scales; --hop needs one")
    step = window.size // window.shape[axis]
    check_limit(f"a hop of {described}", step * settings.hop, MAX_TENSOR_SIZE)
    alike = (
        t for t in graph.inputs if len(t.shape) == rank and t.shape[axis] == window.shape[axis]
    )
    return dict.fromkeys(alike, axis)


def check_streams(graph: Graph, settings: Settings, file: ModelFile) -> None:
    if settings.stream_input:
        frame = _frame(graph.inputs, "input", file.path)
        if frame.name in settings.keep_inputs:
            name = file.imported.input_aliases.label(frame)
            raise InputError(f"input {name!r} is streamed, so there is no copy of it to keep")
    if settings.stream_output:
        _frame(graph.outputs, "output", file.path)


def _frame(ports: Sequence[Tensor], kind: str, path: Path, use: str = "stream") -> Tensor:
    if not any(port.size for port in ports):
        raise InputError(f"{path} has no {kind} to {use}")
    return ports[largest(ports)]


def bind_boundary(
    graph: Graph, unassigned: Graph, settings: Settings, model: ImportedModel
) -> Boundary:
    """`graph` has its devices and copies. `unassigned` is what it was before it got them."""
    board, host = settings.board, settings.cpu.name
    borrowed = {*graph.inputs, *graph.outputs} if settings.io is Io.CALLER else set()
    borrowed |= {op.inputs[0] for op in graph.operators if isinstance(op.operation, ReadRows)}
    borrowed |= {op.output for op in graph.operators if isinstance(op.operation, WriteRows)}
    pins = {t: settings.pins[t.name] for t in graph.tensors if t.name in settings.pins}
    used = {t.name for t in unassigned.tensors}
    if merged := (used & settings.pins.keys()) - {t.name for t in pins}:
        raise InputError(
            f"{min(merged)!r} cannot be pinned: it exists only inside an accelerator's part "
            "of the model; move an operator that uses it to the CPU with --place"
        )
    if settings.io is Io.CALLER and (owned := [t for t in pins if t in borrowed]):
        aliases = model.input_aliases if owned[0] in graph.inputs else model.output_aliases
        name = aliases.label(owned[0])
        raise InputError(f"{name!r} cannot be pinned: with --io caller it is the caller's memory")
    if not board.can_hold_state(host):
        pins = {t: STATE_POOL.name for t in graph.tensors if t.variable} | pins
    return Boundary(
        borrowed=borrowed,
        preserved={tensor for tensor in graph.inputs if tensor.name in settings.keep_inputs},
        pins=pins,
        alignment=max((p.alignment for p in board.workspace_pools if not p.reserved), default=1),
        host=host,
        apart=kept_apart(graph, settings.devices, settings.pins),
        zeroed_pool=STATE_POOL.name if _needs_state_pool(graph, settings) else None,
        io_pools=board.io_pools,
    )


def _needs_state_pool(graph: Graph, settings: Settings) -> bool:
    """Start-up code zeroes .bss, and need not touch any other section."""
    board = settings.board
    state = [tensor for tensor in graph.tensors if tensor.variable]
    pinned = {settings.pins.get(tensor.name) for tensor in state}
    offered = (p for p in board.workspace_pools if p.name in pinned or not p.reserved)
    return bool(state) and (
        not board.can_hold_state(settings.cpu.name)
        or any(pool.section and not pool.external for pool in offered)
    )
