"""The cycles for which a CPU waits on its memories."""

from dataclasses import dataclass

from snugfit.board.model import Board, Device, Pool

_WORD = 4  # bytes that a CPU moves in a cycle without waiting
_MOST = 1 << 24  # past any real memory's figures, and far from overflowing anything


@dataclass(frozen=True)
class Waits:
    """Of one memory. An access that misses the cache brings in a whole burst."""

    read: float = 0  # the CPU's cycles for a burst, beyond those in a memory without wait states
    write: float = 0
    burst: int = _WORD  # bytes
    cache: int = 0  # bytes

    @property
    def per_byte_read(self) -> float:
        return self.read / self.burst

    @property
    def per_byte_written(self) -> float:
        return self.write / self.burst


def data_waits(pool: Pool, cpu: Device) -> Waits:
    speed = pool.speed
    burst = dict(speed.burst_bytes).get(cpu.name) or _WORD
    burst = min(burst, _MOST)
    ratio = min(cpu.clock_hz / speed.clock_hz, _MOST) if cpu.clock_hz and speed.clock_hz else 1

    def wait(latency: int, bandwidth: float | None) -> float:
        transfer = ratio * burst / bandwidth if bandwidth else 0
        return min(ratio * latency + max(transfer - burst / _WORD, 0), _MOST)

    return Waits(
        read=wait(speed.read_latency, speed.read_bandwidth),
        write=wait(speed.write_latency, speed.write_bandwidth),
        burst=burst,
        cache=min(speed.cache_bytes, _MOST),
    )


def code_pool(board: Board) -> Pool | None:
    """The pool whose memory also holds the code and its tables, if the board says."""
    return next((pool for pool in board.pools if pool.speed.code_cache_bytes is not None), None)


def code_waits(board: Board, cpu: Device) -> Waits:
    """Code never waits, unless the board says which pool's memory it runs from."""
    if pool := code_pool(board):
        data = data_waits(pool, cpu)
        return Waits(
            read=data.read, burst=data.burst, cache=min(pool.speed.code_cache_bytes or 0, _MOST)
        )
    return Waits()


def milliseconds(cycles: float, clock_hz: float) -> str:
    time = 1000 * cycles / clock_hz
    return f"{time:,.{1 if time >= 1 else 3}f} ms at {clock_hz / 1e6:g} MHz"
