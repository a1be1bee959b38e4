"""Refuses a problem whose fields make no sense, naming the field."""

import difflib
import math
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from snugfit.errors import InputError
from snugfit.solver._problem import Buffer, Interval, Overlap, Pool, Problem, Tie

# The core adds a few such numbers together in 64 signed bits.
MOST_BYTES = 2**60
MOST_TIME = 2**63 - 1


def validate(problem: Problem) -> None:
    """Raise InputError unless every number is in range and every name is defined once."""
    _require_tuples("The problem", problem, pools=Pool, buffers=Buffer, ties=Tie, overlaps=Overlap)
    pools = _distinct("pool", (pool.name for pool in problem.pools))
    ids = _distinct("buffer", (buffer.id for buffer in problem.buffers))
    if problem.buffers and not pools:
        raise InputError("The problem has buffers but no pool. Add a pool.")
    for pool in problem.pools:
        _validate_pool(pool)
    for buffer in problem.buffers:
        _validate_buffer(buffer, ids, pools)
    for tie in problem.ties:
        owner = f"The tie of {tie.buffer!r} to {tie.base!r}"
        require_known(owner, "buffer", (tie.buffer, tie.base), ids)
        require_range(owner, "offset", tie.offset, -MOST_BYTES)
    sizes = {buffer.id: buffer.size for buffer in problem.buffers}
    for overlap in problem.overlaps:
        owner = f"The overlap of {overlap.upper!r} on {overlap.lower!r}"
        require_known(owner, "buffer", (overlap.lower, overlap.upper), ids)
        require_range(owner, "distance", overlap.distance, 0)
        if overlap.distance >= sizes[overlap.lower]:
            raise InputError(
                f"{owner} has distance {overlap.distance}, which is not inside the "
                f"{sizes[overlap.lower]} bytes of {overlap.lower!r}. Remove the overlap."
            )


def require_known(owner: str, kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Raise InputError, with the nearest known name, if `owner` uses an unknown one."""
    for name in names:
        if name not in known:
            raise InputError(f"{owner} names the unknown {kind} {name!r}.{suggestion(name, known)}")


def require_range(owner: str, field: str, value: int, least: int, most: int = MOST_BYTES) -> None:
    """Raise InputError unless `value` is a whole number from `least` to `most`."""
    if not isinstance(value, (int, np.integer)) or not least <= value <= most:
        raise InputError(
            f"{owner} has {field} {value!r}. Give a whole number from {least:,} to {most:,}."
        )


def refuse_overflow(end_to_end: int) -> None:
    """No algorithm goes higher than laying everything end to end, so that sum must fit."""
    if end_to_end > MOST_BYTES:
        raise InputError(
            f"The buffers' sizes, alignments and offsets add up to {end_to_end:,} bytes, past the "
            f"limit of {MOST_BYTES:,}. Give them in a larger unit."
        )


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest of `known`, or nothing if none is near."""
    # Matching is quadratic in a name's length, so only beginnings are compared.
    spellings = {other[:80].casefold(): other for other in known}
    nearest = difflib.get_close_matches(str(name)[:80].casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def _validate_pool(pool: Pool) -> None:
    owner = f"Pool {pool.name!r}"
    require_range(owner, "alignment", pool.alignment, 1)
    if pool.capacity is not None:
        require_range(owner, "capacity", pool.capacity, 0)
    if not 0 <= pool.cost < math.inf:
        raise InputError(f"{owner} has cost {pool.cost}. Give a positive time, or 0 for unknown.")


def _validate_buffer(buffer: Buffer, ids: Collection[str], pools: Collection[str]) -> None:
    owner = f"Buffer {buffer.id!r}"
    _require_tuples(owner, buffer, lifetime=Interval, conflicts=str, pools=str)
    require_range(owner, "size", buffer.size, 0)
    require_range(owner, "alignment", buffer.alignment, 1)
    require_range(owner, "traffic", buffer.traffic, 0)
    if buffer.fixed_offset is not None:
        require_range(owner, "fixed offset", buffer.fixed_offset, 0)
        if len(set(buffer.pools or pools)) > 1:
            raise InputError(f"{owner} has a fixed offset but several candidate pools. List one.")
    require_known(owner, "buffer", buffer.conflicts, ids)
    require_known(owner, "pool", buffer.pools, pools)
    for interval in buffer.lifetime:
        require_range(owner, "lifetime start", interval.start, -MOST_TIME, MOST_TIME)
        require_range(owner, "lifetime end", interval.end, interval.start, MOST_TIME)


def _require_tuples(owner: str, entry: object, **kinds: type) -> None:
    """A lone string, for one, would otherwise be read as its letters."""
    for field, kind in kinds.items():
        items = getattr(entry, field)
        if not isinstance(items, tuple) or not all(isinstance(item, kind) for item in items):
            raise InputError(
                f"{owner} has {field} {reprlib.repr(items)}. Give a tuple of {kind.__name__}."
            )


def _distinct(kind: str, names: Iterable[str]) -> Collection[str]:
    counts = Counter(names)
    for name, count in counts.items():
        if not isinstance(name, str):
            raise InputError(f"A {kind} is named {name!r}. Name it with a string.")
        if count > 1:
            raise InputError(f"{count} {kind}s are named {name!r}. Give each a name of its own.")
    return counts
