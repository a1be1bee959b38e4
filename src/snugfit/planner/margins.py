"""Keeps room for the stamps at the ends of pools. The solver places buffers in what is between."""

from collections.abc import Set
from dataclasses import replace

from snugfit import solver
from snugfit.ir.stamps import STAMP_SIZE
from snugfit.sizes import align_up


class Margins:
    def __init__(self, problem: solver.Problem, stamped: Set[str]) -> None:
        self._problem = problem
        self._pools = {pool.name: pool for pool in problem.pools}
        self._below = {name: self._aligned_stamp(self._pools[name]) for name in stamped}

    @property
    def inner_problem(self) -> solver.Problem:
        pools = (
            pool
            if pool.capacity is None
            else replace(pool, capacity=max(pool.capacity - self._both(pool.name), 0))
            for pool in self._problem.pools
        )
        return replace(self._problem, pools=tuple(pools)) if self._below else self._problem

    def outer_solution(self, inner: solver.Solution) -> solver.Solution:
        """A pool that holds nothing has no stamps."""
        below = {
            name: self._below.get(name, 0) if size else 0 for name, size in inner.sizes.items()
        }
        both = {name: self._both(name) if size else 0 for name, size in inner.sizes.items()}
        return replace(
            inner,
            slots={
                name: solver.Slot(slot.pool, slot.offset + below[slot.pool])
                for name, slot in inner.slots.items()
            },
            sizes={name: size + both[name] for name, size in inner.sizes.items()},
            lower_bounds={name: size + both[name] for name, size in inner.lower_bounds.items()},
        )

    def outer_error(self, inner: solver.NoPlacementError) -> solver.NoPlacementError:
        if inner.pool not in self._below:
            return inner
        needed = inner.needed + self._both(inner.pool)
        return replace(inner, needed=needed, available=self._pools[inner.pool].capacity or 0)

    def _aligned_stamp(self, pool: solver.Pool) -> int:
        alignments = (each.alignment for each in self._problem.buffers if pool.name in each.pools)
        return align_up(STAMP_SIZE, max([pool.alignment, *alignments]))

    def _both(self, pool: str) -> int:
        return self._below[pool] + STAMP_SIZE if pool in self._below else 0
