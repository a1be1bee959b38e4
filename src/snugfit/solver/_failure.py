"""Explains why a placement passes a capacity."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from snugfit.errors import DoesNotFitError
from snugfit.solver import _core
from snugfit.solver._controls import Search
from snugfit.solver._encoding import Encoding
from snugfit.solver._problem import Buffer, Problem, Slot

_BUFFERS_SHOWN = 5
_CULPRITS_SHOWN = 40


@dataclass(eq=False)
class NoPlacementError(DoesNotFitError):
    """The best placement found needs `needed` bytes of `pool`, which has `available`.

    `proven` tells an impossible problem from one whose solution was only not found. `live` holds
    the ids at the pool's peak, largest first; `peak_time` is None if conflict lists make the peak.
    `culprits`, unless empty, are few buffers that cannot fit even without all the others.
    """

    message: str
    pool: str
    needed: int
    available: int
    proven: bool
    peak_time: int | None
    live: tuple[str, ...]
    culprits: tuple[str, ...] = ()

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
        sizes[slot.pool] = max(sizes[slot.pool], slot.offset + buffer.size)
    return sizes


def slots_that_fit(
    encoding: Encoding, placement: _core.Placement, run: Search, remedy: str
) -> dict[str, Slot]:
    """The core's answer as slots, or NoPlacementError if it had to pass a capacity."""
    slots = encoding.slots(placement)
    sizes = pool_sizes(encoding.problem, slots)
    for number, pool in enumerate(encoding.problem.pools):
        if pool.capacity is not None and sizes[pool.name] > pool.capacity:
            culprits = culprits_in(encoding, placement.impossible, run)
            proven = placement.impossible or bool(culprits)
            groups = encoding.groups_in(pool.name, slots)
            raise Shortage(encoding, number, groups, sizes[pool.name], proven, culprits).error(
                remedy
            )
    return slots


def culprits_in(encoding: Encoding, may_search: bool, run: Search) -> list[Buffer]:
    """Few buffers that cannot fit even on their own; none if that cannot be shown."""
    seconds = run.time_limit and run.time_limit / 20
    brief = replace(run, time_limit=seconds, effort=run.effort / 4, progress=None)
    groups = brief.watch(lambda core: _core.culprits(encoding.instance, may_search, core))
    return _largest_first(m.buffer for group in groups for m in encoding.groups[group].members)


@dataclass(frozen=True)
class Shortage:
    """The pool numbered `pool` holds `groups`, and the best placement of them takes `needed`."""

    encoding: Encoding
    pool: int
    groups: Sequence[int]
    needed: int
    proven: bool
    culprits: Sequence[Buffer]

    def error(self, remedy: str) -> NoPlacementError:
        """`remedy` says what else to try when fitting may still be possible."""
        pool, needed = self.encoding.problem.pools[self.pool], self.needed
        capacity = pool.capacity or 0
        peak = self.encoding.instance.peak(self.groups, self.pool)
        live = _largest_first(self.encoding.buffers[piece] for piece in peak.pieces)
        when = "" if peak.time is None else f", at time {peak.time},"
        lines = [
            f"Pool {pool.name!r} needs {needed:,} bytes but has {capacity:,}: "
            f"{needed - capacity:,} missing. "
            + ("Fitting is impossible." if self.proven else "A fit may exist, but none was found."),
            f"Its peak{when} takes at least {peak.bytes:,} bytes: {_listed(live, _BUFFERS_SHOWN)}.",
        ]
        if self.culprits:
            total = sum(buffer.size for buffer in self.culprits)
            lines.append(
                f"These alone cannot fit ({len(self.culprits):,}, of {total:,} bytes together): "
                f"{_listed(self.culprits, _CULPRITS_SHOWN)}."
            )
        lines.append(
            f"Raise the capacity to {needed:,}, give these buffers another pool, or shrink them"
            + ("." if self.proven else f"; or {remedy}.")
        )
        return NoPlacementError(
            "\n".join(lines),
            pool.name,
            needed,
            capacity,
            self.proven,
            peak.time,
            live=tuple(buffer.id for buffer in live),
            culprits=tuple(buffer.id for buffer in self.culprits),
        )


def _largest_first(buffers: Iterable[Buffer]) -> list[Buffer]:
    return sorted(buffers, key=lambda buffer: (-buffer.size, buffer.id))


def _listed(buffers: Sequence[Buffer], most: int) -> str:
    text = ", ".join(f"{buffer.id!r} ({buffer.size:,})" for buffer in buffers[:most])
    return text + (f" and {len(buffers) - most:,} more" if len(buffers) > most else "")
