"""Which pools may hold a buffer, and what an access to each costs."""

from collections.abc import Sequence, Set

from snugfit import solver
from snugfit.board import Board, Pool, PoolKind, Speed
from snugfit.errors import InputError
from snugfit.ir.buffer import Buffer, BufferKind

_WORD = 4  # bytes an access, where the board gives no burst size


def pool_kind(buffer: Buffer) -> PoolKind:
    return PoolKind.CONSTANT if buffer.kind is BufferKind.CONSTANT else PoolKind.WORKSPACE


def candidates(buffer: Buffer, devices: Set[str], board: Board) -> tuple[str, ...]:
    """In order of preference, the pools that every device touching the buffer can reach."""
    if unknown := devices - {device.name for device in board.devices}:
        raise InputError(f"{buffer.name!r} is used on {min(unknown)!r}, which the board lacks")
    kind = pool_kind(buffer)
    offered = [board.pool(name) for name in buffer.pools] or [
        pool for pool in board.pools if not pool.reserved
    ]
    if buffer.kind is BufferKind.STATE:  # an external pool may serve others between runs
        offered = [pool for pool in offered if not pool.external]
    names = tuple(
        pool.name for pool in offered if pool.kind is kind and all(map(pool.reached_by, devices))
    )
    if not names:
        among = ", ".join(buffer.pools) or "the unreserved pools"
        users = " and ".join(sorted(devices)) or "any device"
        needed = "an internal workspace" if buffer.kind is BufferKind.STATE else f"a {kind.value}"
        raise InputError(
            f"no pool can hold {buffer.name!r}: none of {among} is {needed} pool "
            f"within reach of {users}; add one to the board"
        )
    return names


def solver_pools(pools: Sequence[Pool]) -> tuple[solver.Pool, ...]:
    return tuple(
        solver.Pool(pool.name, pool.capacity, pool.alignment, cost)
        for pool, cost in zip(pools, _costs(pools), strict=True)
    )


def _costs(pools: Sequence[Pool]) -> list[float]:
    """Relative time a byte. A pool that gives no speed keeps its place in the board's order."""
    clocked = all(pool.speed.clock_hz for pool in pools if _cycles(pool.speed))
    known = [
        _cycles(pool.speed) / (pool.speed.clock_hz if clocked and pool.speed.clock_hz else 1)
        for pool in pools
    ]
    if not any(known):
        return known
    fastest = min(filter(None, known))
    costs: list[float] = []
    for cost in known:
        costs.append(cost / fastest or (2 * costs[-1] if costs else 0.5))
    return costs


def _cycles(speed: Speed) -> float:
    """Cycles to move a byte; 0 if unknown. Kernels read far more than they write."""
    bandwidth = speed.read_bandwidth or speed.write_bandwidth
    latency = speed.read_latency or speed.write_latency
    if not (bandwidth or latency):
        return 0
    burst = max((size for _, size in speed.burst_bytes), default=0) or _WORD
    return 1 / (bandwidth or _WORD) + latency / burst
