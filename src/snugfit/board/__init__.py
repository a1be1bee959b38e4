"""Devices, pools and the board file."""

from snugfit.board.model import Board, Device, Pool, PoolKind, Speed

__all__ = ["Board", "Device", "Pool", "PoolKind", "Speed"]
