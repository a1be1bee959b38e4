"""Judges a placement straight from the problem's definition. Shares no logic with the core."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from snugfit.errors import UnsafePlanError
from snugfit.solver._problem import Buffer, Pool, Problem, Slot
from snugfit.solver._validate import validate


class _Range(NamedTuple):
    start: int
    end: int
    id: str


def check(problem: Problem, slots: Mapping[str, Slot]) -> None:
    """Raise UnsafePlanError, naming the buffers at fault, unless `slots` solves `problem`."""
    validate(problem)
    check_slots(problem, slots)


def check_slots(problem: Problem, slots: Mapping[str, Slot]) -> None:
    """`check`, for a problem that is known to be valid."""
    pools = {pool.name: pool for pool in problem.pools}
    for buffer in problem.buffers:
        _check_slot(buffer, slots.get(buffer.id), pools)
    if strangers := slots.keys() - {buffer.id for buffer in problem.buffers}:
        raise UnsafePlanError(f"{min(strangers, key=repr)!r} has a slot but is not a buffer.")
    for tie in problem.ties:
        base, slot = slots[tie.base], slots[tie.buffer]
        if slot != Slot(base.pool, base.offset + tie.offset):
            raise UnsafePlanError(
                f"Buffer {tie.buffer!r} is at {slot.offset} in pool {slot.pool!r}, but its tie to "
                f"{tie.base!r} puts it at {base.offset + tie.offset} in pool {base.pool!r}."
            )

    leaders = _tie_leaders(problem)
    excused = {
        frozenset((overlap.lower, overlap.upper))
        for overlap in problem.overlaps
        if slots[overlap.upper].offset >= slots[overlap.lower].offset + overlap.distance
    }
    for one, other, reason in _conflicts_sharing_bytes(problem, slots):
        if leaders[one.id] != leaders[other.id] and frozenset((one.id, other.id)) not in excused:
            raise UnsafePlanError(
                f"Buffers {one.id!r} (bytes {one.start} to {one.end}) and {other.id!r} (bytes "
                f"{other.start} to {other.end}) clash in pool {slots[one.id].pool!r}: {reason}."
            )


def _check_slot(buffer: Buffer, slot: Slot | None, pools: Mapping[str, Pool]) -> None:
    if slot is None:
        raise UnsafePlanError(f"Buffer {buffer.id!r} has no slot.")
    where = f"Buffer {buffer.id!r} is at {slot.offset} in pool {slot.pool!r}"
    candidates = buffer.pools or pools
    if slot.pool not in candidates:
        raise UnsafePlanError(f"{where}, but may only use {', '.join(map(repr, candidates))}.")
    pool = pools[slot.pool]
    if slot.offset < 0:
        raise UnsafePlanError(f"{where}, before the pool's start.")
    if buffer.fixed_offset not in (None, slot.offset):
        raise UnsafePlanError(f"{where}, but is fixed at {buffer.fixed_offset}.")
    for alignment in (buffer.alignment, pool.alignment):
        if slot.offset % alignment:
            raise UnsafePlanError(f"{where}, which breaks the alignment of {alignment}.")
    if pool.capacity is not None and slot.offset + buffer.size > pool.capacity:
        raise UnsafePlanError(
            f"{where}, so its {buffer.size} bytes pass the capacity of {pool.capacity}."
        )


def _tie_leaders(problem: Problem) -> dict[str, str]:
    """Map each buffer to one that stands for all that are tied to it."""
    leaders = {buffer.id: buffer.id for buffer in problem.buffers}

    def find(name: str) -> str:
        while leaders[name] != name:
            leaders[name] = leaders[leaders[name]]
            name = leaders[name]
        return name

    for tie in problem.ties:
        leaders[find(tie.buffer)] = find(tie.base)
    return {name: find(name) for name in leaders}


def _conflicts_sharing_bytes(
    problem: Problem, slots: Mapping[str, Slot]
) -> Iterator[tuple[_Range, _Range, str]]:
    buffers = [buffer for buffer in problem.buffers if buffer.size]
    ranges = {b.id: _Range(slots[b.id].offset, slots[b.id].offset + b.size, b.id) for b in buffers}
    events: defaultdict[str, list[tuple[int, bool, _Range]]] = defaultdict(list)
    for buffer in buffers:
        one, pool = ranges[buffer.id], slots[buffer.id].pool
        for other in filter(None, map(ranges.get, buffer.conflicts)):
            if slots[other.id].pool == pool and one.start < other.end and other.start < one.end:
                yield one, other, "they are listed as conflicting"
        for interval in buffer.lifetime:
            if interval.start < interval.end:
                events[pool] += (interval.start, True, one), (interval.end, False, one)
    for pool_events in events.values():
        yield from _sweep(sorted(pool_events))


def _sweep(events: Iterable[tuple[int, bool, _Range]]) -> Iterator[tuple[_Range, _Range, str]]:
    """Walk through time, yielding each range that starts to live on top of a live one.

    Live ranges lie in layers, each sorted and disjoint, so that bisection finds every hit. A
    second layer appears only where ties or overlaps let buffers share bytes.
    """
    layers: list[list[_Range]] = []
    homes: defaultdict[str, list[list[_Range]]] = defaultdict(list)
    for time, begins, one in events:
        if not begins:
            layer = homes[one.id].pop()
            del layer[bisect_left(layer, one)]
            continue
        home = None
        for layer in layers:
            first = bisect_left(layer, one.start + 1, key=lambda live: live.end)
            hits = layer[first : bisect_left(layer, one.end, key=lambda live: live.start)]
            for other in hits:
                yield other, one, f"both are live at time {time}"
            if not hits and home is None:
                home = layer
        if home is None:
            layers.append(home := [])
        insort(home, one)
        homes[one.id].append(home)
