"""Packs and judges tables. Those with nothing but lifetimes and alignments skip `Problem`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from snugfit.solver import _core
from snugfit.solver._algorithms import SEARCH_LONGER, Algorithm
from snugfit.solver._check import check
from snugfit.solver._controls import Controls, Search
from snugfit.solver._encoding import encode
from snugfit.solver._failure import NoPlacementError, Shortage, culprits_in
from snugfit.solver._problem import Solution
from snugfit.solver._solve import solve_under
from snugfit.solver._table import NO_OFFSET, POOL, Integers, Table, slots_of
from snugfit.solver._validate import MOST_BYTES, require_range

THOROUGH = 400
"""The default effort of `pack`: some tens of core-seconds if no bound is met."""

_MOST_ROWS_SEARCHED_FOR_CULPRITS = 2000


@dataclass(frozen=True, eq=False)
class Packing:
    """A checked placement of a table. No placement has a `size` below `lower_bound`."""

    offsets: Integers
    size: int
    lower_bound: int

    def solution(self, table: Table) -> Solution:
        """The same placement, as a solution of `table.problem()`."""
        offsets = {table.id(row): offset for row, offset in enumerate(self.offsets.tolist())}
        slots = slots_of(table.problem(), offsets)
        return Solution(slots, {POOL: self.size}, {POOL: self.lower_bound}, self.lower_bound)


def pack(
    table: Table,
    algorithm: str | Algorithm = "search",
    *,
    capacity: int | None = None,
    **controls: Unpack[Controls],
) -> Packing:
    """Give each row an offset, in as few bytes as can be found.

    With `capacity`, `stop_at_fit` is the default, and NoPlacementError says if nothing fits.
    """
    controls.setdefault("effort", THOROUGH)
    controls.setdefault("stop_at_fit", capacity is not None)
    run = Search(**controls)
    if capacity is not None:
        require_range("The arena", "capacity", capacity, 0)
    if algorithm != "search" or not _has_only_intervals(table) or (table.offset >= 0).any():
        solution = solve_under(run, table.problem(capacity), algorithm)
        slots = (solution.slots[table.id(row)] for row in range(len(table)))
        offsets = np.fromiter((slot.offset for slot in slots), np.int64)
        return Packing(offsets, solution.sizes[POOL], solution.lower_bound)

    offsets = np.empty(len(table), np.int64)
    limit = _core.UNLIMITED if capacity is None else int(capacity)
    lower_bound = run.watch(
        lambda core: _core.pack_intervals(
            table.lower, table.upper, table.size, table.alignment, limit, core, offsets
        )
    )
    packing = Packing(offsets, check_offsets(table, offsets), lower_bound)
    if packing.size > limit:
        raise _shortage(table, packing, limit, run)
    return packing


def check_offsets(table: Table, offsets: ArrayLike, *, capacity: int | None = None) -> int:
    """The size of the arena that `offsets` take, or UnsafePlanError naming the buffers at fault."""
    starts = table.column("offset", offsets, -MOST_BYTES)
    if capacity is not None:
        require_range("The arena", "capacity", capacity, 0)
    ends = starts + table.size
    rows: Iterable[int] = range(len(table))
    if _has_only_intervals(table):
        # Only the rows at fault need the words of the general check.
        faults = (starts < 0) | (starts % table.alignment != 0)
        faults |= (table.offset != NO_OFFSET) & (table.offset != starts)
        faults |= capacity is not None and ends > capacity
        rows = (
            np.flatnonzero(faults)[:1].tolist()
            or _core.find_clash(table.lower, table.upper, table.size, starts)
            or ()
        )
    problem = table.problem(capacity, rows)
    check(problem, slots_of(problem, {table.id(row): int(starts[row]) for row in rows}))
    return int(ends.max(initial=0))


def _has_only_intervals(table: Table) -> bool:
    return not table.gaps and not table.conflicts.size


def _shortage(table: Table, packing: Packing, capacity: int, run: Search) -> NoPlacementError:
    """Explains from the rows at the peak, so that a huge table costs little more."""
    times = np.concatenate([table.upper, table.lower])
    order = np.argsort(times, kind="stable")
    loads = np.cumsum(np.concatenate([-table.size, table.size])[order])
    time = times[order[loads.argmax()]]
    rows = np.flatnonzero(((table.lower <= time) & (time < table.upper)) | (table.size > capacity))
    proven = packing.lower_bound > capacity
    if len(table) <= _MOST_ROWS_SEARCHED_FOR_CULPRITS:
        rows = np.arange(len(table))
    encoding = encode(table.problem(capacity, rows.tolist()))
    may_search = proven and len(rows) == len(table)
    culprits = culprits_in(encoding, may_search, run)
    groups = list(range(len(encoding.groups)))
    return Shortage(encoding, 0, groups, packing.size, proven, culprits).error(SEARCH_LONGER)
