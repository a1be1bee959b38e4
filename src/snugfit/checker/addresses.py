"""The checks that need no replay: bounds, alignment, and the constants' contents."""

from collections import defaultdict
from itertools import pairwise

from snugfit.board import PoolKind
from snugfit.errors import UnsafePlanError
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.layout import Layout, PoolUse
from snugfit.ir.program import Address
from snugfit.ir.stamps import STAMP_SIZE


def check_addresses(layout: Layout) -> None:
    pools = {use.pool.name: use for use in layout.pools}
    for use in layout.pools:
        if use.pool.capacity is not None and use.size > use.pool.capacity:
            raise UnsafePlanError(
                f"pool {use.pool.name!r} takes {use.size:,} bytes of {use.pool.capacity:,}"
            )
    constants = defaultdict(list)
    for buffer, address in layout.program.addresses.items():
        match address:
            case Address(Buffer() as owner, offset):
                _check_within(buffer, offset, owner.name, owner.size or 0, owner.alignment)
            case Address(str(pool), offset):
                if pool not in pools:
                    raise UnsafePlanError(f"{buffer.name!r} is in an unknown pool, {pool!r}")
                _check_pooled(buffer, offset, pools[pool])
                if buffer.data:
                    constants[pool].append((offset, buffer.data, buffer.name))
    for placed in constants.values():
        placed.sort()
        for (offset, data, name), (above, other_data, other) in pairwise(placed):
            if above < offset + len(data) and (above, other_data) != (offset, data):
                raise UnsafePlanError(f"constants {name!r} and {other!r} overlap, but differ")


def _check_pooled(buffer: Buffer, offset: int, use: PoolUse) -> None:
    pool = use.pool
    _check_within(buffer, offset, pool.name, use.size, use.alignment)
    if use.stamped and not STAMP_SIZE <= offset <= use.size - STAMP_SIZE - (buffer.size or 0):
        raise UnsafePlanError(f"{buffer.name!r} at {pool.name}+{offset} overlaps the pool's stamp")
    if offset % pool.alignment or use.alignment % pool.alignment:
        raise UnsafePlanError(
            f"{buffer.name!r} at {pool.name}+{offset} breaks the pool's alignment, {pool.alignment}"
        )
    if (buffer.kind is BufferKind.CONSTANT) != (pool.kind is PoolKind.CONSTANT):
        raise UnsafePlanError(
            f"{buffer.kind.value} {buffer.name!r} is in {pool.kind.value} pool {pool.name!r}"
        )
    if buffer.kind is BufferKind.STATE and pool.external:
        raise UnsafePlanError(f"state {buffer.name!r} is in {pool.name!r}, which others may use")
    if pool.name not in buffer.pools and (buffer.pools or pool.reserved):
        raise UnsafePlanError(f"{buffer.name!r} is in pool {pool.name!r}, but not pinned to it")


def _check_within(buffer: Buffer, offset: int, base: str, size: int, alignment: int) -> None:
    if buffer.size is None:
        raise UnsafePlanError(f"{buffer.name!r} has a fixed address, but no fixed size")
    if not 0 <= offset <= size - buffer.size:
        raise UnsafePlanError(
            f"{buffer.name!r} takes {buffer.size:,} bytes at offset {offset:,}, "
            f"outside the {size:,} of {base!r}"
        )
    if offset % buffer.alignment or alignment % buffer.alignment:
        raise UnsafePlanError(
            f"{buffer.name!r} needs alignment {buffer.alignment}, but is at offset {offset:,} "
            f"of {base!r}, which has alignment {alignment}"
        )
