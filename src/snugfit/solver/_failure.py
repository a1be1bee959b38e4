"""Explains why a placement passes a capacity."""

from collections.abc import Mapping
from dataclasses import dataclass

from snugfit.errors import DoesNotFitError
from snugfit.solver import _core
from snugfit.solver._encoding import Encoding
from snugfit.solver._problem import Problem, Slot

_BUFFERS_SHOWN = 5


@dataclass(eq=False)
class NoPlacementError(DoesNotFitError):
    """The best placement found needs `needed` bytes of `pool`, which has `available`.

    `proven` tells an impossible problem from one whose solution was only not found. `live` holds
    the ids at the pool's peak, largest first; `peak_time` is None if conflict lists make the peak.
    """

    message: str
    pool: str
    needed: int
    available: int
    proven: bool
    peak_time: int | None
    live: tuple[str, ...]

    def __post_init__(self) -> None:
        # Pickling rebuilds an exception from its args.
        self.args = tuple(vars(self).values())

    def __str__(self) -> str:
        return self.message


def pool_sizes(problem: Problem, slots: Mapping[str, Slot]) -> dict[str, int]:
    """Each pool's highest offset plus size."""
    sizes = {pool.name: 0 for pool in problem.pools}
    for buffer in problem.buffers:
        slot = slots[buffer.id]
        sizes[slot.pool] = max(sizes[slot.pool], int(slot.offset + buffer.size))
    return sizes


def slots_that_fit(encoding: Encoding, placement: _core.Placement, remedy: str) -> dict[str, Slot]:
    """The core's answer as slots, or NoPlacementError if it had to pass a capacity.

    `remedy` says what else to try when fitting may still be possible.
    """
    slots = encoding.slots(placement)
    sizes = pool_sizes(encoding.problem, slots)
    for number, pool in enumerate(encoding.problem.pools):
        if pool.capacity is None or sizes[pool.name] <= pool.capacity:
            continue
        needed, missing = sizes[pool.name], sizes[pool.name] - pool.capacity
        proven = placement.impossible or encoding.instance.exceeds_capacities()
        peak = encoding.instance.peak(encoding.groups_in(pool.name, slots), number)
        live = sorted((encoding.buffers[n] for n in peak.pieces), key=lambda b: (-b.size, b.id))
        largest = ", ".join(f"{b.id!r} ({b.size:,})" for b in live[:_BUFFERS_SHOWN])
        if len(live) > _BUFFERS_SHOWN:
            largest += f" and {len(live) - _BUFFERS_SHOWN:,} more"
        when = "" if peak.time is None else f", at time {peak.time},"
        message = (
            f"Pool {pool.name!r} needs {needed:,} bytes but has {pool.capacity:,}: "
            f"{missing:,} missing. "
            + ("Fitting is impossible." if proven else "A fit may exist, but none was found.")
            + f"\nIts peak{when} takes at least {peak.bytes:,} bytes: {largest}."
            + f"\nRaise the capacity to {needed:,}, give these buffers another pool, or shrink them"
            + ("." if proven else f"; or {remedy}.")
        )
        ids = tuple(buffer.id for buffer in live)
        raise NoPlacementError(message, pool.name, needed, pool.capacity, proven, peak.time, ids)
    return slots
