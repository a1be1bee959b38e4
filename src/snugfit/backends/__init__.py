"""All that is particular to a kind of device."""

from dataclasses import replace

from snugfit.backends import ethosu, opencl
from snugfit.backends.backend import Backend
from snugfit.backends.cpu.backend import CpuBackend
from snugfit.backends.dma import DmaBackend
from snugfit.board import Board, Device
from snugfit.board.model import canonical
from snugfit.cores import CORES, find_core
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from snugfit.ir.operations import Custom

__all__ = ["Backend", "backend_for", "recognize_compiled"]

_KINDS = (*(core.name for core in CORES), *ethosu.KINDS, opencl.KIND, "dma")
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
    kind = canonical(device.kind)
    if find_core(device.kind):
        return CpuBackend(device, board)
    if kind == "dma":
        return DmaBackend(device, board)
    if kind == opencl.KIND:
        from snugfit.backends.opencl.backend import OpenClBackend

        return OpenClBackend(device, board, host, saves_ram)
    for known in (each for each in ethosu.KINDS if canonical(each) == kind):
        from snugfit.backends.ethosu.backend import EthosUBackend

        return EthosUBackend(replace(device, kind=known), board, host, saves_ram)
    raise InputError(
        f"device {device.name!r} is of an unknown kind, {device.kind!r}; "
        f"choose one of {', '.join(_KINDS)}"
    )
