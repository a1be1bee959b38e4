"""All that is particular to a kind of device."""

from collections.abc import Iterable
from dataclasses import replace
from pkgutil import resolve_name

from snugfit.backends import ethosu, opencl
from snugfit.backends.backend import Backend
from snugfit.backends.cpu.backend import CpuBackend
from snugfit.board import Board, Device
from snugfit.board.model import canonical
from snugfit.cores import CORES, find_core
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from snugfit.ir.operations import Custom

__all__ = ["Backend", "backend_for", "recognize_compiled", "with_own_devices"]

# The backend of each kind of device but the cores. It is imported only for a board that has one.
_BACKENDS = {
    **dict.fromkeys(ethosu.KINDS, "snugfit.backends.ethosu.backend:EthosUBackend"),
    opencl.KIND: "snugfit.backends.opencl.backend:OpenClBackend",
    "dma": "snugfit.backends.dma:DmaBackend",
}
# The custom operators that devices' own compilers write, by name.
_COMPILED = {ethosu.CUSTOM_NAME: ethosu.as_compiled}


def recognize_compiled(graph: Graph) -> Graph:
    """Code that was compiled for a device is not the firmware's to define, on any board.

    It becomes opaque: any CPU can plan it, and only that device's backend can run it.
    """
    operators = (
        _COMPILED[custom.name](operator)
        if isinstance(custom := operator.operation, Custom) and custom.name in _COMPILED
        else operator
        for operator in graph.operators
    )
    return replace(graph, operators=tuple(operators))


def with_own_devices(board: Board, cpu: Device, graphs: Iterable[Graph]) -> Board:
    """A board that names no devices gains the NPU whose commands the graphs hold."""
    if board.devices != Board().devices:
        return board
    kinds = {kind for graph in graphs for kind in ethosu.kinds_compiled_for(graph)}
    if len(kinds) > 1:
        raise InputError(
            f"Vela compiled these models for {' and '.join(sorted(kinds))}, but one driver takes "
            "only one kind of commands; compile them for the same NPU, or one at a time"
        )
    own = [Device("npu", kind) for kind in kinds if kind in ethosu.KINDS]
    return replace(board, devices=(cpu, *own)) if own else board


def backend_for(
    device: Device,
    board: Board,
    host: str = "cpu",
    saves_ram: bool = True,
    reuses_memory: bool = True,
) -> Backend:
    """Raises `InputError` for an unknown kind."""
    if find_core(device.kind):
        return CpuBackend(device, board)
    kind = canonical(device.kind).replace("_", "-")
    if kind not in _BACKENDS:
        known = ", ".join([*(core.name for core in CORES), *_BACKENDS])
        raise InputError(
            f"device {device.name!r} is of an unknown kind, {device.kind!r}; choose one of {known}"
        )
    backend: type[Backend] = resolve_name(_BACKENDS[kind])
    return backend(replace(device, kind=kind), board, host, saves_ram, reuses_memory)
