"""Devices, pools and the board file."""

from snugfit.board.catalogue import find_board
from snugfit.board.file import read_board
from snugfit.board.model import Board, Device, Pool, PoolKind, Speed

__all__ = ["Board", "Device", "Pool", "PoolKind", "Speed", "find_board", "read_board"]
