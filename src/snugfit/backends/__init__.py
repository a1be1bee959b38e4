"""All that is particular to a kind of device."""

from dataclasses import replace
from pkgutil import resolve_name

from snugfit.backends import ethosu, opencl
from snugfit.backends.backend import Backend
from snugfit.board import Board, Device
from snugfit.board.model import canonical
from snugfit.cores import CORES, find_core
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from snugfit.ir.operations import Custom

__all__ = ["Backend", "backend_for", "recognize_compiled"]

# Each backend, with its kinds of device. It is imported only for a board that has one.
_BACKENDS = {
    "snugfit.backends.cpu.backend:CpuBackend": [core.name for core in CORES],
    "snugfit.backends.ethosu.backend:EthosUBackend": ethosu.KINDS,
    "snugfit.backends.opencl.backend:OpenClBackend": [opencl.KIND],
    "snugfit.backends.dma:DmaBackend": ["dma"],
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


def backend_for(device: Device, board: Board, host: str = "cpu", saves_ram: bool = True) -> Backend:
    """Raises `InputError` for an unknown kind."""
    kind = canonical(device.kind).replace("_", "-")
    core = find_core(kind)  # which knows its aliases too
    for name, kinds in _BACKENDS.items():
        if (core.name if core else kind) in kinds:
            backend: type[Backend] = resolve_name(name)
            return backend(replace(device, kind=kind), board, host, saves_ram)
    known = ", ".join(each for kinds in _BACKENDS.values() for each in kinds)
    raise InputError(
        f"device {device.name!r} is of an unknown kind, {device.kind!r}; choose one of {known}"
    )
