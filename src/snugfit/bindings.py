"""Finds the tensors that the options name, and refuses options that they cannot honour."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from snugfit.devices.sharing import kept_apart
from snugfit.errors import InputError, unknown_name
from snugfit.frontends.limits import MAX_TENSOR_SIZE, check_limit
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows, WriteRows
from snugfit.ir.tensor import Tensor
from snugfit.options import STATE_POOL, Io, Settings
from snugfit.passes.boundary import largest
from snugfit.passes.hops.window import time_axis
from snugfit.schedule import Boundary


def bind_state(graph: Graph, state: Mapping[str, str], path: Path) -> dict[Tensor, Tensor]:
    """For each input that becomes state, the output that feeds it."""
    inputs = {tensor.name: tensor for tensor in graph.inputs}
    outputs = {tensor.name: tensor for tensor in graph.outputs}
    feedback: dict[Tensor, Tensor] = {}
    for output, fed in state.items():
        if output in outputs:
            if fed not in inputs:
                raise InputError(unknown_name("input", fed, inputs))
            if inputs[fed] in feedback or inputs[fed].count != outputs[output].count:
                raise InputError(
                    f"output {outputs[output].describe()} cannot feed "
                    f"{inputs[fed].describe()}: an input takes one output of its size"
                )
            feedback[inputs[fed]] = outputs[output]
    if feedback and set(feedback.values()) == set(graph.outputs):
        raise InputError(f"with that --state, {path} would have no outputs left")
    return feedback


def bind_hop(graph: Graph, settings: Settings, path: Path) -> dict[Tensor, int]:
    """The windows, with their time axes: the largest input, and any others of its rank that are as
    long in time, such as a second sensor's."""
    if settings.hop is None:
        return {}
    window, chosen = _frame(graph.inputs, "input", path, "take by hops"), settings.time_axis
    rank = len(window.shape)
    if chosen is not None and not -rank <= chosen < rank:
        raise InputError(f"--time-axis is {chosen}, but input {window.describe()} has no such axis")
    axis = time_axis(window) if chosen is None else chosen % rank
    if axis is None or window.shape[axis] == 1:
        where = "" if axis is None else f" on axis {axis}"
        raise InputError(
            f"input {window.describe()} has one step{where}, so it is no window for --hop"
        )
    if window.quantization and window.quantization.per_channel:
        raise InputError(f"input {window.describe()} has several scales; --hop needs one")
    step = window.size // window.shape[axis]
    check_limit(f"a hop of input {window.describe()}", step * settings.hop, MAX_TENSOR_SIZE)
    alike = (
        t for t in graph.inputs if len(t.shape) == rank and t.shape[axis] == window.shape[axis]
    )
    return dict.fromkeys(alike, axis)


def check_streams(graph: Graph, settings: Settings, path: Path) -> None:
    if settings.stream_input:
        frame = _frame(graph.inputs, "input", path)
        if frame.name in settings.keep_inputs:
            raise InputError(f"input {frame.name!r} is streamed, so there is no copy of it to keep")
    if settings.stream_output:
        _frame(graph.outputs, "output", path)


def _frame(ports: Sequence[Tensor], kind: str, path: Path, use: str = "stream") -> Tensor:
    if not any(port.size for port in ports):
        raise InputError(f"{path} has no {kind} to {use}")
    return ports[largest(ports)]


def bind_boundary(graph: Graph, unassigned: Graph, settings: Settings) -> Boundary:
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
        raise InputError(
            f"{owned[0].name!r} cannot be pinned: with --io caller it is the caller's memory"
        )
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
