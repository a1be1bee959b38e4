"""Devices, pools and the board file."""

from snugfit.board.file import read_board
from snugfit.board.model import Board, Device, Pool, PoolKind, Speed

__all__ = ["Board", "Device", "Pool", "PoolKind", "Speed", "read_board"]
