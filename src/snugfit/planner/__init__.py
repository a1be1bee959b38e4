"""Gives every buffer of a program its pool and offset. It only places: it never reschedules."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

from snugfit import solver
from snugfit.board import Board, Pool
from snugfit.ir.layout import MIN_POOL_ALIGNMENT, Layout, PoolUse
from snugfit.ir.program import Address, Program
from snugfit.planner.binding import bind
from snugfit.planner.margins import Margins
from snugfit.planner.problems import Allotter, Problems
from snugfit.planner.shortage import ShortageError, explain
from snugfit.planner.timeline import Timeline, trace

__all__ = ["Planner", "ShortageError", "SolvedLayout"]


@dataclass(frozen=True, eq=False)
class SolvedLayout(Layout):
    """With the solver's reasons why live buffers may share bytes, which plan.json records."""

    ties: tuple[solver.Tie, ...]
    overlaps: tuple[solver.Overlap, ...]


@dataclass(frozen=True)
class Planner:
    board: Board
    algorithm: str | solver.Algorithm = "search"
    time_limit: float | None = None
    reuse: bool = True  # of bytes by buffers with separate lifetimes
    overlap: bool = True  # of a stream's outputs with its dying inputs
    allotters: tuple[Allotter, ...] = ()
    # Pools that take only what is pinned to them, and the bytes of that.
    closed: Mapping[str, int] = field(default_factory=dict)
    stamps: bool = False  # on external constant pools, for generated code to look at

    @property
    def room(self) -> float:
        """That it may fill, in all workspace pools together."""
        return self._usable.room

    @cached_property
    def _usable(self) -> Board:
        first, *others = self.board.with_capacities(self.closed).workspace_pools
        pools = (replace(x, reserved=True) if self.closed.get(x.name) else x for x in others)
        return replace(self.board, workspace_pools=(first, *pools))

    def place(self, program: Program) -> SolvedLayout:
        """Raises `DoesNotFitError`. The layout is not to be trusted until it is checked."""
        timeline = trace(program)
        problems = Problems(program, timeline, self._usable)
        workspace = problems.workspace(
            reuse=self.reuse, overlap=self.overlap, allotters=self.allotters
        )
        limits = self._time_limits()
        stamped = {x.name for x in self.board.constant_pools if x.external and self.stamps}
        writable = self._solve(workspace, set(), limits[0], program, timeline)
        constant = self._solve(problems.constants(), stamped, limits[1], program, timeline)
        slots = {**writable.slots, **constant.slots}
        placed = {buffer: slots[name] for buffer, name in problems.ids.items()}

        def use(pool: Pool, solution: solver.Solution) -> PoolUse:
            held = [b for b, slot in placed.items() if slot.pool == pool.name]
            return PoolUse(
                pool,
                size=solution.sizes[pool.name],
                alignment=max(MIN_POOL_ALIGNMENT, pool.alignment, *(b.alignment for b in held)),
                lower_bound=solution.lower_bounds[pool.name],
                traffic=round(sum(timeline.usage[buffer].traffic for buffer in held)),
                stamped=pool.name in stamped and solution.sizes[pool.name] > 0,
            )

        addresses = {buffer: Address(slot.pool, slot.offset) for buffer, slot in placed.items()}
        return SolvedLayout(
            program=bind(program, {**problems.borrowed, **addresses}),
            board=self.board,
            pools=tuple(use(pool, writable) for pool in self.board.workspace_pools)
            + tuple(use(pool, constant) for pool in self.board.constant_pools),
            steps=timeline.steps,
            lifetimes={buffer: tuple(usage.lifetime) for buffer, usage in timeline.usage.items()},
            lower_bound=self._bound_on_ram(writable),
            ties=(*workspace.ties, *problems.duplicates()),
            overlaps=workspace.overlaps,
        )

    def _bound_on_ram(self, solution: solver.Solution) -> int:
        pools = self.board.workspace_pools
        if not any(pool.device_memory for pool in pools):
            return solution.lower_bound
        bounds = (solution.lower_bounds[pool.name] for pool in pools if not pool.device_memory)
        return max(bounds, default=0)

    def _time_limits(self) -> tuple[float | None, float | None]:
        """For the workspace and the constants. In one pool, constants have only padding to gain."""
        if self.time_limit is None or len(self.board.constant_pools) == 1:
            return self.time_limit, None
        return self.time_limit / 2, self.time_limit / 2

    def _solve(
        self,
        problem: solver.Problem,
        stamped: Set[str],
        limit: float | None,
        program: Program,
        timeline: Timeline,
    ) -> solver.Solution:
        margins = Margins(problem, stamped)
        try:
            inner = solver.solve(margins.inner_problem, self.algorithm, time_limit=limit)
        except solver.NoPlacementError as error:
            raise explain(margins.outer_error(error), self.board, program, timeline) from None
        return margins.outer_solution(inner)
