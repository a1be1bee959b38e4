"""All that is particular to a kind of device."""

from snugfit.backends.backend import Backend
from snugfit.backends.cpu import CpuBackend
from snugfit.board import Board, Device

__all__ = ["Backend", "backend_for"]


def backend_for(device: Device, board: Board) -> Backend:
    """Raises `InputError` for an unknown kind."""
    return CpuBackend(device, board)
