"""All that is particular to a kind of device."""

from dataclasses import replace

from snugfit.backends import ethosu, opencl
from snugfit.backends.backend import Backend
from snugfit.backends.cpu import CpuBackend
from snugfit.backends.cpu.families import CPUS, usual_spelling
from snugfit.backends.dma import DmaBackend
from snugfit.board import Board, Device
from snugfit.board.model import canonical
from snugfit.errors import InputError

__all__ = ["Backend", "backend_for"]

_KINDS = (*CPUS, *ethosu.KINDS, opencl.KIND, "dma")


def backend_for(device: Device, board: Board, host: str = "cpu", frugal: bool = True) -> Backend:
    """Raises `InputError` for an unknown kind."""
    kind = canonical(device.kind)
    if usual_spelling(device.kind) in CPUS:
        return CpuBackend(device, board)
    if kind == "dma":
        return DmaBackend(device, board)
    if kind == opencl.KIND:
        from snugfit.backends.opencl.backend import OpenClBackend

        return OpenClBackend(device, board, host, frugal)
    for known in (each for each in ethosu.KINDS if canonical(each) == kind):
        from snugfit.backends.ethosu.backend import EthosUBackend

        return EthosUBackend(replace(device, kind=known), board, host, frugal)
    raise InputError(
        f"device {device.name!r} is of an unknown kind, {device.kind!r}; "
        f"choose one of {', '.join(_KINDS)}"
    )
